import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { assertAccessible } from './harness.js';
import { randomOf } from './samples.js';
import { importSource } from './source.js';
import { answerOf, boxesOf, copied, openStage, textOf } from './stage.js';

const prose = (...lines) => answerOf({ type: 'markdown', text: lines.join('\n') });

describe('Markdown', () => {
  test('has headings, lists, task lists, tables and highlighted code with a copy button', async (t) => {
    const { page, show } = await openStage(t);
    const code = '// a <b> & c\nconst total = "x" + 1;';
    await show(
      prose(
        ...[
          '### Top',
          '###### Deep',
          '### Next',
          '',
          '3. three',
          '4. ~~four~~',
          '',
          '- [x] **done**',
          '- [ ] open',
          '- [y] no',
          '',
        ],
        ...[
          '| L | C | R |',
          '|:-|:-:|-:|',
          '| 1 | `a\\|b` | z |',
          '',
          '> *quoted*',
          '',
          '```JS title',
          code,
          '```',
        ],
        ...['```nosuch', 'as it is', '```'],
      ),
    );
    const levels = await page
      .locator('.heading')
      .evaluateAll((nodes) => nodes.map((node) => node.ariaLevel));
    assert.deepEqual(levels, ['2', '3', '2']);
    assert.equal(await page.locator('ol[start="3"] del').textContent(), 'four');
    assert.deepEqual(
      await page.getByRole('checkbox').evaluateAll((boxes) => boxes.map((box) => box.checked)),
      [true, false],
    );
    assert.deepEqual(await page.locator('ul > li').allInnerTexts(), ['done', 'open', '[y] no']);
    const cells = await page
      .getByRole('cell')
      .evaluateAll((all) =>
        all.map((cell) => [cell.textContent, getComputedStyle(cell).textAlign]),
      );
    assert.deepEqual(cells, [
      ['1', 'start'],
      ['a|b', 'center'],
      ['z', 'right'],
    ]);
    assert.equal(await page.locator('.hljs-keyword').textContent(), 'const');
    assert.deepEqual(await page.locator('pre').allTextContents(), [code, 'as it is']);
    await assertAccessible(page);
    await show(prose('```js', code, '```'));
    assert.equal(await copied(page, 'Copy'), code);
  });

  test('reads bold beside Chinese punctuation, prices as prices, and CRLF as LF', async (t) => {
    const { page, show } = await openStage(t);
    await show(
      prose(
        '\ufeff这是**重要：**内容，**“引号”**也行。\r',
        '\r',
        'It costs $5 or $10, ~3 to ~4 days, $$x$$.\r',
        'Next line\r',
      ),
    );
    assert.deepEqual(await page.locator('strong').allTextContents(), ['重要：', '“引号”']);
    assert.equal(
      await page.getByText('It costs').innerText(),
      'It costs $5 or $10, ~3 to ~4 days, $$x$$.\nNext line',
    );
  });

  test('shows HTML as text, loads no image, and links only to the web', async (t) => {
    const { page, show, outside } = await openStage(t);
    const markup = [
      '<script>document.title = "ran"</script>',
      '<style>*{display:none}</style>',
      'List<String> <br> <svg><circle/></svg> <img src=x>',
    ];
    await show(
      prose(
        ...markup,
        '![a plan](https://example.org/p.png) [![badge](https://example.org/b.png)](https://example.org/ci)',
        '[run](javascript:go()) [source](src/main.cc) [mail](mailto:ada@example.org) [secret](https://ada:pw@example.org/)',
        '见https://example.org/a。 www.example.org/b, README.md, //example.org/c and [ref][1]',
        '',
        '[1]: https://example.org/ref',
      ),
    );
    const text = await textOf(page);
    for (const shown of [...markup, 'source (src/main.cc)', 'mail (mailto:ada@example.org)'])
      assert.ok(text.includes(shown), shown);
    assert.equal(
      await page.locator('present-markdown').locator('script, style, img, circle').count(),
      0,
    );
    assert.deepEqual(
      await page.locator('a:not(.new-tab)').evaluateAll((links) => links.map((link) => link.href)),
      [
        'https://example.org/p.png',
        'https://example.org/ci',
        'https://example.org/a',
        'https://www.example.org/b',
        'https://example.org/ref',
      ],
    );
    assert.deepEqual(outside, []);
  });

  test('keeps the words of text that nests without end', async (t) => {
    const { page, show } = await openStage(t);
    for (const text of [
      `${'*'.repeat(5000)}core${'*'.repeat(5000)}`,
      `${'['.repeat(5000)}core`,
      `${'> '.repeat(3000)}core`,
      `${'- '.repeat(3000)}core`,
    ]) {
      await show(prose(text));
      assert.match(await textOf(page), /core/, text.slice(0, 10));
    }
  });

  test('leaves room for long numbers, and for deep nesting on a phone', async (t) => {
    const { page, show } = await openStage(t, { width: 360 });
    const nested = Array.from({ length: 14 }, (_, depth) => `${'  '.repeat(depth)}- item`);
    await show(prose('2024. year', '', ...nested, '', `${'> '.repeat(20)}quoted`));
    for (const { width, right } of await boxesOf(page.locator('li, blockquote p')))
      assert.ok(width >= 140 && right <= 360, `${width} wide, to ${right}`);
    const { number, room } = await page.locator('ol').evaluate((list) => {
      const pen = document.createElement('canvas').getContext('2d');
      const { fontSize, fontFamily, paddingLeft } = getComputedStyle(list);
      pen.font = `${fontSize} ${fontFamily}`;
      return { number: pen.measureText('2024. ').width, room: parseFloat(paddingLeft) };
    });
    assert.ok(number <= room, `${number} in ${room}`);
  });

  test('shows all of a long draft, and keeps it when the draft is stored', async (t) => {
    const { page } = await openStage(t);
    const text = `${'北😀'.repeat(30_000)}end`;
    const set = (properties) =>
      page.evaluate(async (all) => {
        window.prose ??= document.body.appendChild(document.createElement('present-markdown'));
        await Object.assign(window.prose, all).updateComplete;
        return window.prose.shadowRoot.querySelector('p').textContent;
      }, properties);
    assert.equal(await set({ text: text.slice(0, -3), draft: true }), text.slice(0, -3));
    assert.equal(await set({ text, draft: false }), text);
    // Another text starts with its first part, which here would end in half a character.
    assert.equal(await set({ text: text.slice(3) }), `${'北😀'.repeat(10_666)}北`);
  });

  test('shows a text that is only link definitions', async (t) => {
    const { page, show } = await openStage(t);
    await show(prose('[1]: https://example.org/'));
    assert.match(await textOf(page), /\[1\]: https:\/\/example.org/);
  });

  test('draws no more table cells than the text pays for', async (t) => {
    const { page, show } = await openStage(t);
    const sparse = `${'a|'.repeat(200)}\n${'-|'.repeat(200)}\n${'b\n'.repeat(300)}`;
    await show(prose(...Array(8).fill(sparse), 'The end'));
    assert.equal(await page.locator('table').count(), 1);
    assert.equal(await page.locator('td').count(), 300);
    assert.match(await textOf(page), /The end/);
  });

  test('parses a text that grows as it parses the whole, and keeps what is settled', async () => {
    const { MarkdownDocument } = await importSource('markdown/parse.ts');
    const lines = [
      '',
      '',
      '',
      'text **a',
      'b** c',
      '- item',
      '  more',
      '1. one',
      '> quote',
      '```',
      '    code',
      '# Head',
      '---',
      '===',
      'a | b',
      '-|-',
      '[x]',
      '[x]: https://example.org/',
    ];
    const shape = ({ type, token, children }) => [
      type,
      token.content,
      token.attrs,
      token.hidden,
      children.map(shape),
    ];
    const shapes = ({ sections }) => sections.map(({ node, start }) => [start, shape(node)]);
    const random = randomOf(7);
    for (let round = 0; round < 150; round++) {
      const text = Array.from(
        { length: 20 },
        () => lines[Math.floor(random() * lines.length)],
      ).join('\n');
      const growing = new MarkdownDocument();
      for (let end = 0; end < text.length; end += 1 + Math.floor(random() * 6)) {
        const whole = new MarkdownDocument();
        for (const document of [growing, whole]) document.update(text.slice(0, end));
        assert.deepEqual(shapes(growing), shapes(whole), JSON.stringify(text.slice(0, end)));
      }
    }
    const document = new MarkdownDocument();
    document.update('a\n\nb\n\nc');
    const [first] = document.sections;
    document.update('a\n\nb\n\nc and\n\nd');
    assert.equal(document.sections[0], first);
  });
});
