"""Moving, joining and choosing the entries of sparse tensors."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from minigraph.framework import IndexedSlices, SparseTensor, Tensor, TensorShape, convert_to_tensor, dtypes, name_scope
from minigraph.framework.sparse_tensor import as_sparse
from minigraph.ir import Element, Value, prim
from minigraph.ops import arrays, maths
from minigraph.ops.arrays.common import checked_axis, leading_size
from minigraph.ops.core import constant_shape, op
from minigraph.ops.core.arguments import either
from minigraph.ops.debugging.requiring import required
from minigraph.ops.sparse.basics import sparse_tensor_to_dense
from minigraph.ops.sparse.ordering import count_of, sparse_reorder


def as_int64(x: Any) -> Tensor:
    return convert_to_tensor(maths.cast(convert_to_tensor(x, preferred_dtype=dtypes.int64), dtypes.int64))


def _on_axis(sparse: SparseTensor, axis: Any) -> Tensor:
    """An int64 vector that is 1 for this axis, and 0 for the others."""
    if isinstance(axis, int) and sparse.shape.rank is not None:
        axis = checked_axis(axis, sparse.shape.rank)
    rank = arrays.size(sparse.dense_shape)
    return arrays.one_hot(maths.to_int32(axis) % rank, rank, dtype=dtypes.int64)


def sparse_retain(sp_input: Any, to_retain: Any) -> SparseTensor:
    """The entries whose flag in `to_retain` is true."""
    sparse, flags = as_sparse(sp_input), convert_to_tensor(to_retain)
    flags.shape.with_rank(1).merge_with(sparse.values.shape)
    kept = arrays.reshape(arrays.where(flags), [-1])
    return SparseTensor(arrays.gather(sparse.indices, kept), arrays.gather(sparse.values, kept), sparse.dense_shape)


def sparse_mask(a: IndexedSlices, mask_indices: Any, name: str | None = None) -> IndexedSlices:
    """The slices whose indices are not among `mask_indices`."""
    with name_scope(name, "sparse_mask", [a, mask_indices]) as scope:
        indices, kept = arrays.setdiff1d(a.indices, mask_indices)
        return IndexedSlices(arrays.gather(a.values, kept, name=scope), indices, a.dense_shape)


@op(
    "SparseReshape",
    types=dict.fromkeys(["input_indices", "input_shape", "new_shape"], dtypes.int64),
    ranks={"input_indices": 2, "input_shape": 1, "new_shape": 1},
    out=[dtypes.int64, dtypes.int64],
    shape=lambda op: [TensorShape([leading_size(op.inputs[i]) for i in sources]) for sources in ((0, 2), (2,))],
    differentiable=False,
)
def _reshape(input_indices: Value, input_shape: Value, new_shape: Value) -> list[Value]:
    # A dense shape that is never laid out may be too large for sizes, so this computes with values.
    prim.check(input_shape >= 0, "The sizes of a dense shape must be >= 0")
    prim.check(new_shape >= -1, "The sizes of the requested shape must be non-negative, or -1")
    total, is_open = prim.reduce("mul", input_shape, [0]), prim.eq(new_shape, -1)
    given = prim.reduce("mul", prim.select(is_open, 1, new_shape), [0])
    shape = prim.select(is_open, total / prim.max(given, 1), new_shape)
    prim.check(prim.reduce("add", prim.convert(is_open, Element.I64), [0]) < 2, "Only one output size may be -1")
    wanted = prim.reduce("mul", shape, [0])
    message = "Input to reshape is a tensor with {} dense values, but the requested shape has {}"
    prim.check(prim.eq(wanted, total), message, total, wanted)
    count = input_indices.shape[0]
    problem = ("indices of shape {} do not fit a dense shape of rank {}", input_indices.shape, input_shape.size)
    indices = prim.conform(input_indices, [count, input_shape.size], *problem)
    flat, columns = prim.zeros([count], Element.I64), list[Value]()
    for axis in range(prim.settle(input_shape.size, input_shape, "the rank of a sparse tensor")):
        flat = flat * prim.take(input_shape, 0, axis) + prim.take(indices, 1, axis)
    for axis in reversed(range(prim.settle(shape.size, shape, "the rank of a sparse tensor"))):
        size = prim.max(prim.take(shape, 0, axis), 1)
        flat, columns = flat / size, [prim.rem(flat, size), *columns]
    return [prim.stack(columns, 1) if columns else prim.zeros([count, 0], Element.I64), shape]


def sparse_reshape(sp_input: Any, shape: Any, name: str | None = None) -> SparseTensor:
    """The same elements in another dense shape, of which one size may be -1."""
    sparse, shape = as_sparse(sp_input), as_int64(shape)
    have, want = sparse.shape.num_elements(), constant_shape(shape).num_elements()
    if None not in (have, want) and have != want:
        raise ValueError(f"Cannot reshape a tensor with {have} elements to shape {constant_shape(shape)}.")
    indices, shape = _reshape(sparse.indices, sparse.dense_shape, shape, name)
    return SparseTensor(indices, sparse.values, shape)


def sparse_transpose(sp_input: Any, perm: Any = None, name: str | None = None) -> SparseTensor:
    """Permutes the axes, or else reverses them, and sorts the entries."""
    sparse = as_sparse(sp_input)
    with name_scope(name, "SparseTranspose", [sparse]):
        perm = maths.range(arrays.size(sparse.dense_shape))[::-1] if perm is None else perm
        indices, shape = arrays.gather(sparse.indices, perm, axis=1), arrays.gather(sparse.dense_shape, perm)
        return sparse_reorder(SparseTensor(indices, sparse.values, shape))


def expand_dims(sp_input: Any, axis: Any = None, name: str | None = None) -> SparseTensor:
    """Inserts an axis of size 1, by default at the end."""
    sparse = as_sparse(sp_input)
    with name_scope(name, "expand_dims", [sparse]):
        indices, shape = sparse.indices, sparse.dense_shape
        axis = maths.to_int32(-1 if axis is None else axis) % (arrays.size(shape) + 1)
        column = arrays.zeros([arrays.shape(indices)[0], 1], dtypes.int64)
        indices = arrays.concat([indices[:, :axis], column, indices[:, axis:]], 1)
        return SparseTensor(indices, sparse.values, arrays.concat([shape[:axis], [1], shape[axis:]], 0))


def sparse_concat(
    axis: Any,
    sp_inputs: Sequence[Any],
    name: str | None = None,
    expand_nonconcat_dim: bool = False,
    concat_dim: Any = None,
    expand_nonconcat_dims: bool | None = None,
) -> SparseTensor:
    """Joins tensors along an axis. Their other sizes must agree, unless `expand_nonconcat_dim` takes the largest."""
    if not isinstance(sp_inputs, list | tuple):
        raise TypeError("Inputs must be a list or tuple.")
    pieces = [as_sparse(each) for each in sp_inputs]
    if len(pieces) == 1:
        return pieces[0]
    with name_scope(name, "SparseConcat", pieces):
        along = _on_axis(pieces[0], either("axis", axis, "concat_dim", concat_dim))
        shapes = arrays.stack([piece.dense_shape for piece in pieces])
        across = maths.reduce_max(shapes, 0) * (1 - along)
        offsets = maths.cumsum(shapes * along, exclusive=True)
        indices = arrays.concat([piece.indices + offsets[i] for i, piece in enumerate(pieces)], 0)
        if not (expand_nonconcat_dim or expand_nonconcat_dims):
            indices = required(indices, maths.equal(shapes * (1 - along), across), "Input shapes must match", shapes)
        values = arrays.concat([piece.values for piece in pieces], 0)
        return sparse_reorder(SparseTensor(indices, values, across + maths.reduce_sum(shapes * along, 0)))


def sparse_slice(sp_input: Any, start: Any, size: Any, name: str | None = None) -> SparseTensor:
    """The part that begins at `start`, of shape `size` or as much of it as there is."""
    sparse = as_sparse(sp_input)
    with name_scope(name, "SparseSlice", [sparse]):
        start, size = as_int64(start), as_int64(size)
        moved = sparse.indices - start
        shape = maths.maximum(maths.minimum(size, sparse.dense_shape - start), 0)
        is_inside = maths.reduce_all((moved >= 0) & (moved < size), 1)
        return sparse_retain(SparseTensor(moved, sparse.values, shape), is_inside)


def sparse_split(
    keyword_required: None = None,
    sp_input: Any = None,
    num_split: int | None = None,
    axis: Any = None,
    name: str | None = None,
    split_dim: Any = None,
) -> list[SparseTensor]:
    """Cuts an axis into `num_split` parts, of which the first ones take what is left over."""
    axis = either("axis", axis, "split_dim", split_dim)
    if keyword_required is not None or sp_input is None or num_split is None or axis is None:
        raise ValueError("sparse.split requires sp_input, num_split and axis, as keyword arguments.")
    sparse = as_sparse(sp_input)
    with name_scope(name, "SparseSplit", [sparse]):
        along, shape = _on_axis(sparse, axis), sparse.dense_shape
        length = maths.reduce_sum(shape * along)
        sparse = SparseTensor(
            required(sparse.indices, length >= num_split, "num_split exceeds the size of the axis", length),
            sparse.values,
            shape,
        )
        cuts = [length // num_split * i + maths.minimum(length % num_split, i) for i in range(num_split + 1)]
        return [
            sparse_slice(sparse, along * start, shape + along * (stop - start - length))
            for start, stop in itertools.pairwise(cuts)
        ]


def sparse_reset_shape(sp_input: Any, new_shape: Any = None) -> SparseTensor:
    """The same entries in a larger dense shape, or else in the smallest one that holds them."""
    sparse = as_sparse(sp_input)
    if new_shape is None:
        return SparseTensor(sparse.indices, sparse.values, maths.maximum(maths.reduce_max(sparse.indices + 1, 0), 0))
    shape = as_int64(new_shape)
    shape.shape.with_rank(1).merge_with(sparse.dense_shape.shape)
    old, new = sparse.shape, constant_shape(shape)
    if any(None not in pair and pair[0] > pair[1] for pair in zip(old.sizes or (), new.sizes or ())):  # type: ignore[operator]
        raise ValueError(f"Requested new_shape {new} should have sizes >= those of sp_input.shape {old}.")
    indices = required(sparse.indices, sparse.dense_shape <= shape, "new_shape is smaller than the old one", shape)
    return SparseTensor(indices, sparse.values, shape)


def sparse_fill_empty_rows(sp_input: Any, default_value: Any, name: str | None = None) -> tuple[SparseTensor, Tensor]:
    """Puts `default_value` at the start of each row without entries, and tells which rows those were."""
    sparse = as_sparse(sp_input)
    with name_scope(name, "SparseFillEmptyRows", [sparse]):
        rows = sparse.indices[:, 0]
        is_empty = maths.unsorted_segment_sum(arrays.ones_like(rows), rows, sparse.dense_shape[0]) < 1
        added = arrays.where(is_empty) * _on_axis(sparse, 0)
        defaults = arrays.fill([count_of(added)], convert_to_tensor(default_value, sparse.dtype))
        indices, values = arrays.concat([sparse.indices, added], 0), arrays.concat([sparse.values, defaults], 0)
        order = arrays.argsort(indices[:, 0], stable=True)
        return SparseTensor(arrays.gather(indices, order), arrays.gather(values, order), sparse.dense_shape), is_empty


def sparse_merge(
    sp_ids: Any, sp_values: Any, vocab_size: Any, name: str | None = None, already_sorted: bool = False
) -> SparseTensor:
    """Moves each value to the place on the last axis that its id names. Lists of ids and sizes give several axes."""
    if isinstance(sp_ids, list) != isinstance(vocab_size, list | tuple):
        raise TypeError("vocab_size must be a list if sp_ids is one, and otherwise a number or a tensor.")
    all_ids, counts = (sp_ids, vocab_size) if isinstance(sp_ids, list) else ([sp_ids], [vocab_size])
    if len(all_ids) != len(counts):
        raise ValueError("sp_ids and vocab_size have to have equal lengths.")
    all_ids = [as_sparse(each) for each in all_ids]
    with name_scope(name, "SparseMerge", all_ids):
        indices = arrays.concat([all_ids[0].indices[:, :-1], *(as_int64(x.values)[:, None] for x in all_ids)], 1)
        shape = arrays.concat([all_ids[0].dense_shape[:-1], [as_int64(count) for count in counts]], 0)
        merged = SparseTensor(indices, as_sparse(sp_values).values, shape)
        return merged if already_sorted else sparse_reorder(merged)


def sparse_to_indicator(sp_input: Any, vocab_size: Any, name: str | None = None) -> Tensor:
    """Dense flags whose last axis says which ids the last axis of `sp_input` lists."""
    sparse = as_sparse(sp_input)
    with name_scope(name, "SparseToIndicator", [sparse]) as scope:
        flags = SparseTensor(sparse.indices, arrays.ones(arrays.shape(sparse.values), dtypes.bool), sparse.dense_shape)
        return sparse_tensor_to_dense(sparse_merge(sparse, flags, vocab_size, already_sorted=True), False, False, scope)


def eye(num_rows: Any, num_columns: Any = None, dtype: Any = dtypes.float32, name: str | None = None) -> SparseTensor:
    """A matrix with ones on its diagonal."""
    with name_scope(name, "eye", [num_rows, num_columns]):
        shape = arrays.stack([as_int64(num_rows), as_int64(num_rows if num_columns is None else num_columns)])
        places = maths.range(maths.reduce_min(shape))
        return SparseTensor(arrays.stack([places, places], 1), arrays.ones_like(places, dtype), shape)
