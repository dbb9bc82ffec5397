"""Float16 and bfloat16: an `i16` in memory, and in registers a `float` that the narrow type can hold exactly.

Where the processor has no instruction for a conversion it is spelled out, since LLVM would call compiler-rt for it.
"""

from __future__ import annotations

import math

from minigraph_kernels.cpu.maths_values import Value
from minigraph_kernels.elements import Element

_EXPONENT_FIELD = 0x7F800000
_HALF_EXPONENT_FIELD = 0x7C00
_HALF_SIGN = 0x8000
_EXTRA_MANTISSA_BITS = 13
_EXTRA_BIAS = 127 - 15
_LEAST_NORMAL_HALF = 2.0**-14
_LEAST_HALF = 2.0**-24
_HALF_OVERFLOW = 65520.0


def widen(element: Element, raw: Value) -> Value:
    if element is Element.F16 and raw.target.has_half_conversions:
        return raw.convert("bitcast", "half").convert("fpext", "float")
    bits = raw.convert("zext", "i32")
    if element is Element.BF16:
        return (bits << 16).as_float()
    size = bits & _HALF_SIGN - 1
    normal = (size << _EXTRA_MANTISSA_BITS) + (_EXTRA_BIAS << 23)
    large = (size < _HALF_EXPONENT_FIELD).choose(normal, normal | _EXPONENT_FIELD)
    denormal = (size.convert("sitofp", "float") * _LEAST_HALF).bits()
    return ((size < 1 << 10).choose(denormal, large) | (bits & _HALF_SIGN) << 16).as_float()


def narrow(element: Element, x: Value) -> Value:
    """The bits of a value that is already rounded."""
    if element is Element.BF16:
        return (x.bits() >> 16).convert("trunc", "i16")
    if x.target.has_half_conversions:
        return x.convert("fptrunc", "half").convert("bitcast", "i16")
    size = abs(x)
    shifted = size.bits() >> _EXTRA_MANTISSA_BITS
    large = (size < math.inf).choose(shifted - (_EXTRA_BIAS << 10), shifted & _HALF_SIGN - 1)
    # The last place of 0.5 is worth the least float16.
    denormal = (size + 0.5).bits() & 0x3FF
    return ((size < _LEAST_NORMAL_HALF).choose(denormal, large) | x.bits() >> 16 & _HALF_SIGN).convert("trunc", "i16")


def round_to(element: Element, x: Value) -> Value:
    """The nearest value of the narrow type, with ties to even."""
    if element is Element.BF16:
        bits = x.bits()
        rounded = x.is_nan().choose(bits | 1 << 22, bits + 0x7FFF + (bits >> 16 & 1))
        return (rounded & 0xFFFF0000).as_float()
    if x.target.has_half_conversions:
        return x.convert("fptrunc", "half").convert("fpext", "float")
    size = abs(x)
    # Adding a number whose last place is that of the float16 makes the processor do the rounding.
    shifter = (size.bits() & _EXPONENT_FIELD).as_float().at_least(_LEAST_NORMAL_HALF) * 2.0**_EXTRA_MANTISSA_BITS
    return size.compare("oge", _HALF_OVERFLOW).choose(math.inf, size + shifter - shifter).intrinsic("copysign", x)
