"""Distributions made of other distributions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from minigraph.api.distributions.base import NOT_REPARAMETERIZED, Distribution, RegisterKL, joined, kl_divergence
from minigraph.api.distributions.discrete import Categorical
from minigraph.framework import TensorShape
from minigraph.ops import arrays, maths
from minigraph.ops.core import constant_value
from minigraph.ops.nn.probabilities import log_softmax
from minigraph.ops.random.salting import other_seed


class Independent(Distribution):
    """Takes the last axes of a batch, by default all but the first, for parts of one event."""

    def __init__(
        self,
        distribution: Any,
        reinterpreted_batch_ndims: Any = None,
        validate_args: bool = False,
        name: str | None = None,
    ) -> None:
        self.distribution, rank, count = distribution, distribution.batch_shape.rank, reinterpreted_batch_ndims
        inner_rank = arrays.size(distribution.batch_shape_tensor()) if rank is None else rank
        count = maths.to_int32(maths.maximum(inner_rank - 1, 0) if count is None else count)
        known = constant_value(count)
        if known is not None and (known < 0 or (rank is not None and known > rank)):
            raise ValueError(f"reinterpreted_batch_ndims is {known}, but the batch is {distribution.batch_shape}.")
        self.reinterpreted_batch_ndims: Any = count if known is None else int(known)
        self._batch_rank = inner_rank - self.reinterpreted_batch_ndims
        self._axes = maths.range(-count, 0) if known is None else list(range(-int(known), 0))
        kind, name = distribution.reparameterization_type, name or f"Independent{distribution.name}"
        super().__init__(distribution.dtype, kind, validate_args, distribution.allow_nan_stats, name=name)

    def _batch_shape(self) -> Any:
        return self.distribution.batch_shape[: self._batch_rank] if isinstance(self._batch_rank, int) else None

    def _batch_shape_tensor(self) -> Any:
        return self.distribution.batch_shape_tensor()[: self._batch_rank]

    def _event_shape(self) -> Any:
        if isinstance(self._batch_rank, int):
            taken = self.distribution.batch_shape[self._batch_rank :]
        else:
            taken = TensorShape([None] * len(self._axes) if isinstance(self._axes, list) else None)
        return taken.concatenate(self.distribution.event_shape)

    def _event_shape_tensor(self) -> Any:
        taken = self.distribution.batch_shape_tensor()[self._batch_rank :]
        return joined(taken, self.distribution.event_shape_tensor())

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return self.distribution.sample(n, seed)

    def _log_prob(self, x: Any) -> Any:
        return maths.reduce_sum(self.distribution.log_prob(x), self._axes)

    def _entropy(self) -> Any:
        return maths.reduce_sum(self.distribution.entropy(), self._axes)

    def _mean(self) -> Any:
        return self.distribution.mean()

    def _variance(self) -> Any:
        return self.distribution.variance()

    def _mode(self) -> Any:
        return self.distribution.mode()


@RegisterKL(Independent, Independent)
def _independent_divergence(a: Independent, b: Independent, name: str | None = None) -> Any:
    pairs = (a, b), (a.distribution, b.distribution)
    if not all(first.event_shape.is_compatible_with(second.event_shape) for first, second in pairs):
        raise ValueError("Event shapes do not match.")
    return maths.reduce_sum(kl_divergence(a.distribution, b.distribution), a._axes)


class _Mixed(Distribution):
    """A subclass says how its components answer: on a new axis, between those of the batch and of the event."""

    def __init__(self, weights: Any, example: Any, validate_args: bool, allow_nan_stats: bool, name: str) -> None:
        if not isinstance(weights, Categorical):
            raise TypeError(f"The weights of a mixture must be a Categorical distribution, not {weights!r}.")
        if example.event_shape.rank is None:
            raise ValueError("The rank of the components' events must be known.")
        self._weights, self._example, self._axis = weights, example, -1 - example.event_shape.rank
        super().__init__(example.dtype, NOT_REPARAMETERIZED, validate_args, allow_nan_stats, name=name)

    def _of_components(self, ask: Callable[[Any], Any]) -> Any:
        raise NotImplementedError

    def _at(self, method: str, x: Any) -> Any:
        raise NotImplementedError

    def _event_shape(self) -> Any:
        return self._example.event_shape

    def _event_shape_tensor(self) -> Any:
        return self._example.event_shape_tensor()

    def _blend(self, weights: Any, values: Any) -> Any:
        return maths.reduce_sum(weights[(..., *[None] * (-1 - self._axis))] * values, self._axis)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        draws = self._of_components(lambda each: each.sample(n, seed))
        spread = arrays.broadcast_to(
            self._weights.logits, joined(self.batch_shape_tensor(), [self._weights.event_size])
        )
        chosen = Categorical(spread).sample(n, other_seed(seed, "mixture"))
        return self._blend(arrays.one_hot(chosen, self._weights.event_size, dtype=self.dtype), draws)

    def _log_prob(self, x: Any) -> Any:
        return maths.reduce_logsumexp(self._at("log_prob", x) + log_softmax(self._weights.logits), -1)

    def _log_cdf(self, x: Any) -> Any:
        return maths.reduce_logsumexp(self._at("log_cdf", x) + log_softmax(self._weights.logits), -1)

    def _mean(self) -> Any:
        return self._blend(self._weights.probs, self._of_components(lambda each: each.mean()))

    def _variance(self) -> Any:
        offsets = self._of_components(lambda each: each.mean()) - arrays.expand_dims(self._mean(), self._axis)
        return self._blend(self._weights.probs, self._of_components(lambda each: each.variance()) + offsets * offsets)


class MixtureSameFamily(_Mixed):
    """A mixture whose components are the last axis of one distribution's batch."""

    def __init__(
        self,
        mixture_distribution: Any,
        components_distribution: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MixtureSameFamily",
    ) -> None:
        self.mixture_distribution, self.components_distribution = mixture_distribution, components_distribution
        super().__init__(mixture_distribution, components_distribution, validate_args, allow_nan_stats, name)
        mixture_distribution.logits.shape[-1:].assert_is_compatible_with(components_distribution.batch_shape[-1:])

    def _batch_shape(self) -> Any:
        return self._example.batch_shape[:-1]

    def _batch_shape_tensor(self) -> Any:
        return self._example.batch_shape_tensor()[:-1]

    def _of_components(self, ask: Callable[[Any], Any]) -> Any:
        return ask(self._example)

    def _at(self, method: str, x: Any) -> Any:
        return getattr(self._example, method)(arrays.expand_dims(x, self._axis))

    def _covariance(self) -> Any:
        if self.event_shape.rank != 1:
            raise NotImplementedError("covariance is only implemented for events that are vectors.")
        offsets = self._example.mean() - self._mean()[..., None, :]
        spreads = self._example.covariance() + offsets[..., None] * offsets[..., None, :]
        return maths.reduce_sum(self._weights.probs[..., None, None] * spreads, -3)


class Mixture(_Mixed):
    """A mixture of a list of distributions. `use_static_graph` is a hint: all components are always drawn."""

    def __init__(
        self,
        cat: Any,
        components: Sequence[Any],
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        use_static_graph: bool = False,
        name: str = "Mixture",
    ) -> None:
        if not components:
            raise ValueError("components must be a non-empty list or tuple")
        self.cat, self.components, self.num_components = cat, list(components), len(components)
        super().__init__(cat, components[0], validate_args, allow_nan_stats, name)
        cat.logits.shape[-1:].assert_is_compatible_with([len(components)])

    def _batch_shape(self) -> Any:
        return self.cat.batch_shape.merge_with(self._example.batch_shape)

    def _batch_shape_tensor(self) -> Any:
        return self.cat.batch_shape_tensor()

    def _of_components(self, ask: Callable[[Any], Any]) -> Any:
        return arrays.stack([ask(each) for each in self.components], self._axis)

    def _at(self, method: str, x: Any) -> Any:
        return arrays.stack([getattr(each, method)(x) for each in self.components], -1)

    def entropy_lower_bound(self, name: str = "entropy_lower_bound") -> Any:
        """The weighted mean of the components' entropies."""
        entropies = arrays.stack([each.entropy() for each in self.components], -1)
        return maths.reduce_sum(self.cat.probs * entropies, -1, name=name)
