"""The ops that combine elements along axes, and their gradients."""

from __future__ import annotations

import math
from collections.abc import Collection

from minigraph.framework import DType, Operation, Tensor, TensorShape, dtypes
from minigraph.framework.shapes import unknown_shape
from minigraph.ir import Element, Value, prim, sizes
from minigraph.ops import arrays, maths
from minigraph.ops.core import (
    BOOL,
    INDEX,
    NUMERIC,
    Lowered,
    constant_value,
    element_of,
    index_type,
    op,
    read,
)
from minigraph.ops.core.declaration import Options
from minigraph.ops.maths.broadcasts import BroadcastAxes


def _static_axes(op: Operation) -> set[int] | None:
    rank = op.inputs[0].shape.rank
    axes = None if rank is None else constant_value(op.inputs[1])
    if rank is None or axes is None:
        return None
    for axis in axes.flat:
        if not -rank <= axis < rank:
            raise ValueError(f"Invalid reduction dimension {axis} for input with {rank} dimensions.")
    return {int(axis) % rank for axis in axes.flat}


def _without(shape: TensorShape, axes: Collection[int], keep_dims: bool) -> TensorShape:
    kept = enumerate(shape.as_list())
    return TensorShape([1 if axis in axes else size for axis, size in kept if keep_dims or axis not in axes])


def _reduced_shape(op: Operation) -> TensorShape:
    x, indices = op.inputs
    if (indices.shape.rank or 0) > 1:
        raise ValueError(f"Shape must be at most rank 1 but is rank {indices.shape.rank}")
    axes = _static_axes(op)
    if axes is None:
        return unknown_shape(x.shape.rank if op.attrs["keep_dims"] else None)
    return _without(x.shape, axes, op.attrs["keep_dims"])


_INDICES = {"reduction_indices": index_type("Tidx")}
_NUMBERS: Options = {"dtypes": NUMERIC, "types": _INDICES, "shape": _reduced_shape}
_FLAGS: Options = {"types": {"input": dtypes.bool, **_INDICES}, "shape": _reduced_shape, "differentiable": False}


def _axes(x: Value, indices: Value) -> set[int]:
    axes = prim.static_ints(indices, "the axes of a reduction")
    for axis in axes:
        if not -x.rank <= axis < x.rank:
            prim.fail("Invalid reduction dimension {} for input with {} dimensions.", axis, x.rank)
    return {axis % x.rank for axis in axes}


@op("Sum", **_NUMBERS)
def sum_op(input: Value, reduction_indices: Lowered, *, keep_dims: bool = False) -> Value:
    if isinstance(reduction_indices, BroadcastAxes):
        return reduction_indices.sum(input)
    return prim.reduce("add", input, _axes(input, read(reduction_indices)), keep_dims)


@op("Mean", **_NUMBERS)
def mean_op(input: Value, reduction_indices: Value, *, keep_dims: bool = False) -> Value:
    axes = _axes(input, reduction_indices)
    # The total, or the count, may not fit in a type that the mean fits in.
    is_short_integer = input.element.is_integer and input.element.bytes < 8
    wide = prim.convert(input, Element.I64) if is_short_integer else prim.widen(input)
    count = sizes.product(input.shape[axis] for axis in axes)
    return prim.convert(prim.reduce("add", wide, axes, keep_dims) / count, input.element)


@op("Prod", **_NUMBERS)
def prod_op(input: Value, reduction_indices: Value, *, keep_dims: bool = False) -> Value:
    return prim.reduce("mul", input, _axes(input, reduction_indices), keep_dims)


@op("Max", **_NUMBERS)
def max_op(input: Value, reduction_indices: Value, *, keep_dims: bool = False) -> Value:
    return prim.reduce("max", input, _axes(input, reduction_indices), keep_dims)


@op("Min", **_NUMBERS)
def min_op(input: Value, reduction_indices: Value, *, keep_dims: bool = False) -> Value:
    return prim.reduce("min", input, _axes(input, reduction_indices), keep_dims)


@op("All", out=dtypes.bool, **_FLAGS)
def all_op(input: Value, reduction_indices: Value, *, keep_dims: bool = False) -> Value:
    return prim.reduce("and", input, _axes(input, reduction_indices), keep_dims)


@op("Any", out=dtypes.bool, **_FLAGS)
def any_op(input: Value, reduction_indices: Value, *, keep_dims: bool = False) -> Value:
    return prim.reduce("or", input, _axes(input, reduction_indices), keep_dims)


@op("EuclideanNorm", **_NUMBERS)
def euclidean_norm_op(input: Value, reduction_indices: Value, *, keep_dims: bool = False) -> Value:
    wide = prim.widen(input) if input.element.is_float else prim.convert(input, Element.F64)
    total = prim.reduce("add", wide * wide, _axes(input, reduction_indices), keep_dims)
    return prim.convert(prim.sqrt(total), input.element)


def _is_reduced(op: Operation) -> Tensor:
    """A flag for each axis of the input."""
    rank = arrays.rank(op.inputs[0])
    axes = arrays.reshape(maths.cast(op.inputs[1], dtypes.int32), [-1, 1])
    return any_op(maths.equal(maths.range(rank), axes % rank), 0)


def _with_kept_axes(op: Operation, reduced: Tensor) -> Tensor:
    """Makes a tensor of the output's shape line up with the input under broadcasting."""
    if op.attrs["keep_dims"] or reduced.shape.rank == 0:
        return reduced
    axes = _static_axes(op)
    if axes is None:
        return arrays.reshape(reduced, arrays.where_v2(_is_reduced(op), 1, arrays.shape(op.inputs[0])))
    for axis in sorted(axes):
        reduced = arrays.expand_dims(reduced, axis)
    return reduced


@sum_op.gradient
def _sum_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    return arrays.broadcast_to(_with_kept_axes(op, grad), arrays.shape(op.inputs[0])), None


def _terms_in_each_mean(op: Operation, dtype: DType) -> Tensor | float:
    """At least 1, since a mean of nothing has no gradient to share out."""
    x, axes = op.inputs[0], _static_axes(op)
    extents = [None] if axes is None else [x.shape.as_list()[axis] for axis in axes]
    if None not in extents:
        return float(max(math.prod(extents), 1))  # type: ignore[arg-type]
    count = arrays.size(x, out_type=dtypes.int64)
    if op.outputs[0].shape.num_elements() != 1:
        count //= maths.maximum(arrays.size(op.outputs[0], out_type=dtypes.int64), 1)
    divisor: Tensor = maths.cast(maths.maximum(count, 1), dtype)
    return divisor


@mean_op.gradient
def _mean_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    wide = dtypes.float64 if grad.dtype.size == 8 else dtypes.float32  # A narrow float cannot count far.
    return _sum_gradient(op, maths.cast(maths.cast(grad, wide) / _terms_in_each_mean(op, wide), grad.dtype))


@max_op.gradient
@min_op.gradient
def _extreme_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    x, axes = op.inputs
    is_extreme = maths.cast(maths.equal(x, _with_kept_axes(op, op.outputs[0])), grad.dtype)
    # Ties share the gradient equally.
    return is_extreme * (_with_kept_axes(op, grad) / sum_op(is_extreme, axes, True)), None


@prod_op.gradient
def _prod_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    # Dividing the product by an element would fail at zeros. With the reduced axes moved to the front and merged,
    # the product of the other elements is that of those before times that of those after.
    x, is_reduced = op.inputs[0], _is_reduced(op)
    flags, shape = maths.cast(is_reduced, dtypes.int32), arrays.shape(x)
    place = arrays.where_v2(is_reduced, maths.cumsum(flags), sum_op(flags, 0) + maths.cumsum(1 - flags)) - 1
    moved = arrays.transpose(x, arrays.invert_permutation(place))
    extents = [prod_op(arrays.where_v2(is_reduced, *choices), 0) for choices in ((shape, 1), (1, shape))]
    rows = arrays.reshape(moved, arrays.stack(extents))
    others = maths.cumprod(rows, exclusive=True) * maths.cumprod(rows, exclusive=True, reverse=True)
    return _with_kept_axes(op, grad) * arrays.transpose(arrays.reshape(others, arrays.shape(moved)), place), None


@euclidean_norm_op.gradient
def _euclidean_norm_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    return op.inputs[0] * _with_kept_axes(op, grad / op.outputs[0]), None


def _position_shape(op: Operation) -> TensorShape:
    if op.attrs["output_type"] not in INDEX:
        raise TypeError(f"output_type must be int32 or int64, not {op.attrs['output_type'].name}.")
    shape, axes = op.inputs[0].shape, _static_axes(op)
    return unknown_shape(shape.rank and shape.rank - 1) if axes is None else _without(shape, axes, False)


_POSITION: Options = {
    "dtypes": (*NUMERIC, *BOOL),
    "types": {"dimension": index_type("Tidx")},
    "ranks": {"dimension": 0},
    "shape": _position_shape,
    "differentiable": False,
}


def _position(function: str, x: Value, dimension: Value, output_type: DType) -> Value:
    axis = prim.axis_index(prim.static_int(dimension, "dimension"), x.rank)
    prim.require_nonnegative(x.shape[axis] - 1, "Reduction axis {} is empty in shape {}", axis, x.shape)
    return prim.convert(prim.arg_reduce(function, x, axis), element_of(output_type))


@op("ArgMax", out="output_type", **_POSITION)
def arg_max(input: Value, dimension: Value, *, output_type: DType = dtypes.int64) -> Value:
    """The first position of the greatest element along an axis."""
    return _position("max", input, dimension, output_type)


@op("ArgMin", out="output_type", **_POSITION)
def arg_min(input: Value, dimension: Value, *, output_type: DType = dtypes.int64) -> Value:
    """The first position of the least element along an axis."""
    return _position("min", input, dimension, output_type)
