"""Further distributions over single numbers."""

from __future__ import annotations

from typing import Any

from minigraph.api.distributions.bounded import Gamma
from minigraph.api.distributions.discrete import Discrete, drawn_counts, logits_and_probs, weighted
from minigraph.api.distributions.located import Normal
from minigraph.framework import convert_to_tensor
from minigraph.ops import arrays, maths, random
from minigraph.ops.maths import lgamma
from minigraph.ops.nn.activations import softplus


class NormalWithSoftplusScale(Normal):
    """A `Normal` with the `softplus` of `scale`."""

    def __init__(
        self, loc: Any, scale: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str | None = None
    ) -> None:
        super().__init__(loc, softplus(scale), validate_args, allow_nan_stats, name)


class Chi2(Gamma):
    """The sum of the squares of `df` standard normal numbers."""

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

    def _mean(self) -> Any:
        return self.total_count * self.probs

    def _variance(self) -> Any:
        return self._mean() * (1 - self.probs)

    def _mode(self) -> Any:
        return maths.floor((self.total_count + 1) * self.probs)
