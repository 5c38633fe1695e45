// Blocks made from the plugins' schemas, so that they follow a limit when it changes.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { repository } from './harness.js';

export const read = (path) => readFileSync(join(repository, path), 'utf8');

export const demo = JSON.parse(read('client/cli/demo.json'));

/** Each built-in type's schema, by type. */
export const schemas = Object.fromEntries(
  readdirSync(join(repository, 'plugins'), { recursive: true })
    .filter((path) => /^\w+\/schema\.json$/.test(path))
    .map((path) => [path.split('/')[0], JSON.parse(read(`plugins/${path}`))]),
);

/** Numbers in [0, 1), the same for the same seed. */
export function randomOf(seed) {
  let state = seed;
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

const words =
  'the northern depot ships refrigerated goods by rail to nine regional customers every week at lower cost'.split(
    ' ',
  );

/** Words, to exactly this length. */
export function prose(length, random) {
  let text = '';
  while (text.length < length) text += `${words[Math.floor(random() * words.length)]} `;
  return `${text.slice(0, length - 1)}.`;
}

function fill(schema, plan) {
  if (schema.items)
    return Array.from({ length: plan.count(schema) }, () => fill(schema.items, plan));
  if (schema.properties) {
    const names = plan.optional
      ? Object.keys(schema.properties).filter((name) => name !== 'embed')
      : schema.required;
    return Object.fromEntries(names.map((name) => [name, fill(schema.properties[name], plan)]));
  }
  if (schema.type === 'number')
    return Math.round((plan.random() * 1.4 - 0.4) * (schema.maximum ?? 1e4) * 100) / 100;
  if (schema.format === 'uri') return `https://example.org/${Math.floor(plan.random() * 1e6)}`;
  return schema.enum?.[0] ?? plan.text(schema.maxLength, plan.random);
}

function blockOf(type, plan) {
  const random = randomOf(1);
  const block = {
    type,
    ...(plan.optional && { title: plan.text(160, random) }),
    ...fill(schemas[type], { ...plan, random }),
  };
  block.nodes?.forEach((node, i) => (node.id = `n${i}`));
  const anyNode = () => block.nodes[Math.floor(random() * block.nodes.length)].id;
  block.edges?.forEach((edge) => Object.assign(edge, { from: anyNode(), to: anyNode() }));
  return block;
}

/** A block with the least that its schema allows. */
export const smallest = (type) =>
  blockOf(type, { count: ({ minItems = 0 }) => minItems, text: () => 'A' });

/** A block with every field, and every list at its limit. Texts are at theirs, or `text(limit, random)`. */
export const largest = (type, text = prose) =>
  blockOf(type, { optional: true, count: ({ maxItems }) => maxItems, text });

/** A block with every field, two of everything, and `text` in every text. */
export const filledWith = (type, text) =>
  blockOf(type, { optional: true, count: () => 2, text: () => text });
