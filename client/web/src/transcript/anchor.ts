/**
 * Keeps still what the reader is looking at while content changes around it, or else keeps to the
 * end. Safari has no scroll anchoring of its own, and the others have none at the very top.
 */

/** A reader who scrolls down to this near the end is taken to want the end. */
const NEAR_END = 48;

/** From `content` inwards, the first element at each depth that reaches below `edge`. */
function elementsAt(content: Element, edge: number): Element[] {
  const found: Element[] = [];
  // A table's sticky header never moves, so it says nothing about the content.
  for (
    let parent: Element | undefined = content;
    parent && !parent.matches('table, svg, details:not([open])');
  ) {
    parent = Array.from((parent.shadowRoot ?? parent).children).find((child) => {
      const { bottom, height } = child.getBoundingClientRect();
      return height > 1 && bottom > edge && !child.hasAttribute('data-passing');
    }) as Element | undefined;
    if (parent) found.push(parent);
  }
  return found;
}

export class ScrollAnchor {
  /** Whether it keeps to the end. */
  following = true;

  #marks: { element: Element; offset: number }[] = [];
  #top = 0;
  #height = 0;
  /** Content that shrinks, even for a moment, would drag the position up too. This holds its room. */
  readonly #strut = document.createElement('div');
  readonly #sizes = new ResizeObserver(() => this.settle());

  /** `canFollow` tells whether the content's end is the true end. `moved` is called after any change. */
  constructor(
    private readonly scroller: HTMLElement,
    private readonly content: HTMLElement,
    private readonly canFollow: () => boolean,
    private readonly moved: () => void,
  ) {
    this.#strut.style.cssText = 'position: absolute; top: 0; width: 1px';
    scroller.append(this.#strut);
    this.#sizes.observe(scroller);
    this.#sizes.observe(content);
    scroller.addEventListener('scroll', () => this.settle(), { passive: true });
    // What the reader unfolds grows downwards from where it is.
    content.addEventListener('click', (event) => {
      const unfolds = (target: EventTarget): boolean =>
        target instanceof Element && target.matches('summary, [data-unfolds]');
      if (event.composedPath().some(unfolds)) this.#release();
    });
  }

  /** How far there is to scroll up. */
  get above(): number {
    const { scrollHeight, clientHeight, scrollTop } = this.scroller;
    return this.following ? scrollHeight - clientHeight : scrollTop;
  }

  get below(): number {
    const { scrollHeight, clientHeight, scrollTop } = this.scroller;
    return scrollHeight - clientHeight - scrollTop;
  }

  toEnd(): void {
    this.following = true;
    this.#top = this.scroller.scrollTop;
    this.settle();
  }

  /** Puts the top of `element` at `offset` below the top of the scroller. */
  show(element: Element, offset: number): void {
    this.#fitStrut();
    this.scroller.scrollTop += this.offsetOf(element) - offset;
    this.#release();
  }

  offsetOf(element: Element): number {
    return element.getBoundingClientRect().top - this.scroller.getBoundingClientRect().top;
  }

  settle(): void {
    const { scroller } = this;
    // A scroller that grows drags its position up. That is not the reader's doing.
    const top = scroller.clientHeight > this.#height ? this.#top : scroller.scrollTop;
    this.#height = scroller.clientHeight;
    if (this.#height === 0) return;
    const wasNearEnd = this.below < NEAR_END;
    this.#fitStrut();
    if (top < this.#top) this.following = false;
    if (top > this.#top && wasNearEnd && this.canFollow()) this.following = true;

    if (this.following) {
      scroller.scrollTop = scroller.scrollHeight;
    } else {
      const mark = this.#marks.find(
        ({ element }) => element.isConnected && element.getClientRects().length > 0,
      );
      const shift = mark ? this.#inContent(mark.element) - mark.offset : 0;
      // Setting the position stops a fling, so leave it alone where possible.
      if (Math.abs(top + shift - scroller.scrollTop) >= 0.5) scroller.scrollTop = top + shift;
      this.following = this.below < 1 && this.canFollow();
    }
    this.#mark();
    this.moved();
  }

  #fitStrut(): void {
    this.#strut.style.height = `${this.content.getBoundingClientRect().height}px`;
  }

  #release(): void {
    this.following = false;
    this.#mark();
  }

  #mark(): void {
    this.#top = this.scroller.scrollTop;
    const elements = this.following
      ? []
      : elementsAt(this.content, this.scroller.getBoundingClientRect().top);
    this.#marks = elements
      .reverse()
      .map((element) => ({ element, offset: this.#inContent(element) }));
  }

  #inContent(element: Element): number {
    return element.getBoundingClientRect().top - this.content.getBoundingClientRect().top;
  }
}
