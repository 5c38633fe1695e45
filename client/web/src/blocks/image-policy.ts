import { isOnHost } from '@presentd/sdk/browser';

/** Which images wait for a click. Loading one sends its URL, and any text put into it, to its host. */
export interface ImagePolicy {
  hold: boolean;
  /** If there are any, only these hosts load by themselves. `*.example.com` covers subdomains. */
  hosts: readonly string[];
}

/** `host` is as `URL` gives it, so an IPv4 address is dotted decimal and an IPv6 one has brackets. */
function isPrivate(host: string): boolean {
  // Global IPv6 is 2000::/3.
  if (host.startsWith('[')) return !/^\[[23][\da-f]{3}:/.test(host);
  if (!/^[\d.]+$/.test(host)) {
    return (
      !host.includes('.') ||
      /\.(localhost|localdomain|local|internal|intranet|lan|corp|home|home\.arpa)$/.test(host)
    );
  }
  const [a, b] = host.split('.').map(Number);
  return (
    [0, 10, 127].includes(a) ||
    (a === 100 && b >= 64 && b < 128) ||
    (a === 169 && b === 254) ||
    (a === 172 && b >= 16 && b < 32) ||
    (a === 192 && b === 168) ||
    (a === 198 && (b === 18 || b === 19)) ||
    a >= 224
  );
}

export function isHeld(url: URL, { hold, hosts }: ImagePolicy): boolean {
  const unlisted = hosts.length > 0 && !hosts.some((host) => isOnHost(url, host));
  return hold || unlisted || isPrivate(url.hostname.replace(/\.+$/, ''));
}
