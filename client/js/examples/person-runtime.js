// A Person runtime: one episode of an agent that keeps notes from one episode to the next.
//
//   OPENAI_BASE_URL=… OPENAI_API_KEY=… MODEL=… node person-runtime.js PERSON INPUT
import { connect } from '@presentd/sdk';
import { chatStep } from '@presentd/sdk/openai';
import OpenAI from 'openai';

const MAX_STEPS = 6;
const [id, inputText] = process.argv.slice(2);
const model = process.env.MODEL;
if (!inputText || !model) {
  console.error('Usage: MODEL=NAME node person-runtime.js PERSON INPUT');
  process.exit(2);
}

/** @type {OpenAI.ChatCompletionTool} */
const remember = {
  type: 'function',
  function: {
    name: 'remember',
    description: 'Keeps a note for your later episodes.',
    parameters: { type: 'object', properties: { note: { type: 'string' } }, required: ['note'] },
  },
};

const openai = new OpenAI();
const person = (await connect()).person(id);
const stop = new AbortController();
process.once('SIGINT', () => stop.abort(new Error('The user pressed Ctrl-C.')));

await person.episode({ inputText, signal: stop.signal }, async (episode) => {
  const notes = Array.isArray(episode.state) ? episode.state : [];
  /** @type {OpenAI.ChatCompletionMessageParam[]} */
  const messages = [{ role: 'system', content: `You are ${id}.` }];
  // The model wrote the notes. In any other role, an image's URL in them would load without a click.
  if (notes.length > 0)
    messages.push({ role: 'assistant', content: `My notes: ${JSON.stringify(notes)}` });
  messages.push({ role: 'user', content: inputText });
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const step = await chatStep(episode, openai, { model, messages, tools: [remember] });
    // The model's last words and the new notes are stored together, or not at all.
    if (step.done) return episode.commit({ state: notes });
    messages.push(...step.messages);
    for (const call of step.toolCalls) {
      let content = 'Noted.';
      try {
        notes.push(JSON.parse(call.arguments).note.trim());
      } catch {
        content = 'Call remember with {"note": "…"}.';
      }
      messages.push({ role: 'tool', tool_call_id: call.id, content });
    }
  }
  throw new Error(`The model did not finish in ${MAX_STEPS} steps.`);
});
console.log(`Read the answer with: presentctl replay ${person.name}`);
