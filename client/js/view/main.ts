/** The MCP Apps view: draws the result of one PresentResponse call in the host's chat. */
import { App, type McpUiHostContext } from '@modelcontextprotocol/ext-apps';
import { PresentResponse } from '@presentd/web/response';
import { type Shown, SHOWN_KEY } from '../src/mcp/shown.js';

const app = new App({ name: 'presentd', version: '1' });

function follow({ theme, locale }: McpUiHostContext = {}): void {
  if (theme) document.documentElement.style.colorScheme = theme;
  if (locale) document.documentElement.lang = locale;
}

// The frame's sandbox opens no tab, so every link goes to the host.
function openThroughHost(event: MouseEvent): void {
  const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
  if (!link?.href || event.button > 1) return;
  event.preventDefault();
  event.stopPropagation();
  void app.openLink({ url: link.href });
}

// The tool's input is never drawn: only its result has been validated.
app.addEventListener('toolresult', ({ _meta }) => {
  const shown = _meta?.[SHOWN_KEY] as Shown | undefined;
  if (!shown) return;
  const { responseJson: response, blockMarkdown, holdImages } = shown;
  document
    .querySelector('main')!
    .replaceChildren(Object.assign(new PresentResponse(), { response, blockMarkdown, holdImages }));
});
app.addEventListener('hostcontextchanged', follow);
addEventListener('click', openThroughHost, true);
addEventListener('auxclick', openThroughHost, true);
void app.connect().then(() => follow(app.getHostContext()));
