"""Bijectors to and from triangular matrices."""

from __future__ import annotations

import math
from typing import Any

from minigraph.api.contrib.distributions.bijectors.base import Bijector
from minigraph.api.contrib.distributions.bijectors.combined import Chain
from minigraph.api.contrib.distributions.bijectors.elementwise import AffineScalar, Softplus
from minigraph.api.contrib.distributions.functions import (
    fill_triangular,
    fill_triangular_inverse,
    matrix_diag_transform,
    triangle_side,
)
from minigraph.framework import TensorShape
from minigraph.ops import arrays, linalg, maths


class _OfMatrices(Bijector):
    def __init__(self, validate_args: bool = False, name: str | None = None) -> None:
        super().__init__(None, False, validate_args, None, 2, name=name)


class CholeskyOuterProduct(_OfMatrices):
    """`x @ x.T` for the lower triangle of `x`, whose diagonal must be positive."""

    def _forward(self, x: Any) -> Any:
        lower = arrays.matrix_band_part(x, -1, 0)
        return maths.matmul(lower, lower, adjoint_b=True)

    def _inverse(self, y: Any) -> Any:
        return linalg.cholesky(y)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        diagonal = arrays.matrix_diag_part(x)
        diagonal = self._required(diagonal, diagonal > 0, "Input must be positive definite.")
        powers = maths.cast(maths.range(arrays.shape(diagonal)[-1], 0, -1), diagonal.dtype)
        return maths.reduce_sum(math.log(2) + powers * maths.log(diagonal), -1)


class MatrixInverseTriL(_OfMatrices):
    """The inverse of a lower triangular matrix."""

    def __init__(self, validate_args: bool = False, name: str = "matrix_inverse_tril") -> None:
        super().__init__(validate_args, name)

    def _checked(self, x: Any) -> Any:
        x = self._required(x, maths.equal(x, arrays.matrix_band_part(x, -1, 0)), "Input must be lower triangular.")
        return self._required(
            x, maths.not_equal(arrays.matrix_diag_part(x), 0), "Input must have all diagonal entries nonzero."
        )

    def _forward(self, x: Any) -> Any:
        identity = arrays.matrix_diag(arrays.ones_like(arrays.matrix_diag_part(x)))
        return linalg.matrix_triangular_solve(self._checked(x), identity)

    _inverse = _forward

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        logs = maths.log(abs(arrays.matrix_diag_part(self._checked(x))))
        # TensorFlow's factor: see docs/numerics.md.
        return -maths.cast(2 * arrays.shape(x)[-1], logs.dtype) * maths.reduce_sum(logs, -1)


class TransformDiagonal(_OfMatrices):
    """Applies a bijector to the diagonal of a matrix."""

    def __init__(self, diag_bijector: Bijector, validate_args: bool = False, name: str = "transform_diagonal") -> None:
        super().__init__(validate_args, name)
        self._diag_bijector = diag_bijector

    def _forward(self, x: Any) -> Any:
        return matrix_diag_transform(x, self._diag_bijector.forward)

    def _inverse(self, y: Any) -> Any:
        return matrix_diag_transform(y, self._diag_bijector.inverse)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return self._diag_bijector.forward_log_det_jacobian(arrays.matrix_diag_part(x), 1)


class FillTriangular(Bijector):
    """`fill_triangular`."""

    def __init__(self, upper: bool = False, validate_args: bool = False, name: str = "fill_triangular") -> None:
        super().__init__(None, False, validate_args, None, 1, 2, name)
        self._upper = upper

    def _forward(self, x: Any) -> Any:
        return fill_triangular(x, self._upper)

    def _inverse(self, y: Any) -> Any:
        return fill_triangular_inverse(y, self._upper)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return arrays.zeros_like(x[..., 0])

    def _forward_event_shape(self, shape: TensorShape) -> TensorShape:
        count = shape[-1].value
        return shape[:-1].concatenate([None if count is None else triangle_side(count)] * 2)

    def _inverse_event_shape(self, shape: TensorShape) -> TensorShape:
        n = shape[-1].merge_with(shape[-2]).value
        return shape[:-2].concatenate([None if n is None else n * (n + 1) // 2])

    def _forward_event_shape_tensor(self, shape: Any) -> Any:
        n = triangle_side(shape[-1])
        n = self._required(n, maths.equal(n * (n + 1), 2 * shape[-1]), "Vector length is not a triangular number")
        return arrays.concat([shape[:-1], [n, n]], 0)

    def _inverse_event_shape_tensor(self, shape: Any) -> Any:
        n = self._required(shape[-1], maths.equal(shape[-1], shape[-2]), "Matrix must be square")
        return arrays.concat([shape[:-2], [n * (n + 1) // 2]], 0)


class ScaleTriL(Chain):
    """Makes a Cholesky factor of any vector. Its diagonal goes through `diag_bijector`, by default `Softplus`."""

    def __init__(
        self,
        diag_bijector: Bijector | None = None,
        diag_shift: Any = 1e-5,
        validate_args: bool = False,
        name: str = "scale_tril",
    ) -> None:
        positive = Chain([AffineScalar(diag_shift), diag_bijector or Softplus(validate_args=validate_args)])
        super().__init__([TransformDiagonal(positive), FillTriangular()], validate_args, name)
