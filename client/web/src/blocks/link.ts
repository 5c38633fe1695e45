import { css, html } from 'lit';
import schema from '../../../../plugins/link/schema.json' with { type: 'json' };
import type { BlockOf } from '../response/contract.js';
import * as md from '../response/write-markdown.js';
import { link as drawLink } from '../ui/link.js';
import type { BlockType } from './block-type.js';

const styles = css`
  .source {
    padding: 10px 14px;
    border: 1px solid var(--_border);
    border-radius: var(--_radius);
    line-height: 1.5;
  }
  .source.titled-link .name {
    font-weight: 500;
  }
  .source .address {
    min-height: 1lh;
    font-size: 0.84em;
  }
`;

export const link: BlockType<BlockOf<'link'>> = {
  schema,
  draw: ({ url, text }, { locale }) =>
    html`<div class="source titled-link">
      <div class="name">${drawLink(url, html`<bdi>${text}</bdi>`, locale)}</div>
      <div class="address muted"><bdi>${url && new URL(url).host}</bdi></div>
    </div>`,
  styles,
  toMarkdown: ({ url, text }) => md.link(text, url),
};
