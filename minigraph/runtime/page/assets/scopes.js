// The tree of name scopes. Each box knows the edges between its own children, and none has too many to read.

const MOST_CHILDREN = 30;
const RUNS = 8;

const newBox = (label, path, children = []) => ({ label, path, children });

/** A constant is shown with the op that uses it. */
const hostOf = (op) => (op.type === "Const" && !op.role && !op.control.length && op.consumers[0]) || op;

function scopeTree(ops) {
  const root = newBox("", "");
  const scopes = new Map();
  const shown = ops.filter((op) => hostOf(op) === op);
  const scopeOf = (parts) =>
    parts.reduce((parent, part) => {
      const path = `${parent.path}${part}/`;
      return entry(scopes, path, () => parent.children[parent.children.push(newBox(part, path)) - 1]);
    }, root);
  const parents = shown.map((op) => scopeOf(op.name.split("/").slice(0, -1)));
  shown.forEach((op, i) => {
    const own = scopes.get(`${op.name}/`);
    const label = op.name.slice(op.name.lastIndexOf("/") + 1);
    op.box = { ...newBox(own ? `(${label})` : label, op.name), op, ops: [] };
    (own ?? parents[i]).children.push(op.box);
  });
  for (const op of ops) (op.box = hostOf(op).box).ops.push(op);
  root.children = root.children.map(tidied);
  const tree = grouped(root);
  adopt(tree, null);
  connect(ops);
  return tree;
}

/** A scope with one member is that member. */
function tidied(box) {
  box.children = box.children.map(tidied);
  if (box.children.length !== 1) return box.op ? box : grouped(box);
  const [only] = box.children;
  return Object.assign(only, { label: `${box.label}/${only.label}` });
}

function gather(box) {
  box.ops = box.children.flatMap((child) => child.ops);
  return box;
}

/** Folds a crowd of children into runs of neighbours, but leaves in sight the large ones and a few feeds and fetches. */
function grouped(box) {
  gather(box);
  for (const child of box.children) child.position = sum(child.ops, (op) => op.index) / child.ops.length;
  box.children.sort((a, b) => a.position - b.position);
  while (box.children.length > MOST_CHILDREN) {
    const ends = box.children.filter((child) => child.op?.role).slice(0, 4);
    const stays = (child) => ends.includes(child) || child.ops.length * 16 > box.ops.length;
    const small = box.children.filter((child) => !stays(child));
    const levels = Math.ceil(Math.log(small.length / RUNS) / Math.log(MOST_CHILDREN));
    const length = Math.ceil((small.length / RUNS) ** (1 / levels));
    box.children = box.children.filter(stays);
    for (let start = 0; start < small.length; start += length) box.children.push(run(box, small.slice(start, start + length)));
    box.children.sort((a, b) => a.position - b.position);
  }
  return box;
}

function run(scope, members) {
  if (members.length === 1) return members[0];
  const ends = [members[0].ends?.[0] ?? members[0].label, members.at(-1).ends?.[1] ?? members.at(-1).label];
  const label = ends.join(" … ");
  return gather({ ...newBox(label, scope.path + label, members), ends, position: members[0].position });
}

function adopt(box, parent) {
  Object.assign(box, { parent, depth: parent ? parent.depth + 1 : 0, edges: new Map(), isOpen: !parent });
  box.children.forEach((child, index) => adopt(Object.assign(child, { index }), box));
}

/** Each edge belongs to the innermost box that holds both of its ends. */
function connect(ops) {
  for (const op of ops) {
    for (const { source, tensor } of op.sources) {
      let [from, to] = [source.box, op.box];
      if (from === to || hostOf(source) !== source) continue;
      while (from.parent !== to.parent) from.depth > to.depth ? (from = from.parent) : (to = to.parent);
      const edge = entry(from.parent.edges, `${from.index} ${to.index}`, () => ({ from, to, tensors: new Map() }));
      if (tensor) edge.tensors.set(tensor.name, tensor.type);
    }
  }
}
