import { nice, ticks } from 'd3-array';
import type { BlockOf } from '../../response/contract.js';
import type { Locale } from '../../ui/labels.js';

/** The value axis. */
export interface Scale {
  ticks: { value: number; text: string }[];
  /** Where a value lies on the axis, from 0 to 1. */
  at(value: number): number;
}

const formats = new Map<string, Intl.NumberFormat>();

function format(
  value: number,
  locale: Locale,
  notation: 'standard' | 'compact',
  digits: number,
): string {
  const tiny = value !== 0 && Math.abs(value) < 1e-6;
  const options = {
    notation: tiny ? 'scientific' : notation,
    maximumSignificantDigits: digits,
  } as const;
  const key = `${locale} ${options.notation} ${digits}`;
  const numbers = formats.get(key) ?? new Intl.NumberFormat(locale, options);
  formats.set(key, numbers);
  return numbers.format(value + 0).replace('-', '−');
}

/** A value with every digit that it was given. */
export function exact(value: number, locale: Locale): string {
  return format(value, locale, 'standard', 21);
}

/** Each series' values, short enough to stand by their bars, and all in one notation. */
export function figuresOf({ series }: BlockOf<'chart'>, locale: Locale): string[][] {
  const large = series.some(({ values }) => values.some((value) => Math.abs(value) >= 1e5));
  const brief = (value: number) =>
    large
      ? format(value, locale, 'compact', 3)
      : format(value, locale, 'standard', Math.max(4, Math.abs(value).toFixed(0).length + 2));
  return series.map(({ values }) => values.map(brief));
}

/** Bars start at zero. So does a line, unless that would flatten it. */
function domainOf({ style, series }: BlockOf<'chart'>): [number, number] {
  const values = series.flatMap((one) => one.values);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const size = Math.max(Math.abs(low), Math.abs(high));
  if (values.length === 0 || size < 1e-300) return [0, 1];
  const range = high - low;
  const floats = style === 'line' && range > size * 1e-13 && range < size / 2;
  return floats ? [low, high] : [Math.min(0, low), Math.max(0, high)];
}

/** With `rounded`, the axis begins and ends on a tick. Without, the data fills it. */
export function scaleOf(
  chart: BlockOf<'chart'>,
  tickCount: number,
  rounded: boolean,
  locale: Locale,
): Scale {
  const [low, high] = rounded ? nice(...domainOf(chart), tickCount) : domainOf(chart);
  const whole = chart.series.every(({ values }) => values.every(Number.isInteger));
  const values = ticks(low, high, tickCount).filter((value) => !whole || Number.isInteger(value));
  const large = Math.max(-low, high) >= 1e4 && high - low >= Math.max(-low, high) / 100;
  return {
    ticks: values.map((value) => ({
      value,
      text: format(value, locale, large ? 'compact' : 'standard', 15),
    })),
    at: (value) => (value - low) / (high - low),
  };
}
