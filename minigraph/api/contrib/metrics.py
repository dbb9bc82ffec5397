"""`contrib.metrics`, the forerunner of `tf.metrics`. Predictions come before labels."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from minigraph.api import metrics as current
from minigraph.framework import name_scope
from minigraph.ops import arrays, maths

__all__ = [
    "accuracy",
    "aggregate_metric_map",
    "aggregate_metrics",
    "streaming_accuracy",
    "streaming_auc",
    "streaming_false_negatives",
    "streaming_false_positives",
    "streaming_mean",
    "streaming_mean_absolute_error",
    "streaming_mean_iou",
    "streaming_mean_squared_error",
    "streaming_mean_tensor",
    "streaming_precision",
    "streaming_recall",
    "streaming_root_mean_squared_error",
    "streaming_sparse_precision_at_k",
    "streaming_sparse_recall_at_k",
    "streaming_true_negatives",
    "streaming_true_positives",
]


def _swapped(metric: Callable[..., Any]) -> Callable[..., Any]:
    def streaming(predictions: Any, labels: Any, *args: Any, **kwargs: Any) -> Any:
        return metric(labels, predictions, *args, **kwargs)

    labels, predictions, *others = inspect.signature(metric).parameters.values()
    vars(streaming)["__signature__"] = inspect.Signature([predictions, labels, *others])
    streaming.__doc__ = metric.__doc__
    return streaming


streaming_mean = current.mean
streaming_mean_tensor = current.mean_tensor
streaming_accuracy = _swapped(current.accuracy)
streaming_auc = _swapped(current.auc)
streaming_false_negatives = _swapped(current.false_negatives)
streaming_false_positives = _swapped(current.false_positives)
streaming_mean_absolute_error = _swapped(current.mean_absolute_error)
streaming_mean_iou = _swapped(current.mean_iou)
streaming_mean_squared_error = _swapped(current.mean_squared_error)
streaming_precision = _swapped(current.precision)
streaming_recall = _swapped(current.recall)
streaming_root_mean_squared_error = _swapped(current.root_mean_squared_error)
streaming_sparse_precision_at_k = _swapped(current.precision_at_k)
streaming_sparse_recall_at_k = _swapped(current.recall_at_k)
streaming_true_negatives = _swapped(current.true_negatives)
streaming_true_positives = _swapped(current.true_positives)


def accuracy(predictions: Any, labels: Any, weights: Any = None, name: str | None = None) -> Any:
    """The weighted share of one batch's predictions that equal their labels."""
    if labels.dtype.is_floating or not labels.dtype.is_compatible_with(predictions.dtype):
        raise ValueError("The labels and the predictions must have one type, which is not a floating point type.")
    with name_scope(name, "accuracy", [predictions, labels]):
        is_right = maths.cast(maths.equal(predictions, labels), "float32")
        if weights is None:
            return maths.reduce_mean(is_right)
        return maths.reduce_sum(is_right * weights) / maths.reduce_sum(arrays.ones_like(is_right) * weights)


def aggregate_metrics(*value_update_tuples: tuple[Any, Any]) -> tuple[list[Any], list[Any]]:
    """The values of some metrics, and their updates."""
    if not value_update_tuples:
        raise ValueError("Expected at least one pair of a value and an update.")
    return [value for value, _ in value_update_tuples], [update for _, update in value_update_tuples]


def aggregate_metric_map(names_to_tuples: Mapping[str, tuple[Any, Any]]) -> tuple[dict[str, Any], dict[str, Any]]:
    """As `aggregate_metrics`, by name."""
    values, updates = aggregate_metrics(*names_to_tuples.values())
    return dict(zip(names_to_tuples, values)), dict(zip(names_to_tuples, updates))
