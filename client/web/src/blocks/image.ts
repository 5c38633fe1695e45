import { css, html } from 'lit';
import schema from '../../../../plugins/image/schema.json' with { type: 'json' };
import type { BlockOf } from '../response/contract.js';
import * as md from '../response/write-markdown.js';
import type { BlockType } from './block-type.js';
import './picture.js';

const styles = css`
  .image {
    margin: 0;
  }
  .image present-picture {
    height: clamp(180px, 56.25cqi, 420px);
    border-radius: var(--_radius);
  }
  .image figcaption {
    margin-top: 8px;
  }
`;

export const image: BlockType<BlockOf<'image'>> = {
  schema,
  draw: ({ url, alt, caption }, { images }) =>
    html`<figure class="image">
      <present-picture
        .url=${url}
        .alt=${alt}
        .fit=${'scale-down'}
        .policy=${images}
      ></present-picture>
      ${caption && html`<figcaption class="prose muted"><bdi>${caption}</bdi></figcaption>`}
    </figure>`,
  styles,
  // A link, not an inline image: pasting the Markdown must not load anything.
  toMarkdown: ({ url, alt, caption }) =>
    md.join('\n\n', [md.link(alt, url), md.paragraphs(caption)]),
};
