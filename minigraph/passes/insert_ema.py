"""The `insert-ema` pass."""

from __future__ import annotations

from dataclasses import dataclass

from minigraph.ops.training import averages
from minigraph.passes.base import GraphPass
from minigraph.passes.graph import GraphOp, StepGraph, splice


@dataclass(frozen=True)
class InsertEma(GraphPass):
    """Expands each marker that `ExponentialMovingAverage.apply` left into updates, behind a `NoOp` of its name.

    Every new op waits for the marker's control inputs, so an average sees what the training step before it wrote.
    """

    name = "insert-ema"
    is_required = True

    def __call__(self, graph: StepGraph) -> StepGraph:
        if all(op.type != averages.marker.type for op in graph.ops.values()):
            return graph
        return graph.with_ops(new for op in graph.ops.values() for new in _expanded(graph, op))


def _expanded(graph: StepGraph, op: GraphOp) -> list[GraphOp]:
    if op.type != averages.marker.type:
        return [op]
    ops, updates = splice(graph, op, op.inputs, lambda *inputs: averages.expand_marker(op.attrs, *inputs), op.control)
    return [*ops, op.replace(type="NoOp", inputs=(), attrs={}, control=(*op.control, *(each.op for each in updates)))]
