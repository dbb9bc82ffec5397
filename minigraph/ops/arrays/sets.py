"""Vectors as sets, in the order in which elements first appear."""

from __future__ import annotations

from typing import Any, NamedTuple

from minigraph.framework import dtypes
from minigraph.framework.dtypes import DType
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Value, prim
from minigraph.ops.arrays.measuring import checked_index_type
from minigraph.ops.core import BOOL, NUMERIC, element_of, op

_COMPARABLE = (*NUMERIC, *BOOL, dtypes.string)


def _first_equal(x: Value) -> Value:
    """For each element, the position of the first that equals it."""
    positions = prim.iota(x.shape)
    if x.element is Element.OBJECT:
        # Strings have no order here, so each meets every other.
        is_same = prim.eq(prim.expand_dims(x, 1), x)
        return prim.reduce("min", prim.select(is_same, positions, x.size), [1])
    order = prim.argsort(prim.convert(x, Element.I32) if x.element is Element.BOOL else x)
    ordered = prim.gather(x, [order])
    starts_run = prim.ne(ordered, prim.gather(ordered, [prim.max(positions - 1, 0)]))
    run_start = prim.scan("max", prim.select(starts_run, positions, 0), 0)
    return prim.scatter("replace", positions, [order], prim.gather(order, [run_start]))


def _distinct(x: Value, element: Element) -> tuple[Value, Value]:
    first = _first_equal(x)
    is_first = prim.eq(first, prim.iota(x.shape))
    numbers = prim.scan("add", prim.convert(is_first, element), 0) - 1
    return prim.gather(x, [prim.nonzero(is_first)]), prim.gather(numbers, [first])


def _vectors(op: Operation) -> list[TensorShape]:
    checked_index_type(op.attrs["out_idx"])
    shapes = [TensorShape([None])] * len(op.outputs)
    if op.type != "ListDiff":
        shapes[1] = op.inputs[0].shape.with_rank(1)
    return shapes


@op("Unique", dtypes=_COMPARABLE, out=["T", "out_idx"], ranks={"x": 1}, shape=_vectors)
def _unique(x: Value, *, out_idx: DType = dtypes.int32) -> tuple[Value, Value]:
    return _distinct(x, element_of(out_idx))


@op("UniqueWithCounts", dtypes=_COMPARABLE, out=["T", "out_idx", "out_idx"], ranks={"x": 1}, shape=_vectors)
def _unique_with_counts(x: Value, *, out_idx: DType = dtypes.int32) -> tuple[Value, Value, Value]:
    y, idx = _distinct(x, element_of(out_idx))
    return y, idx, prim.scatter("add", prim.zeros(y.shape, idx.element), [idx], prim.constant(1, idx.element))


@op("ListDiff", dtypes=_COMPARABLE, out=["T", "out_idx"], ranks={"x": 1, "y": 1}, shape=_vectors)
def _list_diff(x: Value, y: Value, *, out_idx: DType = dtypes.int32) -> tuple[Value, Value]:
    first = prim.slice_axis(_first_equal(prim.concat([y, x], 0)), 0, y.size, x.size)
    kept = prim.nonzero(first >= y.size)
    return prim.gather(x, [kept]), prim.convert(kept, element_of(out_idx))


class Unique(NamedTuple):
    y: Tensor
    idx: Tensor


class UniqueWithCounts(NamedTuple):
    y: Tensor
    idx: Tensor
    count: Tensor  # type: ignore[assignment]


class ListDiff(NamedTuple):
    out: Tensor
    idx: Tensor


def unique(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> Unique:
    """The distinct elements `y` of a vector, and for each element its position `idx` in `y`."""
    return Unique(*_unique(x, out_idx, name))


def unique_with_counts(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> UniqueWithCounts:
    """As `unique`, and how often each distinct element appears."""
    return UniqueWithCounts(*_unique_with_counts(x, out_idx, name))


def setdiff1d(x: Any, y: Any, index_dtype: Any = dtypes.int32, name: str | None = None) -> ListDiff:
    """The elements of `x` that are not in `y`, and their positions in `x`."""
    return ListDiff(*_list_diff(x, y, index_dtype, name))
