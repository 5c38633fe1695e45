import { svg } from 'lit';
import type { BlockOf } from '../../response/contract.js';
import type { Locale } from '../../ui/labels.js';
import type { Typesetter } from '../drawing.js';

export type Chart = BlockOf<'chart'>;

/** A rectangle by its top left corner. */
export interface Area {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** What a chart is laid out for. */
export interface Sheet {
  width: number;
  type: Typesetter;
  locale: Locale;
}

/** A chart, laid out. */
export interface Plot {
  height: number;
  content: unknown;
  /** The area of each label. */
  bands: Area[];
  sideways: boolean;
}

/** Each series has its own shape as well as its own colour: circle, square, diamond, triangle. */
export function marker(series: number, x: number, y: number, r: number): string {
  const [side, tip] = [1.8 * r, 1.25 * r];
  const shapes = [
    `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`,
    `m${-side / 2} ${-side / 2}h${side}v${side}h${-side}z`,
    `m0 ${-tip}l${tip} ${tip}l${-tip} ${tip}l${-tip} ${-tip}z`,
    `m0 ${-tip}l${tip} ${tip + side / 2}h${-2 * tip}z`,
  ];
  return `M${x} ${y}${shapes[series % shapes.length]}`;
}

export function bar(series: number, { x, y, width, height }: Area): unknown {
  const corner = Math.min(3, width / 3, height / 3);
  return svg`<rect class="bar series-${series}"
    x=${x} y=${y} width=${width} height=${height} rx=${corner}></rect>`;
}

/** A value too small for a pixel still shows that it is not zero. */
export function extent(from: number, to: number): [start: number, length: number] {
  return [Math.min(from, to), from === to ? 0 : Math.max(1, Math.abs(to - from))];
}

export function rule(path: string, strong: boolean): unknown {
  return svg`<path class="grid ${strong ? 'zero' : ''}" d=${path}></path>`;
}

/** A number on the axis, or by a bar. */
export function numeral(
  kind: 'tick' | 'figure',
  text: string,
  x: number,
  y: number,
  anchor = 'middle',
): unknown {
  return svg`<text class=${kind} x=${x} y=${y} text-anchor=${anchor}>${text}</text>`;
}
