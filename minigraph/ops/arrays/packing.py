"""Stacking and unstacking, and the conversions to a tensor that need ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from minigraph.framework.conversion import constant, convert, register_tensor_conversion_function
from minigraph.framework.dtypes import DType
from minigraph.framework.indexed_slices import IndexedSlices
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Operand, Tensor
from minigraph.ir import Value, prim
from minigraph.ops import maths
from minigraph.ops.arrays.common import checked_axis
from minigraph.ops.core import op, partial_value

_PLAIN = frozenset({int, float, bool, str, bytes})


def _pack_shape(op: Operation) -> TensorShape:
    shape = op.inputs[0].shape
    for position, piece in enumerate(op.inputs):
        if not shape.is_compatible_with(piece.shape):
            raise ValueError(f"Shapes must be equal, but are {shape} and, for input {position}, {piece.shape}")
        shape = shape.merge_with(piece.shape)
    if shape.sizes is None:
        return shape
    axis = checked_axis(op.attrs["axis"], len(shape.sizes) + 1)
    if shape.sizes == () and any(x.shape.rank is None for x in op.inputs):
        # Folding gives up at an input of unknown rank, yet `[batch_size, 6]` must keep its 6 for a reshape.
        entries = [partial_value(x) for x in op.inputs]
        op.outputs[0].static_value_cache = np.array([None if x is None else x.item() for x in entries], object)
    return TensorShape((*shape.sizes[:axis], len(op.inputs), *shape.sizes[axis:]))


@op("Pack", shape=_pack_shape)
def _pack(values: list[Value], *, axis: int = 0) -> Value:
    return prim.stack(values, prim.axis_index(axis, values[0].rank + 1))


@_pack.gradient
def _pack_gradient(op: Operation, grad: Tensor) -> list[Tensor]:
    return unstack(grad, len(op.inputs), op.attrs["axis"])


def stack(values: Any, axis: int = 0, name: str | None = "stack") -> Tensor:
    """Joins tensors of one shape along a new axis."""
    if axis == 0:
        try:
            return convert(values, name=name)
        except (TypeError, ValueError):
            if not isinstance(values, list | tuple):
                raise
    return _pack(values, axis, name)


def parallel_stack(values: Sequence[Any], name: str | None = "parallel_stack") -> Tensor:
    """Joins tensors of one fully known shape along a new first axis."""
    stacked = _pack(values, 0, name)
    stacked.shape.assert_is_fully_defined()
    return stacked


def _unpack_shape(op: Operation) -> TensorShape:
    shape = op.inputs[0].shape.sizes
    if shape is None:
        return TensorShape(None)
    axis = checked_axis(op.attrs["axis"], len(shape))
    if shape[axis] not in (None, op.attrs["num"]):
        raise ValueError(f"Dimension must be {op.attrs['num']} but is {shape[axis]}")
    return TensorShape(shape[:axis] + shape[axis + 1 :])


@op("Unpack", out=lambda attrs: [attrs["T"]] * attrs["num"], shape=_unpack_shape)
def _unpack(value: Value, *, num: int, axis: int = 0) -> list[Value]:
    axis = prim.axis_index(axis, value.rank)
    prim.require_equal(
        value.shape[axis], num, "Input shape axis {} must equal {}, got shape {}", axis, num, value.shape
    )
    return [prim.take(value, axis, position) for position in range(num)]


@_unpack.gradient
def _unpack_gradient(op: Operation, *grads: Tensor) -> Tensor:
    return stack(grads, op.attrs["axis"])


def unstack(value: Any, num: int | None = None, axis: int = 0, name: str | None = "unstack") -> list[Tensor]:
    """The slices of a tensor along `axis`. Their number must be `num`, or else in the static shape."""
    if num is None:
        value = convert(value)
        if value.shape.sizes is not None:
            num = value.shape.sizes[checked_axis(axis, value.shape.rank)]
        if num is None:
            raise ValueError(f"Cannot infer num from shape {value.shape}")
    return _unpack(value, num, axis, name)


def first_tensor(items: Sequence[Any]) -> Any:
    """The first tensor or variable in nested lists and tuples, or None."""
    if _PLAIN.issuperset(map(type, items)):
        return None
    for item in items:
        found = first_tensor(item) if isinstance(item, list | tuple) else item
        if isinstance(found, Operand):
            return found
    return None


def _packed(items: Sequence[Any], dtype: DType, name: str, casts: bool) -> Tensor:
    def member(item: Any, name: str) -> Tensor:
        if isinstance(item, list | tuple) and first_tensor(item) is not None:
            return _packed(item, dtype, name, casts)
        if not isinstance(item, Operand):
            return constant(item, dtype, name=name)
        tensor = convert(item)
        if tensor.dtype.base_dtype is dtype:
            return tensor
        if not casts:
            raise TypeError(f"Cannot convert a list containing a tensor of dtype {tensor.dtype.name} to {dtype.name}")
        cast: Tensor = maths.cast(tensor, dtype)
        return cast

    with name_scope(name, values=[first_tensor(items)]) as scope:
        return _pack([member(item, str(position)) for position, item in enumerate(items)], 0, scope)


def _convert_sequence(
    value: Sequence[Any], dtype: DType | None = None, name: str | None = None, as_ref: bool = False
) -> Any:
    first = first_tensor(value)
    if first is None:
        return NotImplemented
    own = first.dtype.base_dtype
    wanted = own if dtype is None else dtype.base_dtype
    return _packed(value, wanted, name or "packed", casts=wanted is not own)


def _convert_slices(
    value: IndexedSlices, dtype: DType | None = None, name: str | None = None, as_ref: bool = False
) -> Tensor:
    if dtype is not None and not dtype.is_compatible_with(value.dtype):
        raise ValueError(
            f"Tensor conversion requested dtype {dtype.name} for IndexedSlices with dtype {value.dtype.name}"
        )
    if value.dense_shape is None:
        raise ValueError(f"Tensor conversion requested for IndexedSlices without dense_shape: {value}")
    return maths.unsorted_segment_sum(value.values, value.indices, value.dense_shape[0], name=name)


register_tensor_conversion_function((list, tuple), _convert_sequence, priority=99)
register_tensor_conversion_function(IndexedSlices, _convert_slices)
