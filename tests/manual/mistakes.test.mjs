// The mistakes of a first day: each message says what to do next.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openTerminal } from './terminal.mjs';

const definitions = `
  export PRESENTD_LISTEN=127.0.0.1:0 PRESENTD_HTTP_LISTEN=127.0.0.1:0
  export PRESENTD_TOKEN=$(cat ~/.local/share/presentd/admin.token)
  answer=client/cli/demo.json turn=sessions/s/turns/1
  call() {
    curl -sS --fail-with-body -H "authorization: Bearer $PRESENTD_TOKEN" \\
      --json '{"turn": "'$turn'", '"$2"'}' http://127.0.0.1:7451/present.v1.SessionService/$1
  }
`;

/** In order, on one daemon. */
const mistakes = [
  ['presentd --session-retention 30', /must be a whole number and a unit: .*30d/],
  ['presentd --owner-storage lots', /must be a whole number of bytes.*2GiB/],
  ['presentd --listen http://127.0.0.1:0', /must be HOST:PORT/],
  ['presentd --data-dir other --disable-type maps', /Did you mean \\"map\\"/],
  ['echo "data_dir = 1" >c; presentd --config c', /data_dir\npresentd --print-config lists/],
  ['echo "listen: 1" >c; presentd --config c', /line 1.*\nA setting is like this: listen = "/],
  ['presentctl replai sessions/s', /no command replai. Did you mean "replay"/],
  ['presentctl open --ttl 900', /must be a whole number and a unit/],
  ['presentctl replay sessions/none', /does not exist\n`presentctl list` shows/],
  ['presentctl --address 127.0.0.1:7451 list', /gRPC port.* not its HTTP port/],
  ['presentctl --address https://127.0.0.1:7450 list', /over TLS.*--no-tls/s],
  ['presentctl publish $answer --turn $turn', /does not exist; start the turn first/],
  [`call StartTurn '"userText": "a"'; call StartTurn '"userText": "b"'`, /give this one a new id/],
  [
    `presentctl publish $answer --turn $turn --call-id a; sed s/Leipzig/Halle/ $answer |
     presentctl publish --turn $turn --call-id a`,
    /give this call a new id/,
  ],
  [
    `call EndTurn '"outcome": "OUTCOME_COMPLETED"'; presentctl publish $answer --turn $turn`,
    /has ended as completed; start a new turn/,
  ],
];

test('a mistake fails, and its message says what to do', async (t) => {
  const { run } = await openTerminal(t);
  for (const [command, advice] of mistakes) {
    const { status, output } = run(definitions + command);
    assert.ok(status > 0, `${command}: ${output}`);
    assert.match(output, advice);
  }
});

test("presentctl takes the SDK's form of an address", async (t) => {
  const { run } = await openTerminal(t);
  const { output } = run(`${definitions}PRESENTD_ADDRESS=http://127.0.0.1:7450/ presentctl status`);
  assert.match(output, /is ready/);
});

test('a response that is given as an analytics stream is pointed out', async (t) => {
  const { run } = await openTerminal(t);
  const advice = /use `presentctl publish`/;
  assert.match(run('presentctl analytics client/cli/demo.json').output, advice);
  assert.doesNotMatch(run('presentctl analytics scripts/demo-analytics.jsonl').output, advice);
});
