import { css, html, nothing, type TemplateResult } from 'lit';
import type { BlockType, Setting } from '../blocks/block-type.js';
import { blockToMarkdown, blockType, builtInTypes } from '../blocks/catalog.js';
import { define, PresentElement } from '../ui/element.js';
import { defineLabels } from '../ui/labels.js';
import { theme } from '../ui/theme.js';
import type { Block } from './contract.js';

const labels = defineLabels({
  en: { unknown: (type: string) => `A block of the type “${type}” cannot be shown here.` },
  zh: { unknown: (type) => `这里无法显示“${type}”类型的内容。` },
});

/** Draws a published block of a type outside the ten. It returns a DOM node, a Lit template or text. */
export type BlockRenderer = (block: Block) => unknown;

const styles = css`
  :host {
    container-type: inline-size;
  }
  .title {
    margin-bottom: 0.55em;
    font-weight: 650;
    line-height: 1.35;
  }
  .prose {
    margin: 0;
    font-size: 0.92em;
    line-height: 1.5;
  }
  .prose bdi {
    white-space: pre-line;
  }
  /* About as tall as a chart, so that little moves when its code arrives. */
  .loading {
    height: 300px;
    border-radius: var(--_radius);
    background: var(--_surface);
  }
  /* The ↗ has its room whether or not there is a link, so a draft wraps as the published text will. */
  .titled-link .name {
    position: relative;
    padding-inline-end: 28px;
    font-weight: 600;
  }
  .titled-link .name .link > :first-child:not(:hover) {
    text-decoration: none;
  }
  .titled-link .name .new-tab {
    position: absolute;
    top: calc(0.5lh - 14px);
    inset-inline-end: -6px;
    display: flex;
    align-items: center;
    justify-content: center;
    width: 28px;
    height: 28px;
    border-radius: 8px;
  }
`;

const loaded = new Set<BlockType<Block>>();
const byValue = {
  attribute: false,
  hasChanged: (a: unknown, b: unknown) => JSON.stringify(a) !== JSON.stringify(b),
};

/** `<present-block>`: one block. It redraws only when its content changes, and fails alone. */
export class PresentBlock extends PresentElement {
  static override properties = {
    json: { attribute: false },
    setting: byValue,
    markdown: { attribute: false },
    renderer: { attribute: false },
    failed: { state: true },
  };
  static override styles = [
    theme,
    styles,
    Object.values(builtInTypes).map((type) => type.styles ?? []),
  ];

  /** The block. As text, it compares by value and its owner cannot change it in place. */
  declare json: string;
  declare setting: Setting;
  /** The stored text of a block whose type is not built in. */
  declare markdown?: string;
  declare renderer?: BlockRenderer;
  /** The block that could not be drawn. */
  declare private failed?: string;

  override render(): TemplateResult {
    const block = JSON.parse(this.json) as Block;
    return html`<div @present-draw-failure=${this.#fail}>
      ${this.#draw(block) ?? this.#drawAsText(block)}
    </div>`;
  }

  #fail(): void {
    this.failed = this.json;
  }

  /** Nothing, if there is no way to draw the block. */
  #draw(block: Block): TemplateResult | undefined {
    const type = blockType(block.type);
    const { renderer, setting } = this;
    const { headingLevel, draft } = setting;
    if (this.failed === this.json || !(type || renderer || draft)) return undefined;
    try {
      const inside = { ...setting, headingLevel: headingLevel + (block.title ? 1 : 0) };
      // A host's renderer is promised blocks that were validated, which a draft's are not.
      const body = type
        ? this.#drawBuiltIn(type, block, inside)
        : draft
          ? nothing
          : renderer?.(block);
      return html`${
        block.title &&
        html`<div class="title" role="heading" aria-level=${headingLevel}>
          <bdi>${block.title}</bdi>
        </div>`
      }${body}`;
    } catch (error) {
      reportError(error);
      return undefined;
    }
  }

  #drawAsText(block: Block): unknown {
    const text = blockToMarkdown(block, this.markdown);
    if (!text) return html`<p class="prose muted">${labels(this.locale).unknown(block.type)}</p>`;
    return builtInTypes.markdown.draw({ text }, this.setting);
  }

  #drawBuiltIn(type: BlockType<Block>, block: Block, setting: Setting): unknown {
    if (!type.load || loaded.has(type)) return type.draw(block, setting);
    type.load().then(
      () => {
        loaded.add(type);
        this.requestUpdate();
      },
      () => this.#fail(),
    );
    return html`<div class="loading" aria-busy="true"></div>`;
  }
}

define('present-block', PresentBlock);
