import schema from '../../../../plugins/table/schema.json' with { type: 'json' };
import type { BlockOf } from '../response/contract.js';
import * as md from '../response/write-markdown.js';
import { table as drawTable, tableStyles } from '../ui/table.js';
import type { BlockType } from './block-type.js';

export const table: BlockType<BlockOf<'table'>> = {
  schema,
  isConsistent: ({ columns, rows }) => rows.every((row) => row.length === columns.length),
  draw({ title, columns, rows }, { locale }) {
    const cells = (row: string[]) => columns.map((_, i) => ({ text: row[i] ?? '' }));
    return drawTable({ name: title, head: cells(columns), rows: rows.map(cells) }, locale);
  },
  styles: tableStyles,
  toMarkdown: ({ columns, rows }) => md.table(columns, rows),
};
