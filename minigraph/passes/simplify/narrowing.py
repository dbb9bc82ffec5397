"""Computes only the part of a product that is used, as the gradient of a concatenation often leaves it."""

from __future__ import annotations

from collections import Counter

from minigraph.ir import Node, Program, Value, prim
from minigraph.ir import primitives as p
from minigraph.ir.rewriting import Rewriter
from minigraph.passes.simplify.dead_code import remove_dead_code


def _is_part_of_product(node: Node) -> bool:
    match node:
        case Node(p.Slice(_, shape, step), [Value(p.Contract()) as product]):
            return set(step) == {1} and shape != product.shape
    return False


class _Narrower(Rewriter):
    def __init__(self, program: Program, slices: set[Node]) -> None:
        super().__init__(program)
        self._slices = slices

    def node(self, old: Node) -> tuple[Value, ...]:
        if old not in self._slices:
            return tuple(super().node(old))
        cut, product = old.primitive, old.operands[0].node
        assert isinstance(cut, p.Slice) and product and isinstance(product.primitive, p.Contract)
        *terms, result = product.primitive.terms
        starts, lengths = dict(zip(result, cut.start)), dict(zip(result, cut.shape))
        self.builder.origin = product.origin
        factors = [
            prim.slice(
                self.replaced[x], [starts.get(c, 0) for c in term], [lengths.get(c, n) for c, n in zip(term, x.shape)]
            )
            for x, term in zip(product.operands, terms)
        ]
        return self.builder.add(product.primitive, factors).results


def narrow_products(program: Program) -> Program:
    blocks = [program.body, *(region for node in program.body.walk() for region in node.regions)]
    slices = set()
    for block in blocks:
        if candidates := [node for node in block.nodes if _is_part_of_product(node)]:
            uses = Counter([*block.results, *(value for node in block.nodes for value in node.inputs)])
            own = set(block.nodes)
            slices |= {node for node in candidates if uses[node.operands[0]] == 1 and node.operands[0].node in own}
    return remove_dead_code(_Narrower(program, slices).run()) if slices else program
