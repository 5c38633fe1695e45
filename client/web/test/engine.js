// A real daemon, with an engine's ways of writing to it.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { PassThrough } from 'node:stream';
import { connect, Kind, Outcome, Role } from '@presentd/sdk';
import { Daemon } from '../../js/test/daemon.js';

export class Engine extends Daemon {
  async start() {
    await super.start();
    this.api = await connect({ dataDir: this.dataDir });
    return this;
  }

  /** A CreateTokenResponse for a reader of `resource`, or else of everything. */
  reader(resource, more = {}) {
    const reach = resource
      ? { case: 'resource', value: resource }
      : { case: 'wholeOwner', value: true };
    return this.api.admin.createToken({ role: Role.READER, reach, fullView: true, ...more });
  }

  /** Starts a turn of the Session `session`. */
  async turn(session, userText, more = {}) {
    const turn = new Turn(this, `${session}/turns/${randomUUID().slice(0, 8)}`);
    await this.api.sessions.startTurn({ turn: turn.name, userText, ...more });
    return turn;
  }

  /** A completed turn with a plain answer. */
  async exchange(session, question, answer) {
    const turn = await this.turn(session, question);
    await turn.say(answer);
    await turn.end();
    return turn;
  }

  /** A completed episode with these replies. */
  async episode(episode, inputText, replies) {
    const { leaseToken } = await this.api.persons.startEpisode({ episode, worker: 'w', inputText });
    for (const [index, reply] of replies.entries()) {
      const kind =
        index === replies.length - 1
          ? { case: 'nullValue', value: 0 }
          : { case: 'boolValue', value: true };
      await this.api.persons.propose({
        episode,
        leaseToken,
        requestId: `${index}`,
        reply,
        next: { kind },
      });
    }
  }
}

class Turn {
  constructor(daemon, name) {
    Object.assign(this, { daemon, name });
  }

  #call(method, request) {
    return this.daemon.api.sessions[method]({
      turn: this.name,
      requestId: randomUUID(),
      ...request,
    });
  }

  say(text, more = {}) {
    return this.#call('appendText', { kind: Kind.ANSWER, text, ...more });
  }

  async publish(response, more = {}) {
    const content = { case: 'argumentsJson', value: JSON.stringify(response) };
    const reply = await this.#call('publish', { callId: randomUUID(), content, ...more });
    assert.deepEqual(reply.violations, []);
  }

  data(text, dataJson) {
    return this.#call('appendData', { text, dataJson });
  }

  /** Messages of the Conversational Analytics API, each given as its `systemMessage`. */
  analytics(...messages) {
    return this.messages(JSON.stringify(messages.map((systemMessage) => ({ systemMessage }))));
  }

  messages(messagesJson) {
    return this.#call('appendAnalytics', { messagesJson });
  }

  end(outcome = Outcome.COMPLETED, reason = '') {
    return this.#call('endTurn', { outcome, reason });
  }

  /** A model call. Its text is the draft `text`, and its arguments are the draft `call`. */
  async model() {
    const { preview } = this.daemon.api;
    const stages = [{ id: 'chat', toolIds: ['PresentResponse'], preview: 'text_and_tools' }];
    const declarationsJson = JSON.stringify({
      stages,
      tools: [{ id: 'PresentResponse', preview: true }],
    });
    const { rulesJson } = await preview.compileRules({ declarationsJson });
    const requests = new PassThrough({ objectMode: true });
    const send = (name, value) => void requests.write({ event: { case: name, value } });
    send('start', { rulesJson, stageId: 'chat', run: this.name });
    let ended;
    const read = async () => {
      for await (const { callEnded } of preview.stream(requests)) if (callEnded) ended();
    };
    // The stream lasts until its daemon is killed.
    read().catch(() => undefined);
    let name = 'PresentResponse';
    return {
      text: (piece) => send('text', piece),
      arguments: (piece) => {
        send('tool', { callId: 'call', name, arguments: piece });
        name = '';
      },
      end: (failed = false) =>
        new Promise((resolve) => {
          ended = resolve;
          send('end', { failed });
        }),
    };
  }
}
