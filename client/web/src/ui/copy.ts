import { css, html, type TemplateResult } from 'lit';
import { define, PresentElement } from './element.js';
import { icon, icons } from './icons.js';
import { defineLabels } from './labels.js';
import { theme } from './theme.js';

const labels = defineLabels({
  en: { copy: 'Copy', copied: 'Copied', failed: 'Could not copy' },
  zh: { copy: '复制', copied: '已复制', failed: '无法复制' },
});

/** `<present-copy>`: a button that copies text, and says whether it could. */
export class PresentCopy extends PresentElement {
  static override properties = { text: { attribute: false }, label: {}, outcome: { state: true } };
  static override styles = [
    theme,
    css`
      :host {
        position: relative;
        display: inline-flex;
        align-items: center;
      }
      .failed {
        color: var(--_danger);
        font-size: 13px;
      }
    `,
  ];

  /** The text, or a function that makes it at the click. */
  declare text: string | (() => string);
  /** The button's words, if not "Copy". */
  declare label?: string;
  declare private outcome?: 'copied' | 'failed';
  #reset?: number;

  override render(): TemplateResult {
    const words = labels(this.locale);
    return html`<button class="icon-button" type="button" @click=${this.#copy}>
        ${icon(this.outcome === 'copied' ? icons.check : icons.copy)}${this.label ?? words.copy}
      </button>
      <span role="status" class=${this.outcome === 'failed' ? 'failed' : 'hidden-label'}
        >${this.outcome && words[this.outcome]}</span
      >`;
  }

  async #copy(): Promise<void> {
    const text = typeof this.text === 'function' ? this.text() : this.text;
    try {
      await navigator.clipboard.writeText(text);
      this.outcome = 'copied';
    } catch {
      this.outcome = copyByCommand(text) ? 'copied' : 'failed';
    }
    clearTimeout(this.#reset);
    this.#reset = window.setTimeout(() => (this.outcome = undefined), 2500);
  }
}

/** Pages on plain HTTP, and frames without the permission, have no Clipboard API. */
function copyByCommand(text: string): boolean {
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', fill);
  const copied = document.execCommand('copy');
  document.removeEventListener('copy', fill);
  return copied;
}

define('present-copy', PresentCopy);
