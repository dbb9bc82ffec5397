"""The `simplify` pass."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from minigraph.ir import Block, Node, Program, Value, prim
from minigraph.ir import primitives as p
from minigraph.ir.rewriting import Rewriter
from minigraph.passes.base import ProgramPass
from minigraph.passes.simplify.dead_code import remove_dead_code
from minigraph.passes.simplify.narrowing import narrow_products
from minigraph.passes.simplify.rules import RULES


@dataclass(frozen=True)
class Simplify(ProgramPass):
    """Folds constants, applies algebraic rules, computes equal values once, and drops dead code."""

    name = "simplify"

    def __call__(self, program: Program) -> Program:
        return narrow_products(remove_dead_code(_Simplifier(program).run()))


class _Simplifier(Rewriter):
    def __init__(self, program: Program) -> None:
        super().__init__(program, self._apply_rules)
        self._computed: ChainMap[Hashable, Sequence[Value]] = ChainMap()

    def block(self, block: Block) -> Block:
        self._computed = self._computed.new_child()
        rewritten = super().block(block)
        self._computed = self._computed.parents
        return rewritten

    def node(self, old: Node) -> Sequence[Value]:
        if isinstance(old.primitive, p.If) and not old.primitive.symbols:
            condition = prim.known(self.replaced[old.operands[0]])
            if condition is not None:
                return self.inline(old.regions[0 if condition else 1], ())
        return super().node(old)

    def place(self, node: Node) -> Sequence[Value]:
        if node.regions or isinstance(node.primitive, p.HostCall):
            return super().place(node)
        key = (node.primitive, node.operands)
        results = self._computed.get(key)
        if results is None:
            results = self._computed[key] = super().place(node)
        return results

    def _apply_rules(self, node: Node) -> Sequence[Value] | None:
        for rule in RULES.get(type(node.primitive), ()):
            with self.builder.nested() as built:
                replacement = rule(node)
            if replacement is not None:
                return self._place_all(built, [replacement] if isinstance(replacement, Value) else replacement)
        return None

    def _place_all(self, built: Sequence[Node], results: Sequence[Value]) -> Sequence[Value]:
        """What a rule built is simplified in its turn."""
        final: dict[Value, Value] = {}
        for node in built:
            operands = [final.get(operand, operand) for operand in node.operands]
            final.update(zip(node.results, self.place(Node(node.primitive, operands, origin=node.origin))))
        return [final.get(result, result) for result in results]
