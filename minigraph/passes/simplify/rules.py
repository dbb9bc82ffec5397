"""Local rewrites. Each is exact, NaN, infinity and the sign of zero included, unless it says otherwise."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from minigraph.ir import Node, Primitive, Size, Value, prim, sizes
from minigraph.ir import primitives as p
from minigraph.ir.builder import emit
from minigraph.ir.contents import LARGEST
from minigraph.ir.primitives import Broadcast, Concat, Constant, Convert, Map, Reshape, Slice, Transpose

Rule: TypeAlias = Callable[[Node], Value | Sequence[Value] | None]

RULES: dict[type[Primitive], list[Rule]] = defaultdict(list)


def rule(*roots: type[Primitive]) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        for root in roots:
            RULES[root].append(function)
        return function

    return register


def _unbroadcast(x: Value) -> Value:
    """The scalar that `x` repeats, or else `x`."""
    source = x
    while isinstance(source.primitive, p.View | Reshape):
        source = source.operands[0]
    return source if source.size == 1 else x


def _uniform(x: Value) -> float | None:
    """The number that every element of `x` is."""
    match _unbroadcast(x):
        case Value(Constant(array)) if array.size == 1 and array.dtype.kind not in "Oc":
            number: float = array.item()
            return number
    return None


_FOLDABLE = (Map, Convert, p.Bitcast, p.Reduce, p.Scan, p.Sort, p.Gather, p.Scatter, p.Contract, p.Pad, p.UpdateSlice)


@rule(*_FOLDABLE, Concat, Reshape, Slice, Transpose, p.Dim)
def fold_constants(node: Node) -> Value | None:
    result = node.result
    if not result.type.is_static or sizes.estimate(result.size) > LARGEST:
        return None
    if not all(isinstance(x.primitive, Constant) or _uniform(x) is not None for x in node.operands):
        return None
    known = prim.known(result)
    return None if known is None else prim.constant(known)


@rule(*_FOLDABLE, Concat, Reshape, Slice, Transpose, Broadcast, p.Window, p.OverlapAdd)
def drop_empty(node: Node) -> Value | None:
    """A result without elements needs no computing, whatever it was computed from."""
    result = node.result
    if 0 not in result.shape or all(_unbroadcast(x).size == 1 for x in node.operands):
        return None
    return prim.zeros(result.shape, result.element)


@rule(Map, Convert, p.Bitcast)
def compute_before_broadcasting(node: Node) -> Value | None:
    """A function of values that are all repeated along an axis is computed once for that axis."""
    shape = node.result.shape
    if all(_unbroadcast(x) is not x for x in node.operands) and node.result.size != 1:
        scalars = [prim.reshape(_unbroadcast(x), ()) for x in node.operands]
        return prim.broadcast_to(emit(node.primitive, *scalars), shape)
    if not all(isinstance(x.primitive, Broadcast) for x in node.operands):
        return None
    sources = [x.operands[0] for x in node.operands]
    common = [1 if all(each.shape[axis] == 1 for each in sources) else size for axis, size in enumerate(shape)]
    if tuple(common) == shape:
        return None
    return prim.broadcast_to(emit(node.primitive, *(prim.broadcast_to(each, common) for each in sources)), shape)


@rule(Map)
def drop_identities(node: Node) -> Value | None:
    match node:
        case Node(Map("mul"), [x, y]) if 1 in (_uniform(x), _uniform(y)):
            return y if _uniform(x) == 1 else x
        case Node(Map("div" | "pow"), [x, y]) if _uniform(y) == 1:
            return x
        case Node(Map("add" | "or"), [x, y]) if not x.element.is_float and 0 in (_uniform(x), _uniform(y)):
            return y if _uniform(x) == 0 else x
        case Node(Map("select"), [condition, chosen, otherwise]) if _uniform(condition) is not None:
            return chosen if _uniform(condition) else otherwise
        case Node(Map("select"), [_, chosen, otherwise]) if chosen is otherwise:
            return chosen
        case Node(Map("neg" | "not" as outer), [Value(Map(inner), [x])]) if inner == outer:
            return x
    return None


@rule(Map)
def cheapen(node: Node) -> Value | None:
    """Small whole powers become products, and so may differ from `pow` in the last place."""
    match node:
        case Node(Map("pow"), [x, y]) if _uniform(y) in (2, 3, 4) and not x.element.is_narrow_float:
            square = x * x
            return square if _uniform(y) == 2 else square * (x if _uniform(y) == 3 else square)
        case Node(Map("div"), [x, y]) if x.element.is_float and (divisor := _uniform(y)):
            mantissa, exponent = math.frexp(divisor)
            if abs(mantissa) == 0.5 and abs(exponent) < 14:
                return x * (1 / divisor)
    return None


@rule(Convert)
def skip_widening(node: Node) -> Value | None:
    match node:
        case Node(Convert(target), [Value(Convert(middle), [x])]):
            is_integral = all(element.is_integer for element in (x.element, middle, target))
            if (
                (is_integral or x.element.is_float)
                and np.can_cast(x.element.numpy, middle.numpy)
                and middle.is_float == x.element.is_float
            ):
                return prim.convert(x, target)
    return None


@rule(Reshape)
def merge_reshapes(node: Node) -> Value | None:
    match node:
        case Node(Reshape(shape), [x]) if x.shape == shape:
            return x
        case Node(Reshape(shape), [Value(Reshape(), [x])]):
            return emit(Reshape(shape), x)
    return None


@rule(Reshape, Slice, Transpose, Broadcast, p.Window)
def merge_repeats(node: Node) -> Value | None:
    """However a repeated scalar is rearranged, it is a repeated scalar."""
    (x,) = node.operands
    if _unbroadcast(x) is x or x.size == 1:
        return None
    return prim.broadcast_to(prim.reshape(_unbroadcast(x), ()), node.result.shape)


@rule(Transpose)
def merge_transposes(node: Node) -> Value | None:
    """Two transposes in a row are one."""
    match node:
        case Node(Transpose(outer), [Value(Transpose(inner), [x])]):
            return prim.transpose(x, tuple(inner[axis] for axis in outer))
    return None


@rule(Slice)
def slice_one_piece(node: Node) -> Value | None:
    """A slice that lies within one piece of a concatenation needs only that piece."""
    match node:
        case Node(Slice(start, shape, step), [Value(Concat(axis), pieces)]) if step[axis] == 1:
            offset: Size = 0
            for piece in pieces:
                first = start[axis] - offset
                if sizes.is_nonnegative(first) and sizes.is_nonnegative(piece.shape[axis] - first - shape[axis]):
                    return prim.slice(piece, prim.replaced(start, axis, first), shape, step)
                offset += piece.shape[axis]
    return None


@rule(Concat)
def skip_empty_pieces(node: Node) -> Value | None:
    assert isinstance(node.primitive, Concat)
    axis = node.primitive.axis
    pieces = [piece for piece in node.operands if piece.shape[axis] != 0]
    return prim.concat(pieces, axis) if 0 < len(pieces) < len(node.operands) else None


@rule(p.Reduce)
def skip_unit_axes(node: Node) -> Value | None:
    match node:
        case Node(p.Reduce(_, axes), [x]) if all(x.shape[axis] == 1 for axis in axes):
            return prim.reshape(x, node.result.shape)
    return None


@rule(p.Gather)
def gather_one_position(node: Node) -> Value | None:
    """Rows at one index are a slice, which a matrix product can read in place."""
    x, *indices = node.operands
    if (
        indices[0].size != 1
        or len(indices) == x.rank
        or not all(isinstance(size, int) and size > 0 for size in x.shape[: len(indices)])
    ):
        return None
    start = [prim.size_of(prim.max(prim.min(index, size - 1), 0)) for index, size in zip(indices, x.shape)]
    rest = x.shape[len(indices) :]
    return prim.reshape(prim.slice(x, [*start, *(0,) * len(rest)], [*(1,) * len(start), *rest]), node.result.shape)


@rule(p.Check)
def drop_passing_check(node: Node) -> Sequence[Value] | None:
    return () if _uniform(node.operands[0]) else None
