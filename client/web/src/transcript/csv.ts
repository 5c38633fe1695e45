/** A result's raw values as CSV (RFC 4180), with nothing in it that a spreadsheet would run. */
import type { Column, DataRow } from '@presentd/sdk/browser';

/** A negative amount such as `-$1,200.50` is a number to a spreadsheet, and stays one. */
function wouldRun(text: string): boolean {
  const amount = /^[-+]\p{Sc}?[.,]?\d[\d., ]*([eE][-+]?\d+)? ?[%\p{Sc}]?$/u;
  return /^[\t\r]/.test(text) || (/^\s*[-+=@－＋＝＠]/.test(text) && !amount.test(text.trim()));
}

/** A null is an empty field, and an empty text is `""`. */
function field(value: string | undefined): string {
  if (value === undefined) return '';
  const runs = wouldRun(value);
  // Where the list separator is a semicolon or a tab, an unquoted one would begin a new cell.
  return runs || /^$|[",;\t\r\n]/.test(value)
    ? `"${runs ? "'" : ''}${value.replaceAll('"', '""')}"`
    : value;
}

// A line with nothing on it would be skipped.
const line = (values: (string | undefined)[]): string =>
  `${values.map(field).join(',') || '""'}\r\n`;

/** Without the byte order mark, Excel does not read the file as UTF-8. */
export function csvHeader(columns: readonly Column[]): string {
  return `\uFEFF${line(columns.map(({ name }) => name))}`;
}

export function csvRows(rows: readonly DataRow[]): string {
  return rows.map(({ cells }) => line(cells.map(({ value }) => value))).join('');
}
