"""Strategies, which run one model's code as several replicas of a step."""

from minigraph.api.distribute import cluster_resolver, experimental
from minigraph.api.distribute.contexts import InputContext, ReplicaContext
from minigraph.api.distribute.extended import StrategyExtended
from minigraph.api.distribute.inputs import InputReplicationMode
from minigraph.api.distribute.reductions import ReduceOp
from minigraph.api.distribute.steps import Monitor, StandardSingleLossStep
from minigraph.api.distribute.strategies import (
    CrossDeviceOps,
    HierarchicalCopyAllReduce,
    MirroredStrategy,
    NcclAllReduce,
    OneDeviceStrategy,
    ReductionToOneDevice,
)
from minigraph.api.distribute.strategy import (
    Strategy,
    experimental_set_strategy,
    get_loss_reduction,
    get_replica_context,
    get_strategy,
    has_strategy,
    in_cross_replica_context,
)
from minigraph.api.distribute.values import DistributedValues
from minigraph.api.distribute.variables import AggregatingVariable, CachingVariable
from minigraph.api.train.server import Server

__all__ = [
    "AggregatingVariable",
    "CachingVariable",
    "CrossDeviceOps",
    "DistributedValues",
    "HierarchicalCopyAllReduce",
    "InputContext",
    "InputReplicationMode",
    "MirroredStrategy",
    "Monitor",
    "NcclAllReduce",
    "OneDeviceStrategy",
    "ReduceOp",
    "ReductionToOneDevice",
    "ReplicaContext",
    "Server",
    "StandardSingleLossStep",
    "Strategy",
    "StrategyExtended",
    "cluster_resolver",
    "experimental",
    "experimental_set_strategy",
    "get_loss_reduction",
    "get_replica_context",
    "get_strategy",
    "has_strategy",
    "in_cross_replica_context",
]
