// Unpacks the data, links its parts to each other, and shows one view at a time.

function crossLink(step) {
  const { ops, kernels } = step;
  step.opsByName = new Map(ops.map((op) => [op.name, op]));
  ops.forEach((op, index) => Object.assign(op, { index, consumers: [], kernels: [], nanoseconds: 0 }));
  for (const op of ops) {
    const tensor = (source, position) => ({ name: `${source.name}:${position}`, type: source.outputs[position] });
    op.sources = [
      ...op.inputs.map(([index, position]) => ({ source: ops[index], tensor: tensor(ops[index], position) })),
      ...op.control.map((index) => ({ source: ops[index] })),
    ];
    for (const { source } of op.sources) if (source.consumers.at(-1) !== op) source.consumers.push(op);
    if (op.type === "Const") op.value = op.attrs.find(([name]) => name === "value")?.[1];
  }
  kernels.forEach((kernel, index) => {
    const nanoseconds = kernel.timing?.nanoseconds ?? 0;
    Object.assign(kernel, { index, nanoseconds, kind: kernel.heading.split(" ")[0], title: `#${index} ${kernel.heading}` });
    // Fused ops cannot be timed apart, so each gets an equal share.
    const members = kernel.ops.map((name) => step.opsByName.get(name)).filter(Boolean);
    for (const op of members) op.kernels.push(kernel), (op.nanoseconds += nanoseconds / members.length);
  });
  step.nanoseconds = sum(kernels, (kernel) => kernel.nanoseconds);
  return step;
}

function start(step) {
  const count = (kinds) => step.kernels.filter(kinds).length;
  const hostCalls = count((kernel) => kernel.kind === "host");
  const kernelFacts = [number(count((kernel) => "code" in kernel)), hostCalls && plural(hostCalls, "host call"), step.nanoseconds && duration(step.nanoseconds)];
  const tabs = {
    Graph: { View: GraphView, figure: plural(step.ops.length, "op") },
    Passes: { View: PassesView, figure: number(step.passes.length - 1) },
    Kernels: { View: KernelsView, figure: kernelFacts.filter(Boolean).join(" · ") },
    Fusion: { View: FusionView, figure: `${number(step.refusals.length)} refused` },
    Memory: { View: MemoryView, figure: bytes(step.memory.arena + step.memory.varying) },
    Compilations: { View: CompilationsView, figure: number(step.compilations.length) },
  };
  const main = html("main");
  function open(name, target) {
    tabs[name].view ??= new tabs[name].View(step, go);
    if (!tabs[name].view.node.isConnected) main.append(tabs[name].view.node);
    for (const [each, { view, button }] of Object.entries(tabs)) {
      button.setAttribute("aria-selected", each === name);
      view?.node.classList.toggle("behind", each !== name);
    }
    tabs[name].view.show(target);
  }
  function go(name, target) {
    location.hash = name.toLowerCase();
    open(name, target);
  }
  const buttons = Object.entries(tabs).map(([name, tab]) =>
    (tab.button = html("button", { role: "tab", onclick: () => go(name) }, html("span", {}, name), html("b", {}, tab.figure))));
  const fetches = step.fetches.slice(0, 20).join(", ");
  document.title = `${fetches} · minigraph`;
  document.body.append(
    html("header", {}, html("h1", {}, html("span", {}, "minigraph explains"), html("b", { title: fetches }, fetches)), html("nav", { role: "tablist" }, buttons)),
    main);
  window.onhashchange = () => open(Object.keys(tabs).find((name) => `#${name.toLowerCase()}` === location.hash) ?? "Graph");
  window.onhashchange();
}

start(crossLink(await unpack(document.getElementById("data").textContent)));
