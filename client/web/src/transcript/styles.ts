/** How a transcript looks. */
import { css } from 'lit';

export const transcriptStyles = css`
  :host {
    display: flex;
    flex-direction: column;
    block-size: 100%;
    max-block-size: 100dvh;
    min-block-size: 0;
    min-inline-size: 0;
    background: var(--_background);
    font-size: var(--present-font-size, 15px);
    line-height: 1.6;
    container-type: inline-size;
  }
  p {
    margin: 0;
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }

  .bar {
    display: flex;
    flex: none;
    align-items: center;
    justify-content: flex-end;
    gap: 0.75rem;
    min-block-size: 3.25rem;
    padding-inline: 1rem;
    border-block-end: 1px solid var(--_border);
  }
  ::slotted(*) {
    flex: 1;
    min-inline-size: 0;
  }
  .switch {
    display: flex;
    flex: none;
    align-items: center;
    gap: 0.5rem;
    min-block-size: 2rem;
    padding: 0;
    border: 0;
    border-radius: 0.375rem;
    background: none;
    color: var(--_muted);
    font: inherit;
    font-size: 0.8125rem;
    cursor: pointer;
  }
  .switch:hover {
    color: var(--_text);
  }
  .track {
    display: flex;
    inline-size: 2rem;
    padding: 2px;
    border: 1px solid transparent;
    border-radius: 1rem;
    background: color-mix(in srgb, var(--_muted) 65%, var(--_background));
  }
  .track::before {
    content: '';
    inline-size: 0.75rem;
    block-size: 0.75rem;
    border: 0.375rem solid var(--_background);
    border-radius: 50%;
    box-sizing: border-box;
  }
  [aria-checked='true'] .track {
    justify-content: flex-end;
    background: var(--_accent);
  }

  .stage {
    position: relative;
    display: flex;
    flex: 1;
    min-block-size: 0;
  }
  .log {
    position: relative;
    flex: 1;
    min-inline-size: 0;
    overflow: hidden auto;
    overflow-anchor: none;
    scrollbar-gutter: stable;
    outline-offset: -2px;
  }
  .content {
    box-sizing: border-box;
    max-inline-size: var(--present-transcript-width, 50rem);
    margin-inline: auto;
    padding: 1.5rem clamp(0.875rem, 4cqi, 1.5rem) 2rem;
  }
  .more {
    block-size: 2.5rem;
    font-size: 0.8125rem;
    text-align: center;
  }
  .notice {
    display: grid;
    justify-items: center;
    gap: 0.75rem;
    padding: 3rem 1rem;
    text-align: center;
  }
  .float {
    position: absolute;
    inset-inline: 0;
    margin-inline: auto;
    inline-size: fit-content;
    border: 1px solid var(--_border);
    border-radius: 2rem;
    background: var(--_background);
    box-shadow: 0 2px 12px #0002;
  }
  .offline {
    inset-block-start: 0.75rem;
    padding: 0.25rem 0.875rem;
    font-size: 0.8125rem;
  }
  .latest {
    inset-block-end: 1rem;
    display: grid;
    place-items: center;
    inline-size: 2.25rem;
    block-size: 2.25rem;
    padding: 0;
    color: var(--_text);
    cursor: pointer;
  }
  .latest:hover {
    background: var(--_surface);
  }

  article,
  .replies,
  .stack {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
  }
  article {
    gap: 1.25rem;
  }
  article + article {
    margin-block-start: 1.5rem;
  }
  .replies {
    gap: 0.875rem;
  }
  .stack {
    gap: 0.5rem;
  }
  .item {
    position: relative;
  }
  .item > .badge {
    margin-block-start: 0.5rem;
  }
  .found {
    border-radius: 0.25rem;
    animation: found 2.5s ease-in;
  }
  @keyframes found {
    from {
      background: color-mix(in srgb, var(--_accent) 14%, transparent);
      box-shadow: 0 0 0 0.5rem color-mix(in srgb, var(--_accent) 14%, transparent);
    }
  }
  .bubble {
    box-sizing: border-box;
    inline-size: fit-content;
    max-inline-size: 85%;
    padding: 0.5625rem 1rem;
    border-radius: 1.25rem;
    background: color-mix(in srgb, var(--_text) 7%, var(--_background));
  }
  .asked {
    display: flex;
    justify-content: flex-end;
  }
  .long,
  .code {
    max-block-size: 22rem;
    overflow-y: auto;
  }
  .code {
    border-radius: var(--_radius);
  }
  details:has(> .folded) > summary > span {
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  .folded::part(phase) {
    display: none;
  }
  .replaced {
    display: flex;
    align-items: center;
    gap: 0.75rem;
    font-size: 0.75rem;
  }
  .replaced::before,
  .replaced::after {
    content: '';
    flex: 1;
    border-block-start: 1px dashed var(--_border);
  }

  .speaker {
    display: flex;
    align-items: center;
    gap: 0.5rem;
    font-size: 0.875rem;
    font-weight: 600;
  }
  .speaker span {
    display: grid;
    flex: none;
    place-items: center;
    inline-size: 1.5rem;
    block-size: 1.5rem;
    border-radius: 50%;
    background: var(--_accent);
    color: var(--_background);
    font-size: 0.75rem;
  }
  @container (min-width: 30rem) {
    .episode .replies {
      padding-inline-start: 2rem;
    }
    .speaker {
      margin-inline-start: -2rem;
      margin-block-end: -0.375rem;
    }
  }

  .step {
    font-size: 0.875rem;
  }
  .note {
    padding-inline-start: 0.875rem;
    border-inline-start: 2px solid var(--_border);
    color: var(--_muted);
    font-size: 0.875rem;
    overflow-wrap: anywhere;
  }
  .note strong {
    display: block;
    color: var(--_text);
    font-weight: 550;
  }
  .note present-markdown {
    color: var(--_muted);
    font-size: inherit;
  }
  .note.error {
    border-color: var(--_danger);
  }
  .ending {
    display: flex;
    gap: 0.5rem;
    margin-block-end: 1rem;
    padding: 0.625rem 0.875rem;
    border: 1px solid var(--_border);
    border-radius: var(--_radius);
    background: var(--_surface);
    font-size: 0.875rem;
  }
  .ending svg {
    flex: none;
    block-size: 1lh;
    color: var(--_muted);
  }
  .ending strong {
    font-weight: 600;
  }
  .ending.error {
    border-color: color-mix(in srgb, var(--_danger) 35%, var(--_background));
    background: color-mix(in srgb, var(--_danger) 6%, var(--_background));
  }
  .error.error :is(strong, svg) {
    color: var(--_danger);
  }

  .follow-ups {
    margin: 0;
    padding: 0;
    list-style: none;
  }
  .follow-ups li + li {
    border-block-start: 1px solid var(--_border);
  }
  .follow-ups li > * {
    display: flex;
    gap: 0.625rem;
    box-sizing: border-box;
    inline-size: 100%;
    padding: 0.5rem 0;
    border: 0;
    background: none;
    color: var(--_muted);
    font: inherit;
    font-size: 0.875rem;
    text-align: start;
    overflow-wrap: anywhere;
  }
  .follow-ups svg {
    flex: none;
    block-size: 1lh;
  }
  .follow-ups svg:dir(rtl) {
    scale: -1 1;
  }
  .follow-ups button {
    cursor: pointer;
  }
  .follow-ups button:hover {
    color: var(--_accent);
  }

  /* An open run's last line is as tall as an ended one's. */
  .foot {
    display: flex;
    align-items: center;
    gap: 0.5rem;
    block-size: 2rem;
    margin-block-start: -0.625rem;
    color: var(--_muted);
    font-size: 0.75rem;
  }
  .foot present-copy {
    margin-inline-start: -8px;
  }
  .activity {
    font-size: 0.875rem;
  }
  .activity bdi {
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  .activity::before {
    content: '';
    flex: none;
    inline-size: 0.5rem;
    block-size: 0.5rem;
    border-radius: 50%;
    background: var(--_accent);
    animation: pulse 0.8s ease-in-out infinite alternate;
  }
  @keyframes pulse {
    to {
      opacity: 0.3;
      scale: 0.7;
    }
  }
  @media (prefers-reduced-motion: reduce) {
    .activity::before {
      animation: none;
    }
  }
`;
