"""The `name` pass."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

from minigraph.passes.base import GraphPass
from minigraph.passes.graph import PROVISIONAL, StepGraph


@dataclass(frozen=True)
class Name(GraphPass):
    """Gives the ops that other passes made names that no user's op has, and gives every op its origin."""

    name = "name"

    def __call__(self, graph: StepGraph) -> StepGraph:
        names: dict[str, str] = {}
        taken = set(graph.ops)
        for provisional in graph.ops:
            wanted, marker, _ = provisional.partition(PROVISIONAL)
            if marker:
                candidates = itertools.chain([wanted], (f"{wanted}_{number}" for number in itertools.count(1)))
                names[provisional] = next(
                    each for each in candidates if each not in taken and each not in graph.user_ops
                )
                taken.add(names[provisional])
        ops = [op.renamed(names) for op in graph.ops.values()] if names else graph.ops.values()
        return graph.with_ops(op if op.origin else op.replace(origin=(op.name,)) for op in ops).replace(
            fetches=tuple(fetch.renamed(names) for fetch in graph.fetches),
            targets=tuple(names.get(target, target) for target in graph.targets),
        )
