"""The `partition` pass."""

from __future__ import annotations

import dataclasses
from collections import ChainMap, Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from minigraph.ir import Block, Builder, Node, Program, Type, Value
from minigraph.ir import primitives as p
from minigraph.ir.builder import emit
from minigraph.ir.rewriting import symbols_in_use
from minigraph.ir.sharding import Sharding, local_shape
from minigraph.passes.base import ProgramPass
from minigraph.passes.hoist import Hoist
from minigraph.passes.sharding.choice import REARRANGING, Choice, Chooser, can_split, whole
from minigraph.passes.sharding.localizing import as_share, localize
from minigraph.passes.sharding.propagation import input_shardings, output_shardings, sharding_of
from minigraph.passes.sharding.resharding import Local, Shares, combine, reshard
from minigraph.passes.simplify.dead_code import remove_dead_code


@dataclass(frozen=True)
class Partition(ProgramPass):
    """Gives the program that each device runs: the same primitives on its parts of the values, and collectives.

    Parameters and results keep their whole types. Every device is fed, and fetches, whole values.
    """

    name = "partition"

    def __call__(self, program: Program) -> Program:
        return Hoist()(remove_dead_code(_Partitioner(program).run())) if program.mesh else program


def _local_type(value: Value) -> Type:
    return value.type.with_shape(local_shape(value.shape, sharding_of(value)))


class _Partitioner:
    def __init__(self, program: Program) -> None:
        self.program, self.chooser = program, Chooser(program)
        self.builder = Builder(taken=symbols_in_use(program))
        self.locals: dict[Value, Local] = {}
        self.versions: ChainMap[tuple[Value, Sharding], Value] = ChainMap()
        """Each value that has been moved, so that it moves only once."""
        blocks = [program.body, *(region for node in program.body.walk() for region in node.regions)]
        self.uses = Counter(x for block in blocks for each in block.nodes for x in each.operands)
        self.uses.update(result for block in blocks for result in block.results)
        self.shared: set[Value] = set()
        """The values that were computed from shares, and so cannot be computed again from their operands."""
        self.totals: set[Node] = set()
        """The additions that keep a loop's running totals, which nothing else in the loop reads."""

    def run(self) -> Program:
        program, body = self.program, self.program.body
        parameters = tuple(Value(each.type, name=each.name) for each in body.parameters)
        results = []
        with self.builder.active():
            for old, new, sharding in zip(body.parameters, parameters, input_shardings(program)):
                self.locals[old] = Local(reshard(Local(new, whole(old)), sharding, old.shape), sharding)
            self._nodes(body)
            for old, sharding in zip(body.results, output_shardings(program)):
                self.builder.origin = old.node.origin if old.node else (old.name or "",)
                part = self._get(old, sharding)
                results.append(emit(p.Assemble(sharding, old.shape), part) if any(sharding) else part)
        return program.with_body(Block(parameters, tuple(self.builder.nodes), tuple(results)))

    def _combined(self, old: Value) -> Local:
        if self.locals[old].shares:
            user, self.builder.origin = self.builder.origin, old.node.origin if old.node else ()
            self.locals[old] = combine(self.locals[old], sharding_of(old))
            self.builder.origin = user
        return self.locals[old]

    def _get(self, old: Value, wanted: Sharding) -> Value:
        local = self._combined(old)
        if local.sharding == wanted:
            return local.value
        if (old, wanted) not in self.versions:
            self.versions[old, wanted] = self._rearranged(old, wanted) or reshard(local, wanted, old.shape)
        return self.versions[old, wanted]

    def _rearranged(self, old: Value, wanted: Sharding) -> Value | None:
        """A view is made again from its operand, which is smaller than a broadcast, and may have moved already."""
        node = old.node
        if not (node and isinstance(node.primitive, REARRANGING)) or old in self.shared:
            return None
        if factors := self.chooser.factors(node):
            wishes = [(factor, axis) for factor, axis in zip(factors.result, wanted) if axis and factor is not None]
            if (choice := self.chooser.accept(node, factors, wishes)).result == wanted:
                return self._compute(node, choice)
        return None

    def _compute(self, node: Node, choice: Choice) -> Value:
        operands = [self._get(*each) for each in zip(node.operands, choice.operands)]
        return localize(node, choice, operands, self.chooser.divides)

    def _nodes(self, block: Block) -> None:
        for node in block.nodes:
            self.builder.origin = node.origin
            self.locals.update(zip(node.results, self._node(node)))

    def _node(self, node: Node) -> Sequence[Local]:
        if node.regions:
            for value in node.inputs:
                self._combined(value)
            return self._loop(node) if isinstance(node.primitive, p.While) else self._branch(node)
        if isinstance(node.primitive, p.Shard):
            sharding = node.result.sharding or (
                node.primitive.sharding if can_split(node.result) else whole(node.result)
            )
            return [Local(self._get(node.operands[0], sharding), sharding)]
        if isinstance(node.primitive, p.OwnPart):
            return [Local(self._get(node.operands[0], node.primitive.sharding), whole(node.result))]
        if isinstance(node.primitive, p.Assemble):
            return [Local(self._get(node.operands[0], whole(node.operands[0])), node.primitive.sharding)]
        if local := self._on_shares(node):
            self.shared.add(node.result)
            return [local]
        choice = self.chooser.choose(node, lambda x: self._combined(x).sharding if x in self.locals else sharding_of(x))
        if choice is None:
            operands = [self._get(operand, whole(operand)) for operand in node.operands]
            return [Local(result, whole(result)) for result in self.builder.add(node.primitive, operands).results]
        shares = Shares(choice.factors.combine or "", choice.reduced) if choice.reduced else None
        return [Local(self._compute(node, choice), choice.result, shares)]

    def _on_shares(self, node: Node) -> Local | None:
        """Adds or rearranges shares before they are combined, so that a sum of products takes one collective."""
        if not node.operands or any(self.uses[operand] > 1 for operand in node.operands):
            return None
        held = [self.locals[operand] for operand in node.operands]
        _, sharding, shares = next((each for each in held if each.shares), held[0])
        if shares is None or any(each.sharding != sharding for each in held):
            return None
        if node.primitive == p.Map("add") and shares.function == "add":
            if node in self.totals or all(each.shares == shares for each in held):
                return Local(emit(node.primitive, *(each.value for each in held)), sharding, shares)
        elif isinstance(node.primitive, p.Reshape | p.Transpose):
            choice = self.chooser.choose(node, lambda x: whole(x) if x is node.result else sharding)
            if choice and choice.operands == [sharding]:
                return Local(localize(node, choice, [held[0].value], self.chooser.divides), choice.result, shares)
        return None

    @contextmanager
    def _region(self, region: Block) -> Iterator[list[Node]]:
        self.versions = self.versions.new_child()
        with self.builder.nested() as nodes:
            self._nodes(region)
            yield nodes
        self.versions = self.versions.parents

    def _join(self, node: Node, operands: Sequence[Value], regions: Sequence[Block]) -> list[Local]:
        assert isinstance(node.primitive, p.If | p.While)
        self.builder.origin = node.origin
        primitive = dataclasses.replace(node.primitive, types=tuple(map(_local_type, node.results)))
        results = self.builder.add(primitive, operands, regions).results
        return [Local(new, sharding_of(old)) for old, new in zip(node.results, results)]

    def _branch(self, node: Node) -> list[Local]:
        regions = []
        for region in node.regions:
            with self._region(region) as nodes:
                results = [self._get(x, sharding_of(outer)) for x, outer in zip(region.results, node.results)]
            regions.append(Block((), tuple(nodes), tuple(results)))
        return self._join(node, [self._get(node.operands[0], ())], regions)

    def _is_total(self, parameter: Value, following: Value, body: Block) -> bool:
        is_sum = following.primitive == p.Map("add") and parameter in following.operands
        return is_sum and self.uses[parameter] == self.uses[following] == 1 and following.node in body.nodes

    def _loop(self, node: Node) -> list[Local]:
        """A running total of shares, such as the gradient of a recurrent weight, is combined once, after the loop."""
        (body,), shardings = node.regions, [*map(sharding_of, node.results)]
        parameters = tuple(Value(_local_type(result)) for result in node.results)
        self.locals.update(zip(body.parameters, map(Local, parameters, shardings)))
        again, *following = body.results
        self.totals.update(
            x.node for old, x in zip(body.parameters, following) if x.node and self._is_total(old, x, body)
        )
        with self._region(body) as nodes:
            pending = [self.locals[x].shares if x.node in self.totals else None for x in following]
            results = [self._get(again, ())]
            for x, sharding, shares in zip(following, shardings, pending):
                results.append(self.locals[x].value if shares else self._get(x, sharding))
        self.builder.origin = node.origin
        operands = [self._get(node.operands[0], ())]
        for x, sharding, shares in zip(node.operands[1:], shardings, pending):
            operands.append(as_share(self._get(x, sharding), shares) if shares else self._get(x, sharding))
        finals = self._join(node, operands, [Block(parameters, tuple(nodes), tuple(results))])
        return [local._replace(shares=shares) for local, shares in zip(finals, pending)]
