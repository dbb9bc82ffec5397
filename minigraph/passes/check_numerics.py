"""The `check-numerics` pass."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from minigraph.framework import dtypes
from minigraph.ops.core import FLOATING, OPS
from minigraph.ops.debugging.first_fault import blame, may_make_faults
from minigraph.passes.accesses import written_inputs
from minigraph.passes.base import GraphPass
from minigraph.passes.graph import GraphOp, Output, StepGraph


@dataclass(frozen=True)
class CheckNumerics(GraphPass):
    """Makes a step raise `InvalidArgumentError` for the first op that makes a NaN or an infinity. It follows `order`.

    An infinity that an op only passes on, as from a constant mask, is no fault.
    """

    name = "check-numerics"

    def __call__(self, graph: StepGraph) -> StepGraph:
        used = set(graph.fetches)
        for op in graph.ops.values():
            used.update(op.inputs, *(region.results.values() for region in op.regions))
        ops = [
            _check(
                graph, graph.user_ops[feed.op].replace(serial=0, region=""), feed, (), f"in the value fed for {feed}"
            )
            for feed in graph.feeds
            if feed in used and graph.describe(feed)[0].base_dtype in FLOATING
        ]
        used.difference_update(graph.feeds)
        for op in graph.ops.values():
            ops += [op, *_checks(graph, op, used)]
        return graph.with_ops(ops)


def _checks(graph: StepGraph, op: GraphOp, used: Collection[Output]) -> Iterator[GraphOp]:
    if op.type not in OPS or not may_make_faults(op.type):
        return
    written = written_inputs(op)
    sources = [source for source in op.inputs if source not in written]
    for variable in dict.fromkeys(written):
        if (dtype := graph.describe(variable)[0]).base_dtype in FLOATING or dtype is dtypes.resource:
            check = _check(graph, op, variable, sources, f"in {variable.op}, which {op.type} updates")
            yield check.replace(control=(op.name,))
    for position, (dtype, _) in enumerate(op.outputs):
        if dtype in FLOATING and Output(op.name, position) in used:
            yield _check(graph, op, Output(op.name, position), sources, f"in output {position} of {op.type}")


def _check(graph: StepGraph, op: GraphOp, checked: Output, sources: Sequence[Output], place: str) -> GraphOp:
    inputs = (checked, *sources)
    attrs = {"T": [graph.describe(x)[0] for x in inputs], "place": place, "sources": [*map(str, sources)]}
    # No user's op has a colon in its name.
    name = f"{op.name}:check:{checked}"
    origin = op.origin or (op.name,)
    return GraphOp(name, blame.type, inputs, (), attrs, (), op.device, (), op.serial, origin, op.region)
