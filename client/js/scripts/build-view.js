// Makes dist/view.html, the MCP Apps view, with its script inside: a host loads no other file.
// It runs after every workspace is built, because @presentd/web depends on this package.
import { readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const { outputFiles } = await build({
  entryPoints: ['view/main.ts'],
  bundle: true,
  format: 'esm',
  target: 'es2022',
  minify: true,
  write: false,
});
// esbuild escapes `</script`. After `<!--`, a `<script` would still hide the element's end.
const script = outputFiles[0].text.replace(/<(script)/gi, '\\x3C$1');
const page = readFileSync('view/page.html', 'utf8');
writeFileSync(
  'dist/view.html',
  page.replace('</script>', (end) => script + end),
);
