/** `<present-viewer>`: the page at the daemon's HTTP root. */
import { Code, type ConnectError } from '@presentd/sdk/browser';
import { html, nothing, type TemplateResult } from 'lit';
import { keyed } from 'lit/directives/keyed.js';
import '../browser/browser.js';
import '../transcript/transcript.js';
import type { Place } from '../transcript/transcript.js';
import { define, PresentElement } from '../ui/element.js';
import { icon } from '../ui/icons.js';
import type { LinkEvent } from '../ui/link.js';
import { theme } from '../ui/theme.js';
import { type Access, BASE_URL, type SignedOut, signIn, signOut, TOKEN_KEY } from './access.js';
import './finder.js';
import { labels } from './labels.js';
import { type Row, titleOf } from './listing.js';
import './playground.js';
import { isDark, switchLanguage, switchTheme, systemDark } from './preferences.js';
import { hrefOf, idOf, logOf, takeRoute } from './route.js';
import { viewerStyles } from './styles.js';

const VIEW_KEY = 'presentd.view';
const placeKey = (name: string): string => `presentd.place ${name}`;
const narrow = matchMedia('(width < 50rem)');

const SUN =
  'M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8zm0-6v2m0 16v2M2 12h2m16 0h2M5 5l1.4 1.4m11.2 11.2L19 19M5 19l1.4-1.4M17.6 6.4L19 5';
const MOON = 'M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z';

export class PresentViewer extends PresentElement {
  static override properties = {
    access: { state: true },
    name: { state: true },
    start: { state: true },
    heading: { state: true },
  };

  static override styles = [theme, viewerStyles];

  /** Not set until the daemon has answered. */
  declare private access?: Access | SignedOut | 'unreachable';
  declare private name: string;
  declare private start?: Place;
  declare private heading: string;

  /** The token of the latest link, until the daemon has judged it. */
  #offered?: string;
  #imageHosts?: string[];
  /** The page that each Session and each Person has open in its own browser. */
  readonly #pages = new Map<string, string>();

  constructor() {
    super();
    this.name = this.heading = '';
    this.#navigate();
    addEventListener('hashchange', () => void this.#follow());
    addEventListener('pagehide', () => this.#keepPlace());
    addEventListener('storage', ({ key }) => key === TOKEN_KEY && void this.#signIn());
    for (const query of [narrow, systemDark])
      query.addEventListener('change', () => this.requestUpdate());
  }

  override render(): TemplateResult | typeof nothing {
    const { access, name } = this;
    if (!access) return nothing;
    if (typeof access === 'string')
      return html`<main class="alone">${this.#signedOut(access)}</main>`;
    const log = logOf(name);
    const browser = html`<present-browser .url=${this.#pages.get(log)}
      ?compact=${narrow.matches || log.startsWith('persons/')}
      @present-close=${() => this.#pages.delete(log)}></present-browser>`;
    return html`<div class="frame ${name ? '' : 'root'}" @present-link=${this.#browse} @present-error=${this.#onError}>
      ${this.#sidebar(access)}
      <main>
        <div class="content">${this.#content(access)}</div>
        ${keyed(log, browser)}
      </main>
    </div>`;
  }

  override updated(): void {
    const title = this.name === 'playground' ? labels(this.locale).playground : this.heading;
    document.title = title && typeof this.access === 'object' ? `${title} · presentd` : 'presentd';
  }

  #signedOut(reason: SignedOut | 'unreachable'): TemplateResult {
    const words = labels(this.locale);
    return html`<div class="card">
      <img src="icon.svg" alt="" width="44" height="44" />
      ${
        reason === 'unreachable'
          ? html`<h1>${words.unreachable}</h1><button class="button" @click=${this.#signIn}>${words.retry}</button>`
          : html`<h1>${words.signIn}</h1>
            ${reason === 'refused' ? html`<p role="alert">${words.refused}</p>` : nothing}
            ${this.#command(words.signInHint, 'presentctl open')}`
      }
    </div>`;
  }

  #command(hint: string, command: string): TemplateResult {
    return html`<p class="muted">${hint}</p>
      <div class="command" dir="ltr"><code>${command}</code><present-copy .text=${command}></present-copy></div>`;
  }

  #sidebar({ transport, token }: Access): TemplateResult {
    const words = labels(this.locale);
    const tool = (label: string, path: string, act: () => void): TemplateResult =>
      html`<button class="icon-button" aria-label=${label} title=${label} @click=${() => (act(), this.requestUpdate())}>${icon(path)}</button>`;
    // On a narrow screen the list is a page of its own.
    const alone = narrow.matches;
    return html`<div class="sidebar" role=${alone ? 'main' : 'navigation'} aria-label=${words.conversations}>
      <div class="brand" role=${alone ? 'heading' : nothing} aria-level=${alone ? 1 : nothing}>
        <img src="icon.svg" alt="" width="22" height="22" />presentd
      </div>
      <present-finder .transport=${transport} .reach=${token.resource} .current=${logOf(this.name)} @present-list=${this.#onList}></present-finder>
      <div class="tools">
        <a href=${hrefOf('playground')} aria-current=${this.name === 'playground' ? 'page' : nothing}>
          ${icon('M9 7l-5 5 5 5m6-10l5 5-5 5')}${words.playground}
        </a>
        ${tool(words.otherLanguage, 'M3 6h10M8 3.5V6m3 0c-.8 4-3.2 7-7 9m1.5-6c1 2.4 2.8 4.3 5.5 5.5M13 21l4-10 4 10m-6.7-3h5.4', switchLanguage)}
        ${isDark() ? tool(words.toLight, SUN, switchTheme) : tool(words.toDark, MOON, switchTheme)}
        ${tool(words.signOut, 'M10 4H6a2 2 0 0 0-2 2v12a2 2 0 0 0 2 2h4m5-12l4 4-4 4m4-4H9', this.#signOut)}
      </div>
    </div>`;
  }

  #content({ secret, transport }: Access): unknown {
    const words = labels(this.locale);
    const { name } = this;
    if (!name)
      return html`<div class="card"><h1>${words.choose}</h1>${this.#command(words.chooseHint, 'presentctl demo')}</div>`;
    const back = html`<a class="icon-button back" href=${hrefOf('')} aria-label=${words.back}>${icon('M15 6l-6 6 6 6')}</a>`;
    if (name === 'playground') {
      return html`<div class="heading bar">${back}<h1>${words.playground}</h1></div>
        <present-playground .transport=${transport} .imageHosts=${this.#imageHosts}></present-playground>`;
    }
    const log = logOf(name);
    const run = html`<span class="run muted">/ ${log.startsWith('persons/') ? words.episode : words.turn} ${idOf(name)}</span>`;
    return html`<present-transcript .name=${name} .baseUrl=${BASE_URL} .token=${secret} .start=${this.start}
      .view=${sessionStorage.getItem(VIEW_KEY) ?? 'main'} .imageHosts=${this.#imageHosts}
      @present-view=${({ detail }: CustomEvent<{ view: string }>) => sessionStorage.setItem(VIEW_KEY, detail.view)}>
      <div class="heading" slot="header">
        ${back}
        <h1 dir="auto">${name === log ? this.heading : html`<a href=${hrefOf(log)}>${this.heading}</a>`}</h1>
        ${name === log ? nothing : run}
      </div>
    </present-transcript>`;
  }

  /** The focus goes to what was opened, unless the reader is going through hits beside it. */
  async #follow(): Promise<void> {
    this.#navigate();
    await this.updateComplete;
    const transcript = this.renderRoot.querySelector('present-transcript');
    await transcript?.updateComplete;
    if (narrow.matches || !this.start || this.start.offset !== undefined) transcript?.focus();
  }

  #navigate(): void {
    const { name, at, token } = takeRoute();
    this.#keepPlace();
    if (logOf(name) !== logOf(this.name)) this.heading = idOf(logOf(name));
    if (at || name !== this.name) {
      this.start = at
        ? { sequence: at }
        : (JSON.parse(sessionStorage.getItem(placeKey(name)) ?? 'null') ?? undefined);
    }
    this.name = name;
    this.#offered = token ?? this.#offered;
    if (token || !this.access) void this.#signIn();
    else void this.#entitle();
  }

  #keepPlace(): void {
    const transcript = this.renderRoot?.querySelector('present-transcript');
    if (transcript)
      sessionStorage.setItem(placeKey(this.name), JSON.stringify(transcript.place ?? null));
  }

  async #signIn(): Promise<void> {
    const offered = this.#offered;
    try {
      const [access, config] = await Promise.all([
        signIn(offered),
        fetch('config.json').then((reply) => reply.json()),
      ]);
      if (offered !== this.#offered) return;
      this.#offered = undefined;
      this.#imageHosts = config.imageHosts ?? undefined;
      this.access = access;
    } catch {
      this.access = 'unreachable';
    }
    await this.#entitle();
  }

  async #entitle(): Promise<void> {
    const log = logOf(this.name);
    if (typeof this.access !== 'object' || !log.includes('/')) return;
    const title = await titleOf(this.access.transport, log);
    if (log === logOf(this.name)) this.heading = title;
  }

  #onList({ detail: rows }: CustomEvent<Row[]>): void {
    this.heading = rows.find(({ log }) => log === logOf(this.name))?.title ?? this.heading;
  }

  #onError({ detail }: CustomEvent<{ error: ConnectError }>): void {
    if (detail.error.code === Code.Unauthenticated) void this.#signIn();
  }

  #browse(event: LinkEvent): void {
    this.#pages.set(logOf(this.name), event.detail.url);
    this.renderRoot.querySelector('present-browser')?.handleEvent(event);
  }

  readonly #signOut = (): void => {
    signOut();
    this.#pages.clear();
    this.access = 'none';
  };
}

define('present-viewer', PresentViewer);
