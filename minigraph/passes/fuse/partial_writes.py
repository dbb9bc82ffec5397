"""The primitives whose result is written a part at a time, often over a copy of an operand."""

from __future__ import annotations

from minigraph.ir import Node, Shape, Size, Value, sizes
from minigraph.ir import primitives as p
from minigraph.ir.prim import replaced
from minigraph.passes.fuse import expressions as e
from minigraph.passes.fuse.draft import Draft
from minigraph.passes.fuse.expressions import Reindexer
from minigraph.passes.fuse.tasks import Nest, Write
from minigraph_kernels.descriptions import Affine


def _start_from(draft: Draft, result: Value, base: Value, *updates: Value) -> None:
    """An update that reads the base is stored first: otherwise the whole base would have to be copied."""
    draft.bases[result] = draft.buffer(base)
    for update in updates:
        if any(node.buffer is draft.bases[result] for node in e.walk([draft.expressions[update]])):
            draft.buffer(update)


def update_slice(draft: Draft, node: Node, start: Shape, step: Shape) -> None:
    x, update = node.operands
    _start_from(draft, node.result, x, update)
    draft.place(node.result, draft.expressions[update], update.shape, start, step)


def scatter(draft: Draft, node: Node, function: str) -> None:
    x, updates, *indices = node.operands
    _start_from(draft, node.result, *node.operands)
    at, shift = draft.indexed(Affine.row_major(x.shape), x, indices)
    write = Write(
        node.result, draft.expressions[updates], at, None if function == "replace" else function, shift, False
    )
    draft.loop(Nest(updates.shape, (write,), ordered=tuple(range(indices[0].rank))))


def concat(draft: Draft, node: Node, axis: int) -> None:
    result, first = node.result, node.operands[0]
    # The first piece is a prefix of the result's memory, so a buffer that grows in a loop can stay where it is.
    appends = (
        all(size == 1 for size in result.shape[:axis])
        and not isinstance(first.shape[axis], int)
        and len(node.operands) > 1
    )
    offset: Size = 0
    for position, piece in enumerate(node.operands):
        if position == 0 and appends and e.is_whole(draft.expressions[first], first.shape):
            _start_from(draft, result, *node.operands)
        else:
            draft.place(result, draft.expressions[piece], piece.shape, replaced((0,) * result.rank, axis, offset))
        offset += piece.shape[axis]


def pad(draft: Draft, node: Node, low: Shape, high: Shape) -> None:
    x, fill = node.operands
    result, filler = node.result, Reindexer.permuting([None] * x.rank)(draft.repeatable(fill))
    draft.place(result, draft.expressions[x], x.shape, low)
    for axis in range(x.rank):
        for start, width in ((0, low[axis]), (low[axis] + x.shape[axis], high[axis])):
            if width != 0:
                shape = (*x.shape[:axis], width, *result.shape[axis + 1 :])
                draft.place(result, filler, shape, (*low[:axis], start, *(0,) * (x.rank - axis - 1)))


def overlap_add(draft: Draft, node: Node, primitive: p.OverlapAdd) -> None:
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
        draft.bases[result] = draft.filled(result.type, e.literal(0, result.element))
    write = Write(result, draft.expressions[windows], at, "add" if ordered else None, is_whole=tiles)
    # Each window's own axes go right after its position, so that the loop follows the result through memory.
    order = [
        each
        for axis in range(result.rank)
        for each in (axis, *(result.rank + n for n, a in enumerate(window.axes) if a == axis))
    ]
    shape = tuple(windows.shape[axis] for axis in order)
    write = write.reindexed(Reindexer.permuting(order))
    draft.loop(Nest(shape, (write,), ordered=tuple(sorted(map(order.index, ordered)))))


def scan(draft: Draft, node: Node, function: str, axis: int) -> None:
    """In a copy of the operand, combines each element after the first with the one before it."""
    result = node.result
    draft.bases[result] = draft.buffer(node.operands[0])
    shape = replaced(result.shape, axis, sizes.maximum(result.shape[axis] - 1, 0))
    strides = sizes.row_major_strides(result.shape)
    previous, at = (Affine(offset, strides).tidied(shape) for offset in (0, strides[axis]))
    draft.loop(Nest(shape, (Write(result, e.load(result, previous), at, function, is_whole=False),), ordered=(axis,)))
