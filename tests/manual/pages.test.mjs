// The README and the docs: their links lead somewhere, and their commands work as they are written.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { repository } from '../../client/js/test/daemon.js';
import { openTerminal } from './terminal.mjs';

const pages = ['.', 'docs'].flatMap((folder) =>
  readdirSync(join(repository, folder))
    .filter((file) => file.endsWith('.md'))
    .map((file) => join(folder, file)),
);
const read = (page) => readFileSync(join(repository, page), 'utf8');
const FENCE = /^( *)```(\w*)\n(.*?)^\1```$/gms;
const proseOf = (page) => read(page).replace(FENCE, '');

/** As GitHub makes them. */
function anchorsOf(page) {
  return [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading.toLowerCase().replace(/[^\w -]/g, '').replaceAll(' ', '-'),
  );
}

test('each link leads to a file and a heading, and the README leads to each page', () => {
  const broken = [];
  for (const page of pages) {
    const links = proseOf(page).replace(/`[^`\n]*`/g, '').matchAll(/\]\(([^)]+)\)|src="([^"]+)"/g);
    for (const link of Array.from(links, (match) => match[1] ?? match[2])) {
      if (link.startsWith('https://')) continue;
      const [path, anchor] = link.split('#');
      const target = path ? join(dirname(page), path) : page;
      if (!existsSync(join(repository, target)) || (anchor && !anchorsOf(target).includes(anchor)))
        broken.push(`${page}: ${link}`);
    }
  }
  assert.deepEqual(broken, []);
  const unlisted = (page) => page.startsWith('docs/') && !read('README.md').includes(`](${page})`);
  assert.deepEqual(pages.filter(unlisted), []);
});

/**
 * Blocks that build, install, start a daemon or need a model are not run here. Those that use
 * grpcurl, itself or through `call`, are run by tests/e2e and tests/deploy.
 */
const NOT_RUN = /^(\.\/run|sudo|podman|docker|npm|cmake|protoc|presentd|MODEL)\b|grpcurl/m;
const isRun = (code) => !NOT_RUN.test(code) && (!/^call /m.test(code) || code.includes('call()'));

/** What each page's commands must print. */
const outputs = {
  'README.md': /✓ completed.*✓ completed.*http:\S+token=prt_/s,
  'docs/access.md': /"secret":"prt_.*backend.*Revoked/s,
  'docs/archive.md': /Imported sessions\/copy: 3 entries/,
  'docs/clients.md': /Published.*12 km.*Published/s,
  'docs/http.md': /"accepted":true.*Stock is up.*event: end/s,
  'docs/plugins.md': /✓ examples\/0.*✓ x-refused\/0.*Published.*\*\*Speaker\*\*: Ada/s,
  'docs/previews.md': /\[metrics\].*\[\{\\"stageId\\":\\"reply\\"\}\]"\}Shown\n$/s,
  'docs/tool-schemas.md': /"name": ?"PresentResponse".*"strict": ?true/s,
  'docs/views.md': /fell from.*Reading the schema.*4 rows/s,
};

for (const page of pages) {
  const text = read(page);
  const blocks = [...text.matchAll(FENCE)].map(({ 2: language, 3: code, index }) => ({
    language,
    code,
    file: /Save this as `(\S+)`:\s*$/.exec(text.slice(0, index))?.[1],
  }));
  const commands = blocks.filter(({ language, code }) => language === 'sh' && isRun(code));
  if (commands.length === 0 && !outputs[page]) continue;

  test(`the commands of ${page}`, async (t) => {
    assert.ok(outputs[page], 'say above what they must print');
    const { folder, run } = await openTerminal(t);
    for (const { file, code } of blocks.filter((block) => block.file)) {
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      writeFileSync(join(folder, file), code);
    }
    // A reader of the other pages has followed the README.
    if (page !== 'README.md') assert.equal(run('presentctl demo').status, 0);
    const { status, output } = run(commands.map(({ code }) => code).join(''));
    assert.equal(status, 0, output);
    assert.match(output, outputs[page]);
  });
}
