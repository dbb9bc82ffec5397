"""Arithmetic on complex variables. Only Python can compute with their elements, so an update assigns the whole."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minigraph.framework import Tensor, dtypes, name_scope
from minigraph.framework.conversion import convert
from minigraph.ops import arrays, maths
from minigraph.ops.basic import identity
from minigraph.ops.core import OpDef
from minigraph.ops.core.registry import ON_COMPLEX
from minigraph.ops.state import assignments, storage


def _added(old: Tensor, value: Tensor) -> Tensor:
    # Unlike `+`, this does not broadcast.
    return maths.add_n([old, value])


def _rows(old: Tensor, indices: Any, updates: Tensor) -> Tensor:
    """`updates`, which may be a scalar, with a row for each index."""
    return arrays.broadcast_to(updates, arrays.shape(arrays.gather(old, indices)))


def _added_to_rows(old: Tensor, indices: Any, updates: Tensor) -> Tensor:
    return arrays.tensor_scatter_nd_add(old, arrays.expand_dims(indices, -1), _rows(old, indices, updates))


def _row_products(old: Tensor, indices: Any, updates: Tensor) -> Tensor:
    return maths.unsorted_segment_prod(_rows(old, indices, updates), indices, arrays.shape(old)[0])


_CHANGES: dict[tuple[str, str], Callable[..., Tensor]] = {
    ("AssignAdd", "AssignAddVariableOp"): _added,
    ("AssignSub", "AssignSubVariableOp"): lambda old, value: _added(old, -value),
    ("ScatterAdd", "ResourceScatterAdd"): _added_to_rows,
    ("ScatterSub", "ResourceScatterSub"): lambda old, indices, updates: _added_to_rows(old, indices, -updates),
    ("ScatterMul", "ResourceScatterMul"): lambda old, *change: old * _row_products(old, *change),
    ("ScatterDiv", "ResourceScatterDiv"): lambda old, *change: old / _row_products(old, *change),
    ("ScatterNdAdd", "ResourceScatterNdAdd"): arrays.tensor_scatter_nd_add,
    ("ScatterNdSub", "ResourceScatterNdSub"): arrays.tensor_scatter_nd_sub,
}
_BY_TYPE = {op_type: change for op_types, change in _CHANGES.items() for op_type in op_types}


def _update(definition: OpDef[Any], name: str | None = None, **arguments: Any) -> Any:
    variable, *indices, value = (arguments[each.name] for each in definition.signature.inputs)
    with name_scope(name, definition.type, [variable, value]) as scope:
        target = convert(variable, as_ref=True)
        if target.dtype is dtypes.resource:
            value = convert(value)
            old, assign = storage.read_variable(target, value.dtype), assignments.assign_resource
        else:
            old, assign = identity(target), assignments.assign_ref  # type: ignore[assignment]
        return assign(target, _BY_TYPE[definition.type](old, *indices, convert(value, old.dtype)), name=scope)


ON_COMPLEX.update(dict.fromkeys(_BY_TYPE, _update))
