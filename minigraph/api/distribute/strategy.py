"""`Strategy`, and the one that is in force."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from minigraph.api.distribute.contexts import InputContext, ReplicaContext
from minigraph.api.distribute.extended import StrategyExtended
from minigraph.api.distribute.inputs import DistributedDataset, DistributedIterator, InputReplicationMode
from minigraph.api.distribute.reductions import ReduceOp, as_reduce_op, combine, combine_along
from minigraph.api.distribute.values import DistributedValues, regroup
from minigraph.api.distribute.variables import DistributedVariable
from minigraph.framework import DeviceSpec, hooks, name_scope, nest, replicas
from minigraph.ops import arrays, basic, state


class Strategy:
    """Says which devices a step's replicas run on, and where its variables are."""

    def __init__(self, worker_devices: Sequence[str], parameter_devices: Sequence[str]) -> None:
        self.extended = StrategyExtended(self, worker_devices, parameter_devices)

    @property
    def num_replicas_in_sync(self) -> int:
        return len(self.extended.worker_devices) * self.extended._worker_count

    def _own_replicas(self) -> range:
        """The numbers of the replicas that this process runs."""
        count = len(self.extended.worker_devices)
        return range(self.extended._worker * count, (self.extended._worker + 1) * count)

    def _create_variable(self, create: Callable[..., Any], **arguments: Any) -> Any:
        raise NotImplementedError

    def _creator(self, create: Callable[..., Any], **arguments: Any) -> Any:
        model = replicas.variable_models.top()
        if arguments.get("variable_def") is not None or (
            model is not None and not self.extended.variable_created_in_scope(model)
        ):
            return create(**arguments)
        return self._create_variable(create, **{**arguments, "use_resource": True})

    @contextmanager
    def scope(self) -> Iterator[Strategy]:
        """A context in which this strategy makes the variables."""
        with ExitStack() as scopes:
            if not has_strategy():
                scopes.enter_context(replicas.places.push(replicas.Place(self)))
                scopes.enter_context(hooks.variable_creators.push(self._creator))
            elif get_strategy() is not self:
                raise RuntimeError(f"Mixing different tf.distribute.Strategy objects: {get_strategy()} is not {self}")
            yield self

    def run(
        self,
        fn: Callable[..., Any],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        options: Any = None,
    ) -> Any:
        """Calls `fn` in each replica, on its part of the arguments. Results that differ become a `PerReplica`."""
        if not isinstance(args, list | tuple):
            raise ValueError(f"positional args must be a list or tuple, got {type(args)}")
        return self.extended.call_for_each_replica(fn, args, kwargs)

    experimental_run_v2 = run

    def experimental_run(self, fn: Callable[..., Any], input_iterator: Any = None) -> Any:
        """Runs `fn` on the iterator's next element."""
        return self.run(fn, () if input_iterator is None else (input_iterator.get_next(),))

    def reduce(self, reduce_op: ReduceOp | str, value: Any, axis: Any = None) -> Any:
        """The sum or the mean of the replicas' values, and with `axis`, of the entries along it too."""
        self.extended._require_cross_replica("A reduction")
        how = as_reduce_op(reduce_op)

        def reduced(leaf: Any) -> Any:
            parts = self.extended._one_for_each_replica(leaf)
            return combine(how, parts) if axis is None else combine_along(how, parts, axis)

        with name_scope("Reduce"):
            return nest.map_structure(reduced, value)

    def gather(self, value: Any, axis: int) -> Any:
        """The replicas' values, joined along `axis`."""
        self.extended._require_cross_replica("Gathering")
        return nest.map_structure(lambda x: arrays.concat(self.extended._one_for_each_replica(x), axis), value)

    def experimental_local_results(self, value: Any) -> tuple[Any, ...]:
        """The parts of a distributed value, the copies of a variable, or else the value alone."""
        if isinstance(value, DistributedValues | DistributedVariable):
            return value.values
        return (value,)

    unwrap = experimental_local_results

    def group(self, value: Any, name: str | None = None) -> Any:
        """An op that finishes when every replica's part of `value` has."""
        parts = [part for part in nest.flatten(value, expand_composites=True) if part is not None]
        return basic.group(parts, name=name)

    def experimental_distribute_values_from_function(self, value_fn: Callable[[Any], Any]) -> Any:
        """The `PerReplica` of what `value_fn(context)` gives for each replica."""
        return regroup([value_fn(ValueContext(index, self.num_replicas_in_sync)) for index in self._own_replicas()])

    def experimental_distribute_dataset(self, dataset: Any, options: Any = None) -> DistributedDataset:
        """Splits each batch among the replicas. Where it does not divide, the last get fewer examples, or none."""
        return DistributedDataset(dataset, self.num_replicas_in_sync, self._own_replicas(), splits_batches=True)

    def distribute_datasets_from_function(
        self, dataset_fn: Callable[[InputContext], Any], options: Any = None
    ) -> DistributedDataset:
        """Gives each replica in turn an element of the dataset that `dataset_fn` makes."""
        context = InputContext(self.extended._worker_count, self.extended._worker, self.num_replicas_in_sync)
        return DistributedDataset(
            dataset_fn(context), self.num_replicas_in_sync, self._own_replicas(), splits_batches=False
        )

    experimental_distribute_datasets_from_function = distribute_datasets_from_function

    def make_dataset_iterator(self, dataset: Any) -> DistributedIterator:
        """An iterator of `experimental_distribute_dataset`, which must be initialized."""
        return DistributedIterator(self.experimental_distribute_dataset(dataset))

    def make_input_fn_iterator(
        self, input_fn: Callable[[InputContext], Any], replication_mode: Any = InputReplicationMode.PER_WORKER
    ) -> DistributedIterator:
        """An iterator of `distribute_datasets_from_function`, which must be initialized."""
        InputReplicationMode(replication_mode)
        return DistributedIterator(self.distribute_datasets_from_function(input_fn))

    def update_config_proto(self, config_proto: Any) -> Any:
        """A copy of a `ConfigProto` with as many CPU devices as this strategy needs."""
        config = copy.deepcopy(config_proto)
        specs = map(DeviceSpec.from_string, self.extended.worker_devices + self.extended.parameter_devices)
        needed = max([1, *((spec.device_index or 0) + 1 for spec in specs if spec.device_type == "CPU")])
        config.device_count["CPU"] = max(needed, config.device_count.get("CPU", 1))
        return config


class ValueContext:
    """Which replica a value is being made for."""

    def __init__(self, replica_id_in_sync_group: int = 0, num_replicas_in_sync: int = 1) -> None:
        self.replica_id_in_sync_group = replica_id_in_sync_group
        self.num_replicas_in_sync = num_replicas_in_sync


class _DefaultExtended(StrategyExtended):
    def _replicate(self, fn: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        outer, replicas.places.entries = replicas.places.entries, []
        try:
            return fn(*args, **kwargs)
        finally:
            replicas.places.entries = outer

    def variable_created_in_scope(self, v: Any) -> bool:
        return isinstance(v, state.Variable) and getattr(v, "distribute_strategy", None) is None


class _DefaultStrategy(Strategy):
    """One replica, which is all the code outside any other strategy's scope."""

    def __init__(self) -> None:
        self.extended = _DefaultExtended(self, [""], [""])

    @contextmanager
    def scope(self) -> Iterator[Strategy]:
        if has_strategy():
            raise RuntimeError("Must not nest tf.distribute.Strategy scopes.")
        yield self


_default = _DefaultStrategy()
_default_replica = ReplicaContext(_default, 0)


def get_strategy() -> Any:
    """The strategy whose scope this thread is in, or else the default one."""
    place = replicas.places.top()
    return _default if place is None else place.strategy


def has_strategy() -> bool:
    """Whether this thread is in the scope of a strategy other than the default."""
    return get_strategy() is not _default


def get_replica_context() -> Any:
    """The context of this replica, which outside any strategy is the default's. None across replicas."""
    place = replicas.places.top()
    return _default_replica if place is None else place.replica


def in_cross_replica_context() -> bool:
    """Whether this thread is in a strategy's scope or a `merge_call`, and not in a replica."""
    return get_replica_context() is None


def get_loss_reduction() -> ReduceOp:
    """Optimizers add up the replicas' gradients, so divide a loss by the size of the whole batch."""
    return ReduceOp.SUM


_chosen = ExitStack()


def experimental_set_strategy(strategy: Strategy | None) -> None:
    """Enters the strategy's scope for good, after leaving the one that the last call entered."""
    _chosen.close()
    if has_strategy():
        raise RuntimeError("Must not be called inside a `tf.distribute.Strategy` scope.")
    if strategy is not None:
        _chosen.enter_context(strategy.scope())
