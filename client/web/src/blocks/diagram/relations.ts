import type { BlockOf } from '../../response/contract.js';

/** A diagram in words: each edge by the labels of its ends, then each node that has none. */
export function relations({
  nodes,
  edges,
}: BlockOf<'diagram'>): { from: string; to?: string; label?: string }[] {
  const names = new Map(nodes.map(({ id, label }) => [id, label]));
  const joined = new Set(edges.flatMap(({ from, to }) => [from, to]));
  return [
    ...edges.map(({ from, to, label }) => ({
      from: names.get(from) ?? from,
      to: names.get(to) ?? to,
      label,
    })),
    ...nodes.filter(({ id }) => !joined.has(id)).map(({ label }) => ({ from: label })),
  ];
}
