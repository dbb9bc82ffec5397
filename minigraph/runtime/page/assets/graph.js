// The graph by scope: boxes that open in place, and a panel about the chosen one.

const BOX = { height: 44, heading: 32, padding: 16, longestLabel: 36 };
const FIRST_SIGHT = 22;
const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, font) {
  ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

function shortened(text) {
  const half = BOX.longestLabel / 2;
  return text.length > BOX.longestLabel ? `${text.slice(0, half - 1)}…${text.slice(-half)}` : text;
}

/** A colouring gives each box its shares of colours, and has a legend. */
function byCategory(ops, categoryOf, otherwise) {
  const names = [...new Set(ops.map(categoryOf))].filter(Boolean).sort();
  const colours = new Map(names.map((name, i) => [name, PALETTE[i % PALETTE.length]]));
  return {
    legend: [...colours, ...(ops.every(categoryOf) ? [] : [[otherwise, NEUTRAL]])],
    shares(box) {
      const counts = new Map();
      const counted = box.op ? [box.op] : box.ops.filter((op) => op.box.op === op);
      for (const op of counted) entry(counts, colours.get(categoryOf(op)) ?? NEUTRAL, () => ({ n: 0 })).n++;
      return [...counts].map(([colour, { n }]) => [colour, n / counted.length]).sort((a, b) => b[1] - a[1]);
    },
  };
}

function byTime(total) {
  const legend = [["over 20%", "#dc3a45", 0.2], ["over 5%", "#f08a3c", 0.05], ["over 1%", "#d9b92f", 0.01], ["less", NEUTRAL, -1]];
  return { legend, shares: (box) => [[legend.find((each) => timeOf(box) / total > each[2])[1], 1]] };
}

function splitOf(op) {
  const axes = [...op.sharding.matchAll(/@(\w+)/g)].map((match) => match[1]);
  return axes.length ? `split along ${axes.sort().join(" and ")}` : "";
}

const timeOf = (box) => sum(box.ops, (op) => op.nanoseconds);

class GraphView {
  constructor(step, go) {
    Object.assign(this, { step, go, root: scopeTree(step.ops), camera: { x: 0, y: 0, zoom: 1 } });
    const colourings = {};
    if (step.ops.some((op) => op.sharding)) colourings.Sharding = byCategory(step.ops, splitOf, "not split");
    colourings.Device = byCategory(step.ops, (op) => op.device, "fed");
    if (step.nanoseconds) colourings.Time = byTime(step.nanoseconds);
    this.scene = svg("g");
    const arrow = (id) =>
      svg("marker", { id, viewBox: "0 0 6 6", refY: 3, markerWidth: 6.5, markerHeight: 6.5, markerUnits: "userSpaceOnUse", orient: "auto" },
        svg("path", { d: "M0,0L6,3L0,6z" }));
    this.canvas = svg("svg", { class: "canvas" }, svg("defs", {}, arrow("arrow"), arrow("lit-arrow")), this.scene);
    this.legend = html("div.legend.floating");
    this.panel = html("aside.panel");
    const recolour = (name) => {
      this.colouring = colourings[name];
      this.legend.replaceChildren(...this.colouring.legend.map(([label, colour]) => html("span", {}, swatch(colour), label)));
      this.draw();
    };
    const search = html("input", { type: "search", placeholder: "Find an op by name or type", oninput: () => this.find(search.value) });
    const tools = html("div.tools", {}, search,
      html("span.note", {}, "Colour by"), choice(Object.keys(colourings), recolour), html("span.gap"),
      html("button", { onclick: () => this.closeAll() }, "Close all"), html("button", { onclick: () => this.fit(0.05) }, "Fit"));
    this.node = html("div.split", {}, html("div.column", {}, tools, html("div.stage", {}, this.canvas, this.legend)), this.panel);
    this.listen();
    this.openWhileReadable();
    recolour(Object.keys(colourings)[0]);
    this.select(this.root);
  }

  show(op) {
    if (!this.wasShown) this.fit(0.75);
    this.wasShown = true;
    if (op) this.reveal(op.box, op);
  }

  openWhileReadable() {
    const closed = this.root.children.filter((box) => !box.op);
    let count = this.root.children.length;
    if (count + sum(closed, (box) => box.children.length) <= FIRST_SIGHT) for (const box of closed) box.isOpen = true;
  }

  closeAll() {
    const close = (box) => box.children.forEach((child) => close(Object.assign(child, { isOpen: false })));
    close(this.root);
    this.select(this.root);
    this.fit(0.75);
  }

  measure(box) {
    const time = this.step.nanoseconds && timeOf(box) ? duration(timeOf(box)) : "";
    const shape = (box.op && splitOf(box.op) ? box.op.sharding : box.op?.outputs[0])?.match(/\[.+\]/)?.[0];
    box.caption = shortened((box.op ? [box.op.type, shape] : [plural(box.ops.length, "op"), time]).filter(Boolean).join(box.op ? " " : " · "));
    const [label, caption] = [textWidth(shortened(box.label), "600 13px"), textWidth(box.caption, "11px")];
    if (!box.isOpen) return Object.assign(box, { width: Math.max(label + (box.op ? 0 : 16), caption, 50) + 26, height: BOX.height });
    box.children.forEach((child) => this.measure(child));
    box.inner = layOut(box.children, [...box.edges.values()]);
    box.width = Math.max(box.inner.width, label + caption + 40) + 2 * BOX.padding;
    box.height = box.inner.height + BOX.heading + 2 * BOX.padding;
  }

  draw() {
    this.measure(this.root);
    Object.assign(this.root, { left: 0, top: -BOX.heading, height: this.root.height - BOX.heading });
    this.scene.replaceChildren(...this.contents(this.root), ...this.neighbours());
    // Edges pass behind the boxes that have text in the middle.
    this.scene.append(...this.scene.querySelectorAll(".box:not(.open)"));
  }

  contents(box) {
    const [left, top] = [box.left + (box.width - box.inner.width) / 2, box.top + BOX.heading + BOX.padding];
    const isLit = (edge) => !this.chosen?.op && (edge.from === this.chosen || edge.to === this.chosen);
    const edges = [...box.edges.values()].sort((a, b) => isLit(a) - isLit(b)).map((edge) => {
      const tensors = [...edge.tensors].slice(0, 8).map(([name, type]) => `${name}  ${type}`);
      const d = pathThrough(edge.points.map(([x, y]) => [left + x, top + y]));
      const width = Math.min(1.2 + Math.log2(edge.tensors.size || 1) / 2, 3.2);
      return svg("path", { d, class: `edge ${tensors.length ? "" : "control"} ${isLit(edge) ? "lit" : ""}`, "stroke-width": width },
        svg("title", {}, [plural(edge.tensors.size, "tensor"), ...tensors].join("\n")));
    });
    return [...edges, ...box.children.flatMap((child) => this.shapes(Object.assign(child, { left: left + child.x, top: top + child.y })))];
  }

  shapes(box) {
    const { width, height, op, isOpen } = box;
    const shares = this.colouring.shares(box);
    let x = 8;
    const stripe = shares.map(([fill, share]) => {
      x += share * (width - 16);
      return svg("rect", { x: x - share * (width - 16), y: height - 6, width: share * (width - 16), height: 3, fill });
    });
    const kind = op ? `op ${op.role}` : isOpen ? "open" : "scope";
    const click = (event) => (event.stopPropagation(), this.wasDragged || this.press(box));
    const properties = { class: `box ${kind} ${box === this.chosen ? "chosen" : ""}`, style: `--colour:${shares[0][0]}` };
    const shape = svg("g", { ...properties, transform: `translate(${box.left},${box.top})`, "data-path": box.path, onclick: click },
      svg("title", {}, box.path),
      !op && !isOpen && svg("rect", { class: "body", x: 3, y: 3, width, height, rx: 7 }),
      svg("rect", { class: "body", width, height, rx: op?.role ? 16 : 7 }),
      !op && !isOpen && stripe,
      svg("text", { class: "label", x: 13, y: isOpen ? 21 : op ? 19 : 17 }, shortened(box.label)),
      svg("text", isOpen ? { class: "caption", x: width - 30, y: 21, "text-anchor": "end" } : { class: "caption", x: 13, y: op ? 34 : 31 }, box.caption),
      !op && svg("text", { class: "sign", x: width - 19, y: isOpen ? 21 : 18 }, isOpen ? "−" : "+"));
    return [shape, ...(isOpen ? this.contents(box) : [])];
  }

  /** Edges end at the border of a scope, but those of the chosen op are drawn all the way. */
  neighbours() {
    const op = this.chosen?.op;
    if (!op) return [];
    const visible = (box) => (box.parent ? ((outer) => (outer.isOpen ? box : outer))(visible(box.parent)) : box);
    const own = visible(op.box);
    const ends = (ops) => [...new Set(ops.map((each) => visible(each.box)))].filter((box) => box !== own);
    const join = (from, to) => {
      const [edge, isDown] = [from.parent.edges.get(`${from.index} ${to.index}`), from.top < to.top];
      const [dx, dy] = [from.left - from.x, from.top - from.y];
      const points = from.parent === to.parent && edge
        ? edge.points.map(([x, y]) => [x + dx, y + dy])
        : [[from.left + from.width / 2, from.top + isDown * from.height], [to.left + to.width / 2, to.top + !isDown * to.height]];
      return svg("path", { class: "edge lit", "stroke-width": 1.6, d: pathThrough(points) });
    };
    const sources = op.sources.map((each) => each.source).filter((source) => hostOf(source) === source);
    return [...ends(sources).map((box) => join(box, own)), ...ends(op.consumers).map((box) => join(own, box))];
  }

  press(box) {
    const [x, y, { zoom }] = [box.left + box.width / 2, box.top, this.camera];
    box.isOpen = !box.op && !box.isOpen;
    this.select(box);
    this.move(this.camera.x + (x - box.left - box.width / 2) * zoom, this.camera.y + (y - box.top) * zoom, zoom);
    const stage = this.canvas.getBoundingClientRect();
    const isCut = this.camera.y + (box.top + box.height) * zoom > stage.height || box.width * zoom > stage.width;
    if (box.isOpen && isCut) this.fit(0.85, box);
  }

  select(box, op = box.op) {
    this.chosen = box;
    this.draw();
    this.panel.replaceChildren(...(op ? this.aboutOp(op) : this.aboutScope(box)).filter(Boolean));
    this.panel.scrollTop = 0;
  }

  reveal(box, op) {
    for (let outer = box.parent; outer; outer = outer.parent) outer.isOpen = true;
    this.select(box, op);
    const stage = this.canvas.getBoundingClientRect();
    this.move(stage.width / 2 - box.left - box.width / 2, stage.height / 2 - box.top, 1);
  }

  /** Shows all of a box, or its top if that would take a zoom below `least`. */
  fit(least, box = this.root) {
    const stage = this.canvas.getBoundingClientRect();
    const zoom = clamp(Math.min(stage.width / (box.width + 40), stage.height / (box.height + 20)), least, 1.15);
    const top = Math.max((stage.height - box.height * zoom) / 2, 12);
    this.move(stage.width / 2 - (box.left + box.width / 2) * zoom, top - Math.max(box.top, 0) * zoom, zoom);
  }

  move(x, y, zoom) {
    this.camera = { x, y, zoom };
    this.scene.setAttribute("transform", `translate(${x},${y}) scale(${zoom})`);
  }

  listen() {
    this.canvas.onclick = () => this.wasDragged || this.select(this.root);
    this.canvas.onpointerdown = (down) => {
      const { x, y, zoom } = this.camera;
      this.wasDragged = false;
      window.onpointerup = () => (window.onpointermove = null);
      window.onpointermove = (event) => {
        const [dx, dy] = [event.clientX - down.clientX, event.clientY - down.clientY];
        if ((this.wasDragged ||= Math.hypot(dx, dy) > 4)) this.move(x + dx, y + dy, zoom);
      };
    };
    this.canvas.onwheel = (event) => {
      event.preventDefault();
      const [{ x, y, zoom }, stage] = [this.camera, this.canvas.getBoundingClientRect()];
      if (!event.ctrlKey && !event.metaKey) return this.move(x - event.deltaX, y - event.deltaY, zoom);
      const factor = clamp(zoom * Math.exp(-clamp(event.deltaY, -25, 25) / 100), 0.05, 3) / zoom;
      const [atX, atY] = [event.clientX - stage.left, event.clientY - stage.top];
      this.move(atX + (x - atX) * factor, atY + (y - atY) * factor, zoom * factor);
    };
  }

  opLink(op, text = op.name, detail = op.type) {
    return html("div.item", {}, link(text, () => this.reveal(op.box, op)), html("span.note", {}, detail));
  }

  find(query) {
    const wanted = query.trim().toLowerCase();
    if (!wanted) return this.select(this.chosen);
    const found = this.step.ops.filter((op) => `${op.name} ${op.type}`.toLowerCase().includes(wanted));
    found.sort((a, b) => (b.name.toLowerCase() === wanted) - (a.name.toLowerCase() === wanted));
    this.panel.replaceChildren(section(`${plural(found.length, "op")} found`, some(found, (op) => this.opLink(op), 40)));
  }

  kernelLinks(ops) {
    const kernels = [...new Set(ops.flatMap((op) => op.kernels))].sort((a, b) => b.nanoseconds - a.nanoseconds);
    const item = (kernel) => html("div.item", {}, link(`#${kernel.index} ${kernel.ops[0] ?? ""}`, () => this.go("Kernels", kernel)),
      html("span.note", {}, kernel.kind, kernel.timing && ` · ${duration(kernel.nanoseconds)}`));
    return kernels.length > 0 && section(this.step.nanoseconds ? "Kernels, slowest first" : "Kernels", some(kernels, item, 6));
  }

  collectives(ops) {
    const names = new Set(ops.map((op) => op.name));
    const own = this.step.collectives.filter((each) => each.ops.some((name) => names.has(name)));
    const item = (each) => html("div.lines", {}, opLink(this.step, this.go, each.ops[0]),
      html("span.note", {}, `${each.kind} ${each.description} · ${bytes(each.bytes)}`));
    return own.length > 0 && section("Collectives", some(own, item, 4));
  }

  aboutOp(op) {
    const input = ({ source, tensor }) => this.opLink(source, tensor?.name ?? `^${source.name}`, source.value ?? tensor?.type ?? "control");
    return [
      html("h2", {}, op.name),
      facts([["Type", op.type], ["Outputs", op.outputs.join(", ")], ["Device", op.device], ["Sharding", op.sharding],
        ["In this step", op.role],
        ["Made for", op.origin !== op.name && op.origin]]),
      op.line && section("Defined at", html("code.source", {}, op.line)),
      op.sources.length > 0 && section("Inputs", some(op.sources, input)),
      op.consumers.length > 0 && section("Used by", some(op.consumers, (each) => this.opLink(each))),
      this.kernelLinks([op]) || (this.step.isCompiled && section("Kernels", note("It needs none: it became a view or a constant, or another op does its work."))),
      this.collectives([op]),
      op.attrs.length > 0 && section("Attributes", facts(op.attrs)),
    ];
  }

  aboutScope(box) {
    const counts = new Map();
    for (const op of box.ops) entry(counts, op.type, () => []).push(op);
    const types = [...counts].sort((a, b) => b[1].length - a[1].length);
    const type = ([name, ops]) => html("div.tally", {}, html("span", {}, name), bar(ops.length / types[0][1].length), number(ops.length));
    const [fed, fetched] = ["fed", "fetched"].map((role) => box.ops.filter((op) => op.role === role));
    const end = (op) => this.opLink(op, op.name, op.outputs[0] ?? op.type);
    const time = this.step.nanoseconds && `${duration(timeOf(box))}, ${percent(timeOf(box) / this.step.nanoseconds)} of the step`;
    return [
      html("h2", {}, box.path || "The whole step"),
      box.parent ? facts([["Ops", number(box.ops.length)], ["Time", time]])
        : note("Click a scope to open it, and an op to see its details. Drag or scroll to move; pinch or hold Ctrl to zoom."),
      fed.length > 0 && section("Feeds", some(fed, end, 6)),
      fetched.length > 0 && section("Fetches", some(fetched, end, 6)),
      this.kernelLinks(box.ops),
      this.collectives(box.ops),
      section("Ops by type", some(types, type, 10)),
    ];
  }
}
