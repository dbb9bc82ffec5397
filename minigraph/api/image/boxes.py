"""Boxes in images, as rows `[y1, x1, y2, x2]` on a scale from 0 to 1: cutting them out, drawing and sampling them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from minigraph.framework import Tensor, convert_to_tensor, dtypes, name_scope
from minigraph.ops import arrays, maths
from minigraph.ops.core.arguments import either
from minigraph.ops.debugging.requiring import required
from minigraph.ops.random import random_normal, random_uniform


def _pixels_at(image: Tensor, owners: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """For each box, the pixels of its image at all pairs of its rows and columns, which are clamped."""
    _, height, width, channels = arrays.unstack(arrays.shape(image), 4)
    rows, columns = (maths.clip_by_value(maths.to_int32(x), 0, n - 1) for x, n in ((rows, height), (columns, width)))
    places = (owners[:, None, None] * height + rows[:, :, None]) * width + columns[:, None, :]
    return arrays.gather(arrays.reshape(image, [-1, channels]), places)


def _are_inside(image: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    last = maths.cast(arrays.shape(image) - 1, rows.dtype)
    down, across = (rows >= 0) & (rows <= last[1]), (columns >= 0) & (columns <= last[2])
    return maths.logical_and(down[:, :, None, None], across[:, None, :, None])


def _spread(start: Tensor, stop: Tensor, extent: Tensor, count: Tensor) -> Tensor:
    last, gaps = maths.to_float(extent - 1), maths.to_float(count - 1)
    step = (stop - start) * last / maths.maximum(gaps, 1)
    first = arrays.where_v2(gaps > 0, start * last, 0.5 * (start + stop) * last)
    return maths.add(first[:, None], maths.to_float(maths.range(count)) * step[:, None])


def crop_and_resize(
    image: Any,
    boxes: Any,
    box_ind: Any = None,
    crop_size: Any = None,
    method: str = "bilinear",
    extrapolation_value: float = 0,
    name: str | None = None,
    box_indices: Any = None,
) -> Tensor:
    """Each box of the image that `box_ind` names, resampled to `crop_size` by "bilinear" or "nearest"."""
    if method not in ("bilinear", "nearest"):
        raise ValueError(f"The method must be 'bilinear' or 'nearest', not {method!r}.")
    with name_scope(name, "CropAndResize", [image, boxes]) as scope:
        x = arrays.ensure_shape(maths.to_float(image), [None] * 4)
        owners = convert_to_tensor(either("box_indices", box_indices, "box_ind", box_ind), dtypes.int32)
        shape, size = arrays.shape(x), arrays.ensure_shape(convert_to_tensor(crop_size, dtypes.int32), [2])
        owners = required(owners, (owners >= 0) & (owners < shape[0]), "box_index has values outside [0, batch_size)")
        owners = arrays.ensure_shape(required(owners, size > 0, "crop dimensions must be positive"), [None])
        y1, x1, y2, x2 = arrays.unstack(arrays.ensure_shape(convert_to_tensor(boxes, dtypes.float32), [None, 4]), 4, 1)
        rows, columns = _spread(y1, y2, shape[1], size[0]), _spread(x1, x2, shape[2], size[1])
        if method == "nearest":
            crops = _pixels_at(x, owners, rows + 0.5, columns + 0.5)
        else:
            above, below = (
                [_pixels_at(x, owners, down(rows), across(columns)) for across in (maths.floor, maths.ceil)]
                for down in (maths.floor, maths.ceil)
            )
            share = (columns - maths.floor(columns))[:, None, :, None]
            top, bottom = (left + (right - left) * share for left, right in (above, below))
            crops = top + (bottom - top) * (rows - maths.floor(rows))[:, :, None, None]
        return arrays.where_v2(_are_inside(x, rows, columns), crops, float(extrapolation_value), scope)


def extract_glimpse(
    input: Any,
    size: Any,
    offsets: Any,
    centered: bool = True,
    normalized: bool = True,
    uniform_noise: bool = True,
    name: str | None = None,
) -> Tensor:
    """From each image, a window around its offset. What lies outside is noise, in the range of the image."""
    with name_scope(name, "ExtractGlimpse", [input, size, offsets]) as scope:
        x, size = convert_to_tensor(input, dtypes.float32), convert_to_tensor(size, dtypes.int32)
        area, centers = maths.to_float(arrays.shape(x)[1:3]), convert_to_tensor(offsets, dtypes.float32)
        centers = centers * area if normalized else centers
        corners = maths.to_int32((centers / 2 + area / 2 if centered else centers) - maths.to_float(size) / 2)
        rows, columns = (corners[:, i, None] + maths.range(size[i]) for i in (0, 1))
        pixels = _pixels_at(x, maths.range(arrays.shape(x)[0]), rows, columns)
        low, high = maths.reduce_min(x, [1, 2], True), maths.reduce_max(x, [1, 2], True)
        if uniform_noise:
            noise = random_uniform(arrays.shape(pixels), low, high)
        else:
            mean, spread = maths.reduce_mean(x, [1, 2], True), maths.reduce_std(x, [1, 2], True)
            noise = maths.clip_by_value(random_normal(arrays.shape(pixels), mean, spread), low, high)
        return arrays.where_v2(_are_inside(x, rows, columns), pixels, noise, scope)


_COLOURS: Any = [[1, 1, 0], [0, 0, 1], [1, 0, 0], [0, 1, 0], [0.5, 0, 0.5], [0.5, 0.5, 0], [0.5, 0, 0], [0, 0, 0.5]]
_COLOURS += [[0, 1, 1], [1, 0, 1]]


def draw_bounding_boxes(images: Any, boxes: Any, name: str | None = None, colors: Any = None) -> Tensor:
    """Outlines the boxes of each image, in colours that take turns."""
    with name_scope(name, "DrawBoundingBoxes", [images, boxes]) as scope:
        x, shape = convert_to_tensor(images), arrays.shape(images)
        colors = np.pad(_COLOURS, [(0, 0), (0, 1)], constant_values=1) if colors is None else colors
        corners = maths.to_int32(
            convert_to_tensor(boxes, dtypes.float32) * maths.to_float([shape[1] - 1, shape[2] - 1] * 2)
        )
        y1, x1, y2, x2 = arrays.unstack(corners[:, None, None], 4, -1)
        rows, columns = maths.range(shape[1])[:, None, None], maths.range(shape[2])[:, None]
        is_within = (rows >= y1) & (rows <= y2) & (columns >= x1) & (columns <= x2)
        is_edge = is_within & ~((rows > y1) & (rows < y2) & (columns > x1) & (columns < x2))
        last = maths.reduce_max(arrays.where_v2(is_edge, maths.range(arrays.shape(corners)[1]), -1), -1)
        paint = arrays.gather(maths.cast(colors, x.dtype)[:, : shape[3]], last % arrays.shape(colors)[0])
        return arrays.where_v2(last[..., None] >= 0, paint, x, scope)


class SampleDistortedBoundingBoxV2(NamedTuple):
    begin: Tensor
    size: Tensor
    bboxes: Tensor


def sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: int | None = None,
    seed2: int | None = None,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Sequence[float] | None = None,
    area_range: Sequence[float] | None = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> SampleDistortedBoundingBoxV2:
    """A random crop, for `slice`, that covers enough of some box. If no attempt finds one, the whole image."""
    ratios, (least, most) = aspect_ratio_range or (0.75, 1.33), area_range or (0.05, 1.0)
    if min(ratios) <= 0 or not 0 < least <= most <= 1:
        raise ValueError("Aspect ratios must be positive, and the range of areas must lie in (0, 1].")
    with name_scope(name, "sample_distorted_bounding_box", [image_size, bounding_boxes]):
        size = convert_to_tensor(image_size)
        area, boxes = maths.to_float(size[:2]), arrays.reshape(maths.to_float(bounding_boxes), [-1, 4])
        has_boxes = arrays.size(boxes) > 0
        if not use_image_if_no_bounding_boxes:
            boxes = required(boxes, has_boxes, "No bounding boxes provided, without use_image_if_no_bounding_boxes")
        boxes = arrays.concat([boxes, [[0.0, 0.0, 1.0, 1.0] * maths.to_float(~has_boxes)]], 0)
        low, high = maths.floor(boxes[:, :2] * area), maths.floor(boxes[:, 2:] * area)

        both_seeds = None if not (seed or seed2) else (seed or 0) * 65537 + (seed2 or 0)
        draws = random_uniform([max_attempts or 100, 4], seed=both_seeds)
        ratio, pixels = ratios[0] + draws[:, 0] * (ratios[1] - ratios[0]), area[0] * area[1]
        tallest = maths.minimum(maths.round(maths.sqrt(most * pixels / ratio)), area[0])
        tallest = maths.minimum(tallest, maths.ceil((area[1] + 0.5) / ratio) - 1)
        shortest = maths.minimum(maths.round(maths.sqrt(least * pixels / ratio)), tallest)
        height = shortest + maths.floor(draws[:, 1] * (tallest - shortest + 1))
        extents = arrays.stack([height, maths.round(height * ratio)], 1)
        starts, share = maths.floor(draws[:, 2:] * (area - extents + 1)), maths.reduce_prod(extents, 1) / pixels

        shared = maths.minimum((starts + extents)[:, None], high) - maths.maximum(starts[:, None], low)
        covered = maths.reduce_prod(maths.maximum(shared, 0), 2) / maths.reduce_prod(high - low, 1)
        is_good = maths.reduce_any(covered >= min_object_covered, 1) & (share >= least) & (share <= most)
        is_good &= maths.reduce_all(extents <= area, 1)
        first = maths.argmax(maths.to_int32(arrays.concat([is_good, [True]], 0)))
        start, extent = arrays.concat([starts, [[0.0, 0.0]]], 0)[first], arrays.concat([extents, [area]], 0)[first]
        begin, lengths = (maths.cast(arrays.concat(x, 0), size.dtype) for x in ([start, [0.0]], [extent, [-1.0]]))
        box = arrays.concat([start / area, (start + extent) / area], 0)
        return SampleDistortedBoundingBoxV2(begin, lengths, box[None, None])
