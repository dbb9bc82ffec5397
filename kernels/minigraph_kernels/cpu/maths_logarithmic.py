"""The logarithm, and the functions that are made of it."""

from __future__ import annotations

import math

from minigraph_kernels.cpu import maths_coefficients as fits
from minigraph_kernels.cpu.maths_floats import exponent_bias, log_2_pieces, mantissa_bits
from minigraph_kernels.cpu.maths_values import Value

_HUGE = 2.0**60
"""From here on, asinh(x) and acosh(x) round as log(2 * x) does. Its square is still a float32."""


def log_parts(x: Value) -> tuple[Value, Value]:
    """Writes a positive normal x as `(1 + m) * 2^n`, with `1 + m` between sqrt(1/2) and sqrt(2). Returns m and n."""
    width, bias = mantissa_bits(x), exponent_bias(x)
    root_half = x.by_width(0x3F3504F3, 0x3FE6A09E667F3BCD)
    shifted = x.bits() + ((bias << width) - root_half)
    m = ((shifted & (1 << width) - 1) + root_half).as_float() - 1
    # The exponent becomes the low bits of a float, since few processors convert vectors of 64-bit integers.
    n = (shifted >> width | bias + width << width).as_float() - (2.0**width + bias)
    return m, n


def log_or_special(x: Value, logarithm: Value) -> Value:
    """Puts right the lanes where x is not positive and normal."""
    is_zero = abs(x) < 2.0 ** (1 - exponent_bias(x))
    return is_zero.choose(-math.inf, (x < 0).choose(math.nan, (x < math.inf).choose(logarithm, x)))


def log_terms(x: Value, correction: Value | None = None) -> tuple[Value, Value]:
    """For a positive normal x, `log(x) + correction` is `n * log_2_pieces(x)[0] + rest`. Returns n and the rest."""
    m, n = log_parts(x)
    low = log_2_pieces(x)[1]
    rest = n * low if correction is None else n.mul_add(low, correction)
    if x.reg.scalar == "float":
        rest = (m * m).mul_add(m.polynomial(fits.LOG_32), rest)
    else:
        s = m / (m + 2)
        square = s * s
        rest = s.mul_add(square.mul_add(square.polynomial(fits.LOG_64), -m), rest)
    return n, m + rest


def _log(x: Value, correction: Value | None = None) -> Value:
    n, rest = log_terms(x, correction)
    return log_or_special(x, n.mul_add(log_2_pieces(x)[0], rest))


def log(x: Value) -> Value:
    """Within 1 ulp."""
    return _log(x)


def log1p(x: Value) -> Value:
    """Within 1 ulp."""
    rounded = x + 1
    return rounded.equals(1).choose(x, _log(rounded, (x - (rounded - 1)) / rounded))


def _log1p_or_log_of_twice(excess: Value, x: Value) -> Value:
    is_huge = x > _HUGE
    return log1p(is_huge.choose(x, excess)) + is_huge.choose(x.constant(math.log(2)), 0)


def asinh(x: Value) -> Value:
    """Within 2 ulp."""
    size, square = abs(x), x * x
    excess = size + square / ((square + 1).intrinsic("sqrt") + 1)
    return _log1p_or_log_of_twice(excess, size).intrinsic("copysign", x)


def acosh(x: Value) -> Value:
    """Within 2.3 ulp."""
    above = x - 1
    excess = above + above.mul_add(above, above + above).intrinsic("sqrt")
    return (x < 1).choose(math.nan, _log1p_or_log_of_twice(excess, x))


def atanh(x: Value) -> Value:
    """Within 2.3 ulp."""
    size = abs(x)
    return (log1p((size + size) / (1 - size)) * 0.5).intrinsic("copysign", x)
