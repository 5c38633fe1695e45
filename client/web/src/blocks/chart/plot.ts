import { nothing, svg } from 'lit';
import type { BlockOf } from '../../response/contract.js';
import type { Locale } from '../../ui/labels.js';
import { drawLabel, type Label, lineHeight, type Typesetter } from '../drawing.js';
import { figuresOf, scaleOf } from './scale.js';

type Chart = BlockOf<'chart'>;

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** A chart, laid out. */
export interface Plot {
  height: number;
  content: unknown;
  /** The area of each label. */
  bands: Box[];
  sideways: boolean;
}

export interface Sheet {
  width: number;
  type: Typesetter;
  locale: Locale;
}

/** Upright, unless bars could not then be told apart by their labels. */
export function plot(chart: Chart, sheet: Sheet): Plot {
  return upright(chart, sheet) ?? sideways(chart, sheet);
}

/** Each series has its own shape as well as its own colour. */
export function marker(series: number, x: number, y: number, r: number): string {
  const shapes = [
    `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`,
    `m${-0.9 * r} ${-0.9 * r}h${1.8 * r}v${1.8 * r}h${-1.8 * r}z`,
    `m0 ${-1.25 * r}l${1.25 * r} ${1.25 * r}l${-1.25 * r} ${1.25 * r}l${-1.25 * r} ${-1.25 * r}z`,
    `m0 ${-1.2 * r}l${1.2 * r} ${2.1 * r}h${-2.4 * r}z`,
  ];
  return `M${x} ${y}${shapes[series % shapes.length]}`;
}

function bar(series: number, { x, y, width, height }: Box): unknown {
  const corner = Math.min(3, width / 3, height / 3);
  return svg`<rect class="bar series-${series}" x=${x} y=${y} width=${width} height=${height} rx=${corner}></rect>`;
}

/** A value too small for a pixel still shows that it is not zero. */
function extent(from: number, to: number): [start: number, length: number] {
  return [Math.min(from, to), from === to ? 0 : Math.max(1, Math.abs(to - from))];
}

/** The labels under an upright chart: all of them if they fit, else every nth. */
function fitLabels(labels: string[], band: number, left: number, type: Typesetter): { every: number; fitted: Label[] } {
  for (let every = 1; ; every++) {
    const room = band * every - (every > 1 ? 14 : 8);
    const roomy = room >= 96 || every >= labels.length;
    // Thinned labels such as dates stay on one line for as long as that is possible.
    const lines = every === 1 || roomy ? 2 : 1;
    const fitted: Label[] = [];
    for (let i = 0; i < labels.length && (roomy || !fitted.at(-1)?.cramped); i += every) {
      // The first label has only the value axis to its left.
      fitted.push(type.wrap(labels[i], i === 0 ? Math.min(room, left + (band + room) / 2) : room, lines));
    }
    if (roomy || !fitted.at(-1)?.cramped) return { every, fitted };
  }
}

function upright(chart: Chart, { width, type, locale }: Sheet): Plot | undefined {
  const { labels, series, style } = chart;
  const scale = scaleOf(chart, 4, true, locale);
  const left = Math.max(...scale.ticks.map(({ text }) => type.width(text))) + 10;
  const band = (width - left) / Math.max(1, labels.length);
  const { every, fitted } = fitLabels(labels, band, left, type);
  const pitch = Math.min(56, (band * 0.76) / Math.max(1, series.length));
  if (style === 'bar') {
    // A reader can fill in skipped dates or numbers, but not skipped names.
    const sequence = labels.length > 8 && labels.every((label) => label.length <= 12 && /\d/.test(label));
    if (pitch < 3 || fitted.some(({ cramped }) => cramped) || (every > 1 && !sequence)) return undefined;
  }

  const figures = figuresOf(chart, locale);
  const figureRoom = series.length > 1 ? pitch : band;
  const showsFigures = style === 'bar' && figures.flat().every((text) => Math.max(24, type.width(text) + 4) <= figureRoom);
  const top = showsFigures ? 20 : 10;
  const bottom = top + (width < 420 ? 180 : 220);
  const x = (index: number) => left + band * (index + 0.5);
  const y = (value: number) => bottom - scale.at(value) * (bottom - top);
  const hangs = showsFigures && series.some(({ values }) => values.some((value) => value < 0 && y(value) > bottom - 14));
  const labelTop = bottom + (hangs ? 20 : 8);

  const axes = [
    scale.ticks.map(
      ({ value, text }) => svg`<path class="grid ${value === 0 ? 'zero' : ''}" d="M${left} ${y(value)}H${width}"></path>
        <text class="tick" x=${left - 8} y=${y(value)} text-anchor="end">${text}</text>`,
    ),
    fitted.map((label, i) => {
      const centre = x(i * every);
      // Only the first label has room to move in from the edge; a last one that overhangs is left out.
      const shift = Math.max(0, label.width / 2 - centre);
      if (centre + label.width / 2 > width + 1) return nothing;
      const notch = svg`<path class="grid zero" d="M${centre} ${labelTop - 8}v5"></path>`;
      return svg`${every > 1 ? notch : nothing}<g class="label">${drawLabel(label, centre + shift, labelTop + label.height / 2, 'middle')}</g>`;
    }),
  ];
  const marks = series.map(({ values }, s) => {
    const shown = values.slice(0, labels.length);
    if (style === 'line') {
      const path = shown.map((value, i) => `${i ? 'L' : 'M'}${x(i)} ${y(value)}`).join('');
      const dots = shown.map((value, i) => marker(s, x(i), y(value), band < 14 ? 2 : 3.4)).join('');
      return svg`<path class="line series-${s}" d=${path}></path><path class="dots series-${s}" d=${dots}></path>`;
    }
    return shown.map((value, i) => {
      const centre = x(i) + pitch * (s - (series.length - 1) / 2);
      const thickness = pitch - Math.min(3, pitch / 5);
      const [start, length] = extent(y(0), y(value));
      const figure = svg`<text class="figure" x=${centre} y=${y(value) + (value < 0 ? 10 : -9)} text-anchor="middle">${figures[s][i]}</text>`;
      return [bar(s, { x: centre - thickness / 2, y: start, width: thickness, height: length }), showsFigures ? figure : nothing];
    });
  });
  return {
    height: labelTop + Math.max(lineHeight, ...fitted.map(({ height }) => height)) + 2,
    content: [axes, marks],
    bands: labels.map((_, i) => ({ x: left + band * i, y: 0, width: band, height: bottom })),
    sideways: false,
  };
}

function sideways(chart: Chart, { width, type, locale }: Sheet): Plot {
  const { labels, series } = chart;
  const figures = figuresOf(chart, locale);
  const roomFor = (negative: boolean) =>
    Math.max(0, ...series.flatMap(({ values }, s) => values.map((value, i) => (value < 0 === negative ? type.width(figures[s][i]) + 6 : 0))));
  const [before, right] = [roomFor(true), width - Math.max(16, roomFor(false))];

  // Labels stand beside their bars, or above them where either would be cut short.
  const besides = labels.map((label) => type.wrap(label, width * 0.3, Math.max(2, series.length)));
  const column = Math.max(...besides.map((label) => label.width)) + 10;
  const above = besides.some(({ cramped }) => cramped) || right - before - column < 120;
  const fitted = above ? labels.map((label) => type.wrap(label, width)) : besides;
  const left = above ? Math.max(1, before) : column + before;
  const scale = scaleOf(chart, Math.max(3, Math.floor((right - left) / 70)), false, locale);
  const x = (value: number) => left + scale.at(value) * (right - left);

  const pitch = series.length > 1 ? 14 : 20;
  const bars = pitch * Math.max(1, series.length);
  const space = series.length > 1 ? 8 : 5;
  const top = lineHeight + 6;
  let bottom = top;
  const bands = fitted.map(({ height }) => {
    const band = { x: 0, y: bottom, width, height: (above ? height + 2 + bars : Math.max(height, bars)) + 2 * space };
    bottom += band.height;
    return band;
  });

  const barsTop = ({ y, height }: Box) => (above ? y + height - space - bars : y + (height - bars) / 2);
  // Grid lines break where a label lies across them.
  const rule = (at: number) => (above ? bands.map((band) => `M${at} ${barsTop(band) - 1}v${bars + 2}`).join('') : `M${at} ${top}V${bottom}`);
  let clear = 0;
  const axis = scale.ticks.map(({ value, text }) => {
    const half = type.width(text) / 2;
    const centre = Math.min(Math.max(x(value), half), width - half);
    const fits = centre - half >= clear;
    if (fits) clear = centre + half + 8;
    return svg`<path class="grid ${value === 0 ? 'zero' : ''}" d=${rule(x(value))}></path>
      ${fits ? svg`<text class="tick" x=${centre} y=${lineHeight / 2} text-anchor="middle">${text}</text>` : nothing}`;
  });
  const rows = bands.map((band, i) => {
    const label = above
      ? drawLabel(fitted[i], 0, band.y + space + fitted[i].height / 2, 'start')
      : drawLabel(fitted[i], column - 10, band.y + band.height / 2, 'end');
    const marks = series.map((one, s) => {
      const value = one.values.at(i);
      if (value === undefined) return nothing;
      const y = barsTop(band) + pitch * s;
      const [start, length] = extent(x(0), x(value));
      return svg`${bar(s, { x: start, y: y + 1, width: length, height: pitch - 2 })}
        <text class="figure" x=${x(value) + (value < 0 ? -5 : 5)} y=${y + pitch / 2} text-anchor=${value < 0 ? 'end' : 'start'}
          >${figures[s][i]}</text>`;
    });
    return svg`<g class="label">${label}</g>${marks}`;
  });
  return { height: bottom, content: [axis, rows], bands, sideways: true };
}
