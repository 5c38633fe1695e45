import { css, html } from 'lit';
import schema from '../../../../plugins/timeline/schema.json' with { type: 'json' };
import type { BlockOf } from '../response/contract.js';
import * as md from '../response/write-markdown.js';
import type { BlockType } from './block-type.js';

const styles = css`
  .timeline {
    margin: 0;
    padding: 0;
    list-style: none;
    line-height: 1.5;
  }
  .timeline li {
    position: relative;
    padding-inline-start: 26px;
  }
  .timeline li:not(:last-child) {
    padding-bottom: 1.1em;
  }
  .timeline li::before,
  .timeline li:not(:last-child)::after {
    position: absolute;
    content: '';
  }
  .timeline li::before {
    top: calc(0.63em - 5px);
    inset-inline-start: 2px;
    width: 10px;
    height: 10px;
    border: 2px solid var(--_accent);
    border-radius: 50%;
  }
  .timeline li::after {
    inset-block: calc(0.63em + 9px) calc(9px - 0.63em);
    inset-inline-start: 6px;
    border-inline-start: 2px solid var(--_border);
  }
  .timeline .when {
    color: var(--_accent);
    font-size: 0.84em;
    font-weight: 600;
  }
  .timeline .what {
    font-weight: 600;
  }
`;

export const timeline: BlockType<BlockOf<'timeline'>> = {
  schema,
  draw: ({ items }) =>
    html`<ol class="timeline">
      ${items.map(
        ({ label, title, text }) =>
          html`<li>
            <div class="when"><bdi>${label}</bdi></div>
            <div class="what"><bdi>${title}</bdi></div>
            <p class="prose muted"><bdi>${text}</bdi></p>
          </li>`,
      )}
    </ol>`,
  styles,
  toMarkdown: ({ items }) =>
    md.list(
      items.map(
        ({ label, title, text }) => `${md.text(label)}: ${md.strong(title)} — ${md.text(text)}`,
      ),
    ),
};
