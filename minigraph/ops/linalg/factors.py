"""Matrices as products of simpler ones."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigraph.framework import DType, Operation, Tensor, dtypes
from minigraph.ir.scalars import Array
from minigraph.ops import arrays, maths
from minigraph.ops.arrays import matrix_band_part, matrix_diag
from minigraph.ops.linalg.routines import adjoint_of, inner, outer, routine, scipy_linalg
from minigraph.ops.linalg.solving import matrix_triangular_solve


@routine("Cholesky", "nn", "nn", "Cholesky decomposition was not successful. The input might not be valid.")
def cholesky(input: Array) -> Array:
    """The lower triangular `L` for which `L @ adjoint(L)` is the positive definite matrix with this lower triangle."""
    return np.linalg.cholesky(input)


def _lower_half(x: Tensor) -> Tensor:
    """The lower triangle, with half of the diagonal."""
    return matrix_band_part(x, -1, 0) - 0.5 * matrix_band_part(x, 0, 0)


@cholesky.gradient
def _cholesky_gradient(op: Operation, grad: Tensor) -> Tensor:
    result = _lower_half(inner(op.outputs[0], grad))
    for _ in "lr":
        result = adjoint_of(matrix_triangular_solve(op.outputs[0], result, adjoint=True))
    return maths.add(result, adjoint_of(result)) * 0.5


@routine("Qr", "mn", lambda full_matrices, **_: "mm,mn" if full_matrices else "mp,pn", out=["T", "T"])
def _qr(input: Array, *, full_matrices: bool = False) -> Any:
    return np.linalg.qr(input, "complete" if full_matrices else "reduced")


def _require_real(op: Operation) -> None:
    if op.inputs[0].dtype.is_complex:
        raise NotImplementedError(f"These factors of a complex matrix have no gradient.\n  in {op.describe()}")


@_qr.gradient
def _qr_gradient(op: Operation, for_q: Tensor, for_r: Tensor) -> Tensor:
    _require_real(op)
    q, r = op.outputs
    rows, columns = (r.shape.sizes or (None, None))[-2:]
    if None not in (rows, columns) and rows != columns:
        raise NotImplementedError(f"qr has a gradient only where r is square.\n  in {op.describe()}")
    lower = _lower_half(outer(r, for_r) - inner(for_q, q))
    result = adjoint_of(for_q + q @ (lower + adjoint_of(lower)))
    return arrays.matrix_transpose(matrix_triangular_solve(r, result, lower=False))


class Qr(NamedTuple):
    q: Tensor
    r: Tensor


def qr(input: Any, full_matrices: bool = False, name: str | None = None) -> Qr:
    """Factors each matrix into one with orthonormal columns and an upper triangular one."""
    return Qr(*_qr(input, full_matrices, name))


def _finite(matrices: Array) -> tuple[Array, Array]:
    """Zeroes each matrix that is not finite, of which LAPACK may make anything, and marks it with NaN in place of 1."""
    is_finite = np.isfinite(matrices).all((-2, -1), keepdims=True)
    return np.where(is_finite, matrices, 0), np.where(is_finite, 1, np.nan)


@routine("SelfAdjointEigV2", "nn", lambda compute_v, **_: "n,nn" if compute_v else "n,-", out=["T", "T"])
def _eigh(input: Array, *, compute_v: bool = True) -> Any:
    input, marks = _finite(np.tril(input))
    if not compute_v:
        return np.linalg.eigvalsh(input) * marks[..., 0], []
    values, vectors = np.linalg.eigh(input)
    return values * marks[..., 0], vectors * marks


def _over_gaps(x: Tensor, values: Tensor) -> Tensor:
    """Divides element (i, j) by `values[j] - values[i]`, and leaves zero where those are equal."""
    gaps = maths.real(values)[..., None, :] - maths.real(values)[..., None]
    return maths.div_no_nan(x, maths.cast(gaps, x.dtype))


@_eigh.gradient
def _eigh_gradient(op: Operation, for_values: Tensor, for_vectors: Tensor) -> Tensor:
    values, vectors = op.outputs if op.attrs["compute_v"] else _eigh(op.inputs[0])
    middle = matrix_diag(for_values)
    if op.attrs["compute_v"]:
        middle += _over_gaps(inner(vectors, for_vectors), values)
    result = vectors @ outer(middle, vectors)
    return _lower_half(result + adjoint_of(result))


def self_adjoint_eig(tensor: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The ascending eigenvalues of each Hermitian matrix, given by its lower triangle, and eigenvectors as columns."""
    values, vectors = _eigh(tensor, True, name)
    return values, vectors


def self_adjoint_eigvals(tensor: Any, name: str | None = None) -> Tensor:
    """The ascending eigenvalues of each Hermitian matrix."""
    values: Tensor = _eigh(tensor, False, name)[0]
    return values


def _svd_outputs(compute_uv: bool, full_matrices: bool, **_: Any) -> str:
    return "p,-,-" if not compute_uv else "p,mm,nn" if full_matrices else "p,mp,np"


@routine("Svd", "mn", _svd_outputs, out=["T", "T", "T"])
def _svd(input: Array, *, compute_uv: bool = True, full_matrices: bool = False) -> Any:
    input, marks = _finite(input)
    if not compute_uv:
        return np.linalg.svd(input, compute_uv=False) * marks[..., 0], [], []
    u, s, vt = np.linalg.svd(input, full_matrices)
    return s * marks[..., 0], u * marks, adjoint_of(vt) * marks


@_svd.gradient
def _svd_gradient(op: Operation, for_s: Tensor, for_u: Tensor, for_v: Tensor) -> Tensor:
    if not op.attrs["compute_uv"]:
        _, u, v = _svd(op.inputs[0])
        return outer(u * for_s[..., None, :], v)
    _require_real(op)
    s, u, v = op.outputs
    rows, columns = (op.inputs[0].shape.sizes or (None, None))[-2:]
    if op.attrs["full_matrices"] and rows and columns and abs(rows - columns) > 1:
        raise NotImplementedError(f"The extra columns of a full svd have no gradient.\n  in {op.describe()}")
    count, weights = arrays.shape(s)[-1], s[..., None, :]

    def parts(basis: Tensor, grad: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The columns that count, how the gradient turns them among themselves, and how it leads out of their span."""
        own, for_own = basis[..., :count], grad[..., :count]
        turn = inner(own, for_own)
        beyond = for_own - own @ turn - basis[..., count:] @ inner(grad[..., count:], own)
        return own, _over_gaps(turn - adjoint_of(turn), s * s), maths.div_no_nan(beyond, weights)

    (u, turn_u, beyond_u), (v, turn_v, beyond_v) = parts(u, for_u), parts(v, for_v)
    middle = matrix_diag(for_s) + turn_u * weights + s[..., None] * turn_v
    return outer(u @ middle + beyond_u, v) + outer(u, beyond_v)


def svd(tensor: Any, full_matrices: bool = False, compute_uv: bool = True, name: str | None = None) -> Any:
    """The descending singular values `s`, and with `compute_uv` also `u` and `v`: a matrix is `u @ diag(s) @ v.H`."""
    s, u, v = _svd(tensor, compute_uv, full_matrices, name)
    return (maths.real(s), u, v) if compute_uv else maths.real(s)


@routine("Lu", "nn", "nn,n", "Input is not invertible.", out=["T", "output_idx_type"])
def _lu(input: Array, *, output_idx_type: DType = dtypes.int32) -> Any:
    packed, orders = np.empty_like(input), np.empty(input.shape[:-1], int)
    for place in np.ndindex(input.shape[:-2]) if input.size else ():
        rows, lower, upper = scipy_linalg().lu(input[place], check_finite=False, p_indices=True)
        if not upper.diagonal().all():
            raise np.linalg.LinAlgError
        packed[place], orders[place] = np.tril(lower, -1) + upper, np.argsort(rows)
    return packed, orders


class Lu(NamedTuple):
    lu: Tensor
    p: Tensor


def lu(input: Any, output_idx_type: Any = dtypes.int32, name: str | None = None) -> Lu:
    """Both triangular factors of each matrix in one, without the lower one's ones, and the order of its rows."""
    return Lu(*_lu(input, output_idx_type, name))
