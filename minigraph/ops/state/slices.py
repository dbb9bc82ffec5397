"""Assigning to a slice of a variable: `v[1:3].assign(x)`."""

from __future__ import annotations

from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Value, prim
from minigraph.ops.core import OPS, Slot, index_type, op, read
from minigraph.ops.core.signature import InputType
from minigraph.ops.state.assignments import is_ref
from minigraph.ops.state.storage import require_element, stored_shape

_BOUNDS: dict[str, InputType] = dict.fromkeys(("begin", "end", "strides"), index_type("Index"))
_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


def _assign_slice(
    ref: Slot,
    begin: Value,
    end: Value,
    strides: Value,
    value: Value,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Slot:
    require_element(ref, value.element)
    x = ref.read()
    masks = dict(zip(_MASKS, (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)))
    places = read(
        OPS["StridedSlice"].lower([prim.reshape(prim.iota([x.size]), x.shape), begin, end, strides], masks)[0]
    )
    message = "sliced l-value shape {} does not match r-value shape {}. Automatic broadcasting not yet implemented."
    value = prim.conform(value, places.shape, message, places.shape, value.shape)
    ref.write(prim.reshape(prim.scatter("replace", prim.flatten(x), [places], value), x.shape))
    return ref


def _shapes(op: Operation) -> list[TensorShape]:
    return [stored_shape(op)] * len(op.outputs)


_on_ref = op("StridedSliceAssign", types=_BOUNDS, out="T_ref", shape=_shapes, writes=True, differentiable=False)(
    _assign_slice
)
_on_resource = op(
    "ResourceStridedSliceAssign",
    types={"ref": dtypes.resource, **_BOUNDS},
    out=None,
    shape=_shapes,
    writes=True,
    differentiable=False,
)(_assign_slice)


def make_assignable(part: Tensor, variable: Any) -> Tensor:
    """Gives a strided slice of a variable's value the method `assign`."""

    def assign(val: Any, name: str | None = None) -> Any:
        """Writes `val`, which has the slice's shape, to this part of the variable, and gives the whole new value."""
        bounds, masks = part.op.inputs[1:], [part.op.attrs[mask] for mask in _MASKS]
        name = name or f"{part.op.name}/_assign"
        if is_ref(variable):
            return _on_ref(variable, *bounds, val, *masks, name)
        return variable.after(_on_resource(variable.handle, *bounds, convert(val, variable.dtype), *masks, name))

    if part.op.type == "StridedSlice":
        vars(part)["assign"] = assign
    return part
