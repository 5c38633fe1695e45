import { webUrl } from '../ui/link.js';

/** The part of JSON Schema that the built-in plugins use. */
export interface Schema {
  type: string;
  properties?: Record<string, Schema | undefined>;
  required?: string[];
  items?: Schema;
  enum?: string[];
  format?: string;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
  minimum?: number;
  maximum?: number;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function fieldsOf(schema: Schema): [string, Schema][] {
  return Object.entries(schema.properties ?? {}) as [string, Schema][];
}

const within = (n: number, min = -Infinity, max = Infinity) => n >= min && n <= max;

/** Whether a value keeps to a schema. Fields that the schema lacks pass: version 1 may gain options. */
export function conforms(value: unknown, schema: Schema): boolean {
  const { items } = schema;
  if (items) {
    return (
      Array.isArray(value) &&
      within(value.length, schema.minItems, schema.maxItems) &&
      value.every((item) => conforms(item, items))
    );
  }
  if (schema.type === 'object') {
    return (
      isObject(value) &&
      fieldsOf(schema).every(([name, field]) =>
        value[name] === undefined ? !schema.required?.includes(name) : conforms(value[name], field),
      )
    );
  }
  if (schema.type === 'string') {
    return (
      typeof value === 'string' &&
      within(value.length, 0, schema.maxLength) &&
      (schema.enum?.includes(value) ?? true) &&
      (schema.format !== 'uri' || webUrl(value) !== undefined)
    );
  }
  return (
    typeof value === 'number' &&
    Number.isFinite(value) &&
    within(value, schema.minimum, schema.maximum)
  );
}

/**
 * What can be drawn of a value that is unfinished and unchecked: it is cut to the schema's limits,
 * has no URL, and has empty text and lists where required ones have not come. An object that lacks
 * a required number is left out.
 */
export function salvage(value: unknown, schema: Schema): unknown {
  const { items } = schema;
  if (items) {
    if (!Array.isArray(value)) return undefined;
    return value
      .slice(0, schema.maxItems)
      .map((item) => salvage(item, items) ?? emptyValue(items))
      .filter((item) => item !== undefined);
  }
  if (schema.type === 'object') {
    if (!isObject(value)) return undefined;
    const kept: Record<string, unknown> = {};
    for (const [name, field] of fieldsOf(schema)) {
      if (field.format === 'uri') continue;
      const required = schema.required?.includes(name);
      kept[name] = salvage(value[name], field) ?? (required ? emptyValue(field) : undefined);
      if (required && kept[name] === undefined) return undefined;
    }
    return kept;
  }
  if (schema.type === 'string' && !schema.enum) {
    return ['string', 'number', 'boolean'].includes(typeof value)
      ? String(value).slice(0, schema.maxLength)
      : undefined;
  }
  return conforms(value, schema) ? value : undefined;
}

function emptyValue(schema: Schema): unknown {
  if (schema.items) return [];
  return schema.type === 'string' ? (schema.enum?.[0] ?? '') : undefined;
}
