import { LitElement, type PropertyDeclarations } from 'lit';
import { type Locale, localeOf } from './labels.js';

const connected = new Set<PresentElement>();
let languages: MutationObserver | undefined;

/** The base of every element here. It follows the nearest `lang` attribute. */
export class PresentElement extends LitElement {
  static override properties: PropertyDeclarations = { locale: { state: true } };

  declare locale: Locale;

  constructor() {
    super();
    this.locale = 'en';
  }

  override connectedCallback(): void {
    this.locale = localeOf(this);
    super.connectedCallback();
    connected.add(this);
    if (languages) return;
    languages = new MutationObserver(() => {
      for (const element of connected) element.locale = localeOf(element);
    });
    languages.observe(document, { subtree: true, attributeFilter: ['lang'] });
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    connected.delete(this);
  }
}

/** Registers an element, unless another copy of this package on the page already has. */
export function define(tag: string, element: CustomElementConstructor): void {
  if (!customElements.get(tag)) customElements.define(tag, element);
}
