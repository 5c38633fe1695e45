/** The daemon's side of the MCP tool: each conversation is a Session, and each answer a turn. */
import { createHash, randomUUID } from 'node:crypto';
import { Code, ConnectError } from '@connectrpc/connect';
import type { ConnectOptions } from '../connection.js';
import { Dialect, Form, type GetToolResponse, Kind } from '../gen/index.js';
import { needsHold } from '../images.js';
import { connect, type Presentd, type SessionLog } from '../presentd.js';
import type { Shown } from './shown.js';

export interface Settings {
  connection: ConnectOptions;
  imageHosts: string[];
  session?: string;
  viewerUrl?: string;
}

export type Presented =
  | { accepted: false; toolResultJson: string }
  | {
      accepted: true;
      toolResultJson: string;
      summary: string;
      turn: string;
      link?: string;
      shown: Shown;
    };

/** Fits the daemon's 1 KiB, and a list of Sessions. */
const MAX_TITLE_CHARACTERS = 120;
/** For calls that a result can do without. A host that tires of waiting has the model call again. */
const BRIEFLY = { timeoutMs: 5000 };

export class Presenter {
  /** For a host that does not name its conversations, this process is one. */
  readonly #ownConversation = randomUUID();

  constructor(private readonly settings: Settings) {}

  tool(): Promise<GetToolResponse> {
    return this.#withDaemon((presentd) =>
      presentd.content.getTool({ dialect: Dialect.JSON_SCHEMA }),
    );
  }

  /** A refusal leaves nothing behind, not even a turn. */
  present(
    argumentsJson: string,
    conversation: string | undefined,
    signal: AbortSignal,
  ): Promise<Presented> {
    return this.#withDaemon(async (presentd) => {
      const verdict = await presentd.content.validate({
        content: { case: 'argumentsJson', value: argumentsJson },
      });
      const { accepted, canonicalJson, toolResultJson } = verdict;
      if (!accepted) return { accepted, toolResultJson };

      const base = this.settings.viewerUrl ?? (await viewerOf(presentd));
      const holdImages = needsHold(canonicalJson, this.settings.imageHosts);
      const session = presentd.session(this.#sessionOf(conversation));
      const turn = await store(session, canonicalJson, holdImages, signal);
      // From here nothing may fail the call, or the model would give its answer twice.
      const { title, summary } = JSON.parse(canonicalJson);
      const [blockMarkdown] = await Promise.all([
        blockMarkdownOf(presentd, turn).catch(() => ({})),
        entitle(presentd, session.name, title || summary).catch(() => {}),
      ]);
      const link = base ? `${base.replace(/\/+$/, '')}/#/${turn}` : undefined;
      const shown = { responseJson: canonicalJson, blockMarkdown, holdImages };
      return { accepted, toolResultJson, summary, turn, link, shown };
    });
  }

  #sessionOf(conversation = this.#ownConversation as string): string {
    const digest = createHash('sha256').update(conversation).digest('hex');
    return this.settings.session ?? `mcp-${digest.slice(0, 16)}`;
  }

  /** A connection for each call, so that a daemon that is not there is reported at once. */
  async #withDaemon<T>(use: (presentd: Presentd) => Promise<T>): Promise<T> {
    const presentd = await connect(this.settings.connection);
    return use(presentd).finally(presentd.close);
  }
}

/** Gives the turn's name once the answer is stored, even if the turn could not then be ended. */
async function store(
  session: SessionLog,
  json: string,
  holdImages: boolean,
  signal: AbortSignal,
): Promise<string> {
  let stored = '';
  try {
    await session.turn({ signal }, async (turn) => {
      if (!(await turn.publish(json, { holdImages })).accepted)
        throw new Error('the block types changed during the call; call again');
      stored = turn.name;
    });
  } catch (error) {
    if (!stored) throw error;
  }
  return stored;
}

async function blockMarkdownOf(presentd: Presentd, turn: string): Promise<Shown['blockMarkdown']> {
  const { entries } = await presentd.replay.listEntries({ parent: turn, form: Form.JSON }, BRIEFLY);
  return entries.find(({ kind }) => kind === Kind.RESPONSE)?.blockMarkdown ?? {};
}

/** Only an administrator is told. */
async function viewerOf(presentd: Presentd): Promise<string | undefined> {
  try {
    return (await presentd.admin.getStatus({})).viewerUrl;
  } catch (error) {
    if (ConnectError.from(error).code === Code.PermissionDenied) return undefined;
    throw error;
  }
}

/** The user's words never reach an MCP server, so the first answer names the Session. */
async function entitle(presentd: Presentd, name: string, text: string): Promise<void> {
  if ((await presentd.sessions.getSession({ name }, BRIEFLY)).session?.title) return;
  const title = [...text.trim().split('\n', 1)[0]].slice(0, MAX_TITLE_CHARACTERS).join('');
  await presentd.sessions.updateSession({ name, title }, BRIEFLY);
}
