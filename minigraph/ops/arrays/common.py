"""What several of the array ops need, in their shape rules and their lowerings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape, too_few_axes
from minigraph.framework.tensor import Tensor
from minigraph.ir import Size, Value, prim, sizes
from minigraph.ops.core import INDEX, TypeAttr, constant_value, derived_shapes, partial_value

INDICES = TypeAttr("Tindices", INDEX)


def checked_axis(axis: int, rank: int) -> int:
    """An axis counted from the front, while the graph is built."""
    if not -rank <= axis < rank:
        raise ValueError(f"axis = {axis} not in [{-rank}, {rank}): {too_few_axes(max(axis + 1, -axis), rank)}")
    return axis % rank


def constant_int(tensor: Tensor) -> int | None:
    """The number in a tensor that must have one element, if the graph alone decides it."""
    if tensor.shape.num_elements() not in (None, 1):
        raise ValueError(f"{tensor.name} must be a scalar, but has shape {tensor.shape}")
    value = constant_value(tensor)
    return None if value is None else int(value.item())


def leading_size(tensor: Tensor) -> int | None:
    return tensor.shape.sizes[0] if tensor.shape.sizes else None


def derived_or(fallback: Callable[[Operation], TensorShape]) -> Callable[[Operation], list[TensorShape]]:
    """The default shape rule, with `fallback` for where it cannot even tell the rank."""
    return lambda op: [fallback(op) if shape.rank is None else shape for shape in derived_shapes(op)]


def entries_by_axis(op: Operation, position: int) -> list[tuple[int | None, Any]] | None:
    """Pairs each size of the first input with what is known of its entry in another. None if the rank is unknown."""
    vector = op.inputs[position]
    shape = op.inputs[0].shape.with_rank(leading_size(vector)).sizes
    if shape is None:
        return None
    entries = partial_value(vector)
    return list(zip(shape, [None] * len(shape) if entries is None else entries.tolist()))


def is_negative(size: Size) -> Size:
    """1 or 0."""
    return sizes.minimum(sizes.maximum(-size, 0), 1)


def require_rank_at_least(x: Value, rank: int, what: str) -> None:
    if x.rank < rank:
        prim.fail("{} must be at least rank {}, but has shape {}", what, rank, x.shape)


def exact_quotient(size: Size, divisor: Size, message: str) -> Size:
    """Requires that nothing is left over. The message takes the two sizes."""
    quotient = sizes.floordiv(size, divisor)
    prim.require_equal(quotient * divisor, size, message, size, divisor)
    return quotient


def position_along(shape: Sequence[Size], axis: int) -> Value:
    """The positions on one axis, ready to broadcast to `shape`."""
    return prim.iota(prim.replaced((1,) * len(shape), axis, shape[axis]), axis)


def take_along_last(x: Value, positions: Value) -> Value:
    """From each row of `x`, the elements that the same row of `positions` names."""
    return prim.gather(x, [*(position_along(positions.shape, axis) for axis in range(x.rank - 1)), positions])


def coordinates(position: Value, shape: Sequence[Size]) -> list[Value]:
    """The index on each axis of a row-major position."""
    return [prim.rem(position / stride, size) for size, stride in zip(shape, sizes.row_major_strides(shape))]
