"""Joining tensors along an axis, and splitting one."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Sequence
from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.dimension import Dimension
from minigraph.framework.indexed_slices import IndexedSlices
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape, unknown_shape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Size, Value, prim, sizes
from minigraph.ops import arrays, basic, maths
from minigraph.ops.arrays.common import checked_axis, constant_int, derived_or, exact_quotient, is_negative
from minigraph.ops.core import INDEX, TypeAttr, index_type, op
from minigraph.ops.core.gradient_registry import accepts_slices


def _joined_shape(pieces: Sequence[Tensor], axis_tensor: Tensor) -> TensorShape:
    shapes = [piece.shape.sizes for piece in pieces if piece.shape.sizes is not None]
    if not shapes:
        return unknown_shape()
    rank = len(shapes[0])
    if rank == 0:
        raise ValueError("Can't concatenate scalars (use tf.stack instead)")
    for shape in shapes:
        if len(shape) != rank:
            raise ValueError(f"Shape must be rank {rank} but is rank {len(shape)}")
    axis = constant_int(axis_tensor)
    if axis is None:
        return unknown_shape(rank)
    axis = checked_axis(axis, rank)
    joined: list[int | None] = []
    for position, column in enumerate(zip(*shapes)):
        known = [size for size in column if size is not None]
        if position == axis:
            joined.append(sum(known) if len(known) == len(pieces) else None)
        elif len(set(known)) > 1:
            first, second, *_ = dict.fromkeys(known)
            raise ValueError(f"Dimension {position} in both shapes must be equal, but are {first} and {second}")
        else:
            joined.append(known[0] if known else None)
    return TensorShape(joined)


def _join(values: list[Value], axis: Value) -> Value:
    return prim.concat(values, prim.axis_index(prim.static_int(axis, "the axis"), values[0].rank))


@op(
    "ConcatV2",
    types={"axis": index_type("Tidx")},
    ranks={"axis": 0},
    shape=lambda op: _joined_shape(op.inputs[:-1], op.inputs[-1]),
)
def _concat_v2(values: list[Value], axis: Value) -> Value:
    return _join(values, axis)


@op("Concat", types={"concat_dim": dtypes.int32}, shape=lambda op: _joined_shape(op.inputs[1:], op.inputs[0]))
def _concat(concat_dim: Value, values: list[Value]) -> Value:
    return _join(values, concat_dim)


def concat(values: Any, axis: Any, name: str | None = "concat") -> Tensor:
    """Joins tensors along `axis`. Their other sizes must agree."""
    if not isinstance(values, list | tuple):
        values = [values]
    if len(values) != 1:
        return _concat_v2(values, axis, name)
    with name_scope(name, "concat", values):
        convert(axis, dtypes.int32, "concat_dim").shape.assert_has_rank(0)
        return basic.identity(values[0], name)


@op(
    "ConcatOffset",
    types={"concat_dim": dtypes.int32, "shape": dtypes.int32},
    out=lambda attrs: [dtypes.int32] * attrs["N"],
    shape=lambda op: [x.shape for x in op.inputs[1:]],
    differentiable=False,
)
def _concat_offset(concat_dim: Value, shape: list[Value]) -> list[Value]:
    shapes = [prim.shape_of(vector) for vector in shape]
    rank = len(shapes[0])
    if any(len(each) != rank for each in shapes):
        prim.fail("The shapes must have one rank, but they are {}", ", ".join(map(str, shapes)))
    axis = prim.axis_index(prim.static_int(concat_dim, "the axis"), rank)
    starts = itertools.accumulate([0, *(each[axis] for each in shapes[:-1])])
    return [prim.from_sizes(prim.replaced((0,) * rank, axis, start), Element.I32) for start in starts]


def _dense_parts(grad: Tensor, pieces: Sequence[Tensor], axis: Tensor) -> list[Tensor]:
    known_axis = constant_int(axis)
    lengths = [None if known_axis is None else piece.shape[known_axis].value for piece in pieces]
    if None not in lengths:
        return split(grad, lengths, known_axis)
    shapes = arrays.shape_n(list(pieces))
    starts = _concat_offset(maths.cast(axis, dtypes.int32), shapes)
    return [arrays.slice(grad, start, shape) for start, shape in zip(starts, shapes)]


def _sparse_parts(grad: IndexedSlices, pieces: Sequence[Tensor], axis: int) -> list[IndexedSlices]:
    shapes = [arrays.shape(piece) for piece in pieces]
    lengths = [shape[axis] for shape in shapes]
    if axis:
        return [
            IndexedSlices(part, grad.indices, shape) for part, shape in zip(split(grad.values, lengths, axis), shapes)
        ]
    parts, rows = [], grad.indices
    for shape, length in zip(shapes, lengths):
        length = maths.cast(length, rows.dtype)
        own = arrays.where((rows >= 0) & (rows < length))[:, 0]
        parts.append(IndexedSlices(arrays.gather(grad.values, own), arrays.gather(rows, own), shape))
        rows = rows - length
    return parts


@_concat.gradient
@_concat_v2.gradient
@accepts_slices
def _concat_gradient(op: Operation, grad: Tensor | IndexedSlices) -> list[Any]:
    axis_is_first = op.type == "Concat"
    axis, pieces = (op.inputs[0], op.inputs[1:]) if axis_is_first else (op.inputs[-1], op.inputs[:-1])
    known_axis, rank = constant_int(axis), op.outputs[0].shape.rank
    parts: Sequence[Tensor | IndexedSlices]
    # Optimizers leave alone the rows that a sparse gradient lacks, so staying sparse decides results.
    if isinstance(grad, IndexedSlices) and known_axis is not None and (rank or known_axis >= 0):
        parts = _sparse_parts(grad, pieces, known_axis % rank if rank else known_axis)
    else:
        parts = _dense_parts(convert(grad), pieces, axis)
    return [None, *parts] if axis_is_first else [*parts, None]


def _split_types(attrs: Any) -> list[dtypes.DType]:
    if attrs["num_split"] < 1:
        raise ValueError(f"The number of pieces must be at least 1, but is {attrs['num_split']}.")
    return [attrs["T"]] * int(attrs["num_split"])


def _cut(value: Value, axis: int, lengths: Sequence[Size]) -> list[Value]:
    starts = itertools.accumulate([0, *lengths])
    return [prim.slice_axis(value, axis, start, length) for start, length in zip(starts, lengths)]


@op(
    "Split",
    types={"split_dim": dtypes.int32},
    out=_split_types,
    shape=derived_or(lambda op: unknown_shape(op.inputs[1].shape.rank)),
)
def _split(split_dim: Value, value: Value, *, num_split: int) -> list[Value]:
    axis = prim.axis_index(prim.static_int(split_dim, "the axis"), value.rank)
    message = "Number of ways to split should evenly divide the split dimension: "
    message += f"its size must be evenly divisible by {num_split} but is {{}} (num_split = {{}})"
    length = exact_quotient(value.shape[axis], num_split, message)
    return _cut(value, axis, [length] * num_split)


@_split.gradient
def _split_gradient(op: Operation, *grads: Tensor) -> tuple[None, Tensor]:
    return None, concat(grads, op.inputs[0])


_TWO_WILDCARDS = "There can only be one -1 in the sizes {}"
_MISFIT = "Determined shape must either match input or leave room for a -1: sizes {} for an axis of {}"


def _lengths_by_sizes(size_splits: Value, whole: Size) -> list[Size]:
    given = prim.sizes_of(size_splits, "the sizes")
    wild = [is_negative(length) for length in given]
    prim.require_nonnegative(1 - sizes.total(wild), _TWO_WILDCARDS, given)
    left_over = whole - sizes.total(given)
    lengths = [length + is_wild * left_over for length, is_wild in zip(given, wild)]
    for asked, length in zip(given, lengths):
        prim.require_nonnegative(asked + 1, _MISFIT, given, whole)
        prim.require_nonnegative(length, _MISFIT, given, whole)
    prim.require_equal(sizes.total(lengths), whole, _MISFIT, given, whole)
    return lengths


def _lengths_by_values(size_splits: Value, whole: Size) -> list[Size]:
    """Formulas that allow any of many sizes to be the -1 would take exponentially long to simplify."""
    given = prim.convert(size_splits, Element.I64)
    shown = [prim.take(given, 0, position) for position in range(prim.settle(given.size, given, "the sizes"))]
    is_wild = given < 0
    prim.check(prim.reduce("add", prim.convert(is_wild, Element.I64), [0]) <= 1, _TWO_WILDCARDS, shown)
    lengths = prim.select(is_wild, whole - prim.reduce("add", prim.max(given, 0), [0]), given)
    is_inside = (given >= -1) & (lengths >= 0) & (lengths <= whole)
    prim.check(is_inside & prim.eq(prim.reduce("add", lengths, [0]), whole), _MISFIT, shown, whole)
    # A size that is known stays so, for the static shape of its piece.
    stated = [prim.known(length) for length in shown]
    return [
        prim.size_of(prim.take(lengths, 0, position)) if known is None or known < 0 else int(known)
        for position, known in enumerate(stated)
    ]


@op(
    "SplitV",
    types={"size_splits": TypeAttr("Tlen", INDEX, dtypes.int64), "split_dim": dtypes.int32},
    ranks={"size_splits": 1},
    out=_split_types,
    shape=derived_or(lambda op: unknown_shape(op.inputs[0].shape.rank)),
)
def _split_v(value: Value, size_splits: Value, split_dim: Value, *, num_split: int) -> list[Value]:
    axis = prim.axis_index(prim.static_int(split_dim, "the axis"), value.rank)
    size_splits = prim.conform(size_splits, [num_split], "There must be {} sizes, not {}", num_split, size_splits.size)
    whole, entries = value.shape[axis], prim.current().contents.of(size_splits)
    is_data = entries is None or None in entries.flat
    return _cut(value, axis, (_lengths_by_values if is_data else _lengths_by_sizes)(size_splits, whole))


@_split_v.gradient
def _split_v_gradient(op: Operation, *grads: Tensor) -> tuple[Tensor, None, None]:
    return concat(grads, op.inputs[2]), None, None


def split(
    value: Any, num_or_size_splits: Any, axis: Any = 0, num: int | None = None, name: str | None = "split"
) -> list[Tensor]:
    """Cuts a tensor along `axis` into so many equal pieces, or into pieces of these sizes, of which one may be -1."""
    if isinstance(num_or_size_splits, numbers.Integral | Dimension):
        return _split(axis, value, num_or_size_splits, name)
    with name_scope(name, "split", [value, num_or_size_splits]) as scope:
        lengths = convert(num_or_size_splits)
        if lengths.shape.rank == 0:
            raise ValueError(f"The number of pieces must be a Python integer, not the rank-0 tensor {lengths.name}.")
        num = lengths.shape[0].value if num is None else num
        if num is None:
            raise ValueError(f"Cannot infer num from shape {lengths.shape}")
        return _split_v(value, lengths, axis, num, scope)
