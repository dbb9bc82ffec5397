"""`tf.linalg`: products, norms, diagonals and factors of matrices."""

from minigraph.ops.arrays import diag as tensor_diag
from minigraph.ops.arrays import diag_part as tensor_diag_part
from minigraph.ops.arrays import eye, matrix_transpose
from minigraph.ops.arrays import matrix_band_part as band_part
from minigraph.ops.arrays import matrix_diag as diag
from minigraph.ops.arrays import matrix_diag_part as diag_part
from minigraph.ops.arrays import matrix_set_diag as set_diag
from minigraph.ops.arrays import matrix_transpose as transpose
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
from minigraph.ops.random import qr

__all__ = [
    "band_part",
    "cross",
    "diag",
    "diag_part",
    "einsum",
    "eye",
    "global_norm",
    "l2_normalize",
    "matmul",
    "matrix_transpose",
    "matvec",
    "norm",
    "normalize",
    "qr",
    "set_diag",
    "tensor_diag",
    "tensor_diag_part",
    "tensordot",
    "trace",
    "transpose",
]
