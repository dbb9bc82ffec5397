"""Distributions of what bijectors make of samples."""

from __future__ import annotations

import functools
from typing import Any

from minigraph.api.contrib.distributions import bijectors
from minigraph.api.contrib.distributions.bijectors.base import parameters_of
from minigraph.api.contrib.distributions.scales import summed_scale
from minigraph.api.distributions.base import Distribution, joined, where_defined
from minigraph.api.distributions.bounded import Exponential, Uniform
from minigraph.api.distributions.located import Laplace, Normal
from minigraph.framework import convert_to_tensor, dtypes
from minigraph.ops import arrays, maths
from minigraph.ops.core import constant_shape


def _rolled(x: Any, shift: Any) -> Any:
    return arrays.transpose(x, arrays.roll(maths.range(arrays.rank(x)), shift, 0))


def _conditional(method: str) -> Any:
    def public(self: Distribution, value: Any, name: str = method, **condition_kwargs: Any) -> Any:
        return self._answer(method, value, name, **condition_kwargs)

    public.__name__, public.__doc__ = method, getattr(Distribution, method).__doc__
    return public


class ConditionalDistribution(Distribution):
    """A distribution whose private methods take the keyword arguments that the public ones are given."""

    def sample(
        self, sample_shape: Any = (), seed: int | None = None, name: str = "sample", **condition_kwargs: Any
    ) -> Any:
        """Draws of shape `sample_shape + batch_shape + event_shape`."""
        return self._call_sample_n(sample_shape, seed, name, **condition_kwargs)

    prob, log_prob, cdf, log_cdf = map(_conditional, ["prob", "log_prob", "cdf", "log_cdf"])
    survival_function, log_survival_function = map(_conditional, ["survival_function", "log_survival_function"])


def _of_source(method: str) -> Any:
    def private(
        self: TransformedDistribution, y: Any, bijector_kwargs: Any = None, distribution_kwargs: Any = None
    ) -> Any:
        self._require_plain(method)
        x = self.bijector.inverse(y, **bijector_kwargs or {})
        return getattr(self.distribution, method)(x, **distribution_kwargs or {})

    return private


class TransformedDistribution(Distribution):
    """What a bijector makes of another's samples. The shapes make many copies of a scalar batch or event."""

    def __init__(
        self,
        distribution: Any,
        bijector: Any = None,
        batch_shape: Any = None,
        event_shape: Any = None,
        validate_args: bool = False,
        name: str | None = None,
    ) -> None:
        self.distribution, self.bijector = distribution, bijector or bijectors.Identity()
        shapes = [None if x is None else convert_to_tensor(x, dtypes.int32) for x in (batch_shape, event_shape)]
        self._copies = [None if x is None or x.shape.with_rank(1)[0].value == 0 else x for x in shapes]
        for copies, own in zip(self._copies, (distribution.batch_shape, distribution.event_shape)):
            if copies is not None and own.rank:
                raise ValueError("Only a scalar batch or event can be given another shape.")
        kind, name = (
            distribution.reparameterization_type,
            name or f"{bijector.name if bijector else ''}{distribution.name}",
        )
        super().__init__(distribution.dtype, kind, validate_args, distribution.allow_nan_stats, name=name)

    def _batch_shape(self) -> Any:
        return self.distribution.batch_shape if self._copies[0] is None else constant_shape(self._copies[0])

    def _batch_shape_tensor(self) -> Any:
        return self.distribution.batch_shape_tensor() if self._copies[0] is None else self._copies[0]

    def _event_shape(self) -> Any:
        source = self.distribution.event_shape if self._copies[1] is None else constant_shape(self._copies[1])
        return self.bijector.forward_event_shape(source)

    def _source_event_shape(self) -> Any:
        return self.distribution.event_shape_tensor() if self._copies[1] is None else self._copies[1]

    def _event_shape_tensor(self) -> Any:
        return self.bijector.forward_event_shape_tensor(self._source_event_shape())

    def _event_ndims(self) -> Any:
        return arrays.size(self.event_shape_tensor()) if self.event_shape.rank is None else self.event_shape.rank

    def _call_sample_n(self, sample_shape: Any, seed: int | None, name: str, **conditions: Any) -> Any:
        # The bijector comes last, so that it knows the very tensor that `log_prob` may be given.
        with self._name_scope(name, [sample_shape]):
            shape = arrays.reshape(convert_to_tensor(sample_shape, dtypes.int32), [-1])
            n, (batch, event) = maths.reduce_prod(shape), (() if x is None else x for x in self._copies)
            draw = functools.partial(self.distribution.sample, seed=seed, **conditions.get("distribution_kwargs") or {})
            if self._copies[1] is not None and self.distribution.batch_shape.rank != 0 and self._copies[0] is None:
                # The copies of an event are drawn in front of the batch, and belong behind it.
                flat = _rolled(draw(joined(event, [n])), -arrays.size(event))
            else:
                flat = draw(joined([n], batch, event))
            x = arrays.reshape(flat, joined(shape, self.batch_shape_tensor(), self._source_event_shape()))
            y = self.bijector.forward(x, **conditions.get("bijector_kwargs") or {})
            y.set_shape(constant_shape(shape).concatenate(self.batch_shape).concatenate(self.event_shape))
            return y

    def _source_log_prob(self, x: Any, conditions: dict[str, Any]) -> Any:
        if self._copies[1] is None:
            return self.distribution.log_prob(x, **conditions)
        added = arrays.size(self._copies[1])
        if self.distribution.batch_shape.rank == 0:
            return maths.reduce_sum(self.distribution.log_prob(x, **conditions), maths.range(-added, 0))
        x += arrays.zeros(joined(self.batch_shape_tensor(), self._copies[1]), x.dtype)
        return maths.reduce_sum(self.distribution.log_prob(_rolled(x, added), **conditions), maths.range(added))

    def _log_prob(self, y: Any, bijector_kwargs: Any = None, distribution_kwargs: Any = None) -> Any:
        x = self.bijector.inverse(y, **bijector_kwargs or {})
        log_det = self.bijector.inverse_log_det_jacobian(y, self._event_ndims(), **bijector_kwargs or {})
        if self.bijector._is_injective:
            return self._source_log_prob(x, distribution_kwargs or {}) + maths.cast(log_det, self.dtype)
        sources = [self._source_log_prob(each, distribution_kwargs or {}) + term for each, term in zip(x, log_det)]
        return maths.reduce_logsumexp(arrays.stack(sources), 0)

    def _require_plain(self, method: str) -> None:
        if self._copies[1] is not None:
            raise NotImplementedError(f"{method} is not implemented when overriding event_shape")
        if not self.bijector._is_injective:
            raise NotImplementedError(f"{method} is not implemented when bijector is not injective.")

    _cdf, _log_cdf = map(_of_source, ["cdf", "log_cdf"])
    _survival_function, _log_survival_function = map(_of_source, ["survival_function", "log_survival_function"])

    def _quantile(self, value: Any) -> Any:
        self._require_plain("quantile")
        return self.bijector.forward(self.distribution.quantile(value))

    def _entropy(self) -> Any:
        if not (self.bijector.is_constant_jacobian and self.bijector._is_injective):
            raise NotImplementedError("entropy is only implemented for injective bijectors of constant Jacobian.")
        copies = 1 if self._copies[1] is None else maths.cast(maths.reduce_prod(self._copies[1]), self.dtype)
        anywhere = arrays.zeros(joined(self.batch_shape_tensor(), self.event_shape_tensor()), self.dtype)
        entropy = arrays.broadcast_to(self.distribution.entropy() * copies, self.batch_shape_tensor())
        return entropy - self.bijector.inverse_log_det_jacobian(anywhere, self._event_ndims())


class ConditionalTransformedDistribution(ConditionalDistribution, TransformedDistribution):
    """Its methods pass on the dictionaries `bijector_kwargs` and `distribution_kwargs`."""


def _common_shape(*tensors: Any) -> Any:
    static = functools.reduce(arrays.broadcast_static_shape, [x.shape for x in tensors])
    if static.is_fully_defined():
        return convert_to_tensor(static, dtypes.int32)
    return arrays.shape(sum(arrays.zeros_like(x) for x in tensors))


class Kumaraswamy(TransformedDistribution):
    """The distribution over (0, 1) with the `cdf` `1 - (1 - x ** concentration1) ** concentration0`."""

    def __init__(
        self,
        concentration1: Any = None,
        concentration0: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Kumaraswamy",
    ) -> None:
        bijector = bijectors.Kumaraswamy(concentration1, concentration0, validate_args)
        a, b = self.concentration1, self.concentration0 = bijector.concentration1, bijector.concentration0
        uniform = Uniform(arrays.zeros([], a.dtype), arrays.ones([], a.dtype), allow_nan_stats=allow_nan_stats)
        super().__init__(uniform, bijector, _common_shape(a, b), None, validate_args, name)

    def _moment(self, order: int) -> Any:
        power, b = 1 + order / self.concentration1, self.concentration0
        return b * maths.exp(maths.lgamma(power) + maths.lgamma(b) - maths.lgamma(power + b))

    def _mean(self) -> Any:
        return self._moment(1)

    def _variance(self) -> Any:
        return self._moment(2) - maths.square(self._moment(1))

    def _entropy(self) -> Any:
        # TensorFlow's formula, which is not the entropy: see docs/numerics.md.
        a, b = self.concentration1, self.concentration0
        harmonic = maths.digamma(b + 1) - maths.digamma(arrays.ones_like(b))
        return 1 - 1 / a + (1 - 1 / b) * harmonic + maths.log(a * b)

    def _mode(self) -> Any:
        a, b = self.concentration1, self.concentration0
        return where_defined(self, (a > 1) & (b > 1), ((a - 1) / (a * b - 1)) ** (1 / a))


def _bend(scale: Any, skewness: Any, tailweight: Any, validate_args: bool) -> tuple[Any, Any]:
    """The bijector, and the factor after it for which the tailweight does not move the point 2."""
    skewness = convert_to_tensor(0 if skewness is None else skewness, scale.dtype.base_dtype)
    bend = bijectors.SinhArcsinh(skewness, tailweight, validate_args)
    return bend, 2 * scale / maths.sinh(maths.asinh(convert_to_tensor(2, skewness.dtype)) * bend.tailweight)


def _standard(kind: Any, dtype: Any, allow_nan_stats: bool) -> Any:
    return kind(arrays.zeros([], dtype), arrays.ones([], dtype), allow_nan_stats=allow_nan_stats)


class SinhArcsinh(TransformedDistribution):
    """A scalar `distribution`, by default the standard normal, made skewed and heavy- or light-tailed."""

    def __init__(
        self,
        loc: Any,
        scale: Any,
        skewness: Any = None,
        tailweight: Any = None,
        distribution: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "SinhArcsinh",
    ) -> None:
        self.loc, self.scale = parameters_of(loc, scale)
        bend, factor = _bend(self.scale, skewness, tailweight, validate_args)
        self.skewness, self.tailweight = bend.skewness, bend.tailweight
        chain = bijectors.Chain([bijectors.AffineScalar(self.loc, factor, validate_args), bend])
        source = distribution or _standard(Normal, factor.dtype, allow_nan_stats)
        super().__init__(source, chain, _common_shape(self.loc, factor, self.skewness), None, validate_args, name)


class _DiagonallyScaled(TransformedDistribution):
    """Vectors of independent parts."""

    scale: Any

    def _place(self, loc: Any, scale_diag: Any, multiplier: Any) -> None:
        self.scale = summed_scale(loc, multiplier, scale_diag)
        self.loc = None if loc is None else convert_to_tensor(loc, self.scale.dtype)
        self._origin = arrays.zeros_like(self.scale.diag_part()) + (0 if loc is None else self.loc)

    def _begin(self, source: Any, bijector: Any, validate_args: bool, name: str) -> None:
        shape = _common_shape(self._origin)
        super().__init__(source, bijector, shape[:-1], shape[-1:], validate_args, name)

    def _batch_shape(self) -> Any:
        return self._origin.shape[:-1]


class VectorSinhArcsinhDiag(_DiagonallyScaled):
    """A vector of `SinhArcsinh` parts, whose scales are `scale_diag + scale_identity_multiplier`, or else 1."""

    def __init__(
        self,
        loc: Any = None,
        scale_diag: Any = None,
        scale_identity_multiplier: Any = None,
        skewness: Any = None,
        tailweight: Any = None,
        distribution: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalLinearOperator",
    ) -> None:
        self._place(loc, scale_diag, scale_identity_multiplier)
        bend, factor = _bend(self.scale.diag, skewness, tailweight, validate_args)
        self.skewness, self.tailweight = bend.skewness, bend.tailweight
        chain = bijectors.Chain([bijectors.Affine(self.loc, scale_diag=factor, validate_args=validate_args), bend])
        self._begin(distribution or _standard(Normal, factor.dtype, allow_nan_stats), chain, validate_args, name)


class _Stretched(_DiagonallyScaled):
    def __init__(
        self,
        loc: Any = None,
        scale_diag: Any = None,
        scale_identity_multiplier: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str | None = None,
    ) -> None:
        self._place(loc, scale_diag, scale_identity_multiplier)
        affine = bijectors.AffineLinearOperator(self.loc, self.scale, validate_args)
        self._begin(self._part(allow_nan_stats), affine, validate_args, name or type(self).__name__)

    def _part(self, allow_nan_stats: bool) -> Any:
        raise NotImplementedError

    def _mean(self) -> Any:
        return self._origin + self.scale.diag * self.distribution.mean()

    def _mode(self) -> Any:
        return self._origin

    def _stddev(self) -> Any:
        return abs(self.scale.diag) * self.distribution.stddev()

    def _covariance(self) -> Any:
        return arrays.matrix_diag(self.variance())


class VectorExponentialDiag(_Stretched):
    """`loc` plus exponential parts, whose means are `scale_diag + scale_identity_multiplier`, or else 1."""

    def _part(self, allow_nan_stats: bool) -> Any:
        return Exponential(arrays.ones([], self.scale.dtype), allow_nan_stats=allow_nan_stats)


class VectorLaplaceDiag(_Stretched):
    """`loc` plus Laplace parts, whose scales are `scale_diag + scale_identity_multiplier`, or else 1."""

    def _part(self, allow_nan_stats: bool) -> Any:
        return _standard(Laplace, self.scale.dtype, allow_nan_stats)
