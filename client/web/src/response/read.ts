import responseSchema from '../../../../daemon/contract/response.schema.json' with { type: 'json' };
import { blockType } from '../blocks/catalog.js';
import type { Block, PresentedResponse } from './contract.js';
import { conforms, isObject, salvage } from './schema.js';

/** What to draw. With a `fault` there are no blocks, and the summary stands for them. */
export interface Reading extends PresentedResponse {
  fault?: 'version' | 'invalid';
}

function parse(input: unknown): unknown {
  if (typeof input !== 'string') return input;
  try {
    // trim() also drops a byte-order mark.
    return JSON.parse(input.trim());
  } catch {
    return undefined;
  }
}

function isBlock(block: unknown): block is Block {
  return isObject(block) && typeof block.type === 'string';
}

function isSound(block: unknown): boolean {
  if (!isBlock(block)) return false;
  const type = blockType(block.type);
  return !type || (conforms(block, type.schema) && (type.isConsistent?.(block) ?? true));
}

/** The defensive check, for a response that may not have come from the daemon. */
export function readResponse(input: unknown): Reading {
  const value = parse(input);
  if (conforms(value, responseSchema) && (value as PresentedResponse).blocks.every(isSound)) {
    const { title, summary, phase, blocks } = value as PresentedResponse;
    return { title, summary, phase, blocks };
  }
  const { version, summary } = isObject(value) ? value : {};
  const known = version === undefined || conforms(version, responseSchema.properties.version);
  return {
    summary: typeof summary === 'string' ? summary : '',
    blocks: [],
    fault: known ? 'invalid' : 'version',
  };
}

/** A draft as far as it has come. Nothing has validated it, and nothing in the result can load. */
export function readDraft(input: unknown): Reading {
  const parsed = parse(input);
  const value = isObject(parsed) ? parsed : {};
  const head = salvage({ ...value, blocks: [] }, responseSchema) as PresentedResponse;
  const { items, maxItems } = responseSchema.properties.blocks;
  const blocks = (Array.isArray(value.blocks) ? value.blocks : [])
    .slice(0, maxItems)
    .filter(isBlock);
  return {
    ...head,
    blocks: blocks.map((block) => {
      const type = block.type.toLowerCase();
      const schema = blockType(type)?.schema;
      const fields = schema && (salvage({ ...block, embed: undefined }, schema) as object);
      return { type, ...(salvage(block, items) as object), ...fields };
    }),
  };
}
