"""Shapes, sizes and ranks as tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.conversion import constant, convert
from minigraph.framework.dtypes import DType
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape, as_shape, bracketed
from minigraph.framework.sparse_tensor import SparseTensor, SparseTensorValue
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Value, prim
from minigraph.ops.arrays.common import leading_size
from minigraph.ops.core import INDEX, element_of, index_type, op, scalar
from minigraph.ops.core.shape_rules import broadcast_static


def checked_index_type(out_type: Any) -> DType:
    dtype = dtypes.as_dtype(out_type)
    if dtype not in INDEX:
        raise TypeError(f"The type of sizes and indices must be int32 or int64, not {dtype.name}.")
    return dtype


def _vectors_of_sizes(op: Operation) -> list[TensorShape]:
    checked_index_type(op.attrs["out_type"])
    return [TensorShape([x.shape.rank]) for x in op.inputs]


@op("Shape", out="out_type", shape=_vectors_of_sizes, differentiable=False)
def _shape(input: Value, *, out_type: DType = dtypes.int32) -> Value:
    return prim.from_sizes(input.shape, element_of(out_type))


def shape(input: Any, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    """The sizes of a tensor, as a vector."""
    with name_scope(name, "Shape", [input]) as scope:
        if isinstance(input, SparseTensor | SparseTensorValue):
            from minigraph.ops.maths import cast

            return convert(cast(input.dense_shape, checked_index_type(out_type), scope))
        input = convert(input)
        if input.shape.is_fully_defined():
            return convert(input.shape, checked_index_type(out_type), scope)
        return _shape(input, out_type, scope)


@op("ShapeN", out=lambda attrs: [attrs["out_type"]] * attrs["N"], shape=_vectors_of_sizes, differentiable=False)
def shape_n(input: list[Value], *, out_type: DType = dtypes.int32) -> list[Value]:
    """The shape of each tensor in a list."""
    return [prim.from_sizes(x.shape, element_of(out_type)) for x in input]


@op("Size", out="out_type", shape=scalar, differentiable=False)
def _size(input: Value, *, out_type: DType = dtypes.int32) -> Value:
    return prim.as_value(input.size, element_of(out_type))


def size(input: Any, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    """The number of elements of a tensor."""
    with name_scope(name, "Size", [input]) as scope:
        if isinstance(input, SparseTensor | SparseTensorValue):
            from minigraph.ops.maths import reduce_prod

            return reduce_prod(shape(input, out_type=out_type), name=scope)
        input, out_type = convert(input), checked_index_type(out_type)
        count = input.shape.num_elements()
        return _size(input, out_type, scope) if count is None else constant(count, out_type, name=scope)


@op("Rank", out=dtypes.int32, shape=scalar, differentiable=False)
def _rank(input: Value) -> Value:
    return prim.constant(input.rank, Element.I32)


def rank(input: Any, name: str | None = None) -> Tensor:
    """The number of axes of a tensor."""
    with name_scope(name, "Rank", [input]) as scope:
        if isinstance(input, SparseTensor | SparseTensorValue):
            return size(input.dense_shape, scope)
        input = convert(input)
        return _rank(input, scope) if input.shape.rank is None else constant(input.shape.rank, name=scope)


@op("EnsureShape", shape=lambda op: op.inputs[0].shape.merge_with(op.attrs["shape"]))
def _ensure_shape(input: Value, *, shape: TensorShape) -> Value:
    if shape.sizes is None:
        return input
    problem = ("Shape of tensor {} is not compatible with expected shape {}.", input.shape, bracketed(shape))
    if input.rank != shape.rank:
        prim.fail(*problem)
    wanted = [have if want is None else want for have, want in zip(input.shape, shape.sizes)]
    return prim.conform(input, wanted, *problem)


@_ensure_shape.gradient
def _ensure_shape_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad


def ensure_shape(x: Any, shape: TensorShape | Sequence[int | None] | None, name: str | None = None) -> Tensor:
    """The same value with a more specific static shape, which is checked when the step runs."""
    return _ensure_shape(x, as_shape(shape), name)


def broadcast_static_shape(shape_x: TensorShape, shape_y: TensorShape) -> TensorShape:
    """What is known of the shape to which two static shapes broadcast."""
    try:
        return broadcast_static(as_shape(shape_x), as_shape(shape_y))
    except ValueError:
        raise ValueError(f"Incompatible shapes for broadcasting: {shape_x} and {shape_y}") from None


def _longer_vector(op: Operation) -> TensorShape:
    left, right = map(leading_size, op.inputs)
    return TensorShape([None if left is None or right is None else max(left, right)])


@op(
    "BroadcastArgs",
    types=dict.fromkeys(["s0", "s1"], index_type("T")),
    ranks={"s0": 1, "s1": 1},
    shape=_longer_vector,
    differentiable=False,
)
def _broadcast_args(s0: Value, s1: Value) -> Value:
    left, right = (prim.zeros(prim.shape_of(vector), Element.BOOL) for vector in (s0, s1))
    return prim.from_sizes(prim.broadcast(left, right)[0].shape, s0.element)


def broadcast_dynamic_shape(shape_x: Any, shape_y: Any) -> Tensor:
    """The shape to which two shapes, given as vectors, broadcast."""
    return _broadcast_args(shape_x, shape_y)
