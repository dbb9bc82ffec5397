"""Emits a matrix product: the loops over cache blocks, the packing, and the epilogue around the register tile.

From the outside in: batches, blocks of columns, blocks of depth (where the right operand is packed), chunks of rows
(after which the epilogue runs), tiles of rows, panels of columns.
"""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from minigraph_kernels import sizes
from minigraph_kernels.cpu import scalars
from minigraph_kernels.cpu.context import CYCLE, WHOLE, Context, Effort, Share, known_divisor
from minigraph_kernels.cpu.gemm_packing import pack_panels, pack_tiles
from minigraph_kernels.cpu.gemm_plan import plan_gemm
from minigraph_kernels.cpu.gemm_prefetch import Prefetch
from minigraph_kernels.cpu.gemm_tile import DepthAxis, Tile, merged_axes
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


class _Range(NamedTuple):
    start: Index
    stop: Index


class _Ahead(NamedTuple):
    """Where the next piece to pack starts, and the first row whose tiles can ask for it."""

    start: Reg
    first_row: Index


class _Block(NamedTuple):
    """One block of depth: the operands at its start, and its extent along the blocked axis."""

    left: Reg
    right: Reg
    length: Index
    accumulate: Reg | None
    is_last: Reg | None
    """None where it is the only block."""
    next_right: _Ahead | None = None
    next_left: _Ahead | None = None


def emit_gemm(context: Context, gemm: Gemm, task: Share) -> Effort:
    return _Emitter(context, gemm).emit(task)


class _Emitter:
    def __init__(self, context: Context, gemm: Gemm) -> None:
        self.context, self.f, self.gemm = context, context.f, gemm
        self.plan = plan = plan_gemm(gemm, context.target)
        self.scalar = scalars.memory_type(gemm.element)
        self.row_count = sizes.product(gemm.rows)
        batch_rank, row_rank = len(gemm.batch), len(gemm.rows)
        self.left_rows = gemm.left.at.strides[batch_rank : batch_rank + row_rank]
        self.left_depth = gemm.left.at.strides[batch_rank + row_rank :]
        self.right_depth, self.right_column = gemm.right.at.strides[batch_rank:-1], gemm.right.at.strides[-1]
        if gemm.is_packed:
            # Only whole panels are ever skipped, so a column counts as its share of one.
            self.right_depth = sizes.row_major_strides((*gemm.depth, plan.panel))[:-1]
            self.right_column = sizes.product(gemm.depth)
        self.product_rows = gemm.product.at.strides[batch_rank:-1]
        self.inner_depth = gemm.depth[plan.blocked_axis + 1 :]
        # Parts are cut at multiples of this, so that the tile's unrolled loop needs no remainder.
        self.divisor = known_divisor(gemm.depth[plan.blocked_axis], known_divisor(plan.depth_block, 4))
        self.packed_right = (
            self.f.stack(self.scalar, self.plan.covered * plan.column_block) if plan.packs_right else None
        )
        packed_rows = plan.tile_rows * plan.packed_tiles
        self.packed_left = self.f.stack(self.scalar, self.plan.covered * packed_rows) if packed_rows else None

    def emit(self, task: Share) -> Effort:
        f, gemm, plan, size = self.f, self.gemm, self.plan, self.context.size
        self.context.return_if_empty((*gemm.batch, *gemm.rows, gemm.columns))
        axes = [(self.row_count, plan.tile_rows), (gemm.columns, plan.panel)]
        (length, unit), (breadth, cross_unit) = axes if plan.splits_rows else axes[::-1]
        outer = sizes.product(gemm.batch) * gemm.parts
        pieces, cross_pieces = sizes.ceildiv(length, unit), sizes.ceildiv(breadth, cross_unit)
        work = plan.work + (plan_loop(gemm.epilogue, self.context.target).work if gemm.epilogue else 0)
        # With more threads than pieces, the other axis is shared out too, though that packs an operand again.
        is_short = sizes.estimate(outer * pieces) < _ENOUGH_UNITS
        most_ways = max(sizes.estimate(cross_pieces) // _LEAST_CROSS_PIECES, 1) if is_short else 1
        effort = Effort(work, outer * pieces * most_ways, _GRAIN)
        task, across = task if effort.may_fork else WHOLE, _Range(0, size(breadth))
        if most_ways > 1 and effort.may_fork:
            task, cross_task = task.on_grid(f, size(outer * pieces))
            low, high = (f.mul(edge, cross_unit) for edge in cross_task.of(f, size(cross_pieces)))
            across = _Range(low, f.min(high, size(breadth)))
        each = size(pieces)
        first, last = task.of(f, size(outer * pieces))
        with f.loop(*((0, 1) if outer == 1 else (f.divmod(first, each)[0], f.ceildiv(last, each)))) as loop:
            done = f.mul(loop.index, each)
            start = f.mul(f.max(f.sub(first, done), 0), unit)
            own = _Range(start, f.min(f.mul(f.sub(last, done), unit), size(length)))
            if not effort.may_fork:
                own = _Range(0, size(length))
            part, batch = (0, loop.index) if gemm.parts == 1 else f.divmod(loop.index, size(sizes.product(gemm.batch)))
            self._matrix(part, batch, *((own, across) if plan.splits_rows else (across, own)))
        return effort

    def _coordinates(self, flat: Index, shape: Shape) -> list[Index]:
        coordinates: list[Index] = []
        for size in reversed(shape[1:]):
            flat, coordinate = self.f.divmod(flat, self.context.size(size))
            coordinates.append(coordinate)
        return [flat, *reversed(coordinates)] if shape else []

    def _advance(self, pointer: Reg, coordinates: Sequence[Index], strides: Sequence[Size]) -> Reg:
        return self.f.offset(pointer, self.scalar, self.context.dot(coordinates, strides))

    def _matrix(self, part: Index, batch: Index, rows: _Range, columns: _Range) -> None:
        f, gemm, plan = self.f, self.gemm, self.plan
        coordinates = self._coordinates(batch, gemm.batch)

        def start(matrix: Matrix) -> Reg:
            return self._advance(
                self.context.buffers[matrix.buffer], [1, *coordinates], [matrix.at.offset, *matrix.at.strides]
            )

        left, right = start(gemm.left), self.context.buffers[gemm.right.buffer] if gemm.is_packed else start(gemm.right)
        product = self._advance(start(gemm.product), [part], [gemm.product_size])
        with f.loop(*columns, plan.column_block) as loop:
            block_columns = _Range(loop.index, f.min(f.add(loop.index, plan.column_block), columns.stop))
            for block in self._depth_blocks(part, left, self._advance(right, [loop.index], [self.right_column])):
                if self.packed_right:
                    self._pack_right(block, f.sub(block_columns.stop, block_columns.start))
                if plan.prefetches_right:
                    following = self._advance(right, [block_columns.stop], [self.right_column])
                    if block.is_last:
                        deeper = self._advance(block.right, [plan.depth_block], self.right_depth[plan.blocked_axis :])
                        following = f.select(block.is_last, following, deeper)
                    block = block._replace(next_right=_Ahead(following, rows.start))
                for packed_block, block_rows in self._row_blocks(block, rows):
                    self._rows(packed_block, product, batch, block_rows, block_columns)

    def _depth_blocks(self, part: Index, left: Reg, right: Reg) -> Iterator[_Block]:
        """Yields once, inside the loops over the blocks. An empty depth still gets one block, which stores zeros."""
        f, gemm, plan, size = self.f, self.gemm, self.plan, self.context.size
        axis, always = plan.blocked_axis, constant("i1", 1) if gemm.accumulates else None
        if axis == 0 and gemm.depth[0] == plan.depth_block and gemm.parts == 1:
            yield _Block(left, right, plan.depth_block, always, None)
            return
        outer, blocked = gemm.depth[:axis], gemm.depth[axis]
        share = Share(part, gemm.parts) if gemm.parts > 1 else WHOLE
        shares_outer = sizes.estimate(sizes.product(outer)) >= gemm.parts and axis > 0
        first, last = (share if shares_outer else WHOLE).of(f, size(sizes.product(outer)))
        units = f.divmod(size(blocked), self.divisor)[0]
        low, high = (f.mul(edge, self.divisor) for edge in (WHOLE if shares_outer else share).of(f, units))
        if axis > 0:
            high = f.select(f.compare("slt", i64(first), last), i64(high), low)
        last_outer, last_low = f.max(last, f.add(first, 1)), f.max(high, f.add(low, 1))
        safe_outer = tuple(sizes.maximum(each, 1) for each in outer)
        with f.loop(first, last_outer) as outside, f.loop(low, last_low, plan.depth_block) as inside:
            coordinates = [*self._coordinates(outside.index, safe_outer), inside.index]
            end = f.add(inside.index, plan.depth_block)
            is_later = f.binary(
                "or", f.compare("ne", i64(outside.index), first), f.compare("ne", i64(inside.index), low)
            )
            is_last = f.binary(
                "and", f.compare("eq", i64(f.add(outside.index, 1)), last_outer), f.compare("sge", i64(end), high)
            )
            yield _Block(
                self._advance(left, coordinates, self.left_depth),
                self._advance(right, coordinates, self.right_depth),
                f.sub(f.min(end, high), inside.index),
                always or is_later,
                is_last,
            )

    def _block_depth(self, block: _Block) -> tuple[Context, Shape]:
        """The block's extent along each depth axis, and a context that knows the symbol in it."""
        length = block.length if isinstance(block.length, int) else sizes.symbol("_depth") * self.divisor
        return self.context.within(None, _depth=self.f.divmod(block.length, self.divisor)[0]), (
            length,
            *self.inner_depth,
        )

    def _pack_right(self, block: _Block, columns: Index) -> None:
        assert self.packed_right
        (context, depth), panel = self._block_depth(block), self.plan.panel
        pack_panels(
            context, self.gemm, block.right, self.packed_right, depth, columns, panel, self.plan.covered * panel
        )

    def _tile_start(self, first: Index) -> Index:
        """Where a packed tile's rows begin. The last tile starts early, so that it reads nothing past the end."""
        return self.f.min(first, self.context.size(self.row_count - self.plan.tile_rows))

    def _row_blocks(self, block: _Block, rows: _Range) -> Iterator[tuple[_Block, _Range]]:
        """Yields once, inside the loop over as many rows as are packed at a time."""
        f, height = self.f, self.plan.tile_rows
        if not self.packed_left:
            yield block, rows
            return
        with f.loop(*rows, height * self.plan.packed_tiles) as loop:
            starts = [self._tile_start(f.add(loop.index, height * tile)) for tile in range(self.plan.packed_tiles)]
            sources = [
                self._advance(block.left, self._coordinates(row, self.gemm.rows), self.left_rows) for row in starts
            ]
            context, depth = self._block_depth(block)
            pack_tiles(context, self.gemm, sources, self.packed_left, depth, height, self.plan.covered * height)
            # From here, a tile is found by the number of its first row.
            origin = f.offset(self.packed_left, self.scalar, f.mul(loop.index, -self.plan.covered))
            stop = f.min(f.add(loop.index, height * self.plan.packed_tiles), rows.stop)
            ahead = _Ahead(f.offset(sources[0], self.scalar, height * self.plan.packed_tiles), loop.index)
            yield (
                block._replace(left=origin, next_left=ahead if self.plan.prefetches_left else None),
                _Range(loop.index, stop),
            )

    def _rows(self, block: _Block, product: Reg, batch: Index, rows: _Range, columns: _Range) -> None:
        f, plan, gemm = self.f, self.plan, self.gemm
        if gemm.epilogue is None:
            self._tiles(block, product, rows, columns)
            return
        strip_bytes = plan.tile_rows * min(plan.column_block, sizes.estimate(gemm.columns)) * gemm.element.bytes
        chunk = plan.tile_rows << max(_EPILOGUE_BYTES // max(strip_bytes, 1), 1).bit_length() - 1
        with f.loop(*rows, chunk) as loop:
            finished = _Range(loop.index, f.min(f.add(loop.index, chunk), rows.stop))
            self._tiles(block, product, finished, columns)
            with f.when(block.is_last) if block.is_last else contextlib.nullcontext():
                self._epilogue(gemm.epilogue, batch, finished, columns)

    def _epilogue(self, epilogue: Loop, batch: Index, rows: _Range, columns: _Range) -> None:
        f = self.f
        symbols = {"_batch": batch, "_row": rows.start, "_column": columns.start}
        corner = [sizes.symbol(name) for name in symbols]
        shape: list[Size] = [1]
        for name, (start, stop) in (("_rows", rows), ("_columns", columns)):
            divisor = known_divisor(self.gemm.columns, known_divisor(self.plan.panel, 64)) if name == "_columns" else 1
            extent = f.sub(stop, start)
            symbols[name] = f.divmod(extent, divisor)[0]
            shape.append(extent if isinstance(extent, int) else sizes.symbol(name) * divisor)

        def shifted(at: Affine) -> Affine:
            return Affine(at.offset + sizes.total(a * b for a, b in zip(corner, at.strides)), at.strides)

        emit_whole_loop(self.context.within(None, **symbols), epilogue.remapped(shape, shifted))

    def _tiles(self, block: _Block, product: Reg, rows: _Range, columns: _Range) -> None:
        f, gemm, plan, size = self.f, self.gemm, self.plan, self.context.size
        is_exact = all(coefficient % plan.tile_rows == 0 for _, coefficient in sizes.terms(self.row_count))
        with f.loop(*rows, plan.tile_rows) as loop:
            # Past the end, a tile computes the last row again, so there is no code for short tiles.
            numbers = [f.add(loop.index, row) for row in range(plan.tile_rows)]
            numbers = (
                numbers if is_exact else [numbers[0], *(f.min(row, size(self.row_count - 1)) for row in numbers[1:])]
            )
            if isinstance(gemm.rows[-1], int) and gemm.rows[-1] % plan.tile_rows == 0:
                *outer, first = self._coordinates(loop.index, gemm.rows)
                coordinates = [[*outer, f.add(first, row)] for row in range(plan.tile_rows)]
            else:
                coordinates = [self._coordinates(number, gemm.rows) for number in numbers]
            if self.packed_left:
                tile = f.offset(block.left, self.scalar, f.mul(loop.index, self.plan.covered))
                start = 0 if is_exact else self._tile_start(loop.index)
                places = range(plan.tile_rows) if is_exact else [f.sub(number, start) for number in numbers]
                left = [f.offset(tile, self.scalar, place) for place in places]
                left_strides = sizes.row_major_strides((1, *self.inner_depth, plan.tile_rows))[:-1]
            else:
                left = [self._advance(block.left, each, self.left_rows) for each in coordinates]
                left_strides = self.left_depth[plan.blocked_axis :]
            if sizes.row_major_strides(gemm.rows) == tuple(stride // gemm.columns for stride in self.product_rows):
                outputs = [self._advance(product, [number], self.product_rows[-1:]) for number in numbers]
            else:
                outputs = [self._advance(product, each, self.product_rows) for each in coordinates]
            self._panels(block, left, left_strides, outputs, loop.index, columns)

    def _prefetches(self, block: _Block, row: Index, column: Index) -> Iterator[Prefetch]:
        """For the tile at a row and at a column within the block."""
        f, plan, width = self.f, self.plan, self.gemm.element.bytes
        if block.next_right:
            runs, length, stride = self.plan.covered, plan.panel, self.right_depth[-1]
            if self.right_column != 1:
                runs, length, stride = length, runs, self.right_column
            start = self._advance(block.next_right.start, [column], [self.right_column])
            tile = f.divmod(f.sub(row, block.next_right.first_row), plan.tile_rows)[0]
            yield Prefetch(start, runs, length * width, self.context.size(stride * width), tile, plan.own_row_tiles)
        if block.next_left:
            panels, run_bytes = plan.column_block // plan.panel, plan.tile_rows * plan.packed_tiles * width
            above = f.divmod(f.sub(row, block.next_left.first_row), plan.tile_rows)[0]
            tile = f.add(f.mul(above, panels), f.divmod(column, plan.panel)[0])
            stride_bytes = self.context.size(self.left_depth[-1] * width)
            yield Prefetch(
                block.next_left.start, self.plan.covered, run_bytes, stride_bytes, tile, panels * plan.packed_tiles
            )

    def _panels(
        self, block: _Block, left: list[Reg], left_strides: Shape, outputs: list[Reg], row: Index, columns: _Range
    ) -> None:
        f, gemm, plan, size = self.f, self.gemm, self.plan, self.context.size
        right_strides, column_step = self.right_depth[plan.blocked_axis :], self.right_column
        if self.packed_right:
            right_strides, column_step = (
                sizes.row_major_strides((1, *self.inner_depth, plan.panel))[:-1],
                self.plan.covered,
            )
        lengths = [(block.length, self.divisor), *((size(each), known_divisor(each, 4)) for each in self.inner_depth)]
        axes = [DepthAxis(*length, size(a), size(b)) for length, a, b in zip(lengths, left_strides, right_strides)]
        depth = merged_axes(f, axes)

        def multiply(tile: Tile, column: Index) -> list[Reg]:
            within = f.sub(column, columns.start)
            right = self._advance(self.packed_right or block.right, [within], [column_step])
            ahead = list(self._prefetches(block, row, within))
            return tile.multiply(left, right, plan.packs_right or gemm.is_packed, depth, ahead)

        def shifted(column: Index) -> list[Reg]:
            return [f.offset(each, self.scalar, column) for each in outputs]

        full = Tile(f, self.scalar, plan.lanes, plan.panel, self.plan.covered, self.context.target.has_fast_masks)
        if not isinstance(gemm.columns, int):
            with f.loop(*columns, plan.panel) as loop:
                valid = f.min(f.sub(columns.stop, loop.index), plan.panel)
                self._store_some(full, multiply(full, loop.index), shifted(loop.index), valid, block.accumulate)
            return
        tail = gemm.columns % plan.panel
        boundary = f.min(columns.stop, gemm.columns - tail) if tail else columns.stop
        for tile, start, stop in (
            (full, columns.start, boundary),
            (dataclasses.replace(full, columns=tail), boundary, columns.stop),
        ):
            if tile.columns and gemm.columns >= tile.columns:
                with f.loop(start, stop, plan.panel) as loop:
                    tile.store(multiply(tile, loop.index), shifted(loop.index), block.accumulate)

    def _store_some(self, tile: Tile, sums: list[Reg], rows: list[Reg], valid: Index, accumulate: Reg | None) -> None:
        """Stores a tile of which only the first `valid` columns exist. A short one goes by way of the stack."""
        f, panel = self.f, self.plan.panel
        is_short = f.compare("slt", i64(valid), panel)
        spare = f.stack(self.scalar, len(rows) * panel)
        stand_ins = [f.offset(spare, self.scalar, row * panel) for row in range(len(rows))]
        byte_count = f.mul(valid, self.gemm.element.bytes)
        with f.when(f.binary("and", is_short, accumulate)) if accumulate else contextlib.nullcontext():
            for stand_in, row in zip(stand_ins, rows) if accumulate else ():
                f.copy(stand_in, row, byte_count)
        tile.store(sums, [f.select(is_short, stand_in, row) for stand_in, row in zip(stand_ins, rows)], accumulate)
        with f.when(is_short):
            for stand_in, row in zip(stand_ins, rows):
                f.copy(row, stand_in, byte_count)
