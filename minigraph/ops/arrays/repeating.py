"""Repeating a tensor or its elements."""

from __future__ import annotations

from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Value, prim
from minigraph.ops import arrays, maths
from minigraph.ops.arrays.common import checked_axis, entries_by_axis, leading_size
from minigraph.ops.core import constant_value, index_type, op


def _tiled_size(size: int | None, times: int | None) -> int | None:
    if 0 in (size, times):
        return 0
    return None if size is None or times is None or times < 0 else size * times


def _tile_shape(op: Operation) -> TensorShape:
    axes = entries_by_axis(op, 1)
    return TensorShape(None if axes is None else [_tiled_size(size, times) for size, times in axes])


@op("Tile", types={"multiples": index_type("Tmultiples")}, ranks={"multiples": 1}, shape=_tile_shape)
def tile(input: Value, multiples: Value) -> Value:
    """Repeats the whole tensor `multiples[i]` times along axis `i`."""
    message = "Expected multiples argument to be a vector of length {} but got length {}"
    multiples = prim.conform(multiples, [input.rank], message, input.rank, multiples.size)
    times = prim.counts_of(multiples, "the multiples")
    prim.require_countable([*times, *input.shape], multiples)
    spaced = prim.expand_dims(input, *range(0, 2 * input.rank, 2))
    repeated = prim.broadcast_to(spaced, [size for pair in zip(times, input.shape) for size in pair])
    return prim.reshape(repeated, [count * size for count, size in zip(times, input.shape)])


@tile.gradient
def _tile_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    x, multiples = op.inputs
    pairs = arrays.stack([multiples, arrays.shape(x, out_type=multiples.dtype.base_dtype)], axis=1)
    copies = arrays.reshape(grad, arrays.reshape(pairs, [-1]))
    return maths.reduce_sum(copies, maths.range(0, arrays.size(pairs), 2)), None


def repeat(input: Any, repeats: Any, axis: int | None = None, name: str | None = None) -> Tensor:
    """Repeats each slice along `axis`, or each element of the flattened tensor, as often as `repeats` says."""
    with name_scope(name, "Repeat", [input, repeats]):
        x = convert(input, name="data")
        counts = maths.cast(convert(repeats, name="repeats", preferred_dtype=dtypes.int32), dtypes.int32)
        counts.shape.with_rank_at_most(1)
        if axis is None or x.shape.rank == 0:
            x, axis = arrays.reshape(x, [-1]), axis or 0
        if not isinstance(axis, int):
            raise TypeError(f"axis must be an int; got {type(axis).__name__}")
        if x.shape.rank is not None:
            axis = checked_axis(axis, x.shape.rank)
        elif axis < 0:
            raise ValueError("axis may only be negative if ndims is statically known.")
        shape = arrays.shape(x)
        if counts.shape.rank == 0 or leading_size(counts) == 1:
            count = arrays.reshape(counts, [1])
            before, after = shape[: axis + 1], shape[axis + 1 :]
            copies = arrays.broadcast_to(arrays.expand_dims(x, axis + 1), arrays.concat([before, count, after], 0))
            return arrays.reshape(copies, arrays.concat([before[:-1], before[-1:] * count, after], 0))
        counts = arrays.broadcast_to(counts, shape[axis : axis + 1])
        sources = arrays.where(arrays.sequence_mask(counts))[:, 0]
        if (known := constant_value(counts)) is not None:
            sources.set_shape([int(known.clip(0).sum())])
        # The reshape makes the gradient dense, which optimizers treat differently.
        return arrays.gather(arrays.reshape(x, shape), sources, axis=axis)


def meshgrid(*args: Any, indexing: str = "xy", name: str = "meshgrid") -> list[Tensor]:
    """For each vector, its values along one axis of a grid. With `xy`, the first two axes change places."""
    if indexing not in ("xy", "ij"):
        raise ValueError("indexing parameter must be either 'xy' or 'ij'")
    with name_scope(name, "meshgrid", args):
        vectors = [convert(vector) for vector in args]
        axes = list(range(len(vectors)))
        if indexing == "xy":
            axes[:2] = reversed(axes[:2])
        shape = [arrays.size(vectors[axis]) for axis in axes]
        return [
            arrays.broadcast_to(arrays.reshape(vector, [-1 if i == axis else 1 for i in range(len(axes))]), shape)
            for vector, axis in zip(vectors, axes)
        ]
