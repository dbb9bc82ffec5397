"""Private ops for the residuals of loops and the gradients of arrays. Each pair are one another's gradient.

TensorFlow does this work by mutating hidden arrays and stacks, which has no meaning in a pure program.
An input named `like` gives a result its type and shape, and is never read.
"""

from __future__ import annotations

from collections.abc import Sequence

from minigraph.framework import dtypes
from minigraph.framework.dtypes import DType
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Size, Value, prim
from minigraph.ops.autodiff.sums import zeros_like
from minigraph.ops.control.lowered import batches, items, sums
from minigraph.ops.control.lowered.forms import ABSENT, Array, Repeated, Rules
from minigraph.ops.core import Lowered, op, read, scalar, unknown
from minigraph.ops.core.signature import InputType

_TYPES: dict[str, InputType] = {
    "flow": dtypes.float32,
    "index": dtypes.int32,
    "count": dtypes.int32,
    "indices": dtypes.int32,
    "lengths": dtypes.int64,
}


def of_array(result: Tensor, handle: Tensor, flow: Tensor) -> Tensor:
    """Notes the array whose gradient an op works on, since a graph file must name it."""
    result.op.attrs["_array"] = tuple((tensor.op.name, tensor.value_index) for tensor in (handle, flow))
    return result


def _shape_of_like(op: Operation) -> TensorShape:
    return op.inputs[-1].shape


def _within(index: Value, length: Size) -> Size:
    """A step may need a gradient without the op that it is of, which would have checked the index."""
    position = prim.size_of(index)
    prim.require_nonnegative(length - position - 1, "Index {} is beyond a TensorArray of size {}", position, length)
    return position


@op("_Residual", out="dtype", shape=unknown, types=_TYPES, foldable=False)
def residual(flow: Lowered, index: Value, *, dtype: DType) -> Lowered:
    """What a loop saved in one iteration."""
    if isinstance(flow, Array):
        return items.get(flow, prim.size_of(index)) if flow.length != 0 else ABSENT
    return flow.item if isinstance(flow, Repeated) else ABSENT


@residual.gradient
def _residual_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | None, ...]:
    if op.attrs["dtype"] is dtypes.resource:
        raise LookupError(f"No gradient is defined for a variable chosen inside a loop.\n  in {op.describe()}")
    return from_item(op.inputs[1], grad, op.inputs[1] + 1), None


@op("_FlowFromItem", out=dtypes.float32, shape=scalar, types=_TYPES, foldable=False)
def from_item(index: Value, value: Lowered, count: Value) -> Lowered:
    """The gradient of an array of `count` items, if only one was read."""
    length, found = prim.size_of(count), value if isinstance(value, Array | sums.Entries) else read(value)
    return sums.Entries(((_within(index, length), found),), length)


@from_item.gradient
def _from_item_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | None, ...]:
    return None, item(grad, op.inputs[0], zeros_like(op.inputs[1])), None


@op("_FlowItem", shape=_shape_of_like, types=_TYPES, foldable=False)
def item(flow: Lowered, index: Value, like: Value) -> Lowered:
    if isinstance(flow, sums.Entries):
        # A tensor of another rank belongs to another index.
        flow = sums.Entries(
            tuple((i, x) for i, x in flow.entries if not isinstance(x, Value) or x.rank == like.rank), flow.length
        )
    array = sums.as_gradient(flow)
    if array.item is None or array.length == 0:
        return prim.zeros(like.shape, like.element)
    if array.rules.is_complete:
        found = items.get(array, _within(index, array.length))
    else:
        found = items.get(items.window(array, prim.size_of(index), 1), 0)
    return items.resized(found, like.shape) if isinstance(found, Value) else found


@item.gradient
def _item_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | None, ...]:
    return from_item(op.inputs[1], grad, op.inputs[1] + 1), None, None


@op("_FlowFromRows", out=dtypes.float32, shape=scalar, types=_TYPES, foldable=False)
def from_rows(indices: Value, value: Value, *, in_order: bool, is_complete: bool = False) -> Lowered:
    """With `in_order`, `indices` are ignored. `is_complete` says that the array has no item besides these."""
    return batches.summed_rows(Rules(is_complete=is_complete), None if in_order else indices, value)


@from_rows.gradient
def _from_rows_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | None, ...]:
    return None, rows(grad, op.inputs[0], zeros_like(op.inputs[1]), op.attrs["in_order"])


@op("_FlowRows", shape=_shape_of_like, types=_TYPES, foldable=False)
def rows(flow: Lowered, indices: Value, like: Value, *, in_order: bool) -> Value:
    array = sums.as_gradient(flow)
    if array.item is None or like.shape[0] == 0:
        return prim.zeros(like.shape, like.element)
    if in_order:
        array = items.window(array, 0, like.shape[0])
    else:
        array = batches.selected(items.extended(array, batches.extent(indices)), indices)
    return items.resized(batches.stacked(array, like.shape[1:]), like.shape)


@rows.gradient
def _rows_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | None, ...]:
    return from_rows(op.inputs[1], grad, op.attrs["in_order"]), None, None


@op("_FlowFromPieces", out=dtypes.float32, shape=scalar, types=_TYPES, foldable=False)
def from_pieces(value: Value, lengths: Value) -> Lowered:
    return batches.from_pieces(Rules(), value, lengths)


@from_pieces.gradient
def _from_pieces_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | None, ...]:
    return pieces(grad, op.inputs[1], zeros_like(op.inputs[0])), None


@op("_FlowPieces", shape=_shape_of_like, types=_TYPES, foldable=False)
def pieces(flow: Lowered, lengths: Value, like: Value) -> Value:
    array, count, tail = sums.as_gradient(flow), lengths.shape[0], like.shape[1:]
    if array.item is None or count == 0:
        return prim.zeros(like.shape, like.element)
    array = items.window(array, 0, count)

    def piece(index: Size) -> Value:
        return items.resized(read(items.get(array, index)), [prim.size_of(prim.take(lengths, 0, index)), *tail])

    return prim.slice_axis(batches.join_each(count, like.element, tail, piece), 0, 0, like.shape[0])


@pieces.gradient
def _pieces_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | None, ...]:
    return from_pieces(grad, op.inputs[1]), None, None


def _joined_shapes(op: Operation) -> list[TensorShape]:
    return [TensorShape([None]).concatenate(_shape_of_like(op)[1:]), TensorShape([None])]


@op("_JoinResiduals", out=["T", dtypes.int64], shape=_joined_shapes, types=_TYPES, foldable=False)
def join_residuals(flow: Lowered, count: Value, like: Value) -> Sequence[Value]:
    """What a loop saved in its `count` iterations, joined along the first axis, and the length of each part."""
    if isinstance(flow, Repeated):
        part = read(flow.item)
        flow = sums.from_rows(Rules(), prim.broadcast_to(part, [prim.size_of(count), *part.shape]))
    if not isinstance(flow, Array) or flow.item is None:
        return prim.zeros([0, *like.shape[1:]], like.element), prim.zeros([0], Element.I64)
    joined, lengths = batches.concatenated(flow)
    return items.resized(joined, [joined.shape[0], *like.shape[1:]]), lengths


@join_residuals.gradient
def _join_residuals_gradient(op: Operation, grad: Tensor, _: None) -> tuple[Tensor | None, ...]:
    return from_pieces(grad, op.outputs[1]), None, None
