// presentd-mcp under the official client, and its view under the official host bridge.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http2';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { connectNodeAdapter } from '@connectrpc/connect-node';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import {
  AdminService,
  ContentService,
  createClient,
  ReplayService,
  Role,
  SessionService,
} from '@presentd/sdk/browser';
import { build } from 'esbuild';
import { newPage, serve } from '../../web/test/harness.js';
import { buildDir, Daemon, repository } from './daemon.js';
import { entriesOf, image, linesOf, response, sharedDaemon } from './rig.js';

const program = join(repository, 'client/js/bin/presentd-mcp.js');
const textOf = (result) => result.content[0].text;
const turnOf = (result) => /sessions\/\S+/.exec(textOf(result))[0];
const sessionOf = (result) => turnOf(result).split('/turns/')[0];

async function startClient(t, { args = [], env, options }) {
  const client = new Client({ name: 'test', version: '1' }, options);
  t.after(() => client.close());
  await client.connect(new StdioClientTransport({ command: program, args, env }));
  const present = (content, _meta) =>
    client.callTool({ name: 'PresentResponse', arguments: content, _meta });
  return { client, present };
}

describe('presentd-mcp', () => {
  const rig = sharedDaemon({ flags: ['--plugin-dir', join(buildDir, 'lib/presentd/examples')] });
  const start = (t, { args = [], options } = {}) =>
    startClient(t, { args, options, env: { PRESENTD_DATA_DIR: rig.daemon.dataDir } });

  for (const revision of ['2026-07-28', '2025-11-25', '2025-06-18', '2025-03-26']) {
    test(`lists and calls the tool in revision ${revision}`, async (t) => {
      const options =
        revision > '2026'
          ? { versionNegotiation: { mode: { pin: revision } } }
          : { supportedProtocolVersions: [revision] };
      const { client, present } = await start(t, { options });
      assert.equal(client.getNegotiatedProtocolVersion(), revision);
      const [tool] = (await client.listTools()).tools;
      assert.deepEqual(
        tool.inputSchema,
        JSON.parse((await rig.presentd.content.getTool({})).schemaJson),
      );
      const { contents } = await client.readResource({ uri: tool._meta.ui.resourceUri });
      assert.equal(contents[0].mimeType, 'text/html;profile=mcp-app');

      const refused = await present(
        response('Bad.', { type: 'link', url: 'javascript:go()', txt: 'Go' }),
      );
      assert.equal(refused.isError, true);
      for (const path of ['/blocks/0/url', '/blocks/0/txt'])
        assert.ok(textOf(refused).includes(path), path);

      const result = await present({
        summary: 'North.',
        blocks: '[{"type": "Markdown", "text": 12}]',
      });
      assert.ok(!result.isError, textOf(result));
      assert.match(textOf(result), /^North\.\n/);
      assert.equal(/http\S+/.exec(textOf(result))[0], `${rig.daemon.baseUrl}/#/${turnOf(result)}`);
      assert.deepEqual(await linesOf(rig.presentd.log(sessionOf(result))), [
        'RUN_STARTED',
        'RESPONSE North.',
        'COMPLETED',
      ]);
    });
  }

  test('keeps each conversation as a Session, named after its first answer', async (t) => {
    const [one, other, named] = await Promise.all([
      start(t),
      start(t),
      start(t, { args: ['--session', 'notes'] }),
    ]);
    const inChat = (id) => ({ 'vscode.conversationId': id });
    const results = [
      await one.present({ title: 'Depots', ...response('A.') }),
      await one.present(response('B.')),
      await other.present(response('C.')),
      await one.present(response('D.'), inChat('vscode-chat://local/1')),
      await other.present(response('E.'), inChat('vscode-chat://local/1')),
      await one.present(response('F.'), inChat('vscode-chat://local/2')),
    ];
    const sessions = await Promise.all(
      results.map((result) => rig.presentd.sessions.getSession({ name: sessionOf(result) })),
    );
    assert.deepEqual(
      sessions.map(({ session }) => session.title),
      ['Depots', 'Depots', 'C.', 'D.', 'D.', 'F.'],
    );
    assert.equal(sessionOf(await named.present(response('G.'), inChat('x'))), 'sessions/notes');
  });

  test('succeeds once the answer is stored, whatever fails after that', async (t) => {
    let broken;
    const routes = (router) => {
      for (const service of [AdminService, ContentService, ReplayService, SessionService]) {
        const daemon = createClient(service, rig.presentd.transport);
        for (const method of service.methods) {
          router.rpc(method, (request) => {
            assert.notEqual(method.name, broken);
            return daemon[method.localName](request);
          });
        }
      }
    };
    const proxy = createServer(connectNodeAdapter({ routes }));
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    t.after(() => proxy.close());
    const { present } = await startClient(t, {
      args: ['--address', `127.0.0.1:${proxy.address().port}`],
    });
    for (broken of ['EndTurn', 'GetSession', 'UpdateSession', 'ListEntries']) {
      const result = await present(response('North.'), { threadId: broken });
      assert.ok(!result.isError, broken);
      assert.equal((await linesOf(rig.presentd.log(turnOf(result))))[1], 'RESPONSE North.');
    }
    broken = 'Publish';
    assert.equal((await present(response('North.'))).isError, true);
  });

  test('holds images from hosts that are not listed', async (t) => {
    const { present } = await start(t, { args: ['--image-hosts', 'a.example, *.b.example'] });
    const held = [];
    for (const host of ['a.example', 'x.b.example', 'c.example']) {
      const turn = turnOf(await present(response('S', image(`https://${host}/i.png`))));
      held.push((await entriesOf(rig.presentd.log(turn)))[1].holdImages);
    }
    assert.deepEqual(held, [false, false, true]);
  });

  test("works with a writer's token, which never reaches a result", async (t) => {
    const { secret } = await rig.presentd.admin.createToken({
      role: Role.SESSION_WRITER,
      reach: { case: 'wholeOwner', value: true },
    });
    for (const [args, where] of [
      [[], /presentctl replay sessions/],
      [['--viewer-url', 'https://answers.example/'], /https:\/\/answers\.example\/#\/sessions/],
    ]) {
      const { present } = await startClient(t, {
        args: ['--address', rig.daemon.address, ...args],
        env: { PRESENTD_TOKEN: secret },
      });
      const result = await present(response('North.'));
      assert.match(textOf(result), where);
      assert.ok(!JSON.stringify(result).includes(secret));
    }
  });

  test('says how to start the daemon, and offers the real tool once that runs', async (t) => {
    const daemon = new Daemon();
    t.after(() => daemon.close());
    const { client, present } = await startClient(t, { args: ['--data-dir', daemon.dataDir] });
    const changed = new Promise((resolve) =>
      client.setNotificationHandler('notifications/tools/list_changed', resolve),
    );
    assert.match((await client.listTools()).tools[0].description, /not running/);
    const result = await present(response('North.'));
    assert.equal(result.isError, true);
    assert.ok(textOf(result).includes(`Start it with \`presentd --data-dir ${daemon.dataDir}\``));
    await daemon.start();
    await changed;
    assert.ok((await client.listTools()).tools[0].inputSchema.properties.blocks);
  });

  test('explains a flag that it does not know', () => {
    const { status, stderr, stdout } = spawnSync(program, ['--hosts'], { encoding: 'utf8' });
    assert.deepEqual([status, stdout], [2, '']);
    assert.match(stderr, /--hosts[^]*Usage/);
  });

  test('gives a link whose page, signed out, says how to sign in', async (t) => {
    const link = /http\S+/.exec(textOf(await (await start(t)).present(response('North.'))))[0];
    const { page } = await newPage(t, { origins: [rig.daemon.baseUrl] });
    await page.goto(link);
    await page.getByText('presentctl open').first().waitFor();
  });

  test('has a view that draws in a sandboxed frame under the host bridge', async (t) => {
    const { client, present } = await start(t, { args: ['--image-hosts', 'img.example'] });
    const demo = JSON.parse(readFileSync(join(repository, 'client/cli/demo.json'), 'utf8'));
    const extra = [
      { type: 'link', url: 'https://docs.example/', text: 'The manual' },
      { type: 'checklist', items: [{ task: 'Call the depot' }] },
    ];
    const calls = [
      { ...demo, blocks: [...demo.blocks, ...extra] },
      response('Listed.', image('https://img.example/a.png')),
    ];
    const [{ text: view, _meta }] = (
      await client.readResource({ uri: (await client.listResources()).resources[0].uri })
    ).contents;
    const contents = `import * as bridge from '@modelcontextprotocol/ext-apps/app-bridge'; Object.assign(window, bridge);`;
    const bundle = await build({
      stdin: { contents, resolveDir: repository },
      bundle: true,
      format: 'esm',
      write: false,
    });
    const origin = await serve('/', {
      '/host.html': '<!doctype html><script type="module" src="host.js"></script>',
      '/host.js': bundle.outputFiles[0].text,
    });

    // The policy that the specification has a host make of the resource's declarations.
    const { resourceDomains, frameDomains } = _meta.ui.csp;
    const policy = `default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: ${resourceDomains.join(' ')}; frame-src ${frameDomains.join(' ')}`;
    const { page, outside } = await newPage(t, { origins: [origin] });
    await page.route(`${origin}/view.html`, (route) =>
      route.fulfill({
        body: view,
        contentType: 'text/html',
        headers: { 'content-security-policy': policy },
      }),
    );
    await page.goto(`${origin}/host.html`);
    for (const input of calls) {
      const result = await present(input);
      assert.ok(!result.isError, textOf(result));
      await page.evaluate(
        async (call) => {
          const frame = document.body.appendChild(
            Object.assign(document.createElement('iframe'), {
              sandbox: 'allow-scripts',
              width: 700,
            }),
          );
          const bridge = new window.AppBridge(
            null,
            { name: 'host', version: '1' },
            { openLinks: {} },
            { hostContext: { theme: 'dark' } },
          );
          bridge.onopenlink = async ({ url }) => ((window.opened = url), {});
          bridge.addEventListener('sizechange', ({ height }) => (frame.height = height));
          const initialized = new Promise((resolve) =>
            bridge.addEventListener('initialized', resolve),
          );
          await bridge.connect(
            new window.PostMessageTransport(frame.contentWindow, frame.contentWindow),
          );
          frame.src = 'view.html';
          await initialized;
          await bridge.sendToolInput({ arguments: call.input });
          await bridge.sendToolResult(call.result);
        },
        { input, result },
      );
    }

    const [first, second] = [0, 1].map((index) => page.locator('iframe').nth(index).contentFrame());
    await first.locator('present-chart .bar').first().waitFor();
    await first.locator('present-diagram .node').first().waitFor();
    await first.getByText('Call the depot').waitFor();
    await first.getByRole('button', { name: 'Load image' }).first().waitFor();
    await page.waitForFunction(() => document.querySelector('iframe').height > 1000);
    assert.equal(
      await first.locator('html').evaluate((html) => getComputedStyle(html).colorScheme),
      'dark',
    );
    await first.getByRole('link', { name: 'The manual' }).click();
    await page.waitForFunction(() => window.opened === 'https://docs.example/');
    await second.locator('img').scrollIntoViewIfNeeded();
    await second.locator('img').evaluate((img) => img.decode());
    assert.deepEqual(
      outside
        .filter((request) => request.resourceType() === 'image')
        .map((request) => request.url()),
      ['https://img.example/a.png'],
    );
  });
});
