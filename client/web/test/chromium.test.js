// Runs every *.suite.js in one process, so that they share one Chromium. Each also runs alone.
import { readdirSync } from 'node:fs';

const suites = readdirSync(new URL('.', import.meta.url)).filter((name) => name.endsWith('.suite.js'));
await Promise.all(suites.map((name) => import(`./${name}`)));
