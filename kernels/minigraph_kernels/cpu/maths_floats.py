"""Exact steps on floats, of which the maths functions are built."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cache

from minigraph_kernels.cpu.maths_values import Value

_LOG_2 = Fraction("0.6931471805599453094172321214581765680755")


@cache
def split(number: Fraction, *widths: int) -> tuple[float, ...]:
    """Floats with these numbers of significant bits, whose sum is as close to `number` as can be."""
    pieces = []
    for width in widths:
        unit = Fraction(2) ** (math.frexp(number)[1] - width)
        piece = round(number / unit) * unit
        pieces.append(float(piece))
        number -= piece
    return tuple(pieces)


def log_2_pieces(x: Value) -> tuple[float, ...]:
    """The first is short enough that its product with any exponent is exact."""
    return split(_LOG_2, *x.by_width((12, 24), (36, 53)))


def mantissa_bits(x: Value) -> int:
    return x.by_width(23, 52)


def exponent_bias(x: Value) -> int:
    return x.by_width(127, 1023)


def nearest_integer(x: Value, factor: float, offset: int = 0) -> tuple[Value, Value]:
    """Rounds `x * factor`. Returns that as a float, and integers whose low bits hold it plus `offset`."""
    shifter = 1.5 * 2.0 ** mantissa_bits(x) + offset
    shifted = x.mul_add(factor, shifter)
    return shifted - shifter, shifted.bits()


def nearest_whole(size: Value) -> Value:
    """Rounds a number from 0 to `2^mantissa_bits`. On old processors `llvm.rint` would call the C library."""
    shifter = 2.0 ** mantissa_bits(size)
    return (size + shifter) - shifter


def power_of_two(biased_exponent: Value) -> Value:
    return (biased_exponent << mantissa_bits(biased_exponent)).as_float()


def subtract_multiple(x: Value, count: Value, pieces: tuple[float, ...]) -> Value:
    for piece in pieces:
        x = count.mul_add(-piece, x)
    return x


def exact_sum(large: Value, small: Value) -> tuple[Value, Value]:
    """The rounded sum, and what rounding lost. `large` must be zero or the greater in size."""
    total = large + small
    return total, (large - total) + small


def _halves(x: Value) -> tuple[Value, Value]:
    scaled = x * (x.by_width(2.0**12, 2.0**27) + 1)
    high = scaled - (scaled - x)
    return high, x - high


def exact_product(x: Value, y: Value) -> tuple[Value, Value]:
    """The rounded product, and what rounding lost. That is not finite if a step overflows."""
    product = x * y
    if x.target.has_fma:
        return product, x.mul_add(y, -product)
    (x_high, x_low), (y_high, y_low) = _halves(x), _halves(y)
    return product, x_high * y_high - product + x_high * y_low + x_low * y_high + x_low * y_low
