"""The `prune` pass."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from minigraph.passes.base import GraphPass
from minigraph.passes.graph import GraphOp, Output, StepGraph


@dataclass(frozen=True)
class Prune(GraphPass):
    """Keeps the ops that the fetches and targets need, and stops at the feeds.

    A conditional or a loop keeps only the results and loop variables that are needed, and the ops behind those.
    """

    name = "prune"
    is_required = True

    def __call__(self, graph: StepGraph) -> StepGraph:
        # Waiting for a fed placeholder is waiting for the feed, which is there from the start.
        satisfied = {feed.op for feed in graph.feeds if graph.user_ops[feed.op].type == "Placeholder"}
        targets = tuple(name for name in graph.targets if name not in satisfied)
        search = _Search(graph, satisfied)
        search.run([*graph.fetches, *targets])
        kept = (_narrowed(op, search.positions[op.name]) if op.regions else op for op in search.kept.values())
        return graph.with_ops(sorted(kept, key=lambda op: op.serial)).replace(targets=targets)


class _Search:
    """Follows needs, each of which is for a tensor, or for an op to have run."""

    def __init__(self, graph: StepGraph, satisfied: set[str]) -> None:
        self._graph, self._satisfied = graph, satisfied
        self._variables: dict[str, Output] = {}
        self.kept: dict[str, GraphOp] = {}
        self.positions: defaultdict[str, set[int]] = defaultdict(set)
        """The outputs that are needed of each op with regions."""

    def run(self, pending: list[Output | str]) -> None:
        feeds = set(self._graph.feeds)
        while pending:
            need = pending.pop()
            if need in feeds:
                continue
            name = need if isinstance(need, str) else need.op
            if name not in self.kept:
                pending += self._keep(self._graph.ops[name])
            if self.kept[name].regions and isinstance(need, Output) and need.position not in self.positions[name]:
                self.positions[name].add(need.position)
                pending += _sources(self.kept[name], need.position)

    def _keep(self, op: GraphOp) -> list[Output | str]:
        if not self._satisfied.isdisjoint(op.control):
            op = op.replace(control=tuple(each for each in op.control if each not in self._satisfied))
        self.kept[op.name] = op
        if op.name in self._variables:
            return [self._variables[op.name]]
        if op.type != "While":
            return [*op.inputs, *op.control]
        for region in op.regions:
            self._variables |= {name: Output(op.name, position) for position, name in region.parameters.items()}
        return [*op.regions[0].results.values(), *op.control]


def _sources(op: GraphOp, position: int) -> list[Output | str]:
    """What one output of a conditional or a loop needs."""
    if op.type != "While":
        return [region.results[position] for region in op.regions if position in region.results]
    body = op.regions[1]
    if position not in body.parameters:
        return [body.results[position]]
    initial = op.inputs[list(body.parameters).index(position)]
    return [body.results[position], initial, *(region.parameters[position] for region in op.regions)]


def _narrowed(op: GraphOp, positions: set[int]) -> GraphOp:
    regions = [
        region._replace(
            parameters={i: name for i, name in region.parameters.items() if i in positions},
            results={i: result for i, result in region.results.items() if i in positions},
        )
        for region in op.regions
    ]
    if op.type != "While":
        return op.replace(regions=tuple(regions))
    condition, body = op.regions
    inputs = tuple(source for position, source in zip(body.parameters, op.inputs) if position in positions)
    return op.replace(inputs=inputs, regions=(regions[0]._replace(results=condition.results), regions[1]))
