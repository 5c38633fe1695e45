// The response contract as a Node service would enforce it: JSON.parse, Ajv, JSON.stringify.
// It does less than presentd: no repairs, no URL normalising, no Markdown check, no rule across
// fields, and it stops at the first fault.

import { readFileSync } from 'node:fs';
import Ajv from 'ajv';

/** Compiles presentd's own tool schema into a function from a model's text to a verdict. */
export function loadContract(schemaFile) {
  const schema = JSON.parse(readFileSync(schemaFile, 'utf8'));
  delete schema.$schema;
  // With a discriminator Ajv goes straight to a block's schema instead of trying all ten.
  const { oneOf, anyOf } = schema.properties.blocks.items;
  schema.properties.blocks.items = {
    type: 'object',
    required: ['type'],
    discriminator: { propertyName: 'type' },
    oneOf: oneOf ?? anyOf,
  };
  const ajv = new Ajv({
    discriminator: true,
    strict: false,
    logger: false,
    // The contract counts UTF-16 units, and `length` is also Ajv's fastest way.
    unicode: false,
    formats: { uri: /^https?:\/\/\S+$/i },
  });
  const validate = ajv.compile(schema);

  return (text) => {
    let response;
    try {
      response = JSON.parse(text);
    } catch (error) {
      return { violations: [{ path: '', code: 'json', message: error.message }] };
    }
    if (validate(response)) return { summary: response.summary, body: JSON.stringify(response) };
    return {
      violations: validate.errors.map(({ instancePath, keyword, message }) => ({
        path: instancePath,
        code: keyword,
        message,
      })),
    };
  };
}
