"""Sparse tensors, segments and sets."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import minigraph as tf
from minigraph.api._composites.common import Table, pulled_back
from minigraph.ops.sparse import arithmetic
from minigraph.ops.sparse.ordering import count_of, grouped


def _taking(pattern: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` on a node's inputs, whose first ones are a sparse tensor for each "s" and a dense one for each "d"."""

    def call(*inputs: Any, **attrs: Any) -> Any:
        rest = iter(inputs)

        def sparse(indices: Any, values: Any, shape: Any) -> Any:
            return tf.SparseTensor(tf.to_int64(indices), values, tf.to_int64(shape))

        first = [sparse(next(rest), next(rest), next(rest)) if kind == "s" else next(rest) for kind in pattern]
        return function(*first, *rest, **attrs)

    return call


def _by_part(pieces: list[Any]) -> list[Any]:
    return [[x.indices for x in pieces], [x.values for x in pieces], [x.dense_shape for x in pieces]]


def _pieces(inputs: tuple[Any, ...], count: int) -> list[Any]:
    """Undoes `_by_part`."""
    return [tf.SparseTensor(*inputs[position : 3 * count : count]) for position in range(count)]


def _values_at(wanted: Any, indices: Any, values: Any) -> Any:
    """What a sparse tensor has at each of the `wanted` positions."""
    _, ids, count = grouped(tf.concat([indices, wanted], 0))
    return tf.gather(tf.unsorted_segment_sum(values, ids[: count_of(values)], count), ids[count_of(values) :])


def _fill_rows(sparse: Any, default: Any) -> Any:
    """The last output gives the place in the result of each entry of the input."""
    numbers = tf.range(tf.size(sparse.values, out_type=tf.int64))
    sources, is_empty = tf.sparse_fill_empty_rows(tf.SparseTensor(sparse.indices, numbers + 1, sparse.dense_shape), 0)
    values = tf.gather(tf.concat([[default], sparse.values], 0), sources.values)
    places = tf.range(tf.size(values, out_type=tf.int64))
    return sources.indices, values, is_empty, tf.unsorted_segment_sum(places, sources.values - 1, tf.size(numbers))


def _fill_rows_gradient(places: Any, grad: Any) -> Any:
    uses = tf.unsorted_segment_sum(tf.ones_like(places), places, tf.size(grad))
    return tf.gather(grad, places), tf.reduce_sum(tf.where_v2(uses < 1, grad, 0))


def _cross(*inputs: Any, hashed_output: bool, num_buckets: int, hash_key: int, N: int) -> Any:
    columns = [*_pieces(inputs, N), *inputs[3 * N :]]
    return tf.sparse.cross_hashed(columns, num_buckets, hash_key) if hashed_output else tf.sparse.cross(columns)


def _combine_sets(a: Any, b: Any, *, set_operation: str, validate_indices: bool = True) -> Any:
    if set_operation in ("a-b", "b-a"):
        return tf.sets.difference(a, b, set_operation == "a-b", validate_indices)
    if set_operation not in ("intersection", "union"):
        raise ValueError(f"Invalid set_operation {set_operation!r}.")
    return getattr(tf.sets, set_operation)(a, b, validate_indices)


def _segments(function: Callable[..., Any], data: Any, indices: Any, ids: Any, count: Any = None) -> Any:
    return function(data, indices, ids, num_segments=count)


def _segments_gradient(function: Callable[..., Any], grad: Any, indices: Any, ids: Any, rows: Any) -> Any:
    data = tf.zeros(tf.concat([[rows], tf.shape(grad)[1:]], 0), grad.dtype)
    return pulled_back(lambda x: function(x, indices, ids, num_segments=tf.shape(grad)[0]), grad, data)


def _add_at_entries(sparse: Any, dense: Any) -> Any:
    ones = tf.SparseTensor(sparse.indices, tf.ones_like(sparse.values), sparse.dense_shape)
    return sparse.values + (ones * dense).values


def _split(axis: Any, sparse: Any, *, num_split: int) -> Any:
    return _by_part(tf.sparse_split(sp_input=sparse, num_split=num_split, axis=axis))


def _reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    return _taking("s", lambda sparse, axes, keep_dims=False: function(sparse, axes, keep_dims))


def _without_shape(function: Callable[..., Any]) -> Callable[..., Any]:
    return _taking("ss", lambda a, b: operator.attrgetter("indices", "values")(function(a, b)))


_SEGMENTS: Table = {"Sum": tf.sparse_segment_sum, "Mean": tf.sparse_segment_mean, "SqrtN": tf.sparse_segment_sqrt_n}

TABLE: Table = {
    **{
        f"SparseSegment{kind}{form}": functools.partial(_segments, function)
        for kind, function in _SEGMENTS.items()
        for form in ("", "WithNumSegments")
    },
    **{
        f"SparseSegment{kind}Grad": functools.partial(_segments_gradient, _SEGMENTS[kind]) for kind in ("Mean", "SqrtN")
    },
    "DenseToDenseSetOperation": _combine_sets,
    "DenseToSparseSetOperation": _taking("ds", _combine_sets),
    "EditDistance": _taking("ss", tf.edit_distance),
    "SetSize": _taking("s", tf.sets.size),
    "SparseAdd": _taking("ss", tf.sparse_add),
    "SparseAddGrad": lambda grad, a, b, indices: [_values_at(each, indices, grad) for each in (a, b)],
    "SparseConcat": lambda *inputs, concat_dim: tf.sparse_concat(concat_dim, _pieces(inputs, len(inputs) // 3)),
    "SparseCross": _cross,
    "SparseDenseCwiseAdd": _taking("s", _add_at_entries),
    "SparseDenseCwiseDiv": _taking("s", lambda sparse, dense: sparse.__div__(dense).values),
    "SparseDenseCwiseMul": _taking("s", lambda sparse, dense: (sparse * dense).values),
    "SparseFillEmptyRows": _taking("s", _fill_rows),
    "SparseFillEmptyRowsGrad": _fill_rows_gradient,
    "SparseReduceMax": _reduction(arithmetic.sparse_reduce_max),
    "SparseReduceMaxSparse": _reduction(arithmetic.sparse_reduce_max_sparse),
    "SparseReduceSum": _reduction(arithmetic.sparse_reduce_sum),
    "SparseReduceSumSparse": _reduction(arithmetic.sparse_reduce_sum_sparse),
    "SparseSlice": _taking("s", tf.sparse_slice),
    "SparseSliceGrad": lambda grad, indices, start, kept: _values_at(indices, kept + start, grad),
    "SparseSoftmax": _taking("s", lambda sparse: tf.sparse_softmax(sparse).values),
    "SparseSparseMaximum": _without_shape(tf.sparse_maximum),
    "SparseSparseMinimum": _without_shape(tf.sparse_minimum),
    "SparseSplit": _taking("ds", _split),
    "SparseTensorDenseAdd": _taking("s", tf.sparse_add),
    "SparseToSparseSetOperation": _taking("ss", _combine_sets),
}
