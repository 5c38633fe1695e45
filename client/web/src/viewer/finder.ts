/** `<present-finder>`: the sidebar's search box, and its list of Sessions, Persons or hits. */
import { Code, ConnectError, type Transport } from '@presentd/sdk/browser';
import { css, html, nothing, type PropertyValues, type TemplateResult } from 'lit';
import { repeat } from 'lit/directives/repeat.js';
import { regional } from '../transcript/labels.js';
import { define, PresentElement } from '../ui/element.js';
import { icon } from '../ui/icons.js';
import type { Locale } from '../ui/labels.js';
import { theme } from '../ui/theme.js';
import { labels } from './labels.js';
import { type Family, list, type Listing, type Row, search } from './listing.js';

const PAGE = 40;
/** Lists cannot be watched, so they are read again this often. */
const REFRESH_MS = 3000;
const TYPING_MS = 150;
/** How much of a snippet stays before its match, so that the match is in the two lines shown. */
const LEAD = 24;

function marked(snippet: string, query: string): TemplateResult {
  const match = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'iu').exec(snippet);
  if (!match) return html`${snippet}`;
  const before = [...snippet.slice(0, match.index)];
  const lead =
    before.length > LEAD
      ? `…${before
          .slice(-LEAD)
          .join('')
          .replace(/^\S{0,10}\s/, '')}`
      : before.join('');
  return html`${lead}<mark>${match[0]}</mark>${snippet.slice(match.index + match[0].length)}`;
}

function when(seconds: bigint, locale: Locale): TemplateResult {
  const [time, now] = [new Date(Number(seconds) * 1000), new Date()];
  const format: Intl.DateTimeFormatOptions =
    time.toDateString() === now.toDateString()
      ? { timeStyle: 'short' }
      : {
          year: time.getFullYear() === now.getFullYear() ? undefined : 'numeric',
          month: 'short',
          day: 'numeric',
        };
  return html`<time class="muted" datetime=${time.toISOString()}>${time.toLocaleString(regional(locale), format)}</time>`;
}

export class PresentFinder extends PresentElement {
  static override properties = {
    transport: { attribute: false },
    reach: { attribute: false },
    current: { attribute: false },
    family: { state: true },
    query: { state: true },
    listing: { state: true },
    problem: { state: true },
  };

  static override styles = [
    theme,
    css`
      :host {
        display: flex;
        flex-direction: column;
        gap: 0.625rem;
        min-block-size: 0;
        font-size: 0.875rem;
      }
      label,
      .families {
        flex: none;
        margin-inline: 0.75rem;
      }
      label {
        display: flex;
        align-items: center;
        gap: 0.5rem;
        padding-inline: 0.625rem;
        border: 1px solid var(--_border);
        border-radius: 0.625rem;
        background: var(--_background);
        color: var(--_muted);
      }
      label:focus-within {
        outline: 2px solid var(--_accent);
        outline-offset: -1px;
      }
      input,
      input:focus-visible {
        flex: 1;
        min-inline-size: 0;
        block-size: 2.125rem;
        padding: 0;
        border: 0;
        outline: 0;
        background: none;
        color: var(--_text);
        font: inherit;
      }
      input::placeholder {
        color: var(--_muted);
      }
      /* Below this size, Safari on a phone zooms in on a field. */
      @media (pointer: coarse) {
        input,
        input:focus-visible {
          font-size: 16px;
        }
      }
      .families {
        display: flex;
        padding: 2px;
        border-radius: 0.625rem;
        background: color-mix(in srgb, var(--_text) 5%, transparent);
      }
      .families button {
        flex: 1;
        block-size: 1.75rem;
        border: 0;
        border-radius: 0.5rem;
        background: none;
        color: var(--_muted);
        font: inherit;
        font-size: 0.8125rem;
        cursor: pointer;
      }
      .families [aria-pressed='true'] {
        background: light-dark(var(--_background), var(--_border));
        box-shadow: 0 1px 2px #0002;
        color: var(--_text);
        font-weight: 550;
      }
      .rows {
        flex: 1;
        overflow-y: auto;
        padding: 2px 0.75rem 0.75rem;
        scrollbar-width: thin;
      }
      ul {
        display: grid;
        grid-template-columns: minmax(0, 1fr);
        gap: 2px;
        margin: 0;
        padding: 0;
        list-style: none;
      }
      li a {
        display: grid;
        grid-template-columns: minmax(0, 1fr) auto;
        align-items: baseline;
        gap: 0.125rem 0.5rem;
        padding: 0.4375rem 0.625rem;
        border-radius: 0.625rem;
        color: inherit;
        text-decoration: none;
        outline-offset: -2px;
      }
      li a:hover {
        background: color-mix(in srgb, var(--_text) 4%, transparent);
      }
      li a[aria-current] {
        background: color-mix(in srgb, var(--_text) 7%, transparent);
        font-weight: 550;
      }
      .title {
        overflow: hidden;
        text-overflow: ellipsis;
        white-space: nowrap;
      }
      time {
        font-size: 0.6875rem;
        font-weight: 400;
      }
      .snippet {
        grid-column: 1 / -1;
        display: -webkit-box;
        -webkit-box-orient: vertical;
        -webkit-line-clamp: 2;
        overflow: hidden;
        overflow-wrap: anywhere;
        font-size: 0.8125rem;
      }
      mark {
        border-radius: 0.2em;
        background: color-mix(in srgb, var(--_accent) 20%, transparent);
        color: var(--_text);
      }
      p {
        margin: 0;
        padding: 0.5rem 0.625rem;
        overflow-wrap: anywhere;
      }
      p:empty {
        padding: 0;
      }
      .rows .button {
        inline-size: 100%;
        justify-content: center;
        margin-block-start: 0.5rem;
      }
    `,
  ];

  declare transport: Transport;
  /** The token's `resource`. */
  declare reach: string;
  /** The Session or Person that is open. */
  declare current: string;
  declare private family: Family;
  declare private query: string;
  declare private listing?: Listing;
  declare private problem?: ConnectError;

  #count = PAGE;
  #searching = false;
  #loading?: AbortController;
  #timer?: ReturnType<typeof setTimeout>;

  constructor() {
    super();
    this.family = 'sessions';
    this.query = '';
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#stop();
  }

  override willUpdate(changed: PropertyValues): void {
    const family = /^(sessions|persons)/.exec(this.reach || this.current)?.[0];
    if (family && (changed.has('current') || changed.has('reach'))) this.family = family as Family;
    if (!changed.has('transport') && !changed.has('family') && !changed.has('query')) return;
    this.#count = PAGE;
    // While a query is being typed, the last one's hits stay.
    if (!this.query || !changed.get('query')) this.listing = undefined;
    this.#searching = this.query !== '';
    this.#loadIn(this.query ? TYPING_MS : 0);
  }

  override render(): TemplateResult {
    const words = labels(this.locale);
    const tab = (family: Family): TemplateResult =>
      html`<button aria-pressed=${this.family === family} @click=${() => (this.family = family)}>${words[family]}</button>`;
    return html`
      <label>
        ${icon('M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zm5 12l4.5 4.5')}
        <input type="search" dir="auto" maxlength="250" aria-label=${words.search} placeholder=${words.search}
          @input=${(event: Event) => (this.query = (event.target as HTMLInputElement).value.trim())} />
      </label>
      ${this.query || this.reach ? nothing : html`<div class="families">${tab('sessions')}${tab('persons')}</div>`}
      <div class="rows">
        <ul>${repeat(
          this.listing?.rows ?? [],
          ({ href }) => href,
          (row) => this.#row(row),
        )}</ul>
        <p class="muted" role="status">${this.#status() || nothing}</p>
        ${this.listing?.more && !this.#searching ? html`<button class="button" @click=${this.#more}>${words.more}</button>` : nothing}
      </div>
    `;
  }

  #row({ log, href, title, seconds, snippet }: Row): TemplateResult {
    return html`<li>
      <a href=${href} title=${title} aria-current=${snippet === undefined && log === this.current ? 'page' : nothing}>
        <span class="title" dir="auto">${title}</span>${seconds ? when(seconds, this.locale) : nothing}
        ${snippet ? html`<span class="snippet muted" dir="auto">${marked(snippet, this.query)}</span>` : nothing}
      </a>
    </li>`;
  }

  #status(): string {
    const words = labels(this.locale);
    if (this.problem)
      return this.problem.code === Code.Unavailable ? words.unreachable : this.problem.rawMessage;
    if (this.#searching) return words.searching;
    if (this.listing?.rows.length !== 0) return '';
    return this.query
      ? words.noHits
      : this.family === 'sessions'
        ? words.noSessions
        : words.noPersons;
  }

  #more(): void {
    this.#count += PAGE;
    this.#loadIn(0);
  }

  #stop(): void {
    clearTimeout(this.#timer);
    this.#loading?.abort();
  }

  #loadIn(milliseconds: number): void {
    this.#stop();
    this.#timer = setTimeout(() => void this.#load(), milliseconds);
  }

  async #load(): Promise<void> {
    if (document.hidden && this.listing) return this.#loadIn(REFRESH_MS);
    const { signal } = (this.#loading = new AbortController());
    const { transport, query } = this;
    try {
      const listings = query
        ? search(transport, query, this.#count, signal)
        : list(transport, this.family, this.#count, signal);
      for await (const listing of listings) {
        if (signal.aborted) return;
        this.listing = listing;
      }
      this.problem = undefined;
    } catch (thrown) {
      if (signal.aborted) return;
      const error = (this.problem = ConnectError.from(thrown));
      this.dispatchEvent(new CustomEvent('present-error', { detail: { error }, bubbles: true }));
    }
    this.#searching = false;
    this.requestUpdate();
    if (query) return;
    this.dispatchEvent(new CustomEvent('present-list', { detail: this.listing?.rows ?? [] }));
    this.#loadIn(REFRESH_MS);
  }
}

define('present-finder', PresentFinder);
