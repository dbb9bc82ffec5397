// The memory plan: each buffer is a rectangle, as wide as it lives and as high as it is large.

const MARGIN = { left: 76, right: 24, top: 14, bottom: 40 };

/** Round numbers from `low` to `high`: powers of two for bytes, and otherwise ones, twos and fives. */
function ticks(low, high, isBinary) {
  const least = Math.max((high - low) / 8, 1);
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = isBinary ? 2 ** Math.ceil(Math.log2(least)) : [1, 2, 5, 10].find((n) => n * decade >= least) * decade;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

class MemoryView {
  constructor(step, go) {
    const { arena, varying, outside, buffers } = step.memory;
    Object.assign(this, { step, go, buffers, arena, size: arena + varying, length: step.kernels.length });
    const changes = new Array(this.length + 2).fill(0);
    const scopes = new Map();
    for (const buffer of buffers) {
      changes[buffer.first] += buffer.bytes;
      changes[buffer.last + 1] -= buffer.bytes;
      buffer.scope = buffer.op.split("/")[0].replace(/_?\d+$/, "");
      scopes.set(buffer.scope, (scopes.get(buffer.scope) ?? 0) + buffer.bytes * (buffer.last - buffer.first + 1));
    }
    let live = 0;
    this.live = changes.map((change) => (live += change));
    const leading = [...scopes].filter(([name]) => name).sort((a, b) => b[1] - a[1]).slice(0, PALETTE.length);
    this.colours = new Map(leading.map(([name], i) => [name, PALETTE[i]]));
    const tiles = [
      ["Arena", arena], ["Sized at run time", varying], ["Most in use at once", greatest(this.live)],
      ["Without reuse", sum(buffers, (each) => each.bytes * each.values)],
      ["Variables", outside.variable], ["Constants", outside.constant], ["Feeds", outside.feed], ["Fetches", outside.fetch],
    ].filter(([, size], i) => size || !i).map(([name, size]) => html("div.tile", {}, html("b", {}, bytes(size)), html("span.note", {}, name)));
    const legend = html("div.legend", {}, [...this.colours, ...(scopes.size > leading.length ? [["others", NEUTRAL]] : [])]
      .map(([name, colour]) => html("span", {}, swatch(colour), name)), html("span", {}, html("i.swatch.stroke"), "bytes in use"));
    this.canvas = html("canvas.canvas");
    this.tip = html("div.tip", { hidden: "" });
    const chart = buffers.length ? [legend, html("div.stage.plain", {}, this.canvas, this.tip)]
      : empty("No scratch memory", step.isCompiled ? "Every value is a feed, a fetch or a variable, or stays in registers." : "This step runs on NumPy.");
    const item = (buffer) => html("div.item", { onpointerenter: () => this.draw(buffer), onpointerleave: () => this.draw() },
      opLink(step, go, buffer.op), html("span.note", { title: buffer.type }, bytes(buffer.bytes)));
    const panel = html("aside.panel", {}, html("h2", {}, plural(buffers.length, "buffer")),
      note("A buffer is as wide as it lives, and as high as it is large. Scroll to zoom, and click to see the kernel that fills it."),
      section("Largest", some([...buffers].sort((a, b) => b.bytes - a.bytes), item, 24)));
    this.node = html("div.split", {}, html("div.column", {}, html("div.tiles", {}, tiles), chart), buffers.length > 0 && panel);
    this.view = { x: [0, Math.max(this.length, 1)], y: [0, Math.max(this.size, 1)] };
    this.whole = structuredClone(this.view);
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    this.listen();
  }

  show() {}

  /** How far along each axis the pointer is, and what is there. */
  under(event) {
    const shares = {
      x: (event.offsetX - MARGIN.left) / (this.canvas.clientWidth - MARGIN.left - MARGIN.right),
      y: 1 - (event.offsetY - MARGIN.top) / (this.canvas.clientHeight - MARGIN.top - MARGIN.bottom),
    };
    const [x, y] = ["x", "y"].map((axis) => this.view[axis][0] + shares[axis] * (this.view[axis][1] - this.view[axis][0]));
    const buffer = this.buffers.find((each) => each.first <= x && x < each.last + 1 && each.offset <= y && y < each.offset + each.bytes);
    return { shares, x, y, buffer };
  }

  listen() {
    this.canvas.onpointerleave = () => ((this.tip.hidden = true), this.draw());
    this.canvas.onclick = (event) => ((buffer) => buffer && this.go("Kernels", this.step.kernels[buffer.first]))(this.under(event).buffer);
    this.canvas.onpointermove = (event) => {
      const { buffer } = this.under(event);
      this.tip.hidden = !buffer;
      if (buffer !== this.lit) this.draw(buffer);
      if (!buffer) return;
      this.tip.replaceChildren(html("b", {}, buffer.op), facts([["Type", buffer.type], ["Size", bytes(buffer.bytes)],
        ["Place", buffer.varies ? "sized at run time" : `arena + ${number(buffer.offset)}`], ["Kernels", `#${buffer.first} to #${buffer.last}`],
        ["In place", buffer.values > 1 && `${buffer.values} values in turn`]]));
      this.tip.style.left = `${clamp(event.offsetX + 14, 0, this.canvas.clientWidth - this.tip.offsetWidth)}px`;
      this.tip.style.top = `${clamp(event.offsetY + 14, 0, this.canvas.clientHeight - this.tip.offsetHeight)}px`;
    };
    this.canvas.onwheel = (event) => {
      event.preventDefault();
      const at = this.under(event);
      const share = clamp(((this.view.x[1] - this.view.x[0]) / this.whole.x[1]) * Math.exp(event.deltaY / 300), Math.min(3 / this.length, 1), 1);
      for (const axis of ["x", "y"]) {
        const span = this.whole[axis][1] * share;
        const low = clamp(at[axis] - at.shares[axis] * span, 0, this.whole[axis][1] - span);
        this.view[axis] = [low, low + span];
      }
      this.draw();
    };
  }

  draw(lit) {
    const { canvas, view } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    if (!width) return;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const [pen, style] = [canvas.getContext("2d"), getComputedStyle(canvas)];
    const [ink, faint, rule, paper] = ["ink", "faint", "rule", "paper"].map((name) => style.getPropertyValue(`--${name}`));
    const plot = [MARGIN.left, MARGIN.top, width - MARGIN.left - MARGIN.right, height - MARGIN.top - MARGIN.bottom];
    const x = (kernel) => plot[0] + ((kernel - view.x[0]) / (view.x[1] - view.x[0])) * plot[2];
    const y = (offset) => plot[1] + ((view.y[1] - offset) / (view.y[1] - view.y[0])) * plot[3];
    const paint = (fillStyle, more = {}) => Object.assign(pen, { fillStyle, ...more });
    this.lit = lit;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${style.fontFamily}`;
    pen.textBaseline = "middle";
    for (const offset of ticks(...view.y, true)) {
      paint(rule).fillRect(plot[0], y(offset), plot[2], 1);
      paint(faint, { textAlign: "right" }).fillText(bytes(offset), plot[0] - 8, y(offset));
    }
    paint(faint, { textAlign: "center" }).fillText("kernels, in the order in which they run", plot[0] + plot[2] / 2, height - 10);
    for (const kernel of ticks(view.x[0], view.x[1] - 0.5)) pen.fillText(`#${kernel}`, x(kernel + 0.5), height - MARGIN.bottom + 12);
    pen.beginPath();
    pen.rect(...plot);
    pen.clip();
    for (const buffer of this.buffers) {
      const [left, top] = [x(buffer.first), y(buffer.offset + buffer.bytes)];
      const [w, h] = [x(buffer.last + 1) - left, y(buffer.offset) - top];
      paint(this.colours.get(buffer.scope) ?? NEUTRAL, { globalAlpha: lit && lit !== buffer ? 0.3 : 0.88 });
      pen.fillRect(left, top, Math.max(w - (w > 4), 0.6), Math.max(h - (h > 4), 0.6));
      if (h > 16 && w > 50) {
        const label = [buffer.op, buffer.op.split("/").at(-1)].find((text) => pen.measureText(text).width < w - 10);
        paint("#fff", { globalAlpha: 1 }).fillText(label ?? "", left + w / 2, top + h / 2);
      }
    }
    if (this.arena && this.size > this.arena) {
      paint(faint, { globalAlpha: 1, textAlign: "right" }).fillText("end of the arena", plot[0] + plot[2] - 4, y(this.arena) - 9);
      for (let dash = 0; dash < plot[2]; dash += 8) pen.fillRect(plot[0] + dash, y(this.arena), 4, 1);
    }
    pen.beginPath();
    this.live.slice(0, this.length).forEach((used, kernel) => (pen.lineTo(x(kernel), y(used)), pen.lineTo(x(kernel + 1), y(used))));
    paint(ink, { globalAlpha: 0.7, strokeStyle: paper, lineWidth: 3.5 }).stroke();
    paint(ink, { globalAlpha: 1, strokeStyle: ink, lineWidth: 1.3 }).stroke();
  }
}
