"""The kind of variable that is reached through a handle, and whose every read is an op that takes a snapshot."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NoReturn

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.dtypes import DType
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import colocate_with, device, name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ops.basic import identity
from minigraph.ops.core import OpDef
from minigraph.ops.state import assignments, storage
from minigraph.ops.state.initial_values import guard_reads
from minigraph.ops.state.variable import Variable


class ResourceVariable(Variable):
    """A variable that ops reach through its `handle`."""

    _first_read: Tensor
    """What fetching the variable gives. `_snapshot` is another tensor only if it is cached on some device."""

    def _build(
        self, scope: str, initial: Any, dtype: Any, shape: TensorShape | None, validate_shape: bool, caching_device: Any
    ) -> None:
        def make_storage(value: Tensor) -> Tensor:
            if shape is not None and not shape.is_compatible_with(value.shape):
                raise ValueError(f"The initial value's shape {value.shape} is not compatible with `shape` {shape}.")
            return storage.var_handle(value.dtype, value.shape if shape is None else shape, "", scope[:-1], scope)

        value = self._build_storage(initial, dtype, make_storage)
        with name_scope("IsInitialized"):
            self.is_initialized()
        guarded = guard_reads(value)
        with self._beside_handle():
            self.set_initializer(assignments.assign_resource(self._storage, guarded, "Assign"), value)
        with name_scope("Read"):
            self._snapshot = self._first_read = self._read()
            if caching_device is not None:
                with colocate_with(None, ignore_existing=True), device(caching_device):
                    self._snapshot = identity(self._first_read)

    def _adopt(self, storage: Tensor, snapshot: Tensor, initializer: Operation, initial_value: Tensor | None) -> None:
        super()._adopt(storage, snapshot, initializer, initial_value)
        self._first_read = snapshot.op.inputs[0] if snapshot.op.type == "Identity" else snapshot

    @contextmanager
    def _beside_handle(self) -> Iterator[None]:
        with self.graph.as_default(), colocate_with(None, ignore_existing=True), device(self.device):
            yield

    def _read(self) -> Tensor:
        with self._beside_handle():
            return storage.read_variable(self._storage, self.dtype)

    def _as_graph_element(self) -> Tensor:
        return self._first_read

    def _as_tensor(self, dtype: DType | None, as_ref: bool) -> Tensor:
        return self._storage if as_ref and dtype in (None, dtypes.resource) else self.value()

    @property
    def handle(self) -> Tensor:
        return self._storage

    @property
    def create(self) -> Operation:
        """The initializer."""
        return self.initializer

    @property
    def dtype(self) -> DType:
        dtype: DType = self._storage.op.attrs["dtype"]
        return dtype

    @property
    def shape(self) -> TensorShape:
        return storage.handle_type(self._storage)[1]

    def set_shape(self, shape: Any) -> None:
        self._storage.op.attrs["shape"] = self.shape.merge_with(shape)
        self._first_read.set_shape(shape)
        self._snapshot.set_shape(shape)

    def value(self) -> Tensor:
        return self._read() if self._snapshot is self._first_read else self._snapshot

    def read_value(self) -> Tensor:
        with name_scope("Read", values=[self._storage]):
            value = self._read()
        return identity(value)

    def numpy(self) -> Any:
        """The value, which only a variable of eager execution has."""
        raise NotImplementedError("numpy() is only available when eager execution is enabled.")

    def is_initialized(self, name: str | None = None) -> Tensor:
        """Whether the variable has a value."""
        return storage.resource_is_initialized(self._storage, name)

    def sparse_read(self, indices: Any, name: str | None = None) -> Tensor:
        """The rows at `indices`."""
        return identity(storage.resource_gather(self._storage, indices, self.dtype, name=name or "Gather"))

    def gather_nd(self, indices: Any, name: str | None = None) -> Tensor:
        """The elements or slices whose coordinates lie along the last axis of `indices`."""
        return identity(storage.resource_gather_nd(self._storage, indices, self.dtype, name or "GatherNd"))

    def after(self, update: Operation) -> ResourceVariable:
        """Internal. This variable as it is once `update` has run."""
        return Updated(self, self._ordered(update))

    def _ordered(self, update: Operation) -> Operation:
        return update

    def _update(self, definition: OpDef[Operation], value: Any, name: str | None, read_value: bool) -> Any:
        with self.graph.as_default():
            value = convert(value, self.dtype)
            if definition is assignments.assign_resource:
                self.shape.assert_is_compatible_with(value.shape)
            update = definition(self._storage, value, name)
        return self.after(update) if read_value else self._ordered(update)

    def assign(self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True) -> Any:
        return self._update(assignments.assign_resource, value, name, read_value)

    def assign_add(
        self, delta: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return self._update(assignments.assign_add_resource, delta, name, read_value)

    def assign_sub(
        self, delta: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return self._update(assignments.assign_sub_resource, delta, name, read_value)

    def __bool__(self) -> bool:
        return bool(self._first_read)

    def _refuse_in_place(self, other: Any) -> NoReturn:
        raise RuntimeError(
            f"An in-place operator would not change the variable {self.name}. "
            "Use its `assign` methods to do so, or write `x = x + y` to get a tensor."
        )

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = _refuse_in_place


class Updated(ResourceVariable):
    """What an update returns: the same variable, whose `op` is the update and whose reads come after it."""

    def __init__(self, variable: ResourceVariable, update: Operation) -> None:
        vars(self).update(vars(variable))
        self._update_op = update
        self._snapshot = self._first_read = self._read()

    def _after_update(self) -> AbstractContextManager[None]:
        return self.graph.control_dependencies([self._update_op])

    def _read(self) -> Tensor:
        with self._after_update():
            return super()._read()

    def sparse_read(self, indices: Any, name: str | None = None) -> Tensor:
        with self._after_update():
            return super().sparse_read(indices, name)

    def gather_nd(self, indices: Any, name: str | None = None) -> Tensor:
        with self._after_update():
            return super().gather_nd(indices, name)

    def _ordered(self, update: Operation) -> Operation:
        """An update of an update's result comes after it."""
        if self._update_op not in update.control_inputs:
            update.control_inputs.append(self._update_op)
        return update

    @property
    def name(self) -> str:
        return self._update_op.name

    @property
    def op(self) -> Operation:
        return self._update_op
