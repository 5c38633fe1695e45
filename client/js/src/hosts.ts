/** Lists of image hosts. */

const nameOf = (url: URL): string => url.hostname.replace(/\.+$/, '');

/** Whether `url` is on `host`: a name, `*.NAME` for its subdomains, and either with a port. */
export function isOnHost(url: URL, host: string): boolean {
  const bare = host.trim().replace(/^https?:\/\//i, '');
  const wildcard = bare.startsWith('*.');
  // URL folds the case, and spells an international name as `url` does.
  const address = `${url.protocol}//${bare.slice(wildcard ? 2 : 0)}`;
  if (!URL.canParse(address)) return false;
  const listed = new URL(address);
  if (listed.port && listed.port !== url.port) return false;
  return wildcard ? nameOf(url).endsWith(`.${nameOf(listed)}`) : nameOf(url) === nameOf(listed);
}
