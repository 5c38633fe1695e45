// The examples of the README and the docs, run as their readers would run them.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { promisify } from 'node:util';
import { repository } from './daemon.js';
import { linesOf, sharedDaemon } from './rig.js';

/** The first code block in `language` after a heading. */
function codeIn(page, heading, language) {
  const [, section] = readFileSync(join(repository, page), 'utf8').split(`# ${heading}\n`);
  return new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 's').exec(section)[1];
}

describe('outside the checkout', () => {
  const rig = sharedDaemon();
  const app = mkdtempSync(join(tmpdir(), 'presentd-app-'));
  const run = (program, ...args) =>
    promisify(execFile)(program, args, {
      cwd: app,
      env: { ...process.env, PRESENTD_DATA_DIR: rig.daemon.dataDir },
    });
  const write = (file, text) => (writeFileSync(join(app, file), text), file);
  after(() => rmSync(app, { recursive: true }));

  describe('the packed package', () => {
    const example = codeIn('README.md', 'From Node.js', 'js');
    before(async () => {
      write('package.json', '{}');
      const { stdout } = await run('npm', 'pack', '--silent', join(repository, 'client/js'));
      await run(
        'npm',
        'install',
        '--prefer-offline',
        '--no-audit',
        '--no-fund',
        `./${stdout.trim()}`,
      );
    });

    test("runs the README's example from an ES module and from CommonJS", async () => {
      const required = example.replace(/import (.*) from (.*);/, 'const $1 = require($2);');
      // Newer versions of Node.js can require an ES module, which would hide a missing build.
      const strict = process.features.require_module ? ['--no-experimental-require-module'] : [];
      await run(process.execPath, write('app.mjs', example));
      await run(process.execPath, ...strict, write('app.cjs', `(async () => {${required}})();`));
      const turn = ['RUN_STARTED Which depot is closer?', 'RESPONSE North, by 19 km.', 'COMPLETED'];
      assert.deepEqual(await linesOf(rig.presentd.session('depots')), [...turn, ...turn]);
    });

    test('has types for both', async () => {
      const typed = `${example.replace(';', '; async function main() {')}\n// @ts-expect-error\npresentd.session(1);\n}`;
      const options = [
        '--strict',
        '--noEmit',
        '--skipDefaultLibCheck',
        '--module',
        'node16',
        '--types',
        'node',
        '--typeRoots',
        join(repository, 'node_modules/@types'),
      ];
      const tsc = join(repository, 'node_modules/.bin/tsc');
      assert.equal(
        (await run(tsc, ...options, write('app.mts', typed), write('app.cts', typed))).stdout,
        '',
      );
    });

    test('has presentd-mcp and its view', async () => {
      assert.match((await run('node_modules/.bin/presentd-mcp', '--help')).stdout, /^Usage/);
      assert.match(
        readFileSync(join(app, 'node_modules/@presentd/sdk/dist/view.html'), 'utf8'),
        /present-response/,
      );
    });
  });

  test("the Python example runs on Debian's grpcio", async () => {
    write('example.py', codeIn('docs/sdk.md', 'Other languages', 'python'));
    // Debian's packages are for Debian's interpreter, which need not be the first on PATH.
    const script = `PATH=/usr/bin:/bin CHECKOUT=$0\n${codeIn('docs/sdk.md', 'Other languages', 'sh')}`;
    const { stdout } = await run('sh', '-ec', script, repository);
    assert.equal(stdout, 'Which depot is closer?\nNorth, by 19 km.\nThe turn completed.\n');
  });
});
