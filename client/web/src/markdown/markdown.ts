import { css, html, nothing, type PropertyValues, type TemplateResult } from 'lit';
import { guard } from 'lit/directives/guard.js';
import { directionOf } from '../ui/direction.js';
import { define, PresentElement } from '../ui/element.js';
import { defineLabels } from '../ui/labels.js';
import { tableStyles } from '../ui/table.js';
import { theme } from '../ui/theme.js';
import { MarkdownDocument, textOf } from './parse.js';
import { draw } from './render.js';
import { closeUnfinished } from './unfinished.js';

const labels = defineLabels({
  en: { more: (percent: number) => `Show more (${percent}% shown)` },
  zh: { more: (percent) => `显示更多（已显示 ${percent}%）` },
});

/** A long text is drawn this many characters at a time: a megabyte would hold the page for seconds. */
const PART = 32_000;

/** The start of `text`, of at most `length` characters. It ends with a line, if one ends nearby. */
function headOf(text: string, length: number): string {
  if (text.length <= length) return text;
  const line = text.lastIndexOf('\n', length);
  if (line > length - PART / 2) return text.slice(0, line);
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, '');
}

const styles = css`
  :host {
    line-height: 1.6;
  }
  p,
  ul,
  ol,
  blockquote {
    margin: 0;
  }
  .section + .section,
  :is(blockquote, li) > * + :is(p, blockquote, .heading),
  blockquote > * + :is(ul, ol),
  :is(blockquote, li) > :is(present-code, .table) {
    margin-top: 0.75em;
  }
  .heading {
    font-weight: 650;
    line-height: 1.3;
  }
  .section + .section > .heading {
    padding-top: 0.5em;
  }
  .h1 {
    font-size: 1.3em;
  }
  .h2 {
    font-size: 1.17em;
  }
  .h3 {
    font-size: 1.06em;
  }
  strong {
    font-weight: 650;
  }
  ul,
  ol {
    --_indent: 1.6em;
    padding-inline-start: var(--_indent);
  }
  ol[data-digits='2'] {
    --_indent: 2.2em;
  }
  ol[data-digits='3'] {
    --_indent: 2.8em;
  }
  ol[data-digits='4'] {
    --_indent: 3.4em;
  }
  ol[data-digits='5'] {
    --_indent: 6.6em;
  }
  /* Nesting stops indenting where it would leave the text too narrow to read. */
  :is(li, blockquote) > :is(ul, ol, blockquote) {
    margin-inline-start: clamp(-1 * var(--_indent), 100% - 10em - var(--_indent), 0px);
  }
  li + li,
  li > :is(ul, ol) {
    margin-top: 0.3em;
  }
  li::marker {
    color: var(--_muted);
  }
  ul > .task {
    list-style: none;
  }
  .task > input {
    width: 1em;
    height: 1em;
    margin: 0;
    margin-inline-end: 0.5em;
    border: 1.5px solid var(--_muted);
    border-radius: 0.25em;
    font: inherit;
    vertical-align: -0.14em;
    appearance: none;
  }
  ul > .task > input {
    margin-inline-start: -1.5em;
  }
  .task > input:checked {
    border-color: var(--_accent);
    background: var(--_accent);
  }
  .task > input:checked::before {
    display: block;
    height: 100%;
    background: var(--_background);
    clip-path: polygon(8% 55%, 20% 43%, 39% 62%, 80% 18%, 92% 30%, 39% 86%);
    content: '';
    forced-color-adjust: none;
  }
  blockquote {
    --_indent: calc(1em + 3px);
    padding-inline-start: 1em;
    border-inline-start: 3px solid var(--_border);
    color: var(--_muted);
  }
  code {
    padding: 0.12em 0.35em;
    border-radius: 5px;
    background: color-mix(in srgb, var(--_text) 8%, transparent);
    font-family: var(--_mono);
    font-size: 0.87em;
    unicode-bidi: plaintext;
    box-decoration-break: clone;
  }
  hr {
    margin: 1.25em 0;
    border: 0;
    border-top: 1px solid var(--_border);
  }
  .button {
    margin-top: 1em;
  }
`;

/** `<present-markdown>`: Markdown in which HTML stays text and no image loads. */
export class PresentMarkdown extends PresentElement {
  static override properties = {
    text: {},
    draft: { type: Boolean },
    headingLevel: { type: Number, attribute: 'heading-level' },
  };
  static override styles = [theme, tableStyles, styles];

  declare text?: string;
  /** The text is still growing: its links do not navigate. */
  declare draft?: boolean;
  /** The level of its outermost headings in the page's outline; 2 if unset. */
  declare headingLevel?: number;
  #document = new MarkdownDocument();
  #room = PART;

  override willUpdate(changed: PropertyValues<this>): void {
    // A draft is drawn as it comes, and what it has shown stays when its entry takes over.
    if (this.draft) this.#room = (this.text?.length ?? 0) + PART;
    else if (changed.has('text') && !changed.get('draft')) this.#room = PART;
  }

  #showMore(): void {
    this.#room += PART;
    this.requestUpdate();
  }

  override render(): TemplateResult {
    const { locale } = this;
    const draft = Boolean(this.draft);
    const whole = this.text ?? '';
    const text = headOf(whole, this.#room);
    this.#document.update(draft ? closeUnfinished(text) : text);
    // Models skip levels and start at any. The outline counts only how headings nest.
    let outline: string[] = [];
    const sections = this.#document.sections.map(({ node }) => {
      const { tag } = node.token;
      if (node.type === 'heading') outline = [...outline.filter((outer) => outer < tag), tag];
      const headingLevel = (this.headingLevel ?? 2) + Math.max(0, outline.length - 1);
      return guard(
        [node, locale, draft, headingLevel],
        () =>
          html`<div class="section" dir=${directionOf(textOf(node)) ?? nothing}>
            ${draw(node, { locale, draft, headingLevel })}
          </div>`,
      );
    });
    const more =
      text.length < whole.length
        ? html`<button class="button" data-unfolds @click=${this.#showMore}>
            ${labels(locale).more(Math.floor((100 * text.length) / whole.length))}
          </button>`
        : nothing;
    // Link definitions alone would draw nothing.
    const unused = sections.length === 0 && !draft && text.trim();
    return html`${sections}${unused ? html`<p dir="auto">${text}</p>` : nothing}${more}`;
  }
}

define('present-markdown', PresentMarkdown);

declare global {
  interface HTMLElementTagNameMap {
    'present-markdown': PresentMarkdown;
  }
}
