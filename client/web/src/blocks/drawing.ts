import {
  css,
  html,
  nothing,
  type PropertyDeclarations,
  type PropertyValues,
  svg,
  type TemplateResult,
} from 'lit';
import { PresentElement } from '../ui/element.js';

/** The size of text in drawings, and the distance between its lines, in pixels. */
export const fontSize = 12;
export const lineHeight = 16;

/** Text broken into lines. */
export interface Label {
  lines: string[];
  width: number;
  height: number;
  /** It lost its end, or a word was split. */
  cramped: boolean;
}

/** Measures and breaks text in one font, since SVG does neither. */
export class Typesetter {
  #context = new OffscreenCanvas(0, 0).getContext('2d') as OffscreenCanvasRenderingContext2D;
  #widths = new Map<string, number>();

  constructor(font: string) {
    this.#context.font = font;
  }

  width(text: string): number {
    let width = this.#widths.get(text);
    if (width === undefined)
      this.#widths.set(text, (width = this.#context.measureText(text).width));
    return width;
  }

  /** Breaks at spaces, after hyphens and between Chinese characters; inside a word only if it must. */
  wrap(text: string, maxWidth: number, maxLines = Infinity): Label {
    const words = text.trim().replace(/\s+/g, ' ').match(breakable) ?? [];
    const lines = [''];
    let used = 0;
    let cramped = false;
    for (const word of words) {
      const splits = this.width(word.trimEnd()) > maxWidth;
      cramped ||= splits;
      for (const piece of splits ? graphemesOf(word) : [word]) {
        if (used > 0 && used + this.width(piece.trimEnd()) > maxWidth) {
          lines.push('');
          used = 0;
        }
        lines[lines.length - 1] += piece;
        used += this.width(piece);
      }
      if (lines.length > maxLines) break;
    }
    if (lines.length > maxLines) {
      cramped = true;
      const last = graphemesOf(lines.splice(maxLines - 1).join(''));
      let room = maxWidth - this.width('…');
      lines.push(
        `${last
          .filter((piece) => (room -= this.width(piece)) >= 0)
          .join('')
          .trimEnd()}…`,
      );
    }
    const trimmed = lines.map((line) => line.trim());
    const width = Math.ceil(Math.max(...trimmed.map((line) => this.width(line))));
    return { lines: trimmed, width, height: trimmed.length * lineHeight, cramped };
  }
}

const breakable =
  /(?:[\u2e80-\u9fff][，。、；：！？）」』》]*|[^\u2e80-\u9fff -]+-*|-+[^\u2e80-\u9fff -]*) ?/gu;

let graphemes: Intl.Segmenter | undefined;

function graphemesOf(text: string): string[] {
  graphemes ??= new Intl.Segmenter();
  return Array.from(graphemes.segment(text), ({ segment }) => segment);
}

/** Gives right-to-left text its own order, without turning its anchor round. */
const isolate = (text: string) => `\u2068${text}\u2069`;

/** Draws a label with its middle at `y`. */
export function drawLabel(
  label: Label,
  x: number,
  y: number,
  anchor: 'start' | 'middle' | 'end',
): unknown {
  const top = y - label.height / 2 + lineHeight / 2;
  return label.lines.map(
    (line, i) =>
      svg`<text x=${x} y=${top + i * lineHeight} text-anchor=${anchor}>${isolate(line)}</text>`,
  );
}

export const drawingStyles = css`
  svg.drawing {
    display: block;
    direction: ltr;
    font-size: ${fontSize}px;
    letter-spacing: normal;
  }
  svg.drawing text {
    fill: var(--_muted);
    dominant-baseline: central;
  }
  svg.drawing .grid {
    stroke: var(--_border);
    shape-rendering: crispEdges;
  }
  details {
    margin-top: 4px;
  }
  summary {
    width: fit-content;
    padding-block: 4px;
    border-radius: 4px;
    color: var(--_muted);
    font-size: 13px;
    cursor: pointer;
  }
  summary:hover {
    color: var(--_text);
  }
`;

/** A draft's drawing is laid out again at most this often. */
const pauseMs = 120;

/** An element that lays out SVG for its own width. If that throws, its block is shown as text. */
export abstract class Drawing<B> extends PresentElement {
  static override properties: PropertyDeclarations = {
    block: { attribute: false },
    draft: { attribute: false },
    width: { state: true },
  };

  declare block: B;
  declare draft?: boolean;
  declare protected width: number;
  #drawnAt = -Infinity;
  #resizes = new ResizeObserver(() => requestAnimationFrame(() => this.#measure()));

  /** Called when the block, the width or the language changes. */
  protected abstract layOut(type: Typesetter): void;
  protected abstract draw(): TemplateResult;

  override connectedCallback(): void {
    super.connectedCallback();
    this.#resizes.observe(this);
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#resizes.disconnect();
  }

  protected override async scheduleUpdate(): Promise<void> {
    const wait = this.#drawnAt + pauseMs - performance.now();
    if (this.draft && wait > 0) await new Promise((resolve) => setTimeout(resolve, wait));
    try {
      super.scheduleUpdate();
    } catch (error) {
      reportError(error);
      this.dispatchEvent(new Event('present-draw-failure', { bubbles: true }));
    }
  }

  override willUpdate(changed: PropertyValues): void {
    if (!this.width) this.#measure();
    if (!this.width || !['block', 'width', 'locale'].some((name) => changed.has(name))) return;
    this.layOut(new Typesetter(`${fontSize}px ${getComputedStyle(this).fontFamily}`));
    this.#drawnAt = performance.now();
  }

  override render(): TemplateResult {
    return html`${this.width ? this.draw() : nothing}`;
  }

  #measure(): void {
    // Hidden, it has no width, and keeps the drawing that it had.
    if (this.clientWidth > 0) this.width = this.clientWidth;
  }
}
