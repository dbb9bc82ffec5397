"""The `place` pass."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from minigraph.framework import dtypes
from minigraph.framework.devices import DeviceSpec
from minigraph.ir.prim import StepFailure
from minigraph.ops.core import OPS
from minigraph.passes.base import GraphPass
from minigraph.passes.graph import GraphOp, StepGraph

_FIELDS = ("job", "replica", "task", "device_type", "device_index")


@dataclass(frozen=True)
class Place(GraphPass):
    """Gives each op one of the session's devices: the same one for all the ops of a colocation group."""

    name = "place"

    def __call__(self, graph: StepGraph) -> StepGraph:
        requests = {op.device for op in graph.ops.values()}
        has_choice = len(graph.devices) > 1 or not all(_compatible(request, graph.devices[0]) for request in requests)
        chosen = {}
        if has_choice and any(requests):
            for members in _colocation_groups(graph):
                device = _choose(graph, members)
                chosen.update({member.name: device for member in members})
        return graph.with_ops(op.replace(device=chosen.get(op.name, graph.devices[0])) for op in graph.ops.values())


@functools.lru_cache(maxsize=1024)
def _compatible(first: str, second: str) -> bool:
    left, right = DeviceSpec.from_string(first), DeviceSpec.from_string(second)
    pairs = ((getattr(left, field), getattr(right, field)) for field in _FIELDS)
    return all(a is None or b is None or a == b for a, b in pairs)


def _colocation_groups(graph: StepGraph) -> Iterable[list[GraphOp]]:
    import networkx

    members = dict(graph.ops)
    links: networkx.Graph[str] = networkx.Graph()
    links.add_nodes_from(members)
    for op in graph.ops.values():
        for name in op.colocated_with:
            if name not in members and name in graph.user_ops:
                members[name] = graph.user_ops[name]
            if name in members:
                links.add_edge(op.name, name)
        for source in op.inputs:
            dtype, _ = graph.describe(source)
            if source.op in graph.ops and (dtype is dtypes.resource or (dtype.is_ref and _takes_a_variable(op))):
                # An op that is handed a variable runs where the variable is, whatever it asked for.
                links.add_edge(op.name, source.op)
                members[op.name] = op.replace(device="")
    for names in networkx.connected_components(links):
        yield sorted((members[name] for name in names), key=lambda op: (op.serial, op.name))


def _takes_a_variable(op: GraphOp) -> bool:
    """Other ops, such as a saver's, only copy the value of a reference, and may be given those of many devices."""
    return op.type in OPS and any(each.takes == "Slot" for each in OPS[op.type].signature.inputs)


def _choose(graph: StepGraph, members: Sequence[GraphOp]) -> str:
    askers = {op.device: op for op in reversed(members) if op.device}
    candidates = list(graph.devices)
    for op in reversed(askers.values()):
        narrowed = [device for device in candidates if _compatible(op.device, device)]
        if narrowed:
            candidates = narrowed
        elif not graph.allow_soft_placement:
            raise StepFailure("InvalidArgumentError", _complaint(graph, op, askers.values()), op.origin or (op.name,))
    return candidates[0]


def _complaint(graph: StepGraph, op: GraphOp, askers: Iterable[GraphOp]) -> str:
    rivals = [other for other in askers if not _compatible(op.device, other.device)]
    if rivals:
        listed = ", ".join(f"'{each.name}' on {each.device}" for each in (*rivals, op))
        return f"Cannot colocate nodes that ask for different devices: {listed}."
    return (
        f"Cannot assign a device for operation {op.name}: it was explicitly assigned to {op.device}, but the available "
        f"devices are [{', '.join(graph.devices)}]. Pass ConfigProto(allow_soft_placement=True) to run it on the CPU."
    )
