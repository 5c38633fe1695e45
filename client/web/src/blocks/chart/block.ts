import { html } from 'lit';
import schema from '../../../../../plugins/chart/schema.json' with { type: 'json' };
import type { BlockOf } from '../../response/contract.js';
import * as md from '../../response/write-markdown.js';
import type { BlockType } from '../block-type.js';

export const chart: BlockType<BlockOf<'chart'>> = {
  schema,
  isConsistent: ({ labels, series }) =>
    series.every(({ values }) => values.length === labels.length),
  load: () => import('./chart.js'),
  draw: (block, { draft }) => html`<present-chart .block=${block} .draft=${draft}></present-chart>`,
  toMarkdown: ({ unit, labels, series }) =>
    md.table(
      ['', ...series.map(({ label }) => (unit ? `${label} (${unit})` : label))],
      labels.map((label, i) => [label, ...series.map(({ values }) => String(values[i] ?? ''))]),
    ),
};
