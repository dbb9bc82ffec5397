"""Roots, exponentials, logarithms and the functions that squash.

The ops named `...Grad` compute a slope from the result `y`, and multiply it by `dy`.
"""

from __future__ import annotations

import math
from typing import Any

from minigraph.framework import Operation, Tensor, convert_to_tensor, name_scope
from minigraph.ir import Value, prim
from minigraph.ops import maths
from minigraph.ops.core import op
from minigraph.ops.maths.broadcasts import unbroadcast
from minigraph.ops.maths.kinds import FLOAT_BINARY, FLOAT_UNARY, widened


@op("Sqrt", **FLOAT_UNARY)
def sqrt(x: Value) -> Value:
    """Computes the square root."""
    return prim.sqrt(x)


@sqrt.gradient
def _sqrt_gradient(op: Operation, grad: Tensor) -> Tensor:
    return _sqrt_grad(op.outputs[0], grad)


@op("SqrtGrad", **FLOAT_BINARY)
def _sqrt_grad(y: Value, dy: Value) -> Value:
    # The slope at zero is infinite, which must not turn a gradient that was masked out into NaN.
    return widened(lambda y, dy: prim.select(prim.eq(dy, 0), 0, 0.5 * dy / y), y, dy)


@_sqrt_grad.gradient
def _sqrt_grad_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, Tensor]:
    scaled = grad / op.inputs[0]
    return -scaled * op.outputs[0], 0.5 * scaled


@op("Rsqrt", **FLOAT_UNARY)
def rsqrt(x: Value) -> Value:
    """Computes `1 / sqrt(x)`."""
    return widened(lambda x: 1 / prim.sqrt(x), x)


@rsqrt.gradient
def _rsqrt_gradient(op: Operation, grad: Tensor) -> Tensor:
    return _rsqrt_grad(op.outputs[0], grad)


@op("RsqrtGrad", **FLOAT_BINARY)
def _rsqrt_grad(y: Value, dy: Value) -> Value:
    return widened(lambda y, dy: prim.select(prim.eq(dy, 0), 0, -0.5 * (dy * y) * (y * y)), y, dy)


@_rsqrt_grad.gradient
def _rsqrt_grad_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, Tensor]:
    y, dy = op.inputs
    return -1.5 * grad * dy * y * y, _rsqrt_grad(y, grad)


@op("Exp", **FLOAT_UNARY)
def exp(x: Value) -> Value:
    """Raises e to the power `x`."""
    return prim.exp(x)


@exp.gradient
def _exp_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad * op.outputs[0]


@op("Expm1", **FLOAT_UNARY)
def expm1(x: Value) -> Value:
    """Computes `exp(x) - 1`, precisely also near zero."""
    return prim.expm1(x)


@expm1.gradient
def _expm1_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad * exp(op.inputs[0])


@op("Log", **FLOAT_UNARY)
def log(x: Value) -> Value:
    """Computes the natural logarithm."""
    return prim.log(x)


@log.gradient
def _log_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad / op.inputs[0]


@op("Log1p", **FLOAT_UNARY)
def log1p(x: Value) -> Value:
    """Computes `log(1 + x)`, precisely also near zero."""
    return prim.log1p(x)


@log1p.gradient
def _log1p_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad / (1 + op.inputs[0])


@op("Xlogy", **FLOAT_BINARY)
def xlogy(x: Value, y: Value) -> Value:
    """Computes `x * log(y)`, but 0 wherever `x` is 0."""
    return widened(lambda x, y: prim.select(prim.eq(x, 0), 0, x * prim.log(y)), x, y)


@xlogy.gradient
def _xlogy_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, Tensor]:
    x, y = op.inputs
    is_used = maths.cast(maths.not_equal(x, 0), x.dtype)
    return unbroadcast(x, y, grad * xlogy(is_used, y), grad * maths.xdivy(x, y))


@op("Sigmoid", **FLOAT_UNARY)
def sigmoid(x: Value) -> Value:
    """Computes `1 / (1 + exp(-x))`."""
    return prim.logistic(x)


@sigmoid.gradient
def _sigmoid_gradient(op: Operation, grad: Tensor) -> Tensor:
    return _sigmoid_grad(op.outputs[0], grad)


@op("SigmoidGrad", **FLOAT_BINARY)
def _sigmoid_grad(y: Value, dy: Value) -> Value:
    return widened(lambda y, dy: dy * y * (1 - y), y, dy)


@_sigmoid_grad.gradient
def _sigmoid_grad_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, Tensor]:
    y, dy = op.inputs
    return grad * dy * (1 - 2 * y), _sigmoid_grad(y, grad)


def log_sigmoid(x: Any, name: str | None = None) -> Tensor:
    """Computes `log(sigmoid(x))` without overflow."""
    from minigraph.ops import nn  # It re-exports functions of this family, which must exist by then.

    with name_scope(name, "LogSigmoid", [x]) as scope:
        return maths.negative(nn.softplus(-convert_to_tensor(x, name="x")), scope)


@op("Tanh", **FLOAT_UNARY)
def tanh(x: Value) -> Value:
    """Computes the hyperbolic tangent."""
    return prim.tanh(x)


@tanh.gradient
def _tanh_gradient(op: Operation, grad: Tensor) -> Tensor:
    return _tanh_grad(op.outputs[0], grad)


@op("TanhGrad", **FLOAT_BINARY)
def _tanh_grad(y: Value, dy: Value) -> Value:
    return widened(lambda y, dy: dy * (1 - y * y), y, dy)


@_tanh_grad.gradient
def _tanh_grad_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, Tensor]:
    y, dy = op.inputs
    return -2 * grad * dy * y, _tanh_grad(y, grad)


@op("Erf", **FLOAT_UNARY)
def erf(x: Value) -> Value:
    """Computes the error function."""
    return prim.erf(x)


@erf.gradient
def _erf_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad * (2 / math.sqrt(math.pi)) * exp(-maths.square(op.inputs[0]))


@op("Erfc", **FLOAT_UNARY)
def erfc(x: Value) -> Value:
    """Computes `1 - erf(x)`, precisely also for a large `x`."""
    return prim.erfc(x)


@erfc.gradient
def _erfc_gradient(op: Operation, grad: Tensor) -> Tensor:
    return -_erf_gradient(op, grad)
