"""Inlines the functions of a file's library: at calls, and as the regions of a functional `If` or `While`."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from minigraph.formats.graphs.nodes import (
    CONTROL,
    MAX_BRANCH_NESTING,
    MAX_INLINED_NODES,
    MAX_NESTING,
    Node,
    by_name,
    in_order,
    parse_input,
)
from minigraph.formats.graphs.raising.builder import Builder, Rule, is_stand_in
from minigraph.formats.graphs.raising.operations import Recipe, refine, stated_shapes
from minigraph.formats.graphs.raising.output_names import position_of
from minigraph.formats.graphs.raising.places import Choice, Held, Pile, Places, Source, joint, tensor_of
from minigraph.formats.graphs.raising.switches import invariant, set_next
from minigraph.framework import Operation, Tensor, TensorShape, as_dtype, constant, dtypes
from minigraph.framework.regions import Region
from minigraph.ops import maths
from minigraph.ops.basic import identity, identity_n
from minigraph.ops.control.owners import Loop, add_if, set_result
from minigraph.ops.state.storage import aliased
from minigraph.passes.graph import Output

Branch = Callable[[Region], tuple[list[Source], Source]]
"""Builds a branch in a region. Returns its results and its effects."""

_IF_BRANCHES = ("then_branch", "else_branch")


def _named(node: Node, attribute: str) -> Any:
    return node.attrs[attribute].proto.func


def _callees(node: Any, functions: Mapping[str, Any]) -> Iterator[str]:
    named = (each.name for value in node.attr.values() for each in (value.func, *value.list.func))
    return (name for name in (node.op, *named) if name in functions)


def check_inlining(nodes: Iterable[Any], functions: Mapping[str, Any]) -> None:
    """Refuses, before anything is built, functions that are recursive or would expand beyond the limits."""

    def callees(name: str) -> list[str]:
        return [each for node in functions[name].node_def for each in _callees(node, functions)]

    called = [each for node in nodes for each in _callees(node, functions)] if functions else []
    size: dict[str, int] = {}
    depth: dict[str, int] = {}
    for name in in_order(called, callees):
        size[name] = 1 + len(functions[name].node_def) + sum(size[each] for each in callees(name))
        depth[name] = 1 + max((depth[each] for each in callees(name)), default=0)
        if depth[name] > MAX_NESTING:
            raise ValueError(f"Function calls may nest at most {MAX_NESTING} deep.")
    if sum(size[name] for name in called) > MAX_INLINED_NODES:
        raise ValueError(f"The calls of a graph's functions may come to at most {MAX_INLINED_NODES} nodes.")


class _Function:
    """A `FunctionDef`, to be inlined under the name of `caller`."""

    def __init__(self, builder: Builder, caller: Node, name: str) -> None:
        self._outer, self._prefix = builder, f"{builder.prefix}{caller.name}/"
        if name not in builder.shared.functions:
            raise ValueError(f"The file lacks the function '{name}'.")
        proto = builder.shared.functions[name]
        self.parameters = [each.name for each in proto.signature.input_arg]
        types = {node.name: node.op for node in proto.node_def}

        def parse(text: str) -> Output:
            node, *rest = text.split(":")
            if len(rest) != 2:
                # No node's name has brackets, so an argument may share its name with a node.
                return parse_input(f"({node})" if node in self.parameters else node)
            signature = builder.shared.op_defs.get(types.get(node, ""))
            first = position_of(types.get(node, ""), rest[0], signature)
            return Output(node, first + parse_input(f"{node}:{rest[1]}").position)

        self.nodes = by_name(Node.read(node, parse) for node in proto.node_def)
        self.results = [parse(proto.ret.get(each.name, "")) for each in proto.signature.output_arg]
        self._result_types = [each.type for each in proto.signature.output_arg]
        self._effects = [Output(name, CONTROL) for _, name in sorted(proto.control_ret.items())]

    def returns_unchanged(self, position: int) -> bool:
        result, seen = self.results[position], set()
        while (node := self.nodes.get(result.op)) and node.type == "Identity" and not node.control and node not in seen:
            result = node.inputs[0]
            seen.add(node)
        return result.op == f"({self.parameters[position]})"

    def inline(self, arguments: Sequence[Source], region: Region | None, start: Source) -> tuple[list[Source], Source]:
        """Returns the results, and the effects: what must run whichever of them are needed."""
        if len(arguments) != len(self.parameters):
            raise ValueError(f"The function takes {len(self.parameters)} arguments, but gets {len(arguments)}.")
        inner = Builder(self._outer.shared, self.nodes, self._prefix, start)
        inner.region = region
        for name, argument in zip(self.parameters, arguments):
            inner.sources[Output(f"({name})")] = joint([argument, start], argument.value)
            inner.sources.setdefault(Output(name, CONTROL), joint([argument, start]))
        for result, dtype in zip(self.results, self._result_types):
            inner.uses.setdefault(result.op, {})[result.position] = as_dtype(dtype) if dtype else None
        inner.build(in_order(inner.frames.root.items, inner.frames.needs))
        hanging = [name for x in self.results if x.op in self.nodes for name in self.nodes[x.op].control]
        effects = [*self._effects, *(Output(name, CONTROL) for name in hanging)]
        return [*map(inner.source, self.results)], joint(map(inner.source, effects))


def _publish(builder: Builder, node: Node, outputs: Sequence[Source], done: Source) -> bool:
    """Defines the outputs. Users of one need not compute the others, so the op with the node's name is beside them."""
    if node.name in builder.names:
        shown = [x if not is_stand_in(x) else Source(constant(0, name="unavailable")) for x in outputs]

        def recipe(tensors: list[Tensor]) -> Recipe:
            types = tuple(x.dtype.base_dtype for x in tensors)
            return Recipe(identity_n.type, types, {"T": types}, identity_n.infer_shapes)

        count = max((i + 1 for i, x in enumerate(outputs) if not is_stand_in(x)), default=0)
        for tensor in builder.add_op(node, shown[:count], done, recipe).outputs:
            builder.graph.prevent_feeding(tensor)
    return builder.define(node, outputs, done)


def call(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    function = _Function(builder, node, node.type if node.type in builder.shared.functions else _named(node, "f").name)
    start = Source(None, joint([*inputs, after]).guard, after.waits)
    results, effects = function.inline(inputs, builder.region, start)
    outputs = [joint([result, effects], result.value) for result in results]
    made = tuple(x.value.op for x in results if isinstance(x.value, Tensor) and not is_stand_in(x))
    return _publish(builder, node, outputs, joint([start, effects, Source(None, (), made)]))


def _as_flag(builder: Builder, source: Source, region: Region | None) -> Tensor:
    tensor = builder.places.settled(source, region)
    if tensor.shape.rank not in (None, 0):
        raise ValueError(f"A predicate must be a scalar, but has shape {tensor.shape}.")
    with builder.graph.inside(region):
        flag: Tensor = tensor if tensor.dtype.base_dtype is dtypes.bool else maths.cast(tensor, dtypes.bool)
    return flag


def _inside(sources: Iterable[Source]) -> list[Source]:
    return [Source(each.value) for each in sources]


def _finish(builder: Builder, node: Node, owner: Operation, whole: Source, values: list[Any], token: Any) -> bool:
    """`token` is the output that waits for the effects, if there are any."""
    owner.control_inputs = builder.places.controls(whole.waits, owner.region)
    with builder.graph.inside(owner.region):
        effects = () if token is None else (identity(token, "effects").op,)
    outputs = [Source(value, whole.guard, effects) for value in values]
    return _publish(builder, node, outputs, Source(None, whole.guard, (owner, *effects)))


def _conditional(
    places: Places, predicate: Tensor, question: Hashable, sides: Sequence[Branch]
) -> tuple[Operation, list[Held], Tensor | None]:
    """Makes an `If` in the current region. Returns it, its results, and the one that waits for any effects."""
    regions, built, outer = [places.graph.new_region(role) for role in ("then", "else")], [], places.taken
    for is_true, side, region in zip((True, False), sides, regions):
        places.taken = {**outer, question: is_true}
        built.append(side(region))
    places.taken = outer
    (if_true, true_effects), (if_false, false_effects) = built
    done = constant(True, name="done") if true_effects.waits or false_effects.waits else None
    owner = places.adopt(add_if(predicate, regions))
    values: list[Held] = []
    for ours, theirs in zip(if_true, if_false, strict=True):
        if isinstance(ours.value, Tensor) and isinstance(theirs.value, Tensor) and ours.value is not theirs.value:
            values.append(places.add_result(owner, [ours, theirs]))
        elif ours.value is theirs.value or ours.value is None or theirs.value is None:
            values.append(theirs.value if ours.value is None else ours.value)
        else:
            values.append(Choice(question, ours.value, theirs.value))
    effects = [true_effects._replace(value=done), false_effects._replace(value=done)]
    return owner, values, None if done is None else places.add_result(owner, effects)


def _branching(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    """An `If`, or a `Case`, which becomes one `If` in the false branch of another."""
    places, graph, whole = builder.places, builder.graph, joint([*inputs, after])
    is_case, selector = node.type.endswith("Case"), aliased(tensor_of(inputs[0]))
    functions = node.attrs["branches"].proto.list.func if is_case else [_named(node, x) for x in _IF_BRANCHES]
    if not 1 < len(functions) <= MAX_BRANCH_NESTING:
        return False

    def inline(position: int, region: Region) -> tuple[list[Source], Source]:
        return _Function(builder, node, functions[position].name).inline(_inside(inputs[1:]), region, Source())

    def choose(position: int, region: Region | None) -> tuple[Operation, list[Held], Tensor | None]:
        with graph.inside(region):
            tested = Source(inputs[0].value)
            flag = (
                maths.equal(places.settled(tested, region), position) if is_case else _as_flag(builder, tested, region)
            )
            sides = [partial(inline, position), partial(from_on, position + 1)]
            return _conditional(places, flag, (selector, position), sides)

    def from_on(position: int, region: Region) -> tuple[list[Source], Source]:
        if position == len(functions) - 1:
            return inline(position, region)
        _, values, token = choose(position, region)
        with graph.inside(region):
            return [*map(Source, values)], Source(waits=() if token is None else (identity(token).op,))

    owner, values, token = choose(0, places.region_for(builder.region, whole.guard, [*inputs, after]))
    for value, shape in zip(values, stated_shapes(node, "output_shapes")):
        refine([value] if isinstance(value, Tensor) and value.op is owner else [], [shape])
    return _finish(builder, node, owner, whole, values, token)


def _while(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    places, whole = builder.places, joint([*inputs, after])
    region = places.region_for(builder.region, whole.guard, [*inputs, after])
    condition, body = (_Function(builder, node, _named(node, each).name) for each in ("cond", "body"))
    shapes = stated_shapes(node, "output_shapes")
    carried = [i for i, x in enumerate(inputs) if not is_stand_in(x) and not body.returns_unchanged(i)]

    def arguments(part: Region) -> list[Source]:
        variables = dict(zip(carried, part.parameters[1:]))
        return [Source(variables.get(i, each.value)) for i, each in enumerate(inputs)]

    with builder.graph.inside(region):
        loop = Loop()
        for i in carried:
            initial = places.bring(tensor_of(inputs[i]), region)
            loop.add_variable(initial, invariant(initial, shapes[i : i + 1]))
        (again,), effects = condition.inline(arguments(loop.condition), loop.condition, Source())
        set_result(loop.condition, 0, _as_flag(builder, joint([again, effects], again.value), loop.condition))
        places.loops.append(loop)
        results, effects = body.inline(arguments(loop.body), loop.body, Source())
        for i, variable in zip(carried, loop.body.parameters[1:]):
            set_next(loop, variable, places.settled(results[i], loop.body))
        if effects.waits:
            token = loop.add_variable(constant(True, name="done"), TensorShape(()))
            loop.set_next(token, places.settled(effects._replace(value=token), loop.body))
        places.loops.pop()
        owner = places.adopt(loop.finish())
    finals = dict(zip(carried, owner.outputs[1:]))
    values = [finals.get(i, (results if isinstance(x.value, Pile) else inputs)[i].value) for i, x in enumerate(inputs)]
    return _finish(builder, node, owner, whole, values, owner.outputs[-1] if effects.waits else None)


RULES: dict[str, Rule] = {
    **dict.fromkeys(["PartitionedCall", "StatefulPartitionedCall"], call),
    **dict.fromkeys(["If", "StatelessIf", "Case", "StatelessCase"], _branching),
    **dict.fromkeys(["While", "StatelessWhile"], _while),
}
