// A reader's shell: in a folder that looks like a built checkout, beside a daemon of its own.
import { spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { buildDir, Daemon, repository } from '../../client/js/test/daemon.js';

/** Gives the folder, and `run(script)`, where the default ports stand for the daemon's. */
export async function openTerminal(t) {
  const daemon = new Daemon({ dataDir: '.local/share/presentd' });
  t.after(() => daemon.close());
  const folder = join(daemon.dataDir, '../../..');
  symlinkSync(buildDir, join(folder, 'build'));
  for (const part of ['client', 'scripts']) symlinkSync(join(repository, part), join(folder, part));
  mkdirSync(join(folder, 'my-plugins'));
  daemon.flags = ['--plugin-dir', join(folder, 'my-plugins')];
  await daemon.start();

  const run = (script) => {
    const local = script
      .replaceAll('127.0.0.1:7450', daemon.address)
      .replaceAll('127.0.0.1:7451', daemon.httpAddress);
    const env = { HOME: folder, PATH: `${join(buildDir, 'bin')}:${process.env.PATH}` };
    const { status, stdout } = spawnSync('bash', ['-eo', 'pipefail', '-c', `exec 2>&1\n${local}`], {
      cwd: folder,
      env,
      encoding: 'utf8',
      timeout: 60_000,
    });
    return { status, output: stdout };
  };
  return { folder, run };
}
