"""The `batch-sums` pass."""

from __future__ import annotations

import string
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from minigraph.ir import Block, Element, Node, Program, Size, Type, Value, prim, sizes
from minigraph.ir import primitives as p
from minigraph.ir.rewriting import Rewriter
from minigraph.passes.base import ProgramPass

_DEPTH = 256
"""A product this deep spends little of its time on reading and writing the sum."""
_MOST_ITERATIONS = 64
_SMALLEST_SUM = 2048


@dataclass(frozen=True)
class BatchSums(ProgramPass):
    """Lets a loop that adds up shallow products, such as a weight's gradient, multiply for many iterations at once.

    The factors wait in buffers of a fixed size, so the memory does not grow with the number of iterations.
    """

    name = "batch-sums"

    def __call__(self, program: Program) -> Program:
        loops = {node: sums for node in program.body.walk() if (sums := list(_sums(node)))}
        return _Batcher(program, loops).run() if loops else program


class _Sum(NamedTuple):
    position: int
    """Of the loop variable."""
    product: Node
    addition: Node
    iterations: Size

    def added(self, total: Value, factors: Sequence[Value]) -> Value:
        """`total` plus the products of factors that have the iterations as their first axis."""
        assert isinstance(self.product.primitive, p.Contract)
        left, right, result = self.product.primitive.terms
        letter = next(each for each in string.ascii_letters if each not in left + right)
        return total + prim.contract(f"{letter}{left},{letter}{right}->{result}", *factors)


def _sums(loop: Node) -> Iterator[_Sum]:
    if not isinstance(loop.primitive, p.While):
        return
    (body,) = loop.regions
    own = set(body.nodes)
    uses = Counter([*body.results, *(value for node in body.nodes for value in node.inputs)])
    unsettled = {*loop.primitive.defines, *(name for node in body.nodes for name in node.primitive.defines)}
    for position, (total, following) in enumerate(zip(body.parameters, body.results[1:])):
        if following.primitive != p.Map("add") or total not in following.operands:
            continue
        term = following.operands[following.operands[0] is total]
        if not (isinstance(term.primitive, p.Contract) and term.node in own and following.node and term.node):
            continue
        (left, _, result), factors = term.primitive.terms, term.operands
        depth = sizes.product(size for letter, size in zip(left, factors[0].shape) if letter not in result)
        is_shallow = 0 < sizes.estimate(depth) < _DEPTH // 2 or not isinstance(depth, int)
        is_large = sizes.estimate(total.size) >= _SMALLEST_SUM
        is_settled = unsettled.isdisjoint(sizes.symbols_of(tuple(x.type for x in factors)))
        if uses[total] == uses[term] == uses[following] == 1 and is_shallow and is_large and is_settled:
            iterations = sizes.maximum(sizes.minimum(sizes.floordiv(_DEPTH, depth), _MOST_ITERATIONS), 1)
            yield _Sum(position, term.node, following.node, iterations)


class _Batcher(Rewriter):
    """For each sum, the loop also carries how many iterations are waiting, and their two factors."""

    def __init__(self, program: Program, loops: dict[Node, list[_Sum]]) -> None:
        super().__init__(program)
        self._loops = loops

    def node(self, old: Node) -> Sequence[Value]:
        if old not in self._loops:
            return super().node(old)
        sums, count = self._loops[old], len(old.results)
        self.builder.origin = old.origin
        operands = [self.replaced[operand] for operand in old.operands]
        for each in sums:
            factors = (prim.zeros((each.iterations, *x.shape), x.element) for x in each.product.operands)
            operands += [prim.zeros((), Element.I64), *factors]
        types = (*(result.type for result in old.results), *(operand.type for operand in operands[count + 1 :]))
        body = self._body(old.regions[0], sums, types)
        self.builder.origin = old.origin
        results = list(self.builder.add(p.While(types, old.primitive.defines), operands, [body]).results)
        for number, each in enumerate(sums):
            self.builder.origin = each.product.origin
            waiting, *factors_left = results[count + 3 * number :][:3]
            length = prim.size_of(waiting)
            results[each.position] = each.added(
                results[each.position], [prim.slice_axis(x, 0, 0, length) for x in factors_left]
            )
        return results[:count]

    def _body(self, old: Block, sums: Sequence[_Sum], types: Sequence[Type]) -> Block:
        parameters, count = tuple(map(Value, types)), len(old.parameters)
        dropped = {node for each in sums for node in (each.product, each.addition)}
        self.replaced.update((each.addition.result, parameters[each.position]) for each in sums)
        with self.builder.nested() as nodes:
            rest = Block(old.parameters, tuple(node for node in old.nodes if node not in dropped), old.results)
            results = list(self.inline(rest, parameters))
            for number, each in enumerate(sums):
                self.builder.origin = each.product.origin
                waiting, *buffers = parameters[count + 3 * number :][:3]
                slot = prim.size_of(waiting)
                buffers = [
                    prim.update_slice(buffer, prim.expand_dims(self.replaced[x], 0), [slot, *(0,) * x.rank])
                    for buffer, x in zip(buffers, each.product.operands)
                ]
                is_full = waiting + 1 >= each.iterations
                results[1 + each.position] = self._added_if(is_full, each, parameters[each.position], buffers)
                results += [prim.select(is_full, 0, waiting + 1), *buffers]
        return Block(parameters, tuple(nodes), tuple(results))

    def _added_if(self, condition: Value, sum: _Sum, total: Value, factors: Sequence[Value]) -> Value:
        with self.builder.nested() as nodes:
            added = sum.added(total, factors)
        branches = [Block((), tuple(nodes), (added,)), Block((), (), (total,))]
        return self.builder.add(p.If((total.type,), ()), [condition], branches).result
