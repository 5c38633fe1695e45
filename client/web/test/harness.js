// One Chromium for a whole run. Each page has a context of its own, and reaches only the test's
// own servers: the harness answers for every other host.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { after } from 'node:test';
import { fileURLToPath } from 'node:url';
import axe from 'axe-core';
import { launch } from './launch.js';

export const repository = fileURLToPath(new URL('../../..', import.meta.url));
export const buildDir = process.env.PRESENT_BUILD_DIR ?? join(repository, 'build');

let browser;
after(async () => (await browser)?.close());

/** A picture of the given size, as a reply to a request. */
export function picture(width = 640, height = 400) {
  const body = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 16 10" preserveAspectRatio="none">
    <path d="M0 0h16v10H0z" fill="#a9cdf0"/><circle cx="12" cy="3" r="1.2" fill="#fff3c4"/>
    <path d="M0 10V7l4-4 4 4 3-2 5 3v2z" fill="#4f7f68"/></svg>`;
  return { contentType: 'image/svg+xml', body };
}

function answer(route) {
  const site = '<!doctype html><html lang="en"><title>Outside</title><main><a href="#a">First</a> <a href="#b">Last</a></main>';
  return route.fulfill(route.request().resourceType() === 'image' ? picture() : { contentType: 'text/html', body: site });
}

/**
 * Opens a blank page that closes with the test `t`. Requests that do not start with one of
 * `origins` are listed in `outside`, and answered by `respond(route)`: by default with a picture or
 * a small page. `errors` lists uncaught errors and CSP violations; any that the test leaves there
 * fail it. Other options go to Playwright's `newContext`.
 */
export async function newPage(t, { origins, respond = answer, width = 760, height = 900, ...options }) {
  const context = await (await (browser ??= launch())).newContext({ viewport: { width, height }, locale: 'en-US', ...options });
  const [outside, errors] = [[], []];
  t.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  await context.route(
    (url) => !origins.includes(url.origin),
    (route) => {
      outside.push(route.request());
      return respond(route);
    },
  );
  const page = await context.newPage();
  page.on('pageerror', (error) => errors.push(error.stack ?? error.message));
  page.on('console', (message) => /Content Security Policy/.test(message.text()) && errors.push(message.text()));
  return { page, context, outside, errors };
}

const types = { '.js': 'text/javascript', '.css': 'text/css', '.html': 'text/html; charset=utf-8' };
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src http: https:; frame-src http: https:";

/** Serves a folder, and the texts in `files` by their paths, by default under a strict CSP. Gives the origin. */
export async function serve(folder, files = {}, guards = { 'content-security-policy': policy }) {
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, 'http://host').pathname;
    const body = files[path] ?? (await readFile(join(folder, path)).catch(() => undefined));
    const headers = { 'content-type': types[extname(path)] ?? 'text/plain', ...guards };
    response.writeHead(body === undefined ? 404 : 200, headers).end(body);
  });
  server.on('connection', (socket) => socket.unref());
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

/** Fails on anything that axe finds in the page, in the light theme and in the dark. */
export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() => window.axe.run({ iframes: false, resultTypes: ['violations'] }));
    const found = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
    assert.deepEqual(found, [], `in the ${colorScheme} theme`);
  }
}
