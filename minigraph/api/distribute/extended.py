"""`StrategyExtended`: the lower level of a strategy, which libraries use."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

from minigraph.api.distribute import threads
from minigraph.api.distribute.contexts import ReplicaContext
from minigraph.api.distribute.reductions import ReduceOp
from minigraph.api.distribute.steps import MultiStepContext, run_steps
from minigraph.api.distribute.values import DistributedValues, Mirrored, regroup, select
from minigraph.api.distribute.variables import DistributedVariable
from minigraph.framework import IndexedSlices, Operation, colocate_with, control_dependencies, device, nest, replicas
from minigraph.framework.tensor import Tensor
from minigraph.ops import basic
from minigraph.runtime.eager.function import Function


class StrategyExtended:
    """What `Strategy.extended` is."""

    experimental_between_graph = False
    experimental_require_static_shapes = False
    experimental_should_init = should_checkpoint = should_save_summary = True
    _worker, _worker_count = 0, 1
    """Which of the processes that run replicas this is, and how many there are."""

    def __init__(self, strategy: Any, worker_devices: Sequence[str], parameter_devices: Sequence[str]) -> None:
        self._strategy = strategy
        self.worker_devices, self.parameter_devices = tuple(worker_devices), tuple(parameter_devices)

    def _require_cross_replica(self, what: str) -> None:
        if replicas.current_replica() is not None:
            raise RuntimeError(
                f"{what} requires being in cross-replica context: use get_replica_context().merge_call()."
            )

    def _one_for_each_replica(self, value: Any) -> Sequence[Any]:
        """A value that is not distributed is the same in each."""
        if isinstance(value, DistributedValues) or getattr(value, "is_local_to_replica", False):
            return list(value.values)
        return [value] * len(self.worker_devices)

    def _of_all_workers(self, parts: Sequence[Any]) -> Sequence[Any]:
        """Given a value for each replica of this process, those of every replica."""
        return parts

    def call_for_each_replica(
        self, fn: Callable[..., Any], args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        """Calls `fn` in each replica, on its part of the arguments. Results that differ become a `PerReplica`."""
        self._require_cross_replica("Running replicas")
        traced = getattr(fn, "_function", fn) if hasattr(fn, "__self__") else fn
        with self._strategy.scope():
            if isinstance(traced, Function):
                return self._as_one_function(traced)(*args, **(kwargs or {}))
            return self._replicate(fn, tuple(args), dict(kwargs or {}))

    def _as_one_function(self, function: Function) -> Function:
        """All the replicas of a `function` are traced together, and so are one step."""
        made: dict[Any, Function] = vars(function).setdefault("_replicated", {})
        if self not in made:
            body = function if function.input_signature else function.python_function
            made[self] = Function(lambda *args, **kwargs: self._replicate(body, args, kwargs))
        return made[self]

    def _replicate(self, fn: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if len(self.worker_devices) > 1:
            return threads.call_in_turns(self._strategy, fn, args, kwargs)
        place = replicas.Place(self._strategy, ReplicaContext(self._strategy, 0))
        with replicas.places.push(place), device(self.worker_devices[0]):
            return fn(*select(0, args), **select(0, kwargs))

    def _devices_of(self, destinations: Any) -> list[str]:
        if isinstance(destinations, str):
            return [destinations]
        if isinstance(destinations, DistributedValues | DistributedVariable):
            return [each.device for each in destinations.values]
        return list(destinations) if isinstance(destinations, list | tuple) else [destinations.device]

    def broadcast_to(self, tensor: Any, destinations: Any) -> Any:
        """`tensor` on the devices of `destinations`: a variable, a distributed value or a device's name."""
        copies = []
        for where in self._devices_of(destinations):
            with colocate_with(None, ignore_existing=True), device(where):
                is_sparse = isinstance(tensor, IndexedSlices)
                copies.append(nest.map_structure(basic.identity, tensor, expand_composites=is_sparse))
        return regroup(copies, Mirrored)

    def reduce_to(
        self, reduce_op: ReduceOp | str, value: Any, destinations: Any, experimental_hints: Any = None
    ) -> Any:
        """The sum or the mean of the replicas' values, on the devices of `destinations`."""
        return self.broadcast_to(self._strategy.reduce(reduce_op, value, axis=None), destinations)

    def batch_reduce_to(
        self, reduce_op: ReduceOp | str, value_destination_pairs: Iterable[Any], experimental_hints: Any = None
    ) -> list[Any]:
        """`reduce_to` for each pair."""
        return [self.reduce_to(reduce_op, value, destinations) for value, destinations in value_destination_pairs]

    def update(
        self,
        var: Any,
        fn: Callable[..., Any],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        group: bool = True,
    ) -> Any:
        """Calls `fn(copy, *args, **kwargs)` for each copy of `var`. With `group`, any result waits for all of them."""
        copies = var.values if isinstance(var, DistributedVariable) else [var]
        return self._update(fn, [(each.device, (each, *args)) for each in copies], kwargs, group)

    def update_non_slot(
        self,
        colocate_with: Any,
        fn: Callable[..., Any],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        group: bool = True,
    ) -> Any:
        """Calls `fn` for each of the devices that `non_slot_devices` gave."""
        return self._update(fn, [(where, tuple(args)) for where in self._devices_of(colocate_with)], kwargs, group)

    def _update(self, fn: Callable[..., Any], calls: Sequence[Any], kwargs: Any, group: bool) -> Any:
        self._require_cross_replica("An update")
        if any(type(x) is not Mirrored and isinstance(x, DistributedValues) for x in nest.flatten([calls[0], kwargs])):
            raise TypeError("The copies of a variable must stay equal, so reduce a PerReplica value before an update.")
        results = []
        for index, (where, args) in enumerate(calls):
            with replicas.updated_copies.push(index), device(where):
                results.append(fn(*select(index, args), **select(index, kwargs or {})))
        if not group:
            return nest.map_structure(lambda *parts: parts, *results)
        return results[0] if len(results) == 1 else nest.map_structure(_after_all, *results)

    def non_slot_devices(self, var_list: Sequence[Any]) -> tuple[str, ...]:
        """Where the variables that an optimizer keeps for all of `var_list` belong."""
        return self.parameter_devices

    def colocate_vars_with(self, colocate_with_variable: Any) -> AbstractContextManager[Any]:
        """A context in which new variables are on the devices of this one."""
        return replicas.copied_like(colocate_with_variable)

    def read_var(self, v: Any) -> Any:
        """The value of a variable as a whole."""
        with replicas.places.push(replicas.Place(self._strategy)):
            return basic.identity(v)

    def value_container(self, value: Any) -> Any:
        """The distributed variable of which `value` is a copy, or else `value`."""
        owner = getattr(getattr(value, "storage", None), "variable", None)
        return owner if isinstance(owner, DistributedVariable) else value

    def variable_created_in_scope(self, v: Any) -> bool:
        """Whether this strategy made `v`."""
        return getattr(v, "distribute_strategy", None) is self._strategy

    def experimental_run_steps_on_iterator(
        self, fn: Callable[..., Any], iterator: Any, iterations: Any = 1, initial_loop_values: Any = None
    ) -> MultiStepContext:
        """Calls `fn(context, inputs)` on the next `iterations` elements, in a graph as one loop."""
        with self._strategy.scope():
            return run_steps(self._strategy, fn, iterator, iterations, initial_loop_values or {})


def _after_all(*results: Any) -> Any:
    if all(each is None for each in results):
        return None
    if any(isinstance(each, Operation) for each in results):
        return basic.group(results)
    with control_dependencies(results):
        tensors: list[Tensor] = [basic.identity(each) for each in results]
    return Mirrored(tensors)
