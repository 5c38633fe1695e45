// node stream.js RESPONSE prints the microseconds that @streamparser/json takes over the response in
// pieces of 16 characters, with partial values on, once warm.

import { readFileSync } from 'node:fs';
import { JSONParser } from '@streamparser/json';

const pieces = readFileSync(process.argv[2], 'utf8').match(/.{1,16}/gsu);

function parse() {
  const parser = new JSONParser({ emitPartialTokens: true, emitPartialValues: true });
  let response;
  parser.onValue = ({ value, stack, partial }) => {
    if (stack.length === 0 && !partial) response = value;
  };
  for (const piece of pieces) parser.write(piece);
  if (!response?.blocks) throw new Error('the response did not parse');
}

function microsecondsEach(milliseconds) {
  const start = performance.now();
  let count = 0;
  for (; performance.now() - start < milliseconds; count++) parse();
  return ((performance.now() - start) * 1000) / count;
}

microsecondsEach(500);
console.log(microsecondsEach(400));
