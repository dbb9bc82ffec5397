"""Operators that convolve around a ring or a torus, by way of Fourier transforms."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.api.linalg.operators import LinearOperator
from minigraph.framework import Tensor, TensorShape, convert_to_tensor, dtypes
from minigraph.ops import arrays, fourier, maths
from minigraph.ops.linalg.routines import adjoint_of

_TRANSFORMS = {1: (fourier.fft, fourier.ifft), 2: (fourier.fft2d, fourier.ifft2d), 3: (fourier.fft3d, fourier.ifft3d)}


class _Circulant(LinearOperator):
    block_depth: int

    def __init__(
        self,
        spectrum: Any,
        input_output_dtype: Any = dtypes.complex64,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = True,
        name: str | None = None,
    ) -> None:
        spectrum = convert_to_tensor(spectrum, name="spectrum")
        if not (spectrum.dtype.is_floating or spectrum.dtype.is_complex):
            raise TypeError(f"The spectrum must be floating or complex, not {spectrum.dtype.name}.")
        if is_square is False:
            raise ValueError("A circulant operator is always square.")
        spectrum.shape.with_rank_at_least(self.block_depth)
        is_wide = spectrum.dtype.base_dtype in (dtypes.float64, dtypes.complex128)
        self.spectrum = maths.cast(spectrum, dtypes.complex128 if is_wide else dtypes.complex64)
        self._axes, (self._fft, self._ifft) = list(range(-self.block_depth, 0)), _TRANSFORMS[self.block_depth]
        hints = is_non_singular, is_self_adjoint, is_positive_definite, True
        super().__init__(input_output_dtype, [self.spectrum], *hints, name)

    block_shape = property(lambda self: self.spectrum.shape[-self.block_depth :])

    def block_shape_tensor(self) -> Tensor:
        return arrays.shape(self.spectrum)[-self.block_depth :]

    def _shape(self) -> TensorShape:
        return TensorShape(self.spectrum.shape[: -self.block_depth].concatenate([self.block_shape.num_elements()] * 2))

    def _shape_tensor(self) -> Tensor:
        size = maths.reduce_prod(self.block_shape_tensor())
        return arrays.concat([arrays.shape(self.spectrum)[: -self.block_depth], [size, size]], 0)

    def _given_out(self, x: Tensor) -> Tensor:
        return convert_to_tensor(maths.cast(x, self.dtype))

    def _filtered(self, x: Tensor, adjoint: bool, combine: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
        """Combines the transform of each column with the spectrum."""
        rows = arrays.matrix_transpose(maths.cast(x, self.spectrum.dtype))
        blocks = arrays.reshape(rows, arrays.concat([arrays.shape(rows)[:-1], self.block_shape_tensor()], 0))
        spectrum = arrays.expand_dims(maths.conj(self.spectrum) if adjoint else self.spectrum, -1 - self.block_depth)
        blocks = self._given_out(self._ifft(combine(self._fft(blocks), spectrum)))
        shape = arrays.concat([arrays.shape(blocks)[: -self.block_depth], self._shape_tensor()[-1:]], 0)
        return arrays.matrix_transpose(arrays.reshape(blocks, shape))

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._filtered(adjoint_of(x) if adjoint_arg else x, adjoint, maths.multiply)

    def _solve(self, rhs: Tensor, adjoint: bool = False) -> Tensor:
        return self._filtered(rhs, adjoint, maths.realdiv)

    def _diag_part(self) -> Tensor:
        mean = self._given_out(maths.reduce_mean(self.spectrum, self._axes))
        return arrays.broadcast_to(mean[..., None], self._shape_tensor()[:-1])

    def _determinant(self) -> Tensor:
        return self._given_out(maths.reduce_prod(self.spectrum, self._axes))

    def _log_abs_determinant(self) -> Tensor:
        return self._given_out(maths.reduce_sum(maths.log(abs(self.spectrum)), self._axes))

    def _is_invertible(self) -> Tensor:
        return maths.not_equal(self.spectrum, 0)

    def inverse(self, name: str = "inverse") -> LinearOperator:
        self._require_inverse()
        with self._scope(name):
            return type(self)(
                1 / self.spectrum, self.dtype, self.is_non_singular, self.is_self_adjoint, self.is_positive_definite
            )

    def convolution_kernel(self, name: str = "convolution_kernel") -> Tensor:
        """The inverse transform of the spectrum: the first column, in the shape of a block."""
        with self._scope(name):
            return self._given_out(self._ifft(self.spectrum))

    def assert_hermitian_spectrum(self, name: str = "assert_hermitian_spectrum") -> Any:
        """Checks that the matrix is real."""
        parts = maths.imag(self._ifft(self.spectrum))
        rounding = float(np.finfo(parts.dtype.numpy_dtype).eps) * maths.cast(
            self.domain_dimension_tensor(), parts.dtype
        )
        return self._assertion(abs(parts) < rounding, "real: its spectrum is not Hermitian", name)

    def assert_self_adjoint(self, name: str = "assert_self_adjoint") -> Any:
        return self._assertion(maths.equal(maths.imag(self.spectrum), 0), "self-adjoint", name)

    def assert_positive_definite(self, name: str = "assert_positive_definite") -> Any:
        return self._assertion(maths.real(self.spectrum) > 0, "positive definite", name)


class LinearOperatorCirculant(_Circulant):
    """The matrices whose columns are rotations of the first, given by its Fourier transform, `[..., n]`."""

    block_depth = 1


class LinearOperatorCirculant2D(_Circulant):
    """Circulant matrices of circulant blocks, given by a spectrum of `[..., n0, n1]`."""

    block_depth = 2


class LinearOperatorCirculant3D(_Circulant):
    """Circulant matrices of `LinearOperatorCirculant2D` blocks, given by a spectrum of `[..., n0, n1, n2]`."""

    block_depth = 3
