/** The entry for Node.js. docs/sdk.md is the manual. */
export { Code, ConnectError } from '@connectrpc/connect';
export type { ConnectOptions } from './connection.js';
export * from './drafts.js';
export * from './gen/index.js';
export type { ToolResult } from './images.js';
export type { ModelCall, ModelCallOptions, ModelCallResult } from './models/model_call.js';
export type { Step, ToolCall } from './models/step.js';
export * from './presentd.js';
export type { Commit, Episode, EpisodeOptions } from './runs/episode.js';
export { type Publication, type PublishOptions, RunLostError } from './runs/run.js';
export type { Turn, TurnOptions } from './runs/turn.js';
export type { TokenSource } from './transport.js';
export type { WatchOptions, WatchUpdate } from './watch.js';
