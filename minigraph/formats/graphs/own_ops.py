"""How each type of op that only minigraph has is spelled in TensorFlow's."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigraph.formats.graphs.flattening import Expansion, Flattener, plain_node
from minigraph.formats.graphs.nodes import UNEXPORTED_MARK
from minigraph.framework import TensorShape, dtypes
from minigraph.passes.graph import GraphOp, Output


def _finish(flat: Flattener, op: GraphOp, op_type: str, inputs: list[Output], **attrs: Any) -> None:
    flat.add(op, op_type, inputs, op.region, op.name, flat.waits(op), **attrs)


def _unexported(flat: Flattener, op: GraphOp) -> None:
    """A placeholder keeps the file valid, and fails only the steps that need it."""
    _finish(flat, op, "Placeholder", [], dtype=op.outputs[0][0], **{UNEXPORTED_MARK: op.type})


def _initialized_value(flat: Flattener, op: GraphOp) -> None:
    (variable, initial), dtype, control = flat.inputs(op), op.attrs["T"], flat.waits(op)
    if flat.dtype(op.inputs[0]) is dtypes.resource:
        has_value = flat.add(op, "VarIsInitializedOp", [variable], op.region, None, control)
        handle = flat.add(op, "Switch", [variable, has_value], None, T=dtypes.resource)
        current = flat.add(op, "ReadVariableOp", [Output(handle.op, 1)], None, dtype=dtype)
    else:
        has_value = flat.add(op, "IsVariableInitialized", [variable], op.region, None, control, dtype=dtype)
        current = Output(flat.add(op, "RefSwitch", [variable, has_value], None, T=dtype).op, 1)
    otherwise = flat.add(op, "Switch", [initial, has_value], None, T=dtype)
    flat.add(op, "Merge", [otherwise, current], None, op.name, T=dtype, N=2)


def _require(flat: Flattener, op: GraphOp) -> None:
    message = flat.constant(op, np.array(op.attrs["message"].encode(), object), op.region)
    _finish(flat, op, "Assert", [*flat.inputs(op), message], T=[dtypes.string], summarize=3)


def _tensor_array(flat: Flattener, op: GraphOp) -> None:
    if Output(op.name, 0) in flat.used and Output(op.name, 1) not in flat.used:
        # This stands in for the handle of an array made in a branch, so TensorFlow would read the wrong array.
        _finish(flat, op, "Placeholder", [], dtype=dtypes.resource, **{UNEXPORTED_MARK: op.type})
    else:
        _finish(flat, op, op.type, flat.inputs(op), **plain_node(op).attrs | {"clear_after_read": False})


def _saved_on(flat: Flattener, stack: Output) -> tuple[GraphOp, Output] | None:
    """The loop that fills a stack of residuals, and the tensor that it saves. None for any other tensor."""
    op = flat.ops[stack.op]
    if op.type == "_Residual":
        outer = _saved_on(flat, op.inputs[0])
        return outer and _saved_on(flat, outer[1])
    if op.type == "While" and stack.position not in op.regions[1].parameters:
        return op, op.regions[1].results[stack.position]
    results = [region.results[stack.position] for region in op.regions if stack.position in region.results]
    return _saved_on(flat, results[0]) if op.type == "If" and len(results) == 1 else None


def _residual(flat: Flattener, op: GraphOp) -> None:
    found = _saved_on(flat, op.inputs[0])
    if found is None:
        _unexported(flat, op)
    elif _saved_on(flat, found[1]):
        flat.constant(op, np.float32(0), op.region, op.name)  # One stack serves all the runs of an inner loop.
    else:
        body = found[0].regions[1].name
        flat.saved(op, flat.value(found[1], body), op.attrs["dtype"], body, op.region, name=op.name)


def _join_residuals(flat: Flattener, op: GraphOp) -> None:
    """Makes the loop join the parts as it goes."""
    found = _saved_on(flat, op.inputs[0])
    if found is None or found[0].name != op.inputs[0].op:
        return _unexported(flat, op)
    (loop, part), dtype = found, op.attrs["T"]
    body = loop.regions[1].name

    def longer(joined: Output) -> Output:
        inputs = [joined, flat.value(part, body), flat.constant(op, np.int32(0), body)]
        return flat.add(op, "ConcatV2", inputs, body, T=dtype, N=2, Tidx=dtypes.int32)

    empty = flat.value(op.inputs[2], loop.region)
    joined = flat.carry(loop, f"joined_{op.serial}", empty, op.outputs[0], (None, None, None))(longer)
    lengths = flat.add(op, "Shape", [joined], op.region, T=dtype, out_type=dtypes.int64)
    return _finish(flat, op, "IdentityN", [joined, lengths], T=[dtype, dtypes.int64])


def _row_numbers(flat: Flattener, op: GraphOp, rows: Output) -> Output:
    zero, one = (flat.constant(op, np.int32(each), op.region) for each in (0, 1))
    shape = flat.add(op, "Shape", [rows], op.region, T=op.attrs["T"], out_type=dtypes.int32)
    types = dict.fromkeys(("Tparams", "Tindices", "Taxis"), dtypes.int32)
    count = flat.add(op, "GatherV2", [shape, zero, zero], op.region, None, (), **types)
    return flat.add(op, "Range", [zero, count, one], op.region, Tidx=dtypes.int32)


def _gradients_call(op: GraphOp) -> str:
    """Each call of `gradients` has its own hidden arrays, and its own name scope."""
    scopes = op.name.split("/")
    last = max((i for i, scope in enumerate(scopes) if scope.startswith("gradients")), default=0)
    return "/".join([*scopes[: last + 1], "gradients"])


def _array_gradient(flat: Flattener, op: GraphOp) -> None:
    """Reads or writes the hidden array in which TensorFlow adds up the gradient of a tensor array."""
    if "_array" not in op.attrs or any(name not in flat.ops for name, _ in op.attrs["_array"]):
        return _unexported(flat, op)
    handle, flow = (flat.value(Output(*each), op.region) for each in op.attrs["_array"])
    # Opening the hidden array stops the other from growing, so a read must wait for the gradient that it reads.
    opening = flow if op.type.startswith("_FlowFrom") else flat.value(op.inputs[0], op.region)
    hidden = flat.add(
        op, "TensorArrayGradV3", [handle, opening], op.region, None, [flow.op], source=_gradients_call(op)
    )
    ready, dtype, any_shape = Output(hidden.op, 1), op.attrs["T"], TensorShape(None)
    first, second, *rest = (flat.value(source, op.region) for source in op.inputs[: 2 if "Item" in op.type else 3])
    match op.type:
        case "_FlowFromItem":
            _finish(flat, op, "TensorArrayWriteV3", [hidden, first, second, ready], T=dtype)
        case "_FlowFromRows":
            indices = _row_numbers(flat, op, second) if op.attrs["in_order"] else first
            _finish(flat, op, "TensorArrayScatterV3", [hidden, indices, second, ready], T=dtype)
        case "_FlowFromPieces":
            _finish(flat, op, "TensorArraySplitV3", [hidden, first, second, ready], T=dtype)
        case "_FlowItem":
            _finish(flat, op, "TensorArrayReadV3", [hidden, second, first], dtype=dtype)
        case "_FlowRows":
            indices = _row_numbers(flat, op, rest[0]) if op.attrs["in_order"] else second
            _finish(flat, op, "TensorArrayGatherV3", [hidden, indices, first], dtype=dtype, element_shape=any_shape)
        case _:
            joined = flat.add(op, "TensorArrayConcatV3", [hidden, first], op.region, dtype=dtype)
            _finish(flat, op, "Identity", [joined], T=dtype)
    return None


EXPANSIONS: dict[str, Expansion] = {
    "InitializedValue": _initialized_value,
    "TensorArrayV3": _tensor_array,
    "_Require": _require,
    "_Residual": _residual,
    "_JoinResiduals": _join_residuals,
    **{f"_Flow{way}{what}": _array_gradient for way in ("", "From") for what in ("Item", "Rows", "Pieces")},
}
