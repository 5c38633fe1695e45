// A real presentd on a folder of its own, for the tests and benchmarks of every npm package.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

export const repository = fileURLToPath(new URL('../../..', import.meta.url));
export const buildDir = process.env.PRESENT_BUILD_DIR ?? join(repository, 'build');

const leak = new RegExp(readFileSync(join(repository, 'tests/harness/log-leak.regex'), 'utf8').trim());

export class Daemon {
  /** Of gRPC and of HTTP. The first start picks them, and later ones keep them. */
  address = '127.0.0.1:0';
  httpAddress = '127.0.0.1:0';
  #folder = mkdtempSync(join(tmpdir(), 'presentd-'));
  #process;
  #exit;
  #leaked;

  /** Call `start`, and `close` at the end. `dataDir` is a path below a temporary folder. */
  constructor({ flags = [], dataDir = 'data' } = {}) {
    this.flags = flags;
    this.dataDir = join(this.#folder, dataDir);
  }

  get token() {
    return readFileSync(join(this.dataDir, 'admin.token'), 'utf8').trim();
  }

  get baseUrl() {
    return `http://${this.httpAddress}`;
  }

  async start() {
    const flags = ['--data-dir', this.dataDir, '--listen', this.address, ...this.flags];
    this.#process = spawn(join(buildDir, 'bin/presentd'), flags, {
      env: { PATH: process.env.PATH, PRESENTD_HTTP_LISTEN: this.httpAddress },
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.#exit = once(this.#process, 'close');
    let log = '';
    const listening = await new Promise((resolve, reject) => {
      this.#exit.then(() => reject(new Error(`presentd did not start: ${log}`)), reject);
      createInterface(this.#process.stderr).on('line', (line) => {
        if (leak.test(line)) this.#leaked = line;
        if (line.includes('"message":"listening"')) resolve(JSON.parse(line));
        else if (log.length < 10_000) log += `${line}\n`;
      });
    });
    this.address = listening.address;
    this.httpAddress = listening.http_address;
    return this;
  }

  signal(name) {
    this.#process.kill(name);
  }

  async stop(signal = 'SIGKILL') {
    this.#process?.kill(signal);
    await this.#exit;
  }

  async restart(signal) {
    await this.stop(signal);
    await this.start();
  }

  async close() {
    await this.stop();
    rmSync(this.#folder, { recursive: true, force: true });
    if (this.#leaked) throw new Error(`presentd logged content or a token: ${this.#leaked}`);
  }
}

/** Starts a daemon that ends with the test `t`. */
export function startDaemon(t, options) {
  const daemon = new Daemon(options);
  t.after(() => daemon.close());
  return daemon.start();
}
