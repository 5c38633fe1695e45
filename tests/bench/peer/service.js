// StartTurn, Publish, ListEntries and Watch as a Node service: what a team would run instead of
// presentd. It takes presentd's flags and announces itself as presentd does, so that one harness
// starts both.

import { randomBytes, timingSafeEqual } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { Server, ServerCredentials, status } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { loadContract } from './contract.js';
import { listEntries, watch } from './replay.js';
import { SharedTranscripts } from './shared_transcripts.js';
import { Transcripts } from './transcripts.js';

const SESSION_NAME = /^sessions\/[\w.:@|~-]{1,128}$/;
const TURN_NAME = /^sessions\/[\w.:@|~-]{1,128}\/turns\/[\w.:@|~-]{1,128}$/;
const CALL_ID = /^[ -~]{1,256}$/;
const DELIVERED = JSON.stringify({ delivered: true, note: 'Shown to the user. Do not repeat it.' });

const { values: flags } = parseArgs({
  options: {
    'data-dir': { type: 'string' },
    listen: { type: 'string' },
    schema: { type: 'string' },
  },
});
mkdirSync(flags['data-dir'], { recursive: true, mode: 0o700 });
const token = randomBytes(32).toString('hex');
writeFileSync(join(flags['data-dir'], 'admin.token'), token);
const authorization = Buffer.from(`Bearer ${token}`);
const transcripts = process.env.PRESENTD_DATABASE
  ? await SharedTranscripts.open(process.env.PRESENTD_DATABASE)
  : new Transcripts(join(flags['data-dir'], 'sessions.db'));
const check = loadContract(flags.schema);

// `field` names the request's resource. A stream has no `done`.
function guarded(field, pattern, handler) {
  return (call, done = (error) => call.emit('error', error)) => {
    const given = Buffer.from(call.metadata.get('authorization')[0] ?? '');
    if (given.length !== authorization.length || !timingSafeEqual(given, authorization)) {
      done({ code: status.UNAUTHENTICATED, details: 'wrong token' });
    } else if (!pattern.test(call.request[field])) {
      done({ code: status.INVALID_ARGUMENT, details: `bad ${field}` });
    } else {
      handler(call.request, done, call);
    }
  };
}

function startTurn({ turn, userText = '' }, done) {
  transcripts.startTurn(turn, userText, done);
}

function publish({ turn, callId = '', argumentsJson = '' }, done) {
  if (!CALL_ID.test(callId)) return done({ code: status.INVALID_ARGUMENT, details: 'bad call id' });
  const { violations, summary, body } = check(argumentsJson);
  if (violations) return done(null, { violations, toolResultJson: JSON.stringify({ violations }) });
  transcripts.publish(turn, callId, summary, body, (error, stored) => {
    if (error) return done(error);
    const { sequence, duplicate } = stored;
    done(null, { accepted: true, sequence, duplicate, toolResultJson: DELIVERED });
  });
}

const protos = loadSync(['present/v1/session.proto', 'present/v1/replay.proto'], {
  includeDirs: [fileURLToPath(new URL('../../../proto', import.meta.url))],
});
const server = new Server({ 'grpc.enable_channelz': 0 });
server.addService(protos['present.v1.SessionService'], {
  StartTurn: guarded('turn', TURN_NAME, startTurn),
  Publish: guarded('turn', TURN_NAME, publish),
});
server.addService(protos['present.v1.ReplayService'], {
  ListEntries: guarded('parent', SESSION_NAME, listEntries.bind(null, transcripts)),
  Watch: guarded('parent', SESSION_NAME, watch.bind(null, transcripts)),
});
server.bindAsync(flags.listen, ServerCredentials.createInsecure(), (error, port) => {
  if (error) throw error;
  const address = flags.listen.replace(/\d+$/, port);
  console.error(JSON.stringify({ message: 'listening', address }));
});
