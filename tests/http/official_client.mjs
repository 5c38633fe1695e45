// Publishes and watches with Connect's own clients, which know only the protos.
// Usage: node official_client.mjs BASE_URL TOKEN DESCRIPTOR_SET

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createFileRegistry, fromBinary } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { Code, createClient } from '@connectrpc/connect';
import { createConnectTransport as nodeTransport } from '@connectrpc/connect-node';
import { createConnectTransport as webTransport } from '@connectrpc/connect-web';

const [baseUrl, token, descriptors] = process.argv.slice(2);
const registry = createFileRegistry(fromBinary(FileDescriptorSetSchema, readFileSync(descriptors)));
const options = { headers: { authorization: `Bearer ${token}` } };
const OUTCOME_COMPLETED = 1;

const clientOf = (name, transport) =>
  createClient(registry.getService(`present.v1.${name}Service`), transport);

async function publishAndWatch(transport, session) {
  const sessions = clientOf('Session', transport);
  const replay = clientOf('Replay', transport);
  const turn = `${session}/turns/1`;
  await assert.rejects(sessions.startTurn({ turn }), { code: Code.Unauthenticated });
  await assert.rejects(replay.watch({ parent: 'x' }, options)[Symbol.asyncIterator]().next(), {
    code: Code.InvalidArgument,
  });
  await sessions.startTurn({ turn, userText: '库存?' }, options);

  const argumentsJson = '{"summary":"Up 😀","blocks":[{"type":"markdown","text":"x"}]}';
  const content = { case: 'argumentsJson', value: argumentsJson };
  const texts = [];
  // Each write waits for the one before to come through the watch.
  for await (const { entries } of replay.watch({ parent: turn }, options)) {
    for (const entry of entries) {
      texts.push(entry.text);
      if (entry.sequence === 1n) {
        const reply = await sessions.publish({ turn, callId: 'c', content }, options);
        assert.deepEqual([reply.accepted, reply.sequence], [true, 2n]);
      } else if (entry.sequence === 2n) {
        assert.equal(entry.content.value.blocks[0].type.value.text, 'x');
        await sessions.endTurn({ turn, outcome: OUTCOME_COMPLETED }, options);
      }
    }
  }
  assert.deepEqual([texts.length, texts[0], texts[1]], [3, '库存?', 'Up 😀']);
}

async function exportAndImport(transport, session) {
  const archive = clientOf('Archive', transport);
  let jsonl = '';
  for await (const piece of archive.export({ name: session }, options)) jsonl += piece.jsonl;
  async function* lines() {
    for (const line of jsonl.split(/^/m)) yield { name: `${session}-copy`, jsonl: line };
  }
  assert.equal((await archive.import(lines(), options)).entryCount, 3n);
}

for (const useBinaryFormat of [false, true]) {
  const codec = useBinaryFormat ? 'binary' : 'json';
  const node = nodeTransport({ baseUrl, useBinaryFormat, httpVersion: '1.1' });
  await publishAndWatch(node, `sessions/node-${codec}`);
  await exportAndImport(node, `sessions/node-${codec}`);
  await publishAndWatch(webTransport({ baseUrl, useBinaryFormat }), `sessions/web-${codec}`);
  console.log(codec);
}
