/** What the address's fragment names: `#/sessions/S`, `#/persons/P/episodes/E`, `#/playground`. */

export interface Route {
  /** A Session, a turn, a Person, an episode or `playground`. Empty at the root. */
  name: string;
  /** The sequence of an entry to point out. */
  at?: number;
  /** From a sign-in link. */
  token?: string;
}

const ID = '[\\w.:@|~-]{1,128}';
const NAME = new RegExp(
  `^(playground|sessions/${ID}(/turns/${ID})?|persons/${ID}(/episodes/${ID})?)$`,
);

export function hrefOf(name: string, at?: bigint): string {
  return `#/${encodeURI(name)}${at ? `?at=${at}` : ''}`;
}

/** The Session or Person that a name is, or is a run of. */
export function logOf(name: string): string {
  return name.split('/', 2).join('/');
}

export function idOf(name: string): string {
  return name.slice(name.lastIndexOf('/') + 1);
}

/** Reads the route, and leaves only its name in the address bar and the tab's history. */
export function takeRoute(): Route {
  const [path, query] = location.hash.slice(1).split('?');
  const decoded = path.replace(/%([2-7][\da-f])/gi, (_, hex) =>
    String.fromCharCode(parseInt(hex, 16)),
  );
  const wanted = decoded.replace(/^\/|\/$/g, '');
  const name = NAME.test(wanted) ? wanted : '';
  const parameters = new URLSearchParams(query);
  history.replaceState(null, '', hrefOf(name));
  return {
    name,
    at: Number(parameters.get('at')) || undefined,
    token: parameters.get('token') ?? undefined,
  };
}
