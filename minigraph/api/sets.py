"""`tf.sets`: the last axis of a dense or sparse tensor as sets of integers or strings."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.framework import SparseTensor, Tensor, TensorShape, convert_to_tensor_or_sparse_tensor, dtypes
from minigraph.framework.sparse_tensor import with_values
from minigraph.ir.scalars import Array
from minigraph.ops import arrays, maths
from minigraph.ops.core import host_op
from minigraph.ops.debugging.requiring import required
from minigraph.ops.sparse.basics import all_entries
from minigraph.ops.sparse.ordering import count_of, flat_positions, grouped, places_in_runs

__all__ = [
    "difference",
    "intersection",
    "set_difference",
    "set_intersection",
    "set_size",
    "set_union",
    "size",
    "union",
]


@host_op("SortedStrings", out=[dtypes.string, dtypes.int64], shape=lambda op: TensorShape([None]))
def _sorted_strings(strings: Array) -> list[Array]:
    distinct, places = np.unique(strings, return_inverse=True)
    return [distinct, places.astype(np.int64)]


def _entries(x: Any, validate_indices: bool) -> SparseTensor:
    x = convert_to_tensor_or_sparse_tensor(x)
    if not (x.dtype.is_integer or x.dtype.base_dtype is dtypes.string):
        raise TypeError(f"Sets hold integers or strings, not {x.dtype.name}.")
    if isinstance(x, Tensor):
        return all_entries(x)
    if not validate_indices:
        return with_values(x, x.values)
    places = flat_positions(x.indices, x.dense_shape)
    indices = required(x.indices, places[1:] > places[:-1], "The indices are out of order, or repeated")
    is_inside = (indices >= 0) & (indices < x.dense_shape)
    return SparseTensor(required(indices, is_inside, "An index is out of bounds"), x.values, x.dense_shape)


def _combined(a: Any, b: Any, validate_indices: bool, keeps: Callable[[Tensor, Tensor], Tensor]) -> SparseTensor:
    a, b = _entries(a, validate_indices), _entries(b, validate_indices)
    if a.dtype.base_dtype is not b.dtype.base_dtype:
        raise TypeError(f"Types don't match, {a.dtype.name} vs {b.dtype.name}.")
    outer, items = a.dense_shape[:-1], arrays.concat([a.values, b.values], 0)
    words, numbers = _sorted_strings(items) if items.dtype is dtypes.string else (None, maths.to_int64(items))
    owners = arrays.concat([a.indices, b.indices], 0)[:, :-1]
    owners = required(owners, maths.equal(outer, b.dense_shape[:-1]), "Shapes do not match", outer, b.dense_shape[:-1])
    keys, ids, count = grouped(arrays.concat([owners, numbers[:, None]], 1))
    sides = ids[: count_of(a.values)], ids[count_of(a.values) :]
    in_a, in_b = (maths.unsorted_segment_sum(arrays.ones_like(side), side, count) > 0 for side in sides)
    keys = arrays.boolean_mask(keys, keeps(in_a, in_b))
    places = places_in_runs(flat_positions(keys[:, :-1], outer), maths.reduce_prod(outer))
    values = maths.cast(keys[:, -1], items.dtype) if words is None else arrays.gather(words, keys[:, -1])
    shape = arrays.concat([outer, [maths.maximum(maths.reduce_max(places + 1), 0)]], 0)
    return SparseTensor(arrays.concat([keys[:, :-1], places[:, None]], 1), values, shape)


def union(a: Any, b: Any, validate_indices: bool = True) -> SparseTensor:
    """The sorted members of either set."""
    return _combined(a, b, validate_indices, maths.logical_or)


def intersection(a: Any, b: Any, validate_indices: bool = True) -> SparseTensor:
    """The sorted members of both sets."""
    return _combined(a, b, validate_indices, maths.logical_and)


def difference(a: Any, b: Any, aminusb: bool = True, validate_indices: bool = True) -> SparseTensor:
    """The sorted members of `a` that `b` lacks, or without `aminusb` the other way round."""
    return _combined(a, b, validate_indices, lambda in_a, in_b: ~in_b if aminusb else ~in_a)


def size(a: Any, validate_indices: bool = True) -> Tensor:
    """The number of distinct members of each set of a sparse tensor."""
    if isinstance(convert_to_tensor_or_sparse_tensor(a), Tensor):
        raise TypeError(f"Expected `SparseTensor`, got {a}.")
    members = union(a, a, validate_indices)
    ones = arrays.ones([count_of(members.indices)], dtypes.int32)
    return arrays.scatter_nd(members.indices[:, :-1], ones, members.dense_shape[:-1])


set_difference, set_intersection, set_size, set_union = difference, intersection, size, union
