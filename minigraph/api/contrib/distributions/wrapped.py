"""Distributions that reshape, round or repeat another."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.api.contrib.distributions.bijectors import Reshape
from minigraph.api.distributions.base import NOT_REPARAMETERIZED, Distribution, joined
from minigraph.framework import convert_to_tensor, dtypes
from minigraph.ops import arrays, maths
from minigraph.ops.core import constant_shape
from minigraph.ops.debugging.requiring import required


class _Wrapping(Distribution):
    """It has the shapes of `_inner`."""

    def _wrap(self, inner: Any, validate_args: bool, allow_nan_stats: bool, name: str, kind: Any = None) -> None:
        self._inner = inner
        super().__init__(inner.dtype, kind or inner.reparameterization_type, validate_args, allow_nan_stats, name=name)

    def _batch_shape(self) -> Any:
        return self._inner.batch_shape

    def _batch_shape_tensor(self) -> Any:
        return self._inner.batch_shape_tensor()

    def _event_shape(self) -> Any:
        return self._inner.event_shape

    def _event_shape_tensor(self) -> Any:
        return self._inner.event_shape_tensor()


class Autoregressive(_Wrapping):
    """The distribution of each part follows from the parts before it: `distribution_fn` maps a sample to them all."""

    def __init__(
        self,
        distribution_fn: Callable[..., Any],
        sample0: Any = None,
        num_steps: int | None = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Autoregressive",
    ) -> None:
        self.distribution_fn, self.sample0 = distribution_fn, sample0
        self.distribution0 = distribution_fn() if sample0 is None else distribution_fn(sample0)
        self.num_steps = self.distribution0.event_shape.num_elements() if num_steps is None else num_steps
        if self.num_steps is None or self.num_steps < 1:
            raise ValueError("num_steps must be at least 1, and be given unless the event's shape is known.")
        self._wrap(self.distribution0, validate_args, allow_nan_stats, name)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        # Every step must draw the same noise, so that the parts that have settled stay as they are.
        # NumPy's generator decides, so that seeding it makes a program repeatable.
        seed = int(np.random.randint(2**31)) if seed is None else seed
        samples = self.distribution0.sample(n, seed=seed)
        for _ in range(self.num_steps):
            samples = self.distribution_fn(samples).sample(seed=seed)
        return samples

    def _log_prob(self, x: Any) -> Any:
        return self.distribution_fn(x).log_prob(x)


def _reshaped_at(method: str) -> Any:
    def private(self: BatchReshape, x: Any) -> Any:
        batch, event = self.batch_shape, self.event_shape
        if None not in (x.shape.rank, batch.rank, event.rank):
            ours = batch.concatenate(event)
            if x.shape.rank < ours.rank or not x.shape[x.shape.rank - ours.rank :].is_compatible_with(ours):
                raise NotImplementedError(f"Broadcasting is not supported: {x.shape} does not end with {ours}.")
        ending = joined(self.batch_shape_tensor(), self.event_shape_tensor())
        cut = arrays.rank(x) - arrays.size(ending)
        front = arrays.shape(x)[:cut]
        x = required(x, maths.equal(arrays.shape(x)[cut:], ending), "Broadcasting is not supported.")
        inner = arrays.reshape(x, joined(front, self.distribution.batch_shape_tensor(), self.event_shape_tensor()))
        return arrays.reshape(getattr(self.distribution, method)(inner), joined(front, self.batch_shape_tensor()))

    return private


def _reshaped_statistic(method: str, events: int) -> Any:
    def private(self: BatchReshape) -> Any:
        shape = joined(self.batch_shape_tensor(), *[self.event_shape_tensor()] * events)
        return arrays.reshape(getattr(self.distribution, method)(), shape)

    return private


class BatchReshape(_Wrapping):
    """A distribution with its batch in another shape, which may hold one -1. Values do not broadcast with it."""

    def __init__(
        self,
        distribution: Any,
        batch_shape: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str | None = None,
    ) -> None:
        self.distribution, shape = distribution, convert_to_tensor(batch_shape, dtypes.int32)
        shape.shape.assert_has_rank(1)
        self._reshape = Reshape(shape, [-1], validate_args)
        self._known = self._reshape.forward_event_shape([count := distribution.batch_shape.num_elements()])
        if None not in (count, self._known.num_elements()) and count != self._known.num_elements():
            raise ValueError(f"Cannot reshape the batch {distribution.batch_shape} to {constant_shape(shape)}.")
        self._wrap(distribution, validate_args, allow_nan_stats, name or f"BatchReshape{distribution.name}")

    def _batch_shape(self) -> Any:
        return self._known

    def _batch_shape_tensor(self) -> Any:
        count = maths.reduce_prod(self.distribution.batch_shape_tensor())
        shape = self._reshape.forward_event_shape_tensor([count])
        fits = maths.equal(maths.reduce_prod(shape), count)
        return required(shape, fits, "Shape sizes do not match.") if self.validate_args else shape

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return arrays.reshape(
            self.distribution.sample(n, seed), joined([n], self.batch_shape_tensor(), self.event_shape_tensor())
        )

    _prob, _log_prob, _cdf, _log_cdf = map(_reshaped_at, ["prob", "log_prob", "cdf", "log_cdf"])
    _survival_function, _log_survival_function = map(_reshaped_at, ["survival_function", "log_survival_function"])
    _mean, _mode, _variance, _stddev = (_reshaped_statistic(x, 1) for x in ["mean", "mode", "variance", "stddev"])
    _entropy, _covariance = _reshaped_statistic("entropy", 0), _reshaped_statistic("covariance", 2)


class QuantizedDistribution(_Wrapping):
    """The ceiling of a scalar distribution's samples, clipped to the whole numbers `low` and `high`."""

    def __init__(
        self,
        distribution: Any,
        low: Any = None,
        high: Any = None,
        validate_args: bool = False,
        name: str = "QuantizedDistribution",
    ) -> None:
        self.distribution = distribution
        self._wrap(distribution, validate_args, distribution.allow_nan_stats, name, NOT_REPARAMETERIZED)
        self.low, self.high = (
            None if x is None else self._whole(convert_to_tensor(x, self.dtype)) for x in (low, high)
        )
        if validate_args and self.low is not None and self.high is not None:
            self.low = required(self.low, self.low < self.high, "low must be strictly less than high.")

    def _whole(self, x: Any) -> Any:
        return required(x, maths.equal(x, maths.floor(x)), "Expected whole numbers.") if self.validate_args else x

    def _clipped(self, whole: Any, value: Any, below: Any, above: Any) -> Any:
        value = value if self.low is None else arrays.where_v2(whole < self.low, below, value)
        return value if self.high is None else arrays.where_v2(whole >= self.high, above, value)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        draws = maths.ceil(self.distribution.sample(n, seed))
        return self._clipped(draws, draws, self.low, self.high)

    def _cdf(self, y: Any) -> Any:
        return self._clipped(maths.floor(y), self.distribution.cdf(maths.floor(y)), 0, 1)

    def _log_cdf(self, y: Any) -> Any:
        return self._clipped(maths.floor(y), self.distribution.log_cdf(maths.floor(y)), -math.inf, 0)

    def _survival_function(self, y: Any) -> Any:
        return self._clipped(maths.ceil(y), self.distribution.survival_function(maths.ceil(y)), 1, 0)

    def _log_survival_function(self, y: Any) -> Any:
        return self._clipped(maths.ceil(y), self.distribution.log_survival_function(maths.ceil(y)), 0, -math.inf)

    def _tails(self, y: Any, lower: Callable[[Any], Any], upper: Callable[[Any], Any]) -> tuple[Any, Any]:
        """The tail with `y` and without it, on the side where they are small, and so differ precisely."""
        y = self._whole(y)
        up_to, beyond = lower(y), upper(y)
        is_right = beyond < up_to
        return arrays.where_v2(is_right, upper(y - 1), up_to), arrays.where_v2(is_right, beyond, lower(y - 1))

    def _prob(self, y: Any) -> Any:
        return maths.subtract(*self._tails(y, self._cdf, self._survival_function))

    def _log_prob(self, y: Any) -> Any:
        more, less = self._tails(y, self._log_cdf, self._log_survival_function)
        return more + maths.log1p(-maths.exp(less - more))
