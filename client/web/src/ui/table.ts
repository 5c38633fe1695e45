import { css, html, type TemplateResult } from 'lit';
import { defineLabels, type Locale } from './labels.js';

const labels = defineLabels({ en: { table: 'Table' }, zh: { table: '表格' } });

export type Alignment = 'start' | 'center' | 'end';

export interface Cell {
  /** What the cell says, from which its column's width and alignment follow. */
  text: string;
  /** What to draw, if not the text. */
  content?: unknown;
}

export interface Table {
  name?: string;
  head: Cell[];
  rows: Cell[][];
  /** Where this leaves a column open, numbers align at their end. */
  alignments?: (Alignment | undefined)[];
  /** Whether each row's first cell names the row. */
  rowHeaders?: boolean;
}

export const tableStyles = css`
  .table {
    overflow: hidden;
    border: 1px solid var(--_border);
    border-radius: var(--_radius);
  }
  .cell {
    white-space: pre-line;
    overflow-wrap: anywhere;
  }
  .cell.word {
    white-space: nowrap;
  }
  .cell.phrase {
    min-width: 8.5em;
  }
  .cell.sentence {
    min-width: 14em;
  }
  .cell.paragraph {
    min-width: min(26em, 72vw);
  }
`;

const figure =
  /^[-+−~≈<>(]?\s?[\p{Sc}]?\s?[-−]?\d[\d\s.,]*(e[-+]?\d+)?\s?(%|‰|×|\p{Sc}|\p{L}{1,3})?\)?$/iu;
const absent = /^(—|–|-|n\/a|)$/i;

function alignmentOf(cells: string[]): Alignment {
  const present = cells.filter((text) => !absent.test(text));
  const numeric =
    present.length > 0 && present.every((text) => text.length < 32 && figure.test(text));
  return numeric ? 'end' : 'start';
}

/** Long text keeps a readable measure, so a wide table scrolls and does not squeeze. */
function measureOf(text: string): string {
  // A Chinese character is as wide as two letters.
  const width = text.length + (text.match(/[\u2e80-\ud7af]/g)?.length ?? 0);
  if (width <= 14) return 'word';
  if (width <= 40) return 'phrase';
  return width <= 200 ? 'sentence' : 'paragraph';
}

function cell({ text, content }: Cell): TemplateResult {
  return html`<div class="cell ${measureOf(text)}"><bdi>${content ?? text}</bdi></div>`;
}

/** A table that scrolls inside its own frame. It needs `theme` and `tableStyles`. */
export function table(
  { name, head, rows, alignments, rowHeaders }: Table,
  locale: Locale,
): TemplateResult {
  const align = head.map((_, i) => {
    if (rowHeaders && i === 0) return 'start';
    return alignments?.[i] ?? alignmentOf(rows.map((row) => row[i]?.text ?? ''));
  });
  const column = (item: Cell, i: number) =>
    item.text ? html`<th scope="col" class=${align[i]}>${cell(item)}</th>` : html`<td></td>`;
  const datum = (item: Cell, i: number) =>
    rowHeaders && i === 0
      ? html`<th scope="row">${cell(item)}</th>`
      : html`<td class=${align[i]}>${cell(item)}</td>`;
  return html`<div class="table">
    <div class="scroller" tabindex="0" role="group" aria-label=${name || labels(locale).table}>
      <table class="data">
        <thead>
          <tr>
            ${head.map(column)}
          </tr>
        </thead>
        <tbody>
          ${rows.map(
            (row) =>
              html`<tr>
                ${row.map(datum)}
              </tr>`,
          )}
        </tbody>
      </table>
    </div>
  </div>`;
}
