// What the views share. Text enters the page through text nodes only, so a name is never markup.

function build(node, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

/** `html("div.row.wide", {title}, ...children)`. Falsy children are left out. */
function html(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), { class: classes.join(" ") || undefined, ...properties }, children);
}

function svg(tag, properties = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

const sum = (items, of = (x) => x) => items.reduce((total, item) => total + of(item), 0);
const greatest = (items, of = (x) => x) => items.reduce((most, item) => Math.max(most, of(item)), 0);
const clamp = (x, low, high) => Math.max(low, Math.min(high, x));
const number = (n) => n.toLocaleString("en-US");
const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const percent = (share) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;

function scaled(amount, base, units) {
  const power = clamp(Math.floor(Math.log(amount || 1) / Math.log(base) + 1e-9), 0, units.length - 1);
  const value = amount / base ** power;
  return `${value >= 100 ? Math.round(value) : Number(value.toPrecision(3))} ${units[power]}`;
}
const bytes = (count) => scaled(count, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
const duration = (nanoseconds) => scaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"]);

function unpack(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function entry(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

const PALETTE = ["#4c7cf3", "#f08a3c", "#27a886", "#c961d6", "#e5566d", "#d3ab1f", "#2fa9d3", "#8a72e8", "#79a83a"];
const NEUTRAL = "#98a2b3";

const swatch = (colour) => html("i.swatch", { style: `background:${colour}` });
const bar = (share) => html("span.bar", {}, html("i", { style: `width:${100 * share}%` }));
const note = (...text) => html("p.note", {}, text);
const empty = (title, ...text) => html("div.empty", {}, html("h2", {}, title), note(text));
const section = (title, ...content) => html("section", {}, html("h3", {}, title), content);
const link = (text, action) => html("button.link", { onclick: action, title: text }, text);
const facts = (pairs) =>
  html("dl", {}, pairs.filter((pair) => pair[1]).map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));

/** The first few items, and a button for more. */
function some(items, render, count = 12) {
  const more = link(`${number(items.length - count)} more …`, () =>
    more.replaceWith(some(items.slice(count), render, 200)),
  );
  return html("div.stack", {}, items.slice(0, count).map(render), items.length > count && more);
}

/** Buttons of which one is pressed. */
function choice(labels, onChoose, initial = labels[0]) {
  const buttons = labels.map((label) => html("button", { onclick: () => choose(label) }, label));
  const mark = (label) => buttons.forEach((each, i) => each.setAttribute("aria-pressed", labels[i] === label));
  const choose = (label) => (mark(label), onChoose(label));
  mark(initial);
  return html("span.choice", {}, buttons);
}

/** A list that builds only the rows in view. */
class Rows {
  constructor(height, render) {
    Object.assign(this, { height, render, items: [] });
    this.window = html("div.window");
    this.extent = html("div.extent", {}, this.window);
    this.node = html("div.rows", { style: `--row:${height}px`, tabindex: 0 }, this.extent);
    this.node.addEventListener("scroll", () => this.draw(false));
    new ResizeObserver(() => this.draw()).observe(this.node);
  }

  show(items, top = 0) {
    this.items = items;
    this.extent.style.height = `${items.length * this.height}px`;
    this.node.scrollTop = top;
    this.draw();
  }

  reveal(index) {
    this.node.scrollTop = index * this.height - this.node.clientHeight / 3;
    this.draw();
  }

  draw(isStale = true) {
    const first = Math.max(0, Math.floor(this.node.scrollTop / this.height / 8) * 8 - 8);
    if (first === this.first && !isStale) return;
    const shown = this.items.slice(first, first + Math.ceil(this.node.clientHeight / this.height) + 24);
    this.first = first;
    this.window.style.top = `${first * this.height}px`;
    this.window.replaceChildren(...shown.map((item, i) => this.render(item, first + i)));
  }
}

const LONGEST_LINE = 1500;
const TOKEN = /"(?:[^"\\]|\\.)*"|[%$#@][\w.]+|[\w.][\w./:]*|\s+|./g;
const TYPE = /^(?:[fiu]\d+|bf16|bool|ptr|void|half|double|float\d*(?:_ref)?|u?int\d+(?:_ref)?|string|resource)$/;
const KEYWORD = /^(?:func|graph|return|yield|feed|fetch|run|launch|loop|gemm|store|while|if|do|check|define|declare|br|ret)$/;

const tokens = (line) => (line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)} …` : line).match(TOKEN) ?? [];

/** A line of a graph, a program or LLVM, in colours. `marked` holds the positions of tokens that differ. */
function code(line, marked) {
  let isOrigin = false;
  return tokens(line).map((token, i, all) => {
    isOrigin ||= token === "from";
    const isVerb = KEYWORD.test(token) || (all[i - 2] === "=" && all[i - 3] === " " && /^[A-Za-z_]/.test(token));
    const kind = isOrigin ? "origin" : /^[%$#@]/.test(token) ? "value" : TYPE.test(token) ? "type" : isVerb && "verb";
    const shown = kind ? html(`span.${kind}`, {}, token) : token;
    return marked?.has(i) ? html("mark", {}, shown) : shown;
  });
}

/** Rows of code scroll sideways as far as the longest line, whether or not it is in view. */
function widen(rows, lines) {
  rows.node.classList.add("code");
  rows.extent.style.width = `${Math.min(greatest(lines, (line) => line.length), LONGEST_LINE) + 12}ch`;
}
