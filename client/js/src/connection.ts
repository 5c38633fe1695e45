/** Finds the daemon, and reaches it over gRPC. */
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs';
import { connect as connectSocket, type Socket } from 'node:net';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import type { SecureContextOptions } from 'node:tls';
import { Code, ConnectError, type Transport } from '@connectrpc/connect';
import { createGrpcTransport, Http2SessionManager } from '@connectrpc/connect-node';
import { type CallerOptions, callerTransport } from './transport.js';
import { unaryOver } from './unary.js';

export interface ConnectOptions extends CallerOptions {
  /** The local daemon's folder. By default `PRESENTD_DATA_DIR`, or the daemon's own default. */
  dataDir?: string;
  /** A gRPC port instead. `HOST:PORT` gets TLS unless it is loopback; a scheme decides otherwise. */
  address?: string;
  /** Certificates for `address`. Giving them turns TLS on. */
  tls?: Pick<SecureContextOptions, 'ca' | 'cert' | 'key'>;
}

export interface Connection {
  transport: Transport;
  close(): void;
}

const SOCKET_FILE = 'presentd.sock';
const MAX_SOCKET_PATH_BYTES = 107;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\]):\d+$/i;
const CONNECT_MS = 10_000;
/** Finds out a connection that has died without a word. The daemon allows a ping every 10 s. */
const PINGS = { pingIntervalMs: 20_000 };

function defaultDataDir(): string {
  const { PRESENTD_DATA_DIR: chosen, XDG_DATA_HOME: xdg } = process.env;
  return chosen || join(xdg && isAbsolute(xdg) ? xdg : join(homedir(), '.local/share'), 'presentd');
}

function dial(path: string): Socket {
  if (Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES || !existsSync(path)) {
    return connectSocket(path);
  }
  const folder = openSync(dirname(path), 'r');
  return connectSocket(`/proc/self/fd/${folder}/${SOCKET_FILE}`).once('close', () =>
    closeSync(folder),
  );
}

/** A token leaves this machine in the clear only if the address says `http://`. */
function urlOf(address: string, tls: ConnectOptions['tls']): string {
  const scheme = !tls && LOOPBACK.test(address) ? 'http' : 'https';
  const url = address.includes('://') ? address : `${scheme}://${address}`;
  if (!URL.canParse(url) || !(tls ? /^https:/ : /^https?:/).test(url)) {
    const forms = `HOST:PORT${tls ? '' : ', http://HOST:PORT'} or https://HOST:PORT`;
    throw new ConnectError(`the address must be ${forms}, not ${address}`, Code.InvalidArgument);
  }
  return new URL(url).origin;
}

/** presentctl's variables. Its credentials go only to its address. */
function withEnvironment(options: ConnectOptions): ConnectOptions {
  const { env } = process;
  const owner = options.owner ?? env.PRESENTD_OWNER;
  if (options.address || options.dataDir || !env.PRESENTD_ADDRESS) return { ...options, owner };
  const files = [env.PRESENTD_CA, env.PRESENTD_CLIENT_CERT, env.PRESENTD_CLIENT_KEY];
  const [ca, cert, key] = files.map((file) => (file ? readFileSync(file) : undefined));
  return {
    ...options,
    owner,
    address: env.PRESENTD_ADDRESS,
    token: options.token ?? env.PRESENTD_TOKEN,
    tls: options.tls ?? (ca || cert ? { ca, cert, key } : undefined),
  };
}

/** UNAVAILABLE at once if no daemon is there. From then on, calls ride out restarts. */
export async function openConnection(given: ConnectOptions): Promise<Connection> {
  const options = withEnvironment(given);
  const { address, tls } = options;
  const socket = resolve(options.dataDir || defaultDataDir(), SOCKET_FILE);
  const baseUrl = address ? urlOf(address, tls) : 'http://localhost';
  const sessionManager = new Http2SessionManager(
    baseUrl,
    PINGS,
    address ? tls : { createConnection: () => dial(socket) },
  );

  const timer = setTimeout(() => sessionManager.abort(new Error('no answer')), CONNECT_MS);
  const state = await sessionManager.connect();
  clearTimeout(timer);
  if (state === 'error') {
    const cause = ConnectError.from(sessionManager.error());
    const start = `presentd${options.dataDir ? ` --data-dir ${options.dataDir}` : ''}`;
    const advice = address
      ? `presentd cannot be reached at ${address}. Start it there, or correct the address`
      : `presentd is not running at ${socket}. Start it with \`${start}\`, or \`./run\` in its checkout`;
    throw new ConnectError(`${advice} (${cause.rawMessage})`, Code.Unavailable, {}, [], cause);
  }
  const { stream } = createGrpcTransport({ baseUrl, sessionManager });
  return {
    transport: callerTransport({ unary: unaryOver(sessionManager), stream }, options),
    close: () => sessionManager.abort(),
  };
}
