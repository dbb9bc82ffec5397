"""A block on its way to tasks: each value as an expression, and a task for each buffer so far."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Sequence

from minigraph.ir import Shape, Type, Value, sizes
from minigraph.ir import primitives as p
from minigraph.passes.fuse import expressions as e
from minigraph.passes.fuse.expressions import Expression, Reindexer
from minigraph.passes.fuse.tasks import Nest, Task, Write
from minigraph_kernels.descriptions import Affine, Argsort, Gemm, Philox


class Draft:
    def __init__(self, expressions: ChainMap[Value, Expression]) -> None:
        self.expressions = expressions
        self.tasks: list[Task] = []
        self.bases: dict[Value, Value] = {}
        """For a buffer that is written only in part, the one whose elements it starts with."""
        self.origins: dict[Value, tuple[str, ...]] = {}
        """The user's ops in each expression that no task computes yet."""
        self.origin: tuple[str, ...] = ()
        """Those behind the node at hand."""

    def buffer(self, value: Value) -> Value:
        """A buffer with the value's elements in row-major order."""
        expression = self.expressions[value]
        if e.is_whole(expression, value.shape):
            assert expression.buffer
            return expression.buffer
        stored = Value(value.type)
        write = Write(stored, expression, Affine.row_major(value.shape))
        origin = self.origins.pop(value, ()) or (value.node.origin if value.node else ())
        self.loop(Nest(value.shape, (write,)), origin)
        self.expressions[value] = e.whole(stored, value.shape)
        return stored

    def filled(self, type: Type, expression: Expression) -> Value:
        """A buffer for an expression that is no value of the program."""
        value = Value(type)
        self.expressions[value], self.origins[value] = expression, self.origin
        return self.buffer(value)

    def strided(self, value: Value) -> tuple[Value, Affine]:
        """The value as a walk over some buffer."""
        if not self.expressions[value].is_plain_load:
            self.buffer(value)
        expression = self.expressions[value]
        assert expression.buffer and expression.at
        return expression.buffer, expression.at

    def repeatable(self, value: Value) -> Expression:
        """For a consumer that takes each element several times."""
        if not self.expressions[value].is_cheap:
            self.buffer(value)
        return self.expressions[value]

    def loop(self, nest: Nest, origin: tuple[str, ...] | None = None) -> None:
        reads = dict.fromkeys(node.buffer for node in nest.nodes() if node.buffer)
        for write in nest.writes:
            reads.pop(write.buffer, None)
            if write.buffer in self.bases:
                reads[self.bases[write.buffer]] = None
        self.tasks.append(Task(self.origin if origin is None else origin, nest, reads=reads))

    def kernel(self, kernel: Gemm | Philox | Argsort, buffers: Sequence[Value], results: Sequence[Value]) -> Task:
        task = Task(self.origin, kernel=kernel, operands=buffers, results=results, reads=dict.fromkeys(buffers))
        self.tasks.append(task)
        return task

    def reduce(self, result: Value, function: str, x: Expression, shape: Shape, axes: Sequence[int]) -> None:
        kept = iter(Affine.row_major(result.shape).strides)
        at = Affine(0, tuple(0 if axis in axes else next(kept) for axis in range(len(shape))))
        self.loop(Nest(shape, (Write(result, x, at, function if axes else None),), tuple(axes)))

    def place(self, result: Value, piece: Expression, shape: Shape, start: Shape, step: Shape | None = None) -> None:
        """Writes a part of `result`."""
        movement = p.Slice(start, shape, step or (1,) * len(shape)).movement(result.type)
        at = Affine(*movement.apply(0, sizes.row_major_strides(result.shape))).tidied(shape)
        self.loop(Nest(shape, (Write(result, piece, at, is_whole=False),)))

    def indexed(self, at: Affine, x: Value, indices: Sequence[Value]) -> tuple[Affine, Expression]:
        """How `x[indices]` walks a buffer that holds `x` at `at`."""
        count, rank = len(indices), indices[0].rank
        widen = Reindexer.permuting([*range(rank), *[None] * (x.rank - count)])
        chosen = [widen(self.expressions[index]) for index in indices]
        shift = e.flat_index(chosen, x.shape, at.strides, rank + x.rank - count)
        return Affine(at.offset, (0,) * rank + at.strides[count:]), shift
