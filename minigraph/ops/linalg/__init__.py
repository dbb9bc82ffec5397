"""Factors, inverses and functions of matrices."""

from minigraph.ops.linalg.factors import cholesky, qr, self_adjoint_eig, self_adjoint_eigvals, svd
from minigraph.ops.linalg.functions import matrix_solve_ls, matrix_square_root
from minigraph.ops.linalg.solving import (
    cholesky_solve,
    matrix_determinant,
    matrix_inverse,
    matrix_solve,
    matrix_triangular_solve,
)

__all__ = [
    "cholesky",
    "cholesky_solve",
    "matrix_determinant",
    "matrix_inverse",
    "matrix_solve",
    "matrix_solve_ls",
    "matrix_square_root",
    "matrix_triangular_solve",
    "qr",
    "self_adjoint_eig",
    "self_adjoint_eigvals",
    "svd",
]
