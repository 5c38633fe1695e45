// Durable transcripts in SQLite, with group commit.

import { status } from '@grpc/grpc-js';
import Database from 'better-sqlite3';

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS sessions (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,
    last_sequence INTEGER NOT NULL, updated INTEGER NOT NULL);
  CREATE INDEX IF NOT EXISTS sessions_by_activity ON sessions (updated);
  CREATE TABLE IF NOT EXISTS turns (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,
    session INTEGER NOT NULL, open INTEGER NOT NULL);
  CREATE TABLE IF NOT EXISTS entries (
    id INTEGER PRIMARY KEY, session INTEGER NOT NULL, sequence INTEGER NOT NULL,
    turn INTEGER NOT NULL, call_id TEXT NOT NULL, time INTEGER NOT NULL,
    text TEXT NOT NULL, body TEXT NOT NULL,
    UNIQUE (session, sequence), UNIQUE (turn, call_id));`;

export class Transcripts {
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
        'INSERT OR IGNORE INTO turns SELECT NULL, ?, id, 1 FROM sessions WHERE name = ?',
      ),
      turn: db.prepare('SELECT id, session, open FROM turns WHERE name = ?').raw(),
      stored: db.prepare('SELECT sequence, text, body FROM entries WHERE turn = ? AND call_id = ?'),
      lastSequence: db.prepare('SELECT last_sequence FROM sessions WHERE id = ?').pluck(),
      advance: db.prepare('UPDATE sessions SET last_sequence = ?, updated = ? WHERE id = ?'),
      addEntry: db.prepare('INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)'),
    };
    this.#commit = db.transaction((batch) => batch.map(({ write }) => write()));
  }

  startTurn(turn, text, done) {
    this.#enqueue(done, () => {
      const session = turn.slice(0, turn.indexOf('/turns/'));
      this.#sql.addSession.run(session);
      this.#sql.addTurn.run(turn, session);
      return this.#append(turn, '', text, '');
    });
  }

  publish(turn, callId, summary, body, done) {
    this.#enqueue(done, () => this.#append(turn, callId, summary, body));
  }

  #append(turnName, callId, text, body) {
    const row = this.#sql.turn.get(turnName);
    if (!row) return { code: status.NOT_FOUND, details: 'no such turn' };
    const [turn, session, open] = row;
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
    return { sequence, duplicate: false };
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
  }
}
