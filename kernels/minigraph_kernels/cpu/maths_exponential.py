"""The exponential, and the functions that are made of it."""

from __future__ import annotations

import math

from minigraph_kernels.cpu import maths_coefficients as fits
from minigraph_kernels.cpu.maths_floats import (
    exponent_bias,
    log_2_pieces,
    nearest_integer,
    power_of_two,
    subtract_multiple,
)
from minigraph_kernels.cpu.maths_values import Value


def _exp_parts(x: Value, offset: int, correction: Value | None = None) -> tuple[Value, Value]:
    """Writes exp(x + correction) as `exp(r) * 2^n`. Returns exp(r), and integers whose low bits hold `n + offset`."""
    n, exponent = nearest_integer(x, 1 / math.log(2), offset)
    r = subtract_multiple(x, n, log_2_pieces(x))
    if correction is not None:
        r += correction
    return r.polynomial((*x.by_width(fits.EXP_32, fits.EXP_64), 1, 1)), exponent


def exp_of_negative(x: Value, correction: Value | None = None) -> Value:
    """For x from 0 down to where 2^n, whose exponent field is then zero, reads as zero."""
    mantissa, exponent = _exp_parts(x, exponent_bias(x), correction)
    return mantissa * power_of_two(exponent)


def scale_by_power_of_two(mantissa: Value, exponent: Value) -> Value:
    """`mantissa * 2^n`, where the low bits of `exponent` hold n plus twice the bias."""
    # Near the largest result 2^n itself overflows, so it comes in two factors.
    half = exponent >> 1
    return mantissa * power_of_two(half) * power_of_two(exponent - half)


def exp(x: Value) -> Value:
    """Within 1.3 ulp."""
    limit = x.by_width(89, 710)
    return scale_by_power_of_two(*_exp_parts(x.at_least(-limit).at_most(limit), 2 * exponent_bias(x)))


def _expm1_parts(x: Value, offset: int) -> tuple[Value, Value]:
    """Writes exp(x) as `exp(r) * 2^n`. Returns `exp(r) - 1` and `2^(n + offset)`."""
    n, exponent = nearest_integer(x, 1 / math.log(2), exponent_bias(x) + offset)
    r = subtract_multiple(x, n, log_2_pieces(x))
    return (r * r).mul_add(r.polynomial(x.by_width(fits.EXPM1_32, fits.EXPM1_64)), r), power_of_two(exponent)


def expm1(x: Value) -> Value:
    """Within 1.5 ulp in float32 and 2 ulp in float64."""
    # Half the result is computed, since near the largest one 2^n itself overflows.
    small, half_scale = _expm1_parts(x.at_least(-40).at_most(x.by_width(89, 710)), -1)
    half = small.mul_add(half_scale, half_scale - 0.5)
    return (abs(x) < 2.0**-60).choose(x, half + half)


def logistic(x: Value) -> Value:
    """Within 2.5 ulp."""
    small = exp_of_negative((-abs(x)).at_least(x.by_width(-88, -709)))
    return (x < 0).choose(small, 1) / (small + 1)


def _hyperbolic_size(x: Value) -> Value:
    """`abs(x)`, cut off just past where sinh and cosh overflow. There a quarter of exp is still finite."""
    return abs(x).at_most(x.by_width(89.5, 710.6))


def sinh(x: Value) -> Value:
    """Within 2.6 ulp."""
    small, quarter_scale = _expm1_parts(_hyperbolic_size(x), -2)
    quarter = small.mul_add(quarter_scale, quarter_scale - 0.25)
    # With e = expm1(x), sinh(x) is (e + e / (e + 1)) / 2, in which nothing cancels.
    size = (quarter / (quarter + 0.25)).mul_add(0.5, quarter + quarter)
    return (abs(x) < 2.0**-60).choose(x, size.intrinsic("copysign", x))


def cosh(x: Value) -> Value:
    """Within 1.7 ulp."""
    mantissa, exponent = _exp_parts(_hyperbolic_size(x), exponent_bias(x) - 2)
    half = (mantissa + mantissa) * power_of_two(exponent)
    return half + 0.25 / half


def tanh(x: Value) -> Value:
    """Within 6.3 ulp (5.5 with fused multiply-add) in float32, where speed comes first, and 2.6 ulp in float64.

    Never outside [-1, 1].
    """
    if x.reg.scalar == "float":
        x = x.at_least(-9).at_most(9)
        square = x * x
        ratio = x * square.polynomial(fits.TANH_NUMERATOR_32) / square.polynomial(fits.TANH_DENOMINATOR_32)
        return ratio.at_least(-1).at_most(1)
    small, scale = _expm1_parts(abs(x).at_most(20) * 2, 0)
    grown = small.mul_add(scale, scale - 1)
    return (grown / (grown + 2)).intrinsic("copysign", x)
