"""The logarithm of the gamma function, its derivatives, and the zeta function that gives them."""

from __future__ import annotations

import math
from typing import Any

from minigraph.framework import Operation, Tensor, convert_to_tensor, name_scope
from minigraph.ir import Value, prim
from minigraph.ops.core import op
from minigraph.ops.maths.broadcasts import unbroadcast
from minigraph.ops.maths.kinds import FLOAT_BINARY, FLOAT_UNARY, in_float64
from minigraph.ops.maths.statistics import reduce_sum

_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510)
"""B2, B4 and so on."""
_SHIFT = 12
"""The asymptotic series reach float64 precision this far from zero, so the terms before are added one by one."""


def _first_terms(x: Value) -> Value:
    """`x`, `x + 1` and so on, along a new last axis."""
    return prim.expand_dims(x, x.rank) + prim.iota([_SHIFT], 0, x.element)


def _is_whole(x: Value) -> Value:
    return prim.eq(x, prim.floor(x))


def digamma_of(x: Value) -> Value:
    is_reflected = x <= 0
    positive = prim.select(is_reflected, 1 - x, x)
    far = positive + _SHIFT
    inverse_square = 1 / (far * far)
    series = prim.zeros((), x.element)
    for k in range(len(_BERNOULLI), 0, -1):
        series = (series + _BERNOULLI[k - 1] / (2 * k)) * inverse_square
    # Written out, the first terms fuse with the rest into one loop. The smallest come first.
    for k in reversed(range(_SHIFT)):
        series = series + 1 / (positive + k)
    result = prim.log(far) - 0.5 / far - series
    reflected = result - math.pi / prim.tan(math.pi * (x - prim.round(x)))
    return prim.select(is_reflected, prim.select(_is_whole(x), math.inf, reflected), result)


def _zeta_of_positive(x: Value, q: Value) -> Value:
    """By the Euler-Maclaurin formula."""
    far = q + _SHIFT
    power = prim.pow(far, -x)
    total = prim.reduce("add", prim.pow(_first_terms(q), -prim.expand_dims(x, x.rank)), [x.rank])
    total = total + prim.pow(far, 1 - x) / (x - 1) + 0.5 * power
    derivative = power * x / far
    for k, bernoulli in enumerate(_BERNOULLI, 1):
        total = total + derivative * (bernoulli / math.factorial(2 * k))
        derivative = derivative * (x + (2 * k - 1)) / far * (x + 2 * k) / far
    return total


def _alternating(n: Value) -> Value:
    return 1 - 2 * abs(prim.rem(n, 2))


def _zeta(x: Value, q: Value) -> Value:
    x, q = prim.broadcast(x, q)
    # The terms of a negative `q` that lie below zero mirror a stretch of another series.
    fraction = q - prim.floor(q)
    starts = prim.stack([prim.select(q > 0, q, fraction), 1 - fraction, 1 + abs(q)], 0)
    sums = _zeta_of_positive(prim.broadcast_to(x, starts.shape), starts)
    above, mirrored, beyond = (prim.take(sums, 0, i) for i in range(3))
    negative = prim.select(_is_whole(x), above + _alternating(x) * (mirrored - beyond), math.nan)
    result = prim.select(q > 0, above, prim.select(_is_whole(q), math.inf, negative))
    return prim.select(prim.eq(x, 1), math.inf, prim.select(x > 1, result, math.nan))


def _polygamma(order: Value, x: Value) -> Value:
    higher = -_alternating(order) * prim.exp(prim.lgamma(order + 1)) * _zeta(order + 1, x)
    result = prim.select(prim.eq(order, 0), digamma_of(x), higher)
    return prim.select(_is_whole(order) & (order >= 0), result, math.nan)


@op("Lgamma", **FLOAT_UNARY)
def lgamma(x: Value) -> Value:
    """The logarithm of the absolute value of the gamma function."""
    return prim.lgamma(x)


@lgamma.gradient
def _lgamma_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad * digamma(op.inputs[0])


@op("Digamma", **FLOAT_UNARY)
def digamma(x: Value) -> Value:
    """The derivative of `lgamma`."""
    return in_float64(digamma_of, x)


@digamma.gradient
def _digamma_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad * polygamma(1, op.inputs[0])


@op("Polygamma", **FLOAT_BINARY)
def polygamma(a: Value, x: Value) -> Value:
    """Derivative number `a` of `digamma`."""
    return in_float64(_polygamma, a, x)


@polygamma.gradient
def _polygamma_gradient(op: Operation, grad: Tensor) -> tuple[None, Tensor]:
    a, x = op.inputs
    return unbroadcast(a, x, None, grad * polygamma(a + 1, x))


@op("Zeta", **FLOAT_BINARY)
def zeta(x: Value, q: Value) -> Value:
    """Hurwitz's zeta function: the sum of `(q + n) ** -x` over all `n` from 0."""
    return in_float64(_zeta, x, q)


@zeta.gradient
def _zeta_gradient(op: Operation, grad: Tensor) -> tuple[None, Tensor]:
    x, q = op.inputs
    return unbroadcast(x, q, None, grad * -x * zeta(x + 1, q))


def lbeta(x: Any, name: str | None = None) -> Tensor:
    """The logarithm of the absolute value of the beta function of the numbers along the last axis."""
    with name_scope(name, "lbeta", [x]):
        x = convert_to_tensor(x, name="x")
        return reduce_sum(lgamma(x), -1) - lgamma(reduce_sum(x, -1))
