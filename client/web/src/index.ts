// `@presentd/web`, and the script present.js: every element.
export * from './response.js';
export { PresentBrowser } from './browser/browser.js';
export { type Place, PresentTranscript } from './transcript/transcript.js';
