/** Fits a data agent's Vega-Lite specification to the page that shows it. */
import type { Config, TopLevelSpec } from 'vega-lite';

/** Resolved CSS values, since a canvas knows no variables. */
export interface ChartLook {
  width: number;
  font: string;
  text: string;
  muted: string;
  grid: string;
  series: string[];
}

type Row = Record<string, unknown>;

interface Channel {
  field?: string;
  type?: string;
  timeUnit?: unknown;
  axis?: { labelAngle?: number } | null;
}

/** The parts that are read here. A specification may stray from its schema, and lack any. */
interface Loose extends Row {
  data?: { values?: unknown };
  encoding?: Record<string, Channel | undefined>;
  config?: Row;
}

const [CHARACTER_WIDTH, LINE_HEIGHT, AXIS_WIDTH] = [7, 20, 60];

function read(specJson: string): Loose {
  const temporal = new Set<string>();
  const days: [row: Row, field: string][] = [];
  const spec = JSON.parse(specJson, function (this: Row, key, value) {
    if (typeof value === 'string' && /^\d{4}-\d\d(-\d\d)?$/.test(value)) days.push([this, key]);
    if (!(value instanceof Object) || Array.isArray(value)) return value;
    const { field, type, timeUnit } = value as Channel;
    if (field && (type === 'temporal' || timeUnit) && !/utc/.test(JSON.stringify(value)))
      temporal.add(field);
    // The Conversational Analytics API writes `{}` where Vega-Lite has `null`.
    return ['sort', 'stack', 'title'].includes(key) && Object.keys(value).length === 0
      ? null
      : value;
  });
  // A bare date is read as UTC and drawn in local time, which west of Greenwich is the day before.
  for (const [row, field] of days)
    if (temporal.has(field)) row[field] = `${`${row[field]}-01`.slice(0, 10)}T00:00:00`;
  return spec;
}

/** Vega-Lite stands all category labels on end. They are level here if they fit, or else slanted. */
function turnLabels({ data, encoding }: Loose, width: number): void {
  const x = encoding?.x;
  if (
    !x?.field ||
    x.axis === null ||
    x.axis?.labelAngle !== undefined ||
    !Array.isArray(data?.values)
  )
    return;
  if (
    x.type === 'quantitative' ||
    x.type === 'temporal' ||
    x.timeUnit ||
    'aggregate' in x ||
    'bin' in x
  )
    return;
  const names = new Set(data.values.map((row: Row | null) => String(row?.[x.field ?? ''])));
  const room = (width - AXIS_WIDTH) / names.size;
  const level = [...names].every((name) => (name.length + 1) * CHARACTER_WIDTH < room);
  const crowded = room < LINE_HEIGHT;
  x.axis = { ...x.axis, ...{ labelAngle: level ? 0 : crowded ? -90 : -45, labelOverlap: crowded } };
}

export function fitSpec(specJson: string, width: number): TopLevelSpec {
  const spec = read(specJson);
  const faceted = ['row', 'column', 'facet'].some((channel) => spec.encoding?.[channel]);
  if ((spec.mark || spec.layer) && !faceted) {
    spec.width = width;
    spec.autosize = { type: 'fit-x', contains: 'padding' };
    if (spec.height === 'container') delete spec.height;
    turnLabels(spec, width);
  }
  // The text has the theme's colours, which could be unreadable on any other.
  delete spec.background;
  delete spec.config?.background;
  return spec as unknown as TopLevelSpec;
}

export function configFor({ width, font, text, muted, grid, series }: ChartLook): Config {
  const guide = {
    labelColor: muted,
    labelFontSize: 12,
    titleColor: muted,
    titleFontSize: 12,
    titleFontWeight: 500 as const,
  };
  return {
    font,
    background: 'transparent',
    padding: 2,
    view: { stroke: null, continuousHeight: 240, discreteHeight: { step: 28 } },
    mark: { color: series[0], tooltip: true },
    text: { color: text },
    rule: { color: muted },
    bar: { cornerRadiusEnd: 3 },
    scale: { barBandPaddingInner: 0.4 },
    range: { category: series },
    title: {
      color: text,
      subtitleColor: muted,
      anchor: 'start',
      fontSize: 15,
      fontWeight: 600,
      offset: 14,
      limit: width - 4,
    },
    axis: {
      ...guide,
      gridColor: grid,
      domainColor: grid,
      ticks: false,
      labelPadding: 8,
      titlePadding: 12,
      labelLimit: Math.min(160, width / 3),
    },
    axisQuantitative: { domain: false, tickCount: 5, labelSeparation: 8 },
    axisTemporal: { grid: false, labelSeparation: 8 },
    legend: {
      ...guide,
      orient: 'bottom',
      symbolType: 'circle',
      columns: Math.max(1, Math.floor(width / 190)),
      labelLimit: 160,
    },
    header: { labelColor: muted, titleColor: muted },
  };
}
