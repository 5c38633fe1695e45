// `@presentd/web`, and the script present.js: every element.
export * from './response.js';
