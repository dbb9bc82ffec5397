"""Functions of whole matrices, and least squares."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigraph.framework import Operation, Tensor, convert_to_tensor, name_scope
from minigraph.ir.scalars import Array
from minigraph.ops import arrays, control, maths
from minigraph.ops.core import OPS, host_op
from minigraph.ops.core.hosting import require
from minigraph.ops.linalg.factors import cholesky, svd
from minigraph.ops.linalg.routines import each_matrix, inner, outer, routine, scipy_linalg
from minigraph.ops.linalg.solving import cholesky_solve
from minigraph.ops.maths.complexes import COMPLEX

_TAYLOR_TERMS = 18
"""Enough for float64 where the norm is at most 1."""


@routine("MatrixExponential", "nn", "nn")
def expm(input: Array) -> Array:
    """The exponential of each matrix."""
    halvings = np.maximum(np.frexp(np.abs(input).sum(-1, keepdims=True).max(-2, keepdims=True, initial=0))[1], 0)
    small, identity = input * np.ldexp(1.0, -halvings), np.eye(input.shape[-1])
    result: Array = identity
    for term in range(_TAYLOR_TERMS, 0, -1):
        result = identity + small @ result / term
    for done in range(halvings.max(initial=0)):
        result = np.where(done < halvings, result @ result, result)
    return result


@routine("MatrixSquareRoot", "nn", "nn")
def matrix_square_root(input: Array) -> Array:
    """The principal square root of each matrix, or NaNs if only the matrix is real."""

    def root(matrix: Array) -> Array:
        found = scipy_linalg().sqrtm(matrix) if np.isfinite(matrix).all() else matrix * np.nan
        if np.iscomplexobj(matrix):
            return np.asarray(found)
        return np.where(np.abs(found.imag).max() <= 1e-3 * np.abs(found.real).max(), found.real, np.nan)

    return each_matrix(root, input.shape, input)


@expm.gradient
@matrix_square_root.gradient
def _function_gradient(op: Operation, grad: Tensor) -> Tensor:
    # A function of the blocks [[A, E], [0, A]] has its derivative at A toward E in the upper right one.
    a, size = adjoint(op.inputs[0]), arrays.shape(grad)[-1]
    blocks = arrays.concat([arrays.concat([a, grad], -1), arrays.concat([arrays.zeros_like(a), a], -1)], -2)
    return arrays.reshape(OPS[op.type](blocks)[..., :size, size:], arrays.shape(grad))


@host_op("MatrixLogarithm", out="T", dtypes=COMPLEX, shape=lambda op: op.inputs[0].shape.with_rank_at_least(2))
def logm(input: Array) -> Array:
    """The principal logarithm of each complex matrix."""
    require(input.ndim >= 2 and input.shape[-1] == input.shape[-2], f"Expected square matrices, but got {input.shape}")
    return each_matrix(
        lambda x: scipy_linalg().logm(x.astype(complex)) if np.isfinite(x).all() else x * np.nan, input.shape, input
    )


def adjoint(matrix: Any, name: str | None = None) -> Tensor:
    """The conjugate transpose of each matrix."""
    with name_scope(name, "adjoint", [matrix]):
        return arrays.matrix_transpose(matrix, conjugate=True)


def logdet(matrix: Any, name: str | None = None) -> Tensor:
    """The logarithm of the determinant of each positive definite matrix."""
    with name_scope(name, "logdet", [matrix]):
        return 2 * maths.reduce_sum(maths.log(maths.real(arrays.matrix_diag_part(cholesky(matrix)))), -1)


def _rounding(a: Tensor) -> Tensor:
    """How far below the greatest singular value one is lost in rounding."""
    if not a.dtype.is_floating:
        raise TypeError(f"Expected a matrix of floats, not of {a.dtype.name}.")
    longer = maths.cast(maths.reduce_max(arrays.shape(a)[-2:]), a.dtype)
    return convert_to_tensor(longer * float(np.finfo(a.dtype.base_dtype.numpy_dtype).eps))


def matrix_rank(a: Any, tol: Any = None, validate_args: bool = False, name: str | None = None) -> Tensor:
    """The number of singular values of each matrix that exceed `tol`. Arguments are always validated."""
    with name_scope(name, "matrix_rank", [a, tol]):
        a = convert_to_tensor(a, name="a")
        values = svd(a, compute_uv=False)
        tol = _rounding(a) * maths.reduce_max(values, -1, True) if tol is None else tol
        return maths.reduce_sum(maths.to_int32(values > tol), -1)


def pinv(a: Any, rcond: Any = None, validate_args: bool = False, name: str | None = None) -> Tensor:
    """The Moore-Penrose inverse, without the singular values below `rcond` times the greatest."""
    with name_scope(name, "pinv", [a, rcond]):
        a = convert_to_tensor(a, name="a")
        s, u, v = svd(a)
        cutoff = (10 * _rounding(maths.real(a)) if rcond is None else rcond) * maths.reduce_max(s, -1)
        inverses = 1 / arrays.where_v2(s > cutoff[..., None], s, np.inf)
        return outer(v * maths.cast(inverses, v.dtype)[..., None, :], u)


def matrix_solve_ls(
    matrix: Any, rhs: Any, l2_regularizer: Any = 0.0, fast: bool = True, name: str | None = None
) -> Tensor:
    """The least-squares solution of least norm. Only the `fast` way, which needs full rank, is regularized."""
    with name_scope(name, "matrix_solve_ls", [matrix, rhs]):
        a = convert_to_tensor(matrix, name="matrix")
        b = convert_to_tensor(rhs, a.dtype.base_dtype, "rhs")
        if not fast:
            return pinv(a, _rounding(maths.real(a))) @ b

        def solved(gram: Tensor, right: Tensor) -> Tensor:
            diagonal = arrays.matrix_diag_part(gram) + maths.cast(l2_regularizer, a.dtype)
            return cholesky_solve(cholesky(arrays.matrix_set_diag(gram, diagonal)), right)

        ways = (lambda: solved(inner(a, a), inner(a, b)), lambda: inner(a, solved(outer(a, a), b)))
        rows, columns = (a.shape.sizes or (None, None))[-2:]
        if rows is not None and columns is not None:
            return ways[rows < columns]()
        return convert_to_tensor(control.cond(arrays.shape(a)[-2] >= arrays.shape(a)[-1], *ways))
