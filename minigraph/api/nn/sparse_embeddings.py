"""Embeddings of bags of ids, which are the rows of a sparse tensor."""

from __future__ import annotations

from typing import Any

from minigraph.framework import Tensor, convert_to_tensor, name_scope
from minigraph.framework.sparse_tensor import SparseTensor
from minigraph.ops import arrays, maths, nn


def _combined(rows: Any, weights: Any, bags: Any, count: Any, combiner: str) -> Any:
    weights = arrays.reshape(maths.cast(weights, rows.dtype), [-1] + [1] * (rows.shape.rank - 1))
    total = maths.unsorted_segment_sum(rows * weights, bags, count)
    if combiner == "mean":
        return maths.div_no_nan(total, maths.unsorted_segment_sum(weights, bags, count))
    if combiner == "sqrtn":
        squares = maths.unsorted_segment_sum(maths.square(weights), bags, count)
        return total * maths.rsqrt(arrays.where(squares > 0, squares, arrays.ones_like(squares)))
    if combiner != "sum":
        raise ValueError(f"combiner must be one of 'mean', 'sqrtn' or 'sum', not {combiner!r}.")
    return total


def _ids_and_weights(ids: Any, weights: Any) -> tuple[Any, Any]:
    if not all(isinstance(each, SparseTensor) for each in (ids, ids if weights is None else weights)):
        raise TypeError("The ids must be a SparseTensor, and the weights one too, or None.")
    values = convert_to_tensor(ids.values)
    return values, arrays.ones_like(values) if weights is None else convert_to_tensor(weights.values)


def embedding_lookup_sparse(
    params: Any,
    sp_ids: Any,
    sp_weights: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    combiner: str | None = None,
    max_norm: Any = None,
) -> Tensor:
    """For each row of ids up to the last that has any, the weighted "sum", "mean" or "sqrtn" of their embeddings."""
    with name_scope(name, "embedding_lookup_sparse"):
        (ids, weights), bags = _ids_and_weights(sp_ids, sp_weights), convert_to_tensor(sp_ids.indices)[:, 0]
        # The gradient lists each id once, which decides its norm.
        distinct, places = arrays.unique(ids)
        rows = arrays.gather(nn.embedding_lookup(params, distinct, partition_strategy, max_norm=max_norm), places)
        count = maths.maximum(maths.reduce_max(bags), -1) + 1
        return convert_to_tensor(_combined(rows, weights, bags, count, combiner or "mean"))


def safe_embedding_lookup_sparse(
    embedding_weights: Any,
    sparse_ids: Any,
    sparse_weights: Any = None,
    combiner: str | None = "mean",
    default_id: int | None = None,
    name: str | None = None,
    partition_strategy: str = "div",
    max_norm: Any = None,
) -> Tensor:
    """As `embedding_lookup_sparse` along the last axis, without negative ids. Empty bags give zeros, or `default_id`.

    Unless the combiner is "sum", ids whose weights are not positive are left out too.
    """
    with name_scope(name, "embedding_lookup"):
        ids, weights = _ids_and_weights(sparse_ids, sparse_weights)
        outer = maths.cast(sparse_ids.dense_shape, "int64")[:-1]
        bags = maths.reduce_sum(convert_to_tensor(sparse_ids.indices)[:, :-1] * maths.cumprod(outer, 0, True, True), 1)
        is_valid, count = (ids >= 0) & ((weights > 0) | (combiner == "sum")), maths.reduce_prod(outer)
        ids, weights, bags = (arrays.boolean_mask(each, is_valid) for each in (ids, weights, bags))
        if default_id is not None:
            empty = arrays.where(maths.unsorted_segment_sum(arrays.ones_like(bags), bags, count) < 1)[:, 0]
            extra = (arrays.zeros_like(empty, ids.dtype) + default_id, arrays.ones_like(empty, weights.dtype), empty)
            ids, weights, bags = (arrays.concat(pair, 0) for pair in zip((ids, weights, bags), extra))
        rows = nn.embedding_lookup(embedding_weights, ids, partition_strategy, max_norm=max_norm)
        combined = _combined(rows, weights, bags, count, combiner or "mean")
        result = arrays.reshape(combined, arrays.concat([outer, arrays.shape(rows, out_type="int64")[1:]], 0))
        if (rank := outer.shape.num_elements()) is not None:
            result.set_shape([None] * rank + rows.shape.as_list()[1:])
        return result
