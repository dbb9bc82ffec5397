"""The convolution ops. Each kind is three ops, and the gradients of each of the three are the other two."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from minigraph.framework import dtypes
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Value
from minigraph.ops import arrays
from minigraph.ops.core import FLOATING, OpDef, constant_shape, index_type, op
from minigraph.ops.nn.arguments import attributes_of, layout
from minigraph.ops.nn.convolution_lowering import Convolution, DepthwiseConvolution
from minigraph.ops.nn.windows import Layout


class ConvolutionOps(NamedTuple):
    forward: OpDef[Tensor]
    input_gradient: OpDef[Tensor]
    filter_gradient: OpDef[Tensor]


def _output_shape(op: Operation, rank: int) -> TensorShape:
    placement = Layout.of_op(op, rank)
    *leading, have = placement.ordered(op.inputs[0].shape.with_rank(rank).as_list())
    *taps, want, outputs = op.inputs[1].shape.with_rank(rank).as_list()
    if have is not None and want is not None and have != want:
        if op.type != "Conv2D":
            raise ValueError(f"Dimensions must be equal, but are {have} and {want}")
        if not want or have % want:
            raise ValueError(f"Depth of input ({have}) is not a multiple of input depth of filter ({want})")
    if op.type == "DepthwiseConv2dNative":
        inputs = want if have is None else have
        outputs = None if inputs is None or outputs is None else inputs * outputs
    return placement.static_shape([*leading, outputs], dict(enumerate(taps, 1)))


def _declare(op_type: str, rank: int, *inputs: str, **types: Any) -> Callable[[Callable[..., Value]], OpDef[Tensor]]:
    """`inputs` are the names of the inputs, of which a gradient op has one that gives its result's shape."""
    sizes_at = next((position for position, name in enumerate(inputs) if name.endswith("_sizes")), None)

    def shape(op: Operation) -> TensorShape:
        if sizes_at is None:
            return _output_shape(op, rank)
        Layout.of_op(op, rank)
        return constant_shape(op.inputs[sizes_at]).with_rank(rank)

    types = {"input_sizes": dtypes.int32, "filter_sizes": dtypes.int32, **types}
    ranks = {name: 1 if name in types else rank for name in inputs}
    return op(op_type, dtypes=FLOATING, types=types, ranks=ranks, shape=shape)


def _with_gradients(ops: ConvolutionOps) -> ConvolutionOps:
    @ops.forward.gradient
    def of_forward(op: Operation, grad: Tensor) -> tuple[Tensor, Tensor]:
        (x, filter), attrs = op.inputs, attributes_of(op)
        return (
            ops.input_gradient(arrays.shape(x), filter, grad, **attrs),
            ops.filter_gradient(x, arrays.shape(filter), grad, **attrs),
        )

    @ops.input_gradient.gradient
    def of_input_gradient(op: Operation, grad: Tensor) -> tuple[None, Tensor, Tensor]:
        (_, filter, first), attrs = op.inputs, attributes_of(op)
        return None, ops.filter_gradient(grad, arrays.shape(filter), first, **attrs), ops.forward(grad, filter, **attrs)

    @ops.filter_gradient.gradient
    def of_filter_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None, Tensor]:
        (x, _, first), attrs = op.inputs, attributes_of(op)
        return ops.input_gradient(arrays.shape(x), grad, first, **attrs), None, ops.forward(x, grad, **attrs)

    return ops


@_declare("Conv2D", 4, "input", "filter")
def _conv2d_forward(
    input: Value,
    filter: Value,
    *,
    strides: tuple[int, ...],
    padding: str,
    use_cudnn_on_gpu: bool = True,
    explicit_paddings: tuple[int, ...] = (),
    data_format: str = "NHWC",
    dilations: tuple[int, ...] = (1, 1, 1, 1),
) -> Value:
    return Convolution(Layout.of(4, strides, padding, data_format, dilations, explicit_paddings)).forward(input, filter)


@_declare("Conv2DBackpropInput", 4, "input_sizes", "filter", "out_backprop")
def _conv2d_input_gradient(
    input_sizes: Value,
    filter: Value,
    out_backprop: Value,
    *,
    strides: tuple[int, ...],
    padding: str,
    use_cudnn_on_gpu: bool = True,
    explicit_paddings: tuple[int, ...] = (),
    data_format: str = "NHWC",
    dilations: tuple[int, ...] = (1, 1, 1, 1),
) -> Value:
    return Convolution(Layout.of(4, strides, padding, data_format, dilations, explicit_paddings)).input_gradient(
        input_sizes, filter, out_backprop
    )


@_declare("Conv2DBackpropFilter", 4, "input", "filter_sizes", "out_backprop")
def _conv2d_filter_gradient(
    input: Value,
    filter_sizes: Value,
    out_backprop: Value,
    *,
    strides: tuple[int, ...],
    padding: str,
    use_cudnn_on_gpu: bool = True,
    explicit_paddings: tuple[int, ...] = (),
    data_format: str = "NHWC",
    dilations: tuple[int, ...] = (1, 1, 1, 1),
) -> Value:
    return Convolution(Layout.of(4, strides, padding, data_format, dilations, explicit_paddings)).filter_gradient(
        input, filter_sizes, out_backprop
    )


def _declare_unpadded(op_type: str, suffix: str, rank: int, kind: type[Convolution], **types: Any) -> ConvolutionOps:
    """The kinds that have no explicit padding."""
    last, ones = layout(rank - 2, False), (1,) * rank

    @_declare(op_type, rank, "input", "filter")
    def forward(
        input: Value,
        filter: Value,
        *,
        strides: tuple[int, ...],
        padding: str,
        data_format: str = last,
        dilations: tuple[int, ...] = ones,
    ) -> Value:
        return kind(Layout.of(rank, strides, padding, data_format, dilations)).forward(input, filter)

    @_declare(f"{op_type}BackpropInput{suffix}", rank, "input_sizes", "filter", "out_backprop", **types)
    def input_gradient(
        input_sizes: Value,
        filter: Value,
        out_backprop: Value,
        *,
        strides: tuple[int, ...],
        padding: str,
        data_format: str = last,
        dilations: tuple[int, ...] = ones,
    ) -> Value:
        return kind(Layout.of(rank, strides, padding, data_format, dilations)).input_gradient(
            input_sizes, filter, out_backprop
        )

    @_declare(f"{op_type}BackpropFilter{suffix}", rank, "input", "filter_sizes", "out_backprop")
    def filter_gradient(
        input: Value,
        filter_sizes: Value,
        out_backprop: Value,
        *,
        strides: tuple[int, ...],
        padding: str,
        data_format: str = last,
        dilations: tuple[int, ...] = ones,
    ) -> Value:
        return kind(Layout.of(rank, strides, padding, data_format, dilations)).filter_gradient(
            input, filter_sizes, out_backprop
        )

    return _with_gradients(ConvolutionOps(forward, input_gradient, filter_gradient))


CONV_2D = _with_gradients(ConvolutionOps(_conv2d_forward, _conv2d_input_gradient, _conv2d_filter_gradient))
CONV_3D = _declare_unpadded("Conv3D", "V2", 5, Convolution, input_sizes=index_type("Tshape"))
DEPTHWISE = _declare_unpadded("DepthwiseConv2dNative", "", 4, DepthwiseConvolution)
