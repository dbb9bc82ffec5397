"""The units that fusion merges and schedules, and the dependencies between them."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from minigraph.ir import Node, Shape, Value, sizes
from minigraph.passes.fuse.expressions import Expression, Reindexer, walk
from minigraph_kernels.descriptions import Affine, Argsort, Gemm, Philox

_LONGEST_SEARCH = 400


class Write(NamedTuple):
    """A store of a loop. With `is_whole`, the loop alone defines every element of the buffer."""

    buffer: Value
    value: Expression
    at: Affine
    combine: str | None = None
    shift: Expression | None = None
    is_whole: bool = True

    def reindexed(self, reindex: Reindexer) -> Write:
        return self._replace(
            value=reindex(self.value), at=reindex.affine(self.at), shift=self.shift and reindex(self.shift)
        )


class Nest(NamedTuple):
    """A loop whose buffers are still values. A load of what one of its own writes defines is that write's value."""

    shape: Shape
    writes: tuple[Write, ...]
    reduced: tuple[int, ...] = ()
    ordered: tuple[int, ...] = ()

    def nodes(self) -> Iterator[Expression]:
        return walk(root for write in self.writes for root in (write.value, write.shift) if root)

    def reshaped(self, shape: Shape) -> Nest:
        """For a loop without reduced or ordered axes. Raises `NotAffineError`."""
        if shape == self.shape:
            return self
        reindex = Reindexer.reshaping(self.shape, shape)
        return Nest(shape, tuple(write.reindexed(reindex) for write in self.writes))


@dataclass
class FusedBlock:
    parameters: Sequence[Value]
    tasks: Sequence[Task]
    results: Sequence[Value]
    """The buffer of each result, which may have another shape."""


@dataclass(eq=False)
class Task:
    """A loop; or a fixed kernel over `operands` and `results`, perhaps with a loop as its epilogue; or a kept node."""

    origin: tuple[str, ...]
    nest: Nest | None = None
    kernel: Gemm | Philox | Argsort | None = None
    node: Node | None = None
    operands: Sequence[Value] = ()
    results: Sequence[Value] = ()
    regions: Sequence[FusedBlock] = ()
    reads: dict[Value, None] = field(default_factory=dict)
    """The buffers that must be ready before it starts, in a fixed order."""
    serial: int = 0
    before: set[Task] = field(default_factory=set)
    after: set[Task] = field(default_factory=set)
    depth: int = 0
    """Greater than that of every task before it, which cuts the search for a path short."""
    absorbed_by: Task | None = None

    @property
    def current(self) -> Task:
        task = self
        while task.absorbed_by:
            task = task.absorbed_by
        return task

    @property
    def written(self) -> list[Value]:
        return list(
            dict.fromkeys([*self.results, *(write.buffer for write in (self.nest.writes if self.nest else ()))])
        )

    def symbols(self) -> list[str]:
        used: list[object] = [self.kernel, *(value.type for value in (*self.reads, *self.written))]
        if self.nest:
            used += [
                self.nest.shape,
                *(node.at for node in self.nest.nodes()),
                *(write.at for write in self.nest.writes),
            ]
        inner = [name for region in self.regions for task in region.tasks for name in task.symbols()]
        return [*sizes.symbols_of(tuple(used)), *inner, *(self.node.symbols() if self.node else ())]


def link(first: Task, second: Task) -> None:
    """Makes `second` wait for `first`, which must not already wait for it."""
    if first is not second:
        first.after.add(second)
        second.before.add(first)
        _deepen(second, first.depth + 1)


def _deepen(task: Task, depth: int) -> None:
    pending = [(task, depth)]
    while pending:
        task, depth = pending.pop()
        if task.depth < depth:
            task.depth = depth
            pending += ((follower, depth + 1) for follower in task.after)


def may_lead_to(source: Task, targets: Iterable[Task]) -> bool:
    """Whether one of `targets` waits for `source`, however indirectly. True also if finding out would take too long."""
    pending = [task for task in targets if task.depth > source.depth]
    seen = set(pending)
    while pending:
        task = pending.pop()
        if len(seen) > _LONGEST_SEARCH:
            return True
        fresh = {each for each in task.before if each.depth > source.depth} - seen
        if source in task.before:
            return True
        seen |= fresh
        pending += fresh
    return False


def can_join(first: Task, second: Task) -> bool:
    """Whether nothing must run between two tasks."""
    first, second = sorted((first, second), key=lambda task: task.depth)
    return not may_lead_to(first, second.before)


def join(kept: Task, absorbed: Task, nest: Nest) -> None:
    kept.nest = nest
    kept.origin = tuple(dict.fromkeys((*kept.origin, *absorbed.origin)))
    own = {write.buffer for write in nest.writes if write.is_whole}
    kept.reads = {
        value: None for value in (*kept.reads, *absorbed.reads) if value not in own and value not in kept.results
    }
    absorb(kept, absorbed)


def absorb(kept: Task, absorbed: Task) -> None:
    """Gives one task the other's place among the dependencies."""
    absorbed.absorbed_by, kept.serial = kept, min(kept.serial, absorbed.serial)
    for task in absorbed.before:
        task.after.discard(absorbed)
    for task in absorbed.after:
        task.before.discard(absorbed)
    for task in absorbed.before:
        link(task, kept)
    for task in absorbed.after:
        link(kept, task)


def schedule(tasks: Iterable[Task]) -> list[Task]:
    """In program order, as far as the dependencies allow.

    Checks and scalars come forward for a task that waits for them. Otherwise each weight gradient, once it is merged
    with its update, would wait for the learning rate until the whole backward pass was over, and keep its operands.
    """
    by_serial = {task.serial: task for task in tasks}
    urgency: dict[Task, int] = {}
    for task in sorted(by_serial.values(), key=lambda task: -task.depth):
        is_slight = not task.regions and all(value.size == 1 for value in task.written)
        urgency[task] = min([task.serial, *(urgency[each] for each in task.after if is_slight)])
    waiting = {task: len(task.before) for task in by_serial.values()}
    ready = sorted((urgency[task], task.serial) for task, count in waiting.items() if not count)
    ordered = []
    while ready:
        ordered.append(by_serial[heapq.heappop(ready)[1]])
        for task in ordered[-1].after:
            waiting[task] -= 1
            if not waiting[task]:
                heapq.heappush(ready, (urgency[task], task.serial))
    assert len(ordered) == len(waiting), "fusion made a cycle"
    return ordered
