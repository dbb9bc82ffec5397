"""Metrics that keep every example, and so need no thresholds."""

from __future__ import annotations

from statistics import NormalDist
from typing import Any, NamedTuple

from minigraph.api.metrics.common import Collections, Metric, accumulator, aligned, published, weighted
from minigraph.api.metrics.thresholds import check_curve
from minigraph.framework import (
    GraphKeys,
    add_to_collections,
    control_dependencies,
    convert_to_tensor,
    dtypes,
    name_scope,
)
from minigraph.ops import arrays, control, debugging, maths, state
from minigraph.ops.basic import group, no_op

_EPSILON = 1e-7


def streaming_concat(
    values: Any,
    axis: int = 0,
    max_size: int | None = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """All the batches joined along `axis`, up to `max_size`. The update gives their size so far."""
    with name_scope(name, "streaming_concat", [values]):
        values = convert_to_tensor(values)
        if values.shape.rank is None or not -values.shape.rank <= axis < values.shape.rank:
            raise ValueError(
                f"The values must have a known rank and the axis {axis}, but have the shape {values.shape}."
            )
        axis %= values.shape.rank
        others = [each for each in range(values.shape.rank) if each != axis]
        row = [values.shape.as_list()[each] for each in others]
        if None in row:
            raise ValueError(
                f"All the sizes but that along axis {axis} must be known, but the shape is {values.shape}."
            )
        keys = [GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES]
        kept = state.Variable(lambda: arrays.zeros([0, *row], values.dtype), False, keys, False, name="array")
        size = accumulator("size", dtype=dtypes.int32)
        value = arrays.transpose(kept[:size], [*range(1, axis + 1), 0, *range(axis + 1, len(row) + 1)])
        value.set_shape([*row[:axis], None, *row[axis:]])

        batch = arrays.transpose(values, [axis, *others])
        batch = batch if max_size is None else batch[: max_size - size]
        end = size + arrays.shape(batch)[0]

        def grow() -> Any:
            # Doubling keeps the cost of all the copies in proportion to the final size.
            room = arrays.zeros([end, *row], values.dtype)
            return group(state.assign(kept, arrays.concat([kept, room], 0), validate_shape=False))

        with control_dependencies([control.cond(end > arrays.shape(kept)[0], grow, no_op)]):
            written = state.scatter_update(kept, maths.range(size, end), batch)
        with control_dependencies([written]):
            return published(value, state.assign(size, end), metrics_collections, updates_collections)


def _weights_by_score(labels: Any, predictions: Any, weights: Any, dtype: Any) -> tuple[Any, Any, Any]:
    """The weights of the positives and of the negatives at each distinct score, from the highest down; the update."""
    labels, scores, weights = aligned(maths.cast(labels, dtypes.int64), maths.to_double(predictions), weights)
    columns = [scores, labels] + [weighted(arrays.ones_like(scores, dtype), weights)] * (weights is not None)
    with control_dependencies(
        [debugging.Assert(maths.reduce_all((labels >= 0) & (labels <= 1)), ["labels must be 0 or 1"])]
    ):
        batches = [arrays.reshape(each, [-1]) for each in columns]
    names = "concat_preds", "concat_labels", "concat_weights"
    (scores, labels, *rest), updates = zip(*(streaming_concat(x, name=name) for x, name in zip(batches, names)))
    ordered, order = arrays.top_k(scores, arrays.size(scores))
    distinct, places = arrays.unique(ordered)
    positives, negatives = (
        maths.unsorted_segment_sum(
            arrays.gather(maths.cast(flags, dtype) * (rest[0] if rest else 1), order), places, arrays.size(distinct)
        )
        for flags in (labels, 1 - labels)
    )
    return positives, negatives, group(*updates)


def _share_above(weights: Any, reverse: bool = False) -> Any:
    """For each score, the share of the weight that is higher, or with `reverse` lower. A tie counts half."""
    return maths.div_no_nan(maths.cumsum(weights, reverse=reverse) - weights / 2, maths.reduce_sum(weights))


def _has_both(positives: Any, negatives: Any) -> Any:
    return (maths.reduce_sum(positives) > 0) & (maths.reduce_sum(negatives) > 0)


def streaming_dynamic_auc(
    labels: Any,
    predictions: Any,
    curve: str = "ROC",
    metrics_collections: Collections = (),
    updates_collections: Collections = (),
    name: str | None = None,
    weights: Any = None,
) -> Metric:
    """The area under the "ROC" or "PR" curve, with every score as a threshold. It is 0 if all the labels are equal."""
    check_curve(curve)
    with name_scope(name, "dynamic_auc", [labels, predictions, weights]):
        positives, negatives, update = _weights_by_score(labels, predictions, weights, dtypes.float64)
        if curve == "ROC":
            heights = _share_above(negatives, reverse=True)
        else:
            hits, chosen = (maths.cumsum(arrays.pad(x, [[1, 0]])) for x in (positives, positives + negatives))
            precisions = arrays.where(chosen > 0, hits / chosen, arrays.ones_like(hits))
            heights = (precisions[:-1] + precisions[1:]) / 2
        area = maths.reduce_sum(heights * positives) / maths.reduce_sum(positives)
        area = arrays.where(_has_both(positives, negatives), area, arrays.zeros_like(area))
        return published(area, update, metrics_collections, updates_collections)


class AucData(NamedTuple):
    auc: Any
    lower: Any
    upper: Any


def auc_with_confidence_intervals(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    alpha: float = 0.95,
    logit_transformation: bool = True,
    metrics_collections: Collections = (),
    updates_collections: Collections = (),
    name: str | None = None,
) -> tuple[AucData, Any]:
    """The area under the ROC curve, and an interval that holds it with probability `alpha` (DeLong et al., 1988)."""
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must be between 0 and 1; currently {alpha}")
    with name_scope(name, "auc_with_confidence_intervals", [labels, predictions, weights]):
        weights = 1.0 if weights is None else weights
        positives, negatives, update = _weights_by_score(labels, predictions, weights, dtypes.float32)
        sides = (positives, _share_above(negatives, reverse=True)), (negatives, _share_above(positives))
        area = maths.reduce_sum(positives * sides[0][1]) / maths.reduce_sum(positives)
        variance: Any = 0.0
        for amounts, placements in sides:
            total = maths.reduce_sum(amounts)
            variance += maths.reduce_sum(amounts * maths.square(placements - area)) / (total - 1 + _EPSILON) / total
        centre, margin = area, NormalDist().inv_cdf((1 + alpha) / 2) * maths.sqrt(variance)
        if logit_transformation:
            centre, margin = maths.log(area / (1 - area + _EPSILON)), margin / (area * (1 - area + _EPSILON))
        bounds = [maths.sigmoid(x) if logit_transformation else x for x in (centre - margin, centre + margin)]
        bounds = [arrays.where((area > 0) & (area < 1), each, area) for each in bounds]
        found = AucData(*(arrays.where(_has_both(positives, negatives), each, 0.0) for each in (area, *bounds)))
        add_to_collections(metrics_collections or (), found)
        add_to_collections(updates_collections or (), update)
        return found, update
