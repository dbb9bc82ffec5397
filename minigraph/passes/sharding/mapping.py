"""The `map-devices` pass."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from minigraph.ir import Block, Element, Node, Program, Value, parts, prim, sizes
from minigraph.ir import primitives as p
from minigraph.ir.builder import emit
from minigraph.ir.primitives.collectives import SUMMABLE
from minigraph.ir.rewriting import Rewriter
from minigraph.ir.sharding import Sharding
from minigraph.ir.stacking import stack_devices
from minigraph.passes.base import ProgramPass
from minigraph.passes.sharding.buckets import bucket_sums
from minigraph.passes.simplify import Simplify


@dataclass(frozen=True)
class MapDevices(ProgramPass):
    """Puts a partitioned program on its devices: all of them in this process, or one in each rank of a job.

    Sums across ranks that can wait for each other travel together, in buckets of up to `bucket_bytes`.
    """

    name = "map-devices"
    bucket_bytes: int = 32 << 20

    def __call__(self, program: Program) -> Program:
        if not program.mesh:
            return bucket_sums(program, self.bucket_bytes)
        mapped = stack_devices(program) if program.rank is None else _OneRank(program, program.rank).run()
        # Ranks differ in their constants, so they bucket before anything is folded, while they still agree.
        return Simplify()(bucket_sums(mapped, self.bucket_bytes))


class _OneRank(Rewriter):
    """The program of one rank, whose variables are its parts of them."""

    def __init__(self, program: Program, rank: int) -> None:
        super().__init__(program)
        self.rank = rank
        self.stored = {
            value: p.OwnPart(program.layouts[port.name]).infer(value.type)
            for port, value in zip(program.inputs, program.body.parameters)
            if port.kind == "variable" and port.name in program.layouts
        }

    def run(self) -> Program:
        body = self.program.body
        parameters = tuple(Value(self.stored.get(each, each.type), name=each.name) for each in body.parameters)
        with self.builder.active():
            results = self.inline(body, parameters)
        local = Block(parameters, tuple(self.builder.nodes), results)
        return dataclasses.replace(self.program, body=local, mesh=(), layouts={}, rank=None)

    def node(self, old: Node) -> Sequence[Value]:
        self.builder.origin = old.origin
        operands = [self.replaced[operand] for operand in old.operands]
        match primitive := old.primitive:
            case p.PartIndex(axis):
                return [prim.constant(axis.parts[self.rank], Element.I64)]
            case p.OwnPart(sharding) if old.operands[0] not in self.stored:
                return [self._own_part(operands[0], sharding)]
            case p.OwnPart() | p.Assemble() | p.Shard():
                return operands
            case p.Collective():
                return [self._collective(primitive, operands[0], old.origin[0] if old.origin else "")]
        return super().node(old)

    def _own_part(self, x: Value, sharding: Sharding) -> Value:
        for position, axis in enumerate(sharding):
            if axis:
                size, zeros = x.shape[position], (0,) * x.rank
                length = sizes.ceildiv(size, axis.size)
                start = sizes.minimum(axis.parts[self.rank] * length, size)
                held = sizes.minimum(length, size - start)
                x = prim.slice_axis(x, position, start, held)
                x = prim.pad(x, zeros, prim.replaced(zeros, position, length - held), prim.zeros((), x.element))
                x = prim.slice_axis(x, position, 0, length)
        return x

    @staticmethod
    def _collective(collective: p.Collective, x: Value, label: str) -> Value:
        def exchange(kind: str, operand: Value) -> Value:
            return emit(p.Exchange(kind, collective.groups, label), operand)

        def reduce(function: str, summing: str, moving: str, operand: Value) -> Value:
            if function == "add" and operand.element in SUMMABLE:
                return exchange(summing, operand)
            return prim.reduce(function, exchange(moving, operand), [0])

        match collective:
            case p.AllReduce(function):
                return reduce(function, "sum", "gather", x)
            case p.ReduceScatter(function, axis):
                return reduce(function, "sum_scatter", "swap", parts.cut(x, axis, collective.count))
            case p.AllToAll(axis, size, cut):
                return parts.join(exchange("swap", parts.cut(x, cut, collective.count)), axis, size)
        assert isinstance(collective, p.AllGather)
        return parts.join(exchange("gather", x), collective.axis, collective.size)
