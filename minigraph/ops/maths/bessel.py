"""The modified Bessel functions of the first kind, of orders 0 and 1."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from minigraph.framework import Operation, Tensor, convert_to_tensor, name_scope
from minigraph.ir import Value, prim
from minigraph.ops import arrays
from minigraph.ops.core import op
from minigraph.ops.maths.arithmetic import sign
from minigraph.ops.maths.comparisons import equal
from minigraph.ops.maths.exponentials import exp
from minigraph.ops.maths.kinds import FLOAT_UNARY, in_float64

# Below `_FAR`, the midpoint rule on a periodic integrand reaches float64 precision; above, the asymptotic series does.
_FAR = 25
_ANGLES = (np.arange(24) + 0.5) * (math.pi / 24)
_TERMS = 18


def _scaled(order: int, x: Value) -> Value:
    size = abs(x)
    samples = prim.exp(prim.expand_dims(size, x.rank) * prim.constant(np.cos(_ANGLES) - 1))
    near = prim.reduce("add", samples * prim.constant(np.sin(_ANGLES) ** (2 * order) / len(_ANGLES)), [x.rank])
    series = prim.constant(1, x.element)
    for k in range(_TERMS, 0, -1):
        series = 1 + series * (((2 * k - 1) ** 2 - 4 * order) / (8 * k)) / size
    far = series / prim.sqrt(2 * math.pi * size)
    if order == 1:
        near, far = near * x, prim.select(x < 0, -far, far)
    return prim.select(size < _FAR, near, far)


@op("BesselI0e", **FLOAT_UNARY)
def bessel_i0e(x: Value) -> Value:
    """Computes `exp(-abs(x)) * bessel_i0(x)` without overflow."""
    return in_float64(lambda x: _scaled(0, x), x)


@bessel_i0e.gradient
def _bessel_i0e_gradient(op: Operation, grad: Tensor) -> Tensor:
    x = op.inputs[0]
    return grad * (bessel_i1e(x) - sign(x) * op.outputs[0])


@op("BesselI1e", **FLOAT_UNARY)
def bessel_i1e(x: Value) -> Value:
    """Computes `exp(-abs(x)) * bessel_i1(x)` without overflow."""
    return in_float64(lambda x: _scaled(1, x), x)


@bessel_i1e.gradient
def _bessel_i1e_gradient(op: Operation, grad: Tensor) -> Tensor:
    x, y = op.inputs[0], op.outputs[0]
    is_zero = equal(x, 0)
    ratio = arrays.where_v2(is_zero, 0.5, y / arrays.where_v2(is_zero, 1, x))
    return grad * (bessel_i0e(x) - sign(x) * y - ratio)


def bessel_i0(x: Any, name: str | None = None) -> Tensor:
    """The function of order 0."""
    with name_scope(name, "bessel_i0", [x]):
        x = convert_to_tensor(x, name="x")
        return bessel_i0e(x) * exp(abs(x))


def bessel_i1(x: Any, name: str | None = None) -> Tensor:
    """The function of order 1."""
    with name_scope(name, "bessel_i1", [x]):
        x = convert_to_tensor(x, name="x")
        return bessel_i1e(x) * exp(abs(x))
