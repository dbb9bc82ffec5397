"""The first half of fusion: follows each value as an expression, and makes a task only for those that need a buffer."""

from __future__ import annotations

import dataclasses
from collections import ChainMap, Counter
from collections.abc import Callable, Mapping, Sequence

from minigraph.ir import Block, Node, Shape, Size, Type, Value, sizes
from minigraph.ir import primitives as p
from minigraph.ir.prim import replaced
from minigraph.passes.fuse import expressions as e
from minigraph.passes.fuse.contraction import Factor, as_gemm, as_reduction
from minigraph.passes.fuse.expressions import Expression, NotAffineError, Reindexer
from minigraph.passes.fuse.narrow import Narrow
from minigraph.passes.fuse.tasks import FusedBlock, Nest, Task, Write
from minigraph_kernels.descriptions import Affine, Argsort, Gemm, Philox

_HEAVIEST_EXPRESSION = 64
_REARRANGING = (p.Transpose, p.Reshape, p.Broadcast, p.Window)


class Inliner:
    """Turns one block into tasks. `fuse_region` does all of fusion for a region, given the expressions around it."""

    def __init__(
        self,
        block: Block,
        updates: Mapping[int, int],
        outer: ChainMap[Value, Expression],
        inlines: bool,
        fuse_region: Callable[[Node, Block, ChainMap[Value, Expression]], FusedBlock],
    ) -> None:
        self.block, self.inlines, self.fuse_region = block, inlines, fuse_region
        self.expressions = outer.new_child({each: e.whole(each, each.shape) for each in block.parameters})
        self.tasks: list[Task] = []
        self.bases: dict[Value, Value] = {}
        """For a buffer that is written only in part, the one whose elements it starts with."""
        self.origins: dict[Value, tuple[str, ...]] = {}
        self.origin: tuple[str, ...] = ()
        self.uses = Counter(value for node in block.nodes for value in set(node.inputs))
        self.stored = _values_to_store(block)
        self.replaced = {block.results[new]: block.parameters[old] for new, old in updates.items()}
        self.captured = outer
        self.products: dict[Value, Task] = {}

    def run(self) -> list[Value]:
        """Returns the buffer of each of the block's results."""
        for node in self.block.nodes:
            pending = (name for operand in node.operands for name in self.origins.get(operand, ()))
            self.origin = tuple(dict.fromkeys((*pending, *node.origin)))
            expression = self._translate(node)
            if expression is None:
                self.expressions.update({result: e.whole(result, result.shape) for result in node.results})
                continue
            result = node.result
            self.expressions[result] = expression
            if expression.operands:
                self.origins[result] = self.origin
            is_shared = self.uses[result] > 1 and not expression.is_cheap
            is_needed = result in self.stored and bool(expression.operands)
            if is_shared or is_needed or expression.weight > _HEAVIEST_EXPRESSION or not self.inlines:
                self.buffer(result)
        return [self.buffer(result) for result in self.block.results]

    def buffer(self, value: Value) -> Value:
        """A buffer with the value's elements in row-major order."""
        expression = self.expressions[value]
        if e.is_whole(expression, value.shape):
            assert expression.buffer
            return expression.buffer
        stored = Value(value.type)
        write = Write(stored, expression, Affine.row_major(value.shape))
        self._loop(
            Nest(value.shape, (write,)), self.origins.pop(value, None) or (value.node and value.node.origin) or ()
        )
        self.expressions[value] = e.whole(stored, value.shape)
        return stored

    def _strided(self, value: Value) -> tuple[Value, Affine]:
        """The value as a walk over some buffer."""
        if not self.expressions[value].is_plain_load:
            self.buffer(value)
        expression = self.expressions[value]
        assert expression.buffer and expression.at
        return expression.buffer, expression.at

    def _repeatable(self, value: Value) -> Expression:
        """For a consumer that takes each element several times."""
        if not self.expressions[value].is_cheap:
            self.buffer(value)
        return self.expressions[value]

    def _loop(self, nest: Nest, origin: tuple[str, ...] | None = None) -> None:
        reads = dict.fromkeys(node.buffer for node in nest.nodes() if node.buffer)
        for write in nest.writes:
            reads.pop(write.buffer, None)
            if write.buffer in self.bases:
                reads[self.bases[write.buffer]] = None
        self.tasks.append(Task(self.origin if origin is None else origin, nest, reads=reads))

    def _fixed(self, kernel: Philox | Argsort, operands: Sequence[Value], results: Sequence[Value]) -> None:
        buffers = [self.buffer(operand) for operand in operands]
        self.tasks.append(
            Task(self.origin, kernel=kernel, operands=buffers, results=results, reads=dict.fromkeys(buffers))
        )

    def _start_from(self, result: Value, base: Value, *updates: Value) -> None:
        """An update that reads the base is stored first: otherwise the whole base would have to be copied."""
        self.bases[result] = self.buffer(base)
        for update in updates:
            if any(node.buffer is self.bases[result] for node in e.walk([self.expressions[update]])):
                self.buffer(update)

    def _translate(self, node: Node) -> Expression | None:
        """The node's result as an expression, or None if its results have become buffers."""
        operands, expressions = node.operands, self.expressions
        match primitive := node.primitive:
            case p.Constant(array) if array.size == 1 and array.dtype != object:
                return e.literal(array.reshape(()), node.result.element)
            case p.Iota(count):
                return e.position(Affine.row_major([count]))
            case p.Dim(size):
                return e.size(size, 0)
            case p.Map("add") if self._accumulate(node):
                pass
            case p.Map(function):
                return Expression(function, node.result.element, [expressions[operand] for operand in operands])
            case p.Convert(element) | p.Bitcast(element):
                return Expression(primitive.name, element, [expressions[operands[0]]])
            case p.View():
                return self._view(primitive, operands[0], node.result.shape)
            case p.Reshape(shape):
                return self._reshape(operands[0], shape)
            case p.Gather():
                return self._gather(node)
            case p.Reduce(function, axes):
                self._reduce(node.result, function, expressions[operands[0]], operands[0].shape, axes)
            case p.Contract():
                return self._contract(primitive, node)
            case p.Concat(axis):
                self._concat(node, axis)
            case p.Pad(low, high):
                self._pad(node, low, high)
            case p.UpdateSlice(start, step):
                self._start_from(node.result, *operands)
                self._place(node.result, expressions[operands[1]], operands[1].shape, start, step)
            case p.Scatter(function):
                self._scatter(node, function)
            case p.OverlapAdd():
                self._overlap_add(primitive, node)
            case p.Scan(function, axis):
                self._scan(node, function, axis)
            case p.RandomBits(blocks, stride):
                self._fixed(Philox(blocks, stride), operands, node.results)
            case p.Sort():
                *rows, length = node.result.shape
                kernel = Argsort(operands[0].element, sizes.product(rows), length, self._wanted_columns(node.result))
                self._fixed(kernel, operands, [node.result, Value(node.result.type)])
            case _:
                self._keep(node)
        return None

    def _wanted_columns(self, x: Value) -> Size:
        """How much of each row is used: all of it, unless nothing but one slice from the start takes it."""
        users = [node for node in self.block.nodes if x in node.inputs]
        match users:
            case [Node(p.Slice([*_, 0], [*_, count], [*_, 1]))] if x not in self.block.results:
                # A count that is defined only after the sort is of no use to it.
                later = self.block.nodes[self.block.nodes.index(x.node) :]
                if not any(set(node.primitive.defines) & set(sizes.symbols_in([count])) for node in later):
                    return sizes.minimum(count, x.shape[-1])
        return x.shape[-1]

    def _view(self, view: p.View, x: Value, shape: Shape) -> Expression:
        movement = view.movement(x.type)
        repeats = isinstance(view, p.Window | p.Broadcast) or any(step == 0 for _, step in movement.walks)
        source = self._repeatable(x) if repeats else self.expressions[x]
        return Reindexer(lambda at: Affine(*movement.apply(at.offset, at.strides)).tidied(shape))(source)

    def _reshape(self, x: Value, shape: Shape) -> Expression:
        try:
            return Reindexer.reshaping(x.shape, shape)(self.expressions[x])
        except NotAffineError:
            return e.whole(self.buffer(x), shape)

    def _indexed(self, at: Affine, x: Value, indices: Sequence[Value]) -> tuple[Affine, Expression]:
        """How `x[indices]` walks a buffer that holds `x` at `at`."""
        count, rank = len(indices), indices[0].rank
        widen = Reindexer.permuting([*range(rank), *[None] * (x.rank - count)])
        chosen = [widen(self.expressions[index]) for index in indices]
        shift = e.flat_index(chosen, x.shape, at.strides, rank + x.rank - count)
        return Affine(at.offset, (0,) * rank + at.strides[count:]), shift

    def _gather(self, node: Node) -> Expression:
        x, *indices = node.operands
        buffer, at = self._strided(x)
        return e.load(buffer, *self._indexed(at, x, indices))

    def _scatter(self, node: Node, function: str) -> None:
        x, updates, *indices = node.operands
        self._start_from(node.result, *node.operands)
        at, shift = self._indexed(Affine.row_major(x.shape), x, indices)
        write = Write(
            node.result, self.expressions[updates], at, None if function == "replace" else function, shift, False
        )
        self._loop(Nest(updates.shape, (write,), ordered=tuple(range(indices[0].rank))))

    def _reduce(self, result: Value, function: str, x: Expression, shape: Shape, axes: Sequence[int]) -> None:
        kept = iter(Affine.row_major(result.shape).strides)
        at = Affine(0, tuple(0 if axis in axes else next(kept) for axis in range(len(shape))))
        self._loop(Nest(shape, (Write(result, x, at, function if axes else None),), tuple(axes)))

    def _contract(self, contract: p.Contract, node: Node) -> Expression | None:
        left, right = (Factor(*self._strided(x), term, x.shape) for x, term in zip(node.operands, contract.terms))
        result, letters = node.result, contract.terms[2]
        narrow = Narrow.of((left, right), letters)
        if narrow is None:
            self._product(result, left, right, letters)
        elif narrow.is_summed_along:
            buffer, at, _, shape = narrow.narrow_in_order
            nest = narrow.dot_products(self._filled(result.type.with_shape(shape), e.load(buffer, at)), result.type)
            self._loop(nest)
            for index, (total, *_) in enumerate(nest.writes):
                start = replaced((0,) * result.rank, letters.index(narrow.letter), index)
                self._place(result, e.whole(total, total.shape), total.shape, start)
        else:
            order = narrow.turned_result
            turned = Value(result.type.with_shape([result.shape[letters.index(each)] for each in order]))
            self._product(turned, left, right, order)
            return Reindexer.permuting([order.index(each) for each in letters])(e.whole(turned, turned.shape))
        return None

    def _product(self, result: Value, left: Factor, right: Factor, letters: str) -> None:
        found = as_gemm(left, right, letters)
        if found is None:
            self._reduce(result, "add", *as_reduction(left, right, letters))
        else:
            gemm, buffers = found
            self.tasks.append(
                Task(self.origin, kernel=gemm, operands=buffers, results=[result], reads=dict.fromkeys(buffers))
            )
            self.products[result] = self.tasks[-1]

    def _accumulate(self, node: Node) -> bool:
        """Lets a product add itself to a variable, as a loop's weight gradients do, if that is all that `node` does."""
        total = self.replaced.get(node.result)
        # In a branch, the variable comes from outside.
        if not self.block.parameters and node.result in self.block.results and node.operands[0] in self.captured:
            total = node.operands[0]
        if (
            not self.inlines
            or total is None
            or total not in node.operands
            or not e.is_whole(self.expressions[total], total.shape)
        ):
            return False
        product = node.operands[node.operands[0] is total]
        task = self.products.get(product)
        if not task or self.uses[product] + self.uses[total] > 2 or product in self.block.results:
            return False
        assert isinstance(task.kernel, Gemm)
        if task.kernel.parts > 1:
            return False
        task.kernel, task.results = dataclasses.replace(task.kernel, accumulates=True), node.results
        self.bases[node.result] = self.buffer(total)
        task.reads[self.buffer(total)], task.origin = None, tuple(dict.fromkeys((*task.origin, *node.origin)))
        return True

    def _place(self, result: Value, piece: Expression, shape: Shape, start: Shape, step: Shape | None = None) -> None:
        """Writes a part of `result`."""
        movement = p.Slice(start, shape, step or (1,) * len(shape)).movement(result.type)
        at = Affine(*movement.apply(0, sizes.row_major_strides(result.shape))).tidied(shape)
        self._loop(Nest(shape, (Write(result, piece, at, is_whole=False),)))

    def _concat(self, node: Node, axis: int) -> None:
        result, first = node.result, node.operands[0]
        # The first piece is a prefix of the result's memory, so a buffer that grows in a loop can stay where it is.
        appends = (
            all(size == 1 for size in result.shape[:axis])
            and not isinstance(first.shape[axis], int)
            and len(node.operands) > 1
        )
        offset: Size = 0
        for position, piece in enumerate(node.operands):
            if position == 0 and appends and e.is_whole(self.expressions[first], first.shape):
                self._start_from(result, *node.operands)
            else:
                self._place(result, self.expressions[piece], piece.shape, replaced((0,) * result.rank, axis, offset))
            offset += piece.shape[axis]

    def _pad(self, node: Node, low: Shape, high: Shape) -> None:
        x, fill = node.operands
        result, filler = node.result, Reindexer.permuting([None] * x.rank)(self._repeatable(fill))
        self._place(result, self.expressions[x], x.shape, low)
        for axis in range(x.rank):
            for start, width in ((0, low[axis]), (low[axis] + x.shape[axis], high[axis])):
                if width != 0:
                    shape = (*x.shape[:axis], width, *result.shape[axis + 1 :])
                    self._place(result, filler, shape, (*low[:axis], start, *(0,) * (x.rank - axis - 1)))

    def _filled(self, type: Type, expression: Expression) -> Value:
        value = Value(type)
        self.expressions[value], self.origins[value] = expression, self.origin
        return self.buffer(value)

    def _overlap_add(self, primitive: p.OverlapAdd, node: Node) -> None:
        (windows,), result = node.operands, node.result
        window = primitive.window(windows.type)
        at = Affine(*window.movement(result.type).apply(0, sizes.row_major_strides(result.shape))).tidied(windows.shape)
        geometry = list(zip(window.axes, window.positions, window.size, window.stride, window.dilation))
        # An axis must run in order if its windows may overlap.
        ordered = [
            each
            for number, (axis, count, size, stride, dilation) in enumerate(geometry)
            if count != 1 and not sizes.is_nonnegative(stride - (size - 1) * dilation - 1)
            for each in (axis, result.rank + number)
        ]
        tiles = all(
            size == stride and dilation == 1 and count * stride == result.shape[axis]
            for axis, count, size, stride, dilation in geometry
        )
        if not tiles:
            self.bases[result] = self._filled(result.type, e.literal(0, result.element))
        write = Write(result, self.expressions[windows], at, "add" if ordered else None, is_whole=tiles)
        # Each window's own axes go right after its position, so that the loop follows the result through memory.
        order = [
            each
            for axis in range(result.rank)
            for each in (axis, *(result.rank + n for n, a in enumerate(window.axes) if a == axis))
        ]
        shape = tuple(windows.shape[axis] for axis in order)
        self._loop(
            Nest(
                shape, (write.reindexed(Reindexer.permuting(order)),), ordered=tuple(sorted(map(order.index, ordered)))
            )
        )

    def _scan(self, node: Node, function: str, axis: int) -> None:
        """In a copy of the operand, combines each element after the first with the one before it."""
        result = node.result
        self.bases[result] = self.buffer(node.operands[0])
        shape = replaced(result.shape, axis, sizes.maximum(result.shape[axis] - 1, 0))
        strides = sizes.row_major_strides(result.shape)
        previous, at = (Affine(offset, strides).tidied(shape) for offset in (0, strides[axis]))
        self._loop(
            Nest(shape, (Write(result, e.load(result, previous), at, function, is_whole=False),), ordered=(axis,))
        )

    def _keep(self, node: Node) -> None:
        # A loop changes its variables in place, so each had better be made in a buffer of its own than be copied there.
        buffers = [
            self._filled(x.type, self.expressions[x])
            if node.regions and self.expressions[x].literal
            else self.buffer(x)
            for x in node.operands
        ]
        for captured in node.inputs[len(node.operands) :]:
            if self.expressions[captured].operands:
                self.buffer(captured)
        regions = [self.fuse_region(node, region, self.expressions) for region in node.regions]
        reads = dict.fromkeys(buffers)
        for region in regions:
            own = {*region.parameters, *(value for task in region.tasks for value in task.written)}
            used = (*(value for task in region.tasks for value in task.reads), *region.results)
            reads.update((value, None) for value in used if value not in own)
        self.tasks.append(
            Task(node.origin, node=node, operands=buffers, results=node.results, regions=regions, reads=reads)
        )


def _values_to_store(block: Block) -> set[Value]:
    """Values that will need a buffer anyway, so that their other consumers may as well read it."""
    results, stored = set(block.results), set(block.results)
    for node in reversed(block.nodes):
        if isinstance(node.primitive, p.Contract) or node.regions:
            stored.update(node.inputs)
        # A result must be stored in its own order, but a matrix product can read a view in place.
        elif isinstance(node.primitive, _REARRANGING) and node.result in stored and node.result not in results:
            stored.update(node.operands)
    return stored
