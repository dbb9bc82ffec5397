"""Finds the uses of a variable whose order no edge of the graph decides."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from minigraph.framework import dtypes, nest
from minigraph.framework.defaults import graph_of
from minigraph.ops.core import OPS
from minigraph.passes.graph import GraphOp, Output, StepGraph
from minigraph.passes.insert_ema import InsertEma
from minigraph.passes.name import Name
from minigraph.passes.order import Order
from minigraph.passes.prune import Prune

_ALIASES = ("Identity", "IdentityN")
_IGNORING_VALUES = ("Shape", "ShapeN", "Size", "Rank", "VariableShape", "ZerosLike", "OnesLike")


class Access(NamedTuple):
    op: str
    writes: bool

    def __str__(self) -> str:
        return f"{self.op} {'writes' if self.writes else 'reads'}"


class UnorderedPair(NamedTuple):
    """minigraph always runs `first` before `second`. TensorFlow may run them in either order."""

    variable: str
    first: Access
    second: Access

    def __str__(self) -> str:
        return f"{self.variable}: {self.first}, then {self.second}"


def unordered_accesses(fetches: Any, feeds: Iterable[Any] = ()) -> list[UnorderedPair]:
    """Each write of a variable in this step, paired with each read or write of it that neither waits for.

    `feeds` are the tensors that the step is fed, such as the keys of its `feed_dict`. It runs nothing.
    """
    flat = nest.flatten(fetches)
    graph = graph_of(flat)
    fed: list[Any] = [graph.as_graph_element(feed, allow_operation=False) for feed in feeds]
    step = StepGraph.of(graph, map(graph.as_graph_element, flat), fed)
    for each in (Prune(), InsertEma(), Name(), Order()):
        step = each(step)
    precedence = _Precedence(step)
    by_variable: defaultdict[str, dict[str, bool]] = defaultdict(dict)
    for variable, op, writes in _accesses(step):
        by_variable[variable][op] = by_variable[variable].get(op, False) or writes
    return [
        UnorderedPair(variable, first, second)
        for variable, uses in by_variable.items()
        for first, second in itertools.combinations(itertools.starmap(Access, uses.items()), 2)
        if (first.writes or second.writes) and not precedence.is_decided(first.op, second.op)
    ]


def _accesses(step: StepGraph) -> Iterator[tuple[str, str, bool]]:
    """In the step's order: a variable, an op that uses it, and whether that op writes it."""
    behind: dict[Output, str] = {}
    for op in step.ops.values():
        definition = OPS.get(op.type)
        if op.type in _ALIASES:
            behind |= {Output(op.name, i): behind[x] for i, x in enumerate(op.inputs) if x in behind}
        elif op.type not in _IGNORING_VALUES:
            sources = [*op.inputs, *(result for region in op.regions for result in region.results.values())]
            written = written_inputs(op)
            yield from ((behind[x], op.name, x in written) for x in sources if x in behind)
            if op.outputs and (op.outputs[0][0].is_ref or op.outputs[0][0] is dtypes.resource):
                if definition and definition.state:
                    behind[Output(op.name)] = definition.state(op.name, op.attrs).key
                elif written and written[0] in behind:
                    behind[Output(op.name)] = behind[written[0]]
        for feed in step.feeds:
            behind.pop(feed, None)


def written_inputs(op: GraphOp) -> list[Output]:
    if op.type not in OPS or not OPS[op.type].writes:
        return []
    signature = OPS[op.type].signature
    groups = zip(signature.inputs, signature.group(op.inputs, op.attrs))
    return [x for spec, group in groups if spec.takes == "Slot" for x in (group if spec.is_list else [group])]


class _Precedence:
    def __init__(self, step: StepGraph) -> None:
        self._ops = step.ops
        self._owners = {region.name: op for op in step.ops.values() for region in op.regions}
        self._bits = {name: 1 << position for position, name in enumerate(step.ops)}
        self._ancestors: dict[str, int] = {}
        for op in step.ops.values():
            # The ops of a region also wait for whatever starts it.
            starters = (owner.replace(regions=()) for owner, _ in self._surroundings(op))
            self._ancestors[op.name] = self._bits[op.name]
            for name in (name for each in (op, *starters) for name in step.dependencies(each)):
                self._ancestors[op.name] |= self._ancestors[name]

    def _surroundings(self, op: GraphOp) -> Iterator[tuple[GraphOp, str]]:
        while op.region:
            yield self._owners[op.region], op.region
            op = self._owners[op.region]

    def is_decided(self, first: str, second: str) -> bool:
        """Whether `second` waits for `first`, or the two take turns as the regions of one op do."""
        regions = dict(self._surroundings(self._ops[first]))
        take_turns = any(regions.get(owner, name) != name for owner, name in self._surroundings(self._ops[second]))
        return take_turns or bool(self._ancestors[second] & self._bits[first])
