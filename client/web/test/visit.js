// Pages that read from a real daemon: its viewer, and a host's own page on another origin.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { after } from 'node:test';
import { Engine } from './engine.js';
import { buildDir, newPage, serve } from './harness.js';

const host = await serve(
  join(buildDir, 'share/presentd/viewer'),
  {
    '/host.html':
      '<!doctype html><html lang="en"><meta charset="utf-8"><title>Host</title><script type="module" src="present.js"></script><main></main>',
  },
  // No policy keeps these pages from `eval` or from the network: the elements must keep themselves.
  {},
);

/** Shared by the tests, which each write under names of their own. */
export const daemon = await new Engine({ flags: ['--allow-origin', host] }).start();
after(() => daemon.close());

export const newSession = () => `sessions/${randomUUID()}`;

/** Opens the viewer at `name` through a sign-in link. Other options are `newPage`'s. */
export async function openViewer(t, name, { on = daemon, secret, ...options } = {}) {
  const opened = await newPage(t, { origins: [on.baseUrl], width: 1300, height: 800, ...options });
  await opened.page.goto(`${on.baseUrl}/#/${name}?token=${secret ?? (await on.reader()).secret}`);
  return { ...opened, transcript: opened.page.locator('present-transcript') };
}

/** Opens a host's page with a `<present-transcript>`, whose token comes from `token(request)`. */
export async function openHost(t, properties, token = async () => (await daemon.reader()).secret) {
  const opened = await newPage(t, { origins: [host, daemon.baseUrl] });
  const { page } = opened;
  await page.exposeFunction('token', token);
  await page.goto(`${host}/host.html`);
  await page.evaluate(
    (all) => {
      const transcript = Object.assign(document.createElement('present-transcript'), all, {
        token: window.token,
      });
      document.querySelector('main').append(transcript);
    },
    { baseUrl: daemon.baseUrl, ...properties },
  );
  return { ...opened, transcript: page.locator('present-transcript') };
}

/** Waits until exactly this text is visible. */
export function see(scope, text) {
  return scope.getByText(text, { exact: true }).filter({ visible: true }).first().waitFor();
}

/** Waits until nothing visible holds this text. */
export function miss(scope, text) {
  return scope.getByText(text).filter({ visible: true }).waitFor({ state: 'detached' });
}

/** Lets the page draw a few times. */
export function frames(page) {
  return page.evaluate(async () => {
    for (let count = 0; count < 4; count++) await new Promise(requestAnimationFrame);
  });
}

/** How far below the top of the window an element begins, once the page has drawn. */
export async function topOf(locator) {
  await frames(locator.page());
  return (await locator.boundingBox()).y;
}
