/** Draws a Vega-Lite specification without `eval` and without the network. Loaded on first use. */
import { type Loader, logger, None, parse, type Spec, type TooltipHandler, View } from 'vega';
import { expressionInterpreter } from 'vega-interpreter';
import { compile } from 'vega-lite';
import { type ChartLook, configFor, fitSpec } from './vega-spec.js';

const MOST_GENERATED_ROWS = 100_000;

const refuse = (): Promise<never> => Promise.reject(new Error('a chart loads nothing'));
const loader: Loader = { load: refuse, sanitize: refuse, http: refuse, file: refuse };

/** Throws for data that only `eval` could parse, or that would take the page minutes to make. */
function checkData({ data = [] }: Spec): void {
  for (const set of data) {
    const type = 'format' in set && set.format && 'type' in set.format ? set.format.type : 'json';
    if (type !== 'json' && type !== 'topojson')
      throw new Error(`a chart's data cannot be ${String(type)}`);
    for (const step of set.transform ?? []) {
      if (step.type !== 'sequence') continue;
      const rows = (Number(step.stop) - Number(step.start)) / Number(step.step ?? 1);
      if (!(rows <= MOST_GENERATED_ROWS)) throw new Error('a chart generates too many rows');
    }
  }
}

/** Rejects if the chart cannot be drawn. The caller finalizes the view. */
export async function drawChart(
  specJson: string,
  container: HTMLElement,
  look: ChartLook,
  tooltip: TooltipHandler,
): Promise<View> {
  const compiled = compile(fitSpec(specJson, look.width), {
    config: configFor(look),
    logger: logger(None),
  }).spec;
  checkData(compiled);
  // A chart neither listens to the page around it nor puts controls into it.
  compiled.config = {
    ...compiled.config,
    events: { bind: 'none', selector: false, timer: false, globalCursor: false },
  };

  // On a canvas, a colour cannot be the address of an outside paint.
  const view = new View(parse(compiled, undefined, { ast: true }), {
    renderer: 'canvas',
    expr: expressionInterpreter,
    logLevel: None,
    loader,
    tooltip,
  });
  // Vega reports a failure to its logger, and goes on.
  const errors: unknown[] = [];
  Object.assign(view, { error: (error: unknown) => errors.push(error) });
  await view.initialize(container).runAsync();
  if (errors.length === 0) return view;
  view.finalize();
  throw errors[0];
}
