"""Combining the rows that share a segment id."""

from __future__ import annotations

from typing import Any

from minigraph.framework import Operation, Tensor, TensorShape, convert_to_tensor, dtypes, name_scope
from minigraph.ir import Element, Size, Value, prim, sizes
from minigraph.ops import arrays
from minigraph.ops.arrays.common import INDICES
from minigraph.ops.core import NUMERIC, derived_shapes, index_type, op
from minigraph.ops.core.declaration import Options
from minigraph.ops.maths.arithmetic import maximum, minimum
from minigraph.ops.maths.casting import cast
from minigraph.ops.maths.comparisons import equal
from minigraph.ops.maths.division import realdiv
from minigraph.ops.maths.exponentials import sqrt
from minigraph.ops.maths.statistics import reduce_max


def _sorted_shape(op: Operation) -> TensorShape:
    data = op.inputs[0].shape.with_rank_at_least(1)
    return TensorShape([None]).concatenate(data[1:])


_SORTED: Options = {
    "dtypes": NUMERIC,
    "types": {"segment_ids": INDICES},
    "ranks": {"segment_ids": 1},
    "shape": _sorted_shape,
}
_UNSORTED: Options = {
    "dtypes": NUMERIC,
    "types": {"segment_ids": INDICES, "num_segments": index_type("Tnumsegments")},
    "ranks": {"num_segments": 0},
}


def _lined_up(x: Value, rank: int) -> Value:
    return prim.reshape(x, x.shape + (1,) * (rank - x.rank))


def _combine(function: str, data: Value, ids: Value, count: Size, start: float) -> Value:
    """Rows with a negative id are left out. Narrow floats stay widened."""
    data = prim.widen(data)
    # Such a row becomes one that changes nothing, and goes to segment 0, so there must be one.
    rows = prim.select(_lined_up(ids, data.rank) >= 0, data, data.element.identity(function))
    initial = prim.full((sizes.maximum(count, 1), *data.shape[ids.rank :]), start, data.element)
    return prim.slice_axis(prim.scatter(function, initial, [ids], rows), 0, 0, count)


def _sorted_ids(data: Value, ids: Value) -> tuple[Value, Size]:
    """The checked ids, and the number of segments."""
    ids = prim.conform(ids, data.shape[:1], "segment_ids should be the same size as dimension 0 of input.")
    ids = prim.convert(ids, Element.I64)
    pairs = sizes.maximum(ids.size - 1, 0)
    later, earlier = prim.slice_axis(ids, 0, ids.size - pairs, pairs), prim.slice_axis(ids, 0, 0, pairs)
    prim.check(ids >= 0, "segment ids must be >= 0")
    prim.check(later >= earlier, "segment ids are not increasing")
    return ids, prim.size_of(prim.max(prim.min(prim.reduce("max", ids, [0]), sizes.LIMIT) + 1, 0))


def _sorted(function: str, data: Value, segment_ids: Value, is_mean: bool = False) -> Value:
    ids, count = _sorted_ids(data, segment_ids)
    result = _combine(function, data, ids, count, data.element.identity(function))
    members = _lined_up(_combine("add", prim.full(ids.shape, 1, Element.I64), ids, count, 0), data.rank)
    if is_mean:
        wide = result if result.element.is_float else prim.convert(result, Element.I64)
        result = wide / prim.convert(prim.max(members, 1), wide.element)
    elif function in ("max", "min"):
        result = prim.select(members > 0, result, 0)
    return prim.convert(result, data.element)


def _unsorted(function: str, data: Value, ids: Value, num_segments: Value) -> Value:
    (count,) = prim.shape_of(num_segments, "num_segments")
    problem = ("data.shape = {} does not start with segment_ids.shape = {}", data.shape, ids.shape)
    ids = prim.conform(ids, data.shape[: ids.rank], *problem)
    prim.check_indices(ids, count, "segment_ids", problem="is out of range", allows_negative=True)
    start = data.element.identity(function)
    if data.element.is_float:
        largest = float(data.element.float_info.max)
        start = max(-largest, min(largest, start))
    return prim.convert(_combine(function, data, ids, count, start), data.element)


@op("SegmentSum", **_SORTED)
def segment_sum(data: Value, segment_ids: Value) -> Value:
    """The sum of the rows of each id. The ids must be sorted."""
    return _sorted("add", data, segment_ids)


@op("SegmentMean", **_SORTED)
def segment_mean(data: Value, segment_ids: Value) -> Value:
    """The mean of the rows of each id, or 0 if it has none. The ids must be sorted."""
    return _sorted("add", data, segment_ids, is_mean=True)


@op("SegmentProd", **_SORTED)
def segment_prod(data: Value, segment_ids: Value) -> Value:
    """The product of the rows of each id. The ids must be sorted."""
    return _sorted("mul", data, segment_ids)


@op("SegmentMax", **_SORTED)
def segment_max(data: Value, segment_ids: Value) -> Value:
    """The maximum of the rows of each id, or 0 if it has none. The ids must be sorted."""
    return _sorted("max", data, segment_ids)


@op("SegmentMin", **_SORTED)
def segment_min(data: Value, segment_ids: Value) -> Value:
    """The minimum of the rows of each id, or 0 if it has none. The ids must be sorted."""
    return _sorted("min", data, segment_ids)


@op("UnsortedSegmentSum", **_UNSORTED)
def unsorted_segment_sum(data: Value, segment_ids: Value, num_segments: Value) -> Value:
    """The sum of the rows of each id. Rows with a negative id are left out."""
    return _unsorted("add", data, segment_ids, num_segments)


@op("UnsortedSegmentProd", **_UNSORTED)
def unsorted_segment_prod(data: Value, segment_ids: Value, num_segments: Value) -> Value:
    """The product of the rows of each id. Rows with a negative id are left out."""
    return _unsorted("mul", data, segment_ids, num_segments)


@op("UnsortedSegmentMax", **_UNSORTED)
def unsorted_segment_max(data: Value, segment_ids: Value, num_segments: Value) -> Value:
    """The maximum of the rows of each id, or the lowest finite number if it has none."""
    return _unsorted("max", data, segment_ids, num_segments)


@op("UnsortedSegmentMin", **_UNSORTED)
def unsorted_segment_min(data: Value, segment_ids: Value, num_segments: Value) -> Value:
    """The minimum of the rows of each id, or the highest finite number if it has none."""
    return _unsorted("min", data, segment_ids, num_segments)


def _extended(x: Tensor, like: Tensor) -> Tensor:
    """Appends axes of size 1 until `x` has the rank of `like`."""
    if x.shape.rank is None or like.shape.rank is None:
        ones = arrays.ones([arrays.rank(like) - arrays.rank(x)], dtypes.int32)
        return arrays.reshape(x, arrays.concat([arrays.shape(x), ones], 0))
    for _ in range(like.shape.rank - x.shape.rank):
        x = arrays.expand_dims(x, -1)
    return x


def _for_each_row(op: Operation, per_segment: Tensor) -> Tensor:
    """Gives each row of the op's data its segment's row of `per_segment`."""
    ids = op.inputs[1]
    if len(op.inputs) == 2:
        return arrays.gather(per_segment, ids)
    rows = arrays.gather(per_segment, maximum(ids, 0))
    return arrays.where_v2(_extended(ids >= 0, rows), rows, 0)


def _segment_totals(op: Operation, rows: Tensor) -> Tensor:
    return unsorted_segment_sum(rows, op.inputs[1], arrays.shape(op.outputs[0])[0])


def _for_data_only(op: Operation, grad: Tensor) -> list[Tensor | None]:
    return [grad, *[None] * (len(op.inputs) - 1)]


@segment_sum.gradient
@unsorted_segment_sum.gradient
def _sum_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    return _for_data_only(op, _for_each_row(op, grad))


@segment_mean.gradient
def _mean_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    return _sum_gradient(op, grad / _members(op.inputs[1], arrays.shape(grad)[0], grad))


@segment_max.gradient
@segment_min.gradient
@unsorted_segment_max.gradient
@unsorted_segment_min.gradient
def _extreme_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    is_extreme = equal(op.inputs[0], _for_each_row(op, op.outputs[0]))
    # Ties share the gradient equally.
    share = grad / maximum(_segment_totals(op, cast(is_extreme, grad.dtype)), 1)
    return _for_data_only(op, arrays.where_v2(is_extreme, _for_each_row(op, share), 0))


@segment_prod.gradient
@unsorted_segment_prod.gradient
def _prod_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    data, ids = op.inputs[:2]
    is_zero = equal(data, 0)
    nonzero = arrays.where_v2(is_zero, 1, data)
    # The product of a segment's other rows cannot come from dividing by a zero.
    without_zeros = unsorted_segment_prod(nonzero, ids, arrays.shape(grad)[0])
    is_only_zero = equal(_segment_totals(op, cast(is_zero, dtypes.int32)), 1)
    at_zeros = _for_each_row(op, arrays.where_v2(is_only_zero, grad * without_zeros, 0))
    return _for_data_only(op, arrays.where_v2(is_zero, at_zeros, _for_each_row(op, grad * op.outputs[0]) / nonzero))


def _members(ids: Any, num_segments: Any, totals: Tensor) -> Tensor:
    """How many rows each segment has, but at least 1, ready to divide `totals`."""
    counts = unsorted_segment_sum(arrays.ones_like(ids, dtypes.int32), ids, num_segments)
    return _extended(cast(maximum(counts, 1), totals.dtype), totals)


def unsorted_segment_mean(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    """The mean of the rows of each id, or 0 if it has none. Rows with a negative id are left out."""
    with name_scope(name, "UnsortedSegmentMean", [data, segment_ids, num_segments]):
        totals = unsorted_segment_sum(data, segment_ids, num_segments)
        return totals / _members(segment_ids, num_segments, totals)


def unsorted_segment_sqrt_n(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    """The sum of the rows of each id over the root of their number. Rows with a negative id are left out."""
    with name_scope(name, "UnsortedSegmentSqrtN", [data, segment_ids, num_segments]):
        totals = unsorted_segment_sum(data, segment_ids, num_segments)
        return totals / sqrt(_members(segment_ids, num_segments, totals))


def sparse_segment_sum(
    data: Any, indices: Any, segment_ids: Any, name: str | None = None, num_segments: Any = None
) -> Tensor:
    """The `segment_sum` of the rows of `data` that `indices` picks."""
    with name_scope(name, "SparseSegmentSum", [data, indices, segment_ids]) as scope:
        # The reshape makes the gradient dense, as it is in TensorFlow. Optimizers can tell.
        rows = arrays.gather(arrays.reshape(data, arrays.shape(data)), indices)
        if num_segments is None:
            return segment_sum(rows, segment_ids, scope)
        return unsorted_segment_sum(rows, segment_ids, num_segments, scope)


def sparse_segment_mean(
    data: Any, indices: Any, segment_ids: Any, name: str | None = None, num_segments: Any = None
) -> Tensor:
    """The `segment_mean` of the rows of `data` that `indices` picks."""
    with name_scope(name, "SparseSegmentMean", [data, indices, segment_ids]) as scope:
        totals = sparse_segment_sum(data, indices, segment_ids, num_segments=num_segments)
        return realdiv(totals, _members(segment_ids, arrays.shape(totals)[0], totals), scope)


def sparse_segment_sqrt_n(
    data: Any, indices: Any, segment_ids: Any, name: str | None = None, num_segments: Any = None
) -> Tensor:
    """As `sparse_segment_sum`, over the root of each segment's number of rows."""
    with name_scope(name, "SparseSegmentSqrtN", [data, indices, segment_ids]) as scope:
        totals = sparse_segment_sum(data, indices, segment_ids, num_segments=num_segments)
        return realdiv(totals, sqrt(_members(segment_ids, arrays.shape(totals)[0], totals)), scope)


@op(
    "Bincount",
    dtypes=NUMERIC,
    types={"arr": dtypes.int32, "size": dtypes.int32},
    ranks={"size": 0},
    shape=lambda op: derived_shapes(op)[0].with_rank(1),
)
def _bincount(arr: Value, size: Value, weights: Value) -> Value:
    (count,) = prim.shape_of(size, "size")
    prim.check(arr >= 0, "Input arr must be non-negative!")
    if prim.current().decide_equal(weights.size, 0):
        weights = prim.full(arr.shape, 1, weights.element)
    weights = prim.reshape(weights, arr.shape)
    return prim.convert(_combine("add", weights, prim.select(arr < count, arr, -1), count, 0), weights.element)


def bincount(
    arr: Any, weights: Any = None, minlength: Any = None, maxlength: Any = None, dtype: Any = dtypes.int32
) -> Tensor:
    """How often each integer from 0 occurs, or the sum of its `weights`. Those from `maxlength` on are left out."""
    with name_scope(None, "bincount", [arr, weights]):
        arr = convert_to_tensor(arr, dtypes.int32, "arr")
        size = maximum(reduce_max(arr), -1) + 1
        if minlength is not None:
            size = maximum(size, minlength)
        if maxlength is not None:
            size = minimum(size, maxlength)
        if weights is None:
            return _bincount(arr, size, convert_to_tensor([], dtype))
        return unsorted_segment_sum(weights, arrays.where_v2(arr < size, arr, -1), size)
