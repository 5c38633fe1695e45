/** One call of a model, whatever its provider: pieces become drafts, and then entries. */
import { randomUUID } from 'node:crypto';
import { needsHold, type ToolResult } from '../images.js';
import type { Publication, PublishOptions } from '../runs/run.js';
import { escapeHalves, wellFormed, wellFormedJson, WholeCharacters } from '../surrogates.js';
import type { Preview } from './preview.js';
import type { ToolCall } from './step.js';

export const TOOL_NAME = 'PresentResponse';

export interface ModelCallOptions {
  /**
   * What the model was given, as any JSON value. An image whose URL is in it loads by itself. Leave
   * out the model's own earlier words, and the results of tools.
   */
  input?: unknown;
  /** The results of your own tools. They count as input, but for URLs that they echo from a call. */
  toolResults?: readonly ToolResult[];
  /** Hosts whose images load by themselves, such as `cdn.example.com` or `*.example.com`. */
  imageHosts?: readonly string[];
  /** False if the model's plain text is not for the reader: it is neither shown nor stored. */
  showText?: boolean;
}

/** Its texts are well formed, and so safe to hand back to the provider. */
export interface ModelCallResult {
  text: string;
  thought: string;
  /** In order. Each call of PresentResponse has its publication or refusal. */
  toolCalls: (ToolCall & { index: number; publication?: Publication })[];
}

/** What a model call needs of its run. */
interface Host {
  openPreview(textDraftId: string): Preview;
  think(text: string): Promise<unknown>;
  publish(response: string, options: PublishOptions): Promise<Publication>;
  /** `whole` is false if more is to follow. */
  storeText(whole: boolean): Promise<unknown>;
  /** The call has something to show in place of those that failed before it. */
  takeOver(): void;
  /** The call's answer is lost, to a broken stream or to a write. */
  failed(): void;
}

interface GrowingCall extends ToolCall {
  index: number;
  /** Its place among the calls. */
  ordinal: number;
  /** Set once the name has shown the arguments to be ours to preview. */
  pieces?: WholeCharacters;
}

export class ModelCall {
  /** @internal The id of its text's draft. */
  readonly id: string = randomUUID();
  /** @internal Why it was cut, or could not be stored. */
  error?: unknown;
  /** @internal */
  finished = false;
  readonly #preview: Preview;
  readonly #textPieces = new WholeCharacters();
  readonly #calls: GrowingCall[] = [];
  readonly #latestAt = new Map<number, GrowingCall>();
  #text = '';
  #thought = '';
  #keepsDraft = false;
  #showsText = false;

  /** @internal */
  constructor(
    private readonly options: ModelCallOptions,
    private readonly host: Host,
  ) {
    this.#preview = host.openPreview(this.id);
  }

  /** Takes a piece of plain text. */
  text(piece: string): void {
    this.#text += piece;
    const value = this.#textPieces.push(piece);
    if (!value || this.options.showText === false) return;
    this.#preview.send({ case: 'text', value });
    if (this.#showsText || this.error || !value.trim()) return;
    this.#showsText = true;
    this.host.takeOver();
  }

  /** Takes a piece of reasoning. */
  thought(piece: string): void {
    this.#thought += piece;
  }

  /** Takes a piece of a tool call. `index` keeps parallel calls apart, and so does a new `id`. */
  tool(piece: { index?: number; id?: string; name?: string; arguments?: string }): void {
    const index = piece.index ?? 0;
    let call = this.#latestAt.get(index);
    if (!call || (piece.id && call.id && piece.id !== call.id)) {
      call = { index, ordinal: this.#calls.length, id: '', name: '', arguments: '' };
      this.#calls.push(call);
      this.#latestAt.set(index, call);
    }
    call.id ||= piece.id ?? '';
    // Some servers repeat the name in every piece.
    if (piece.name !== call.name) call.name += piece.name ?? '';
    call.arguments += piece.arguments ?? '';
    if (call.name !== TOOL_NAME) return;

    const first = !call.pieces;
    call.pieces ??= new WholeCharacters();
    const ready = call.pieces.push(first ? call.arguments : (piece.arguments ?? ''));
    const opening = first && { callId: this.#callId(call), name: TOOL_NAME };
    this.#preview.send({
      case: 'tool',
      value: { ...opening, index: call.ordinal, arguments: escapeHalves(ready) },
    });
  }

  /**
   * Stores the reasoning and the text, and publishes each call of PresentResponse. Set `truncated`
   * if the model was stopped early, as by a token limit. If a write fails, the call counts as cut.
   */
  async finish({ truncated = false }: { truncated?: boolean } = {}): Promise<ModelCallResult> {
    if (this.finished || this.error) throw new Error('this model call is over');
    const { input, toolResults, imageHosts } = this.options;
    const thought = wellFormed(this.#thought);
    try {
      await this.settle();
      if (thought.trim()) await this.host.think(thought);
      this.finished = true;
      await this.host.storeText(this.#calls.length === 0 && !truncated);
      const toolCalls: ModelCallResult['toolCalls'] = [];
      for (const call of this.#calls) {
        const { index, name, arguments: json } = call;
        const callId = this.#callId(call);
        const publication =
          name === TOOL_NAME
            ? await this.host.publish(json, {
                callId,
                holdImages: needsHold(json, imageHosts, input, toolResults),
              })
            : undefined;
        toolCalls.push({
          index,
          id: call.id || callId,
          name,
          arguments: wellFormedJson(json),
          publication,
        });
      }
      this.host.takeOver();
      if (!this.#keepsDraft) this.withdraw();
      return { text: wellFormed(this.#text), thought, toolCalls };
    } catch (error) {
      this.#fail(error);
      throw error;
    }
  }

  /**
   * Says that the model's stream broke off. Nothing is published. An answer takes its place, as does
   * another model call once it shows text or finishes. Without one the run fails, and keeps the text
   * that readers have seen.
   */
  cut(error: unknown): void {
    if (this.finished) return;
    this.#fail(error);
    void this.settle();
  }

  /** @internal The text for the reader. Empty if it is blank. */
  get shownText(): string {
    if (this.options.showText === false) return '';
    const held = this.#textPieces.waiting && !this.finished;
    const text = held ? this.#text.slice(0, -1) : this.#text;
    return text.trim() && wellFormed(text);
  }

  /** @internal Waits until no draft can follow, as an entry that replaces one must. */
  settle(): Promise<void> {
    return this.#preview.end();
  }

  /** @internal Leaves the text's draft up after `finish`. */
  keepDraft(): void {
    this.#keepsDraft = true;
  }

  /** @internal */
  withdraw(): void {
    this.#preview.close();
  }

  #fail(error: unknown): void {
    if (this.error) return;
    this.error = error || new Error("the model's stream broke off");
    this.host.failed();
  }

  /** The provider's id will not do: some servers number the calls of each reply from 0. */
  #callId(call: GrowingCall): string {
    return `${this.id}.${call.ordinal}`;
  }
}
