"""What `nn_ops` has beyond its public names."""

from __future__ import annotations

from typing import Any

import minigraph as tf
from minigraph.framework import Tensor


def _source_positions(src_format: str, dst_format: str) -> list[int]:
    if sorted(src_format) != sorted(dst_format):
        raise ValueError(f"The format {dst_format!r} is no permutation of {src_format!r}.")
    return [src_format.index(letter) for letter in dst_format]


def data_format_dim_map(x: Any, src_format: str = "NHWC", dst_format: str = "NCHW", name: str | None = None) -> Tensor:
    """The axis in `dst_format` of each axis in `src_format`."""
    with tf.name_scope(name, "DataFormatDimMap", [x]) as scope:
        axes = tf.convert_to_tensor(x)
        table = tf.constant(_source_positions(dst_format, src_format), axes.dtype)
        return tf.gather(table, axes % len(src_format), name=scope)


def data_format_vec_permute(
    x: Any, src_format: str = "NHWC", dst_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """The rows of `x`, one for each axis of `src_format`, in the order of `dst_format`."""
    return tf.gather(x, _source_positions(src_format, dst_format), name=name or "DataFormatVecPermute")


class Convolution:
    """`nn.convolution` with all but its operands settled."""

    def __init__(
        self,
        input_shape: Any,
        filter_shape: Any,
        padding: str,
        strides: Any = None,
        dilation_rate: Any = None,
        name: str | None = None,
        data_format: str | None = None,
    ) -> None:
        self._settings = padding, strides, dilation_rate, name, data_format

    def __call__(self, inp: Any, filter: Any) -> Any:
        return tf.nn.convolution(inp, filter, *self._settings)


def get_noise_shape(x: Tensor, noise_shape: Any) -> Any:
    """The shape of a dropout mask, with the sizes of `x` where `noise_shape` has None."""
    if noise_shape is None:
        return tf.shape(x)
    if not isinstance(noise_shape, list | tuple) or len(noise_shape) != x.shape.rank:
        return noise_shape
    return [tf.shape(x)[axis] if size is None else size for axis, size in enumerate(noise_shape)]
