"""Statistics of samples, and what a normal belief becomes after seeing some."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigraph.api.distributions.located import Normal
from minigraph.framework import convert_to_tensor, dtypes, name_scope
from minigraph.ops import arrays, fourier, maths, state
from minigraph.ops.core import constant_value
from minigraph.ops.debugging.requiring import required

# They round places in the descending order.
_ROUNDINGS: dict[str, Any] = {"lower": maths.ceil, "higher": maths.floor, "nearest": maths.round}


def percentile(
    x: Any,
    q: Any,
    axis: Any = None,
    interpolation: str | None = None,
    keep_dims: bool = False,
    validate_args: bool = False,
    name: str | None = None,
) -> Any:
    """The element that `q` per cent lie below. Between two, it is the "lower", the "higher" or the "nearest"."""
    if (interpolation or "nearest") not in _ROUNDINGS:
        raise ValueError(f"Argument 'interpolation' must be in {sorted(_ROUNDINGS)}, not {interpolation!r}.")
    with name_scope(name, "percentile", [x, q]):
        x, q = convert_to_tensor(x, name="x"), maths.to_double(q)
        if q.shape.rank:
            raise ValueError(f"Expected q to be a scalar, but its shape is {q.shape}.")
        if validate_args:
            q = required(q, (q >= 0) & (q <= 100) & maths.equal(arrays.rank(q), 0), "q must be one number in [0, 100].")
        if axis is None:
            rows, kept = arrays.reshape(x, [-1]), arrays.ones_like(arrays.shape(x))
        else:
            known, rank = constant_value(convert_to_tensor(axis, preferred_dtype=dtypes.int32)), x.shape.rank
            if known is None or rank is None or known.ndim > 1 or np.any((known < -rank) | (known >= rank)):
                raise ValueError(f"axis must be constant and within the known rank of x, but is {axis} for {x}.")
            axes = sorted({each % rank for each in known.ravel().tolist()})
            others, sizes = [i for i in range(rank) if i not in axes], arrays.unstack(arrays.shape(x))
            count = maths.reduce_prod(arrays.gather(arrays.shape(x), np.array(axes, np.int32)))
            rows = arrays.reshape(arrays.transpose(x, others + axes), [*(sizes[i] for i in others), count])
            kept = arrays.stack([1 if i in axes else size for i, size in enumerate(sizes)])
        last = arrays.shape(rows)[-1] - 1
        place = _ROUNDINGS[interpolation or "nearest"](maths.to_double(last) * (1 - q / 100))
        found = arrays.sort(rows, direction="DESCENDING")[..., maths.clip_by_value(maths.to_int32(place), 0, last)]
        if keep_dims:
            found = arrays.reshape(found, kept)
            found.set_shape([1] * x.shape.rank if axis is None and x.shape.rank is not None else None)
        return found


def auto_correlation(
    x: Any,
    axis: int = -1,
    max_lags: Any = None,
    center: bool = True,
    normalize: bool = True,
    name: str = "auto_correlation",
) -> Any:
    """For each lag up to `max_lags`, the mean product of the elements that lie so far apart along `axis`."""
    with name_scope(name, values=[x]):
        x = convert_to_tensor(x, name="x")
        if not (x.dtype.is_floating or x.dtype.is_complex):
            raise TypeError(f"Argument x must have either float or complex dtype, not {x.dtype.name}.")
        order = arrays.roll(maths.range(arrays.rank(x)), -1 - axis, 0)
        z = maths.to_complex128(arrays.transpose(x, order))
        z = z - maths.reduce_mean(z, -1, True) if center else z
        length = arrays.shape(z)[-1]
        count = length if max_lags is None else maths.minimum(length, maths.to_int32(max_lags) + 1)
        # The zeros keep the products from wrapping around.
        spectrum = fourier.fft(arrays.concat([z, arrays.zeros_like(z)], -1))
        means = fourier.scaled(
            fourier.ifft(spectrum * maths.conj(spectrum))[..., :count], 1 / (length - maths.range(count))
        )
        means = fourier.scaled(means, 1 / maths.real(means[..., :1])) if normalize else means
        result = arrays.transpose(maths.cast(means, x.dtype.base_dtype), arrays.invert_permutation(order))
        if x.shape.rank is not None:
            sizes = x.shape.as_list()
            lags = sizes[axis] if max_lags is None else constant_value(convert_to_tensor(max_lags))
            sizes[axis] = None if lags is None or sizes[axis] is None else min(sizes[axis], int(lags) + 1)
            result.set_shape(sizes)
        return result


def _like_variable(variable: Any, *values: Any) -> list[Any]:
    dtype = variable.dtype.base_dtype
    if not dtype.is_floating:
        raise TypeError(f"A moving statistic must be floating, but {variable.name} is {dtype.name}.")
    tensors = [convert_to_tensor(x, preferred_dtype=dtype) for x in (variable, *values)]
    if any(x.dtype.base_dtype != dtype for x in tensors):
        raise TypeError(f"Expected only {dtype.name}, like {variable.name}: {tensors}")
    return tensors


def assign_moving_mean_variance(
    mean_var: Any, variance_var: Any, value: Any, decay: Any, name: str | None = None
) -> Any:
    """Moves an exponentially weighted mean and variance toward `value` (Finch, 2009), and gives both."""
    with name_scope(name, "assign_moving_mean_variance", [variance_var, mean_var, value, decay]):
        mean, variance, value, decay = _like_variable(mean_var, variance_var, value, decay)
        surprise = value - mean
        return (
            state.assign_add(mean_var, (1 - decay) * surprise),
            state.assign_add(variance_var, (1 - decay) * (decay * surprise * surprise - variance)),
        )


def assign_log_moving_mean_exp(log_mean_exp_var: Any, log_value: Any, decay: Any, name: str | None = None) -> Any:
    """Updates a moving mean, where it and the value are given as logarithms."""
    with name_scope(name, "assign_log_moving_mean_exp", [log_mean_exp_var, log_value, decay]):
        old, new, decay = _like_variable(log_mean_exp_var, log_value, decay)
        terms = old + maths.log(decay), new + maths.log1p(-decay)
        high, low = maths.maximum(*terms), maths.minimum(*terms)
        return state.assign(log_mean_exp_var, high + maths.log1p(maths.exp(low - high)))


def moving_mean_variance(value: Any, decay: Any, collections: Any = None, name: str | None = None) -> Any:
    """As `assign_moving_mean_variance`, with new variables that start at zero."""
    with state.variable_scope(name, "moving_mean_variance", [value, decay]):
        value = convert_to_tensor(value, name="value")
        if not value.dtype.is_floating:
            raise TypeError(f"A moving statistic must be floating, but the value is {value.dtype.name}.")
        variance, mean = (
            state.get_variable(each, initializer=arrays.zeros_like(value), trainable=False, collections=collections)
            for each in ("moving_variance", "moving_mean")
        )
        return assign_moving_mean_variance(mean, variance, value, decay)


def _posterior(prior: Any, scale: Any, s: Any, n: Any) -> tuple[Any, Any, Any]:
    """Its mean and variance, and the variance of one observation."""
    if not isinstance(prior, Normal):
        raise TypeError(f"Expected prior to be an instance of type Normal, not {prior!r}.")
    s = convert_to_tensor(s, preferred_dtype=prior.dtype)
    if s.dtype.base_dtype != prior.dtype:
        raise TypeError(f"The sum of the observations is {s.dtype.name}, but the prior is {prior.dtype.name}.")
    noise, spread = maths.square(convert_to_tensor(scale, prior.dtype)), maths.square(prior.scale)
    variance = 1 / (1 / spread + maths.cast(n, prior.dtype) / noise)
    return (prior.loc / spread + s / noise) * variance, variance, noise


def normal_conjugates_known_scale_posterior(prior: Any, scale: Any, s: Any, n: Any) -> Normal:
    """The belief about a mean, after `n` observations of standard deviation `scale` that sum to `s`."""
    mean, variance, _ = _posterior(prior, scale, s, n)
    return Normal(mean, maths.sqrt(variance))


def normal_conjugates_known_scale_predictive(prior: Any, scale: Any, s: Any, n: Any) -> Normal:
    """The distribution of the observation after those."""
    mean, variance, noise = _posterior(prior, scale, s, n)
    return Normal(mean, maths.sqrt(variance + noise))
