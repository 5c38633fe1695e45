/** PresentResponse for the Vercel AI SDK. */
import {
  type JSONValue,
  jsonSchema,
  type LanguageModelMiddleware,
  type Tool,
  type ToolSet,
  wrapLanguageModel,
} from 'ai';
import { Dialect } from './gen/index.js';
import { Given } from './models/given.js';
import { type ModelCall, type ModelCallResult, TOOL_NAME } from './models/model_call.js';
import { type AnyRun, argumentsObject, type StepOptions, streamCall } from './models/step.js';
import { wellFormed, wellFormedValue } from './surrogates.js';

type Model = ReturnType<typeof wrapLanguageModel>;
type Prompt = Parameters<Model['doStream']>[0]['prompt'];
type Generated = Awaited<ReturnType<Model['doGenerate']>>;
type Part =
  Awaited<ReturnType<Model['doStream']>>['stream'] extends ReadableStream<infer P> ? P : never;
type ToolCallPart = Extract<Part, { type: 'tool-call' }>;

export interface PresentingOptions<Tools> extends StepOptions {
  model: Parameters<typeof wrapLanguageModel>[0]['model'];
  /** Your own tools. */
  tools?: Tools;
  /** By default that of the model's provider, or plain JSON Schema. */
  dialect?: Dialect;
}

function dialectOf(provider: string): Dialect {
  if (/anthropic/.test(provider)) return Dialect.ANTHROPIC;
  if (/^(openai|azure)\./.test(provider)) return Dialect.OPENAI_STRICT;
  return /^google/.test(provider) ? Dialect.GEMINI : Dialect.JSON_SCHEMA;
}

function givenIn(prompt: Prompt): Given {
  const given = new Given();
  for (const { role, content } of prompt) {
    if (typeof content === 'string') {
      given.input.push(content);
      continue;
    }
    for (const part of content) {
      if (part.type === 'tool-call') given.addCall(part.toolCallId, part.toolName, part);
      // An error can quote malformed arguments, which the framework leaves out of the call.
      else if (part.type === 'tool-result')
        given.addResult(part.toolCallId, part.output.type.startsWith('error') ? '' : part.output);
      else if (role !== 'assistant') given.input.push(part);
    }
  }
  return given;
}

function wellFormedPrompt(prompt: Prompt): Prompt {
  return prompt.map((message) => {
    if (message.role !== 'assistant') return message;
    const content = message.content.map((part) => {
      if (part.type === 'tool-call') return { ...part, input: wellFormedValue(part.input ?? {}) };
      return 'text' in part ? { ...part, text: wellFormed(part.text) } : part;
    });
    return { ...message, content };
  });
}

/** Whether the model was stopped early. Undefined if it broke off, or never said why it ended. */
function truncation({ unified, raw }: Generated['finishReason']): boolean | undefined {
  if (unified === 'error' || (unified === 'other' && raw === undefined)) return undefined;
  return unified !== 'stop' && unified !== 'tool-calls';
}

/** Feeds a model call with the parts of one reply. */
class Reply {
  readonly #indexes = new Map<string, number>();
  readonly #streamed = new Set<string>();

  constructor(private readonly call: ModelCall) {}

  take(part: Part | Generated['content'][number]): void {
    if (part.type === 'text-delta') this.call.text(part.delta);
    if (part.type === 'text') this.call.text(part.text);
    if (part.type === 'reasoning-delta') this.call.thought(part.delta);
    if (part.type === 'reasoning') this.call.thought(part.text);
    if (part.type === 'tool-input-start' && !part.providerExecuted)
      this.#open(part.id, part.toolName);
    if (part.type === 'tool-input-delta' && part.delta) this.#add(part.id, part.delta);
    if (
      part.type === 'tool-call' &&
      !part.providerExecuted &&
      !this.#streamed.has(part.toolCallId)
    ) {
      this.#open(part.toolCallId, part.toolName);
      this.#add(part.toolCallId, part.input);
    }
  }

  #open(id: string, name: string): void {
    if (!this.#indexes.has(id)) this.#indexes.set(id, this.#indexes.size);
    this.call.tool({ index: this.#indexes.get(id), id, name });
  }

  #add(id: string, json: string): void {
    if (!this.#indexes.has(id)) return;
    this.#streamed.add(id);
    this.call.tool({ index: this.#indexes.get(id), arguments: json });
  }
}

const isOurs = (part: { type: string }): part is ToolCallPart =>
  part.type === 'tool-call' && (part as ToolCallPart).toolName === TOOL_NAME;

/**
 * Sits between the model and the framework, where arguments are still text. It publishes before
 * the framework parses them, and leaves each result in `results` for the tool to give.
 */
function middleware(
  run: AnyRun,
  options: StepOptions,
  results: Map<string, JSONValue>,
): LanguageModelMiddleware {
  const published = (part: ToolCallPart, { toolCalls }: ModelCallResult): ToolCallPart => {
    const call = toolCalls.find(({ id }) => id === part.toolCallId)!;
    results.set(call.id, JSON.parse(call.publication!.toolResultJson));
    return { ...part, input: JSON.stringify(argumentsObject(call.arguments)) };
  };

  return {
    specificationVersion: 'v3',
    transformParams: async ({ params }) => ({ ...params, prompt: wellFormedPrompt(params.prompt) }),

    async wrapGenerate({ doGenerate, params }) {
      let generated!: Generated;
      const result = await streamCall(
        run,
        { ...options, ...givenIn(params.prompt) },
        async (call) => {
          generated = await doGenerate();
          const reply = new Reply(call);
          for (const part of generated.content) reply.take(part);
          return truncation(generated.finishReason) ?? true;
        },
      );
      const content = generated.content.map((part) =>
        isOurs(part) ? published(part, result) : part,
      );
      return { ...generated, content };
    },

    async wrapStream({ doStream, params }) {
      const call = run.modelCall({ ...options, ...givenIn(params.prompt) });
      const cut = (error: unknown): never => {
        call.cut(error);
        throw error;
      };
      const { stream, ...rest } = await Promise.resolve(doStream()).catch(cut);
      async function* parts(): AsyncGenerator<Part> {
        const reply = new Reply(call);
        // Tool calls wait for the end, and keep their order.
        const toolCalls: ToolCallPart[] = [];
        try {
          for await (const part of stream) {
            reply.take(part);
            if (part.type === 'error') call.cut(part.error);
            if (part.type === 'tool-call' && !part.providerExecuted) {
              toolCalls.push(part);
              continue;
            }
            const truncated = part.type === 'finish' ? truncation(part.finishReason) : undefined;
            if (truncated !== undefined && !call.error) {
              const result = await call.finish({ truncated });
              yield* toolCalls.map((each) => (isOurs(each) ? published(each, result) : each));
            }
            yield part;
          }
        } catch (error) {
          cut(error);
        } finally {
          call.cut(new Error("the model's stream ended before its last event"));
        }
      }
      const source = parts();
      return {
        ...rest,
        stream: new ReadableStream<Part>({
          async pull(controller) {
            const next = await source.next();
            if (next.done) controller.close();
            else controller.enqueue(next.value);
          },
          cancel: () => void source.return(undefined),
        }),
      };
    },
  };
}

/** Settings to spread into `streamText` or `generateText`, with PresentResponse among the tools. */
export async function presenting<Tools extends ToolSet = Record<never, never>>(
  run: AnyRun,
  options: PresentingOptions<Tools>,
): Promise<{
  model: Model;
  tools: Tools & { PresentResponse: Tool<unknown, JSONValue> };
  abortSignal: AbortSignal;
}> {
  const { model, tools, dialect = dialectOf(model.provider), ...shared } = options;
  const { description, schema } = await run.tool(dialect, shared.blockTypes);
  const results = new Map<string, JSONValue>();
  const tool: Tool<unknown, JSONValue> = {
    description,
    // With no validator, the framework refuses nothing.
    inputSchema: jsonSchema(schema),
    ...(dialect === Dialect.OPENAI_STRICT && { strict: true }),
    providerOptions: { anthropic: { eagerInputStreaming: true } },
    execute(_input, { toolCallId }) {
      const result = results.get(toolCallId);
      if (result) return result;
      throw new Error(`${TOOL_NAME} works only with the model that presenting() gave with it`);
    },
  };
  return {
    model: wrapLanguageModel({ model, middleware: middleware(run, shared, results) }),
    tools: { ...tools, [TOOL_NAME]: tool } as Tools & { PresentResponse: typeof tool },
    abortSignal: run.signal,
  };
}
