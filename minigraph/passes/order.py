"""The `order` pass."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from minigraph.ir.prim import StepFailure
from minigraph.ops.core import OPS
from minigraph.passes.base import GraphPass
from minigraph.passes.graph import GraphOp, StepGraph


@dataclass(frozen=True)
class Order(GraphPass):
    """Sorts the ops topologically. A write goes only when nothing else is ready, and ties go by creation.

    Each region is sorted on its own, and is listed just before the op that owns it.
    """

    name = "order"
    is_required = True

    def __call__(self, graph: StepGraph) -> StepGraph:
        members, waits = graph.by_region(), _waits(graph)

        def writes(op: GraphOp) -> bool:
            inner = (each for region in op.regions for each in members[region.name])
            return (op.type in OPS and OPS[op.type].writes) or any(map(writes, inner))

        def listed(region: str) -> Iterator[GraphOp]:
            for op in _sorted(members[region], waits, writes):
                for inner in op.regions:
                    yield from listed(inner.name)
                yield op

        ordered = list(listed(""))
        if len(ordered) < len(graph.ops):
            raise _unorderable(graph)
        return graph.with_ops(ordered)


def _waits(graph: StepGraph) -> dict[str, list[str]]:
    """The ops of its own region that each op waits for. The owner of a region waits for what the region uses."""
    owners = {region.name: op for op in graph.ops.values() for region in op.regions}
    waits: dict[str, list[str]] = {name: [] for name in graph.ops}
    for op in graph.ops.values():
        for name in graph.dependencies(op):
            region = graph.ops[name].region if name in graph.ops else op.region
            if owners.get(region) is not op:
                waiter = op
                while waiter.region != region:
                    waiter = owners[waiter.region]
                waits[waiter.name].append(name)
    return waits


def _sorted(ops: list[GraphOp], waits: dict[str, list[str]], writes: Callable[[GraphOp], bool]) -> Iterator[GraphOp]:
    waiting_for = [len(waits[op.name]) for op in ops]
    followers = defaultdict(list)
    for position, op in enumerate(ops):
        for name in waits[op.name]:
            followers[name].append(position)

    def priority(position: int) -> tuple[bool, int, int]:
        return writes(ops[position]), ops[position].serial, position

    ready = sorted(priority(position) for position, count in enumerate(waiting_for) if not count)
    while ready:
        op = ops[heapq.heappop(ready)[-1]]
        yield op
        for position in followers[op.name]:
            waiting_for[position] -= 1
            if not waiting_for[position]:
                heapq.heappush(ready, priority(position))


def _unorderable(graph: StepGraph) -> StepFailure:
    import networkx

    edges = [(name, op.name) for op in graph.ops.values() for name in graph.dependencies(op)]
    for name, follower in edges:
        if name not in graph.ops:
            return StepFailure("InvalidArgumentError", f"'{follower}' needs '{name}', which is missing.", (follower,))
    cycle = [edge[0] for edge in networkx.find_cycle(networkx.DiGraph(edges))]
    return StepFailure("InvalidArgumentError", f"These ops form a cycle: {' -> '.join(cycle)}.", (cycle[0],))
