"""Metrics of scores in [0, 1] that are counted at thresholds, or in bins."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import minigraph as tf
from minigraph.api.metrics import outcomes
from minigraph.api.metrics.common import Collections, Metric, accumulator, aligned, published, weighted
from minigraph.api.metrics.thresholds import (
    FN,
    FP,
    OUTCOMES,
    TN,
    TP,
    check_curve,
    check_fraction,
    checked_scores,
    count_outcomes,
    curve_points,
    share,
    spanning_thresholds,
)
from minigraph.framework import GraphKeys, Tensor, control_dependencies, convert_to_tensor, dtypes, name_scope
from minigraph.ops import arrays, debugging, maths, random, state
from minigraph.ops.basic import group, identity
from minigraph.ops.debugging.alignment import match_ranks

_EPSILON = 1e-7


def _counter(outcome: str) -> Callable[..., Metric]:
    def count(predictions: Any, labels: Any, thresholds: Sequence[float], weights: Any = None) -> Metric:
        (total,), (update,) = count_outcomes(labels, predictions, weights, thresholds, [outcome])
        return total, update

    count.__doc__ = f"For each threshold, the total weight of the {outcome.replace('_', ' ')}."
    return count


streaming_true_positives_at_thresholds = _counter(TP)
streaming_true_negatives_at_thresholds = _counter(TN)
streaming_false_positives_at_thresholds = _counter(FP)
streaming_false_negatives_at_thresholds = _counter(FN)


def _error_rate(wrong: str, right: str) -> Callable[..., Metric]:
    def rate(
        predictions: Any,
        labels: Any,
        weights: Any = None,
        metrics_collections: Collections = None,
        updates_collections: Collections = None,
        name: str | None = None,
    ) -> Metric:
        with name_scope(name, f"{wrong[:-1]}_rate", [predictions, labels, weights]):
            counts = (getattr(outcomes, kind)(labels, predictions, weights) for kind in (wrong, right))
            value, update = (maths.div_no_nan(a, a + b, key) for a, b, key in zip(*counts, ("value", "update_op")))
            return published(value, update, metrics_collections, updates_collections)

    rate.__doc__ = f"The share of the {wrong} among them and the {right}, or 0 if there are neither.".replace("_", " ")
    return rate


def _error_rates(wrong: str, right: str) -> Callable[..., Metric]:
    def rates(
        predictions: Any,
        labels: Any,
        thresholds: Sequence[float],
        weights: Any = None,
        metrics_collections: Collections = None,
        updates_collections: Collections = None,
        name: str | None = None,
    ) -> Metric:
        with name_scope(name, f"{wrong[:-1]}_rate_at_thresholds", [predictions, labels, weights]):
            kinds = sorted([wrong, right], key=OUTCOMES.index)
            counts = (dict(zip(kinds, x)) for x in count_outcomes(labels, predictions, weights, thresholds, kinds))
            value, update = (share(each[wrong], each[right]) for each in counts)
            return published(value, update, metrics_collections, updates_collections)

    rates.__doc__ = f"For each threshold, the share of the {wrong} among them and the {right}.".replace("_", " ")
    return rates


streaming_false_positive_rate = _error_rate(FP, TN)
streaming_false_negative_rate = _error_rate(FN, TP)
streaming_false_positive_rate_at_thresholds = _error_rates(FP, TN)
streaming_false_negative_rate_at_thresholds = _error_rates(FN, TP)


def streaming_curve_points(
    labels: Any = None,
    predictions: Any = None,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    curve: str = "ROC",
    name: str | None = None,
) -> Metric:
    """For each threshold, the false positive rate and the recall; or for "PR", the recall and the precision."""
    check_curve(curve)
    with name_scope(name, "curve_points", [labels, predictions, weights]):
        thresholds = spanning_thresholds(num_thresholds)
        totals, updates = count_outcomes(labels, predictions, weights, thresholds, OUTCOMES)
        points = curve_points(curve, *totals)
        update: Any = group(*updates)
        return published(arrays.stack(points, 1), update, metrics_collections, updates_collections)


def _from_precisions_and_recalls(
    compute: Callable[[Tensor, Tensor], Tensor], num_thresholds: int, kinds: Sequence[str], batch: tuple[Any, Any, Any]
) -> Metric:
    counts = (dict(zip(kinds, x)) for x in count_outcomes(*batch, spanning_thresholds(num_thresholds), kinds))
    value, update = (compute(share(each[TP], each[FP]), share(each[TP], each[FN])) for each in counts)
    return identity(value, "value"), identity(update, "update_op")


def f1_score(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The best harmonic mean of precision and recall at any threshold."""

    def best(precisions: Tensor, recalls: Tensor) -> Any:
        return maths.reduce_max(2 * precisions * recalls / (precisions + recalls + _EPSILON))

    with name_scope(name, "f1", [labels, predictions, weights]):
        batch = labels, checked_scores(predictions), weights
        metric = _from_precisions_and_recalls(best, num_thresholds, [TP, FN, FP], batch)
        return published(*metric, metrics_collections, updates_collections)


def recall_at_precision(
    labels: Any,
    predictions: Any,
    precision: float,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
    strict_mode: bool = False,
) -> Metric:
    """The recall where the precision is nearest to the given one. `strict_mode` gives 0 unless it is reached."""
    check_fraction(precision, "precision")

    def recall(precisions: Tensor, recalls: Tensor) -> Any:
        gaps = maths.abs(precisions - precision)
        if strict_mode:
            is_enough = precisions >= precision
            gaps, recalls = arrays.where_v2(is_enough, gaps, 2.0), arrays.where_v2(is_enough, recalls, 0.0)
        return arrays.gather(recalls, maths.argmin(gaps, 0))

    with name_scope(name, "recall_at_precision", [predictions, labels, weights]):
        metric = _from_precisions_and_recalls(recall, num_thresholds, OUTCOMES, (labels, predictions, weights))
        return published(*metric, metrics_collections, updates_collections)


def precision_at_recall(
    labels: Any,
    predictions: Any,
    target_recall: float,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The precision at the highest threshold whose recall is at least the given one."""
    check_fraction(target_recall, "target_recall")

    def precision(precisions: Tensor, recalls: Tensor) -> Any:
        return precisions[maths.reduce_sum(maths.cast(recalls >= target_recall, dtypes.int32)) - 1]

    with name_scope(name, "precision_at_recall", [predictions, labels, weights]):
        metric = _from_precisions_and_recalls(precision, num_thresholds, OUTCOMES, (labels, predictions, weights))
        return published(*metric, metrics_collections, updates_collections)


class PrecisionRecallData(NamedTuple):
    tp: Any
    fp: Any
    tn: Any
    fn: Any
    precision: Any
    recall: Any
    thresholds: Any


def precision_recall_at_equal_thresholds(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    num_thresholds: int | None = None,
    use_locking: Any = None,
    name: str | None = None,
) -> tuple[PrecisionRecallData, Any]:
    """Counts, precisions and recalls at evenly spaced thresholds from 0 to 1, by default 201. A tie is positive."""
    count = 201 if num_thresholds is None else num_thresholds
    with name_scope(name, "precision_recall_at_equal_thresholds", [labels, predictions, weights]):
        labels, scores, weights = aligned(convert_to_tensor(labels, dtypes.bool), checked_scores(predictions), weights)
        bins = maths.cast(maths.floor(scores * (count - 1)), dtypes.int32)
        with name_scope("variables"):
            totals = [accumulator(f"{kind}_buckets", [count], dtypes.float64) for kind in ("tp", "fp")]
        amounts = [weighted(maths.cast(flags, dtypes.float64), weights) for flags in (labels, ~labels)]
        updates = [state.assign_add(x, maths.unsorted_segment_sum(y, bins, count)) for x, y in zip(totals, amounts)]
        tp, fp = (maths.cumsum(total, reverse=True) for total in totals)
        tn, fn = fp[0] - fp, tp[0] - tp
        precision, recall = (tp / maths.maximum(tp + misses, _EPSILON) for misses in (fp, fn))
        found = tp, fp, tn, fn, precision, recall, maths.linspace(0.0, 1.0, count)
        return PrecisionRecallData(*(maths.cast(each, scores.dtype) for each in found)), group(*updates)


def auc_using_histogram(
    boolean_labels: Any,
    scores: Any,
    score_range: Any,
    nbins: int = 100,
    collections: Any = None,
    check_shape: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Any]:
    """The area under the ROC curve of scores that are counted in `nbins` bins across `score_range`."""
    with state.variable_scope(name, "auc_using_histogram", [boolean_labels, scores, score_range]):
        scores, labels = match_ranks(scores, convert_to_tensor(boolean_labels, dtypes.bool))
        checks = [debugging.assert_rank(each, 1) for each in (labels, scores) if check_shape]
        updates, shares = [], []
        with state.variable_scope(None, "hist_accumulate"):
            for kind, flags in ("true", labels), ("false", ~labels):
                keys = [GraphKeys.LOCAL_VARIABLES] if collections is None else collections
                zeros = random.zeros_initializer()
                total = state.get_variable(f"hist_{kind}_acc", [nbins], dtypes.int64, zeros, None, False, keys)
                with control_dependencies(checks):
                    counts = tf.histogram_fixed_width(arrays.boolean_mask(scores, flags), score_range, nbins)
                updates.append(state.assign_add(total, maths.cast(counts, dtypes.int64)))
                shares.append(maths.cast(total / maths.reduce_sum(total), dtypes.float32))
        above = maths.cumsum(shares[0], reverse=True) - shares[0] / 2
        return maths.reduce_sum(above * shares[1]), group(*updates, name="update_op")
