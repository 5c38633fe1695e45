/** PresentResponse for Anthropic's SDK. */
import type { Anthropic } from '@anthropic-ai/sdk';
import { Dialect } from './gen/index.js';
import { Given } from './models/given.js';
import type { ModelCall } from './models/model_call.js';
import {
  type AnyRun,
  argumentsObject,
  type Step,
  stepOf,
  type StepOptions,
  streamCall,
} from './models/step.js';
import { wellFormedJson, wellFormedValue } from './surrogates.js';

const WHOLE_ANSWER = ['end_turn', 'stop_sequence', 'tool_use'];

function givenIn(system: unknown, messages: Anthropic.MessageParam[]): Given {
  const given = new Given();
  given.input.push(system);
  for (const { role, content } of messages) {
    const blocks: Anthropic.ContentBlockParam[] =
      typeof content === 'string' ? [{ type: 'text', text: content }] : content;
    // The provider's own tools, such as its web search, have both call and result in one message.
    for (const block of blocks) {
      if ('input' in block) given.addCall(block.id, block.name, block);
      else if ('tool_use_id' in block) given.addResult(block.tool_use_id, block.content);
      else if (role !== 'assistant') given.input.push(block);
    }
  }
  return given;
}

/** Builds the model's message. The SDK's own builder throws on arguments that are not JSON. */
class Reply {
  readonly #blocks: Anthropic.ContentBlock[] = [];
  readonly #inputs: string[] = [];

  start(
    { index, content_block: block }: Anthropic.RawContentBlockStartEvent,
    call: ModelCall,
  ): void {
    this.#blocks[index] = { ...block };
    if (block.type === 'text') call.text(block.text);
    if (block.type === 'tool_use') call.tool({ index, id: block.id, name: block.name });
  }

  add({ index, delta }: Anthropic.RawContentBlockDeltaEvent, call: ModelCall): void {
    const block = this.#blocks[index];
    if (delta.type === 'input_json_delta') {
      this.#inputs[index] = (this.#inputs[index] ?? '') + delta.partial_json;
      if (block.type === 'tool_use') call.tool({ index, arguments: delta.partial_json });
    } else if (delta.type === 'text_delta' && block.type === 'text') {
      block.text += delta.text;
      call.text(delta.text);
    } else if (delta.type === 'citations_delta' && block.type === 'text') {
      (block.citations ??= []).push(delta.citation);
    } else if (delta.type === 'thinking_delta' && block.type === 'thinking') {
      block.thinking += delta.thinking;
      call.thought(delta.thinking);
    } else if (delta.type === 'signature_delta' && block.type === 'thinking') {
      block.signature = delta.signature;
    }
  }

  /** Without blank text blocks, which the API refuses. */
  content(): Anthropic.ContentBlockParam[] {
    const blocks = this.#blocks.flatMap((block, index): object[] => {
      if (block.type === 'text' && !block.text.trim()) return [];
      const json = this.#inputs[index];
      return [json ? { ...block, input: argumentsObject(wellFormedJson(json)) } : block];
    });
    return wellFormedValue(blocks) as Anthropic.ContentBlockParam[];
  }
}

/** Makes one streamed Messages call, with PresentResponse added to its tools. */
export async function messagesStep(
  run: AnyRun,
  anthropic: Anthropic,
  params: Omit<Anthropic.MessageCreateParamsStreaming, 'stream'>,
  options: StepOptions = {},
): Promise<Step<Anthropic.MessageParam, Anthropic.Usage>> {
  const { name, description, schema } = await run.tool(Dialect.ANTHROPIC, options.blockTypes);
  const tools = [...(params.tools ?? [])];
  // Without eager streaming the API holds back each top-level field until it is whole.
  tools.push({
    name,
    description,
    input_schema: { ...schema, type: 'object' },
    eager_input_streaming: true,
  });
  const reply = new Reply();
  let usage: Anthropic.Usage | undefined;
  let stop = '';

  const given = givenIn(params.system, params.messages);
  const result = await streamCall(run, { ...options, ...given }, async (call) => {
    let truncated: boolean | undefined;
    const request = { ...params, tools, stream: true } as const;
    for await (const event of await anthropic.messages.create(request, { signal: run.signal })) {
      switch (event.type) {
        case 'message_start':
          usage = event.message.usage;
          break;
        case 'content_block_start':
          reply.start(event, call);
          break;
        case 'content_block_delta':
          reply.add(event, call);
          break;
        case 'message_delta': {
          stop = event.delta.stop_reason ?? stop;
          const totals = Object.entries(event.usage).filter(([, total]) => total !== null);
          usage &&= { ...usage, ...Object.fromEntries(totals) };
          break;
        }
        case 'message_stop':
          truncated = !WHOLE_ANSWER.includes(stop);
      }
    }
    return truncated;
  });

  const results = result.toolCalls.flatMap(
    ({ id, publication }): Anthropic.ToolResultBlockParam[] =>
      publication
        ? [
            {
              type: 'tool_result',
              tool_use_id: id,
              content: publication.toolResultJson,
              is_error: !publication.accepted,
            },
          ]
        : [],
  );
  const messages = [
    { role: 'assistant', content: reply.content() } as const,
    { role: 'user', content: results } as const,
  ].filter(({ content }) => content.length > 0);
  const step = stepOf(result, messages, usage);
  return { ...step, done: step.done && stop !== 'pause_turn' };
}
