"""Holds tensors back until all of them are ready."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from minigraph.framework.conversion import convert
from minigraph.framework.indexed_slices import IndexedSlices
from minigraph.framework.modes import executing_eagerly
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import colocate_with, control_dependencies, name_scope
from minigraph.framework.tensor import Tensor, is_tensor
from minigraph.ops.basic import group, identity


def with_dependencies(dependencies: Iterable[Any], output_tensor: Any, name: str | None = None) -> Any:
    """The value of `output_tensor`, available only once `dependencies` have run."""
    if executing_eagerly():
        return output_tensor
    dependencies = list(dependencies)
    with (
        name_scope(name, "control_dependency", [*dependencies, output_tensor]) as scope,
        colocate_with(output_tensor),
        control_dependencies(dependencies),
    ):
        if isinstance(output_tensor, IndexedSlices):
            values = identity(output_tensor.values, scope)
            return IndexedSlices(values, output_tensor.indices, output_tensor.dense_shape)
        return identity(output_tensor, scope)


def gate(tensors: Iterable[Any], name: str | None = None, control_inputs: Iterable[Any] | None = None) -> list[Any]:
    """The same tensors, none of which is available until all of them, and `control_inputs`, have been computed."""
    tensors = list(tensors)
    if executing_eagerly():
        return tensors
    with name_scope(name, "tuple", tensors):
        tensors = [x if x is None or is_tensor(x) or isinstance(x, Operation) else convert(x) for x in tensors]
        awaited = [x if isinstance(x, Operation) else x.op for x in tensors if x is not None]
        for control in control_inputs or ():
            if not isinstance(control, Tensor | Operation):
                raise TypeError(f"Control input must be Operation or Tensor: {control!r}")
            awaited.append(control.op if isinstance(control, Tensor) else control)
        if not awaited:
            raise ValueError(f"Must have at least one Tensor: {tensors}")
        ready = group(*sorted(set(awaited), key=lambda op: op.id))

        def after_ready(x: Any) -> Any:
            if isinstance(x, Operation):
                with control_dependencies([ready]):
                    return group(x)
            return None if x is None else with_dependencies([ready], x)

        return [after_ready(x) for x in tensors]
