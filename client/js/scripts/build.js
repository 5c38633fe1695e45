// Generates src/gen/ from the protos, and compiles src/ to dist/esm/ and dist/cjs/. Each module
// stays a file of its own, so that a bundler can leave out what a page does not use.
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const run = (program, ...args) => execFileSync(program, args, { stdio: 'inherit' });

run('buf', 'generate');
writeFileSync(
  'src/gen/index.ts',
  readdirSync('src/gen/present/v1')
    .map((file) => `export * from './present/v1/${file.replace(/ts$/, 'js')}';\n`)
    .join(''),
);

rmSync('dist', { recursive: true, force: true });
run('tsc', '--project', 'tsconfig.build.json');
cpSync('dist/esm', 'dist/cjs', { recursive: true });
writeFileSync('dist/cjs/package.json', '{ "type": "commonjs" }\n');

const library = ['src/*.ts', 'src/gen/**/*.ts', 'src/models/*.ts', 'src/runs/*.ts'];
for (const [format, entryPoints] of Object.entries({ esm: ['src/**/*.ts'], cjs: library })) {
  await build({ entryPoints, outdir: `dist/${format}`, format, target: 'es2022' });
}
