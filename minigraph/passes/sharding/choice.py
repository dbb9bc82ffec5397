"""Chooses the mesh axis for each factor of a node. Propagation and partitioning both ask here, so they agree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from minigraph.ir import Element, Node, Program, Size, Value, sizes
from minigraph.ir import primitives as p
from minigraph.ir.sharding import Axes, Factors, MeshAxis, Sharding, Term, are_independent

REARRANGING = (p.Broadcast, p.Reshape, p.Transpose)


def whole(value: Value) -> Sharding:
    return (None,) * value.rank


def can_split(value: Value) -> bool:
    return value.element is not Element.OBJECT and 0 not in value.shape


def _source(value: Value) -> Value:
    while isinstance(value.primitive, REARRANGING):
        value = value.operands[0]
    return value


def _weight(value: Value) -> int:
    """About what it costs to split a value differently. For a broadcast, only its source has to move."""
    return sizes.estimate(_source(value).type.bytes)


class Choice(NamedTuple):
    factors: Factors
    axes: dict[int, MeshAxis]

    def along(self, term: Term) -> Sharding:
        return tuple(None if factor is None else self.axes.get(factor) for factor in term)

    @property
    def operands(self) -> list[Sharding]:
        return [self.along(term) for term in self.factors.operands]

    @property
    def result(self) -> Sharding:
        return self.along(self.factors.result)

    @property
    def reduced(self) -> Axes:
        """The axes along which each device has only a share of the sum."""
        return tuple(axis for factor, axis in sorted(self.axes.items()) if factor not in self.factors.result)


class Chooser:
    def __init__(self, program: Program) -> None:
        self._guards = {guard.size for guard in program.guards if guard.is_zero}
        self._fed = [size for value in program.body.parameters for size in value.shape if not isinstance(size, int)]

    def divides(self, count: int, size: Size) -> bool:
        """Whether `size` is sure to be a multiple of `count`, by its form or by a guard."""
        if size % count == 0 or size % count in self._guards:
            return True
        return any(fed % count in self._guards and sizes.exact_quotient(size, fed) is not None for fed in self._fed)

    def factors(self, node: Node) -> Factors | None:
        if node.regions or len(node.results) != 1 or not all(map(can_split, (*node.operands, node.result))):
            return None
        return node.primitive.factors(*(operand.type for operand in node.operands))

    def choose(self, node: Node, sharding_of: Callable[[Value], Sharding]) -> Choice | None:
        """Where the operands and the result disagree, it keeps the split that spares the most bytes a move."""
        factors = self.factors(node)
        if factors is None:
            return None
        spared: defaultdict[tuple[int, MeshAxis], int] = defaultdict(int)
        for value, term in zip((*node.operands, node.result), (*factors.operands, factors.result)):
            for factor, axis in zip(term, sharding_of(value)):
                if factor is not None and axis:
                    spared[factor, axis] += _weight(value)
        for factor, axis in list(spared):
            if factor not in factors.result:
                spared[factor, axis] -= _weight(node.result)
                # A few rows for a large table are cheaper to send than the table.
                if (
                    isinstance(node.primitive, p.Scatter)
                    and spared[factor, axis] < 0
                    and _source(node.operands[0]).rank
                ):
                    del spared[factor, axis]
        return self.accept(node, factors, sorted(spared, key=lambda wish: -spared[wish]))

    def accept(self, node: Node, factors: Factors, wishes: Sequence[tuple[int, MeshAxis]]) -> Choice:
        """Grants each wish that fits with those before it."""
        terms = list(zip((*node.operands, node.result), (*factors.operands, factors.result)))
        axes: dict[int, MeshAxis] = {}
        for factor, axis in wishes:
            extents = {size for value, term in terms for size, each in zip(value.shape, term) if each == factor}
            # Padding at the end of one axis of a reshape would fall in the middle of the other.
            lines_up = len(extents) == 1 or all(self.divides(axis.size, size) for size in extents)
            if lines_up and factor not in axes and are_independent((*axes.values(), axis)):
                axes[factor] = axis
        return Choice(factors, axes)
