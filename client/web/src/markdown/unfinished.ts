/**
 * Closes what the last line of a draft has left open, so that its marks do not flash by as text:
 * a code span, a link, bold and strikethrough.
 */
export function closeUnfinished(text: string): string {
  const start = text.lastIndexOf('\n') + 1;
  const before = text.slice(0, start);
  let line = text.slice(start);
  const fences = before.match(/^[ >]*(```|~~~)/gm)?.length ?? 0;
  if (fences % 2 === 1) return /^\s*(`+|~+)$/.test(line) ? before : text;
  if (/^[ >]*(```|~~~)/.test(line)) return text;
  // Alone on a line, these would make the line above a heading for a moment.
  if (/^\s*[-=]{1,2}\s*$/.test(line)) return before;

  const count = (mark: string, within: string) => within.split(mark).length - 1;
  if (count('`', line) % 2 === 1) line = line.endsWith('`') ? line.slice(0, -1) : `${line}\``;
  else line = line.replace(/(?<![*~])[*~]$/, '');
  // An empty destination would not look like a link.
  if (/\]\([^()\s]*$/.test(line.slice(-2000)))
    line = `${line.slice(0, line.lastIndexOf(']('))}](https://link)`;
  for (const mark of ['**', '~~']) {
    // A mark with a space on each side opens nothing.
    if (count(mark, line.replace(/`[^`]*`| [*~]+ /g, '')) % 2 === 0) continue;
    line = line.trimEnd();
    line = line.endsWith(mark) ? line.slice(0, -mark.length) : line + mark;
  }
  return before + line;
}
