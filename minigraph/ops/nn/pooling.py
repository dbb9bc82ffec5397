"""Maxima and averages over windows in one to three dimensions. Padding counts in neither.

`ksize` and `strides` are one number, one for each spatial axis, or one for each axis.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from minigraph.framework.conversion import convert
from minigraph.framework.dtypes import as_dtype
from minigraph.framework.scopes import name_scope
from minigraph.framework.tensor import Tensor
from minigraph.ops import arrays
from minigraph.ops.core import INDEX
from minigraph.ops.core.arguments import either
from minigraph.ops.nn.arguments import is_channels_first, layout, per_axis, strides_and_rates, with_height
from minigraph.ops.nn.dilation import with_space_to_batch
from minigraph.ops.nn.pooling_ops import POOLING_OPS, max_pool_and_argmax


def _pool(
    kind: str, spatial_rank: int, input: Any, ksize: Any, strides: Any, padding: str, data_format: str | None, name: str
) -> Tensor:
    channels_first = is_channels_first(data_format, spatial_rank)
    ksize = per_axis(ksize, spatial_rank, channels_first, "ksize")
    strides = per_axis(strides, spatial_rank, channels_first, "strides")
    if spatial_rank > 1:
        return POOLING_OPS[kind][spatial_rank](input, ksize, strides, padding, data_format, name)
    with name_scope(name, values=[input]) as scope:
        row = 1 + channels_first
        ksize, strides = with_height(ksize, channels_first), with_height(strides, channels_first)
        image = _pool(
            kind, 2, arrays.expand_dims(input, row), ksize, strides, padding, layout(2, channels_first), scope
        )
        return arrays.squeeze(image, [row])


def _spatial_rank(input: Tensor, data_format: str | None) -> int:
    if input.shape.rank is not None:
        return input.shape.rank - 2
    if data_format is None:
        raise ValueError("The input must have a known rank, or a data_format must be given.")
    return len(data_format) - 2


def max_pool(
    value: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    name: str | None = None,
    input: Any = None,
) -> Tensor:
    """The maximum of each window of a batch of images."""
    return _pool(
        "MAX", 2, either("input", input, "value", value), ksize, strides, padding, data_format, name or "MaxPool"
    )


def max_pool1d(
    input: Any, ksize: Any, strides: Any, padding: str, data_format: str = "NWC", name: str | None = None
) -> Tensor:
    """The maximum of each window of a batch of sequences."""
    return _pool("MAX", 1, input, ksize, strides, padding, data_format, name or "MaxPool1d")


def max_pool2d(
    input: Any, ksize: Any, strides: Any, padding: str, data_format: str = "NHWC", name: str | None = None
) -> Tensor:
    """The maximum of each window of a batch of images."""
    return _pool("MAX", 2, input, ksize, strides, padding, data_format, name or "MaxPool2d")


def max_pool3d(
    input: Any, ksize: Any, strides: Any, padding: str, data_format: str = "NDHWC", name: str | None = None
) -> Tensor:
    """The maximum of each window of a batch of volumes."""
    return _pool("MAX", 3, input, ksize, strides, padding, data_format, name or "MaxPool3D")


def max_pool_v2(
    input: Any, ksize: Any, strides: Any, padding: str, data_format: str | None = None, name: str | None = None
) -> Tensor:
    """The maximum of each window, in as many dimensions as the input has."""
    input = convert(input, name="input")
    return _pool(
        "MAX", _spatial_rank(input, data_format), input, ksize, strides, padding, data_format, name or "MaxPool"
    )


def avg_pool(
    value: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    name: str | None = None,
    input: Any = None,
) -> Tensor:
    """The average of each window of a batch of images."""
    return _pool(
        "AVG", 2, either("input", input, "value", value), ksize, strides, padding, data_format, name or "AvgPool"
    )


def avg_pool1d(
    input: Any, ksize: Any, strides: Any, padding: str, data_format: str = "NWC", name: str | None = None
) -> Tensor:
    """The average of each window of a batch of sequences."""
    return _pool("AVG", 1, input, ksize, strides, padding, data_format, name or "AvgPool1D")


def avg_pool3d(
    input: Any, ksize: Any, strides: Any, padding: str, data_format: str = "NDHWC", name: str | None = None
) -> Tensor:
    """The average of each window of a batch of volumes."""
    return _pool("AVG", 3, input, ksize, strides, padding, data_format, name or "AvgPool3D")


def avg_pool_v2(
    input: Any, ksize: Any, strides: Any, padding: str, data_format: str | None = None, name: str | None = None
) -> Tensor:
    """The average of each window, in as many dimensions as the input has."""
    input = convert(input, name="input")
    return _pool(
        "AVG", _spatial_rank(input, data_format), input, ksize, strides, padding, data_format, name or "AvgPool"
    )


def pool(
    input: Any,
    window_shape: Any,
    pooling_type: str,
    padding: str,
    dilation_rate: Any = None,
    strides: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Tensor:
    """The "MAX" or "AVG" of each window of the shape `window_shape`, which may be strided or dilated."""
    if pooling_type not in POOLING_OPS or len(window_shape) not in (1, 2, 3):
        raise ValueError(f"{len(window_shape)}-D {pooling_type} pooling is not supported.")
    rates = either("dilations", dilations, "dilation_rate", dilation_rate)
    strides, rates = strides_and_rates(strides, rates, len(window_shape))
    if padding == "SAME" and max(rates) > 1:
        raise ValueError("pooling with SAME padding is not implemented for dilation_rate > 1")
    with name_scope(name, f"{pooling_type.lower()}_pool", [input]) as scope:

        def undilated(x: Tensor, spatial_rank: int, padding: str) -> Tensor:
            return _pool(pooling_type, spatial_rank, x, window_shape, strides, padding, data_format, scope)

        return with_space_to_batch(input, rates, padding, undilated, window_shape, data_format=data_format)


class MaxPoolWithArgmax(NamedTuple):
    output: Tensor
    argmax: Tensor


def max_pool_with_argmax(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    Targmax: Any = None,
    name: str | None = None,
    output_dtype: Any = None,
    include_batch_in_index: bool = False,
) -> MaxPoolWithArgmax:
    """As `max_pool`, and also where each maximum is in its flattened image, or in the flattened batch."""
    if data_format != "NHWC":
        raise ValueError("Data formats other than 'NHWC' are not yet supported")
    dtype = either("output_dtype", output_dtype, "Targmax", Targmax)
    if dtype is not None and as_dtype(dtype) not in INDEX:
        raise TypeError(f"The positions of maxima are int32 or int64, not {as_dtype(dtype).name}.")
    ksize, strides = per_axis(ksize, 2, False, "ksize"), per_axis(strides, 2, False, "strides")
    return MaxPoolWithArgmax(*max_pool_and_argmax(input, ksize, strides, padding, dtype, include_batch_in_index, name))
