// Turns and episodes end rightly, whatever their callbacks and the daemon do.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { timestampMs } from '@bufbuild/protobuf/wkt';
import { Code, connect, Outcome, RunLostError, View } from '@presentd/sdk';
import { startDaemon } from './daemon.js';
import { entriesOf, linesOf, never, response, sharedDaemon, watcherOf } from './rig.js';

const bubbles = (watcher) => watcher.drafts[0]?.document.bubbles?.join('');
const tooLong = 'x'.repeat(2 ** 20 + 1);

describe('a turn', () => {
  const rig = sharedDaemon();

  test('completes, with its writes in the order of their calls', async () => {
    const session = rig.session();
    const result = await session.turn({ userText: 'Which?' }, (turn) => {
      void turn.think('Hmm.');
      void turn.progress('Measuring.');
      void turn.data({ km: 12 }, 'Measured.', View.FULL);
      void turn.publish(response('North.'));
      void turn.userText('Sure?');
      void turn.answer('Well,', { partial: true });
      void turn.answer('Yes.');
      return 7;
    });
    assert.equal(result, 7);
    assert.deepEqual(await linesOf(session), [
      'RUN_STARTED Which?',
      'THOUGHT Hmm.',
      'PROGRESS Measuring.',
      'DATA Measured.',
      'RESPONSE North.',
      'USER_TEXT Sure?',
      'PARTIAL_ANSWER Well,',
      'ANSWER Yes.',
      'COMPLETED',
    ]);
    assert.deepEqual((await session.history()).at(-1).text, 'Yes.');
  });

  test("stores a data agent's work", async () => {
    const session = rig.session();
    await session.turn({}, async (turn) => {
      await turn.work({ step: { case: 'error', value: 'No such table.' } });
      await turn.analytics({
        systemMessage: { text: { parts: ['Twelve.'], textType: 'FINAL_RESPONSE' } },
      });
    });
    assert.deepEqual((await linesOf(session)).slice(1, 3), [
      'ERROR No such table.',
      'ANSWER Twelve.',
    ]);
  });

  test('fails on a throw, after the writes in flight and the text that was seen', async (t) => {
    const session = rig.session();
    const watcher = await watcherOf(t, session);
    const error = new Error('é'.repeat(5000));
    const turn = session.turn({}, async (open) => {
      open.modelCall().text('North is \ud83d');
      await watcher.until(() => bubbles(watcher) === 'North is ');
      void open.publish(response('So far.'));
      throw error;
    });
    await assert.rejects(turn, error);
    assert.deepEqual((await linesOf(session)).slice(1), [
      'RESPONSE So far.',
      'PARTIAL_ANSWER North is',
      `FAILED ${'é'.repeat(1000)}`,
    ]);
    await watcher.until(() => watcher.entries.length === 4);
    const vanished = watcher.updates.findLastIndex(({ drafts }) => drafts.length > 0) + 1;
    assert.ok(watcher.updates[vanished].entries.some(({ text }) => text === 'North is '));
  });

  test('is cancelled by its signal, even if the callback goes on', async () => {
    const session = rig.session();
    const stop = new AbortController();
    let stray;
    const turn = session.turn({ signal: stop.signal, describeError: () => 'Stopped.' }, (open) => {
      stray = open;
      void open.publish(response('So far.'));
      open.modelCall().text('North');
      stop.abort();
      return never();
    });
    await assert.rejects(turn, { name: 'AbortError' });
    await assert.rejects(stray.answer('Late.'), { name: 'AbortError' });
    assert.deepEqual((await linesOf(session)).slice(1), [
      'RESPONSE So far.',
      'PARTIAL_ANSWER North',
      'CANCELLED Stopped.',
    ]);
  });

  test('does not start if its signal has aborted', async () => {
    const session = rig.session();
    await assert.rejects(session.turn({ signal: AbortSignal.abort() }, assert.fail), {
      name: 'AbortError',
    });
    await assert.rejects(entriesOf(session), { code: Code.NotFound });
  });

  test('fails if a write that was not awaited does', async () => {
    const session = rig.session();
    const turn = session.turn(
      {},
      (open) => void open.answer(tooLong).catch(() => {}),
    );
    await assert.rejects(turn, { code: Code.InvalidArgument });
    assert.match((await linesOf(session)).at(-1), /^FAILED/);
  });

  test('fails for an earlier write that nobody looked at, and not for one that was caught', async () => {
    const session = rig.session();
    let ended;
    const turn = session.turn({}, async (open) => {
      ended = open;
      void open.think(tooLong);
      await open.answer('North.');
    });
    await assert.rejects(turn, { code: Code.InvalidArgument });
    assert.match((await linesOf(session)).at(-1), /^FAILED/);
    // The test runner fails a test for an unhandled rejection.
    void ended.think('Late.');
    await session.turn({}, async (open) => {
      const thought = open.think(tooLong);
      await open.answer('North.');
      await assert.rejects(async () => await thought, { code: Code.InvalidArgument });
    });
    assert.equal((await linesOf(session)).at(-1), 'COMPLETED');
  });

  test('ends, with no reason, if describeError throws or gives no text', async () => {
    const error = new Error('Private.');
    const fail = () => Promise.reject(error);
    for (const describeError of [() => assert.fail('Broken.'), () => undefined]) {
      const [session, person] = [rig.session(), rig.person()];
      await assert.rejects(session.turn({ describeError }, fail), error);
      await assert.rejects(person.episode({ describeError }, fail), error);
      for (const log of [session, person])
        assert.deepEqual(await linesOf(log), ['RUN_STARTED', 'FAILED']);
    }
  });

  test('waits for an absent daemon only once after an abort', async (t) => {
    const daemon = await startDaemon(t);
    const presentd = await connect({ dataDir: daemon.dataDir, retryMs: 200 });
    const spies = ['appendText', 'endTurn'].map((name) => t.mock.method(presentd.sessions, name));
    const stop = new AbortController();
    let writes;
    const turn = presentd.session('s').turn({ signal: stop.signal }, async (open) => {
      await daemon.stop();
      writes = ['One.', 'Two.', 'Three.'].map((text) => open.think(text));
      open.modelCall().text('North');
      stop.abort();
    });
    await assert.rejects(turn, { name: 'AbortError' });
    for (const write of writes) await assert.rejects(write, { code: Code.Unavailable });
    assert.deepEqual(
      spies.map(({ mock }) => mock.callCount()),
      [1, 0],
    );
  });

  test('keeps itself alive, and learns that someone else has ended it', async () => {
    const session = rig.session();
    const turn = session.turn({ abandonAfterMs: 6000 }, async ({ name }) => {
      const expiry = async () =>
        timestampMs((await rig.presentd.sessions.getTurn({ name })).turn.expireTime);
      for (const first = await expiry(); (await expiry()) === first;)
        await new Promise((go) => setTimeout(go, 50));
      await rig.presentd.sessions.endTurn({ turn: name, outcome: Outcome.CANCELLED });
      await never();
    });
    await assert.rejects(turn, RunLostError);
    assert.deepEqual(await linesOf(session), ['RUN_STARTED', 'CANCELLED']);
  });

  test('answers through a restart, once, though its preview is gone', async (t) => {
    const session = rig.session();
    const watcher = await watcherOf(t, session);
    await session.turn({}, async (turn) => {
      const call = turn.modelCall();
      call.text('North');
      await watcher.until(() => bubbles(watcher) === 'North');
      // The write is on its way, and unanswered, when the daemon dies.
      rig.daemon.signal('SIGSTOP');
      const published = turn.publish(response('First.'));
      await new Promise(setImmediate);
      await rig.daemon.stop();
      call.text(' it is.');
      const finished = call.finish();
      await rig.daemon.start();
      await Promise.all([published, finished]);
      await Promise.all([rig.daemon.restart('SIGTERM'), turn.publish(response('Second.'))]);
    });
    const lines = [
      'RUN_STARTED',
      'RESPONSE First.',
      'ANSWER North it is.',
      'RESPONSE Second.',
      'COMPLETED',
    ];
    assert.deepEqual(await linesOf(session), lines);
    await watcher.until(() => watcher.entries.length >= lines.length);
    assert.deepEqual(watcher.entries, await entriesOf(session));
    assert.deepEqual(watcher.updates.find(({ connected }) => !connected).drafts, []);
  });

  test('gives a refusal for half a surrogate pair, and stores text with a mark in its place', async () => {
    const session = rig.session();
    await session.turn({}, async (turn) => {
      for (const content of [
        response('\ud83d'),
        JSON.stringify(response('X')).replace('X', '\ud83d'),
      ]) {
        const { accepted, violations } = await turn.publish(content);
        assert.equal(accepted, false);
        assert.match(violations[0].message, /half a surrogate pair/);
      }
      await turn.answer('a\udc00b');
    });
    assert.equal((await linesOf(session))[1], 'ANSWER a\ufffdb');
  });

  test('keeps the text of a cut model call until another shows text or finishes', async () => {
    const again = new Error('Again.');
    const tool = { id: 'a', name: 'PresentResponse', arguments: JSON.stringify(response('One.')) };
    for (const [retry, ...lines] of [
      [(call) => (call.text('North.'), call.finish()), 'ANSWER North.', 'COMPLETED'],
      [(call) => (call.tool(tool), call.finish()), 'RESPONSE One.', 'COMPLETED'],
      [(call) => call.finish(), 'COMPLETED'],
      [(call) => (call.text('Nor'), call.cut(again)), 'PARTIAL_ANSWER Nor', 'FAILED Again.'],
      [(call) => call.cut(again), 'PARTIAL_ANSWER Sou', 'FAILED Again.'],
      [
        (call) => (call.text('\n'), call.tool(tool), call.cut(again)),
        'PARTIAL_ANSWER Sou',
        'FAILED Again.',
      ],
    ]) {
      const session = rig.session();
      const turn = session.turn({}, (open) => {
        const first = open.modelCall();
        first.text('Sou');
        first.cut(new Error('Reset.'));
        return retry(open.modelCall());
      });
      await Promise.allSettled([turn]);
      assert.deepEqual((await linesOf(session)).slice(1), lines);
    }
  });

  test('keeps calls apart on a server that has no indexes, or splits and repeats names', async () => {
    const session = rig.session();
    await session.turn({}, async (turn) => {
      const call = turn.modelCall({ showText: false });
      call.text('Not for the reader.');
      const json = JSON.stringify(response('One.'));
      call.tool({ id: 'a', name: 'Present', arguments: json.slice(0, 5) });
      call.tool({ name: 'Response' });
      call.tool({ name: 'PresentResponse', arguments: json.slice(5) });
      call.tool({ id: 'b', name: 'PresentResponse', arguments: JSON.stringify(response('Two.')) });
      await call.finish();
    });
    assert.deepEqual((await linesOf(session)).slice(1), [
      'RESPONSE One.',
      'RESPONSE Two.',
      'COMPLETED',
    ]);
  });
});

describe('an episode', () => {
  const rig = sharedDaemon();

  test("commits its state with the model's answer, which is a draft until then", async (t) => {
    const person = rig.person();
    const watcher = await watcherOf(t, person);
    await person.episode({ inputText: 'Rent?' }, async (episode) => {
      assert.equal(episode.state, undefined);
      await episode.reply('Checking.');
      await episode.publish(response('€4,200.'));
      const call = episode.modelCall();
      call.text('It rises in May.');
      await call.finish();
      await episode.think('Done.');
      await episode.reply('Nearly.');
      await watcher.until(() => watcher.entries.length === 4);
      assert.equal(bubbles(watcher), 'It rises in May.');
      await episode.commit({ state: { rent: 4200 } });
    });
    assert.deepEqual((await linesOf(person)).slice(-2), ['ANSWER It rises in May.', 'COMPLETED']);
    await person.episode({}, (episode) => {
      assert.deepEqual([episode.state, episode.stateVersion], [{ rent: 4200 }, 1n]);
      return episode.commit();
    });
  });

  test('fails if its callback returns without a commit', async () => {
    const person = rig.person();
    await assert.rejects(
      person.episode({}, () => {}),
      /without a commit/,
    );
    assert.match((await linesOf(person)).at(-1), /^FAILED .*without a commit/);
  });

  test('does not commit past a lost write, or past a cut model call without a reply', async () => {
    const person = rig.person();
    const cut = (episode) => episode.modelCall().cut(new Error('Reset.'));
    for (const [lose, commit, last] of [
      [(episode) => void episode.think(tooLong), { reply: 'Yes.' }, /^FAILED \[invalid_argument/],
      [cut, {}, /^FAILED Reset/],
      [cut, { reply: 'Sorry.' }, /^COMPLETED/],
    ]) {
      await Promise.allSettled([person.episode({}, (open) => (lose(open), open.commit(commit)))]);
      assert.match((await linesOf(person)).at(-1), last);
    }
  });

  test('can commit again after another has changed the state', async () => {
    const person = rig.person();
    await person.episode({}, async (episode) => {
      await person.episode({}, (other) => other.commit({ state: 1 }));
      await assert.rejects(episode.commit({ state: 10 }), { code: Code.Aborted });
      await episode.refresh();
      await episode.commit({ state: episode.state + 10 });
    });
    assert.equal(
      (await rig.presentd.persons.getPerson({ name: person.name })).person.stateJson,
      '11',
    );
  });

  test('keeps the text that was seen when it is cancelled or fails', async () => {
    for (const outcome of ['CANCELLED', 'FAILED']) {
      const person = rig.person();
      const stop = new AbortController();
      const episode = person.episode({ signal: stop.signal }, (open) => {
        open.modelCall().text('It rises');
        if (outcome === 'FAILED') throw new Error('Why.');
        stop.abort(new Error('Why.'));
      });
      await assert.rejects(episode, /Why/);
      assert.deepEqual((await linesOf(person)).slice(1), [
        'PARTIAL_ANSWER It rises',
        `${outcome} Why.`,
      ]);
    }
  });

  test('renews its lease, and signals when it is fenced', async () => {
    const person = rig.person();
    let signal;
    const episode = person.episode({ worker: 'w', leaseMs: 6000 }, async (open) => {
      const { name } = open;
      const expiry = async () =>
        timestampMs((await rig.presentd.persons.getEpisode({ name })).episode.expireTime);
      for (const first = await expiry(); (await expiry()) === first;)
        await new Promise((go) => setTimeout(go, 50));
      signal = open.signal;
      await rig.presentd.persons.startEpisode({ episode: name, worker: 'w' });
      await never();
    });
    await assert.rejects(
      episode,
      (error) => error instanceof RunLostError && error.cause.code === Code.FailedPrecondition,
    );
    assert.ok(signal.reason instanceof RunLostError);
    assert.deepEqual(await linesOf(person), ['RUN_STARTED']);
  });

  test('signals a lapsed lease while the daemon does not answer', async (t) => {
    t.after(() => rig.daemon.signal('SIGCONT'));
    const episode = rig.person().episode({ leaseMs: 1000 }, ({ signal }) => {
      rig.daemon.signal('SIGSTOP');
      return once(signal, 'abort');
    });
    await assert.rejects(episode, /could not be renewed in time/);
  });
});
