"""Metrics of yes-or-no predictions. Labels and predictions are cast to bool."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minigraph.api.metrics.common import Collections, Metric, accumulator, aligned, published, weighted
from minigraph.framework import Tensor, dtypes, name_scope
from minigraph.ops import arrays, maths, state
from minigraph.ops.basic import identity


def has_outcome(outcome: str, labels: Tensor, predictions: Tensor) -> Tensor:
    """1 where the pair is of the kind that `outcome` names, such as "false_positives", and 0 elsewhere."""
    is_right, is_positive = outcome.startswith("true"), outcome.endswith("positives")
    found = (predictions if is_positive else ~predictions) & (labels if is_right == is_positive else ~labels)
    flags: Tensor = maths.cast(found, dtypes.float32)
    return flags


def _counter(outcome: str) -> Callable[..., Metric]:
    def count(
        labels: Any,
        predictions: Any,
        weights: Any = None,
        metrics_collections: Collections = None,
        updates_collections: Collections = None,
        name: str | None = None,
    ) -> Metric:
        with name_scope(name, outcome, [predictions, labels, weights]):
            labels, predictions, weights = aligned(
                maths.cast(labels, dtypes.bool), maths.cast(predictions, dtypes.bool), weights
            )
            total = accumulator("count")
            amount = maths.reduce_sum(weighted(has_outcome(outcome, labels, predictions), weights))
            return published(identity(total), state.assign_add(total, amount), metrics_collections, updates_collections)

    count.__name__ = count.__qualname__ = outcome
    count.__doc__ = f"The total weight of the {outcome.replace('_', ' ')}."
    return count


true_positives = _counter("true_positives")
true_negatives = _counter("true_negatives")
false_positives = _counter("false_positives")
false_negatives = _counter("false_negatives")


def _hit_rate(count_misses: Callable[..., Metric], *batch: Any) -> Metric:
    value, update = (
        arrays.where(hits + misses > 0, hits / (hits + misses), 0.0, name)
        for hits, misses, name in zip(true_positives(*batch), count_misses(*batch), ("value", "update_op"))
    )
    return value, update


def precision(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The fraction of the positive predictions that are right, or 0 if there are none."""
    with name_scope(name, "precision", [predictions, labels, weights]):
        return published(
            *_hit_rate(false_positives, labels, predictions, weights), metrics_collections, updates_collections
        )


def recall(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The fraction of the positive labels that are predicted, or 0 if there are none."""
    with name_scope(name, "recall", [predictions, labels, weights]):
        return published(
            *_hit_rate(false_negatives, labels, predictions, weights), metrics_collections, updates_collections
        )
