"""The `insert-ema` pass."""

from __future__ import annotations

from dataclasses import dataclass

from minigraph.passes.base import GraphPass
from minigraph.passes.graph import StepGraph


@dataclass(frozen=True)
class InsertEma(GraphPass):
    name = "insert-ema"
    is_required = True

    def __call__(self, graph: StepGraph) -> StepGraph:
        return graph
