import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { assertAccessible } from './harness.js';
import { demo, largest } from './samples.js';
import { importSource } from './source.js';
import { answerOf, boxesOf, openStage, settle, textOf } from './stage.js';

const linked = {
  type: 'markdown',
  text: 'See [the plan](https://example.org/plan) and https://example.org/more.\n\n```js\nlet a\n```',
};
const pictured = {
  type: 'cards',
  items: [
    {
      title: 'A',
      text: 'B',
      url: 'https://example.org/a',
      image: { url: 'https://example.org/i', alt: 'C' },
    },
  ],
};
const response = { ...demo, blocks: [...demo.blocks, linked, pictured] };

/** Every state that a value passes through as it is written: members in order, and texts in halves. */
function* growing(value) {
  if (typeof value === 'string') yield value.slice(0, value.length / 2);
  if (typeof value !== 'object') return yield value;
  const done = Array.isArray(value) ? [] : {};
  yield structuredClone(done);
  for (const [key, member] of Object.entries(value)) {
    for (const state of key === 'type' ? [member] : growing(member)) {
      done[key] = state;
      yield structuredClone(done);
    }
  }
}

describe('drafts', () => {
  test('draw at every step, and nothing in them loads or navigates', async (t) => {
    const { page, element, show, outside } = await openStage(t);
    await show(response, { draft: true });
    const faults = await element.evaluate(
      async (draft, states) => {
        const within = (root) =>
          [...root.querySelectorAll('*')].flatMap((node) => [
            node,
            ...(node.shadowRoot ? within(node.shadowRoot) : []),
          ]);
        const found = [];
        // Drawings pause between layouts, unless time has passed.
        let now = performance.now();
        performance.now = () => (now += 1000);
        for (const state of states) {
          draft.response = state;
          await new Promise((resolve) => setTimeout(resolve));
          for (const node of within(draft.shadowRoot)) {
            const values =
              [...node.attributes].map(({ value }) => value).join() +
              (node.children.length ? '' : node.textContent);
            if (node.matches('[href], [src], .fault') || /NaN|undefined|Infinity/.test(values))
              found.push(node.outerHTML);
          }
        }
        return found;
      },
      response.blocks.flatMap((block) => [...growing(block)]).map((block) => answerOf(block)),
    );
    assert.deepEqual(faults, []);

    const wrong = [
      { type: 'Table', columns: 7, rows: [[null, 3.1], 'x'] },
      { type: 'chart', series: [{ values: ['1'] }] },
      null,
      { type: 'cards', items: Array(99).fill({ title: 1 }) },
    ];
    await show({ summary: ['not text'], blocks: wrong });
    assert.equal(await page.locator('.card').count(), largest('cards').items.length);
    assert.deepEqual(outside, []);
  });

  test('turn into the published answer without a jump, keeping their nodes', async (t) => {
    const { page, show } = await openStage(t, { width: 320 });
    const withoutUrls = JSON.stringify(response, (key, value) =>
      key === 'url' || key === 'embed' ? undefined : value,
    );
    await show(withoutUrls, { draft: true });
    await assertAccessible(page);
    assert.equal(await page.getByRole('button').count(), 1, 'only the code can be copied');
    const blocks = async () =>
      (await boxesOf(page.locator('present-block, present-response'))).map(({ top, height }) => [
        top,
        height,
      ]);
    const before = await blocks();
    const nodes = await page.locator('td, .bar[x], .node, .metric, p').elementHandles();
    await show(response, { draft: false });
    assert.deepEqual(await blocks(), before);
    assert.ok(await page.evaluate((all) => all.every((node) => node.isConnected), nodes));
    assert.equal(await page.getByRole('link', { name: 'the plan' }).count(), 1);
  });

  test('redraw only the block that changed, even if it changed in place', async (t) => {
    const { page, element, show } = await openStage(t);
    await show(answerOf(...demo.blocks, { type: 'markdown', text: 'So far' }), { draft: true });
    await element.evaluate((draft) => {
      window.redrawn = [];
      draft.shadowRoot
        .querySelectorAll('present-block')
        .forEach((block, i) => block.addController({ hostUpdated: () => window.redrawn.push(i) }));
      const { response: same } = draft;
      same.blocks.at(-1).text += ', so **goo';
      draft.response = same;
    });
    await settle(page);
    assert.deepEqual(await page.evaluate(() => window.redrawn), [demo.blocks.length]);
    assert.match(await textOf(page), /So far, so goo/);
  });

  test('hide the marks of Markdown that is not closed yet', async () => {
    const { closeUnfinished } = await importSource('markdown/unfinished.ts');
    for (const [text, closed] of [
      ['a **b c ', 'a **b c**'],
      ['a **b*', 'a **b**'],
      ['a **', 'a '],
      ['a `b**', 'a `b**`'],
      ['a `b` ~~c', 'a `b` ~~c~~'],
      ['[a](https://exa', '[a](https://link)'],
      ['a\n-', 'a\n'],
      ['```\na **b `c', '```\na **b `c'],
      ['```\na\n``', '```\na\n'],
      ['2 ** 3 is 8', '2 ** 3 is 8'],
      ['**a** and [b](https://example.org/)', '**a** and [b](https://example.org/)'],
    ]) {
      assert.equal(closeUnfinished(text), closed);
    }
  });
});
