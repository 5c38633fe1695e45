/**
 * Halves of surrogate pairs. A JavaScript string can hold one and UTF-8 cannot: Protobuf would
 * replace it without a word, and providers refuse a request that has one.
 */

/** A pair, or else a half. `\p{Surrogate}` takes three times as long to find none. */
const SURROGATES = /[\ud800-\udbff][\udc00-\udfff]|[\ud800-\udfff]/g;
const ESCAPE = /\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|(\\ud[89a-f][\da-f]{2})|\\./gis;

function replaceHalves(text: string, by: (half: string) => string): string {
  return text.replace(SURROGATES, (found) => (found.length === 1 ? by(found) : found));
}

/** `text` with U+FFFD for each half. */
export function wellFormed(text: string): string {
  return replaceHalves(text, () => '\ufffd');
}

/** JSON text with U+FFFD for each half, whether it is written out or escaped. */
export function wellFormedJson(json: string): string {
  return wellFormed(json).replace(ESCAPE, (escape, half) => (half ? '\ufffd' : escape));
}

/** A copy of a JSON value whose strings are well formed. */
export function wellFormedValue<T>(value: T): T {
  return JSON.parse(wellFormedJson(JSON.stringify(value)));
}

/** JSON text with each half escaped, so that it reaches the daemon, which says where it is. */
export function escapeHalves(json: string): string {
  return replaceHalves(json, (half) => JSON.stringify(half).slice(1, -1));
}

/** Cuts a stream of pieces between characters. */
export class WholeCharacters {
  #half = '';

  /** What can be sent now. A first half at the end waits for the next piece. */
  push(piece: string): string {
    const text = this.#half + piece;
    this.#half = /^[\ud800-\udbff]$/.test(text.slice(-1)) ? text.slice(-1) : '';
    return text.slice(0, text.length - this.#half.length);
  }

  /** Whether a half is waiting. */
  get waiting(): boolean {
    return this.#half !== '';
  }
}
