"""Resampling batches of images, one axis after the other. Positions are worked out in float32, as in TensorFlow."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from minigraph.framework import Operation, Tensor, TensorShape, dtypes
from minigraph.ir import Element, Size, Value, prim, sizes
from minigraph.ops import arrays
from minigraph.ops.arrays.common import position_along
from minigraph.ops.arrays.gathering import gather_along
from minigraph.ops.core import FLOATING, NUMERIC, OpDef, constant_shape, op
from minigraph.ops.core.declaration import Options

_CUBIC_STEPS = 1024
"""The weights of a bicubic kernel are those of the nearest of so many places between two pixels."""


class _Axis(NamedTuple):
    position: int
    old: Size
    new: Size
    align_corners: bool
    half_pixel_centers: bool

    def scale(self) -> Value:
        old, new = (prim.as_value(size, Element.F32) for size in (self.old, self.new))
        return prim.select(new > 1, (old - 1) / (new - 1), old / new) if self.align_corners else old / new

    def centers(self) -> Value:
        """Where each new pixel lies among the old ones."""
        steps = prim.iota([self.new], 0, Element.F32)
        return (steps + 0.5) * self.scale() - 0.5 if self.half_pixel_centers else steps * self.scale()

    def clamped(self, places: Value) -> Value:
        return prim.min(prim.max(prim.convert(places, Element.I64), 0), self.old - 1)

    def lined_up(self, x: Value) -> Value:
        return prim.reshape(x, x.shape + (1,) * (3 - self.position))

    def add_back(self, total: Value, places: Value, x: Value) -> Value:
        """The transpose of gathering `places`."""
        outer = x.shape[: self.position + 1]
        return prim.scatter("add", total, [*(position_along(outer, i) for i in range(self.position)), places], x)

    def zeros(self, like: Value) -> Value:
        return prim.zeros(prim.replaced(like.shape, self.position, self.old), like.element)


_Taps: TypeAlias = list[tuple[Value, Value]]


def _axes(old: Sequence[Size], new: Sequence[Size], align_corners: bool, half_pixel_centers: bool) -> list[_Axis]:
    if align_corners and half_pixel_centers:
        prim.fail("If half_pixel_centers is True, align_corners must be False.")
    for size in (*old, *new):
        prim.require_nonnegative(size - 1, "Image sizes must be positive, but {} is resized to {}", old, new)
    return [_Axis(i + 1, old[i], new[i], align_corners, half_pixel_centers) for i in (1, 0)]


def _sizes(size: Value) -> list[Size]:
    return prim.shape_of(prim.conform(size, [2], "size must have two elements, but has shape {}", size.shape), "size")


def _resized_shape(op: Operation) -> TensorShape:
    batch, _, _, channels = op.inputs[0].shape.with_rank(4).as_list()
    op.inputs[1].shape.merge_with([2])
    return TensorShape([batch, *constant_shape(op.inputs[1]).with_rank(2).as_list(), channels])


_RESIZING: Options = {
    "dtypes": NUMERIC,
    "types": {"size": dtypes.int32},
    "ranks": {"images": 4, "grads": 4, "size": 1},
    "shape": _resized_shape,
}


def _flags(op: Operation) -> tuple[bool, bool]:
    return op.attrs["align_corners"], op.attrs["half_pixel_centers"]


def _nearest(axis: _Axis) -> Value:
    places = (prim.iota([axis.new], 0, Element.F32) + 0.5 * axis.half_pixel_centers) * axis.scale()
    return axis.clamped(prim.floor(places + 0.5 * axis.align_corners))


def _repeats(axis: _Axis) -> int | None:
    """How often each pixel repeats, if that is all that happens. It is then a broadcast, and its gradient a sum."""
    if axis.align_corners or not (isinstance(axis.old, int) and isinstance(axis.new, int)) or axis.new % axis.old:
        return None
    steps, count = np.arange(axis.new, dtype=np.float32), axis.new // axis.old
    places = (steps + 0.5 * axis.half_pixel_centers) * (np.float32(axis.old) / np.float32(axis.new))
    return count if np.array_equal(np.floor(places), steps // count) else None


@op("ResizeNearestNeighbor", **_RESIZING)
def nearest(images: Value, size: Value, *, align_corners: bool = False, half_pixel_centers: bool = False) -> Value:
    for axis in _axes(images.shape[1:3], _sizes(size), align_corners, half_pixel_centers):
        if count := _repeats(axis):
            spread = prim.expand_dims(images, axis.position + 1)
            spread = prim.broadcast_to(spread, prim.replaced(spread.shape, axis.position + 1, count))
            images = prim.reshape(spread, prim.replaced(images.shape, axis.position, axis.new))
        else:
            images = gather_along(images, _nearest(axis), axis.position)
    return images


@op("ResizeNearestNeighborGrad", **_RESIZING)
def _nearest_grad(grads: Value, size: Value, *, align_corners: bool = False, half_pixel_centers: bool = False) -> Value:
    for axis in _axes(_sizes(size), grads.shape[1:3], align_corners, half_pixel_centers)[::-1]:
        if count := _repeats(axis):
            split = (*grads.shape[: axis.position], axis.old, count, *grads.shape[axis.position + 1 :])
            grads = prim.reduce("add", prim.reshape(grads, split), [axis.position + 1])
        else:
            grads = axis.add_back(axis.zeros(grads), _nearest(axis), grads)
    return grads


@nearest.gradient
def _nearest_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    return _nearest_grad(grad, arrays.shape(op.inputs[0])[1:3], *_flags(op)), None


@_nearest_grad.gradient
def _nearest_grad_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    return nearest(grad, arrays.shape(op.inputs[0])[1:3], *_flags(op)), None


def _linear_taps(axis: _Axis) -> _Taps:
    centers = axis.centers()
    below = prim.floor(centers)
    return [(axis.clamped(below), 1 - (centers - below)), (axis.clamped(prim.ceil(centers)), centers - below)]


def _cubic_taps(axis: _Axis) -> _Taps:
    centers, a = axis.centers(), -0.5 if axis.half_pixel_centers else -0.75
    below = prim.floor(centers)
    fraction = prim.round((centers - below) * _CUBIC_STEPS) / _CUBIC_STEPS
    taps = []
    for offset in range(-1, 3):
        x, place = abs(fraction - offset), below + offset
        weight = ((a + 2) * x - (a + 3)) * x * x + 1 if offset in (0, 1) else (((x - 5) * x + 8) * x - 4) * a
        if axis.half_pixel_centers:
            weight = prim.select((place >= 0) & (place < axis.old), weight, 0)
        taps.append((axis.clamped(place), weight))
    total = taps[0][1] + taps[1][1] + taps[2][1] + taps[3][1]
    return [(place, weight / total) for place, weight in taps] if axis.half_pixel_centers else taps


def _declare(op_type: str, taps_of: Callable[[_Axis], _Taps]) -> OpDef[Tensor]:
    @op(op_type, out=dtypes.float32, **_RESIZING)
    def resize(images: Value, size: Value, *, align_corners: bool = False, half_pixel_centers: bool = False) -> Value:
        images = prim.convert(images, Element.F32)
        for axis in _axes(images.shape[1:3], _sizes(size), align_corners, half_pixel_centers):
            (first, weight), *others = [
                (gather_along(images, places, axis.position), axis.lined_up(weights))
                for places, weights in taps_of(axis)
            ]
            if len(others) == 1:
                # Unlike a weighted sum, this leaves a flat region exactly as it was.
                images = first + (others[0][0] - first) * others[0][1]
            else:
                images = sum((pixels * weights for pixels, weights in others), first * weight)
        return images

    @op(
        f"{op_type}Grad",
        dtypes=FLOATING,
        types={"grads": dtypes.float32},
        ranks={"grads": 4, "original_image": 4},
        shape=lambda op: op.inputs[1].shape,
    )
    def transposed(
        grads: Value, original_image: Value, *, align_corners: bool = False, half_pixel_centers: bool = False
    ) -> Value:
        for axis in _axes(original_image.shape[1:3], grads.shape[1:3], align_corners, half_pixel_centers)[::-1]:
            total = axis.zeros(grads)
            for places, weights in taps_of(axis):
                total = axis.add_back(total, places, grads * axis.lined_up(weights))
            grads = total
        return prim.convert(grads, original_image.element)

    @resize.gradient
    def resize_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | None, None]:
        return transposed(grad, op.inputs[0], *_flags(op)) if op.inputs[0].dtype.is_floating else None, None

    @transposed.gradient
    def transposed_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
        return resize(grad, arrays.shape(op.inputs[0])[1:3], *_flags(op)), None

    return resize


bilinear = _declare("ResizeBilinear", _linear_taps)
bicubic = _declare("ResizeBicubic", _cubic_taps)


@op("ResizeArea", out=dtypes.float32, **_RESIZING)
def resize_area(images: Value, size: Value, *, align_corners: bool = False) -> Value:
    """Resizes a batch so that each new pixel is the mean of the area that it covers."""
    images = prim.convert(images, Element.F32)
    for axis in _axes(images.shape[1:3], _sizes(size), align_corners, False):
        most = sizes.ceildiv(axis.old, sizes.maximum(axis.new - align_corners, 1)) + 1
        steps = prim.iota([axis.new, 1], 0, Element.F32)
        start, stop = steps * axis.scale(), (steps + 1) * axis.scale()
        places = prim.floor(start) + prim.iota([most], 0, Element.F32)
        shares = axis.lined_up((prim.min(places + 1, stop) - prim.max(places, start)) / axis.scale())
        pixels = gather_along(images, axis.clamped(places), axis.position)
        images = prim.reduce("add", prim.select(shares > 0, pixels * shares, 0), [axis.position + 1])
    return images
