"""What `array_ops` and `inplace_ops` have beyond their public names."""

from __future__ import annotations

from typing import Any

import minigraph as tf
from minigraph.framework import Tensor


def conjugate_transpose(x: Any, perm: Any, name: str | None = None) -> Tensor:
    return tf.transpose(x, perm, name or "ConjugateTranspose", conjugate=True)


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


def get_positive_axis(axis: int, ndims: int | None) -> int:
    if not isinstance(axis, int):
        raise TypeError(f"axis must be an int; got {type(axis).__name__}")
    if ndims is None and axis < 0:
        raise ValueError("axis may only be negative if ndims is statically known.")
    if ndims is not None and not -ndims <= axis < ndims:
        raise ValueError(f"axis={axis} out of bounds: expected {-ndims}<=axis<{ndims}")
    return axis % ndims if ndims else axis


def shape_internal(input: Any, name: str | None = None, optimize: bool = True, out_type: Any = tf.int32) -> Any:
    """`optimize` is a hint, here and in the next two: it says whether a known result may become a constant."""
    return tf.shape(input, name, out_type)


def size_internal(input: Any, name: str | None = None, optimize: bool = True, out_type: Any = tf.int32) -> Any:
    return tf.size(input, name, out_type)


def rank_internal(input: Any, name: str | None = None, optimize: bool = True) -> Any:
    return tf.rank(input, name)
