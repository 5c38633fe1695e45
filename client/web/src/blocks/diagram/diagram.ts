import { css, html, nothing, type PropertyValues, svg, type TemplateResult } from 'lit';
import type { BlockOf } from '../../response/contract.js';
import { define } from '../../ui/element.js';
import { defineLabels } from '../../ui/labels.js';
import { theme } from '../../ui/theme.js';
import { Drawing, drawingStyles, drawLabel, type Label, type Typesetter } from '../drawing.js';
import { type Box, type Edge, type Layout, layOut, type Position } from './layout.js';
import { relations } from './relations.js';

type Diagram = BlockOf<'diagram'>;

const labels = defineLabels({
  en: {
    diagram: 'Diagram',
    asText: 'Diagram as text',
    to: 'to',
    zoomIn: 'Zoom in',
    fit: 'Fit to width',
  },
  zh: {
    diagram: '关系图',
    asText: '关系图的文字说明',
    to: '指向',
    zoomIn: '放大',
    fit: '适应宽度',
  },
});

const padding = 14;
/** A drawing shrinks this far to fit. Past that, it starts at full size and scrolls. */
const minScale = 0.6;
/** Smaller than this, it offers to zoom. */
const easyScale = 0.85;
/** And it grows this far where there is room, which brings its text near the size of prose. */
const maxScale = 1.1;

const styles = css`
  .zoom {
    float: inline-end;
    margin-top: 3px;
  }
  .frame {
    overflow: hidden;
    border-radius: var(--_radius);
    background: var(--_surface);
  }
  .scroller {
    padding: ${padding + 4}px ${padding}px;
  }
  svg.drawing {
    margin: auto;
  }
  .node rect {
    fill: var(--_background);
    stroke: color-mix(in srgb, var(--_accent) 55%, var(--_border));
  }
  svg.drawing .node text {
    fill: var(--_text);
  }
  .edge {
    fill: none;
    stroke: var(--_muted);
    stroke-width: 1.2;
  }
  .arrow {
    fill: var(--_muted);
  }
  .caption rect {
    fill: var(--_surface);
  }
  ul {
    position: relative;
    margin: 0;
    padding-inline-start: 1.4em;
    font-size: 0.92em;
  }
  .towards:dir(rtl) {
    display: inline-block;
    scale: -1 1;
  }
`;

/** A diagram's text, set at one measure. */
interface Setting {
  names: Label[];
  edges: (Edge & { caption?: Label })[];
}

/** Repeated edges become one, which carries all their labels. */
function set({ nodes, edges }: Diagram, measure: number, type: Typesetter): Setting {
  // Long text is set wider, or its box would be a tower.
  const wrap = (text: string, width: number) =>
    type.wrap(text, Math.max(width, Math.sqrt(type.width(text) * 36)));
  const indexOf = (id: string) => nodes.findIndex((node) => node.id === id);
  const merged = new Map<string, { from: number; to: number; texts: Set<string> }>();
  for (const edge of edges) {
    const [from, to] = [indexOf(edge.from), indexOf(edge.to)];
    if (from < 0 || to < 0) continue;
    const pair = merged.get(`${from} ${to}`) ?? { from, to, texts: new Set<string>() };
    merged.set(`${from} ${to}`, pair);
    if (edge.label) pair.texts.add(edge.label);
  }
  return {
    names: nodes.map(({ label }) => wrap(label, measure)),
    edges: Array.from(merged.values(), ({ from, to, texts }) => {
      if (texts.size === 0) return { from, to };
      const caption = wrap([...texts].join(' · '), measure * 0.8);
      return { from, to, caption, label: { width: caption.width + 8, height: caption.height + 4 } };
    }),
  };
}

/** The first arrangement that fits the width, or else the narrowest. */
function arrange(diagram: Diagram, width: number, type: Typesetter): Setting & { layout: Layout } {
  const attempt = (direction: 'across' | 'down', measure: number) => {
    const setting = set(diagram, measure, type);
    const sizes = setting.names.map((name) => ({
      width: Math.max(56, name.width + 24),
      height: name.height + 20,
    }));
    return { ...setting, layout: layOut(direction, sizes, setting.edges, width) };
  };
  // Each attempt takes milliseconds, and a crowded graph fits in none.
  if (diagram.edges.length > 14) return attempt('down', 100);
  const across = attempt('across', 120);
  if (across.layout.width <= width && across.layout.height <= across.layout.width) return across;
  const down = attempt('down', 170);
  if (down.layout.width <= width) return down;
  const narrow = attempt('down', 90);
  return narrow.layout.width * easyScale > width && across.layout.width < narrow.layout.width
    ? across
    : narrow;
}

function drawBox(kind: string, { x, y, width, height }: Box, text: Label): unknown {
  return svg`<g class=${kind}>
    <rect x=${x - width / 2} y=${y - height / 2} width=${width} height=${height} rx="8"></rect>
    ${drawLabel(text, x, y, 'middle')}
  </g>`;
}

function drawRoute(route: Position[]): unknown {
  const [start, ...curves] = route.map(({ x, y }) => `${x} ${y}`);
  const tip = route[route.length - 1];
  const before = route[route.length - 4];
  const angle = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  return svg`<path class="edge" d="M${start}C${curves.join(' ')}"></path>
    <path class="arrow" d="M0 0l-7 -3.6v7.2z"
      transform="translate(${tip.x} ${tip.y}) rotate(${angle})"></path>`;
}

/** `<present-diagram>`: nodes and edges, laid out for the width, and the same in words. */
export class PresentDiagram extends Drawing<Diagram> {
  static override properties = { zoomed: { state: true } };
  static override styles = [theme, drawingStyles, styles];

  /** The reader's choice between full size and the whole drawing, once made. */
  declare private zoomed?: boolean;
  #layout!: Layout;
  #shapes: unknown;

  protected override layOut(type: Typesetter): void {
    const { names, edges, layout } = arrange(this.block, this.width - 2 * padding, type);
    this.#layout = layout;
    this.#shapes = [
      layout.edges.map(({ route }) => drawRoute(route)),
      layout.edges.map(
        ({ label }, e) => label && drawBox('caption', label, edges[e].caption as Label),
      ),
      layout.nodes.map((box, i) => drawBox('node', box, names[i])),
    ];
  }

  override updated(changed: PropertyValues): void {
    if (!changed.has('width') && !changed.has('zoomed')) return;
    // The corner of a wide drawing may be empty.
    const scroller = this.renderRoot.querySelector('.scroller');
    if (scroller) scroller.scrollLeft = this.#layout.start + padding - this.width / 2;
  }

  protected override draw(): TemplateResult {
    const words = labels(this.locale);
    const { width, height } = this.#layout;
    const fitting = Math.min(maxScale, (this.width - 2 * padding) / width);
    const zoomed = fitting < easyScale && (this.zoomed ?? fitting < minScale);
    const scale = zoomed ? 1 : fitting;
    const arrow = html`
      <span class="towards" aria-hidden="true">→</span><span class="hidden-label">${words.to}</span>
    `;
    return html`<div class="frame">
        <div
          class="scroller"
          dir="ltr"
          tabindex="0"
          role="group"
          aria-label=${this.block.title || words.diagram}
        >
          <svg
            class="drawing"
            width=${Math.floor(width * scale)}
            height=${Math.floor(height * scale)}
            viewBox="0 0 ${width} ${height}"
            aria-hidden="true"
          >
            ${this.#shapes}
          </svg>
        </div>
      </div>
      ${
        fitting < easyScale
          ? html`<button
              class="icon-button zoom"
              type="button"
              @click=${() => (this.zoomed = !zoomed)}
            >
              ${zoomed ? words.fit : words.zoomIn}
            </button>`
          : nothing
      }
      <details>
        <summary>${words.asText}</summary>
        <ul>
          ${relations(this.block).map(
            ({ from, to, label }) =>
              html`<li>
                <bdi>${from}</bdi
                >${to && html`${arrow}<bdi>${to}</bdi>`}${label && html`<span class="muted">: <bdi>${label}</bdi></span>`}
              </li>`,
          )}
        </ul>
      </details>`;
  }
}

define('present-diagram', PresentDiagram);
