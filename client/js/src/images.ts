/** Whether a response's images may load by themselves. A made-up URL can carry private text away. */
import { unescape as percentDecoded } from 'node:querystring';
import { isOnHost } from './hosts.js';

const URL_IN_TEXT = /https?:\/\/[^\s"<>`\\]{1,2100}/gi;

/** What a tool gave the model, with the name and arguments that the model called it by. */
export interface ToolResult {
  call: unknown;
  result: unknown;
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** Every value in `root`, and in its strings that hold JSON. */
function* valuesIn(root: unknown): Generator<unknown> {
  for (const stack = [root]; stack.length > 0;) {
    const value = stack.pop();
    yield value;
    if (typeof value === 'string') {
      if (/^\s*["[{]/.test(value)) stack.push(parsed(value.trim()));
    } else if (value instanceof URL) {
      stack.push(value.href);
    } else if (typeof value === 'object' && value && !ArrayBuffer.isView(value)) {
      for (const member of Object.values(value)) stack.push(member);
    }
  }
}

/** Each URL in `input`, as its likely readings: prose leaves open where one ends. */
function* urlsIn(input: unknown): Generator<string[]> {
  for (const value of valuesIn(input)) {
    if (typeof value !== 'string') continue;
    for (const [found] of value.matchAll(URL_IN_TEXT)) {
      const enclosed = found.split(/[)\]'|\u3000-\u303f\uff00-\uffef]/, 1)[0];
      const inSentence = found.replace(/[.,;:!?*]{1,4}$/, '');
      yield [found, enclosed, inSentence, inSentence.replace(/\)$/, '')]
        .filter((url) => URL.canParse(url))
        .map((url) => new URL(url).href);
    }
  }
}

/** What is left of a URL however it is quoted, encoded or punctuated. */
function lettersOf(text: string): string {
  return percentDecoded(text)
    .toLowerCase()
    .replace(/https?:|[^\p{L}\p{N}]/gu, '');
}

/** The letters of all that the model wrote in a call: its keys, its values and its URLs. */
function writtenIn(call: unknown): string {
  const texts = [...valuesIn(call)].filter((value) => typeof value === 'string');
  return [JSON.stringify(call) ?? '', ...texts, ...[...urlsIn(call)].flat()]
    .map(lettersOf)
    .join(' ');
}

/**
 * True unless each image in a model's arguments is on one of `hosts`, or has its URL in `input`, or
 * in a tool's result that does not echo it from the call. An image is any object with `url` and
 * `alt`, found through the wrappings that the daemon repairs.
 */
export function needsHold(
  json: string,
  hosts: readonly string[] = [],
  input?: unknown,
  toolResults: readonly ToolResult[] = [],
): boolean {
  const response = parsed(json) ?? parsed(json.slice(json.indexOf('{'), json.lastIndexOf('}') + 1));
  if (response === undefined) return true;
  const doubted = new Set<string>();
  for (const value of valuesIn(response)) {
    if (typeof value !== 'object' || !value || !('url' in value && 'alt' in value)) continue;
    const text = String(value.url).trim();
    if (!URL.canParse(text)) return true;
    const url = new URL(text);
    if (!hosts.some((host) => isOnHost(url, host))) doubted.add(url.href);
  }
  if (doubted.size === 0) return false;

  for (const readings of urlsIn(input)) for (const url of readings) doubted.delete(url);
  for (const { call, result } of toolResults) {
    let written: string | undefined;
    const isEcho = (url: string): boolean => (written ??= writtenIn(call)).includes(lettersOf(url));
    for (const readings of urlsIn(result)) {
      // The model chooses the reading, so one that is an echo spoils the others.
      if (!readings.some((url) => doubted.has(url)) || readings.some(isEcho)) continue;
      for (const url of readings) doubted.delete(url);
    }
  }
  return doubted.size > 0;
}
