"""The metrics that `tf.metrics` has too, in their older form, and ways to gather metrics."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from minigraph.api import metrics as current
from minigraph.api.metrics.common import Collections, Metric, published
from minigraph.api.metrics.rankings import average_precision
from minigraph.framework import convert_to_tensor, name_scope
from minigraph.ops import arrays, maths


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
streaming_mean_cosine_distance = _swapped(current.mean_cosine_distance)
streaming_mean_relative_error = _swapped(current.mean_relative_error)
streaming_precision_at_thresholds = _swapped(current.precision_at_thresholds)
streaming_recall_at_thresholds = _swapped(current.recall_at_thresholds)
streaming_sensitivity_at_specificity = _swapped(current.sensitivity_at_specificity)
streaming_specificity_at_sensitivity = _swapped(current.specificity_at_sensitivity)
streaming_percentage_less = current.percentage_below
streaming_sparse_average_precision_at_k = _swapped(current.average_precision_at_k)


def streaming_recall_at_k(
    predictions: Any,
    labels: Any,
    k: int,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The share of the examples whose one label is among the `k` best classes."""
    hits = arrays.in_top_k(predictions, labels, k)
    return current.mean(hits, weights, metrics_collections, updates_collections, name or f"recall_at_{k}")


def streaming_sparse_precision_at_top_k(
    top_k_predictions: Any,
    labels: Any,
    class_id: int | None = None,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """See `metrics.precision_at_top_k`."""
    options = class_id, weights, metrics_collections, updates_collections, name
    return current.precision_at_top_k(labels, top_k_predictions, None, *options)


def sparse_recall_at_top_k(
    labels: Any,
    top_k_predictions: Any,
    class_id: int | None = None,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """See `metrics.recall_at_top_k`."""
    options = class_id, weights, metrics_collections, updates_collections, name
    return current.recall_at_top_k(labels, top_k_predictions, None, *options)


def streaming_sparse_average_precision_at_top_k(
    top_k_predictions: Any,
    labels: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """`metrics.average_precision_at_k` of classes that are already ranked. Negative labels are padding."""
    with name_scope(name, "average_precision_at_top_k", [top_k_predictions, labels, weights]) as scope:
        chosen = convert_to_tensor(top_k_predictions)
        if not chosen.shape.rank or (k := chosen.shape.as_list()[-1]) is None:
            raise ValueError(f"The last size of the predictions must be known, but their shape is {chosen.shape}.")
        metric = average_precision(labels, chosen, k, None, weights, scope)
        return published(*metric, metrics_collections, updates_collections)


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
