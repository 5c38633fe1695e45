// The viewer, and `presentctl open`.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { promisify } from 'node:util';
import { Engine } from './engine.js';
import { assertAccessible, buildDir, newPage } from './harness.js';
import { daemon, frames, miss, newSession, openViewer, see, topOf } from './visit.js';

const presentctl = (...all) =>
  promisify(execFile)(join(buildDir, 'bin/presentctl'), ['--data-dir', daemon.dataDir, ...all]);

describe('signing in', () => {
  test('the link of presentctl open signs in, leaves the address bar, and lasts until its token ends', async (t) => {
    await daemon.exchange('sessions/a|b@c', 'An odd name', 'Found it');
    const { url, id } = JSON.parse((await presentctl('--json', 'open', 'sessions/a|b@c')).stdout);
    const { page, context, outside } = await newPage(t, { origins: [daemon.baseUrl], width: 1300 });
    const addresses = [];
    page.on('request', (request) => addresses.push(request.url().split('#')[0]));
    await page.goto(url);
    assert.equal(page.url(), `${daemon.baseUrl}/#/sessions/a%7Cb@c`);
    await see(page, 'Found it');
    await page.locator('present-finder').getByRole('link', { name: 'An odd name' }).waitFor();
    assert.equal(await page.locator('present-finder').getByRole('link').count(), 1);
    assert.ok(!addresses.join().includes(url.split('token=')[1]));

    const tab = await context.newPage();
    await tab.goto(`${daemon.baseUrl}/#/sessions/a|b@c?token=stale`);
    await see(tab, 'Found it');
    await daemon.api.admin.revokeToken({ id });
    await see(tab, 'Your link has expired or has been revoked.');
    await miss(tab, 'Found it');
    assert.deepEqual(outside, []);
  });

  test('presentctl open prints only the link, for a reader that expires', async () => {
    const { stdout, stderr } = await presentctl('open');
    assert.match(stdout, new RegExp(`^${daemon.baseUrl}/#/\\?token=[\\w-]+\n$`));
    assert.match(stderr, /Anyone with this link can read every Session and Person/);
    const token = JSON.parse(
      (await presentctl('--json', 'open', '--ttl', '5m', '--main-only', 'persons/p/episodes/e'))
        .stdout,
    );
    assert.deepEqual(
      [token.role, token.resource, token.fullView],
      ['ROLE_READER', 'persons/p', false],
    );
    assert.equal(Date.parse(token.expireTime) - Date.parse(token.createTime), 300_000);
    await assert.rejects(presentctl('open', 'demo'), /sessions/);
  });

  test('signed out, a page says how to sign in; a link then works in the same tab, until "Sign out"', async (t) => {
    const { page } = await newPage(t, { origins: [daemon.baseUrl], width: 1300 });
    await page.goto(daemon.baseUrl);
    await see(page, 'presentctl open');
    await assertAccessible(page);
    await page.goto(`${daemon.baseUrl}/#/?token=${(await daemon.reader()).secret}`);
    await see(page, 'Choose a conversation');
    assert.equal(page.url(), `${daemon.baseUrl}/#/`);
    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.reload();
    await see(page, 'Sign in with a link');
  });
});

describe('the viewer', () => {
  test('it lists Sessions and Persons as they come, shows one run, and holds images of other hosts', async (t) => {
    const own = await new Engine({ flags: ['--image-hosts', 'listed.test'] }).start();
    t.after(() => own.close());
    const { page, transcript, outside } = await openViewer(t, '', { on: own });
    await see(page, 'No Sessions yet.');
    await own.episode('persons/ada/episodes/1', 'Rent?', ['It rises.']);
    await own.exchange('sessions/s', 'Pictures', 'Which ones?');
    const turn = await own.turn('sessions/s', 'Both');
    const images = ['unlisted', 'listed'].map((host) => ({
      type: 'image',
      url: `https://${host}.test/a.png`,
      alt: host,
    }));
    await turn.publish({ summary: 'Two pictures.', blocks: images });
    await page.getByRole('link', { name: 'Pictures' }).click();
    await transcript.locator('img[src^="https://listed"]').evaluate((node) => node.decode());
    assert.deepEqual(
      outside.map((request) => request.url()),
      ['https://listed.test/a.png'],
    );
    assert.equal(await page.title(), 'Pictures · presentd');

    await page.goto(`${own.baseUrl}/#/${turn.name}`);
    await miss(transcript, 'Which ones?');
    await see(transcript, 'Two pictures.');
    await page.getByRole('button', { name: 'Persons' }).click();
    await page.getByRole('link', { name: 'ada' }).click();
    await see(transcript, 'It rises.');
    await assertAccessible(page);
  });

  test('a search hit opens far back in its transcript, from where the reader can go on', async (t) => {
    const name = newSession();
    const turn = await daemon.turn(name, 'A long story');
    for (let n = 1; n <= 260; n++)
      await turn.say(n === 70 ? 'The Needle (1+1) is here' : `Line ${n}`);
    const { page, transcript } = await openViewer(t, '');
    await page.getByRole('searchbox').fill('needle (1+1)');
    await see(page.locator('mark'), 'Needle (1+1)');
    await page.getByRole('link', { name: 'A long story' }).click();
    const found = transcript.locator('.found');
    await see(found, 'The Needle (1+1) is here');
    const top = await topOf(found);
    assert.ok(top > 50 && top < 300, `${top}`);
    await assertAccessible(page);
    assert.equal(await transcript.getByText('Line 200').count(), 0);
    const count = await transcript.locator('.item').count();
    await transcript.locator('.log').evaluate((log) => (log.scrollTop = log.scrollHeight));
    await transcript.locator('.item').nth(count).waitFor();
    await transcript.getByRole('button', { name: 'Jump to the latest' }).click();
    await see(transcript, 'Line 260');
    assert.ok((await topOf(transcript.getByText('Line 260'))) < 800);
    await page.getByRole('searchbox').fill('no such words');
    await see(page, 'Nothing found.');
  });

  test('the playground shows the drawing, the repairs and the violations of pasted arguments', async (t) => {
    const { page } = await openViewer(t, 'playground');
    await page.locator('present-response').getByText('Deliveries this quarter').waitFor();
    const paste = (text) => page.getByRole('textbox').fill(text);
    await paste(
      '{"summary": "Rent", "blocks": [{"type": "metrics", "items": [{"label": "Rent", "value": 3.10}]}]}',
    );
    await see(page.locator('present-response'), '3.10');
    await see(page.getByRole('list', { name: 'Repairs' }), '/blocks/0/items/0/value');
    await assertAccessible(page);
    await paste(
      '{"summary": "Go", "blocks": [{"type": "link", "url": "javascript:go()", "text": "Go"}]}',
    );
    await see(page, 'Refused, with 1 violation');
    await see(page.getByRole('list', { name: 'Violations' }), '/blocks/0/url');
    assert.equal(await page.locator('present-response').count(), 0);
  });

  test('it fits 320 px, in Chinese, with right-to-left text, and remembers the theme', async (t) => {
    const name = newSession();
    await daemon.exchange(name, 'أين المستودع؟', `في الشمال. ${'x'.repeat(200)}`);
    const { page, transcript } = await openViewer(t, name, {
      width: 320,
      height: 568,
      locale: 'zh-CN',
    });
    await transcript.getByRole('switch', { name: '显示推理过程' }).waitFor();
    assert.ok(await transcript.locator('.bubble').evaluate((node) => node.matches(':dir(rtl)')));
    await frames(page);
    for (const scroller of [page.locator('html'), transcript.locator('.log')]) {
      assert.equal(await scroller.evaluate((node) => node.scrollWidth - node.clientWidth), 0);
    }
    await assertAccessible(page);
    await page.getByRole('link', { name: '返回列表' }).click();
    await page.getByRole('button', { name: 'English' }).click();
    await assertAccessible(page);
    await page.getByRole('button', { name: 'Use the dark theme' }).click();
    await page.reload();
    await page.getByRole('button', { name: 'Use the light theme' }).waitFor();
    assert.equal(
      await page.locator('html').evaluate((node) => getComputedStyle(node).backgroundColor),
      'rgb(22, 24, 28)',
    );
  });
});
