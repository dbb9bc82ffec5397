"""Undoing a broadcast, as the gradient of every broadcasting op must."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minigraph.framework import Tensor, TensorShape
from minigraph.ir import Element, Shape, Size, Value, prim
from minigraph.ops import arrays, maths
from minigraph.ops.core import INDEX, Deferred, Lowered, op


@dataclass
class BroadcastAxes(Deferred):
    """The axes along which `shape` was broadcast, where only the data tells which they are."""

    shape: Shape
    element: Element

    def read(self) -> Value:
        return prim.convert(prim.nonzero(prim.eq(prim.from_sizes(self.shape), 1)), self.element)

    def sum(self, x: Value) -> Value:
        """The rank cannot depend on data, so the summed axes stay, for the Reshape that follows to drop."""
        # The gradient of a batched product asks about the leading axes only.
        return prim.sum_to(x, (*self.shape, *x.shape[len(self.shape) :]))


def _is_stretched(size: Size, other: Size) -> bool | None:
    if size == 1:
        return True
    # Where the sizes agree there is nothing to sum, so asking whether they are 1 would specialise for nothing.
    if other == 1 or prim.current().decide_equal(size, other):
        return False
    return prim.current().decide_equal(size, 1)


def _stretched_axes(shape: Shape, other: Shape, element: Element) -> Lowered:
    if shape == other:
        return prim.from_sizes([], element)
    rank = max(len(shape), len(other))
    shape, other = ((1,) * (rank - len(side)) + side for side in (shape, other))
    stretched = [*map(_is_stretched, shape, other)]
    if None in stretched:
        return BroadcastAxes(shape, element)
    return prim.from_sizes([axis for axis in range(rank) if stretched[axis]], element)


@op(
    "BroadcastGradientArgs",
    dtypes=INDEX,
    out=["T", "T"],
    ranks={"s0": 1, "s1": 1},
    shape=lambda op: TensorShape([None]),
    differentiable=False,
)
def broadcast_gradient_args(s0: Value, s1: Value) -> list[Lowered]:
    """For each of two shapes, the axes of their broadcast along which it repeats."""
    left, right = tuple(prim.shape_of(s0)), tuple(prim.shape_of(s1))
    prim.broadcast_shapes(left, right)  # Rejects shapes that do not fit.
    return [_stretched_axes(left, right, s0.element), _stretched_axes(right, left, s0.element)]


def _sum_statically(grad: Tensor, own: Sequence[int | None] | None, other: Sequence[int | None] | None) -> Any:
    """None if the static shapes leave open which axes to sum."""
    if other is not None and not other:
        return grad
    if own is not None and not own:
        return maths.reduce_sum(grad)
    if own is None or other is None:
        return None
    leading = list(range(len(other) - len(own)))
    pairs = list(zip(own, ((1,) * len(own) + tuple(other))[-len(own) :]))
    if any(size is None and beside != 1 for size, beside in pairs):
        return None
    inner = [len(leading) + axis for axis, (size, beside) in enumerate(pairs) if size == 1 and beside != 1]
    if not leading and not inner:
        return grad
    summed = maths.reduce_sum(grad, np.array(leading + inner, np.int32), keepdims=bool(inner))
    if None not in own and not grad.is_eager:
        # Even if it changes nothing: second-order optimizers step back over a Reshape and a Sum to find `grad`.
        return arrays.reshape(summed, own)
    return arrays.squeeze(summed, leading) if leading and inner else summed


def unbroadcast(x: Tensor, y: Tensor, grad_x: Tensor | None, grad_y: Tensor | None) -> tuple[Any, Any]:
    """Sums gradients that have the broadcast shape of `x` and `y` back to their shapes. None stays None."""
    if x is y:
        return grad_x, grad_y
    grads = (grad_x, grad_y)
    summed = [
        None if grad is None else _sum_statically(grad, own.shape.sizes, other.shape.sizes)
        for grad, own, other in zip(grads, (x, y), (y, x))
    ]
    if open_sides := [side for side, grad in enumerate(grads) if grad is not None and summed[side] is None]:
        shapes = [arrays.shape(x), arrays.shape(y)]
        axes = broadcast_gradient_args(*shapes)
        for side in open_sides:
            summed[side] = arrays.reshape(maths.reduce_sum(grads[side], axes[side]), shapes[side])
    return summed[0], summed[1]


def sum_like(grad: Tensor, x: Tensor) -> Tensor:
    """Sums a gradient whose shape is a broadcast of the shape of `x` back to that."""
    summed: Tensor = unbroadcast(x, grad, grad, None)[0]
    return summed
