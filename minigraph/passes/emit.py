"""The `emit` pass: from a planned program to a schedule, and on to LLVM."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from minigraph.ir import Block, Element, Node, Port, Program, Type, Value, sizes
from minigraph.ir import primitives as p
from minigraph.ir.core import Guard
from minigraph.ir.printer import kernel_heading
from minigraph.ir.rewriting import symbols_in_use
from minigraph.passes.base import Pass
from minigraph.passes.memory import PlanMemory
from minigraph_kernels import schedule as s
from minigraph_kernels.descriptions import Loop, arithmetic
from minigraph_kernels.schedule import Action, Place


class Failure(NamedTuple):
    """An error that native code can report by number. `message` is a template for its details."""

    error: str
    message: str
    origin: tuple[str, ...]


class HostSite(NamedTuple):
    """Native code calls the host twice for each: to compute the results and their sizes, then to copy them in."""

    call: p.HostCall
    operands: tuple[Type, ...]


class ExchangeSite(NamedTuple):
    exchange: p.Exchange
    element: Element
    origin: tuple[str, ...]


EXCHANGE_FAILURE = Failure("", "an exchange between ranks went wrong", ())
"""Stands for whichever error its details, a site and a status, describe."""


class Probe(NamedTuple):
    """Something that a traced step times."""

    what: str
    origin: tuple[str, ...]


_READINGS = 5
"""Calls, first start, nanoseconds, floating-point operations and bytes."""


@dataclass(frozen=True)
class StepInterface:
    """All that a session must know to use a step's code, so that a cached step needs no program."""

    inputs: tuple[Port, ...]
    input_types: tuple[Type, ...]
    outputs: tuple[Port, ...]
    output_types: tuple[Type, ...]
    guards: tuple[Guard, ...]
    symbols: tuple[str, ...]
    failures: tuple[Failure, ...]
    host_sites: tuple[HostSite, ...]
    strings: tuple[bytes, ...]
    """Those in its constants, by handle."""
    cell_count: int
    probes: tuple[Probe, ...]
    exchange_sites: tuple[ExchangeSite, ...]
    """If there are any, the code takes their table as one more input."""


def is_passed(port: Port, type: Type) -> bool:
    """Whether an input is an argument of each call, or is bound by its address once."""
    return port.kind == "feed" or type.element is Element.OBJECT or not type.is_static


@dataclass(frozen=True)
class Emit(Pass):
    """Turns a program into the schedule that a back end generates code from.

    With `traced`, the step times each kernel, copy and host call, and returns the readings as one more fetch.
    """

    name = "emit"
    traced: bool = False

    def planned(self, program: Program) -> Program:
        """With a kernel for each primitive and a place for each value, if no earlier pass saw to that."""
        values = [*program.body.parameters, *(result for node in program.body.walk() for result in node.results)]
        is_planned = any(values) and all(value.place for value in values)
        return program if is_planned else PlanMemory(reuse=False)(program)

    def __call__(self, program: Program) -> tuple[s.Schedule, StepInterface]:
        return _Scheduler(self.planned(program), self.traced).run()


def _place(value: Value) -> Place:
    assert value.place
    return value.place


class _Scheduler:
    def __init__(self, program: Program, traced: bool) -> None:
        self.program = program
        self.readings = Place("output", len(program.outputs)) if traced else None
        self.probes: list[Probe] = []
        self.failures: dict[Failure, int] = {}
        self.host_sites: list[HostSite] = []
        self.exchange_sites: list[ExchangeSite] = []
        self.strings: dict[bytes, int] = {b"": 0}
        self.constants: dict[int, bytes] = {}

    def run(self) -> tuple[s.Schedule, StepInterface]:
        program, body = self.program, self.program.body
        actions = self._actions(body)
        outputs = list(zip(program.outputs, body.results))
        if self.readings:
            table = Value(Type(Element.I64, (len(self.probes), _READINGS)))
            table.place, zeros = self.readings, Place("constant", max(self.constants, default=-1) + 1)
            self.constants[zeros.position] = bytes(8 * _READINGS * len(self.probes))
            actions = (s.Move(self.readings, zeros, table.type.bytes), *actions)
            outputs.append((Port("fetch", "readings"), table))
        computed = [result for node in body.walk() for result in node.results]
        in_arena = [(value.type.bytes, value) for value in computed if _place(value).space == "arena"]
        ends = [_place(value).position + count for count, value in in_arena if isinstance(count, int)]
        largest = max(in_arena, key=lambda each: sizes.estimate(each[0]), default=(0, None))[1]
        symbols = tuple(sorted(symbols_in_use(program)))
        schedule = s.Schedule(
            len(program.inputs) + bool(self.exchange_sites),
            tuple(
                s.Argument(position, value.element, value.shape)
                for position, (port, value) in enumerate(zip(program.inputs, body.parameters))
                if is_passed(port, value.type)
            ),
            program.guards,
            tuple(self.constants.get(position, b"") for position in range(max(self.constants, default=-1) + 1)),
            symbols,
            max(ends, default=0),
            self._exhausted(largest),
            actions,
            tuple(
                s.Result(position, value.element, value.shape, _place(value), self._exhausted(value))
                for position, (port, value) in enumerate(outputs)
                if port.kind != "update"
            ),
        )
        interface = StepInterface(
            program.inputs,
            tuple(value.type for value in body.parameters),
            tuple(port for port, _ in outputs),
            tuple(value.type for _, value in outputs),
            program.guards,
            symbols,
            tuple(self.failures),
            tuple(self.host_sites),
            tuple(self.strings),
            1 + max((_place(value).position for value in computed if _place(value).space == "cell"), default=-1),
            tuple(self.probes),
            tuple(self.exchange_sites),
        )
        return schedule, interface

    def _failure(self, error: str, message: str, origin: tuple[str, ...]) -> int:
        return self.failures.setdefault(Failure(error, message, origin), len(self.failures))

    def _exhausted(self, value: Value | None) -> int:
        what = f"a tensor of type {value.type}" if value else "the step's workspace"
        origin = value.node.origin[::-1] if value and value.node else ()
        return self._failure("ResourceExhaustedError", f"OOM when allocating {what}", origin)

    def _actions(self, block: Block, *last: Action) -> tuple[Action, ...]:
        return (*(action for node in block.nodes for action in self._timed(node)), *last)

    def _timed(self, node: Node) -> Iterator[Action]:
        primitive = node.primitive
        if not (self.readings and isinstance(primitive, p.Launch | p.Copy | p.HostCall | p.Exchange)):
            yield from self._node(node)
            return
        kernel = primitive.kernel if isinstance(primitive, p.Launch) else None
        byte_count = sizes.total(value.type.bytes for value in (*node.operands, *node.results))
        # A loop may touch only a corner of a buffer.
        if isinstance(kernel, Loop):
            reach = sizes.product(kernel.shape)
            unread = {operand for _, operand in primitive.bases} if isinstance(primitive, p.Launch) else ()
            touched = [value for i, value in enumerate((*node.operands, *node.results)) if i not in unread]
            byte_count = sizes.total(sizes.minimum(value.size, reach) * value.element.bytes for value in touched)
        yield s.StartClock()
        yield from self._node(node)
        yield s.StopClock(self.readings, len(self.probes), (arithmetic(kernel) if kernel else 0, byte_count))
        self.probes.append(Probe(kernel_heading(kernel) if kernel else primitive.name, node.origin))

    def _reserve(self, node: Node) -> Iterator[Action]:
        held = {_place(operand) for operand in node.operands}
        for result in node.results:
            place = _place(result)
            if place.space == "cell":
                yield s.Reserve(
                    place.position, (*result.shape, result.element.bytes), place in held, self._exhausted(result)
                )

    def _node(self, node: Node) -> Iterator[Action]:
        operands, results = tuple(map(_place, node.operands)), tuple(map(_place, node.results))
        match primitive := node.primitive:
            case p.Constant(array):
                if array.dtype == object:
                    array = np.array(
                        [self.strings.setdefault(item, len(self.strings)) for item in array.flat], np.int64
                    )
                self.constants[results[0].position] = array.tobytes()
            case p.Launch(_, bases, kernel):
                yield from self._reserve(node)
                for result, operand in bases:
                    if results[result] != operands[operand]:
                        yield s.Move(results[result], operands[operand], node.operands[operand].type.bytes)
                yield s.Run(kernel, operands + results)
            case p.Copy():
                yield from self._reserve(node)
                yield s.Move(results[0], operands[0], node.result.type.bytes)
            case p.Check(error, message):
                yield s.FailUnless(operands[0], self._failure(error, message, node.origin), operands[1:])
            case p.Require(margin, error, message, details):
                yield s.FailUnless(margin, self._failure(error, message, node.origin), details)
            case p.DefineSize(symbol):
                yield s.LoadSize(symbol, operands[0])
            case p.HostCall():
                site = 2 * len(self.host_sites)
                self.host_sites.append(HostSite(primitive, tuple(operand.type for operand in node.operands)))
                yield s.CallHost(site, operands)
                if results:
                    yield from self._reserve(node)
                    yield s.CallHost(site + 1, results)
            case p.Exchange():
                yield from self._reserve(node)
                table, failure = Place("input", len(self.program.inputs)), self._failure(*EXCHANGE_FAILURE)
                share = primitive.share(node.operands[0].type)
                yield s.CallRanks(
                    table, len(self.exchange_sites), operands[0], results[0], share.size, share.bytes, failure
                )
                self.exchange_sites.append(ExchangeSite(primitive, share.element, node.origin))
            case p.If():
                if_true, if_false = (self._actions(region, _bind(primitive, region.results)) for region in node.regions)
                yield s.Branch(operands[0], if_true, if_false)
            case p.While():
                (body,) = node.regions
                yield _bind(primitive, node.operands[1:])
                yield s.Repeat(operands[0], self._actions(body, _bind(primitive, body.results[1:])))


def _bind(primitive: p.If | p.While, values: Sequence[Value]) -> s.SetSizes:
    return s.SetSizes(tuple(primitive.bindings([value.shape for value in values]).items()))
