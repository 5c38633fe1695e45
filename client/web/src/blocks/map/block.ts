import { html } from 'lit';
import schema from '../../../../../plugins/map/schema.json' with { type: 'json' };
import type { BlockOf } from '../../response/contract.js';
import * as md from '../../response/write-markdown.js';
import type { BlockType } from '../block-type.js';
import './map.js';
import { degrees, isGoogleShare, openStreetMapPage } from './providers.js';

export const map: BlockType<BlockOf<'map'>> = {
  schema,
  isConsistent: ({ embed }) =>
    embed?.provider === 'google' ? isGoogleShare(embed.url ?? '') : !embed?.url,
  draw: (block, { draft }) => html`<present-map .block=${block} .draft=${draft}></present-map>`,
  toMarkdown({ points, embed }) {
    const places = points.map((point) => {
      const place = md.link(
        `${degrees(point.latitude)}, ${degrees(point.longitude)}`,
        openStreetMapPage(point),
      );
      return `${md.strong(point.label)} ${md.join(' — ', [place, md.text(point.detail)])}`;
    });
    return md.join('\n\n', [md.list(places), embed?.url && md.link('Google Maps', embed.url)]);
  },
};
