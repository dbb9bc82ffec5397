"""The ops that change the whole of a variable, and the functions that pick the one for its kind."""

from __future__ import annotations

from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape, bracketed
from minigraph.framework.tensor import Tensor
from minigraph.ir import Value, prim
from minigraph.ops.core import INDEX, NUMERIC, Boxed, Lowered, Slot, TypeAttr, element_of, op, read, scalar
from minigraph.ops.core.lowering import snapshot
from minigraph.ops.core.signature import InputType
from minigraph.ops.state.storage import require_element, stored_shape

_MISMATCH = "Assign requires shapes of both tensors to match. lhs shape= {} rhs shape= {}"


def _fit_declared(slot: Slot, value: Lowered) -> Value | Boxed:
    declared = slot.declared_shape.sizes
    if declared is None:
        return snapshot(value)
    new = read(value)
    shown = bracketed(slot.declared_shape)
    if new.rank != len(declared):
        prim.fail(_MISMATCH, shown, new.shape)
    shape = [have if size is None else size for size, have in zip(declared, new.shape)]
    return prim.conform(new, shape, _MISMATCH, shown, new.shape)


def _merged_shape(op: Operation) -> TensorShape:
    return stored_shape(op).merge_with(op.inputs[1].shape)


def _check_shapes(op: Operation) -> list[TensorShape]:
    _merged_shape(op)
    return []


@op(
    "Assign",
    out="T_ref",
    shape=lambda op: _merged_shape(op) if op.attrs["validate_shape"] else op.inputs[1].shape,
    writes=True,
    differentiable=False,
)
def assign_ref(ref: Slot, value: Lowered, *, validate_shape: bool = True, use_locking: bool = True) -> Slot:
    if not validate_shape:
        ref.write(snapshot(value))
    elif ref.is_initialized:
        old, new = ref.read(), read(value)
        ref.write(prim.conform(new, old.shape, _MISMATCH, old.shape, new.shape))
    else:
        ref.write(_fit_declared(ref, value))
    return ref


@op(
    "AssignVariableOp",
    types={"resource": dtypes.resource, "value": TypeAttr("dtype")},
    out=None,
    shape=_check_shapes,
    writes=True,
    differentiable=False,
)
def assign_resource(resource: Slot, value: Lowered) -> None:
    # TensorFlow takes any shape here, which leaves the graph's static shapes, and what was built on them, wrong.
    new = _fit_declared(resource, value)
    if isinstance(new, Value):
        require_element(resource, new.element)
    resource.write(new)


def _update(function: str, slot: Slot, delta: Value) -> Slot:
    require_element(slot, delta.element)
    old = slot.read()
    message = "Parameters and update must be the same size, but have shapes {} and {}"
    slot.write(prim.apply(function, old, prim.conform(delta, old.shape, message, old.shape, delta.shape)))
    return slot


@op("AssignAdd", dtypes=NUMERIC, out="T_ref", shape=_merged_shape, writes=True, differentiable=False)
def assign_add_ref(ref: Slot, value: Value, *, use_locking: bool = False) -> Slot:
    return _update("add", ref, value)


@op("AssignSub", dtypes=NUMERIC, out="T_ref", shape=_merged_shape, writes=True, differentiable=False)
def assign_sub_ref(ref: Slot, value: Value, *, use_locking: bool = False) -> Slot:
    return _update("sub", ref, value)


_NUMERIC_RESOURCE: dict[str, InputType] = {"resource": dtypes.resource, "value": TypeAttr("dtype", NUMERIC)}


@op("AssignAddVariableOp", types=_NUMERIC_RESOURCE, out=None, shape=_check_shapes, writes=True, differentiable=False)
def assign_add_resource(resource: Slot, value: Value) -> None:
    _update("add", resource, value)


@op("AssignSubVariableOp", types=_NUMERIC_RESOURCE, out=None, shape=_check_shapes, writes=True, differentiable=False)
def assign_sub_resource(resource: Slot, value: Value) -> None:
    _update("sub", resource, value)


def _count(slot: Slot, limit: int) -> Value:
    old = slot.read()
    if old.rank:
        prim.fail("input is not a scalar: {}", old.shape)
    prim.check(
        prim.convert(old, element_of(dtypes.int64)) < limit, "Reached limit of {}", limit, error="OutOfRangeError"
    )
    slot.write(old + 1)
    return old


def _counter_shape(op: Operation) -> TensorShape:
    if op.attrs["T"] not in INDEX:
        raise TypeError(f"A counter must be int32 or int64, not {op.attrs['T'].name}.")
    stored_shape(op).assert_has_rank(0)
    return scalar(op)


@op("CountUpTo", shape=_counter_shape, writes=True, differentiable=False)
def count_up_to_ref(ref: Slot, *, limit: int) -> Value:
    return _count(ref, limit)


@op("ResourceCountUpTo", types={"resource": dtypes.resource}, shape=_counter_shape, writes=True, differentiable=False)
def count_up_to_resource(resource: Slot, *, limit: int, T: dtypes.DType) -> Value:
    require_element(resource, element_of(T))
    return _count(resource, limit)


def is_ref(variable: Any) -> bool:
    """Whether this is a ref variable or a reference to one, and not something with update methods of its own."""
    if isinstance(getattr(variable, "dtype", None), dtypes.DType) and variable.dtype.is_ref:
        return True
    if not hasattr(variable, "assign"):
        # TensorFlow's class of error: it fails on looking for the method.
        raise AttributeError(f"{variable!r} has no attribute 'assign': only a variable can be changed.")
    return False


def assign(
    ref: Any, value: Any, validate_shape: bool | None = None, use_locking: bool | None = None, name: str | None = None
) -> Any:
    """Sets a variable, and gives its new value. Without `validate_shape`, a ref variable takes the value's shape."""
    return assign_ref(ref, value, validate_shape, use_locking, name) if is_ref(ref) else ref.assign(value, name=name)


def assign_add(ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None) -> Any:
    """Adds a value of the same shape to a variable, and gives its new value."""
    return assign_add_ref(ref, value, use_locking, name) if is_ref(ref) else ref.assign_add(value, name=name)


def assign_sub(ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None) -> Any:
    """Subtracts a value of the same shape from a variable, and gives its new value."""
    return assign_sub_ref(ref, value, use_locking, name) if is_ref(ref) else ref.assign_sub(value, name=name)


def count_up_to(ref: Any, limit: int, name: str | None = None) -> Tensor:
    """Adds one to a scalar variable and gives its old value. At `limit`, the step raises `OutOfRangeError`."""
    if is_ref(ref):
        return count_up_to_ref(ref, limit, name)
    return count_up_to_resource(ref.handle, limit, ref.dtype, name)
