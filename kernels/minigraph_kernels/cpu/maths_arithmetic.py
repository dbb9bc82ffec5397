"""Powers and remainders."""

from __future__ import annotations

import math
from fractions import Fraction

from minigraph_kernels.cpu import maths_coefficients as fits
from minigraph_kernels.cpu.maths_exponential import scale_by_power_of_two
from minigraph_kernels.cpu.maths_floats import (
    exact_product,
    exact_sum,
    exponent_bias,
    log_2_pieces,
    mantissa_bits,
    nearest_integer,
    nearest_whole,
    power_of_two,
    split,
)
from minigraph_kernels.cpu.maths_logarithmic import log_or_special, log_parts
from minigraph_kernels.cpu.maths_values import Value, call_libm, patch_with_libm


def _power_of_size_32(size: Value, y: Value) -> Value:
    """Computes in float64."""
    m, n = log_parts(size)
    m, n, wide_y = (value.convert("fpext", "double") for value in (m, log_or_special(size, n), y))
    s = m / (m + 2)
    log2_result = (s.mul_add((s * s).polynomial(fits.POW_LOG2), n) * wide_y).at_least(-200).at_most(200)
    whole, exponent = nearest_integer(log2_result, 1, exponent_bias(s))
    return ((log2_result - whole).polynomial(fits.POW_EXP2) * power_of_two(exponent)).convert("fptrunc", "float")


def _long_log(x: Value) -> tuple[Value, Value]:
    """The logarithm of a positive normal float64, as a large and a small term that hold about 64 bits."""
    m, n = log_parts(x)
    # log(1 + m) = 2 * s + s^3 * (2/3 + ...), where s = m / (2 + m). Each `_low` is what its namesake lacks.
    divisor, divisor_low = exact_sum(x.constant(2), m)
    inverse = 1 / divisor
    s = m * inverse
    s_low = (-s).mul_add(divisor_low, (-s).mul_add(divisor, m)) * inverse
    square, square_low = exact_product(s, s)
    cube, cube_low = exact_product(square, s)
    two_thirds, two_thirds_low = split(Fraction(2, 3), 53, 53)
    series, series_low = exact_sum(x.constant(two_thirds), square * square.polynomial(fits.POW_LOG_64))
    tail, low = exact_product(cube, series)
    low = cube.mul_add(series_low + two_thirds_low, square_low.mul_add(s, cube_low).mul_add(series, low))
    low = s_low.mul_add(square.polynomial((2, 2, 2)), low)

    log_2, log_2_low = log_2_pieces(x)
    head, head_low = exact_sum(n * log_2, s + s)
    total, total_low = exact_sum(head, tail)
    return total, n.mul_add(log_2_low, head_low + total_low + low)


def _power_of_size_64(size: Value, y: Value) -> Value:
    """Computes in pairs of float64, since the exponential magnifies an error in its argument up to 710 times."""
    logarithm, logarithm_low = _long_log(size)
    product, low = exact_product(log_or_special(size, logarithm), y)
    low = (abs(product) < 710).choose(y.mul_add(logarithm_low, low), 0)
    product = product.at_least(-710).at_most(710)
    n, exponent = nearest_integer(product, 1 / math.log(2), 2 * exponent_bias(y))
    log_2, log_2_low = log_2_pieces(y)
    # Where the first term is the smaller, both are so small that what the sum loses does not count.
    r, r_low = exact_sum(n.mul_add(-log_2, product), n.mul_add(-log_2_low, low))
    # Only the last addition rounds by much, so a power that float64 can hold comes out exact.
    head, head_low = exact_sum(y.constant(1), r)
    tail = (r * r).mul_add(r.polynomial(fits.EXPM1_64), r_low.mul_add(head, head_low))
    return scale_by_power_of_two(head + tail, exponent)


def _parity(y: Value) -> tuple[Value, Value]:
    """Whether y is whole or infinite; and integers whose top bit says whether such a y is odd."""
    if y.reg.scalar == "double":
        # Few processors convert vectors of 64-bit integers.
        half = y * 0.5
        return y.intrinsic("rint").equals(y), half.intrinsic("rint").equals(half).choose(0, y.bits().constant(-1 << 63))
    # Every float32 from 2^24 on is an even integer, and the bound keeps the conversion defined.
    bounded = (abs(y) < 2.0**24).choose(y, 0)
    integer = bounded.convert("fptosi", "i32")
    return integer.convert("sitofp", "float").equals(bounded), integer << 31


def power(x: Value, y: Value) -> Value:
    """Within 0.6 ulp in float32 and 0.8 ulp in float64.

    Without fused multiply-add, float64 goes to the C library, which is then faster.
    """
    if x.reg.scalar == "double" and not x.target.has_fma:
        return call_libm("pow", x, y)
    size = abs(x)
    result = x.by_width(_power_of_size_32, _power_of_size_64)(size, y)
    # These cases are 1 in C, even where the product of y and the logarithm is NaN.
    result = (size.equals(1) & (x.equals(1) | y.compare("ord", y)) | y.equals(0)).choose(1, result)
    is_whole, odd_bit = _parity(y)
    signed = (result.bits() ^ x.bits() & odd_bit).as_float()
    return is_whole.choose(signed, ((x < 0) & (x > -math.inf)).choose(math.nan, result))


def remainder(x: Value, y: Value) -> Value:
    """C's `fmod`, which is exact. Huge quotients, tiny divisors and what is not finite go to the C library."""
    size, divisor = abs(x), abs(y)
    quotient = size / divisor
    count = nearest_whole(quotient)
    # The count is the right one or one more. Either way the difference is a float, so nothing is rounded.
    if x.target.has_fma:
        rest = (-count).mul_add(divisor, size)
    else:
        product, low = exact_product(count, divisor)
        rest = size - product - low
    # Under a smaller divisor, a negative difference could be flushed to zero.
    least_divisor = 2.0 ** (mantissa_bits(x) + 2 - exponent_bias(x))
    is_exact = (quotient < 2.0 ** mantissa_bits(x)) & (divisor > least_divisor) & (abs(rest) < divisor)
    result = (rest < 0).choose(rest + divisor, rest).intrinsic("copysign", x)
    return patch_with_libm(result, is_exact ^ 1, "fmod", x, y)
