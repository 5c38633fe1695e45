import { css, html } from 'lit';
import schema from '../../../../plugins/metrics/schema.json' with { type: 'json' };
import type { BlockOf } from '../response/contract.js';
import * as md from '../response/write-markdown.js';
import type { BlockType } from './block-type.js';

const styles = css`
  .metrics {
    --_columns: 1;
    display: flex;
    flex-wrap: wrap;
    gap: 10px;
    margin: 0;
  }
  .metric {
    flex: 1 1 calc(100% / var(--_columns) - 10px);
    min-width: 0;
    padding: 12px 14px;
    border-radius: var(--_radius);
    background: var(--_surface);
  }
  .metric:only-child {
    flex: 0 1 auto;
    min-width: min(100%, 14em);
  }
  .metrics.figures {
    --_columns: 2;
  }
  @container (min-width: 520px) {
    .metrics {
      --_columns: 2;
    }
    .metrics.figures {
      --_columns: 4;
    }
    .metrics.figures:has(> :is(:nth-child(5), :nth-child(6)):last-child) {
      --_columns: 3;
    }
  }
  .metric :is(dt, dd) {
    margin: 0;
    font-size: 0.86em;
    line-height: 1.4;
  }
  .metric .value {
    margin-block: 3px;
    font-size: 1.1em;
    font-weight: 650;
    line-height: 1.3;
  }
  .figures .metric .value {
    font-size: clamp(1.2em, 5.5cqi, 1.5em);
    letter-spacing: -0.01em;
  }
`;

export const metrics: BlockType<BlockOf<'metrics'>> = {
  schema,
  draw({ items }) {
    // Short values are set large and side by side; a sentence for a value needs room.
    const figures = items.every(({ value }) => value.length <= 18);
    return html`<dl class="metrics ${figures ? 'figures' : ''}">
      ${items.map(
        ({ label, value, detail }) =>
          html`<div class="metric">
            <dt class="muted"><bdi>${label}</bdi></dt>
            <dd class="value"><bdi>${value}</bdi></dd>
            ${detail && html`<dd class="muted"><bdi>${detail}</bdi></dd>`}
          </div>`,
      )}
    </dl>`;
  },
  styles,
  toMarkdown: ({ items }) =>
    md.list(
      items.map(
        ({ label, value, detail }) =>
          `${md.text(label)}: ${md.join(' — ', [md.strong(value), md.text(detail)])}`,
      ),
    ),
};
