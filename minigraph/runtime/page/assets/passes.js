// The text before and after each pass, side by side.

const CONTEXT = 3;

/** For each of two lines, the positions of the tokens that the other lacks. */
function differingTokens(before, after) {
  const [a, b] = [before, after].map((line) => tokens(line).map((token) => token.replace(/^%\d+$/, "%")));
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--)
    for (let j = b.length - 1; j >= 0; j--)
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
  const marks = [new Set(), new Set()];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) i++, j++;
    else if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])) marks[0].add(i++);
    else marks[1].add(j++);
  }
  return marks;
}

/** A row has a line number for each side that it is on. With `folds`, one row stands for a stretch without changes. */
function alignedRows(runs, folds) {
  const rows = [];
  const next = [0, 0];
  for (const [kind, ...counts] of runs) {
    const own = Array.from({ length: Math.max(...counts) }, (_, k) => ({ kind, at: counts.map((n, side) => (k < n ? next[side] + k : null)) }));
    if (folds && kind === "same" && runs.length > 1 && own.length > 5 * CONTEXT) {
      const fold = { kind: "fold" };
      fold.rows = own.splice(CONTEXT, own.length - 2 * CONTEXT, fold);
    }
    for (const row of own) rows.push(row);
    counts.forEach((n, side) => (next[side] += n));
  }
  return rows;
}

class PassesView {
  constructor(step) {
    this.passes = step.passes;
    this.sides = [0, 1].map((side) => new Rows(20, (row, index) => this.line(row, index, side)));
    for (const [from, to] of [this.sides, [...this.sides].reverse()])
      from.node.addEventListener("scroll", () => (to.node.scrollTop = from.node.scrollTop));
    this.headings = [html("h3.heading"), html("h3.heading")];
    this.buttons = this.passes.slice(1).map((pass, i) => this.button(pass, i + 1));
    this.folds = true;
    const folding = choice(["Changes", "Every line"], (label) => ((this.folds = label === "Changes"), this.choose(this.index)));
    this.search = html("input", { type: "search", placeholder: "Only lines that contain …", oninput: () => this.choose(this.index) });
    const tools = html("div.tools", {}, this.search, folding, html("span.gap"), html("span.note", {}, "Renumbered values do not count as changes."));
    const panes = html("div.split.even", {}, this.sides.map((rows, side) => html("div.column", {}, this.headings[side], rows.node)));
    this.node = html("div.split", {}, html("nav.menu", {}, this.buttons), html("div.column", {}, tools, panes));
  }

  show() {
    if (!this.index) this.choose(Math.max(this.passes.findIndex((pass) => pass.name === "simplify"), 1));
  }

  button(pass, index) {
    const count = (kind, side) => sum(pass.runs, (run) => (run[0] === kind ? run[side] : 0));
    const changes = [["added", "+", count("replaced", 2)], ["removed", "−", count("replaced", 1)], ["edited", "~", count("edited", 1)]]
      .filter((each) => each[2])
      .map(([kind, sign, n]) => html(`span.${kind}`, { title: `lines ${kind}` }, sign + number(n)));
    return html(changes.length ? "button" : "button.idle", { onclick: () => this.choose(index) }, html("b", {}, pass.name),
      html("span.counts", {}, changes));
  }

  /** The texts are most of the page, so each is unpacked only when it is wanted. */
  linesAfter(index) {
    const pass = this.passes[index];
    return (pass.lines ??= pass.packed ? unpack(pass.packed).then((text) => text.split("\n")) : this.linesAfter(index - 1));
  }

  async choose(index) {
    this.index = index;
    const lines = await Promise.all([this.linesAfter(index - 1), this.linesAfter(index)]);
    if (this.index !== index) return;
    const [pass, wanted] = [this.passes[index], this.search.value];
    this.lines = lines;
    this.buttons.forEach((button, i) => button.setAttribute("aria-pressed", i + 1 === index));
    this.headings.forEach((heading, side) =>
      heading.replaceChildren(`${side ? "After" : "Before"} ${pass.name}`, html("span.note", {}, plural(this.lines[side].length, "line"))));
    const rows = alignedRows(pass.runs, this.folds && !wanted);
    this.rows = wanted ? rows.filter((row) => row.at.some((at, side) => this.lines[side][at]?.includes(wanted))) : rows;
    this.sides.forEach((side, i) => (widen(side, this.lines[i]), side.show(this.rows), (side.node.scrollLeft = 0)));
    // An edit at the end of long lines would be out of sight.
    const { node } = this.sides[1];
    const offset = node.querySelector("mark")?.offsetLeft;
    if (offset > node.clientWidth - 40) node.scrollLeft = offset - node.clientWidth / 3;
  }

  unfold(index) {
    this.rows = this.rows.slice(0, index).concat(this.rows[index].rows, this.rows.slice(index + 1));
    for (const side of this.sides) side.show(this.rows, side.node.scrollTop);
  }

  line(row, index, side) {
    if (row.kind === "fold") return html("div.line.fold", { onclick: () => this.unfold(index) }, `⋯ ${plural(row.rows.length, "unchanged line")}`);
    const at = row.at[side];
    if (at === null) return html("div.line.absent");
    if (row.kind === "edited") row.marks ??= differingTokens(...row.at.map((each, i) => this.lines[i][each]));
    const kind = row.kind === "same" ? "same" : `${row.kind}.${side ? "new" : "old"}`;
    return html(`div.line.${kind}`, {}, html("span.number", {}, `${at + 1}`), code(this.lines[side][at], row.marks?.[side]));
  }
}
