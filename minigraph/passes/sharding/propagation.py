"""The `propagate-shardings` pass."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from minigraph.ir import Block, Node, Program, Value, sizes
from minigraph.ir import primitives as p
from minigraph.ir.rewriting import Rewriter
from minigraph.ir.sharding import Sharding, are_independent, axes_of, with_axis
from minigraph.passes.base import ProgramPass
from minigraph.passes.sharding.choice import Chooser, can_split, whole


@dataclass(frozen=True)
class PropagateShardings(ProgramPass):
    """Gives each value a sharding, by copying mesh axes along the factors of each primitive until nothing changes.

    Forward, a result follows its operands. Backward, a value is split only where all its users want it so: any of them
    can take its part of a whole value for nothing, whereas making a split value whole costs a collective.
    """

    name = "propagate-shardings"

    def __call__(self, program: Program) -> Program:
        if not program.mesh:
            return program
        marked = Rewriter(program).run()
        for parameter, sharding in zip(marked.body.parameters, input_shardings(program)):
            parameter.sharding = sharding
        _Propagation(marked).run()
        return marked


def sharding_of(value: Value) -> Sharding:
    return value.sharding or whole(value)


def input_shardings(program: Program) -> list[Sharding]:
    return [
        (port.kind == "variable" and program.layouts.get(port.name)) or sharding_of(value)
        for port, value in zip(program.inputs, program.body.parameters)
    ]


def output_shardings(program: Program) -> list[Sharding]:
    return [
        (port.kind != "fetch" and program.layouts.get(port.name)) or whole(value)
        for port, value in zip(program.outputs, program.body.results)
    ]


def _steady_axes(node: Node, value: Value) -> list[int]:
    """The axes of a result of a branch or a loop whose sizes do not depend on which way it went."""
    defined = set(node.primitive.defines)
    return [position for position, size in enumerate(value.shape) if defined.isdisjoint(sizes.symbols_in([size]))]


class _Propagation:
    def __init__(self, program: Program) -> None:
        self.program, self.chooser = program, Chooser(program)
        self.wanted: dict[Value, Sharding] = {}
        """What all the users of a value that this sweep has passed agree on."""
        self.changes = 0

    def run(self) -> None:
        body, before = self.program.body, -1
        while before != self.changes:
            before = self.changes
            self._forward(body)
            if before == self.changes:
                self.wanted = {}
                self._want(body.results, output_shardings(self.program))
                self._backward(body)

    def _fill(self, value: Value, offer: Sharding, positions: Collection[int] | None = None) -> None:
        for position, axis in enumerate(offer if can_split(value) else ()):
            own = sharding_of(value)
            is_open = axis and not own[position] and (positions is None or position in positions)
            if is_open and are_independent(axes_of((*own, axis))):
                value.sharding = with_axis(own, position, axis)
                self.changes += 1

    def _forward(self, block: Block) -> None:
        for node in block.nodes:
            match node.primitive:
                case p.Shard(sharding, unspecified):
                    self._fill(node.result, sharding)
                    self._fill(node.result, sharding_of(node.operands[0]), unspecified)
                case p.If():
                    for region in node.regions:
                        self._forward(region)
                        self._join(node, region.results)
                case p.While():
                    self._join(node, node.operands[1:])
                    self._forward(node.regions[0])
                    self._join(node, node.regions[0].results[1:])
                case _ if any(operand.sharding for operand in node.operands):
                    if choice := self.chooser.choose(node, sharding_of):
                        self._fill(node.result, choice.result)

    def _join(self, node: Node, sources: Sequence[Value]) -> None:
        for result, source in zip(node.results, sources):
            self._fill(result, sharding_of(source), _steady_axes(node, result))
        for parameter, result in zip(node.regions[0].parameters, node.results):
            parameter.sharding = result.sharding

    def _want(self, values: Sequence[Value], shardings: Sequence[Sharding]) -> None:
        for value, sharding in zip(values, shardings):
            earlier = self.wanted.get(value, sharding)
            self.wanted[value] = tuple(axis if axis == other else None for axis, other in zip(sharding, earlier))

    def _backward(self, block: Block) -> None:
        for node in reversed(block.nodes):
            needs = [whole(operand) for operand in node.operands]
            match node.primitive:
                case p.Shard(_, unspecified):
                    self._fill(node.result, self.wanted.get(node.result, ()), unspecified)
                    needs = [sharding_of(node.result)]
                case p.If() | p.While():
                    for result in node.results:
                        self._fill(result, self.wanted.get(result, ()), _steady_axes(node, result))
                    carried = [*map(sharding_of, node.results)]
                    is_loop = isinstance(node.primitive, p.While)
                    needs[1:] = carried if is_loop else []
                    for region in node.regions:
                        self._want(region.results[is_loop:], carried)
                        self._backward(region)
                case _ if self.chooser.factors(node):
                    self._fill(node.result, self.wanted.get(node.result, ()))
                    choice = self.chooser.choose(node, sharding_of)
                    needs = choice.operands if choice else needs
            self._want(node.operands, needs)
