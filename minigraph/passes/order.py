"""The `order` pass."""

from __future__ import annotations

import heapq
from collections import defaultdict
from dataclasses import dataclass

from minigraph.ir.prim import StepFailure
from minigraph.ops.core import OPS
from minigraph.passes.base import GraphPass
from minigraph.passes.graph import GraphOp, StepGraph


@dataclass(frozen=True)
class Order(GraphPass):
    """Sorts the ops topologically. A write goes only when nothing else is ready, and ties go by creation."""

    name = "order"
    is_required = True

    def __call__(self, graph: StepGraph) -> StepGraph:
        ops = list(graph.ops.values())
        waiting_for = [0] * len(ops)
        followers = defaultdict(list)
        for position, op in enumerate(ops):
            for name in graph.dependencies(op):
                waiting_for[position] += 1
                followers[name].append(position)

        def priority(position: int) -> tuple[bool, int, int]:
            return _writes(ops[position]), ops[position].serial, position

        ready = sorted(priority(position) for position, count in enumerate(waiting_for) if not count)
        ordered = []
        while ready:
            op = ops[heapq.heappop(ready)[-1]]
            ordered.append(op)
            for position in followers[op.name]:
                waiting_for[position] -= 1
                if not waiting_for[position]:
                    heapq.heappush(ready, priority(position))
        if len(ordered) < len(ops):
            raise _unorderable(graph)
        return graph.with_ops(ordered)


def _writes(op: GraphOp) -> bool:
    return op.type in OPS and OPS[op.type].writes


def _unorderable(graph: StepGraph) -> StepFailure:
    import networkx

    edges = [(name, op.name) for op in graph.ops.values() for name in graph.dependencies(op)]
    for name, follower in edges:
        if name not in graph.ops:
            return StepFailure("InvalidArgumentError", f"'{follower}' needs '{name}', which is missing.", (follower,))
    cycle = [edge[0] for edge in networkx.find_cycle(networkx.DiGraph(edges))]
    return StepFailure("InvalidArgumentError", f"These ops form a cycle: {' -> '.join(cycle)}.", (cycle[0],))
