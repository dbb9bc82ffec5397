// Lays out the children of one box in rows, so that edges run downward and seldom cross.

const GAP = { row: 30, box: 18, lane: 9 };
const MOST_IN_A_ROW = 6;

/** Sets `x` and `y` of each child and `points` of each edge. Returns the size of it all. */
function layOut(children, edges) {
  const nodes = children.map((box) => ({ box, width: box.width, height: box.height, above: [], below: [] }));
  const order = topological(nodes, edges);
  const links = edges.map((edge) => {
    const ends = [nodes[edge.from.index], nodes[edge.to.index]];
    const isUpward = ends[0].order > ends[1].order;
    return { edge, isUpward, top: ends[+isUpward], bottom: ends[+!isUpward] };
  });
  const rows = assignRows(order, links);
  const bundles = addLanes(rows, links);
  untangle(rows);
  spread(rows);
  straighten(rows, bundles);

  const all = rows.flat();
  const left = Math.min(...all.map((node) => node.centre - node.width / 2));
  let y = 0;
  for (const row of rows) {
    const height = greatest(row, (node) => node.height);
    for (const node of row) Object.assign(node, { centre: node.centre - left, y, rowEnd: y + height });
    y += height + GAP.row;
  }
  for (const node of nodes) Object.assign(node.box, { x: node.centre - node.width / 2, y: node.y });
  route(nodes, links);
  return { width: greatest(all, (node) => node.centre + node.width / 2), height: y - GAP.row };
}

/** Scopes can depend on each other both ways. Then the one that runs earlier goes first. */
function topological(nodes, edges) {
  const order = [];
  const pending = new Set(nodes);
  while (pending.size) {
    const waiting = new Set(edges.filter((edge) => pending.has(nodes[edge.from.index])).map((edge) => edge.to));
    const next = [...pending].find((node) => !waiting.has(node.box)) ?? [...pending][0];
    next.order = order.push(next);
    pending.delete(next);
  }
  return order;
}

function assignRows(order, links) {
  const counts = [];
  const put = (node, row) => (counts[(node.row = row)] = (counts[row] ?? 0) + 1);
  for (const node of order) {
    let row = greatest(links, (link) => (link.bottom === node ? link.top.row + 1 : 0));
    while (counts[row] >= MOST_IN_A_ROW) row++;
    put(node, row);
  }
  // A variable, for one, belongs just above its first use.
  for (const node of [...order].reverse()) {
    const below = links.filter((link) => link.top === node).map((link) => link.bottom.row);
    if (below.length <= links.filter((link) => link.bottom === node).length) continue;
    let row = Math.min(...below) - 1;
    while (row > node.row && counts[row] >= MOST_IN_A_ROW) row--;
    counts[node.row]--;
    put(node, row);
  }
  const rows = counts.map((_, row) => order.filter((node) => node.row === row)).filter((row) => row.length);
  rows.forEach((members, row) => members.forEach((node) => (node.row = row)));
  return rows;
}

/** A long edge takes a lane in each row that it passes, shared with the other edges of its busier end. */
function addLanes(rows, links) {
  const long = links.filter((link) => link.bottom.row > link.top.row + 1);
  const bundles = new Map();
  for (const link of links) {
    const [leaving, arriving] = ["top", "bottom"].map((end) => long.filter((each) => each[end] === link[end]).length);
    const lanes = entry(bundles, leaving > arriving ? -link.top.order : link.bottom.order, () => new Map());
    link.chain = [link.top];
    for (let row = link.top.row + 1; row < link.bottom.row; row++) {
      const newLane = () => rows[row][rows[row].push({ width: 0, height: 0, above: [], below: [] }) - 1];
      link.chain.push(entry(lanes, row, newLane));
    }
    link.chain.push(link.bottom);
    link.chain.slice(1).forEach((node, i) => {
      if (node.above.includes(link.chain[i])) return;
      node.above.push(link.chain[i]);
      link.chain[i].below.push(node);
    });
  }
  return [...bundles.values()].map((lanes) => [...lanes].sort((a, b) => a[0] - b[0]));
}

function crossings(rows) {
  return sum(rows, (row) => {
    const pairs = row.flatMap((node) => node.below.map((next) => [node.slot, next.slot]));
    return sum(pairs, ([a, b]) => pairs.filter(([c, d]) => a < c && b > d).length);
  });
}

/** Sorts each row by where its neighbours are, down and up in turn, and keeps the best that it sees. */
function untangle(rows) {
  const count = (row) => row.forEach((node, i) => (node.slot = (i + 0.5) / row.length));
  rows.forEach(count);
  let best = { crossings: Infinity };
  for (let sweep = 0; sweep < 8; sweep++) {
    const side = sweep % 2 ? "below" : "above";
    for (const row of sweep % 2 ? [...rows].reverse() : rows) {
      for (const node of row) node.wish = node[side].length ? sum(node[side], (x) => x.slot) / node[side].length : node.slot;
      count(row.sort((a, b) => a.wish - b.wish));
    }
    const found = crossings(rows);
    if (found < best.crossings) best = { crossings: found, rows: rows.map((row) => [...row]) };
  }
  rows.splice(0, rows.length, ...best.rows);
}

/** A source, such as a variable, should not bend the line of what it joins. */
const isAside = (node) => !node.above.length && node.below.every((next) => next.above.some((other) => other.above.length));

/** Moves each node toward its neighbours. Lanes pull hardest on each other, which makes long edges straight. */
function spread(rows) {
  for (const row of rows) place(row, () => 0);
  for (let sweep = 0; sweep < 40; sweep++) {
    for (const row of sweep % 2 ? [...rows].reverse() : rows) {
      place(row, (node) => {
        const near = [...node.above, ...node.below];
        // Without it, parts that only long edges join would drift apart.
        const gravity = node.box ? 0.25 : 0;
        const pull = (other) => (node.box ? (other.box && !isAside(other) ? 4 : 0.001) : other.box ? 1 : 8);
        return sum(near, (other) => pull(other) * other.centre) / (sum(near, pull) + gravity);
      });
    }
  }
}

/** Puts as long a stretch of each bundle's lanes in one line as their neighbours leave room for. */
function straighten(rows, bundles) {
  for (const bundle of [...bundles, ...bundles, ...bundles, ...bundles]) {
    const stretches = [];
    for (const [row, lane] of bundle) {
      const [left, right] = [-1, 1].map((side) => rows[row][rows[row].indexOf(lane) + side]);
      const [low, high] = [left ? left.centre + distance(left, lane) : -Infinity, right ? right.centre - distance(lane, right) : Infinity];
      const last = stretches.at(-1);
      if (!last || low > last.high + 0.01 || high < last.low - 0.01) stretches.push({ low, high, lanes: [lane] });
      else Object.assign(last, { low: Math.max(low, last.low), high: Math.min(high, last.high) }).lanes.push(lane);
    }
    for (const { low, high, lanes } of stretches) {
      const centre = clamp(sum(lanes, (lane) => lane.centre) / lanes.length, low, high);
      for (const lane of lanes) lane.centre = centre;
    }
  }
}

const distance = (left, right) => (left.width + right.width) / 2 + (left.box || right.box ? GAP.box : GAP.lane);

/** The centres nearest to the wishes that keep the row's order and gaps: nodes that would collide move as one. */
function place(row, wishOf) {
  const groups = [];
  let offset = 0;
  row.forEach((node, i) => {
    if (i) offset += distance(row[i - 1], node);
    node.offset = offset;
    let group = { members: [node], weight: !node.box ? 0.001 : isAside(node) ? 0.03 : 1, start: wishOf(node) - offset };
    while (groups.length && groups.at(-1).start > group.start) {
      const both = [groups.pop(), group];
      const weight = sum(both, (each) => each.weight);
      group = { members: both.flatMap((each) => each.members), weight, start: sum(both, (each) => each.start * each.weight) / weight };
    }
    groups.push(group);
  });
  for (const { members, start } of groups) for (const node of members) node.centre = start + node.offset;
}

function route(nodes, links) {
  for (const node of nodes) for (const side of [node.above, node.below]) side.sort((a, b) => a.centre - b.centre);
  const port = (node, side, other) => {
    const aligned = side.findIndex((each) => Math.abs(each.centre - node.centre) < 12);
    const step = Math.min(16, (node.width / 2 - 8) / side.length);
    return node.centre + step * (side.indexOf(other) - (aligned < 0 ? (side.length - 1) / 2 : aligned));
  };
  for (const { edge, chain, top, bottom, isUpward } of links) {
    const start = port(top, top.below, chain[1]);
    const lanes = chain.slice(1, -1).flatMap((lane) => [[lane.centre, lane.y], [lane.centre, lane.rowEnd]]);
    const end = [port(bottom, bottom.above, chain.at(-2)), bottom.y];
    const points = [[start, top.y + top.height], ...(top.y + top.height < top.rowEnd ? [[start, top.rowEnd]] : []), ...lanes, end];
    edge.points = isUpward ? points.reverse() : points;
  }
}

/** A smooth path that is vertical at each point, and stops short to leave room for its arrowhead. */
function pathThrough(points) {
  const [x, y] = points.at(-1);
  const stops = [...points.slice(0, -1), [x, y - 6 * Math.sign(y - points.at(-2)[1])]];
  const curves = stops.slice(1).map(([x1, y1], i) => {
    const [x0, y0] = stops[i];
    return `C${x0},${(y0 + y1) / 2} ${x1},${(y0 + y1) / 2} ${x1},${y1}`;
  });
  return `M${stops[0]}${curves.join("")}`;
}
