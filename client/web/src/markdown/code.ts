import { css, html, type TemplateResult } from 'lit';
import { guard } from 'lit/directives/guard.js';
import '../ui/copy.js';
import { define, PresentElement } from '../ui/element.js';
import { defineLabels } from '../ui/labels.js';
import { theme } from '../ui/theme.js';

const labels = defineLabels({ en: { code: 'Code' }, zh: { code: '代码' } });

const styles = css`
  .frame {
    overflow: hidden;
    border: 1px solid var(--_border);
    border-radius: var(--_radius);
    background: var(--_surface);
  }
  .bar {
    display: flex;
    align-items: center;
    justify-content: space-between;
    padding: 4px 4px 0 14px;
    font-size: 12.5px;
    white-space: nowrap;
  }
  .bar span {
    overflow: hidden;
    text-overflow: ellipsis;
  }
  present-copy {
    flex: none;
  }
  pre {
    margin: 0;
    padding: 2px 14px 14px;
    font-size: 0.85em;
    line-height: 1.55;
    tab-size: 4;
  }
  pre,
  code {
    font-family: var(--_mono);
  }
  .hljs-comment,
  .hljs-quote,
  .hljs-meta {
    color: var(--_muted);
  }
  .hljs-keyword,
  .hljs-name,
  .hljs-selector-tag {
    color: light-dark(#9a2bb0, #dba3f5);
  }
  .hljs-string,
  .hljs-regexp,
  .hljs-addition {
    color: light-dark(#14703a, #8ddca4);
  }
  .hljs-number,
  .hljs-literal,
  .hljs-symbol,
  .hljs-variable {
    color: light-dark(#a34700, #ffb877);
  }
  .hljs-title,
  .hljs-section,
  .hljs-attr,
  .hljs-attribute,
  .hljs-selector-class {
    color: light-dark(#1f5bd6, #8ab4ff);
  }
  .hljs-type,
  .hljs-built_in {
    color: light-dark(#086a7a, #72d4e0);
  }
  .hljs-deletion {
    color: var(--_danger);
  }
`;

/** Longer code stays plain: colouring it would hold up the page. */
const maxHighlighted = 20_000;
/** Code that grows is coloured again at most this often. */
const pauseMs = 150;

/** `<present-code>`: a code block with a copy button. The highlighter loads when first needed. */
export class PresentCode extends PresentElement {
  static override properties = { code: {}, language: {}, coloured: { state: true } };
  static override styles = [theme, styles];

  declare code?: string;
  declare language?: string;
  declare private coloured?: { code: string; language: string; spans: unknown };
  #colouring = false;

  override render(): TemplateResult {
    const { code = '', language, coloured } = this;
    const done =
      coloured && coloured.language === language && code.startsWith(coloured.code)
        ? coloured
        : undefined;
    const text = [guard([done], () => done?.spans), code.slice(done?.code.length)];
    const name = labels(this.locale).code;
    return html`<div class="frame" dir="ltr">
      <div class="bar">
        <span class="muted">${language || name}</span><present-copy .text=${code}></present-copy>
      </div>
      <pre class="scroller" tabindex="0" role="group" aria-label=${name}><code>${text}</code></pre>
    </div>`;
  }

  override updated(): void {
    // If the highlighter does not load, the code stays plain.
    if (!this.#colouring) this.#colour().catch(() => undefined);
  }

  async #colour(): Promise<void> {
    this.#colouring = true;
    for (;;) {
      const { code = '', language, coloured } = this;
      if (!language || code.length > maxHighlighted) break;
      if (coloured?.code === code && coloured.language === language) break;
      const { highlight } = await import('./highlight.js');
      this.coloured = { code, language, spans: highlight(code, language) };
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
    this.#colouring = false;
  }
}

define('present-code', PresentCode);
