"""Greyscale dilation and erosion."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from minigraph.framework import Tensor, convert_to_tensor, name_scope
from minigraph.ops import arrays, maths
from minigraph.ops.arrays.known_sizes import size_along
from minigraph.ops.core.arguments import either


def dilation2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    rates: Any = None,
    padding: Any = None,
    name: str | None = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """In each window and channel of NHWC images, the largest sum of an element and its place's in `filter`."""
    filter, rates = either("filters", filters, "filter", filter), either("dilations", dilations, "rates", rates)
    if padding not in ("SAME", "VALID") or any(len(x) != 4 or x[0] != 1 or x[3] != 1 for x in (strides, rates)):
        raise ValueError("dilation2d needs the padding SAME or VALID, and strides and rates of the form [1, y, x, 1].")
    with name_scope(name, "Dilation2D", [input, filter]):
        images = convert_to_tensor(input)
        filter = convert_to_tensor(filter, images.dtype.base_dtype)
        window = filter.shape.with_rank(3)[:2]
        window.assert_is_fully_defined()
        images.shape.with_rank(4)[3:].assert_is_compatible_with(filter.shape[2:])
        pads, cuts = [], []
        for axis, taps in enumerate(window.as_list(), 1):
            size, stride, rate = size_along(images, axis), strides[axis], rates[axis]
            span = ((taps or 0) - 1) * rate + 1
            reach = (size - (1 if padding == "SAME" else span)) // stride * stride + 1
            lacking = reach + span - 1 - size
            lacking = max(lacking, 0) if isinstance(lacking, int) else maths.maximum(lacking, 0)
            pads.append([lacking // 2, lacking - lacking // 2])
            cuts.append([(tap, slice(tap * rate, tap * rate + reach, stride)) for tap in range(taps or 0)])
        lowest = -float("inf") if images.dtype.is_floating else images.dtype.min // 2
        padded = arrays.pad(images, [[0, 0], *pads, [0, 0]], constant_values=lowest)
        best, *others = (
            padded[:, rows, columns] + filter[y, x] for (y, rows), (x, columns) in itertools.product(*cuts)
        )
        for other in others:
            best = maths.maximum(best, other)
        result: Tensor = best
        return result


def erosion2d(
    value: Any, kernel: Any, strides: Sequence[int], rates: Sequence[int], padding: str, name: str | None = None
) -> Tensor:
    """In each window and channel, the smallest difference of an element and its place's in the mirrored `kernel`."""
    with name_scope(name, "erosion2d", [value, kernel]):
        return maths.negative(
            dilation2d(maths.negative(value), arrays.reverse(kernel, [0, 1]), strides, rates, padding)
        )
