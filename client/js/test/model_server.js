// A stand-in for a model's API, which streams scripted replies in each provider's documented
// format. A reply is {thought, text, calls, before, cut, truncated}:
//   thought, text  lists of pieces
//   calls          tool calls, each {id, name, pieces}
//   before         a function that is awaited after the last piece, before the reply's end
//   cut            'reset' breaks the connection there, and 'close' ends the body there
//   truncated      the model has reached its token limit
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const PAUSE = Symbol('where the pieces end');

/** The pieces of parallel calls take turns. */
function* chatCompletions({ thought = [], text = [], calls = [], truncated }) {
  const chunk = (delta, reason = null) => ({
    id: 'chatcmpl-1',
    object: 'chat.completion.chunk',
    created: 1,
    model: 'scripted',
    choices: [{ index: 0, delta, finish_reason: reason }],
  });
  yield chunk({ role: 'assistant', content: '' });
  for (const piece of thought) yield chunk({ reasoning_content: piece });
  for (const content of text) yield chunk({ content });
  for (const [index, { id, name }] of calls.entries()) {
    yield chunk({
      tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }],
    });
  }
  for (let at = 0; calls.some(({ pieces }) => at < pieces.length); at++) {
    for (const [index, { pieces }] of calls.entries()) {
      if (at < pieces.length)
        yield chunk({ tool_calls: [{ index, function: { arguments: pieces[at] } }] });
    }
  }
  yield PAUSE;
  yield chunk({}, truncated ? 'length' : calls.length > 0 ? 'tool_calls' : 'stop');
  yield {
    ...chunk({}),
    choices: [],
    usage: { prompt_tokens: 5, completion_tokens: 7, total_tokens: 12 },
  };
  yield '[DONE]';
}

function* responses({ thought = [], text = [], calls = [], truncated }) {
  const output = [];
  function* item(empty, whole, type, pieces) {
    const at = { output_index: output.length };
    yield { type: 'response.output_item.added', ...at, item: empty };
    for (const delta of pieces) yield { type, ...at, item_id: empty.id, delta };
    output.push({ ...empty, ...whole });
  }
  yield { type: 'response.created', response: { id: 'resp_1', status: 'in_progress', output: [] } };
  if (thought.length > 0) {
    const summary = [{ type: 'summary_text', text: thought.join('') }];
    yield* item(
      { type: 'reasoning', id: 'rs_1', summary: [] },
      { summary },
      'response.reasoning_summary_text.delta',
      thought,
    );
  }
  if (text.length > 0) {
    const content = [{ type: 'output_text', text: text.join(''), annotations: [] }];
    yield* item(
      { type: 'message', id: 'msg_1', role: 'assistant', content: [] },
      { content },
      'response.output_text.delta',
      text,
    );
  }
  for (const { id, name, pieces } of calls) {
    const empty = { type: 'function_call', id: `fc_${id}`, call_id: id, name, arguments: '' };
    yield* item(
      empty,
      { arguments: pieces.join('') },
      'response.function_call_arguments.delta',
      pieces,
    );
  }
  yield PAUSE;
  for (const [index, whole] of output.entries())
    yield { type: 'response.output_item.done', output_index: index, item: whole };
  const status = truncated ? 'incomplete' : 'completed';
  yield {
    type: `response.${status}`,
    response: { id: 'resp_1', status, output, usage: { input_tokens: 5, output_tokens: 7 } },
  };
}

function* messages({ thought = [], text = [], calls = [], truncated }) {
  const blocks = [
    [
      { type: 'thinking', thinking: '', signature: '' },
      thought.map((thinking) => ({ type: 'thinking_delta', thinking })),
    ],
    [{ type: 'text', text: '' }, text.map((piece) => ({ type: 'text_delta', text: piece }))],
    ...calls.map(({ id, name, pieces }) => [
      { type: 'tool_use', id, name, input: {} },
      ['', ...pieces].map((piece) => ({ type: 'input_json_delta', partial_json: piece })),
    ]),
  ].filter(([, deltas]) => deltas.length > 0);
  const message = {
    id: 'msg_1',
    type: 'message',
    role: 'assistant',
    model: 'scripted',
    content: [],
  };
  yield {
    type: 'message_start',
    message: { ...message, usage: { input_tokens: 5, output_tokens: 1 } },
  };
  yield { type: 'ping' };
  for (const [index, [block, deltas]] of blocks.entries()) {
    yield { type: 'content_block_start', index, content_block: block };
    if (block.type === 'thinking') deltas.push({ type: 'signature_delta', signature: 'signed' });
    for (const delta of deltas) yield { type: 'content_block_delta', index, delta };
    if (index === blocks.length - 1) yield PAUSE;
    yield { type: 'content_block_stop', index };
  }
  const reason = truncated ? 'max_tokens' : calls.length > 0 ? 'tool_use' : 'end_turn';
  yield {
    type: 'message_delta',
    delta: { stop_reason: reason, stop_sequence: null },
    usage: { output_tokens: 7 },
  };
  yield { type: 'message_stop' };
}

function wholeCompletion({ text = [], calls = [] }) {
  const toolCalls = calls.map(({ id, name, pieces }) => ({
    id,
    type: 'function',
    function: { name, arguments: pieces.join('') },
  }));
  const message = { role: 'assistant', content: text.join(''), tool_calls: toolCalls };
  return {
    id: 'chatcmpl-1',
    choices: [{ index: 0, message, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' }],
  };
}

const FORMATS = {
  '/v1/chat/completions': chatCompletions,
  '/v1/responses': responses,
  '/v1/messages': messages,
};

/** Answers each request with the next of `replies`, until the test `t` ends. */
export async function serveModel(t, replies) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const reply = replies[requests.push(body) - 1];
    if (!reply) return response.writeHead(400).end('The script has ended.');
    if (!body.stream)
      return response
        .writeHead(200, { 'content-type': 'application/json' })
        .end(JSON.stringify(wholeCompletion(reply)));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of FORMATS[request.url](reply)) {
      if (event === PAUSE) {
        await reply.before?.();
        if (reply.cut) return reply.cut === 'reset' ? response.destroy() : response.end();
      } else {
        const data = typeof event === 'string' ? event : JSON.stringify(event);
        response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${data}\n\n`);
      }
    }
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  return { origin: `http://127.0.0.1:${server.address().port}`, requests };
}

/** A call of a tool, in pieces of seven UTF-16 units. */
export function toolCall(id, content, name = 'PresentResponse') {
  const text = typeof content === 'string' ? content : JSON.stringify(content);
  return { id, name, pieces: text.match(/.{1,7}/gs) };
}
