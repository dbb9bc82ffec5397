"""The scalar functions, on values. They broadcast, and take Python numbers and sizes beside a value."""

from __future__ import annotations

from collections.abc import Callable

from minigraph.ir import primitives as p
from minigraph.ir.builder import emit
from minigraph.ir.core import Operand, Value
from minigraph.ir.prim.sources import as_value
from minigraph.ir.prim.views import broadcast


def apply(function: str, *operands: Operand) -> Value:
    element = next(operand.element for operand in operands if isinstance(operand, Value))
    return emit(p.Map(function), *broadcast(*(as_value(operand, element) for operand in operands)))


def select(condition: Value, chosen: Operand, otherwise: Operand) -> Value:
    element = next(operand.element for operand in (chosen, otherwise) if isinstance(operand, Value))
    return emit(p.Map("select"), *broadcast(condition, as_value(chosen, element), as_value(otherwise, element)))


def _unary(function: str) -> Callable[[Value], Value]:
    return lambda x: emit(p.Map(function), x)


def _binary(function: str) -> Callable[[Operand, Operand], Value]:
    return lambda x, y: apply(function, x, y)


floor, ceil, round, sqrt = map(_unary, ("floor", "ceil", "round", "sqrt"))
exp, expm1, log, log1p, logistic = map(_unary, ("exp", "expm1", "log", "log1p", "logistic"))
sin, cos, tan, asin, acos, atan = map(_unary, ("sin", "cos", "tan", "asin", "acos", "atan"))
sinh, cosh, tanh, asinh, acosh, atanh = map(_unary, ("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"))
erf, erfc, lgamma = map(_unary, ("erf", "erfc", "lgamma"))
rem, pow, atan2, max, min, eq, ne = map(_binary, ("rem", "pow", "atan2", "max", "min", "eq", "ne"))


def _rounds_up(x: Value, y: Value, remainder: Value) -> Value:
    """Where dividing toward zero gives more than dividing toward minus infinity."""
    # Asking for the sign of `x`, not of the remainder, lets the answer be known when `x` is a symbolic size.
    return ne(x < 0, y < 0) & ne(remainder, 0)


def floordiv(x: Value, y: Value) -> Value:
    if x.element.is_float:
        return floor(x / y)
    return select(_rounds_up(x, y, rem(x, y)), x / y - 1, x / y) if x.element.is_signed else x / y


def mod(x: Value, y: Value) -> Value:
    """The remainder with the sign of `y`."""
    remainder = rem(x, y)
    return select(_rounds_up(x, y, remainder), remainder + y, remainder)
