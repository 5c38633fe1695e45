/** How the viewer's frame looks. */
import { css } from 'lit';

export const viewerStyles = css`
  :host {
    display: block;
    block-size: 100dvh;
    background: var(--_background);
    font-size: 15px;
    line-height: 1.5;
  }
  .frame {
    position: relative;
    display: flex;
    block-size: 100%;
  }
  .sidebar {
    display: flex;
    flex: none;
    flex-direction: column;
    inline-size: 17rem;
    border-inline-end: 1px solid var(--_border);
    background: var(--_surface);
  }
  main,
  .content {
    display: flex;
    flex: 1;
    min-inline-size: 0;
  }
  .content {
    flex-direction: column;
  }
  present-finder {
    flex: 1;
  }
  present-browser {
    flex: none;
    inline-size: 50%;
    border-inline-start: 1px solid var(--_border);
  }
  present-browser[compact] {
    inline-size: 26rem;
  }

  .brand {
    display: flex;
    flex: none;
    align-items: center;
    gap: 0.5rem;
    block-size: 3.25rem;
    padding-inline: 1.25rem;
    font-weight: 650;
    letter-spacing: -0.01em;
  }
  .tools {
    display: flex;
    flex: none;
    align-items: center;
    gap: 0.125rem;
    padding: 0.5rem 0.75rem;
    border-block-start: 1px solid var(--_border);
    font-size: 0.875rem;
  }
  .tools a {
    display: flex;
    align-items: center;
    gap: 0.5rem;
    margin-inline-end: auto;
    padding: 0.3125rem 0.625rem;
    border-radius: 0.625rem;
    color: inherit;
    text-decoration: none;
  }
  .tools a:hover,
  .tools a[aria-current] {
    background: color-mix(in srgb, var(--_text) 7%, transparent);
  }

  .heading {
    display: flex;
    align-items: center;
    gap: 0.375rem;
  }
  .bar {
    flex: none;
    min-block-size: 3.25rem;
    padding-inline: 1rem;
    border-block-end: 1px solid var(--_border);
  }
  h1 {
    overflow: hidden;
    margin: 0;
    font-size: 0.9375rem;
    font-weight: 600;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  h1 a {
    color: var(--_accent);
    text-decoration: none;
  }
  h1 a:hover {
    text-decoration: underline;
  }
  .run {
    flex: none;
    overflow: hidden;
    max-inline-size: 45%;
    font-size: 0.8125rem;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  .back {
    flex: none;
    margin-inline-start: -0.5rem;
  }
  .back:dir(rtl) {
    scale: -1 1;
  }

  .alone {
    block-size: 100%;
  }
  .card {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    justify-items: center;
    gap: 0.75rem;
    box-sizing: border-box;
    inline-size: min(26rem, 100%);
    margin: auto;
    padding: 1.5rem 1.5rem 4rem;
    text-align: center;
  }
  .card h1 {
    font-size: 1.375rem;
    letter-spacing: -0.01em;
    white-space: normal;
  }
  .card p {
    margin: 0;
    text-wrap: balance;
  }
  .card [role='alert'] {
    color: var(--_danger);
  }
  .command {
    display: flex;
    align-items: center;
    gap: 1rem;
    margin-block-start: 0.5rem;
    padding: 0.375rem;
    padding-inline-start: 1rem;
    border: 1px solid var(--_border);
    border-radius: var(--_radius);
    background: var(--_surface);
  }
  .command code {
    font: 0.875rem var(--_mono);
  }

  /* Where there is no room for all three, the list gives way to the browser. */
  @media (width < 80rem) {
    .frame:has(present-browser[url]) .sidebar {
      display: none;
    }
  }
  @media (width >= 50rem) {
    .back {
      display: none;
    }
  }
  /* One thing at a time. Under the browser the transcript keeps its layout, and so its place. */
  @media (width < 50rem) {
    .sidebar {
      flex: 1;
      min-inline-size: 0;
      border: 0;
    }
    .frame:not(.root) .sidebar,
    .root main {
      display: none;
    }
    present-browser[compact] {
      position: absolute;
      inset: 0;
      inline-size: auto;
      border: 0;
    }
    .frame:has(present-browser[url]) .content {
      visibility: hidden;
    }
    /* A screen reader still finds out where it is. */
    h1:not(:has(a)) {
      visibility: visible;
    }
  }
`;
