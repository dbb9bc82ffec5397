"""Writes scheduled tasks out as a program of kernel launches."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection, Mapping, Sequence

from minigraph.ir import Block, Node, Type, Value, sizes
from minigraph.ir import primitives as p
from minigraph.passes.fuse.expressions import Expression
from minigraph.passes.fuse.tasks import FusedBlock, Nest, Task, Write
from minigraph_kernels.descriptions import Affine, Apply, Gemm, Instruction, Kernel, Load, Loop, Matrix, Position, Store

_ELEMENTS_PER_PART = 8192
_SHORTEST_PART, _MOST_PARTS = 16, 64
_PARTS_FOR_UNKNOWN_LENGTH = 8


def _parts(nest: Nest) -> int:
    """How many pieces a reduction is cut into, for threads to share and to keep long float sums accurate."""
    length = sizes.product(nest.shape[axis] for axis in nest.reduced)
    results = sizes.estimate(sizes.product(size for axis, size in enumerate(nest.shape) if axis not in nest.reduced))
    leading = next((axis for axis, size in enumerate(nest.shape) if size != 1), None)
    if not nest.reduced or (leading not in nest.reduced and results >= _MOST_PARTS):
        return 1
    count = min(
        sizes.estimate(length) * results // _ELEMENTS_PER_PART, sizes.estimate(length) // _SHORTEST_PART, _MOST_PARTS
    )
    if not isinstance(length, int):
        count = max(count, _PARTS_FOR_UNKNOWN_LENGTH if results < _MOST_PARTS else 2)
    return sizes.power_of_two_up_to(count)


def _describe(
    nest: Nest, kept: Sequence[Write], number: Callable[[Value], int], stored_as: Mapping[Value, int]
) -> Loop:
    forwarded = {write.buffer: write.value for write in nest.writes if write.is_whole}
    instructions: dict[Instruction, int] = {}
    done: dict[Expression, int] = {}

    def add(node: Expression) -> int:
        if node not in done:
            if node.buffer in forwarded:
                done[node] = add(forwarded[node.buffer])
            else:
                done[node] = instructions.setdefault(
                    instruction(node, tuple(map(add, node.operands))), len(instructions)
                )
        return done[node]

    def instruction(node: Expression, operands: tuple[int, ...]) -> Instruction:
        if node.at is None:
            return node.literal or Apply(node.kind, node.element, operands)
        return Load(node.element, number(node.buffer), node.at, *operands) if node.buffer else Position(node.at)

    stores = [
        Store(
            stored_as[write.buffer],
            write.at,
            add(write.value),
            write.combine,
            add(write.shift) if write.shift else None,
        )
        for write in kept
    ]
    return Loop(nest.shape, tuple(instructions), tuple(stores), nest.reduced, nest.ordered, _parts(nest))


def _loaded(nest: Nest, kept: Sequence[Write]) -> list[Value]:
    """The buffers that the kept writes need from outside the loop."""
    forwarded = {write.buffer: write for write in nest.writes if write.is_whole}
    found: dict[Value, None] = {}
    pending = list(kept)
    while pending:
        buffers = [node.buffer for node in nest._replace(writes=(pending.pop(0),)).nodes() if node.buffer]
        pending += (
            forwarded[buffer] for buffer in dict.fromkeys(buffers) if buffer in forwarded and buffer not in found
        )
        found.update(dict.fromkeys(buffers))
    return [buffer for buffer in found if buffer not in forwarded]


class Assembler:
    """`bases` and `overwriting` cover the whole program; the latter holds the buffers meant to replace old values."""

    def __init__(self, bases: Mapping[Value, Value], overwriting: Collection[Value]) -> None:
        self.bases, self.overwriting = bases, overwriting
        self.latest: dict[Value, Value] = {}
        """For each buffer, the new program's value that holds all that has been written to it so far."""

    def block(self, fused: FusedBlock, result_types: Sequence[Type]) -> Block:
        parameters = tuple(Value(each.type, name=each.name) for each in fused.parameters)
        self.latest.update(zip(fused.parameters, parameters))
        needed, live = set(fused.results), []
        for task in reversed(fused.tasks):
            is_essential = task.node is not None and (task.node.has_effect or bool(task.node.primitive.defines))
            if is_essential or not needed.isdisjoint(task.written):
                live.append(task)
                needed.update(task.reads)
        nodes: list[Node] = []
        for task in reversed(live):
            if task.node:
                self._keep(task, task.node, nodes)
            else:
                self._launch(task, needed, nodes)
        results = tuple(self._shaped(buffer, type, nodes) for buffer, type in zip(fused.results, result_types))
        return Block(parameters, tuple(nodes), results)

    def _shaped(self, buffer: Value, type: Type, nodes: list[Node]) -> Value:
        if self.latest[buffer].type == type:
            return self.latest[buffer]
        nodes.append(Node(p.Reshape(type.shape), [self.latest[buffer]]))
        return nodes[-1].result

    def _keep(self, task: Task, node: Node, nodes: list[Node]) -> None:
        operands = [self._shaped(buffer, old.type, nodes) for buffer, old in zip(task.operands, node.operands)]
        regions = [
            self.block(fused, [each.type for each in old.results]) for fused, old in zip(task.regions, node.regions)
        ]
        nodes.append(Node(node.primitive, operands, regions, node.origin))
        self.latest.update(zip(task.results, nodes[-1].results))

    def _product_home(self, task: Task, kept: Sequence[Write], needed: Collection[Value]) -> Value:
        """A product that only its epilogue reads is computed in one of the epilogue's own results."""
        assert task.nest
        product, in_order = task.results[0], Affine.row_major(task.nest.shape)
        for write in kept if product not in needed else ():
            fits = write.is_whole and write.at == in_order and write.buffer.element is product.element
            if fits and write.buffer not in self.overwriting:
                return write.buffer
        return product

    def _launch(self, task: Task, needed: Collection[Value], nodes: list[Node]) -> None:
        nest = task.nest
        kept = [write for write in (nest.writes if nest else ()) if write.buffer in needed]
        homes = dict(
            zip(task.results, [self._product_home(task, kept, needed)] if nest and task.results else task.results)
        )
        results = list(dict.fromkeys([*homes.values(), *(write.buffer for write in kept)]))
        starts = {each: each if each in self.latest else self.bases.get(each) for each in results}
        loaded = [each for each in (_loaded(nest, kept) if nest else ()) if homes.get(each, each) not in results]
        operands = [*task.operands, *(each for each in loaded if each not in task.operands)]
        operands += dict.fromkeys(start for start in starts.values() if start and start not in operands)
        stored_as = {buffer: number for number, buffer in enumerate(results, len(operands))}
        stored_as |= {product: stored_as[home] for product, home in homes.items()}

        def number(buffer: Value) -> int:
            return stored_as[buffer] if buffer in stored_as else operands.index(buffer)

        loop = _describe(nest, kept, number, stored_as) if nest and kept else None
        kernel: Kernel | None = task.kernel or loop
        assert kernel
        combines = {write.buffer: write.combine for write in kept if write.combine}
        if isinstance(kernel, Gemm):
            kernel = dataclasses.replace(kernel, product=Matrix(len(operands), kernel.product.at), epilogue=loop)
            combines = {results[0]: "add"}
        if isinstance(kernel, Loop) and not combines:
            kernel = dataclasses.replace(kernel, reduced=(), parts=1)
        parts = kernel.parts if isinstance(kernel, Loop | Gemm) else 1
        partial = combines if parts > 1 else {}
        types = tuple(each.type.with_shape((parts, each.size)) if each in partial else each.type for each in results)
        bases = tuple((position, operands.index(start)) for position, start in enumerate(starts.values()) if start)
        nodes.append(Node(p.Launch(types, bases, kernel), [self.latest[each] for each in operands], origin=task.origin))
        self.latest.update(zip(results, nodes[-1].results))
        if partial:
            self._combine_parts(partial, parts, task, nodes)

    def _combine_parts(self, partial: Mapping[Value, str], parts: int, task: Task, nodes: list[Node]) -> None:
        shape = (parts, next(iter(partial)).size)
        loads = [Load(buffer.element, position, Affine.row_major(shape)) for position, buffer in enumerate(partial)]
        at = Affine(0, (0, 1)).tidied(shape)
        stores = [
            Store(len(partial) + position, at, position, combine) for position, combine in enumerate(partial.values())
        ]
        launch = p.Launch(tuple(buffer.type for buffer in partial), (), Loop(shape, tuple(loads), tuple(stores), (0,)))
        nodes.append(Node(launch, [self.latest[buffer] for buffer in partial], origin=task.origin))
        self.latest.update(zip(partial, nodes[-1].results))
