"""`tf.linalg`: products, norms, diagonals and factors of matrices."""

from minigraph.api.linalg.circulant import LinearOperatorCirculant, LinearOperatorCirculant2D, LinearOperatorCirculant3D
from minigraph.api.linalg.composed import (
    LinearOperatorAdjoint,
    LinearOperatorBlockDiag,
    LinearOperatorComposition,
    LinearOperatorHouseholder,
    LinearOperatorInversion,
    LinearOperatorKronecker,
    LinearOperatorLowRankUpdate,
    LinearOperatorToeplitz,
    LinearOperatorZeros,
)
from minigraph.api.linalg.operators import (
    LinearOperator,
    LinearOperatorDiag,
    LinearOperatorFullMatrix,
    LinearOperatorIdentity,
    LinearOperatorLowerTriangular,
    LinearOperatorScaledIdentity,
)
from minigraph.ops.arrays import diag as tensor_diag
from minigraph.ops.arrays import diag_part as tensor_diag_part
from minigraph.ops.arrays import eye, matrix_transpose
from minigraph.ops.arrays import matrix_band_part as band_part
from minigraph.ops.arrays import matrix_diag as diag
from minigraph.ops.arrays import matrix_diag_part as diag_part
from minigraph.ops.arrays import matrix_set_diag as set_diag
from minigraph.ops.arrays import matrix_transpose as transpose
from minigraph.ops.linalg.factors import cholesky, lu, qr, svd
from minigraph.ops.linalg.factors import self_adjoint_eig as eigh
from minigraph.ops.linalg.factors import self_adjoint_eigvals as eigvalsh
from minigraph.ops.linalg.functions import adjoint, expm, logdet, logm, matrix_rank, pinv
from minigraph.ops.linalg.functions import matrix_solve_ls as lstsq
from minigraph.ops.linalg.functions import matrix_square_root as sqrtm
from minigraph.ops.linalg.solving import cholesky_solve, slogdet
from minigraph.ops.linalg.solving import matrix_determinant as det
from minigraph.ops.linalg.solving import matrix_inverse as inv
from minigraph.ops.linalg.solving import matrix_solve as solve
from minigraph.ops.linalg.solving import matrix_triangular_solve as triangular_solve
from minigraph.ops.linalg.tridiagonal import tridiagonal_matmul, tridiagonal_solve
from minigraph.ops.maths import (
    cross,
    einsum,
    global_norm,
    l2_normalize,
    matmul,
    matvec,
    norm,
    normalize,
    tensordot,
    trace,
)

__all__ = [
    "LinearOperator",
    "LinearOperatorAdjoint",
    "LinearOperatorBlockDiag",
    "LinearOperatorCirculant",
    "LinearOperatorCirculant2D",
    "LinearOperatorCirculant3D",
    "LinearOperatorComposition",
    "LinearOperatorDiag",
    "LinearOperatorFullMatrix",
    "LinearOperatorHouseholder",
    "LinearOperatorIdentity",
    "LinearOperatorInversion",
    "LinearOperatorKronecker",
    "LinearOperatorLowRankUpdate",
    "LinearOperatorLowerTriangular",
    "LinearOperatorScaledIdentity",
    "LinearOperatorToeplitz",
    "LinearOperatorZeros",
    "adjoint",
    "band_part",
    "cholesky",
    "cholesky_solve",
    "cross",
    "det",
    "diag",
    "diag_part",
    "eigh",
    "eigvalsh",
    "einsum",
    "expm",
    "eye",
    "global_norm",
    "inv",
    "l2_normalize",
    "logdet",
    "logm",
    "lstsq",
    "lu",
    "matmul",
    "matrix_rank",
    "matrix_transpose",
    "matvec",
    "norm",
    "normalize",
    "pinv",
    "qr",
    "set_diag",
    "slogdet",
    "solve",
    "sqrtm",
    "svd",
    "tensor_diag",
    "tensor_diag_part",
    "tensordot",
    "trace",
    "transpose",
    "triangular_solve",
    "tridiagonal_matmul",
    "tridiagonal_solve",
]
