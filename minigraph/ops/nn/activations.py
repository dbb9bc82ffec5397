"""Nonlinearities, and the ops that give their gradients."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Value, prim
from minigraph.ops import arrays, maths
from minigraph.ops.core import FLOATING, NUMERIC, OPS, op, unchanged
from minigraph.ops.nn.arguments import attributes_of

# From Klambauer, Unterthiner, Mayr and Hochreiter, "Self-Normalizing Neural Networks" (2017).
_SELU_SCALE = 1.0507009873554805
_SELU_DEPTH = _SELU_SCALE * 1.6732632423543772


def _same_shape(op: Operation) -> TensorShape:
    return op.inputs[0].shape.merge_with(op.inputs[1].shape)


def _paired(gradients: Value, at: Value) -> tuple[Value, Value]:
    fitted = prim.conform(gradients, at.shape, "Inputs must have the same shape: {} vs. {}", gradients.shape, at.shape)
    return prim.widen(fitted), prim.widen(at)


def _masked(gradients: Value, mask: Value) -> Value:
    # A product, so that an infinite gradient gives NaN where it is blocked, as in TensorFlow.
    return gradients * prim.convert(mask, gradients.element)


@op("Relu", dtypes=NUMERIC, shape=unchanged)
def relu(features: Value) -> Value:
    """Computes `max(features, 0)`."""
    return prim.max(features, 0)


@op("ReluGrad", dtypes=NUMERIC, shape=_same_shape)
def _relu_grad(gradients: Value, features: Value) -> Value:
    grad, x = _paired(gradients, features)
    return prim.convert(_masked(grad, x > 0), features.element)


@relu.gradient
def _relu_gradient(op: Operation, grad: Tensor) -> Tensor:
    # The output has the same signs, and the next layer's gradient keeps it alive anyway.
    return _relu_grad(grad, op.outputs[0])


@op("Relu6", dtypes=NUMERIC, shape=unchanged)
def relu6(features: Value) -> Value:
    """Computes `min(max(features, 0), 6)`."""
    return prim.min(prim.max(features, 0), 6)


@op("Relu6Grad", dtypes=NUMERIC, shape=_same_shape)
def _relu6_grad(gradients: Value, features: Value) -> Value:
    grad, x = _paired(gradients, features)
    return prim.convert(_masked(grad, (x > 0) & (x < 6)), features.element)


@relu6.gradient
def _relu6_gradient(op: Operation, grad: Tensor) -> Tensor:
    return _relu6_grad(grad, op.outputs[0])


@op("LeakyRelu", dtypes=FLOATING, shape=unchanged)
def _leaky_relu(features: Value, *, alpha: float = 0.2) -> Value:
    return prim.select(features > 0, features, features * alpha)


@op("LeakyReluGrad", dtypes=FLOATING, shape=_same_shape)
def _leaky_relu_grad(gradients: Value, features: Value, *, alpha: float = 0.2) -> Value:
    grad, x = _paired(gradients, features)
    return prim.convert(prim.select(x > 0, grad, grad * alpha), features.element)


@_leaky_relu.gradient
def _leaky_relu_gradient(op: Operation, grad: Tensor) -> Tensor:
    return _leaky_relu_grad(grad, op.inputs[0], op.attrs["alpha"])


@_relu_grad.gradient
@_relu6_grad.gradient
@_leaky_relu_grad.gradient
def _piecewise_constant_slope_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, Tensor]:
    return OPS[op.type](grad, op.inputs[1], **attributes_of(op)), arrays.zeros_like(op.inputs[1])


def leaky_relu(features: Any, alpha: Any = 0.2, name: str | None = None) -> Tensor:
    """`features` where positive, and `alpha * features` elsewhere. Integers become float32."""
    with name_scope(name, "LeakyRelu", [features]) as scope:
        features = convert(features, name="features")
        if features.dtype.is_integer:
            features = maths.cast(features, dtypes.float32)
        return _leaky_relu(features, alpha.item() if isinstance(alpha, np.ndarray) else alpha, scope)


def _exponential_linear(features: Value, scale: float, depth: float) -> Value:
    x = prim.widen(features)
    return prim.convert(prim.select(x < 0, depth * prim.expm1(x), scale * x), features.element)


def _exponential_linear_grad(gradients: Value, outputs: Value, scale: float, depth: float) -> Value:
    grad, y = _paired(gradients, outputs)
    return prim.convert(grad * prim.select(y < 0, y + depth, scale), outputs.element)


@op("Elu", dtypes=FLOATING, shape=unchanged)
def elu(features: Value) -> Value:
    """`exp(features) - 1` where negative, and `features` elsewhere."""
    return _exponential_linear(features, 1, 1)


@op("EluGrad", dtypes=FLOATING, shape=_same_shape)
def _elu_grad(gradients: Value, outputs: Value) -> Value:
    return _exponential_linear_grad(gradients, outputs, 1, 1)


@elu.gradient
def _elu_gradient(op: Operation, grad: Tensor) -> Tensor:
    return _elu_grad(grad, op.outputs[0])


@op("Selu", dtypes=FLOATING, shape=unchanged)
def selu(features: Value) -> Value:
    """An `elu` scaled so that layers keep a mean of 0 and a variance of 1."""
    return _exponential_linear(features, _SELU_SCALE, _SELU_DEPTH)


@op("SeluGrad", dtypes=FLOATING, shape=_same_shape)
def _selu_grad(gradients: Value, outputs: Value) -> Value:
    return _exponential_linear_grad(gradients, outputs, _SELU_SCALE, _SELU_DEPTH)


@selu.gradient
def _selu_gradient(op: Operation, grad: Tensor) -> Tensor:
    return _selu_grad(grad, op.outputs[0])


@_elu_grad.gradient
@_selu_grad.gradient
def _exponential_slope_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, Tensor]:
    first, y = op.inputs
    return OPS[op.type](grad, y), arrays.where(y < 0, grad * first, arrays.zeros_like(y))


@op("Softplus", dtypes=FLOATING, shape=unchanged)
def softplus(features: Value) -> Value:
    """Computes `log(1 + exp(features))` without overflow."""
    x = prim.widen(features)
    return prim.convert(prim.max(x, 0) + prim.log1p(prim.exp(-abs(x))), features.element)


@op("SoftplusGrad", dtypes=FLOATING, shape=_same_shape)
def _softplus_grad(gradients: Value, features: Value) -> Value:
    grad, x = _paired(gradients, features)
    return prim.convert(grad * prim.logistic(x), features.element)


@softplus.gradient
def _softplus_gradient(op: Operation, grad: Tensor) -> Tensor:
    return _softplus_grad(grad, op.inputs[0])


@_softplus_grad.gradient
def _softplus_grad_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, Tensor]:
    x = op.inputs[1]
    return _softplus_grad(grad, x), _softplus_grad(grad * op.outputs[0], -x)


@op("Softsign", dtypes=FLOATING, shape=unchanged)
def softsign(features: Value) -> Value:
    """Computes `features / (abs(features) + 1)`."""
    x = prim.widen(features)
    return prim.convert(x / (abs(x) + 1), features.element)


@op("SoftsignGrad", dtypes=FLOATING, shape=_same_shape)
def _softsign_grad(gradients: Value, features: Value) -> Value:
    grad, x = _paired(gradients, features)
    divisor = abs(x) + 1
    return prim.convert(grad / (divisor * divisor), features.element)


@softsign.gradient
def _softsign_gradient(op: Operation, grad: Tensor) -> Tensor:
    return _softsign_grad(grad, op.inputs[0])


@_softsign_grad.gradient
def _softsign_grad_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, Tensor]:
    x = op.inputs[1]
    return _softsign_grad(grad, x), -2 * maths.sign(x) * grad * op.outputs[0] / (abs(x) + 1)


def crelu(features: Any, name: str | None = None, axis: Any = -1) -> Tensor:
    """The `relu` of `features` and that of `-features`, joined along `axis`."""
    with name_scope(name, "CRelu", [features]) as scope:
        features = convert(features, name="features")
        return relu(arrays.concat([features, -features], axis, scope))


def swish(features: Any) -> Tensor:
    """Computes `features * sigmoid(features)`."""
    x = convert(features, name="features")
    return x * maths.sigmoid(x)
