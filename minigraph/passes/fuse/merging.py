"""The second half of fusion: joins loops that walk the same elements, and attaches loops to matrix products."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence

from minigraph.ir import Value, sizes
from minigraph.passes.fuse.dependencies import by_buffer
from minigraph.passes.fuse.expressions import NotAffineError
from minigraph.passes.fuse.refusals import Obstacle, Refusal
from minigraph.passes.fuse.tasks import Nest, Task, can_join, join, schedule
from minigraph_kernels.descriptions import Affine, Gemm

_MOST_NODES = 200
_MOST_BUFFERS = 24
"""Beyond these, registers spill and the prefetcher loses track of the streams."""
_MOST_SIBLINGS = 4


class Merger:
    def __init__(self, tasks: Sequence[Task], overwrites: Mapping[Value, Value], bases: Mapping[Value, Value]) -> None:
        self.tasks, self.overwrites, self.bases = tasks, overwrites, bases
        self.writers, _ = by_buffer(tasks)
        self._earlier_readers: dict[Value, list[Task]] = {}
        self._scalar_tasks: list[Task] = []

    def run(self) -> list[Task]:
        for task in schedule(self.tasks):
            if _is_free_loop(task):
                self._merge_with_earlier(task)
        for task in schedule(task for task in self.tasks if not task.absorbed_by):
            if _is_free_loop(task):
                self._attach(task)
        return [task for task in self.tasks if not task.absorbed_by]

    def _producers(self, task: Task) -> list[Task]:
        found = (writer.current for value in task.reads for writer in self.writers.get(value, ()))
        return sorted(dict.fromkeys(found), key=lambda each: -each.depth)

    def _partners(self, task: Task) -> Iterator[Task]:
        """Its producers; then loops that stream one of the same buffers, or that are scalar too."""
        assert task.nest
        size = sizes.product(task.nest.shape)
        streams = [value for value in task.reads if value.size == size != 1]
        yield from self._producers(task)
        for earlier in (
            [self._scalar_tasks] if size == 1 else [self._earlier_readers.setdefault(each, []) for each in streams]
        ):
            yield from reversed(earlier[-_MOST_SIBLINGS:])
            earlier.append(task)

    def _merge_with_earlier(self, task: Task) -> None:
        for candidate in self._partners(task):
            partner, own = candidate.current, task.current
            if partner is own or not _is_free_loop(partner):
                continue
            first, second = (own, partner) if own in partner.before else (partner, own)
            if isinstance(nest := self._merged(first, second), Nest):
                join(first, second, nest)

    def _merged(self, first: Task, second: Task) -> Nest | Obstacle:
        assert first.nest and second.nest
        if sizes.product(first.nest.shape) != sizes.product(second.nest.shape):
            return Obstacle.SIZES
        if not can_join(first, second):
            return Obstacle.BETWEEN
        nest = _common_nest(first.nest, second.nest)
        return (self._flaw(nest) or nest) if nest else Obstacle.AXES

    def _flaw(self, nest: Nest) -> Obstacle | None:
        """Each index must need only what the same index writes, and every overwrite must still happen in place."""
        written = {write.buffer: write for write in nest.writes}
        replaced = {self.overwrites[new]: write for new, write in written.items() if new in self.overwrites}
        starts = {self.bases[buffer] for buffer in written if buffer in self.bases}
        if not starts.isdisjoint(written):
            return Obstacle.PARTIAL
        for node in nest.nodes():
            if node.buffer in starts:
                return Obstacle.PARTIAL
            if node.buffer in written:
                write = written[node.buffer]
                if write.combine or not write.is_whole:
                    return Obstacle.UNFINISHED_REDUCTION if write.combine else Obstacle.PARTIAL
                if node.operands or node.at != write.at:
                    return Obstacle.OTHER_ELEMENTS
            elif node.buffer in replaced and (node.operands or node.at != replaced[node.buffer].at):
                return Obstacle.IN_PLACE
        return None if _is_small_enough(nest) else Obstacle.TOO_LARGE

    def _attach(self, task: Task) -> None:
        for producer in self._producers(task):
            if isinstance(nest := self._as_epilogue(producer, task), Nest):
                join(producer, task, nest)
                return

    def _as_epilogue(self, producer: Task, task: Task) -> Nest | Obstacle:
        assert task.nest
        gemm = producer.kernel
        if not isinstance(gemm, Gemm):
            return Obstacle.NO_EPILOGUE
        if task.nest.reduced:
            return Obstacle.REDUCING_EPILOGUE
        if gemm.parts > 1:
            return Obstacle.SPLIT_PRODUCT
        if gemm.product_size != sizes.product(task.nest.shape):
            return Obstacle.SIZES
        shape = (sizes.product(gemm.batch), sizes.product(gemm.rows), gemm.columns)
        if gemm.product.at != Affine.row_major((*gemm.batch, *gemm.rows, gemm.columns)):
            return Obstacle.PRODUCT_ORDER
        if not can_join(producer, task):
            return Obstacle.BETWEEN
        try:
            nest = Nest(shape, (*(producer.nest.writes if producer.nest else ()), *task.nest.reshaped(shape).writes))
        except NotAffineError:
            return Obstacle.AXES
        reads = {(node.at, node.operands) for node in nest.nodes() if node.buffer is producer.results[0]}
        if reads != {(Affine.row_major(shape), ())}:
            return Obstacle.PRODUCT_ORDER
        # The product reads its operands throughout, so the epilogue could not overwrite one.
        if any(self.overwrites.get(write.buffer) in producer.operands for write in nest.writes):
            return Obstacle.IN_PLACE
        return self._flaw(nest) or nest

    def refusals(self) -> Iterator[Refusal]:
        """After `run`, for each pair of kernels of which one reads what the other writes."""
        for reader in schedule(task for task in self.tasks if not task.absorbed_by):
            through = {writer.current: value for value in reader.reads for writer in self.writers.get(value, ())}
            for writer, value in through.items():
                if writer is not reader and not (writer.node or reader.node):
                    yield Refusal(writer.origin, reader.origin, value.type, self._obstacle(writer, reader, value))

    def _obstacle(self, writer: Task, reader: Task, through: Value) -> Obstacle:
        if reader.kernel:
            return Obstacle.WHOLE_OPERAND if through in reader.operands else Obstacle.ALREADY_EPILOGUE
        if not (_is_free_loop(reader) and (writer.kernel or _is_free_loop(writer))):
            return Obstacle.IN_ORDER
        outcome = self._as_epilogue(writer, reader) if writer.kernel else self._merged(writer, reader)
        return Obstacle.TOO_LATE if isinstance(outcome, Nest) else outcome


def _is_free_loop(task: Task) -> bool:
    """A loop that defines its results from nothing but what it loads."""
    nest = task.nest
    if nest is None or task.kernel is not None or nest.ordered:
        return False
    return not any(write.shift or (write.combine and not nest.reduced) for write in nest.writes)


def _common_nest(first: Nest, second: Nest) -> Nest | None:
    if first.reduced and second.reduced:
        alike = (first.shape, first.reduced) == (second.shape, second.reduced)
        return first._replace(writes=first.writes + second.writes) if alike else None
    for model in [first] if first.reduced else [second] if second.reduced else [first, second]:
        with contextlib.suppress(NotAffineError):
            return model._replace(writes=first.reshaped(model.shape).writes + second.reshaped(model.shape).writes)
    return None


def _is_small_enough(nest: Nest) -> bool:
    nodes = list(nest.nodes())
    streams = {node.buffer for node in nodes if node.buffer and node.buffer.size != 1}
    return len(nodes) <= _MOST_NODES and len(streams - {write.buffer for write in nest.writes}) <= _MOST_BUFFERS
