"""The ops that change chosen rows or elements of a variable. Updates to one place apply in order."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Value, prim
from minigraph.ops import arrays, maths
from minigraph.ops.core import ALL, NUMERIC, OpDef, Slot, TypeAttr, index_type, op
from minigraph.ops.state.assignments import is_ref
from minigraph.ops.state.storage import require_element, stored_shape

_INDICES = index_type("Tindices")


def _divide(x: Value, indices: Value, updates: Value) -> Value:
    """Division is no combiner, so each element is divided once, by the product of its divisors in a wide type."""

    def product(element: Element) -> Value:
        return prim.scatter("mul", prim.full(x.shape, 1, element), [indices], prim.convert(updates, element))

    if x.element.is_float:
        return prim.convert(prim.convert(x, Element.F64) / product(Element.F64), x.element)
    prim.check(prim.ne(updates, 0), "Integer division by zero")
    wide = Element.I64 if x.element.is_signed else Element.U64
    has_wrapped = abs(product(Element.F64)) > float(wide.limits[1])
    return prim.convert(prim.select(has_wrapped, 0, prim.convert(x, wide) / product(wide)), x.element)


def _as_combiner(kind: str, updates: Value) -> tuple[str, Value]:
    return ("add", -updates) if kind == "Sub" else ("replace" if kind == "Update" else kind.lower(), updates)


def _scatter_rows(kind: str, slot: Slot, indices: Value, updates: Value) -> None:
    require_element(slot, updates.element)
    x = slot.read()
    if not x.rank:
        prim.fail("params must be at least 1-D, got shape {}", x.shape)
    if updates.rank:
        message = (
            "Must have updates.shape = indices.shape + params.shape[1:] or updates.shape = [], "
            "got updates.shape {}, indices.shape {}, params.shape {}"
        )
        updates = prim.conform(updates, indices.shape + x.shape[1:], message, updates.shape, indices.shape, x.shape)
    prim.check_indices(indices, x.shape[0])
    if kind == "Div":
        slot.write(_divide(x, indices, updates))
    else:
        function, updates = _as_combiner(kind, updates)
        slot.write(prim.scatter(function, x, [indices], updates))


def _scatter_points(kind: str, slot: Slot, indices: Value, updates: Value) -> None:
    require_element(slot, updates.element)
    function, updates = _as_combiner(kind, updates)
    slot.write(arrays.scatter_rows(function, slot.read(), indices, updates))


def _rows_shape(op: Operation) -> list[TensorShape]:
    stored, indices, updates = stored_shape(op).with_rank_at_least(1), op.inputs[1].shape, op.inputs[2].shape
    if updates.rank:
        updates.assert_is_compatible_with(indices + stored[1:])
    return [stored] * len(op.outputs)


def _points_shape(op: Operation) -> list[TensorShape]:
    stored, indices = stored_shape(op), op.inputs[1].shape.with_rank_at_least(1)
    if (depth := indices[-1].value) is not None:
        op.inputs[2].shape.assert_is_compatible_with(indices[:-1] + stored.with_rank_at_least(depth)[depth:])
    return [stored] * len(op.outputs)


def _declare(kind: str) -> tuple[OpDef[Tensor], OpDef[Operation]]:
    """Declares the op for ref variables, and the one for resource variables."""
    by_point, combination = kind.startswith("Nd"), kind.removeprefix("Nd")
    change: Callable[[str, Slot, Value, Value], None] = _scatter_points if by_point else _scatter_rows
    allowed = ALL if combination == "Update" else NUMERIC
    locks = combination == "Update"

    def on_ref(ref: Slot, indices: Value, updates: Value, *, use_locking: bool = locks) -> Slot:
        change(combination, ref, indices, updates)
        return ref

    def on_rows(resource: Slot, indices: Value, updates: Value) -> None:
        change(combination, resource, indices, updates)

    def on_points(ref: Slot, indices: Value, updates: Value, *, use_locking: bool = True) -> None:
        change(combination, ref, indices, updates)

    shared: dict[str, Any] = {"shape": _points_shape if by_point else _rows_shape, "writes": True}
    shared |= {"dtypes": allowed, "differentiable": False}
    types: dict[str, Any] = {"indices": _INDICES}
    types |= {"ref": dtypes.resource} if by_point else {"resource": dtypes.resource}
    types |= {"updates": TypeAttr("T" if by_point else "dtype", allowed)}
    return (
        op(f"Scatter{kind}", types={"indices": _INDICES}, out="T_ref", **shared)(on_ref),
        op(f"ResourceScatter{kind}", types=types, out=None, **shared)(on_points if by_point else on_rows),
    )


_OPS = {
    kind: _declare(kind) for kind in ("Update", "Add", "Sub", "Mul", "Div", "Min", "Max", "NdUpdate", "NdAdd", "NdSub")
}


def scatter(kind: str, ref: Any, indices: Any, updates: Any, use_locking: bool | None, name: str | None) -> Any:
    """Makes the op `Scatter{kind}`, or its twin for a resource variable, and gives the variable's new value."""
    on_ref, on_resource = _OPS[kind]
    if is_ref(ref):
        return on_ref(ref, indices, updates, use_locking, name)
    if hasattr(ref, "scatter_copies"):
        return ref.scatter_copies(kind, indices, updates, name)
    return ref.after(on_resource(ref.handle, indices, convert(updates, ref.dtype), name=name))


def scatter_update(ref: Any, indices: Any, updates: Any, use_locking: bool = True, name: str | None = None) -> Any:
    """Sets the rows `ref[indices]` to `updates`, which may be a scalar. Of repeated indices, the last counts."""
    return scatter("Update", ref, indices, updates, use_locking, name)


def scatter_add(ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None) -> Any:
    """Adds `updates` to the rows `ref[indices]`, once for each index."""
    return scatter("Add", ref, indices, updates, use_locking, name)


def scatter_sub(ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None) -> Any:
    """Subtracts `updates` from the rows `ref[indices]`, once for each index."""
    return scatter("Sub", ref, indices, updates, use_locking, name)


def scatter_mul(ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None) -> Any:
    """Multiplies the rows `ref[indices]` by `updates`, once for each index."""
    return scatter("Mul", ref, indices, updates, use_locking, name)


def scatter_div(ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None) -> Any:
    """Divides the rows `ref[indices]` by `updates`, once for each index. Integers round toward zero."""
    return scatter("Div", ref, indices, updates, use_locking, name)


def scatter_min(ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None) -> Any:
    """Lowers the rows `ref[indices]` to `updates` where those are less."""
    return scatter("Min", ref, indices, updates, use_locking, name)


def scatter_max(ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None) -> Any:
    """Raises the rows `ref[indices]` to `updates` where those are greater."""
    return scatter("Max", ref, indices, updates, use_locking, name)


def scatter_nd_update(ref: Any, indices: Any, updates: Any, use_locking: bool = True, name: str | None = None) -> Any:
    """Sets the elements or slices whose coordinates lie along the last axis of `indices`."""
    return scatter("NdUpdate", ref, indices, updates, use_locking, name)


def scatter_nd_add(ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None) -> Any:
    """Adds to the elements or slices whose coordinates lie along the last axis of `indices`."""
    return scatter("NdAdd", ref, indices, updates, use_locking, name)


def scatter_nd_sub(ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None) -> Any:
    """Subtracts from the elements or slices whose coordinates lie along the last axis of `indices`."""
    return scatter("NdSub", ref, indices, updates, use_locking, name)


def batch_scatter_update(
    ref: Any, indices: Any, updates: Any, use_locking: bool = True, name: str | None = None
) -> Any:
    """Sets `ref[b, indices[b, j]]` to `updates[b, j]`, where `b` runs over all but the last axis of `indices`."""
    with name_scope(name, "batch_scatter_update", [ref, indices, updates]):
        indices = convert(indices, name="indices")
        rank = indices.shape.rank
        if rank is None:
            raise ValueError("batch_scatter_update needs indices of known rank.")
        shape = arrays.shape(indices, out_type=indices.dtype.base_dtype)
        batch = [
            arrays.broadcast_to(arrays.reshape(maths.range(shape[axis]), [-1] + [1] * (rank - 1 - axis)), shape)
            for axis in range(rank - 1)
        ]
        return scatter_nd_update(ref, arrays.stack([*batch, indices], -1), updates, use_locking)
