/** `<present-vega-chart>`: a data agent's chart, drawn once it comes near the screen, and its data. */
import type { Entry, VegaChart } from '@presentd/sdk/browser';
import { css, html, nothing, type TemplateResult } from 'lit';
import type { View } from 'vega';
import { define, PresentElement } from '../ui/element.js';
import { theme } from '../ui/theme.js';
import { labels } from './labels.js';
import { disclosure, disclosureStyles } from './disclosure.js';
import type { ChartLook } from './vega-spec.js';

const SERIES = ['var(--_series-1)', 'var(--_series-2)', 'var(--_series-3)', 'var(--_series-4)'];
const MORE_SERIES = ['#d6604d', '#2ba3b8', '#8c8f3a', '#c77bb5', '#9c755f', '#7f8a99'];

export class PresentVegaChart extends PresentElement {
  static override properties = {
    entry: { attribute: false },
    failed: { state: true },
    dataWanted: { state: true },
    tip: { state: true },
  };

  static override styles = [
    theme,
    disclosureStyles,
    css`
      :host {
        position: relative;
        margin-block-start: 0.5rem;
      }
      /* The transition's end tells that the theme has changed. */
      .plot {
        max-block-size: 40rem;
        margin-block-end: 0.375rem;
        overflow: auto;
        direction: ltr;
        color: var(--_text);
        transition: color 1ms;
      }
      .plot:empty {
        block-size: 20rem;
        border-radius: var(--_radius);
        background: var(--_surface);
      }
      /* A specification can name a cursor by its address. */
      .plot * {
        cursor: auto !important;
      }
      canvas {
        display: block;
      }
      p {
        margin: 0.5rem 0;
        font-size: 0.8125rem;
      }
      .tip {
        position: absolute;
        z-index: 1;
        display: grid;
        grid-template-columns: auto auto;
        gap: 0 0.75rem;
        max-inline-size: 45%;
        margin: 0;
        padding: 0.375rem 0.625rem;
        border: 1px solid var(--_border);
        border-radius: 0.5rem;
        background: var(--_background);
        box-shadow: 0 4px 16px #0002;
        font-size: 0.75rem;
        overflow-wrap: anywhere;
        pointer-events: none;
      }
      .tip dd {
        margin: 0;
        font-weight: 600;
      }
    `,
  ];

  declare entry: Entry;
  declare private failed: boolean;
  declare private dataWanted: boolean;
  declare private tip?: { x: number; y: number; facts: [string, unknown][] };

  #view?: View;
  /** The look of the latest drawing, as JSON. */
  #drawn = '';
  #near = false;
  readonly #sizes = new ResizeObserver(() => void this.#draw());
  readonly #nearness = new IntersectionObserver(
    (changes) => {
      this.#near = changes.some((change) => change.isIntersecting);
      void this.#draw();
    },
    { rootMargin: '400px' },
  );

  override connectedCallback(): void {
    super.connectedCallback();
    this.#sizes.observe(this);
    this.#nearness.observe(this);
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#sizes.disconnect();
    this.#nearness.disconnect();
    this.#view?.finalize();
    this.#drawn = '';
  }

  override render(): TemplateResult {
    const words = labels(this.locale);
    const { text, content } = this.entry;
    const data = html`<present-markdown .text=${text}></present-markdown>`;
    const stripped = (content.value as VegaChart).removed.length > 0;
    const note = stripped ? html`<p class="muted">${words.chartStripped}</p>` : nothing;
    if (this.failed) return html`<p class="muted">${words.chartFailed}</p>${data}`;
    const title = text.split('\n', 1)[0].replace(/\\(.)/g, '$1');
    return html`
      <div class="plot" role="img" tabindex="0" aria-label=${title}
        @transitionend=${this.#draw} @pointerleave=${() => (this.tip = undefined)}></div>
      ${this.#tooltip()} ${note}
      <div @click=${() => (this.dataWanted = true)}>
        ${disclosure(words.chartData, this.dataWanted ? data : nothing)}
      </div>
    `;
  }

  override updated(): void {
    const box = this.renderRoot.querySelector<HTMLElement>('.tip');
    if (!box || !this.tip) return;
    const { x, y } = this.tip;
    box.style.left = `${x > this.clientWidth / 2 ? x - box.offsetWidth - 12 : x + 12}px`;
    box.style.top = `${Math.max(0, y - box.offsetHeight - 8)}px`;
  }

  #tooltip(): TemplateResult | typeof nothing {
    if (!this.tip) return nothing;
    const facts = this.tip.facts.map(
      ([name, value]) => html`<dt class="muted">${name}</dt><dd>${String(value)}</dd>`,
    );
    return html`<dl class="tip" aria-hidden="true" data-passing>${facts}</dl>`;
  }

  #point(event: MouseEvent, value: unknown): void {
    const { left, top } = this.getBoundingClientRect();
    const facts: [string, unknown][] =
      value instanceof Object ? Object.entries(value) : [['', value]];
    const blank = value === null || value === undefined;
    this.tip = blank ? undefined : { x: event.clientX - left, y: event.clientY - top, facts };
  }

  #look(plot: HTMLElement): ChartLook {
    const style = getComputedStyle(plot);
    const resolve = (colour: string): string => {
      plot.style.caretColor = colour;
      return style.caretColor;
    };
    return {
      width: this.clientWidth,
      font: style.fontFamily,
      text: resolve('var(--_text)'),
      muted: resolve('var(--_muted)'),
      grid: resolve('var(--_border)'),
      series: [...SERIES.map(resolve), ...MORE_SERIES],
    };
  }

  async #draw(): Promise<void> {
    const plot = this.renderRoot.querySelector<HTMLElement>('.plot');
    if (!plot || !this.#near || this.clientWidth === 0) return;
    const look = this.#look(plot);
    const drawn = JSON.stringify(look);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    try {
      const { drawChart } = await import('./vega.js');
      if (drawn !== this.#drawn) return;
      // Drawn aside and then swapped in, so that the old drawing holds the place meanwhile.
      const canvas = document.createElement('div');
      const { specJson } = this.entry.content.value as VegaChart;
      const view = await drawChart(specJson, canvas, look, (_, event, _item, value) =>
        this.#point(event, value),
      );
      if (drawn !== this.#drawn) return void view.finalize();
      this.#view?.finalize();
      this.#view = view;
      plot.replaceChildren(canvas);
    } catch {
      this.failed = true;
    }
  }
}

define('present-vega-chart', PresentVegaChart);
