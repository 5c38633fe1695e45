import { css, html } from 'lit';
import schema from '../../../../plugins/cards/schema.json' with { type: 'json' };
import type { BlockOf } from '../response/contract.js';
import * as md from '../response/write-markdown.js';
import { link } from '../ui/link.js';
import type { BlockType, Setting } from './block-type.js';
import './picture.js';

type Card = BlockOf<'cards'>['items'][number];

const styles = css`
  .cards {
    --_least: 13.5em;
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(100%, var(--_least)), 1fr));
    gap: 10px;
    margin: 0;
    padding: 0;
    list-style: none;
  }
  /* Four cards make two rows of two, never three and one. */
  .cards:has(> :nth-child(4):last-child) {
    --_least: max(13.5em, 40%);
  }
  .cards.wordy {
    --_least: 24em;
  }
  .card {
    overflow: hidden;
    border: 1px solid var(--_border);
    border-radius: var(--_radius);
    line-height: 1.5;
  }
  .card:only-child:has(present-picture) {
    max-width: 26em;
  }
  .card present-picture {
    height: 168px;
  }
  .card .body {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 4px;
    padding: 12px 14px 14px;
  }
  .card .badge {
    justify-self: start;
    margin-top: 6px;
  }
`;

function drawCard(
  { title, text, label, image, url }: Card,
  { locale, headingLevel, images }: Setting,
): unknown {
  const name = html`<bdi>${title}</bdi>`;
  return html`<li class="card">
    ${
      image &&
      html`<present-picture
        .url=${image.url}
        .alt=${image.alt}
        .fit=${image.fit ?? 'cover'}
        .policy=${images}
      ></present-picture>`
    }
    <div class="body titled-link">
      ${title && html`<div class="name" role="heading" aria-level=${headingLevel}>${url ? link(url, name, locale) : name}</div>`}
      <p class="prose muted"><bdi>${text}</bdi></p>
      ${label && html`<span class="badge"><bdi>${label}</bdi></span>`}
    </div>
  </li>`;
}

export const cards: BlockType<BlockOf<'cards'>> = {
  schema,
  draw: ({ items }, setting) =>
    html`<ul class="cards ${items.some(({ text }) => text.length > 500) ? 'wordy' : ''}">
      ${items.map((card) => drawCard(card, setting))}
    </ul>`,
  styles,
  toMarkdown: ({ items }) =>
    md.join(
      '\n\n',
      items.flatMap(({ title, text, label, image, url }) => [
        md.heading(3, title),
        md.strong(label),
        md.paragraphs(text),
        image && md.link(image.alt, image.url),
        url && md.link(url, url),
      ]),
    ),
};
