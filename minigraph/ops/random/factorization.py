"""The QR factorization, which makes random matrices orthogonal."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigraph.framework import dtypes
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Type, Value, prim, sizes
from minigraph.ir.scalars import Array
from minigraph.ops.core import host_op


class Qr(NamedTuple):
    q: Tensor
    r: Tensor


def _factor_shapes(op: Operation) -> list[TensorShape]:
    shape = op.inputs[0].shape.with_rank_at_least(2)
    if shape.sizes is None:
        return [shape, shape]
    *batch, rows, columns = shape.sizes
    inner = rows if op.attrs["full_matrices"] else None if rows is None or columns is None else min(rows, columns)
    return [TensorShape([*batch, rows, inner]), TensorShape([*batch, inner, columns])]


@host_op(
    "Qr",
    dtypes=(dtypes.float16, dtypes.float32, dtypes.float64),
    out=["T", "T"],
    shape=_factor_shapes,
    differentiable=True,
)
def _qr(input: Array, *, full_matrices: bool = False) -> list[Array]:
    wide = input.astype(np.promote_types(input.dtype, np.float32))
    return [factor.astype(input.dtype) for factor in np.linalg.qr(wide, "complete" if full_matrices else "reduced")]


@_qr.result_types
def _factor_types(input: Value, *, full_matrices: bool) -> list[Type]:
    if input.rank < 2:
        prim.fail("Input tensor 0 must have rank >= 2, got {}", input.rank)
    *batch, rows, columns = input.shape
    inner = rows if full_matrices else sizes.minimum(rows, columns)
    return [input.type.with_shape([*batch, rows, inner]), input.type.with_shape([*batch, inner, columns])]


def qr(input: Any, full_matrices: bool = False, name: str | None = None) -> Qr:
    """Factors each matrix into one with orthonormal columns and an upper triangular one."""
    return Qr(*_qr(input, full_matrices, name))
