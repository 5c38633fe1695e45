// Writes Markdown in which a model's text stays text.

/** A bare address would take in the backslash before a `<`, which could then start a tag. */
function unlinked(word: string): string {
  return word.includes('<') ? word.replace(/(?<=w)\.|:(?=\/\/)/gi, '\\$&') : word;
}

/** Text on one line, safe in a heading, a list item or a table cell. */
export function text(plain = ''): string {
  return plain
    .trim()
    .replace(/\s+/g, ' ')
    .replace(
      /[\\`*[\]<|~]|(?<![\p{L}\d])_|_(?![\p{L}\d])|&(?=#?\w+;)|(?<!\S)#(?!\w)|^>|^[-+=](?!\w)/gu,
      '\\$&',
    )
    .replace(/\S+/g, unlinked)
    .replace(/^(\d+)([.)])(?!\S)/, '$1\\$2');
}

/** Joins the pieces that are not empty. */
export function join(separator: string, pieces: (string | undefined)[]): string {
  return pieces.filter(Boolean).join(separator);
}

/** Text that keeps its line breaks and its paragraphs. */
export function paragraphs(plain = ''): string {
  const lines = (paragraph: string) => join('  \n', paragraph.split('\n').map(text));
  return join('\n\n', plain.split(/\n\s*\n/).map(lines));
}

export function strong(plain = ''): string {
  return plain.trim() && `**${text(plain)}**`;
}

export function heading(level: number, plain = ''): string {
  return plain.trim() && `${'#'.repeat(level)} ${text(plain)}`;
}

export function link(plain: string, url?: string): string {
  return url ? `[${text(plain)}](${url.replace(/[\\()|]|&(?=#?\w+;)/g, '\\$&')})` : text(plain);
}

/** Each item is Markdown. */
export function list(items: string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

export function table(head: string[], rows: string[][]): string {
  const row = (cells: string[]) => `| ${cells.map(text).join(' | ')} |`;
  return [row(head), `|${' --- |'.repeat(head.length)}`, ...rows.map(row)].join('\n');
}
