"""Feeding sparse tensors, their shapes, and turning them into dense ones and back."""

from __future__ import annotations

from typing import Any

from minigraph.framework import Operation, Tensor, TensorShape, convert_to_tensor, dtypes, hooks, name_scope
from minigraph.framework.sparse_tensor import SparseTensor, as_sparse
from minigraph.ir import Element, Size, Value, prim, sizes
from minigraph.ops import arrays, maths
from minigraph.ops.arrays.common import INDICES
from minigraph.ops.basic import placeholder
from minigraph.ops.core import constant_shape, op


def _static_shape(sparse: SparseTensor) -> Any:
    return constant_shape(sparse.dense_shape)


hooks.operators["sparse_shape"] = _static_shape


def sparse_placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> SparseTensor:
    """A sparse tensor that must be fed, with a `SparseTensorValue` or a tuple `(indices, values, dense_shape)`."""
    values_name, indices_name, shape_name = (name and f"{name}/{part}" for part in ("values", "indices", "shape"))
    static = constant_shape(shape) if isinstance(shape, Tensor) else TensorShape(shape)
    if isinstance(shape, Tensor):
        dense_shape = maths.cast(shape, dtypes.int64)
    elif static.is_fully_defined():
        dense_shape = convert_to_tensor(static.as_list(), dtypes.int64, shape_name)
    else:
        dense_shape = placeholder(dtypes.int64, [static.rank], shape_name)
    values = placeholder(dtype, [None], values_name)
    return SparseTensor(placeholder(dtypes.int64, [None, static.rank], indices_name), values, dense_shape)


def checked_columns(indices: Value, shape: list[Size]) -> list[Value]:
    """The index of each entry on each axis. Ends the step if one lies outside `shape`."""
    problem = ("indices of shape {} do not fit the dense shape {}", indices.shape, shape)
    indices = prim.convert(prim.conform(indices, [indices.shape[0], len(shape)], *problem), Element.I64)
    columns = [prim.take(indices, 1, axis) for axis in range(len(shape))]
    # One pass for all axes both checks and finds the culprit, since a product costs only a few passes itself.
    count = indices.shape[0]
    culprits = prim.full([count], count, Element.I64)
    for column, size in zip(columns, shape):
        culprits = prim.select((column >= 0) & (column < size), culprits, prim.iota([count]))
    first = prim.reduce("min", culprits, [0])
    prim.check(first >= count, "indices[{}] is out of bounds: need 0 <= index < {}", first, shape)
    return columns


def check_order(positions: Value) -> None:
    pairs = sizes.maximum(positions.size - 1, 0)
    later, earlier = (prim.slice_axis(positions, 0, start, pairs) for start in (positions.size - pairs, 0))
    first_bad = prim.reduce("min", prim.select(later > earlier, positions.size, prim.iota([pairs]) + 1), [0])
    prim.check(later > earlier, "indices[{}] is out of order or is repeated. Use sparse.reorder to sort.", first_bad)


@op(
    "SparseToDense",
    types={"sparse_indices": INDICES, "output_shape": INDICES},
    ranks={"output_shape": 1, "default_value": 0},
    shape=lambda op: constant_shape(op.inputs[1]),
)
def _sparse_to_dense(
    sparse_indices: Value,
    output_shape: Value,
    sparse_values: Value,
    default_value: Value,
    *,
    validate_indices: bool = True,
) -> Value:
    shape = prim.shape_of(output_shape, "output_shape")
    if sparse_indices.rank > 2:
        prim.fail("sparse_indices should be a scalar, vector, or matrix, got shape {}", sparse_indices.shape)
    indices = prim.reshape(sparse_indices, (*sparse_indices.shape, 1, 1)[:2])
    positions = prim.zeros(indices.shape[:1], Element.I64)
    for column, size in zip(checked_columns(indices, shape), shape):
        positions = positions * size + column
    if validate_indices:
        check_order(positions)
    if sparse_values.rank:
        problem = ("sparse_values has incorrect shape {}, should be [] or {}", sparse_values.shape, positions.shape)
        sparse_values = prim.conform(sparse_values, positions.shape, *problem)
    flat = prim.broadcast_to(default_value, [sizes.product(shape)])
    return prim.reshape(prim.scatter("replace", flat, [positions], sparse_values), shape)


@_sparse_to_dense.gradient
def _sparse_to_dense_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    indices, shape, values, _ = op.inputs
    listed = arrays.gather_nd(grad, arrays.reshape(indices, [-1, arrays.size(shape)]))
    total = maths.reduce_sum(listed)
    return [None, None, total if values.shape.rank == 0 else listed, maths.reduce_sum(grad) - total]


def sparse_to_dense(
    sparse_indices: Any,
    output_shape: Any,
    sparse_values: Any,
    default_value: Any = 0,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    """A tensor that is `default_value` but at the indices. `validate_indices` demands them sorted and distinct."""
    return _sparse_to_dense(sparse_indices, output_shape, sparse_values, default_value, validate_indices, name)


def sparse_tensor_to_dense(
    sp_input: Any, default_value: Any = None, validate_indices: bool = True, name: str | None = None
) -> Tensor:
    """The dense form of a sparse tensor."""
    sparse = as_sparse(sp_input)
    default = arrays.zeros([], sparse.dtype) if default_value is None else default_value
    return _sparse_to_dense(sparse.indices, sparse.dense_shape, sparse.values, default, validate_indices, name)


def from_dense(tensor: Any, name: str | None = None) -> SparseTensor:
    """The elements of a tensor that are not zero."""
    with name_scope(name, "dense_to_sparse", [tensor]):
        tensor = convert_to_tensor(tensor)
        indices = arrays.where(maths.not_equal(tensor, arrays.zeros([], tensor.dtype)))
        return SparseTensor(indices, arrays.gather_nd(tensor, indices), arrays.shape(tensor, out_type=dtypes.int64))


def all_entries(x: Tensor) -> SparseTensor:
    shape = arrays.shape(x, out_type=dtypes.int64)
    return SparseTensor(arrays.where(arrays.ones(shape, dtypes.bool)), arrays.reshape(x, [-1]), shape)
