"""Combines the replicas' values, with ordinary ops."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import Any

from minigraph.framework import IndexedSlices, convert_to_tensor, convert_to_tensor_or_indexed_slices, dtypes
from minigraph.ops import arrays, maths
from minigraph.ops.autodiff.sums import add_gradients


class ReduceOp(enum.Enum):
    """How to combine values."""

    SUM = "SUM"
    MEAN = "MEAN"


def as_reduce_op(reduce_op: ReduceOp | str) -> ReduceOp:
    return ReduceOp(reduce_op.upper() if isinstance(reduce_op, str) else reduce_op)


def combine(reduce_op: ReduceOp, parts: Sequence[Any]) -> Any:
    """The sum or the mean of tensors or indexed slices. A mean has their type."""
    terms = [convert_to_tensor_or_indexed_slices(part) for part in parts]
    if reduce_op is ReduceOp.MEAN and all(part is parts[0] for part in parts):
        return terms[0]
    total = add_gradients(terms)
    if reduce_op is ReduceOp.SUM:
        return total
    if isinstance(total, IndexedSlices):
        return IndexedSlices(maths.div(total.values, len(terms)), total.indices, total.dense_shape)
    return maths.div(total, len(terms))


def combine_along(reduce_op: ReduceOp, parts: Sequence[Any], axis: Any) -> Any:
    """As if the parts were joined along `axis` first, so that each example counts alike, however they were split."""
    tensors = [convert_to_tensor(part) for part in parts]
    total = combine(ReduceOp.SUM, [maths.reduce_sum(x, axis) for x in tensors])
    if reduce_op is ReduceOp.SUM:
        return total
    if not isinstance(axis, int):
        raise TypeError(f"The axis of a MEAN reduction must be an integer, not {axis!r}.")
    count = maths.add_n([arrays.shape(x, out_type=dtypes.int64)[axis] for x in tensors])
    return maths.truediv(total, maths.cast(count, total.dtype))
