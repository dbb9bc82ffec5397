"""The default kind of variable, whose reads are aliases: each consumer sees the value at its own place in the step."""

from __future__ import annotations

from typing import Any

from minigraph.framework.conversion import convert
from minigraph.framework.dtypes import DType
from minigraph.framework.scopes import colocate_with, device
from minigraph.framework.shapes import TensorShape, unknown_shape
from minigraph.framework.tensor import Tensor
from minigraph.ops.basic import identity
from minigraph.ops.state import assignments
from minigraph.ops.state.initial_values import guard_reads
from minigraph.ops.state.storage import variable_v2
from minigraph.ops.state.variable import Variable


class RefVariable(Variable):
    """A variable that is a tensor of a reference type, such as `float32_ref`."""

    def _build(
        self, scope: str, initial: Any, dtype: Any, shape: TensorShape | None, validate_shape: bool, caching_device: Any
    ) -> None:
        def make_storage(value: Tensor) -> Tensor:
            if validate_shape and not value.shape.is_fully_defined():
                raise ValueError(f"initial_value must have a shape specified, unless validate_shape=False: {value}")
            inferred = value.shape if validate_shape else unknown_shape()
            return variable_v2(inferred if shape is None else shape, value.dtype, name=scope)

        if callable(initial):
            value = self._build_storage(initial, dtype, make_storage)
        else:
            value = convert(initial, dtype, "initial_value")
            self._storage = make_storage(value)
        guarded = guard_reads(value)
        with colocate_with(self._storage):
            self.set_initializer(assignments.assign_ref(self._storage, guarded, validate_shape).op, value)
        with colocate_with(self._storage) if caching_device is None else device(caching_device):
            self._snapshot = identity(self._storage, "read")

    def _ref(self) -> Tensor:
        return self._storage

    def _as_graph_element(self) -> Tensor:
        return self._storage

    def _as_tensor(self, dtype: DType | None, as_ref: bool) -> Tensor:
        return self._storage if as_ref else self._snapshot

    def set_shape(self, shape: Any) -> None:
        self._storage.set_shape(shape)
        self._snapshot.set_shape(shape)

    def value(self) -> Tensor:
        return self._snapshot

    def read_value(self) -> Tensor:
        return identity(self._storage, "read")

    def assign(self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True) -> Any:
        new = assignments.assign(self, value, use_locking=use_locking, name=name)
        return new if read_value else new.op

    def assign_add(
        self, delta: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        new = assignments.assign_add(self, delta, use_locking, name)
        return new if read_value else new.op

    def assign_sub(
        self, delta: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        new = assignments.assign_sub(self, delta, use_locking, name)
        return new if read_value else new.op
