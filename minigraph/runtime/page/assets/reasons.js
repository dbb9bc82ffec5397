// What the compiler declined to do, or had to do again, and why.

class FusionView {
  constructor(step, go) {
    const groups = new Map([["All", step.refusals.sort((a, b) => b.bytes - a.bytes)]]);
    for (const refusal of step.refusals) entry(groups, refusal.reason, () => []).push(refusal);
    const traffic = (refusals) => sum(refusals, (each) => each.bytes);
    const ordered = [...groups].sort((a, b) => traffic(b[1]) - traffic(a[1]));
    const kernels = new Map(step.kernels.toReversed().map((kernel) => [kernel.ops.join(" "), kernel]));
    const end = (ops) => {
      const [kernel, text] = [kernels.get(ops.join(" ")), ops.slice(0, 12).join(", ") || "—"];
      return kernel ? link(text, () => go("Kernels", kernel)) : opLink(step, go, ops[0]);
    };
    const rows = new Rows(54, (refusal) =>
      html("div.row.refusal", {},
        html("div.lines", {}, html("div.pair", {}, end(refusal.writer), html("span.note", {}, "→"), end(refusal.reader)), html("span.note", {}, refusal.reason)),
        html("div.lines.figures", {}, html("b", {}, bytes(refusal.bytes)), html("span.note", {}, refusal.through))));
    const choose = (index) => {
      buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === index));
      rows.show(ordered[index][1]);
    };
    const buttons = ordered.map(([reason, refusals], i) =>
      html("button", { onclick: () => choose(i) }, html("span", {}, reason),
        html("span.counts.note", {}, `${plural(refusals.length, "pair")} · ${bytes(traffic(refusals))}`)));
    const tools = html("div.tools", {}, note("Each row is a kernel and another that reads its result from memory. The largest results come first."));
    this.node = step.refusals.length
      ? html("div.split", {}, html("nav.menu.wide", {}, buttons), html("div.column", {}, tools, rows.node))
      : empty("No fusion was refused", "No kernel of this step reads what another has written.");
    choose(0);
  }

  show() {}
}

class CompilationsView {
  constructor({ compilations, isCompiled }) {
    const item = ({ reason, seconds }) => html("li", {}, html("span", {}, reason), html("b", {}, duration(seconds * 1e9)));
    this.node = compilations.length
      ? html("div.prose", {}, html("h2", {}, "Each time the session compiled this step"),
          note("A step is first compiled for exactly the sizes that it is fed. A size that changes becomes an argument, and then costs no further compilation. The other tabs show the version for the feeds that were explained."),
          html("ol.history", {}, compilations.map(item)))
      : empty("Not compiled yet", isCompiled ? "The session has not run this step. The other tabs show what its first run would compile." : "This step runs on NumPy.");
  }

  show() {}
}
