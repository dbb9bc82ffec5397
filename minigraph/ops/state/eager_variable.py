"""The variable of eager execution, which has its value from the start and for as long as it lives."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from minigraph.framework import hooks
from minigraph.framework.conversion import convert
from minigraph.framework.defaults import get_default_graph
from minigraph.framework.graph import Graph
from minigraph.framework.modes import eager_mode
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import init_scope, name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ops.state import assignments, storage
from minigraph.ops.state.resource_variable import ResourceVariable, Updated


class HasValue:
    """Python's protocols for a variable that can be read at once."""

    def numpy(self) -> Any:
        """A copy of the value."""
        value: Any = convert(self)
        if not value.is_eager:
            raise NotImplementedError("numpy() is only available when eager execution is enabled.")
        return value.numpy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(convert(self), dtype)

    def __bool__(self) -> bool:
        return bool(convert(self))

    def __int__(self) -> int:
        return int(self.numpy())

    def __float__(self) -> float:
        return float(self.numpy())

    def __index__(self) -> int:
        return operator.index(convert(self))  # type: ignore[arg-type]

    def __iter__(self) -> Iterator[Tensor]:
        return iter(convert(self))


def _at_once(value: Any) -> Any:
    """A function that is being traced may have computed an initial value, which is needed before it can run."""
    is_traced = isinstance(value, Tensor) and value.graph.building_function
    return hooks.executor.evaluate(value) if is_traced else value


class EagerVariable(HasValue, ResourceVariable):
    """A resource variable that is in no graph and no session. Functions that use it capture its handle."""

    is_eager = True

    def __init__(self, initial_value: Any = None, *args: Any, **kwargs: Any) -> None:
        super().__init__(_at_once(initial_value), *args, **kwargs)

    def _build(
        self, scope: str, initial: Any, dtype: Any, shape: TensorShape | None, validate_shape: bool, caching_device: Any
    ) -> None:
        with name_scope("Initializer"):
            value = convert(_at_once(initial() if callable(initial) else initial), dtype, "initial_value")
        if not value.is_eager:
            raise ValueError(f"The initial value {value!r} belongs to a graph, but the variable is made eagerly.")
        if shape is not None and not shape.is_compatible_with(value.shape):
            raise ValueError(f"The initial value's shape {value.shape} is not compatible with `shape` {shape}.")
        self._storage = storage.var_handle(value.dtype, value.shape if shape is None else shape, "", "", scope)
        assignments.assign_resource(self._storage, value)

    def _join_collections(self, keys: list[Any]) -> None:
        """A collection would keep the variable alive for ever. Only the global step needs finding."""
        with init_scope():
            super()._join_collections([key for key in keys if key == "global_step"])

    @property
    def graph(self) -> Graph:
        """Where its ops go now: to the function that is being traced, if any."""
        return get_default_graph()

    @property
    def initializer(self) -> Any:
        return None

    @property
    def initial_value(self) -> Tensor:
        raise RuntimeError("initial_value is not supported when eager execution is enabled.")

    def _read(self) -> Tensor:
        return storage.read_variable(self._storage, self.dtype)

    _as_graph_element = value = read_value = initialized_value = _read

    def set_shape(self, shape: Any) -> None:
        self._storage.op.attrs["shape"] = self.shape.merge_with(shape)

    def after(self, update: Operation) -> ResourceVariable:
        """The variable itself, where program order holds: in eager code, and in functions that are not wrapped."""
        return _UpdatedInFunction(self, update) if get_default_graph().is_wrapped else self

    def eval(self, session: hooks.Session | None = None) -> Any:
        raise RuntimeError("Trying to eval in EAGER mode: use .numpy().")

    def load(self, value: Any, session: hooks.Session | None = None) -> None:
        self.assign(value)

    def to_proto(self, export_scope: str | None = None) -> Any:
        raise RuntimeError("to_proto is not supported when eager execution is enabled.")

    def __reduce__(self) -> tuple[Any, ...]:
        modes = self.trainable, self.constraint, self.synchronization, self.aggregation
        return _rebuilt, (np.asarray(self), self.op.name, *modes)

    def __repr__(self) -> str:
        with eager_mode(), hooks.observers.push(None):
            value = self.numpy()
        text = repr(value) if np.ndim(value) else str(value)
        return f"<tf.Variable '{self.name}' shape={self.shape} dtype={self.dtype.name}, numpy={text}>"


class _UpdatedInFunction(Updated):
    @property
    def graph(self) -> Graph:
        return self._update_op.graph


def _rebuilt(value: Any, name: str, trainable: bool, constraint: Any, when: Any, how: Any) -> EagerVariable:
    return EagerVariable(
        value, trainable, name=name + "/", constraint=constraint, synchronization=when, aggregation=how
    )
