"""The primitives: all that the compiler's passes and back ends need to know."""

from minigraph.ir.primitives.arithmetic import Bitcast, Contract, Convert, Map, Reduce, Scan, Sort
from minigraph.ir.primitives.collectives import (
    AllGather,
    AllReduce,
    AllToAll,
    Assemble,
    Collective,
    Exchange,
    OwnPart,
    PartIndex,
    ReduceScatter,
    Shard,
)
from minigraph.ir.primitives.control import Check, DefineSize, HostCall, If, Require, While
from minigraph.ir.primitives.indexing import Gather, OverlapAdd, Scatter, UpdateSlice
from minigraph.ir.primitives.kernels import Copy, Launch
from minigraph.ir.primitives.sources import Constant, Dim, Iota, RandomBits
from minigraph.ir.primitives.views import Broadcast, Concat, Pad, Reshape, Slice, Transpose, View, Window

__all__ = [
    "AllGather",
    "AllReduce",
    "AllToAll",
    "Assemble",
    "Bitcast",
    "Broadcast",
    "Check",
    "Collective",
    "Concat",
    "Constant",
    "Contract",
    "Convert",
    "Copy",
    "DefineSize",
    "Dim",
    "Exchange",
    "Gather",
    "HostCall",
    "If",
    "Iota",
    "Launch",
    "Map",
    "OverlapAdd",
    "OwnPart",
    "Pad",
    "PartIndex",
    "RandomBits",
    "Reduce",
    "ReduceScatter",
    "Require",
    "Reshape",
    "Scan",
    "Scatter",
    "Shard",
    "Slice",
    "Sort",
    "Transpose",
    "UpdateSlice",
    "View",
    "While",
    "Window",
]
