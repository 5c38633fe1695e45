import { ticks } from 'd3-array';
import type { Point } from '../../response/contract.js';

export interface Position {
  x: number;
  y: number;
}

/** Points on a plane, north up and at one scale both ways, with lines of latitude and longitude. */
export interface Projection {
  positions: Position[];
  parallels: { y: number; text: string }[];
  meridians: { x: number; text: string }[];
}

/** Longitudes on the shortest arc that holds them all, which may run past 180°. */
function unwrap(longitudes: number[]): number[] {
  const sorted = [...longitudes].sort((a, b) => a - b);
  const gaps = sorted.map(
    (longitude, i) => longitude - (i > 0 ? sorted[i - 1] : sorted[sorted.length - 1] - 360),
  );
  const west = sorted[gaps.indexOf(Math.max(...gaps))];
  return longitudes.map((longitude) => (longitude < west ? longitude + 360 : longitude));
}

function bearing(value: number, positive: string, negative: string): string {
  const size = Number(Math.abs(value).toFixed(6));
  return size % 180 === 0 ? `${size}°` : `${size}°${value > 0 ? positive : negative}`;
}

function spread(values: number[]): { middle: number; span: number } {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  // One point, or several in one building, still get a neighbourhood round them.
  return { middle: (low + high) / 2, span: Math.max(high - low, 0.004) };
}

export function project(points: Point[], width: number, height: number): Projection {
  const margin = 48;
  const longitudes = unwrap(points.map(({ longitude }) => longitude));
  const east = spread(longitudes);
  const north = spread(points.map(({ latitude }) => latitude));
  const squeeze = Math.max(0.1, Math.cos((north.middle * Math.PI) / 180));
  const room = (size: number) => Math.max(1, size - 2 * margin);
  const scale = Math.min(room(width) / (east.span * squeeze), room(height) / north.span);
  const x = (longitude: number) => width / 2 + (longitude - east.middle) * squeeze * scale;
  const y = (latitude: number) => height / 2 - (latitude - north.middle) * scale;

  // Lines keep clear of the edges, where their labels would be cut or meet.
  const across = (width / 2 - 64) / (squeeze * scale);
  const up = (height / 2 - 34) / scale;
  return {
    positions: points.map(({ latitude }, i) => ({ x: x(longitudes[i]), y: y(latitude) })),
    parallels: ticks(Math.max(-90, north.middle - up), Math.min(90, north.middle + up), 3).map(
      (latitude) => ({
        y: y(latitude),
        text: bearing(latitude, 'N', 'S'),
      }),
    ),
    meridians: ticks(east.middle - across, east.middle + across, Math.max(1, width / 160)).map(
      (longitude) => ({
        x: x(longitude),
        text: bearing(longitude - 360 * Math.round(longitude / 360), 'E', 'W'),
      }),
    ),
  };
}
