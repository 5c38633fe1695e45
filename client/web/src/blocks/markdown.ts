import { html } from 'lit';
import schema from '../../../../plugins/markdown/schema.json' with { type: 'json' };
import '../markdown/markdown.js';
import type { BlockOf } from '../response/contract.js';
import type { BlockType } from './block-type.js';

export const markdown: BlockType<BlockOf<'markdown'>> = {
  schema,
  draw: ({ text }, { draft, headingLevel }) =>
    html`<present-markdown
      .text=${text}
      .draft=${draft}
      .headingLevel=${headingLevel}
    ></present-markdown>`,
  toMarkdown: ({ text }) => text.trimEnd(),
};
