import type { CSSResultGroup } from 'lit';
import type { Schema } from '../response/schema.js';
import type { Locale } from '../ui/labels.js';
import type { ImagePolicy } from './image-policy.js';

/** What a block's drawing depends on, besides the block. It is plain data, and compared as JSON. */
export interface Setting {
  locale: Locale;
  draft: boolean;
  /** The level of headings inside the block. */
  headingLevel: number;
  images: ImagePolicy;
}

/** The browser's half of a block plugin. */
export interface BlockType<B> {
  /** The plugin's own schema.json. */
  schema: Schema;
  /** The rules across fields that drawing relies on. A draft may break them. */
  isConsistent?(block: B): boolean;
  /** Loads code that only this type needs. `draw` is called once it has. */
  load?(): Promise<unknown>;
  draw(block: B, setting: Setting): unknown;
  styles?: CSSResultGroup;
  /** The block without its title, for copying and for when it cannot be drawn. */
  toMarkdown(block: B): string;
}
