import { html, nothing } from 'lit';
import { defineLabels, type Locale } from '../ui/labels.js';
import { link, webUrl } from '../ui/link.js';
import { type Alignment, type Cell, table } from '../ui/table.js';
import './code.js';
import { type Node, textOf } from './parse.js';

const labels = defineLabels({
  en: { done: 'Done', toDo: 'Not done' },
  zh: { done: '已完成', toDo: '未完成' },
});

export interface Setting {
  locale: Locale;
  draft: boolean;
  /** The level, for a screen reader, of a heading in this section. */
  headingLevel: number;
  inLink?: boolean;
}

/** Draws a node. Text only ever becomes a text node, and nothing here loads. */
export function draw(node: Node, setting: Setting): unknown {
  const { token } = node;
  const inner = () => drawAll(node.children, setting);
  switch (node.type) {
    case 'inline':
      return inner();
    case 'paragraph':
      return token.hidden ? inner() : html`<p>${inner()}</p>`;
    case 'heading':
      if (!textOf(node)) return nothing;
      return html`<div
        class="heading ${token.tag}"
        role="heading"
        aria-level=${setting.headingLevel}
      >
        ${inner()}
      </div>`;
    case 'blockquote':
      return html`<blockquote>${inner()}</blockquote>`;
    case 'bullet_list':
      return html`<ul>
        ${inner()}
      </ul>`;
    case 'ordered_list': {
      const start = Number(token.attrGet('start') ?? 1);
      // The list makes room for its last number. Five digits stand for up to nine.
      const digits = Math.min(String(start + node.children.length - 1).length, 5);
      return html`<ol start=${start} data-digits=${digits}>
        ${inner()}
      </ol>`;
    }
    case 'list_item':
      return drawItem(node, setting);
    case 'fence':
    case 'code_block':
      return html`<present-code
        .code=${token.content.replace(/\n$/, '')}
        .language=${token.info.trim().split(/\s/)[0]}
      ></present-code>`;
    case 'table':
      return drawTable(node, setting);
    case 'hr':
      return html`<hr />`;
    case 'strong':
      return html`<strong>${inner()}</strong>`;
    case 'em':
      return html`<em>${inner()}</em>`;
    case 's':
      return html`<del>${inner()}</del>`;
    case 'code_inline':
      return html`<code>${token.content}</code>`;
    case 'softbreak':
    case 'hardbreak':
      return html`<br />`;
    case 'link':
    case 'image':
      return drawLink(node, setting);
    default:
      return token.content;
  }
}

function drawAll(nodes: Node[], setting: Setting): unknown[] {
  return nodes.map((node) => draw(node, setting));
}

/** An inline image is a link to the image. An address that is not on the web is text. */
function drawLink(node: Node, setting: Setting): unknown {
  const address = String(node.token.attrGet('href') ?? node.token.attrGet('src'));
  const text = textOf(node);
  const content = text.trim() ? drawAll(node.children, { ...setting, inLink: true }) : address;
  if (setting.inLink) return content;
  if (webUrl(address)) return link(setting.draft ? undefined : address, content, setting.locale);
  const saysAddress = !text.trim() || !address || address.endsWith(text);
  return saysAddress ? content : html`${content} <span class="muted">(${address})</span>`;
}

function drawItem(item: Node, setting: Setting): unknown {
  const [paragraph, ...rest] = item.children;
  const inline = paragraph?.type === 'paragraph' ? paragraph.children[0] : undefined;
  const box = /^\[([ xX])\]\s+/.exec(inline?.token.content ?? '');
  const [first, ...others] = inline?.children ?? [];
  if (!box || first.type !== 'text') return html`<li>${drawAll(item.children, setting)}</li>`;
  const done = box[1] !== ' ';
  const words = labels(setting.locale);
  const name = done ? words.done : words.toDo;
  const content = [
    first.token.content.slice(box[0].length),
    drawAll([...others, ...rest], setting),
  ];
  return html`<li class="task">
    <input type="checkbox" disabled .checked=${done} aria-label=${name} />${content}
  </li>`;
}

const alignments: Record<string, Alignment> = {
  'text-align:left': 'start',
  'text-align:center': 'center',
  'text-align:right': 'end',
};

function drawTable(node: Node, setting: Setting): unknown {
  const [head, ...rows] = node.children.flatMap((part) => part.children);
  const cells = (nodes: Node[]): Cell[] =>
    nodes.map((cell) => ({ text: textOf(cell), content: drawAll(cell.children, setting) }));
  // The parser pads a short row to the header's length, at no cost to the text.
  const written = ({ children }: Node) =>
    children.slice(0, children.findLastIndex((cell) => cell.children[0].token.content) + 1 || 1);
  return table(
    {
      head: cells(head.children),
      rows: rows.map(written).map(cells),
      alignments: head.children.map((cell) => alignments[cell.token.attrGet('style') ?? '']),
    },
    setting.locale,
  );
}
