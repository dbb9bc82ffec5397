"""Builds programs. One builder is current in each thread, and the functions of `prim` add to it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from minigraph.ir.contents import Contents
from minigraph.ir.core import Block, Guard, Node, Primitive, Value
from minigraph_kernels import sizes
from minigraph_kernels.sizes import Size

_current: ContextVar[Builder] = ContextVar("builder")


def current() -> Builder:
    return _current.get()


class Builder:
    """`hints` are the values that the symbols of the parameters have in the run that asked for this program."""

    def __init__(self, hints: Mapping[str, int] | None = None, taken: Iterable[str] = ()) -> None:
        self.hints = hints or {}
        self.guards: dict[Guard, None] = {}
        self.origin: tuple[str, ...] = ()
        self.contents = Contents()
        self.nodes: list[Node] = []
        self.defined_sizes: dict[object, Size] = {}
        """The symbols that stand for values in scope, so that asking twice gives one symbol."""
        self._symbols = {*self.hints, *taken}

    @contextmanager
    def active(self) -> Iterator[Builder]:
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)

    @contextmanager
    def nested(self) -> Iterator[list[Node]]:
        """Collects the nodes of a region apart from those around it."""
        outer = self.nodes, self.defined_sizes
        self.nodes, self.defined_sizes = [], dict(self.defined_sizes)
        try:
            yield self.nodes
        finally:
            self.nodes, self.defined_sizes = outer

    def add(self, primitive: Primitive, operands: Sequence[Value] = (), regions: Sequence[Block] = ()) -> Node:
        node = Node(primitive, operands, regions, self.origin)
        self.nodes.append(node)
        return node

    def new_symbol(self) -> str:
        number = len(self._symbols)
        while f"d{number}" in self._symbols:
            number += 1
        self._symbols.add(f"d{number}")
        return f"d{number}"

    def decide_equal(self, left: Size, right: Size) -> bool | None:
        """Whether two sizes are equal, or None if that depends on data.

        If it depends on the fed sizes, the answer is this run's, and the program gets a guard that keeps it true.
        """
        difference = left - right
        if isinstance(difference, int):
            return difference == 0
        if sizes.is_nonnegative(difference - 1) or sizes.is_nonnegative(-difference - 1):
            return False
        if not self.knows(difference):
            return None
        is_zero = sizes.evaluate(difference, self.hints) == 0
        self.guards[Guard(difference, is_zero)] = None
        return is_zero

    def knows(self, size: Size) -> bool:
        """Whether `size` follows from the fed sizes alone."""
        return all(name in self.hints for name in sizes.symbols_in([size]))


def emit(primitive: Primitive, *operands: Value) -> Value:
    """Adds a node with one result to the current builder."""
    return _current.get().add(primitive, operands).result
