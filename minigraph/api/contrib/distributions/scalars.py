"""Further distributions over single numbers."""

from __future__ import annotations

import math
from typing import Any

from minigraph.api.distributions.base import Parametric, where_defined
from minigraph.api.distributions.bounded import Gamma
from minigraph.api.distributions.discrete import Discrete, drawn_counts, logits_and_probs, weighted
from minigraph.api.distributions.located import LOG_ROOT_TAU, normal_quantile, open_uniform
from minigraph.framework import convert_to_tensor
from minigraph.ops import arrays, maths, random
from minigraph.ops.maths import lgamma
from minigraph.ops.nn.activations import softplus
from minigraph.ops.random.salting import other_seed


class Chi2(Gamma):
    """The sum of the squares of `df` standard normal numbers."""

    _shaped_parameters = ("df",)

    def __init__(self, df: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Chi2") -> None:
        self.df = convert_to_tensor(df)
        super().__init__(0.5 * self.df, 0.5, validate_args, allow_nan_stats, name)


class Poisson(Discrete):
    """The number of events that happen at `rate` in a unit of time."""

    def __init__(
        self,
        rate: Any = None,
        log_rate: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Poisson",
    ) -> None:
        if (rate is None) == (log_rate is None):
            raise ValueError("Must specify exactly one of `rate` and `log_rate`.")
        (given,) = self._begin(validate_args, allow_nan_stats, name, log_rate if rate is None else rate)
        self.rate = maths.exp(given) if rate is None else self._positive(given)
        self.log_rate = given if rate is None else maths.log(self.rate)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return random.random_poisson(self.rate, [n], self.dtype, seed)

    def _log_prob(self, x: Any) -> Any:
        return weighted(self._counts(x), self.log_rate) - lgamma(x + 1) - self.rate

    def _cdf(self, x: Any) -> Any:
        return maths.igammac(self._counts(x) + 1, self.rate)

    def _mean(self) -> Any:
        return self.rate

    _variance = _mean

    def _mode(self) -> Any:
        return maths.floor(self.rate)


class Binomial(Discrete):
    """The number of successes in `total_count` trials."""

    def __init__(
        self,
        total_count: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Binomial",
    ) -> None:
        self.logits, self.probs = logits_and_probs(logits, probs, validate_args)
        self.total_count = self._counts(self._begin(validate_args, allow_nan_stats, name, self.logits, total_count)[1])

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        probs = arrays.broadcast_to(self.probs, self._draws_shape(n))
        return drawn_counts(maths.log(arrays.stack([probs, 1 - probs], -1)), self.total_count, seed)[..., 0]

    def _log_prob(self, x: Any) -> Any:
        failures = self._counts(self.total_count - self._counts(x))
        orders = lgamma(self.total_count + 1) - lgamma(x + 1) - lgamma(failures + 1)
        return orders - weighted(x, softplus(-self.logits)) - weighted(failures, softplus(self.logits))

    def _cdf(self, x: Any) -> Any:
        x, probs = self._counts(x), self.probs
        zeros = arrays.zeros_like(x + self.total_count + probs)
        is_all = maths.equal(x, self.total_count)
        failures = arrays.where_v2(is_all, 1, self.total_count - x)
        return arrays.where_v2(is_all, 1, maths.betainc(failures + zeros, x + 1 + zeros, 1 - probs + zeros))

    def _mean(self) -> Any:
        return self.total_count * self.probs

    def _variance(self) -> Any:
        return self._mean() * (1 - self.probs)

    def _mode(self) -> Any:
        return maths.floor((self.total_count + 1) * self.probs)


class Geometric(Discrete):
    """The number of failures before the first success."""

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Geometric",
    ) -> None:
        self.logits, probs = logits_and_probs(logits, probs, validate_args)
        self._begin(validate_args, allow_nan_stats, name, self.logits)
        self.probs = self._positive(probs)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return maths.floor(maths.log(open_uniform(self._draws_shape(n), self.dtype, seed)) / -softplus(self.logits))

    def _log_prob(self, x: Any) -> Any:
        return -weighted(maths.floor(self._counts(x)), softplus(self.logits)) - softplus(-self.logits)

    def _cdf(self, x: Any) -> Any:
        trials = maths.maximum(maths.floor(self._counts(x)) + 1, 0)
        return -maths.expm1(-weighted(trials, softplus(self.logits)))

    def _entropy(self) -> Any:
        return softplus(self.logits) / self.probs - self.logits

    def _mean(self) -> Any:
        return maths.exp(-self.logits)

    def _variance(self) -> Any:
        return self._mean() / self.probs

    def _mode(self) -> Any:
        return self._filled(0)


class NegativeBinomial(Discrete):
    """The number of successes before `total_count` failures."""

    def __init__(
        self,
        total_count: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "NegativeBinomial",
    ) -> None:
        self.logits, self.probs = logits_and_probs(logits, probs, validate_args)
        self.total_count = self._positive(
            self._begin(validate_args, allow_nan_stats, name, self.logits, total_count)[1]
        )

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        rate = random.random_gamma([n], self.total_count, maths.exp(-self.logits), self.dtype, seed)
        return random.random_poisson(rate, [], self.dtype, other_seed(seed, "negative_binom"))

    def _log_prob(self, x: Any) -> Any:
        x, failures = self._counts(x), self.total_count
        orders = lgamma(failures + x) - lgamma(x + 1) - lgamma(failures)
        return orders - weighted(x, softplus(-self.logits)) - failures * softplus(self.logits)

    def _cdf(self, x: Any) -> Any:
        x = self._counts(x)
        zeros = arrays.zeros_like(x + self.total_count + self.logits)
        return maths.betainc(self.total_count + zeros, x + 1 + zeros, maths.sigmoid(-self.logits) + zeros)

    def _mean(self) -> Any:
        return self.total_count * maths.exp(self.logits)

    def _variance(self) -> Any:
        return self._mean() / maths.sigmoid(-self.logits)

    def _mode(self) -> Any:
        return maths.floor(maths.maximum(self.total_count - 1, 0) * maths.exp(self.logits))


class HalfNormal(Parametric):
    """The size of a normal number of mean 0 and standard deviation `scale`."""

    _shaped_parameters = ("scale",)

    def __init__(
        self, scale: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "HalfNormal"
    ) -> None:
        self.scale = self._positive(*self._begin(validate_args, allow_nan_stats, name, scale))

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return abs(random.random_normal(self._draws_shape(n), dtype=self.dtype, seed=seed) * self.scale)

    def _log_prob(self, x: Any) -> Any:
        inside = -0.5 * maths.square(x / self.scale) - maths.log(self.scale / 2) - LOG_ROOT_TAU
        return arrays.where_v2(x < 0, -math.inf, inside)

    def _cdf(self, x: Any) -> Any:
        return maths.erf(maths.maximum(x, 0) / self.scale * math.sqrt(0.5))

    def _quantile(self, p: Any) -> Any:
        return self.scale * maths.cast(normal_quantile(0.5 + 0.5 * maths.to_double(p)), self.dtype)

    def _entropy(self) -> Any:
        return maths.log(self.scale / 2) + LOG_ROOT_TAU + 0.5

    def _mean(self) -> Any:
        return self.scale * math.sqrt(2 / math.pi)

    def _variance(self) -> Any:
        return maths.square(self.scale) * (1 - 2 / math.pi)

    def _mode(self) -> Any:
        return self._filled(0)


class InverseGamma(Parametric):
    """The reciprocal of a `Gamma` number."""

    _shaped_parameters = ("concentration", "rate")

    def __init__(
        self,
        concentration: Any,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "InverseGamma",
    ) -> None:
        self.concentration, self.rate = map(
            self._positive, self._begin(validate_args, allow_nan_stats, name, concentration, rate)
        )

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return 1 / random.random_gamma([n], self.concentration, self.rate, self.dtype, seed)

    def _log_prob(self, x: Any) -> Any:
        a, x = self.concentration, self._positive(x)
        return a * maths.log(self.rate) - lgamma(a) - (a + 1) * maths.log(x) - self.rate / x

    def _cdf(self, x: Any) -> Any:
        return maths.igammac(self.concentration, self.rate / self._positive(x))

    def _entropy(self) -> Any:
        a = self.concentration
        return a + maths.log(self.rate) + lgamma(a) - (1 + a) * maths.digamma(a)

    def _mean(self) -> Any:
        return where_defined(self, self.concentration > 1, self.rate / (self.concentration - 1))

    def _variance(self) -> Any:
        a = self.concentration
        return where_defined(self, a > 2, maths.square(self.rate / (a - 1)) / (a - 2))

    def _mode(self) -> Any:
        return self.rate / (self.concentration + 1)
