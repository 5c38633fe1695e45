import { css, html, nothing, svg, type TemplateResult } from 'lit';
import { guard } from 'lit/directives/guard.js';
import type { BlockOf } from '../../response/contract.js';
import { define } from '../../ui/element.js';
import { defineLabels } from '../../ui/labels.js';
import { table, tableStyles } from '../../ui/table.js';
import { theme } from '../../ui/theme.js';
import { Drawing, drawingStyles, type Typesetter } from '../drawing.js';
import { type Area, marker, type Plot } from './plot.js';
import { exact } from './scale.js';
import { sideways } from './sideways.js';
import { upright } from './upright.js';

const labels = defineLabels({
  en: {
    bar: 'Bar chart',
    line: 'Line chart',
    keys: 'The arrow keys read its values.',
    data: 'Data table',
    label: 'Label',
  },
  zh: {
    bar: '柱状图',
    line: '折线图',
    keys: '可用方向键读取数值。',
    data: '数据表',
    label: '标签',
  },
});

const styles = css`
  .series-0 {
    color: var(--_series-1);
  }
  .series-1 {
    color: var(--_series-2);
  }
  .series-2 {
    color: var(--_series-3);
  }
  .series-3 {
    color: var(--_series-4);
  }
  .bar,
  .dots,
  .swatch {
    fill: currentColor;
  }
  .line {
    fill: none;
    stroke: currentColor;
    stroke-width: 2;
    stroke-linejoin: round;
  }
  svg.drawing .zero {
    stroke: var(--_muted);
  }
  svg.drawing .figure {
    fill: var(--_text);
    stroke: var(--_background);
    stroke-width: 3px;
    paint-order: stroke;
    font-size: 11px;
  }
  .band {
    fill: var(--_text);
    opacity: 0.06;
  }
  .key,
  .legend {
    display: flex;
    flex-wrap: wrap;
    gap: 2px 16px;
    margin: 0;
    padding: 0;
  }
  .key {
    flex-wrap: wrap-reverse;
    justify-content: space-between;
    min-height: 1lh;
    margin-bottom: 6px;
    font-size: 13px;
    line-height: 18px;
  }
  .key > *,
  bdi {
    min-width: 0;
  }
  .legend li,
  .reading {
    display: flex;
    gap: 6px;
    min-width: 0;
  }
  .swatch {
    flex: none;
    width: 12px;
    height: 18px;
  }
  .plot {
    position: relative;
    border-radius: 4px;
  }
  .tip {
    position: absolute;
    z-index: 1;
    width: max-content;
    max-width: min(300px, max(50%, 170px));
    padding: 8px 10px;
    border: 1px solid var(--_border);
    border-radius: 8px;
    background: var(--_background);
    box-shadow: 0 4px 16px #0002;
    font-size: 12.5px;
    line-height: 18px;
    pointer-events: none;
  }
  .tip b {
    font-weight: 600;
  }
  .reading .muted {
    flex: 1;
    overflow: hidden;
    margin-inline-end: 8px;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
`;

function shade({ x, y, width, height }: Area): unknown {
  return svg`<rect class="band" x=${x} y=${y} width=${width} height=${height} rx="4"></rect>`;
}

/** `<present-chart>`: a chart with its legend, a reading under the pointer, and its data. */
export class PresentChart extends Drawing<BlockOf<'chart'>> {
  static override properties = { active: { state: true } };
  static override styles = [theme, tableStyles, drawingStyles, styles];

  /** The index of the label that the reader is on. */
  declare private active?: number;
  #plot!: Plot;

  protected override layOut(type: Typesetter): void {
    const sheet = { width: this.width, type, locale: this.locale };
    this.#plot = upright(this.block, sheet) ?? sideways(this.block, sheet);
  }

  protected override draw(): TemplateResult {
    const { title, style, unit, series } = this.block;
    const words = labels(this.locale);
    const { height, content, bands } = this.#plot;
    const band = bands[this.active ?? -1] as Area | undefined;
    const leave = () => (this.active = undefined);
    return html`<div class="key" dir="ltr">
        <bdi class="unit muted" ?hidden=${!unit}>${unit}</bdi>
        <ul class="legend">
          ${series.map(({ label }, s) => html`<li>${this.#swatch(s)}<bdi>${label}</bdi></li>`)}
        </ul>
      </div>
      <div
        class="plot"
        tabindex="0"
        role="group"
        aria-label="${words[style]}${title ? `: ${title}` : ''}. ${words.keys}"
        @pointermove=${this.#point}
        @pointerdown=${this.#point}
        @pointerleave=${(event: PointerEvent) => event.pointerType !== 'touch' && leave()}
        @keydown=${this.#step}
        @blur=${leave}
      >
        <svg class="drawing" width="100%" height=${height} aria-hidden="true">
          ${band && shade(band)} ${guard([content], () => content)}
        </svg>
        <div role="status">${band ? this.#tip(bands.indexOf(band), band) : nothing}</div>
      </div>
      <details>
        <summary>${words.data}</summary>
        ${guard([this.block, this.locale], () => this.#table())}
      </details>`;
  }

  #swatch(series: number): TemplateResult {
    const shape = this.block.style === 'line' ? marker(series, 6, 9, 4.5) : marker(1, 6, 9, 5.5);
    return html`<svg class="swatch series-${series}" aria-hidden="true">
      <path d=${shape}></path>
    </svg>`;
  }

  #tip(index: number, band: Area): TemplateResult {
    const { labels: names, series, unit } = this.block;
    const [side, offset] =
      band.x + band.width / 2 < this.width / 2
        ? ['left', band.x + band.width]
        : ['right', this.width - band.x];
    const place = this.#plot.sideways
      ? `right: 0; top: ${band.y + band.height}px`
      : `top: 0; ${side}: min(${offset + 4}px, 100% - 170px)`;
    // A strict CSP refuses the style attribute, but not the property.
    return html`<div class="tip" .style=${place}>
      <b><bdi>${names[index]}</bdi></b
      >${unit && html` <bdi class="muted">(${unit})</bdi>`}
      ${series.map(
        ({ label }, s) =>
          html`<div class="reading">
            ${this.#swatch(s)}<bdi class="muted">${label}</bdi>
            <b dir="ltr">${this.#value(s, index)}</b>
          </div>`,
      )}
    </div>`;
  }

  #value(series: number, index: number): string {
    const value = this.block.series[series].values.at(index);
    return value === undefined ? '' : exact(value, this.locale);
  }

  #table(): TemplateResult {
    const { labels: names, series, unit } = this.block;
    const words = labels(this.locale);
    const head = [words.label, ...series.map(({ label }) => (unit ? `${label} (${unit})` : label))];
    const rows = names.map((name, i) => [name, ...series.map((_, s) => this.#value(s, i))]);
    const cells = (row: string[]) => row.map((text) => ({ text }));
    return table(
      {
        name: words.data,
        head: cells(head),
        rows: rows.map(cells),
        alignments: head.map(() => 'end'),
        rowHeaders: true,
      },
      this.locale,
    );
  }

  #point(event: PointerEvent): void {
    const { left, top } = (event.currentTarget as Element).getBoundingClientRect();
    const [x, y] = [event.clientX - left, event.clientY - top];
    const index = this.#plot.bands.findIndex(
      (band) => x >= band.x && x < band.x + band.width && y >= band.y && y < band.y + band.height,
    );
    this.active = index < 0 ? undefined : index;
  }

  #step(event: KeyboardEvent): void {
    const last = this.#plot.bands.length - 1;
    const next = Math.min(last, (this.active ?? -1) + 1);
    const previous = Math.max(0, (this.active ?? 0) - 1);
    const moves = {
      ArrowRight: next,
      ArrowDown: next,
      ArrowLeft: previous,
      ArrowUp: previous,
      Home: 0,
      End: last,
    };
    if (event.key === 'Escape') this.active = undefined;
    if (!(event.key in moves) || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.active = moves[event.key as keyof typeof moves];
  }
}

define('present-chart', PresentChart);
