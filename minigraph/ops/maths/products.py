"""Products of matrices, and of tensors along chosen axes."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from minigraph.framework import Operation, Tensor, TensorShape, convert_to_tensor, dtypes, is_tensor, name_scope, nest
from minigraph.framework.shapes import unknown_shape
from minigraph.ir import Value, prim
from minigraph.ops import arrays, maths
from minigraph.ops.core import NUMERIC, constant_value, op
from minigraph.ops.core.shape_rules import broadcast_static
from minigraph.ops.maths import sequences
from minigraph.ops.maths.arithmetic import Pair
from minigraph.ops.maths.broadcasts import sum_like
from minigraph.ops.maths.casting import cast
from minigraph.ops.maths.comparisons import equal
from minigraph.ops.maths.einstein import broadcast_product, einsum_op, spare_letters
from minigraph.ops.maths.statistics import reduce_any, reduce_prod, reduce_sum


def _transposes(op: Operation) -> tuple[bool, bool]:
    first, second = ("transpose_a", "transpose_b") if op.type == "MatMul" else ("adj_x", "adj_y")
    return op.attrs[first], op.attrs[second]


def _product_shape(op: Operation) -> TensorShape:
    batches, matrices = [], []
    for x, is_transposed in zip(op.inputs, _transposes(op)):
        shape = x.shape.with_rank(2) if op.type == "MatMul" else x.shape
        if shape.rank is not None and shape.rank < 2:
            raise ValueError(f"Shape must be at least rank 2 but is rank {shape.rank}")
        batches.append(unknown_shape() if shape.sizes is None else TensorShape(shape.sizes[:-2]))
        matrices.append((shape.sizes or (None, None))[-2:][:: -1 if is_transposed else 1])
    (rows, depth), (other_depth, columns) = matrices
    if None not in (depth, other_depth) and depth != other_depth:
        raise ValueError(f"Dimensions must be equal, but are {depth} and {other_depth}")
    batch = broadcast_static(*batches) if op.type == "BatchMatMulV2" else batches[0].merge_with(batches[1])
    return batch.concatenate([rows, columns])


def _product(x: Value, y: Value, transpose_x: bool, transpose_y: bool, broadcasts: bool) -> Value:
    if min(x.rank, y.rank) < 2 or (x.rank != y.rank and not broadcasts):
        prim.fail("In[0] and In[1] ndims must be >= 2, and their batches must fit: {} vs. {}", x.shape, y.shape)
    batch = spare_letters("mkn", max(x.rank, y.rank) - 2)
    left = (batch + ("km" if transpose_x else "mk"))[-x.rank :]
    right = (batch + ("nk" if transpose_y else "kn"))[-y.rank :]
    return broadcast_product(x, left, y, right, batch + "mn", batch if broadcasts else "")


@op("MatMul", dtypes=NUMERIC, ranks={"a": 2, "b": 2}, shape=_product_shape)
def _mat_mul(a: Value, b: Value, *, transpose_a: bool = False, transpose_b: bool = False) -> Value:
    return _product(a, b, transpose_a, transpose_b, broadcasts=False)


@op("BatchMatMul", dtypes=NUMERIC, shape=_product_shape)
def _batch_mat_mul(x: Value, y: Value, *, adj_x: bool = False, adj_y: bool = False) -> Value:
    return _product(x, y, adj_x, adj_y, broadcasts=False)


@op("BatchMatMulV2", dtypes=NUMERIC, shape=_product_shape)
def _batch_mat_mul_v2(x: Value, y: Value, *, adj_x: bool = False, adj_y: bool = False) -> Value:
    return _product(x, y, adj_x, adj_y, broadcasts=True)


def _factor_gradient(op: Operation, side: int, a: Tensor, b: Tensor, transpose_a: bool, transpose_b: bool) -> Tensor:
    """The product of `a` and `b`, summed over the batch axes along which input `side` was broadcast."""
    if op.type != "BatchMatMulV2":
        return (_mat_mul if op.type == "MatMul" else _batch_mat_mul)(a, b, transpose_a, transpose_b)
    own, other = op.inputs[side], op.inputs[1 - side]
    if own.shape.rank == 2 and other.shape.rank is not None:
        # One long product is much cheaper than a batch of matrices that are then added up.
        batch = list(range(other.shape.rank - 2))
        return tensordot(a, b, [[*batch, -2 if transpose_a else -1], [*batch, -1 if transpose_b else -2]])
    product = _batch_mat_mul_v2(a, b, transpose_a, transpose_b)
    return product if other.shape.rank == 2 else sum_like(product, own)


@_mat_mul.gradient
@_batch_mat_mul.gradient
@_batch_mat_mul_v2.gradient
def _product_gradient(op: Operation, grad: Tensor) -> Pair:
    (x, y), (transpose_x, transpose_y) = op.inputs, _transposes(op)
    for_x = (y, grad, transpose_y, True) if transpose_x else (grad, y, False, not transpose_y)
    for_y = (grad, x, True, transpose_x) if transpose_y else (x, grad, not transpose_x, False)
    return _factor_gradient(op, 0, *for_x), _factor_gradient(op, 1, *for_y)


def _factors(a: Any, b: Any) -> Pair:
    """A plain array takes the type of the tensor beside it, if it can."""
    hint = next((x.dtype.base_dtype for x in (a, b) if is_tensor(x)), None)
    return convert_to_tensor(a, name="a", dtype_hint=hint), convert_to_tensor(b, name="b", dtype_hint=hint)


def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """Multiplies matrices, or batches of them that broadcast. The `is_sparse` arguments are hints, and not used."""
    for side, transpose, adjoint in (("a", transpose_a, adjoint_a), ("b", transpose_b, adjoint_b)):
        if transpose and adjoint:
            raise ValueError(f"Only one of transpose_{side} and adjoint_{side} can be True.")
    with name_scope(name, "MatMul", [a, b]) as scope:
        a, b = _factors(a, b)
        is_batched = any(x.shape.rank is None or x.shape.rank > 2 for x in (a, b))
        product = _batch_mat_mul_v2 if is_batched else _mat_mul
        if a.dtype.is_complex:
            # The batched op conjugates what it transposes, and the plain one does not.
            a = maths.conj(a) if (transpose_a if is_batched else adjoint_a) else a
            b = maths.conj(b) if (transpose_b if is_batched else adjoint_b) else b
        return product(a, b, transpose_a or adjoint_a, transpose_b or adjoint_b, scope)


def matvec(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """Multiplies the matrices `a` by the vectors `b`. The `is_sparse` arguments are hints, and not used."""
    with name_scope(name, "MatVec", [a, b]):
        a, b = _factors(a, b)
        return arrays.squeeze(matmul(a, arrays.expand_dims(b, -1), transpose_a, adjoint_a=adjoint_a), -1)


def _paired_axes(a: Tensor, axes: Any) -> tuple[Any, Any]:
    """Each side is a list, or a tensor if the graph does not decide it."""
    if isinstance(axes, numbers.Integral):
        count = int(axes)
        if count < 0:
            raise ValueError("'axes' must be at least 0.")
        if a.shape.rank is not None and count > a.shape.rank:
            raise ValueError(f"'axes' must not be larger than the number of dimensions of tensor {a}.")
        return list(range(-count, 0)), list(range(count))
    if is_tensor(axes):
        axes = convert_to_tensor(axes)
        known = constant_value(axes)
        if known is None:
            return axes[0], axes[1]
        axes = known
    if np.isscalar(axes) or len(axes) != 2:
        raise ValueError("'axes' must be an integer or have length 2.")
    if any(map(is_tensor, nest.flatten(axes))):
        return axes[0], axes[1]
    left, right = (np.ravel(side).tolist() for side in axes)
    if len(left) != len(right):
        raise ValueError(f"Different number of contraction axes 'a' and 'b', {len(left)} != {len(right)}.")
    return left, right


def _dot_equation(ranks: Sequence[int], axes: Sequence[Sequence[int]]) -> str:
    for rank, chosen in zip(ranks, axes):
        if not all(-rank <= axis < rank for axis in chosen) or len({axis % rank for axis in chosen}) < len(chosen):
            raise ValueError(f"The axes {chosen} are not distinct axes of a tensor of rank {rank}.")
    letters = spare_letters("", sum(ranks))
    left, right = letters[: ranks[0]], list(letters[ranks[0] :])
    for mine, theirs in zip(*axes):
        right[theirs] = left[mine]
    both = left + "".join(right)
    return f"{left},{''.join(right)}->{''.join(letter for letter in both if both.count(letter) == 1)}"


def _as_matrix(x: Tensor, axes: Any) -> Pair:
    """A column for each position along `axes`, and the shape of the other axes, which become the rows."""
    rank, shape = arrays.rank(x), arrays.shape(x)
    summed = arrays.reshape(cast(axes, dtypes.int32), [-1]) % rank
    is_summed = reduce_any(equal(sequences.range(rank), arrays.expand_dims(summed, 1)), 0)
    free = arrays.boolean_mask(sequences.range(rank), ~is_summed)
    free_shape = arrays.gather(shape, free)
    moved = arrays.transpose(x, arrays.concat([free, summed], 0))
    return arrays.reshape(moved, [reduce_prod(free_shape), reduce_prod(arrays.gather(shape, summed))]), free_shape


def tensordot(a: Any, b: Any, axes: Any, name: str | None = None) -> Tensor:
    """Sums products over pairs of axes: two lists of them, or the last `axes` of `a` with the first of `b`."""
    with name_scope(name, "Tensordot", [a, b, axes]) as scope:
        a, b = _factors(a, b)
        paired, ranks = _paired_axes(a, axes), (a.shape.rank, b.shape.rank)
        if None not in ranks and not any(map(is_tensor, nest.flatten(paired))):
            return einsum_op([a, b], _dot_equation(ranks, paired), scope)
        (left, rows), (right, columns) = map(_as_matrix, (a, b), paired)
        return arrays.reshape(_mat_mul(left, right, transpose_b=True), arrays.concat([rows, columns], 0), scope)


def trace(x: Any, name: str | None = None) -> Tensor:
    """The sum of the diagonal of each matrix."""
    with name_scope(name, "Trace", [x]) as scope:
        return reduce_sum(arrays.matrix_diag_part(convert_to_tensor(x, name="x")), [-1], name=scope)


@op("Cross", dtypes=NUMERIC)
def cross(a: Value, b: Value) -> Value:
    """The cross products of vectors of length 3, which lie along the last axis."""
    shape = (*a.shape[:-1], 3)
    problem = ("Both inputs must have one shape that ends in 3: {} vs. {}", a.shape, b.shape)
    last = len(shape) - 1
    x, y = ([prim.take(prim.widen(prim.conform(v, shape, *problem)), last, i) for i in range(3)] for v in (a, b))
    return prim.convert(prim.stack([x[i - 2] * y[i - 1] - x[i - 1] * y[i - 2] for i in range(3)], last), a.element)


@cross.gradient
def _cross_gradient(op: Operation, grad: Tensor) -> Pair:
    a, b = op.inputs
    return cross(b, grad), cross(grad, a)
