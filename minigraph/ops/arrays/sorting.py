"""Sorting, and searching by order."""

from __future__ import annotations

from typing import Any, NamedTuple

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.dtypes import DType
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Value, prim
from minigraph.ops import arrays, maths
from minigraph.ops.arrays.common import checked_axis, constant_int, require_rank_at_least, take_along_last
from minigraph.ops.arrays.measuring import checked_index_type
from minigraph.ops.arrays.reshaping import as_matrix, swap_with_last
from minigraph.ops.core import NUMERIC, element_of, index_type, op
from minigraph.ops.core.signature import InputType

_LONGEST_SEARCHED = 2**32 - 1
"""A search of a row of symbolic length takes as many steps as this one needs."""


def _largest(x: Value, k: Value) -> tuple[Value, Value]:
    require_rank_at_least(x, 1, "input")
    (asked,) = prim.sizes_of(k, "k")
    prim.require_nonnegative(asked, "Need k >= 0, got {}", asked)
    (count,) = prim.shape_of(k, "k")
    last, size = x.rank - 1, x.shape[-1]
    message = "input must have at least k columns: it must have last dimension >= k = {} but is {}"
    prim.require_nonnegative(size - count, message, count, size)
    if count == 1:
        positions = prim.expand_dims(prim.arg_reduce("max", x, last), last)
    else:
        positions = prim.slice_axis(prim.argsort(-x if x.element.is_float else ~x), last, 0, count)
    return take_along_last(x, positions), prim.convert(positions, Element.I32)


@op("TopKV2", dtypes=NUMERIC, types={"k": dtypes.int32}, ranks={"k": 0}, out=["T", dtypes.int32])
def _top_k_v2(input: Value, k: Value, *, sorted: bool = True) -> tuple[Value, Value]:
    return _largest(input, k)


@op("TopK", dtypes=NUMERIC, out=["T", dtypes.int32])
def _top_k(input: Value, *, k: int, sorted: bool = True) -> tuple[Value, Value]:
    return _largest(input, prim.constant(k))


@_top_k.gradient
@_top_k_v2.gradient
def _top_k_gradient(op: Operation, grad: Tensor, _: Any) -> list[Tensor | None]:
    x, positions = op.inputs[0], op.outputs[1]
    shape = arrays.shape(x)
    rows = maths.range(maths.reduce_prod(shape[:-1]))
    targets = positions + arrays.reshape(rows * shape[-1], arrays.concat([shape[:-1], [1]], 0))
    flat = maths.unsorted_segment_sum(grad, targets, arrays.size(x))
    return [arrays.reshape(flat, shape), *(None for _ in op.inputs[1:])]


class TopKV2(NamedTuple):
    values: Tensor
    indices: Tensor


def top_k(input: Any, k: Any = 1, sorted: bool = True, name: str | None = None) -> TopKV2:
    """The `k` largest elements of each row and their positions: always largest first, and of equals the earliest."""
    return TopKV2(*_top_k_v2(input, k, sorted, name))


def _is_in_top(predictions: Value, targets: Value, k: Value) -> Value:
    message = "First dimension of predictions {} must match length of targets {}"
    (rows,), classes = prim.common_shape([predictions.shape[:1], targets.shape]), predictions.shape[1]
    predictions = prim.conform(predictions, [rows, classes], message, predictions.shape[0], targets.size)
    targets = prim.convert(prim.conform(targets, [rows], message, rows, targets.size), Element.I64)
    is_target = prim.eq(prim.iota(predictions.shape, 1), prim.expand_dims(targets, 1))
    own = prim.reduce("add", prim.select(is_target, predictions, 0), [1], keepdims=True)
    better = prim.reduce("add", prim.convert(predictions > own, k.element), [1])
    is_finite = prim.reduce("and", abs(predictions) < float("inf"), [1])
    return (better < k) & is_finite & (targets >= 0) & (targets < classes)


_IN_TOP_TYPES: dict[str, InputType] = {"predictions": dtypes.float32, "targets": index_type("T"), "k": index_type("T")}


@op("InTopKV2", types=_IN_TOP_TYPES, ranks={"predictions": 2, "targets": 1, "k": 0}, out=dtypes.bool)
def _in_top_k_v2(predictions: Value, targets: Value, k: Value) -> Value:
    return _is_in_top(predictions, targets, k)


@op("InTopK", types=_IN_TOP_TYPES, ranks={"predictions": 2, "targets": 1}, out=dtypes.bool)
def _in_top_k(predictions: Value, targets: Value, *, k: int) -> Value:
    return _is_in_top(predictions, targets, prim.constant(k, Element.I64))


def in_top_k(predictions: Any, targets: Any, k: Any, name: str | None = None) -> Tensor:
    """For each row, whether fewer than `k` predictions beat its target's. False if one of them is not finite."""
    with name_scope(name, "in_top_k", [predictions, targets, k]):
        return _in_top_k_v2(predictions, targets, k, name)


def _mirrored(x: Tensor) -> Tensor:
    """Reverses the order of all values, without overflow, and is its own inverse."""
    if x.dtype.is_floating:
        return -x
    return maths.subtract(x.dtype.max if x.dtype.is_unsigned else -1, x)


def _sorted(values: Any, axis: Any, direction: str, wants_positions: bool) -> Tensor:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"{direction} should be one of ASCENDING, DESCENDING")
    x, known_axis = convert(values, name="values"), constant_int(convert(axis, name="axis"))
    if known_axis is None:
        raise ValueError("axis must be a constant scalar")
    is_last = known_axis == -1 if x.shape.rank is None else checked_axis(known_axis, x.shape.rank) == x.shape.rank - 1
    rows = x if is_last else swap_with_last(x, known_axis)
    is_ascending = direction == "ASCENDING"
    best, positions = top_k(_mirrored(rows) if is_ascending else rows, arrays.shape(rows)[-1])
    result = positions if wants_positions else _mirrored(best) if is_ascending else best
    return result if is_last else swap_with_last(result, known_axis)


def sort(values: Any, axis: Any = -1, direction: str = "ASCENDING", name: str | None = None) -> Tensor:
    """The values in order along `axis`."""
    with name_scope(name, "sort", [values]):
        return _sorted(values, axis, direction, wants_positions=False)


def argsort(
    values: Any, axis: Any = -1, direction: str = "ASCENDING", stable: bool = False, name: str | None = None
) -> Tensor:
    """The positions along `axis` that put the values in order. The sort is always stable."""
    with name_scope(name, "argsort", [values]):
        return _sorted(values, axis, direction, wants_positions=True)


def _bisect(rows: Value, values: Value, passes_equals: bool) -> Value:
    count, length = rows.shape
    message = "Leading dim_size of both tensors must match: {} and {}"
    values = prim.conform(values, [count, values.shape[1]], message, rows.shape, values.shape)
    longest = length if isinstance(length, int) else _LONGEST_SEARCHED
    prim.require_nonnegative(longest - length, "Cannot search rows of {} elements", length)
    if not isinstance(length, int):
        # Even an empty row must have an element to read.
        rows = prim.pad(rows, (0, 0), (0, 1), prim.zeros((), rows.element))
    passed = prim.zeros(values.shape, Element.I64)
    for bit in reversed(range(longest.bit_length())):
        further = passed + (1 << bit)
        element = take_along_last(rows, further - 1)
        is_before = ~(values < element) if passes_equals else element < values
        passed = prim.select(is_before & (further <= length), further, passed)
    return passed


def _bound_shape(op: Operation) -> TensorShape:
    checked_index_type(op.attrs["out_type"])
    return op.inputs[1].shape.with_rank(2)


_MATRICES = {"sorted_inputs": 2, "values": 2}


@op("LowerBound", dtypes=NUMERIC, out="out_type", ranks=_MATRICES, shape=_bound_shape, differentiable=False)
def _lower_bound(sorted_inputs: Value, values: Value, *, out_type: DType = dtypes.int32) -> Value:
    return prim.convert(_bisect(sorted_inputs, values, passes_equals=False), element_of(out_type))


@op("UpperBound", dtypes=NUMERIC, out="out_type", ranks=_MATRICES, shape=_bound_shape, differentiable=False)
def _upper_bound(sorted_inputs: Value, values: Value, *, out_type: DType = dtypes.int32) -> Value:
    return prim.convert(_bisect(sorted_inputs, values, passes_equals=True), element_of(out_type))


def searchsorted(
    sorted_sequence: Any, values: Any, side: str = "left", out_type: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """Where each value would go in the matching sorted row: before its equals, or with `right` after them."""
    if side not in ("left", "right"):
        raise ValueError(f"side must be either 'right' or 'left'.  Saw: {side}.")
    search = _lower_bound if side == "left" else _upper_bound
    return arrays.reshape(search(as_matrix(sorted_sequence), as_matrix(values), out_type, name), arrays.shape(values))
