// Builds dist/module for bundlers, dist/script for pages, dist/types, and the viewer that the
// daemon serves. With --no-types it leaves the declarations as they are, which is much quicker.
import { execFileSync } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const served = join(process.env.PRESENT_BUILD_DIR ?? '../../build', 'share/presentd/viewer');
const shared = {
  bundle: true,
  splitting: true,
  format: 'esm',
  target: 'es2022',
  chunkNames: 'chunks/[name]-[hash]',
};

for (const folder of ['dist/module', 'dist/script', served])
  rmSync(folder, { recursive: true, force: true });
await build({
  ...shared,
  entryPoints: ['src/index.ts', 'src/response.ts'],
  packages: 'external',
  outdir: 'dist/module',
});
// present-response.js is built apart, or it would share a chunk with the SDK's messages.
for (const entryPoints of [
  { present: 'src/index.ts', viewer: 'src/viewer/main.ts' },
  { 'present-response': 'src/response.ts' },
]) {
  await build({ ...shared, entryPoints, minify: true, outdir: 'dist/script' });
}
cpSync('dist/script', served, { recursive: true });
rmSync('dist/script/viewer.js', { force: true });
cpSync('src/viewer/static', served, { recursive: true });

if (!process.argv.includes('--no-types')) {
  rmSync('dist/types', { recursive: true, force: true });
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  execFileSync(process.execPath, [tsc, '--emitDeclarationOnly', '--noCheck'], { stdio: 'inherit' });
}
