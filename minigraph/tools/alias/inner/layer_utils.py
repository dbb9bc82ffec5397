"""The arithmetic of windows that layers outside TensorFlow borrow from its own."""

from __future__ import annotations

from minigraph.api.layers import windows
from minigraph.api.layers.windows import checked_format as normalize_data_format
from minigraph.api.layers.windows import checked_padding as normalize_padding
from minigraph.api.layers.windows import per_spatial_axis as normalize_tuple

__all__ = [
    "conv_input_length",
    "conv_output_length",
    "convert_data_format",
    "deconv_output_length",
    "normalize_data_format",
    "normalize_padding",
    "normalize_tuple",
]


def convert_data_format(data_format: str, ndim: int) -> str:
    if ndim not in (3, 4, 5):
        raise ValueError(f"Input rank not supported: {ndim}")
    return windows.op_format(normalize_data_format(data_format), ndim - 2)


def conv_output_length(
    input_length: int | None, filter_size: int, padding: str, stride: int, dilation: int = 1
) -> int | None:
    reach = (filter_size - 1) * dilation
    growth = {"valid": -reach, "same": 0, "full": reach}[padding]
    return None if input_length is None else -(-(input_length + growth) // stride)


def conv_input_length(output_length: int | None, filter_size: int, padding: str, stride: int) -> int | None:
    margin = {"valid": 0, "same": filter_size // 2, "full": filter_size - 1}[padding]
    return None if output_length is None else (output_length - 1) * stride + filter_size - 2 * margin


def deconv_output_length(input_length: int | None, filter_size: int, padding: str, stride: int) -> int | None:
    growth = {"valid": max(filter_size - stride, 0), "same": 0, "full": 2 - stride - filter_size}[padding]
    return None if input_length is None else input_length * stride + growth
