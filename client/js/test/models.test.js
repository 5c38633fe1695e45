// The providers' real SDKs, against a scripted server and the real daemon.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import Anthropic from '@anthropic-ai/sdk';
import { Code, ConnectError, Dialect, Kind } from '@presentd/sdk';
import { presenting } from '@presentd/sdk/ai';
import { messagesStep } from '@presentd/sdk/anthropic';
import { chatStep, responsesStep } from '@presentd/sdk/openai';
import { generateText, jsonSchema, stepCountIs, streamText } from 'ai';
import OpenAI from 'openai';
import { serveModel, toolCall } from './model_server.js';
import {
  entriesOf,
  image,
  lineOf,
  linesOf,
  never,
  response,
  sharedDaemon,
  watcherOf,
} from './rig.js';

const model = 'scripted';
const lookup = {
  name: 'lookup',
  schema: { type: 'object' },
  result: 'Found https://img.example/found.png',
};
/** Any other tool does not exist, and the engine says so as the Vercel AI SDK does. */
const useTool = ({ name, arguments: json }) =>
  name === lookup.name ? lookup.result : `No tool '${name}' takes ${json}`;
const openai = (origin) => new OpenAI({ baseURL: `${origin}/v1`, apiKey: 'none' });
const compatible = (origin) =>
  createOpenAICompatible({ name: 'local', baseURL: `${origin}/v1` })(model);

/** The loop that an engine writes around a step. */
async function loop(question, takeStep, resultOf) {
  const messages = [{ role: 'user', content: question }];
  for (;;) {
    const step = await takeStep(messages);
    messages.push(...step.messages, ...step.toolCalls.map(resultOf));
    assert.equal(step.usage.output_tokens ?? step.usage.completion_tokens, 7);
    if (step.done) return;
  }
}

const chatResults = ({ messages }) =>
  messages.filter(({ role }) => role === 'tool').map((m) => [m.tool_call_id, m.content]);

/** Each has `converse`, and says where a request holds the tool's schema and the tools' results. */
const PROVIDERS = {
  'OpenAI Chat Completions': {
    dialect: Dialect.OPENAI_STRICT,
    converse(run, origin, question, options) {
      const tools = [
        { type: 'function', function: { name: lookup.name, parameters: lookup.schema } },
      ];
      return loop(
        question,
        (messages) => chatStep(run, openai(origin), { model, messages, tools }, options),
        (call) => ({ role: 'tool', tool_call_id: call.id, content: useTool(call) }),
      );
    },
    schema: ({ tools }) => tools[1].function.strict && tools[1].function.parameters,
    results: chatResults,
  },
  'OpenAI Responses': {
    dialect: Dialect.OPENAI_STRICT,
    converse(run, origin, question, options) {
      const tools = [{ type: 'function', name: lookup.name, parameters: lookup.schema }];
      return loop(
        question,
        (input) => responsesStep(run, openai(origin), { model, input, tools }, options),
        (call) => ({ type: 'function_call_output', call_id: call.id, output: useTool(call) }),
      );
    },
    schema: ({ tools }) => tools[1].strict && tools[1].parameters,
    results: ({ input }) =>
      input.filter(({ output }) => output).map((item) => [item.call_id, item.output]),
  },
  Anthropic: {
    dialect: Dialect.ANTHROPIC,
    converse(run, baseURL, question, options) {
      const anthropic = new Anthropic({ baseURL, apiKey: 'none' });
      const tools = [{ name: lookup.name, input_schema: lookup.schema }];
      return loop(
        question,
        (messages) =>
          messagesStep(run, anthropic, { model, max_tokens: 100, messages, tools }, options),
        (call) => ({
          role: 'user',
          content: [{ type: 'tool_result', tool_use_id: call.id, content: useTool(call) }],
        }),
      );
    },
    schema: ({ tools }) => tools[1].eager_input_streaming && tools[1].input_schema,
    results: ({ messages }) =>
      messages
        .flatMap(({ content }) => content)
        .filter(({ type }) => type === 'tool_result')
        .map((block) => [block.tool_use_id, block.content]),
  },
  'Vercel AI SDK': {
    dialect: Dialect.JSON_SCHEMA,
    async converse(run, origin, prompt, options) {
      const tools = {
        lookup: { inputSchema: jsonSchema(lookup.schema), execute: () => lookup.result },
        echo: { inputSchema: jsonSchema(lookup.schema), execute: (input) => input },
      };
      const settings = await presenting(run, { model: compatible(origin), tools, ...options });
      await streamText({
        ...settings,
        prompt,
        stopWhen: stepCountIs(5),
        onError() {},
      }).consumeStream();
    },
    schema: ({ tools }) => tools.at(-1).function.parameters,
    results: chatResults,
  },
};

const table = (...rows) => ({ type: 'table', columns: ['Depot', 'km'], rows });
const shown = (watcher) =>
  watcher.drafts.map(({ document }) => document.bubbles?.join('') ?? document.summary);
const showing =
  (watcher, ...texts) =>
  () =>
    watcher.until(() => String(shown(watcher).sort()) === String(texts.sort()));

for (const [name, { dialect, converse, schema, results }] of Object.entries(PROVIDERS)) {
  describe(name, () => {
    const rig = sharedDaemon();
    const resultOf = (request, id) => JSON.parse(new Map(results(request)).get(id));

    test('a bad call is refused and corrected, and a watcher sees drafts and then the answer', async (t) => {
      const session = rig.session();
      const watcher = await watcherOf(t, session);
      const emoji = '😀'.repeat(7);
      const { origin, requests } = await serveModel(t, [
        {
          thought: ['Two ', 'depots.'],
          calls: [toolCall('a', response('Bad.', table(['North'])))],
        },
        {
          text: ['', 'Here \ud83d', '\ude00'],
          calls: [
            toolCall('b', response(emoji, table(['North', '12']))),
            toolCall('c', { secret: 1 }, 'lookup'),
            toolCall('d', response('Also.')),
          ],
          before: showing(watcher, 'Here 😀', emoji, 'Also.'),
        },
        { text: ['Go ', 'north.'], before: showing(watcher, 'Go north.') },
      ]);
      await session.turn({ userText: 'Which?' }, (turn) => converse(turn, origin, 'Which?'));

      const main = [
        'PARTIAL_ANSWER Here 😀',
        `RESPONSE ${emoji}`,
        'RESPONSE Also.',
        'ANSWER Go north.',
        'COMPLETED',
      ];
      assert.deepEqual(await linesOf(session), [
        'RUN_STARTED Which?',
        'THOUGHT Two depots.',
        ...main,
      ]);
      await watcher.until(() => watcher.entries.length === 6);
      assert.deepEqual(watcher.entries.slice(1).map(lineOf), main);
      for (const { draftId, sequence } of watcher.entries.slice(1, -1)) {
        const last = watcher.updates.findLastIndex(({ drafts }) =>
          drafts.some(({ id }) => id === draftId),
        );
        assert.ok(
          watcher.updates[last + 1].entries.some((entry) => entry.sequence === sequence),
          'an entry replaces its draft',
        );
      }

      assert.deepEqual(
        schema(requests[0]),
        JSON.parse((await rig.presentd.content.getTool({ dialect })).schemaJson),
      );
      assert.equal(resultOf(requests[1], 'a').violations[0].path, '/blocks/0/rows/0');
      assert.deepEqual(
        [resultOf(requests[2], 'b').status, resultOf(requests[2], 'd').status],
        ['delivered', 'delivered'],
      );
      assert.equal(new Map(results(requests[2])).get('c'), lookup.result);
      assert.match(
        JSON.stringify(requests[1]),
        /Two depots/,
        'reasoning goes back with its tool call',
      );
    });

    test('near misses reach the daemon as they were written', async (t) => {
      const session = rig.session();
      const nearMiss =
        '```json\n{"summary": 3.10, "title": null, "blocks": "[{\\"type\\": \\"Markdown\\", \\"text\\": \\"x\\"}]"}\n```';
      const { origin, requests } = await serveModel(t, [
        { calls: [toolCall('same', nearMiss), toolCall('broken', '{"summary": "x",}')] },
        { calls: [toolCall('same', response('The same id again.'))] },
        { text: ['Done.'] },
      ]);
      await session.turn({}, (turn) => converse(turn, origin, 'Which?'));
      assert.deepEqual((await linesOf(session)).slice(1, 3), [
        'RESPONSE 3.10',
        'RESPONSE The same id again.',
      ]);
      assert.equal(resultOf(requests[1], 'same').status, 'delivered');
      assert.match(resultOf(requests[1], 'broken').violations[0].message, /column/);
    });

    for (const cut of ['reset', 'close']) {
      test(`a stream cut by a ${cut} publishes nothing, and fails the turn with the text that was seen`, async (t) => {
        const session = rig.session();
        const watcher = await watcherOf(t, session);
        const calls = [toolCall('a', response('Whole.')), toolCall('b', '{"summary": "Nor')];
        const { origin } = await serveModel(t, [
          { text: ['Here'], calls, cut, before: showing(watcher, 'Here', 'Whole.', 'Nor') },
        ]);
        await assert.rejects(session.turn({}, (turn) => converse(turn, origin, 'Which?')));
        assert.match(
          (await linesOf(session)).join('\n'),
          /^RUN_STARTED\nPARTIAL_ANSWER Here\nFAILED .+$/,
        );
      });
    }

    test('an abort stops the stream, and cancels the turn', async (t) => {
      const session = rig.session();
      const watcher = await watcherOf(t, session);
      const stop = new AbortController();
      const before = () =>
        showing(watcher, 'Go')().then(() => (stop.abort(new Error('Stop.')), never()));
      const { origin } = await serveModel(t, [{ text: ['Go'], before }]);
      let conversation;
      await assert.rejects(
        session.turn(
          { signal: stop.signal },
          (turn) => (conversation = converse(turn, origin, 'Which?')),
        ),
        /Stop/,
      );
      await Promise.allSettled([conversation]);
      assert.deepEqual(await linesOf(session), [
        'RUN_STARTED',
        'PARTIAL_ANSWER Go',
        'CANCELLED Stop.',
      ]);
    });

    test('text that reached the token limit is a partial answer', async (t) => {
      const session = rig.session();
      const { origin } = await serveModel(t, [{ text: ['Go nor'], truncated: true }]);
      await session.turn({}, (turn) => converse(turn, origin, 'Which?'));
      assert.equal((await linesOf(session))[1], 'PARTIAL_ANSWER Go nor');
    });

    test('half a surrogate pair is refused clearly, and never goes back to the provider', async (t) => {
      const session = rig.session();
      const escaped = JSON.stringify(response('\ud83d'));
      const calls = [
        toolCall('a', escaped),
        toolCall('b', escaped.replaceAll('\\ud83d', '\ud83d')),
      ];
      const { origin, requests } = await serveModel(t, [
        { text: ['Half \ud83d'], calls },
        { text: ['Sorry.'] },
      ]);
      await session.turn({}, (turn) => converse(turn, origin, 'Which?'));
      for (const id of ['a', 'b'])
        assert.match(resultOf(requests[1], id).violations[0].message, /half a surrogate pair/);
      assert.doesNotMatch(JSON.stringify(requests[1]), /ud83d/i);
      assert.equal((await linesOf(session))[1], 'PARTIAL_ANSWER Half \ufffd');
    });

    test('images are held unless they were in the input or are on a trusted host', async (t) => {
      const session = rig.session();
      const made = 'https://img.example/secret.png';
      const urls = [
        'https://img.example/asked.png',
        'https://img.example/found.png',
        'https://cdn.example/any.png',
        made,
      ];
      const { origin } = await serveModel(t, [
        // Neither the model's own words nor a refusal that quotes them makes a URL its input.
        {
          text: [made],
          calls: [
            toolCall('a', {}, 'lookup'),
            toolCall('b', response('Bad.', { ...image(made), type: ` ${made} ` })),
          ],
        },
        { calls: urls.map((url, index) => toolCall(`c${index}`, response(url, image(url)))) },
        { text: ['Done.'] },
      ]);
      await session.turn({}, (turn) =>
        converse(turn, origin, `Show ${urls[0]}.`, { imageHosts: ['cdn.example'] }),
      );
      const responses = (await entriesOf(session)).filter(({ kind }) => kind === Kind.RESPONSE);
      assert.deepEqual(
        responses.map(({ holdImages }) => holdImages),
        [false, false, false, true],
      );
    });

    test("a tool's result that echoes its call does not make a URL input", async (t) => {
      const session = rig.session();
      const urls = ['name', 'value', 'malformed'].map((q) => `https://img.example/a.png?q=${q}`);
      const { origin, requests } = await serveModel(t, [
        {
          calls: [
            toolCall('a', {}, urls[0]),
            toolCall('b', { url: urls[1] }, 'echo'),
            toolCall('c', `{"url": ${urls[2]} }`, 'echo'),
          ],
        },
        { calls: urls.map((url, index) => toolCall(`d${index}`, response(url, image(url)))) },
        { text: ['Done.'] },
      ]);
      await session.turn({}, (turn) => converse(turn, origin, 'Which?'));
      for (const [index, [, echo]] of results(requests[1]).entries())
        assert.ok(echo.includes(urls[index]), echo);
      const responses = (await entriesOf(session)).filter(({ kind }) => kind === Kind.RESPONSE);
      assert.deepEqual(
        responses.map(({ holdImages }) => holdImages),
        [true, true, true],
      );
    });

    test('an answer that cannot be stored fails the run', async (t) => {
      const full = () => Promise.reject(new ConnectError('Full.', Code.ResourceExhausted));
      t.mock.method(rig.presentd.sessions, 'publish', full);
      t.mock.method(rig.presentd.persons, 'callCapability', full);
      const reply = { text: ['Here'], calls: [toolCall('a', response('Lost.'))] };
      const { origin } = await serveModel(t, [reply, reply]);
      const [session, person] = [rig.session(), rig.person()];
      const ask = (run) => converse(run, origin, 'Which?');
      await assert.rejects(session.turn({}, ask), /Full/);
      await assert.rejects(
        person.episode({}, (episode) => ask(episode).then(() => episode.commit())),
        /Full/,
      );
      for (const log of [session, person]) {
        assert.deepEqual((await linesOf(log)).slice(1), [
          'PARTIAL_ANSWER Here',
          'FAILED [resource_exhausted] Full.',
        ]);
      }
    });
  });
}

describe('against an OpenAI-compatible endpoint', () => {
  const rig = sharedDaemon();
  const script = [{ calls: [toolCall('a', response('North.'))] }, { text: ['Go north.'] }];
  const answered = ['RESPONSE North.', 'ANSWER Go north.', 'COMPLETED'];

  function runExample(file, origin, ...args) {
    const env = {
      PRESENTD_DATA_DIR: rig.daemon.dataDir,
      OPENAI_BASE_URL: `${origin}/v1`,
      OPENAI_API_KEY: 'none',
      MODEL: model,
    };
    return promisify(execFile)(
      process.execPath,
      [fileURLToPath(new URL(`../examples/${file}`, import.meta.url)), ...args],
      { env },
    );
  }

  test('generateText publishes too', async (t) => {
    const session = rig.session();
    const { origin } = await serveModel(t, script);
    await session.turn({}, async (turn) =>
      generateText({
        ...(await presenting(turn, { model: compatible(origin) })),
        prompt: 'Which?',
        stopWhen: stepCountIs(5),
      }),
    );
    assert.deepEqual((await linesOf(session)).slice(1), answered);
  });

  test('the Session engine answers, with the history', async (t) => {
    const session = rig.presentd.session('chat');
    await session.turn({ userText: 'Hello.' }, (turn) => turn.answer('Hi.'));
    const { origin, requests } = await serveModel(t, script);
    await runExample('session-engine.js', origin, 'chat', 'Which?');
    assert.deepEqual(
      requests[0].messages.map(({ content }) => content),
      ['Hello.', 'Hi.', 'Which?'],
    );
    assert.deepEqual((await linesOf(session)).slice(-3), answered);
  });

  test('the Person runtime answers, and keeps its notes', async (t) => {
    const { origin } = await serveModel(t, [
      { calls: [toolCall('n', { note: 'Likes north.' }, 'remember')] },
      ...script,
    ]);
    await runExample('person-runtime.js', origin, 'ada', 'Which?');
    assert.deepEqual((await linesOf(rig.presentd.person('ada'))).slice(1), answered);
    assert.equal(
      (await rig.presentd.persons.getPerson({ name: 'persons/ada' })).person.stateJson,
      '["Likes north."]',
    );
  });

  test("neither example gives the model's own words back as input", async (t) => {
    const url = 'https://img.example/a.png?q=PRIVATE';
    const [session, person] = [rig.presentd.session('quoted'), rig.presentd.person('noted')];
    await assert.rejects(session.turn({}, () => assert.fail(`Cannot parse ${url}`)));
    await person.episode({}, (episode) => episode.commit({ state: [url] }));
    for (const [file, log] of [
      ['session-engine.js', session],
      ['person-runtime.js', person],
    ]) {
      const { origin, requests } = await serveModel(t, [
        { calls: [toolCall('a', response('See.', image(url)))] },
        { text: ['Done.'] },
      ]);
      await runExample(file, origin, log.name.split('/')[1], 'Show it.');
      assert.ok(JSON.stringify(requests[0].messages).includes(url), file);
      assert.ok((await entriesOf(log)).find(({ kind }) => kind === Kind.RESPONSE).holdImages, file);
    }
  });
});
