import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { demo, largest, prose, randomOf } from './samples.js';
import { importSource } from './source.js';
import { answerOf, assertApart, boxesOf, openStage, textsOf } from './stage.js';

const sample = (type) => demo.blocks.find((block) => block.type === type);
const chartOf = (style, labels, ...series) => ({
  type: 'chart',
  style,
  labels,
  series: series.map((values, i) => ({ label: `S${i}`, values })),
});
const near = (a, b) => assert.ok(Math.abs(a - b) < 1, `${a} is not ${b}`);

describe('charts', () => {
  test('have axes, a unit, a legend, bars to scale either side of zero, and a data table', async (t) => {
    const { page, show } = await openStage(t);
    const chart = sample('chart');
    await show(answerOf(chart));
    assert.equal(await page.locator('.unit').textContent(), '€M');
    assert.deepEqual(await textsOf(page.locator('.legend li')), ['Leipzig', 'Poznań']);
    assert.deepEqual(
      (await textsOf(page.locator('.label'))).map((text) => text.replace(/\p{Cf}/gu, '')),
      chart.labels,
    );
    const ticks = new Map(
      (await boxesOf(page.locator('.tick'))).map(({ text, top, height }) => [
        text,
        top + height / 2,
      ]),
    );
    const [zero, unit] = [ticks.get('0'), (ticks.get('−2') - ticks.get('2')) / 4];
    const values = chart.series.flatMap((series) => series.values);
    const bars = await boxesOf(page.locator('.bar'));
    assert.equal(bars.length, values.length);
    bars.forEach(({ top, bottom }, i) => {
      near(top, zero - Math.max(0, values[i]) * unit);
      near(bottom, zero - Math.min(0, values[i]) * unit);
    });

    await page.getByRole('group', { name: /^Bar chart: Cumulative cash flow/ }).press('End');
    await page.keyboard.press('ArrowLeft');
    assert.match(
      await page.locator('.tip').innerText(),
      /Year 3 \(€M\)\s+Leipzig\s+1.4\s+Poznań\s+0.6/,
    );
    await page.mouse.move(bars[0].left + 5, bars[0].top + 5);
    await page.locator('.tip', { hasText: 'Year 1' }).waitFor();

    await page.getByText('Data table').click();
    assert.deepEqual(await textsOf(page.getByRole('columnheader')), [
      'Label',
      'Leipzig (€M)',
      'Poznań (€M)',
    ]);
    assert.deepEqual(await textsOf(page.getByRole('rowheader')), chart.labels);
    assert.deepEqual((await textsOf(page.getByRole('cell'))).slice(0, 2), ['−1.7', '−1.3']);

    await show(answerOf(chartOf('line', ['a', 'b', 'c'], [123456789012.25, -0, 1e-9])));
    assert.deepEqual(await textsOf(page.getByRole('cell')), ['123,456,789,012.25', '0', '1E−9']);
    assert.match(await page.locator('.line').getAttribute('d'), /^M[\d. ]+L[\d. ]+L[\d. ]+$/);
  });

  test('keep their text apart and inside, whatever the labels, values and width', async (t) => {
    const { page, show } = await openStage(t);
    const random = randomOf(3);
    const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));
    const charts = ['bar', 'line'].flatMap((style) => [
      { ...largest('chart'), style },
      chartOf(
        style,
        many(40, (i) => `2026-03-${10 + i}`),
        many(40, (i) => 1e6 + i / 7),
      ),
      chartOf(
        style,
        many(7, () => prose(4 + Math.floor(random() * 30), random)),
        many(7, () => random() - 0.8),
        many(7, () => 0),
      ),
      chartOf(style, ['华东地区（含上海市与江苏省）', 'W'.repeat(120), 'b'], [-1e12, 1e12, 5e-324]),
      chartOf(style, ['W'.repeat(120)], [0]),
      chartOf(style, ['a', 'b'], [-999999999999.5, -999999999999.25]),
    ]);
    for (const width of [320, 760]) {
      await page.setViewportSize({ width, height: 900 });
      await show(null);
      await show(answerOf(...charts));
      assert.equal(await page.locator('present-chart').count(), charts.length);
      for (const chart of await page.locator('present-chart').all()) {
        const [frame, ...texts] = await boxesOf(chart.locator('svg.drawing, svg.drawing text'));
        assert.ok(texts.length > 2);
        // The box of a line of text is taller than its letters.
        assertApart(texts, 4);
        for (const { left, right, top, bottom, text } of texts) {
          assert.ok(
            left > frame.left - 3 &&
              right < frame.right + 3 &&
              top > frame.top - 3 &&
              bottom < frame.bottom + 3,
            `${text} at ${width}`,
          );
        }
      }
    }
  });
});

describe('diagrams', () => {
  test('fit their text in their boxes, with loops and repeated edges, and have a text equivalent', async (t) => {
    const { page, show } = await openStage(t);
    const nodes = [
      { id: '__proto__', label: 'Idle' },
      { id: 'b', label: 'Busy' },
      { id: 'c', label: 'Alone' },
    ];
    const edges = [
      ['__proto__', 'b', 'start'],
      ['__proto__', 'b', 'resume'],
      ['b', 'b', 'tick'],
      ['b', '__proto__'],
    ];
    await show(
      answerOf({
        type: 'diagram',
        nodes,
        edges: edges.map(([from, to, label]) => ({ from, to, label })),
      }),
    );
    assert.match((await textsOf(page.locator('.caption'))).join(), /start[^,]*resume[^]*tick/);
    await page.getByText('Diagram as text').click();
    assert.deepEqual(await textsOf(page.getByRole('listitem')), [
      'Idle →to Busy: start',
      'Idle →to Busy: resume',
      'Busy →to Busy: tick',
      'Busy →to Idle',
      'Alone',
    ]);

    await show(answerOf(largest('diagram')));
    assert.equal(await page.locator('.node').count(), 12);
    const shapes = await boxesOf(page.locator('.node, .caption'));
    const frames = await boxesOf(page.locator('.node rect, .caption rect'));
    shapes.forEach((shape, i) =>
      ['width', 'height'].forEach((size) => near(shape[size], frames[i][size])),
    );
    assertApart(frames);
    await page.getByRole('button', { name: 'Fit to width' }).click();
    assert.ok((await page.locator('svg.drawing').boundingBox()).width < 760);
  });

  test('run down when the answer becomes too narrow for them to run across', async (t) => {
    const { page, show } = await openStage(t);
    await show(answerOf(sample('diagram')));
    const drawing = await page.locator('svg.drawing').elementHandle();
    assert.ok(await drawing.evaluate((svg) => svg.clientWidth > svg.clientHeight));
    await page.setViewportSize({ width: 320, height: 900 });
    await page.waitForFunction((svg) => svg.clientWidth < svg.clientHeight, drawing);
  });

  test('let no node, label or edge cover a node or a label, in any graph', async () => {
    const { layOut } = await importSource('blocks/diagram/layout.ts');
    const random = randomOf(5);
    const upTo = (limit) => Math.floor(random() * limit);
    const size = () => ({ width: 56 + upTo(140), height: 36 + 16 * upTo(4) });
    const rectangle = ({ x, y, width, height }) => ({
      left: x - width / 2,
      right: x + width / 2,
      top: y - height / 2,
      bottom: y + height / 2,
    });
    for (let round = 0; round < 120; round++) {
      const nodes = Array.from({ length: 1 + upTo(12) }, size);
      const pairs = new Set(
        Array.from({ length: upTo(25) }, () => `${upTo(nodes.length)} ${upTo(nodes.length)}`),
      );
      const edges = [...pairs]
        .map((pair) => pair.split(' ').map(Number))
        .map(([from, to]) => ({ from, to, label: random() < 0.6 ? size() : undefined }));
      const layout = layOut(round % 2 ? 'across' : 'down', nodes, edges, 600);
      const boxes = [...layout.nodes, ...layout.edges.flatMap(({ label }) => label ?? [])];
      assertApart(boxes.map(rectangle));
      for (const { left, right, top, bottom } of boxes.map(rectangle))
        assert.ok(left >= 0 && top >= 0 && right <= layout.width && bottom <= layout.height);
      const distance = (point, box) =>
        Math.max(
          Math.abs(point.x - box.x) - box.width / 2,
          Math.abs(point.y - box.y) - box.height / 2,
        );
      layout.edges.forEach(({ route, label }, e) => {
        near(distance(route[0], layout.nodes[edges[e].from]), 0);
        near(distance(route.at(-1), layout.nodes[edges[e].to]), 0);
        for (let i = 0; i + 3 < route.length; i += 3) {
          for (let s = 0; s <= 1; s += 0.05) {
            const weights = [(1 - s) ** 3, 3 * s * (1 - s) ** 2, 3 * s * s * (1 - s), s ** 3];
            const [x, y] = ['x', 'y'].map((axis) =>
              weights.reduce((sum, weight, k) => sum + weight * route[i + k][axis], 0),
            );
            assert.ok(
              x >= 0 && y >= 0 && x <= layout.width && y <= layout.height,
              `round ${round}`,
            );
            assert.ok(
              boxes.every((box) => box === label || distance({ x, y }, box) > -0.5),
              `round ${round}`,
            );
          }
        }
      });
    }
  });
});
