"""Means and variances, and normalizing by them."""

from __future__ import annotations

from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.scopes import name_scope
from minigraph.framework.tensor import Tensor
from minigraph.ops import arrays, maths
from minigraph.ops.basic import stop_gradient
from minigraph.ops.core.arguments import either


def _widened(x: Tensor) -> Tensor:
    return maths.cast(x, dtypes.float32) if x.dtype.base_dtype in (dtypes.float16, dtypes.bfloat16) else x


def _finish(mean: Tensor, variance: Tensor, x: Tensor, axes: Any, keepdims: bool) -> tuple[Tensor, Tensor]:
    if not keepdims:
        mean, variance = _without_axes(mean, axes), _without_axes(variance, axes)
    return maths.cast(mean, x.dtype.base_dtype), maths.cast(variance, x.dtype.base_dtype)


def _without_axes(x: Tensor, axes: Any) -> Tensor:
    listed = list(axes) if isinstance(axes, list | tuple | range) else [axes]
    if listed and all(isinstance(axis, int) for axis in listed):
        return arrays.squeeze(x, listed)
    # Squeezing takes no tensor, and reads an empty list as "every axis".
    return maths.reduce_sum(x, axes)


def moments(
    x: Any,
    axes: Any,
    shift: Any = None,
    name: str | None = None,
    keep_dims: bool | None = None,
    keepdims: bool | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean and the variance (over n) along `axes`. The hint `shift` has no effect: the mean is the shift.

    As in TensorFlow, the variance treats the mean as a constant, which keeps only its first derivative exact.
    """
    with name_scope(name, "moments", [x, axes]):
        x = convert(x, name="x")
        wide = _widened(x)
        mean = maths.reduce_mean(wide, axes, keepdims=True, name="mean")
        squares = maths.squared_difference(wide, stop_gradient(mean))
        variance = maths.reduce_mean(squares, axes, keepdims=True, name="variance")
        return _finish(mean, variance, x, axes, either("keepdims", keepdims, "keep_dims", keep_dims))


def weighted_moments(
    x: Any,
    axes: Any,
    frequency_weights: Any,
    name: str | None = None,
    keep_dims: bool | None = None,
    keepdims: bool | None = None,
) -> tuple[Tensor, Tensor]:
    """As `moments`, with each element counted as often as its weight says. The weights broadcast."""
    with name_scope(name, "weighted_moments", [x, frequency_weights, axes]):
        x = convert(x, name="x")
        wide = _widened(x)
        weights = maths.cast(convert(frequency_weights, name="frequency_weights"), wide.dtype.base_dtype)
        share = maths.reciprocal(maths.reduce_sum(weights + arrays.zeros_like(wide), axes, keepdims=True))
        mean = maths.reduce_sum(weights * wide, axes, keepdims=True) * share
        variance = maths.reduce_sum(weights * maths.squared_difference(wide, mean), axes, keepdims=True) * share
        return _finish(mean, variance, x, axes, either("keepdims", keepdims, "keep_dims", keep_dims))


def sufficient_statistics(
    x: Any,
    axes: Any,
    shift: Any = None,
    keep_dims: bool | None = None,
    name: str | None = None,
    keepdims: bool | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor | None]:
    """The number of elements along `axes`, the sum of `x - shift` and of its squares, and `shift`."""
    axes = list(dict.fromkeys(axes))
    keepdims = bool(either("keepdims", keepdims, "keep_dims", keep_dims))
    with name_scope(name, "sufficient_statistics", [x, shift]):
        x = convert(x, name="x")
        extents = arrays.gather(arrays.shape(x), convert(axes, dtypes.int32) % arrays.rank(x))
        count = maths.reduce_prod(maths.cast(extents, x.dtype.base_dtype), name="count")
        if shift is not None:
            shift = convert(shift, name="shift")
            x -= shift
        total = maths.reduce_sum(x, axes, keepdims=keepdims, name="mean_ss")
        return count, total, maths.reduce_sum(maths.square(x), axes, keepdims=keepdims, name="var_ss"), shift


def normalize_moments(
    counts: Any, mean_ss: Any, variance_ss: Any, shift: Any, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The mean and the variance, from the results of `sufficient_statistics`."""
    with name_scope(name, "normalize", [counts, mean_ss, variance_ss, shift]):
        share = maths.reciprocal(counts, "divisor")
        offset = maths.multiply(mean_ss, share, "mean" if shift is None else "shifted_mean")
        mean = offset if shift is None else maths.add(offset, shift, "mean")
        return mean, maths.subtract(maths.multiply(variance_ss, share), maths.square(offset), "variance")


def batch_normalization(
    x: Any, mean: Any, variance: Any, offset: Any, scale: Any, variance_epsilon: Any, name: str | None = None
) -> Tensor:
    """Computes `(x - mean) / sqrt(variance + variance_epsilon) * scale + offset`. Scale and offset may be None."""
    with name_scope(name, "batchnorm", [x, mean, variance, scale, offset]):
        factor = maths.rsqrt(variance + variance_epsilon)
        if scale is not None:
            factor *= scale
        x = convert(x, name="x")
        dtype = x.dtype.base_dtype
        scaled = x * maths.cast(factor, dtype)
        return maths.add(
            scaled, maths.cast(-mean * factor if offset is None else offset - mean * factor, dtype), "add_1"
        )


def batch_norm_with_global_normalization(
    t: Any = None,
    m: Any = None,
    v: Any = None,
    beta: Any = None,
    gamma: Any = None,
    variance_epsilon: Any = None,
    scale_after_normalization: bool | None = None,
    name: str | None = None,
    input: Any = None,
    mean: Any = None,
    variance: Any = None,
) -> Tensor:
    """The older spelling of `batch_normalization`."""
    t, m, v = either("input", input, "t", t), either("mean", mean, "m", m), either("variance", variance, "v", v)
    return batch_normalization(t, m, v, beta, gamma if scale_after_normalization else None, variance_epsilon, name)


def zero_fraction(value: Any, name: str | None = None) -> Tensor:
    """The share of the elements that are zero, as a float32. NaN if there are none."""
    with name_scope(name, "zero_fraction", [value]):
        value = convert(value, name="value")
        count = arrays.size(value, out_type=dtypes.int64)
        zeros = count - maths.count_nonzero(value)
        return maths.realdiv(maths.cast(zeros, dtypes.float32), maths.cast(count, dtypes.float32), "fraction")
