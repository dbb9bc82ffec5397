"""Vectorised elementary functions of float32 and float64, for threads that flush denormals.

The error bounds are the worst seen, rounded up, with and without fused multiply-add: on seeded samples of each type
and, for functions of one operand, on every 257th float32. Infinities, NaN and signed zeros behave as in C.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache

from minigraph_kernels.cpu import maths_coefficients as fits
from minigraph_kernels.cpu.maths_values import Value, call_libm

_LOG_2 = Fraction("0.6931471805599453094172321214581765680755")
_HALF_PI = Fraction("1.57079632679489661923132169163975144209858469968755291048747229615")


@cache
def _split(number: Fraction, *widths: int) -> tuple[float, ...]:
    """Floats with these numbers of significant bits, whose sum is as close to `number` as can be."""
    pieces = []
    for width in widths:
        unit = Fraction(2) ** (math.frexp(number)[1] - width)
        piece = round(number / unit) * unit
        pieces.append(float(piece))
        number -= piece
    return tuple(pieces)


def _log_2_pieces(x: Value) -> tuple[float, ...]:
    """The first is short enough that its product with any exponent is exact."""
    return _split(_LOG_2, *x.by_width((12, 24), (36, 53)))


def _mantissa_bits(x: Value) -> int:
    return x.by_width(23, 52)


def _exponent_bias(x: Value) -> int:
    return x.by_width(127, 1023)


def _nearest_integer(x: Value, factor: float, offset: int = 0) -> tuple[Value, Value]:
    """Rounds `x * factor`. Returns that as a float, and integers whose low bits hold it plus `offset`."""
    shifter = 1.5 * 2.0 ** _mantissa_bits(x) + offset
    shifted = x.mul_add(factor, shifter)
    return shifted - shifter, shifted.bits()


def _power_of_two(biased_exponent: Value) -> Value:
    return (biased_exponent << _mantissa_bits(biased_exponent)).as_float()


def _subtract_multiple(x: Value, count: Value, pieces: tuple[float, ...]) -> Value:
    for piece in pieces:
        x = count.mul_add(-piece, x)
    return x


def _exp_parts(x: Value, offset: int) -> tuple[Value, Value]:
    """Writes exp(x) as `exp(r) * 2^n`. Returns exp(r), and integers whose low bits hold `n + offset`."""
    n, exponent = _nearest_integer(x, 1 / math.log(2), offset)
    r = _subtract_multiple(x, n, _log_2_pieces(x))
    return r.polynomial((*x.by_width(fits.EXP_32, fits.EXP_64), 1, 1)), exponent


def _exp_of_negative(x: Value) -> Value:
    """For x from 0 down to where 2^n, whose exponent field is then zero, reads as zero."""
    mantissa, exponent = _exp_parts(x, _exponent_bias(x))
    return mantissa * _power_of_two(exponent)


def exp(x: Value) -> Value:
    """Within 1.3 ulp."""
    limit = x.by_width(89, 710)
    mantissa, exponent = _exp_parts(x.at_least(-limit).at_most(limit), 2 * _exponent_bias(x))
    # Near the largest result 2^n itself overflows, so it comes in two factors.
    half = exponent >> 1
    return mantissa * _power_of_two(half) * _power_of_two(exponent - half)


def _expm1_parts(x: Value, offset: int) -> tuple[Value, Value]:
    """Writes exp(x) as `exp(r) * 2^n`. Returns `exp(r) - 1` and `2^(n + offset)`."""
    n, exponent = _nearest_integer(x, 1 / math.log(2), _exponent_bias(x) + offset)
    r = _subtract_multiple(x, n, _log_2_pieces(x))
    return (r * r).mul_add(r.polynomial(x.by_width(fits.EXPM1_32, fits.EXPM1_64)), r), _power_of_two(exponent)


def expm1(x: Value) -> Value:
    """Within 1.5 ulp in float32 and 2 ulp in float64."""
    # Half the result is computed, since near the largest one 2^n itself overflows.
    small, half_scale = _expm1_parts(x.at_least(-40).at_most(x.by_width(89, 710)), -1)
    half = small.mul_add(half_scale, half_scale - 0.5)
    return (abs(x) < 2.0**-60).choose(x, half + half)


def logistic(x: Value) -> Value:
    """Within 2.5 ulp."""
    small = _exp_of_negative((-abs(x)).at_least(x.by_width(-88, -709)))
    return (x < 0).choose(small, 1) / (small + 1)


def tanh(x: Value) -> Value:
    """Within 5.5 ulp in float32, where speed comes first, and 2.6 ulp in float64. Never outside [-1, 1]."""
    if x.reg.scalar == "float":
        x = x.at_least(-9).at_most(9)
        square = x * x
        ratio = x * square.polynomial(fits.TANH_NUMERATOR_32) / square.polynomial(fits.TANH_DENOMINATOR_32)
        return ratio.at_least(-1).at_most(1)
    small, scale = _expm1_parts(abs(x).at_most(20) * 2, 0)
    grown = small.mul_add(scale, scale - 1)
    return (grown / (grown + 2)).intrinsic("copysign", x)


def erf(x: Value) -> Value:
    """Within 1.7 ulp."""
    excess = (x * x).polynomial(x.by_width(fits.ERF_32, fits.ERF_64))
    # On its own, the product of a tiny x and the excess would be flushed to zero.
    near = x.mul_add(excess, x) if x.target.has_fma else x * (excess + 1)
    size = abs(x)
    log_erfc = (size.at_most(x.by_width(4, 6)) - 1).polynomial(x.by_width(fits.LOG_ERFC_32, fits.LOG_ERFC_64))
    return (size < 1).choose(near, (1 - _exp_of_negative(log_erfc)).intrinsic("copysign", x))


def _log_parts(x: Value) -> tuple[Value, Value]:
    """Writes a positive normal x as `(1 + m) * 2^n`, with `1 + m` between sqrt(1/2) and sqrt(2). Returns m and n."""
    width, bias = _mantissa_bits(x), _exponent_bias(x)
    root_half = x.by_width(0x3F3504F3, 0x3FE6A09E667F3BCD)
    shifted = x.bits() + ((bias << width) - root_half)
    m = ((shifted & (1 << width) - 1) + root_half).as_float() - 1
    # The exponent becomes the low bits of a float, since few processors convert vectors of 64-bit integers.
    n = (shifted >> width | bias + width << width).as_float() - (2.0**width + bias)
    return m, n


def _log_or_special(x: Value, logarithm: Value) -> Value:
    """Puts right the lanes where x is not positive and normal."""
    is_zero = abs(x) < 2.0 ** (1 - _exponent_bias(x))
    return is_zero.choose(-math.inf, (x < 0).choose(math.nan, (x < math.inf).choose(logarithm, x)))


def _log(x: Value, correction: Value | None = None) -> Value:
    m, n = _log_parts(x)
    high, low = _log_2_pieces(x)
    rest = n * low if correction is None else n.mul_add(low, correction)
    if x.reg.scalar == "float":
        rest = (m * m).mul_add(m.polynomial(fits.LOG_32), rest)
    else:
        s = m / (m + 2)
        square = s * s
        rest = s.mul_add(square.mul_add(square.polynomial(fits.LOG_64), -m), rest)
    return _log_or_special(x, n.mul_add(high, m + rest))


def log(x: Value) -> Value:
    """Within 1 ulp."""
    return _log(x)


def log1p(x: Value) -> Value:
    """Within 1 ulp."""
    rounded = x + 1
    return rounded.equals(1).choose(x, _log(rounded, (x - (rounded - 1)) / rounded))


def _sine(x: Value, name: str) -> Value:
    # The products with the leading pieces of pi / 2 must be exact, which takes short pieces if they are rounded.
    widths: tuple[int, ...]
    if x.target.has_fma:
        limit, widths = x.by_width((2.0**16, (24, 24, 24)), (2.0**30, (53, 53, 53)))
    else:
        limit, widths = x.by_width((2.0**11, (12, 12, 12, 24)), (2.0**20, (33, 33, 33, 53)))
    size = abs(x)
    n, quadrant = _nearest_integer(size, 2 / math.pi, offset=1 if name == "cos" else 0)
    r = _subtract_multiple(size, n, _split(_HALF_PI, *widths))
    square = r * r
    sine = (r * square).mul_add(square.polynomial(x.by_width(fits.SIN_32, fits.SIN_64)), r)
    cosine = square.polynomial(x.by_width(fits.COS_32, fits.COS_64))
    top_bit = x.by_width(31, 63)
    sign = quadrant << top_bit - 1
    if name == "sin":
        sign ^= x.bits()
    fast = ((quadrant << top_bit < 0).choose(cosine, sine).bits() ^ sign & 1 << top_bit).as_float()

    f, is_huge = x.f, size > limit
    any_is_huge, fast_block = is_huge.reduce_or(), f.block
    with f.when(any_is_huge.reg):
        slow = is_huge.choose(call_libm(name, x), fast)
        slow_block = f.block
    return x.wrap(f.phi((fast.reg, fast_block), (slow.reg, slow_block)))


def sin(x: Value) -> Value:
    """Within 2.5 ulp (1.5 with fused multiply-add). Huge arguments go to the C library."""
    return _sine(x, "sin")


def cos(x: Value) -> Value:
    """Within 2.5 ulp (1.5 with fused multiply-add). Huge arguments go to the C library."""
    return _sine(x, "cos")


def power(x: Value, y: Value) -> Value:
    """Within 0.6 ulp in float32, which it computes in float64. Float64 goes to the C library."""
    if x.reg.scalar == "double":
        return call_libm("pow", x, y)
    size = abs(x)
    m, n = _log_parts(size)
    m, n, wide_y = (value.convert("fpext", "double") for value in (m, _log_or_special(size, n), y))
    s = m / (m + 2)
    log2_result = (s.mul_add((s * s).polynomial(fits.POW_LOG2), n) * wide_y).at_least(-200).at_most(200)
    whole, exponent = _nearest_integer(log2_result, 1, _exponent_bias(s))
    result = ((log2_result - whole).polynomial(fits.POW_EXP2) * _power_of_two(exponent)).convert("fptrunc", "float")
    # These cases are 1 in C, even where the product above is NaN.
    result = (size.equals(1) & (x.equals(1) | y.compare("ord", y)) | y.equals(0)).choose(1, result)

    # Every float32 from 2^24 on is an even integer, and the bound keeps the conversion defined.
    bounded = (abs(y) < 2.0**24).choose(y, 0)
    integer = bounded.convert("fptosi", "i32")
    is_integer = integer.convert("sitofp", "float").equals(bounded)
    signed = (result.bits() ^ x.bits() & integer << 31).as_float()
    return is_integer.choose(signed, ((x < 0) & (x > -math.inf)).choose(math.nan, result))


VECTORISED: dict[str, Callable[..., Value]] = {
    "exp": exp,
    "expm1": expm1,
    "logistic": logistic,
    "tanh": tanh,
    "erf": erf,
    "log": log,
    "log1p": log1p,
    "sin": sin,
    "cos": cos,
    "pow": power,
}
