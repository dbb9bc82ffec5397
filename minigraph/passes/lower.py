"""The `lower` pass: from named ops to primitives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from minigraph.framework import dtypes
from minigraph.framework.shapes import TensorShape
from minigraph.ir import Block, Builder, Element, InvalidProgramError, Port, Program, Type, Value, prim
from minigraph.ir.primitives import Shard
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
from minigraph.ops.core.guesses import Guesses, NeedsGuessError, can_guess, fail_when_reached, guessed, input_key
from minigraph.ops.core.lowering import Lowering, Slot
from minigraph.ops.core.static import is_sure_to_fail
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
    guesses: Guesses = field(default_factory=dict)
    """Ranks and axes that only running can tell. The step checks each."""


@dataclass(frozen=True)
class Lower(Pass):
    """Runs each op's lowering in the graph's order. Variables become parameters and results."""

    name = "lower"
    is_required = True

    def __call__(self, graph: StepGraph, signature: StepSignature) -> Program:
        _refuse_unknown_types(graph)
        builder = Builder(signature.hints)
        state = Lowering(signature.stored, graph.ops, signature.guesses)
        with builder.active(), state.active():
            fed: dict[Output, Lowered] = {
                feed: state.parameter(Port("feed", str(feed)), type) for feed, type in signature.feeds.items()
            }
            fed |= {feed: prim.constant(array) for feed, array in signature.constants.items()}
            try:
                results = _Walk(graph, fed, state).results()
            except prim.StepFailure as failure:
                if not (signature.guesses or is_sure_to_fail(builder, if_reached=True)):
                    raise
                # The fault may follow from a wrong guess or a bad value, which the nodes so far will find out.
                fail_when_reached(failure)
                results = {}
        body = Block(tuple(state.parameters.values()), tuple(builder.nodes), tuple(results.values()))
        numbers = {device: number for number, device in enumerate(graph.devices) if number}
        devices = {name: numbers[op.device] for op in graph.ops.values() if op.device in numbers for name in op.origin}
        mesh, variables, rank = graph.placement.mesh, graph.placement.variables, graph.placement.rank
        layouts = {key: layout.sharding for key, layout in variables.items()}
        ports = tuple(state.parameters), tuple(results)
        return Program(body, *ports, tuple(builder.guards), devices=devices, mesh=mesh, layouts=layouts, rank=rank)


class _Walk:
    """Lowers the ops of a step, and those of a region whenever its owner asks."""

    def __init__(self, graph: StepGraph, fed: Mapping[Output, Lowered], state: Lowering) -> None:
        self._graph, self._state = graph, state
        self._fed = {feed: self._annotated(feed, value) for feed, value in fed.items()}
        self._members = graph.by_region()
        self.lowered = dict(self._fed)
        self._aliases: dict[Slot, list[Output]] = {}
        """The tensors that read a ref variable wherever they are used, as `identity(v)` does."""
        self._detached: list[tuple[Output, Slot]] = []

    def _annotated(self, output: Output, lowered: Lowered) -> Lowered:
        placement = self._graph.placement
        if placement.mesh and output in placement.parts_given:
            return prim.current().add(placement.parts_given[output], [read(lowered)]).result
        if not (placement.mesh and output in placement.tensors and isinstance(lowered, Value)):
            return lowered
        builder, request = prim.current(), placement.tensors[output]
        sharding = request.sharding
        builder.origin = (output.op,)
        if sharding and len(sharding) != lowered.rank:
            prim.fail("The annotation is for rank {}, but the tensor has shape {}", len(sharding), lowered.shape)
        for size, axis in zip(lowered.shape, sharding):
            # A guard on whether the parts come out even spares the usual case its masks, and lets it through reshapes.
            if axis and builder.knows(size):
                builder.decide_equal(size % axis.size, 0)
        return builder.add(Shard(sharding or (None,) * lowered.rank, request.unspecified), [lowered]).result

    def results(self) -> dict[Port, Value]:
        builder, slots = prim.current(), self._state.slots
        # A step that guessed wrong runs again, so what it writes while it can still fail must not be written in place.
        early: set[str] = set()
        for op in self._members[""]:
            count = len(builder.nodes)
            self._lower(op)
            if self._state.guesses and any(node.has_effect for node in builder.nodes[count:]):
                early.update(key for key, slot in slots.items() if slot.value is not slot.stored)
        results = {}
        for fetch in self._graph.fetches:
            builder.origin = (fetch.op,)
            results[Port("fetch", str(fetch))] = _final(self.lowered[fetch])
        for key, slot in slots.items():
            if slot.value is not None and slot.value is not slot.stored:
                kind = "update" if _keeps_type(slot) and key not in early else "replacement"
                results[Port(kind, key)] = _final(slot.value)
                if layout := self._graph.placement.variables.get(key):
                    builder.origin, message = (key,), "A sharded variable must keep its shape {}, but is given {}"
                    new = read(slot)
                    results[Port(kind, key)] = prim.conform(new, layout.shape, message, layout.shape, new.shape)
        return results

    def _lower(self, op: GraphOp) -> None:
        if op.type == PARAMETER:
            return
        prim.current().origin, self._state.op_name = op.origin or (op.name,), op.name
        inputs = [self._crossing(source) if op.regions else self.lowered[source] for source in op.inputs]
        for position, lowered in enumerate(inputs if self._state.guesses else ()):
            if (key := input_key(op.name, position)) in self._state.guesses:
                inputs[position] = guessed(read(lowered), key, self._state.guesses[key])
        for position, lowered in enumerate(inputs if self._graph.placement.parts_taken else ()):
            if own_part := self._graph.placement.parts_taken.get((op.name, position)):
                inputs[position] = prim.current().add(own_part, [read(lowered)]).result
        held = [(slot, slot.value) for slot in inputs if isinstance(slot, Slot) and not op.regions]
        try:
            if op.regions:
                bodies = [RegionBody(r.parameters, r.results, partial(self._lower_region, r)) for r in op.regions]
                outputs = REGION_LOWERINGS[op.type](inputs, bodies)
            else:
                outputs = dict(enumerate(_lower_op(op, inputs, self._state)))
        except NeedsGuessError:
            raise
        except prim.NotStaticError as error:
            raise NeedsGuessError(error.value, error.what, _inputs_to_guess(op, inputs, error.value)) from None
        for position, output in outputs.items():
            made = Output(op.name, position)
            self.lowered[made] = self._fed[made] if made in self._fed else self._annotated(made, output)
            if isinstance(output, Slot) and _is_plain(self._graph.describe(made)[0]):
                self._aliases.setdefault(output, []).append(made)
        for slot, old in held:
            if slot in self._aliases and isinstance(old, Value) and _is_resized(old, slot.value):
                self._detach_aliases(slot, old)

    def _detach_aliases(self, slot: Slot, old: Value) -> None:
        """A variable that changes its size gets new memory, and those who looked at the old memory still do."""
        for alias in self._aliases[slot]:
            if self.lowered[alias] is slot:
                self.lowered[alias] = old
                self._detached.append((alias, slot))

    def _crossing(self, source: Output) -> Lowered:
        return crossing(self.lowered[source], self._graph.describe(source)[0] is dtypes.resource)

    def _lower_region(self, region: GraphRegion, arguments: Mapping[int, Lowered]) -> dict[int, Lowered]:
        origin, detached_outside, self._detached = prim.current().origin, self._detached, []
        self.lowered |= {Output(name): arguments[position] for position, name in region.parameters.items()}
        for op in self._members[region.name]:
            self._lower(op)
        prim.current().origin = origin
        results = {position: self._crossing(result) for position, result in region.results.items()}
        # An old value may be one of the region's own, which nothing outside it can use.
        self.lowered.update(self._detached)
        self._detached = detached_outside
        return results


def _is_plain(dtype: dtypes.DType) -> bool:
    return not dtype.is_ref and dtype is not dtypes.resource


def _is_resized(old: Value, new: object) -> bool:
    """A size that depends on data counts as another."""
    return isinstance(new, Value) and new is not old and not prim.current().decide_equal(old.size, new.size)


def _inputs_to_guess(op: GraphOp, inputs: Sequence[Lowered], needed: Value) -> list[str]:
    """The keys of the op's inputs that `needed` was computed from."""
    values = [each.value if isinstance(each, Slot) else each for each in inputs]
    behind, pending = {needed}, [needed]
    while pending:
        value = pending.pop()
        fresh = set() if value in values else set(value.operands) - behind
        behind |= fresh
        pending += fresh
    return [
        input_key(op.name, position)
        for position, value in enumerate(values)
        if isinstance(value, Value) and value in behind and can_guess(value)
    ]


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
    state.outputs = op.outputs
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


def _keeps_type(slot: Slot) -> bool:
    is_same = isinstance(slot.value, Value) and slot.stored is not None and slot.value.type == slot.stored.type
    return is_same and read(slot).element is not Element.OBJECT
