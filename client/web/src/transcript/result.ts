/** `<present-result>`: a query's result, a page at a time, with a download of all of it. */
import {
  type Cell,
  createClient,
  type DataResult,
  type DataRow,
  type Entry,
  ReplayService,
  type Transport,
} from '@presentd/sdk/browser';
import { css, html, nothing, type TemplateResult } from 'lit';
import { define, PresentElement } from '../ui/element.js';
import { icon } from '../ui/icons.js';
import { type Cell as TableCell, table, tableStyles } from '../ui/table.js';
import { theme } from '../ui/theme.js';
import { csvHeader, csvRows } from './csv.js';
import { labels } from './labels.js';

const PAGE = 10;
const DOWNLOAD_PAGE = 5000;

function isNumber(text: string): boolean {
  return /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text);
}

export class PresentResult extends PresentElement {
  static override properties = {
    entry: { attribute: false },
    transport: { attribute: false },
    page: { state: true },
    downloading: { state: true },
    failed: { state: true },
  };

  static override styles = [
    theme,
    tableStyles,
    css`
      .scroller {
        max-block-size: 48rem;
      }
      .foot {
        display: flex;
        flex-wrap: wrap;
        align-items: center;
        gap: 0.25rem;
        margin-block-start: 0.5rem;
        font-size: 0.8125rem;
      }
      .range {
        padding-inline: 0.25rem;
        font-variant-numeric: tabular-nums;
      }
      .download {
        margin-inline-start: auto;
      }
      [aria-disabled='true'] {
        opacity: 0.45;
        cursor: default;
      }
      .icon-button:dir(rtl) {
        scale: -1 1;
      }
      [role='alert'] {
        margin: 0.25rem 0 0;
        color: var(--_danger);
        font-size: 0.8125rem;
      }
    `,
  ];

  declare entry: Entry;
  declare transport: Transport;
  /** Not set while the entry's own first rows are shown. */
  declare private page?: { skip: number; rows: DataRow[] };
  declare private downloading: boolean;
  declare private failed: boolean;
  /** Where the latest click leads, so that quick clicks add up and a late reply is dropped. */
  #wanted = 0;

  get #result(): DataResult {
    return this.entry.content.value as DataResult;
  }

  override connectedCallback(): void {
    super.connectedCallback();
    const { rows, rowCount } = this.#result;
    // Rows can be so large that the entry holds less than a page of them.
    if (!this.page && rows.length < Math.min(PAGE, Number(rowCount))) void this.#turn(0);
  }

  override render(): TemplateResult {
    const words = labels(this.locale);
    const { name, columns, rowCount } = this.#result;
    const { skip, rows } = this.page ?? { skip: 0, rows: this.#result.rows.slice(0, PAGE) };
    const count = (value: number | bigint): string => value.toLocaleString(this.locale);
    const cell = ({ value, formatted }: Cell): TableCell => {
      if (formatted)
        return {
          text: formatted,
          content: html`<span title=${value ?? nothing}>${formatted}</span>`,
        };
      return value === undefined
        ? { text: '', content: html`<i class="muted">${words.null}</i>` }
        : { text: value };
    };
    const grid = {
      name: `${words.result} ${name}`,
      head: columns.map((column) => ({ text: column.displayName || column.name })),
      rows: rows.map(({ cells }) => cells.map(cell)),
      // The table finds short numbers by itself, but not long ones.
      alignments: columns.map((_, i) =>
        rows.every(({ cells }) => isNumber(cells[i]?.value ?? '0')) ? ('end' as const) : undefined,
      ),
    };
    const turner = (
      step: number,
      label: string,
      path: string,
      enabled: boolean,
    ): TemplateResult => html`
      <button class="icon-button" aria-label=${label} title=${label} aria-disabled=${!enabled}
        @click=${() => this.#turn(this.#wanted + step)}>${icon(path)}</button>`;

    return html`
      ${table(grid, this.locale)}
      <div class="foot">
        ${
          rowCount <= PAGE
            ? html`<span class="range muted">${words.rowCount(count(rowCount))}</span>`
            : html`
              ${turner(-PAGE, words.previousPage, 'M15 6l-6 6 6 6', skip > 0)}
              ${turner(PAGE, words.nextPage, 'M9 6l6 6-6 6', skip + PAGE < rowCount)}
              <span class="range muted" role="status">${words.rowRange(count(skip + 1), count(skip + rows.length), count(rowCount))}</span>`
        }
        <button class="button download" aria-disabled=${Boolean(this.downloading)} @click=${this.#download}>
          ${icon('M12 4v11m-5-4.5l5 5 5-5M5 20h14')}${words.download}
        </button>
      </div>
      ${this.failed ? html`<p role="alert">${words.rowsFailed}</p>` : nothing}
    `;
  }

  /** The rows from `skip` to `end`, in the pieces that they come in. */
  async *#rows(skip: number, end: number): AsyncGenerator<DataRow[]> {
    const { rows: first, rowCount } = this.#result;
    const stop = Math.min(end, Number(rowCount));
    if (stop <= first.length) return yield first.slice(skip, stop);
    const replay = createClient(ReplayService, this.transport);
    const { run: parent, sequence } = this.entry;
    for (let next = skip; next < stop;) {
      const pageSize = Math.min(stop - next, DOWNLOAD_PAGE);
      const { rows } = await replay.listRows({ parent, sequence, skip: BigInt(next), pageSize });
      if (rows.length === 0) throw new Error(`entry ${sequence} has no row ${next}`);
      next += rows.length;
      yield rows;
    }
  }

  async #turn(skip: number): Promise<void> {
    if (skip < 0 || skip >= this.#result.rowCount) return;
    this.#wanted = skip;
    this.failed = false;
    try {
      const rows: DataRow[] = [];
      for await (const piece of this.#rows(skip, skip + PAGE)) rows.push(...piece);
      if (this.#wanted === skip) this.page = { skip, rows };
    } catch {
      this.#wanted = this.page?.skip ?? 0;
      this.failed = true;
    }
  }

  async #download(): Promise<void> {
    if (this.downloading) return;
    this.downloading = true;
    this.failed = false;
    try {
      const parts = [csvHeader(this.#result.columns)];
      for await (const rows of this.#rows(0, Infinity)) parts.push(csvRows(rows));
      const link = document.createElement('a');
      link.href = URL.createObjectURL(new Blob(parts, { type: 'text/csv' }));
      link.download = `${this.#result.name.slice(0, 100) || 'result'}.csv`;
      link.click();
      // Safari reads the address some time after the click.
      setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    } catch {
      this.failed = true;
    }
    this.downloading = false;
  }
}

define('present-result', PresentResult);
