import { css, html, nothing, type PropertyValues, type TemplateResult } from 'lit';
import { keyed } from 'lit/directives/keyed.js';
import { define, PresentElement } from '../ui/element.js';
import { icon, icons } from '../ui/icons.js';
import { defineLabels } from '../ui/labels.js';
import { theme } from '../ui/theme.js';
import { type ImagePolicy, isHeld } from './image-policy.js';

const labels = defineLabels({
  en: {
    load: 'Load image',
    from: 'From',
    failed: 'The image did not load',
    retry: 'Retry',
    expand: 'Expand image',
    close: 'Close',
  },
  zh: {
    load: '加载图片',
    from: '来自',
    failed: '图片加载失败',
    retry: '重试',
    expand: '放大图片',
    close: '关闭',
  },
});

const styles = css`
  :host {
    position: relative;
    overflow: hidden;
    background: var(--_surface);
  }
  .slot,
  .slot > img,
  .note,
  .expand {
    position: absolute;
    inset: 0;
    width: 100%;
    height: 100%;
    border-radius: inherit;
    outline-offset: -2px;
  }
  .slot > img:not(.loaded) {
    opacity: 0;
  }
  .cover {
    object-fit: cover;
  }
  .contain {
    padding: 16px;
    object-fit: contain;
  }
  .scale-down {
    object-fit: scale-down;
  }
  .note {
    display: flex;
    flex-direction: column;
    align-items: center;
    justify-content: center;
    gap: 4px;
    padding: 8px 14px;
    font-size: 13px;
    line-height: 1.4;
    text-align: center;
  }
  .note > * {
    flex: none;
    max-width: min(100%, 40em);
  }
  .note .button {
    margin-top: 6px;
  }
  .description {
    display: -webkit-box;
    overflow: hidden;
    font-weight: 500;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 3;
  }
  .host {
    display: flex;
    gap: 0.3em;
    white-space: nowrap;
  }
  /* A long host loses its start: the end says whose it is. */
  .host > span {
    overflow: hidden;
    direction: rtl;
    text-overflow: ellipsis;
  }
  .expand {
    padding: 0;
    border: 0;
    background: none;
    cursor: zoom-in;
  }
  .expand .icon {
    position: absolute;
    top: 8px;
    inset-inline-end: 8px;
    width: 28px;
    height: 28px;
    padding: 6px;
    border-radius: 8px;
    background: #000a;
    color: #fff;
  }
  @media (hover: hover) {
    .expand:not(:hover, :focus-visible) .icon {
      opacity: 0;
    }
  }
  dialog[open] {
    display: grid;
    grid-template: auto minmax(0, 1fr) auto / minmax(0, 1fr);
    gap: 8px;
    width: 100%;
    max-width: none;
    height: 100%;
    max-height: none;
    padding: 12px;
    border: 0;
    background: #0b0c0ef2;
    color: #fff;
    font-size: 14px;
    text-align: center;
    cursor: zoom-out;
  }
  dialog .button {
    justify-self: end;
  }
  dialog img {
    width: 100%;
    height: 100%;
    object-fit: scale-down;
  }
`;

/** `<present-picture>`: an image in a slot that its parent sizes, so loading moves nothing. */
export class PresentPicture extends PresentElement {
  static override properties = {
    url: { attribute: false },
    alt: { attribute: false },
    fit: { attribute: false },
    policy: { attribute: false },
    status: { state: true },
    asked: { state: true },
    expanded: { state: true },
  };
  static override styles = [theme, styles];

  /** A checked web address. A draft has none. */
  declare url?: string;
  declare alt: string;
  declare fit: 'cover' | 'contain' | 'scale-down';
  declare policy: ImagePolicy;
  declare private status?: 'loaded' | 'failed';
  /** The reader asked for this very URL. */
  declare private asked?: boolean;
  declare private expanded?: boolean;

  override willUpdate(changed: PropertyValues): void {
    if (!changed.has('url')) return;
    this.status = undefined;
    this.asked = this.expanded = false;
  }

  override render(): TemplateResult {
    return html`<div class="slot" tabindex="-1">${this.#content()}</div>`;
  }

  override updated(changed: PropertyValues): void {
    if (changed.has('expanded') && this.expanded)
      this.renderRoot.querySelector('dialog')?.showModal();
  }

  #content(): unknown {
    const words = labels(this.locale);
    if (!this.url) return this.#note(nothing);
    const url = new URL(this.url);
    if (!this.asked && isHeld(url, this.policy)) {
      return this.#note(
        html`<div class="host muted" id="host" dir="ltr" title=${url.href}>
            ${words.from} <span><bdi dir="ltr">${url.host}</bdi></span>
          </div>
          <button
            class="button"
            type="button"
            aria-describedby="description host"
            @click=${this.#load}
          >
            ${words.load}
          </button>`,
      );
    }
    if (this.status === 'failed') {
      return this.#note(
        html`<div class="muted" role="status">${words.failed}</div>
          <button class="button" type="button" aria-describedby="description" @click=${this.#load}>
            ${icon(icons.retry)}${words.retry}
          </button>`,
      );
    }
    // referrerpolicy comes before src, which starts the request.
    const image = html`<img
      class="${this.fit} ${this.status}"
      referrerpolicy="no-referrer"
      decoding="async"
      alt=${this.alt}
      src=${url.href}
      @load=${() => (this.status = 'loaded')}
      @error=${() => (this.status = 'failed')}
    />`;
    return html`${keyed(url.href, image)}
    ${this.status === 'loaded' ? this.#expansion(url) : html`<div aria-hidden="true">${this.#note(nothing)}</div>`}`;
  }

  #note(action: unknown): TemplateResult {
    return html`<div class="note">
      <div class="description" id="description" dir="auto" title=${this.alt}>${this.alt}</div>
      ${action}
    </div>`;
  }

  #expansion(url: URL): TemplateResult {
    const words = labels(this.locale);
    const close = (event: Event) => (event.currentTarget as HTMLDialogElement).close();
    return html`<button
        class="expand"
        type="button"
        aria-label="${words.expand}: ${this.alt}"
        @click=${() => (this.expanded = true)}
      >
        ${icon(icons.expand)}
      </button>
      ${
        this.expanded
          ? html`<dialog
              aria-label=${this.alt}
              @click=${close}
              @close=${() => (this.expanded = false)}
            >
              <button class="button" type="button">${icon(icons.close)}${words.close}</button>
              <img referrerpolicy="no-referrer" alt="" src=${url.href} />
              <div dir="auto">${this.alt}</div>
            </dialog>`
          : nothing
      }`;
  }

  #load(): void {
    // The button is about to go, and the keyboard's place would go with it.
    this.renderRoot.querySelector<HTMLElement>('.slot')?.focus({ preventScroll: true });
    this.asked = true;
    this.status = undefined;
  }
}

define('present-picture', PresentPicture);
