"""Linear systems, inverses and determinants."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigraph.framework import Operation, Tensor, name_scope
from minigraph.ir.scalars import Array
from minigraph.ops import arrays, maths
from minigraph.ops.linalg.routines import adjoint_of, inner, outer, routine

_SINGULAR = "Input matrix is not invertible."
_BLOCK = 32


@routine("MatrixInverse", "nn", "nn", "Input is not invertible.")
def matrix_inverse(input: Array, *, adjoint: bool = False) -> Array:
    """The inverse of each matrix, or of its adjoint."""
    return np.linalg.inv(adjoint_of(input) if adjoint else input)


@matrix_inverse.gradient
def _inverse_gradient(op: Operation, grad: Tensor) -> Tensor:
    result = -inner(op.outputs[0], outer(grad, op.outputs[0]))
    return adjoint_of(result) if op.attrs["adjoint"] else result


@routine("MatrixSolve", "nn,nk", "nk", _SINGULAR)
def matrix_solve(matrix: Array, rhs: Array, *, adjoint: bool = False) -> Array:
    """The `x` for which `matrix @ x` is `rhs`. With `adjoint`, it is the adjoint of the matrix that multiplies."""
    return np.linalg.solve(adjoint_of(matrix) if adjoint else matrix, rhs)


def _for_matrix(op: Operation, for_rhs: Tensor) -> Tensor:
    return -outer(op.outputs[0], for_rhs) if op.attrs["adjoint"] else -outer(for_rhs, op.outputs[0])


@matrix_solve.gradient
def _solve_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, Tensor]:
    for_rhs = matrix_solve(op.inputs[0], grad, not op.attrs["adjoint"])
    return _for_matrix(op, for_rhs), for_rhs


def _substituted(matrix: Array, rhs: Array, is_lower: bool) -> Array:
    """NumPy has no triangular solver. Its general one never pivots in an upper triangle, but is cubic: so halve."""
    half = matrix.shape[-1] // 2
    if half < _BLOCK:
        way = -1 if is_lower else 1
        return np.linalg.solve(np.triu(matrix[..., ::way, ::way]), rhs[..., ::way, :])[..., ::way, :]
    first, second = (slice(half), slice(half, None))[:: 1 if is_lower else -1]
    x = np.empty_like(rhs)
    x[..., first, :] = _substituted(matrix[..., first, first], rhs[..., first, :], is_lower)
    rest = rhs[..., second, :] - matrix[..., second, first] @ x[..., first, :]
    x[..., second, :] = _substituted(matrix[..., second, second], rest, is_lower)
    return x


@routine("MatrixTriangularSolve", "nn,nk", "nk", _SINGULAR)
def matrix_triangular_solve(matrix: Array, rhs: Array, *, lower: bool = True, adjoint: bool = False) -> Array:
    """As `solve`, for the lower or the upper triangle of `matrix` alone."""
    return _substituted(adjoint_of(matrix) if adjoint else matrix, rhs, lower != adjoint)


@matrix_triangular_solve.gradient
def _triangular_solve_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, Tensor]:
    for_rhs = matrix_triangular_solve(op.inputs[0], grad, op.attrs["lower"], not op.attrs["adjoint"])
    return arrays.matrix_band_part(_for_matrix(op, for_rhs), *((-1, 0) if op.attrs["lower"] else (0, -1))), for_rhs


def cholesky_solve(chol: Any, rhs: Any, name: str | None = None) -> Tensor:
    """As `solve`, for the matrix whose Cholesky factor is `chol`."""
    with name_scope(name, "cholesky_solve", [chol, rhs]):
        solution: Tensor = matrix_triangular_solve(chol, matrix_triangular_solve(chol, rhs), adjoint=True)
        return solution


@routine("MatrixDeterminant", "nn", "")
def matrix_determinant(input: Array) -> Any:
    """The determinant of each matrix."""
    return np.linalg.det(input)


def _through_logarithm(op: Operation, grad: Tensor) -> Tensor:
    return maths.multiply(grad[..., None, None], matrix_inverse(op.inputs[0], adjoint=True))


@matrix_determinant.gradient
def _determinant_gradient(op: Operation, grad: Tensor) -> Tensor:
    return _through_logarithm(op, grad * maths.conj(op.outputs[0]))


@routine("LogMatrixDeterminant", "nn", ",", out=["T", "T"])
def _log_determinant(input: Array) -> Any:
    return np.linalg.slogdet(input)


@_log_determinant.gradient
def _log_determinant_gradient(op: Operation, for_sign: Tensor, grad: Tensor) -> Tensor:
    if grad.dtype.is_complex:
        # The sign is exp(i * angle), and that angle is the imaginary part of the logarithm.
        grad = maths.complex(maths.real(grad), maths.imag(for_sign * maths.conj(op.outputs[0])))
    return _through_logarithm(op, grad)


class LogMatrixDeterminant(NamedTuple):
    sign: Tensor
    log_abs_determinant: Tensor


def slogdet(input: Any, name: str | None = None) -> LogMatrixDeterminant:
    """The sign of each determinant, and the logarithm of its size."""
    return LogMatrixDeterminant(*_log_determinant(input, name))
