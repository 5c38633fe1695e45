import { css } from 'lit';

/**
 * What every element shares. A page sets `--present-*`, and its `color-scheme` picks light or dark;
 * styles read the `--_*` names, which hold the defaults.
 */
export const theme = css`
  :host {
    --_text: var(--present-text, light-dark(#1c1f24, #e8eaed));
    --_muted: var(--present-muted, light-dark(#5a626e, #a3aab5));
    --_background: var(--present-background, light-dark(#ffffff, #16181c));
    --_surface: var(--present-surface, light-dark(#f5f6f8, #202329));
    --_border: var(--present-border, light-dark(#dfe2e7, #353a43));
    --_accent: var(--present-accent, light-dark(#1f5bd6, #8ab4ff));
    --_danger: var(--present-danger, light-dark(#b8271f, #ff9a92));
    --_series-1: var(--present-series-1, light-dark(#2f6be4, #6ea2ff));
    --_series-2: var(--present-series-2, light-dark(#dd7012, #f5a352));
    --_series-3: var(--present-series-3, light-dark(#0f9484, #43c9b5));
    --_series-4: var(--present-series-4, light-dark(#b548b0, #e08fdc));
    --_tint: color-mix(in srgb, var(--_accent) 11%, var(--_background));
    --_radius: var(--present-radius, 12px);
    --_mono: var(
      --present-mono,
      ui-monospace,
      'SF Mono',
      Menlo,
      Consolas,
      'DejaVu Sans Mono',
      monospace
    );
    display: block;
    min-width: 0;
    color: var(--_text);
    font-family: var(--present-font, Inter, system-ui, -apple-system, 'Segoe UI', sans-serif);
    overflow-wrap: break-word;
  }
  :host([hidden]),
  [hidden] {
    display: none !important;
  }
  *,
  ::before,
  ::after {
    box-sizing: border-box;
  }
  :focus-visible {
    outline: 2px solid var(--_accent);
    outline-offset: 2px;
  }
  .muted {
    color: var(--_muted);
  }
  .hidden-label {
    position: absolute;
    width: 1px;
    height: 1px;
    overflow: hidden;
    clip-path: inset(50%);
    white-space: nowrap;
    user-select: none;
  }
  .icon {
    flex: none;
    width: 1.15em;
    height: 1.15em;
    fill: none;
    stroke: currentColor;
    stroke-width: 1.8;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
  .badge {
    display: inline-block;
    max-width: 100%;
    padding: 0.15em 0.65em;
    border-radius: 0.9em;
    background: var(--_tint);
    color: var(--_accent);
    font-size: 0.78em;
    font-weight: 600;
    line-height: 1.5;
  }

  .button,
  .icon-button {
    display: inline-flex;
    align-items: center;
    justify-content: center;
    gap: 0.4em;
    min-width: 30px;
    min-height: 30px;
    padding: 0 0.75em;
    border: 1px solid var(--_border);
    border-radius: calc(var(--_radius) * 0.66);
    background: var(--_background);
    color: var(--_text);
    font: inherit;
    font-size: 13px;
    font-weight: 500;
    line-height: 1.3;
    text-decoration: none;
    cursor: pointer;
  }
  .icon-button {
    padding: 0 7px;
    border-color: transparent;
    background: none;
    color: var(--_muted);
  }
  :is(.button, .icon-button):hover {
    background: color-mix(in srgb, var(--_text) 7%, var(--_background));
    color: var(--_text);
  }

  .link > :first-child {
    color: var(--_accent);
    text-decoration: underline;
    text-decoration-color: color-mix(in srgb, currentColor 40%, transparent);
    text-underline-offset: 0.18em;
  }
  .link > a:first-child:hover {
    text-decoration-color: currentColor;
  }
  .new-tab {
    padding: 0.2em 0.1em;
    border-radius: 4px;
    color: var(--_muted);
    white-space: nowrap;
    text-decoration: none;
  }
  /* A word joiner, so that the ↗ never starts a line. */
  .new-tab::before {
    content: '\\2060';
  }
  .new-tab .icon {
    width: 1em;
    height: 1em;
    vertical-align: -0.14em;
  }
  a.new-tab:hover {
    background: var(--_tint);
    color: var(--_accent);
  }
  .link-notice {
    inset: auto;
    width: min(300px, 100vw - 16px);
    margin: 0;
    padding: 12px;
    border: 1px solid var(--_border);
    border-radius: var(--_radius);
    background: var(--_background);
    box-shadow: 0 6px 24px #0003;
    color: var(--_text);
    font-size: 13px;
    font-style: normal;
    font-weight: 400;
    line-height: 1.45;
    text-align: start;
    white-space: normal;
  }
  .link-notice > span {
    display: block;
  }
  .link-notice .button {
    margin-top: 8px;
  }

  /* Content wider than the answer scrolls in here, and fades at an edge that hides more. */
  .scroller {
    --_forward: right;
    position: relative;
    max-width: 100%;
    overflow-x: auto;
    outline-offset: -2px;
    scrollbar-width: thin;
  }
  .scroller:dir(rtl) {
    --_forward: left;
  }
  @supports (animation-timeline: scroll()) {
    .scroller {
      animation: scroll-edges linear both;
      animation-timeline: scroll(self inline);
    }
  }
  @keyframes scroll-edges {
    0%,
    1% {
      mask-image: linear-gradient(to var(--_forward), #000 calc(100% - 32px), #0002);
    }
    2%,
    98% {
      mask-image: linear-gradient(to right, #0002, #000 32px calc(100% - 32px), #0002);
    }
    99%,
    100% {
      mask-image: linear-gradient(to var(--_forward), #0002, #000 32px);
    }
  }

  table.data {
    width: 100%;
    border-collapse: collapse;
    font-size: 0.92em;
    line-height: 1.45;
  }
  table.data :is(th, td) {
    padding: 0.6em 0.85em;
    text-align: start;
    vertical-align: top;
  }
  table.data thead th {
    background: var(--_surface);
    font-weight: 600;
    vertical-align: bottom;
  }
  table.data tbody tr {
    border-top: 1px solid var(--_border);
  }
  table.data tbody th {
    font-weight: 500;
  }
  table.data .end {
    font-variant-numeric: tabular-nums;
    /* Digits line up on the right in either direction. */
    text-align: right;
  }
  table.data .center {
    text-align: center;
  }
`;
