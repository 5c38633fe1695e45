// What the SDK's tests share: a connected daemon, a watcher, and sample content.
import { EventEmitter, once } from 'node:events';
import { after, before } from 'node:test';
import { connect, Kind, Outcome, View } from '@presentd/sdk';
import { Daemon } from './daemon.js';

/** For a `describe`: one daemon for all its tests, each of which takes a log of its own. */
export function sharedDaemon(options) {
  let logs = 0;
  const rig = {
    daemon: new Daemon(options),
    session: () => rig.presentd.session(`s${++logs}`),
    person: () => rig.presentd.person(`p${++logs}`),
  };
  before(async () => {
    await rig.daemon.start();
    rig.presentd = await connect({ dataDir: rig.daemon.dataDir });
  });
  after(() => rig.daemon.close());
  return rig;
}

export const response = (summary, ...blocks) => ({
  summary,
  blocks: blocks.length > 0 ? blocks : [{ type: 'markdown', text: `More on: ${summary}` }],
});

export const image = (url) => ({ type: 'image', url, alt: 'A depot' });

export async function entriesOf(log, view = View.FULL) {
  const entries = [];
  for await (const entry of log.entries({ view })) entries.push(entry);
  return entries;
}

export function lineOf({ kind, text, content }) {
  if (kind !== Kind.RUN_ENDED) return `${Kind[kind]} ${text}`.trim();
  return `${Outcome[content.value.outcome]} ${content.value.reason}`.trim();
}

/** A log as lines, such as `ANSWER Hello` and `FAILED why`. */
export const linesOf = async (log) => (await entriesOf(log)).map(lineOf);

/** Follows an iterable of watch updates until the test `t` ends. */
export async function follow(t, open) {
  const stop = new AbortController();
  const events = new EventEmitter();
  const watcher = {
    updates: [],
    entries: [],
    drafts: [],
    /** Resolves once `holds()` does, asking after each update. */
    async until(holds) {
      while (!holds()) await once(events, 'update');
    },
  };
  const reading = (async () => {
    for await (const update of open({ signal: stop.signal })) {
      watcher.updates.push(update);
      watcher.entries.push(...update.entries);
      watcher.drafts = update.drafts;
      events.emit('update');
    }
  })();
  reading.catch((error) => events.emit('error', error));
  t.after(() => {
    stop.abort();
    return reading;
  });
  await watcher.until(() => watcher.updates.at(-1)?.caughtUp);
  return watcher;
}

export const watcherOf = (t, log) => follow(t, (options) => log.watch(options));

export const never = () => new Promise(() => {});
