"""Metrics of scores in [0, 1], which count as positive predictions where they exceed a threshold."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from minigraph.api.metrics.common import Collections, Metric, accumulator, aligned, published, weighted
from minigraph.api.metrics.outcomes import has_outcome
from minigraph.framework import Tensor, control_dependencies, convert_to_tensor, dtypes, name_scope
from minigraph.ops import arrays, debugging, maths, state
from minigraph.ops.basic import identity

TP, FN, TN, FP = OUTCOMES = ("true_positives", "false_negatives", "true_negatives", "false_positives")
_EPSILON = 1e-7
_CURVE_EPSILON = 1e-6
_HEIGHTS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "trapezoidal": lambda left, right: (left + right) / 2,
    "careful_interpolation": lambda left, right: (left + right) / 2,
    "minoring": maths.minimum,
    "majoring": maths.maximum,
}


def checked_scores(predictions: Any) -> Tensor:
    scores, message = convert_to_tensor(predictions), "predictions must be in [0, 1]"
    checks = [
        debugging.assert_greater_equal(scores, maths.cast(0, scores.dtype), message=message),
        debugging.assert_less_equal(scores, maths.cast(1, scores.dtype), message=message),
    ]
    with control_dependencies(checks):
        return identity(scores)


def _count(labels: Any, predictions: Any, *others: Any) -> tuple[list[Any], list[Any]]:
    return count_outcomes(labels, checked_scores(maths.cast(predictions, dtypes.float32)), *others)


def count_outcomes(
    labels: Any, predictions: Any, weights: Any, thresholds: Sequence[float], outcomes: Sequence[str]
) -> tuple[list[Any], list[Any]]:
    """For each outcome, its variable with a count for each threshold; then the updates of those."""
    labels, scores, weights = aligned(maths.cast(labels, dtypes.bool), maths.cast(predictions, dtypes.float32), weights)
    is_above = arrays.reshape(scores, [1, -1]) > arrays.reshape(maths.cast(thresholds, dtypes.float32), [-1, 1])
    labels = arrays.reshape(labels, [1, -1])
    row = arrays.reshape(weighted(arrays.ones_like(scores), weights), [1, -1])
    totals = [accumulator(outcome, [len(thresholds)]) for outcome in outcomes]
    amounts = [maths.reduce_sum(has_outcome(outcome, labels, is_above) * row, 1) for outcome in outcomes]
    return totals, [state.assign_add(total, amount) for total, amount in zip(totals, amounts)]


def _counter(outcome: str) -> Callable[..., Metric]:
    def count(
        labels: Any,
        predictions: Any,
        thresholds: Sequence[float],
        weights: Any = None,
        metrics_collections: Collections = None,
        updates_collections: Collections = None,
        name: str | None = None,
    ) -> Metric:
        with name_scope(name, outcome, [predictions, labels, weights]):
            (total,), (update,) = _count(labels, predictions, weights, thresholds, [outcome])
            return published(identity(total), update, metrics_collections, updates_collections)

    count.__name__ = count.__qualname__ = f"{outcome}_at_thresholds"
    count.__doc__ = f"For each threshold, the total weight of the {outcome.replace('_', ' ')}."
    return count


true_positives_at_thresholds = _counter(TP)
true_negatives_at_thresholds = _counter(TN)
false_positives_at_thresholds = _counter(FP)
false_negatives_at_thresholds = _counter(FN)


def share(part: Any, rest: Any, name: str | None = None) -> Tensor:
    return maths.div(part, part + rest + _EPSILON, name)


def precision_at_thresholds(
    labels: Any,
    predictions: Any,
    thresholds: Sequence[float],
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The precision for each threshold."""
    with name_scope(name, "precision_at_thresholds", [predictions, labels, weights]):
        (tp, fp), (new_tp, new_fp) = _count(labels, predictions, weights, thresholds, [TP, FP])
        return published(
            share(tp, fp, "precision_value"),
            share(new_tp, new_fp, "precision_update_op"),
            metrics_collections,
            updates_collections,
        )


def recall_at_thresholds(
    labels: Any,
    predictions: Any,
    thresholds: Sequence[float],
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The recall for each threshold."""
    with name_scope(name, "recall_at_thresholds", [predictions, labels, weights]):
        (tp, fn), (new_tp, new_fn) = _count(labels, predictions, weights, thresholds, [TP, FN])
        return published(
            share(tp, fn, "recall_value"),
            share(new_tp, new_fn, "recall_update_op"),
            metrics_collections,
            updates_collections,
        )


def _from_curve(
    compute: Callable[..., Tensor], batch: tuple[Any, Any, Any], inner: Sequence[float], last: float = 1 + _EPSILON
) -> Metric:
    """Applies `compute(tp, fn, tn, fp)` to the counts at thresholds that span all scores."""
    totals, updates = _count(*batch, [-_EPSILON, *inner, last], OUTCOMES)
    return identity(compute(*totals), "value"), identity(compute(*updates), "update_op")


def _evenly_between(count: int) -> list[float]:
    if count < 2:
        raise ValueError(f"num_thresholds must be at least 2, but is {count}.")
    return [i / (count - 1) for i in range(1, count - 1)]


def spanning_thresholds(count: int) -> list[float]:
    return [-_EPSILON, *_evenly_between(count), 1 + _EPSILON]


def _interpolated_pr_area(tp: Tensor, fn: Tensor, fp: Tensor) -> Tensor:
    """Between two thresholds, it is the counts that vary linearly, not the precision (Davis and Goadrich, 2006)."""
    predicted = tp + fp
    more, fewer, gained = predicted[:-1], predicted[1:], tp[:-1] - tp[1:]
    slope = maths.div_no_nan(gained, maths.maximum(more - fewer, 0.0))
    ratio = arrays.where((more > 0) & (fewer > 0), maths.div_no_nan(more, fewer), arrays.ones_like(fewer))
    areas = slope * (gained + (tp[1:] - slope * fewer) * maths.log(ratio))
    return maths.reduce_sum(maths.div_no_nan(areas, maths.maximum(tp[1:] + fn[1:], 0.0)))


def check_curve(curve: str) -> None:
    if curve not in ("ROC", "PR"):
        raise ValueError(f"curve must be either ROC or PR, {curve} unknown")


def curve_points(curve: str, tp: Tensor, fn: Tensor, tn: Tensor, fp: Tensor) -> tuple[Tensor, Tensor]:
    """For "ROC", the false positive rates and the recalls; for "PR", the recalls and the precisions."""
    recall = (tp + _CURVE_EPSILON) / (tp + fn + _CURVE_EPSILON)
    if curve == "ROC":
        return fp / (fp + tn + _CURVE_EPSILON), recall
    return recall, (tp + _CURVE_EPSILON) / (tp + fp + _CURVE_EPSILON)


def auc(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    curve: str = "ROC",
    name: str | None = None,
    summation_method: str = "trapezoidal",
    thresholds: Sequence[float] | None = None,
) -> Metric:
    """The area under the "ROC" or "PR" curve, sampled at `thresholds` or else at evenly spaced ones.

    `summation_method` is "trapezoidal", "careful_interpolation" (which differs for "PR"), "minoring" or "majoring".
    """
    check_curve(curve)
    if summation_method not in _HEIGHTS:
        raise ValueError(f"Invalid summation_method: {summation_method}")

    def area(tp: Tensor, fn: Tensor, tn: Tensor, fp: Tensor) -> Tensor:
        if (curve, summation_method) == ("PR", "careful_interpolation"):
            return _interpolated_pr_area(tp, fn, fp)
        x, y = curve_points(curve, tp, fn, tn, fp)
        return maths.reduce_sum((x[:-1] - x[1:]) * _HEIGHTS[summation_method](y[:-1], y[1:]))

    with name_scope(name, "auc", [labels, predictions, weights]):
        inner = _evenly_between(num_thresholds) if thresholds is None else sorted(thresholds)
        return published(
            *_from_curve(area, (labels, predictions, weights), inner), metrics_collections, updates_collections
        )


def check_fraction(value: float, name: str) -> None:
    if not 0 <= value <= 1:
        raise ValueError(f"`{name}` must be in the range [0, 1].")


def sensitivity_at_specificity(
    labels: Any,
    predictions: Any,
    specificity: float,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The sensitivity at the lowest threshold whose specificity is nearest to the given one."""
    check_fraction(specificity, "specificity")

    def sensitivity(tp: Tensor, fn: Tensor, tn: Tensor, fp: Tensor) -> Tensor:
        return arrays.gather(share(tp, fn), maths.argmin(maths.abs(share(tn, fp) - specificity), 0))

    with name_scope(name, "sensitivity_at_specificity", [predictions, labels, weights]):
        metric = _from_curve(sensitivity, (labels, predictions, weights), _evenly_between(num_thresholds))
        return published(*metric, metrics_collections, updates_collections)


def specificity_at_sensitivity(
    labels: Any,
    predictions: Any,
    sensitivity: float,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The specificity at the highest threshold whose sensitivity is nearest to the given one."""
    check_fraction(sensitivity, "sensitivity")

    def specificity(tp: Tensor, fn: Tensor, tn: Tensor, fp: Tensor) -> Tensor:
        return arrays.gather(share(tn, fp)[::-1], maths.argmin(maths.abs(share(tp, fn) - sensitivity)[::-1], 0))

    with name_scope(name, "specificity_at_sensitivity", [predictions, labels, weights]):
        metric = _from_curve(specificity, (labels, predictions, weights), _evenly_between(num_thresholds), 1 - _EPSILON)
        return published(*metric, metrics_collections, updates_collections)
