"""Normal distributions over vectors."""

from __future__ import annotations

from typing import Any

from minigraph.api.contrib.distributions.scales import solved, summed_scale
from minigraph.api.distributions.base import Parametric, RegisterKL
from minigraph.api.distributions.located import LOG_ROOT_TAU
from minigraph.api.linalg.operators import LinearOperator, LinearOperatorDiag, LinearOperatorLowerTriangular
from minigraph.framework import convert_to_tensor
from minigraph.ops import arrays, linalg, maths, random
from minigraph.ops.debugging.requiring import required
from minigraph.ops.nn.activations import softplus


class _MultivariateNormal(Parametric):
    """`loc + scale @ z`, for standard normal `z`."""

    _event_rank = 1

    def __init__(self, loc: Any, scale: LinearOperator, validate_args: bool, allow_nan_stats: bool, name: str) -> None:
        self.scale, self.loc = scale, None if loc is None else convert_to_tensor(loc, scale.dtype)
        center = arrays.zeros([], scale.dtype) if loc is None else self.loc
        center, diagonal = self._begin(validate_args, allow_nan_stats, name, center, scale.diag_part())
        self._center = self._checked(center, lambda _: maths.not_equal(diagonal, 0), "The scale is singular.")

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return self._center + self.scale.matvec(random.random_normal(self._draws_shape(n), dtype=self.dtype, seed=seed))

    def _log_normalizer(self) -> Any:
        size = maths.cast(self.event_shape_tensor()[0], self.dtype)
        return self.scale.log_abs_determinant() + size * LOG_ROOT_TAU

    def _squared_distance(self, x: Any) -> Any:
        return maths.reduce_sum(maths.square(solved(self.scale, x - self._center)), -1)

    def _log_prob(self, x: Any) -> Any:
        return -0.5 * self._squared_distance(x) - self._log_normalizer()

    def _entropy(self) -> Any:
        return self._log_normalizer() + maths.reduce_sum(self._filled(0.5), -1)

    def _mean(self) -> Any:
        return self._filled(self._center)

    _mode = _mean

    def _covariance(self) -> Any:
        return self.scale.matmul(self.scale.to_dense(), adjoint_arg=True)

    def _variance(self) -> Any:
        if isinstance(self.scale, LinearOperatorDiag):
            return maths.square(self.scale.diag)
        return arrays.matrix_diag_part(self._covariance())


@RegisterKL(_MultivariateNormal, _MultivariateNormal)
def _divergence(a: _MultivariateNormal, b: _MultivariateNormal, name: str | None = None) -> Any:
    if isinstance(a.scale, LinearOperatorDiag) and isinstance(b.scale, LinearOperatorDiag):
        ratios = maths.square(a.scale.diag / b.scale.diag)
    else:
        ratios = maths.reduce_sum(maths.square(b.scale.solve(a.scale.to_dense())), -1)
    spread = maths.reduce_sum(ratios - 1, -1) + b._squared_distance(a._mean())
    return 0.5 * spread + b.scale.log_abs_determinant() - a.scale.log_abs_determinant()


class MultivariateNormalDiag(_MultivariateNormal):
    """Independent parts, with the standard deviations `scale_diag + scale_identity_multiplier`, or else 1."""

    def __init__(
        self,
        loc: Any = None,
        scale_diag: Any = None,
        scale_identity_multiplier: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalDiag",
    ) -> None:
        super().__init__(
            loc, summed_scale(loc, scale_identity_multiplier, scale_diag), validate_args, allow_nan_stats, name
        )


class MultivariateNormalDiagWithSoftplusScale(MultivariateNormalDiag):
    """As `MultivariateNormalDiag`, with the `softplus` of `scale_diag`."""

    def __init__(
        self,
        loc: Any,
        scale_diag: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalDiagWithSoftplusScale",
    ) -> None:
        super().__init__(loc, softplus(scale_diag), None, validate_args, allow_nan_stats, name)


class MultivariateNormalTriL(_MultivariateNormal):
    """The covariance is given by its Cholesky factor."""

    def __init__(
        self,
        loc: Any = None,
        scale_tril: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalTriL",
    ) -> None:
        scale = summed_scale(loc) if scale_tril is None else LinearOperatorLowerTriangular(scale_tril)
        super().__init__(loc, scale, validate_args, allow_nan_stats, name)


class MultivariateNormalFullCovariance(MultivariateNormalTriL):
    """The covariance is given as it is."""

    def __init__(
        self,
        loc: Any = None,
        covariance_matrix: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalFullCovariance",
    ) -> None:
        matrix = None if covariance_matrix is None else convert_to_tensor(covariance_matrix)
        if validate_args and matrix is not None:
            is_symmetric = abs(matrix - arrays.matrix_transpose(matrix)) <= 1e-6 * (1 + abs(matrix))
            matrix = required(matrix, is_symmetric, "Matrix was not symmetric")
        super().__init__(loc, None if matrix is None else linalg.cholesky(matrix), validate_args, allow_nan_stats, name)


class MultivariateNormalDiagPlusLowRank(_MultivariateNormal):
    """The scale of `MultivariateNormalDiag`, plus `factor @ diag(scale_perturb_diag) @ factor.T`."""

    def __init__(
        self,
        loc: Any = None,
        scale_diag: Any = None,
        scale_identity_multiplier: Any = None,
        scale_perturb_factor: Any = None,
        scale_perturb_diag: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalDiagPlusLowRank",
    ) -> None:
        scale = summed_scale(loc, scale_identity_multiplier, scale_diag, None, scale_perturb_factor, scale_perturb_diag)
        super().__init__(loc, scale, validate_args, allow_nan_stats, name)
