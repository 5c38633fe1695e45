/** A watch that resumes by itself. */
import type { MessageInitShape } from '@bufbuild/protobuf';
import { Code, ConnectError, createClient, type Transport } from '@connectrpc/connect';
import { applyDrafts, type Draft } from './drafts.js';
import type { Entry, View } from './gen/present/v1/entry_pb.js';
import {
  Form,
  type PassingStatus,
  ReplayService,
  type WatchRequestSchema,
} from './gen/present/v1/replay_pb.js';
import { Backoff, isTransient } from './retry.js';

export interface WatchOptions {
  /** An entry's or an update's cursor. Without one, the watch starts at the beginning. */
  after?: string;
  /** `View.MAIN` by default. */
  view?: View;
  /** `Form.JSON` by default. */
  form?: Form;
  /** Ends the iteration, without an error. */
  signal?: AbortSignal;
  /** A stream that is quiet for this long is dead. 40 s by default: a live one speaks every 15 s. */
  silenceMs?: number;
}

export interface WatchUpdate {
  /** New entries, in order, with no repeat and no hole. */
  entries: Entry[];
  /** Every draft that is live now. */
  drafts: readonly Draft[];
  /** New passing statuses, which follow `entries`. */
  statuses: PassingStatus[];
  /** Where to resume. Empty while the log has no entry. */
  cursor: string;
  /** Whether this connection has given all of the history. */
  caughtUp: boolean;
  /** False in the one update that tells of a lost connection. */
  connected: boolean;
}

/**
 * How long a watch's first try waits for a first word. In Node.js 20, `fetch` never settles if the
 * first connection of the process is closed while its HTTP parser still loads.
 */
const FIRST_TRY_MS = 5000;

/**
 * Gives the history of a Session, a turn, a Person or an episode, and then its news. It rides out
 * restarts, broken connections and expired tokens, and ends when a watched run does. It throws
 * NOT_FOUND if the parent is deleted, and OUT_OF_RANGE if resuming would skip entries.
 */
export async function* watch(
  transport: Transport,
  parent: string,
  options: WatchOptions = {},
): AsyncGenerator<WatchUpdate, void> {
  const { view, form = Form.JSON, signal, silenceMs = 40_000 } = options;
  const replay = createClient(ReplayService, transport);
  let cursor = options.after ?? '';
  let backoff = new Backoff();
  let lost = false;
  let refused = false;
  let patienceMs = Math.min(silenceMs, FIRST_TRY_MS);

  while (!signal?.aborted) {
    const request: MessageInitShape<typeof WatchRequestSchema> = { parent, view, form };
    if (cursor) request.after = { case: 'afterCursor', value: cursor };
    const stream = new AbortController();
    const hangUp = (): void => stream.abort();
    signal?.addEventListener('abort', hangUp);
    let silence = setTimeout(hangUp, patienceMs);
    patienceMs = silenceMs;
    let drafts: readonly Draft[] = [];
    let caughtUp = false;
    try {
      for await (const message of replay.watch(request, { signal: stream.signal })) {
        clearTimeout(silence);
        const { entries, statuses, bookmark } = message;
        backoff = new Backoff();
        lost = refused = false;
        cursor = bookmark?.cursor || entries.at(-1)?.cursor || cursor;
        caughtUp ||= bookmark !== undefined;
        drafts = applyDrafts(drafts, message.drafts, entries);
        yield { entries, drafts, statuses, cursor, caughtUp, connected: true };
        if (signal?.aborted) return;
        silence = setTimeout(hangUp, silenceMs);
      }
      return;
    } catch (thrown) {
      if (signal?.aborted) return;
      // Anything else is the token source's own failure.
      if (!(thrown instanceof ConnectError)) throw thrown;
      if (thrown.code === Code.Unauthenticated && !refused) {
        refused = true;
        continue;
      }
      if (!isTransient(thrown)) throw thrown;
    } finally {
      clearTimeout(silence);
      signal?.removeEventListener('abort', hangUp);
      hangUp();
    }
    if (!lost)
      yield { entries: [], drafts: [], statuses: [], cursor, caughtUp: false, connected: false };
    lost = true;
    await backoff.pause(signal);
  }
}
