// `@presentd/web/response`: <present-response> and <present-markdown>, which need no daemon.
export { PresentMarkdown } from './markdown/markdown.js';
export type { BlockRenderer } from './response/block.js';
export type { Block, PresentedResponse } from './response/contract.js';
export { PresentResponse } from './response/response.js';
export type { LinkEvent } from './ui/link.js';
