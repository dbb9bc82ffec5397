"""Raises the gradients of tensor arrays. TensorFlow's write to a hidden array, and ours travel along the flows."""

from __future__ import annotations

from typing import Any

from minigraph.formats.graphs.nodes import UNEXPORTED_MARK, Node
from minigraph.formats.graphs.raising.builder import Builder, Rule
from minigraph.formats.graphs.raising.operations import Recipe
from minigraph.formats.graphs.raising.places import GradientArray, Source, joint, tensor_of
from minigraph.framework import Operation, Tensor, dtypes
from minigraph.ops import arrays
from minigraph.ops.control import array_gradients, array_ops
from minigraph.ops.core import OpDef, constant_value
from minigraph.ops.state.storage import aliased

_WRITE_BEHIND = {
    "TensorArrayReadV3": "TensorArrayWriteV3",
    "TensorArrayGatherV3": "TensorArrayScatterV3",
    "TensorArrayConcatV3": "TensorArraySplitV3",
}


def _counts_up(indices: Tensor) -> bool:
    op = indices.op
    return op.type == "Range" and constant_value(op.inputs[0]) == 0 and constant_value(op.inputs[2]) == 1


def _counts_all(indices: Tensor, flow: Tensor) -> bool:
    size = indices.op.inputs[1].op if _counts_up(indices) else None
    return size is not None and size.type == "TensorArraySizeV3" and aliased(size.inputs[1]) is aliased(flow)


def _gradient_array(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    if not node.attrs["source"].rpartition("/")[2].startswith("gradients"):
        return False
    handle, flow = map(tensor_of, inputs)
    whole = joint([*inputs, after], GradientArray(aliased(handle), flow))._replace(waits=())
    return builder.define(node, [whole, whole._replace(value=flow)], whole)


def _add(builder: Builder, node: Node, op: OpDef[Any], inputs: list[Source], after: Source, **attrs: Any) -> Operation:
    typed = [x for x, spec in zip(inputs, op.signature.inputs, strict=True) if spec.name in ("value", "like")]
    attrs["T"] = tensor_of(typed[0]).dtype.base_dtype
    return builder.add_op(
        node, inputs, after, lambda _: Recipe(op.type, op.output_dtypes(attrs), attrs, op.infer_shapes)
    )


def _write(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    array, *operands, _ = inputs
    if not isinstance(array.value, GradientArray):
        op = builder.add_op(node, inputs, after)
        builder.shared.array_writes[aliased(tensor_of(array))].append(op)
        if op.type == "TensorArrayScatterV3":
            op.attrs["_in_order"] = _counts_up(op.inputs[1])
        return True
    after = joint([array, after])
    if node.type == "TensorArrayScatterV3":
        indices = tensor_of(operands[0])
        order = {"in_order": _counts_up(indices), "is_complete": _counts_all(indices, array.value.flow)}
        op = _add(builder, node, array_gradients.from_rows, operands, after, **order)
    elif node.type == "TensorArrayWriteV3":
        with builder.graph.inside(array.value.flow.op.region):
            count = array_ops.size(array.value.handle, array.value.flow)
        op = _add(builder, node, array_gradients.from_item, [*operands, Source(count)], after)
    else:
        op = _add(builder, node, array_gradients.from_pieces, operands, after)
    array_gradients.of_array(op.outputs[0], array.value.handle, array.value.flow)
    return True


def _read(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    array, *indices, flow = inputs
    if not isinstance(array.value, GradientArray):
        op = builder.add_op(node, inputs, after)
        if op.type == "TensorArrayGatherV3":
            op.attrs["_in_order"] = _counts_all(*op.inputs[1:])
        return True
    writes = [op for op in builder.shared.array_writes[array.value.handle] if op.type == _WRITE_BEHIND[node.type]]
    if len(writes) > 1 and indices:
        writes = [op for op in writes if _is_same_index(op.inputs[1], tensor_of(indices[0]))]
    if len(writes) != 1:
        return False
    write, after = writes[0], joint([array, after])
    value = write.inputs[2 if indices else 1]
    with builder.graph.inside(write.region):
        shape = arrays.shape(value)
    region = builder.places.region_for(builder.region, joint([*inputs, after]).guard, [*inputs, after])
    with builder.graph.inside(region):
        like = arrays.zeros(builder.places.bring(shape, region), value.dtype.base_dtype)
    like.set_shape(value.shape)
    operands = [flow, *(indices or [Source(write.inputs[2])]), Source(like)]
    if node.type == "TensorArrayGatherV3":
        op = _add(builder, node, array_gradients.rows, operands, after, in_order=write.attrs["_in_order"])
    else:
        op = _add(builder, node, array_gradients.item if indices else array_gradients.pieces, operands, after)
    array_gradients.of_array(op.outputs[0], array.value.handle, write.outputs[0])
    return True


def _unexported_handle(builder: Builder, node: Node, inputs: list[Source], after: Source) -> bool:
    """Any handle will do here, where the flow alone decides which array is meant."""
    if node.attrs.get(UNEXPORTED_MARK) != array_ops.create.type:
        return False
    with builder.graph.inside(builder.places.root):
        handle, _ = array_ops.create(0, dtypes.float32)
    return builder.alias(node, after._replace(value=handle))


def _is_same_index(first: Tensor, second: Tensor) -> bool:
    if first is second or first.dtype is not dtypes.int32:
        return first is second
    ours, theirs = constant_value(first), constant_value(second)
    return ours is not None and theirs is not None and ours.tolist() == theirs.tolist()


RULES: dict[str, Rule] = {
    "Placeholder": _unexported_handle,
    "TensorArrayGradV3": _gradient_array,
    **dict.fromkeys(_WRITE_BEHIND, _read),
    **dict.fromkeys(_WRITE_BEHIND.values(), _write),
}
