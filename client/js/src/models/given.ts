/** What a request gives the model, sorted by how far it can vouch for an image's URL. */
import type { ToolResult } from '../images.js';
import { TOOL_NAME } from './model_call.js';

/** Takes a request's parts in order. It fits a model call's `input` and `toolResults`. */
export class Given {
  readonly input: unknown[] = [];
  readonly toolResults: ToolResult[] = [];
  /** An id can stand for several calls of one reply, and again for others of a later reply. */
  readonly #calls = new Map<string, { calls: unknown[]; ours: boolean; answered: boolean }>();

  /** `call` holds the tool's name and its arguments. */
  addCall(id: string, name: string, call: unknown): void {
    const earlier = this.#calls.get(id);
    const open = earlier?.answered ? undefined : earlier;
    this.#calls.set(id, {
      calls: [...(open?.calls ?? []), call],
      ours: open?.ours || name === TOOL_NAME,
      answered: false,
    });
  }

  /** PresentResponse's results quote the model, and so may one whose call is not to be seen. */
  addResult(id: string, result: unknown): void {
    const known = this.#calls.get(id);
    if (!known) return;
    known.answered = true;
    if (!known.ours) this.toolResults.push({ call: known.calls, result });
  }
}
