"""Convolutions and their two gradients, as products with a view of the input's windows."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from minigraph.ir import Shape, Size, Value, prim, sizes
from minigraph.ops.nn.windows import Layout, Slide, Windows

_NARROWEST_PRODUCT = 8
"""A product with fewer columns takes about as long as one with this many."""
_ELEMENT_COST, _RUN_COST = 40, 200
"""In multiply-adds: of storing an element and adding it elsewhere, and of starting on each run of adjacent ones."""


class _Phase(NamedTuple):
    """Every `stride`-th element of an axis of the input, from `start`. The same taps reach all of them.

    So their gradient is a convolution, of stride 1, of the output's gradient from `source` on with those taps reversed.
    """

    start: Size
    positions: Size
    last_tap: int
    tap_step: int
    taps: int
    dilation: int
    source: Size

    @property
    def reach(self) -> Size:
        return self.positions + (self.taps - 1) * self.dilation


def _phases(slide: Slide, taps: int) -> list[_Phase]:
    common = math.gcd(slide.stride, slide.dilation)
    tap_step, dilation = slide.stride // common, slide.dilation // common
    phases = []
    for first_tap in range(min(tap_step, taps)):
        own = range(first_tap, taps, tap_step)
        lag, residue = divmod(own[-1] * slide.dilation, slide.stride)
        skipped = sizes.ceildiv(slide.low - residue, slide.stride)
        positions = sizes.ceildiv(slide.low + slide.extent - residue, slide.stride) - skipped
        start = residue + skipped * slide.stride - slide.low
        phases.append(_Phase(start, positions, own[-1], tap_step, len(own), dilation, skipped - lag))
    return [phase for phase in phases if phase.positions != 0]


def _overhang(widths: Iterable[Size]) -> Size:
    return functools.reduce(sizes.maximum, [0, *widths])


class Convolution:
    """Every output channel sees every input channel. Filters have the shape `[*taps, inputs, outputs]`."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.spatial_rank = len(layout.strides) - 2
        self.places, self.taps = "dhw"[-self.spatial_rank :], "ijk"[: self.spatial_rank]
        for name, steps in (("strides", self.layout.strides), ("dilations", self.layout.dilations)):
            if (steps[0], steps[-1]) != (1, 1):
                prim.fail("Current implementation does not yet support {} in the batch and depth dimensions.", name)

    def _channels(self, filter_shape: Shape) -> Size:
        return filter_shape[-1]

    def _split(self, grad: Value, filter_shape: Shape) -> Value:
        return grad

    def _forward(self, windows: Windows, x: Value, filter: Value) -> Value:
        return prim.contract(f"n{self.places}c{self.taps},{self.taps}co->n{self.places}o", windows.of(x), filter)

    def _backward(self, grad_windows: Value, filter: Value) -> Value:
        return prim.contract(f"n{self.places}o{self.taps},{self.taps}co->n{self.places}c", grad_windows, filter)

    def _correlate(self, windows: Windows, x: Value, grad: Value) -> Value:
        return prim.contract(f"n{self.places}c{self.taps},n{self.places}o->{self.taps}co", windows.of(x), grad)

    def _windows(self, shape: Sequence[Size], filter_shape: Sequence[Size]) -> Windows:
        have, want = shape[-1], filter_shape[-2]
        is_grouped = isinstance(have, int) and isinstance(want, int) and want > 0 and have % want == 0
        error = "UnimplementedError" if is_grouped and type(self) is Convolution else "InvalidArgumentError"
        prim.require_equal(have, want, "input and filter must have the same depth: {} vs {}", have, want, error=error)
        return self.layout.windows(shape, dict(enumerate(filter_shape[:-2], 1)))

    def _sizes(self, vector: Value, name: str) -> Shape:
        shape = prim.shape_of(vector, name)
        if len(shape) != self.spatial_rank + 2:
            prim.fail("{} must have {} elements, not {}", name, self.spatial_rank + 2, len(shape))
        return tuple(shape)

    def _fitted(self, grad: Value, windows: Windows, batch: Size, filter_shape: Shape) -> Value:
        grad = self.layout.inward(grad)
        shape = [batch, *windows.positions, self._channels(filter_shape)]
        message = "Size of out_backprop doesn't match computed: actual = {}, computed = {} (channels last)"
        return self._split(prim.conform(grad, shape, message, grad.shape, shape), filter_shape)

    def forward(self, input: Value, filter: Value) -> Value:
        x = self.layout.inward(input)
        return self.layout.outward(self._forward(self._windows(x.shape, filter.shape), x, filter))

    def filter_gradient(self, input: Value, filter_sizes: Value, out_backprop: Value) -> Value:
        x, shape = self.layout.inward(input), self._sizes(filter_sizes, "filter_sizes")
        windows = self._windows(x.shape, shape)
        result = self._correlate(windows, x, self._fitted(out_backprop, windows, x.shape[0], shape))
        return prim.slice(result, [0] * result.rank, shape)

    def _is_cheaper_to_spread(self, windows: Windows, filter_shape: Shape) -> bool:
        """Convolving the gradient wastes lanes if there are few input channels, and work if most of it is padding."""
        *_, inputs, outputs = map(sizes.estimate, filter_shape)
        covered = sizes.estimate(sizes.product(slide.extent for slide in windows.slides))
        covered //= math.prod(slide.stride for slide in windows.slides)
        convolving = covered * max(inputs, _NARROWEST_PRODUCT) * outputs
        run = inputs * (sizes.estimate(windows.slides[-1].taps) if windows.positions[-1] == 1 else 1)
        spreading = outputs + _ELEMENT_COST + _RUN_COST // max(run, 1)
        return sizes.estimate(sizes.product(windows.positions)) * inputs * spreading < convolving

    def _spread(self, windows: Windows, grad: Value, filter: Value) -> Value:
        """Computes the gradient of each window, and adds it to the place that the window came from."""
        wide = prim.contract(
            f"n{self.places}o,{self.taps}co->n{self.places}{self.taps}c", prim.widen(grad), prim.widen(filter)
        )
        return prim.convert(windows.add_back(prim.move_axis(wide, wide.rank - 1, self.spatial_rank + 1)), grad.element)

    def input_gradient(self, input_sizes: Value, filter: Value, out_backprop: Value) -> Value:
        shape = self.layout.ordered(self._sizes(input_sizes, "input_sizes"))
        windows = self._windows(shape, filter.shape)
        grad = self._fitted(out_backprop, windows, shape[0], filter.shape)
        if self._is_cheaper_to_spread(windows, filter.shape):
            return self.layout.outward(self._spread(windows, grad, filter))
        phases = [_phases(slide, prim.settle(slide.taps, filter, "the filter's size")) for slide in windows.slides]

        # One padded copy serves all the phases.
        low = [_overhang(-phase.source for phase in axis) for axis in phases]
        high = [
            _overhang(phase.source + phase.reach - count for phase in axis)
            for axis, count in zip(phases, windows.positions)
        ]
        origin = [0] * grad.rank
        grad = prim.pad(grad, windows.along(origin, low), windows.along(origin, high), prim.zeros((), grad.element))

        result = prim.zeros(shape, grad.element)
        for chosen in itertools.product(*phases):
            start, positions, last_tap, tap_step, taps, dilation, source = zip(*chosen)
            first = windows.along(origin, [offset + width for offset, width in zip(source, low)])
            part = prim.slice(grad, first, windows.along(grad.shape, [phase.reach for phase in chosen]))
            seen = prim.window(part, windows.axes, positions, taps, [1] * len(taps), dilation)
            steps = [*(-step for step in tap_step), 1, 1]
            piece = self._backward(seen, prim.slice(filter, [*last_tap, 0, 0], [*taps, *filter.shape[-2:]], steps))
            piece = prim.slice(piece, [0] * piece.rank, windows.along(shape, positions))
            is_whole = max(self.layout.strides) == 1
            result = piece if is_whole else prim.update_slice(result, piece, [0, *start, 0], self.layout.strides)
        return self.layout.outward(result)


class DepthwiseConvolution(Convolution):
    """Each channel of an image has filters of its own, of the shape `[height, width, inputs, multiplier]`."""

    def _channels(self, filter_shape: Shape) -> Size:
        return filter_shape[-2] * filter_shape[-1]

    def _is_cheaper_to_spread(self, windows: Windows, filter_shape: Shape) -> bool:
        return False

    def _split(self, grad: Value, filter_shape: Shape) -> Value:
        return prim.reshape(grad, grad.shape[:-1] + filter_shape[-2:])

    def _summed(self, windows: Value, other: Value, axes: Sequence[int]) -> Value:
        """Multiplies with the axes ordered `[batch, *positions, *taps, inputs, multiplier]`, and adds up `axes`."""
        product = prim.widen(prim.transpose(windows, [0, 1, 2, 5, 6, 3, 4])) * prim.widen(other)
        return prim.convert(prim.reduce("add", product, axes), other.element)

    def _forward(self, windows: Windows, x: Value, filter: Value) -> Value:
        result = self._summed(windows.of(prim.expand_dims(x, 4)), filter, [3, 4])
        return prim.reshape(result, [*result.shape[:3], self._channels(filter.shape)])

    def _backward(self, grad_windows: Value, filter: Value) -> Value:
        return self._summed(grad_windows, filter, [3, 4, 6])

    def _correlate(self, windows: Windows, x: Value, grad: Value) -> Value:
        return self._summed(windows.of(prim.expand_dims(x, 4)), prim.expand_dims(grad, 3, 4), [0, 1, 2])
