// <present-browser>, as the viewer gives one to each Session and each Person.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { describe, test } from 'node:test';
import { assertAccessible } from './harness.js';
import { daemon, miss, newSession, openHost, openViewer, see } from './visit.js';

const ANSWER = 'Read [the report](https://outside.test/report).';

async function session() {
  const name = newSession();
  await daemon.exchange(name, 'Sources?', ANSWER);
  return name;
}

async function person() {
  const name = `persons/${randomUUID()}`;
  await daemon.episode(`${name}/episodes/1`, 'Sources?', [ANSWER.replace('/report', '/own')]);
  return name;
}

const follow = (page) => page.getByRole('link', { name: 'the report' }).click();
const hasFocus = (locator) => locator.evaluate((node) => node.matches(':focus'));

describe('the in-app browser', () => {
  test('a click opens a sandboxed frame with no referrer and a note; only "Open in new tab" opens a tab', async (t) => {
    const { page, context, outside } = await openViewer(t, await session());
    await follow(page);
    const browser = page.getByRole('region', { name: 'In-app browser' });
    await see(browser.frameLocator('iframe'), 'First');
    assert.equal(
      await browser.locator('iframe').getAttribute('sandbox'),
      'allow-scripts allow-forms allow-same-origin',
    );
    assert.deepEqual(
      outside.map((request) => [request.url(), request.headers().referer]),
      [['https://outside.test/report', undefined]],
    );
    await browser.getByText('Some sites refuse to be embedded.').waitFor();
    assert.equal(context.pages().length, 1);
    await assertAccessible(page);

    const [tab] = await Promise.all([
      context.waitForEvent('page'),
      browser.getByRole('link', { name: 'Open in new tab' }).click(),
    ]);
    await tab.waitForURL('https://outside.test/report');
    assert.equal(await tab.evaluate(() => window.opener), null);
  });

  test('a framed page can neither open a tab nor take the viewer’s place', async (t) => {
    const body =
      '<a href="/top" target="_top">Top</a> <a href="/tab" target="_blank">Tab</a> <a href="/next">Next</a>';
    const respond = (route) =>
      route.fulfill({
        contentType: 'text/html',
        body: route.request().url().endsWith('/next') ? 'Arrived' : body,
      });
    const { page, context, outside } = await openViewer(t, await session(), { respond });
    await follow(page);
    for (const name of ['Top', 'Tab', 'Next'])
      await page.frameLocator('iframe').getByText(name).click();
    await see(page.frameLocator('iframe'), 'Arrived');
    assert.deepEqual(
      outside.map((request) => new URL(request.url()).pathname),
      ['/report', '/next'],
    );
    assert.equal(context.pages().length, 1);
  });

  test('a site that refuses embedding is not fetched another way, and the ways out remain', async (t) => {
    const respond = (route) =>
      route.fulfill({
        headers: { 'x-frame-options': 'DENY' },
        contentType: 'text/html',
        body: 'Private',
      });
    const { page, context, outside } = await openViewer(t, await session(), { respond });
    await Promise.all([
      page.waitForEvent('console', (message) => /X-Frame-Options/.test(message.text())),
      follow(page),
    ]);
    await page.getByRole('link', { name: 'Open in new tab' }).waitFor();
    await page.getByRole('button', { name: 'Close browser' }).click();
    await miss(page, 'Some sites refuse');
    assert.deepEqual([outside.length, context.pages().length], [1, 1]);
  });

  test('a Session and a Person each own theirs', async (t) => {
    const [first, second, third] = [await session(), await person(), await session()];
    const { page } = await openViewer(t, first);
    const go = async (name) => {
      await page.evaluate((hash) => (location.hash = hash), `#/${name}`);
      await page.locator(`article[data-run^="${name}/"]`).waitFor();
      return page.locator('iframe').evaluateAll((frames) => frames.map((frame) => frame.src));
    };
    await follow(page);
    assert.deepEqual(await go(second), []);
    await follow(page);
    await page.getByRole('region', { name: 'Reader' }).waitFor();
    assert.equal(new URL(page.url()).hash, `#/${second}`);
    assert.deepEqual(await go(third), []);
    assert.deepEqual(await go(first), ['https://outside.test/report']);
    assert.deepEqual(await go(second), ['https://outside.test/own']);
  });

  test('in the compact reader Tab and Shift+Tab enter and leave the page, and its exits are in reach', async (t) => {
    const { page } = await openViewer(t, await person(), { width: 320, height: 568 });
    await follow(page);
    const inside = (name) => page.frameLocator('iframe').getByRole('link', { name });
    const [close, lastClose] = [0, 1].map((n) =>
      page.getByRole('button', { name: 'Close reader' }).nth(n),
    );
    const back = page.getByRole('button', { name: 'Return to reader controls' });
    await inside('Last').waitFor();
    assert.ok(await hasFocus(close));
    const steps = [
      ['Tab', inside('First')],
      ['Escape', inside('First')],
      ['Shift+Tab', close],
      ['Tab', inside('First')],
      ['Tab', inside('Last')],
      ['Tab', back],
      ['Shift+Tab', inside('Last')],
      ['Tab', back],
      ['Enter', close],
    ];
    for (const [key, target] of steps) {
      await page.keyboard.press(key);
      const scope = [close, back].includes(target) ? page : page.frameLocator('iframe');
      await target.and(scope.locator(':focus')).waitFor();
    }
    for (const exit of [close, back, lastClose]) {
      const { x, y, width, height } = await exit.boundingBox();
      assert.ok(x >= 0 && x + width <= 320 && y >= 0 && y + height <= 568);
    }
    await assertAccessible(page);
    await page.keyboard.press('Escape');
    await page.getByRole('link', { name: 'the report' }).and(page.locator(':focus')).waitFor();
  });

  test('it frames only web addresses, and gives a page of the host’s own origin no way out of its sandbox', async (t) => {
    const { page } = await openHost(t, {});
    const open = (url) =>
      page.evaluate(async (address) => {
        const browser = document.body.appendChild(document.createElement('present-browser'));
        await browser.open(address);
        return (
          browser.shadowRoot.querySelector('iframe')?.sandbox.value ??
          browser.shadowRoot.querySelector('[role=alert]').textContent
        );
      }, url);
    for (const url of [
      'javascript:alert(1)',
      'data:text/html,x',
      'https://user:secret@outside.test/',
    ])
      assert.match(await open(url), /Only web addresses/);
    assert.equal(await open(new URL('/missing', page.url()).href), 'allow-scripts allow-forms');
  });
});
