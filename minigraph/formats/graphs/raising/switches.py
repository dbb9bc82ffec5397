"""Raises `Switch` and `Merge`, the frames of loops, and the stacks that join a loop to its gradient."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from minigraph.formats.graphs.nodes import Node, in_order
from minigraph.formats.graphs.raising.builder import Builder, Rule
from minigraph.formats.graphs.raising.frames import Frame, kind_of
from minigraph.formats.graphs.raising.operations import stated_shapes
from minigraph.formats.graphs.raising.places import Pile, Source, joint, tensor_of
from minigraph.framework import Tensor, TensorShape, constant
from minigraph.framework.regions import Region
from minigraph.ops.control.conditionals import as_predicate
from minigraph.ops.control.owners import Loop, set_result
from minigraph.passes.graph import Output

_PREDICATE_COPY = re.compile(r"(.*/)?pred_id(_\d+)?")


def _switch(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    data, predicate = inputs
    whole = joint([data, predicate, after], data.value)
    flag = as_predicate(tensor_of(predicate), "The predicate")

    def side(is_true: bool) -> Source:
        is_certain = (flag, is_true) in whole.guard or builder.places.taken.get(flag) is is_true
        return whole if is_certain else whole._replace(guard=(*whole.guard, (flag, is_true)))

    return builder.define(node, [side(False), side(True)], whole)


def _is_possible(builder: Builder, source: Source) -> bool:
    """False on the far side of a `Switch` whose predicate an outer branch has decided."""
    decided = dict(builder.places.taken)
    return all(decided.setdefault(flag, is_true) is is_true for flag, is_true in source.guard)


def _merge(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    possible = [each for each in inputs if _is_possible(builder, each)]
    if len(possible) == 2 and 1 not in builder.uses[node.name]:
        # A `Merge` may give any input that is alive, so one that is alive whenever the other is will do. The dense
        # shape of a branch's sparse gradient is such an input.
        possible = [a for a, b in (possible, possible[::-1]) if set(a.guard) < set(b.guard)] or possible
    if len(possible) == 1:
        if not isinstance(possible[0].value, Tensor):
            return builder.alias(node, possible[0])
        return bool(builder.add_identity(node, possible[0], after))
    differences = set(inputs[0].guard) ^ set(inputs[1].guard)
    if len(inputs) != 2 or len(differences) != 2 or len({flag for flag, _ in differences}) != 1:
        return False
    flag = next(iter(differences))[0]
    guard = tuple(each for each in inputs[0].guard if each not in differences)
    order = (0, 1) if (flag, True) in differences.intersection(inputs[0].guard) else (1, 0)
    sides = [inputs[position] for position in order]
    if any(side.value is None for side in sides):
        return builder.define(node, [Source(sides[sides[0].value is None].value, guard)], Source(None, guard))
    places = builder.places
    owner = places.conditional(places.region_for(builder.region, guard, [*sides, after]), flag)
    merged = places.add_result(owner, sides)
    with builder.graph.inside(owner.region):
        positions = [Source(constant(each)) for each in order] if 1 in builder.uses[node.name] else []
    places.merge(owner, lambda: builder.add_identity(node, Source(merged, guard), after._replace(guard=guard)))
    if positions:
        builder.sources[Output(node.name, 1)] = Source(places.add_result(owner, positions), guard)
    return True


def _identity(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    (source,) = inputs
    # `cond` switches on both its predicate and a copy of it, which must count as one.
    is_copy = _PREDICATE_COPY.fullmatch(node.name) and node.attrs.get("T") == "bool"
    if is_copy or not isinstance(source.value, Tensor) or node.type == "RefIdentity":
        return builder.alias(node, joint([source, after], source.value))
    return False


def _stack(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    whole = joint([*inputs, after], Pile())._replace(waits=())
    return builder.define(node, [whole], whole)


def _push(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    pile = inputs[0].value
    if not isinstance(pile, Pile):
        return False
    if pile.item is not None:
        raise ValueError("Only one node may push onto a stack.")
    pile.item = builder.places.pushed(inputs[1].value)
    pile.bodies = tuple(loop.body for loop in builder.places.loops)
    return builder.define(node, [inputs[1]], Source())


def _pop(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    pile, loops = inputs[0].value, builder.places.loops
    if not isinstance(pile, Pile) or pile.item is None or len(pile.bodies) != len(loops):
        return False
    for loop, body in zip(loops, pile.bodies):
        if loop.body is not body:
            builder.places.mirror(loop, body)
    return builder.define(node, [Source(pile.item, joint([*inputs, after]).guard)], Source())


def _trigger(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    """Runs whether or not its inputs are alive."""
    return builder.define(node, [], Source(None, (), after.waits))


RULES: dict[str, Rule] = {
    "Switch": _switch,
    "Merge": _merge,
    "Identity": _identity,
    "StackV2": _stack,
    "StackPushV2": _push,
    "StackPopV2": _pop,
    "ControlTrigger": _trigger,
}


def invariant(initial: Tensor, stated: list[TensorShape]) -> TensorShape:
    """The shape of a loop variable. Unless the file says more, only its rank is sure to stay."""
    ranked = TensorShape(None if initial.shape.rank is None else [None] * initial.shape.rank)
    return ranked.merge_with(stated[0]) if stated and initial.shape.is_compatible_with(stated[0]) else ranked


@contextmanager
def _within(builder: Builder, region: Region) -> Iterator[None]:
    outer = builder.region
    builder.region = region
    yield
    builder.region = outer


def build_loop(builder: Builder, frame: Frame) -> None:
    """Makes one `While` of a frame. Its condition is what `LoopCond` needs, and its body is the rest."""
    frames, places = builder.frames, builder.places
    if len(tests := frame.nodes("LoopCond")) != 1:
        raise ValueError(f"A frame needs one LoopCond, but this one has {len(tests)}.")
    test = tests[0]
    entering = {}
    for node in frame.nodes("Enter"):
        source = builder.source(node.inputs[0])
        entering[node] = joint([source, builder.waiting(node)], source.value)
    guard = joint(entering.values()).guard
    region = places.region_for(builder.region, guard, entering.values())
    for node, source in entering.items():
        builder.alias(node, source._replace(guard=()))
    following = {node: found for node in frame.nodes("Merge") if (found := frames.next_iteration(node))}
    switches = {node for node in frame.nodes("Switch") if node.inputs[1].op == test.name}
    structure = {test, *entering, *following, *following.values(), *switches, *frame.nodes("Exit")}

    def build(wanted: list[Node | Frame], part: Region, parameters: list[Tensor]) -> None:
        for merge, parameter in zip(following, parameters[1:]):
            builder.define(merge, [Source(parameter)], Source())
        with _within(builder, part):
            ordered = in_order(wanted, lambda item: _needs(item, part is loop.body))
            for item in ordered:
                if item in switches and isinstance(item, Node):
                    builder.define(item, [Source(), builder.source(item.inputs[0])], Source())
                elif item not in structure:
                    builder.build([item])

    def _needs(item: Node | Frame, is_body: bool) -> list[Node | Frame]:
        return [each for each in frames.needs(item) if not (is_body and each is test)]

    def result(node: Node, part: Region) -> Tensor:
        source = builder.source(node.inputs[0])
        whole = joint([source, builder.waiting(node)], source.value)
        if whole.guard:
            raise ValueError(f"Node '{node.name}' does not get a value in every iteration.")
        return places.settled(whole, part)

    tested: list[Node | Frame] = [test]
    outer, places.taken = places.taken, {**places.taken, **dict(guard)}
    with builder.graph.inside(region):
        loop = Loop()
        for merge in following:
            first = next(builder.source(x) for x in merge.inputs if x.op != following[merge].name)
            initial = places.settled(first, region)
            loop.add_variable(initial, invariant(initial, stated_shapes(merge)))
        build(tested, loop.condition, loop.condition.parameters)
        set_result(loop.condition, 0, as_predicate(result(test, loop.condition), "The condition"))
        places.loops.append(loop)
        before = set(in_order(tested, frames.needs))
        build([item for item in frame.items if item not in before], loop.body, loop.body.parameters)
        for variable, node in zip(loop.body.parameters[1:], following.values()):
            set_next(loop, variable, result(node, loop.body))
        places.loops.pop()
        owner = places.adopt(loop.finish(test.attrs.get("_back_prop") is not False))
    places.taken = outer
    finals = dict(zip((merge.name for merge in following), owner.outputs[1:]))
    for node in frame.nodes("Exit"):
        switch = frames.nodes[node.inputs[0].op]
        if kind_of(switch) != "Switch" or switch.inputs[0].op not in finals or node.inputs[0].position:
            raise ValueError(f"Node '{node.name}' does not give the last value of a loop variable.")
        builder.add_identity(node, Source(finals[switch.inputs[0].op], guard), Source())


def set_next(loop: Loop, variable: Tensor, value: Tensor) -> None:
    if value.dtype.base_dtype is not variable.dtype:
        raise ValueError(f"A loop variable of type {variable.dtype.name} becomes one of type {value.dtype.name}.")
    loop.set_next(variable, value)
