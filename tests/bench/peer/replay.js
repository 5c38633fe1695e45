// ListEntries and Watch of a Session, in FORM_JSON.

import { status } from '@grpc/grpc-js';

const ENTRIES_IN_MESSAGE = 256;
const STALE = { code: status.OUT_OF_RANGE, details: 'the cursor is not of this Session' };

function startOf(transcripts, { parent, pageToken, afterCursor, afterSequence = 0 }) {
  const cursor = pageToken || afterCursor;
  return cursor ? transcripts.locate(parent, cursor) : Number(afterSequence);
}

export function listEntries(transcripts, request, done) {
  const after = startOf(transcripts, request);
  if (after === undefined) return done(STALE);
  const page = transcripts.page(request.parent, after, Math.min(request.pageSize || 100, 1000));
  if (!page) return done({ code: status.NOT_FOUND, details: 'no such Session' });
  done(null, { entries: page.entries, nextPageToken: page.more ? page.entries.at(-1).cursor : '' });
}

// A live watcher gets each entry from memory. One that is new, or whose buffer has filled, catches
// up from the database.
export function watch(transcripts, request, fail, call) {
  let position = startOf(transcripts, request);
  if (position === undefined) return fail(STALE);
  let live = false;

  function send(message) {
    position = message.entries.at(-1)?.sequence ?? position;
    return call.write(message);
  }

  function catchUp() {
    for (let hasRoom = true, more = true; hasRoom && more; live = hasRoom && !more) {
      const page = transcripts.page(request.parent, position, ENTRIES_IN_MESSAGE);
      const entries = page?.entries ?? [];
      more = page?.more ?? false;
      const sequence = entries.at(-1)?.sequence ?? position;
      hasRoom = send({ entries, bookmark: more ? undefined : { sequence } });
    }
  }

  function onEntry(entry) {
    if (live && entry.sequence > position) live = send({ entries: [entry] });
  }

  transcripts.news.on(request.parent, onEntry);
  call.on('close', () => transcripts.news.off(request.parent, onEntry));
  call.on('drain', catchUp);
  catchUp();
}
