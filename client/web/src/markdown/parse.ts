import MarkdownIt, { type Env, type Token } from 'markdown-it';
import cjkFriendly from 'markdown-it-cjk-friendly';

/** A token with what it encloses. `type` has no `_open`. */
export interface Node {
  type: string;
  token: Token;
  children: Node[];
}

export function textOf(node: Node): string {
  return node.children.length > 0 ? node.children.map(textOf).join('') : node.token.content;
}

/** A top-level node, and the offset of its first line in the text. */
export interface Section {
  node: Node;
  start: number;
}

const maxNesting = 32;
const parser = new MarkdownIt({ html: false, linkify: true, maxNesting }).use(cjkFriendly);
// At its nesting limit the parser would drop the text, and tables with short rows make tokens
// without end. Near either, take each line as it stands.
parser.block.ruler.before('table', 'too_costly', (state, line) => {
  const affordable = state.tokens.length < 100_000 + 2 * state.src.length;
  if (state.level < maxNesting - 2 && affordable) return false;
  const token = state.push('text', '', 0);
  token.content = state.getLines(line, line + 1, state.blkIndent, true);
  token.map = [line, line + 1];
  state.line = line + 1;
  return true;
});
// The renderer decides what may be a link, and shows the rest as text.
parser.validateLink = () => true;
parser.normalizeLink = (url) => url;
parser.normalizeLinkText = (url) => url;
parser.linkify.set({ fuzzyEmail: false });
parser.linkify.add('//', null).add('www.', {
  validate(text, end, linkify) {
    const prefix = '//www.';
    const length = linkify.testSchemaAt(
      `http:${prefix}${text.slice(end, end + 2000)}`,
      'http:',
      'http:'.length,
    );
    return Math.max(0, length - prefix.length);
  },
  normalize(match) {
    match.url = `https://${match.url}`;
  },
});

/** The parser does not bound nested emphasis, and drawing recurses. */
const maxDepth = 64;

function nest(tokens: Token[]): Node[] {
  const top: Node[] = [];
  const open = [top];
  for (const token of tokens) {
    if (token.nesting < 0) {
      open.pop();
      continue;
    }
    const siblings = open[open.length - 1];
    const node = {
      type: token.type.replace(/_open$/, ''),
      token,
      children: nest(token.children ?? []),
    };
    const tooDeep = token.nesting > 0 && open.length > maxDepth;
    if (!tooDeep) siblings.push(node);
    if (token.nesting > 0) open.push(tooDeep ? siblings : node.children);
  }
  return top;
}

/** A Markdown text, parsed. Sections that more text cannot change keep their identity as it grows. */
export class MarkdownDocument {
  sections: Section[] = [];
  #text = '';
  #hasDefinitions = false;

  update(source: string): void {
    const text = source.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
    if (text === this.#text) return;
    // The last section may yet join the one before it, as the next item of a list does.
    const settled = this.sections.length - 2;
    const resumes =
      settled > 0 &&
      !this.#hasDefinitions &&
      text.startsWith(this.#text.slice(0, this.sections[settled + 1].start));
    this.#text = text;
    if (resumes) this.#parseFrom(settled, this.sections[settled].start);
    // A link definition reaches back to every section.
    if (!resumes || this.#hasDefinitions) this.#parseFrom(0, 0);
  }

  #parseFrom(section: number, offset: number): void {
    const env: Env = {};
    const nodes = nest(parser.parse(this.#text.slice(offset), env));
    this.#hasDefinitions = env.references !== undefined;
    let line = 0;
    let start = offset;
    const sections = nodes.map((node) => {
      for (; line < (node.token.map?.[0] ?? 0); line++) start = this.#text.indexOf('\n', start) + 1;
      return { node, start };
    });
    this.sections = this.sections.slice(0, section).concat(sections);
  }
}
