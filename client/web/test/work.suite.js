// A data agent's work in <present-transcript>: the two views, results and charts.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { Outcome } from '@presentd/sdk';
import { assertAccessible } from './harness.js';
import { read } from './samples.js';
import { daemon, frames, miss, newSession, openHost, openViewer, see } from './visit.js';

const text = (textType, ...parts) => ({ text: { textType, parts } });
const query = (name, question) => ({ data: { query: { name, question } } });
const chart = (vegaConfig) => ({ chart: { result: { vegaConfig } } });
const result = (name, data, more) => ({
  data: {
    result: {
      name,
      schema: { fields: Object.keys(data[0]).map((field) => ({ name: field })) },
      data,
      ...more,
    },
  },
});
const values = [
  { year: '2025', total: 90 },
  { year: '2026', total: 96 },
];
const bars = {
  mark: 'bar',
  data: { values },
  encoding: { x: { field: 'year', sort: {} }, y: { field: 'total', type: 'quantitative' } },
};

async function sessionOf(...messages) {
  const name = newSession();
  const turn = await daemon.turn(name, 'Compare the years.');
  await turn.analytics(...messages);
  return { name, turn };
}

/** The share of a chart's canvas that has the first series' colour. */
function inked(canvas) {
  return canvas.evaluate((node) => {
    const { data } = node.getContext('2d').getImageData(0, 0, node.width, node.height);
    let count = 0;
    for (let at = 0; at < data.length; at += 4)
      if (data[at + 3] === 255 && data[at + 2] > data[at] + 80) count++;
    return (count * 4) / data.length;
  });
}

describe('views', () => {
  test('the main view has the answer with its query collapsed; the full one has every step, in order and open', async (t) => {
    const { name, turn } = await sessionOf(
      text('THOUGHT', 'Reading the schema', 'Orders has a total.'),
      query('brand_sample_values', 'Which brands?'),
      result('brand_sample_values', [{ brand: 'Acme' }]),
      query('totals', 'Totals by year'),
      { data: { generatedSql: 'SELECT year FROM orders' } },
      result('totals', values, {
        formattedData: [
          { year: '2025', total: '$90.00' },
          { year: '2026', total: '$96.00' },
        ],
      }),
      chart(bars),
      text('FINAL_RESPONSE', 'Sales rose.'),
      text('FOLLOWUP_QUESTIONS', 'By month?'),
    );
    await turn.end();
    const { page, transcript } = await openViewer(t, name, { height: 1500 });
    for (const shown of ['Totals by year', '$96.00', 'Sales rose.', 'By month?'])
      await see(transcript, shown);
    await transcript.locator('canvas').waitFor();
    await miss(transcript, /Reading the schema|Acme|FROM orders/);
    await transcript.getByText('Totals by year').click();
    await see(transcript, 'SELECT year FROM orders');
    await assertAccessible(page);

    await transcript.getByRole('switch', { name: 'Show reasoning' }).click();
    const steps = [
      'Reading the schema',
      'Orders has a total.',
      'Which brands?',
      'Acme',
      'Totals by year',
      'SELECT year FROM orders',
      '$96.00',
      'Sales rose.',
    ];
    await see(transcript, steps[0]);
    await frames(page);
    const tops = [];
    for (const step of steps)
      tops.push((await transcript.getByText(step, { exact: true }).boundingBox()).y);
    assert.deepEqual(
      tops,
      [...tops].sort((a, b) => a - b),
    );
    await assertAccessible(page);
  });

  test('the latest thought’s summary is a passing status, and a last error is not a blank', async (t) => {
    const { name, turn } = await sessionOf(text('FINAL_RESPONSE', 'One moment.'));
    const { transcript } = await openViewer(t, name);
    // Once news has come, the watch is live.
    await see(transcript, 'One moment.');
    await turn.say('Still here.');
    await see(transcript, 'Still here.');
    await turn.analytics(text('THOUGHT', 'Reading the schema', 'At length.'));
    await see(transcript, 'Reading the schema');
    await turn.analytics(text('PROGRESS', 'Querying', 'At length.'));
    await see(transcript, 'Querying');
    await miss(transcript, /Reading the schema|At length/);
    await turn.analytics({ error: { text: 'Unknown field.' } });
    await turn.end();
    await see(transcript, 'Unknown field.');
    await miss(transcript, 'Querying');
  });

  test(
    'a real recording shows its query, table, chart and answer',
    { skip: !process.env.PRESENT_PUBLIC_DATA },
    async (t) => {
      const name = newSession();
      const turn = await daemon.turn(name, 'Which penguins are heaviest?');
      await turn.messages(
        await readFile(join(process.env.PRESENT_PUBLIC_DATA, 'analytics-stream-2025.json'), 'utf8'),
      );
      const { transcript } = await openViewer(t, name);
      for (const shown of ['What is the average body mass for each island?', '4716.017964071853'])
        await see(transcript, shown);
      await transcript.getByText('Penguins on Biscoe island').waitFor();
      assert.ok((await inked(transcript.locator('canvas'))) > 0.2);
    },
  );

  test('a host that takes follow-up questions is told which was chosen', async (t) => {
    const { name } = await sessionOf(text('FOLLOWUP_QUESTIONS', 'By month?', 'By brand?'));
    const { page, transcript } = await openHost(t, { name, canAsk: true });
    await page.evaluate(() =>
      addEventListener('present-ask', ({ detail }) => (window.asked = detail)),
    );
    await transcript.getByRole('button', { name: 'By brand?' }).click();
    assert.deepEqual(await page.evaluate(() => window.asked), { question: 'By brand?' });
  });

  test('markup in every text stays text, and nothing leaves the page', async (t) => {
    const markup = (place) => `<img src="/${place}" onerror="throw 1">`;
    const name = newSession();
    const turn = await daemon.turn(name, markup('user'));
    await turn.data(markup('data'), JSON.stringify(markup('json')).replaceAll('\\"', ''));
    await turn.analytics(
      text('THOUGHT', markup('summary'), markup('thought')),
      query(markup('name'), markup('question')),
      { data: { generatedSql: markup('sql') } },
      result(markup('name'), [{ [markup('column')]: markup('cell') }]),
      chart({ mark: 'none', title: markup('title'), data: { values: [{ a: markup('datum') }] } }),
      { error: { text: markup('error') } },
      text('FINAL_RESPONSE', markup('answer')),
      text('FOLLOWUP_QUESTIONS', markup('next')),
    );
    await turn.end(Outcome.FAILED, markup('reason'));
    const { page, transcript, outside } = await openViewer(t, name, { height: 1800 });
    await transcript.getByRole('switch').click();
    const places =
      'user data summary thought question sql column cell title datum error answer next reason'.split(
        ' ',
      );
    for (const place of places)
      await transcript.getByText(markup(place)).filter({ visible: true }).first().waitFor();
    await page.getByRole('searchbox').fill('<img src="/answer');
    await see(page.locator('mark'), '<img src="/answer');
    assert.equal(await page.locator('img[onerror]').count(), 0);
    assert.deepEqual(outside, []);
  });
});

describe('results', () => {
  test('they page beyond the rows that an entry holds', async (t) => {
    const { name } = await sessionOf(
      result(
        'many',
        Array.from({ length: 205 }, (_, n) => ({ label: `row ${n + 1}` })),
      ),
    );
    const { transcript } = await openViewer(t, name);
    await see(transcript, '1–10 of 205');
    await transcript.getByRole('button', { name: 'Next page' }).evaluate((next) => {
      for (let clicks = 0; clicks < 25; clicks++) next.click();
    });
    await see(transcript, '201–205 of 205');
    assert.deepEqual(await transcript.getByRole('cell').allInnerTexts(), [
      'row 201',
      'row 202',
      'row 203',
      'row 204',
      'row 205',
    ]);
    await transcript.getByRole('button', { name: 'Previous page' }).click();
    await see(transcript, 'row 191');
  });

  test('the CSV has every row and digit, harmless cells, and negative numbers as numbers', async (t) => {
    const cases = JSON.parse(read('tests/cases/csv.json'));
    const cells = [
      ...cases.map(({ value, field }) => [value, field]),
      ...Array.from({ length: 6000 }, (_, n) => [`r${n}`, `r${n}`]),
    ];
    const { name } = await sessionOf(
      result(
        'odd',
        cells.map(([value], n) => ({ n, '=value': value })),
      ),
    );
    const { page, transcript } = await openViewer(t, name);
    await see(transcript, '12345678901234567890.10');
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      transcript.getByRole('button', { name: 'Download CSV' }).click(),
    ]);
    assert.equal(download.suggestedFilename(), 'odd.csv');
    const lines = cells.map(([, field], n) => `${n},${field}\r\n`);
    assert.equal(
      await readFile(await download.path(), 'utf8'),
      `\uFEFFn,"'=value"\r\n${lines.join('')}`,
    );
    await see(transcript, 'null');
  });
});

describe('charts', () => {
  test('Vega loads with the first chart, which follows the theme and the width, and tells its values', async (t) => {
    const { name, turn } = await sessionOf(text('FINAL_RESPONSE', 'No chart yet.'));
    const { page, transcript } = await openViewer(t, name);
    const loaded = () =>
      page.evaluate(() =>
        performance.getEntriesByType('resource').some((file) => file.name.includes('/vega-')),
      );
    await see(transcript, 'No chart yet.');
    assert.equal(await loaded(), false);
    await turn.analytics(
      chart({ ...bars, transform: [{ calculate: 'datum.total * 2', as: 'total' }] }),
    );
    const canvas = transcript.locator('canvas');
    assert.ok((await inked(canvas)) > 0.2);
    assert.equal(await loaded(), true);
    await canvas.hover({ position: { x: 560, y: 150 } });
    await see(transcript.locator('.tip'), '192');

    for (const change of [
      () => page.emulateMedia({ colorScheme: 'dark' }),
      () => page.setViewportSize({ width: 320, height: 700 }),
    ]) {
      const old = await canvas.elementHandle();
      await change();
      await old.waitForElementState('hidden');
    }
    assert.ok((await canvas.boundingBox()).width < 320);
  });

  test('a date is the same day west of Greenwich', async (t) => {
    const encoding = { x: { field: 'day', type: 'temporal' }, y: bars.encoding.y };
    const { name } = await sessionOf(
      chart({
        mark: { type: 'bar', size: 600 },
        data: { values: [{ day: '2026-03-01', total: 5 }] },
        encoding,
      }),
    );
    const { transcript } = await openViewer(t, name, { timezoneId: 'America/Los_Angeles' });
    await transcript.locator('canvas').hover();
    await see(transcript.locator('.tip'), 'Mar 01, 2026');
  });

  test('one that cannot be drawn shows its data, and harms nothing around it', async (t) => {
    const { name } = await sessionOf(
      chart({ ...bars, mark: 'sparkle', data: { values: [{ year: 'unknown mark', total: 1 }] } }),
      chart({
        ...bars,
        transform: [{ calculate: 'datum.no.such.field', as: 'x' }],
        data: { values: [{ year: 'bad formula', total: 1 }] },
      }),
      chart({ ...bars, data: { sequence: { start: 0, stop: 1e10, as: 'total' } } }),
      chart({
        mark: 'arc',
        data: { values },
        encoding: { theta: { field: 'total', type: 'quantitative' }, color: { field: 'year' } },
      }),
      text('FINAL_RESPONSE', 'Still here.'),
    );
    const { transcript } = await openViewer(t, name, { height: 1800 });
    for (const shown of ['unknown mark', 'bad formula', 'Still here.'])
      await see(transcript, shown);
    await transcript.getByText('This chart could not be drawn.').nth(2).waitFor();
    assert.ok((await inked(transcript.locator('canvas'))) > 0.02);
  });

  test('in a page with no policy, they use no eval and fetch nothing', async (t) => {
    const address = "'url(https://outside' + '.test/c.png), auto'";
    const { name, turn } = await sessionOf(text('FINAL_RESPONSE', 'Ready.'));
    const { page, transcript, outside } = await openHost(t, { name });
    await see(transcript, 'Ready.');
    await page.evaluate(() => {
      window.compiled = 0;
      window.Function = new Proxy(Function, {
        construct: (target, all) => (window.compiled++, new target(...all)),
        apply: (target, _, all) => (window.compiled++, target(...all)),
      });
    });
    await turn.analytics(
      chart({ ...bars, data: { values: 'year,total\n2025,90', format: { type: 'csv' } } }),
      chart({
        ...bars,
        mark: { type: 'bar', cursor: { expr: address }, stroke: { expr: address } },
      }),
      chart({ ...bars, data: { url: 'https://outside.test/data.json' } }),
    );
    await transcript.getByText('This chart could not be drawn.').first().waitFor();
    await transcript
      .getByText(/were left out|outside data/i)
      .first()
      .waitFor();
    await transcript
      .locator('present-vega-chart')
      .nth(1)
      .locator('canvas')
      .hover({ position: { x: 500, y: 150 } });
    await see(transcript.locator('.tip'), '96');
    await frames(page);
    assert.equal(await page.evaluate(() => window.compiled), 0);
    assert.deepEqual(outside, []);
  });
});
