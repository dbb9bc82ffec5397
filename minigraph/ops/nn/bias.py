"""Adding a number to each channel."""

from __future__ import annotations

from typing import Any

from minigraph.framework.conversion import convert
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Value, prim
from minigraph.ops import arrays, maths
from minigraph.ops.core import NUMERIC, op
from minigraph.ops.nn.activations import relu
from minigraph.ops.nn.arguments import is_channels_first


def _static_axis(op: Operation) -> int:
    shape = op.inputs[0].shape
    if shape.rank is not None and shape.rank < 2:
        raise ValueError(f"Shape must be at least rank 2 but is rank {shape.rank}")
    return 1 if is_channels_first(op.attrs.get("data_format"), 2) else -1


def _biased_shape(op: Operation) -> TensorShape:
    axis, (value, bias) = _static_axis(op), op.inputs
    if value.shape.sizes is None:
        return value.shape
    sizes, (count,) = value.shape.as_list(), bias.shape.with_rank(1).as_list()
    if count is not None:
        if sizes[axis] not in (None, count):
            raise ValueError(f"Dimensions must be equal, but are {sizes[axis]} and {count}")
        sizes[axis] = count
    return TensorShape(sizes)


def _channel_axis(value: Value, data_format: str) -> int:
    if value.rank < 2:
        prim.fail("Input tensor must be at least 2D: {}", value.shape)
    return 1 if data_format == "NCHW" else value.rank - 1


def _add(value: Value, bias: Value, data_format: str) -> Value:
    axis = _channel_axis(value, data_format)
    problem = (
        "Must provide as many biases as the channel dimension of the input tensor: {} vs. {}",
        bias.shape,
        value.shape,
    )
    (count,) = prim.common_shape([bias.shape, (value.shape[axis],)])
    value = prim.conform(value, prim.replaced(value.shape, axis, count), *problem)
    return value + prim.expand_dims(prim.conform(bias, [count], *problem), *range(1, value.rank - axis))


@op("BiasAdd", dtypes=NUMERIC, ranks={"bias": 1}, shape=_biased_shape)
def _bias_add(value: Value, bias: Value, *, data_format: str = "NHWC") -> Value:
    return _add(value, bias, data_format)


@op("BiasAddV1", dtypes=NUMERIC, ranks={"bias": 1}, shape=_biased_shape)
def _bias_add_v1(value: Value, bias: Value) -> Value:
    return _add(value, bias, "NHWC")


@op("BiasAddGrad", dtypes=NUMERIC, shape=lambda op: TensorShape([op.inputs[0].shape[_static_axis(op)]]))
def _bias_add_grad(out_backprop: Value, *, data_format: str = "NHWC") -> Value:
    kept = _channel_axis(out_backprop, data_format)
    return prim.reduce("add", out_backprop, [axis for axis in range(out_backprop.rank) if axis != kept])


@_bias_add.gradient
@_bias_add_v1.gradient
def _bias_add_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, Tensor]:
    return grad, _bias_add_grad(grad, op.attrs.get("data_format"))


@_bias_add_grad.gradient
def _bias_add_grad_gradient(op: Operation, grad: Tensor) -> Tensor:
    return _bias_add(arrays.zeros_like(op.inputs[0]), grad, op.attrs["data_format"])


def bias_add(value: Any, bias: Any, data_format: str | None = None, name: str | None = None) -> Tensor:
    """Adds a vector along the last axis, or along axis 1 if `data_format` starts with `NC`."""
    channels_first = data_format is not None and data_format.startswith("NC")
    if not (data_format is None or channels_first or (data_format.startswith("N") and data_format.endswith("C"))):
        raise ValueError(f"data_format must be of the form `N...C` or `NC...`, not {data_format!r}.")
    with name_scope(name, "BiasAdd", [value, bias]) as scope:
        value = convert(value, name="input")
        bias = convert(bias, value.dtype.base_dtype, "bias")
        return _bias_add(value, bias, "NCHW" if channels_first else "NHWC", scope)


def _product(x: Any, weights: Any) -> Tensor:
    return maths.matmul(convert(x, name="x"), convert(weights, name="weights"))


def xw_plus_b(x: Any, weights: Any, biases: Any, name: str | None = None) -> Tensor:
    """Computes `matmul(x, weights) + biases`."""
    with name_scope(name, "xw_plus_b", [x, weights, biases]) as scope:
        return bias_add(_product(x, weights), biases, name=scope)


def relu_layer(x: Any, weights: Any, biases: Any, name: str | None = None) -> Tensor:
    """Computes `relu(matmul(x, weights) + biases)`."""
    with name_scope(name, "relu_layer", [x, weights, biases]) as scope:
        return relu(bias_add(_product(x, weights), biases), scope)
