"""Quotients and remainders."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from minigraph.framework import Operation, Tensor, convert_to_tensor, dtypes, is_tensor, name_scope
from minigraph.ir import Value, prim
from minigraph.ops.core import op
from minigraph.ops.maths.arithmetic import Pair
from minigraph.ops.maths.broadcasts import unbroadcast
from minigraph.ops.maths.casting import cast
from minigraph.ops.maths.comparisons import not_equal
from minigraph.ops.maths.kinds import BINARY, FLOAT_BINARY, UNARY, check_operand, widened


def _checked(function: Callable[[Value, Value], Value], x: Value, y: Value) -> Value:
    result = function(x, y)
    if y.element.is_integer:
        check_operand(prim.ne(y, 0), result, "Integer division by zero")
    return result


@op("RealDiv", **BINARY)
def realdiv(x: Value, y: Value) -> Value:
    """Computes `x / y` in the type of the operands."""
    return _checked(operator.truediv, x, y)


@op("Div", **BINARY)
def _div(x: Value, y: Value) -> Value:
    return _checked(operator.truediv, x, y)


@realdiv.gradient
@_div.gradient
def _realdiv_gradient(op: Operation, grad: Tensor) -> Pair:
    x, y = op.inputs
    return unbroadcast(x, y, realdiv(grad, y), grad * realdiv(-op.outputs[0], y))


@op("TruncateDiv", **BINARY)
def truncatediv(x: Value, y: Value) -> Value:
    """Divides, rounding a quotient of integers toward zero."""
    return _checked(operator.truediv, x, y)


@op("FloorDiv", **BINARY)
def floor_div(x: Value, y: Value) -> Value:
    """Divides, rounding down."""
    return prim.convert(_checked(prim.floordiv, prim.widen(x), prim.widen(y)), x.element)


@truncatediv.gradient
@floor_div.gradient
def _rounded_quotient_gradient(op: Operation, grad: Tensor) -> list[None]:
    return [None, None]


@op("FloorMod", **BINARY)
def floormod(x: Value, y: Value) -> Value:
    """The remainder with the sign of `y`, as Python's `%` gives."""
    return _checked(prim.mod, x, y)


@floormod.gradient
def _floormod_gradient(op: Operation, grad: Tensor) -> Pair:
    x, y = op.inputs
    return unbroadcast(x, y, grad, grad * -floor_div(x, y))


@op("TruncateMod", **BINARY)
def truncatemod(x: Value, y: Value) -> Value:
    """The remainder with the sign of `x`, as C's `%` gives."""
    return _checked(prim.rem, x, y)


@op("Mod", **BINARY)
def _mod(x: Value, y: Value) -> Value:
    return _checked(prim.rem, x, y)


def _operands(x: Any, y: Any) -> Pair:
    """A plain number takes the type of the tensor beside it."""
    dtype = next((each.dtype.base_dtype for each in (x, y) if is_tensor(each)), None)
    left, right = (
        convert_to_tensor(each, None if is_tensor(each) else dtype, name) for each, name in ((x, "x"), (y, "y"))
    )
    if left.dtype.base_dtype is not right.dtype.base_dtype:
        raise TypeError(
            f"x and y must have the same dtype, got {left.dtype.base_dtype!r} != {right.dtype.base_dtype!r}"
        )
    return left, right


def truediv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Divides as Python 3 does. Integers of up to 16 bits become float32, and wider ones float64."""
    with name_scope(name, "truediv", [x, y]) as scope:
        x, y = _operands(x, y)
        if x.dtype.is_integer:
            dtype = dtypes.float32 if x.dtype.size <= 2 else dtypes.float64
            x, y = cast(x, dtype), cast(y, dtype)
        return realdiv(x, y, scope)


def divide(x: Any, y: Any, name: str | None = None) -> Any:
    """Computes `x / y`. Without a name, two plain numbers give a plain number."""
    return x / y if name is None else truediv(x, y, name)


def div(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Divides as Python 2 does: a quotient of integers is rounded down."""
    with name_scope(name, "div", [x, y]) as scope:
        if not is_tensor(y):
            x = convert_to_tensor(x, name="x")
        x, y = _operands(x, y)
        return (floor_div if x.dtype.is_integer else realdiv)(x, y, scope)


def floordiv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Divides, rounding down."""
    return floor_div(x, y, name or "floordiv")


@op("DivNoNan", **FLOAT_BINARY)
def _div_no_nan(x: Value, y: Value) -> Value:
    return prim.select(prim.eq(y, 0), 0, x / y)


@_div_no_nan.gradient
def _div_no_nan_gradient(op: Operation, grad: Tensor) -> Pair:
    x, y = op.inputs
    return unbroadcast(x, y, _div_no_nan(grad, y), grad * _div_no_nan(-op.outputs[0], y))


def div_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Computes `x / y`, but 0 wherever `y` is 0."""
    return _div_no_nan(x, y, name or "div_no_nan")


def reciprocal_no_nan(x: Any, name: str | None = None) -> Tensor:
    """Computes `1 / x`, but 0 wherever `x` is 0."""
    with name_scope(name, "reciprocal_no_nan", [x]) as scope:
        return _div_no_nan(1, convert_to_tensor(x, name="x"), scope)


@op("Xdivy", **FLOAT_BINARY)
def xdivy(x: Value, y: Value) -> Value:
    """Computes `x / y`, but 0 wherever `x` is 0."""
    return prim.select(prim.eq(x, 0), 0, x / y)


@xdivy.gradient
def _xdivy_gradient(op: Operation, grad: Tensor) -> Pair:
    x, y = op.inputs
    is_used = cast(not_equal(x, 0), x.dtype)
    return unbroadcast(x, y, grad * xdivy(is_used, y), grad * xdivy(-x, y * y))


@op("Reciprocal", **UNARY)
def reciprocal(x: Value) -> Value:
    """Computes `1 / x`."""
    return _checked(operator.truediv, prim.constant(1, x.element), x)


@op("Inv", **UNARY)
def _inv(x: Value) -> Value:
    return _checked(operator.truediv, prim.constant(1, x.element), x)


@reciprocal.gradient
@_inv.gradient
def _reciprocal_gradient(op: Operation, grad: Tensor) -> Tensor:
    return _reciprocal_grad(op.outputs[0], grad)


def _reciprocal_slope(y: Value, dy: Value) -> Value:
    return prim.select(prim.eq(dy, 0), 0, -dy * y * y)


@op("ReciprocalGrad", **FLOAT_BINARY)
def _reciprocal_grad(y: Value, dy: Value) -> Value:
    return widened(_reciprocal_slope, y, dy)


@op("InvGrad", **FLOAT_BINARY)
def _inv_grad(y: Value, dy: Value) -> Value:
    return widened(_reciprocal_slope, y, dy)


@_reciprocal_grad.gradient
@_inv_grad.gradient
def _reciprocal_grad_gradient(op: Operation, grad: Tensor) -> Pair:
    y, dy = op.inputs
    return -2 * grad * dy * y, _reciprocal_grad(y, grad)
