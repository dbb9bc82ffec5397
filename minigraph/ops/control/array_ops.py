"""The ops behind `TensorArray`. Each takes the array's contents from `flow_in`, and ignores its handle."""

from __future__ import annotations

from collections.abc import Sequence

from minigraph.framework import dtypes
from minigraph.framework.dtypes import DType
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape, unknown_shape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Size, Value, prim, sizes
from minigraph.ops.autodiff.sums import zeros_like
from minigraph.ops.control import array_gradients
from minigraph.ops.control.lowered import batches, items, sums
from minigraph.ops.control.lowered.forms import HANDLE, Array, Rules, TensorForm, blank_array
from minigraph.ops.core import Lowered, TypeAttr, element_of, op, scalar, unknown
from minigraph.ops.core.signature import InputType

_ANY_SHAPE = unknown_shape()
_TYPES: dict[str, InputType] = {
    "handle": dtypes.resource,
    "flow_in": dtypes.float32,
    "size": dtypes.int32,
    "index": dtypes.int32,
    "indices": dtypes.int32,
    "lengths": dtypes.int64,
    "value": TypeAttr("T"),
}
_TWICE = "Could not write to TensorArray index {} because it has already been written to."
_WRITING = "is trying to write"
_STRAY_INDEX = "an index into a TensorArray whose elements differ in rank"


def _array(flow: Lowered, element: Element | None = None, use: str = "requested") -> Array:
    if not isinstance(flow, Array):
        prim.fail("The flow of a TensorArray must come from that array; it cannot be fed or computed.")
    if element is not None and (own := flow.rules.element) is not None and own is not element:
        held, given = (dtypes.message_name(dtypes.as_dtype(each.numpy)) for each in (own, element))
        prim.fail("TensorArray dtype is {} but Op {} dtype {}.", held, use, given)
    return flow


def _noted(op: Operation, gradient: Tensor) -> Tensor:
    flow = op.outputs[0] if "T" in op.attrs else op.inputs[-1]
    return array_gradients.of_array(gradient, op.inputs[0], flow)


def _stated_item(element: Element, shape: TensorShape) -> TensorForm | None:
    return TensorForm(element, tuple(shape.as_list())) if shape.is_fully_defined() else None


@op(
    "TensorArrayV3",
    out=[dtypes.resource, dtypes.float32],
    ranks={"size": 0},
    shape=scalar,
    differentiable=False,
    types=_TYPES,
    foldable=False,
)
def create(
    size: Value,
    *,
    dtype: DType,
    element_shape: TensorShape = _ANY_SHAPE,
    dynamic_size: bool = False,
    clear_after_read: bool = True,
    identical_element_shapes: bool = False,
    tensor_array_name: str = "",
) -> Sequence[Lowered]:
    (length,) = prim.shape_of(size, "the size of a TensorArray")
    rules = Rules(element_of(dtype), is_write_once=True, can_grow=dynamic_size, has_one_shape=identical_element_shapes)
    return HANDLE, blank_array(rules, length, _stated_item(element_of(dtype), element_shape))


@op(
    "TensorArrayGradV3",
    out=[dtypes.resource, dtypes.float32],
    shape=scalar,
    differentiable=False,
    types=_TYPES,
    foldable=False,
)
def create_gradient(handle: Lowered, flow_in: Lowered, *, source: str) -> Sequence[Lowered]:
    array = _array(flow_in)
    zeros = blank_array(Rules(array.rules.element, can_grow=False), array.length, array.item)
    return HANDLE, zeros.replace(strays=tuple((i, prim.zeros(x.shape, x.element)) for i, x in array.strays))


@op("TensorArraySizeV3", out=dtypes.int32, shape=scalar, differentiable=False, types=_TYPES, foldable=False)
def size(handle: Lowered, flow_in: Lowered) -> Value:
    return prim.as_value(_array(flow_in).length, Element.I32)


@op("TensorArrayCloseV3", out=None, shape=scalar, differentiable=False, types=_TYPES, foldable=False)
def close(handle: Lowered) -> None:
    """Does nothing: an array lives no longer than its step."""


def _position(index: Value, bound: Size | None, message: str, length: Size) -> Size:
    (signed,) = prim.sizes_of(index, "the index")
    prim.require_nonnegative(
        signed if bound is None else sizes.minimum(signed, bound - 1 - signed), message, signed, length
    )
    return prim.size_of(index)


def _stray(array: Array, index: Value) -> Value | None:
    return dict(array.strays).get(prim.static_int(index, _STRAY_INDEX)) if array.strays else None


def _conformed(array: Array, value: Value, leading: int) -> Value:
    """`value`, whose axes from `leading` on must be those of the array's items if they all have one shape."""
    if not isinstance(array.item, TensorForm):
        return value
    have, dims = value.shape[leading:], array.item.dims
    if len(have) != len(dims) and not array.rules.has_one_shape:
        prim.fail("The elements of a TensorArray must have one rank.", error="UnimplementedError")
    want = [size if stated is None else stated for size, stated in zip([*have, *[0] * len(dims)], dims)]
    message = (
        "Could not write to TensorArray because the value shape is {} which is incompatible with the TensorArray's "
        "inferred element shape: {} (consider setting infer_shape=False)."
    )
    return (
        prim.conform(value, [*value.shape[:leading], *want], message, have, want)
        if array.rules.has_one_shape
        else value
    )


@op("TensorArrayWriteV3", out=dtypes.float32, ranks={"index": 0}, shape=scalar, types=_TYPES, foldable=False)
def write(handle: Lowered, index: Value, value: Value, flow_in: Lowered) -> Lowered:
    array = _array(flow_in, value.element, _WRITING)
    message = "Tried to write to index {} but array is not resizeable and size is: {}"
    position = _position(index, None if array.rules.can_grow else array.length, message, array.length)
    if array.rules.can_grow:
        array = items.extended(array, position + 1)
    if array.marks is None and (stray := _stray(array, index)):
        return array.replace(strays=tuple((i, x + value if x is stray else x) for i, x in array.strays))
    if array.marks is None:
        old = value if array.item is None else sums.add(items.get(array, position), value)
        return items.put(array, position, old)
    prim.check(~prim.take(array.marks, 0, position), _TWICE, position)
    marks = items.set_rows(array.marks, position, prim.full([1], True, Element.BOOL))
    if isinstance(array.item, TensorForm) and value.rank != len(array.item.dims) and not array.rules.has_one_shape:
        return array.replace(marks=marks, strays=(*array.strays, (prim.static_int(index, _STRAY_INDEX), value)))
    return items.put(array.replace(marks=marks), position, _conformed(array, value, 0))


@write.gradient
def _write_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | None, ...]:
    # An index is written once, so nothing upstream reads the part of the gradient that belongs to this value.
    _, index, value, _ = op.inputs
    return None, None, _noted(op, array_gradients.item(grad, index, zeros_like(value))), grad


@op("TensorArrayReadV3", out="dtype", ranks={"index": 0}, shape=unknown, types=_TYPES, foldable=False)
def read_item(handle: Lowered, index: Value, flow_in: Lowered, *, dtype: DType) -> Lowered:
    array = _array(flow_in, element_of(dtype))
    position = _position(index, array.length, "Tried to read from index {} but array size is: {}", array.length)
    message = (
        "Could not read from TensorArray index {}: it was not written, and the element shape is not fully defined."
    )
    if array.item is None:
        prim.fail(message, position)
    if stray := _stray(array, index):
        return stray
    if array.marks and not array.dense:
        prim.check(prim.take(array.marks, 0, position), message, position)
    return items.get(array, position)


@read_item.gradient
def _read_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | None, ...]:
    handle, index, flow = op.inputs
    # Measured where it was read, so that no loop has to save the whole array for its gradient.
    with op.graph.inside(op.region):
        count = size(handle, flow)
    return None, None, _noted(op, array_gradients.from_item(index, grad, count))


def _with_items(array: Array, element: Element, shape: TensorShape) -> Array:
    """An array that nothing was written to has zeros for items, if their shape is stated."""
    if array.strays:
        prim.fail(
            "TensorArray has inconsistent shapes: index {} has shape {}, of another rank than an earlier element.",
            array.strays[0][0],
            array.strays[0][1].shape,
        )
    if array.item is not None:
        return array
    if not shape.is_fully_defined():
        message = (
            "No element of this TensorArray of size {} was written, and its element shape {} is not fully defined."
        )
        error = "UnimplementedError" if array.length == 0 else "InvalidArgumentError"
        prim.fail(message, array.length, str(shape), error=error)
    return items.with_item_form(array, _stated_item(element, shape))


def _gathered_shape(op: Operation) -> TensorShape:
    return op.inputs[1].shape.with_rank(1).concatenate(op.attrs["element_shape"])


@op("TensorArrayGatherV3", out="dtype", ranks={"indices": 1}, shape=_gathered_shape, types=_TYPES, foldable=False)
def gather(
    handle: Lowered,
    indices: Value,
    flow_in: Lowered,
    *,
    dtype: DType,
    element_shape: TensorShape = _ANY_SHAPE,
    _in_order: bool = False,
) -> Value:
    """`_in_order` promises that `indices` are all the array's, from first to last."""
    array = _with_items(_array(flow_in, element_of(dtype)), element_of(dtype), element_shape)
    if not _in_order:
        prim.check_indices(indices, array.length)
        array = batches.selected(array, indices)
    return batches.stacked(array, batches.shared_shape(array))


@gather.gradient
def _gather_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | None, ...]:
    in_order = op.attrs["_in_order"]
    return None, None, _noted(op, array_gradients.from_rows([] if in_order else op.inputs[1], grad, in_order, in_order))


def _marked(array: Array, indices: Value | None, count: Size) -> Array:
    if array.marks is None:
        prim.fail(
            "The gradient of a TensorArray can only be written one element at a time.", error="UnimplementedError"
        )
    if indices is None and array.item is None:
        return array.replace(marks=prim.iota([array.length]) < count)
    if indices is None:
        writes = prim.convert(prim.iota([array.length]) < count, Element.I32)
    else:
        writes = prim.scatter("add", prim.zeros([array.length], Element.I32), [indices], prim.constant(1, Element.I32))
    writes += prim.convert(array.marks, Element.I32)
    if array.length != 0:
        prim.check(writes <= 1, _TWICE, prim.reduce("max", prim.select(writes > 1, prim.iota(writes.shape), 0), [0]))
    return array.replace(marks=writes > 0)


@op("TensorArrayScatterV3", out=dtypes.float32, ranks={"indices": 1}, shape=scalar, types=_TYPES, foldable=False)
def scatter(handle: Lowered, indices: Value, value: Value, flow_in: Lowered, *, _in_order: bool = False) -> Lowered:
    """`_in_order` promises that `indices` count up from zero."""
    array = _array(flow_in, value.element, _WRITING)
    if not value.rank:
        prim.fail("Input value for scatter must be at least a vector but received shape: []")
    count = value.shape[0]
    places = None
    if not _in_order:
        message = "Expected len(indices) == values.shape[0], but saw: {} vs. {}"
        places = prim.conform(indices, [count], message, indices.shape[0], count)
    if array.rules.can_grow:
        array = items.extended(array, count if places is None else batches.extent(places))
    if places is None:
        message = "Max scatter index must be < array size ({} vs. {})"
        prim.require_nonnegative(array.length - count, message, count - 1, array.length)
    else:
        prim.check_indices(places, array.length)
    written = batches.scattered(_marked(array, places, count), places, _conformed(array, value, 1))
    return written.replace(strays=array.strays)


@scatter.gradient
def _scatter_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | None, ...]:
    _, indices, value, _ = op.inputs
    in_order = op.attrs["_in_order"]
    rows = array_gradients.rows(grad, [] if in_order else indices, zeros_like(value), in_order)
    return None, None, _noted(op, rows), grad


def _concatenated_shapes(op: Operation) -> list[TensorShape]:
    return [TensorShape([None]).concatenate(op.attrs["element_shape_except0"]), TensorShape([None])]


@op("TensorArrayConcatV3", out=["dtype", dtypes.int64], shape=_concatenated_shapes, types=_TYPES, foldable=False)
def concat(
    handle: Lowered, flow_in: Lowered, *, dtype: DType, element_shape_except0: TensorShape = _ANY_SHAPE
) -> Sequence[Value]:
    array = _array(flow_in, element_of(dtype))
    if array.marks and not array.dense:
        prim.check(array.marks, "Could not concatenate a TensorArray, since one of its elements was not written.")
    return batches.concatenated(
        _with_items(array, element_of(dtype), TensorShape([0]).concatenate(element_shape_except0))
    )


@concat.gradient
def _concat_gradient(op: Operation, grad: Tensor, _: None) -> tuple[Tensor | None, ...]:
    return None, _noted(op, array_gradients.from_pieces(grad, op.outputs[1]))


@op("TensorArraySplitV3", out=dtypes.float32, shape=scalar, types=_TYPES, foldable=False)
def split(handle: Lowered, value: Value, lengths: Value, flow_in: Lowered) -> Lowered:
    array, count = _array(flow_in, value.element, _WRITING), lengths.size
    if lengths.rank != 1:
        prim.fail("Expected lengths to be a vector, received shape: {}", lengths.shape)
    if not value.rank:
        prim.fail("Expected value to be at least a vector, but received shape: []")
    total = prim.reduce("add", prim.min(lengths, sizes.LIMIT), [0])
    prim.check(lengths >= 0, "The lengths of a TensorArray's elements cannot be negative.")
    message = (
        "Expected sum of lengths to be equal to values.shape[0], but sum of lengths is {} and value's shape is: {}"
    )
    prim.check(prim.eq(total, value.shape[0]), message, total, value.shape)
    if array.rules.can_grow:
        array = items.extended(array, count)
    reason = "it cannot shrink" if array.rules.can_grow else "the TensorArray is not marked as dynamically resizeable"
    message = "TensorArray's size is not equal to the size of lengths ({} vs. {}), and " + reason
    prim.require_equal(array.length, count, message, array.length, count)
    _marked(array, None, count)
    return batches.from_pieces(array.rules, value, lengths).replace(marks=prim.full([count], True, Element.BOOL))


@split.gradient
def _split_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | None, ...]:
    _, value, lengths, _ = op.inputs
    return None, _noted(op, array_gradients.pieces(grad, lengths, zeros_like(value))), None, grad
