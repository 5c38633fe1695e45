/** One turn or episode: what was asked, the replies as one group, and how it stands. */
import {
  type Draft,
  DraftKind,
  type Entry,
  Kind,
  Outcome,
  type RunEnd,
  View,
} from '@presentd/sdk/browser';
import { html, nothing, type TemplateResult } from 'lit';
import { guard } from 'lit/directives/guard.js';
import { repeat } from 'lit/directives/repeat.js';
import type { PresentResponse } from '../response.js';
import { icon } from '../ui/icons.js';
import type { Locale } from '../ui/labels.js';
import { disclosure } from './disclosure.js';
import type { Feed } from './feed.js';
import { labels, regional } from './labels.js';
import type { RunGroup } from './order.js';
import './result.js';
import './vega-chart.js';
import { drawNote, drawOther, drawQuery } from './work.js';

/** What every run of a transcript is drawn with. A new object means that something in it changed. */
export interface Setting {
  feed: Feed;
  locale: Locale;
  imageHosts: PresentResponse['imageHosts'];
  renderers: PresentResponse['renderers'];
  /** Set if the host takes follow-up questions. */
  ask?: (question: string) => void;
}

const ANSWERS = [Kind.ANSWER, Kind.PARTIAL_ANSWER];
/** A user's text that is longer than this scrolls in its bubble. */
const LONG_TEXT = 1500;

const responses = new WeakMap<Entry, { phase?: string; title?: string }>();

function responseOf(entry: Entry): { phase?: string; title?: string } | undefined {
  if (entry.content.case !== 'responseJson') return undefined;
  if (!responses.has(entry)) responses.set(entry, JSON.parse(entry.content.value));
  return responses.get(entry);
}

// A draft and its entry go through one template, so that the same elements stay in the page.
function drawResponse(
  response: object,
  entry: Entry | undefined,
  folded: unknown,
  setting: Setting,
): TemplateResult {
  const element = html`<present-response class=${folded ? 'folded' : ''} .response=${response} .draft=${!entry}
    .holdImages=${entry?.holdImages ?? false} .blockMarkdown=${entry?.blockMarkdown}
    .imageHosts=${setting.imageHosts} .renderers=${setting.renderers}></present-response>`;
  return disclosure(folded, element);
}

function drawText(text: string, draft: boolean): TemplateResult {
  return html`<present-markdown .text=${text} .draft=${draft}></present-markdown>`;
}

function drawDraft(draft: Draft, setting: Setting): TemplateResult {
  if (draft.kind === DraftKind.TEXT) return drawText(draft.document.bubbles.join('\n\n'), true);
  return drawResponse(draft.document, undefined, '', setting);
}

function drawUserText(text: string, locale: Locale): TemplateResult {
  const long = text.length > LONG_TEXT;
  return html`<div class="asked">
    <span class="hidden-label">${labels(locale).user}</span>
    <p class="bubble ${long ? 'long' : ''}" dir="auto" tabindex=${long ? 0 : nothing}>${text}</p>
  </div>`;
}

function drawFollowUps(questions: string[], { locale, ask }: Setting): TemplateResult {
  const item = (question: string): TemplateResult => {
    const content = html`${icon('M5 5v6a4 4 0 0 0 4 4h10m-4-4l4 4-4 4')}<bdi>${question}</bdi>`;
    return html`<li>${ask ? html`<button @click=${() => ask(question)}>${content}</button>` : html`<span>${content}</span>`}</li>`;
  };
  return html`<ul class="follow-ups" aria-label=${labels(locale).followUps}>${questions.map(item)}</ul>`;
}

function drawEntry(entry: Entry, superseded: boolean, setting: Setting): TemplateResult {
  const { feed, locale } = setting;
  const { kind, text, content } = entry;
  const response = responseOf(entry);
  if (response) {
    const folded =
      superseded && html`${labels(locale).partial} · <bdi>${response.title || text}</bdi>`;
    return drawResponse(response, entry, folded || '', setting);
  }
  if (ANSWERS.includes(kind)) return drawText(text, false);
  if (kind === Kind.RUN_STARTED || kind === Kind.USER_TEXT) return drawUserText(text, locale);
  if (kind === Kind.THOUGHT || kind === Kind.PROGRESS || kind === Kind.ERROR)
    return drawNote(entry, locale);
  switch (content.case) {
    case 'query':
      return drawQuery(content.value, true, locale);
    case 'result': {
      // In the full view the query has an entry of its own.
      const query = feed.view === View.FULL ? undefined : content.value.query;
      return html`<div class="stack">
        ${query ? drawQuery(query, false, locale) : nothing}
        <present-result .entry=${entry} .transport=${feed.transport}></present-result>
      </div>`;
    }
    case 'chart':
      return html`<present-vega-chart .entry=${entry}></present-vega-chart>`;
    case 'followUps':
      return drawFollowUps(content.value.questions, setting);
    default:
      return drawOther(entry);
  }
}

/** How a run ended, in words. Empty for one that completed with something to show. */
export function describeEnd({ outcome, error }: RunEnd, answered: boolean, locale: Locale): string {
  const words = labels(locale);
  if (outcome === Outcome.COMPLETED) return error ? words.error : answered ? '' : words.noAnswer;
  if (outcome === Outcome.CANCELLED) return words.cancelled;
  return outcome === Outcome.INTERRUPTED ? words.interrupted : words.failed;
}

function drawEnd(entry: Entry, entries: Entry[], locale: Locale): TemplateResult {
  const end = entry.content.value as RunEnd;
  const answered = entries.length > 2 || entries[0].kind !== Kind.RUN_STARTED;
  const verdict = describeEnd(end, answered, locale);
  const details = [...new Set([end.reason, end.error])].filter(Boolean).join('\n');
  const text = entries
    .filter(({ kind }) => ANSWERS.includes(kind))
    .map((answer) => answer.text)
    .join('\n\n');
  const time = new Date(Number(entry.time?.seconds ?? 0) * 1000);
  const today = time.toDateString() === new Date().toDateString();
  return html`
    ${
      verdict
        ? html`<div class="ending ${end.outcome === Outcome.FAILED || end.error ? 'error' : ''}">
          ${icon('M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zm0 5v5m0 3v.01')}
          <div><strong>${verdict}</strong>${details ? html`<p dir="auto">${details}</p>` : nothing}</div>
        </div>`
        : nothing
    }
    <div class="foot">
      ${text ? html`<present-copy .text=${text}></present-copy>` : nothing}
      <time datetime=${time.toISOString()}>${time.toLocaleString(regional(locale), { dateStyle: today ? undefined : 'medium', timeStyle: 'short' })}</time>
    </div>
  `;
}

function drawActivity(name: string, writing: boolean, { feed, locale }: Setting): TemplateResult {
  const words = labels(locale);
  const status = feed.statuses.get(name) ?? (writing ? words.writing : words.working);
  return html`<div class="foot activity" data-passing><bdi>${status}</bdi></div>`;
}

/** `cut` says that the run may have later entries which are not in the page. */
export function drawRun(group: RunGroup, cut: boolean, setting: Setting): TemplateResult {
  const { feed, locale } = setting;
  const { name, entries, replaced } = group;
  const start = entries[0]?.kind === Kind.RUN_STARTED ? entries[0] : undefined;
  const end = entries.at(-1)?.kind === Kind.RUN_ENDED ? entries.at(-1) : undefined;
  const drafts = end || cut ? [] : feed.drafts.filter(({ run }) => run === name);
  const replies = entries.filter((entry) => entry !== start && entry !== end);
  const isFinal = (entry: Entry): boolean =>
    entry.kind === Kind.RESPONSE && responseOf(entry)?.phase !== 'progress';
  const lastFinal = replies.filter(isFinal).at(-1)?.sequence ?? 0;
  const lastAnswer =
    replies.filter((entry) => entry.kind === Kind.ANSWER || isFinal(entry)).at(-1)?.sequence ?? 0;

  const item = (one: Entry | Draft): TemplateResult => {
    const entry = 'sequence' in one ? one : undefined;
    const superseded = entry !== undefined && entry.sequence < lastFinal && !isFinal(entry);
    // Until the run ends, its status says that more is to come.
    const partial = end && entry?.kind === Kind.PARTIAL_ANSWER && entry.sequence > lastAnswer;
    const draw = (): TemplateResult =>
      'sequence' in one ? drawEntry(one, superseded, setting) : drawDraft(one, setting);
    return html`<div class="item" data-sequence=${entry?.sequence ?? nothing} aria-busy=${entry ? nothing : 'true'}>
      ${guard([one, superseded, setting], draw)}
      ${partial ? html`<span class="badge">${labels(locale).partialAnswer}</span>` : nothing}
    </div>`;
  };
  const person = /^persons\/([^/]+)/.exec(name)?.[1];
  return html`<article class=${person ? 'episode' : 'turn'} data-run=${name}>
    ${replaced ? html`<p class="replaced muted">${labels(locale).replaced}</p>` : nothing}
    ${start?.text ? item(start) : nothing}
    <div class="replies" role="group" aria-label=${person ?? labels(locale).reply}>
      ${person ? html`<p class="speaker" aria-hidden="true"><span>${person[0].toUpperCase()}</span>${person}</p>` : nothing}
      ${repeat([...replies, ...drafts], (one) => feed.keyOf(one), item)}
      ${
        end
          ? html`<div data-sequence=${end.sequence}>${guard([end, entries.length, setting], () => drawEnd(end, entries, locale))}</div>`
          : cut
            ? nothing
            : drawActivity(name, drafts.length > 0, setting)
      }
    </div>
  </article>`;
}
