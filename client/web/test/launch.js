// Starts the Chromium that is on PATH, for tests and benchmarks.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

export function launch() {
  const paths = process.env.PATH.split(delimiter).map((folder) => join(folder, 'chromium'));
  const executablePath = paths.find(existsSync);
  assert.ok(executablePath, 'chromium is not on PATH');
  // Chromium connects ahead of a request, where interception does not see it.
  const offline = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost';
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic', offline] });
}
