"""Distributions over outcomes, classes and counts."""

from __future__ import annotations

from typing import Any

from minigraph.api.distributions.base import NOT_REPARAMETERIZED, Parametric, RegisterKL, joined
from minigraph.api.distributions.bounded import indicator_covariance
from minigraph.framework import TensorShape, convert_to_tensor, dtypes, is_tensor
from minigraph.ops import arrays, maths, random
from minigraph.ops.debugging.requiring import required
from minigraph.ops.maths import lbeta, lgamma, reduce_sum
from minigraph.ops.nn.activations import softplus
from minigraph.ops.nn.probabilities import log_softmax, softmax
from minigraph.ops.random.salting import other_seed


def logits_and_probs(logits: Any, probs: Any, validate_args: bool, has_classes: bool = False) -> tuple[Any, Any]:
    if (logits is None) == (probs is None):
        raise ValueError("Must pass probs or logits, but not both.")
    given = convert_to_tensor(logits if probs is None else probs)
    if not given.dtype.is_floating:
        raise TypeError(f"logits and probs must have a floating type, not {given.dtype.name}.")
    if probs is None:
        return given, softmax(given) if has_classes else maths.sigmoid(given)
    if validate_args:
        fits = abs(reduce_sum(given, -1, True) - 1) < 1e-5 if has_classes else given <= 1
        given = required(given, (given >= 0) & fits, "probs must lie in [0, 1], and those of classes sum to 1.")
    return maths.log(given) if has_classes else maths.log(given) - maths.log1p(-given), given


def weighted(weights: Any, logs: Any) -> Any:
    """The product, in which an impossible outcome of weight zero counts for nothing."""
    return weights * arrays.where_v2(maths.equal(weights, 0) & maths.is_inf(logs), 0, logs)


class Discrete(Parametric):
    _reparameterization = NOT_REPARAMETERIZED

    def _counts(self, x: Any) -> Any:
        x = maths.cast(x, self._graph_parents[0].dtype)
        return self._checked(x, lambda x: (x >= 0) & maths.equal(x, maths.floor(x)), "Counts must be whole and >= 0.")


class Chances(Discrete):
    """A distribution given by `logits` or by `probs`."""

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str | None = None,
    ) -> None:
        self.logits, self.probs = logits_and_probs(logits, probs, validate_args, bool(self._event_rank))
        self._begin(validate_args, allow_nan_stats, name or type(self).__name__, self.logits, dtype=dtype)


class Bernoulli(Chances):
    """1 with the chance `probs`, and otherwise 0."""

    _shaped_parameters = ("logits",)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        draws = random.random_uniform(self._draws_shape(n), dtype=self.probs.dtype, seed=seed)
        return maths.cast(draws < self.probs, self.dtype)

    def _log_prob(self, x: Any) -> Any:
        x = self._checked(self._counts(x), lambda x: x <= 1, "Events must be 0 or 1.")
        return -weighted(x, softplus(-self.logits)) - weighted(1 - x, softplus(self.logits))

    def _entropy(self) -> Any:
        return weighted(maths.sigmoid(-self.logits), self.logits) + softplus(-self.logits)

    def _mean(self) -> Any:
        return self.probs

    def _variance(self) -> Any:
        return self.probs * (1 - self.probs)

    def _mode(self) -> Any:
        return maths.cast(self.probs > 0.5, self.dtype)


@RegisterKL(Bernoulli, Bernoulli)
def _bernoulli_divergence(a: Bernoulli, b: Bernoulli, name: str | None = None) -> Any:
    sides = (a.logits, b.logits), (-a.logits, -b.logits)
    return maths.add(*(weighted(maths.sigmoid(p), softplus(-q) - softplus(-p)) for p, q in sides))


class Classes(Chances):
    """What the distributions over one of several classes share."""

    _event_rank = 1
    event_size = property(lambda self: arrays.shape(self.logits)[-1])

    def _drawn_classes(self, n: Any, seed: int | None) -> Any:
        draws = random.categorical(arrays.reshape(self.logits, [-1, self.event_size]), n, seed=seed)
        return arrays.reshape(arrays.transpose(draws), joined([n], self.batch_shape_tensor()))

    def _entropy(self) -> Any:
        return -reduce_sum(weighted(self.probs, log_softmax(self.logits)), -1)


def classes_divergence(a: Classes, b: Classes, name: str | None = None) -> Any:
    return reduce_sum(weighted(softmax(a.logits), log_softmax(a.logits) - log_softmax(b.logits)), -1)


class Categorical(Classes):
    """The number of a class, from 0."""

    def _event_shape(self) -> TensorShape:
        return TensorShape([])

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return maths.cast(self._drawn_classes(n, seed), self.dtype)

    def _log_prob(self, x: Any) -> Any:
        k = maths.to_int32(self._counts(x) if x.dtype.is_floating else x)[..., None]
        k = required(k, (k >= 0) & (k < self.event_size), "Received a class outside the valid range", k)
        return reduce_sum(
            arrays.where_v2(maths.equal(k, maths.range(self.event_size)), log_softmax(self.logits), 0), -1
        )

    def _cdf(self, x: Any) -> Any:
        # TensorFlow leaves out the class `x` itself.
        return reduce_sum(
            arrays.where_v2(maths.range(self.event_size) < maths.to_int32(x)[..., None], self.probs, 0), -1
        )

    def _mode(self) -> Any:
        return maths.cast(maths.argmax(self.logits, -1), self.dtype)


RegisterKL(Categorical, Categorical)(classes_divergence)


def drawn_counts(logits: Any, totals: Any, seed: int | None) -> Any:
    """For each row of `logits`, how often each class comes up in as many draws as `totals`, which broadcasts, says."""
    shape = arrays.shape(logits)
    totals = arrays.reshape(arrays.broadcast_to(maths.to_int32(totals), shape[:-1]), [-1, 1])
    most = maths.maximum(maths.reduce_max(totals), 0)
    draws = random.categorical(arrays.reshape(logits, [-1, shape[-1]]), most, dtypes.int32, seed)
    places = draws + maths.range(arrays.size(totals))[:, None] * shape[-1]
    counted = maths.cast(maths.range(most) < totals, logits.dtype)
    return arrays.reshape(maths.unsorted_segment_sum(counted, places, arrays.size(logits)), shape)


class _Counted(Discrete):
    _event_rank = 1

    def _begin_with(self, total_count: Any, weights: Any, *settings: Any) -> None:
        total = convert_to_tensor(total_count, None if is_tensor(total_count) else weights.dtype.base_dtype)
        self._begin(*settings, weights, total[..., None])
        self.total_count = self._counts(total)

    def _log_orders(self, x: Any) -> Any:
        """The logarithm of the number of sequences with these counts."""
        x = self._checked(self._counts(x), lambda x: maths.equal(reduce_sum(x, -1), self.total_count), "Wrong total.")
        return lgamma(self.total_count + 1) - reduce_sum(lgamma(x + 1), -1)


class Multinomial(_Counted):
    """How often each class comes up in `total_count` draws."""

    def __init__(
        self,
        total_count: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Multinomial",
    ) -> None:
        self.logits, self.probs = logits_and_probs(logits, probs, validate_args, True)
        self._begin_with(total_count, self.logits, validate_args, allow_nan_stats, name)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return drawn_counts(arrays.broadcast_to(self.logits, self._draws_shape(n)), self.total_count, seed)

    def _log_prob(self, x: Any) -> Any:
        return reduce_sum(weighted(x, log_softmax(self.logits)), -1) + self._log_orders(x)

    def _mean(self) -> Any:
        return self.total_count[..., None] * self.probs

    def _variance(self) -> Any:
        return self._mean() * (1 - self.probs)

    def _covariance(self) -> Any:
        return self.total_count[..., None, None] * indicator_covariance(self.probs)


class DirichletMultinomial(_Counted):
    """A `Multinomial` whose chances are drawn from a `Dirichlet`."""

    def __init__(
        self,
        total_count: Any,
        concentration: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "DirichletMultinomial",
    ) -> None:
        concentration = convert_to_tensor(concentration)
        self._begin_with(total_count, concentration, validate_args, allow_nan_stats, name)
        self.concentration = self._positive(concentration)
        self.total_concentration = reduce_sum(self.concentration, -1)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        weights = random.random_gamma([n], self._filled(self.concentration), dtype=self.dtype, seed=seed)
        return drawn_counts(maths.log(weights), self.total_count, other_seed(seed, "dirichlet_multinomial"))

    def _log_prob(self, x: Any) -> Any:
        return lbeta(self.concentration + x) - lbeta(self.concentration) + self._log_orders(x)

    def _shares(self) -> Any:
        return self.concentration / self.total_concentration[..., None]

    def _dispersion(self) -> Any:
        return self.total_count * (self.total_count + self.total_concentration) / (1 + self.total_concentration)

    def _mean(self) -> Any:
        return self.total_count[..., None] * self._shares()

    def _variance(self) -> Any:
        return self._dispersion()[..., None] * self._shares() * (1 - self._shares())

    def _covariance(self) -> Any:
        return self._dispersion()[..., None, None] * indicator_covariance(self._shares())
