import { Graph, layout } from '@dagrejs/dagre';

export interface Size {
  width: number;
  height: number;
}

export interface Position {
  x: number;
  y: number;
}

/** A rectangle by its centre. */
export type Box = Position & Size;

/** An edge between nodes, by their indexes. No two join the same nodes in the same direction. */
export interface Edge {
  from: number;
  to: number;
  label?: Size;
}

interface GraphLayout extends Size {
  nodes: Box[];
  /** Each route is a start, then three points for each cubic curve. */
  edges: { route: Position[]; label?: Box }[];
}

export interface Layout extends GraphLayout {
  /** How far from the left the graph begins. */
  start: number;
}

/** The `x` at which an edge meets each of its nodes. */
interface Ports {
  from: number;
  to: number;
}

/** How far a loop stands out from its node. */
const loopReach = 26;
const margin = 2;
const gap = 22;

const turn = <T extends Size>(size: T): T => ({ ...size, width: size.height, height: size.width });
const mirror = <T extends Position>(position: T): T => ({
  ...position,
  x: position.y,
  y: position.x,
});

/** Lays a graph out in a direction. Nodes without edges go below it, in rows no wider than `room`. */
export function layOut(
  direction: 'across' | 'down',
  nodes: Size[],
  edges: Edge[],
  room: number,
): Layout {
  const joined = [...nodes.keys()].filter((i) =>
    edges.some(({ from, to }) => from === i || to === i),
  );
  const graph = (direction === 'across' ? layOutAcross : layOutDown)(
    joined.map((i) => nodes[i]),
    edges.map((edge) => ({
      ...edge,
      from: joined.indexOf(edge.from),
      to: joined.indexOf(edge.to),
    })),
  );
  let { width, height } = graph;
  let next = { x: margin, y: height > 0 ? height + gap : margin };
  const boxes = nodes.map((size, i) => {
    if (joined.includes(i)) return graph.nodes[joined.indexOf(i)];
    if (next.x > margin && next.x + size.width + margin > room)
      next = { x: margin, y: height + gap / 2 };
    const box = { ...size, x: next.x + size.width / 2, y: next.y + size.height / 2 };
    width = Math.max(width, next.x + size.width + margin);
    height = Math.max(height, next.y + size.height + margin);
    next.x += size.width + gap / 2;
    return box;
  });
  const top = [...graph.nodes].sort((a, b) => a.y - b.y).at(0);
  return {
    width,
    height,
    nodes: boxes,
    edges: graph.edges,
    start: direction === 'down' && top ? top.x : 0,
  };
}

function layOutAcross(nodes: Size[], edges: Edge[]): GraphLayout {
  const turned = edges.map((edge) => ({ ...edge, label: edge.label && turn(edge.label) }));
  const down = layOutDown(nodes.map(turn), turned);
  return {
    ...turn(down),
    nodes: down.nodes.map((box) => mirror(turn(box))),
    edges: down.edges.map(({ route, label }) => ({
      route: route.map(mirror),
      label: label && mirror(turn(label)),
    })),
  };
}

/**
 * Lays a graph out from top to bottom. dagre puts nodes and labels in rows, and leaves each edge a
 * lane through every row. An edge runs straight in its lane and bends only between rows, so it
 * crosses no node and no label.
 */
function layOutDown(nodes: Size[], edges: Edge[]): GraphLayout {
  if (nodes.length === 0) return { width: 0, height: 0, nodes: [], edges: [] };
  const graph = new Graph();
  graph.setGraph({
    nodesep: gap,
    edgesep: 14,
    ranksep: Math.max(52, 4 * edges.length),
    marginx: margin,
    marginy: margin,
  });
  // dagre draws loops badly, so a node's place includes the room for its loop.
  nodes.forEach(({ width, height }, i) => {
    const loop = edges.find(({ from, to }) => from === i && to === i);
    const beside = loop ? loopReach + (loop.label ? loop.label.width + 4 : 0) : 0;
    // The same room on the other side keeps a chain straight, where that costs little.
    const before = beside <= 56 ? beside : 0;
    graph.setNode(`n${i}`, {
      width: before + width + beside,
      height: Math.max(height, loop?.label?.height ?? 0),
      before,
    });
  });
  for (const { from, to, label } of edges) {
    if (from !== to)
      graph.setEdge(`n${from}`, `n${to}`, { width: 0, height: 0, ...label, labelpos: 'c' });
  }
  layout(graph);

  const places = nodes.map((_, i) => graph.node(`n${i}`) as Box & { before: number });
  const boxes = nodes.map((size, i) => ({
    ...size,
    x: places[i].x - (places[i].width - size.width) / 2 + places[i].before,
    y: places[i].y,
  }));
  const lanes = edges.map(({ from, to }): Position[] =>
    from === to ? [] : graph.edge(`n${from}`, `n${to}`).points.slice(1, -1),
  );
  const labels = edges.map(({ from, to, label }): Box | undefined => {
    if (!label) return undefined;
    const { x, y, width } = boxes[from];
    const centre =
      from === to
        ? { x: x + width / 2 + loopReach + 4 + label.width / 2, y }
        : graph.edge(`n${from}`, `n${to}`);
    return { ...label, x: centre.x, y: centre.y };
  });

  const captions = labels.filter((label) => label !== undefined);
  const filled = [...places, ...captions];
  const reach = (y: number) =>
    Math.max(
      0,
      ...filled.filter((box) => Math.abs(box.y - y) < 0.5).map(({ height }) => height / 2),
    );
  const ports = spreadPorts(boxes, edges, lanes);
  const routes = edges.map(({ from, to }, e) =>
    from === to
      ? loopRoute(boxes[from])
      : edgeRoute(boxes[from], boxes[to], ports[e], lanes[e], reach),
  );

  // dagre's own size counts room that stays empty, and leaves out lanes outside every node.
  const xs = [
    ...routes.flat().map(({ x }) => x),
    ...[...boxes, ...captions].flatMap(({ x, width }) => [x - width / 2, x + width / 2]),
  ];
  const shift = margin - Math.min(...xs);
  const moved = <T extends Position>(position: T): T => ({ ...position, x: position.x + shift });
  return {
    width: Math.max(...xs) + shift + margin,
    height: Math.max(...filled.map(({ y, height }) => y + height / 2)) + margin,
    nodes: boxes.map(moved),
    edges: routes.map((route, e) => ({
      route: route.map(moved),
      label: labels[e] && moved(labels[e]),
    })),
  };
}

/** Where each edge meets its nodes: in line with its lane if it can be, and in the lanes' order. */
function spreadPorts(boxes: Box[], edges: Edge[], lanes: Position[][]): Ports[] {
  const ports = edges.map(() => ({ from: 0, to: 0 }));
  const ends = lanes.flatMap((lane, e) =>
    lane.length === 0
      ? []
      : [
          { e, end: 'from' as const, next: lane[0] },
          { e, end: 'to' as const, next: lane[lane.length - 1] },
        ],
  );
  boxes.forEach((box, node) => {
    for (const below of [false, true]) {
      const side = ends.filter(
        ({ e, end, next }) => edges[e][end] === node && next.y > box.y === below,
      );
      const half = box.width / 2 - 10;
      const pitch = Math.min(12, (2 * half) / Math.max(1, side.length - 1));
      let least = box.x - half;
      side.sort((a, b) => a.next.x - b.next.x);
      side.forEach(({ e, end, next }, i) => {
        const wanted = side.length === 1 && Math.abs(next.x - box.x) > half ? box.x : next.x;
        ports[e][end] = Math.min(
          Math.max(wanted, least),
          box.x + half - pitch * (side.length - 1 - i),
        );
        least = ports[e][end] + pitch;
      });
    }
  });
  return ports;
}

/** `reach` gives how far the row at a height extends above and below its middle. */
function edgeRoute(
  start: Box,
  end: Box,
  ports: Ports,
  lane: Position[],
  reach: (y: number) => number,
): Position[] {
  const sign = Math.sign(end.y - start.y);
  const route = [{ x: ports.from, y: start.y + (sign * start.height) / 2 }];
  const curveTo = (x: number, y: number) => {
    const last = route[route.length - 1];
    route.push({ x: last.x, y: (last.y + y) / 2 }, { x, y: (last.y + y) / 2 }, { x, y });
  };
  curveTo(ports.from, start.y + sign * reach(start.y));
  // A lane through an empty row would only add a kink.
  for (const { x, y } of lane.filter((stop) => reach(stop.y) > 0)) {
    curveTo(x, y - sign * reach(y));
    curveTo(x, y + sign * reach(y));
  }
  // The last stretch is straight, for the arrowhead.
  curveTo(ports.to, end.y - sign * Math.max(reach(end.y), end.height / 2 + 8));
  curveTo(ports.to, end.y - (sign * end.height) / 2);
  return route;
}

function loopRoute({ x, y, width }: Box): Position[] {
  const leg = (down: number) =>
    [0, 0, 10, 10, loopReach + 4].map((out) => ({ x: x + width / 2 + out, y: y + down }));
  return [...leg(-9), ...leg(9).reverse()];
}
