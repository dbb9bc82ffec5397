"""The circular and hyperbolic functions and their inverses. Angles are in radians."""

from __future__ import annotations

from minigraph.framework import Operation, Tensor
from minigraph.ir import Value, prim
from minigraph.ops.core import op
from minigraph.ops.maths.arithmetic import Pair, square
from minigraph.ops.maths.broadcasts import unbroadcast
from minigraph.ops.maths.exponentials import rsqrt
from minigraph.ops.maths.kinds import FLOAT_BINARY, FLOAT_UNARY


@op("Sin", **FLOAT_UNARY)
def sin(x: Value) -> Value:
    """Computes the sine."""
    return prim.sin(x)


@sin.gradient
def _sin_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad * cos(op.inputs[0])


@op("Cos", **FLOAT_UNARY)
def cos(x: Value) -> Value:
    """Computes the cosine."""
    return prim.cos(x)


@cos.gradient
def _cos_gradient(op: Operation, grad: Tensor) -> Tensor:
    return -grad * sin(op.inputs[0])


@op("Tan", **FLOAT_UNARY)
def tan(x: Value) -> Value:
    """Computes the tangent."""
    return prim.tan(x)


@tan.gradient
def _tan_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad / square(cos(op.inputs[0]))


@op("Asin", **FLOAT_UNARY)
def asin(x: Value) -> Value:
    """Computes the inverse sine."""
    return prim.asin(x)


@asin.gradient
def _asin_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad * rsqrt(1 - square(op.inputs[0]))


@op("Acos", **FLOAT_UNARY)
def acos(x: Value) -> Value:
    """Computes the inverse cosine."""
    return prim.acos(x)


@acos.gradient
def _acos_gradient(op: Operation, grad: Tensor) -> Tensor:
    return -grad * rsqrt(1 - square(op.inputs[0]))


@op("Atan", **FLOAT_UNARY)
def atan(x: Value) -> Value:
    """Computes the inverse tangent."""
    return prim.atan(x)


@atan.gradient
def _atan_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad / (1 + square(op.inputs[0]))


@op("Sinh", **FLOAT_UNARY)
def sinh(x: Value) -> Value:
    """Computes the hyperbolic sine."""
    return prim.sinh(x)


@sinh.gradient
def _sinh_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad * cosh(op.inputs[0])


@op("Cosh", **FLOAT_UNARY)
def cosh(x: Value) -> Value:
    """Computes the hyperbolic cosine."""
    return prim.cosh(x)


@cosh.gradient
def _cosh_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad * sinh(op.inputs[0])


@op("Asinh", **FLOAT_UNARY)
def asinh(x: Value) -> Value:
    """Computes the inverse hyperbolic sine."""
    return prim.asinh(x)


@asinh.gradient
def _asinh_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad / cosh(op.outputs[0])


@op("Acosh", **FLOAT_UNARY)
def acosh(x: Value) -> Value:
    """Computes the inverse hyperbolic cosine."""
    return prim.acosh(x)


@acosh.gradient
def _acosh_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad / sinh(op.outputs[0])


@op("Atanh", **FLOAT_UNARY)
def atanh(x: Value) -> Value:
    """Computes the inverse hyperbolic tangent."""
    return prim.atanh(x)


@atanh.gradient
def _atanh_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad / (1 - square(op.inputs[0]))


@op("Atan2", **FLOAT_BINARY)
def atan2(y: Value, x: Value) -> Value:
    """The angle of the point `(x, y)`, between -pi and pi."""
    return prim.atan2(y, x)


@atan2.gradient
def _atan2_gradient(op: Operation, grad: Tensor) -> Pair:
    y, x = op.inputs
    scaled = grad / (square(x) + square(y))
    return unbroadcast(y, x, x * scaled, -y * scaled)
