"""The private members of TensorFlow's ops that programs use, most of them to change a graph after it is built.

A session that has already run a step keeps that step as it was.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, cast

from minigraph.framework import hooks
from minigraph.framework.devices import canonical_name
from minigraph.framework.tensor import Tensor

if TYPE_CHECKING:
    from minigraph.framework.operation import Operation


def _put_after(op: Operation, source: Operation) -> None:
    """Readies `op` to depend on `source`. The order of a graph's ops must remain one in which they can run."""
    graph = op.graph
    graph._check_not_finalized()
    if source.graph is not graph:
        raise ValueError(f"{source.describe()} must be from the same graph as {op.describe()}")
    if source.region is not op.region or (op.region is not None and source.id > op.id):
        raise ValueError(f"Cannot make {op.describe()} depend on '{source.name}', because of a branch or a loop.")
    if source.id < op.id:
        return
    ops, moved = graph.get_operations(), {op}
    for later in ops[op.id :]:
        sources = [*(x.op for x in later.inputs), *later.control_inputs]
        if not moved.isdisjoint([*sources, *(inner for region in later.regions for inner in region.ops)]):
            moved.add(later)
    if source in moved:
        raise ValueError(f"Making {op.describe()} depend on '{source.name}' would close a cycle.")
    graph._ops = {each.name: each for each in sorted(ops, key=moved.__contains__)}
    for place, each in enumerate(graph._ops.values(), 1):
        each.id = place


class Editable:
    """A part of `Operation`."""

    @property
    def _self(self) -> Operation:
        return cast("Operation", self)

    @property
    def _id(self) -> int:
        return self._self.id

    def _get_control_flow_context(self) -> Any:
        return self._self.region

    _control_flow_context = property(_get_control_flow_context)

    @property
    def _input_types(self) -> list[Any]:
        return [tensor.dtype for tensor in self._self.inputs]

    @property
    def _output_types(self) -> list[int]:
        return [tensor.dtype.as_datatype_enum for tensor in self._self.outputs]

    @property
    def _control_outputs(self) -> list[Operation]:
        return [op for op in self._self.graph.get_operations() if self in op.control_inputs]

    def _clear_attr(self, attr_name: str) -> None:
        self._self.graph._check_not_finalized()
        self._self.attrs = {name: value for name, value in self._self.attrs.items() if name != attr_name}

    def _set_device(self, device: Any) -> None:
        self._self.device = canonical_name(device)

    @property
    def _outputs(self) -> list[Tensor]:
        return self._self.outputs

    def _set_attr(self, attr_name: str, attr_value: Any) -> None:
        self._self.graph._check_not_finalized()
        hooks.get_serialization().set_attr(self._self, attr_name, attr_value)

    def _add_control_input(self, op: Operation) -> None:
        if not isinstance(op, Editable):
            raise TypeError(f"op must be an Operation: {op!r}")
        _put_after(self._self, op)
        if op not in self._self.control_inputs:
            self._self.control_inputs.append(op)

    def _add_control_inputs(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            self._add_control_input(op)

    def _remove_all_control_inputs(self) -> None:
        self._self.control_inputs = []

    def _update_input(self, index: int, tensor: Tensor) -> None:
        op = self._self
        if not isinstance(tensor, Tensor):
            raise TypeError(f"tensor must be a Tensor: {tensor!r}")
        old = op.inputs[index]
        if op.regions:
            raise ValueError(f"Cannot change the inputs of a conditional or a loop: {op.describe()}")
        if not old.dtype.is_compatible_with(tensor.dtype) or not old.shape.is_compatible_with(tensor.shape):
            raise ValueError(f"{tensor} cannot stand for {old} in {op.describe()}")
        _put_after(op, tensor.op)
        inputs = list(op.inputs)
        inputs[index] = tensor
        op.inputs = tuple(inputs)
        old._consumers.remove(op)
        tensor._consumers.append(op)
