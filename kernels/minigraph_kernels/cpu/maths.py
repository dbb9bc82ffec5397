"""Vectorised elementary functions of float32 and float64, for threads that flush denormals.

The error bounds are the worst seen, rounded up, with and without fused multiply-add: on seeded samples of each type
and, for functions of one operand, on every 257th float32. Infinities, NaN and signed zeros behave as in C.
"""

from __future__ import annotations

from collections.abc import Callable

from minigraph_kernels.cpu import maths_arithmetic, maths_circular, maths_exponential, maths_logarithmic, maths_special
from minigraph_kernels.cpu.maths_values import Value

VECTORISED: dict[str, Callable[..., Value]] = {
    "exp": maths_exponential.exp,
    "expm1": maths_exponential.expm1,
    "logistic": maths_exponential.logistic,
    "sinh": maths_exponential.sinh,
    "cosh": maths_exponential.cosh,
    "tanh": maths_exponential.tanh,
    "log": maths_logarithmic.log,
    "log1p": maths_logarithmic.log1p,
    "asinh": maths_logarithmic.asinh,
    "acosh": maths_logarithmic.acosh,
    "atanh": maths_logarithmic.atanh,
    "sin": maths_circular.sin,
    "cos": maths_circular.cos,
    "tan": maths_circular.tan,
    "asin": maths_circular.asin,
    "acos": maths_circular.acos,
    "atan": maths_circular.atan,
    "atan2": maths_circular.atan2,
    "erf": maths_special.erf,
    "erfc": maths_special.erfc,
    "lgamma": maths_special.lgamma,
    "pow": maths_arithmetic.power,
    "rem": maths_arithmetic.remainder,
}
