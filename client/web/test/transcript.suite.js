// <present-transcript>: runs, drafts, the reader's place, and connections.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Kind, Outcome } from '@presentd/sdk';
import { Engine } from './engine.js';
import { assertAccessible } from './harness.js';
import { demo } from './samples.js';
import { daemon, frames, miss, newSession, openHost, openViewer, see, topOf } from './visit.js';

const prose = (summary, text, phase = 'final') => ({
  summary,
  phase,
  blocks: [{ type: 'markdown', text }],
});
// Each correction of a scroll position rounds to a whole pixel.
const near = (actual, expected) =>
  assert.ok(Math.abs(actual - expected) < 2, `${actual} is not ${expected}`);

async function longSession(turns) {
  const session = newSession();
  for (let n = 1; n <= turns; n++) await daemon.exchange(session, `Question ${n}`, `Answer ${n}`);
  return session;
}

describe('runs', () => {
  test('a text answer is safe Markdown with no frame, and the user’s text stays as typed', async (t) => {
    const session = newSession();
    await daemon.exchange(
      session,
      'Is **this** bold?',
      'It is **now**. <b>Not this.</b> ![pixel](https://outside.test/p.png)',
    );
    const { transcript, outside } = await openViewer(t, session);
    await see(transcript.locator('.bubble'), 'Is **this** bold?');
    await see(transcript.locator('strong'), 'now');
    await transcript.getByText('<b>Not this.</b>').waitFor();
    const frame = await transcript
      .locator('present-markdown')
      .evaluate((node) =>
        [node, node.parentElement]
          .map(getComputedStyle)
          .flatMap((style) => [style.borderTopWidth, style.backgroundColor]),
      );
    assert.deepEqual(new Set(frame), new Set(['0px', 'rgba(0, 0, 0, 0)']));
    assert.deepEqual(outside, []);
  });

  test('progress is marked as partial and folds once a final response arrives, which ends nothing', async (t) => {
    const session = newSession();
    const turn = await daemon.turn(session, 'Which depot?');
    await turn.publish(prose('One route is measured.', 'North is 12 km.', 'progress'));
    const { transcript } = await openViewer(t, session);
    await see(transcript, 'Partial result');
    await see(transcript, 'North is 12 km.');
    await turn.publish(prose('North is closer.', 'South is 31 km.'));
    await see(transcript, 'South is 31 km.');
    await miss(transcript, 'North is 12 km.');
    await see(transcript, 'Working…');
    await transcript.locator('summary', { hasText: 'Partial result' }).click();
    await turn.end();
    await miss(transcript, 'Working…');
    await see(transcript, 'North is 12 km.');
  });

  test('a partial answer is marked if its run ends with no answer after it', async (t) => {
    const session = newSession();
    for (const goOn of [
      () => {},
      (turn) => turn.publish(prose('So far.', 'One route.', 'progress')),
      (turn) => turn.say('Go north.'),
      (turn) => turn.publish(prose('North.', 'It is closer.')),
    ]) {
      const turn = await daemon.turn(session, 'Which?');
      await turn.say('Go nor', { kind: Kind.PARTIAL_ANSWER });
      await goOn(turn);
      await turn.end();
    }
    const { transcript } = await openViewer(t, session, { height: 1400 });
    await see(transcript, 'It is closer.');
    const runs = await transcript.locator('article').all();
    assert.deepEqual(
      await Promise.all(runs.map((run) => run.getByText('Partial answer').count())),
      [1, 1, 0, 0],
    );
  });

  test('a cancelled, failed or interrupted run keeps its content and says how it ended', async (t) => {
    const session = newSession();
    const ends = {
      Cancelled: Outcome.CANCELLED,
      Failed: Outcome.FAILED,
      Interrupted: Outcome.INTERRUPTED,
    };
    for (const [word, outcome] of Object.entries(ends)) {
      const turn = await daemon.turn(session, 'Go on');
      await turn.publish(prose('So far.', `Kept when ${word}`, 'progress'));
      await turn.end(outcome, `Why it was ${word}`);
    }
    const { page, transcript } = await openViewer(t, session, { height: 1200 });
    for (const [index, word] of Object.keys(ends).entries()) {
      for (const text of [`Kept when ${word}`, word, `Why it was ${word}`])
        await see(transcript.locator('article').nth(index), text);
    }
    await assertAccessible(page);
  });

  test('an episode’s replies are one group, also when episodes overlap', async (t) => {
    const { persons } = daemon.api;
    const episode = 'persons/ada/episodes/slow';
    const { leaseToken } = await persons.startEpisode({ episode, worker: 'w', inputText: 'Rent?' });
    const reply = (text, kind) =>
      persons.propose({ episode, leaseToken, requestId: text, reply: text, next: { kind } });
    await reply('Checking.', { case: 'boolValue', value: true });
    await daemon.episode('persons/ada/episodes/quick', 'Time?', ['Looking.', 'Noon.']);
    await reply('It rises in May.', { case: 'nullValue', value: 0 });
    const { transcript } = await openViewer(t, 'persons/ada');
    await see(transcript, 'It rises in May.');
    const groups = await transcript.getByRole('group', { name: 'ada' }).all();
    const replies = await Promise.all(
      groups.map((group) => group.locator('present-markdown p').allInnerTexts()),
    );
    assert.deepEqual(replies, [
      ['Checking.', 'It rises in May.'],
      ['Looking.', 'Noon.'],
    ]);
  });

  test('a replaced turn and those after it leave the main view, and are marked in the full one', async (t) => {
    const session = newSession();
    await daemon.exchange(session, 'First', 'Stays');
    const edited = await daemon.exchange(session, 'Second', 'Goes');
    await daemon.exchange(session, 'Third', 'Goes too');
    const { transcript } = await openViewer(t, session);
    await see(transcript, 'Goes too');
    await daemon.turn(session, 'Second, edited', { replaces: edited.name });
    await see(transcript, 'Second, edited');
    assert.deepEqual(await transcript.locator('.bubble').allInnerTexts(), [
      'First',
      'Second, edited',
    ]);
    await transcript.getByRole('switch', { name: 'Show reasoning' }).click();
    await see(transcript, 'Goes too');
    assert.equal(await transcript.getByText('Replaced by a later turn').count(), 2);
  });

  test('an entry’s hold_images makes its image wait for a click', async (t) => {
    const session = newSession();
    const turn = await daemon.turn(session, 'Show me');
    const image = (name) => ({
      summary: name,
      blocks: [{ type: 'image', url: `https://outside.test/${name}.png`, alt: name }],
    });
    await turn.publish(image('held'), { holdImages: true });
    await turn.publish(image('free'));
    const { page, transcript, outside } = await openViewer(t, session, { height: 1400 });
    await transcript.locator('img[src$="free.png"]').evaluate((node) => node.decode());
    await frames(page);
    assert.deepEqual(
      outside.map((request) => request.url()),
      ['https://outside.test/free.png'],
    );
  });
});

describe('drafts', () => {
  test('a response grows, and becomes the published one in the same place and element', async (t) => {
    const session = await longSession(6);
    const turn = await daemon.turn(session, 'Compare them');
    const { page, transcript, outside } = await openViewer(t, session);
    const blocks = [
      { type: 'markdown', text: 'See [the list](https://outside.test/list). It is short.' },
      {
        type: 'table',
        columns: ['Depot', 'km'],
        rows: [
          ['North', '12'],
          ['South', '31'],
        ],
      },
    ];
    const response = { title: 'Depots', summary: 'North is closer.', blocks };
    const text = JSON.stringify(response);
    const cut = text.indexOf('["South"');
    const model = await turn.model();
    model.arguments(text.slice(0, cut));
    await see(transcript, 'North');
    await see(transcript, 'Writing…');
    assert.equal(await transcript.getByRole('link').count(), 0);
    model.arguments(text.slice(cut));
    await model.end();
    await see(transcript, 'South');
    await assertAccessible(page);

    const element = await transcript.locator('present-response').elementHandle();
    const cell = transcript.getByText('South', { exact: true });
    const before = await topOf(cell);
    await turn.publish(response, { callId: 'call' });
    await transcript.getByRole('link', { name: 'the list' }).waitFor();
    near(await topOf(cell), before);
    await turn.end();
    await miss(transcript, 'Working…');
    near(await topOf(cell), before);
    assert.ok(
      await transcript.locator('present-response').evaluate((node, old) => node === old, element),
    );
    assert.deepEqual(outside, []);
  });

  test('the end stays in view while blocks of every type grow, load their code and redraw', async (t) => {
    const session = newSession();
    const turn = await daemon.turn(session, 'Where?');
    const { page, transcript } = await openViewer(t, session, { height: 500 });
    await see(transcript, 'Working…');
    const model = await turn.model();
    for (const piece of JSON.stringify(demo).match(/.{1,60}/g)) {
      model.arguments(piece);
      await frames(page);
    }
    await see(transcript, 'The cost model behind these figures');
    assert.ok((await topOf(transcript.getByText('Writing…'))) < 500);
  });

  test('text becomes its answer once, an id can be used again, and a failed call’s draft goes', async (t) => {
    const session = newSession();
    const turn = await daemon.turn(session, 'Tell me');
    const { transcript } = await openViewer(t, session);
    const first = await turn.model();
    first.text('Let me **look**.');
    await first.end();
    await see(transcript, 'look');
    await turn.say('Let me **look**.', { kind: Kind.PARTIAL_ANSWER, draftId: 'text' });
    const second = await turn.model();
    second.text('A false start');
    await see(transcript, 'A false start');
    assert.deepEqual(await transcript.locator('present-markdown p').allInnerTexts(), [
      'Let me look.',
      'A false start',
    ]);
    await second.end(true);
    await miss(transcript, 'A false start');
    await see(transcript, 'look');
  });

  test('a reload and a daemon restart in the middle of an answer lose and repeat nothing', async (t) => {
    const own = await new Engine().start();
    t.after(() => own.close());
    const turn = await own.turn('sessions/s', 'Tell me');
    await turn.say('Part one.', { kind: Kind.PARTIAL_ANSWER });
    const { page, transcript } = await openViewer(t, 'sessions/s', { on: own });
    const model = await turn.model();
    model.text('Part two');
    await see(transcript, 'Part two');
    await page.reload();
    await see(transcript, 'Part two');
    model.text(' goes on');
    await see(transcript, 'Part two goes on');

    await own.stop();
    await see(transcript.locator('.stage'), 'Reconnecting…');
    await own.start();
    await miss(transcript, 'Part two goes on');
    (await turn.model()).text('Part two again');
    await see(transcript, 'Part two again');
    await turn.say('Part two again, whole.', { draftId: 'text' });
    await turn.end();
    await miss(transcript, /Working…|Writing…|Reconnecting…/);
    assert.deepEqual(await transcript.locator('present-markdown p').allInnerTexts(), [
      'Part one.',
      'Part two again, whole.',
    ]);
  });
});

describe('the reader’s place', () => {
  test('it opens at the end, and older entries load on scroll without moving what is shown', async (t) => {
    const session = await longSession(45);
    const { page, transcript } = await openViewer(t, session);
    await see(transcript, 'Answer 45');
    assert.ok((await topOf(transcript.getByText('Answer 45'))) < 800);
    assert.ok((await transcript.locator('article').count()) < 25);
    await page.waitForFunction(
      (log) => log.scrollTop >= 800,
      await transcript.locator('.log').elementHandle(),
    );

    const oldest = () => transcript.locator('.bubble').first().innerText();
    for (let shown = await oldest(); shown !== 'Question 1'; shown = await oldest()) {
      const { top, count } = await transcript.locator('.log').evaluate((log) => {
        log.scrollTop = 0;
        return {
          top: log.querySelector('.bubble').getBoundingClientRect().y,
          count: log.querySelectorAll('.bubble').length,
        };
      });
      await transcript.locator('.bubble').nth(count).waitFor();
      await page.waitForFunction(
        (log) => log.scrollTop >= 800 || !log.querySelector('.more'),
        await transcript.locator('.log').elementHandle(),
      );
      near(await topOf(transcript.locator('.bubble').nth(-count)), top);
    }
    assert.deepEqual(
      await transcript.locator('.bubble').allInnerTexts(),
      Array.from({ length: 45 }, (_, n) => `Question ${n + 1}`),
    );
  });

  test('a long answer is shown in parts, and the next part moves nothing', async (t) => {
    const session = newSession();
    const lines = Array.from({ length: 700 }, (_, n) => `Line ${n} ${'of text '.repeat(11)}end`);
    await daemon.exchange(session, 'Write at length', lines.join('\n\n'));
    const { transcript } = await openViewer(t, session);
    const shown = transcript.locator('present-markdown p');
    const more = transcript.getByRole('button', { name: /^Show more \(\d+% shown\)$/ });
    await more.waitFor();
    const first = await shown.allTextContents();
    assert.ok(first.length > 100 && first.length < lines.length / 2, `${first.length} lines`);
    assert.deepEqual(first, lines.slice(0, first.length));

    const last = shown.nth(first.length - 1);
    const top = await topOf(last);
    await more.click();
    await see(transcript, lines[first.length]);
    near(await topOf(last), top);
    await more.click();
    await more.waitFor({ state: 'detached' });
    assert.deepEqual(await shown.allTextContents(), lines);
  });

  test('news is followed at the end, and moves nothing for a reader further up; nor do a change of view and a reload', async (t) => {
    const session = newSession();
    for (let n = 1; n <= 12; n++) {
      const turn = await daemon.turn(session, `Question ${n}`);
      await turn.say(`Thought ${n}`, { kind: Kind.THOUGHT });
      await turn.say(`Answer ${n}`);
      await turn.end();
    }
    const { page, transcript } = await openViewer(t, session);
    await see(transcript, 'Answer 12');
    await daemon.exchange(session, 'Next', `${'A line.\n\n'.repeat(30)}The followed end`);
    const log = transcript.locator('.log');
    await see(log, 'The followed end');
    assert.ok((await topOf(log.getByText('The followed end'))) < 800);

    const mark = log.getByText('Question 11');
    await mark.evaluate((node) => node.scrollIntoView());
    const before = await topOf(mark);
    await daemon.exchange(session, 'More', 'Unfollowed');
    await see(log, 'Unfollowed');
    near(await topOf(mark), before);
    await transcript.getByRole('switch').click();
    await see(log, 'Thought 10');
    near(await topOf(mark), before);
    await page.reload();
    await transcript.getByRole('button', { name: 'Jump to the latest' }).waitFor();
    near(await topOf(mark), before);

    await transcript.getByRole('button', { name: 'Jump to the latest' }).click();
    assert.ok((await topOf(log.getByText('Unfollowed'))) < 800);
  });
});

describe('a host’s page', () => {
  test('it is asked for a fresh token when one stops working', async (t) => {
    const name = newSession();
    const turn = await daemon.turn(name, 'Hello');
    const asked = [];
    const tokens = [await daemon.reader(name), await daemon.reader(name)];
    const { transcript } = await openHost(
      t,
      { name },
      (request) => tokens[asked.push(request) - 1].secret,
    );
    await turn.say('Before');
    await see(transcript, 'Before');
    await daemon.api.admin.revokeToken({ id: tokens[0].token.id });
    await turn.say('After');
    await see(transcript, 'After');
    assert.deepEqual(asked, [{ expired: false }, { expired: true }]);
  });

  test('a token without the full view gets the main one and no toggle; one for another Session gets nothing', async (t) => {
    const name = newSession();
    await daemon.exchange(name, 'Hello', 'Hi');
    const { secret } = await daemon.reader(name, { fullView: false });
    const { transcript } = await openHost(t, { name, view: 'full' }, () => secret);
    await see(transcript, 'Hi');
    assert.equal(await transcript.getByRole('switch').count(), 0);
    await transcript.evaluate((node) => (node.name = 'sessions/other'));
    await see(transcript, 'Your access does not reach this conversation.');
    await miss(transcript, 'Hello');
  });

  test('a cleared or refused token ends the watch, and takes away what was shown', async (t) => {
    const name = newSession();
    const turn = await daemon.turn(name, 'A secret');
    const { page, transcript } = await openHost(t, { name });
    const setToken = (token) => transcript.evaluate((node, to) => void (node.token = to), token);
    const watches = new Set();
    page.on('request', (call) => call.url().endsWith('/Watch') && watches.add(call));
    page.on('requestfailed', (call) => watches.delete(call));
    await see(transcript, 'A secret');
    const elsewhere = (await daemon.reader(newSession())).secret;
    for (const [index, token] of [undefined, '', 'wrong', 'not one', elsewhere].entries()) {
      const watching = page.waitForResponse((reply) => reply.url().endsWith('/Watch'));
      await setToken((await daemon.reader(name)).secret);
      await watching;
      await turn.say(`Live ${index}`);
      await see(transcript.locator('.log'), `Live ${index}`);
      await setToken(token);
      await miss(transcript, 'A secret');
      assert.equal(await transcript.getByText(/Live/).count(), 0);
      while (watches.size > 0) await page.waitForEvent('requestfailed');
    }
  });

  test('it waits for a Session to begin, and empties when that is deleted', async (t) => {
    const name = newSession();
    const { transcript } = await openHost(t, { name });
    await transcript.getByText('Nothing here yet.').waitFor();
    await daemon.exchange(name, 'Hello', 'A secret');
    await see(transcript.locator('.log'), 'A secret');
    await daemon.api.sessions.deleteSession({ name });
    await see(transcript, 'This conversation has been deleted.');
    assert.equal(await transcript.getByText('A secret').count(), 0);
  });

  test('a hidden tab lets go of its watch, and shows a name that was used again afresh', async (t) => {
    const name = newSession();
    const turn = await daemon.turn(name, 'Old question');
    const { page, transcript } = await openHost(t, { name });
    await see(transcript, 'Old question');
    await turn.say('Old answer');
    await see(transcript, 'Old answer');
    const hide = (value) =>
      page.evaluate((hidden) => {
        Object.defineProperty(document, 'hidden', { value: hidden, configurable: true });
        document.dispatchEvent(new Event('visibilitychange'));
      }, value);
    const hungUp = page.waitForEvent('requestfailed', (call) => call.url().endsWith('/Watch'));
    await hide(true);
    await hungUp;
    await daemon.api.sessions.deleteSession({ name });
    await daemon.exchange(name, 'New question', 'New answer');
    await hide(false);
    await see(transcript, 'New answer');
    assert.equal(await transcript.getByText(/Old (question|answer)/).count(), 0);
  });

  test('only transcripts on the screen hold one of the browser’s six connections', async (t) => {
    const name = newSession();
    const turn = await daemon.turn(name, 'Hello');
    const { page, transcript } = await openHost(t, { name });
    await transcript.evaluate((first) => {
      for (let n = 0; n < 9; n++) {
        first.after(
          Object.assign(document.createElement(first.localName), {
            name: first.name,
            baseUrl: first.baseUrl,
            token: first.token,
          }),
        );
      }
      for (const node of first.parentElement.children) node.style.height = '100vh';
    });
    await see(transcript.last(), 'Hello');
    await turn.say('News');
    await see(transcript.first(), 'News');
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    await see(transcript.last(), 'News');
  });
});
