/** The order in which a reader sees entries: run by run, although runs may overlap in the log. */
import { type Entry, View } from '@presentd/sdk/browser';

/** The entries of one run that are drawn together. */
export interface RunGroup {
  name: string;
  entries: Entry[];
  /** Whether a later turn replaces it. */
  replaced: boolean;
}

export function compareEntries(a: Entry, b: Entry): number {
  return Number(a.runSequence - b.runSequence || a.sequence - b.sequence);
}

/** A log's newest entries in reading order, without the replaced turns that `view` leaves out. */
export class Reading {
  readonly entries: Entry[];
  readonly #replaced = new Set<string>();

  constructor(entries: readonly Entry[] = [], view: View = View.MAIN) {
    const sorted = [...entries].sort(compareEntries);
    let floor = Infinity;
    for (const { run, runSequence, content } of [...sorted].reverse()) {
      if (runSequence >= floor) this.#replaced.add(run);
      if (content.case === 'replacement')
        floor = Math.min(floor, Number(content.value.fromSequence));
    }
    this.entries =
      view === View.FULL ? sorted : sorted.filter(({ run }) => !this.#replaced.has(run));
  }

  /** The index of the first entry that is not before `entry`, which need not be among them. */
  indexOf(entry: Entry): number {
    let [low, high] = [0, this.entries.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (compareEntries(this.entries[middle], entry) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The index of the entry whose sequence is nearest. */
  indexNear(sequence: number): number {
    const distance = (index: number): number =>
      Math.abs(Number(this.entries[index].sequence) - sequence);
    return this.entries.reduce(
      (best, _, index) => (distance(index) < distance(best) ? index : best),
      0,
    );
  }

  runs(start: number, end: number): RunGroup[] {
    const groups: RunGroup[] = [];
    for (const entry of this.entries.slice(start, end)) {
      const last = groups.at(-1);
      if (last?.name === entry.run) last.entries.push(entry);
      else
        groups.push({ name: entry.run, entries: [entry], replaced: this.#replaced.has(entry.run) });
    }
    return groups;
  }
}
