"""Sums, products, powers, signs, extremes and rounding, element by element."""

from __future__ import annotations

import builtins
import functools
import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from minigraph.framework import (
    IndexedSlices,
    Operation,
    Tensor,
    TensorShape,
    as_dtype,
    convert_to_tensor,
    dtypes,
    name_scope,
)
from minigraph.ir import Element, Value, prim
from minigraph.ir.scalars import Array
from minigraph.ops import arrays
from minigraph.ops.basic import identity
from minigraph.ops.core import NUMERIC, broadcasting, host_op, lowering, op, read
from minigraph.ops.core.gradient_registry import accepts_slices
from minigraph.ops.core.registry import ON_STRINGS
from minigraph.ops.maths import exponentials
from minigraph.ops.maths.broadcasts import unbroadcast
from minigraph.ops.maths.kinds import BINARY, FLOAT_BINARY, FLOAT_UNARY, UNARY, check_operand, widened

Pair = tuple[Tensor, Tensor]


@host_op("_AddStrings", dtypes=(dtypes.string,), out="T", shape=broadcasting)
def _add_strings(x: Array, y: Array) -> Array:
    return np.asarray(x + y, object)


ON_STRINGS.update(Add=_add_strings, AddV2=_add_strings)


def _sum(x: Value, y: Value) -> Value:
    if x.element is not Element.OBJECT:
        return x + y
    operands = prim.broadcast(x, y)
    return read(lowering().host_call(operands, [operands[0].type])[0])


@op("Add", dtypes=(*NUMERIC, dtypes.string), shape=broadcasting)
def add(x: Value, y: Value) -> Value:
    """Computes `x + y`, which joins strings."""
    return _sum(x, y)


@op("AddV2", dtypes=(*NUMERIC, dtypes.string), shape=broadcasting)
def add_v2(x: Value, y: Value) -> Value:
    """Computes `x + y` for the operator."""
    return _sum(x, y)


@add.gradient
@add_v2.gradient
def _add_gradient(op: Operation, grad: Tensor) -> Pair:
    x, y = op.inputs
    grad_x, grad_y = unbroadcast(x, y, grad, grad)
    if grad_x is grad and grad_y is not grad and not x.shape.is_fully_defined():
        # Second-order optimizers keep statistics for each tensor, and in TensorFlow a layer and its bias have two.
        grad_x = identity(grad)
    return grad_x, grad_y


@op("Sub", **BINARY)
def subtract(x: Value, y: Value) -> Value:
    """Computes `x - y`."""
    return x - y


@subtract.gradient
def _subtract_gradient(op: Operation, grad: Tensor) -> Pair:
    x, y = op.inputs
    grad_x, grad_y = unbroadcast(x, y, grad, grad)
    return grad_x, -grad_y


@op("Mul", **BINARY)
def multiply(x: Value, y: Value) -> Value:
    """Computes `x * y`."""
    return x * y


@multiply.gradient
def _multiply_gradient(op: Operation, grad: Tensor) -> Pair:
    x, y = op.inputs
    return unbroadcast(x, y, multiply(grad, y), multiply(grad, x))


@op("MulNoNan", **FLOAT_BINARY)
def mul_no_nan(x: Value, y: Value) -> Value:
    return prim.select(prim.eq(y, 0), 0, x * y)


@mul_no_nan.gradient
def _mul_no_nan_gradient(op: Operation, grad: Tensor) -> Pair:
    x, y = op.inputs
    return unbroadcast(x, y, mul_no_nan(grad, y), mul_no_nan(x, grad))


def multiply_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Computes `x * y`, but 0 wherever `y` is 0, even if `x` is NaN or infinite."""
    return mul_no_nan(x, y, name or "multiply_no_nan")


def scalar_mul(scalar: Any, x: Any, name: str | None = None) -> Any:
    """Multiplies a tensor, or `IndexedSlices`, by a scalar."""
    scalar = convert_to_tensor(scalar, as_dtype(x.dtype).base_dtype, "scalar")
    if scalar.shape.rank != 0:
        raise ValueError(f"Only scalar multiply works, got shape {scalar.shape}")
    if isinstance(x, IndexedSlices):
        return IndexedSlices(multiply(scalar, x.values, name), x.indices, x.dense_shape)
    return multiply(scalar, x, name)


def _merged_shape(op: Operation) -> TensorShape:
    return functools.reduce(TensorShape.merge_with, (x.shape for x in op.inputs), TensorShape(op.attrs.get("shape")))


def _total(terms: Sequence[Value]) -> Value:
    first = terms[0]
    shape = prim.common_shape([term.shape for term in terms if term.rank == first.rank])
    message = "Inputs must have the same size and shape. Input 0: {} != input {}: {}"
    fitted = [prim.conform(term, shape, message, first.shape, i, term.shape) for i, term in enumerate(terms)]
    return prim.convert(functools.reduce(operator.add, map(prim.widen, fitted)), first.element)


@op("AddN", dtypes=NUMERIC, shape=_merged_shape)
def _add_n(inputs: list[Value]) -> Value:
    return _total(inputs)


@op("AccumulateNV2", dtypes=NUMERIC, shape=_merged_shape)
def _accumulate_n(inputs: list[Value], *, shape: TensorShape) -> Value:
    return _total(inputs)


@_add_n.gradient
@_accumulate_n.gradient
@accepts_slices
def _add_n_gradient(op: Operation, grad: Tensor) -> list[Tensor]:
    return [grad] * len(op.inputs)


def _terms(inputs: Iterable[Any]) -> list[Tensor]:
    terms = [convert_to_tensor(term) for term in inputs]
    if not terms:
        raise ValueError("inputs must be a list of at least one Tensor/IndexedSlices with the same dtype and shape")
    return terms


def add_n(inputs: Iterable[Any], name: str | None = None) -> Tensor:
    """Adds tensors of one shape."""
    terms = _terms(inputs)
    if len(terms) == 1:
        return identity(terms[0], name) if name else terms[0]
    return _add_n(terms, name)


def accumulate_n(inputs: Iterable[Any], shape: Any = None, tensor_dtype: Any = None, name: str | None = None) -> Tensor:
    """As `add_n`, and checks that the terms have this shape and type."""
    terms = _terms(inputs)
    if any(term.dtype.base_dtype is not terms[0].dtype.base_dtype for term in terms):
        raise ValueError("inputs must be a list of at least one Tensor with the same dtype and shape")
    if tensor_dtype is not None and terms[0].dtype.base_dtype != tensor_dtype:
        raise TypeError(f"tensor_dtype is {tensor_dtype}, but input is of type {terms[0].dtype}")
    merged = functools.reduce(TensorShape.merge_with, (term.shape for term in terms), TensorShape(shape))
    return add_n(terms, name) if len(terms) == 1 else _accumulate_n(terms, merged, name)


@op("Neg", **UNARY)
def negative(x: Value) -> Value:
    """Computes `-x`."""
    return -x


@negative.gradient
def _negative_gradient(op: Operation, grad: Tensor) -> Tensor:
    return -grad


@op("Abs", **UNARY)
def abs(x: Value) -> Value:
    """Computes the absolute value."""
    return builtins.abs(x)


@abs.gradient
def _abs_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad * sign(op.inputs[0])


@op("Sign", **UNARY)
def sign(x: Value) -> Value:
    """1 where `x` is positive, -1 where it is negative, and otherwise 0."""
    return prim.convert(x > 0, x.element) - prim.convert(x < 0, x.element)


@sign.gradient
def _sign_gradient(op: Operation, grad: Tensor) -> Tensor:
    return arrays.zeros_like(op.inputs[0])


@op("Square", **UNARY)
def square(x: Value) -> Value:
    """Computes `x * x`."""
    return x * x


@square.gradient
def _square_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad * (op.inputs[0] * 2)


@op("SquaredDifference", **BINARY)
def squared_difference(x: Value, y: Value) -> Value:
    """Computes `(x - y) ** 2`."""
    difference = prim.widen(x) - prim.widen(y)
    return prim.convert(difference * difference, x.element)


@squared_difference.gradient
def _squared_difference_gradient(op: Operation, grad: Tensor) -> Pair:
    x, y = op.inputs
    return _subtract_gradient(op, 2 * grad * (x - y))


def _power(x: Value, y: Value) -> Value:
    # The general power costs a logarithm and an exponential, and the usual exponents need neither.
    known = prim.known(y) if y.rank == 0 else None
    exponent = math.nan if known is None else float(known)
    if exponent in (0.5, -0.5):
        # Unlike a root, a power is positive at -0 and at -inf.
        root = prim.select(prim.eq(x, -math.inf), math.inf, builtins.abs(prim.sqrt(x)))
        return root if exponent > 0 else 1 / root
    if exponent in (1, 2, 3, 4, -1, -2):
        return functools.reduce(operator.mul, [x if exponent > 0 else 1 / x] * builtins.abs(int(exponent)))
    return prim.pow(x, y)


@op("Pow", **BINARY)
def pow(x: Value, y: Value) -> Value:
    """Computes `x ** y`. An integer cannot be raised to a negative power."""
    result = widened(_power, x, y)
    if y.element.is_signed:
        check_operand(y >= 0, result, "Integers to negative integer powers are not allowed")
    return result


@pow.gradient
def _pow_gradient(op: Operation, grad: Tensor) -> Pair:
    x, y = op.inputs
    # A base that is not positive has no logarithm, and gives the exponent no gradient.
    logarithm = exponentials.log(arrays.where_v2(x > 0, x, 1))
    return unbroadcast(x, y, grad * y * pow(x, y - 1), grad * op.outputs[0] * logarithm)


@op("Maximum", **BINARY)
def maximum(x: Value, y: Value) -> Value:
    """The greater of `x` and `y`. In a tie, `x` gets the gradient."""
    return prim.max(x, y)


@op("Minimum", **BINARY)
def minimum(x: Value, y: Value) -> Value:
    """The lesser of `x` and `y`. In a tie, `x` gets the gradient."""
    return prim.min(x, y)


@maximum.gradient
@minimum.gradient
def _extreme_gradient(op: Operation, grad: Tensor) -> Pair:
    x, y = op.inputs
    is_x = x >= y if op.type == "Maximum" else x <= y
    return unbroadcast(x, y, arrays.where_v2(is_x, grad, 0), arrays.where_v2(is_x, 0, grad))


@op("Floor", **FLOAT_UNARY)
def floor(x: Value) -> Value:
    """Rounds down."""
    return prim.floor(x)


@op("Ceil", **FLOAT_UNARY)
def ceil(x: Value) -> Value:
    """Rounds up."""
    return prim.ceil(x)


@op("Rint", **FLOAT_UNARY)
def rint(x: Value) -> Value:
    """Rounds to the nearest whole number, and halves to the even one."""
    return prim.round(x)


@op("Round", **UNARY)
def _round(x: Value) -> Value:
    return prim.round(x) if x.element.is_float else x


@floor.gradient
@ceil.gradient
@rint.gradient
@_round.gradient
def _rounding_gradient(op: Operation, grad: Tensor) -> list[None]:
    return [None]


def round(x: Any, name: str | None = None) -> Tensor:
    """Rounds to the nearest whole number, and halves to the even one. Integers stay as they are."""
    tensor = convert_to_tensor(x, name="x")
    return tensor if tensor.dtype.is_integer else _round(tensor, name)


@op("NextAfter", dtypes=(dtypes.float32, dtypes.float64), shape=broadcasting)
def nextafter(x1: Value, x2: Value) -> Value:
    """The number next to `x1` in the direction of `x2`."""
    bits = prim.bitcast(x1, Element.I32 if x1.element is Element.F32 else Element.I64)
    stepped = prim.bitcast(prim.select(prim.eq(x1 < x2, x1 > 0), bits + 1, bits - 1), x1.element)
    least = prim.bitcast(prim.constant(1, bits.element), x1.element)
    moved = prim.select(prim.eq(x1, 0), prim.select(x2 > 0, least, -least), stepped)
    return prim.select((x1 < x2) | (x1 > x2), moved, prim.select(prim.eq(x1, x1), x2, x1))


@nextafter.gradient
def _nextafter_gradient(op: Operation, grad: Tensor) -> Pair:
    x1, x2 = op.inputs
    return unbroadcast(x1, x2, grad, None)[0], arrays.zeros_like(x2)


def polyval(coeffs: Sequence[Any], x: Any, name: str | None = None) -> Tensor:
    """The polynomial in `x` with these coefficients, that of the highest power first."""
    with name_scope(name, "polyval", [*coeffs, x]) as scope:
        point = convert_to_tensor(x, name="x")
        if not len(coeffs):
            return arrays.zeros_like(point, name=scope)
        terms = [convert_to_tensor(coeff, name=f"coeff_{i}") for i, coeff in enumerate(coeffs)]
        return functools.reduce(lambda total, coeff: coeff + total * point, terms)
