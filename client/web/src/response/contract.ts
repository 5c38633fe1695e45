/** The canonical form of a response, version 1. docs/blocks.md describes each field. */
export interface PresentedResponse {
  version?: number;
  title?: string;
  summary: string;
  phase?: 'progress' | 'final';
  blocks: Block[];
}

/** A block of any type, a plugin's included. */
export interface Block {
  type: string;
  title?: string;
  [field: string]: unknown;
}

/** In a draft, `url` is absent. */
export interface Picture {
  url?: string;
  alt: string;
  fit?: 'cover' | 'contain';
}

export interface Point {
  label: string;
  latitude: number;
  longitude: number;
  detail?: string;
}

interface Fields {
  markdown: { text: string };
  cards: {
    items: { title: string; text: string; label?: string; image?: Picture; url?: string }[];
  };
  metrics: { items: { label: string; value: string; detail?: string }[] };
  table: { columns: string[]; rows: string[][] };
  chart: {
    style: 'bar' | 'line';
    unit?: string;
    labels: string[];
    series: { label: string; values: number[] }[];
  };
  timeline: { items: { label: string; title: string; text: string }[] };
  diagram: {
    nodes: { id: string; label: string }[];
    edges: { from: string; to: string; label?: string }[];
  };
  image: Picture & { caption?: string };
  link: { url?: string; text: string };
  map: { points: Point[]; embed?: { provider: 'openstreetmap' | 'google'; url?: string } };
}

export type BuiltInType = keyof Fields;

export type BlockOf<T extends BuiltInType> = Fields[T] & { title?: string };
