/** What the server hands to its view. It is in a result's `_meta`, which the model does not get. */
export const SHOWN_KEY = 'presentd/shown';

export interface Shown {
  responseJson: string;
  blockMarkdown: Record<number, string>;
  holdImages: boolean;
}
