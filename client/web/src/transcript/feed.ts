/** What a transcript knows of a log: its newest entries, back as far as was asked, and its news. */
import {
  Code,
  ConnectError,
  createClient,
  type Draft,
  type Entry,
  Form,
  Kind,
  ReplayService,
  type Transport,
  type View,
  watch,
  type WatchUpdate,
} from '@presentd/sdk/browser';
import { Reading } from './order.js';

const PAGE = 100;
const LARGEST_PAGE = 1000;

export interface FeedListener {
  changed(): void;
  /** Gets the entries that were written while the feed was following. */
  arrived(entries: Entry[]): void;
  /** The feed has stopped for good. */
  failed(error: ConnectError): void;
}

export class Feed {
  reading = new Reading();
  drafts: readonly Draft[] = [];
  /** The passing status of each run that has one. */
  readonly statuses = new Map<string, string>();
  connected = true;

  #entries: Entry[] = [];
  #cursor = '';
  #olderToken = '';
  #loading?: Promise<void>;
  #watching?: AbortController;
  readonly #closing = new AbortController();
  readonly #draftKeys = new Map<string, string>();
  #draftCount = 0;

  /** `entryKeys` may be shared by the feeds of one log, so that a change of view keeps its elements. */
  constructor(
    readonly transport: Transport,
    readonly name: string,
    readonly view: View,
    private readonly listener: FeedListener,
    readonly entryKeys = new Map<bigint, string>(),
  ) {}

  get hasOlder(): boolean {
    return this.#olderToken !== '';
  }

  /** Loads the end of the log, and back to the sequence `through`. Tells whether that went well. */
  async open(through = Infinity): Promise<boolean> {
    await this.#guard(async () => {
      await this.#list(PAGE);
      this.#cursor = this.#entries[0]?.cursor ?? '';
      while (this.hasOlder && (this.#entries.at(-1)?.sequence ?? 0) > through)
        await this.#list(LARGEST_PAGE);
      this.#arrange();
    });
    return !this.#closing.signal.aborted;
  }

  loadOlder(): Promise<void> {
    return (this.#loading ??= this.#guard(async () => {
      await this.#list(PAGE);
      this.#arrange();
      this.#loading = undefined;
    }));
  }

  /** Follows the log from where it last was, or gives its connection back to the browser. */
  follow(wanted: boolean): void {
    if (!wanted) {
      this.#watching?.abort();
      this.#watching = undefined;
    } else if (!this.#watching && !this.#closing.signal.aborted) {
      const { signal } = (this.#watching = new AbortController());
      const options = { after: this.#cursor, view: this.view, signal };
      void this.#guard(async () => {
        for await (const update of watch(this.transport, this.name, options)) {
          if (!signal.aborted) this.#apply(update);
        }
      });
    }
  }

  close(): void {
    this.#closing.abort();
    this.follow(false);
  }

  /** Names a place in a run. An entry has the key of the draft that it replaced. */
  keyOf(item: Entry | Draft): string {
    if ('sequence' in item) return this.entryKeys.get(item.sequence) ?? String(item.sequence);
    return this.#draftKeys.get(`${item.run} ${item.id}`) ?? '';
  }

  async #guard(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (thrown) {
      if (this.#closing.signal.aborted) return;
      this.close();
      this.listener.failed(ConnectError.from(thrown));
    }
  }

  async #list(pageSize: number): Promise<void> {
    const { name: parent, view } = this;
    const request = {
      parent,
      view,
      form: Form.JSON,
      newestFirst: true,
      pageSize,
      pageToken: this.#olderToken,
    };
    for (;;) {
      try {
        const page = await createClient(ReplayService, this.transport).listEntries(
          request,
          this.#closing,
        );
        this.#entries.push(...page.entries);
        this.#olderToken = page.nextPageToken;
        this.connected = true;
        return;
      } catch (thrown) {
        const { code } = ConnectError.from(thrown);
        // A log that has not begun is empty, and its watch waits for it.
        if (code === Code.NotFound) return;
        // The transport has paused and tried again before it gives one of these.
        if (code !== Code.Unavailable && code !== Code.DeadlineExceeded) throw thrown;
        this.connected = false;
        this.listener.changed();
      }
    }
  }

  #arrange(): void {
    this.reading = new Reading(this.#entries, this.view);
    this.listener.changed();
  }

  #apply({ entries, drafts, statuses, cursor, connected }: WatchUpdate): void {
    this.connected = connected;
    // Drafts stay as they are until the next stream says which are live, so nothing jumps.
    if (!connected) return this.listener.changed();
    this.#cursor = cursor;
    for (const entry of entries) this.#take(entry);
    for (const { run, summary } of statuses) this.statuses.set(run, summary);
    this.#keyDrafts(drafts);
    if (entries.length === 0) return this.listener.changed();
    this.#entries.push(...entries);
    this.#arrange();
    this.listener.arrived(entries);
  }

  #take(entry: Entry): void {
    this.statuses.delete(entry.run);
    const id = `${entry.run} ${entry.draftId}`;
    const key = this.#draftKeys.get(id);
    this.#draftKeys.delete(id);
    if (key && entry.kind !== Kind.RUN_ENDED) this.entryKeys.set(entry.sequence, key);
  }

  // A run can use a draft's id again, so the id alone is no key.
  #keyDrafts(drafts: readonly Draft[]): void {
    const live = new Set(drafts.map(({ run, id }) => `${run} ${id}`));
    for (const id of this.#draftKeys.keys()) if (!live.has(id)) this.#draftKeys.delete(id);
    for (const id of live) {
      if (!this.#draftKeys.has(id))
        this.#draftKeys.set(id, `${this.#cursor} ${this.#draftCount++}`);
    }
    this.drafts = drafts;
  }
}
