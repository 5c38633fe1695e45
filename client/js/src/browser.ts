/** The entry for browsers: the API over the Connect protocol. It imports nothing of Node.js. */
import type { Transport } from '@connectrpc/connect';
import { createConnectTransport } from '@connectrpc/connect-web';
import { type CallerOptions, callerTransport } from './transport.js';

export { type Client, Code, ConnectError, createClient, type Transport } from '@connectrpc/connect';
export * from './drafts.js';
export * from './gen/index.js';
export * from './hosts.js';
export type { CallerOptions, TokenSource } from './transport.js';
export * from './watch.js';

export interface HttpOptions extends CallerOptions {
  /** The daemon's HTTP address, such as `http://127.0.0.1:7451`. */
  baseUrl: string;
}

/** In Node.js 20, a signal stops reaching a response's body once garbage has been collected. */
const abortableFetch: typeof fetch = async (url, init) => {
  const response = await fetch(url, init);
  const signal = init?.signal ?? undefined;
  return new Response(response.body?.pipeThrough(new TransformStream(), { signal }), response);
};

/** A transport for `createClient` and `watch`. */
export function httpTransport(options: HttpOptions): Transport {
  const { baseUrl } = options;
  const inner = createConnectTransport({ baseUrl, useBinaryFormat: true, fetch: abortableFetch });
  return callerTransport(inner, options);
}
