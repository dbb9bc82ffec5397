"""Matrices that are zero but for three diagonals. The compact form has the upper, main and lower one as its rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigraph.framework import Operation, Tensor, convert_to_tensor, name_scope
from minigraph.ir.scalars import Array
from minigraph.ops import arrays, maths
from minigraph.ops.core.hosting import require
from minigraph.ops.linalg.routines import each_matrix, routine, scipy_linalg


def _shifted(x: Tensor, axis: int, step: int) -> Tensor:
    """Each element's neighbour at `step`, 1 or -1, or zero. The axis counts from the end."""
    rest = (slice(None),) * (-1 - axis)
    zeros = arrays.zeros_like(x[(..., slice(1), *rest)])
    kept = x[(..., slice(1, None) if step > 0 else slice(-1), *rest)]
    return arrays.concat([kept, zeros][::step], axis)


def _compact(diagonals: Any, diagonals_format: str) -> Tensor:
    if diagonals_format == "compact":
        compact = convert_to_tensor(diagonals)
        compact.shape[-2:].merge_with([3, None])
        return compact
    if diagonals_format == "sequence":
        upper, main, lower = map(convert_to_tensor, diagonals)
        size = arrays.shape(main)[-1]
        zero = arrays.zeros_like(main[..., :1])
        upper, lower = arrays.concat([upper, zero], -1)[..., :size], arrays.concat([zero, lower], -1)[..., -size:]
        return arrays.stack([upper, main, lower], -2)
    if diagonals_format != "matrix":
        raise ValueError(f"Unrecognized diagonals_format: {diagonals_format}")
    matrix = convert_to_tensor(diagonals)
    return arrays.stack([arrays.matrix_diag_part(x) for x in _neighbours(matrix, -1)], -2)


def _neighbours(x: Tensor, axis: int) -> list[Tensor]:
    return [_shifted(x, axis, 1), x, _shifted(x, axis, -1)]


def tridiagonal_matmul(diagonals: Any, rhs: Any, diagonals_format: str = "compact", name: str | None = None) -> Tensor:
    """The product of a tridiagonal matrix, given as "compact", "sequence" or "matrix", and a dense one."""
    with name_scope(name, "TridiagonalMatMul", [rhs]):
        rows = arrays.unstack(_compact(diagonals, diagonals_format), 3, -2)
        others = _neighbours(convert_to_tensor(rhs, rows[0].dtype), -2)
        return maths.add_n([row[..., None] * other for row, other in zip(rows, others)])


@routine("TridiagonalSolve", "mn,nk", "nk", "The matrix is not invertible.")
def _solve(diagonals: Array, rhs: Array, *, partial_pivoting: bool = True) -> Array:
    require(diagonals.shape[-2] == 3, f"Expected diagonals to be a matrix with 3 rows, got {diagonals.shape[-2]} rows.")

    def solve(compact: Array, right: Array) -> Any:
        bands = [np.roll(row, shift) for row, shift in zip(compact, (1, 0, -1))]
        return scipy_linalg().solve_banded((1, 1), bands, right, check_finite=False)

    return each_matrix(solve, rhs.shape, diagonals, rhs)


@_solve.gradient
def _solve_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, Tensor]:
    upper, main, lower = arrays.unstack(maths.conj(op.inputs[0]), 3, -2)
    for_rhs = _solve(arrays.stack([_shifted(lower, -1, 1), main, _shifted(upper, -1, -1)], -2), grad)
    return -arrays.stack(
        [maths.reduce_sum(for_rhs * x, -1) for x in _neighbours(maths.conj(op.outputs[0]), -2)], -2
    ), for_rhs


def tridiagonal_solve(
    diagonals: Any,
    rhs: Any,
    diagonals_format: str = "compact",
    transpose_rhs: bool = False,
    conjugate_rhs: bool = False,
    name: str | None = None,
    partial_pivoting: bool = True,
) -> Tensor:
    """Solves a tridiagonal system for a vector or a matrix. It always pivots."""
    with name_scope(name, "TridiagonalSolve", [rhs]):
        compact = _compact(diagonals, diagonals_format)
        rhs = convert_to_tensor(rhs, compact.dtype.base_dtype)
        rhs = maths.conj(rhs) if conjugate_rhs else rhs
        if compact.shape.rank is not None and rhs.shape.rank == compact.shape.rank - 1:
            return arrays.squeeze(_solve(compact, rhs[..., None]), [-1])
        if transpose_rhs:
            return arrays.matrix_transpose(_solve(compact, arrays.matrix_transpose(rhs)))
        return convert_to_tensor(_solve(compact, rhs))
