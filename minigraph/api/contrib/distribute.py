"""`contrib.distribute`: the older names and arguments of `tf.distribute`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigraph.api import distribute
from minigraph.api.distribute import (
    CrossDeviceOps,
    Monitor,
    OneDeviceStrategy,
    ReplicaContext,
    StandardSingleLossStep,
    get_loss_reduction,
    get_replica_context,
    get_strategy,
    has_strategy,
    in_cross_replica_context,
)

__all__ = [
    "AllReduceCrossDeviceOps",
    "CollectiveAllReduceStrategy",
    "CrossDeviceOps",
    "DistributionStrategy",
    "MirroredStrategy",
    "Monitor",
    "OneDeviceStrategy",
    "ParameterServerStrategy",
    "ReplicaContext",
    "StandardSingleLossStep",
    "get_cross_replica_context",
    "get_distribution_strategy",
    "get_loss_reduction",
    "get_replica_context",
    "get_strategy",
    "has_distribution_strategy",
    "has_strategy",
    "in_cross_replica_context",
    "require_replica_context",
]

DistributionStrategy = distribute.Strategy
get_distribution_strategy = get_strategy
has_distribution_strategy = has_strategy


def _gpus(count: int | None) -> list[str] | None:
    return [f"/device:GPU:{index}" for index in range(count or 0)] or None


class MirroredStrategy(distribute.MirroredStrategy):
    """A replica on each of `devices`, or of `num_gpus` GPUs. With one worker, `auto_shard_dataset` has no effect."""

    def __init__(
        self,
        devices: Sequence[str] | None = None,
        num_gpus: int | None = None,
        num_gpus_per_worker: int | None = None,
        cross_device_ops: Any = None,
        auto_shard_dataset: bool = False,
        cross_tower_ops: Any = None,
    ) -> None:
        if sum(each is not None for each in (devices, num_gpus, num_gpus_per_worker)) > 1:
            raise ValueError("Give only one of `devices`, `num_gpus` and `num_gpus_per_worker`.")
        chosen = _gpus(num_gpus or num_gpus_per_worker) if devices is None else devices
        super().__init__(chosen, cross_device_ops or cross_tower_ops)


class ParameterServerStrategy(distribute.experimental.CentralStorageStrategy):
    """One copy of each variable, for the replicas of this process."""

    def __init__(self, num_gpus_per_worker: int = 0) -> None:
        super().__init__(_gpus(num_gpus_per_worker))


class CollectiveAllReduceStrategy(distribute.experimental.MultiWorkerMirroredStrategy):
    """One replica in each rank of the job."""

    def __init__(
        self, num_gpus_per_worker: int = 0, communication: Any = distribute.experimental.CollectiveCommunication.AUTO
    ) -> None:
        if num_gpus_per_worker > 1:
            raise NotImplementedError(
                f"A worker has one replica, not {num_gpus_per_worker}. Launch more ranks instead."
            )
        super().__init__(communication)


class AllReduceCrossDeviceOps(distribute.NcclAllReduce):
    """The arguments are hints without effect."""

    def __init__(
        self,
        all_reduce_alg: str = "nccl",
        num_packs: int = 1,
        agg_small_grads_max_bytes: int = 0,
        agg_small_grads_max_group: int = 10,
    ) -> None:
        super().__init__(num_packs)


def get_cross_replica_context() -> Any:
    """The current strategy, or None inside a replica."""
    return get_strategy() if in_cross_replica_context() else None


def require_replica_context(replica_ctx: Any) -> None:
    """Raises unless this is the current replica's context."""
    if get_replica_context() is not replica_ctx:
        raise RuntimeError("This must be called in the replica to which the ReplicaContext belongs.")
