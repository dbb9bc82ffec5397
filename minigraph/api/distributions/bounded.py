"""Continuous distributions over an interval, the positive numbers or the simplex."""

from __future__ import annotations

import math
from typing import Any

from minigraph.api.distributions.base import Parametric, RegisterKL, where_defined
from minigraph.api.distributions.located import open_uniform
from minigraph.framework import convert_to_tensor
from minigraph.ops import arrays, maths, random
from minigraph.ops.maths import digamma, lbeta, lgamma, log, reduce_sum, xlogy
from minigraph.ops.random.salting import other_seed


class Uniform(Parametric):
    """The even distribution over `[low, high)`."""

    _shaped_parameters = ("low", "high")

    def __init__(
        self,
        low: Any = 0.0,
        high: Any = 1.0,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Uniform",
    ) -> None:
        low, self.high = self._begin(validate_args, allow_nan_stats, name, low, high)
        self.low = self._checked(low, lambda x: x < self.high, "uniform not defined when low >= high.")

    def range(self, name: str = "range") -> Any:
        return maths.subtract(self.high, self.low, name)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return random.random_uniform(self._draws_shape(n), self.low, self.high, self.dtype, seed)

    def _prob(self, x: Any) -> Any:
        density = arrays.where_v2((x < self.low) | (x >= self.high), 0, 1 / self.range())
        return arrays.where_v2(maths.is_nan(x), x, density)

    def _cdf(self, x: Any) -> Any:
        return maths.clip_by_value((x - self.low) / self.range(), 0, 1)

    def _entropy(self) -> Any:
        return log(self.range())

    def _mean(self) -> Any:
        return (self.low + self.high) / 2

    def _stddev(self) -> Any:
        return self.range() / math.sqrt(12)


class Gamma(Parametric):
    """The distribution with a density proportional to `x ** (concentration - 1) * exp(-rate * x)`."""

    _shaped_parameters: tuple[str, ...] = ("concentration", "rate")

    def __init__(
        self,
        concentration: Any,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Gamma",
    ) -> None:
        parameters = self._begin(validate_args, allow_nan_stats, name, concentration, rate)
        self.concentration, self.rate = map(self._positive, parameters)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return random.random_gamma([n], self.concentration, self.rate, self.dtype, seed)

    def _log_prob(self, x: Any) -> Any:
        a, x = self.concentration, self._positive(x)
        return xlogy(a - 1, x) - self.rate * x - lgamma(a) + a * log(self.rate)

    def _cdf(self, x: Any) -> Any:
        return maths.igamma(self.concentration, self.rate * self._positive(x))

    def _entropy(self) -> Any:
        a = self.concentration
        return a - log(self.rate) + lgamma(a) + (1 - a) * digamma(a)

    def _mean(self) -> Any:
        return self.concentration / self.rate

    def _variance(self) -> Any:
        return self._mean() / self.rate

    def _mode(self) -> Any:
        return where_defined(self, self.concentration > 1, (self.concentration - 1) / self.rate)


@RegisterKL(Gamma, Gamma)
def _gamma_divergence(a: Gamma, b: Gamma, name: str | None = None) -> Any:
    p, q, ratio = a.concentration, b.concentration, b.rate / a.rate
    return (p - q) * digamma(p) + lgamma(q) - lgamma(p) - q * log(ratio) + p * (ratio - 1)


class Exponential(Gamma):
    """The time until an event that happens at `rate`."""

    _shaped_parameters = ("rate",)

    def __init__(
        self, rate: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Exponential"
    ) -> None:
        super().__init__(arrays.ones([], convert_to_tensor(rate).dtype), rate, validate_args, allow_nan_stats, name)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return -log(open_uniform(self._draws_shape(n), self.dtype, seed)) / self.rate

    def _log_survival_function(self, x: Any) -> Any:
        return -self.rate * x


class Dirichlet(Parametric):
    """A distribution over vectors that are positive and sum to 1."""

    _event_rank = 1

    def __init__(
        self, concentration: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Dirichlet"
    ) -> None:
        self.concentration = self._positive(*self._begin(validate_args, allow_nan_stats, name, concentration))
        self.total_concentration = reduce_sum(self.concentration, -1)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        draws = random.random_gamma([n], self.concentration, dtype=self.dtype, seed=seed)
        return draws / reduce_sum(draws, -1, True)

    def _log_prob(self, x: Any) -> Any:
        x = self._checked(self._positive(x), lambda x: abs(reduce_sum(x, -1) - 1) < 1e-5, "samples must sum to 1")
        return reduce_sum(xlogy(self.concentration - 1, x), -1) - lbeta(self.concentration)

    def _expected_logs(self) -> Any:
        return digamma(self.concentration) - digamma(self.total_concentration)[..., None]

    def _entropy(self) -> Any:
        return lbeta(self.concentration) - reduce_sum((self.concentration - 1) * self._expected_logs(), -1)

    def _mean(self) -> Any:
        return self.concentration / self.total_concentration[..., None]

    def _variance(self) -> Any:
        return self._mean() * (1 - self._mean()) / (self.total_concentration[..., None] + 1)

    def _covariance(self) -> Any:
        return indicator_covariance(self._mean()) / (self.total_concentration[..., None, None] + 1)

    def _mode(self) -> Any:
        excess = self.concentration - 1
        return where_defined(self, maths.reduce_all(excess > 0, -1, True), excess / reduce_sum(excess, -1, True))


def indicator_covariance(probs: Any) -> Any:
    """That of a one-hot vector."""
    return arrays.matrix_diag(probs) - probs[..., None] * probs[..., None, :]


@RegisterKL(Dirichlet, Dirichlet)
def _dirichlet_divergence(a: Dirichlet, b: Dirichlet, name: str | None = None) -> Any:
    p, q = a.concentration, b.concentration
    return reduce_sum((p - q) * a._expected_logs(), -1) - lbeta(p) + lbeta(q)


class Beta(Parametric):
    """The distribution over (0, 1) with the mean `concentration1 / (concentration1 + concentration0)`."""

    _shaped_parameters = ("concentration1", "concentration0")

    def __init__(
        self,
        concentration1: Any = None,
        concentration0: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Beta",
    ) -> None:
        parameters = self._begin(validate_args, allow_nan_stats, name, concentration1, concentration0)
        self.concentration1, self.concentration0 = map(self._positive, parameters)
        self.total_concentration = self.concentration1 + self.concentration0

    def _as_dirichlet(self) -> Dirichlet:
        return Dirichlet(arrays.stack([self._filled(self.concentration1), self._filled(self.concentration0)], -1))

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        ones = random.random_gamma([n], self._filled(self.concentration1), None, self.dtype, seed)
        zeros = random.random_gamma([n], self._filled(self.concentration0), None, self.dtype, other_seed(seed, "beta"))
        return ones / (ones + zeros)

    def _inside(self, x: Any) -> Any:
        return self._checked(x, lambda x: (x > 0) & (x < 1), "sample must be in (0, 1)")

    def _log_prob(self, x: Any) -> Any:
        a, b, x = self.concentration1, self.concentration0, self._inside(x)
        return xlogy(a - 1, x) + (b - 1) * maths.log1p(-x) - lgamma(a) - lgamma(b) + lgamma(a + b)

    def _cdf(self, x: Any) -> Any:
        zeros = arrays.zeros_like(x + self.total_concentration)
        return maths.betainc(self.concentration1 + zeros, self.concentration0 + zeros, self._inside(x) + zeros)

    def _entropy(self) -> Any:
        return self._as_dirichlet()._entropy()

    def _mean(self) -> Any:
        return self.concentration1 / self.total_concentration

    def _variance(self) -> Any:
        return self._mean() * (1 - self._mean()) / (self.total_concentration + 1)

    def _mode(self) -> Any:
        is_defined = (self.concentration1 > 1) & (self.concentration0 > 1)
        return where_defined(self, is_defined, (self.concentration1 - 1) / (self.total_concentration - 2))


@RegisterKL(Beta, Beta)
def _beta_divergence(a: Beta, b: Beta, name: str | None = None) -> Any:
    return _dirichlet_divergence(a._as_dirichlet(), b._as_dirichlet())
