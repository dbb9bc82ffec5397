"""The `lower` pass: from named ops to primitives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from minigraph.framework.shapes import TensorShape
from minigraph.ir import Block, Builder, Element, InvalidProgramError, Port, Program, Type, Value, prim
from minigraph.ir.scalars import Array
from minigraph.ops.core import OPS, Boxed, Lowered, read
from minigraph.ops.core.lowering import Lowering, Slot
from minigraph.passes.base import Pass
from minigraph.passes.graph import GraphOp, Output, StepGraph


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
            lowered = dict(fed)
            for op in graph.ops.values():
                for position, output in enumerate(_lower_op(op, [lowered[source] for source in op.inputs], state)):
                    lowered.setdefault(Output(op.name, position), output)
            results = {}
            for fetch in graph.fetches:
                builder.origin = (fetch.op,)
                results[Port("fetch", str(fetch))] = _final(lowered[fetch])
            for slot in state.slots.values():
                if slot.value is not None and slot.value is not slot.stored:
                    results[Port(_kind_of_write(slot), slot.key)] = _final(slot.value)
        body = Block(tuple(state.parameters.values()), tuple(builder.nodes), tuple(results.values()))
        return Program(body, tuple(state.parameters), tuple(results), tuple(builder.guards))


def _refuse_unknown_types(graph: StepGraph) -> None:
    unknown = {op.type: op for op in graph.ops.values() if op.type not in OPS}
    if unknown:
        first = next(iter(unknown.values()))
        message = f"This step needs op types that minigraph does not have: {', '.join(sorted(unknown))}."
        raise prim.StepFailure("NotFoundError", message, first.origin or (first.name,))


def _lower_op(op: GraphOp, inputs: list[Lowered], state: Lowering) -> list[Lowered]:
    definition = OPS[op.type]
    prim.current().origin = op.origin or (op.name,)
    state.op_name, state.outputs = op.name, op.outputs
    state.state_key = definition.state(op.name, op.attrs).key if definition.state else ""
    try:
        outputs = definition.lower(inputs, op.attrs)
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
