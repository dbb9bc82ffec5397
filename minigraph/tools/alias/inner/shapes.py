"""Short ways to write shapes."""

from __future__ import annotations

from typing import Any

from minigraph.framework import Dimension, Tensor, TensorShape
from minigraph.ops import arrays, maths
from minigraph.ops.core.shape_rules import broadcast_static
from minigraph.ops.core.static import constant_shape, constant_value
from minigraph.ops.random.initializers import fans

__all__ = ["as_dimension", "matrix", "scalar", "vector"]


def as_dimension(value: Any) -> Dimension:
    return value if isinstance(value, Dimension) else Dimension(value)


def scalar() -> TensorShape:
    return TensorShape([])


def vector(length: Any) -> TensorShape:
    return TensorShape([length])


def matrix(rows: Any, cols: Any) -> TensorShape:
    return TensorShape([rows, cols])


def constant_value_as_shape(tensor: Tensor) -> TensorShape:
    """What is known of the shape that a vector spells. The scalar -1 stands for an unknown rank."""
    if tensor.shape.rank != 0:
        return constant_shape(tensor)
    if constant_value(tensor) != -1:
        raise ValueError(f"Received a scalar as shape, which must be known to be -1: {tensor}")
    return TensorShape(None)


def compute_fans(shape: Any) -> tuple[float, float]:
    """How many inputs and outputs a unit has in weights of this shape."""
    found = fans([*map(int, shape)])
    return found["fan_in"], found["fan_out"]


def broadcast_shape(shape_x: Any, shape_y: Any) -> TensorShape:
    try:
        return broadcast_static(TensorShape(shape_x), TensorShape(shape_y))
    except ValueError:
        raise ValueError(f"Incompatible shapes for broadcasting: {shape_x} and {shape_y}") from None


def is_broadcast_compatible(shape_x: TensorShape, shape_y: TensorShape) -> bool:
    try:
        return broadcast_shape(shape_x, shape_y).rank is not None
    except ValueError:
        return False


def reduced_shape(input_shape: Any, axes: Any) -> Any:
    """The shape, as a tensor, that a reduction over `axes` with `keepdims` leaves."""
    sizes = maths.cast(input_shape, "int32")
    rank = arrays.size(sizes)
    reduced = arrays.reshape(maths.cast(axes, "int32"), [-1, 1]) % rank
    return arrays.where(maths.reduce_any(maths.equal(reduced, maths.range(rank)), 0), arrays.ones_like(sizes), sizes)
