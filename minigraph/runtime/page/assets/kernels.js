// The kernels, copies and host calls, with their times and their code.

function rate({ flops, bytes, nanoseconds }) {
  const [amount, unit] = flops ? [flops, "GFLOP/s"] : [bytes, "GB/s"];
  return amount && nanoseconds ? `${(amount / nanoseconds).toFixed(1)} ${unit}` : "";
}

const indented = (llvm) => llvm.replace(/^(?!define|declare|attributes|[@}]|\S+:$)/gm, "  ");

class KernelsView {
  constructor(step, go) {
    Object.assign(this, { step, go, isByTime: step.nanoseconds > 0 });
    this.longest = greatest(step.kernels, (kernel) => kernel.nanoseconds);
    this.rows = new Rows(48, (kernel) => this.row(kernel));
    this.search = html("input", { type: "search", placeholder: "Find a kernel by op or kind", oninput: () => this.list() });
    const order = this.isByTime
      ? choice(["Slowest first", "In order"], (label) => ((this.isByTime = label !== "In order"), this.list()))
      : note("For times, use ", html("code", {}, "timed=True"), " or ", html("code", {}, "--timed"), ".");
    this.panel = html("aside.panel.wide");
    this.node = step.kernels.length
      ? html("div.split", {}, html("div.column", {}, html("div.tools", {}, this.search, order), this.rows.node), this.panel)
      : empty("No kernels", step.isCompiled ? "This step computes nothing." : "This step is not compiled: it runs on NumPy.");
  }

  show(kernel) {
    if (!this.step.kernels.length || (this.chosen && !kernel)) return;
    this.search.value = "";
    this.list();
    this.select(kernel ?? this.rows.items[0]);
    this.rows.reveal(this.rows.items.indexOf(this.chosen));
  }

  list() {
    const wanted = this.search.value.trim().toLowerCase();
    const found = this.step.kernels.filter((kernel) => `${kernel.heading} ${kernel.ops.join(" ")}`.toLowerCase().includes(wanted));
    this.rows.show(this.isByTime ? found.sort((a, b) => b.nanoseconds - a.nanoseconds) : found);
  }

  row(kernel) {
    const { heading, timing, nanoseconds, ops, kind } = kernel;
    return html("div.row.kernel", { "aria-selected": kernel === this.chosen, onclick: () => this.select(kernel) },
      html("span.note", {}, `#${kernel.index}`),
      html("span.badge", { "data-kind": kind }, kind),
      html("div.lines", {}, html("b", {}, ops.slice(0, 12).join(", ") || "—"), html("span.note", {}, heading)),
      timing && [
        bar(nanoseconds / (this.longest || 1)),
        html("div.lines.figures", {}, html("b", {}, timing.calls ? duration(nanoseconds) : "not run"), html("span.note", {}, rate(timing))),
      ]);
  }

  select(kernel) {
    const { timing, nanoseconds } = kernel;
    const calls = timing?.calls > 1 ? ` in ${plural(timing.calls, "call")}` : "";
    const equals = this.step.kernels.filter((other) => other.code === kernel.code).length - 1;
    const own = this.step.codes[kernel.code];
    const rows = new Rows(20, (line, i) => html("div.line", {}, html("span.number", {}, `${i + 1}`), code(line)));
    const list = (label) => {
      const lines = ((this.language = label) === "LLVM" ? indented(own.llvm) : own.description).split("\n");
      widen(rows, lines);
      rows.show(lines);
    };
    this.chosen = kernel;
    this.rows.draw();
    const about = html("div.about", {}, html("h2", {}, kernel.title),
      facts([
        ["Time", timing?.calls && `${duration(nanoseconds)}${calls}, ${percent(nanoseconds / (this.step.nanoseconds || 1))} of the step`],
        ["Rate", timing && rate(timing)],
        ["Reads", kernel.reads.join("  ")],
        ["Writes", kernel.writes.join("  ")],
        ["Same code", own && equals && plural(equals, "other kernel")],
        ["Source ops", kernel.ops.length && some(kernel.ops, (name) => opLink(this.step, this.go, name), 6)],
      ]));
    this.panel.replaceChildren(about);
    if (!own) return;
    this.panel.append(html("div.tools", {}, choice(["Description", "LLVM"], list, this.language)), rows.node);
    list(this.language ?? "Description");
  }
}

function opLink(step, go, name) {
  const op = step.opsByName.get(name);
  return op ? link(name, () => go("Graph", op)) : html("span", {}, name || "—");
}
