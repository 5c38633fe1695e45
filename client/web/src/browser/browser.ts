/** `<present-browser>`: the in-app browser, where a conversation's links open. */
import { css, html, nothing, type TemplateResult } from 'lit';
import { keyed } from 'lit/directives/keyed.js';
import { define, PresentElement } from '../ui/element.js';
import { icon, icons } from '../ui/icons.js';
import { defineLabels } from '../ui/labels.js';
import { type LinkEvent, webUrl } from '../ui/link.js';
import { theme } from '../ui/theme.js';

const labels = defineLabels({
  en: {
    browser: 'In-app browser',
    reader: 'Reader',
    page: (host: string) => `Page from ${host}`,
    reload: 'Reload',
    newTab: 'Open in new tab',
    closeBrowser: 'Close browser',
    closeReader: 'Close reader',
    back: 'Return to reader controls',
    note: 'Some sites refuse to be embedded. If the page stays blank, open it in a new tab.',
    refused: 'Only web addresses without a user name or password open here.',
  },
  zh: {
    browser: '应用内浏览器',
    reader: '阅读器',
    page: (host: string) => `来自 ${host} 的页面`,
    reload: '重新加载',
    newTab: '在新标签页中打开',
    closeBrowser: '关闭浏览器',
    closeReader: '关闭阅读器',
    back: '返回阅读器控件',
    note: '部分网站不允许被嵌入。如果页面一直空白，请在新标签页中打开。',
    refused: '这里只能打开不含用户名和密码的网址。',
  },
});

function focused(): HTMLElement | undefined {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element instanceof HTMLElement ? element : undefined;
}

export class PresentBrowser extends PresentElement {
  static override properties = {
    url: { reflect: true },
    compact: { type: Boolean, reflect: true },
    visit: { state: true },
  };

  static override styles = [
    theme,
    css`
      :host {
        display: block;
        block-size: 100%;
        min-inline-size: 0;
        background: var(--_background);
        container-type: inline-size;
      }
      :host(:not([url])),
      :host([url='']) {
        display: none;
      }
      section {
        display: flex;
        flex-direction: column;
        block-size: 100%;
        min-block-size: 12rem;
      }
      .controls,
      .exits {
        display: flex;
        flex: none;
        align-items: center;
        gap: 0.375rem;
        padding-inline: 0.625rem;
      }
      .controls {
        min-block-size: 3.25rem;
        border-block-end: 1px solid var(--_border);
        outline-offset: -2px;
      }
      .controls > *,
      .exits > * {
        flex: none;
      }
      .address {
        flex: 1;
        min-inline-size: 0;
        overflow: hidden;
        padding: 0.3125rem 0.75rem;
        border-radius: 1rem;
        background: var(--_surface);
        color: var(--_muted);
        font-size: 0.8125rem;
        text-overflow: ellipsis;
        white-space: nowrap;
      }
      .address b {
        color: var(--_text);
        font-weight: 550;
      }
      a {
        text-decoration: none;
      }
      /* A page that sets no colours expects black on white. */
      iframe {
        flex: 1;
        min-block-size: 0;
        inline-size: 100%;
        border: 0;
        background: white;
        color-scheme: light;
      }
      p {
        margin: 0;
        padding: 0.5rem 0.875rem;
        font-size: 0.75rem;
      }
      .refused {
        flex: 1;
        padding-block: 3rem;
        font-size: inherit;
        text-align: center;
      }
      .note {
        border-block-start: 1px solid var(--_border);
      }
      .exits {
        flex-wrap: wrap;
        justify-content: space-between;
        padding-block-end: 0.625rem;
      }
      @container (max-width: 22rem) {
        .reload {
          display: none;
        }
      }
    `,
  ];

  /** The page that is shown. Without one, the element takes no room. */
  declare url?: string;
  /** The reader's form, for a narrow place, with ways out after the page as well as before it. */
  declare compact?: boolean;
  /** Counts loads. A new frame for each keeps them out of the history of the page around it. */
  declare private visit?: number;
  #opener?: HTMLElement;

  /** Shows a page and takes the focus, which `close` gives back. */
  async open(url: string): Promise<void> {
    this.#opener = focused();
    this.url = url;
    this.#reload();
    await this.updateComplete;
    this.#focusControls();
  }

  close(): void {
    this.url = undefined;
    this.dispatchEvent(new Event('present-close', { bubbles: true, composed: true }));
    // The opener may have been covered, and can take the focus only once the page has drawn again.
    void this.updateComplete.then(() => this.#opener?.focus({ preventScroll: true }));
  }

  /** Makes the element a listener: `transcript.addEventListener('present-link', browser)`. */
  handleEvent(event: Event): void {
    if (event.defaultPrevented) return;
    event.preventDefault();
    void this.open((event as LinkEvent).detail.url);
  }

  override render(): TemplateResult | typeof nothing {
    if (!this.url) return nothing;
    const words = labels(this.locale);
    const url = webUrl(this.url);
    const name = this.compact ? words.reader : words.browser;
    const close = this.compact ? words.closeReader : words.closeBrowser;
    return html`<section aria-label=${name} @keydown=${this.#onKey}>
      <div class="controls">
        <span class="address" dir="ltr" title=${url?.href ?? nothing}>${url ? html`<b>${url.host}</b>${url.pathname}${url.search}` : nothing}</span>
        ${
          url
            ? html`
              <button class="icon-button reload" aria-label=${words.reload} title=${words.reload} @click=${this.#reload}>
                ${icon(icons.retry)}
              </button>
              <a class="button" href=${url.href} target="_blank" rel="noopener noreferrer">${words.newTab}${icon(icons.newTab)}</a>`
            : nothing
        }
        <button class="icon-button close" aria-label=${close} title=${close} @click=${this.close}>${icon(icons.close)}</button>
      </div>
      ${
        url
          ? html`${keyed(`${this.visit} ${url.href}`, this.#frame(url))}<p class="note muted">${words.note}</p>`
          : html`<p class="refused muted" role="alert">${words.refused}</p>`
      }
      ${
        this.compact
          ? html`<div class="exits">
            <button class="button" @click=${this.#focusControls}>${words.back}</button>
            <button class="button" @click=${this.close}>${words.closeReader}</button>
          </div>`
          : nothing
      }
    </section>`;
  }

  #frame(url: URL): TemplateResult {
    // Most sites need their own origin to work. A page of ours could use it to lift its sandbox.
    const sandbox = `allow-scripts allow-forms${url.origin === location.origin ? '' : ' allow-same-origin'}`;
    return html`<iframe sandbox=${sandbox} referrerpolicy="no-referrer" title=${labels(this.locale).page(url.host)} src=${url.href}></iframe>`;
  }

  #reload(): void {
    this.visit = (this.visit ?? 0) + 1;
  }

  #focusControls(): void {
    this.renderRoot.querySelector<HTMLElement>('.close')?.focus();
  }

  #onKey(event: KeyboardEvent): void {
    if (event.key !== 'Escape') return;
    event.stopPropagation();
    this.close();
  }
}

define('present-browser', PresentBrowser);

declare global {
  interface HTMLElementTagNameMap {
    'present-browser': PresentBrowser;
  }
}
