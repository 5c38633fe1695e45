/** `<present-transcript>`: a Session, a Person or one of their runs, live. docs/viewer.md has its API. */
import {
  AdminService,
  Code,
  type ConnectError,
  createClient,
  type Entry,
  httpTransport,
  Kind,
  Role,
  type TokenSource,
  type Transport,
  View,
} from '@presentd/sdk/browser';
import { html, nothing, type PropertyValues, type TemplateResult } from 'lit';
import { keyed } from 'lit/directives/keyed.js';
import { repeat } from 'lit/directives/repeat.js';
import '../response.js';
import { define, PresentElement } from '../ui/element.js';
import { icon } from '../ui/icons.js';
import { theme } from '../ui/theme.js';
import { ScrollAnchor } from './anchor.js';
import { disclosureStyles } from './disclosure.js';
import { Feed } from './feed.js';
import { labels } from './labels.js';
import { describeEnd, drawRun, type Setting } from './run.js';
import { Span } from './span.js';
import { transcriptStyles } from './styles.js';

/** An entry, and how many pixels below the top of the transcript it begins. */
export interface Place {
  sequence: number;
  /** Without one, the entry is pointed out. */
  offset?: number;
}

/** How many pixels of entries are kept ready beyond each edge. */
const READY = 800;
/** A reader who is this far from the end is offered a way there. */
const AWAY = 160;
/** After these, the reader is not to see what was shown. */
const WITHHELD = [Code.NotFound, Code.Unauthenticated, Code.PermissionDenied];

export class PresentTranscript extends PresentElement {
  static override properties = {
    name: {},
    baseUrl: { attribute: 'base-url' },
    token: { attribute: false },
    view: { reflect: true, useDefault: true },
    start: { attribute: false },
    canAsk: { type: Boolean, attribute: 'can-ask' },
    imageHosts: { attribute: false },
    renderers: { attribute: false },
    error: { state: true },
    away: { state: true },
    mayReason: { state: true },
    announcement: { state: true },
  };

  static override styles = [theme, disclosureStyles, transcriptStyles];

  /** `sessions/S`, `persons/P`, or a turn or an episode. */
  declare name?: string;
  /** The daemon's HTTP address; by default the page's origin. */
  declare baseUrl?: string;
  /** A reader token, or a function that is asked for one, and again when that has expired. */
  declare token?: TokenSource;
  declare view: 'main' | 'full';
  /** Where to open; by default at the end. */
  declare start?: Place;
  /** Makes follow-up questions buttons that send `present-ask`. */
  declare canAsk?: boolean;
  declare imageHosts: Setting['imageHosts'];
  declare renderers: Setting['renderers'];
  declare private error?: ConnectError;
  declare private away: boolean;
  declare private mayReason: boolean;
  declare private announcement: string;

  /** What is drawn. It stays while `#opening` loads another view of the same log. */
  #feed?: Feed;
  #opening?: Feed;
  #setting?: Setting;
  #span = new Span();
  #anchor?: ScrollAnchor;
  #frame = 0;
  #stale = false;
  /** Set between drawing a place's entries and scrolling to it. */
  #placing = false;
  #onScreen = true;
  readonly #visibility = new IntersectionObserver((changes) => {
    this.#onScreen = changes[changes.length - 1].isIntersecting;
    this.#follow();
  });

  constructor() {
    super();
    this.view = 'main';
  }

  /** Where the reader is, for a later `start`. Not set while they keep to the end. */
  get place(): Place | undefined {
    const anchor = this.#anchor;
    if (!anchor || anchor.following) return undefined;
    const items = [...this.renderRoot.querySelectorAll<HTMLElement>('[data-sequence]')];
    const item = items.find((one) => anchor.offsetOf(one) + one.offsetHeight > 0);
    return item && { sequence: Number(item.dataset.sequence), offset: anchor.offsetOf(item) };
  }

  /** Lets the keys scroll the entries. */
  override focus(): void {
    this.renderRoot.querySelector<HTMLElement>('.log')?.focus({ preventScroll: true });
  }

  override connectedCallback(): void {
    super.connectedCallback();
    document.addEventListener('visibilitychange', this.#follow);
    this.#visibility.observe(this);
    this.#follow();
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    document.removeEventListener('visibilitychange', this.#follow);
    this.#visibility.disconnect();
    this.#follow();
  }

  override willUpdate(changed: PropertyValues<this>): void {
    // A page that renders again may give a new function each time, and means the same by it.
    const sameSource =
      typeof this.token === 'function' && typeof changed.get('token') === 'function';
    const newToken = changed.has('token') && !sameSource;
    // What the old token read stays drawn, to keep the reader's place, until the new one is judged.
    if (newToken) this.#feed?.close();
    const elsewhere = changed.has('name') || changed.has('baseUrl') || changed.has('start');
    if (elsewhere || (newToken && !this.token)) this.#reopen();
    else if (changed.has('view') || newToken) void this.#open();

    const feed = this.#feed;
    const { locale, imageHosts, renderers } = this;
    const setting = feed && {
      feed,
      locale,
      imageHosts,
      renderers,
      ask: this.canAsk ? this.#ask : undefined,
    };
    const keys = Object.keys(setting ?? {}) as (keyof Setting)[];
    if (!setting || keys.some((key) => setting[key] !== this.#setting?.[key]))
      this.#setting = setting;
    if (feed && this.#anchor?.following) this.#span.trim(feed.reading);
  }

  override render(): TemplateResult {
    const words = labels(this.locale);
    const offline = !this.error && (this.#opening ?? this.#feed)?.connected === false;
    return html`
      <div class="bar" part="bar">
        <slot name="header"></slot>
        ${
          this.mayReason
            ? html`<button class="switch" role="switch" aria-checked=${this.view === 'full'} @click=${this.#toggle}>
              ${words.showReasoning}<span class="track"></span>
            </button>`
            : nothing
        }
      </div>
      <div class="stage">
        <div class="log" role="group" tabindex="0" aria-label=${words.transcript}>
          <div class="content">${keyed(this.#span, this.#runs())}${this.#notice()}</div>
        </div>
        ${offline ? html`<p class="float offline">${words.reconnecting}</p>` : nothing}
        ${
          this.away && this.#feed
            ? html`<button class="float latest" aria-label=${words.latest} title=${words.latest} @click=${this.#toEnd}>
              ${icon('M12 5v14m-6-6l6 6 6-6')}
            </button>`
            : nothing
        }
      </div>
      <p class="hidden-label" role="status">${offline ? words.reconnecting : this.announcement}</p>
    `;
  }

  override firstUpdated(): void {
    const [log, content] = this.renderRoot.querySelectorAll<HTMLElement>('.log, .content');
    this.#anchor = new ScrollAnchor(log, content, () => this.#span.reachesEnd, this.#checkEdges);
  }

  #runs(): TemplateResult | typeof nothing {
    const setting = this.#setting;
    if (!setting) return nothing;
    const { reading, drafts, hasOlder } = setting.feed;
    const [start, end] = this.#span.bounds(reading);
    const runs = reading.runs(start, end);
    const { reachesEnd } = this.#span;
    // A run that began long ago can be writing still.
    const unseen = new Set(reachesEnd ? drafts.map(({ run }) => run) : []);
    for (const { name } of runs) unseen.delete(name);
    for (const name of unseen) runs.push({ name, entries: [], replaced: false });
    const more = html`<p class="more muted" data-passing>${labels(this.locale).loading}</p>`;
    return html`
      ${!this.error && (start > 0 || hasOlder) ? more : nothing}
      ${repeat(
        runs,
        ({ name }) => name,
        (run) => drawRun(run, !reachesEnd && run === runs.at(-1), setting),
      )}
      ${reachesEnd ? nothing : more}
    `;
  }

  #notice(): TemplateResult | typeof nothing {
    const words = labels(this.locale);
    const { error } = this;
    if (!error) {
      if (this.#feed?.reading.entries.length) return nothing;
      return html`<p class="notice muted">${this.#feed ? words.empty : words.loading}</p>`;
    }
    const known: Partial<Record<Code, string>> = {
      [Code.NotFound]: words.deleted,
      [Code.Unauthenticated]: words.expired,
      [Code.PermissionDenied]: words.denied,
    };
    return html`<div class="notice" role="alert" data-passing>
      <p>${known[error.code] ?? html`${words.unreadable}<br /><span class="muted">${error.rawMessage}</span>`}</p>
      <button class="button" @click=${() => this.#open()}>${words.retry}</button>
    </div>`;
  }

  #clear(): void {
    this.#feed?.close();
    this.#feed = undefined;
    this.announcement = '';
    this.requestUpdate();
  }

  /** Starts afresh, with nothing of what was shown. */
  #reopen(): void {
    this.#clear();
    void this.#open();
  }

  async #open(): Promise<void> {
    this.#opening?.close();
    this.error = this.#opening = undefined;
    if (!this.name || this.token === undefined) return;
    const transport = httpTransport({
      baseUrl: this.baseUrl ?? location.origin,
      token: (request) =>
        typeof this.token === 'function' ? this.token(request) : (this.token ?? ''),
    });
    const before = this.#feed;
    const listener = { changed: this.#redraw, arrived: this.#announce, failed: this.#fail };
    const view = this.view === 'full' ? View.FULL : View.MAIN;
    const feed = (this.#opening = new Feed(
      transport,
      this.name,
      view,
      listener,
      before?.entryKeys,
    ));
    void this.#askRole(transport);

    const shown = before?.reading.entries[this.#span.bounds(before.reading)[0]];
    if (!(await feed.open(shown ? Number(shown.sequence) : this.start?.sequence))) return;
    this.#feed?.close();
    [this.#feed, this.#opening] = [feed, undefined];
    this.#follow();
    this.requestUpdate();
    if (!shown) await this.#goTo(feed, this.start);
  }

  async #askRole(transport: Transport): Promise<void> {
    // The feed reports a token's faults.
    const caller = await createClient(AdminService, transport)
      .getCaller({})
      .catch(() => undefined);
    this.mayReason = caller?.token
      ? caller.token.fullView || caller.token.role !== Role.READER
      : true;
  }

  async #goTo({ reading }: Feed, place: Place | undefined): Promise<void> {
    const span = (this.#span = new Span());
    if (!place || reading.entries.length === 0) {
      span.atEnd(reading);
      this.requestUpdate();
      await this.updateComplete;
      return this.#anchor?.toEnd();
    }
    const index = reading.indexNear(place.sequence);
    span.around(reading, index);
    const { sequence, run } = reading.entries[index];
    const offset = place.offset ?? Math.min(120, this.clientHeight / 5);
    this.#placing = true;
    // The entry can go that far up only once enough others are below it.
    for (let short = true; short && this.#span === span;) {
      this.requestUpdate();
      // Entries have their height once their own elements have drawn, which is before the next frame.
      await new Promise(requestAnimationFrame);
      const find = (selector: string): Element | null => this.renderRoot.querySelector(selector);
      const item = find(`[data-sequence="${sequence}"]`) ?? find(`[data-run="${run}"]`);
      if (!item || !this.#anchor) break;
      item.classList.toggle('found', place.offset === undefined);
      this.#anchor.show(item, offset);
      short = this.#anchor.below < 1 && span.growForward(reading);
    }
    this.#placing = false;
    this.#redraw();
  }

  #toEnd(): void {
    this.focus();
    if (this.#span.reachesEnd) this.#anchor?.toEnd();
    else if (this.#feed) void this.#goTo(this.#feed, undefined);
  }

  #toggle(): void {
    this.view = this.view === 'full' ? 'main' : 'full';
    this.#send('present-view', { view: this.view });
  }

  #send(type: string, detail: object): void {
    this.dispatchEvent(new CustomEvent(type, { detail, bubbles: true, composed: true }));
  }

  /** A browser has six connections to a host, so only a transcript that can be seen holds one. */
  readonly #follow = (): void =>
    this.#feed?.follow(this.isConnected && this.#onScreen && !document.hidden);

  readonly #ask = (question: string): void => this.#send('present-ask', { question });

  /** Draws at most once a frame, however fast the news comes. */
  readonly #redraw = (): void => {
    this.#stale = true;
    this.#checkEdges();
  };

  readonly #checkEdges = (): void => {
    if (this.#frame) return;
    this.#frame = requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.#fill()) this.#redraw();
      if (this.#stale) this.requestUpdate();
      this.#stale = false;
    });
  };

  /** Adds entries at an edge that the reader is near, and tells whether it did. */
  #fill(): boolean {
    const [feed, anchor, span] = [this.#feed, this.#anchor, this.#span];
    if (!feed || !anchor || this.clientHeight === 0 || this.#placing) return false;
    this.away = !anchor.following && (anchor.below > AWAY || !span.reachesEnd);
    if (anchor.below < READY && span.growForward(feed.reading)) return true;
    if (anchor.above >= READY) return false;
    if (span.growBack(feed.reading)) return true;
    if (feed.hasOlder) void feed.loadOlder();
    return false;
  }

  readonly #announce = (entries: Entry[]): void => {
    const spoken = entries
      .filter(({ main, kind }) => main && kind !== Kind.RUN_STARTED)
      .map(({ text, content }) => {
        if (content.case === 'end') return describeEnd(content.value, true, this.locale);
        return content.case === 'result' || content.case === 'chart'
          ? text.split('\n', 1)[0]
          : text;
      });
    this.announcement =
      spoken.filter(Boolean).slice(-3).join('\n').slice(0, 1000) || this.announcement;
  };

  readonly #fail = (error: ConnectError): void => {
    // The log was trimmed or restored, so what is shown may no longer be part of it.
    if (error.code === Code.OutOfRange) return this.#reopen();
    if (error.code === Code.PermissionDenied && this.view === 'full') return this.#toggle();
    if (this.#opening || WITHHELD.includes(error.code)) this.#clear();
    this.#opening?.close();
    this.#opening = undefined;
    this.error = error;
    this.#send('present-error', { error });
  };
}

define('present-transcript', PresentTranscript);

declare global {
  interface HTMLElementTagNameMap {
    'present-transcript': PresentTranscript;
  }
}
