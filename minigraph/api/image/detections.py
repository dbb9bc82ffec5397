"""Non-maximum suppression."""

from __future__ import annotations

from math import inf
from typing import Any, NamedTuple

from minigraph.framework import Tensor, convert_to_tensor, dtypes, name_scope
from minigraph.ops import arrays, control, maths
from minigraph.ops.arrays.sorting import top_k
from minigraph.ops.image import suppression


def non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -inf,
    name: str | None = None,
) -> Tensor:
    """The positions of the best boxes, without those that overlap a better one too much."""
    with name_scope(name, "non_max_suppression"):
        return suppression.suppress(boxes, scores, max_output_size, iou_threshold, score_threshold)


def non_max_suppression_overlaps(
    overlaps: Any,
    scores: Any,
    max_output_size: Any,
    overlap_threshold: Any = 0.5,
    score_threshold: Any = -inf,
    name: str | None = None,
) -> Tensor:
    """As `non_max_suppression`, from a matrix of overlaps."""
    with name_scope(name, "non_max_suppression_overlaps"):
        return suppression.suppress_by_overlaps(overlaps, scores, max_output_size, overlap_threshold, score_threshold)


def non_max_suppression_with_scores(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -inf,
    soft_nms_sigma: Any = 0.0,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The positions and the scores. With `soft_nms_sigma`, smaller overlaps lower a score (Bodla et al., 2017)."""
    with name_scope(name, "non_max_suppression_with_scores"):
        found = suppression.suppress_softly(
            boxes, scores, max_output_size, iou_threshold, score_threshold, soft_nms_sigma
        )
        return found[0], found[1]


def non_max_suppression_padded(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -inf,
    pad_to_max_output_size: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The positions, perhaps padded with zeros, and their number."""
    with name_scope(name, "non_max_suppression_padded"):
        settings = max_output_size, iou_threshold, score_threshold, 0.0, pad_to_max_output_size
        positions, _, count = suppression.suppress_softly(boxes, scores, *settings)
        return arrays.reshape(positions, [max_output_size]) if pad_to_max_output_size else positions, count


class CombinedNonMaxSuppression(NamedTuple):
    nmsed_boxes: Tensor
    nmsed_scores: Tensor
    nmsed_classes: Tensor
    valid_detections: Tensor


def combined_non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size_per_class: Any,
    max_total_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -inf,
    pad_per_class: bool = False,
    clip_boxes: bool = True,
    name: str | None = None,
) -> CombinedNonMaxSuppression:
    """Suppresses within each class of each image, and keeps each image's best boxes of any class."""
    with name_scope(name, "combined_non_max_suppression"):
        boxes, scores = convert_to_tensor(boxes, dtypes.float32), convert_to_tensor(scores, dtypes.float32)
        (batch, count, classes), each = arrays.unstack(arrays.shape(scores), 3), max_output_size_per_class
        boxes = arrays.transpose(arrays.broadcast_to(boxes, [batch, count, classes, 4]), [0, 2, 1, 3])

        def of_class(pair: Any) -> tuple[Tensor, Tensor]:
            places, kept, found = suppression.suppress_softly(*pair, each, iou_threshold, score_threshold, 0.0, True)
            return arrays.gather(pair[0], places), arrays.where_v2(maths.range(each) < found, kept, -inf)

        rows = arrays.reshape(boxes, [-1, count, 4]), arrays.reshape(arrays.matrix_transpose(scores), [-1, count])
        boxes, scores = control.map_fn(of_class, rows, back_prop=False)
        total = maths.minimum(max_total_size, each * classes) if pad_per_class else max_total_size
        scores = arrays.pad(arrays.reshape(scores, [batch, classes * each]), [[0, 0], [0, total]], constant_values=-inf)
        scores, places = top_k(scores, total)
        is_found = scores > -inf
        places = arrays.where_v2(is_found, places, 0)
        boxes = arrays.gather(arrays.reshape(boxes, [batch, classes * each, 4]), places, batch_dims=1)
        return CombinedNonMaxSuppression(
            arrays.where_v2(is_found[..., None], maths.clip_by_value(boxes, 0, 1) if clip_boxes else boxes, 0),
            arrays.where_v2(is_found, scores, 0),
            maths.to_float(places // each),
            maths.reduce_sum(maths.to_int32(is_found), 1),
        )
