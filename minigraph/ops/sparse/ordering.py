"""Sorting the entries of sparse tensors, and finding those that share a position."""

from __future__ import annotations

from typing import Any, NamedTuple

from minigraph.framework import Operation, SparseTensor, Tensor, dtypes
from minigraph.framework.sparse_tensor import as_sparse
from minigraph.ir import Value, prim
from minigraph.ops import arrays, maths
from minigraph.ops.core import op


@op(
    "SparseReorder",
    types={"input_indices": dtypes.int64, "input_shape": dtypes.int64},
    ranks={"input_indices": 2, "input_values": 1, "input_shape": 1},
    out=[dtypes.int64, "T"],
    shape=lambda op: [x.shape.with_rank(rank) for x, rank in zip(op.inputs, (2, 1))],
)
def _reorder(input_indices: Value, input_values: Value, input_shape: Value) -> list[Value]:
    count, rank = input_indices.shape
    values = prim.conform(input_values, [count], "There are {} indices, but {} values", count, input_values.size)
    order = prim.iota([count])
    # One stable sort for each axis, since a position in the flattened tensor may not fit 64 bits.
    for axis in reversed(range(prim.settle(rank, input_indices, "the rank of a sparse tensor"))):
        order = prim.gather(order, [prim.argsort(prim.gather(prim.take(input_indices, 1, axis), [order]))])
    return [prim.gather(input_indices, [order]), prim.gather(values, [order])]


@_reorder.gradient
def _reorder_gradient(op: Operation, _: Any, grad: Tensor) -> list[Tensor | None]:
    return [None, arrays.gather(grad, arrays.invert_permutation(sorted_rows(op.inputs[0])[1])), None]


def sparse_reorder(sp_input: Any, name: str | None = None) -> SparseTensor:
    """The same tensor with its entries in row-major order."""
    sparse = as_sparse(sp_input)
    indices, values = _reorder(sparse.indices, sparse.values, sparse.dense_shape, name)
    return SparseTensor(indices, values, sparse.dense_shape)


def count_of(x: Any) -> Tensor:
    """The first size of a tensor, as an int64."""
    return arrays.shape(x, out_type=dtypes.int64)[0]


def sorted_rows(rows: Tensor) -> list[Tensor]:
    """The rows of an int64 matrix in order, and where each came from."""
    return _reorder(rows, maths.range(count_of(rows)), arrays.zeros([0], dtypes.int64))


class Groups(NamedTuple):
    keys: Tensor
    """The distinct rows, in order."""
    ids: Tensor
    """For each of the given rows, its place in `keys`."""
    size: Tensor


def grouped(rows: Tensor) -> Groups:
    ordered, order = sorted_rows(rows)
    differs = maths.reduce_any(maths.not_equal(ordered, arrays.concat([ordered[:1], ordered[:-1]], 0)), 1)
    is_first = differs | maths.equal(maths.range(count_of(rows)), 0)
    keys = arrays.boolean_mask(ordered, is_first)
    ids = maths.cumsum(maths.cast(is_first, dtypes.int64)) - 1
    return Groups(keys, arrays.gather(ids, arrays.invert_permutation(order)), count_of(keys))


def flat_positions(indices: Tensor, shape: Tensor) -> Tensor:
    return maths.reduce_sum(indices * maths.cumprod(shape, exclusive=True, reverse=True), 1)


def places_in_runs(ids: Tensor, count: Any) -> Tensor:
    """For sorted ids below `count`, how many equal ones come before each."""
    starts = maths.cumsum(maths.unsorted_segment_sum(arrays.ones_like(ids), ids, count), exclusive=True)
    return maths.range(count_of(ids)) - arrays.gather(starts, ids)
