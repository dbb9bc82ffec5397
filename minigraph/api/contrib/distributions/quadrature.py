"""Compound distributions, whose integral over a hidden parameter is a weighted sum over a grid."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minigraph.api.contrib.distributions.bijectors import AffineLinearOperator
from minigraph.api.contrib.distributions.bijectors.base import parameters_of
from minigraph.api.contrib.distributions.scalars import Poisson
from minigraph.api.distributions.base import FULLY_REPARAMETERIZED, NOT_REPARAMETERIZED, Distribution, joined
from minigraph.api.distributions.discrete import Categorical
from minigraph.api.distributions.located import normal_quantile
from minigraph.api.linalg.operators import LinearOperatorDiag, LinearOperatorFullMatrix
from minigraph.framework import TensorShape, convert_to_tensor, name_scope
from minigraph.ops import arrays, maths, random
from minigraph.ops.debugging.requiring import required
from minigraph.ops.random.salting import other_seed

_Scheme = tuple[Any, Any]


def _placed(loc: Any, scale: Any, standard: Any, validate_args: bool) -> Any:
    loc, scale = parameters_of(loc, scale)
    scale = required(scale, scale > 0, "The scale must be positive.") if validate_args else scale
    return loc[..., None] + scale[..., None] * maths.cast(standard, loc.dtype.base_dtype)


def _gauss_hermite(loc: Any, scale: Any, size: int, validate_args: bool) -> _Scheme:
    points, weights = np.polynomial.hermite.hermgauss(size)
    grid = _placed(loc, scale, math.sqrt(2) * points, validate_args)
    return grid, convert_to_tensor(weights / weights.sum(), grid.dtype)


def _between_quantiles(loc: Any, scale: Any, size: int, validate_args: bool, link: Callable[[Any], Any]) -> _Scheme:
    standard = normal_quantile(convert_to_tensor(np.linspace(0, 1, size + 3)[1:-1]))
    edges = link(_placed(loc, scale, standard, validate_args))
    return (edges[..., :-1] + edges[..., 1:]) / 2, convert_to_tensor(np.full(size, 1 / size), edges.dtype)


def _two_shares(logits: Any) -> Any:
    """For `[..., 1, points]`, the softmax of each logit and zero, as `[..., 2, points]`."""
    if logits.shape.with_rank_at_least(2)[-2].value not in (1, None):
        raise NotImplementedError(f"Only mixtures of two components are supported, not of {logits.shape[-2] + 1}.")
    return maths.sigmoid(arrays.concat([logits, -logits], -2))


def quadrature_scheme_lognormal_gauss_hermite(
    loc: Any, scale: Any, quadrature_size: int, validate_args: bool = False, name: str | None = None
) -> _Scheme:
    """The Gauss-Hermite points of a normal distribution, on a new last axis, and their weights."""
    with name_scope(name, "quadrature_scheme_lognormal_gauss_hermite", [loc, scale]):
        return _gauss_hermite(loc, scale, quadrature_size, validate_args)


def quadrature_scheme_lognormal_quantiles(
    loc: Any, scale: Any, quadrature_size: int, validate_args: bool = False, name: str | None = None
) -> _Scheme:
    """The points midway between even quantiles of a log-normal distribution, on a new last axis, and equal weights."""
    with name_scope(name, "quadrature_scheme_lognormal_quantiles", [loc, scale]):
        return _between_quantiles(loc, scale, quadrature_size, validate_args, maths.exp)


def quadrature_scheme_softmaxnormal_gauss_hermite(
    normal_loc: Any, normal_scale: Any, quadrature_size: int, validate_args: bool = False, name: str | None = None
) -> _Scheme:
    """Pairs of shares whose logits are Gauss-Hermite points, as `[..., 2, quadrature_size]`, and their weights."""
    with name_scope(name, "quadrature_scheme_softmaxnormal_gauss_hermite", [normal_loc, normal_scale]):
        grid, weights = _gauss_hermite(normal_loc, normal_scale, quadrature_size, validate_args)
        return _two_shares(grid), weights


def quadrature_scheme_softmaxnormal_quantiles(
    normal_loc: Any, normal_scale: Any, quadrature_size: int, validate_args: bool = False, name: str | None = None
) -> _Scheme:
    """Pairs of shares midway between even quantiles, as `[..., 2, quadrature_size]`, and equal weights."""
    with name_scope(name, "quadrature_scheme_softmaxnormal_quantiles", [normal_loc, normal_scale]):
        return _between_quantiles(normal_loc, normal_scale, quadrature_size, validate_args, _two_shares)


class _Compound(Distribution):
    mixture_distribution: Categorical

    def _picked(self, values: Any, n: Any, seed: int | None) -> Any:
        """For each sample and each member of the batch, one entry of the last axis of `values`."""
        weights, batch = self.mixture_distribution, self.batch_shape_tensor()
        if weights.batch_shape.rank != 0:
            places = Categorical(arrays.broadcast_to(weights.logits, joined(batch, [weights.event_size]))).sample(
                n, seed
            )
        else:
            places = weights.sample(joined([n], batch), seed)
        return maths.reduce_sum(arrays.one_hot(places, weights.event_size, dtype=self.dtype) * values, -1)


class PoissonLogNormalQuadratureCompound(_Compound):
    """A mixture of Poisson distributions, whose logarithmic rates and weights `quadrature_fn` gives."""

    def __init__(
        self,
        loc: Any,
        scale: Any,
        quadrature_size: int = 8,
        quadrature_fn: Callable[..., _Scheme] = quadrature_scheme_lognormal_quantiles,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "PoissonLogNormalQuadratureCompound",
    ) -> None:
        self.loc, self.scale = parameters_of(loc, scale)
        grid, weights = quadrature_fn(self.loc, self.scale, quadrature_size, validate_args)
        self.quadrature_size, self.distribution = quadrature_size, Poisson(None, grid, validate_args, allow_nan_stats)
        self.mixture_distribution = Categorical(maths.log(weights), validate_args=validate_args)
        self._terms = self.mixture_distribution.probs * self.distribution.rate
        super().__init__(self.distribution.dtype, NOT_REPARAMETERIZED, validate_args, allow_nan_stats, name=name)

    def _batch_shape(self) -> Any:
        return self._terms.shape[:-1]

    def _batch_shape_tensor(self) -> Any:
        return arrays.shape(self._terms)[:-1]

    def _event_shape(self) -> Any:
        return TensorShape([])

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        log_rate = self._picked(
            self.distribution.log_rate, n, other_seed(seed, "poisson_lognormal_quadrature_compound")
        )
        return random.random_poisson(maths.exp(log_rate), [], self.dtype, seed)

    def _log_prob(self, x: Any) -> Any:
        return maths.reduce_logsumexp(self.mixture_distribution.logits + self.distribution.log_prob(x[..., None]), -1)

    def _mean(self) -> Any:
        return maths.reduce_sum(self._terms, -1)

    def _variance(self) -> Any:
        offsets = self.distribution.rate - self._mean()[..., None]
        return self._mean() + maths.reduce_sum(self.mixture_distribution.probs * offsets * offsets, -1)


class VectorDiffeomixture(_Compound):
    """A vector of draws from a scalar `distribution`, under a random blend of two affine maps.

    `loc` and `scale` list the two shifts and the two `LinearOperator`s.
    """

    def __init__(
        self,
        mix_loc: Any,
        temperature: Any,
        distribution: Any,
        loc: Sequence[Any] | None = None,
        scale: Sequence[Any] | None = None,
        quadrature_size: int = 8,
        quadrature_fn: Callable[..., _Scheme] = quadrature_scheme_softmaxnormal_quantiles,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "VectorDiffeomixture",
    ) -> None:
        if not scale or len(scale) < 2 or (loc is not None and len(loc) != len(scale)):
            raise ValueError("scale must list an operator for each of at least two components, and loc match it.")
        if len(scale) > 2:
            raise NotImplementedError(f"Only mixtures of two components are supported, not of {len(scale)}.")
        if distribution.batch_shape.rank or distribution.event_shape.rank:
            raise ValueError("distribution must have a scalar batch and a scalar event.")
        if distribution.reparameterization_type != FULLY_REPARAMETERIZED:
            raise ValueError("distribution must be fully reparameterized.")
        dtype, self.distribution = scale[0].dtype, distribution
        self.endpoint_affine = [AffineLinearOperator(*each, validate_args) for each in zip(loc or [None] * 2, scale)]
        mix_loc, temperature = convert_to_tensor(mix_loc, dtype), convert_to_tensor(temperature, dtype)
        self.grid, weights = quadrature_fn(mix_loc / temperature, 1 / temperature, quadrature_size, validate_args)
        self.mixture_distribution = Categorical(maths.log(weights), validate_args=validate_args)
        self.interpolated_affine = [self._blend(shares) for shares in arrays.unstack(self.grid, quadrature_size, -1)]
        first = self.interpolated_affine[0]
        self._zeros = arrays.zeros_like(first.shift + first.scale.diag_part())
        super().__init__(dtype, FULLY_REPARAMETERIZED, validate_args, allow_nan_stats, name=name)

    def _blend(self, shares: Any) -> AffineLinearOperator:
        ends = [(shares[..., i, None], end) for i, end in enumerate(self.endpoint_affine)]
        shift = sum(share * (0 if end.shift is None else end.shift) for share, end in ends)
        if all(isinstance(end.scale, LinearOperatorDiag) for _, end in ends):
            return AffineLinearOperator(shift, LinearOperatorDiag(sum(share * end.scale.diag for share, end in ends)))
        dense = sum(share[..., None] * end.scale.to_dense() for share, end in ends)
        return AffineLinearOperator(shift, LinearOperatorFullMatrix(dense))

    def _batch_shape(self) -> Any:
        return self._zeros.shape[:-1]

    def _batch_shape_tensor(self) -> Any:
        return arrays.shape(self._zeros)[:-1]

    def _event_shape(self) -> Any:
        return self._zeros.shape[-1:].with_rank(1)

    def _event_shape_tensor(self) -> Any:
        return arrays.shape(self._zeros)[-1:]

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        draws = self.distribution.sample(joined([n], arrays.shape(self._zeros)), seed)
        share = self._picked(self.grid[..., 0, :], n, other_seed(seed, "vector_diffeomixture"))[..., None]
        first, second = (end.forward(draws) for end in self.endpoint_affine)
        return share * first + (1 - share) * second

    def _log_prob(self, x: Any) -> Any:
        terms = [
            maths.reduce_sum(self.distribution.log_prob(each.inverse(x)), -1) + each.inverse_log_det_jacobian(x, 1)
            for each in self.interpolated_affine
        ]
        return maths.reduce_logsumexp(self.mixture_distribution.logits + arrays.stack(terms, -1), -1)

    def _expected(self, rank: int, of_component: Callable[[Any], Any]) -> Any:
        weights = arrays.unstack(self.mixture_distribution.probs, len(self.interpolated_affine), -1)
        terms = [w[(..., *[None] * rank)] * of_component(each) for w, each in zip(weights, self.interpolated_affine)]
        return functools.reduce(maths.add, terms)

    def _centre(self, affine: Any) -> Any:
        return affine.forward(self._zeros + self.distribution.mean())

    def _mean(self) -> Any:
        return self._expected(1, self._centre)

    def _covariance(self) -> Any:
        mean, variance = self._mean(), self.distribution.variance()

        def spread(affine: Any) -> Any:
            offset, scale = self._centre(affine) - mean, affine.scale
            return (
                variance * scale.matmul(scale.to_dense(), adjoint_arg=True) + offset[..., None] * offset[..., None, :]
            )

        return self._expected(2, spread)

    def _variance(self) -> Any:
        return arrays.matrix_diag_part(self._covariance())
