import { css, html, nothing, type TemplateResult } from 'lit';
import { guard } from 'lit/directives/guard.js';
import { directionOf } from '../ui/direction.js';
import { define, PresentElement } from '../ui/element.js';
import { tableStyles } from '../ui/table.js';
import { theme } from '../ui/theme.js';
import { MarkdownDocument, textOf } from './parse.js';
import { draw } from './render.js';
import { closeUnfinished } from './unfinished.js';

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
  :is(blockquote, li) > * + :is(p, blockquote),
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
    padding-inline-start: 1.6em;
  }
  ol:has(> :nth-child(10)) {
    padding-inline-start: 2.2em;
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

  override render(): TemplateResult {
    const { locale } = this;
    const draft = Boolean(this.draft);
    const text = this.text ?? '';
    this.#document.update(draft ? closeUnfinished(text) : text);
    // Models skip levels and start at any. The outline counts only how headings nest.
    let outline: string[] = [];
    return html`${this.#document.sections.map(({ node }) => {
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
    })}`;
  }
}

define('present-markdown', PresentMarkdown);

declare global {
  interface HTMLElementTagNameMap {
    'present-markdown': PresentMarkdown;
  }
}
