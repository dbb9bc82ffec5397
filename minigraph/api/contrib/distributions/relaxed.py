"""One-hot classes, and the smooth stand-ins for discrete choices (Maddison et al., 2016; Jang et al., 2016)."""

from __future__ import annotations

from typing import Any

from minigraph.api.distributions.base import Parametric, RegisterKL
from minigraph.api.distributions.bounded import indicator_covariance
from minigraph.api.distributions.discrete import Classes, classes_divergence, logits_and_probs, weighted
from minigraph.api.distributions.located import Logistic, open_uniform
from minigraph.framework import convert_to_tensor
from minigraph.ops import arrays, maths
from minigraph.ops.nn.probabilities import log_softmax


class OneHotCategorical(Classes):
    """A vector that is 1 for one class, and 0 for the others."""

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return arrays.one_hot(self._drawn_classes(n, seed), self.event_size, dtype=self.dtype)

    def _log_prob(self, x: Any) -> Any:
        return maths.reduce_sum(weighted(self._counts(x), log_softmax(self.logits)), -1)

    def _mode(self) -> Any:
        return arrays.one_hot(maths.argmax(self.logits, -1), self.event_size, dtype=self.dtype)

    def _variance(self) -> Any:
        return self.probs * (1 - self.probs)

    def _covariance(self) -> Any:
        return indicator_covariance(self.probs)


RegisterKL(OneHotCategorical, OneHotCategorical)(classes_divergence)


class RelaxedBernoulli(Parametric):
    """Numbers in (0, 1), which near those of a `Bernoulli` as the temperature falls."""

    _shaped_parameters = ("logits",)

    def __init__(
        self,
        temperature: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "RelaxedBernoulli",
    ) -> None:
        self.logits, self.probs = logits_and_probs(logits, probs, validate_args)
        self.temperature = self._positive(
            self._begin(validate_args, allow_nan_stats, name, self.logits, temperature)[1]
        )
        self.distribution = Logistic(self.logits / self.temperature, 1 / self.temperature)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return maths.sigmoid(self.distribution.sample(n, seed))

    def _log_prob(self, x: Any) -> Any:
        yes, no = maths.log(x), maths.log1p(-x)
        return self.distribution.log_prob(yes - no) - yes - no

    def _cdf(self, x: Any) -> Any:
        return self.distribution.cdf(maths.log(x) - maths.log1p(-x))


class ExpRelaxedOneHotCategorical(Parametric):
    """The logarithm of a `RelaxedOneHotCategorical`, which does not underflow."""

    _event_rank = 1
    event_size = property(lambda self: arrays.shape(self.logits)[-1])

    def __init__(
        self,
        temperature: Any,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str | None = None,
    ) -> None:
        self.logits, self.probs = logits_and_probs(logits, probs, validate_args, True)
        temperature = convert_to_tensor(maths.cast(temperature, self.logits.dtype))
        name = name or type(self).__name__
        self._begin(validate_args, allow_nan_stats, name, self.logits, temperature[..., None], dtype=dtype)
        self.temperature = self._positive(temperature)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        gumbel = -maths.log(-maths.log(open_uniform(self._draws_shape(n), self.dtype, seed)))
        return log_softmax((gumbel + self.logits) / self.temperature[..., None])

    def _log_prob(self, x: Any) -> Any:
        count = maths.cast(self.event_size, self.dtype)
        shares = log_softmax(self.logits - x * self.temperature[..., None])
        return maths.lgamma(count) + (count - 1) * maths.log(self.temperature) + maths.reduce_sum(shares, -1)


class RelaxedOneHotCategorical(ExpRelaxedOneHotCategorical):
    """Points of the simplex, which near those of a `OneHotCategorical` as the temperature falls."""

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return maths.exp(super()._sample_n(n, seed))

    def _log_prob(self, x: Any) -> Any:
        return super()._log_prob(maths.log(x)) - maths.reduce_sum(maths.log(x), -1)
