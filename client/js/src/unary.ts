/**
 * Unary gRPC calls, straight on an HTTP/2 stream. Connect's transport takes each through a pipeline
 * of generators and linked abort signals, which costs several times as much as the call itself.
 */
import { type ClientHttp2Stream, constants, type IncomingHttpHeaders } from 'node:http2';
import { create, fromBinary, toBinary } from '@bufbuild/protobuf';
import { Code, ConnectError, type Transport } from '@connectrpc/connect';
import { validateResponse, validateTrailer } from '@connectrpc/connect/protocol-grpc';
import type { Http2SessionManager } from '@connectrpc/connect-node';

/** A message follows a byte of flags and its length, in four bytes. */
const ENVELOPE_BYTES = 5;
/** gRPC's header has eight digits. */
const MAX_TIMEOUT_MS = 99_999_999;

interface Reply {
  head: IncomingHttpHeaders;
  body: Buffer;
  trailers: IncomingHttpHeaders;
}

function enveloped(message: Uint8Array): Buffer {
  const bytes = Buffer.allocUnsafe(ENVELOPE_BYTES + message.length);
  bytes[0] = 0;
  bytes.writeUInt32BE(message.length, 1);
  bytes.set(message, ENVELOPE_BYTES);
  return bytes;
}

function webHeaders(headers: IncomingHttpHeaders): Headers {
  const named = Object.entries(headers).filter(([name]) => !name.startsWith(':'));
  return new Headers(named.map(([name, value]): [string, string] => [name, String(value)]));
}

/** The reply's one message. Throws the call's error instead, if it has one. */
function messageOf({ head, body, trailers }: Reply): Uint8Array {
  if (trailers['grpc-status'] !== '0') {
    const header = webHeaders(head);
    const { headerError } = validateResponse(Number(head[':status']), header);
    if (headerError) throw headerError;
    validateTrailer(webHeaders(trailers), header);
  }
  const length = body.length - ENVELOPE_BYTES;
  if (length < 0 || body[0] !== 0 || body.readUInt32BE(1) !== length) {
    throw new ConnectError('protocol error: the reply is not one whole message', Code.Internal);
  }
  return body.subarray(ENVELOPE_BYTES);
}

function exchange(
  opening: Promise<ClientHttp2Stream>,
  request: Buffer,
  timeoutMs: number,
  signal: AbortSignal | undefined,
): Promise<Reply> {
  return new Promise((resolve, reject) => {
    let over = false;
    const finish = (): void => {
      over = true;
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    };
    const fail = (error: ConnectError): void => {
      if (over) return;
      finish();
      reject(error);
      opening.then((stream) => stream.close(constants.NGHTTP2_CANCEL), broken);
    };
    const broken = (cause: unknown): void =>
      fail(new ConnectError(ConnectError.from(cause).rawMessage, Code.Unavailable, {}, [], cause));
    const abort = (): void => fail(ConnectError.from(signal?.reason, Code.Canceled));
    const timer = setTimeout(
      () => fail(new ConnectError('the operation timed out', Code.DeadlineExceeded)),
      timeoutMs,
    );
    signal?.addEventListener('abort', abort);

    opening.then((stream) => {
      stream.on('error', broken);
      if (over) return;
      let head: IncomingHttpHeaders = {};
      let trailers: IncomingHttpHeaders = {};
      const chunks: Buffer[] = [];
      const ended = (): void => {
        if (over) return;
        if (!head[':status']) return broken(new Error('the connection closed before the reply'));
        finish();
        resolve({ head, body: chunks.length === 1 ? chunks[0] : Buffer.concat(chunks), trailers });
      };
      stream.on('response', (given) => (head = given));
      stream.on('data', (chunk: Buffer) => chunks.push(chunk));
      stream.on('trailers', (given) => (trailers = given));
      stream.on('end', ended).on('close', ended).end(request);
    }, broken);
  });
}

/** For `callerTransport`, which gives each call a timeout, and its headers as a plain object. */
export function unaryOver(sessions: Http2SessionManager): Transport['unary'] {
  return async (method, signal, given = MAX_TIMEOUT_MS, headers, input) => {
    if (signal?.aborted) throw ConnectError.from(signal.reason, Code.Canceled);
    const request = enveloped(toBinary(method.input, create(method.input, input)));
    const timeoutMs = Math.min(Math.ceil(given), MAX_TIMEOUT_MS);
    const opening = sessions.request(
      'POST',
      `/${method.parent.typeName}/${method.name}`,
      {
        ...(headers as Record<string, string>),
        'content-type': 'application/grpc',
        te: 'trailers',
        'grpc-timeout': `${timeoutMs}m`,
      },
      {},
    );
    const reply = await exchange(opening, request, timeoutMs, signal);
    return {
      stream: false,
      service: method.parent,
      method,
      message: fromBinary(method.output, messageOf(reply)),
      get header() {
        return webHeaders(reply.head);
      },
      get trailer() {
        return webHeaders(reply.trailers);
      },
    };
  };
}
