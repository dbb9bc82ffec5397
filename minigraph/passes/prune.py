"""The `prune` pass."""

from __future__ import annotations

from dataclasses import dataclass

from minigraph.passes.base import GraphPass
from minigraph.passes.graph import GraphOp, StepGraph


@dataclass(frozen=True)
class Prune(GraphPass):
    """Keeps the ops that the fetches and targets need, and stops at the feeds."""

    name = "prune"
    is_required = True

    def __call__(self, graph: StepGraph) -> StepGraph:
        # Waiting for a fed placeholder is waiting for the feed, which is there from the start.
        satisfied = {feed.op for feed in graph.feeds if graph.user_ops[feed.op].type == "Placeholder"}
        targets = tuple(name for name in graph.targets if name not in satisfied)
        pending = [*(fetch.op for fetch in graph.fetches if fetch not in graph.feeds), *targets]
        kept: dict[str, GraphOp] = {}
        while pending:
            name = pending.pop()
            if name not in kept:
                op = graph.ops[name]
                if not satisfied.isdisjoint(op.control):
                    op = op.replace(control=tuple(each for each in op.control if each not in satisfied))
                kept[name] = op
                pending += graph.dependencies(op)
        return graph.with_ops(sorted(kept.values(), key=lambda op: op.serial)).replace(targets=targets)
