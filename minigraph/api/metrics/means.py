"""Metrics that are the weighted mean of something."""

from __future__ import annotations

from typing import Any

from minigraph.api.metrics.common import Collections, Metric, accumulator, aligned, published, weighted
from minigraph.framework import Tensor, control_dependencies, dtypes, name_scope
from minigraph.ops import arrays, maths, state
from minigraph.ops.debugging.alignment import broadcast_weights, fitted_weights


def _running_ratio(total: Any, count: Any, amount: Tensor, weight: Tensor) -> Metric:
    with control_dependencies([amount, weight]):  # A batch that fails must change neither variable.
        new_total, new_count = state.assign_add(total, amount), state.assign_add(count, weight)
    value = maths.div_no_nan(total, maths.maximum(count, 0.0), name="value")
    return value, maths.div_no_nan(new_total, maths.maximum(new_count, 0.0), name="update_op")


def mean(
    values: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean of all elements."""
    with name_scope(name, "mean", [values, weights]):
        values = maths.cast(values, dtypes.float32)
        total, count = accumulator("total"), accumulator("count")
        if weights is None:
            weight = maths.cast(arrays.size(values, out_type=dtypes.int64), dtypes.float32)
        else:
            weights = broadcast_weights(fitted_weights(weights, values), values)
            values, weight = values * weights, maths.reduce_sum(weights)
        return published(
            *_running_ratio(total, count, maths.reduce_sum(values), weight), metrics_collections, updates_collections
        )


def mean_tensor(
    values: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean of each element over the batches, which must have a static shape."""
    with name_scope(name, "mean", [values, weights]):
        values = maths.cast(values, dtypes.float32)
        total, count = accumulator("total_tensor", values.shape), accumulator("count_tensor", values.shape)
        weight = weighted(arrays.ones_like(values), fitted_weights(weights, values))
        return published(
            *_running_ratio(total, count, values * weight, weight), metrics_collections, updates_collections
        )


def accuracy(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """How often the prediction equals the label."""
    labels, predictions, weights = aligned(labels, predictions, weights)
    is_right = maths.equal(maths.cast(predictions, labels.dtype), labels)
    return mean(is_right, weights, metrics_collections, updates_collections, name or "accuracy")


def percentage_below(
    values: Any,
    threshold: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The fraction of the values that are less than `threshold`."""
    return mean(
        maths.less(values, threshold),
        weights,
        metrics_collections,
        updates_collections,
        name or "percentage_below_threshold",
    )


def mean_absolute_error(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean of `|predictions - labels|`."""
    labels, predictions, weights = aligned(labels, predictions, weights)
    return mean(
        maths.abs(predictions - labels),
        weights,
        metrics_collections,
        updates_collections,
        name or "mean_absolute_error",
    )


def mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean of `(predictions - labels) ** 2`."""
    labels, predictions, weights = aligned(labels, predictions, weights)
    return mean(
        maths.squared_difference(labels, predictions),
        weights,
        metrics_collections,
        updates_collections,
        name or "mean_squared_error",
    )


def root_mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The square root of `mean_squared_error`."""
    value, update = mean_squared_error(labels, predictions, weights, name=name or "root_mean_squared_error")
    return published(maths.sqrt(value), maths.sqrt(update), metrics_collections, updates_collections)


def mean_relative_error(
    labels: Any,
    predictions: Any,
    normalizer: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean of `|predictions - labels| / normalizer`, which counts as 0 where the normalizer is."""
    labels, predictions, weights = aligned(labels, predictions, weights)
    predictions, normalizer, _ = aligned(predictions, normalizer, None)
    errors = arrays.where_v2(
        maths.equal(normalizer, 0), arrays.zeros_like(labels), maths.abs(labels - predictions) / normalizer
    )
    return mean(errors, weights, metrics_collections, updates_collections, name or "mean_relative_error")


def mean_cosine_distance(
    labels: Any,
    predictions: Any,
    dim: int,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """One minus the mean dot product along `dim`. The vectors must already have length 1."""
    labels, predictions, weights = aligned(labels, predictions, weights)
    cosines = maths.reduce_sum(predictions * labels, dim, keepdims=True)
    value, update = mean(cosines, weights, name=name or "mean_cosine_distance")
    return published(maths.subtract(1.0, value), maths.subtract(1.0, update), metrics_collections, updates_collections)
