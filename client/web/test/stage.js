// A plain page with one <present-response>, drawn by the script that the daemon serves.
import { join } from 'node:path';
import { buildDir, newPage, serve } from './harness.js';

const files = {
  '/stage.html': `<!doctype html><html lang="en"><meta charset="utf-8"><title>Stage</title>
    <link rel="stylesheet" href="stage.css"><script type="module" src="present-response.js"></script>
    <main><h1>Stage</h1><present-response></present-response></main>`,
  '/stage.css': `:root { color-scheme: light dark; background: light-dark(#fff, #16181c) }
    body { margin: 0 } main { padding: 16px } h1 { position: absolute; top: -10em }`,
};
let origin;

/** A response that holds these blocks. */
export function answerOf(...blocks) {
  return { version: 1, title: '', summary: 'The summary.', phase: 'final', blocks };
}

/**
 * Opens the stage; the options are `newPage`'s. `show(response, properties)` sets the element's
 * properties, and waits until it has drawn.
 */
export async function openStage(t, options = {}) {
  const home = await (origin ??= serve(join(buildDir, 'share/presentd/viewer'), files));
  const opened = await newPage(t, { origins: [home], ...options });
  const { page } = opened;
  await page.goto(`${home}/stage.html`);
  const element = page.locator('present-response');
  const show = async (response, properties = {}) => {
    await page.evaluate((all) => void Object.assign(document.querySelector('present-response'), all), { response, ...properties });
    await settle(page);
  };
  return { ...opened, element, show };
}

/** Waits until no element has an update or its code pending. */
export function settle(page) {
  return page.evaluate(async () => {
    const busy = (root) =>
      [...root.querySelectorAll('*')].some(
        (node) => node.isUpdatePending || node.matches('.loading') || (node.shadowRoot && busy(node.shadowRoot)),
      );
    while (busy(document)) await new Promise((resolve) => requestAnimationFrame(resolve));
  });
}
