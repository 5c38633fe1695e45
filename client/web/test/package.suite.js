import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { newPage, repository, serve } from './harness.js';
import { demo } from './samples.js';

const run = promisify(execFile);
const pageOf = (body) =>
  `<!doctype html><html lang="en"><meta charset="utf-8"><title>App</title>${body}`;

const reactApp = `
  import '@presentd/web/response';
  import { useState } from 'react';
  import { createRoot } from 'react-dom/client';

  function App() {
    const [opened, setOpened] = useState('');
    const open = (event) => { event.preventDefault(); setOpened(event.detail.url); };
    return <><present-response response={${JSON.stringify(demo)}} holdImages onpresent-link={open} /><output>{opened}</output></>;
  }
  createRoot(document.querySelector('main')).render(<App />);`;

describe('the packed package, outside the checkout', () => {
  let app;

  // As npm would install it, but offline: only what the package declares is within its reach.
  before(async () => {
    app = mkdtempSync(join(tmpdir(), 'present-web-'));
    const home = join(app, 'node_modules/@presentd/web');
    mkdirSync(home, { recursive: true });
    const { stdout } = await run('npm', ['pack', '--silent', '--pack-destination', app], {
      cwd: join(repository, 'client/web'),
    });
    await run('tar', ['-xzf', join(app, stdout.trim()), '--strip-components=1', '-C', home]);
    const { dependencies } = JSON.parse(readFileSync(join(home, 'package.json'), 'utf8'));
    for (const name of [...Object.keys(dependencies), 'react', 'react-dom']) {
      mkdirSync(dirname(join(app, 'node_modules', name)), { recursive: true });
      symlinkSync(join(repository, 'node_modules', name), join(app, 'node_modules', name));
    }
  });
  after(() => rmSync(app, { recursive: true }));

  async function open(t, files) {
    const origin = await serve(app, files);
    const { page } = await newPage(t, { origins: [origin] });
    await page.goto(`${origin}/index.html`);
    await page.locator('present-chart .bar').first().waitFor();
    await page.locator('present-diagram .node').first().waitFor();
    return page;
  }

  test('works in a plain page, with no bundler and no daemon', async (t) => {
    const json = JSON.stringify(demo).replaceAll('&', '&amp;').replaceAll('"', '&quot;');
    const page = await open(t, {
      '/index.html':
        pageOf(`<script type="module" src="node_modules/@presentd/web/dist/script/present.js"></script>
        <present-response hold-images response="${json}"></present-response>`),
    });
    assert.equal(await page.getByRole('button', { name: 'Load image' }).count(), 1);
  });

  test('works in a React app, bundled into one file', async (t) => {
    writeFileSync(join(app, 'app.jsx'), reactApp);
    await build({
      absWorkingDir: app,
      entryPoints: ['app.jsx'],
      bundle: true,
      minify: true,
      jsx: 'automatic',
      outfile: 'app.js',
    });
    const page = await open(t, {
      '/index.html': pageOf('<main></main><script src="app.js"></script>'),
    });
    assert.equal(await page.getByRole('button', { name: 'Load image' }).count(), 1);
    await page.getByRole('link', { name: 'The cost model' }).click();
    await page.locator('output', { hasText: 'https://example.com/models/warehouse' }).waitFor();
  });

  test('can be imported on a server, and has types', async () => {
    await run(
      process.execPath,
      ['--input-type=module', '-e', "import { PresentResponse } from '@presentd/web'"],
      { cwd: app },
    );
    writeFileSync(
      join(app, 'typed.mts'),
      `import '@presentd/web/response';
      const element = document.createElement('present-response');
      element.addEventListener('present-link', (event) => event.detail.url.length);
      // @ts-expect-error It is a boolean.
      element.holdImages = 'yes';`,
    );
    const tsc = join(repository, 'node_modules/typescript/bin/tsc');
    await run(
      process.execPath,
      [tsc, '--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', 'typed.mts'],
      { cwd: app },
    );
  });
});
