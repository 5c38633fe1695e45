/** One episode of a Person, held under a lease. */
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { fromJson, type JsonValue } from '@bufbuild/protobuf';
import { durationFromMs, ValueSchema } from '@bufbuild/protobuf/wkt';
import { Outcome, type ProposeResponse } from '../gen/index.js';
import { type ModelCall, TOOL_NAME } from '../models/model_call.js';
import type { Presentd } from '../presentd.js';
import { type Publication, type PublishFields, Run, type RunOptions } from './run.js';

export interface EpisodeOptions extends RunOptions {
  /** What set the episode off. */
  inputText?: string;
  /** Who holds the lease. By default this host and process. */
  worker?: string;
  /** How long the lease lasts without a renewal. 60 s by default. */
  leaseMs?: number;
}

export interface Commit {
  /** By default the text of the model's last answer, if that is not stored yet. */
  reply?: string;
  /** The Person's new state. Without one, the state stays as it is. */
  state?: JsonValue;
}

const GO_ON = fromJson(ValueSchema, true);
const COMMIT = fromJson(ValueSchema, null);

export class Episode extends Run<{ episode: string; leaseToken: string }> {
  /** The Person's committed state, or undefined before its first. */
  state: JsonValue | undefined;
  stateVersion = 0n;
  #prepared = false;
  #lapse?: NodeJS.Timeout;
  #leaseMs = 0;

  /** @internal */
  static async start(
    presentd: Presentd,
    person: string,
    options: EpisodeOptions,
  ): Promise<Episode> {
    const { id = randomUUID(), inputText, leaseMs = 60_000 } = options;
    const { worker = `${encodeURIComponent(hostname())}:${process.pid}` } = options;
    options.signal?.throwIfAborted();
    const name = `${person}/episodes/${id}`;
    const lease = await presentd.persons.startEpisode({
      episode: name,
      worker,
      inputText,
      leaseDuration: durationFromMs(leaseMs),
      requestId: randomUUID(),
    });
    const address = { episode: name, leaseToken: lease.leaseToken };
    const episode = new Episode(presentd, name, presentd.persons, address, options, leaseMs);
    episode.#takeState(lease);
    episode.#leaseMs = leaseMs;
    episode.#expectLapse(performance.now());
    return episode;
  }

  /** Delivers words to the reader as a partial answer, and goes on. */
  reply(text: string): Promise<ProposeResponse> {
    return this.append((to) => this.presentd.persons.propose({ ...to, reply: text, next: GO_ON }));
  }

  /**
   * Delivers the reply, stores the state and completes the episode, all or nothing. If another
   * episode has changed the state meanwhile, it throws ABORTED: `refresh`, and commit again. It
   * also throws what would fail a turn: a failed write that nobody awaited or, without `reply`, a
   * cut model call.
   */
  commit({ reply, state }: Commit = {}): Promise<ProposeResponse> {
    const stateJson = JSON.stringify(state);
    return this.append(async (to) => {
      this.requireNothingLost({ answering: Boolean(reply) });
      const answer = [...this.unstored].find((call) => call.finished);
      const proposal = await this.presentd.persons.propose({
        ...to,
        reply: reply ?? answer?.shownText,
        draftId: answer?.id,
        stateJson,
        expectedStateVersion: this.stateVersion,
        next: COMMIT,
      });
      this.ended = true;
      if (stateJson) this.#takeState({ stateJson, stateVersion: proposal.stateVersion });
      return proposal;
    });
  }

  /** Reads `state` and `stateVersion` again. */
  async refresh(): Promise<void> {
    const name = this.name.slice(0, this.name.indexOf('/episodes/', 'persons/'.length));
    this.#takeState((await this.presentd.persons.getPerson({ name })).person!);
  }

  /** @internal */
  override conduct<T>(callback: () => T | Promise<T>): Promise<T> {
    return super.conduct(callback).finally(() => clearTimeout(this.#lapse));
  }

  protected async sendResponse(fields: PublishFields): Promise<Publication> {
    const capability = { ...this.address, capability: TOOL_NAME };
    if (!this.#prepared) await this.presentd.persons.prepareCapability(capability);
    this.#prepared = true;
    return this.presentd.persons.callCapability({ ...capability, ...fields });
  }

  protected sendPartial(reply: string, id: string): Promise<unknown> {
    return this.presentd.persons.propose({
      ...this.address,
      requestId: id,
      draftId: id,
      reply,
      next: GO_ON,
    });
  }

  /** Only a commit gives an answer, so the text stays a draft until then. */
  protected async takeAnswer(call: ModelCall): Promise<void> {
    call.keepDraft();
  }

  protected async sendSignOfLife(signal: AbortSignal): Promise<void> {
    const asked = performance.now();
    await this.presentd.persons.renewLease(this.address, { signal });
    this.#expectLapse(asked);
  }

  protected async sendEnd(outcome: Outcome, reason: string): Promise<unknown> {
    if (outcome === Outcome.COMPLETED) {
      throw new Error('the callback returned without a commit, which alone completes an episode');
    }
    return outcome === Outcome.CANCELLED
      ? this.presentd.persons.cancelEpisode({ episode: this.name, reason })
      : this.presentd.persons.failEpisode({ ...this.address, reason });
  }

  #takeState({ stateJson, stateVersion }: { stateJson: string; stateVersion: bigint }): void {
    this.state = stateJson ? JSON.parse(stateJson) : undefined;
    this.stateVersion = stateVersion;
  }

  /** The worker must stop when its lease lapses, even if the daemon cannot be reached to say so. */
  #expectLapse(renewedAt: number): void {
    clearTimeout(this.#lapse);
    if (this.ended) return;
    const left = renewedAt + this.#leaseMs - performance.now();
    this.#lapse = setTimeout(() => this.lose('its lease could not be renewed in time'), left);
  }
}
