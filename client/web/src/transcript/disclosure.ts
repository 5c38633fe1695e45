/** A quiet line that unfolds. */
import { css, html, type TemplateResult } from 'lit';
import { icon } from '../ui/icons.js';

export const disclosureStyles = css`
  summary {
    display: flex;
    gap: 0.375rem;
    inline-size: fit-content;
    max-inline-size: 100%;
    padding-block: 0.1875rem;
    border-radius: 0.375rem;
    color: var(--_muted);
    font-size: 0.875rem;
    list-style: none;
    cursor: pointer;
  }
  summary[hidden],
  summary::-webkit-details-marker {
    display: none;
  }
  summary:hover {
    color: var(--_text);
  }
  summary > .icon {
    block-size: 1lh;
  }
  summary:dir(rtl) > svg {
    scale: -1 1;
  }
  [open] > summary > svg {
    rotate: 90deg;
  }
  [open] > summary:dir(rtl) > svg {
    rotate: -90deg;
  }
  [open] > summary {
    margin-block-end: 0.375rem;
  }
  summary > span {
    overflow-wrap: anywhere;
  }
`;

/** Without a `summary` it is only its content, which keeps its elements if one comes later. */
export function disclosure(summary: unknown, content: unknown, open = false): TemplateResult {
  return html`<details ?open=${open || !summary}>
    <summary ?hidden=${!summary}>${icon('M9 6l6 6-6 6')}<span>${summary}</span></summary>
    ${content}
  </details>`;
}
