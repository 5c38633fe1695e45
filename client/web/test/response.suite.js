import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { assertAccessible } from './harness.js';
import { demo, filledWith, largest, read, schemas, smallest } from './samples.js';
import { answerOf, boxesOf, copied, openStage, settle, stageDaemon, textOf } from './stage.js';

const types = Object.keys(schemas);
const cases = read('tests/cases/contract.jsonl')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

/** Calls a method of the stage's daemon. */
async function call(method, request) {
  const { baseUrl, token } = await stageDaemon();
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const reply = await fetch(`${baseUrl}/present.v1.${method}`, {
    method: 'POST',
    headers,
    body: JSON.stringify(request),
  });
  assert.ok(reply.ok, method);
  return reply.json();
}

const prose = (text) => ({ type: 'markdown', text });

describe('<present-response>', () => {
  test('draws all ten types in one response, and requests only its image and its map', async (t) => {
    const { page, show, outside } = await openStage(t);
    await show(`\ufeff${JSON.stringify(demo, null, 2).replaceAll('\n', '\r\n')}\r\n`);
    const drawn = await page
      .locator('present-block')
      .evaluateAll((blocks) => blocks.map((block) => block.dataset.type));
    assert.deepEqual(
      drawn,
      demo.blocks.map(({ type }) => type),
    );
    assert.deepEqual(drawn.sort(), [...types].sort());
    assert.equal(await page.getByRole('heading', { level: 2 }).textContent(), demo.title);
    assert.equal(await page.locator('[part=summary]').textContent(), demo.summary);
    assert.deepEqual(await page.locator('.metric .value').allTextContents(), [
      '81%',
      '€4.10',
      '26 months',
    ]);
    assert.deepEqual(await page.locator('.timeline .when').allTextContents(), [
      'March',
      'June',
      'September',
    ]);
    assert.deepEqual(await page.locator('.card').getByRole('heading').allInnerTexts(), [
      'Lease a unit',
      'Use a logistics partner',
    ]);

    await page.locator('img.loaded').waitFor();
    await page.frameLocator('iframe').getByText('First').waitFor();
    assert.deepEqual(outside.map((request) => request.url().split('?')[0]).sort(), [
      'https://example.com/plans/leipzig.png',
      'https://www.openstreetmap.org/export/embed.html',
    ]);
    for (const summary of await page.locator('summary').all()) await summary.click();
    await assertAccessible(page);
  });

  test('fits 320 pixels with each type at its smallest, at its limits, and without spaces', async (t) => {
    const { page, show } = await openStage(t, { width: 320 });
    const unbroken = (type) => largest(type, (limit) => 'W'.repeat(Math.min(limit, 200)));
    for (const sample of [smallest, largest, unbroken]) {
      await show(answerOf(...types.map((type) => sample(type))));
      assert.equal(await page.locator('present-block').count(), types.length);
      assert.equal(
        await page.evaluate(() => document.documentElement.scrollWidth),
        320,
        sample.name,
      );
      if (sample === smallest) await assertAccessible(page);
    }
  });

  test('scrolls a wide table inside the answer, by keyboard, with numbers on the right', async (t) => {
    const { page, show } = await openStage(t, { width: 320 });
    const columns = ['Site', 'Rent', 'Share', 'Opened', 'Main risk'];
    await show(
      answerOf({
        type: 'table',
        title: 'Sites',
        columns,
        rows: [
          ['Leipzig', '€1,200.50', '—', '3 May 2020', 'Staff are scarce'],
          ['Lyon', '-3', '7%', '—', '12'],
        ],
      }),
    );
    const alignments = await page
      .getByRole('columnheader')
      .evaluateAll((cells) => cells.map((cell) => getComputedStyle(cell).textAlign));
    assert.deepEqual(alignments, ['start', 'right', 'right', 'start', 'start']);
    await page.keyboard.press('Tab');
    await page.keyboard.press('ArrowRight');
    await page.waitForFunction(
      (scroller) => scroller.scrollLeft > 0,
      await page.getByRole('group', { name: 'Sites' }).elementHandle(),
    );
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
  });

  test('keeps markup in every text field as text', async (t) => {
    const { page, show, outside } = await openStage(t);
    const markup = '<x-y onclick=a()><svg/>&lt;';
    const blocks = types.map((type) =>
      filledWith(type, type === 'markdown' ? markup.replace('&', '\\&') : markup),
    );
    await show({ ...answerOf(...blocks), title: markup, summary: markup }, { holdImages: true });
    assert.equal(await page.locator('x-y, [onclick]').count(), 0);
    const text = await textOf(page);
    const fields = JSON.stringify(blocks).split(markup).length - 1;
    assert.ok(text.split(markup).length - 1 >= fields + 2, 'a field is missing');
    assert.deepEqual(outside, []);

    // And in the Markdown that it is copied as, wherever that is pasted.
    const marks = '# *a* `b` [c](d) <e> |f| &amp; _g_ ~~h~~ \\';
    await show(
      answerOf(
        ...types.filter((type) => type !== 'markdown').map((type) => filledWith(type, marks)),
      ),
    );
    const pasted = await page
      .locator('present-response')
      .evaluate((element) => element.toMarkdown());
    await show(answerOf(prose(pasted)));
    assert.equal(await page.locator('present-markdown').locator('em, del, code').count(), 0);
    assert.equal((await textOf(page)).split(marks).length, pasted.split('\\*a\\*').length);
  });

  test('draws a replayed entry, with its repairs, its plugin’s block and its held image', async (t) => {
    const turn = 'sessions/stage/turns/1';
    const blocks = [
      { type: 'Table', columns: ['Depot', 'km'], rows: [[null, 12]] },
      {
        type: 'checklist',
        title: 'Before you sign',
        items: [{ task: 'Read the lease', done: true }],
      },
      smallest('image'),
    ];
    await call('SessionService/StartTurn', { turn });
    await call('SessionService/Publish', {
      turn,
      callId: 'a',
      argumentsJson: JSON.stringify({ summary: 'Stored.', blocks }),
      holdImages: true,
    });
    const { entries } = await call('ReplayService/ListEntries', {
      parent: turn,
      form: 'FORM_JSON',
    });
    const { responseJson, blockMarkdown, holdImages } = entries.at(-1);

    const { page, show, outside } = await openStage(t);
    await show(responseJson, { blockMarkdown, holdImages });
    assert.deepEqual(await page.locator('[data-type=table] td').allInnerTexts(), ['—', '12']);
    assert.equal(await page.getByRole('heading', { name: 'Before you sign' }).count(), 1);
    assert.ok(await page.getByText('Read the lease').isVisible());
    assert.ok(await page.getByRole('button', { name: 'Load image' }).isVisible());
    assert.deepEqual(outside, []);
  });

  test('copies each type as the Markdown that the daemon gives for it', async (t) => {
    const { element, show } = await openStage(t);
    const marked = types.map((type) => filledWith(type, '1. *a*_b_ c_d [e] |f| &amp; # g\nh'));
    const summary = 'www.h.example<img src=x> https://h.example/?a<b> www.h.example <b>';
    for (const response of [demo, { ...answerOf(...marked), summary }]) {
      await show(response, { holdImages: true });
      const { markdown } = await call('ContentService/Render', {
        argumentsJson: JSON.stringify(response),
      });
      assert.equal((await element.evaluate((drawn) => drawn.toMarkdown())).trim(), markdown.trim());
    }
  });

  test('draws whatever the daemon accepts', async (t) => {
    const { page, show } = await openStage(t);
    for (const { name, canonical } of cases.filter(({ accept }) => accept)) {
      await show(canonical, { holdImages: true });
      assert.equal(await page.locator('present-block').count(), canonical.blocks.length, name);
    }
  });

  test('shows the summary of an unknown version, or of a response that fails its check', async (t) => {
    const { page, show, outside } = await openStage(t);
    await show({ version: 2, summary: 'From the <b>future</b>.', blocks: [prose('Hidden')] });
    assert.match(
      await textOf(page),
      /From the <b>future<\/b>\.\s*This answer is in a newer format/,
    );
    assert.equal(await copied(page, 'Copy summary'), 'From the <b>future</b>.');

    const unsafe =
      /^(\d+ [a-z ]+|81 emoji do not|no (?!summary).*|short row|too few values|null chart value|missing edge end|repeated node id|latitude 91|URL "[^h].*|URL .*ada.*|card image .*|.* embed .*)$/;
    const refused = cases.filter(({ accept, name }) => !accept && unsafe.test(name));
    assert.ok(refused.length > 45);
    for (const { name, arguments: json } of refused) {
      await show(json);
      const text = await textOf(page);
      assert.ok(
        text.includes(JSON.parse(json).summary) && text.includes('only its summary is shown'),
        name,
      );
      assert.equal(await page.locator('present-block').count(), 0, name);
    }
    for (const broken of ['{"summary": "cut', '[]', { summary: 7 }, { blocks: [null] }]) {
      await show(broken);
      assert.equal(await page.locator('.fault').innerText(), 'This answer could not be read.');
    }
    assert.deepEqual(outside, []);

    await show(answerOf({ ...prose('Still drawn'), laterOption: true }));
    assert.match(await textOf(page), /Still drawn/);
  });

  test('shows an unknown type as its stored text, unless the host has a renderer', async (t) => {
    const { page, element, show, errors } = await openStage(t);
    const blocks = [
      { type: 'quote', title: 'Said', words: 'Less is more' },
      { type: 'constructor' },
      prose('After'),
    ];
    await show(answerOf(...blocks), { blockMarkdown: { 0: '## Said\n\n> **Stored**\n' } });
    assert.equal(await page.locator('blockquote strong').textContent(), 'Stored');
    assert.equal(await page.getByRole('heading', { name: 'Said' }).count(), 1);
    assert.match(await textOf(page), /“constructor” cannot be shown here/);

    await element.evaluate((response) => {
      response.renderers = {
        quote: ({ words }) => Object.assign(document.createElement('q'), { textContent: words }),
      };
    });
    assert.equal(await page.locator('q').textContent(), 'Less is more');
    assert.equal(await page.locator('blockquote').count(), 0);
    assert.equal(await page.getByRole('heading', { name: 'Said' }).count(), 1);

    const reported = page.waitForEvent('pageerror');
    await element.evaluate(
      (response) => void (response.renderers = { quote: (block) => block.no.such }),
    );
    await reported;
    assert.match(await textOf(page), /Stored[^]*After/);
    assert.equal(errors.splice(0).length, 1);
  });

  test('shows a block that cannot be drawn as text, and harms nothing around it', async (t) => {
    const { page, show, errors } = await openStage(t);
    await page.route('**/chunks/chart-*', (route) => route.abort());
    await page.evaluate(() => void (window.OffscreenCanvas = undefined));
    await show(
      answerOf(
        ...['chart', 'diagram', 'metrics'].map((type) =>
          demo.blocks.find((block) => block.type === type),
        ),
      ),
    );
    await page.getByRole('columnheader', { name: 'Leipzig (€M)' }).waitFor();
    await page
      .locator('present-markdown')
      .getByText('Rotterdam → Leipzig: rail, twice a week')
      .waitFor();
    assert.equal(await page.locator('.metric').count(), 3);
    assert.match(errors.splice(0).join(), /OffscreenCanvas/);
  });

  test('copies the summary, or the whole answer as Markdown', async (t) => {
    const { page, show } = await openStage(t);
    const blocks = [
      { type: 'table', title: 'Sites', columns: ['A|B'], rows: [['1. x\ny']] },
      prose('- **b**'),
      { type: 'quote' },
    ];
    await show(
      { ...answerOf(...blocks), title: 'T', summary: 'Costs 2*3.' },
      { blockMarkdown: { 2: '> q\n' } },
    );
    assert.equal(await copied(page, 'Copy summary'), 'Costs 2*3.');
    // A page on plain HTTP has no Clipboard API.
    await page.evaluate(() => void (navigator.clipboard.writeText = undefined));
    assert.equal(
      await copied(page, 'Copy as Markdown'),
      '# T\n\nCosts 2\\*3.\n\n## Sites\n\n| A\\|B |\n| --- |\n| 1\\. x y |\n\n- **b**\n\n> q\n',
    );
  });

  test('marks a progress response as partial, and says a repeated summary once', async (t) => {
    const { page, show } = await openStage(t);
    await show({ ...answerOf(prose('The summary.')), phase: 'progress' });
    assert.equal(await page.getByText('The summary.').filter({ visible: true }).count(), 1);
    assert.equal(await page.locator('[part=phase]').textContent(), 'Partial result');
    await show(answerOf(prose('More.')));
    assert.equal(await page.locator('[part=phase]').count(), 0);
  });

  test('follows the page’s colour scheme, variables and language, and the text’s direction', async (t) => {
    const { page, show } = await openStage(t);
    await show(answerOf(smallest('chart'), smallest('timeline')));
    const colour = () => page.locator('.what').evaluate((node) => getComputedStyle(node).color);
    assert.equal(await colour(), 'rgb(28, 31, 36)');
    await page.emulateMedia({ colorScheme: 'dark' });
    assert.equal(await colour(), 'rgb(232, 234, 237)');
    await page.evaluate(() => document.body.style.setProperty('--present-text', 'rgb(1, 2, 3)'));
    assert.equal(await colour(), 'rgb(1, 2, 3)');

    await page.evaluate(() => void (document.documentElement.lang = 'zh-CN'));
    await page.getByRole('button', { name: '复制摘要' }).waitFor();
    await page.locator('summary', { hasText: '数据表' }).waitFor();

    const table = { type: 'table', columns: ['الموقع', 'الإيجار'], rows: [['ليون', '6']] };
    await show({
      ...answerOf(table, prose('English\n\n| א | ב |\n|-|-|\n| 1 | 2 |')),
      summary: 'افتح المستودع',
    });
    const [first, second, third, fourth] = await boxesOf(page.getByRole('columnheader'));
    assert.ok(first.left > second.left && third.left > fourth.left);
    assert.equal(
      await page.getByText('English').evaluate((node) => getComputedStyle(node).direction),
      'ltr',
    );
  });

  test('is at most 100 KB gzipped with Markdown, and loads the rest when first needed', async (t) => {
    const { page, show } = await openStage(t);
    const scripts = () =>
      page.evaluate(() =>
        performance
          .getEntriesByType('resource')
          .map(({ name }) => name)
          .filter((name) => name.endsWith('.js')),
      );
    const lazy = async () =>
      (await scripts()).flatMap((url) => /\/(chart|diagram|highlight|vega)/.exec(url)?.[1] ?? []);
    const eager = demo.blocks.filter(({ type }) => type !== 'chart' && type !== 'diagram');
    await show(answerOf(...eager, prose('**Bold**\n\n```\nplain\n```')));
    const sizes = await Promise.all(
      (await scripts()).map(async (url) => gzipSync(await (await fetch(url)).text()).length),
    );
    const total = sizes.reduce((sum, size) => sum + size);
    t.diagnostic(`${total} bytes gzipped`);
    assert.ok(total <= 100_000, `${total} bytes`);
    assert.deepEqual(await lazy(), []);

    await show(answerOf(smallest('chart')));
    assert.deepEqual(await lazy(), ['chart']);
    await show(answerOf(smallest('diagram'), prose('```sql\nSELECT 1\n```')));
    await page.locator('.hljs-keyword').waitFor();
    await settle(page);
    assert.deepEqual((await lazy()).sort(), ['chart', 'diagram', 'highlight']);
  });
});
