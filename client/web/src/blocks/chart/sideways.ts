import { nothing, svg } from 'lit';
import { drawLabel, lineHeight } from '../drawing.js';
import {
  type Area,
  bar,
  type Chart,
  extent,
  numeral,
  type Plot,
  rule,
  type Sheet,
} from './plot.js';
import { figuresOf, scaleOf } from './scale.js';

/** A bar chart with a row for each label, which has room for any number of long ones. */
export function sideways(chart: Chart, { width, type, locale }: Sheet): Plot {
  const { labels, series } = chart;
  const figures = figuresOf(chart, locale);
  const roomFor = (negative: boolean) => {
    const texts = figures.flatMap((row, s) =>
      row.filter((_, i) => series[s].values[i] < 0 === negative),
    );
    return Math.max(0, ...texts.map((text) => type.width(text) + 6));
  };
  const [before, right] = [roomFor(true), width - Math.max(16, roomFor(false))];

  // Labels stand beside their bars, or above them where either would be cut short.
  const besides = labels.map((label) => type.wrap(label, width * 0.3, Math.max(2, series.length)));
  const column = Math.max(...besides.map((label) => label.width)) + 10;
  const above = besides.some(({ cramped }) => cramped) || right - before - column < 120;
  const fitted = above ? labels.map((label) => type.wrap(label, width)) : besides;
  const left = above ? Math.max(1, before) : column + before;
  const scale = scaleOf(chart, Math.max(3, Math.floor((right - left) / 70)), false, locale);
  const x = (value: number) => left + scale.at(value) * (right - left);

  const [pitch, space] = series.length > 1 ? [14, 8] : [20, 5];
  const bars = pitch * Math.max(1, series.length);
  const top = lineHeight + 6;
  let bottom = top;
  const bands = fitted.map((label): Area => {
    const height = (above ? label.height + 2 + bars : Math.max(label.height, bars)) + 2 * space;
    bottom += height;
    return { x: 0, y: bottom - height, width, height };
  });
  const barsTop = ({ y, height }: Area) =>
    y + (above ? height - space - bars : (height - bars) / 2);

  // Grid lines break where a label lies across them.
  const gridAt = (at: number) =>
    above
      ? bands.map((band) => `M${at} ${barsTop(band) - 1}v${bars + 2}`).join('')
      : `M${at} ${top}V${bottom}`;
  let clear = 0;
  const axis = scale.ticks.map(({ value, text }) => {
    const half = type.width(text) / 2;
    const centre = Math.min(Math.max(x(value), half), width - half);
    const fits = centre - half >= clear;
    if (fits) clear = centre + half + 8;
    return [
      rule(gridAt(x(value)), value === 0),
      fits ? numeral('tick', text, centre, lineHeight / 2) : nothing,
    ];
  });
  const rows = bands.map((band, i) => {
    const label = above
      ? drawLabel(fitted[i], 0, band.y + space + fitted[i].height / 2, 'start')
      : drawLabel(fitted[i], column - 10, band.y + band.height / 2, 'end');
    const marks = series.map(({ values }, s) => {
      const value = values.at(i);
      if (value === undefined) return nothing;
      const y = barsTop(band) + pitch * s;
      const [start, length] = extent(x(0), x(value));
      const [offset, anchor] = value < 0 ? [-5, 'end'] : [5, 'start'];
      return [
        bar(s, { x: start, y: y + 1, width: length, height: pitch - 2 }),
        numeral('figure', figures[s][i], x(value) + offset, y + pitch / 2, anchor),
      ];
    });
    return svg`<g class="label">${label}</g>${marks}`;
  });
  return { height: bottom, content: [axis, rows], bands, sideways: true };
}
