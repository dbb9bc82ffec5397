"""Keeps the effects of a function in the order of its Python."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from minigraph.framework import dtypes, hooks
from minigraph.framework.graph import Graph
from minigraph.framework.operation import Operation
from minigraph.framework.regions import Region
from minigraph.ops.basic import identity
from minigraph.ops.core import OPS
from minigraph.ops.core.declaration import HostOpDef
from minigraph.ops.state.storage import aliased


@dataclass
class _Chain:
    """The last effect in one region, and the reads of variables since."""

    effect: Operation | None = None
    reads: list[Operation] = field(default_factory=list)


def _has_effect(op: Operation) -> bool:
    definition = OPS.get(op.type)
    if definition is None or op.type == "NoOp":
        return False
    return definition.writes or isinstance(definition, HostOpDef) or not op.outputs


def _reads_state(op: Operation) -> bool:
    return any(x.dtype is dtypes.resource or aliased(x).dtype.is_ref for x in op.inputs)


class ProgramOrder:
    """Observes new ops. It makes each effect wait for all earlier effects and reads, and each read for the effects."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._chains: defaultdict[Region | None, _Chain] = defaultdict(_Chain)

    def observe(self, op: Operation) -> None:
        if op.graph is not self._graph:
            return
        has_effect = any([self._close(region) for region in op.regions]) if op.regions else _has_effect(op)  # noqa: C419
        if not (has_effect or _reads_state(op)):
            return
        chain = self._chains[op.region]
        earlier = [*self.pending(op.region), *(chain.reads if has_effect else ())]
        op.control_inputs += [each for each in earlier if each not in op.control_inputs]
        if has_effect:
            chain.effect, chain.reads = op, []
        else:
            chain.reads.append(op)

    def pending(self, region: Region | None) -> list[Operation]:
        """The op that is done when all the region's effects so far are, if there are any."""
        chain = self._chains[region]
        if chain.effect is not None and chain.effect.regions:
            # A conditional or a loop runs only what the outputs in use need, and its effects hang on the first.
            with hooks.observers.push(None), self._graph.inside(region):
                chain.effect = identity(chain.effect.outputs[0], "effects").op
        return [] if chain.effect is None else [chain.effect]

    def _close(self, region: Region) -> bool:
        """Makes the region's first result wait for its effects. False if it has none."""
        if effects := self.pending(region):
            with hooks.observers.push(None), self._graph.inside(region), self._graph.control_dependencies(effects):
                region.results[0] = identity(region.results[0], "effects")
        return bool(effects)
