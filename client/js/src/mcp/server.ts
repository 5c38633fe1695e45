/** The protocol's side of the MCP tool, and its view. */
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { ConnectError } from '@connectrpc/connect';
import {
  type CallToolResult,
  ProtocolError,
  ProtocolErrorCode,
  ResourceNotFoundError,
  Server,
  type Tool,
} from '@modelcontextprotocol/server';
import { TOOL_NAME } from '../models/model_call.js';
import type { Presented, Presenter } from './presenter.js';
import { SHOWN_KEY } from './shown.js';

const VIEW = { uri: 'ui://presentd/response.html', mimeType: 'text/html;profile=mcp-app' };
const MAP_PROVIDERS = ['https://www.openstreetmap.org', 'https://www.google.com'];
/** MCP has no id for a conversation. These are where VS Code, ChatGPT and Codex put theirs. */
const CONVERSATION_KEYS = ['vscode.conversationId', 'openai/session', 'threadId'];
const AWAIT_DAEMON_MS = 2000;

const messageOf = (error: unknown): string => ConnectError.from(error).rawMessage;
const textOf = (text: string): CallToolResult['content'] => [{ type: 'text', text }];

/** No `structuredContent`: some hosts would give the model that in place of the text. */
function resultOf(presented: Presented): CallToolResult {
  if (!presented.accepted) return { isError: true, content: textOf(presented.toolResultJson) };
  const { summary, link, turn, shown, toolResultJson } = presented;
  const { repairs } = JSON.parse(toolResultJson);
  // The host may draw nothing, and then the link is all that the user has.
  const where = link ? `at ${link}` : `with: presentctl replay ${turn}`;
  const lines = [
    summary,
    '',
    `The user can see the whole answer ${where}`,
    'Tell them so, and do not repeat its content.',
  ];
  if (repairs) lines.push(`Repairs: ${JSON.stringify(repairs)}`);
  return { content: textOf(lines.join('\n')), _meta: { [SHOWN_KEY]: shown } };
}

/** The low-level server, because the high-level one would refuse what the daemon can repair. */
export function createServer(presenter: Presenter, imageHosts: string[]): Server {
  const { version } = createRequire(import.meta.url)('../../../package.json');
  const server = new Server(
    { name: 'presentd', version },
    { capabilities: { tools: { listChanged: true }, resources: {} } },
  );
  let listed: string | undefined;
  let waiting: NodeJS.Timeout | undefined;

  /** Tells the host if the daemon has come, or its block types have changed. */
  async function checkTool(): Promise<void> {
    const { schemaJson } = await presenter.tool();
    clearInterval(waiting);
    if (listed === undefined || listed === schemaJson) return;
    listed = schemaJson;
    await server.sendToolListChanged();
  }

  async function definition(): Promise<Pick<Tool, 'description' | 'inputSchema'>> {
    try {
      const { description, schemaJson } = await presenter.tool();
      listed = schemaJson;
      return { description, inputSchema: JSON.parse(schemaJson) };
    } catch (error) {
      // A host drops a server whose list fails, so the tool stays, and says what is wrong.
      listed = '';
      clearInterval(waiting);
      waiting = setInterval(() => checkTool().catch(() => {}), AWAIT_DAEMON_MS).unref();
      const description = `Shows the user a structured answer, but cannot now: ${messageOf(error)}`;
      return { description, inputSchema: { type: 'object' } };
    }
  }

  server.setRequestHandler('tools/list', async () => ({
    tools: [
      {
        name: TOOL_NAME,
        title: 'Present a response',
        ...(await definition()),
        annotations: { destructiveHint: false, openWorldHint: false },
        _meta: { ui: { resourceUri: VIEW.uri, visibility: ['model'] } },
      },
    ],
  }));

  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    if (params.name !== TOOL_NAME) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `The only tool is ${TOOL_NAME}.`);
    }
    const conversation = CONVERSATION_KEYS.map((key) => params._meta?.[key]).find(
      (id) => typeof id === 'string',
    );
    try {
      await checkTool();
      const json = JSON.stringify(params.arguments ?? {});
      return resultOf(await presenter.present(json, conversation, mcpReq.signal));
    } catch (error) {
      return { isError: true, content: textOf(messageOf(error)) };
    }
  });

  const ui = {
    csp: {
      resourceDomains: imageHosts.map((host) => (host.includes('://') ? host : `https://${host}`)),
      frameDomains: MAP_PROVIDERS,
    },
    permissions: { clipboardWrite: {} },
    prefersBorder: true,
  };
  server.setRequestHandler('resources/list', () => ({
    resources: [{ ...VIEW, name: 'response', _meta: { ui } }],
  }));
  server.setRequestHandler('resources/templates/list', () => ({ resourceTemplates: [] }));
  server.setRequestHandler('resources/read', async ({ params }) => {
    if (params.uri !== VIEW.uri) throw new ResourceNotFoundError(params.uri);
    const text = await readFile(new URL('../../view.html', import.meta.url), 'utf8');
    return { contents: [{ ...VIEW, text, _meta: { ui } }] };
  });
  return server;
}
