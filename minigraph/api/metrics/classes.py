"""Metrics that average over classes."""

from __future__ import annotations

from typing import Any

from minigraph.api.metrics.common import Collections, Metric, accumulator, published, weighted
from minigraph.framework import Tensor, control_dependencies, dtypes, name_scope
from minigraph.ops import arrays, debugging, maths, state


def _flat(labels: Any, predictions: Any, weights: Any, dtype: Any) -> tuple[Tensor, Tensor, Tensor]:
    """Three vectors: the labels and the predictions as class numbers, and the weight of each pair."""
    labels, predictions = (arrays.reshape(maths.cast(x, dtypes.int64), [-1]) for x in (labels, predictions))
    predictions.shape.assert_is_compatible_with(labels.shape)
    if weights is not None:
        weights = arrays.reshape(weights, [-1])
    return labels, predictions, weighted(arrays.ones_like(labels, dtype), weights)


def mean_iou(
    labels: Any,
    predictions: Any,
    num_classes: int,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """Intersection over union, averaged over the classes that occur. The update gives the confusion matrix."""
    with name_scope(name, "mean_iou", [predictions, labels, weights]):
        labels, predictions, weights = _flat(labels, predictions, weights, dtypes.float64)
        matrix = accumulator("total_confusion_matrix", [num_classes, num_classes], dtypes.float64)
        batch = debugging.confusion_matrix(labels, predictions, num_classes, dtypes.float64, weights=weights)
        both = arrays.diag_part(matrix)
        union = maths.reduce_sum(matrix, 0) + maths.reduce_sum(matrix, 1) - both
        occurring = maths.count_nonzero(union, dtype=dtypes.float64)
        value = maths.cast(maths.div_no_nan(maths.reduce_sum(maths.div_no_nan(both, union)), occurring), dtypes.float32)
        return published(value, state.assign_add(matrix, batch), metrics_collections, updates_collections)


def mean_per_class_accuracy(
    labels: Any,
    predictions: Any,
    num_classes: int,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean of the accuracies for each label. The update gives those accuracies."""
    with name_scope(name, "mean_accuracy", [predictions, labels, weights]):
        labels, predictions, weights = _flat(labels, predictions, weights, dtypes.float32)
        total, count = accumulator("total", [num_classes]), accumulator("count", [num_classes])
        right = weights * maths.cast(maths.equal(labels, predictions), dtypes.float32)
        with control_dependencies([right]):
            new_total, new_count = state.scatter_add(total, labels, weights), state.scatter_add(count, labels, right)
        value = maths.reduce_mean(maths.div_no_nan(count, maths.maximum(total, 0.0)), name="mean_accuracy")
        update = maths.div_no_nan(new_count, maths.maximum(new_total, 0.0), name="update_op")
        return published(value, update, metrics_collections, updates_collections)
