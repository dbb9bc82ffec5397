"""Integers as rows of bits."""

from __future__ import annotations

from minigraph.framework import dtypes
from minigraph.ir import Element, Value, prim
from minigraph.ops.core import INTEGER, broadcasting, op, unchanged
from minigraph.ops.core.declaration import Options

_BINARY: Options = {"dtypes": INTEGER, "shape": broadcasting, "differentiable": False}


@op("BitwiseAnd", **_BINARY)
def bitwise_and(x: Value, y: Value) -> Value:
    """The bits that are set in both."""
    return x & y


@op("BitwiseOr", **_BINARY)
def bitwise_or(x: Value, y: Value) -> Value:
    """The bits that are set in either."""
    return x | y


@op("BitwiseXor", **_BINARY)
def bitwise_xor(x: Value, y: Value) -> Value:
    """The bits that are set in just one."""
    return x ^ y


@op("LeftShift", **_BINARY)
def left_shift(x: Value, y: Value) -> Value:
    """Computes `x << y`, with `y` clamped to what the type can shift by."""
    return x << y


@op("RightShift", **_BINARY)
def right_shift(x: Value, y: Value) -> Value:
    """Computes `x >> y`, with `y` clamped to what the type can shift by. A signed type keeps its sign."""
    return x >> y


@op("Invert", dtypes=INTEGER, shape=unchanged, differentiable=False)
def invert(x: Value) -> Value:
    """Flips every bit."""
    return ~x


@op("PopulationCount", dtypes=INTEGER, out=dtypes.uint8, shape=unchanged, differentiable=False)
def population_count(x: Value) -> Value:
    """How many bits are set."""
    bits = prim.expand_dims(x, x.rank) >> prim.iota([8 * x.element.bytes], 0, x.element)
    return prim.reduce("add", prim.convert(bits & 1, Element.U8), [x.rank])
