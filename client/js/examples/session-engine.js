// A Session engine: one turn of a chat, with its answer streamed to every watcher.
//
//   OPENAI_BASE_URL=… OPENAI_API_KEY=… MODEL=… node session-engine.js SESSION QUESTION
import { connect } from '@presentd/sdk';
import { chatStep } from '@presentd/sdk/openai';
import OpenAI from 'openai';

const MAX_STEPS = 6;
const [id, userText] = process.argv.slice(2);
const model = process.env.MODEL;
if (!userText || !model) {
  console.error('Usage: MODEL=NAME node session-engine.js SESSION QUESTION');
  process.exit(2);
}

const openai = new OpenAI();
const session = (await connect()).session(id);
const stop = new AbortController();
process.once('SIGINT', () => stop.abort(new Error('The user pressed Ctrl-C.')));

await session.turn({ userText, signal: stop.signal }, async (turn) => {
  // The history ends with this turn's question. A note on a failed turn may quote the model, so it
  // is not given as the user's: an image's URL in it would load without a click.
  /** @type {OpenAI.ChatCompletionMessageParam[]} */
  const messages = (await session.history()).map(({ role, text }) => ({
    role: role === 'user' ? 'user' : 'assistant',
    content: role === 'system' ? `[${text}]` : text,
  }));
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const step = await chatStep(turn, openai, { model, messages });
    if (step.done) return;
    messages.push(...step.messages);
  }
  throw new Error(`The model did not finish in ${MAX_STEPS} steps.`);
});
console.log(`Read the answer with: presentctl replay ${session.name}`);
