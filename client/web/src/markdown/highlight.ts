import { html } from 'lit';
import { common, createLowlight } from 'lowlight';

const lowlight = createLowlight(common);

type Span = ReturnType<typeof lowlight.highlight>['children'][number];

function draw(span: Span): unknown {
  if (span.type !== 'element') return span.type === 'text' ? span.value : '';
  const classes = span.properties.className as string[];
  return html`<span class=${classes.join(' ')}>${span.children.map(draw)}</span>`;
}

/** Code as spans with highlight.js's classes, or as it is if the language is unknown. */
export function highlight(code: string, language: string): unknown {
  return lowlight.registered(language)
    ? lowlight.highlight(language, code).children.map(draw)
    : code;
}
