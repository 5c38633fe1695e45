/** A daemon, and its Sessions and Persons. */
import { type Client, createClient, type Transport } from '@connectrpc/connect';
import { type Connection, type ConnectOptions, openConnection } from './connection.js';
import * as v1 from './gen/index.js';
import { Episode, type EpisodeOptions } from './runs/episode.js';
import { Turn, type TurnOptions } from './runs/turn.js';
import { watch, type WatchOptions, type WatchUpdate } from './watch.js';

/** Connects to the local daemon, or to `address`. It fails at once if no daemon is there. */
export async function connect(options: ConnectOptions = {}): Promise<Presentd> {
  if (typeof options !== 'object') throw new TypeError('connect takes { address } or { dataDir }');
  return new Presentd(await openConnection(options));
}

/** Ids that are missing must not all become `undefined`, and share one log. */
function nameOf(kind: string, id: string): string {
  if (/^(string|number|bigint)$/.test(typeof id) && !`${id}`.includes('/')) return `${kind}/${id}`;
  throw new TypeError(`give the ID of ${kind}/ID, such as 'chat-1', and not ${String(id)}`);
}

function requireCallback(method: string, callback: unknown): void {
  if (typeof callback === 'function') return;
  throw new TypeError(`give options and a callback: ${method}({}, async (${method}) => …)`);
}

/** An idle connection does not keep the process alive. */
export class Presentd {
  readonly transport: Transport;
  readonly admin: Client<typeof v1.AdminService>;
  readonly archive: Client<typeof v1.ArchiveService>;
  readonly content: Client<typeof v1.ContentService>;
  readonly persons: Client<typeof v1.PersonService>;
  readonly preview: Client<typeof v1.PreviewService>;
  readonly replay: Client<typeof v1.ReplayService>;
  readonly sessions: Client<typeof v1.SessionService>;
  /** Drops the connection. A later call makes a new one. */
  readonly close: () => void;

  constructor({ transport, close }: Connection) {
    this.transport = transport;
    this.admin = createClient(v1.AdminService, transport);
    this.archive = createClient(v1.ArchiveService, transport);
    this.content = createClient(v1.ContentService, transport);
    this.persons = createClient(v1.PersonService, transport);
    this.preview = createClient(v1.PreviewService, transport);
    this.replay = createClient(v1.ReplayService, transport);
    this.sessions = createClient(v1.SessionService, transport);
    this.close = close;
  }

  session(id: string): SessionLog {
    return new SessionLog(this, nameOf('sessions', id));
  }

  person(id: string): PersonLog {
    return new PersonLog(this, nameOf('persons', id));
  }

  /** A Session, a turn, a Person or an episode, by its full name. */
  log(name: string): Log {
    return new Log(this, name);
  }
}

export interface ListOptions extends Pick<WatchOptions, 'after' | 'view' | 'form'> {
  newestFirst?: boolean;
}

/** Entries to read. Nothing is called until they are asked for. */
export class Log {
  constructor(
    protected readonly presentd: Presentd,
    readonly name: string,
  ) {}

  /** Every stored entry, fetched a page at a time. */
  async *entries(options: ListOptions = {}): AsyncGenerator<v1.Entry, void> {
    const { after, view, form = v1.Form.JSON, newestFirst } = options;
    let pageToken = '';
    do {
      const page = await this.presentd.replay.listEntries({
        parent: this.name,
        after: after ? { case: 'afterCursor', value: after } : undefined,
        view,
        form,
        newestFirst,
        pageSize: 1000,
        pageToken,
      });
      yield* page.entries;
      pageToken = page.nextPageToken;
    } while (pageToken);
  }

  /** The history, and then the news. It resumes by itself. */
  watch(options?: WatchOptions): AsyncGenerator<WatchUpdate, void> {
    return watch(this.presentd.transport, this.name, options);
  }

  /** The conversation as roles and text, for a model's next call. */
  async history(
    options: { maxBytes?: number; includeData?: boolean } = {},
  ): Promise<v1.HistoryMessage[]> {
    return (await this.presentd.replay.getHistory({ ...options, parent: this.name })).messages;
  }
}

export class SessionLog extends Log {
  /**
   * Runs `callback` in a new turn, and ends that as completed, as failed if the callback throws,
   * or as cancelled if the signal aborts. Gives the callback's result, or throws the reason.
   */
  async turn<T>(options: TurnOptions, callback: (turn: Turn) => T | Promise<T>): Promise<T> {
    requireCallback('turn', callback);
    const turn = await Turn.start(this.presentd, this.name, options);
    return turn.conduct(() => callback(turn));
  }
}

export class PersonLog extends Log {
  /** As `SessionLog.turn`, but only `episode.commit` completes an episode. */
  async episode<T>(
    options: EpisodeOptions,
    callback: (episode: Episode) => T | Promise<T>,
  ): Promise<T> {
    requireCallback('episode', callback);
    const episode = await Episode.start(this.presentd, this.name, options);
    return episode.conduct(() => callback(episode));
  }
}
