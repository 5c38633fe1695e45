import { nothing, svg } from 'lit';
import { drawLabel, type Label, lineHeight, type Typesetter } from '../drawing.js';
import { bar, type Chart, extent, marker, numeral, type Plot, rule, type Sheet } from './plot.js';
import { figuresOf, scaleOf } from './scale.js';

/** The labels under the axis: all of them if they fit, else every nth. */
function fitLabels(
  labels: string[],
  band: number,
  left: number,
  type: Typesetter,
): { every: number; fitted: Label[] } {
  for (let every = 1; ; every++) {
    const room = band * every - (every > 1 ? 14 : 8);
    const roomy = room >= 96 || every >= labels.length;
    // Thinned labels such as dates stay on one line for as long as that is possible.
    const lines = every === 1 || roomy ? 2 : 1;
    const fitted: Label[] = [];
    for (let i = 0; i < labels.length && (roomy || !fitted.at(-1)?.cramped); i += every) {
      // The first label has only the value axis to its left.
      const measure = i === 0 ? Math.min(room, left + (band + room) / 2) : room;
      fitted.push(type.wrap(labels[i], measure, lines));
    }
    if (roomy || !fitted.at(-1)?.cramped) return { every, fitted };
  }
}

/** A reader can fill in skipped dates or numbers, but not skipped names. */
function isSequence(labels: string[]): boolean {
  return labels.length > 8 && labels.every((label) => label.length <= 12 && /\d/.test(label));
}

/** A chart with its values going up, or nothing if its bars could not then be told apart. */
export function upright(chart: Chart, { width, type, locale }: Sheet): Plot | undefined {
  const { labels, series, style } = chart;
  const scale = scaleOf(chart, 4, true, locale);
  const left = Math.max(0, ...scale.ticks.map(({ text }) => type.width(text))) + 10;
  const band = (width - left) / Math.max(1, labels.length);
  const { every, fitted } = fitLabels(labels, band, left, type);
  const pitch = Math.min(56, (band * 0.76) / Math.max(1, series.length));
  const legible = fitted.every(({ cramped }) => !cramped) && (every === 1 || isSequence(labels));
  if (style === 'bar' && (pitch < 3 || !legible)) return undefined;

  const figures = figuresOf(chart, locale);
  const figureWidth = Math.max(24, ...figures.flat().map((text) => type.width(text) + 4));
  const showsFigures = style === 'bar' && figureWidth <= (series.length > 1 ? pitch : band);
  const top = showsFigures ? 20 : 10;
  const bottom = top + (width < 420 ? 180 : 220);
  const x = (index: number) => left + band * (index + 0.5);
  const y = (value: number) => bottom - scale.at(value) * (bottom - top);
  const hangs = (value: number) => showsFigures && value < 0 && y(value) > bottom - 14;
  const labelTop = bottom + (series.some(({ values }) => values.some(hangs)) ? 20 : 8);

  const axis = scale.ticks.map(({ value, text }) => [
    rule(`M${left} ${y(value)}H${width}`, value === 0),
    numeral('tick', text, left - 8, y(value), 'end'),
  ]);
  const names = fitted.map((label, i) => {
    const centre = Math.max(x(i * every), label.width / 2);
    if (centre + label.width / 2 > width + 1) return nothing;
    return svg`${every > 1 ? rule(`M${x(i * every)} ${labelTop - 8}v5`, true) : nothing}
      <g class="label">${drawLabel(label, centre, labelTop + label.height / 2, 'middle')}</g>`;
  });
  const line = (values: number[], s: number) => {
    const path = values.map((value, i) => `${i ? 'L' : 'M'}${x(i)} ${y(value)}`).join('');
    const dots = values.map((value, i) => marker(s, x(i), y(value), band < 14 ? 2 : 3.4)).join('');
    return svg`<path class="line series-${s}" d=${path}></path>
      <path class="dots series-${s}" d=${dots}></path>`;
  };
  const bars = (values: number[], s: number) =>
    values.map((value, i) => {
      const centre = x(i) + pitch * (s - (series.length - 1) / 2);
      const thickness = pitch - Math.min(3, pitch / 5);
      const [start, length] = extent(y(0), y(value));
      const figure = numeral('figure', figures[s][i], centre, y(value) + (value < 0 ? 10 : -9));
      return [
        bar(s, { x: centre - thickness / 2, y: start, width: thickness, height: length }),
        showsFigures ? figure : nothing,
      ];
    });
  const marks = series.map(({ values }, s) =>
    (style === 'line' ? line : bars)(values.slice(0, labels.length), s),
  );
  return {
    height: labelTop + Math.max(lineHeight, ...fitted.map(({ height }) => height)) + 2,
    content: [axis, names, marks],
    bands: labels.map((_, i) => ({ x: left + band * i, y: 0, width: band, height: bottom })),
    sideways: false,
  };
}
