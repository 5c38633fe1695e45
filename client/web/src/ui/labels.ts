export type Locale = 'en' | 'zh';

/** The language of an element's labels: the nearest `lang`, across shadow roots, or the browser's. */
export function localeOf(element: Element): Locale {
  const tagged = element.closest('[lang]');
  const root = element.getRootNode();
  if (!tagged && root instanceof ShadowRoot) return localeOf(root.host);
  return /^zh\b/i.test(tagged?.getAttribute('lang') || navigator.language) ? 'zh' : 'en';
}

/** A feature's labels. The compiler holds the Chinese to the keys of the English. */
export function defineLabels<T>(labels: { en: T; zh: NoInfer<T> }): (locale: Locale) => T {
  return (locale) => labels[locale];
}
