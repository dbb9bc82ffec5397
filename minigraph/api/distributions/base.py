"""What all distributions share, and the divergences between them."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from minigraph.framework import Tensor, TensorShape, convert_to_tensor, dtypes, is_tensor, name_scope
from minigraph.ops import arrays, maths
from minigraph.ops.core import constant_shape
from minigraph.ops.debugging.requiring import required


@dataclass(frozen=True)
class ReparameterizationType:
    """Whether gradients flow from samples to parameters."""

    rep_type: str


FULLY_REPARAMETERIZED = ReparameterizationType("FULLY_REPARAMETERIZED")
NOT_REPARAMETERIZED = ReparameterizationType("NOT_REPARAMETERIZED")

_Divergence = Callable[..., Any]
_DIVERGENCES: dict[tuple[type, type], _Divergence] = {}


class RegisterKL:
    """Decorates `function(a, b, name=None)`, which gives the divergence between distributions of two classes."""

    def __init__(self, dist_cls_a: type, dist_cls_b: type) -> None:
        self._key = dist_cls_a, dist_cls_b

    def __call__(self, kl_fn: _Divergence) -> _Divergence:
        if not callable(kl_fn):
            raise TypeError(f"kl_fn must be callable, received: {kl_fn}")
        if self._key in _DIVERGENCES:
            raise ValueError(f"KL({self._key[0].__name__} || {self._key[1].__name__}) has already been registered.")
        _DIVERGENCES[self._key] = kl_fn
        return kl_fn


def kl_divergence(
    distribution_a: Any, distribution_b: Any, allow_nan_stats: bool = True, name: str | None = None
) -> Tensor:
    """The Kullback-Leibler divergence of `distribution_a` from `distribution_b`."""
    left, right = type(distribution_a).__mro__, type(distribution_b).__mro__
    pairs = [(a, b) for a in left for b in right if (a, b) in _DIVERGENCES]
    if not pairs:
        raise NotImplementedError(f"No KL(a || b) is registered for {left[0].__name__} and {right[0].__name__}.")
    nearest = min(pairs, key=lambda pair: left.index(pair[0]) + right.index(pair[1]))
    with name_scope("KullbackLeibler"), name_scope(name, f"kl_{left[0].__name__}_{right[0].__name__}".lower()):
        result: Tensor = _DIVERGENCES[nearest](distribution_a, distribution_b, name=name)
        return result if allow_nan_stats else required(result, ~maths.is_nan(result), "The divergence is NaN.")


def joined(*shapes: Any) -> Tensor:
    return arrays.concat([convert_to_tensor(shape, dtypes.int32) for shape in shapes], 0)


_OTHERWISE: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "log_prob": ("prob", maths.log),
    "prob": ("log_prob", maths.exp),
    "log_cdf": ("cdf", maths.log),
    "cdf": ("log_cdf", maths.exp),
    "survival_function": ("cdf", lambda p: 1 - p),
    "log_survival_function": ("cdf", lambda p: maths.log1p(-p)),
}
"""How each method follows from another, where a subclass does not define it."""


def _at_a_value(method: str, summary: str) -> Any:
    def public(self: Distribution, value: Any, name: str = method) -> Any:
        return self._answer(method, value, name)

    public.__name__, public.__doc__ = method, summary
    return public


def _statistic(method: str, summary: str, otherwise: Callable[[Any], Any] | None = None) -> Any:
    def public(self: Distribution, name: str = method) -> Any:
        with self._name_scope(name):
            return otherwise(self) if otherwise and not hasattr(self, f"_{method}") else self._own(method)()

    public.__name__, public.__doc__ = method, summary
    return public


class Distribution:
    """A batch of distributions over events of one shape.

    A subclass defines `_sample_n`, `_log_prob`, `_mean` and so on, and the shapes: `_batch_shape` and
    `_batch_shape_tensor`, and the same for the event unless that is a scalar.
    """

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        made = super().__new__(cls)
        made._call = args, kwargs
        return made

    _call: tuple[tuple[Any, ...], dict[str, Any]]

    def __init__(
        self,
        dtype: Any,
        reparameterization_type: ReparameterizationType,
        validate_args: bool,
        allow_nan_stats: bool,
        parameters: dict[str, Any] | None = None,
        graph_parents: Any = None,
        name: str | None = None,
    ) -> None:
        self._dtype, self._reparameterization_type = dtype, reparameterization_type
        self._validate_args, self._allow_nan_stats = validate_args, allow_nan_stats
        self._parameters, self._graph_parents = parameters, list(graph_parents or [])
        with name_scope(name or type(self).__name__) as self._name:
            pass

    dtype = property(lambda self: self._dtype)
    name = property(lambda self: self._name)
    reparameterization_type = property(lambda self: self._reparameterization_type)
    validate_args = property(lambda self: self._validate_args)
    allow_nan_stats = property(lambda self: self._allow_nan_stats)
    batch_shape = property(lambda self: TensorShape(self._batch_shape()))
    event_shape = property(lambda self: TensorShape(self._event_shape()))

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments that made this distribution."""
        given = self._parameters
        if given is None:
            bound = inspect.signature(type(self).__init__).bind(self, *self._call[0], **self._call[1])
            bound.apply_defaults()
            given = bound.arguments
        return {key: value for key, value in given.items() if key not in ("self", "__class__")}

    _shaped_parameters: tuple[str, ...] = ()
    """Those that have the shape of a sample."""

    @classmethod
    def _param_shapes(cls, sample_shape: Any) -> dict[str, Any]:
        if not cls._shaped_parameters:
            raise NotImplementedError(f"param_shapes is not implemented: {cls.__name__}")
        return dict.fromkeys(cls._shaped_parameters, convert_to_tensor(sample_shape, dtypes.int32))

    @classmethod
    def param_shapes(cls, sample_shape: Any, name: str = "DistributionParamShapes") -> dict[str, Any]:
        """The shapes of the parameters with which `sample()` has this shape."""
        with name_scope(name, values=[sample_shape]):
            return cls._param_shapes(sample_shape)

    @classmethod
    def param_static_shapes(cls, sample_shape: Any) -> dict[str, TensorShape]:
        """As `param_shapes`, as `TensorShape`s."""
        shapes = {key: constant_shape(shape) for key, shape in cls.param_shapes(sample_shape).items()}
        if not all(shape.is_fully_defined() for shape in shapes.values()):
            raise ValueError(f"sample_shape must be fully defined, but is {sample_shape}.")
        return shapes

    def copy(self, **override_parameters_kwargs: Any) -> Any:
        """The same distribution, but for these arguments."""
        return type(self)(**{**self.parameters, **override_parameters_kwargs})

    @contextlib.contextmanager
    def _name_scope(self, name: str | None = None, values: Any = ()) -> Iterator[str]:
        with name_scope(self.name, values=[*values, *self._graph_parents]), name_scope(name) as scope:
            yield scope

    def _own(self, method: str) -> Any:
        if not hasattr(self, f"_{method}"):
            raise NotImplementedError(f"{method} is not implemented: {type(self).__name__}")
        return getattr(self, f"_{method}")

    def _answer(self, method: str, value: Any, name: str, **conditions: Any) -> Any:
        with self._name_scope(name, [value]):
            value = convert_to_tensor(value, name="value", preferred_dtype=self.dtype)
            if hasattr(self, f"_{method}") or method not in _OTHERWISE:
                return self._own(method)(value, **conditions)
            other, derive = _OTHERWISE[method]
            if method.endswith("survival_function"):
                return derive(self._answer(other, value, other, **conditions))
            return derive(self._own(other)(value, **conditions))

    def _batch_shape(self) -> TensorShape:
        return TensorShape(None)

    def _event_shape(self) -> TensorShape:
        return TensorShape(None)

    def _sizes(self, kind: str, name: str) -> Tensor:
        with self._name_scope(name):
            static = getattr(self, kind)
            sizes = static if static.is_fully_defined() else self._own(f"{kind}_tensor")()
            return convert_to_tensor(sizes, dtypes.int32)

    def batch_shape_tensor(self, name: str = "batch_shape_tensor") -> Tensor:
        return self._sizes("batch_shape", name)

    def event_shape_tensor(self, name: str = "event_shape_tensor") -> Tensor:
        return self._sizes("event_shape", name)

    def is_scalar_batch(self, name: str = "is_scalar_batch") -> Tensor:
        return maths.equal(arrays.size(self.batch_shape_tensor()), 0, name=name)

    def is_scalar_event(self, name: str = "is_scalar_event") -> Tensor:
        return maths.equal(arrays.size(self.event_shape_tensor()), 0, name=name)

    def sample(self, sample_shape: Any = (), seed: int | None = None, name: str = "sample") -> Tensor:
        """Draws of shape `sample_shape + batch_shape + event_shape`."""
        return self._call_sample_n(sample_shape, seed, name)

    def _call_sample_n(self, sample_shape: Any, seed: int | None, name: str, **conditions: Any) -> Tensor:
        with self._name_scope(name, [sample_shape]):
            shape = arrays.reshape(convert_to_tensor(sample_shape, dtypes.int32), [-1])
            flat = self._own("sample_n")(maths.reduce_prod(shape), seed, **conditions)
            samples = arrays.reshape(flat, joined(shape, arrays.shape(flat)[1:]))
            samples.set_shape(constant_shape(shape).concatenate(self.batch_shape).concatenate(self.event_shape))
            return samples

    log_prob = _at_a_value("log_prob", "The logarithm of `prob`.")
    prob = _at_a_value("prob", "The density or the mass.")
    log_cdf = _at_a_value("log_cdf", "The logarithm of `cdf`.")
    cdf = _at_a_value("cdf", "The chance of no more than this.")
    survival_function = _at_a_value("survival_function", "The chance of more.")
    log_survival_function = _at_a_value("log_survival_function", "The logarithm of the chance of more.")
    quantile = _at_a_value("quantile", "The inverse of `cdf`.")
    entropy = _statistic("entropy", "The entropy in nats.")
    mean = _statistic("mean", "The expected value.")
    mode = _statistic("mode", "The likeliest value.")
    covariance = _statistic("covariance", "The covariance of the parts of an event.")
    variance = _statistic("variance", "The variance.", lambda self: maths.square(self._own("stddev")()))
    stddev = _statistic("stddev", "The standard deviation.", lambda self: maths.sqrt(self._own("variance")()))

    def kl_divergence(self, other: Distribution, name: str = "kl_divergence") -> Tensor:
        with self._name_scope(name):
            return kl_divergence(self, other, self.allow_nan_stats)

    def cross_entropy(self, other: Distribution, name: str = "cross_entropy") -> Tensor:
        with self._name_scope(name):
            return maths.add(self.entropy(), self.kl_divergence(other))

    def __repr__(self) -> str:
        shapes = f"batch_shape={self.batch_shape} event_shape={self.event_shape}"
        return f"<tf.distributions.{type(self).__name__} '{self.name}' {shapes} dtype={self.dtype.name}>"


def where_defined(distribution: Distribution, condition: Any, statistic: Any) -> Any:
    if distribution.allow_nan_stats:
        return arrays.where_v2(condition, statistic, float("nan"))
    return required(statistic, condition, "The statistic is not defined for some members of the batch.")


class Parametric(Distribution):
    """A distribution whose batch is the broadcast of its parameters, without the event's axes."""

    _event_rank = 0
    _reparameterization = FULLY_REPARAMETERIZED

    def _begin(self, validate_args: bool, allow_nan_stats: bool, name: str, *parameters: Any, dtype: Any = None) -> Any:
        """Gives the parameters as tensors of one type."""
        common = next((x.dtype.base_dtype for x in parameters if is_tensor(x)), None)
        tensors = [convert_to_tensor(x, preferred_dtype=common) for x in parameters]
        if len({x.dtype.base_dtype for x in tensors}) > 1 or not tensors[0].dtype.is_floating:
            raise ValueError(f"The parameters of {name} must be floats of one type: {tensors}")
        dtype = dtypes.as_dtype(dtype or tensors[0].dtype).base_dtype
        super().__init__(dtype, self._reparameterization, validate_args, allow_nan_stats, None, tensors, name)
        self._full_shape = functools.reduce(arrays.broadcast_static_shape, [x.shape for x in tensors])
        self._full_shape.with_rank_at_least(self._event_rank)
        return tensors

    def _checked(self, x: Any, condition: Callable[[Any], Any], message: str) -> Any:
        return required(x, condition(x), message) if self.validate_args else x

    def _positive(self, x: Any) -> Any:
        return self._checked(x, lambda x: x > 0, "Condition x > 0 did not hold element-wise.")

    def _full_shape_tensor(self) -> Tensor:
        return functools.reduce(arrays.broadcast_dynamic_shape, map(arrays.shape, self._graph_parents))

    def _filled(self, x: Any) -> Any:
        """`x` for each member of the batch."""
        return arrays.broadcast_to(
            convert_to_tensor(x, self._graph_parents[0].dtype.base_dtype), self._full_shape_tensor()
        )

    def _draws_shape(self, n: Any) -> Tensor:
        return joined([n], self._full_shape_tensor())

    def _batch_shape(self) -> TensorShape:
        return self._full_shape[: -self._event_rank] if self._event_rank else self._full_shape

    def _batch_shape_tensor(self) -> Tensor:
        return self._full_shape_tensor()[: -self._event_rank] if self._event_rank else self._full_shape_tensor()

    def _event_shape(self) -> TensorShape:
        return (
            self._full_shape[-self._event_rank :].with_rank(self._event_rank) if self._event_rank else TensorShape([])
        )

    def _event_shape_tensor(self) -> Tensor:
        return self._full_shape_tensor()[-self._event_rank :]
