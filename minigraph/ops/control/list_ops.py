"""The lists that TensorFlow 2 writes to graph files for a `TensorArray`.

A list is lowered as an array that is zero wherever nothing was set, and its gradient is a flow like that of any array.
"""

from __future__ import annotations

from minigraph.framework import DType, Operation, Tensor, TensorShape, dtypes
from minigraph.ir import Element, Size, Value, prim
from minigraph.ops.autodiff.sums import zeros_like
from minigraph.ops.control import array_gradients
from minigraph.ops.control.lowered import batches, items, sums
from minigraph.ops.control.lowered.forms import Array, Rules, TensorForm, blank_array
from minigraph.ops.core import Lowered, TypeAttr, constant_shape, element_of, index_type, op, scalar, unknown
from minigraph.ops.core.signature import InputType

_TYPES: dict[str, InputType] = {
    "input_handle": dtypes.variant,
    "index": dtypes.int32,
    "num_elements": dtypes.int32,
    "element_shape": dtypes.int32,
    "item": TypeAttr("element_dtype"),
    "tensor": TypeAttr("element_dtype"),
}
_MAKER_TYPES = {**_TYPES, "element_shape": index_type("shape_type")}


def _element_shape(op: Operation) -> TensorShape:
    return constant_shape(op.inputs[-1]) if op.inputs[-1].shape.rank == 1 else TensorShape(None)


def _position(array: Array, index: Value) -> Size:
    inside = (index >= 0) & (prim.convert(index, Element.I64) < array.length)
    prim.check(inside, "Trying to access element {} in a list with {} elements.", index, array.length)
    return prim.size_of(index)


@op("TensorListReserve", out=dtypes.variant, shape=scalar, types=_MAKER_TYPES, foldable=False, differentiable=False)
def _reserve(element_shape: Lowered, num_elements: Value, *, element_dtype: DType) -> Lowered:
    (length,) = prim.shape_of(num_elements, "the length of a list")
    return blank_array(Rules(), length)


@op("TensorListFromTensor", out=dtypes.variant, shape=scalar, types=_MAKER_TYPES, foldable=False)
def _from_tensor(tensor: Value, element_shape: Lowered) -> Lowered:
    if not tensor.rank:
        prim.fail("Tensor must be at least a vector, but saw shape: []")
    return sums.from_rows(Rules(), tensor)


@_from_tensor.gradient
def _from_tensor_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    return array_gradients.rows(grad, [], zeros_like(op.inputs[0]), True), None


@op("TensorListLength", out=dtypes.int32, shape=scalar, types=_TYPES, foldable=False, differentiable=False)
def _length(input_handle: Lowered) -> Value:
    return prim.as_value(sums.as_gradient(input_handle).length, Element.I32)


@op("TensorListElementShape", out="shape_type", shape=unknown, types=_TYPES, foldable=False, differentiable=False)
def _shape_of_elements(input_handle: Lowered, *, shape_type: DType) -> Value:
    item, element = sums.as_gradient(input_handle).item, element_of(shape_type)
    if not isinstance(item, TensorForm):
        return prim.constant(-1, element)
    return prim.from_sizes([-1 if size is None else size for size in item.dims], element)


@op("TensorListGetItem", out="element_dtype", ranks={"index": 0}, shape=_element_shape, types=_TYPES, foldable=False)
def _get_item(input_handle: Lowered, index: Value, element_shape: Value, *, element_dtype: DType) -> Lowered:
    array = sums.as_gradient(input_handle)
    if array.item is None:
        return prim.zeros(prim.shape_of(element_shape, "the shape of an element"), element_of(element_dtype))
    return items.get(array, _position(array, index))


@_get_item.gradient
def _get_item_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | None, ...]:
    with op.graph.inside(op.region):
        count = _length(op.inputs[0])
    return array_gradients.from_item(op.inputs[1], grad, count), None, None


@op("TensorListSetItem", out=dtypes.variant, ranks={"index": 0}, shape=scalar, types=_TYPES, foldable=False)
def _set_item(
    input_handle: Lowered, index: Value, item: Value, *, resize_if_index_out_of_bounds: bool = False
) -> Lowered:
    array = sums.as_gradient(input_handle)
    # The zeros of a list are a plain zero, of no known length.
    if resize_if_index_out_of_bounds or not isinstance(input_handle, Array | sums.Entries):
        array = items.extended(array, prim.size_of(index) + 1)
    position = _position(array, index)
    # A stored gradient sets one item of a new list in each iteration, and adds that list to a total.
    return sums.Entries(((position, item),), array.length) if array.item is None else items.put(array, position, item)


@_set_item.gradient
def _set_item_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | None, ...]:
    _, index, item = op.inputs
    own = array_gradients.item(grad, index, zeros_like(item))
    with op.graph.inside(op.region):
        count = _length(op.outputs[0])
    return grad + array_gradients.from_item(index, -own, count), None, own


def _stacked_shape(op: Operation) -> TensorShape:
    count = op.attrs["num_elements"]
    return TensorShape([None if count < 0 else count]).concatenate(_element_shape(op))


@op("TensorListStack", out="element_dtype", shape=_stacked_shape, types=_TYPES, foldable=False)
def _stack(input_handle: Lowered, element_shape: Value, *, element_dtype: DType, num_elements: int = -1) -> Value:
    array = sums.as_gradient(input_handle)
    array = items.extended(array, max(num_elements, 0))
    if array.item is None:
        shape = prim.shape_of(element_shape, "the shape of an element")
        return prim.zeros([array.length, *shape], element_of(element_dtype))
    return batches.stacked(array, batches.shared_shape(array))


@_stack.gradient
def _stack_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    return array_gradients.from_rows([], grad, True, True), None
