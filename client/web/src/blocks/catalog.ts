import type { Block, BlockOf, BuiltInType } from '../response/contract.js';
import * as md from '../response/write-markdown.js';
import type { BlockType } from './block-type.js';
import { cards } from './cards.js';
import { chart } from './chart/block.js';
import { diagram } from './diagram/block.js';
import { image } from './image.js';
import { link } from './link.js';
import { map } from './map/block.js';
import { markdown } from './markdown.js';
import { metrics } from './metrics.js';
import { table } from './table.js';
import { timeline } from './timeline.js';

export const builtInTypes: { [T in BuiltInType]: BlockType<BlockOf<T>> } = {
  markdown,
  cards,
  metrics,
  table,
  chart,
  timeline,
  diagram,
  image,
  link,
  map,
};

/** The built-in type of this name. Its functions take only blocks that keep to its schema. */
export function blockType(name: string): BlockType<Block> | undefined {
  if (!Object.hasOwn(builtInTypes, name)) return undefined;
  return builtInTypes[name as BuiltInType] as unknown as BlockType<Block>;
}

/** A block with its title. For a type that is not built in, that is the text which was stored. */
export function blockToMarkdown(block: Block, stored = ''): string {
  const type = blockType(block.type);
  return type
    ? md.join('\n\n', [md.heading(2, block.title), type.toMarkdown(block)])
    : stored.trimEnd();
}
