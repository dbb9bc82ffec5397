"""What whole groups of elementwise ops share."""

from collections.abc import Callable

from minigraph.ir import Element, Value, prim
from minigraph.ops.core import FLOATING, NUMERIC, broadcasting, unchanged
from minigraph.ops.core.declaration import Options

UNARY: Options = {"dtypes": NUMERIC, "shape": unchanged}
BINARY: Options = {"dtypes": NUMERIC, "shape": broadcasting}
FLOAT_UNARY: Options = {"dtypes": FLOATING, "shape": unchanged}
FLOAT_BINARY: Options = {"dtypes": FLOATING, "shape": broadcasting}


def widened(function: Callable[..., Value], *operands: Value) -> Value:
    """Applies a function of several steps so that a narrow float is rounded only once."""
    return prim.convert(function(*map(prim.widen, operands)), operands[0].element)


def in_float64(function: Callable[..., Value], *operands: Value) -> Value:
    """Applies a function whose steps lose too much precision in any narrower type."""
    return prim.convert(function(*(prim.convert(x, Element.F64) for x in operands)), operands[0].element)


def check_operand(is_valid: Value, result: Value, message: str) -> None:
    """Checks an operand before it is broadcast, which is cheap and folds. An empty result uses none of it."""
    prim.check(is_valid | prim.eq(prim.as_value(result.size, Element.I64), 0), message)
