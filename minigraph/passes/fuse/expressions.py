"""A tensor as a function from index to value: a tree of scalar functions whose leaves walk buffers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from minigraph.ir import Element, Shape, Size, Value, scalars, sizes
from minigraph_kernels.descriptions import Affine, Literal

_MOST_CHEAP_STEPS = 3


class Expression:
    """`kind` is `literal`, `position`, `load`, or a function as `descriptions.Apply` names it.

    A load's one operand, if it has any, shifts its address. `weight` bounds the number of nodes from above.
    """

    __slots__ = ("at", "buffer", "element", "kind", "literal", "operands", "weight")

    def __init__(
        self,
        kind: str,
        element: Element,
        operands: Sequence[Expression] = (),
        at: Affine | None = None,
        buffer: Value | None = None,
        literal: Literal | None = None,
    ) -> None:
        self.kind, self.element, self.operands = kind, element, tuple(operands)
        self.at, self.buffer, self.literal = at, buffer, literal
        self.weight: int = 1 + sum(operand.weight for operand in self.operands)

    @property
    def is_plain_load(self) -> bool:
        return self.kind == "load" and not self.operands

    @property
    def is_cheap(self) -> bool:
        """Whether computing it again costs no more than loading a stored copy would."""
        if self.weight > 2 * _MOST_CHEAP_STEPS + 1:
            return False
        nodes = list(walk([self]))
        steps = [node for node in nodes if node.operands]
        streams = {(node.buffer, node.at) for node in nodes if node.buffer and node.buffer.size != 1}
        is_costly = any(
            node.kind == "load" or (node.kind in scalars.FUNCTIONS and scalars.FUNCTIONS[node.kind].is_costly)
            for node in steps
        )
        return len(steps) <= _MOST_CHEAP_STEPS and len(streams) <= 1 and not is_costly


def load(buffer: Value, at: Affine, shift: Expression | None = None) -> Expression:
    return Expression("load", buffer.element, [shift] if shift else [], at, buffer)


def whole(buffer: Value, shape: Shape) -> Expression:
    return load(buffer, Affine.row_major(shape))


def literal(number: float | scalars.Array, element: Element) -> Expression:
    return Expression("literal", element, literal=Literal.of(np.asarray(number, element.numpy)))


def position(at: Affine) -> Expression:
    return Expression("position", Element.I64, at=at)


def size(value: Size, rank: int) -> Expression:
    return literal(value, Element.I64) if isinstance(value, int) else position(Affine(value, (0,) * rank))


def apply(function: str, *operands: Expression) -> Expression:
    return Expression(function, operands[-1].element, operands)


def flat_index(indices: Sequence[Expression], bounds: Shape, strides: Shape, rank: int) -> Expression:
    """Where in a buffer these indices lead, once each is clamped to its axis."""
    terms = [
        apply("mul", apply("max", apply("min", index, size(bound - 1, rank)), size(0, rank)), size(stride, rank))
        for index, bound, stride in zip(indices, bounds, strides)
    ]
    total = terms[0]
    for term in terms[1:]:
        total = apply("add", total, term)
    return total


def walk(roots: Iterable[Expression]) -> Iterator[Expression]:
    """Each node once."""
    pending = list(roots)
    seen = set(pending)
    while pending:
        node = pending.pop()
        yield node
        for operand in node.operands:
            if operand not in seen:
                seen.add(operand)
                pending.append(operand)


class NotAffineError(Exception):
    pass


class Reindexer:
    """Moves expressions to another index space. Raises `NotAffineError` if `change` gives None for a leaf."""

    def __init__(self, change: Callable[[Affine], Affine | None]) -> None:
        self._change = change
        self._walks: dict[Affine, Affine] = {}
        self._done: dict[Expression, Expression] = {}

    @staticmethod
    def reshaping(old: Shape, new: Shape) -> Reindexer:
        return Reindexer(lambda at: at.reshaped(old, new))

    @staticmethod
    def permuting(order: Sequence[int | None]) -> Reindexer:
        """Axis `i` of the new space is axis `order[i]` of the old one, or with None, one that nothing depends on."""
        return Reindexer(lambda at: Affine(at.offset, tuple(0 if axis is None else at.strides[axis] for axis in order)))

    def affine(self, at: Affine) -> Affine:
        if at not in self._walks:
            changed = self._change(at)
            if changed is None:
                raise NotAffineError
            self._walks[at] = changed
        return self._walks[at]

    def __call__(self, node: Expression) -> Expression:
        if node.literal:
            return node
        if node not in self._done:
            at = node.at and self.affine(node.at)
            self._done[node] = Expression(
                node.kind, node.element, [self(each) for each in node.operands], at, node.buffer
            )
        return self._done[node]


def is_whole(expression: Expression, shape: Shape) -> bool:
    """Whether it is a buffer's elements, all of them and in order."""
    return (
        expression.is_plain_load
        and expression.at == Affine.row_major(shape)
        and expression.buffer is not None
        and expression.buffer.size == sizes.product(shape)
    )
