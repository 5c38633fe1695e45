/** One model call's way to watchers. Nothing here throws: without it, readers only wait longer. */
import type { MessageInitShape } from '@bufbuild/protobuf';
import type { Client } from '@connectrpc/connect';
import type { PreviewService, StreamRequestSchema } from '../gen/index.js';

type Request = MessageInitShape<typeof StreamRequestSchema>;

/** What CompileRules gives for a `text_and_tools` stage with PresentResponse. */
const RULES = {
  stageId: 'answer',
  rulesJson: '[{"stageId":"answer"},{"stageId":"answer","toolId":"PresentResponse"}]',
};
/** How long an answer waits for the last of its drafts. */
const END_MS = 5000;

export class Preview {
  readonly #queue: Request[];
  #wake?: () => void;
  readonly #stream = new AbortController();
  readonly #callEnded: Promise<void>;
  #ending = false;

  constructor(
    client: Client<typeof PreviewService>,
    call: { run: string; leaseToken?: string; textDraftId: string },
  ) {
    this.#queue = [{ event: { case: 'start', value: { ...RULES, ...call } } }];
    this.#callEnded = new Promise((resolve) => {
      const read = async (): Promise<void> => {
        for await (const reply of client.stream(this.#requests(), {
          signal: this.#stream.signal,
        })) {
          if (reply.callEnded) resolve();
        }
      };
      const over = (): void => {
        this.close();
        resolve();
      };
      this.#stream.signal.addEventListener('abort', over);
      read().then(over, over);
    });
  }

  send(event: Request['event']): void {
    if (this.#ending || this.#stream.signal.aborted) return;
    this.#queue.push({ event });
    this.#wake?.();
  }

  /** Waits until no more drafts can come. Those that are whole stay, for entries to replace. */
  async end(): Promise<void> {
    this.send({ case: 'end', value: {} });
    this.#ending = true;
    const timer = setTimeout(() => this.close(), END_MS);
    await this.#callEnded;
    clearTimeout(timer);
  }

  /** Withdraws the drafts that nothing has replaced. */
  close(): void {
    this.#stream.abort();
    this.#wake?.();
  }

  async *#requests(): AsyncGenerator<Request> {
    while (!this.#stream.signal.aborted) {
      if (this.#queue.length === 0) await new Promise<void>((resolve) => (this.#wake = resolve));
      yield* this.#queue.splice(0);
    }
  }
}
