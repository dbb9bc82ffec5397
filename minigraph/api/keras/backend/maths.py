"""Arithmetic and the rearranging of axes, under Keras's names and with its defaults."""

from __future__ import annotations

import builtins
import math
from collections.abc import Callable
from typing import Any

import minigraph as tf
from minigraph.api.keras.backend.settings import checked_format, floatx
from minigraph.api.keras.backend.values import is_sparse
from minigraph.framework.conversion import convert

__all__ = [
    "all",
    "any",
    "argmax",
    "argmin",
    "batch_dot",
    "batch_flatten",
    "clip",
    "concatenate",
    "cumprod",
    "cumsum",
    "dot",
    "expand_dims",
    "flatten",
    "gather",
    "max",
    "mean",
    "min",
    "one_hot",
    "permute_dimensions",
    "pow",
    "prod",
    "repeat",
    "repeat_elements",
    "reverse",
    "spatial_2d_padding",
    "spatial_3d_padding",
    "sqrt",
    "squeeze",
    "stack",
    "std",
    "sum",
    "temporal_padding",
    "tile",
    "var",
]


def _reduction(reduce: Callable[..., Any], prepare: Callable[[Any], Any] = convert) -> Callable[..., Any]:
    def reduction(x: Any, axis: Any = None, keepdims: bool = False) -> Any:
        return reduce(prepare(x), axis, keepdims)

    return reduction


def _as_number(x: Any) -> Any:
    return tf.cast(x, floatx()) if convert(x).dtype.is_bool else x


max, min, sum, prod = map(_reduction, (tf.reduce_max, tf.reduce_min, tf.reduce_sum, tf.reduce_prod))
mean = _reduction(tf.reduce_mean, _as_number)
var = _reduction(tf.math.reduce_variance, _as_number)
std = _reduction(tf.math.reduce_std, _as_number)
any = _reduction(tf.reduce_any, lambda x: tf.cast(x, tf.bool))
all = _reduction(tf.reduce_all, lambda x: tf.cast(x, tf.bool))


def argmax(x: Any, axis: int = -1) -> Any:
    return tf.argmax(x, axis)


def argmin(x: Any, axis: int = -1) -> Any:
    return tf.argmin(x, axis)


def cumsum(x: Any, axis: int = 0) -> Any:
    return tf.cumsum(x, axis)


def cumprod(x: Any, axis: int = 0) -> Any:
    return tf.cumprod(x, axis)


def pow(x: Any, a: Any) -> Any:
    return tf.pow(x, a)


def clip(x: Any, min_value: Any, max_value: Any) -> Any:
    low, high = -math.inf if min_value is None else min_value, math.inf if max_value is None else max_value
    if isinstance(low, int | float) and isinstance(high, int | float):
        high = builtins.max(low, high)
    return tf.clip_by_value(x, low, high)


def sqrt(x: Any) -> Any:
    """Zero for negative numbers."""
    return tf.sqrt(clip(x, 0.0, None))


def dot(x: Any, y: Any) -> Any:
    """Contracts the last axis of `x` with the last but one of `y`."""
    if is_sparse(x):
        return tf.sparse_tensor_dense_matmul(x, y)
    x, y = convert(x), convert(y)
    if builtins.max(x.shape.rank or 2, y.shape.rank or 2) == 2:
        return tf.matmul(x, y)
    return tf.tensordot(x, y, [[len(x.shape) - 1], [len(y.shape) - 2]])


def batch_dot(x: Any, y: Any, axes: Any = None) -> Any:
    """For each row of a batch, contracts one axis of `x` with one of `y`. The result has at least two axes."""
    x, y = convert(x), convert(y)
    ranks = len(x.shape), len(y.shape)
    axes = (ranks[0] - 1, builtins.max(ranks[1] - 2, 1)) if axes is None else axes
    axes = [axis % rank for axis, rank in zip((axes, axes) if isinstance(axes, int) else axes, ranks)]
    if 0 in axes:
        raise ValueError(f"Cannot contract the batch axis, but the axes are {axes}.")
    # Operands of equal rank share all but their last two axes.
    shared = "abcdefgh"[: builtins.max(ranks[0] - 2, 1) if ranks[0] == ranks[1] else 1]
    own = [letters[: rank - len(shared) - 1] for letters, rank in zip(("ijklmn", "opqrst"), ranks)]
    left, right = (shared + each[: at - len(shared)] + "z" + each[at - len(shared) :] for each, at in zip(own, axes))
    product = tf.einsum(f"{left},{right}->{shared}{''.join(own)}", x, y)
    return product[:, None] if ranks == (2, 2) else product


def gather(reference: Any, indices: Any) -> Any:
    return tf.gather(reference, indices)


def one_hot(indices: Any, num_classes: Any) -> Any:
    return tf.one_hot(indices, num_classes)


def concatenate(tensors: Any, axis: int = -1) -> Any:
    return tf.sparse_concat(axis, tensors) if builtins.all(map(is_sparse, tensors)) else tf.concat(tensors, axis)


def stack(x: Any, axis: int = 0) -> Any:
    return tf.stack(x, axis)


def permute_dimensions(x: Any, pattern: Any) -> Any:
    return tf.transpose(x, pattern)


def expand_dims(x: Any, axis: int = -1) -> Any:
    return tf.expand_dims(x, axis)


def squeeze(x: Any, axis: int) -> Any:
    return tf.squeeze(x, [axis])


def flatten(x: Any) -> Any:
    return tf.reshape(x, [-1])


def batch_flatten(x: Any) -> Any:
    return tf.reshape(x, [-1, tf.reduce_prod(tf.shape(x)[1:])])


def reverse(x: Any, axes: Any) -> Any:
    return tf.reverse(x, [axes] if isinstance(axes, int) else axes)


def tile(x: Any, n: Any) -> Any:
    return tf.tile(x, [n] if isinstance(n, int) else n)


def repeat(x: Any, n: Any) -> Any:
    """Turns `[batch, width]` into `[batch, n, width]`."""
    return tf.tile(tf.expand_dims(x, 1), [1, n, 1])


def repeat_elements(x: Any, rep: int, axis: int) -> Any:
    x = convert(x)
    sizes, axis = x.shape.as_list(), axis % len(x.shape)
    repeated = tf.gather(x, tf.range(tf.shape(x)[axis] * rep) // rep, axis=axis)
    repeated.set_shape([size and size * (rep if at == axis else 1) for at, size in enumerate(sizes)])
    return repeated


def temporal_padding(x: Any, padding: Any = (1, 1)) -> Any:
    return tf.pad(x, [(0, 0), padding, (0, 0)])


def spatial_2d_padding(x: Any, padding: Any = ((1, 1), (1, 1)), data_format: str | None = None) -> Any:
    is_last = checked_format(data_format) == "channels_last"
    return tf.pad(x, [(0, 0), *padding, (0, 0)] if is_last else [(0, 0), (0, 0), *padding])


def spatial_3d_padding(x: Any, padding: Any = ((1, 1), (1, 1), (1, 1)), data_format: str | None = None) -> Any:
    return spatial_2d_padding(x, padding, data_format)
