/** The part of a long reading that is in the page. It grows as the reader scrolls. */
import type { Entry } from '@presentd/sdk/browser';
import type { Reading } from './order.js';

/** How many entries are added at a time: few enough to draw within a frame or two. */
const STEP = 8;
/** How many stay in the page behind a reader who keeps to the end. */
const MOST_FOLLOWED = 300;

export class Span {
  // Entries mark the bounds, because indices shift as pages and news come in.
  #first?: Entry;
  /** Not set while the span reaches the end, wherever that is. */
  #last?: Entry;

  get reachesEnd(): boolean {
    return this.#last === undefined;
  }

  bounds(reading: Reading): [start: number, end: number] {
    const { length } = reading.entries;
    return [
      this.#first ? reading.indexOf(this.#first) : 0,
      this.#last ? Math.min(length, reading.indexOf(this.#last) + 1) : length,
    ];
  }

  atEnd(reading: Reading): void {
    this.#set(reading, reading.entries.length - STEP, Infinity);
  }

  around(reading: Reading, index: number): void {
    this.#set(reading, index - STEP / 2, index + STEP);
  }

  /** Tells whether the reading had any earlier entry to add. */
  growBack(reading: Reading): boolean {
    const [start, end] = this.bounds(reading);
    if (start > 0) this.#set(reading, start - STEP, end);
    return start > 0;
  }

  /** Tells whether the span had stopped short of the end. */
  growForward(reading: Reading): boolean {
    if (this.reachesEnd) return false;
    const [start, end] = this.bounds(reading);
    this.#set(reading, start, end + STEP);
    return true;
  }

  /** Lets go of what lies far behind the end. */
  trim(reading: Reading): void {
    const [start, end] = this.bounds(reading);
    if (end - start > MOST_FOLLOWED) this.#set(reading, end - MOST_FOLLOWED / 2, Infinity);
  }

  #set({ entries }: Reading, start: number, end: number): void {
    this.#first = entries[Math.max(0, Math.min(start, entries.length - 1))];
    this.#last = end < entries.length ? entries[end - 1] : undefined;
  }
}
