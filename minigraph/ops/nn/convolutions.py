"""Convolutions in one to three dimensions, and their transposes. Filters are `[*taps, inputs, outputs]`.

Strides and dilations are one number, one for each spatial axis, or one for each axis. `use_cudnn_on_gpu` is a hint
without effect.
"""

from __future__ import annotations

from collections.abc import Sized
from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.scopes import name_scope
from minigraph.framework.tensor import Tensor, is_tensor
from minigraph.ops import arrays
from minigraph.ops.core.arguments import either
from minigraph.ops.nn.arguments import is_channels_first, layout, per_axis, strides_and_rates, with_height
from minigraph.ops.nn.convolution_ops import CONV_2D, CONV_3D, DEPTHWISE
from minigraph.ops.nn.dilation import with_space_to_batch

conv3d_backprop_filter = CONV_3D.filter_gradient
depthwise_conv2d_native = DEPTHWISE.forward
depthwise_conv2d_native_backprop_filter = DEPTHWISE.filter_gradient
depthwise_conv2d_native_backprop_input = DEPTHWISE.input_gradient


def _attributes(
    spatial_rank: int, strides: Any, padding: Any, data_format: str | None, dilations: Any
) -> dict[str, Any]:
    """Those of the op that computes a convolution of this rank. A sequence is computed as an image of one row."""
    channels_first = is_channels_first(data_format, spatial_rank)
    attrs: dict[str, Any] = {"padding": padding, "data_format": layout(max(spatial_rank, 2), channels_first)}
    for name, value in (("strides", strides), ("dilations", dilations)):
        numbers = per_axis(value, spatial_rank, channels_first, name)
        attrs[name] = with_height(numbers, channels_first) if spatial_rank == 1 else numbers
    if isinstance(padding, list | tuple) and spatial_rank == 2:
        if len(padding) != 4 or not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in padding):
            raise ValueError(f"When padding is a list, it must be of size 4 and hold pairs. Got padding: {padding}")
        attrs.update(padding="EXPLICIT", explicit_paddings=[width for pair in padding for width in pair])
    return attrs


def _convolve(spatial_rank: int, input: Any, filter: Any, name: str | None, **attrs: Any) -> Tensor:
    if spatial_rank > 1:
        return (CONV_2D if spatial_rank == 2 else CONV_3D).forward(input, filter, name=name, **attrs)
    row = attrs["data_format"].index("H")
    image = CONV_2D.forward(arrays.expand_dims(input, row), arrays.expand_dims(filter, 0), name=name, **attrs)
    return arrays.squeeze(image, [row])


def conv1d(
    value: Any = None,
    filters: Any = None,
    stride: Any = None,
    padding: str | None = None,
    use_cudnn_on_gpu: bool | None = None,
    data_format: str | None = None,
    name: str | None = None,
    input: Any = None,
    dilations: Any = None,
) -> Tensor:
    """Slides `filters` along a batch of sequences."""
    value = either("input", input, "value", value)
    with name_scope(name, "conv1d", [value, filters]) as scope:
        attrs = _attributes(1, stride, padding, data_format, dilations)
        return _convolve(1, value, filters, scope, use_cudnn_on_gpu=use_cudnn_on_gpu, **attrs)


def conv2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: Any = (1, 1, 1, 1),
    name: str | None = None,
    filters: Any = None,
) -> Tensor:
    """Slides `filter` over a batch of images. `padding` is "SAME", "VALID", or a pair of widths for each axis."""
    attrs = _attributes(2, strides, padding, data_format, dilations)
    filter = either("filters", filters, "filter", filter)
    return _convolve(2, input, filter, name, use_cudnn_on_gpu=use_cudnn_on_gpu, **attrs)


def conv3d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: str | None = None,
    data_format: str = "NDHWC",
    dilations: Any = (1, 1, 1, 1, 1),
    name: str | None = None,
    filters: Any = None,
) -> Tensor:
    """Slides `filter` through a batch of volumes."""
    attrs = _attributes(3, strides, padding, data_format, dilations)
    return _convolve(3, input, either("filters", filters, "filter", filter), name, **attrs)


def convolution(
    input: Any,
    filter: Any = None,
    padding: Any = None,
    strides: Any = None,
    dilation_rate: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """A convolution in as many dimensions as the operands have. It may be strided or dilated, but not both."""
    filter = either("filters", filters, "filter", filter)
    with name_scope(name, "convolution", [input, filter]) as scope:
        input, filter = convert(input, name="input"), convert(filter, name="filter")
        rank = input.shape.rank or filter.shape.rank
        if rank is None:
            raise ValueError("rank of input or filter must be known")
        rates = either("dilations", dilations, "dilation_rate", dilation_rate)
        attrs = _attributes(rank - 2, strides, padding, data_format, rates)
        strides_and_rates(attrs["strides"], attrs["dilations"], len(attrs["strides"]))
        return _convolve(rank - 2, input, filter, scope, **attrs)


def atrous_conv2d(value: Any, filters: Any, rate: Any, padding: str, name: str | None = None) -> Tensor:
    """A convolution of images whose taps are `rate` apart."""
    return convolution(value, filters, padding, dilation_rate=rate, name=name)


def conv2d_backprop_input(
    input_sizes: Any,
    filter: Any = None,
    out_backprop: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: Any = (1, 1, 1, 1),
    name: str | None = None,
    filters: Any = None,
) -> Tensor:
    """The gradient of `conv2d` with respect to its input."""
    attrs = _attributes(2, strides, padding, data_format, dilations)
    filter = either("filters", filters, "filter", filter)
    return CONV_2D.input_gradient(
        input_sizes, filter, out_backprop, use_cudnn_on_gpu=use_cudnn_on_gpu, name=name, **attrs
    )


def conv2d_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: Any,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: Any = (1, 1, 1, 1),
    name: str | None = None,
) -> Tensor:
    """The gradient of `conv2d` with respect to its filter."""
    attrs = _attributes(2, strides, padding, data_format, dilations)
    return CONV_2D.filter_gradient(
        input, filter_sizes, out_backprop, use_cudnn_on_gpu=use_cudnn_on_gpu, name=name, **attrs
    )


def _transposed(
    spatial_rank: int, input: Any, filter: Any, output_shape: Any, name: str | None, attrs: dict[str, Any]
) -> Tensor:
    with name_scope(name, f"conv{spatial_rank}d_transpose", [input, filter, output_shape]) as scope:
        if spatial_rank > 1:
            ops = CONV_2D if spatial_rank == 2 else CONV_3D
            return ops.input_gradient(output_shape, filter, input, name=scope, **attrs)
        row = attrs["data_format"].index("H")
        input, filter = arrays.expand_dims(input, row), arrays.expand_dims(filter, 0)
        shape = convert(output_shape, dtypes.int32, "output_shape")
        shape = arrays.concat([shape[:row], [1], shape[row:]], 0)
        return arrays.squeeze(CONV_2D.input_gradient(shape, filter, input, name=scope, **attrs), [row])


def conv1d_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: str = "SAME",
    data_format: str = "NWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of the `conv1d` that takes `output_shape` to the shape of `input`."""
    return _transposed(1, input, filters, output_shape, name, _attributes(1, strides, padding, data_format, dilations))


def conv2d_transpose(
    value: Any = None,
    filter: Any = None,
    output_shape: Any = None,
    strides: Any = None,
    padding: Any = "SAME",
    data_format: str = "NHWC",
    name: str | None = None,
    input: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """The transpose of the `conv2d` that takes `output_shape` to the shape of `value`."""
    value, filter = either("input", input, "value", value), either("filters", filters, "filter", filter)
    return _transposed(2, value, filter, output_shape, name, _attributes(2, strides, padding, data_format, dilations))


def conv3d_transpose(
    value: Any = None,
    filter: Any = None,
    output_shape: Any = None,
    strides: Any = None,
    padding: str = "SAME",
    data_format: str = "NDHWC",
    name: str | None = None,
    input: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """The transpose of the `conv3d` that takes `output_shape` to the shape of `value`."""
    value, filter = either("input", input, "value", value), either("filters", filters, "filter", filter)
    return _transposed(3, value, filter, output_shape, name, _attributes(3, strides, padding, data_format, dilations))


def conv_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of a convolution in as many dimensions as `output_shape` says."""
    rank = (
        output_shape.shape.num_elements()
        if is_tensor(output_shape)
        else len(output_shape)
        if isinstance(output_shape, Sized)
        else None
    )
    if rank not in (3, 4, 5):
        raise ValueError(f"output_shape must be a tensor or a sized collection of length 3, 4 or 5: {output_shape!r}")
    attrs = _attributes(rank - 2, strides, padding, data_format, dilations)
    return _transposed(rank - 2, input, filters, output_shape, name or "conv_transpose", attrs)


def atrous_conv2d_transpose(
    value: Any, filters: Any, output_shape: Any, rate: int, padding: str, name: str | None = None
) -> Tensor:
    """The transpose of `atrous_conv2d`."""
    attrs = _attributes(2, 1, padding, None, rate)
    return _transposed(2, value, filters, output_shape, name or "atrous_conv2d_transpose", attrs)


def depthwise_conv2d(
    input: Any,
    filter: Any,
    strides: Any,
    padding: str,
    rate: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Tensor:
    """Convolves each channel with its own filters. Output channel `c * multiplier + m` is from `filter[:, :, c, m]`."""
    rate = either("dilations", dilations, "rate", rate)
    with name_scope(name, "depthwise", [input, filter]) as scope:
        input, filter = convert(input, name="tensor_in"), convert(filter, name="filter_in")

        def undilated(x: Tensor, _: int, padding: str) -> Tensor:
            if x is not input and max(strides) > 1:
                raise ValueError("strides > 1 not supported in conjunction with dilation_rate > 1")
            return depthwise_conv2d_native(x, filter, strides, padding, data_format, name=scope)

        if rate is None:
            return undilated(input, 2, padding)
        # TensorFlow's CPU kernel ignores the op's `dilations`, so a graph that set them could not be exported.
        return with_space_to_batch(input, rate, padding, undilated, arrays.shape(filter), data_format=data_format)


def separable_conv2d(
    input: Any,
    depthwise_filter: Any,
    pointwise_filter: Any,
    strides: Any,
    padding: str,
    rate: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Tensor:
    """A `depthwise_conv2d`, then a 1x1 convolution that mixes the channels."""
    with name_scope(name, "separable_conv2d", [input, depthwise_filter, pointwise_filter]) as scope:
        pointwise = convert(pointwise_filter, name="pointwise_filter")
        pointwise.shape.assert_is_compatible_with([1, 1, None, None])
        spread = depthwise_conv2d(input, depthwise_filter, strides, padding, rate, None, data_format, dilations)
        return _convolve(2, spread, pointwise, scope, **_attributes(2, 1, "VALID", data_format, 1))
