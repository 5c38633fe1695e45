// Durable transcripts in PostgreSQL, which several services may share. A call is one prepared
// statement, so it takes one round trip, and the server groups the commits of a pool's connections.

import { status } from '@grpc/grpc-js';
import pg from 'pg';

const POOL_SIZE = 16;

// The lock on the Session's row keeps its sequences free of gaps, and a retry from landing twice.
const SCHEMA = `
  CREATE TABLE sessions (
    id bigserial PRIMARY KEY, name text NOT NULL UNIQUE,
    last_sequence bigint NOT NULL DEFAULT 0, updated timestamptz) WITH (fillfactor = 70);
  CREATE TABLE turns (
    id bigserial PRIMARY KEY, name text NOT NULL UNIQUE,
    session bigint NOT NULL, open boolean NOT NULL DEFAULT true);
  CREATE TABLE entries (
    session bigint, sequence bigint, turn bigint NOT NULL, call_id text NOT NULL,
    time timestamptz NOT NULL, text bytea NOT NULL, body bytea COMPRESSION lz4 NOT NULL,
    PRIMARY KEY (session, sequence), UNIQUE (turn, call_id)) WITH (toast_tuple_target = 8160);

  CREATE FUNCTION append(turn_name text, call text, new_text bytea, new_body bytea,
                         OUT outcome text, OUT number bigint) LANGUAGE plpgsql AS $$
  DECLARE
    t turns;
  BEGIN
    SELECT * INTO t FROM turns WHERE name = turn_name;
    IF NOT FOUND THEN outcome := 'NOT_FOUND'; RETURN; END IF;
    PERFORM FROM sessions WHERE id = t.session FOR NO KEY UPDATE;
    SELECT CASE WHEN e.text = new_text AND body = new_body THEN 'duplicate' ELSE 'ALREADY_EXISTS' END,
      sequence INTO outcome, number FROM entries e WHERE turn = t.id AND call_id = call;
    IF FOUND THEN RETURN; END IF;
    UPDATE sessions SET last_sequence = last_sequence + 1, updated = now()
      WHERE id = t.session AND (SELECT open FROM turns WHERE id = t.id)
      RETURNING last_sequence INTO number;
    IF NOT FOUND THEN outcome := 'FAILED_PRECONDITION'; RETURN; END IF;
    INSERT INTO entries VALUES (t.session, number, t.id, call, now(), new_text, new_body);
    outcome := 'stored';
  END $$;`;

const ADD_TURN = `
  WITH session AS (INSERT INTO sessions (name) VALUES ($1)
    ON CONFLICT (name) DO UPDATE SET updated = now() RETURNING id)
  INSERT INTO turns (name, session) SELECT $2, id FROM session ON CONFLICT DO NOTHING`;

const unavailable = (error) => ({ code: status.UNAVAILABLE, details: error.message });

export class SharedTranscripts {
  #pool;

  static async open(url) {
    const transcripts = new SharedTranscripts();
    transcripts.#pool = new pg.Pool({ connectionString: url, max: POOL_SIZE });
    await transcripts.#pool.query(SCHEMA);
    return transcripts;
  }

  startTurn(turn, text, done) {
    this.#pool.query(ADD_TURN, [turn.slice(0, turn.indexOf('/turns/')), turn], (error) => {
      if (error) done(unavailable(error));
      else this.publish(turn, '', text, '', done);
    });
  }

  publish(turn, callId, summary, body, done) {
    const query = {
      name: 'append',
      text: 'SELECT * FROM append($1, $2, $3, $4)',
      values: [turn, callId, Buffer.from(summary), Buffer.from(body)],
    };
    this.#pool.query(query, (error, result) => {
      if (error) return done(unavailable(error));
      const { outcome, number } = result.rows[0];
      if (outcome in status) return done({ code: status[outcome], details: outcome });
      done(null, { sequence: Number(number), duplicate: outcome === 'duplicate' });
    });
  }
}
