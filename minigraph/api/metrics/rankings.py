"""Metrics of the `k` best classes. An example has one label, or a set of them along the last axis."""

from __future__ import annotations

from typing import Any

from minigraph.api.metrics.common import Collections, Metric, accumulator, published, weighted
from minigraph.framework import Tensor, dtypes, name_scope
from minigraph.framework.sparse_tensor import SparseTensor
from minigraph.ops import arrays, maths, state
from minigraph.ops.debugging.alignment import expand_if, rank_gap

_NO_LABEL = -(2**62)
"""Pads the rows of sparse labels."""


def _titled(base: str, k: int | None, class_id: int | None) -> str:
    return f"{base}_at_{'k' if k is None else k}" + ("" if class_id is None else f"_class{class_id}")


def _as_sets(labels: Any, chosen: Any) -> tuple[Tensor, Tensor]:
    if isinstance(labels, SparseTensor):
        above_padding = maths.cast(labels.values, dtypes.int64) - _NO_LABEL
        labels = arrays.scatter_nd(labels.indices, above_padding, labels.dense_shape) + _NO_LABEL
    labels, chosen = maths.cast(labels, dtypes.int64), maths.cast(chosen, dtypes.int64)
    gap = rank_gap(chosen, labels)
    if isinstance(gap, int) and gap not in (0, 1):
        raise ValueError(f"Unexpected labels shape {labels.shape} for predictions shape {chosen.shape}.")
    return expand_if(labels, gap, 1), chosen


def _matches(items: Tensor, others: Tensor) -> Tensor:
    return maths.equal(arrays.expand_dims(items, -1), arrays.expand_dims(others, -2))


def _is_among(items: Tensor, others: Tensor) -> Tensor:
    return maths.reduce_any(_matches(items, others), -1)


def _count_distinct(items: Tensor, is_counted: Tensor, class_id: int | None) -> Tensor:
    positions = maths.range(arrays.shape(items)[-1])
    is_repeat = maths.reduce_any(_matches(items, items) & (positions < arrays.expand_dims(positions, -1)), -1)
    if class_id is not None:
        is_counted &= maths.equal(items, class_id)
    return maths.reduce_sum(maths.cast(is_counted & ~is_repeat & maths.not_equal(items, _NO_LABEL), dtypes.float64), -1)


def _accumulate(name: str, amounts: Tensor, weights: Any) -> Metric:
    total = accumulator(name, dtype=dtypes.float64)
    return total, state.assign_add(total, maths.reduce_sum(weighted(amounts, weights)))


def _hit_rate(
    kind: str, labels: Any, chosen: Any, k: int | None, class_id: int | None, weights: Any, name: str | None
) -> Metric:
    """Precision counts the predictions that are not labels as misses, and recall the labels that are not predicted."""
    with name_scope(name, _titled(kind, k, class_id), [chosen, labels, weights]) as scope:
        labels, chosen = _as_sets(labels, chosen)
        miss, items, others = (
            ("false_positive", chosen, labels) if kind == "precision" else ("false_negative", labels, chosen)
        )
        is_hit = _is_among(items, others)
        (hits, new_hits), (misses, new_misses) = (
            _accumulate(_titled(base, k, class_id), _count_distinct(items, flags, class_id), weights)
            for base, flags in (("true_positive", is_hit), (miss, ~is_hit))
        )
        return maths.div(hits, hits + misses, scope), maths.div(new_hits, new_hits + new_misses, "update")


def precision_at_top_k(
    labels: Any,
    predictions_idx: Any,
    k: int | None = None,
    class_id: int | None = None,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The fraction of the predicted classes, or just of `class_id`, that are labels. `k` only names the ops."""
    return published(
        *_hit_rate("precision", labels, predictions_idx, k, class_id, weights, name),
        metrics_collections,
        updates_collections,
    )


def recall_at_top_k(
    labels: Any,
    predictions_idx: Any,
    k: int | None = None,
    class_id: int | None = None,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The fraction of the labels, or just of `class_id`, that are predicted classes. `k` only names the ops."""
    return published(
        *_hit_rate("recall", labels, predictions_idx, k, class_id, weights, name),
        metrics_collections,
        updates_collections,
    )


def precision_at_k(
    labels: Any,
    predictions: Any,
    k: int,
    class_id: int | None = None,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """`precision_at_top_k` of the `k` classes with the highest scores."""
    return precision_at_top_k(
        labels, arrays.top_k(predictions, k)[1], k, class_id, weights, metrics_collections, updates_collections, name
    )


def recall_at_k(
    labels: Any,
    predictions: Any,
    k: int,
    class_id: int | None = None,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """`recall_at_top_k` of the `k` classes with the highest scores."""
    return recall_at_top_k(
        labels, arrays.top_k(predictions, k)[1], k, class_id, weights, metrics_collections, updates_collections, name
    )


def average_precision_at_k(
    labels: Any,
    predictions: Any,
    k: int,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean over examples of the precision at each of the `k` best classes that is a label.

    Labels that are not class numbers are padding.
    """
    if k < 1:
        raise ValueError(f"Invalid k={k}.")
    with name_scope(name, _titled("average_precision", k, None), [predictions, labels, weights]) as scope:
        chosen, class_count = arrays.top_k(predictions, k)[1], arrays.shape(predictions, out_type=dtypes.int64)[-1]
        metric = average_precision(labels, chosen, k, class_count, weights, scope)
        return published(*metric, metrics_collections, updates_collections)


def average_precision(labels: Any, chosen: Any, k: int, class_count: Any, weights: Any, scope: str) -> Metric:
    labels, chosen = _as_sets(labels, chosen)
    is_class = labels >= 0 if class_count is None else (labels >= 0) & (labels < class_count)
    possible = maths.minimum(maths.reduce_sum(maths.cast(is_class, dtypes.float64), -1), k)
    hits = maths.cast(_is_among(chosen, labels), dtypes.float64)
    precisions = maths.cumsum(hits, -1) / maths.range(1, k + 1, dtype=dtypes.float64)
    averages = maths.reduce_sum(precisions * hits, -1) / possible
    count, new_count = _accumulate("max" if class_count is None else "max_1", arrays.ones_like(averages), weights)
    total, new_total = _accumulate("total", averages, weights)
    return maths.div_no_nan(total, count, "mean"), maths.div_no_nan(new_total, new_count, scope)
