import { css, html, nothing, type TemplateResult } from 'lit';
import { define, PresentElement } from '../../ui/element.js';
import { theme } from '../../ui/theme.js';
import { labels } from './labels.js';

const timeoutMs = 12_000;

const styles = css`
  :host {
    position: relative;
    height: 100%;
  }
  iframe,
  .status {
    position: absolute;
    inset: 0;
    width: 100%;
    height: 100%;
    border: 0;
    outline-offset: -2px;
  }
  .status {
    display: grid;
    place-items: center;
    padding: 16px;
    font-size: 13px;
    text-align: center;
  }
`;

/** `<present-map-frame>`: one attempt to load a provider's map. Another attempt is another element. */
export class PresentMapFrame extends PresentElement {
  static override properties = { url: {}, provider: {}, place: {}, status: { state: true } };
  static override styles = [theme, styles];

  declare url: string;
  declare provider: string;
  declare place: string;
  declare private status: 'loading' | 'loaded' | 'timedOut';
  #timer?: number;

  override connectedCallback(): void {
    super.connectedCallback();
    this.status = 'loading';
    this.#timer = window.setTimeout(() => (this.status = 'timedOut'), timeoutMs);
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    clearTimeout(this.#timer);
  }

  override render(): TemplateResult {
    const words = labels(this.locale);
    const message = { loading: words.loading(this.provider), loaded: '', timedOut: words.timedOut }[
      this.status
    ];
    return html`<div class="status muted" role="status">${message}</div>
      ${
        this.status === 'timedOut'
          ? nothing
          : html`<iframe
              sandbox="allow-scripts allow-same-origin"
              referrerpolicy="no-referrer"
              tabindex="0"
              title=${words.frame(this.provider, this.place)}
              src=${this.url}
              @load=${this.#loaded}
            ></iframe>`
      }`;
  }

  #loaded(): void {
    clearTimeout(this.#timer);
    this.status = 'loaded';
  }
}

define('present-map-frame', PresentMapFrame);
