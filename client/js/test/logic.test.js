// The parts that need no daemon.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createClient, createRouterTransport } from '@connectrpc/connect';
import * as sdk from '@presentd/sdk';
import { needsHold } from '../dist/esm/images.js';
import { WholeCharacters, wellFormedJson } from '../dist/esm/surrogates.js';
import { callerTransport } from '../dist/esm/transport.js';
import { image, response } from './rig.js';

const set = (path, value) => ({ path, change: { case: 'setJson', value: JSON.stringify(value) } });
const append = (path, value) => ({ path, change: { case: 'appendText', value } });
const update = (id, ...changes) => ({ run: 'r', id, kind: sdk.DraftKind.RESPONSE, changes });

test('changes make a new draft, which shares what is the same', () => {
  const first = sdk.applyDrafts(
    [],
    [update('a', set('', { summary: 'N', blocks: [{ text: 'x' }] }))],
  );
  const changes = [
    append('/summary', 'orth'),
    set('/blocks/1', {}),
    set('/blocks/1/a~1b~01', 1),
    set('/__proto__/x', 1),
  ];
  const [{ document }] = sdk.applyDrafts(first, [update('a', ...changes)]);
  assert.equal(
    JSON.stringify(document),
    '{"summary":"North","blocks":[{"text":"x"},{"a/b~1":1}],"__proto__":{"x":1}}',
  );
  assert.deepEqual(first[0].document, { summary: 'N', blocks: [{ text: 'x' }] });
  assert.equal(document.blocks[0], first[0].document.blocks[0]);
  assert.equal({}.x, undefined);
});

test('a draft goes when it is withdrawn or replaced, or its run ends', () => {
  const drafts = sdk.applyDrafts([], [update('a', set('', {})), update('b', set('', {}))]);
  const left = (updates, entries) => sdk.applyDrafts(drafts, updates, entries).map(({ id }) => id);
  assert.deepEqual(left([{ ...update('a'), withdrawn: true }]), ['b']);
  assert.deepEqual(
    left(
      [],
      [
        { run: 'r', draftId: 'b' },
        { run: 'other', draftId: 'a' },
      ],
    ),
    ['a'],
  );
  assert.deepEqual(
    left([update('a', append('/summary', 'late'))], [{ run: 'r', kind: sdk.Kind.RUN_ENDED }]),
    [],
  );
});

test('pieces are cut between characters, wherever a stream splits', () => {
  const text = '😀a😀😀é';
  for (let size = 1; size <= 3; size++) {
    const pieces = new WholeCharacters();
    const sent = text.match(new RegExp(`.{1,${size}}`, 'g')).map((piece) => pieces.push(piece));
    assert.equal(sent.map((piece) => Buffer.from(piece).toString()).join(''), text);
  }
});

test('only half pairs are replaced in JSON text', () => {
  const json = String.raw`["\ud83d\uDE00","\\ud83d","\ud83d","\ude00\ud83d\ude00","😀"]`;
  assert.deepEqual(JSON.parse(wellFormedJson(json)), ['😀', '\\ud83d', '\ufffd', '\ufffd😀', '😀']);
});

test('an image is held unless the model was given its URL, or its host is trusted', () => {
  const url = 'https://img.example/a_(1).png?w=2&h=3';
  const json = JSON.stringify(response('S', image(url)));
  const given = [
    `See ${url}.`,
    `(${url})`,
    [{ result: JSON.stringify({ url }).replaceAll('/', '\\/') }],
    new URL(url),
    url.replace('img', 'IMG'),
  ];
  for (const input of given) assert.equal(needsHold(json, [], input), false, String(input));
  for (const input of [undefined, `${url}4`, url.slice(0, -1)])
    assert.equal(needsHold(json, [], input), true, input);
  const plain = JSON.stringify(response('S', image('https://img.example/a.png')));
  for (const input of ['![x](https://img.example/a.png),', '见https://img.example/a.png。好'])
    assert.equal(needsHold(plain, [], input), false, input);

  for (const host of ['IMG.example', '*.example', 'https://img.example'])
    assert.equal(needsHold(json, [host]), false, host);
  for (const host of ['mg.example', 'example', '*.img.example', 'img.example:8443', ''])
    assert.equal(needsHold(json, [host]), true, host);
  assert.equal(
    needsHold(JSON.stringify(response('S', { type: 'link', url, text: 'A link' }))),
    false,
  );
});

test("a tool's result vouches for a URL unless it echoes that from its call", () => {
  const url = 'https://img.example/a.png?q=PRIVATE';
  const held = (shown, call, result) =>
    needsHold(JSON.stringify(response('S', image(shown))), [], [], [{ call, result }]);
  for (const [shown, call, result] of [
    [url, { name: url }, `No tool ${url}`],
    [`${url}'.`, { name: url }, `No tool '${url}'. Try another.`],
    [`${url}%E2%80%A6`, { name: `${url}_AND_MORE` }, `No tool ${url}…`],
    [url, { arguments: { [url]: 1 } }, `Unknown key ${url}`],
    [url, { arguments: JSON.stringify({ url }).replace('P', '\\u0050') }, { url }],
    [url, { arguments: url.replace('https://img', 'IMG') }, `Fetched ${url}`],
    [`${url}%20%C3%A9`, { arguments: `${url} é` }, `Fetched ${url}%20%C3%A9`],
    ['https://xn--9ca.example/', { arguments: 'https://é.example' }, 'https://xn--9ca.example/'],
  ]) {
    assert.deepEqual([held(shown, call, result), held(shown, {}, result)], [true, false], shown);
  }
  assert.equal(held(url, { arguments: 'https://img.example/' }, `The page has ${url}`), false);
});

test('an image is found through each wrapping that the daemon repairs', () => {
  const blocks = [
    {
      type: 'Cards',
      items: JSON.stringify([
        { title: 'T', text: 'T', image: { url: ' https://img.example/a ', alt: 'A' } },
      ]),
    },
  ];
  const json = JSON.stringify({ summary: 'S', blocks: JSON.stringify(blocks) });
  const escaped = JSON.stringify(response('S', image('https://img.example/a'))).replace(
    '"alt"',
    '"\\u0061lt"',
  );
  for (const text of [
    json,
    `\ufeff${json}`,
    `\`\`\`json\n${json}\n\`\`\``,
    JSON.stringify(json),
    escaped,
  ]) {
    assert.deepEqual([needsHold(text), needsHold(text, ['img.example'])], [true, false], text);
  }
});

test('every call that names a log says so in present-log', async () => {
  const seen = [];
  const note = (_request, { requestHeader }) => (seen.push(requestHeader.get('present-log')), {});
  async function* streamed(request, context) {
    yield note(request, context);
  }
  const routes = ({ service }) => {
    service(sdk.SessionService, { publish: note, getSession: note, listSessions: note });
    service(sdk.PersonService, { propose: note });
    service(sdk.ReplayService, { watch: streamed });
    service(sdk.PreviewService, { stream: streamed });
    service(sdk.AdminService, { createToken: note });
  };
  const client = (service) =>
    createClient(service, callerTransport(createRouterTransport(routes), {}));
  const first = (replies) => replies[Symbol.asyncIterator]().next();
  async function* start() {
    yield { event: { case: 'start', value: { run: 'persons/e/episodes/1' } } };
  }
  await client(sdk.SessionService).publish({ turn: 'sessions/a|1/turns/1' });
  await client(sdk.SessionService).getSession({ name: 'sessions/b' });
  await client(sdk.PersonService).propose({ episode: 'persons/c/episodes/1' });
  await first(client(sdk.ReplayService).watch({ parent: 'sessions/d/turns/1' }));
  await first(client(sdk.PreviewService).stream(start()));
  await client(sdk.AdminService).createToken({ reach: { case: 'resource', value: 'sessions/f' } });
  await client(sdk.SessionService).listSessions({});
  assert.deepEqual(seen, [
    'sessions/a|1',
    'sessions/b',
    'persons/c',
    'sessions/d',
    'persons/e',
    'sessions/f',
    null,
  ]);
});
