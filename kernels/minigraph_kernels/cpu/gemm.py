"""Emits a matrix product: a task's share of it, the loops over cache blocks, the packing, and the epilogue.

From the outside in: batches, blocks of columns, blocks of depth (where the right operand is packed), blocks of rows
(where the left one is), and chunks of rows (after which the epilogue runs). `gemm_block` multiplies each chunk.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from minigraph_kernels import sizes
from minigraph_kernels.cpu.context import CYCLE, WHOLE, Context, Effort, Share, known_divisor
from minigraph_kernels.cpu.gemm_block import multiply_block
from minigraph_kernels.cpu.gemm_layout import Ahead, Block, Layout, Span
from minigraph_kernels.cpu.gemm_packing import pack_panels, pack_tiles
from minigraph_kernels.cpu.llvm import Index, Reg, constant, i64
from minigraph_kernels.cpu.loop_plan import plan_loop
from minigraph_kernels.cpu.loops import emit_whole_loop
from minigraph_kernels.descriptions import Affine, Gemm, Loop, Matrix
from minigraph_kernels.sizes import Shape, Size

_GRAIN = 3_000_000 * CYCLE
"""Each task packs or streams a whole operand again, so tasks are few."""

_ENOUGH_UNITS, _LEAST_CROSS_PIECES = 32, 2

_EPILOGUE_BYTES = 8 * 1024
"""How much of the product is finished between runs of the epilogue, which then finds it in the first-level cache."""


def emit_gemm(context: Context, gemm: Gemm, task: Share) -> Effort:
    """Tasks share out the pieces, tiles of rows or panels of columns, of all the matrices laid end to end."""
    layout = Layout(context, gemm)
    f, plan, size = context.f, layout.plan, context.size
    context.return_if_empty((*gemm.batch, *gemm.rows, gemm.columns))
    axes = [(layout.row_count, plan.tile_rows), (gemm.columns, plan.panel)]
    (length, unit), (breadth, cross_unit) = axes if plan.splits_rows else axes[::-1]
    matrices = sizes.product(gemm.batch) * gemm.parts
    pieces, cross_pieces = sizes.ceildiv(length, unit), sizes.ceildiv(breadth, cross_unit)
    work = plan.work + (plan_loop(gemm.epilogue, context.target).work if gemm.epilogue else 0)
    # With more threads than pieces, the other axis is shared out too, though that packs an operand again.
    is_short = sizes.estimate(matrices * pieces) < _ENOUGH_UNITS
    most_ways = max(sizes.estimate(cross_pieces) // _LEAST_CROSS_PIECES, 1) if is_short else 1
    effort = Effort(work, matrices * pieces * most_ways, _GRAIN)

    task, across = task if effort.may_fork else WHOLE, Span(0, size(breadth))
    if most_ways > 1 and effort.may_fork:
        task, cross_task = task.on_grid(f, size(matrices * pieces))
        low, high = (f.mul(edge, cross_unit) for edge in cross_task.of(f, size(cross_pieces)))
        across = Span(low, f.min(high, size(breadth)))
    each = size(pieces)
    first, last = task.of(f, size(matrices * pieces))
    with f.loop(*((0, 1) if matrices == 1 else (f.divmod(first, each)[0], f.ceildiv(last, each)))) as loop:
        done = f.mul(loop.index, each)
        start = f.mul(f.max(f.sub(first, done), 0), unit)
        own = Span(start, f.min(f.mul(f.sub(last, done), unit), size(length)))
        if not effort.may_fork:
            own = Span(0, size(length))
        part, batch = (0, loop.index) if gemm.parts == 1 else f.divmod(loop.index, size(sizes.product(gemm.batch)))
        _matrix(layout, part, batch, *((own, across) if plan.splits_rows else (across, own)))
    return effort


def _matrix(layout: Layout, part: Index, batch: Index, rows: Span, columns: Span) -> None:
    f, gemm, plan, buffers = layout.f, layout.gemm, layout.plan, layout.context.buffers
    coordinates = layout.coordinates(batch, gemm.batch)

    def start(matrix: Matrix) -> Reg:
        return layout.advance(buffers[matrix.buffer], [1, *coordinates], [matrix.at.offset, *matrix.at.strides])

    left, right = start(gemm.left), buffers[gemm.right.buffer] if gemm.is_packed else start(gemm.right)
    product = layout.advance(start(gemm.product), [part], [gemm.product_size])
    with f.loop(*columns, plan.column_block) as loop:
        block_columns = Span(loop.index, f.min(f.add(loop.index, plan.column_block), columns.stop))
        with _depth_blocks(layout, part, left, layout.advance(right, [loop.index], [layout.right_column])) as block:
            if layout.packed_right:
                _pack_right(layout, block, layout.packed_right, f.sub(block_columns.stop, block_columns.start))
            if plan.prefetches_right:
                following = _next_right(layout, block, right, block_columns.stop)
                block = block._replace(next_right=Ahead(following, rows.start))
            with _row_blocks(layout, block, rows) as (packed_block, block_rows):
                _chunks(layout, packed_block, product, batch, block_rows, block_columns)


@contextlib.contextmanager
def _depth_blocks(layout: Layout, part: Index, left: Reg, right: Reg) -> Iterator[Block]:
    """The loops over one part's blocks of depth. An empty depth still gets one block, which stores zeros."""
    f, gemm, plan, size = layout.f, layout.gemm, layout.plan, layout.context.size
    axis, always = plan.blocked_axis, constant("i1", 1) if gemm.accumulates else None
    if axis == 0 and gemm.depth[0] == plan.depth_block and gemm.parts == 1:
        yield Block(left, right, plan.depth_block, always, None)
        return
    outer, blocked = gemm.depth[:axis], gemm.depth[axis]
    # The parts share out the axes before the blocked one if those are long enough, and otherwise the blocked one.
    share = Share(part, gemm.parts) if gemm.parts > 1 else WHOLE
    shares_outer = sizes.estimate(sizes.product(outer)) >= gemm.parts and axis > 0
    first, last = (share if shares_outer else WHOLE).of(f, size(sizes.product(outer)))
    units = f.divmod(size(blocked), layout.divisor)[0]
    low, high = (f.mul(edge, layout.divisor) for edge in (WHOLE if shares_outer else share).of(f, units))
    if axis > 0:
        high = f.select(f.compare("slt", i64(first), last), i64(high), low)
    # Each loop runs at least once, over a length of zero if this part has no depth.
    last_outer, last_low = f.max(last, f.add(first, 1)), f.max(high, f.add(low, 1))
    safe_outer = tuple(sizes.maximum(each, 1) for each in outer)
    with f.loop(first, last_outer) as outside, f.loop(low, last_low, plan.depth_block) as inside:
        coordinates = [*layout.coordinates(outside.index, safe_outer), inside.index]
        end = f.add(inside.index, plan.depth_block)
        is_later = f.binary("or", f.compare("ne", i64(outside.index), first), f.compare("ne", i64(inside.index), low))
        is_last = f.binary(
            "and", f.compare("eq", i64(f.add(outside.index, 1)), last_outer), f.compare("sge", i64(end), high)
        )
        yield Block(
            layout.advance(left, coordinates, layout.left_depth),
            layout.advance(right, coordinates, layout.right_depth),
            f.sub(f.min(end, high), inside.index),
            always or is_later,
            is_last,
        )


def _block_depth(layout: Layout, block: Block) -> tuple[Context, Shape]:
    """The block's extent along each depth axis, and a context that knows the symbol in it."""
    length = block.length if isinstance(block.length, int) else sizes.symbol("_depth") * layout.divisor
    context = layout.context.within(None, _depth=layout.f.divmod(block.length, layout.divisor)[0])
    return context, (length, *layout.inner_depth)


def _pack_right(layout: Layout, block: Block, packed: Reg, columns: Index) -> None:
    (context, depth), plan = _block_depth(layout, block), layout.plan
    pack_panels(context, layout.gemm, block.right, packed, depth, columns, plan.panel, plan.covered * plan.panel)


def _next_right(layout: Layout, block: Block, right: Reg, next_column: Index) -> Reg:
    """Where the block after this one starts: deeper, or after the last, at the top of the next columns."""
    beside = layout.advance(right, [next_column], [layout.right_column])
    if block.is_last is None:
        return beside
    deeper = layout.advance(block.right, [layout.plan.depth_block], layout.right_depth[layout.plan.blocked_axis :])
    return layout.f.select(block.is_last, beside, deeper)


@contextlib.contextmanager
def _row_blocks(layout: Layout, block: Block, rows: Span) -> Iterator[tuple[Block, Span]]:
    """The loop over as many rows as are packed at a time, if any are."""
    if not layout.packed_left:
        yield block, rows
        return
    f, plan, height = layout.f, layout.plan, layout.plan.tile_rows
    packed_rows = height * plan.packed_tiles
    with f.loop(*rows, packed_rows) as loop:
        starts = [layout.tile_start(f.add(loop.index, row)) for row in range(0, packed_rows, height)]
        sources = [
            layout.advance(block.left, layout.coordinates(row, layout.gemm.rows), layout.left_rows) for row in starts
        ]
        context, depth = _block_depth(layout, block)
        pack_tiles(context, layout.gemm, sources, layout.packed_left, depth, height, plan.covered * height)
        # From here, a tile is found by the number of its first row.
        origin = f.offset(layout.packed_left, layout.scalar, f.mul(loop.index, -plan.covered))
        stop = f.min(f.add(loop.index, packed_rows), rows.stop)
        ahead = Ahead(f.offset(sources[0], layout.scalar, packed_rows), loop.index)
        yield block._replace(left=origin, next_left=ahead if plan.prefetches_left else None), Span(loop.index, stop)


def _chunks(layout: Layout, block: Block, product: Reg, batch: Index, rows: Span, columns: Span) -> None:
    f, plan, gemm = layout.f, layout.plan, layout.gemm
    if gemm.epilogue is None:
        multiply_block(layout, block, product, rows, columns)
        return
    strip_bytes = plan.tile_rows * min(plan.column_block, sizes.estimate(gemm.columns)) * gemm.element.bytes
    chunk = plan.tile_rows * sizes.power_of_two_up_to(_EPILOGUE_BYTES // max(strip_bytes, 1))
    with f.loop(*rows, chunk) as loop:
        finished = Span(loop.index, f.min(f.add(loop.index, chunk), rows.stop))
        multiply_block(layout, block, product, finished, columns)
        with f.when(block.is_last) if block.is_last else contextlib.nullcontext():
            _epilogue(layout, gemm.epilogue, batch, finished, columns)


def _epilogue(layout: Layout, epilogue: Loop, batch: Index, rows: Span, columns: Span) -> None:
    f = layout.f
    symbols = {"_batch": batch, "_row": rows.start, "_column": columns.start}
    corner = [sizes.symbol(name) for name in symbols]
    shape: list[Size] = [1]
    column_divisor = known_divisor(layout.gemm.columns, known_divisor(layout.plan.panel, 64))
    for name, (start, stop), divisor in (("_rows", rows, 1), ("_columns", columns, column_divisor)):
        extent = f.sub(stop, start)
        symbols[name] = f.divmod(extent, divisor)[0]
        shape.append(extent if isinstance(extent, int) else sizes.symbol(name) * divisor)

    def shifted(at: Affine) -> Affine:
        return Affine(at.offset + sizes.total(a * b for a, b in zip(corner, at.strides)), at.strides)

    emit_whole_loop(layout.context.within(None, **symbols), epilogue.remapped(shape, shifted))
