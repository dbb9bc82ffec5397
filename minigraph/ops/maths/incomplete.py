"""The regularized incomplete gamma and beta functions, by series and continued fractions in float64."""

from __future__ import annotations

import math
from collections.abc import Sequence

from minigraph.framework import Operation, Tensor
from minigraph.ir import Element, Value, prim
from minigraph.ops.core import op
from minigraph.ops.maths.broadcasts import sum_like, unbroadcast
from minigraph.ops.maths.exponentials import exp, xlogy
from minigraph.ops.maths.gamma import digamma_of, lgamma
from minigraph.ops.maths.kinds import FLOAT_BINARY, in_float64

_PRECISION = 1e-15
_MOST_TERMS = 100_000
"""The terms needed grow as the root of the parameters."""

_Step = tuple[Value, Sequence[Value]]


def _start() -> tuple[Value, Value]:
    """The number of the first term, and a flag that enters the loop."""
    return prim.constant(1, Element.F64), prim.constant(True, Element.BOOL)


def _lower_series(a: Value, x: Value) -> tuple[Value, Value]:
    """The sum of `x**n / (a (a + 1) ... (a + n))`, and the derivative of its logarithm by `a`."""

    def step(n: Value, term: Value, slope: Value, total: Value, total_slope: Value) -> _Step:
        term = term * x / (a + n)
        slope = (slope * x - term) / (a + n)
        goes_on = (term > _PRECISION * total) & (n < _MOST_TERMS)
        return goes_on, [n + 1, term, slope, total + term, total_slope + slope]

    first, enters = _start()
    *_, total, total_slope = prim.repeat(step, [first, *[1 / a, -1 / (a * a)] * 2], enters)
    return total, total_slope / total


def _upper_fraction(a: Value, x: Value) -> tuple[Value, Value]:
    """Legendre's fraction by Lentz's method, and the derivative of its logarithm by `a`."""

    def step(n: Value, up: Value, up_slope: Value, down: Value, down_slope: Value, value: Value, slope: Value) -> _Step:
        def advance(ratio: Value, ratio_slope: Value) -> tuple[Value, Value]:
            numerator = n * (a - n)
            inverse = 1 / (x + 1 - a + 2 * n + numerator * ratio)
            return inverse, (1 - n * ratio - numerator * ratio_slope) * inverse * inverse

        (up, up_slope), (down, down_slope) = advance(up, up_slope), advance(down, down_slope)
        factor, change = down / up, down_slope / down - up_slope / up
        goes_on = (abs(factor - 1) + abs(change) > _PRECISION) & (n < _MOST_TERMS)
        return goes_on, [n + 1, up, up_slope, down, down_slope, value * factor, slope + change]

    first, enters = _start()
    zeros, inverse = prim.zeros(a.shape, a.element), 1 / (x + 1 - a)
    *_, value, slope = prim.repeat(step, [first, zeros, zeros, inverse, inverse * inverse, inverse, inverse], enters)
    return value, slope


def _incomplete_gamma(a: Value, x: Value) -> tuple[Value, Value, Value]:
    """The lower function, the upper one, and the derivative of the lower one by `a`."""
    a, x = prim.broadcast(a, x)
    is_valid, is_inside, is_low = (a > 0) & (x >= 0), (x > 0) & (x < math.inf), x < a + 1
    # Each method sees only arguments on which it converges quickly.
    by_series, by_fraction = is_valid & is_low, is_valid & is_inside & ~is_low
    series = _lower_series(prim.select(by_series, a, 1), prim.select(by_series, x, 0))
    fraction = _upper_fraction(prim.select(by_fraction, a, 1), prim.select(by_fraction, x, 1e6))
    value, slope = (prim.select(is_low, *pair) for pair in zip(series, fraction))
    tail = prim.select(is_inside, value * prim.exp(a * prim.log(x) - x - prim.lgamma(a)), 0)
    tail_slope = prim.select(is_inside, tail * (slope + prim.log(x) - digamma_of(a)), 0)
    lower, upper, lower_slope = (
        prim.select(is_valid, prim.select(is_low, *pair), math.nan)
        for pair in ((tail, 1 - tail), (1 - tail, tail), (tail_slope, -tail_slope))
    )
    return lower, upper, lower_slope


@op("Igamma", **FLOAT_BINARY)
def igamma(a: Value, x: Value) -> Value:
    """The lower regularized incomplete gamma function."""
    return in_float64(lambda a, x: _incomplete_gamma(a, x)[0], a, x)


@op("Igammac", **FLOAT_BINARY)
def igammac(a: Value, x: Value) -> Value:
    """The upper regularized incomplete gamma function, which is `1 - igamma(a, x)`."""
    return in_float64(lambda a, x: _incomplete_gamma(a, x)[1], a, x)


@op("IgammaGradA", **FLOAT_BINARY)
def igamma_grad_a(a: Value, x: Value) -> Value:
    return in_float64(lambda a, x: _incomplete_gamma(a, x)[2], a, x)


@igamma.gradient
@igammac.gradient
def _igamma_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, Tensor]:
    a, x = op.inputs
    grad = grad if op.type == "Igamma" else -grad
    return unbroadcast(a, x, grad * igamma_grad_a(a, x), grad * exp(xlogy(a - 1, x) - x - lgamma(a)))


def _beta_fraction(a: Value, b: Value, x: Value) -> Value:
    def step(n: Value, up: Value, down: Value, value: Value) -> _Step:
        even = n * (b - n) * x / ((a + 2 * n - 1) * (a + 2 * n))
        odd = -(a + n) * (a + b + n) * x / ((a + 2 * n) * (a + 2 * n + 1))
        before = value
        for numerator in (even, odd):
            up, down = 1 + numerator / up, 1 / (1 + numerator * down)
            value = value * up * down
        return (abs(value / before - 1) > _PRECISION) & (n < _MOST_TERMS), [n + 1, up, down, value]

    first, enters = _start()
    down = 1 / (1 - (a + b) * x / (a + 1))
    return prim.repeat(step, [first, prim.full(x.shape, 1, x.element), down, down], enters)[-1]


def _incomplete_beta(a: Value, b: Value, x: Value) -> Value:
    a, b, x = prim.broadcast(a, b, x)
    is_valid = (a > 0) & (b > 0) & (x >= 0) & (x <= 1)
    scale = prim.exp(a * prim.log(x) + b * prim.log1p(-x) + prim.lgamma(a + b) - prim.lgamma(a) - prim.lgamma(b))
    # The fraction converges quickly below the mean, and the function is symmetric.
    is_low = x < (a + 1) / (a + b + 2)
    a, b, x = (prim.select(is_low, *pair) for pair in ((a, b), (b, a), (x, 1 - x)))
    tail = scale * _beta_fraction(a, b, prim.select(is_valid, x, 0)) / a
    return prim.select(is_valid, prim.select(is_low, tail, 1 - tail), math.nan)


@op("Betainc", **FLOAT_BINARY)
def betainc(a: Value, b: Value, x: Value) -> Value:
    """The regularized incomplete beta function. Only `x` has a gradient."""
    return in_float64(_incomplete_beta, a, b, x)


@betainc.gradient
def _betainc_gradient(op: Operation, grad: Tensor) -> tuple[None, None, Tensor]:
    a, b, x = op.inputs
    density = exp(xlogy(a - 1, x) + xlogy(b - 1, 1 - x) + lgamma(a + b) - lgamma(a) - lgamma(b))
    return None, None, sum_like(grad * density, x)
