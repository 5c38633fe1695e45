import { html } from 'lit';
import schema from '../../../../../plugins/diagram/schema.json' with { type: 'json' };
import type { BlockOf } from '../../response/contract.js';
import * as md from '../../response/write-markdown.js';
import type { BlockType } from '../block-type.js';
import { relations } from './relations.js';

export const diagram: BlockType<BlockOf<'diagram'>> = {
  schema,
  isConsistent({ nodes, edges }) {
    const ids = new Set(nodes.map(({ id }) => id));
    return ids.size === nodes.length && edges.every(({ from, to }) => ids.has(from) && ids.has(to));
  },
  load: () => import('./diagram.js'),
  draw: (block, { draft }) =>
    html`<present-diagram .block=${block} .draft=${draft}></present-diagram>`,
  toMarkdown: (block) =>
    md.list(
      relations(block).map(({ from, to, label }) =>
        md.join(': ', [md.join(' → ', [md.text(from), md.text(to)]), md.text(label)]),
      ),
    ),
};
