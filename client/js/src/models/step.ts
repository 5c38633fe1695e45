/** What the providers' tools share. */
import type { Episode } from '../runs/episode.js';
import type { Publication } from '../runs/run.js';
import type { Turn } from '../runs/turn.js';
import type { ModelCall, ModelCallOptions, ModelCallResult } from './model_call.js';

export type AnyRun = Turn | Episode;

export interface StepOptions extends Omit<ModelCallOptions, 'input' | 'toolResults'> {
  /** Offers only these block types, to save prompt tokens. */
  blockTypes?: string[];
}

export interface ToolCall {
  id: string;
  name: string;
  /** JSON text as the model wrote it, which may be malformed. */
  arguments: string;
}

/** One call of a model, and what came of it. */
export interface Step<Message, Usage> {
  /** To append to the conversation: the model's message, and PresentResponse's results. */
  messages: Message[];
  /** The calls of your own tools. Append their results after `messages`. */
  toolCalls: ToolCall[];
  publications: Publication[];
  text: string;
  /** Whether the model waits for nothing. */
  done: boolean;
  usage?: Usage;
}

/**
 * Has `stream` feed a model call, and finishes that. `stream` gives whether the model was stopped
 * early, or undefined if its stream ended without saying why.
 */
export async function streamCall(
  run: AnyRun,
  options: ModelCallOptions,
  stream: (call: ModelCall) => Promise<boolean | undefined>,
): Promise<ModelCallResult> {
  const call = run.modelCall(options);
  let truncated: boolean | undefined;
  try {
    truncated = await stream(call);
    // The providers' SDKs end an aborted stream without a word.
    run.signal.throwIfAborted();
    if (truncated === undefined) throw new Error("the model's stream ended before its last event");
  } catch (error) {
    call.cut(error);
    throw error;
  }
  return call.finish({ truncated });
}

export function stepOf<Message, Usage>(
  { text, toolCalls }: ModelCallResult,
  messages: Message[],
  usage?: Usage,
): Step<Message, Usage> {
  return {
    messages,
    toolCalls: toolCalls
      .filter((call) => !call.publication)
      .map((call) => ({ id: call.id, name: call.name, arguments: call.arguments })),
    publications: toolCalls.flatMap((call) => call.publication ?? []),
    text,
    done: toolCalls.length === 0,
    usage,
  };
}

/** Arguments for an API that wants an object, whatever the model wrote. */
export function argumentsObject(json: string): object {
  try {
    const value: unknown = JSON.parse(json.trim() || '{}');
    if (typeof value === 'object' && value && !Array.isArray(value)) return value;
  } catch {
    // It goes back as text, so that the model sees what it wrote.
  }
  return { unparsed: json };
}
