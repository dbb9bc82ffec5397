"""Counts, correlations and agreement."""

from __future__ import annotations

import math
from typing import Any

import minigraph as tf
from minigraph.api.metrics.common import Collections, Metric, accumulator, aligned, published, weighted
from minigraph.framework import control_dependencies, dtypes, name_scope
from minigraph.ops import arrays, maths, state
from minigraph.ops.basic import identity
from minigraph.ops.debugging.alignment import fitted_weights


def count(
    values: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The number of elements, or their total weight."""
    with name_scope(name, "count", [values, weights]):
        ones, total = arrays.ones(arrays.shape(values)), accumulator("count")
        update = state.assign_add(total, maths.reduce_sum(weighted(ones, fitted_weights(weights, ones))))
        return published(identity(total), update, metrics_collections, updates_collections)


def streaming_covariance(
    predictions: Any,
    labels: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The unbiased covariance, where weights are frequencies. It is NaN until they add up to more than 1."""
    with name_scope(name, "covariance", [predictions, labels, weights]):
        labels, predictions, weights = aligned(labels, predictions, weights)
        seen, *means, comoment = map(accumulator, ("count", "mean_prediction", "mean_label", "comoment"))
        shares = weighted(arrays.ones_like(labels, dtypes.float32), weights)
        added = maths.reduce_sum(shares)
        centres = [maths.div_no_nan(maths.reduce_sum(x * shares), added) for x in (predictions, labels)]
        # Merging centred moments (Chan et al., 1979) avoids the cancellation in sums of raw products.
        shifts, portion = [new - old for new, old in zip(centres, means)], maths.div_no_nan(added, seen + added)
        within = maths.reduce_sum((predictions - centres[0]) * (labels - centres[1]) * shares)
        gain = within + shifts[0] * shifts[1] * seen * portion
        with control_dependencies([gain]):
            moved = [state.assign_add(mean, shift * portion) for mean, shift in zip(means, shifts)]
        with control_dependencies(moved):
            updated = state.assign_add(seen, added), state.assign_add(comoment, gain)
        value, update = (arrays.where(n > 1, total / (n - 1), math.nan) for n, total in ((seen, comoment), updated))
        return published(value, update, metrics_collections, updates_collections)


def streaming_pearson_correlation(
    predictions: Any,
    labels: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The covariance over the product of the standard deviations."""
    with name_scope(name, "pearson_r", [predictions, labels, weights]):
        labels, predictions, weights = aligned(labels, predictions, weights)
        moments = [
            streaming_covariance(predictions, labels, weights, name="covariance"),
            streaming_covariance(predictions, predictions, weights, name="variance_predictions"),
            streaming_covariance(labels, labels, weights, name="variance_labels"),
        ]
        value, update = (both / (maths.sqrt(first) * maths.sqrt(second)) for both, first, second in zip(*moments))
        return published(value, update, metrics_collections, updates_collections)


def _kappa(*counts: Any) -> Any:
    agreed, labelled, predicted = (maths.cast(each, dtypes.float64) for each in counts)
    total = maths.reduce_sum(labelled)
    by_chance = maths.div_no_nan(maths.reduce_sum(labelled * predicted), total)
    return (maths.reduce_sum(agreed) - by_chance) / (total - by_chance)


def cohen_kappa(
    labels: Any,
    predictions_idx: Any,
    num_classes: int,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """How far two vectors of classes agree beyond chance: 1 if they always do, and 0 if no more than by chance."""
    if num_classes < 2:
        raise ValueError(f"`num_classes` must be >= 2. Found: {num_classes}")
    with name_scope(name, "cohen_kappa", [labels, predictions_idx, weights]):
        labels, predictions, weights = aligned(labels, predictions_idx, weights)
        dtype = dtypes.int64 if weights is None or weights.dtype.is_integer else dtypes.float32
        totals = [accumulator(each, [num_classes], dtype) for each in ("po", "pe_row", "pe_col")]
        weights = None if weights is None else maths.cast(weights, dtype)
        table = tf.confusion_matrix(labels, predictions, num_classes, dtype, weights=weights)
        amounts = arrays.diag_part(table), maths.reduce_sum(table, 1), maths.reduce_sum(table, 0)
        update = _kappa(*map(state.assign_add, totals, amounts))
        return published(_kappa(*totals), update, metrics_collections, updates_collections)
