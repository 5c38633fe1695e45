/** Answers that a model is still writing. draft.proto has the rules. */
import type { DraftChange, DraftKind, DraftUpdate } from './gen/present/v1/draft_pb.js';
import { type Entry, Kind } from './gen/present/v1/entry_pb.js';

/** A response as far as it has come, without URLs. Its last block may be unfinished. */
export interface ResponseDocument {
  title?: string;
  summary?: string;
  blocks?: Record<string, unknown>[];
}

export interface TextDocument {
  bubbles: string[];
}

/** A change makes a new draft, which shares with the old one every part that is the same. */
export type Draft = { readonly run: string; readonly id: string } & (
  | { readonly kind: DraftKind.TEXT; readonly document: TextDocument }
  | { readonly kind: DraftKind.RESPONSE; readonly document: ResponseDocument }
);

function changed(value: unknown, path: string[], change: DraftChange['change']): unknown {
  if (path.length === 0) {
    if (change.case === 'setJson') return JSON.parse(change.value);
    return change.case === 'appendText' ? String(value ?? '') + change.value : value;
  }
  const [key, ...rest] = path;
  if (Array.isArray(value)) {
    const items = [...value];
    items[Number(key)] = changed(items[Number(key)], rest, change);
    return items;
  }
  const members = value as Record<string, unknown> | undefined;
  return { ...members, [key]: changed(members?.[key], rest, change) };
}

function applyChange(document: unknown, { path, change }: DraftChange): unknown {
  const keys = path.split('/').slice(1);
  return changed(
    document,
    keys.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~')),
    change,
  );
}

/** The drafts that are live after `entries` and then `updates`, oldest first. */
export function applyDrafts(
  drafts: readonly Draft[],
  updates: readonly DraftUpdate[],
  entries: readonly Entry[] = [],
): readonly Draft[] {
  const replaces = (entry: Entry, draft: Draft): boolean =>
    entry.run === draft.run && (entry.kind === Kind.RUN_ENDED || entry.draftId === draft.id);
  const live = drafts.filter((draft) => !entries.some((entry) => replaces(entry, draft)));
  for (const { run, id, kind, changes, withdrawn } of updates) {
    const index = live.findIndex((draft) => draft.run === run && draft.id === id);
    if (withdrawn) {
      if (index >= 0) live.splice(index, 1);
    } else if (index >= 0 || changes[0]?.path === '') {
      const document = changes.reduce<unknown>(applyChange, live[index]?.document);
      live[index < 0 ? live.length : index] = { run, id, kind, document } as Draft;
    }
  }
  return live;
}
