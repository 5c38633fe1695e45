// Finding the daemon, tokens, headers and the watch, over gRPC and over HTTP.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { Code, connect, Role } from '@presentd/sdk';
import { createClient, httpTransport, SessionService, watch } from '@presentd/sdk/browser';
import { Daemon, startDaemon } from './daemon.js';
import { entriesOf, follow, linesOf, sharedDaemon } from './rig.js';

const say = (session, text) => session.turn({}, (turn) => turn.answer(text));

function setEnvironment(t, variables) {
  const before = { ...process.env };
  t.after(() => (process.env = before));
  process.env = { ...before, ...variables };
}

describe('connect', () => {
  const rig = sharedDaemon({ dataDir: `${'long'.repeat(30)}/presentd` });
  const listed = async (options) =>
    (await (await connect(options)).sessions.listSessions({})).sessions.map(({ name }) => name);

  test('finds the local daemon by its variable or by default, however long the path', async (t) => {
    await say(rig.presentd.session('found'), 'Here.');
    setEnvironment(t, { XDG_DATA_HOME: dirname(rig.daemon.dataDir), PRESENTD_DATA_DIR: '' });
    assert.deepEqual(await listed(), ['sessions/found']);
    Object.assign(process.env, {
      XDG_DATA_HOME: rig.daemon.dataDir,
      PRESENTD_DATA_DIR: rig.daemon.dataDir,
    });
    assert.deepEqual(await listed(), ['sessions/found']);
  });

  test('says what to give instead of a wrong argument, and stores nothing of it', async () => {
    const { presentd } = rig;
    await assert.rejects(connect(rig.daemon.address), /takes \{ address \}/);
    assert.throws(() => presentd.session(undefined), /ID of sessions\/ID.* not undefined/);
    assert.throws(() => presentd.person('persons/ada'), /ID of persons\/ID/);
    const session = presentd.session('found');
    const before = await linesOf(session);
    await assert.rejects(session.turn(assert.fail), /options and a callback/);
    await assert.rejects(session.turn({ userText: {} }, assert.fail), /userText must be a string/);
    assert.deepEqual(await linesOf(session), before);
  });

  test('says how to start a daemon that is not there', async () => {
    const dataDir = join(rig.daemon.dataDir, 'none');
    await assert.rejects(connect({ dataDir }), {
      code: Code.Unavailable,
      message: /Start it with `presentd --data-dir \S+none`/,
    });
  });

  test("takes an address and a token, and keeps the environment's token to its address", async (t) => {
    const { address, token } = rig.daemon;
    assert.deepEqual(await listed({ address, token: `\ufeff${token}\r\n` }), ['sessions/found']);
    await assert.rejects(listed({ address, token: 'a\nb' }), { code: Code.InvalidArgument });
    await assert.rejects(listed({ address: `ftp://${address}` }), /the address must be/);
    setEnvironment(t, { PRESENTD_ADDRESS: address, PRESENTD_TOKEN: token });
    assert.deepEqual(await listed(), ['sessions/found']);
    await assert.rejects(listed({ address }), { code: Code.Unauthenticated });
  });

  test('acts for the owner that it names', async () => {
    const options = { dataDir: rig.daemon.dataDir, owner: 'ada' };
    await say((await connect(options)).session('hers'), 'Mine.');
    assert.deepEqual(await listed(options), ['sessions/hers']);
    await assert.rejects(listed({ ...options, owner: 'a\nda' }), /the owner must be printable/);
  });

  test('speaks TLS, and trusts only what it is told to', async (t) => {
    const [key, cert] = ['key.pem', 'cert.pem'].map((file) =>
      join(rig.daemon.dataDir, 'tls', file),
    );
    mkdirSync(dirname(key));
    const request =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
    execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], {
      stdio: 'ignore',
    });
    const { address, token } = await startDaemon(t, {
      flags: ['--tls-cert', cert, '--tls-key', key],
    });
    assert.deepEqual(await listed({ address, token, tls: { ca: readFileSync(cert) } }), []);
    await assert.rejects(listed({ address: `https://${address}`, token }), /self.signed/);
  });

  test('waits out a limit that passes, but not one that stays', async (t) => {
    const { dataDir } = await startDaemon(t, { flags: ['--owner-rate', '5'] });
    const { content } = await connect({ dataDir, retryMs: 1_000_000 });
    const validate = (value) => content.validate({ content: { case: 'argumentsJson', value } });
    await Promise.all(Array.from({ length: 12 }, () => validate('{}')));
    await assert.rejects(validate(' '.repeat(9 << 20)), { code: Code.ResourceExhausted });
  });

  test('gives up on a daemon that stays away', async (t) => {
    const daemon = await new Daemon().start();
    t.after(() => daemon.close());
    const presentd = await connect({ dataDir: daemon.dataDir, retryMs: 200 });
    await daemon.stop('SIGTERM');
    await assert.rejects(presentd.sessions.listSessions({}), {
      code: Code.Unavailable,
      message: /within retryMs. See that it runs/,
    });
  });
});

test('a watch whose first try gets no answer does not wait out the silence', async (t) => {
  const server = createServer((socket) => t.after(() => socket.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  const transport = httpTransport({ baseUrl: `http://127.0.0.1:${server.address().port}` });
  const signal = AbortSignal.timeout(60_000);
  const { value } = await watch(transport, 'sessions/s', { silenceMs: 1e9, signal }).next();
  assert.equal(value?.connected, false);
});

for (const [protocol, transportFor] of Object.entries({
  gRPC: async ({ address }, options) => (await connect({ address, ...options })).transport,
  HTTP: ({ baseUrl }, options) => httpTransport({ baseUrl, ...options }),
})) {
  describe(`over ${protocol}`, () => {
    const rig = sharedDaemon();
    const mint = ({ name }) =>
      rig.presentd.admin.createToken({
        role: Role.READER,
        reach: { case: 'resource', value: name },
      });

    test('a watch has no repeat and no hole through crashes, stops and silence', async (t) => {
      const session = rig.session();
      const transport = await transportFor(rig.daemon, { token: rig.daemon.token });
      const watcher = await follow(t, (options) =>
        watch(transport, session.name, { ...options, silenceMs: 1500 }),
      );
      const lost = () => watcher.until(() => !watcher.updates.at(-1).connected);
      for (const signal of ['SIGKILL', 'SIGTERM', 'SIGSTOP']) {
        await say(session, `Before ${signal}.`);
        await watcher.until(() => watcher.updates.at(-1).connected);
        await (signal === 'SIGSTOP' ? rig.daemon.signal(signal) : rig.daemon.stop(signal));
        await lost();
        await (signal === 'SIGSTOP' ? rig.daemon.signal('SIGCONT') : rig.daemon.start());
      }
      await say(session, 'Last.');
      await watcher.until(() => watcher.entries.length >= 12);
      assert.deepEqual(watcher.entries, await entriesOf(session));
    });

    test('a watch still hangs up after garbage is collected', { timeout: 60_000 }, async () => {
      const transport = await transportFor(rig.daemon, { token: rig.daemon.token });
      // The daemon is quiet for longer than this.
      const updates = watch(transport, rig.session().name, { silenceMs: 1500 });
      while (!(await updates.next()).value.caughtUp);
      setFlagsFromString('--expose-gc');
      await runInNewContext('gc')({ execution: 'async' });
      assert.equal((await updates.next()).value.connected, false);
      await updates.return();
    });

    test('a watch ends with its run, and throws where it would skip', async () => {
      const session = rig.session();
      const transport = await transportFor(rig.daemon, { token: rig.daemon.token });
      const drain = async (name, after) => {
        const entries = [];
        for await (const update of watch(transport, name, { after }))
          entries.push(...update.entries);
        return entries;
      };
      const turn = await session.turn({}, ({ name }) => name);
      const [first, last] = await drain(turn);
      assert.deepEqual(await drain(turn, first.cursor), [last]);
      await rig.presentd.sessions.deleteSession({ name: session.name });
      await assert.rejects(drain(session.name, last.cursor), { code: Code.OutOfRange });
    });

    test('the token source is asked again, once, when its token stops working', async (t) => {
      const session = rig.session();
      await say(session, 'One.');
      const asked = [];
      const token = async ({ expired }) => {
        const minted = await mint(session);
        asked.push({ expired, id: minted.token.id });
        return minted.secret;
      };
      const transport = await transportFor(rig.daemon, { token });
      const get = () => createClient(SessionService, transport).getSession({ name: session.name });
      await get();
      await rig.presentd.admin.revokeToken({ id: asked[0].id });
      await Promise.all([get(), get(), get()]);
      const watcher = await follow(t, (options) => watch(transport, session.name, options));
      await rig.presentd.admin.revokeToken({ id: asked[1].id });
      await watcher.until(() => asked.length === 3);
      await say(session, 'Two.');
      await watcher.until(() => watcher.entries.length === 6);
      assert.deepEqual(
        asked.map(({ expired }) => expired),
        [false, true, true],
      );
      assert.equal((await linesOf(session)).length, 6);
    });

    test('a call ends at its signal and at its timeout, and the next one is answered', async (t) => {
      const transport = await transportFor(rig.daemon, { token: rig.daemon.token });
      const list = (options) => createClient(SessionService, transport).listSessions({}, options);
      await assert.rejects(list({ signal: AbortSignal.abort() }), { code: Code.Canceled });
      rig.daemon.signal('SIGSTOP');
      t.after(() => rig.daemon.signal('SIGCONT'));
      // The daemon may answer a few more calls before it stops.
      const keepListing = async (options) => {
        for (;;) await list(options());
      };
      const aborting = () => ({ signal: AbortSignal.timeout(50) });
      await assert.rejects(keepListing(aborting), { code: Code.Canceled });
      const hurried = () => ({ timeoutMs: 50 });
      await assert.rejects(keepListing(hurried), { code: Code.DeadlineExceeded });
      rig.daemon.signal('SIGCONT');
      let header;
      await list({ onHeader: (given) => (header = given) });
      assert.match(header.get('content-type'), /^application\/(grpc|proto)/);
    });

    test('a source of bad tokens is not asked for ever', async () => {
      const transport = await transportFor(rig.daemon, { token: () => 'wrong' });
      await assert.rejects(watch(transport, 'sessions/s').next(), { code: Code.Unauthenticated });
      await assert.rejects(createClient(SessionService, transport).listSessions({}), {
        code: Code.Unauthenticated,
      });
    });
  });
}
