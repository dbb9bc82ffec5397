"""Distributions over the whole line, which are one standard shape, moved and stretched."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from minigraph.api.distributions.base import Parametric, RegisterKL, where_defined
from minigraph.ops import arrays, maths, random
from minigraph.ops.basic import stop_gradient
from minigraph.ops.nn.activations import softplus
from minigraph.ops.random.salting import other_seed

LOG_ROOT_TAU = 0.5 * math.log(math.tau)


def normal_cdf(z: Any) -> Any:
    return 0.5 * maths.erfc(z * -math.sqrt(0.5))


def _normal_log_cdf(z: Any) -> Any:
    # Each formula sees only numbers that suit it, so that none makes a gradient NaN.
    edge = -20 if z.dtype.size == 8 else -10
    far, low, high = (arrays.where_v2(fits, z, safe) for fits, safe in ((z < edge, edge), (z >= edge, 0), (z > 0, 0)))
    w = 1 / (far * far)
    tail = -0.5 * far * far - maths.log(-far) - LOG_ROOT_TAU + maths.log1p(w * (w * (3 - 15 * w) - 1))
    return arrays.where_v2(
        z > 0, maths.log1p(-normal_cdf(-high)), arrays.where_v2(z < edge, tail, maths.log(normal_cdf(low)))
    )


def normal_quantile(p: Any) -> Any:
    """Newton's method on the logarithm of the nearer tail, which is concave. The last step carries the gradient."""
    wide = maths.to_double(p)
    tail = arrays.where_v2(wide > 0.5, 1 - wide, wide)
    target = maths.log(arrays.where_v2(maths.equal(tail, 0), 0.5, tail))
    z = -maths.sqrt(-2 * target)
    for _ in range(7):
        z = stop_gradient(z)
        reached = maths.log(normal_cdf(z))
        z -= (reached - target) * maths.exp(reached + 0.5 * z * z + LOG_ROOT_TAU)
    z = arrays.where_v2(maths.equal(tail, 0), -math.inf, z)
    return maths.cast(arrays.where_v2(wide > 0.5, -z, z), p.dtype)


def open_uniform(shape: Any, dtype: Any, seed: int | None) -> Any:
    """Numbers in (0, 1)."""
    return random.random_uniform(shape, np.finfo(dtype.numpy_dtype).tiny, 1, dtype, seed)


class Located(Parametric):
    """A subclass describes its symmetric standard member, at 0 and with scale 1."""

    _shaped_parameters: tuple[str, ...] = ("loc", "scale")

    _standard_entropy: Any
    _standard_variance: Any

    def __init__(
        self, loc: Any, scale: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str | None = None
    ) -> None:
        self.loc, scale = self._begin(validate_args, allow_nan_stats, name or type(self).__name__, loc, scale)
        self.scale = self._positive(scale)

    def _z(self, x: Any) -> Any:
        return (x - self.loc) / self.scale

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return self._own("standard_draws")(self._draws_shape(n), seed) * self.scale + self.loc

    def _log_prob(self, x: Any) -> Any:
        return self._own("standard_log_prob")(self._z(x)) - maths.log(self.scale)

    def _standard_log_cdf(self, z: Any) -> Any:
        return maths.log(self._own("standard_cdf")(z))

    def _cdf(self, x: Any) -> Any:
        return self._own("standard_cdf")(self._z(x))

    def _log_cdf(self, x: Any) -> Any:
        return self._standard_log_cdf(self._z(x))

    def _survival_function(self, x: Any) -> Any:
        return self._own("standard_cdf")(-self._z(x))

    def _log_survival_function(self, x: Any) -> Any:
        return self._standard_log_cdf(-self._z(x))

    def _quantile(self, p: Any) -> Any:
        return self._own("standard_quantile")(p) * self.scale + self.loc

    def _entropy(self) -> Any:
        return self._filled(maths.log(self.scale) + self._standard_entropy)

    def _mode(self) -> Any:
        return self._filled(self.loc)

    def _mean(self) -> Any:
        return self._mode()

    def _stddev(self) -> Any:
        return self._filled(self.scale * self._standard_variance**0.5)


class Normal(Located):
    """The Gaussian distribution of mean `loc` and standard deviation `scale`."""

    _standard_entropy, _standard_variance = LOG_ROOT_TAU + 0.5, 1
    _standard_cdf, _standard_quantile = staticmethod(normal_cdf), staticmethod(normal_quantile)

    def _standard_draws(self, shape: Any, seed: int | None) -> Any:
        return random.random_normal(shape, dtype=self.dtype, seed=seed)

    def _standard_log_prob(self, z: Any) -> Any:
        return -0.5 * maths.square(z) - LOG_ROOT_TAU

    def _standard_log_cdf(self, z: Any) -> Any:
        return _normal_log_cdf(z)


@RegisterKL(Normal, Normal)
def _normal_divergence(a: Normal, b: Normal, name: str | None = None) -> Any:
    ratio = maths.square(a.scale / b.scale)
    return 0.5 * (maths.square(b._z(a.loc)) + ratio - 1 - maths.log(ratio))


class Laplace(Located):
    """The double exponential distribution."""

    _standard_entropy, _standard_variance = math.log(2) + 1, 2

    def _standard_draws(self, shape: Any, seed: int | None) -> Any:
        least = np.nextafter(*np.array([-1, 0], self.dtype.numpy_dtype))
        u = random.random_uniform(shape, least, 1, self.dtype, seed)
        return -maths.sign(u) * maths.log1p(-abs(u))

    def _standard_log_prob(self, z: Any) -> Any:
        return -abs(z) - math.log(2)

    def _standard_cdf(self, z: Any) -> Any:
        return maths.exp(self._standard_log_cdf(z))

    def _standard_log_cdf(self, z: Any) -> Any:
        return arrays.where_v2(z < 0, z - math.log(2), maths.log1p(-0.5 * maths.exp(-maths.maximum(z, 0))))


class Logistic(Located):
    """The distribution whose `cdf` is a sigmoid."""

    _standard_entropy, _standard_variance = 2, math.pi**2 / 3

    def _standard_draws(self, shape: Any, seed: int | None) -> Any:
        return self._standard_quantile(open_uniform(shape, self.dtype, seed))

    def _standard_quantile(self, p: Any) -> Any:
        return maths.log(p) - maths.log1p(-p)

    def _standard_log_prob(self, z: Any) -> Any:
        return -z - 2 * softplus(-z)

    def _standard_cdf(self, z: Any) -> Any:
        return maths.sigmoid(z)

    def _standard_log_cdf(self, z: Any) -> Any:
        return -softplus(-z)


class Cauchy(Located):
    """The Lorentz distribution, which has no mean."""

    _standard_entropy = math.log(4 * math.pi)

    def _standard_draws(self, shape: Any, seed: int | None) -> Any:
        return self._standard_quantile(random.random_uniform(shape, dtype=self.dtype, seed=seed))

    def _standard_quantile(self, p: Any) -> Any:
        return maths.tan(math.pi * (p - 0.5))

    def _standard_log_prob(self, z: Any) -> Any:
        return -maths.log1p(z * z) - math.log(math.pi)

    def _standard_cdf(self, z: Any) -> Any:
        return maths.atan(z) / math.pi + 0.5

    def _mean(self) -> Any:
        if not self.allow_nan_stats:
            raise ValueError("The mean and the variance of the Cauchy distribution are undefined.")
        return self._filled(math.nan)

    _stddev = _mean


class StudentT(Located):
    """Student's distribution with `df` degrees of freedom."""

    _shaped_parameters = ("df", "loc", "scale")

    def __init__(
        self,
        df: Any,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "StudentT",
    ) -> None:
        df, self.loc, self.scale = self._begin(validate_args, allow_nan_stats, name, df, loc, scale)
        self.df = self._positive(df)

    def _log_normalizer(self) -> Any:
        gammas = maths.lgamma(0.5 * self.df) - maths.lgamma(0.5 * self.df + 0.5)
        return maths.log(abs(self.scale)) + 0.5 * maths.log(math.pi * self.df) + gammas

    def _standard_draws(self, shape: Any, seed: int | None) -> Any:
        chi2 = random.random_gamma(
            shape[:1], self._filled(0.5 * self.df), 0.5, self.dtype, other_seed(seed, "student_t")
        )
        return random.random_normal(shape, dtype=self.dtype, seed=seed) * maths.rsqrt(chi2 / self.df)

    def _z(self, x: Any) -> Any:
        return (x - self.loc) / abs(self.scale)

    def _log_prob(self, x: Any) -> Any:
        return -0.5 * (self.df + 1) * maths.log1p(maths.square(self._z(x)) / self.df) - self._log_normalizer()

    def _standard_cdf(self, z: Any) -> Any:
        x = self.df / (z * z + self.df)
        tail = 0.5 * maths.betainc(0.5 * self.df + arrays.zeros_like(x), 0.5, x)
        return arrays.where_v2(z < 0, tail, 1 - tail)

    def _entropy(self) -> Any:
        half = 0.5 * self.df
        return self._filled(self._log_normalizer() + (half + 0.5) * (maths.digamma(half + 0.5) - maths.digamma(half)))

    def _mean(self) -> Any:
        return where_defined(self, self.df > 1, self._mode())

    def _variance(self) -> Any:
        finite = self._filled(maths.square(self.scale) * self.df / arrays.where_v2(self.df > 2, self.df - 2, 1))
        return where_defined(self, self.df > 1, arrays.where_v2(self.df > 2, finite, math.inf))

    def _stddev(self) -> Any:
        return maths.sqrt(self._variance())
