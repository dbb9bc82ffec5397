"""Choosing the best boxes that do not overlap."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from minigraph.framework import TensorShape, dtypes
from minigraph.ir import Element, Value, prim
from minigraph.ops.core import FLOATING, op
from minigraph.ops.core.declaration import Options


def _overlap_with(boxes: Value, scores: Value) -> Callable[[Value], Value]:
    """Gives, for the position of one box, each box's intersection with it over their union."""
    problem = ("boxes must have shape [{}, 4], but has shape {}", scores.size, boxes.shape)
    boxes = prim.widen(prim.conform(boxes, [scores.size, 4], *problem))
    y1, x1, y2, x2 = (prim.take(boxes, 1, i) for i in range(4))
    extents = [(prim.min(a, b), prim.max(a, b)) for a, b in ((y1, y2), (x1, x2))]
    areas = abs(y2 - y1) * abs(x2 - x1)

    def overlaps(best: Value) -> Value:
        height, width = (
            prim.max(prim.min(high, prim.gather(high, [best])) - prim.max(low, prim.gather(low, [best])), 0)
            for low, high in extents
        )
        shared = height * width
        return prim.select(shared > 0, shared / (areas + prim.gather(areas, [best]) - shared), 0)

    return overlaps


def _greedy(
    overlaps: Callable[[Value], Value], scores: Value, most: Value, limit: Value, least: Value, sigma: Value | None
) -> tuple[Value, Value, Value]:
    """The chosen positions and their scores, padded to `most` or to the number of boxes, and their number."""
    scores = prim.widen(scores)
    if scores.size == 0:
        return prim.zeros([0], Element.I32), scores, prim.zeros([], Element.I64)
    limit, least = prim.convert(limit, scores.element), prim.convert(least, scores.element)
    room = prim.size_of(prim.max(prim.min(most, scores.size), 0))

    def alive(x: Value) -> Value:
        return prim.select(x > least, x, -np.inf)

    def goes_on(count: Value, left: Value) -> Value:
        return (count < room) & (prim.reduce("max", left, [0]) > -np.inf)

    def choose(count: Value, left: Value, chosen: Value, kept: Value) -> tuple[Value, list[Value]]:
        best = prim.arg_reduce("max", left, 0)
        chosen = prim.scatter("replace", chosen, [count], prim.convert(best, Element.I32))
        kept = prim.scatter("replace", kept, [count], prim.gather(left, [best]))
        shared = overlaps(best)
        if sigma is not None:
            left = left * prim.exp(prim.select(sigma > 0, -0.5 / sigma, 0) * shared * shared)
        left = prim.select((shared >= limit) | prim.eq(prim.iota(left.shape), best), -np.inf, alive(left))
        return goes_on(count + 1, left), [count + 1, left, chosen, kept]

    start = [
        prim.zeros([], Element.I64),
        alive(scores),
        *(prim.zeros([room + 1], e) for e in (Element.I32, scores.element)),
    ]
    count, _, chosen, kept = prim.repeat(choose, start, goes_on(*start[:2]))
    size = prim.size_of(count)
    return prim.slice_axis(chosen, 0, 0, size), prim.slice_axis(kept, 0, 0, size), count


def _checked(iou_threshold: Value) -> Value:
    prim.check((iou_threshold >= 0) & (iou_threshold <= 1), "iou_threshold must be in [0, 1]")
    return iou_threshold


_SCALARS = ("max_output_size", "iou_threshold", "overlap_threshold", "score_threshold", "soft_nms_sigma")
_CHOOSING: Options = {
    "dtypes": FLOATING,
    "types": {"max_output_size": dtypes.int32},
    "ranks": {"boxes": 2, "overlaps": 2, "scores": 1, **dict.fromkeys(_SCALARS, 0)},
    "shape": lambda op: [TensorShape([None] if i < 2 else []) for i in range(len(op.outputs))],
    "differentiable": False,
}


@op("NonMaxSuppressionV3", out=dtypes.int32, **_CHOOSING)
def suppress(
    boxes: Value, scores: Value, max_output_size: Value, iou_threshold: Value, score_threshold: Value
) -> Value:
    overlaps = _overlap_with(boxes, scores)
    return _greedy(overlaps, scores, max_output_size, _checked(iou_threshold), score_threshold, None)[0]


@op("NonMaxSuppressionV5", out=[dtypes.int32, "T", dtypes.int32], **_CHOOSING)
def suppress_softly(
    boxes: Value,
    scores: Value,
    max_output_size: Value,
    iou_threshold: Value,
    score_threshold: Value,
    soft_nms_sigma: Value,
    *,
    pad_to_max_output_size: bool = False,
) -> list[Value]:
    prim.check(soft_nms_sigma >= 0, "soft_nms_sigma must be >= 0")
    settings = max_output_size, _checked(iou_threshold), score_threshold, prim.widen(soft_nms_sigma)
    *results, count = _greedy(_overlap_with(boxes, scores), scores, *settings)
    if pad_to_max_output_size:
        results = [prim.update_slice(prim.zeros(prim.shape_of(max_output_size), x.element), x, [0]) for x in results]
    return [results[0], prim.convert(results[1], scores.element), prim.convert(count, Element.I32)]


@op("NonMaxSuppressionWithOverlaps", out=dtypes.int32, **_CHOOSING)
def suppress_by_overlaps(
    overlaps: Value, scores: Value, max_output_size: Value, overlap_threshold: Value, score_threshold: Value
) -> Value:
    square = prim.conform(overlaps, [scores.size] * 2, "overlaps must be square, with a row for each score")
    columns = prim.transpose(prim.widen(square), [1, 0])
    settings = max_output_size, overlap_threshold, score_threshold, None
    return _greedy(lambda best: prim.gather(columns, [best]), scores, *settings)[0]
