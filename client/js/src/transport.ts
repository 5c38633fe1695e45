/** What every call needs, over gRPC and HTTP alike: its headers, a fresh token, and retries. */
import { type DescMessage, ScalarType } from '@bufbuild/protobuf';
import { Code, ConnectError, type Transport } from '@connectrpc/connect';
import { Backoff, isTransient } from './retry.js';

/**
 * A token, or a function that gives one. The function is asked before the first call, and again,
 * with `expired` set, whenever the daemon refuses its last answer.
 */
export type TokenSource = string | ((request: { expired: boolean }) => string | Promise<string>);

export interface CallerOptions {
  token?: TokenSource;
  /** The owner to act as, for an administrator. */
  owner?: string;
  /** How long to retry a call while the daemon is away or busy. 30 s by default. */
  retryMs?: number;
}

const ATTEMPT_MS = 10_000;
const NO_ANSWER =
  'presentd did not answer within retryMs. See that it runs, and that the port is its gRPC one ' +
  'from Node.js, or its HTTP one from a browser';

/** Node.js would drop a bad header without a word. Text from a file ends in a newline. */
function forHeader(what: string, text: string): string {
  if (/^[!-~]*$/.test(text.trim())) return text.trim();
  throw new ConnectError(
    `the ${what} must be printable ASCII without spaces`,
    Code.InvalidArgument,
  );
}

/** Keeps a source's answer, so that calls which fail together ask it once. */
class Tokens {
  #current?: Promise<string>;
  #expired = false;

  constructor(private readonly source: TokenSource = '') {}

  get(): Promise<string> {
    if (this.#current) return this.#current;
    const asked = this.#ask();
    asked.catch(() => this.expire(asked));
    return (this.#current = asked);
  }

  /** Forgets `refused`, an answer of `get`. Tells whether asking again can help. */
  expire(refused: Promise<string>): boolean {
    if (this.#current === refused) {
      this.#current = undefined;
      this.#expired = true;
    }
    return typeof this.source === 'function';
  }

  async #ask(): Promise<string> {
    const { source } = this;
    const token = typeof source === 'string' ? source : await source({ expired: this.#expired });
    return forHeader('token', token);
  }
}

/** The fields of requests that can hold a name. */
interface Naming {
  turn?: string;
  episode?: string;
  parent?: string;
  name?: string;
  event?: { value?: { run?: string } };
  reach?: { value?: unknown };
}

/** The Session or Person that a request names, by which a load balancer can route it. */
function logOf({ turn, episode, parent, name, event, reach }: Naming): string | undefined {
  const named = turn || episode || parent || name || event?.value?.run || reach?.value;
  return /^(sessions|persons)\/[\w.:@|~-]+/.exec(String(named))?.[0];
}

/** Protobuf would send an object in a text's place as `[object Object]`. */
function requireTexts({ fields }: DescMessage, request: Record<string, unknown>): void {
  for (const { fieldKind, scalar, localName } of fields) {
    if (fieldKind !== 'scalar' || scalar !== ScalarType.STRING) continue;
    const value = request[localName];
    if (typeof value === 'object' && value !== null)
      throw new ConnectError(`${localName} must be a string, not an object`, Code.InvalidArgument);
  }
}

/** Adds the caller's headers to `inner`, and retries its unary calls. */
export function callerTransport(inner: Transport, options: CallerOptions): Transport {
  const tokens = new Tokens(options.token);
  const headersFor = (given: HeadersInit | undefined, token: string, request: object) => {
    const headers: Record<string, string> = {};
    if (given) new Headers(given).forEach((value, name) => (headers[name] = value));
    const log = logOf(request);
    if (log) headers['present-log'] = log;
    if (token) headers.authorization = `Bearer ${token}`;
    if (options.owner) headers['present-owner'] = forHeader('owner', options.owner);
    return headers;
  };

  return {
    async unary(method, signal, timeoutMs, given, input, context) {
      requireTexts(method.input, input);
      const deadline = Date.now() + (timeoutMs ?? options.retryMs ?? 30_000);
      const backoff = new Backoff();
      for (let refreshed = false; ;) {
        const token = tokens.get();
        const headers = headersFor(given, await token, input);
        const limit = timeoutMs === undefined ? ATTEMPT_MS : Math.max(1, deadline - Date.now());
        try {
          return await inner.unary(method, signal, limit, headers, input, context);
        } catch (thrown) {
          const error = ConnectError.from(thrown);
          if (error.code === Code.Unauthenticated && tokens.expire(token) && !refreshed) {
            refreshed = true;
            continue;
          }
          if (signal?.aborted || !isTransient(error)) throw error;
          if (Date.now() >= deadline) {
            if (!error.cause) throw error;
            const message = `${NO_ANSWER} (${error.rawMessage})`;
            throw new ConnectError(message, Code.Unavailable, {}, [], error.cause);
          }
          await backoff.pause(signal);
        }
      }
    },

    async stream(method, signal, timeoutMs, given, input, context) {
      // The first request names the log.
      const rest = input[Symbol.asyncIterator]();
      const first = await rest.next();
      async function* requests(): typeof input {
        if (first.done) return;
        yield first.value;
        yield* { [Symbol.asyncIterator]: () => rest };
      }
      const token = tokens.get();
      const headers = headersFor(given, await token, first.value ?? {});
      const fail = (thrown: unknown): never => {
        const error = ConnectError.from(thrown);
        if (error.code === Code.Unauthenticated) tokens.expire(token);
        throw error;
      };
      const response = await inner
        .stream(method, signal, timeoutMs, headers, requests(), context)
        .catch(fail);
      async function* replies(): typeof response.message {
        try {
          yield* response.message;
        } catch (thrown) {
          fail(thrown);
        }
      }
      return { ...response, message: replies() };
    },
  };
}
