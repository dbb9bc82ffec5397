"""Assigning to a slice of a variable: `v[1:3].assign(x)`."""

from __future__ import annotations

import functools
from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape
from minigraph.ir import Value, prim
from minigraph.ops import arrays
from minigraph.ops.core import Slot, index_type, op
from minigraph.ops.core.signature import InputType
from minigraph.ops.state.assignments import is_ref
from minigraph.ops.state.storage import require_element, stored_shape

_BOUNDS: dict[str, InputType] = dict.fromkeys(("begin", "end", "strides"), index_type("Index"))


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
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    region = arrays.resolve_index(x.shape, begin, end, strides, *masks)
    message = "The slice has shape {}, but the value assigned to it has shape {}. It does not broadcast."
    problem = (message, region.shape, value.shape)
    for have, want in zip((value.rank, *value.shape), (len(region.shape), *region.shape)):
        prim.require_equal(have, want, *problem, error="UnimplementedError")  # TensorFlow's class for this.
    value = prim.conform(value, region.shape, *problem)
    ref.write(prim.update_slice(x, prim.reshape(value, region.count), region.start, region.step))
    return ref


@functools.wraps(_assign_slice)
def _assign_resource_slice(*inputs: Any, **masks: Any) -> None:
    _assign_slice(*inputs, **masks)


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
)(_assign_resource_slice)


def assign_slice(variable: Any, begin: Any, end: Any, strides: Any, value: Any, **attrs: Any) -> Any:
    """Writes `value` to a strided slice of the variable, and gives the whole new value."""
    if is_ref(variable):
        return _on_ref(variable, begin, end, strides, value, **attrs)
    return variable.after(_on_resource(variable.handle, begin, end, strides, convert(value, variable.dtype), **attrs))
