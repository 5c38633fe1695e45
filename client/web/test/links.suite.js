import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { assertAccessible, buildDir, serve } from './harness.js';
import { answerOf, openStage } from './stage.js';

const response = answerOf(
  { type: 'link', url: 'https://example.org/report', text: 'Report' },
  { type: 'cards', items: [{ title: 'Card', text: 'Text', url: 'https://example.org/card' }] },
  { type: 'markdown', text: '[Prose](https://example.org/prose)' },
  {
    type: 'map',
    embed: { provider: 'openstreetmap' },
    points: [{ label: 'Civic Center', latitude: 37.7793, longitude: -122.4193 }],
  },
);

/** A page on a server of the test's own: a new tab's first request can get ahead of interception. */
const site = async () => `${await serve(buildDir, { '/site.html': 'A site' })}/site.html`;

/** Makes the page an owner with an in-app browser, which lists what it was asked to open. */
function handleLinks(page) {
  return page.evaluate(() => {
    window.opened = [];
    document.addEventListener('present-link', (event) => {
      event.preventDefault();
      window.opened.push(event.detail.url);
    });
  });
}

describe('links', () => {
  test('an ordinary click or Enter goes to the owner’s in-app browser', async (t) => {
    const { page, context, show } = await openStage(t);
    await handleLinks(page);
    await show(response);
    for (const name of ['Report', 'Card', 'OpenStreetMap', 'Directions in Google Maps']) {
      await page.getByRole('link', { name, exact: true }).click();
    }
    await page.getByRole('link', { name: 'Prose' }).press('Enter');
    assert.deepEqual(await page.evaluate(() => window.opened), [
      'https://example.org/report',
      'https://example.org/card',
      'https://www.openstreetmap.org/?mlat=37.7793&mlon=-122.4193',
      'https://www.google.com/maps/dir/?api=1&destination=37.7793,-122.4193',
      'https://example.org/prose',
    ]);
    const pairs = await page
      .locator('.link')
      .evaluateAll((links) => links.map(({ children: [link, tab] }) => link.href === tab.href));
    assert.deepEqual(pairs, Array(5).fill(true));
    assert.equal(await page.getByRole('alert').count(), 0);
    assert.equal(context.pages().length, 1);
  });

  test('the ↗, a modifier click and a middle click open a tab, with no referrer or opener', async (t) => {
    const { page, context, show } = await openStage(t);
    await handleLinks(page);
    const url = await site();
    await show(answerOf({ ...response.blocks[0], url }));
    const link = page.getByRole('link', { name: 'Report' });
    for (const click of [
      () => page.getByRole('link', { name: `Open ${new URL(url).host} in a new tab` }).click(),
      () => link.click({ modifiers: ['ControlOrMeta'] }),
      () => link.click({ button: 'middle' }),
    ]) {
      const [tab] = await Promise.all([context.waitForEvent('page'), click()]);
      await tab.waitForURL(url);
      assert.deepEqual(await tab.evaluate(() => [document.referrer, window.opener]), ['', null]);
      await tab.close();
    }
    assert.deepEqual(await page.evaluate(() => window.opened), []);
  });

  test('without an in-app browser, a click shows a notice and opens no tab', async (t) => {
    const { page, context, show, outside } = await openStage(t, { width: 320 });
    const url = await site();
    await show(answerOf({ type: 'cards', items: [{ title: 'Card', text: 'Text', url }] }));
    const link = page.getByRole('link', { name: 'Card' });
    await link.click();
    const notice = page.getByRole('alert');
    assert.match(await notice.innerText(), /No in-app browser is available here/);
    const { x, width } = await notice.boundingBox();
    assert.ok(x >= 0 && x + width <= 320);
    await assertAccessible(page);
    assert.deepEqual([context.pages().length, outside], [1, []]);
    await page.keyboard.press('Escape');
    await notice.waitFor({ state: 'detached' });

    await link.press('Enter');
    await page.keyboard.press('Tab');
    const [tab] = await Promise.all([context.waitForEvent('page'), page.keyboard.press('Enter')]);
    await tab.waitForURL(url);
  });
});
