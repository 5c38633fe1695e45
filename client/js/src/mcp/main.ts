/** presentd-mcp: PresentResponse for MCP hosts, over stdio. docs/mcp.md is the manual. */
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { Presenter, type Settings } from './presenter.js';
import { createServer } from './server.js';

const USAGE = `Usage: presentd-mcp [FLAG...]
Offers the PresentResponse tool to an MCP host, over standard input and output.

  --data-dir DIR       the daemon's folder; by default PRESENTD_DATA_DIR, or the daemon's default
  --address HOST:PORT  a daemon over TCP instead; by default PRESENTD_ADDRESS
  --token-file FILE    the token for that address; by default that in PRESENTD_TOKEN
  --image-hosts HOSTS  hosts whose images load without a click, separated by commas
  --session ID         keeps every conversation in this one Session
  --viewer-url URL     where links lead; by default where the daemon says that its viewer is
`;

function readSettings(): Settings | undefined {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({
    options: {
      'data-dir': text,
      address: text,
      'token-file': text,
      'image-hosts': { ...text, multiple: true },
      session: text,
      'viewer-url': text,
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (values.help) return undefined;
  const { address, session, 'token-file': tokenFile, 'viewer-url': viewerUrl } = values;
  if (viewerUrl && !/^https?:\/\//.test(viewerUrl))
    throw new Error('--viewer-url must start with http:// or https://');
  return {
    connection: {
      address,
      dataDir: values['data-dir'],
      token: tokenFile
        ? () => readFileSync(tokenFile, 'utf8')
        : address && process.env.PRESENTD_TOKEN,
      // A person is waiting, and a host gives up on a tool that takes long.
      retryMs: 5000,
    },
    imageHosts: (values['image-hosts'] ?? [])
      .flatMap((list) => list.split(/[\s,]+/))
      .filter(Boolean),
    session,
    viewerUrl,
  };
}

try {
  const settings = readSettings();
  if (settings) {
    const presenter = new Presenter(settings);
    const onerror = (error: Error): void => console.error(`presentd-mcp: ${error.message}`);
    serveStdio(() => createServer(presenter, settings.imageHosts), { onerror });
  } else {
    process.stdout.write(USAGE);
  }
} catch (error) {
  process.stderr.write(`presentd-mcp: ${(error as Error).message}\n\n${USAGE}`);
  process.exitCode = 2;
}
