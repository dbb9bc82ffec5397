"""Lets one variable's initial value depend on other variables, whichever of them a step initializes."""

from __future__ import annotations

from collections.abc import Sequence

from minigraph.framework import dtypes, hooks
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import control_dependencies, name_scope
from minigraph.framework.tensor import Tensor
from minigraph.ops import arrays
from minigraph.ops.core import OPS, Lowered, Slot, TypeAttr, lowering, op
from minigraph.ops.core.lowering import snapshot
from minigraph.ops.state.storage import REF_VARIABLE_TYPES, aliased, stored_shape

_RESOURCE_READS = ("ReadVariableOp", "ResourceGather", "ResourceGatherNd")
# Their regions belong to one op, and cannot be shared with a copy.
_REGION_OWNERS = ("If", "StatelessIf", "While", "StatelessWhile", "Case")


@op("InitializedValue", types={"variable": TypeAttr("Tvariable")}, shape=stored_shape, foldable=False)
def _initialized_value(variable: Slot, initial_value: Lowered, *, initializer: str) -> Lowered:
    is_fresh = initializer in lowering().op_names or not variable.is_initialized
    return snapshot(initial_value if is_fresh else variable)


@_initialized_value.gradient
def _initialized_value_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    return grad, None


def mark_initializer(initializer: Operation) -> Operation:
    """Tells the session, and the initial values of later variables, what this assignment is for."""
    initializer.attrs["_is_initializer"] = True
    return initializer


def initialized_value(initializer: Operation) -> Tensor:
    """What `initializer` assigns, if the step runs it or its variable has no value, and otherwise the variable."""
    return _initialized_value(*initializer.inputs, initializer.name)


def _initializer_of(tensor: Tensor) -> Operation | None:
    storage = aliased(tensor)
    if storage.op.type not in (*REF_VARIABLE_TYPES, "VarHandleOp"):
        return None
    marked = (user for user in reversed(storage.consumers()) if user.attrs.get("_is_initializer"))
    return next((user for user in marked if user.inputs[0] is storage), None)


def _is_ref_alias(op: Operation) -> bool:
    while op.type == "Identity" and not op.control_inputs:
        op = op.inputs[0].op
    return op.type in REF_VARIABLE_TYPES


def _follows_write(op: Operation) -> bool:
    return any(control.type in OPS and OPS[control.type].writes for control in op.control_inputs)


def _can_copy(op: Operation) -> bool:
    if op.type not in OPS or op.type in _REGION_OWNERS or _follows_write(op) or _is_ref_alias(op):
        return False
    return all(each.takes != "Slot" for each in OPS[op.type].signature.inputs)


def _guard_ref(tensor: Tensor) -> Tensor:
    initializer = _initializer_of(tensor) if _is_ref_alias(tensor.op) else None
    return tensor if initializer is None else initialized_value(initializer)


def copy_op(op: Operation, inputs: Sequence[Tensor]) -> Sequence[Tensor]:
    if all(new is old for new, old in zip(inputs, op.inputs)):
        return op.outputs
    types, shapes = [x.dtype for x in op.outputs], [x.shape for x in op.outputs]
    copy = hooks.dispatch(op.type, inputs, types, dict(op.attrs), op.name.rpartition("/")[2], lambda _: shapes)
    copy.device, copy.colocated_with, copy.gradient_type = op.device, op.colocated_with, op.gradient_type
    copy.location = op.location
    return copy.outputs


def _guard_resource_read(op: Operation, inputs: Sequence[Tensor]) -> Sequence[Tensor]:
    initializer = _initializer_of(inputs[0])
    if initializer is None:
        return copy_op(op, inputs)
    value = initialized_value(initializer)
    if op.type == "ResourceGather":
        return [arrays.gather(value, inputs[1], axis=op.attrs["batch_dims"], batch_dims=op.attrs["batch_dims"])]
    return [value if op.type == "ReadVariableOp" else arrays.gather_nd(value, inputs[1])]


def guard_reads(initial_value: Tensor) -> Tensor:
    """The same computation, with each read of a variable replaced by that variable's `initialized_value`."""
    guarded: dict[Operation, Sequence[Tensor]] = {}
    waits_for: dict[Operation, dict[Operation, None]] = {}
    pending = [initial_value.op]

    def replacement(tensor: Tensor) -> Tensor:
        return tensor if tensor.dtype is dtypes.resource else _guard_ref(guarded[tensor.op][tensor.value_index])

    with name_scope("guarded"):
        while pending:
            top = pending[-1]
            is_read = top.type in _RESOURCE_READS and not _follows_write(top)
            if top in guarded or not (is_read or _can_copy(top)):
                guarded.setdefault(pending.pop(), top.outputs)
            elif missing := [x.op for x in top.inputs if x.op not in guarded]:
                pending += missing
            else:
                # A ref variable is read where its consumer runs, so the new read waits for what the consumer did.
                inherited = [control for x in top.inputs for control in waits_for.get(x.op, x.op.control_inputs)]
                waits_for[top] = dict.fromkeys([*top.control_inputs, *inherited])
                with control_dependencies(waits_for[top]):
                    inputs = [replacement(x) for x in top.inputs]
                    guarded[top] = _guard_resource_read(top, inputs) if is_read else copy_op(top, inputs)
        return replacement(initial_value)
