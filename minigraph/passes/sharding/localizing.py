"""What one device computes of a node: mostly the same primitive, on its parts."""

from __future__ import annotations

import dataclasses
import functools
import operator
from collections.abc import Callable, Sequence

from minigraph.ir import Element, Node, Size, Value, prim
from minigraph.ir import primitives as p
from minigraph.ir.builder import emit
from minigraph.ir.sharding import MeshAxis, Sharding, local_shape
from minigraph.passes.sharding.choice import Choice
from minigraph.passes.sharding.resharding import Shares


def _neutral(function: str, element: Element) -> Value:
    return prim.constant(-0.0 if function == "add" and element.is_float else element.identity(function), element)


def _first_position(axis: MeshAxis, length: Size) -> Value:
    return emit(p.PartIndex(axis)) * length


def as_share(x: Value, shares: Shares) -> Value:
    """Shares that combine to `x`, which every device holds: the first keeps it."""
    is_first = functools.reduce(operator.and_, (prim.eq(emit(p.PartIndex(axis)), 0) for axis in shares.axes))
    return prim.select(is_first, x, _neutral(shares.function, x.element))


def _without_padding(x: Value, position: int, axis: MeshAxis, size: Size, function: str) -> Value:
    length = x.shape[position]
    line = prim.iota(prim.replaced((1,) * x.rank, position, length), position)
    return prim.select(line + _first_position(axis, length) < size, x, _neutral(function, x.element))


def localize(node: Node, choice: Choice, parts: Sequence[Value], divides: Callable[[int, Size], bool]) -> Value:
    """`parts` are the operands, split as `choice` says."""
    primitive, operands = node.primitive, list(parts)
    shape, function = local_shape(node.result.shape, choice.result), choice.factors.combine or ""
    for number, (whole, sharding) in enumerate(zip(node.operands, choice.operands)):
        for position, (size, axis) in enumerate(zip(whole.shape, sharding)):
            if axis and axis in choice.reduced and not (divides(axis.size, size) or isinstance(primitive, p.Gather)):
                operands[number] = _without_padding(operands[number], position, axis, size, function)
    match primitive:
        case p.Broadcast() | p.Reshape() | p.Slice() | p.OverlapAdd():
            primitive = dataclasses.replace(primitive, shape=shape)
        case p.Iota() if axis := choice.result[0]:
            return emit(p.Iota(shape[0])) + _first_position(axis, shape[0])
        case p.RandomBits(_, stride) if axis := choice.result[0]:
            # Each device starts its counter where the whole op would have got to, so the numbers are the same.
            skipped = prim.convert(_first_position(axis, shape[0] * stride), Element.U64)
            state = operands[0] + prim.constant([0, 1, 0], Element.U64) * skipped
            return emit(p.RandomBits(shape[0], stride), state)
        case p.Gather() if choice.reduced:
            x, *indices = operands
            indices, is_here = _own_indices(indices, node.operands[0], x, choice.operands[0])
            return _where(is_here, emit(primitive, x, *indices), "add")
        case p.Scatter():
            if choice.reduced:
                operands[0] = as_share(operands[0], Shares(function, choice.reduced))
            if any(choice.result[: len(operands) - 2]):
                return _scatter_own_rows(primitive, node.operands[0], choice.result, *operands)
    return emit(primitive, *operands)


def _own_indices(indices: Sequence[Value], whole: Value, part: Value, sharding: Sharding) -> tuple[list[Value], Value]:
    """The indices counted from the start of this device's part, and whether each lies in it."""
    own, tests = list(indices), []
    for position, axis in enumerate(sharding[: len(indices)]):
        if axis:
            clamped = prim.max(prim.min(indices[position], whole.shape[position] - 1), 0)
            own[position] = clamped - _first_position(axis, part.shape[position])
            tests.append((own[position] >= 0) & (own[position] < part.shape[position]))
    return own, functools.reduce(operator.and_, tests)


def _where(is_here: Value, rows: Value, function: str) -> Value:
    mask = prim.expand_dims(is_here, *range(is_here.rank, rows.rank))
    return prim.select(mask, rows, _neutral(function, rows.element))


def _scatter_own_rows(
    scatter: p.Scatter, whole: Value, sharding: Sharding, x: Value, updates: Value, *indices: Value
) -> Value:
    own, is_here = _own_indices(indices, whole, x, sharding)
    if scatter.function != "replace":
        return emit(scatter, x, _where(is_here, updates, scatter.function), *own)
    # Nothing is neutral to a replacement, so the rows of other devices land in a spare one.
    zeros = (0,) * x.rank
    spacious = prim.pad(x, zeros, prim.replaced(zeros, 0, 1), prim.zeros((), x.element))
    own[0] = prim.select(is_here, own[0], x.shape[0])
    return prim.slice_axis(emit(scatter, spacious, updates, *own), 0, 0, x.shape[0])
