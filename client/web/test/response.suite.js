import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertAccessible, repository } from './harness.js';
import { openStage } from './stage.js';

test('one response combines all ten block types', async (t) => {
  const { page, show } = await openStage(t);
  await show(readFileSync(join(repository, 'client/cli/demo.json'), 'utf8'));
  assert.equal(await page.locator('present-block').count(), 10);
  await assertAccessible(page);
});
