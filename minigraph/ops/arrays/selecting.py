"""Choosing elements by a condition, and making masks."""

from __future__ import annotations

from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Value, prim
from minigraph.ops import arrays, maths
from minigraph.ops.arrays.common import constant_int, coordinates, position_along
from minigraph.ops.arrays.reshaping import sum_to_input
from minigraph.ops.core import BOOL, INDEX, NUMERIC, TypeAttr, broadcasting, op


def _select_shape(op: Operation) -> TensorShape:
    condition, chosen, otherwise = (x.shape for x in op.inputs)
    shape = chosen.merge_with(otherwise)
    if not condition.rank or (condition.rank == 1 and shape.rank is None):
        return shape
    return shape.merge_with(condition.concatenate(shape[1:]) if condition.rank == 1 else condition)


@op("Select", types={"condition": dtypes.bool}, shape=_select_shape)
def _select(condition: Value, t: Value, e: Value) -> Value:
    message = "'then' and 'else' must have the same size, and the condition that size or their first: {}, {} and {}"
    problem = (message, t.shape, e.shape, condition.shape)
    if t.rank != e.rank or condition.rank not in (0, min(1, t.rank), t.rank):
        prim.fail(*problem)
    shape = prim.common_shape([t.shape, e.shape, condition.shape + t.shape[condition.rank :]])
    flags = prim.conform(condition, shape[: condition.rank], *problem)
    flags = prim.expand_dims(flags, *range(condition.rank, t.rank))
    return prim.select(flags, prim.conform(t, shape, *problem), prim.conform(e, shape, *problem))


@_select.gradient
def _select_gradient(op: Operation, grad: Tensor) -> tuple[None, Tensor, Tensor]:
    zeros = arrays.zeros_like(grad)
    return None, _select(op.inputs[0], grad, zeros), _select(op.inputs[0], zeros, grad)


@op("SelectV2", types={"condition": dtypes.bool}, shape=broadcasting)
def _select_v2(condition: Value, t: Value, e: Value) -> Value:
    return prim.select(condition, t, e)


@_select_v2.gradient
def _select_v2_gradient(op: Operation, grad: Tensor) -> tuple[None, Tensor, Tensor]:
    condition, zero = op.inputs[0], arrays.zeros([], grad.dtype)
    chosen, otherwise = _select_v2(condition, grad, zero), _select_v2(condition, zero, grad)
    return None, sum_to_input(op, 1, chosen), sum_to_input(op, 2, otherwise)


@op(
    "Where",
    types={"input": TypeAttr("T", NUMERIC + BOOL)},
    out=dtypes.int64,
    shape=lambda op: TensorShape([None, op.inputs[0].shape.rank]),
    differentiable=False,
)
def _where(input: Value) -> Value:
    positions = prim.nonzero(input if input.element is Element.BOOL else prim.ne(input, 0))
    if input.rank <= 1:
        return prim.broadcast_to(prim.expand_dims(positions, 1), (positions.size, input.rank))
    return prim.stack(coordinates(positions, input.shape), 1)


def _wants_coordinates(x: Any, y: Any) -> bool:
    if (x is None) != (y is None):
        raise ValueError("x and y must both be non-None or both be None.")
    return x is None


def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """`x` where `condition` holds and `y` elsewhere, or without them the coordinates of the true elements.

    `x` and `y` have one shape. The condition has it too, or is a scalar, or a vector that chooses whole rows.
    """
    return _where(condition, name) if _wants_coordinates(x, y) else _select(condition, x, y, name)


def where_v2(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """As `where`, but the three arguments broadcast."""
    return _where(condition, name) if _wants_coordinates(x, y) else _select_v2(condition, x, y, name)


def boolean_mask(tensor: Any, mask: Any, name: str | None = "boolean_mask", axis: Any = None) -> Tensor:
    """The slices of `tensor` where `mask` is true. The mask covers the axes from `axis`, which become one."""
    with name_scope(name, "boolean_mask", [tensor, mask]):
        tensor, mask = convert(tensor, name="tensor"), convert(mask, name="mask")
        covered = mask.shape.rank
        if covered is None:
            raise ValueError("Number of mask dimensions must be specified, even if some dimensions are None.")
        if covered == 0:
            raise ValueError("mask cannot be scalar.")
        known_axis = constant_int(axis) if isinstance(axis, Tensor) else axis or 0
        if known_axis is not None:
            if known_axis < 0:
                raise ValueError(f"The axis of a mask cannot be negative, but is {known_axis}.")
            axis = known_axis
            tensor.shape[axis : axis + covered].assert_is_compatible_with(mask.shape)
        shape = arrays.shape(tensor)
        merged = maths.reduce_prod(shape[axis : axis + covered], keepdims=True)
        tensor = arrays.reshape(tensor, arrays.concat([shape[:axis], merged, shape[axis + covered :]], 0))
        mask = arrays.reshape(mask, [-1])
        return arrays.gather(tensor, arrays.squeeze(where(mask), 1), axis=axis)


def sequence_mask(lengths: Any, maxlen: Any = None, dtype: Any = dtypes.bool, name: str | None = None) -> Tensor:
    """For each length, a row of `maxlen` flags of which that many are set. By default `maxlen` is the greatest."""
    with name_scope(name, "SequenceMask", [lengths, maxlen]):
        lengths = convert(lengths)
        maxlen = maths.maximum(maths.reduce_max(lengths), 0) if maxlen is None else convert(maxlen)
        if maxlen.shape.rank:
            raise ValueError("maxlen must be scalar for sequence_mask")
        mask = maths.less(maths.range(maxlen), maths.cast(arrays.expand_dims(lengths, -1), maxlen.dtype.base_dtype))
        return mask if dtype is None else maths.cast(mask, dtype)


@op(
    "OneHot",
    types={"indices": TypeAttr("TI", (dtypes.uint8, *INDEX)), "depth": dtypes.int32},
    ranks={"depth": 0, "on_value": 0, "off_value": 0},
    differentiable=False,
)
def _one_hot(indices: Value, depth: Value, on_value: Value, off_value: Value, *, axis: int = -1) -> Value:
    if not -1 <= axis <= indices.rank:
        prim.fail("Expected axis to be -1 or between [0, {}).  But received: {}", indices.rank + 1, axis)
    axis %= indices.rank + 1
    (count,) = prim.shape_of(depth, "the depth")
    element = Element.I64 if indices.element is Element.I64 else Element.I32
    indices = prim.convert(prim.expand_dims(indices, axis), element)
    classes = prim.convert(position_along(prim.replaced(indices.shape, axis, count), axis), element)
    return prim.select(prim.eq(indices, classes), on_value, off_value)


def one_hot(
    indices: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    """A new axis of size `depth` that has `on_value` at each index and `off_value` elsewhere: by default 1 and 0."""
    with name_scope(name, "one_hot", [indices, depth, on_value, off_value]) as scope:
        on, off = (
            None
            if value is None
            else convert(value, name=label, preferred_dtype=dtype if type(value) in (int, float) else None)
            for value, label in ((on_value, "on_value"), (off_value, "off_value"))
        )
        types = {value.dtype.base_dtype for value in (on, off) if value is not None}
        if dtype is not None:
            types.add(dtypes.as_dtype(dtype).base_dtype)
        if len(types) > 1:
            raise TypeError(f"on_value, off_value and dtype must agree, but are {sorted(each.name for each in types)}")
        dtype = types.pop() if types else dtypes.float32
        on = convert(1, dtype, "on_value") if on is None else on
        off = convert(0, dtype, "off_value") if off is None else off
        return _one_hot(indices, depth, on, off, axis, scope)
