import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default defineConfig(
  { ignores: ['build/', '.tools/', 'client/*/dist/', 'client/js/src/gen/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: 'error',
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  {
    // Their tests hand functions to a page.
    files: ['client/**'],
    languageOptions: { globals: globals.browser },
  },
  {
    // Debian 12 has Node.js 18. Only the browser's code may use what came later.
    ignores: ['client/web/src/**'],
    rules: {
      'no-restricted-properties': [
        'error',
        ...['toSorted', 'toReversed', 'toSpliced', 'withResolvers'].map((property) => ({ property })),
      ],
    },
  },
  {
    files: ['**/*.ts'],
    extends: [typescript.configs.recommended],
    rules: { 'no-shadow': 'off', '@typescript-eslint/no-shadow': 'error' },
  },
);
