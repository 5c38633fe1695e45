import type { Point } from '../../response/contract.js';

/** Web Mercator, and so OpenStreetMap, ends here. */
export const maxLatitude = 85.05113;

/** Degrees without an exponent, which providers do not read. */
export function degrees(value: number): string {
  return value.toLocaleString('en', {
    useGrouping: false,
    maximumFractionDigits: 10,
    signDisplay: 'negative',
  });
}

const pair = ({ latitude, longitude }: Point) => `${degrees(latitude)},${degrees(longitude)}`;

/** A neighbourhood with the point at its centre, or nothing if the point is off the map. */
export function openStreetMapEmbed(point: Point): string | undefined {
  const { latitude, longitude } = point;
  if (Math.abs(latitude) > maxLatitude) return undefined;
  // The box runs on past ±180°, where clamping or wrapping it would move the centre.
  const across = 0.015;
  const up = Math.min(
    0.6 * across * Math.cos((latitude * Math.PI) / 180),
    maxLatitude - Math.abs(latitude),
  );
  const box = [longitude - across, latitude - up, longitude + across, latitude + up]
    .map(degrees)
    .join(',');
  return `https://www.openstreetmap.org/export/embed.html?bbox=${box}&layer=mapnik&marker=${pair(point)}`;
}

export function openStreetMapPage({ latitude, longitude }: Point): string {
  return `https://www.openstreetmap.org/?mlat=${degrees(latitude)}&mlon=${degrees(longitude)}`;
}

export function googleDirections(point: Point): string {
  return `https://www.google.com/maps/dir/?api=1&destination=${pair(point)}`;
}

/** Whether this is the address of a frame from Google Maps' share dialog, and nothing more. */
export function isGoogleShare(url: string): boolean {
  return (
    /^https:\/\/www\.google\.com\/maps\/embed\?pb=[^&#]+$/.test(url) &&
    /^!\P{Cc}+$/u.test(new URL(url).searchParams.get('pb') ?? '')
  );
}
