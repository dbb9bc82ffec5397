"""What lowering a branch and lowering a loop have in common."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from minigraph.ir import Node, Value, prim, primitives, sizes
from minigraph.ir.contents import is_concrete
from minigraph.ops.control.lowered.forms import Handle, Repeated, mentions
from minigraph.ops.core import Boxed, Lowered, Slot, lowering
from minigraph.ops.core.guesses import fail_when_reached

Things = dict[int, Lowered]
"""By the position of the owner's output."""

SlotValues = dict[str, Value | Boxed | None]


class RegionBody(NamedTuple):
    """A region of the graph. Calling `lower` with its arguments lowers its ops once more, and gives its results."""

    parameters: Collection[int]
    results: Collection[int]
    lower: Callable[[Mapping[int, Lowered]], Things]


def slot_values() -> SlotValues:
    return {key: slot.value for key, slot in lowering().slots.items()}


def set_slots(values: Mapping[str, Lowered | None]) -> None:
    """Slots that are not listed become uninitialized."""
    for key, slot in lowering().slots.items():
        value = values.get(key)
        assert value is None or isinstance(value, Value | Boxed)
        slot.value = value


def are_equal(first: Lowered, second: Lowered | None) -> bool:
    """Whether the two are known to be the same in every run."""
    if first is second:
        return True
    if not (isinstance(first, Value) and isinstance(second, Value)) or first.element.is_float:
        return False
    ours, theirs = map(prim.current().contents.of, (first, second))
    return ours is not None and theirs is not None and None not in ours.flat and ours.tolist() == theirs.tolist()


@dataclass
class Trace:
    """The nodes of a region of the IR while it is being built."""

    nodes: list[Node] = field(default_factory=list)
    parameters: list[Value] = field(default_factory=list)
    symbols: list[str] = field(default_factory=list)
    """Those that its owner binds."""
    failure: prim.StepFailure | None = None

    @contextmanager
    def resumed(self) -> Iterator[None]:
        with prim.current().nested() as nodes:
            yield
        self.nodes += nodes

    @contextmanager
    def recording(self) -> Iterator[None]:
        """A fault that lowering is sure of ends the region, and fails only the runs that get there."""
        builder = prim.current()
        origin, before = builder.origin, slot_values()
        with self.resumed():
            try:
                yield
            except prim.StepFailure as failure:
                self.failure = failure
                fail_when_reached(failure)
        builder.origin = origin
        set_slots(before)

    def hidden_symbols(self) -> set[str]:
        """The symbols that mean nothing outside."""
        return {*self.symbols, *(name for node in self.nodes for name in node.primitive.defines)}

    def own_values(self) -> set[Value]:
        return {*self.parameters, *(result for node in self.nodes for result in node.results)}


_ALWAYS_SAFE = (
    *(primitives.Constant, primitives.Dim, primitives.Iota, primitives.Map, primitives.Convert),
    *(primitives.Transpose, primitives.Broadcast, primitives.Concat, primitives.Reduce, primitives.Contract),
)


class Hoister:
    """Finds, outside a region, the values that are the same whenever it runs.

    With `computes`, it repeats the nodes behind such a value, if they are harmless even where the region would not run.
    """

    def __init__(self, trace: Trace, computes: bool) -> None:
        self._own, self._hidden = trace.own_values(), trace.hidden_symbols()
        self._copies: dict[Value, Value] = {}
        self._movable: set[Value] = set()
        for node in trace.nodes if computes else ():
            is_safe = isinstance(node.primitive, _ALWAYS_SAFE) or (
                isinstance(node.primitive, primitives.Reshape | primitives.Slice) and not node.symbols()
            )
            if is_safe and all(map(self._is_available, node.operands)) and self._hidden.isdisjoint(node.symbols()):
                self._movable.update(node.results)

    def _is_available(self, value: Value) -> bool:
        return value not in self._own or value in self._movable

    def __call__(self, thing: Lowered) -> Lowered | None:
        if isinstance(thing, Repeated):
            item = self(thing.item)
            return item and Repeated(item)
        if isinstance(thing, Value):
            return self._copy(thing) if self._is_available(thing) else self._from_contents(thing)
        return thing if isinstance(thing, Slot | Handle) else None

    def _copy(self, value: Value) -> Value:
        pending = [value]
        while pending:
            top = pending[-1]
            if top not in self._own or top in self._copies:
                pending.pop()
            elif missing := [x for x in top.operands if x in self._own and x not in self._copies]:
                pending += missing
            else:
                assert top.primitive is not None
                operands = [self._copies.get(x, x) for x in top.operands]
                self._copies[top] = prim.current().add(top.primitive, operands).result
        return self._copies.get(value, value)

    def _from_contents(self, value: Value) -> Value | None:
        entries = prim.current().contents.of(value)
        if entries is None or any(entry is None for entry in entries.flat):
            return None
        if is_concrete(entries):
            return prim.constant(entries, value.element)
        if any(isinstance(entry, sizes.Polynomial) and mentions(entry, self._hidden) for entry in entries.flat):
            return None
        return prim.reshape(prim.from_sizes(list(entries.flat), value.element), value.shape)
