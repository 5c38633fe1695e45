/** One turn of a Session. */
import { randomUUID } from 'node:crypto';
import { durationFromMs } from '@bufbuild/protobuf/wkt';
import { Kind, type Outcome } from '../gen/index.js';
import type { ModelCall } from '../models/model_call.js';
import type { Presentd } from '../presentd.js';
import { type Publication, type PublishFields, Run, type RunOptions, type Stored } from './run.js';

export interface TurnOptions extends RunOptions {
  userText?: string;
  /** For "edit and resend" and "regenerate": the name of an ended turn of this Session. */
  replaces?: string;
  /** How soon the daemon ends the turn as interrupted if this process dies. 60 s by default. */
  abandonAfterMs?: number;
}

export class Turn extends Run<{ turn: string }> {
  /** @internal */
  static async start(presentd: Presentd, session: string, options: TurnOptions): Promise<Turn> {
    const { id = randomUUID(), userText, replaces, abandonAfterMs = 60_000 } = options;
    options.signal?.throwIfAborted();
    const turn = `${session}/turns/${id}`;
    const abandonAfter = durationFromMs(abandonAfterMs);
    await presentd.sessions.startTurn({ turn, userText, replaces, abandonAfter });
    return new Turn(presentd, turn, presentd.sessions, { turn }, options, abandonAfterMs);
  }

  /** Stores a plain answer. With `partial`, readers are told that it is not the whole answer. */
  answer(text: string, { partial = false }: { partial?: boolean } = {}): Promise<Stored> {
    const kind = partial ? Kind.PARTIAL_ANSWER : Kind.ANSWER;
    return this.append(async (to) => {
      const stored = await this.presentd.sessions.appendText({ ...to, kind, text });
      this.dropCutCalls();
      return stored;
    });
  }

  /** Stores more words from the user. */
  userText(text: string): Promise<Stored> {
    return this.append((to) =>
      this.presentd.sessions.appendText({ ...to, kind: Kind.USER_TEXT, text }),
    );
  }

  protected sendResponse(fields: PublishFields): Promise<Publication> {
    return this.presentd.sessions.publish({ ...this.address, ...fields });
  }

  protected sendPartial(text: string, id: string): Promise<unknown> {
    return this.#replaceDraft(Kind.PARTIAL_ANSWER, text, id);
  }

  protected takeAnswer(call: ModelCall): Promise<unknown> {
    return this.write(async () => {
      await this.#replaceDraft(Kind.ANSWER, call.shownText, call.id);
      this.unstored.delete(call);
    });
  }

  protected sendSignOfLife(signal: AbortSignal): Promise<unknown> {
    return this.presentd.sessions.keepTurnAlive(this.address, { signal });
  }

  protected sendEnd(outcome: Outcome, reason: string): Promise<unknown> {
    return this.presentd.sessions.endTurn({ ...this.address, outcome, reason });
  }

  #replaceDraft(kind: Kind, text: string, id: string): Promise<unknown> {
    return this.presentd.sessions.appendText({
      ...this.address,
      requestId: id,
      draftId: id,
      kind,
      text,
    });
  }
}
