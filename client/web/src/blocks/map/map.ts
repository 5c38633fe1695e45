import { css, html, nothing, type PropertyValues, type TemplateResult } from 'lit';
import { keyed } from 'lit/directives/keyed.js';
import type { BlockOf, Point } from '../../response/contract.js';
import { define, PresentElement } from '../../ui/element.js';
import { icon, icons } from '../../ui/icons.js';
import { link } from '../../ui/link.js';
import { theme } from '../../ui/theme.js';
import './frame.js';
import { labels } from './labels.js';
import { degrees, googleDirections, openStreetMapEmbed, openStreetMapPage } from './providers.js';
import './sketch.js';

const styles = css`
  .map {
    overflow: hidden;
    border: 1px solid var(--_border);
    border-radius: var(--_radius);
    line-height: 1.45;
  }
  /* The stage gives way to the bars, so a draft's sketch is as tall as the map that replaces it. */
  .view {
    display: flex;
    flex-direction: column;
    height: 380px;
  }
  .stage {
    flex: 1;
    min-height: 0;
    background: var(--_surface);
  }
  .bar {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 0 8px;
    padding: 7px 14px;
    font-size: 13px;
  }
  .chooser {
    flex-wrap: nowrap;
    white-space: nowrap;
  }
  .bar select {
    min-width: 0;
    text-overflow: ellipsis;
  }
  .credit {
    flex: 1 1 16em;
  }
  .actions {
    display: flex;
    margin-inline: -8px;
  }
  strong {
    font-weight: 600;
  }
  ol {
    margin: 0;
    padding: 0;
    list-style: none;
  }
  li {
    display: grid;
    grid-template-columns: 22px minmax(0, 1fr);
    gap: 10px;
    padding: 10px 14px;
    border-top: 1px solid var(--_border);
    font-size: 0.92em;
  }
  .number {
    height: 22px;
    border-radius: 50%;
    background: var(--_tint);
    color: var(--_accent);
    font-size: 12px;
    font-weight: 650;
    line-height: 22px;
    text-align: center;
  }
  [aria-current] .number {
    background: var(--_accent);
    color: var(--_background);
  }
  .detail bdi {
    white-space: pre-line;
  }
  .where {
    display: flex;
    flex-wrap: wrap;
    gap: 2px 12px;
    margin-top: 2px;
    font-size: 13px;
  }
  /* The link shares a line with the coordinates, so that it adds no height to a draft's list. */
  .brief {
    display: none;
  }
  @container (max-width: 420px) {
    .brief {
      display: inline;
    }
    .full {
      font-size: 0;
    }
  }
`;

/** `<present-map>`: a sketch or a provider's map, above the list of places. */
export class PresentMap extends PresentElement {
  static override properties = {
    block: { attribute: false },
    draft: { attribute: false },
    chosen: { state: true },
    attempt: { state: true },
    coordinatesOnly: { state: true },
  };
  static override styles = [theme, styles];

  declare block: BlockOf<'map'>;
  declare draft?: boolean;
  declare private chosen: number;
  declare private attempt: number;
  declare private coordinatesOnly?: boolean;

  constructor() {
    super();
    this.chosen = this.attempt = 0;
  }

  override willUpdate(changed: PropertyValues): void {
    if (changed.has('block') && this.chosen >= this.block.points.length) this.chosen = 0;
  }

  override render(): TemplateResult {
    const { points, embed } = this.block;
    const wanted = embed !== undefined && !this.coordinatesOnly;
    const choosing = wanted && embed.provider === 'openstreetmap' && points.length > 1;
    const url = wanted ? (embed.url ?? openStreetMapEmbed(points[this.chosen])) : undefined;
    const words = labels(this.locale);
    return html`<div class="map">
      <div class="view">
        ${choosing ? this.#chooser() : nothing}
        <div class="bar" role="status" ?hidden=${!wanted || url}>
          ${wanted && !url ? words.unsupported : nothing}
        </div>
        <div class="stage">
          ${url ? this.#frame(url) : html`<present-map-sketch .block=${this.block} .draft=${this.draft}></present-map-sketch>`}
        </div>
        <div class="bar">
          ${this.#credit(Boolean(url))}
          ${url || (embed && !wanted) ? this.#actions(wanted) : nothing}
        </div>
      </div>
      <ol aria-label=${words.places}>
        ${points.map((point, i) => this.#place(point, i, choosing && i === this.chosen))}
      </ol>
    </div>`;
  }

  get #provider(): string {
    return this.block.embed?.provider === 'google' ? 'Google Maps' : 'OpenStreetMap';
  }

  #chooser(): TemplateResult {
    const choose = (event: Event) =>
      (this.chosen = (event.target as HTMLSelectElement).selectedIndex);
    return html`<div class="bar chooser">
      <label class="muted" for="location">${labels(this.locale).location}</label>
      <select class="button" id="location" @change=${choose}>
        ${this.block.points.map(({ label }, i) => html`<option .selected=${i === this.chosen}>${i + 1}. ${label}</option>`)}
      </select>
    </div>`;
  }

  #frame(url: string): unknown {
    const { points, embed, title } = this.block;
    const place = (embed?.url && title) || points[this.chosen].label;
    return keyed(
      `${this.attempt} ${url}`,
      html`<present-map-frame
        .url=${url}
        .provider=${this.#provider}
        .place=${place}
      ></present-map-frame>`,
    );
  }

  #credit(live: boolean): TemplateResult {
    const { points, embed } = this.block;
    const words = labels(this.locale);
    if (!live) {
      return html`<div class="credit">
        <bdi
          ><strong>${words.sketch}</strong>
          <span class="muted">· ${words.notForNavigation}</span></bdi
        >
      </div>`;
    }
    return html`<div class="credit">
      <bdi>
        ${link(embed?.url ?? openStreetMapPage(points[this.chosen]), this.#provider, this.locale)}
        <span class="muted">${embed?.url ? words.sharedView : words.mayBeBlank}</span>
      </bdi>
    </div>`;
  }

  #actions(live: boolean): TemplateResult {
    const words = labels(this.locale);
    return html`<div class="actions">
      <button class="icon-button" type="button" ?hidden=${!live} @click=${() => this.attempt++}>
        ${icon(icons.retry)}${words.retry}
      </button>
      <button class="icon-button" type="button" @click=${() => (this.coordinatesOnly = live)}>
        ${live ? words.coordinatesOnly : words.showMap}
      </button>
    </div>`;
  }

  #place(point: Point, index: number, shown: boolean): TemplateResult {
    const { label, latitude, longitude, detail } = point;
    const words = labels(this.locale);
    const directions = [
      html`<span class="full">${words.directions}</span>`,
      html`<span class="brief" aria-hidden="true">${words.directionsInBrief}</span>`,
    ];
    return html`<li aria-current=${shown ? 'location' : nothing}>
      <span class="number">${index + 1}</span>
      <div>
        <strong><bdi>${label}</bdi></strong>
        ${detail && html`<div class="detail muted"><bdi>${detail}</bdi></div>`}
        <div class="where">
          <bdi class="muted" dir="ltr">${degrees(latitude)}, ${degrees(longitude)}</bdi>
          ${this.block.embed && link(googleDirections(point), directions, this.locale)}
        </div>
      </div>
    </li>`;
  }
}

define('present-map', PresentMap);
