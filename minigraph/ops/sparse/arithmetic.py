"""Sums, reductions and elementwise functions of sparse tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minigraph.framework import SparseTensor, SparseTensorValue, Tensor, convert_to_tensor, dtypes, hooks, name_scope
from minigraph.framework.sparse_tensor import as_sparse, with_values
from minigraph.ops import arrays, maths
from minigraph.ops.basic import stop_gradient
from minigraph.ops.core import OpDef, constant_shape, constant_value
from minigraph.ops.core.arguments import either
from minigraph.ops.core.registry import ON_SPARSE
from minigraph.ops.debugging.requiring import required
from minigraph.ops.sparse.arranging import as_int64, sparse_retain
from minigraph.ops.sparse.basics import sparse_tensor_to_dense
from minigraph.ops.sparse.ordering import Groups, count_of, flat_positions, grouped, sparse_reorder


def _require_shape(x: Tensor, sparse: SparseTensor, shape: Tensor) -> Tensor:
    sparse.shape.assert_is_compatible_with(constant_shape(shape))
    return required(x, maths.equal(sparse.dense_shape, shape), "Operands' shapes do not match", shape)


def _aligned(a: SparseTensor, b: SparseTensor) -> tuple[Groups, Tensor, Tensor]:
    """The positions that either operand lists, and what each has there."""
    groups = grouped(_require_shape(arrays.concat([a.indices, b.indices], 0), a, b.dense_shape))
    left, right = groups.ids[: count_of(a.values)], groups.ids[count_of(a.values) :]
    spread = maths.unsorted_segment_sum
    return groups, spread(a.values, left, groups.size), spread(b.values, right, groups.size)


def sparse_add(a: Any, b: Any, threshold: Any = None, thresh: Any = None) -> Any:
    """Adds a sparse tensor to a dense one, or to a sparse one. Sums smaller in size than `threshold` are dropped."""
    threshold = either("threshold", threshold, "thresh", thresh)
    a_is_sparse, b_is_sparse = (isinstance(x, SparseTensor | SparseTensorValue) for x in (a, b))
    if not (a_is_sparse or b_is_sparse):
        raise TypeError("At least one input should be SparseTensor; do you mean to use tf.add()?")
    with name_scope(None, "SparseAdd", [a, b]):
        if a_is_sparse != b_is_sparse:
            sparse = as_sparse(a if a_is_sparse else b)
            dense = convert_to_tensor(b if a_is_sparse else a, sparse.dtype)
            indices = _require_shape(sparse.indices, sparse, arrays.shape(dense, out_type=dtypes.int64))
            return arrays.tensor_scatter_nd_add(dense, indices, sparse.values)
        a = as_sparse(a)
        groups, left, right = _aligned(a, as_sparse(b))
        total = SparseTensor(groups.keys, left + right, a.dense_shape)
        if threshold is None:
            return total
        terms = maths.unsorted_segment_sum(arrays.ones_like(groups.ids), groups.ids, groups.size)
        return sparse_retain(total, (terms < 2) | (abs(total.values) >= threshold))


def _elementwise(function: Callable[..., Tensor], sp_a: Any, sp_b: Any) -> SparseTensor:
    a = as_sparse(sp_a)
    groups, left, right = _aligned(a, as_sparse(sp_b))
    return SparseTensor(groups.keys, function(left, right), a.dense_shape)


def sparse_maximum(sp_a: Any, sp_b: Any, name: str | None = None) -> SparseTensor:
    """The greater of two sparse tensors at each position that either lists."""
    with name_scope(name, "SparseSparseMaximum", [sp_a, sp_b]):
        return _elementwise(maths.maximum, sp_a, sp_b)


def sparse_minimum(sp_a: Any, sp_b: Any, name: str | None = None) -> SparseTensor:
    """The lesser of two sparse tensors at each position that either lists."""
    with name_scope(name, "SparseSparseMinimum", [sp_a, sp_b]):
        return _elementwise(maths.minimum, sp_a, sp_b)


def _with_dense(function: Callable[..., Tensor]) -> Callable[..., Any]:
    def operator(sparse: SparseTensor, dense: Any) -> SparseTensor:
        dense = convert_to_tensor(dense, sparse.dtype.base_dtype, "y")
        if dense.shape.rank == 0:
            return with_values(sparse, function(sparse.values, dense))
        missing = arrays.ones([arrays.size(sparse.dense_shape) - arrays.rank(dense)], dtypes.int64)
        shape = arrays.concat([missing, arrays.shape(dense, out_type=dtypes.int64)], 0)
        fits = maths.equal(shape, 1) | maths.equal(shape, sparse.dense_shape)
        indices = required(sparse.indices * as_int64(shape > 1), fits, "Cannot broadcast to the sparse shape", shape)
        others = arrays.reshape(arrays.gather_nd(arrays.reshape(dense, shape), indices), [-1])
        return with_values(sparse, function(sparse.values, others))

    return operator


hooks.operators.update(
    sparse_mul=_with_dense(maths.multiply), sparse_truediv=_with_dense(maths.truediv), sparse_div=_with_dense(maths.div)
)


def _of_values(definition: OpDef[Any], x: SparseTensor, name: str | None = None) -> SparseTensor:
    return with_values(x, definition(x.values, name=name))


ON_SPARSE.update(dict.fromkeys(["Abs", "BesselI1e", "Erf", "Neg", "Sign", "Sqrt", "Square", "Tanh"], _of_values))


def sparse_softmax(sp_input: Any, name: str | None = None) -> SparseTensor:
    """The softmax along the last axis, of the listed entries alone."""
    with name_scope(name, "SparseSoftmax", [sp_input]):
        given = as_sparse(sp_input)
        sparse = sparse_reorder(given)
        _, ids, count = grouped(sparse.indices[:, :-1])
        highest = stop_gradient(maths.unsorted_segment_max(sparse.values, ids, count))
        powers = maths.exp(sparse.values - arrays.gather(highest, ids))
        # As in TensorFlow, the values come sorted beside the indices as they were given.
        return with_values(given, powers / arrays.gather(maths.unsorted_segment_sum(powers, ids, count), ids))


def _declare_reduction(function: Callable[..., Tensor], is_dense: bool, summary: str) -> Callable[..., Any]:
    def reduce(
        sp_input: Any, axis: Any = None, keepdims: Any = None, reduction_axes: Any = None, keep_dims: Any = None
    ) -> Any:
        sparse, axis = as_sparse(sp_input), either("axis", axis, "reduction_axes", reduction_axes)
        with name_scope(None, "SparseReduce", [sparse]):
            rank = arrays.size(sparse.dense_shape)
            axes = arrays.reshape(maths.range(rank) if axis is None else maths.to_int32(axis), [-1])
            indices = required(sparse.indices, (axes >= -rank) & (axes < rank), "Invalid reduction dimension", axes)
            stays = maths.reduce_all(maths.not_equal(maths.range(rank)[:, None], axes % rank), 1)
            if either("keepdims", keepdims, "keep_dims", keep_dims):
                indices, shape = indices * as_int64(stays), arrays.where_v2(stays, sparse.dense_shape, 1)
            else:
                known = constant_value(stays)
                kept = arrays.where(stays)[:, 0] if known is None else known.nonzero()[0]
                indices, shape = arrays.gather(indices, kept, axis=1), arrays.gather(sparse.dense_shape, kept)
            if is_dense and function is maths.unsorted_segment_sum:
                totals = function(sparse.values, flat_positions(indices, shape), maths.reduce_prod(shape))
                return arrays.reshape(totals, shape)
            keys, ids, count = grouped(indices)
            reduced = SparseTensor(keys, function(sparse.values, ids, count), shape)
            return sparse_tensor_to_dense(reduced, validate_indices=False) if is_dense else reduced

    reduce.__doc__ = summary
    return reduce


sparse_reduce_sum = _declare_reduction(maths.unsorted_segment_sum, True, "The sums along axes, as a dense tensor.")
sparse_reduce_sum_sparse = _declare_reduction(maths.unsorted_segment_sum, False, "The sums along axes, as entries.")
sparse_reduce_max = _declare_reduction(maths.unsorted_segment_max, True, "The greatest entries along axes, or 0.")
sparse_reduce_max_sparse = _declare_reduction(maths.unsorted_segment_max, False, "The greatest entries along axes.")
