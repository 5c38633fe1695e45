// Times publish and replay through the SDK, for `./run bench sdk`. Prints the figures as JSON.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '@presentd/sdk';
import { buildDir, Daemon, repository } from '../test/daemon.js';

const ROUNDS = 3;
const typical = readFileSync(join(repository, 'tests/cases/typical.json'), 'utf8');
// The temporary folder may be in memory, where a sync is free.
process.env.TMPDIR = buildDir;
const daemon = await new Daemon().start();
const presentd = await connect({ dataDir: daemon.dataDir });

/** The median of how many items a second `work` handles. It gives their number. */
async function rate(work) {
  const rates = [];
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    rates.push(((await work()) * 1000) / (performance.now() - start));
  }
  return rates.sort((a, b) => a - b)[ROUNDS >> 1];
}

async function publish(id, turns, each) {
  const fill = async (turn) => {
    for (let count = 0; count < each; count++) assert.ok((await turn.publish(typical)).accepted);
  };
  const inSession = (_, index) => presentd.session(`${id}-${index}`).turn({}, fill);
  await Promise.all(Array.from({ length: turns }, inSession));
  return turns * each;
}

async function list(log, expected) {
  let count = 0;
  for await (const { content } of log.entries()) if (content.case === 'responseJson') count++;
  assert.equal(count, expected);
  return count;
}

async function catchUp(log, expected) {
  let count = 0;
  for await (const { entries, caughtUp } of log.watch()) {
    count += entries.filter(({ content }) => content.case === 'responseJson').length;
    if (caughtUp) break;
  }
  assert.equal(count, expected);
  return count;
}

try {
  await publish('warm', 64, 20);
  const long = presentd.session('long-0');
  const figures = {
    publishOne: await rate(() => publish('long', 1, 1000)),
    publishMany: await rate(() => publish('many', 64, 50)),
    list: await rate(() => list(long, ROUNDS * 1000)),
    watch: await rate(() => catchUp(long, ROUNDS * 1000)),
  };
  console.log(JSON.stringify(figures));
} finally {
  await daemon.close();
}
