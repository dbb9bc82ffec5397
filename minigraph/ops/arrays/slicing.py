"""Regular parts of a tensor."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigraph.framework import dtypes, hooks
from minigraph.framework.conversion import convert
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Operand, Tensor
from minigraph.ir import Value, prim, sizes
from minigraph.ops import arrays
from minigraph.ops.arrays.common import entries_by_axis, is_negative
from minigraph.ops.arrays.strides import MASKS, parse_index, resolve_index
from minigraph.ops.core import constant_shape, constant_value, index_type, op

newaxis = None

_INDEX = dict.fromkeys(["shape", "begin", "size", "end", "strides"], index_type("Index"))


def _slice_shape(op: Operation) -> TensorShape:
    starts, counts = entries_by_axis(op, 1), entries_by_axis(op, 2)
    if starts is None or counts is None:
        return constant_shape(op.inputs[2]).with_rank(None if starts is None else len(starts))
    if len(starts) != len(counts):
        raise ValueError(f"begin and size must have one length, but have {len(starts)} and {len(counts)}")
    return TensorShape(
        [
            count if count != -1 else None if size is None or start is None else size - start
            for (size, start), (_, count) in zip(starts, counts)
        ]
    )


@op("Slice", types=_INDEX, ranks={"begin": 1, "size": 1}, shape=_slice_shape)
def _slice(input: Value, begin: Value, size: Value) -> Value:
    message = "Expected begin and size arguments to be 1-D tensors of size {}, but got shapes {} and {} instead."
    begins, asked = (
        prim.sizes_of(prim.conform(vector, [input.rank], message, input.rank, begin.shape, size.shape), "the slice")
        for vector in (begin, size)
    )
    counts = []
    for axis, (start, count, whole) in enumerate(zip(begins, asked, input.shape)):
        for margin in (start, whole - start):
            prim.require_nonnegative(margin, "Expected begin[{}] in [0, {}], but got {}", axis, whole, start)
        for margin in (count + 1, whole - start - count):
            prim.require_nonnegative(margin, "Expected size[{}] in [0, {}], but got {}", axis, whole - start, count)
        counts.append(prim.abbreviated(count + is_negative(count) * (whole - start + 1)))
    return prim.slice(input, begins, counts)


@_slice.gradient
def _slice_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None, None]:
    x, begin, _ = op.inputs
    whole, part = (arrays.shape(tensor, out_type=begin.dtype.base_dtype) for tensor in (x, op.outputs[0]))
    padded = arrays.pad(grad, arrays.stack([begin, whole - part - begin], axis=1))
    # Widths that depend on data hide that they add up to the input's sizes.
    return (arrays.reshape(padded, whole) if constant_value(begin) is None else padded), None, None


def slice(input_: Any, begin: Any, size: Any, name: str | None = None) -> Tensor:
    """Takes `size[i]` elements of axis `i`, from `begin[i]`. A size of -1 takes all that are left."""
    return _slice(input_, begin, size, name)


@op("StridedSlice", types=_INDEX)
def _strided_slice(
    input: Value,
    begin: Value,
    end: Value,
    strides: Value,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Value:
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    region = resolve_index(input.shape, begin, end, strides, *masks)
    return prim.reshape(prim.slice(input, region.start, region.count, region.step), region.shape)


@op("StridedSliceGrad", types=_INDEX, ranks={"shape": 1}, shape=lambda op: constant_shape(op.inputs[0]))
def _strided_slice_grad(
    shape: Value,
    begin: Value,
    end: Value,
    strides: Value,
    dy: Value,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Value:
    whole = prim.shape_of(shape)
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    region = resolve_index(whole, begin, end, strides, *masks)
    dy = prim.conform(dy, region.shape, "shape of dy was {} instead of {}", dy.shape, region.shape)
    dy = prim.reshape(dy, region.count)
    if any(step != 1 for step in region.step):
        return prim.update_slice(prim.zeros(whole, dy.element), dy, region.start, region.step)
    low = [sizes.minimum(start, size) for start, size in zip(region.start, whole)]
    high = [size - before - count for size, before, count in zip(whole, low, region.count)]
    return prim.pad(dy, low, high, prim.zeros((), dy.element))


@_strided_slice.gradient
def _strided_slice_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | None, ...]:
    x, *index = op.inputs
    shape = arrays.shape(x, out_type=op.attrs["Index"])
    return _strided_slice_grad(shape, *index, grad, *(op.attrs[mask] for mask in MASKS)), None, None, None


@_strided_slice_grad.gradient
def _strided_slice_grad_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | None, ...]:
    return None, None, None, None, _strided_slice(grad, *op.inputs[1:4], *(op.attrs[mask] for mask in MASKS))


def strided_slice(
    input_: Any,
    begin: Any,
    end: Any,
    strides: Any = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    var: Any = None,
    name: str | None = None,
) -> Tensor:
    """The general form of `x[begin:end:stride, ...]`. Bit `i` of a mask speaks of entry `i` of the three vectors.

    If `input_` is the value of the variable `var`, the result's `assign(value)` writes to that part of it.
    """
    if strides is None:
        strides = arrays.ones_like(begin)
    masks = dict(zip(MASKS, (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)))
    part = _strided_slice(input_, begin, end, strides, **masks, name=name)
    bounds, own_name = ((begin, end, strides), "") if part.is_eager else (part.op.inputs[1:], part.op.name)

    def assign(val: Any, name: str | None = None) -> Any:
        if var is None:
            raise ValueError("Sliced assignment is only supported for variables")
        return var._strided_slice_assign(*bounds, val, name=name or f"{own_name}/_assign", **masks)

    vars(part)["assign"] = assign
    return part


def _is_mask(key: Any) -> bool:
    if isinstance(key, Operand):
        return key.dtype.base_dtype is dtypes.bool  # type: ignore[attr-defined]
    return isinstance(key, bool) or (isinstance(key, np.ndarray) and key.dtype == bool)


def _getitem(operand: Operand, key: Any) -> Tensor:
    if _is_mask(key):
        return arrays.boolean_mask(operand, key)
    tensor = convert(operand)
    with tensor.graph.as_default():
        begin, end, strides, masks, scope = parse_index(key)
        variable = None if isinstance(operand, Tensor) else operand
        return strided_slice(tensor, begin, end, strides, **masks, var=variable, name=scope)


hooks.operators["getitem"] = _getitem
