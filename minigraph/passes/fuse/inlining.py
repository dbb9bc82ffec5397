"""The first half of fusion: follows each value as an expression, and makes a task only for those that need a buffer."""

from __future__ import annotations

from collections import ChainMap, Counter
from collections.abc import Callable, Mapping

from minigraph.ir import Block, Node, Shape, Size, Value, sizes
from minigraph.ir import primitives as p
from minigraph.passes.fuse import expressions as e
from minigraph.passes.fuse import partial_writes
from minigraph.passes.fuse.draft import Draft
from minigraph.passes.fuse.expressions import Expression, NotAffineError, Reindexer
from minigraph.passes.fuse.products import Products
from minigraph.passes.fuse.tasks import FusedBlock, Task
from minigraph_kernels.descriptions import Affine, Argsort, Philox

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
        self.draft = Draft(outer.new_child({each: e.whole(each, each.shape) for each in block.parameters}))
        self.products = Products(self.draft)
        self.uses = Counter(value for node in block.nodes for value in set(node.inputs))
        self.stored = _values_to_store(block)
        self.old_values = {block.results[new]: block.parameters[old] for new, old in updates.items()}
        self.outer = outer

    def run(self) -> list[Value]:
        """Returns the buffer of each of the block's results."""
        draft = self.draft
        for node in self.block.nodes:
            pending = (name for operand in node.operands for name in draft.origins.get(operand, ()))
            draft.origin = tuple(dict.fromkeys((*pending, *node.origin)))
            expression = self._translate(node)
            if expression is None:
                draft.expressions.update({result: e.whole(result, result.shape) for result in node.results})
                continue
            result = node.result
            draft.expressions[result] = expression
            if expression.operands:
                draft.origins[result] = draft.origin
            is_shared = self.uses[result] > 1 and not expression.is_cheap
            is_needed = result in self.stored and bool(expression.operands)
            if is_shared or is_needed or expression.weight > _HEAVIEST_EXPRESSION or not self.inlines:
                draft.buffer(result)
        return [draft.buffer(result) for result in self.block.results]

    def _translate(self, node: Node) -> Expression | None:
        """The node's result as an expression, or None if its results have become buffers."""
        draft, operands, expressions = self.draft, node.operands, self.draft.expressions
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
                buffer, at = draft.strided(operands[0])
                return e.load(buffer, *draft.indexed(at, operands[0], operands[1:]))
            case p.Reduce(function, axes):
                draft.reduce(node.result, function, expressions[operands[0]], operands[0].shape, axes)
            case p.Contract():
                return self.products.contract(node, primitive)
            case p.Concat(axis):
                partial_writes.concat(draft, node, axis)
            case p.Pad(low, high):
                partial_writes.pad(draft, node, low, high)
            case p.UpdateSlice(start, step):
                partial_writes.update_slice(draft, node, start, step)
            case p.Scatter(function):
                partial_writes.scatter(draft, node, function)
            case p.OverlapAdd():
                partial_writes.overlap_add(draft, node, primitive)
            case p.Scan(function, axis):
                partial_writes.scan(draft, node, function, axis)
            case p.RandomBits(blocks, stride):
                draft.kernel(Philox(blocks, stride), [draft.buffer(operands[0])], node.results)
            case p.Sort():
                *rows, length = node.result.shape
                kernel = Argsort(operands[0].element, sizes.product(rows), length, self._wanted_columns(node.result))
                draft.kernel(kernel, [draft.buffer(operands[0])], [node.result, Value(node.result.type)])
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
        source = self.draft.repeatable(x) if repeats else self.draft.expressions[x]
        return Reindexer(lambda at: Affine(*movement.apply(at.offset, at.strides)).tidied(shape))(source)

    def _reshape(self, x: Value, shape: Shape) -> Expression:
        try:
            return Reindexer.reshaping(x.shape, shape)(self.draft.expressions[x])
        except NotAffineError:
            return e.whole(self.draft.buffer(x), shape)

    def _accumulate(self, node: Node) -> bool:
        """Lets a product add itself to a variable, as a loop's weight gradients do, if that is all that `node` does."""
        total = self.old_values.get(node.result)
        # In a branch, the variable comes from outside.
        if not self.block.parameters and node.result in self.block.results and node.operands[0] in self.outer:
            total = node.operands[0]
        if not self.inlines or total is None or total not in node.operands:
            return False
        product = node.operands[node.operands[0] is total]
        is_only_use = self.uses[product] == self.uses[total] == 1 and product not in self.block.results
        return is_only_use and self.products.accumulate(node, total, product)

    def _keep(self, node: Node) -> None:
        draft = self.draft
        # A loop changes its variables in place, so each had better be made in a buffer of its own than be copied there.
        buffers = [
            draft.filled(x.type, draft.expressions[x])
            if node.regions and draft.expressions[x].literal
            else draft.buffer(x)
            for x in node.operands
        ]
        for captured in node.inputs[len(node.operands) :]:
            if draft.expressions[captured].operands:
                draft.buffer(captured)
        regions = [self.fuse_region(node, region, draft.expressions) for region in node.regions]
        reads = dict.fromkeys(buffers)
        for region in regions:
            own = {*region.parameters, *(value for task in region.tasks for value in task.written)}
            used = (*(value for task in region.tasks for value in task.reads), *region.results)
            reads.update((value, None) for value in used if value not in own)
        draft.tasks.append(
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
