import { css, html, nothing, svg, type TemplateResult } from 'lit';
import type { BlockOf } from '../../response/contract.js';
import { define } from '../../ui/element.js';
import { theme } from '../../ui/theme.js';
import { Drawing, drawingStyles, drawLabel, type Label, type Typesetter } from '../drawing.js';
import { labels } from './labels.js';
import { type Position, project, type Projection } from './projection.js';

const radius = 11;
/** Among more pins, it would be unclear whose a name is. */
const maxNamed = 10;

const styles = css`
  :host,
  svg {
    width: 100%;
    height: 100%;
  }
  svg.drawing .degrees {
    font-size: 11px;
  }
  svg.drawing .name text {
    fill: var(--_text);
    stroke: var(--_surface);
    stroke-width: 4px;
    paint-order: stroke;
  }
  .pin circle {
    fill: var(--_accent);
    stroke: var(--_surface);
    stroke-width: 2px;
  }
  svg.drawing .pin text {
    fill: var(--_background);
    font-weight: 650;
  }
  .leader {
    stroke: var(--_muted);
  }
`;

/** A rectangle by its centre. */
interface Box extends Position {
  width: number;
  height: number;
}

/** Hands out room on the sketch, so that nothing covers anything else. */
class Sheet {
  #taken: Box[] = [];

  constructor(
    readonly width: number,
    readonly height: number,
  ) {}

  /** Takes the first of the boxes that is free. */
  take(boxes: Iterable<Box>): Box | undefined {
    for (const box of boxes) {
      const inside =
        Math.abs(box.x - this.width / 2) * 2 + box.width <= this.width &&
        Math.abs(box.y - this.height / 2) * 2 + box.height <= this.height;
      const meets = (other: Box) =>
        Math.abs(box.x - other.x) * 2 < box.width + other.width &&
        Math.abs(box.y - other.y) * 2 < box.height + other.height;
      if (!inside || this.#taken.some(meets)) continue;
      this.#taken.push(box);
      return box;
    }
    return undefined;
  }
}

/** Places for a pin, spiralling out from its true position. */
function* around({ x, y }: Position): Iterable<Box> {
  for (let step = 0; step < 1000; step++) {
    const distance = 6 * Math.sqrt(step);
    const angle = step * 2.4;
    yield {
      x: x + distance * Math.cos(angle),
      y: y + distance * Math.sin(angle),
      width: 2 * radius,
      height: 2 * radius,
    };
  }
}

function beside({ x, y }: Position, { width, height }: Label): Box[] {
  const [dx, dy] = [radius + 5 + width / 2, radius + 2 + height / 2];
  return [
    [dx, 0],
    [-dx, 0],
    [0, -dy],
    [0, dy],
  ].map(([right, down]) => ({ x: x + right, y: y + down, width: width + 6, height }));
}

/** `<present-map-sketch>`: numbered pins on a grid of coordinates. It fetches nothing. */
export class PresentMapSketch extends Drawing<BlockOf<'map'>> {
  static override styles = [theme, drawingStyles, styles];

  #content: unknown;
  #viewBox = '';

  protected override layOut(type: Typesetter): void {
    const { points } = this.block;
    const sheet = new Sheet(this.width, this.clientHeight);
    this.#viewBox = `0 0 ${sheet.width} ${sheet.height}`;
    if (points.length === 0) {
      this.#content = nothing;
      return;
    }
    const projection = project(points, sheet.width, sheet.height);
    const pins = projection.positions.map((position) => sheet.take(around(position)) ?? position);
    const grid = drawGrid(projection, sheet, type);
    const leaders = projection.positions.map(
      ({ x, y }, i) => svg`<path class="leader" d="M${x} ${y}L${pins[i].x} ${pins[i].y}"></path>`,
    );
    const marks = pins.map((pin, i) => {
      const name = type.wrap(points[i].label, 150, 1);
      const room = points.length <= maxNamed ? sheet.take(beside(pin, name)) : undefined;
      return svg`<g class="pin">
          <circle cx=${pin.x} cy=${pin.y} r=${radius}></circle>
          <text x=${pin.x} y=${pin.y} text-anchor="middle">${i + 1}</text>
        </g>
        <g class="name">${room && drawLabel(name, room.x, room.y, 'middle')}</g>`;
    });
    this.#content = [grid, leaders, marks];
  }

  protected override draw(): TemplateResult {
    return html`<svg
      class="drawing"
      viewBox=${this.#viewBox}
      role="img"
      aria-label=${labels(this.locale).sketch}
    >
      ${this.#content}
    </svg>`;
  }
}

function drawGrid({ parallels, meridians }: Projection, sheet: Sheet, type: Typesetter): unknown {
  const caption = (text: string, left: number, y: number) => {
    const width = type.width(text) + 4;
    const room = sheet.take([{ x: left + width / 2, y, width, height: 14 }]);
    return room && svg`<text class="degrees" x=${left} y=${y}>${text}</text>`;
  };
  const rule = (path: string) => svg`<path class="grid" d=${path}></path>`;
  return [
    meridians.map(({ x, text }) => [
      rule(`M${x} 0V${sheet.height}`),
      caption(text, x + 5, sheet.height - 11),
    ]),
    parallels.map(({ y, text }) => [rule(`M0 ${y}H${sheet.width}`), caption(text, 8, y - 9)]),
  ];
}

define('present-map-sketch', PresentMapSketch);
