// node validate.js SCHEMA RESPONSE prints the microseconds that one validation takes, once warm.

import { readFileSync } from 'node:fs';
import { loadContract } from './contract.js';

const [schemaFile, responseFile] = process.argv.slice(2);
const check = loadContract(schemaFile);
const text = readFileSync(responseFile, 'utf8');

function microsecondsEach(milliseconds) {
  const start = performance.now();
  let count = 0;
  while (performance.now() - start < milliseconds) {
    for (let i = 0; i < 50; i++, count++) {
      const { violations } = check(text);
      if (violations) throw new Error(`refused: ${JSON.stringify(violations)}`);
    }
  }
  return ((performance.now() - start) * 1000) / count;
}

microsecondsEach(500);
console.log(microsecondsEach(500));
