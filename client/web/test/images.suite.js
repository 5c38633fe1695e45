import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { assertAccessible, picture } from './harness.js';
import { importSource } from './source.js';
import { answerOf, boxesOf, openStage } from './stage.js';

const image = (url) => ({ type: 'image', url, alt: 'The yard', caption: 'In winter' });
const card = (more) => ({ title: 'Sunny, Lakers win', text: 'Text', ...more });
const urls = (requests) => requests.map((request) => request.url());

describe('images', () => {
  test('load by themselves with no referrer, in a slot that does not move, and honour fit', async (t) => {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    const { page, show, outside } = await openStage(t, {
      respond: (route) => released.then(() => route.fulfill(picture(300, 1200))),
    });
    const items = [undefined, 'cover', 'contain'].map((fit) =>
      card({ image: { url: `https://example.org/${fit}`, alt: `A ${fit}`, fit } }),
    );
    await show(answerOf(image('https://example.org/yard'), { type: 'cards', items }));
    const slots = () =>
      boxesOf(page.locator('present-picture, [part=actions]')).then((boxes) =>
        boxes.map(({ top, height }) => [top, height]),
      );
    const before = await slots();
    assert.ok(before.every(([, height]) => height > 0));
    release();
    await page.locator('img.loaded').nth(3).waitFor();
    assert.deepEqual(await slots(), before);
    assert.deepEqual(
      await Promise.all(outside.map((request) => request.headerValue('referer').then(Boolean))),
      Array(4).fill(false),
    );
    assert.deepEqual(
      await page
        .locator('img')
        .evaluateAll((all) => all.map((img) => [img.alt, getComputedStyle(img).objectFit])),
      [
        ['The yard', 'scale-down'],
        ['A undefined', 'cover'],
        ['A cover', 'cover'],
        ['A contain', 'contain'],
      ],
    );
  });

  test('are never invented', async (t) => {
    const { page, show, outside } = await openStage(t);
    await show(
      answerOf(
        { type: 'cards', items: [card()] },
        { type: 'metrics', items: [{ label: 'Weather', value: 'Rain' }] },
      ),
    );
    assert.equal(
      await page.locator('present-block').locator('img, svg, present-picture').count(),
      0,
    );
    assert.deepEqual(outside, []);
  });

  test('keep their description when they fail, retry when asked, and expand', async (t) => {
    let up = false;
    const { page, show, outside } = await openStage(t, {
      respond: (route) => (up ? route.fulfill(picture(1600, 1000)) : route.abort()),
    });
    await show(answerOf(image('https://example.org/yard')));
    await page.getByText('The image did not load').waitFor();
    assert.ok(await page.getByText('The yard').isVisible());
    await assertAccessible(page);
    assert.equal(outside.length, 1);
    up = true;
    await page.getByRole('button', { name: 'Retry' }).press('Enter');
    const expand = page.getByRole('button', { name: 'Expand image: The yard' });
    await expand.waitFor();

    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    const dialog = page.getByRole('dialog', { name: 'The yard' });
    assert.ok((await dialog.locator('img').boundingBox()).height > 700);
    assert.equal(await dialog.locator('img').getAttribute('referrerpolicy'), 'no-referrer');
    await assertAccessible(page);
    await page.keyboard.press('Escape');
    await dialog.waitFor({ state: 'detached' });
    assert.ok(await expand.evaluate((button) => button.matches(':focus')));
    await expand.click();
    await dialog.getByRole('button', { name: 'Close' }).click();
    await dialog.waitFor({ state: 'detached' });
  });

  test('show their host and wait for a click if held, private or unlisted', async (t) => {
    const { page, element, show, outside } = await openStage(t, { width: 320 });
    const load = page.getByRole('button', { name: 'Load image' });
    const secret = 'https://pictures.example.org/a?q=private';
    await show(
      answerOf(image(secret), {
        type: 'cards',
        items: [card({ image: { url: `${secret}2`, alt: 'B' } })],
      }),
      { holdImages: true },
    );
    assert.deepEqual(
      await page.locator('.host bdi').allTextContents(),
      Array(2).fill('pictures.example.org'),
    );
    await assertAccessible(page);
    assert.deepEqual(outside, []);
    await load.first().click();
    await page.locator('img.loaded').waitFor();
    assert.deepEqual(urls(outside.splice(0)), [secret]);

    // The click was for that URL alone.
    await show(answerOf(image(`${secret}3`)));
    assert.equal(await load.count(), 1);

    const own = [];
    page.on('request', (request) => request.url().endsWith('/own.png') && own.push(request));
    await show(answerOf(image(new URL('own.png', page.url()).href)), { holdImages: false });
    assert.equal(await load.count(), 1);

    await element.evaluate((response) =>
      response.setAttribute('image-hosts', 'example.net, cdn.example.org'),
    );
    await show(answerOf(image(secret), image('https://cdn.example.org/listed')));
    await page.locator('img.loaded').waitFor();
    assert.deepEqual(
      [await load.count(), urls(outside), own],
      [1, ['https://cdn.example.org/listed'], []],
    );
  });

  test('tell private and listed hosts however they are spelt', async () => {
    const { isHeld } = await importSource('blocks/image-policy.ts');
    const held = (host, hosts = []) => isHeld(new URL(`http://${host}/`), { hold: false, hosts });
    const closed = `localhost LOCALHOST. a.localhost nas printer.local db.internal 127.0.0.1 127.1 2130706433 0x7f.1 0.0.0.0 10.1.2.3
      172.16.0.1 172.31.0.1 192.168.1.1:8080 169.254.1.1 100.64.0.1 [::1] [::] [fd00::1] [fe80::1] [::ffff:10.0.0.1]`;
    for (const host of closed.split(/\s+/)) assert.ok(held(host) && held(host, [host]), host);
    for (const host of [
      'example.org',
      'local.example.org',
      '10.example.org',
      '172.32.0.1',
      '192.0.2.1',
      '[2001:db8::1]',
    ])
      assert.ok(!held(host), host);

    const hosts = [
      'Example.org',
      '*.cdn.example',
      'https://bücher.example/',
      'port.example:8080',
      'not a host',
    ];
    for (const host of [
      'example.org',
      'example.org.',
      'a.b.cdn.example',
      'xn--bcher-kva.example',
      'port.example:8080',
    ])
      assert.ok(!held(host, hosts), host);
    for (const host of [
      'a.example.org',
      'example.org.example',
      'cdn.example',
      'notcdn.example',
      'port.example',
    ])
      assert.ok(held(host, hosts), host);
  });
});
