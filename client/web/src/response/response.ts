import { css, html, nothing, type PropertyValues, type TemplateResult } from 'lit';
import type { Setting } from '../blocks/block-type.js';
import { blockToMarkdown } from '../blocks/catalog.js';
import '../ui/copy.js';
import { directionOf } from '../ui/direction.js';
import { define, PresentElement } from '../ui/element.js';
import { defineLabels } from '../ui/labels.js';
import { theme } from '../ui/theme.js';
import './block.js';
import type { BlockRenderer } from './block.js';
import type { Block } from './contract.js';
import { readDraft, type Reading, readResponse } from './read.js';
import * as md from './write-markdown.js';

const labels = defineLabels({
  en: {
    partial: 'Partial result',
    copySummary: 'Copy summary',
    copyMarkdown: 'Copy as Markdown',
    version: 'This answer is in a newer format, so only its summary is shown.',
    invalid: 'This answer could not be drawn, so only its summary is shown.',
    unreadable: 'This answer could not be read.',
  },
  zh: {
    partial: '部分结果',
    copySummary: '复制摘要',
    copyMarkdown: '复制为 Markdown',
    version: '此回答使用了较新的格式，因此仅显示摘要。',
    invalid: '此回答无法绘制，因此仅显示摘要。',
    unreadable: '无法读取此回答。',
  },
});

const styles = css`
  :host {
    width: 100%;
    font-size: var(--present-font-size, 15px);
    line-height: 1.6;
  }
  .response,
  .head {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 1.4em;
  }
  .head {
    gap: 0.4em;
  }
  .head:not(:has(*)) {
    display: none;
  }
  .badge {
    margin-inline: 8px;
  }
  .title {
    font-size: 1.33em;
    font-weight: 650;
    letter-spacing: -0.01em;
    line-height: 1.3;
  }
  p {
    margin: 0;
    white-space: pre-line;
  }
  .fault {
    font-size: 0.87em;
  }
  .actions {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    margin-top: -0.8em;
    margin-inline-start: -8px;
  }
  /* A draft keeps the room of the buttons and the badge that it will have. */
  [aria-busy='true'] .actions {
    visibility: hidden;
  }
`;

/** `<present-response>`: draws one response, or a draft of one. docs/display.md is its manual. */
export class PresentResponse extends PresentElement {
  static override properties = {
    // A draft's owner may change the object in place and set it again.
    response: {
      hasChanged: (value: unknown, old: unknown) => typeof value === 'object' || value !== old,
    },
    draft: { type: Boolean },
    holdImages: { type: Boolean, attribute: 'hold-images' },
    imageHosts: { attribute: 'image-hosts' },
    blockMarkdown: { attribute: false },
    renderers: { attribute: false },
    headingLevel: { type: Number, attribute: 'heading-level' },
  };
  static override styles = [theme, styles];

  /** A canonical response, as an object or as JSON text. */
  declare response?: object | string | null;
  /** `response` is a draft's partial document: nothing loads or navigates. */
  declare draft?: boolean;
  /** Every image waits for a click. */
  declare holdImages?: boolean;
  /** If it lists any, images from other hosts wait for a click. Text splits at commas or spaces. */
  declare imageHosts?: readonly string[] | string | null;
  /** The stored text of blocks of other types, by block index: an entry's `block_markdown`. */
  declare blockMarkdown?: Readonly<Record<number, string>>;
  /** Renderers of other block types, by type. */
  declare renderers?: Readonly<Record<string, BlockRenderer>>;
  /** The level of the title in the page's outline; 2 if unset. */
  declare headingLevel?: number;
  #reading?: Reading;

  /** The whole answer as Markdown. */
  toMarkdown(): string {
    const { title, summary, blocks = [] } = this.#read() ?? {};
    const pieces = blocks.map((block, i) => blockToMarkdown(block, this.blockMarkdown?.[i]));
    return `${md.join('\n\n', [md.heading(1, title), md.paragraphs(summary), ...pieces])}\n`;
  }

  override willUpdate(changed: PropertyValues): void {
    if (changed.has('response') || changed.has('draft')) this.#reading = this.#read();
  }

  override render(): TemplateResult | typeof nothing {
    if (!this.#reading) return nothing;
    const { title, summary, phase, blocks, fault } = this.#reading;
    const words = labels(this.locale);
    const level = this.headingLevel ?? 2;
    const hosts = this.imageHosts ?? [];
    const setting: Setting = {
      locale: this.locale,
      draft: Boolean(this.draft),
      headingLevel: level + (title ? 1 : 0),
      images: {
        hold: Boolean(this.holdImages),
        hosts: (typeof hosts === 'string' ? hosts.split(/[\s,]+/) : hosts).filter(Boolean),
      },
    };
    return html`<div
      class="response"
      dir=${directionOf(summary + (title ?? '')) ?? nothing}
      aria-busy=${setting.draft}
    >
      <div class="head">
        ${title && html`<div class="title" part="title" role="heading" aria-level=${level}><bdi>${title}</bdi></div>`}
        ${summary && html`<p part="summary">${summary}</p>`}
        ${fault && html`<p class="fault muted"><bdi>${summary ? words[fault] : words.unreadable}</bdi></p>`}
      </div>
      ${blocks.map((block, i) => this.#block(block, i, setting))}
      <div class="actions" part="actions" ?hidden=${fault && !summary}>
        ${phase === 'progress' ? html`<span class="badge" part="phase">${words.partial}</span>` : nothing}
        <present-copy .text=${summary} .label=${words.copySummary}></present-copy>
        <present-copy
          ?hidden=${fault}
          .text=${() => this.toMarkdown()}
          .label=${words.copyMarkdown}
        ></present-copy>
      </div>
    </div>`;
  }

  #read(): Reading | undefined {
    if (!this.response) return undefined;
    return this.draft ? readDraft(this.response) : readResponse(this.response);
  }

  #block(block: Block, index: number, setting: Setting): TemplateResult {
    const { renderers = {} } = this;
    return html`<present-block
      part="block"
      data-type=${block.type}
      ?hidden=${this.#repeatsSummary(block)}
      .json=${JSON.stringify(block)}
      .setting=${setting}
      .markdown=${this.blockMarkdown?.[index]}
      .renderer=${Object.hasOwn(renderers, block.type) ? renderers[block.type] : undefined}
    ></present-block>`;
  }

  /** The summary is required, so a model often says a short answer twice. */
  #repeatsSummary({ type, title, text }: Block): boolean {
    if (type !== 'markdown' || title) return false;
    const summary = this.#reading?.summary.trim() ?? '';
    const prose = (text as string).trim();
    // The summary is plain text: a block with markup in it still has something to add.
    return (
      !/[*_`#|[~]|:\/\//.test(prose) && (this.draft ? summary.startsWith(prose) : summary === prose)
    );
  }
}

define('present-response', PresentResponse);

declare global {
  interface HTMLElementTagNameMap {
    'present-response': PresentResponse;
  }
}
