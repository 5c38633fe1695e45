/** The steps behind an answer: thoughts, queries and the messages of engines and data agents. */
import { type Entry, Kind, type Query } from '@presentd/sdk/browser';
import { html, nothing, type TemplateResult } from 'lit';
import '../markdown/code.js';
import '../markdown/markdown.js';
import type { Locale } from '../ui/labels.js';
import { disclosure } from './disclosure.js';
import { labels } from './labels.js';

const LONGEST_SUMMARY = 400;

/** Lays JSON out token by token, since parsing it would round large numbers. */
function indented(json: string): string {
  let depth = 0;
  const newline = (): string => `\n${'  '.repeat(Math.min(depth, 20))}`;
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === '{' || token === '[') return (++depth, token + newline());
    if (token === '}' || token === ']') return (--depth, newline() + token);
    if (token === ',') return token + newline();
    return token === ':' ? ': ' : token.trim();
  });
}

function code(text: string, language: string): TemplateResult {
  return html`<div class="code" tabindex="0"><present-code .code=${text} .language=${language}></present-code></div>`;
}

export function drawJson(json: string): TemplateResult {
  return code(indented(json), 'json');
}

export function drawQuery(
  { name, question, sql, detailsJson }: Query,
  open: boolean,
  locale: Locale,
): TemplateResult {
  const words = labels(locale);
  const about = question || name;
  const summary = about
    ? html`${words.query} · <bdi>${about}</bdi>`
    : detailsJson || !sql
      ? words.query
      : words.sql;
  if (!sql && !detailsJson) return html`<p class="step muted">${summary}</p>`;
  const content = html`<div class="stack">
    ${sql ? code(sql, 'sql') : nothing} ${detailsJson ? drawJson(detailsJson) : nothing}
  </div>`;
  return disclosure(summary, content, open);
}

/** A thought, a progress note or an error that the agent went on from. */
export function drawNote({ kind, text, content }: Entry, locale: Locale): TemplateResult {
  const words = labels(locale);
  if (kind === Kind.ERROR) {
    return html`<div class="note error"><strong>${words.error}</strong><p dir="auto">${text}</p></div>`;
  }
  const note = content.case === 'note' ? content.value : { summary: '', text };
  return html`<div class="note">
    <strong dir="auto">${note.summary || (kind === Kind.THOUGHT ? words.thought : words.progress)}</strong>
    ${note.text ? html`<present-markdown .text=${note.text}></present-markdown>` : nothing}
  </div>`;
}

/** An entry that has only its text to show, and perhaps JSON. That includes kinds of the future. */
export function drawOther({ text, content, main }: Entry): TemplateResult {
  if (content.case !== 'dataJson') return html`<p dir="auto">${text}</p>`;
  const json = drawJson(content.value);
  if (text.length <= LONGEST_SUMMARY) return disclosure(html`<bdi>${text}</bdi>`, json);
  return html`<p class=${main ? '' : 'muted'} dir="auto">${text}</p>${disclosure('JSON', json)}`;
}
