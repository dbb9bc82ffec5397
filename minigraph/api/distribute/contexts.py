"""Where code runs: in one replica, or across all of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from minigraph.api.distribute.reductions import ReduceOp, as_reduce_op
from minigraph.api.distribute.values import select
from minigraph.framework import (
    Operation,
    Tensor,
    constant,
    convert_to_tensor,
    dtypes,
    get_default_graph,
    nest,
    replicas,
)
from minigraph.ops.basic import identity_n

Merge = Callable[[Callable[..., Any], Sequence[Any], Mapping[str, Any]], Any]


class ReplicaContext:
    """What `get_replica_context` gives within `Strategy.run`."""

    def __init__(self, strategy: Any, replica_id_in_sync_group: int, merge: Merge | None = None) -> None:
        self.strategy = strategy
        self.index = replica_id_in_sync_group
        """Internal."""
        self.graph = get_default_graph()
        """Internal. Where the replicas can meet."""
        self._merge = merge

    @property
    def num_replicas_in_sync(self) -> int:
        return int(self.strategy.num_replicas_in_sync)

    @property
    def replica_id_in_sync_group(self) -> Tensor:
        """This replica's number, from 0."""
        return constant(self.strategy._own_replicas()[self.index], dtypes.int32)

    @property
    def devices(self) -> tuple[str, ...]:
        return (self.strategy.extended.worker_devices[self.index],)

    def merge_call(
        self, merge_fn: Callable[..., Any], args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        """Waits for every replica to make this call, and then calls `merge_fn(strategy, *args, **kwargs)` once.

        That gets a `PerReplica` for each argument in which they differ. Each replica gets its part of the result.
        """
        place = replicas.places.top()
        if (self._merge is not None or place is not None) and replicas.current_replica() is not self:
            raise RuntimeError("merge_call must be called by the replica whose context this is.")
        if self._merge is not None:
            return self._merge(merge_fn, args, kwargs or {})
        with replicas.places.push(replicas.Place(self.strategy)):
            return select(0, merge_fn(self.strategy, *args, **(kwargs or {})))

    def all_reduce(self, reduce_op: ReduceOp | str, value: Any, experimental_hints: Any = None) -> Any:
        """The sum or the mean over the replicas of each tensor in `value`. Every replica must call it."""
        how, parts = as_reduce_op(reduce_op), nest.flatten(value)
        is_dense = not any(hasattr(part, "indices") for part in parts)
        if is_dense:
            parts = [convert_to_tensor(part) for part in parts]
        reduced = self.merge_call(lambda strategy, all_parts: [strategy.reduce(how, x) for x in all_parts], (parts,))
        if not (is_dense and parts and self.num_replicas_in_sync > 1):
            return nest.pack_sequence_as(value, reduced)
        count = len(parts)

        def gradient(op: Operation, *incoming: Any) -> list[Any]:
            # This replica's part reaches the results of all the replicas.
            weights, replica = incoming[:count], replicas.current_replica()
            if replica is None:
                return [*weights, *[None] * count]
            sums = iter(replica.all_reduce(how, [each for each in weights if each is not None]))
            return [*[None] * count, *(None if each is None else next(sums) for each in weights)]

        marker = identity_n.make(([*reduced, *parts],), {})
        marker.custom_gradient = gradient
        return nest.pack_sequence_as(value, marker.outputs[:count])


class InputContext:
    """What a function that makes a dataset is told. Each process has one input pipeline."""

    def __init__(self, num_input_pipelines: int = 1, input_pipeline_id: int = 0, num_replicas_in_sync: int = 1) -> None:
        self.num_input_pipelines = num_input_pipelines
        self.input_pipeline_id = input_pipeline_id
        self.num_replicas_in_sync = num_replicas_in_sync

    def get_per_replica_batch_size(self, global_batch_size: int) -> int:
        """Each replica's share, which must come out even."""
        if global_batch_size % self.num_replicas_in_sync:
            raise ValueError(
                f"The `global_batch_size` {global_batch_size} is not divisible by "
                f"`num_replicas_in_sync` {self.num_replicas_in_sync}"
            )
        return global_batch_size // self.num_replicas_in_sync
