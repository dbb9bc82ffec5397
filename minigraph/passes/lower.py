"""The `lower` pass: from named ops to primitives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from minigraph.framework import dtypes
from minigraph.framework.shapes import TensorShape
from minigraph.ir import Block, Builder, Element, InvalidProgramError, Port, Program, Type, Value, prim
from minigraph.ir.scalars import Array
from minigraph.ops.control.lowered import (
    ABSENT,
    PARAMETER,
    REGION_LOWERINGS,
    AbsentError,
    RegionBody,
    crossing,
    lower_on_flows,
)
from minigraph.ops.core import OPS, Boxed, Lowered, read
from minigraph.ops.core.lowering import Lowering, Slot
from minigraph.passes.base import Pass
from minigraph.passes.graph import GraphOp, GraphRegion, Output, StepGraph

_STRUCTURAL = {PARAMETER, *REGION_LOWERINGS}


@dataclass(frozen=True)
class StepSignature:
    """All that lowering knows of a run."""

    feeds: Mapping[Output, Type] = field(default_factory=dict)
    stored: Mapping[str, Type] = field(default_factory=dict)
    """The variables and other state that have a value."""
    hints: Mapping[str, int] = field(default_factory=dict)
    """This run's values of the symbols in those types."""
    constants: Mapping[Output, Array] = field(default_factory=dict)
    """Feeds that decide a rank or an axis, and so are compiled in."""


@dataclass(frozen=True)
class Lower(Pass):
    """Runs each op's lowering in the graph's order. Variables become parameters and results."""

    name = "lower"
    is_required = True

    def __call__(self, graph: StepGraph, signature: StepSignature) -> Program:
        _refuse_unknown_types(graph)
        builder = Builder(signature.hints)
        state = Lowering(signature.stored, graph.ops)
        with builder.active(), state.active():
            fed: dict[Output, Lowered] = {
                feed: state.parameter(Port("feed", str(feed)), type) for feed, type in signature.feeds.items()
            }
            fed |= {feed: prim.constant(array) for feed, array in signature.constants.items()}
            walk = _Walk(graph, fed, state)
            walk.lower_ops("")
            results = {}
            for fetch in graph.fetches:
                builder.origin = (fetch.op,)
                results[Port("fetch", str(fetch))] = _final(walk.lowered[fetch])
            for slot in state.slots.values():
                if slot.value is not None and slot.value is not slot.stored:
                    results[Port(_kind_of_write(slot), slot.key)] = _final(slot.value)
        body = Block(tuple(state.parameters.values()), tuple(builder.nodes), tuple(results.values()))
        return Program(body, tuple(state.parameters), tuple(results), tuple(builder.guards))


class _Walk:
    """Lowers the ops of a step, and those of a region whenever its owner asks."""

    def __init__(self, graph: StepGraph, fed: Mapping[Output, Lowered], state: Lowering) -> None:
        self._graph, self._fed, self._state = graph, fed, state
        self._members = graph.by_region()
        self.lowered = dict(fed)

    def lower_ops(self, region: str) -> None:
        for op in self._members[region]:
            if op.type == PARAMETER:
                continue
            prim.current().origin = op.origin or (op.name,)
            if op.regions:
                bodies = [RegionBody(r.parameters, r.results, partial(self._lower_region, r)) for r in op.regions]
                outputs = REGION_LOWERINGS[op.type]([*map(self._crossing, op.inputs)], bodies)
            else:
                outputs = dict(enumerate(_lower_op(op, [self.lowered[source] for source in op.inputs], self._state)))
            for position, output in outputs.items():
                self.lowered[Output(op.name, position)] = self._fed.get(Output(op.name, position), output)

    def _crossing(self, source: Output) -> Lowered:
        return crossing(self.lowered[source], self._graph.describe(source)[0] is dtypes.resource)

    def _lower_region(self, region: GraphRegion, arguments: Mapping[int, Lowered]) -> dict[int, Lowered]:
        origin = prim.current().origin
        self.lowered |= {Output(name): arguments[position] for position, name in region.parameters.items()}
        self.lower_ops(region.name)
        prim.current().origin = origin
        return {position: self._crossing(result) for position, result in region.results.items()}


def _refuse_unknown_types(graph: StepGraph) -> None:
    unknown = {op.type: op for op in graph.ops.values() if op.type not in OPS and op.type not in _STRUCTURAL}
    if unknown:
        first = next(iter(unknown.values()))
        message = f"This step needs op types that minigraph does not have: {', '.join(sorted(unknown))}."
        raise prim.StepFailure("NotFoundError", message, first.origin or (first.name,))


def _lower_op(op: GraphOp, inputs: list[Lowered], state: Lowering) -> list[Lowered]:
    definition = OPS[op.type]
    if (flow := lower_on_flows(op.type, inputs)) is not None:
        return [flow]
    state.op_name, state.outputs = op.name, op.outputs
    state.state_key = definition.state(op.name, op.attrs).key if definition.state else ""
    try:
        outputs = definition.lower(inputs, op.attrs)
    except AbsentError:
        return [ABSENT] * len(op.outputs)
    except InvalidProgramError as error:
        prim.fail("Cannot compute {} on these inputs: {}", op.type, str(error), error="UnimplementedError")
    return [
        _sharpened(output, shape) if isinstance(output, Value) else output
        for output, (_, shape) in zip(outputs, op.outputs, strict=True)
    ]


def _sharpened(value: Value, promised: TensorShape) -> Value:
    """Where a size depends on data but the graph states it, as after `set_shape`, later kernels get the constant."""
    if value.type.is_static or promised.sizes is None or promised.rank != value.rank:
        return value
    knows = prim.current().knows
    shape = [size if stated is None or knows(size) else stated for size, stated in zip(value.shape, promised.sizes)]
    return prim.conform(value, shape, "The result has shape {}, but the graph says {}", value.shape, str(promised))


def _final(lowered: Lowered) -> Value:
    if isinstance(lowered, Slot) and isinstance(lowered.value, Boxed):
        return lowered.value.box
    return lowered.box if isinstance(lowered, Boxed) else read(lowered)


def _kind_of_write(slot: Slot) -> str:
    keeps_type = isinstance(slot.value, Value) and slot.stored is not None and slot.value.type == slot.stored.type
    return "update" if keeps_type and read(slot).element is not Element.OBJECT else "replacement"
