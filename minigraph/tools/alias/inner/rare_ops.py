"""Ops that TensorFlow offers only in its inner modules, as functions of other ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import minigraph as tf
from minigraph.framework import Tensor


def conjugate_transpose(x: Any, perm: Any, name: str | None = None) -> Tensor:
    return tf.transpose(x, perm, name or "ConjugateTranspose", conjugate=True)


def bucketize(input: Any, boundaries: Sequence[float], name: str | None = None) -> Tensor:
    """For each element, how many of the sorted `boundaries` are at most as large."""
    if list(boundaries) != sorted(boundaries):
        raise tf.errors.InvalidArgumentError(None, None, f"Expected sorted boundaries, got {boundaries}.")
    with tf.name_scope(name, "Bucketize", [input]) as scope:
        x = tf.convert_to_tensor(input)
        # The boundaries are float32 values, whatever the type of the input.
        edges = tf.cast(tf.constant(list(boundaries), tf.float32), tf.float64)
        is_below = tf.cast(x, tf.float64)[..., None] < edges
        return tf.reduce_sum(tf.cast(~is_below, tf.int32), -1, name=scope)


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


def empty(shape: Any, dtype: Any, init: bool = False, name: str | None = None) -> Tensor:
    return tf.zeros(shape, dtype, name)


def empty_like(x: Any, init: bool | None = None) -> Tensor:
    return tf.zeros_like(x)


def _changing_rows(scatter: Any, whole: Any) -> Any:
    def change(x: Any, i: Any, v: Any, name: str | None = None) -> Tensor:
        """A copy of `x` with `v` applied to the row or rows `i`, or to all of it if that is None."""
        x = tf.convert_to_tensor(x)
        v = tf.convert_to_tensor(v, x.dtype)
        result: Tensor = whole(x, v) if i is None else scatter(x, tf.expand_dims(i, -1), v, name=name)
        return result

    return change


inplace_update = _changing_rows(tf.tensor_scatter_update, lambda x, v: tf.reshape(v, tf.shape(x)))
inplace_add = _changing_rows(tf.tensor_scatter_add, tf.add)
inplace_sub = _changing_rows(tf.tensor_scatter_sub, tf.subtract)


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


def get_positive_axis(axis: int, ndims: int | None) -> int:
    if not isinstance(axis, int):
        raise TypeError(f"axis must be an int; got {type(axis).__name__}")
    if ndims is None and axis < 0:
        raise ValueError("axis may only be negative if ndims is statically known.")
    if ndims is not None and not -ndims <= axis < ndims:
        raise ValueError(f"axis={axis} out of bounds: expected {-ndims}<=axis<{ndims}")
    return axis % ndims if ndims else axis


def get_noise_shape(x: Tensor, noise_shape: Any) -> Any:
    """The shape of a dropout mask, with the sizes of `x` where `noise_shape` has None."""
    if noise_shape is None:
        return tf.shape(x)
    if not isinstance(noise_shape, list | tuple) or len(noise_shape) != x.shape.rank:
        return noise_shape
    return [tf.shape(x)[axis] if size is None else size for axis, size in enumerate(noise_shape)]
