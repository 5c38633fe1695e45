import { html, render, type TemplateResult } from 'lit';
import { icon, icons } from './icons.js';
import { defineLabels, type Locale } from './labels.js';

const labels = defineLabels({
  en: {
    newTab: 'Open in new tab',
    newTabAt: (host: string) => `Open ${host} in a new tab`,
    noBrowser: 'No in-app browser is available here.',
  },
  zh: {
    newTab: '在新标签页中打开',
    newTabAt: (host) => `在新标签页中打开 ${host}`,
    noBrowser: '这里没有可用的应用内浏览器。',
  },
});

/** An ordinary click on a link. A host that shows the page calls `preventDefault()`. */
export type LinkEvent = CustomEvent<{ url: string }>;

declare global {
  interface GlobalEventHandlersEventMap {
    'present-link': LinkEvent;
  }
}

/** The address, if it is absolute HTTP(S) without credentials. Nothing else loads or is linked. */
export function webUrl(text: string): URL | undefined {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return undefined;
  const url = new URL(text);
  return url.username || url.password ? undefined : url;
}

/** A link for the host's in-app browser, with its ↗. Without a web address it only looks like one. */
export function link(
  address: string | undefined,
  content: unknown,
  locale: Locale,
): TemplateResult {
  const url = webUrl(address ?? '');
  if (!url) {
    return html`<span class="link"
      ><span>${content}</span><span class="new-tab">${icon(icons.newTab)}</span></span
    >`;
  }
  const click = (event: MouseEvent) => follow(event, url, locale);
  return html`<span class="link"
    ><a href=${url.href} title=${url.href} target="_blank" rel="noopener noreferrer" @click=${click}
      >${content}</a
    >${newTabLink(url.href, locale)}</span
  >`;
}

/** The ↗ that opens a web address in a new tab. */
export function newTabLink(url: string, locale: Locale): TemplateResult {
  const { newTab, newTabAt } = labels(locale);
  return html`<a
    class="new-tab"
    href=${url}
    target="_blank"
    rel="noopener noreferrer"
    title=${newTab}
    aria-label=${newTabAt(new URL(url).host)}
    >${icon(icons.newTab)}</a
  >`;
}

function follow(click: MouseEvent, url: URL, locale: Locale): void {
  if (click.button !== 0 || click.ctrlKey || click.metaKey || click.shiftKey || click.altKey)
    return;
  click.preventDefault();
  const anchor = click.currentTarget as HTMLElement;
  const event: LinkEvent = new CustomEvent('present-link', {
    detail: { url: url.href },
    bubbles: true,
    composed: true,
    cancelable: true,
  });
  if (anchor.dispatchEvent(event)) showNotice(anchor, url, locale);
}

/** The notice follows its link in the tab order, and floats, so that it moves no text. */
function showNotice(anchor: HTMLElement, url: URL, locale: Locale): void {
  const { noBrowser, newTab } = labels(locale);
  const notice = document.createElement('span');
  notice.className = 'link-notice';
  notice.popover = 'auto';
  notice.role = 'alert';
  notice.dir = 'ltr';
  notice.addEventListener('toggle', () => {
    if (!notice.matches(':popover-open')) notice.remove();
  });
  render(
    html`<span>${noBrowser}</span> <span class="muted">${url.host}</span>
      <a
        class="button"
        href=${url.href}
        target="_blank"
        rel="noopener noreferrer"
        @click=${() => notice.hidePopover()}
        >${newTab}${icon(icons.newTab)}</a
      >`,
    notice,
  );
  anchor.after(notice);
  notice.showPopover();

  const gap = 8;
  const { left, top, bottom } = anchor.getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = notice;
  const fitsBelow = bottom + height + 2 * gap <= innerHeight;
  notice.style.left = `${Math.max(gap, Math.min(left, innerWidth - width - gap))}px`;
  notice.style.top = `${Math.max(gap, fitsBelow ? bottom + gap : top - height - gap)}px`;
}
