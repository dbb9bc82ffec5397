"""The product of a sparse matrix and a dense one."""

from __future__ import annotations

from typing import Any

from minigraph.framework import Operation, Tensor, TensorShape, convert_to_tensor, dtypes, name_scope
from minigraph.framework.sparse_tensor import as_sparse
from minigraph.ir import Value, prim
from minigraph.ops import arrays, maths
from minigraph.ops.arrays.common import INDICES
from minigraph.ops.core import NUMERIC, constant_shape, op
from minigraph.ops.sparse.basics import checked_columns


def _product_shape(op: Operation) -> TensorShape:
    left, right = constant_shape(op.inputs[2]).with_rank(2).as_list(), op.inputs[3].shape.with_rank(2).as_list()
    rows, inner = left[:: -1 if op.attrs["adjoint_a"] else 1]
    other_inner, columns = right[:: -1 if op.attrs["adjoint_b"] else 1]
    if None not in (inner, other_inner) and inner != other_inner:
        raise ValueError(f"Dimensions must be equal, but are {inner} and {other_inner}")
    return TensorShape([rows, columns])


@op(
    "SparseTensorDenseMatMul",
    dtypes=NUMERIC,
    types={"a_indices": INDICES, "a_shape": dtypes.int64},
    ranks={"a_indices": 2, "a_values": 1, "a_shape": 1, "b": 2},
    shape=_product_shape,
)
def _matmul(
    a_indices: Value, a_values: Value, a_shape: Value, b: Value, *, adjoint_a: bool = False, adjoint_b: bool = False
) -> Value:
    way = -1 if adjoint_a else 1
    shape = prim.counts_of(prim.conform(a_shape, [2], "The sparse operand must be a matrix."), "a_shape")
    height, inner = shape[::way]
    b = prim.transpose(b, [1, 0]) if adjoint_b else b
    prim.require_equal(inner, b.shape[0], "Cannot multiply A and B: inner dimensions {} vs. {}", inner, b.shape[0])
    rows, columns = checked_columns(a_indices, shape)[::way]
    values = prim.conform(a_values, rows.shape, "There are {} indices, but {} values", rows.size, a_values.size)
    terms = prim.expand_dims(prim.widen(values), 1) * prim.widen(prim.gather(b, [columns]))
    return prim.convert(prim.scatter("add", prim.zeros([height, b.shape[1]], terms.element), [rows], terms), b.element)


@_matmul.gradient
def _matmul_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    indices, values, shape, b = op.inputs
    adjoint_a, adjoint_b = op.attrs["adjoint_a"], op.attrs["adjoint_b"]
    for_b = _matmul(indices, values, shape, grad, not adjoint_a)
    if adjoint_b:
        for_b, b = arrays.transpose(for_b), arrays.transpose(b)
    rows, columns = indices[:, int(adjoint_a)], indices[:, int(not adjoint_a)]
    return [None, maths.reduce_sum(arrays.gather(grad, rows) * arrays.gather(b, columns), 1), None, for_b]


def sparse_tensor_dense_matmul(
    sp_a: Any, b: Any, adjoint_a: bool = False, adjoint_b: bool = False, name: str | None = None
) -> Tensor:
    """The dense product of a sparse matrix, whose entries may be in any order, and a dense one."""
    a = as_sparse(sp_a)
    with name_scope(name, "SparseTensorDenseMatMul", [a.indices, a.values, b]):
        b = convert_to_tensor(b, name="b", preferred_dtype=a.dtype)
        return _matmul(a.indices, a.values, a.dense_shape, b, adjoint_a, adjoint_b)


def sparse_matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The float32 product of two dense matrices. That they have many zeros is a hint without effect."""
    with name_scope(name, "SparseMatMul", [a, b]) as scope:
        return maths.matmul(maths.to_float(a), maths.to_float(b), transpose_a, transpose_b, name=scope)
