// A plain page with one <present-response>, drawn by the script that a real daemon serves,
// under that daemon's Content-Security-Policy.
import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { after } from 'node:test';
import { Daemon } from '../../js/test/daemon.js';
import { newPage, repository } from './harness.js';

const files = {
  '/stage.html': `<!doctype html><html lang="en"><meta charset="utf-8"><title>Stage</title>
    <link rel="stylesheet" href="stage.css"><script type="module" src="present-response.js"></script>
    <main><h1>Stage</h1><present-response></present-response></main>`,
  '/stage.css': `:root { color-scheme: light dark; background: light-dark(#fff, #16181c) }
    body { margin: 0 } main { padding: 16px } h1 { position: absolute; top: -10em }`,
};

let started;
after(async () => (await started)?.close());

async function startWithChecklist() {
  const daemon = new Daemon();
  const plugins = join(daemon.dataDir, '../plugins');
  cpSync(join(repository, 'plugins/examples/checklist'), join(plugins, 'checklist'), {
    recursive: true,
  });
  daemon.flags = ['--plugin-dir', plugins];
  return daemon.start();
}

/** The one daemon of every stage. Besides the ten types, it has `checklist`. */
export const stageDaemon = () => (started ??= startWithChecklist());

/** A response that holds these blocks. */
export function answerOf(...blocks) {
  return { version: 1, title: '', summary: 'The summary.', phase: 'final', blocks };
}

/**
 * Opens the stage; the options are `newPage`'s. `show(response, properties)` sets the element's
 * properties, and waits until it has drawn.
 */
export async function openStage(t, options = {}) {
  const home = (await stageDaemon()).baseUrl;
  const opened = await newPage(t, { origins: [home], ...options });
  const { page } = opened;
  const policy = (await fetch(`${home}/present.js`)).headers.get('content-security-policy');
  assert.match(policy, /default-src 'none'/);
  await page.route(`${home}/stage.*`, (route) => {
    const path = new URL(route.request().url()).pathname;
    const headers = { 'content-security-policy': policy };
    return route.fulfill({ headers, contentType: `text/${path.split('.')[1]}`, body: files[path] });
  });
  await page.goto(`${home}/stage.html`);
  const element = page.locator('present-response');
  const show = async (response, properties = {}) => {
    await page.evaluate(
      (all) => void Object.assign(document.querySelector('present-response'), all),
      { response, ...properties },
    );
    await settle(page);
  };
  return { ...opened, element, show };
}

/** Waits until no element has an update or its code pending. */
export function settle(page) {
  return page.evaluate(async () => {
    const busy = (root) =>
      [...root.querySelectorAll('*')].some(
        (node) =>
          node.isUpdatePending ||
          node.matches('.loading') ||
          (node.shadowRoot && busy(node.shadowRoot)),
      );
    while (busy(document)) await new Promise((resolve) => requestAnimationFrame(resolve));
  });
}

/** The text that the page shows, shadow roots included. */
export function textOf(page) {
  return page.evaluate(() => {
    const text = (node) =>
      node.nodeType === Node.TEXT_NODE
        ? node.data
        : [...(node.shadowRoot ?? node).childNodes].map(text).join('');
    return text(document.querySelector('present-response'));
  });
}

/** The text of everything that a locator matches, with white space collapsed. */
export async function textsOf(locator) {
  return (await locator.allTextContents()).map((text) => text.replace(/\s+/g, ' ').trim());
}

/** The rectangles of everything that a locator matches. */
export function boxesOf(locator) {
  return locator.evaluateAll((nodes) =>
    nodes.map((node) => ({ ...node.getBoundingClientRect().toJSON(), text: node.textContent })),
  );
}

/** Fails if two of the rectangles overlap by more than `slack` pixels both ways. */
export function assertApart(boxes, slack = 0) {
  boxes.forEach((a, i) => {
    const overlap = (b, start, end) =>
      Math.min(a[end], b[end]) - Math.max(a[start], b[start]) > slack;
    const other = boxes
      .slice(i + 1)
      .find((b) => overlap(b, 'left', 'right') && overlap(b, 'top', 'bottom'));
    assert.ok(!other, `${JSON.stringify(a)} overlaps ${JSON.stringify(other)}`);
  });
}

/** Clicks a copy button, and gives what the clipboard then holds. */
export async function copied(page, name) {
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  const button = page
    .locator('present-copy')
    .filter({ has: page.getByRole('button', { name, exact: true }) });
  await button.getByRole('button').click();
  await button.getByText('Copied').waitFor({ state: 'attached' });
  return page.evaluate(() => navigator.clipboard.readText());
}
