"""Distributions with one possible value."""

from __future__ import annotations

from typing import Any

from minigraph.api.distributions.base import NOT_REPARAMETERIZED, Distribution, Parametric
from minigraph.framework import convert_to_tensor
from minigraph.ops import arrays, maths


class _Certain(Parametric):
    def __init__(
        self,
        loc: Any,
        atol: Any = None,
        rtol: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str | None = None,
    ) -> None:
        self.loc = convert_to_tensor(loc, name="loc")
        dtype, self._full_shape = self.loc.dtype.base_dtype, self.loc.shape.with_rank_at_least(self._event_rank)
        # Unlike other parameters, these may be integers.
        Distribution.__init__(self, dtype, NOT_REPARAMETERIZED, validate_args, allow_nan_stats, None, [self.loc], name)
        self.atol, self.rtol = (
            self._checked(convert_to_tensor(0 if x is None else x, dtype), lambda x: x >= 0, "A tolerance is negative.")
            for x in (atol, rtol)
        )
        self._slack = self.atol if rtol is None else self.atol + self.rtol * abs(self.loc)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return arrays.broadcast_to(self.loc, self._draws_shape(n))

    def _mean(self) -> Any:
        return self.loc

    _mode = _mean

    def _variance(self) -> Any:
        return arrays.zeros_like(self.loc)

    def _entropy(self) -> Any:
        return arrays.zeros(self.batch_shape_tensor(), self.dtype)


class Deterministic(_Certain):
    """Always `loc`. A number within `atol + rtol * abs(loc)` of it has the probability 1."""

    def _prob(self, x: Any) -> Any:
        return maths.cast(abs(x - self.loc) <= self._slack, self.dtype)

    def _cdf(self, x: Any) -> Any:
        return maths.cast(x >= self.loc - self._slack, self.dtype)


class VectorDeterministic(_Certain):
    """As `Deterministic`, for vectors."""

    _event_rank = 1

    def _prob(self, x: Any) -> Any:
        x = self._checked(x, lambda x: arrays.rank(x) > 0, "The value must have rank at least 1.")
        return maths.cast(maths.reduce_all(abs(x - self.loc) <= self._slack, -1), self.dtype)
