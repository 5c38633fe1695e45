/** Whether a response's images may load by themselves. A made-up URL can carry private text away. */
import { isOnHost } from './hosts.js';

const URL_IN_TEXT = /https?:\/\/[^\s"<>`\\]{1,2100}/gi;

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

/** The URLs in `input`. Where prose leaves open where one ends, each likely reading counts. */
function urlsIn(input: unknown): Set<string> {
  const urls = new Set<string>();
  for (const value of valuesIn(input)) {
    if (typeof value !== 'string') continue;
    for (const [found] of value.matchAll(URL_IN_TEXT)) {
      const enclosed = found.split(/[)\]'|\u3000-\u303f\uff00-\uffef]/, 1)[0];
      const inSentence = found.replace(/[.,;:!?*]{1,4}$/, '');
      for (const url of [found, enclosed, inSentence, inSentence.replace(/\)$/, '')]) {
        if (URL.canParse(url)) urls.add(new URL(url).href);
      }
    }
  }
  return urls;
}

/**
 * True unless each image in a model's arguments is on one of `hosts` or has its URL in `input`. An
 * image is any object with `url` and `alt`, found through the wrappings that the daemon repairs.
 */
export function needsHold(json: string, hosts: readonly string[] = [], input?: unknown): boolean {
  const response = parsed(json) ?? parsed(json.slice(json.indexOf('{'), json.lastIndexOf('}') + 1));
  if (response === undefined) return true;
  let given: Set<string> | undefined;
  for (const value of valuesIn(response)) {
    if (typeof value !== 'object' || !value || !('url' in value && 'alt' in value)) continue;
    const text = String(value.url).trim();
    if (!URL.canParse(text)) return true;
    const url = new URL(text);
    if (hosts.some((host) => isOnHost(url, host))) continue;
    if (!(given ??= urlsIn(input)).has(url.href)) return true;
  }
  return false;
}
