/** What turns and episodes share: ordered writes, a sign of life, and the right end. */
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { MessageInitShape } from '@bufbuild/protobuf';
import { Code, ConnectError } from '@connectrpc/connect';
import * as v1 from '../gen/index.js';
import { ModelCall, type ModelCallOptions } from '../models/model_call.js';
import { Preview } from '../models/preview.js';
import type { Presentd } from '../presentd.js';
import { isTransient } from '../retry.js';
import { escapeHalves } from '../surrogates.js';
import { Receipt } from './receipt.js';

export interface RunOptions {
  /** The run's id in its Session or Person. A new UUID by default. */
  id?: string;
  /** Cancels the run. */
  signal?: AbortSignal;
  /** What readers are told of a throw or an abort. By default the error's message. */
  describeError?: (error: unknown) => string;
}

export interface PublishOptions {
  /** Makes the call safe to repeat from another process. A new UUID by default. */
  callId?: string;
  /** Makes readers click before an image loads. */
  holdImages?: boolean;
}

/** A publication or a refusal. */
export type Publication = Omit<v1.PublishResponse, '$typeName'>;

export interface Stored {
  sequence: bigint;
  duplicate: boolean;
}

/** The run was ended by someone else, or was deleted, or its lease has lapsed or been fenced. */
export class RunLostError extends Error {
  override readonly name = 'RunLostError';
}

type WorkStep = MessageInitShape<typeof v1.WorkSchema>;
type Append<Address, Fields> = (
  request: Address & { requestId: string } & Fields,
) => Promise<Stored>;

/** The methods that both services have. `Address` is the fields that name the run. */
interface Appends<Address> {
  appendText: Append<Address, { kind: v1.Kind; text: string }>;
  appendData: Append<Address, { dataJson: string; text: string; view?: v1.View }>;
  appendWork: Append<Address, { steps: WorkStep[] }>;
  appendAnalytics: Append<Address, { messagesJson: string }>;
}

export interface PublishFields {
  callId: string;
  content: { case: 'argumentsJson'; value: string };
  holdImages?: boolean;
}

/** Fits the daemon's 4 KiB in any script. */
const MAX_REASON_CHARACTERS = 1000;

const ignore = (): void => {};
const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);
const asJson = (value: unknown): string =>
  escapeHalves(typeof value === 'string' ? value : (JSON.stringify(value) ?? ''));

function reasonFor(error: unknown, describe = messageOf): string {
  try {
    return describe(error).substring(0, MAX_REASON_CHARACTERS);
  } catch {
    // Not the error's own message, which `describe` may be there to keep from readers.
    return '';
  }
}

/** Writes are stored in the order of their calls, awaited or not, and retried through a restart. */
export abstract class Run<Address extends object> {
  readonly #controller = new AbortController();
  /** Aborts when the run is cancelled, fails or is lost. Hand it to whatever works for the run. */
  readonly signal: AbortSignal = this.#controller.signal;
  /** The model calls whose text readers may have seen, and which is not stored yet. */
  protected readonly unstored = new Set<ModelCall>();
  /** Set once the daemon has ended the run, by our call or not. */
  protected ended = false;
  #closed = false;
  #lastWrite: Promise<unknown> = Promise.resolve();
  readonly #writes = new Set<Promise<unknown>>();
  readonly #failedWrites: { receipt: Receipt<unknown>; error: unknown }[] = [];
  /** The model calls whose answers are lost, and whose place nothing has taken. */
  readonly #cutCalls = new Set<ModelCall>();
  /** Why a write ran out of retries after the run was closed. */
  #unreachable?: ConnectError;

  protected constructor(
    protected readonly presentd: Presentd,
    readonly name: string,
    private readonly service: Appends<Address>,
    protected readonly address: Address & { leaseToken?: string },
    private readonly options: RunOptions,
    private readonly lifeMs: number,
  ) {}

  protected abstract sendResponse(fields: PublishFields): Promise<Publication>;
  protected abstract sendPartial(text: string, id: string): Promise<unknown>;
  protected abstract sendSignOfLife(signal: AbortSignal): Promise<unknown>;
  protected abstract sendEnd(outcome: v1.Outcome, reason: string): Promise<unknown>;
  /** Takes the text of a model call that has given its whole answer. */
  protected abstract takeAnswer(call: ModelCall): Promise<unknown>;

  /**
   * Validates and stores a rich answer: an object, or JSON text as a model wrote it. A refusal is
   * a result with `accepted: false`.
   */
  publish(response: string | object, options: PublishOptions = {}): Promise<Publication> {
    const { callId = randomUUID(), holdImages } = options;
    const content = { case: 'argumentsJson', value: asJson(response) } as const;
    return this.write(async () => {
      const publication = await this.sendResponse({ callId, content, holdImages });
      if (publication.accepted) this.dropCutCalls();
      return publication;
    });
  }

  /** Stores reasoning, outside the main view. */
  think(text: string): Promise<Stored> {
    return this.append((to) => this.service.appendText({ ...to, kind: v1.Kind.THOUGHT, text }));
  }

  /** Stores a note on what the agent is doing, outside the main view. */
  progress(text: string): Promise<Stored> {
    return this.append((to) => this.service.appendText({ ...to, kind: v1.Kind.PROGRESS, text }));
  }

  /** Stores a JSON value of your own. Readers that do not know it show `text`. */
  data(value: unknown, text: string, view?: v1.View): Promise<Stored> {
    const dataJson = JSON.stringify(value);
    return this.append((to) => this.service.appendData({ ...to, dataJson, text, view }));
  }

  /** Stores steps of a data agent's work. */
  work(...steps: WorkStep[]): Promise<Stored> {
    return this.append((to) => this.service.appendWork({ ...to, steps }));
  }

  /** Stores messages of Google's Conversational Analytics API, as values or as JSON text. */
  analytics(messages: string | object): Promise<Stored> {
    const messagesJson = asJson(messages);
    return this.append((to) => this.service.appendAnalytics({ ...to, messagesJson }));
  }

  /** The PresentResponse tool's definition, for the block types that are loaded now. */
  async tool(
    dialect: v1.Dialect,
    blockTypes?: string[],
  ): Promise<{ name: string; description: string; schema: Record<string, unknown> }> {
    const tool = await this.presentd.content.getTool(
      { dialect, blockTypes },
      { signal: this.signal },
    );
    return { name: tool.name, description: tool.description, schema: JSON.parse(tool.schemaJson) };
  }

  /** Begins a model call, whose pieces become drafts. It takes the place of one that was cut. */
  modelCall(options: ModelCallOptions = {}): ModelCall {
    this.#requireOpen();
    const cutBefore = [...this.#cutCalls];
    for (const cut of cutBefore) if (!cut.shownText) cut.withdraw();
    for (const earlier of this.unstored) {
      // If this fails, the text stays unstored, and is tried again at the end.
      if (earlier.finished) this.write(() => this.#storePartial(earlier)).catch(ignore);
    }
    const { leaseToken } = this.address;
    const call: ModelCall = new ModelCall(options, {
      openPreview: (id) =>
        new Preview(this.presentd.preview, { run: this.name, leaseToken, textDraftId: id }),
      think: (text) => this.think(text),
      publish: (response, how) => this.publish(response, how),
      storeText: (whole) =>
        whole && call.shownText
          ? this.takeAnswer(call)
          : this.write(() => this.#storePartial(call)),
      takeOver: () => this.dropCutCalls(cutBefore),
      failed: () => this.#cutCalls.add(call),
    });
    this.unstored.add(call);
    return call;
  }

  /** @internal Runs the callback, and ends the run. */
  async conduct<T>(callback: () => T | Promise<T>): Promise<T> {
    const { signal: outer, describeError } = this.options;
    const cancel = (): void => this.#controller.abort(outer?.reason);
    if (outer?.aborted) cancel();
    outer?.addEventListener('abort', cancel);
    const over = new AbortController();
    void this.#keepAlive(over.signal);
    try {
      this.signal.throwIfAborted();
      const result = await new Promise<T>((resolve, reject) => {
        this.signal.addEventListener('abort', () => reject(this.signal.reason));
        Promise.resolve(callback()).then(resolve, reject);
      });
      this.#closed = true;
      await Promise.all(this.#writes);
      this.signal.throwIfAborted();
      if (!this.ended) this.requireNothingLost();
      await this.#end(v1.Outcome.COMPLETED, '');
      return result;
    } catch (error) {
      const cancelled = outer?.aborted && error === outer.reason;
      this.#closed = true;
      this.#controller.abort(error);
      const reason = reasonFor(error, describeError);
      // The first error is the one to report. A run that cannot be ended runs out of time.
      await this.#end(cancelled ? v1.Outcome.CANCELLED : v1.Outcome.FAILED, reason).catch(ignore);
      throw error;
    } finally {
      this.ended = true;
      over.abort();
      outer?.removeEventListener('abort', cancel);
      for (const call of [...this.unstored, ...this.#cutCalls]) call.withdraw();
    }
  }

  /** Sends a write after those before it. */
  protected write<T>(send: () => Promise<T>): Promise<T> {
    try {
      this.#requireOpen();
    } catch (error) {
      return Receipt.of(Promise.reject(error));
    }
    const write = this.#lastWrite.then(() => this.#send(send));
    const receipt = Receipt.of(write);
    this.#writes.add(write);
    this.#lastWrite = write
      .catch((error: unknown) => this.#failedWrites.push({ receipt, error }))
      .then(() => this.#writes.delete(write));
    return receipt;
  }

  protected append<T>(send: (to: Address & { requestId: string }) => Promise<T>): Promise<T> {
    return this.write(() => send({ ...this.address, requestId: randomUUID() }));
  }

  /** An answer, or another try, takes the place of the model calls that broke off. */
  protected dropCutCalls(calls: Iterable<ModelCall> = this.#cutCalls): void {
    for (const call of calls) {
      this.#cutCalls.delete(call);
      this.unstored.delete(call);
      call.withdraw();
    }
  }

  /**
   * Throws what keeps the run from completing: a failed write that nobody looked at or, unless an
   * answer is about to take its place, a cut model call, which some frameworks do not throw for.
   */
  protected requireNothingLost({ answering = false } = {}): void {
    const unseen = this.#failedWrites.find(({ receipt }) => !receipt.observed);
    const lost = unseen ?? (answering ? undefined : [...this.#cutCalls].at(-1));
    if (lost) throw lost.error;
  }

  protected lose(why: string, cause?: unknown): RunLostError {
    const error = new RunLostError(`${this.name} is lost: ${why}`, { cause });
    if (!this.ended) this.#controller.abort(error);
    this.ended = true;
    return error;
  }

  #requireOpen(): void {
    this.signal.throwIfAborted();
    if (this.#closed || this.ended) throw new Error(`${this.name} has ended`);
  }

  /** A closed run waits for an absent daemon once, and not once for each write. */
  async #send<T>(send: () => Promise<T>): Promise<T> {
    if (this.#unreachable) throw this.#unreachable;
    try {
      return await send();
    } catch (error) {
      if (this.#closed && error instanceof ConnectError && isTransient(error))
        this.#unreachable = error;
      throw this.#noticeLoss(error);
    }
  }

  #noticeLoss(error: unknown): unknown {
    const gone =
      error instanceof ConnectError &&
      [Code.FailedPrecondition, Code.NotFound].includes(error.code);
    return gone ? this.lose(error.rawMessage, error) : error;
  }

  async #keepAlive(over: AbortSignal): Promise<void> {
    while (!this.ended) {
      try {
        await delay(this.lifeMs / 3, undefined, { signal: over });
        await this.sendSignOfLife(over);
      } catch (error) {
        // A write in flight may be what has ended the run.
        await this.#lastWrite;
        if (!this.#closed) this.#noticeLoss(error);
      }
    }
  }

  async #storePartial(call: ModelCall): Promise<void> {
    await call.settle();
    if (this.unstored.has(call) && call.shownText) await this.sendPartial(call.shownText, call.id);
    this.unstored.delete(call);
  }

  async #end(outcome: v1.Outcome, reason: string): Promise<void> {
    await this.#lastWrite;
    if (this.ended) return;
    for (const call of this.unstored) {
      const stored = this.#send(() => this.#storePartial(call)).finally(() => call.withdraw());
      await (outcome === v1.Outcome.COMPLETED ? stored : stored.catch(ignore));
    }
    await this.#send(() => this.sendEnd(outcome, reason));
  }
}
