/** PresentResponse for OpenAI's SDK: Chat Completions, and the Responses API. */
import type { OpenAI } from 'openai';
import { Dialect } from './gen/index.js';
import { Given } from './models/given.js';
import { type AnyRun, type Step, stepOf, type StepOptions, streamCall } from './models/step.js';
import { wellFormedJson, wellFormedValue } from './surrogates.js';

export interface OpenAIOptions extends StepOptions {
  /** False for a server or a fine-tuned model that refuses the strict schema. True by default. */
  strict?: boolean;
}

type ChatMessage = OpenAI.ChatCompletionMessageParam;
type InputItem = OpenAI.Responses.ResponseInputItem;

async function functionOf(run: AnyRun, { strict = true, blockTypes }: OpenAIOptions) {
  const dialect = strict ? Dialect.OPENAI_STRICT : Dialect.JSON_SCHEMA;
  const { name, description, schema } = await run.tool(dialect, blockTypes);
  return { name, description, parameters: schema, strict };
}

function givenInChat(messages: ChatMessage[]): Given {
  const given = new Given();
  for (const message of messages) {
    if (message.role === 'assistant') {
      for (const call of message.tool_calls ?? [])
        given.addCall(call.id, (call.type === 'custom' ? call.custom : call.function).name, call);
    } else if (message.role === 'tool') {
      given.addResult(message.tool_call_id, message.content);
    } else if (message.role !== 'function') {
      given.input.push(message);
    }
  }
  return given;
}

/** Makes one streamed Chat Completions call, with PresentResponse added to its tools. */
export async function chatStep(
  run: AnyRun,
  openai: OpenAI,
  params: Omit<OpenAI.ChatCompletionCreateParamsStreaming, 'stream' | 'n'>,
  options: OpenAIOptions = {},
): Promise<Step<ChatMessage, OpenAI.CompletionUsage>> {
  const tools = [...(params.tools ?? [])];
  tools.push({ type: 'function', function: await functionOf(run, options) });
  // Compatible servers add fields, such as signatures of thoughts, and want them back.
  const extras = new Map<string | undefined, object>();
  let usage: OpenAI.CompletionUsage | undefined;

  const given = givenInChat(params.messages);
  const result = await streamCall(run, { ...options, ...given }, async (call) => {
    let truncated: boolean | undefined;
    const request = { ...params, tools, stream: true } as const;
    for await (const chunk of await openai.chat.completions.create(request, {
      signal: run.signal,
    })) {
      usage = chunk.usage ?? usage;
      const { delta = {}, finish_reason: reason } = chunk.choices?.[0] ?? {};
      call.text(delta.content || delta.refusal || '');
      call.thought((delta as { reasoning_content?: string }).reasoning_content ?? '');
      for (const { index, id, function: piece, ...extra } of delta.tool_calls ?? []) {
        call.tool({ index, id, ...piece });
        extras.set(id, { ...extras.get(id), ...extra });
      }
      if (reason) truncated = reason === 'length' || reason === 'content_filter';
    }
    return truncated;
  });

  const { text, thought, toolCalls } = result;
  const message: ChatMessage = { role: 'assistant', content: text };
  if (toolCalls.length > 0) {
    message.content ||= null;
    message.tool_calls = toolCalls.map(({ id, name, arguments: json }) => ({
      ...extras.get(id),
      id,
      type: 'function',
      function: { name, arguments: json },
    }));
    if (thought) Object.assign(message, { reasoning_content: thought });
  }
  const results = toolCalls.flatMap(({ id, publication }): ChatMessage[] =>
    publication ? [{ role: 'tool', tool_call_id: id, content: publication.toolResultJson }] : [],
  );
  return stepOf(result, [message, ...results], usage);
}

function givenInResponses(instructions: unknown, input: string | InputItem[] = []): Given {
  const given = new Given();
  given.input.push(instructions);
  const items: InputItem[] = typeof input === 'string' ? [{ role: 'user', content: input }] : input;
  for (const item of items) {
    if (item.type === 'function_call') given.addCall(item.call_id, item.name, item);
    else if (item.type === 'function_call_output') given.addResult(item.call_id, item.output);
    else if ('role' in item && item.role !== 'assistant') given.input.push(item);
  }
  return given;
}

/** Makes one streamed Responses call, with PresentResponse added to its tools. */
export async function responsesStep(
  run: AnyRun,
  openai: OpenAI,
  params: Omit<OpenAI.Responses.ResponseCreateParamsStreaming, 'stream'>,
  options: OpenAIOptions = {},
): Promise<Step<InputItem, OpenAI.Responses.ResponseUsage>> {
  const tools = [...(params.tools ?? [])];
  tools.push({ type: 'function', ...(await functionOf(run, options)) });
  let response: OpenAI.Responses.Response | undefined;

  const given = givenInResponses(params.instructions, params.input);
  const result = await streamCall(run, { ...options, ...given }, async (call) => {
    const request = { ...params, tools, stream: true } as const;
    for await (const event of await openai.responses.create(request, { signal: run.signal })) {
      switch (event.type) {
        case 'response.output_text.delta':
        case 'response.refusal.delta':
          call.text(event.delta);
          break;
        case 'response.reasoning_summary_text.delta':
          call.thought(event.delta);
          break;
        case 'response.output_item.added':
          if (event.item.type === 'function_call') {
            call.tool({ ...event.item, index: event.output_index, id: event.item.call_id });
          }
          break;
        case 'response.function_call_arguments.delta':
          call.tool({ index: event.output_index, arguments: event.delta });
          break;
        case 'response.completed':
        case 'response.incomplete':
          response = event.response;
          break;
        case 'response.failed':
          throw new Error(event.response.error?.message ?? 'the response failed');
        case 'error':
          throw new Error(event.message);
      }
    }
    return response && response.status === 'incomplete';
  });

  const output = wellFormedValue(response!.output).map((item) =>
    item.type === 'function_call' ? { ...item, arguments: wellFormedJson(item.arguments) } : item,
  );
  const results = result.toolCalls.flatMap(({ id, publication }): InputItem[] =>
    publication
      ? [{ type: 'function_call_output', call_id: id, output: publication.toolResultJson }]
      : [],
  );
  return stepOf(result, [...(output as InputItem[]), ...results], response!.usage);
}
