"""The scalar functions that `map` applies. Their NumPy form here defines what generated code must compute.

Every function is total: what TensorFlow rejects, such as an integer division by zero, has some value here, and the
op that uses the function puts a `check` beside it. Operands of float16 and bfloat16 are widened to float32 first.
"""

from __future__ import annotations

import ctypes
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from minigraph_kernels.elements import Element

Array: TypeAlias = npt.NDArray[Any]

FLOATS = frozenset(element for element in Element if element.is_float)
INTEGERS = frozenset(element for element in Element if element.is_integer)
NUMBERS = FLOATS | INTEGERS
BITS = INTEGERS | {Element.BOOL}
ORDERED = NUMBERS | {Element.BOOL}


@dataclass(frozen=True)
class ScalarFunction:
    arity: int
    elements: frozenset[Element]
    numpy: Callable[..., Any]
    is_predicate: bool = False
    is_costly: bool = False
    """Whether storing the result is cheaper than computing it twice."""


def _divide(x: Array, y: Array) -> Array:
    """Integers round toward zero. A divisor of zero acts as one, and the least integer over -1 wraps."""
    if x.dtype.kind == "f":
        return np.true_divide(x, y)
    y = np.where(y == 0, np.ones_like(y), y)
    return np.floor_divide(np.subtract(x, np.fmod(x, y)), y)


def _remainder(x: Array, y: Array) -> Array:
    """Has the sign of `x`. Zero for an integer divisor of zero."""
    return np.asarray(np.fmod(x, y))


def _power(x: Array, y: Array) -> Array:
    """Integers wrap, and a negative integer exponent acts as zero."""
    return np.power(x, y if x.dtype.kind == "f" else np.maximum(y, 0))


def _shift(function: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    """The distance is clamped to what the type can shift by."""
    return lambda x, y: function(x, np.clip(y, 0, 8 * x.dtype.itemsize - 1))


def _lgamma(x: float) -> float:
    """The C library's, since Python's own loses its relative accuracy near the zeros at 1 and 2."""
    # A prototype of our own leaves the shared `ctypes.pythonapi` entry as other libraries set it.
    return float(ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(("lgamma", ctypes.pythonapi))(x))


def _from_math(function: Callable[[float], float]) -> Callable[[Array], Array]:
    return lambda x: np.vectorize(function, otypes=[np.float64])(x).astype(x.dtype)


def _logistic(x: Array) -> Array:
    small = np.exp(-np.abs(x))
    return np.asarray(np.where(x < 0, small, np.ones_like(x)) / (1 + small))


def _costly(function: Callable[..., Any], arity: int = 1, elements: frozenset[Element] = FLOATS) -> ScalarFunction:
    return ScalarFunction(arity, elements, function, is_costly=True)


FUNCTIONS: dict[str, ScalarFunction] = {
    "neg": ScalarFunction(1, NUMBERS, np.negative),
    "abs": ScalarFunction(1, NUMBERS, np.abs),
    "not": ScalarFunction(1, BITS, np.invert),
    "floor": ScalarFunction(1, FLOATS, np.floor),
    "ceil": ScalarFunction(1, FLOATS, np.ceil),
    "round": ScalarFunction(1, FLOATS, np.rint),
    "sqrt": _costly(np.sqrt),
    "exp": _costly(np.exp),
    "expm1": _costly(np.expm1),
    "log": _costly(np.log),
    "log1p": _costly(np.log1p),
    "logistic": _costly(_logistic),
    "sin": _costly(np.sin),
    "cos": _costly(np.cos),
    "tan": _costly(np.tan),
    "asin": _costly(np.arcsin),
    "acos": _costly(np.arccos),
    "atan": _costly(np.arctan),
    "sinh": _costly(np.sinh),
    "cosh": _costly(np.cosh),
    "tanh": _costly(np.tanh),
    "asinh": _costly(np.arcsinh),
    "acosh": _costly(np.arccosh),
    "atanh": _costly(np.arctanh),
    "erf": _costly(_from_math(math.erf)),
    "erfc": _costly(_from_math(math.erfc)),
    "lgamma": _costly(_from_math(_lgamma)),
    "add": ScalarFunction(2, NUMBERS, np.add),
    "sub": ScalarFunction(2, NUMBERS, np.subtract),
    "mul": ScalarFunction(2, NUMBERS, np.multiply),
    "div": _costly(_divide, 2, NUMBERS),
    "rem": _costly(_remainder, 2, NUMBERS),
    "pow": _costly(_power, 2, NUMBERS),
    "atan2": _costly(np.arctan2, 2),
    # A NaN on either side gives NaN. Which zero results from two of opposite signs is left open.
    "max": ScalarFunction(2, ORDERED, np.maximum),
    "min": ScalarFunction(2, ORDERED, np.minimum),
    "and": ScalarFunction(2, BITS, np.bitwise_and),
    "or": ScalarFunction(2, BITS, np.bitwise_or),
    "xor": ScalarFunction(2, BITS, np.bitwise_xor),
    "shl": ScalarFunction(2, INTEGERS, _shift(np.left_shift)),
    "shr": ScalarFunction(2, INTEGERS, _shift(np.right_shift)),
    "eq": ScalarFunction(2, ORDERED | {Element.OBJECT}, np.equal, is_predicate=True),
    "ne": ScalarFunction(2, ORDERED | {Element.OBJECT}, np.not_equal, is_predicate=True),
    "lt": ScalarFunction(2, NUMBERS, np.less, is_predicate=True),
    "le": ScalarFunction(2, NUMBERS, np.less_equal, is_predicate=True),
    # The first operand is a bool; `elements` speaks of the other two.
    "select": ScalarFunction(3, frozenset(Element), np.where),
}

COMBINERS = ("add", "mul", "max", "min", "and", "or")
"""The functions that a reduction, a scan or a scatter can combine with."""


def apply(function: str, *operands: Array) -> Array:
    element = Element.of(operands[-1].dtype)
    entry = FUNCTIONS[function]
    with np.errstate(all="ignore"):
        if element.is_narrow_float and function != "select":
            operands = tuple(operand.astype(np.float32) for operand in operands)
        return np.asarray(entry.numpy(*operands), bool if entry.is_predicate else element.numpy)


def convert(x: Array, element: Element) -> Array:
    """Changes the type of numbers or bools.

    A float becomes an integer by rounding toward zero, as on x86: through int32 (int64 for a 64-bit or a uint32
    target), whose least value stands for NaN and for whatever is out of range, and then by wrapping. Whatever becomes
    a narrow float becomes a float32 first.
    """
    source = Element.of(x.dtype)
    with np.errstate(all="ignore"):
        if source.is_narrow_float or element.is_narrow_float:
            x = x.astype(np.float32)
        if source.is_float and element.is_integer:
            wide = Element.I64 if element.bytes == 8 or element is Element.U32 else Element.I32
            lowest = float(wide.limits[0])
            whole = np.trunc(x.astype(np.float64))
            if element is Element.U64:
                whole = np.where((whole >= 2.0**63) & (whole < 2.0**64), whole - 2.0**64, whole)
            x = np.where((whole >= lowest) & (whole < -lowest), whole, lowest).astype(wide.numpy)
        return x.astype(element.numpy)


def combiner(function: str) -> np.ufunc:
    ufunc = FUNCTIONS[function].numpy
    assert isinstance(ufunc, np.ufunc)
    return ufunc


def reduce(function: str, x: Array, axes: tuple[int, ...]) -> Array:
    element = Element.of(x.dtype)
    # NumPy adds along an outer axis one row at a time, which loses too much in float32 for a reference.
    wide = np.dtype(np.float64) if element.is_float and function == "add" else x.dtype
    return np.asarray(combiner(function).reduce(x, axes, wide, initial=element.identity(function)), x.dtype)
