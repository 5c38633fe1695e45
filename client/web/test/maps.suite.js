import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { assertAccessible } from './harness.js';
import { answerOf, assertApart, boxesOf, openStage, settle, textsOf } from './stage.js';

const civic = {
  label: 'Civic Center',
  latitude: 37.7793,
  longitude: -122.4193,
  detail: 'Not an entrance.',
};
const at = (latitude, longitude) => ({ label: `At ${latitude}`, latitude, longitude });
const map = (points, embed) => answerOf({ type: 'map', points, embed });
const openStreetMap = { provider: 'openstreetmap' };
const places = (page) => textsOf(page.getByRole('listitem'));

describe('maps', () => {
  test('without embed, a labelled sketch that fetches nothing', async (t) => {
    const { page, show, outside } = await openStage(t, { width: 320 });
    await show(map([at(-18, 178), at(-14, -172)]));
    await page
      .getByText('Coordinate sketch · Relative positions only, not a navigation map.')
      .waitFor();
    assert.deepEqual(await places(page), ['1 At -18 -18, 178', '2 At -14 -14, -172']);
    const [west, east] = await boxesOf(page.locator('.pin'));
    assert.ok(
      east.left > west.left && east.top < west.top,
      'east of the dateline is to the right, and north is up',
    );

    await show(map(Array(20).fill(civic)));
    const pins = await boxesOf(page.locator('.pin circle'));
    assert.equal(pins.length, 20);
    assertApart(pins, 2.1);
    assert.equal(await page.locator('iframe, a').count(), 0);
    assert.deepEqual(outside, []);
  });

  test('OpenStreetMap: a generated URL, an isolated frame, and one pin at a time', async (t) => {
    const { page, show, outside } = await openStage(t);
    const points = [civic, at(-16.8, 180), at(0, -179.999), at(1e-7, -1e-7), at(-85.05, 10)];
    await show(map(points, openStreetMap));
    const frame = page.locator('iframe');
    assert.deepEqual(
      await frame.evaluate((node) =>
        Object.fromEntries(
          [...node.attributes].map(({ name, value }) => [name, value.split('?')[0]]),
        ),
      ),
      {
        sandbox: 'allow-scripts allow-same-origin',
        referrerpolicy: 'no-referrer',
        tabindex: '0',
        title: 'OpenStreetMap map: Civic Center',
        src: 'https://www.openstreetmap.org/export/embed.html',
      },
    );
    const inside = page.frameLocator('iframe').getByText('First');
    await inside.waitFor();
    assert.ok(!(await outside[0].headerValue('referer')));
    await page.getByLabel('Map location').press('Tab');
    await page.waitForFunction(
      (node) => node.getRootNode().activeElement === node,
      await frame.elementHandle(),
    );

    for (const [index, { latitude, longitude }] of points.entries()) {
      await page.getByLabel('Map location').selectOption({ index });
      await settle(page);
      const query = Object.fromEntries(new URL(await frame.getAttribute('src')).searchParams);
      assert.deepEqual(Object.keys(query), ['bbox', 'layer', 'marker']);
      assert.equal(query.layer, 'mapnik');
      assert.match(`${query.bbox},${query.marker}`, /^[-\d.,]+$/);
      assert.deepEqual(query.marker.split(',').map(Number), [latitude, longitude]);
      const [west, south, east, north] = query.bbox.split(',').map(Number);
      assert.ok(
        Math.abs((west + east) / 2 - longitude) < 1e-9 &&
          Math.abs((south + north) / 2 - latitude) < 1e-9,
        query.bbox,
      );
      assert.ok(
        west < east && east - west < 0.1 && south < north && south >= -85.05113,
        query.bbox,
      );
      assert.equal((await places(page)).length, points.length);
    }
  });

  test('beyond Web Mercator, a notice with the coordinates and never another place', async (t) => {
    const { page, show, outside } = await openStage(t);
    await show(map([{ ...at(85.06, 10), detail: 'Ice camp' }, civic], openStreetMap));
    await page.getByText('OpenStreetMap does not cover this region').waitFor();
    assert.match((await places(page))[0], /^1 At 85.06 Ice camp 85.06, 10/);
    assert.deepEqual([await page.locator('iframe').count(), outside], [0, []]);
    await assertAccessible(page);
    await page.getByLabel('Map location').selectOption('2. Civic Center');
    assert.match(await page.locator('iframe').getAttribute('src'), /marker=37.7793,-122.4193$/);
  });

  test('Google: the share URL as it is, with every point listed and no chooser', async (t) => {
    const { page, show } = await openStage(t);
    const url = 'https://www.google.com/maps/embed?pb=!1m18!2sCivic%20Center+SF';
    await show(map([civic, at(89, 0)], { provider: 'google', url }));
    const frame = page.locator('iframe');
    assert.equal(await frame.getAttribute('src'), url);
    assert.equal(await frame.getAttribute('sandbox'), 'allow-scripts allow-same-origin');
    assert.equal(
      await page.getByRole('link', { name: 'Google Maps', exact: true }).getAttribute('href'),
      url,
    );
    assert.equal(await page.getByRole('combobox').count(), 0);
    assert.ok(await page.getByText('may differ from the places listed').isVisible());
    assert.match(
      (await places(page)).join(),
      /1 Civic Center Not an entrance\. 37.7793, -122.4193.*2 At 89 89, 0/,
    );
  });

  test('time out after 12 seconds, retry, and fall back to coordinates, opening no tab', async (t) => {
    let up = false;
    const { page, context, show } = await openStage(t, {
      respond: (route) => up && route.fulfill({ contentType: 'text/html', body: 'Tiles' }),
    });
    await page.clock.install({ time: 0 });
    await page.clock.pauseAt(600_000);
    const asked = page.waitForRequest(/openstreetmap/);
    await page
      .locator('present-response')
      .evaluate(
        (element, response) => void (element.response = response),
        map([civic], openStreetMap),
      );
    await asked;
    const status = page.locator('present-map-frame').getByRole('status');
    await page.clock.runFor(11_999);
    assert.equal(await status.textContent(), 'Loading OpenStreetMap…');
    await page.clock.runFor(1);
    assert.equal(await status.textContent(), 'The map did not load in time.');
    assert.equal(await page.getByRole('link').count(), 4);

    up = true;
    await page.getByRole('button', { name: 'Retry' }).click();
    await status.filter({ hasText: /^$/ }).waitFor({ state: 'attached' });
    await page.clock.runFor(20_000);
    assert.ok(await page.frameLocator('iframe').getByText('Tiles').isVisible());
    // A load event does not prove that a map is there.
    assert.ok(await page.getByRole('button', { name: 'Retry' }).isVisible());

    await page.clock.resume();
    await page.getByRole('button', { name: 'Show coordinates only' }).click();
    await show(map([civic], openStreetMap));
    assert.deepEqual(
      [
        await page.locator('iframe').count(),
        await page.locator('.pin').count(),
        (await places(page)).length,
      ],
      [0, 1, 1],
    );
    await page.getByRole('button', { name: 'Show map' }).click();
    await page.frameLocator('iframe').getByText('Tiles').waitFor();
    assert.equal(context.pages().length, 1);
  });
});
