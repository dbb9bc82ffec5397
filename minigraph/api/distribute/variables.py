"""Variables that have copies on several devices, or that combine the updates of several replicas."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from minigraph.api.distribute.reductions import ReduceOp, combine
from minigraph.api.distribute.values import DistributedValues, PerReplica, current_index
from minigraph.framework import IndexedSlices, Operation, Tensor, colocate_with, hooks, init_scope, replicas
from minigraph.framework.conversion import convert
from minigraph.ops import arrays, basic, maths
from minigraph.ops.state import ResourceVariable, Variable, VariableAggregation, scatters
from minigraph.ops.state.eager_variable import HasValue

Change = Callable[..., Any]
"""Updates the plain variable that is its first argument."""


def _of_primary(name: str) -> Any:
    return property(lambda self: getattr(self.primary, name))


def _of_current(name: str) -> Any:
    return property(lambda self: getattr(self._current(), name))


def _aggregate(aggregation: VariableAggregation, parts: Sequence[Any]) -> Any:
    if aggregation is VariableAggregation.ONLY_FIRST_REPLICA:
        return convert(parts[0])
    return combine(ReduceOp[aggregation.name], parts)


class DistributedVariable(HasValue, ResourceVariable):
    """Stands for its copy in the replica that is being built, or the copy that is being updated, or else the first."""

    def __init__(self, strategy: Any, copies: Sequence[Variable], aggregation: VariableAggregation) -> None:
        self.distribute_strategy = strategy
        self.values: tuple[Any, ...] = tuple(copies)
        self._aggregation = aggregation
        self._joint_initializer: tuple[list[Operation], Operation | None] = [], None
        for each in copies:
            each.storage.variable = self
        # The graph may be finalized before anybody asks for these.
        if not self.is_eager:
            _ = self.initializer

    name, dtype, shape, graph = (_of_primary(each) for each in ("name", "dtype", "shape", "graph"))
    trainable, constraint, synchronization = map(_of_primary, ("trainable", "constraint", "synchronization"))
    is_eager, initial_value, to_proto = map(_of_primary, ("is_eager", "initial_value", "to_proto"))
    _shared_name, _initializer_op = _of_primary("_shared_name"), _of_primary("_initializer_op")
    _storage, op, device = _of_current("storage"), _of_current("op"), _of_current("device")

    @property
    def primary(self) -> Any:
        """The first copy, which has the variable's name."""
        return self.values[0]

    def _current(self) -> Any:
        return self.values[(current_index() or 0) % len(self.values)]

    def creating_alike(self) -> AbstractContextManager[Any]:
        """Internal. A context in which new variables are made by this one's strategy."""
        return self.distribute_strategy.scope()  # type: ignore[no-any-return]

    @property
    def initializer(self) -> Any:
        initializers = [each.initializer for each in self.values]
        if len(initializers) == 1 or self.is_eager:
            return initializers[0]
        if initializers != self._joint_initializer[0]:
            with self.graph.as_default(), init_scope():
                self._joint_initializer = initializers, basic.group(initializers, name=f"{self._shared_name}/init")
        return self._joint_initializer[1]

    def is_initialized(self, name: str | None = None) -> Tensor:
        flags: list[Tensor] = [each.is_initialized(name) for each in self.values]
        return functools.reduce(maths.logical_and, flags)

    def initialized_value(self) -> Tensor:
        value: Tensor = self._current().initialized_value()
        return value

    def set_shape(self, shape: Any) -> None:
        for each in self.values:
            each.set_shape(shape)

    def whole_value(self) -> Tensor:
        """Internal. What a checkpoint stores."""
        value: Tensor = self.primary._as_graph_element()
        return value

    def shares(self, whole: Any) -> list[Any]:
        """Internal. What each copy must be for the variable as a whole to have this value."""
        return [whole] * len(self.values)

    def load(self, value: Any, session: hooks.Session | None = None) -> None:
        for each, share in zip(self.values, self.shares(np.asarray(value))):
            each.load(share, session)

    def value(self) -> Any:
        return self._current().value()

    def read_value(self) -> Any:
        return self._current().read_value()

    def sparse_read(self, indices: Any, name: str | None = None) -> Any:
        return self._current().sparse_read(indices, name)

    def gather_nd(self, indices: Any, name: str | None = None) -> Any:
        return self._current().gather_nd(indices, name)

    def _as_graph_element(self) -> Any:
        return self._current()._as_graph_element()

    def after(self, update: Operation) -> Any:
        if self.is_eager:
            return self
        updated = copy.copy(self)
        updated.values = tuple(each.after(update) for each in self.values)
        return updated

    def __copy__(self) -> DistributedVariable:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def _change(self, change: Change, *operands: Any, is_additive: bool = False) -> Any:
        """Applies `change` as the context asks. More than one operand means a part of the variable, then its value."""
        if replicas.updated_copies.top() is not None:
            return change(self._current(), *operands)
        replica = replicas.current_replica()
        if replica is None or replica.num_replicas_in_sync == 1:
            return self._change_all(change, [operands] * len(self.values))
        if self._aggregation is VariableAggregation.NONE:
            raise ValueError(
                f"You must specify an aggregation method to update {self.name} in a replica context: give the "
                "variable `aggregation=`, or update it within `merge_call`."
            )
        if len(operands) > 1 and not (is_additive or self._aggregation is VariableAggregation.ONLY_FIRST_REPLICA):
            raise NotImplementedError(
                f"The replicas may name different parts of {self.name}, so {self._aggregation.name} can combine only "
                "their scatter_add and scatter_sub. Use ONLY_FIRST_REPLICA, or update it within `merge_call`."
            )

        def once(strategy: Any, *given: Any) -> Any:
            own = [*map(strategy.extended._one_for_each_replica, given)]
            if len(given) == 1 or self._aggregation is VariableAggregation.ONLY_FIRST_REPLICA:
                merged = [_aggregate(self._aggregation, strategy.extended._of_all_workers(parts)) for parts in own]
                return self._change_all(change, [merged] * len(self.values))
            rows = strategy.reduce(self._aggregation.name, PerReplica([*map(self._as_rows, *own)]), axis=None)
            return self._change_all(change, [(rows.indices, rows.values)] * len(self.values))

        return replica.merge_call(once, (*map(convert, operands[:-1]), convert(operands[-1], self.dtype)))

    def _as_rows(self, indices: Tensor, updates: Tensor) -> IndexedSlices:
        """A scatter takes indices of any rank, and a scalar for all its updates."""
        flat = arrays.reshape(indices, [-1])
        shape = arrays.concat([arrays.shape(flat), arrays.shape(self.primary)[1:]], 0)
        return IndexedSlices(
            arrays.fill(shape, updates) if updates.shape.rank == 0 else arrays.reshape(updates, shape), flat
        )

    def _change_all(self, change: Change, operands: Sequence[Sequence[Any]]) -> Any:
        updates = []
        for index, (each, own) in enumerate(zip(self.values, operands)):
            with replicas.updated_copies.push(index), colocate_with(each, ignore_existing=True):
                updates.append(change(each, *own))
        return self if self.is_eager else self.after(basic.group(updates))

    def _assigned(self, method: str, value: Any, name: str | None, read_value: bool) -> Any:
        def change(variable: Variable, operand: Any) -> Any:
            return getattr(variable, method)(operand, name=name and name.removesuffix("/"))

        if isinstance(value, DistributedValues) and current_index() is None:
            value = convert(value)
        updated = self._change(change, value)
        return updated if read_value else None if self.is_eager else updated.op

    def assign(self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True) -> Any:
        return self._assigned("assign", value, name, read_value)

    def assign_add(
        self, delta: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return self._assigned("assign_add", delta, name, read_value)

    def assign_sub(
        self, delta: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return self._assigned("assign_sub", delta, name, read_value)

    def scatter_copies(self, kind: str, indices: Any, updates: Any, name: str | None) -> Any:
        """Internal. Does the work of the scatter functions."""

        def change(variable: Variable, at: Any, rows: Any) -> Any:
            return scatters.scatter(kind, variable, at, rows, None, name)

        return self._change(change, indices, updates, is_additive=kind in ("Add", "Sub"))

    def _strided_slice_assign(self, begin: Tensor, end: Tensor, strides: Tensor, value: Any, **attrs: Any) -> Any:
        return self._change(lambda each, *rest: each._strided_slice_assign(*rest, **attrs), begin, end, strides, value)

    def count_up_to(self, limit: int) -> Tensor:
        raise NotImplementedError(f"count_up_to cannot count with the distributed variable {self.name}.")

    def __repr__(self) -> str:
        return f"{type(self).__name__}:{dict(enumerate(self.values))}"


class MirroredVariable(DistributedVariable):
    """A copy for each replica. Every update goes to all of them, so they stay equal."""


class AggregatingVariable(DistributedVariable):
    """One variable, whose updates from the replicas are combined by `aggregation` and applied once."""

    def __init__(self, strategy: Any, v: Variable, aggregation: VariableAggregation) -> None:
        super().__init__(strategy, [v], aggregation)

    def get(self) -> Any:
        """The variable inside."""
        return self.primary


class CachingVariable(DistributedVariable):
    """Stands for `v`. All devices share one memory, so a read is as near as any cached copy could be."""

    def __init__(self, v: Variable) -> None:
        if not isinstance(v, ResourceVariable):
            raise TypeError(f"A CachingVariable needs a resource variable, not {v!r}.")
        self.values, self._aggregation = (v,), v.aggregation
        self.distribute_strategy = getattr(v, "distribute_strategy", None)

    def get(self) -> Any:
        """The variable inside."""
        return self.primary

    def creating_alike(self) -> AbstractContextManager[Any]:
        return replicas.copied_like(self.primary)

    def _change(self, change: Change, *operands: Any, is_additive: bool = False) -> Any:
        return change(self.primary, *operands)


class SyncOnReadVariable(DistributedVariable):
    """Each replica updates its own copy. Across replicas, reading combines them by `aggregation`."""

    is_local_to_replica = True
    _whole: Tensor | None = None

    def __init__(self, strategy: Any, copies: Sequence[Variable], aggregation: VariableAggregation) -> None:
        super().__init__(strategy, copies, aggregation)
        if not self.is_eager and aggregation is not VariableAggregation.NONE:
            with init_scope():
                self.whole_value()

    def _combined(self, read: Callable[[Any], Any]) -> Any:
        if self._aggregation is VariableAggregation.NONE:
            raise ValueError(f"{self.name} is synchronized ON_READ, so it needs an aggregation to be read as a whole.")
        return _aggregate(
            self._aggregation, self.distribute_strategy.extended._of_all_workers([*map(read, self.values)])
        )

    def _read_by(self, read: Callable[[Any], Any]) -> Any:
        return self._combined(read) if current_index() is None else read(self._current())

    def whole_value(self) -> Tensor:
        if self.is_eager or self._whole is None:
            with self.graph.as_default():
                self._whole = self._combined(lambda each: each._as_graph_element())
        return self._whole

    def shares(self, whole: Any) -> list[Any]:
        if self._aggregation is not VariableAggregation.SUM:
            return [whole] * len(self.values)
        count = self.distribute_strategy.num_replicas_in_sync
        share = whole // count if self.dtype.is_integer else whole / count
        last = whole - share * (count - 1)
        return [last if index == count - 1 else share for index in self.distribute_strategy._own_replicas()]

    def value(self) -> Any:
        return self._read_by(lambda each: each.value())

    def read_value(self) -> Any:
        return self._read_by(lambda each: each.read_value())

    def sparse_read(self, indices: Any, name: str | None = None) -> Any:
        return self._read_by(lambda each: each.sparse_read(indices, name))

    def gather_nd(self, indices: Any, name: str | None = None) -> Any:
        return self._read_by(lambda each: each.gather_nd(indices, name))

    def _as_graph_element(self) -> Any:
        return self.whole_value() if current_index() is None else super()._as_graph_element()

    def after(self, update: Operation) -> Any:
        updated = super().after(update)
        updated._whole = None
        return updated

    def _change(self, change: Change, *operands: Any, is_additive: bool = False) -> Any:
        if current_index() is not None:
            return change(self._current(), *operands)
        if self._aggregation is not VariableAggregation.SUM:
            return self._change_all(change, [operands] * len(self.values))
        if len(operands) > 1:
            raise NotImplementedError(f"Only a replica can update part of {self.name}, whose copies are summed.")
        return self._change_all(change, [(share,) for share in self.shares(convert(operands[0], self.dtype))])
