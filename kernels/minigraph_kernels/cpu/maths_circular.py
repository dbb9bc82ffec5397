"""The trigonometric functions and their inverses."""

from __future__ import annotations

import math
from fractions import Fraction

from minigraph_kernels.cpu import maths_coefficients as fits
from minigraph_kernels.cpu.maths_floats import nearest_integer, split, subtract_multiple
from minigraph_kernels.cpu.maths_values import Value, patch_with_libm

_HALF_PI = Fraction("1.57079632679489661923132169163975144209858469968755291048747229615")


def _circular(x: Value, name: str) -> Value:
    # The products with the leading pieces of pi / 2 must be exact, which takes short pieces if they are rounded.
    widths: tuple[int, ...]
    if x.target.has_fma:
        limit, widths = x.by_width((2.0**16, (24, 24, 24)), (2.0**30, (53, 53, 53)))
    else:
        limit, widths = x.by_width((2.0**11, (12, 12, 12, 24)), (2.0**20, (33, 33, 33, 53)))
    size = abs(x)
    n, quadrant = nearest_integer(size, 2 / math.pi, offset=1 if name == "cos" else 0)
    r = subtract_multiple(size, n, split(_HALF_PI, *widths))
    square = r * r
    sine = r.odd_polynomial(square, x.by_width(fits.SIN_32, fits.SIN_64))
    cosine = square.polynomial(x.by_width(fits.COS_32, fits.COS_64))
    top_bit = x.by_width(31, 63)
    is_odd = quadrant << top_bit < 0
    result = is_odd.choose(cosine, sine)
    if name == "tan":
        result, sign = result / is_odd.choose(sine, cosine), quadrant << top_bit
    else:
        sign = quadrant << top_bit - 1
    if name != "cos":
        sign ^= x.bits()
    return patch_with_libm((result.bits() ^ sign & 1 << top_bit).as_float(), size > limit, name, x)


def sin(x: Value) -> Value:
    """Within 2.5 ulp (1.5 with fused multiply-add). Huge arguments go to the C library."""
    return _circular(x, "sin")


def cos(x: Value) -> Value:
    """Within 2.5 ulp (1.5 with fused multiply-add). Huge arguments go to the C library."""
    return _circular(x, "cos")


def tan(x: Value) -> Value:
    """Within 4.5 ulp. Huge arguments go to the C library."""
    return _circular(x, "tan")


def _add_right_angles(angle: Value, count: Value) -> Value:
    """For a count of 0, 1 or 2."""
    high, low = split(_HALF_PI, *angle.by_width((24, 24), (53, 53)))
    return count.mul_add(high, count.mul_add(low, angle))


def _atan_up_to_one(ratio: Value) -> Value:
    return ratio.odd_polynomial(ratio * ratio, ratio.by_width(fits.ATAN_32, fits.ATAN_64))


def atan(x: Value) -> Value:
    """Within 2 ulp."""
    size = abs(x)
    is_steep = size > 1
    angle = _atan_up_to_one(is_steep.choose(-1 / size, size))
    return _add_right_angles(angle, is_steep.choose(x.constant(1), 0)).intrinsic("copysign", x)


def atan2(y: Value, x: Value) -> Value:
    """Within 2 ulp."""
    rise, run = abs(y), abs(x)
    is_steep, is_backward = rise > run, x.bits() < 0
    ratio = is_steep.choose(run, rise) / is_steep.choose(rise, run)
    # Two zeros, and two infinities, have an angle though they have no ratio.
    ratio = rise.equals(run).choose(run.equals(0).choose(0, x.constant(1)), ratio)
    angle = _atan_up_to_one((is_steep ^ is_backward).choose(-ratio, ratio))
    count = is_steep.choose(1, is_backward.choose(x.constant(2), 0))
    return _add_right_angles(angle, count).intrinsic("copysign", y)


def _asin_parts(x: Value) -> tuple[Value, Value]:
    """Whether `abs(x)` is over 1/2; and its acos if so, or else its asin."""
    size = abs(x)
    is_large = size > 0.5
    square = is_large.choose(size.mul_add(-0.5, 0.5), x * x)
    sine = is_large.choose(square.intrinsic("sqrt"), size)
    angle = sine.odd_polynomial(square, x.by_width(fits.ASIN_32, fits.ASIN_64))
    return is_large, is_large.choose(angle + angle, angle)


def asin(x: Value) -> Value:
    """Within 2.5 ulp."""
    is_large, angle = _asin_parts(x)
    return is_large.choose(_add_right_angles(-angle, x.constant(1)), angle).intrinsic("copysign", x)


def acos(x: Value) -> Value:
    """Within 1.3 ulp."""
    is_large, angle = _asin_parts(x)
    is_negative = x < 0
    count = is_large.choose(is_negative.choose(x.constant(2), 0), 1)
    return _add_right_angles((is_large ^ is_negative).choose(angle, -angle), count)
