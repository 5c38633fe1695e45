// Durable transcripts in SQLite, with group commit.

import { EventEmitter } from 'node:events';
import { status } from '@grpc/grpc-js';
import Database from 'better-sqlite3';

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS sessions (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,
    last_sequence INTEGER NOT NULL, updated INTEGER NOT NULL);
  CREATE INDEX IF NOT EXISTS sessions_by_activity ON sessions (updated);
  CREATE TABLE IF NOT EXISTS turns (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,
    session INTEGER NOT NULL, open INTEGER NOT NULL, first INTEGER NOT NULL);
  CREATE TABLE IF NOT EXISTS entries (
    id INTEGER PRIMARY KEY, session INTEGER NOT NULL, sequence INTEGER NOT NULL,
    turn INTEGER NOT NULL, call_id TEXT NOT NULL, time INTEGER NOT NULL,
    text TEXT NOT NULL, body TEXT NOT NULL,
    UNIQUE (session, sequence), UNIQUE (turn, call_id));`;

const KIND_RUN_STARTED = 1;
const KIND_RESPONSE = 3;
const PAGE_BYTES = 1 << 20;

// An entry as the API gives it in FORM_JSON.
function show(run, runSequence, sequence, time, text, body) {
  return {
    sequence,
    cursor: `${sequence}-${time.toString(16)}`,
    run,
    time: { seconds: Math.floor(time / 1000), nanos: (time % 1000) * 1e6 },
    kind: body ? KIND_RESPONSE : KIND_RUN_STARTED,
    text,
    runSequence,
    main: true,
    responseJson: body || undefined,
  };
}

const sessionOf = (turn) => turn.slice(0, turn.indexOf('/turns/'));

export class Transcripts {
  // Emits each entry under its Session's name, once it is committed.
  news = new EventEmitter().setMaxListeners(0);
  #sql;
  #commit;
  #waiting = [];

  constructor(file) {
    const db = new Database(file);
    db.pragma('page_size = 8192');
    db.pragma('journal_mode = WAL');
    db.pragma('synchronous = FULL');
    db.exec(SCHEMA);
    this.#sql = {
      addSession: db.prepare('INSERT OR IGNORE INTO sessions VALUES (NULL, ?, 0, 0)'),
      addTurn: db.prepare(
        'INSERT OR IGNORE INTO turns SELECT NULL, ?, id, 1, last_sequence + 1 FROM sessions WHERE name = ?',
      ),
      turn: db.prepare('SELECT id, session, open, first FROM turns WHERE name = ?').raw(),
      stored: db.prepare('SELECT sequence, text, body FROM entries WHERE turn = ? AND call_id = ?'),
      lastSequence: db.prepare('SELECT last_sequence FROM sessions WHERE id = ?').pluck(),
      advance: db.prepare('UPDATE sessions SET last_sequence = ?, updated = ? WHERE id = ?'),
      addEntry: db.prepare('INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)'),
      session: db.prepare('SELECT id FROM sessions WHERE name = ?').pluck(),
      time: db.prepare('SELECT time FROM entries WHERE session = ? AND sequence = ?').pluck(),
      entries: db
        .prepare(
          `SELECT name, first, sequence, time, text, body FROM entries e JOIN turns t ON t.id = turn
           WHERE e.session = ? AND sequence > ? ORDER BY sequence`,
        )
        .raw(),
    };
    this.#commit = db.transaction((batch) => batch.map(({ write }) => write()));
  }

  startTurn(turn, text, done) {
    this.#enqueue(done, () => {
      const session = sessionOf(turn);
      this.#sql.addSession.run(session);
      this.#sql.addTurn.run(turn, session);
      return this.#append(turn, '', text, '');
    });
  }

  publish(turn, callId, summary, body, done) {
    this.#enqueue(done, () => this.#append(turn, callId, summary, body));
  }

  // The sequence of a cursor, or undefined if the Session has no such entry.
  locate(session, cursor) {
    const [sequence, time] = cursor.split('-');
    const stored = this.#sql.time.get(this.#sql.session.get(session), Number(sequence));
    return stored?.toString(16) === time && time ? Number(sequence) : undefined;
  }

  // Up to `count` entries, and about 1 MiB. Undefined if there is no such Session.
  page(session, after, count) {
    const id = this.#sql.session.get(session);
    if (id === undefined) return undefined;
    const entries = [];
    let bytes = 0;
    for (const row of this.#sql.entries.iterate(id, after)) {
      if (entries.length === count || bytes > PAGE_BYTES) return { entries, more: true };
      const entry = show(...row);
      bytes += entry.text.length + (entry.responseJson?.length ?? 0);
      entries.push(entry);
    }
    return { entries, more: false };
  }

  #append(turnName, callId, text, body) {
    const row = this.#sql.turn.get(turnName);
    if (!row) return { code: status.NOT_FOUND, details: 'no such turn' };
    const [turn, session, open, first] = row;
    const stored = this.#sql.stored.get(turn, callId);
    if (stored) {
      return stored.text === text && stored.body === body
        ? { sequence: stored.sequence, duplicate: true }
        : { code: status.ALREADY_EXISTS, details: 'the id was used for other content' };
    }
    if (!open) return { code: status.FAILED_PRECONDITION, details: 'the turn has ended' };
    const now = Date.now();
    const sequence = this.#sql.lastSequence.get(session) + 1;
    this.#sql.advance.run(sequence, now, session);
    this.#sql.addEntry.run(session, sequence, turn, callId, now, text, body);
    const watched = this.news.listenerCount(sessionOf(turnName)) > 0;
    const entry = watched && show(turnName, first, sequence, now, text, body);
    return { sequence, duplicate: false, entry };
  }

  // The writes that arrive in one turn of the event loop share a transaction, and so a sync.
  #enqueue(done, write) {
    if (this.#waiting.push({ write, done }) === 1) setImmediate(() => this.#flush());
  }

  #flush() {
    const batch = this.#waiting;
    this.#waiting = [];
    let results;
    try {
      results = this.#commit(batch);
    } catch (error) {
      results = batch.map(() => ({ code: status.UNAVAILABLE, details: error.message }));
    }
    results.forEach((result, i) => {
      if (result.code) batch[i].done(result);
      else batch[i].done(null, result);
    });
    for (const { entry } of results) {
      if (entry) this.news.emit(sessionOf(entry.run), entry);
    }
  }
}
