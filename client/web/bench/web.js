// The `web` part of ./run bench: the viewer in Chromium, on a real daemon. Prints its figures as JSON.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { repository } from '../../js/test/daemon.js';
import { Engine } from '../test/engine.js';
import { launch } from '../test/launch.js';

const ROUNDS = 3;
/** Pieces of 16 characters, 500 a second: about ten times as fast as a model writes. */
const [PIECE, PIECES_A_TICK, TICK_MS] = [16, 5, 10];

const large = await readFile(join(repository, 'tests/cases/large.json'), 'utf8');
const median = (samples) => [...samples].sort((a, b) => a - b)[samples.length >> 1];
const [daemon, browser] = await Promise.all([new Engine().start(), launch()]);

/** Runs in the page. Defines `drawn(text)`, which resolves once all is painted and the text is there. */
function instrument() {
  const all = (root) =>
    [...root.querySelectorAll('*')].flatMap((node) => [
      node,
      ...(node.shadowRoot ? all(node.shadowRoot) : []),
    ]);
  const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  window.drawn = async (text) => {
    for (;;) {
      await painted();
      const [now, nodes] = [performance.now(), all(document)];
      const busy = nodes.some((node) => node.isUpdatePending || node.matches('.loading'));
      if (
        !busy &&
        nodes.some((node) => node.childElementCount === 0 && node.textContent.includes(text))
      )
        return now;
    }
  };
}

/** The viewer at `name`, with an empty cache. */
async function open(name) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  await page.route(
    (url) => url.origin !== daemon.baseUrl,
    (route) => route.abort(),
  );
  await page.addInitScript(instrument);
  await page.goto(`${daemon.baseUrl}/#/${name}?token=${(await daemon.reader()).secret}`);
  return page;
}

async function drawLarge() {
  const { canonicalJson } = await daemon.api.content.validate({
    content: { case: 'argumentsJson', value: large },
  });
  const page = await open('');
  await page.getByText('Choose a conversation').waitFor();
  const samples = [];
  for (let round = 0; round <= ROUNDS; round++) {
    samples.push(
      await page.evaluate(async (response) => {
        const start = performance.now();
        document.body.replaceChildren(
          Object.assign(document.createElement('present-response'), { response }),
        );
        return (await window.drawn(JSON.parse(response).title)) - start;
      }, canonicalJson),
    );
  }
  await page.close();
  return { largeFirst: samples[0], largeAgain: median(samples.slice(1)) };
}

async function fill(session, entries) {
  const typical = JSON.parse(await readFile(join(repository, 'tests/cases/typical.json'), 'utf8'));
  const write = async (n) => {
    const turn = await daemon.turn(session, `Question ${n}`);
    await turn.publish(typical);
    await turn.say(`Answer ${n}.`);
    await turn.end();
  };
  await write('first');
  for (let left = entries / 4 - 2; left > 0; left -= 50)
    await Promise.all(Array.from({ length: Math.min(left, 50) }, (_, n) => write(n)));
  await write('last');
  assert.equal(
    (await daemon.api.sessions.getSession({ name: session })).session.lastSequence,
    BigInt(entries),
  );
}

/** From a click in the list until `text` is painted. */
async function openTranscript(name, text) {
  const samples = [];
  for (let round = 0; round < ROUNDS; round++) {
    const page = await open('');
    await page.getByText('Choose a conversation').waitFor();
    samples.push(
      await page.evaluate(
        async ([hash, awaited]) => {
          const start = performance.now();
          location.hash = hash;
          return (await window.drawn(awaited)) - start;
        },
        [`#/${name}`, text],
      ),
    );
    await page.close();
  }
  return median(samples);
}

/** The longest task of the page's main thread, from its trace, while a draft streams and is stored. */
async function longestTask(session, channel, content, store) {
  const turn = await daemon.turn(session, 'Write at length');
  const page = await open(session);
  await page.getByText('Working…').waitFor();
  await sleep(500);
  await browser.startTracing(page, {
    categories: ['disabled-by-default-devtools.timeline', '__metadata'],
  });
  const model = await turn.model();
  const pieces = content.match(new RegExp(`.{1,${PIECE}}`, 'gsu'));
  for (const [index, piece] of pieces.entries()) {
    model[channel](piece);
    if (index % PIECES_A_TICK === 0) await sleep(TICK_MS);
  }
  await model.end();
  await sleep(100);
  await store(turn);
  await turn.end();
  await sleep(300);
  const { traceEvents } = JSON.parse(await browser.stopTracing());
  const main = traceEvents
    .filter(({ args }) => args?.name === 'CrRendererMain')
    .map(({ pid, tid }) => `${pid} ${tid}`);
  const tasks = traceEvents.filter(
    ({ name, dur, pid, tid }) => name === 'RunTask' && dur && main.includes(`${pid} ${tid}`),
  );
  assert.ok(tasks.length > 100, 'the page did not draw the draft');
  assert.equal(await page.locator('.activity').count(), 0);
  await page.close();
  return tasks.reduce((most, { dur }) => Math.max(most, dur), 0) / 1000;
}

try {
  const section =
    '## Depots\n\nThe **north** depot is `12 km` away, and the south one 31.\n\n- Rent: $4,200\n- Staff: 20\n\n| Depot | km |\n|---|---|\n| North | 12 |\n\n```sql\nSELECT name FROM depots;\n```\n\n';
  const text = section.repeat(100);
  await fill('sessions/short', 100);
  await fill('sessions/long', 10_000);
  const figures = {
    ...(await drawLarge()),
    openShort: await openTranscript('sessions/short', 'Answer last.'),
    openLong: await openTranscript('sessions/long', 'Answer last.'),
    openLongAtStart: await openTranscript('sessions/long?at=3', 'Answer first.'),
    responseTask: await longestTask('sessions/long', 'arguments', large, (turn) =>
      turn.publish(JSON.parse(large), { callId: 'call' }),
    ),
    textTask: await longestTask('sessions/short', 'text', text, (turn) =>
      turn.say(text, { draftId: 'text' }),
    ),
  };
  console.log(JSON.stringify(figures));
} finally {
  await Promise.all([browser.close(), daemon.close()]);
}
