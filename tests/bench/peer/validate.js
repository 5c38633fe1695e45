// node validate.js SCHEMA MILLISECONDS RESPONSE... prints a line for each response: the microseconds
// that one validation takes, once warm, and whether it is accepted (1) or not (0).

import { readFileSync } from 'node:fs';
import { loadContract } from './contract.js';

const [schemaFile, milliseconds, ...responseFiles] = process.argv.slice(2);
const check = loadContract(schemaFile);

function measure(text) {
  const start = performance.now();
  let count = 0;
  let accepted = 0;
  while (performance.now() - start < Number(milliseconds)) {
    for (let i = 0; i < 20; i++, count++) accepted += check(text).violations ? 0 : 1;
  }
  return `${((performance.now() - start) * 1000) / count} ${accepted / count}`;
}

const texts = responseFiles.map((file) => readFileSync(file, 'utf8'));
texts.forEach(measure);
for (const text of texts) console.log(measure(text));
