"""Follows the optionals and lists in which a functional `If` or `While` leaves tensors for its gradient."""

from __future__ import annotations

from typing import Any

from minigraph.formats.graphs.nodes import Node
from minigraph.formats.graphs.raising.builder import Builder, Rule
from minigraph.formats.graphs.raising.operations import Recipe
from minigraph.formats.graphs.raising.places import Choice, Held, Pile, Source, Wrapped, joint
from minigraph.framework import Tensor, TensorShape, dtypes
from minigraph.ops.autodiff.sums import zeros_like


def _nothing(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    return builder.alias(node, joint([*inputs, after]))


def _wrap(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    return len(inputs) == 1 and builder.alias(node, joint([*inputs, after], Wrapped(inputs[0].value)))


def _unwrap(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    held, taken = inputs[0].value, builder.places.taken
    while isinstance(held, Choice) and held.question in taken:
        held = held.if_true if taken[held.question] else held.if_false
    whole = joint([*inputs, after])
    if not isinstance(held, Wrapped):
        return False
    item = _zeros(held.item) if held.is_zeros else held.item
    if held.is_zeros and isinstance(held.item, Tensor):
        region = builder.places.region_for(builder.region, whole.guard, inputs)
        like = builder.places.bring(held.item, region)
        with builder.graph.inside(region):
            item = zeros_like(like)
    return builder.define(node, [whole._replace(value=item)], whole)


def _zeros(held: Held) -> Held:
    if isinstance(held, Choice):
        return Choice(held.question, _zeros(held.if_true), _zeros(held.if_false))
    return Wrapped(held.item, is_zeros=True) if isinstance(held, Wrapped) else None


def _on_variants(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    """`ZerosLike` and `AddN` also take lists and optionals, in stored gradients."""
    if node.attrs.get("T") is not dtypes.variant:
        return False
    if not all(isinstance(each.value, Tensor) for each in inputs):
        return node.type == "ZerosLike" and builder.alias(node, joint([*inputs, after], _zeros(inputs[0].value)))
    if len(inputs) != (node.attrs["N"] if node.type == "AddN" else 1):
        return False
    attrs: dict[str, Any] = {name: node.attrs[name] for name in ("T", "N") if name in node.attrs}
    recipe = Recipe(node.type, [dtypes.variant], attrs, lambda op: [TensorShape(())])
    return bool(builder.add_op(node, inputs, after, lambda _: recipe))


def _empty_list(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    return builder.alias(node, joint([*inputs, after], Pile())._replace(waits=()))


def _push_back(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    pile, loops = inputs[0].value, builder.places.loops
    if not isinstance(pile, Pile) or pile.item is not None or not loops:
        return False
    pushed = Pile(builder.places.pushed(inputs[1].value), (loops[-1].body,))
    return builder.alias(node, Source(pushed, joint([*inputs, after]).guard))


def _pop_back(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    pile, loops = inputs[0].value, builder.places.loops
    if not isinstance(pile, Pile) or pile.item is None or not loops:
        return False
    builder.places.mirror(loops[-1], pile.bodies[-1])
    guard = joint([*inputs, after]).guard
    return builder.define(node, [Source(None, guard), Source(pile.item, guard)], Source(None, guard))


RULES: dict[str, Rule] = {
    **dict.fromkeys(["OptionalNone", "FakeParam"], _nothing),
    **dict.fromkeys(["ZerosLike", "AddN"], _on_variants),
    "OptionalFromValue": _wrap,
    "OptionalGetValue": _unwrap,
    "EmptyTensorList": _empty_list,
    "TensorListPushBack": _push_back,
    "TensorListPopBack": _pop_back,
}
