/** What the sidebar lists: Sessions, Persons or a search's hits, as rows of one shape. */
import {
  createClient,
  PersonService,
  ReplayService,
  SessionService,
  type Transport,
} from '@presentd/sdk/browser';
import { hrefOf, idOf, logOf } from './route.js';

export type Family = 'sessions' | 'persons';

export interface Row {
  /** The Session or Person. */
  log: string;
  href: string;
  title: string;
  seconds?: bigint;
  snippet?: string;
}

export interface Listing {
  rows: Row[];
  more: boolean;
}

type Pager = (pageToken: string, pageSize: number) => Promise<[rows: Row[], nextPageToken: string]>;

async function* pages(count: number, pager: Pager): AsyncGenerator<Listing> {
  const rows: Row[] = [];
  for (let token = ''; ;) {
    const [page, next] = await pager(token, Math.min(count - rows.length, 1000));
    rows.push(...page);
    token = next;
    yield { rows: [...rows], more: token !== '' };
    if (!token || rows.length >= count) return;
  }
}

/** The `count` that were last active. Each value has all the rows so far. */
export function list(
  transport: Transport,
  family: Family,
  count: number,
  signal: AbortSignal,
): AsyncGenerator<Listing> {
  return pages(count, async (pageToken, pageSize) => {
    const request = { pageToken, pageSize };
    const page = await (family === 'sessions'
      ? createClient(SessionService, transport).listSessions(request, { signal })
      : createClient(PersonService, transport).listPersons(request, { signal }));
    const rows = ('sessions' in page ? page.sessions : page.persons).map((log) => ({
      log: log.name,
      href: hrefOf(log.name),
      title: ('title' in log && log.title) || idOf(log.name),
      seconds: log.updateTime?.seconds,
    }));
    return [rows, page.nextPageToken];
  });
}

/** What to call a Session or a Person. */
export async function titleOf(transport: Transport, log: string): Promise<string> {
  if (log.startsWith('persons/')) return idOf(log);
  const found = await createClient(SessionService, transport)
    .getSession({ name: log })
    .catch(() => undefined);
  return found?.session?.title || idOf(log);
}

/** The newest `count` hits. Each value has all the rows so far. */
export function search(
  transport: Transport,
  query: string,
  count: number,
  signal: AbortSignal,
): AsyncGenerator<Listing> {
  const titles = new Map<string, string>();
  return pages(count, async (pageToken, pageSize) => {
    const page = await createClient(ReplayService, transport).search(
      { query, pageToken, pageSize },
      { signal },
    );
    const unknown = new Set(
      page.hits.map(({ run }) => logOf(run)).filter((log) => !titles.has(log)),
    );
    await Promise.all(
      [...unknown].map(async (log) => titles.set(log, await titleOf(transport, log))),
    );
    const rows = page.hits.map(({ run, sequence, time, snippet }) => {
      const log = logOf(run);
      return {
        log,
        href: hrefOf(log, sequence),
        title: titles.get(log) ?? '',
        seconds: time?.seconds,
        snippet,
      };
    });
    return [rows, page.nextPageToken];
  });
}
