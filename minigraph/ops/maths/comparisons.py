"""Ops that give bools: comparisons, tests of floats, and logic."""

from __future__ import annotations

import math
from typing import Any

from minigraph.framework import Operation, Tensor, TensorShape, dtypes
from minigraph.ir import Element, Value, prim
from minigraph.ops.core import BOOL, FLOATING, NUMERIC, broadcasting, op, unchanged
from minigraph.ops.core.declaration import Options

_ORDERING: Options = {"dtypes": NUMERIC, "shape": broadcasting, "differentiable": False}
_FLOAT_TEST: Options = {"dtypes": FLOATING, "shape": unchanged, "differentiable": False}
_LOGIC: Options = {"types": {"x": dtypes.bool, "y": dtypes.bool}, "shape": broadcasting, "differentiable": False}


def _equality_shape(op: Operation) -> TensorShape:
    if op.attrs["incompatible_shape_error"]:
        return broadcasting(op)
    if not all(x.shape.is_fully_defined() for x in op.inputs):
        return TensorShape(None)
    try:
        return broadcasting(op)
    except ValueError:
        return TensorShape(())


_EQUALITY: Options = {"dtypes": (*NUMERIC, *BOOL, dtypes.string), "shape": _equality_shape, "differentiable": False}


def _are_equal(x: Value, y: Value, incompatible_shape_error: bool) -> Value:
    if not incompatible_shape_error:
        decide = prim.current().decide_equal
        for left, right in zip(reversed(x.shape), reversed(y.shape)):
            if all(decide(*pair) is False for pair in ((left, right), (left, 1), (right, 1))):
                return prim.constant(False, Element.BOOL)
    return prim.eq(x, y)


@op("Equal", out=dtypes.bool, **_EQUALITY)
def _equal(x: Value, y: Value, *, incompatible_shape_error: bool = True) -> Value:
    return _are_equal(x, y, incompatible_shape_error)


@op("NotEqual", out=dtypes.bool, **_EQUALITY)
def _not_equal(x: Value, y: Value, *, incompatible_shape_error: bool = True) -> Value:
    return prim.ne(x, y) if incompatible_shape_error else ~_are_equal(x, y, False)


def equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Computes `x == y` for numbers, bools or strings."""
    return _equal(x, y, name=name)


def not_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Computes `x != y` for numbers, bools or strings."""
    return _not_equal(x, y, name=name)


@op("ApproximateEqual", out=dtypes.bool, **_ORDERING)
def _approximate_equal(x: Value, y: Value, *, tolerance: float = 1e-5) -> Value:
    return (
        abs(x - prim.conform(y, x.shape, "x and y must be of the same shape: {} vs. {}", x.shape, y.shape)) < tolerance
    )


@op("Less", out=dtypes.bool, **_ORDERING)
def less(x: Value, y: Value) -> Value:
    """Computes `x < y`."""
    return x < y


@op("LessEqual", out=dtypes.bool, **_ORDERING)
def less_equal(x: Value, y: Value) -> Value:
    """Computes `x <= y`."""
    return x <= y


@op("Greater", out=dtypes.bool, **_ORDERING)
def greater(x: Value, y: Value) -> Value:
    """Computes `x > y`."""
    return x > y


@op("GreaterEqual", out=dtypes.bool, **_ORDERING)
def greater_equal(x: Value, y: Value) -> Value:
    """Computes `x >= y`."""
    return x >= y


@op("IsNan", out=dtypes.bool, **_FLOAT_TEST)
def is_nan(x: Value) -> Value:
    """Which elements are NaN."""
    return prim.ne(x, x)


@op("IsInf", out=dtypes.bool, **_FLOAT_TEST)
def is_inf(x: Value) -> Value:
    """Which elements are infinite."""
    return prim.eq(abs(x), math.inf)


@op("IsFinite", out=dtypes.bool, **_FLOAT_TEST)
def is_finite(x: Value) -> Value:
    """Which elements are neither infinite nor NaN."""
    return abs(x) < math.inf


@op("LogicalAnd", out=dtypes.bool, **_LOGIC)
def logical_and(x: Value, y: Value) -> Value:
    """True where both are."""
    return x & y


@op("LogicalOr", out=dtypes.bool, **_LOGIC)
def logical_or(x: Value, y: Value) -> Value:
    """True where either is."""
    return x | y


@op("LogicalNot", out=dtypes.bool, **_LOGIC)
def logical_not(x: Value) -> Value:
    """True where `x` is false."""
    return ~x


def logical_xor(x: Any, y: Any, name: str | None = "LogicalXor") -> Tensor:
    """True where just one is."""
    return logical_and(logical_or(x, y), logical_not(logical_and(x, y)), name)
