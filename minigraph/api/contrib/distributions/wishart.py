"""Distributions over positive definite matrices."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from minigraph.api.distributions.base import Parametric
from minigraph.api.linalg.operators import LinearOperatorLowerTriangular
from minigraph.framework import convert_to_tensor
from minigraph.ops import arrays, linalg, maths, random
from minigraph.ops.core import constant_value
from minigraph.ops.debugging.requiring import required
from minigraph.ops.random.salting import other_seed


class _Wishart(Parametric):
    _event_rank = 2

    def __init__(
        self, df: Any, factor: Any, is_cholesky: bool, validate_args: bool, allow_nan_stats: bool, name: str
    ) -> None:
        if not factor.dtype.is_floating:
            raise TypeError(f"scale must have a floating type, not {factor.dtype.name}.")
        self.scale_operator = LinearOperatorLowerTriangular(factor, True, None, True, True)
        self._factor, self.cholesky_input_output_matrices = self.scale_operator.to_dense(), is_cholesky
        df = convert_to_tensor(df, factor.dtype.base_dtype, "df")
        self._begin(validate_args, allow_nan_stats, name, self._factor, df[..., None, None])
        self.dimension = maths.cast(arrays.shape(factor)[-1], self.dtype)
        message = "Degrees of freedom cannot be less than the dimension of the scale matrix."
        if (known := constant_value(df)) is not None and np.any(known < (factor.shape[-1].value or 0)):
            raise ValueError(message)
        self.df = self._checked(df, lambda df: df >= self.dimension, message)

    def _halves(self) -> Any:
        """Half the degrees of freedom of each diagonal element in Bartlett's decomposition."""
        return 0.5 * (self.df[..., None] - maths.cast(maths.range(arrays.shape(self._factor)[-1]), self.dtype))

    def _squared(self, factor: Any) -> Any:
        return maths.matmul(factor, factor, adjoint_b=True)

    def _given_out(self, factor: Any) -> Any:
        return factor if self.cholesky_input_output_matrices else self._squared(factor)

    def scale(self) -> Any:
        """The scale matrix, or its factor if matrices come and go as factors."""
        return self._given_out(self._factor)

    def _log_det_scale(self) -> Any:
        return 2 * self.scale_operator.log_abs_determinant()

    def mean_log_det(self, name: str = "mean_log_det") -> Any:
        """The expected logarithm of a sample's determinant."""
        with self._name_scope(name):
            return maths.reduce_sum(maths.digamma(self._halves()) + math.log(2), -1) + self._log_det_scale()

    def log_normalization(self, name: str = "log_normalization") -> Any:
        with self._name_scope(name):
            k = self.dimension
            gammas = maths.reduce_sum(maths.lgamma(self._halves()), -1) + 0.25 * k * (k - 1) * math.log(math.pi)
            return 0.5 * self.df * (self._log_det_scale() + k * math.log(2)) + gammas

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        normals = random.random_normal(self._draws_shape(n), dtype=self.dtype, seed=seed)
        halves = arrays.broadcast_to(self._halves(), self._full_shape_tensor()[:-1])
        squares = random.random_gamma([n], halves, 0.5, self.dtype, other_seed(seed, "wishart"))
        standard = arrays.matrix_set_diag(arrays.matrix_band_part(normals, -1, 0), maths.sqrt(squares))
        return self._given_out(maths.matmul(self._factor, standard))

    def _log_prob(self, x: Any) -> Any:
        root = x if self.cholesky_input_output_matrices else linalg.cholesky(x)
        half_log_det = maths.reduce_sum(maths.log(arrays.matrix_diag_part(root)), -1)
        trace = maths.reduce_sum(maths.square(self.scale_operator.solve(root)), [-2, -1])
        return (self.df - self.dimension - 1) * half_log_det - 0.5 * trace - self.log_normalization()

    def _entropy(self) -> Any:
        return self.log_normalization() + 0.5 * (
            self.df * self.dimension - (self.df - self.dimension - 1) * self.mean_log_det()
        )

    def _multiple(self, times: Any) -> Any:
        return (maths.sqrt(times) if self.cholesky_input_output_matrices else times)[..., None, None] * self.scale()

    def _mean(self) -> Any:
        return self._multiple(self.df)

    def _mode(self) -> Any:
        excess = self.df - self.dimension - 1
        return self._multiple(arrays.where_v2(excess < 0, math.nan, excess))

    def _variance(self) -> Any:
        scale = self._squared(self._factor)
        variance = self.df[..., None, None] * (scale * scale + self._squared(arrays.matrix_diag_part(scale)[..., None]))
        return linalg.cholesky(variance) if self.cholesky_input_output_matrices else variance

    def _stddev(self) -> Any:
        if self.cholesky_input_output_matrices:
            raise ValueError("stddev is the Cholesky factor of the variance, which is already given as one.")
        return linalg.cholesky(self._variance())


class WishartCholesky(_Wishart):
    """The sum of `df` outer products of normal vectors, whose covariance has the Cholesky factor `scale`."""

    def __init__(
        self,
        df: Any,
        scale: Any,
        cholesky_input_output_matrices: bool = False,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "WishartCholesky",
    ) -> None:
        scale = convert_to_tensor(scale, name="scale")
        if validate_args:
            scale = required(scale, arrays.matrix_diag_part(scale) > 0, "scale must be positive definite")
        super().__init__(df, scale, cholesky_input_output_matrices, validate_args, allow_nan_stats, name)


class WishartFull(_Wishart):
    """The sum of `df` outer products of normal vectors, whose covariance is `scale`."""

    def __init__(
        self,
        df: Any,
        scale: Any,
        cholesky_input_output_matrices: bool = False,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "WishartFull",
    ) -> None:
        scale = convert_to_tensor(scale, name="scale")
        if validate_args:
            scale = required(scale, maths.equal(scale, arrays.matrix_transpose(scale)), "scale must be symmetric")
        super().__init__(
            df, linalg.cholesky(scale), cholesky_input_output_matrices, validate_args, allow_nan_stats, name
        )
