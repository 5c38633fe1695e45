// Times calls through the SDK for `./run bench interfaces`, which posts a JSON array of requests to
// /SERVICE.METHOD. The answer holds the first reply and the last. It prints its port.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { fromJson, toJsonString } from '@bufbuild/protobuf';
import { createClient } from '@connectrpc/connect';
import * as sdk from '@presentd/sdk';

const { transport } = await sdk.connect({ dataDir: process.argv[2] });

async function time(name, given) {
  const [service, methodName] = name.split('.');
  const method = sdk[service].methods.find((known) => known.name === methodName);
  const call = createClient(sdk[service], transport)[method.localName];
  const requests = given.map((request) => fromJson(method.input, request));
  const sendsMany = ['client_streaming', 'bidi_streaming'].includes(method.methodKind);
  async function* stream() {
    yield* requests;
  }
  const replies = [];
  const start = performance.now();
  const result = call(sendsMany ? stream() : requests[0]);
  for await (const reply of result instanceof Promise ? [result] : result) {
    replies[Math.min(replies.length, 1)] = reply;
  }
  const milliseconds = performance.now() - start;
  return { milliseconds, text: replies.map((reply) => toJsonString(method.output, reply)).join('') };
}

const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
  try {
    const { milliseconds, text } = await time(request.url.slice(1), await json(request));
    response.setHeader('milliseconds', milliseconds).end(text);
  } catch (error) {
    response.statusCode = 500;
    response.end(String(error));
  }
}).listen(0, '127.0.0.1', () => console.log(String(server.address().port)));
