"""Multiplies one cache block of a matrix product: the loops over tiles of rows and panels of columns."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

from minigraph_kernels import sizes
from minigraph_kernels.cpu.context import known_divisor
from minigraph_kernels.cpu.gemm_layout import Block, Layout, Span
from minigraph_kernels.cpu.gemm_prefetch import Prefetch
from minigraph_kernels.cpu.gemm_tile import DepthAxis, Tile, merged_axes
from minigraph_kernels.cpu.llvm import Index, Reg
from minigraph_kernels.sizes import Shape


class _Strip(NamedTuple):
    """One tile's rows, across all the columns: where each starts in the left operand and in the product."""

    first_row: Index
    left: list[Reg]
    left_strides: Shape
    """Along the blocked axis of depth, and those after it."""
    outputs: list[Reg]


def multiply_block(layout: Layout, block: Block, product: Reg, rows: Span, columns: Span) -> None:
    with layout.f.loop(*rows, layout.plan.tile_rows) as loop:
        _multiply_strip(layout, block, _strip(layout, block, product, loop.index), columns)


def _strip(layout: Layout, block: Block, product: Reg, first_row: Index) -> _Strip:
    f, gemm, plan, height = layout.f, layout.gemm, layout.plan, layout.plan.tile_rows
    is_exact = all(coefficient % height == 0 for _, coefficient in sizes.terms(layout.row_count))
    numbers = [f.add(first_row, row) for row in range(height)]
    if not is_exact:
        # Past the end, a tile computes the last row again, so there is no code for short tiles.
        numbers[1:] = [f.min(row, layout.context.size(layout.row_count - 1)) for row in numbers[1:]]
    if isinstance(gemm.rows[-1], int) and gemm.rows[-1] % height == 0:
        *outer, first = layout.coordinates(first_row, gemm.rows)
        coordinates = [[*outer, f.add(first, row)] for row in range(height)]
    else:
        coordinates = [layout.coordinates(number, gemm.rows) for number in numbers]
    if layout.packed_left:
        tile = f.offset(block.left, layout.scalar, f.mul(first_row, plan.covered))
        start = 0 if is_exact else layout.tile_start(first_row)
        places = range(height) if is_exact else [f.sub(number, start) for number in numbers]
        left = [f.offset(tile, layout.scalar, place) for place in places]
        left_strides = _packed_strides(layout, height)
    else:
        left = [layout.advance(block.left, each, layout.left_rows) for each in coordinates]
        left_strides = layout.left_depth[plan.blocked_axis :]
    if sizes.row_major_strides(gemm.rows) == tuple(stride // gemm.columns for stride in layout.product_rows):
        outputs = [layout.advance(product, [number], layout.product_rows[-1:]) for number in numbers]
    else:
        outputs = [layout.advance(product, each, layout.product_rows) for each in coordinates]
    return _Strip(first_row, left, left_strides, outputs)


def _packed_strides(layout: Layout, width: int) -> Shape:
    """Along a block's axes of depth, where each step has `width` adjacent elements."""
    return sizes.row_major_strides((1, *layout.inner_depth, width))[:-1]


def _depth_axes(layout: Layout, block: Block, left_strides: Shape) -> list[DepthAxis]:
    plan, size = layout.plan, layout.context.size
    right_strides = layout.right_depth[plan.blocked_axis :]
    if layout.packed_right:
        right_strides = _packed_strides(layout, plan.panel)
    lengths = [(block.length, layout.divisor), *((size(each), known_divisor(each, 4)) for each in layout.inner_depth)]
    axes = [DepthAxis(*length, size(a), size(b)) for length, a, b in zip(lengths, left_strides, right_strides)]
    return merged_axes(layout.f, axes)


def _multiply_strip(layout: Layout, block: Block, strip: _Strip, columns: Span) -> None:
    f, gemm, plan = layout.f, layout.gemm, layout.plan
    depth = _depth_axes(layout, block, strip.left_strides)
    column_step = plan.covered if layout.packed_right else layout.right_column

    def multiply(tile: Tile, column: Index) -> list[Reg]:
        within = f.sub(column, columns.start)
        right = layout.advance(layout.packed_right or block.right, [within], [column_step])
        ahead = list(_prefetches(layout, block, strip.first_row, within))
        return tile.multiply(strip.left, right, plan.packs_right or gemm.is_packed, depth, ahead)

    def outputs(column: Index) -> list[Reg]:
        return [f.offset(each, layout.scalar, column) for each in strip.outputs]

    full = Tile(f, layout.scalar, plan.lanes, plan.panel, plan.covered, layout.context.target.has_fast_masks)
    if not isinstance(gemm.columns, int):
        with f.loop(*columns, plan.panel) as loop:
            valid = f.min(f.sub(columns.stop, loop.index), plan.panel)
            sums = multiply(full, loop.index)
            full.store_some(sums, outputs(loop.index), valid, gemm.element.bytes, block.accumulate)
        return
    tail = gemm.columns % plan.panel
    boundary = f.min(columns.stop, gemm.columns - tail) if tail else columns.stop
    for tile, start, stop in (
        (full, columns.start, boundary),
        (dataclasses.replace(full, columns=tail), boundary, columns.stop),
    ):
        if tile.columns and gemm.columns >= tile.columns:
            with f.loop(start, stop, plan.panel) as loop:
                tile.store(multiply(tile, loop.index), outputs(loop.index), block.accumulate)


def _prefetches(layout: Layout, block: Block, row: Index, column: Index) -> Iterator[Prefetch]:
    """For the tile at a row and at a column within the block."""
    f, plan, width = layout.f, layout.plan, layout.gemm.element.bytes
    if block.next_right:
        runs, length, stride = plan.covered, plan.panel, layout.right_depth[-1]
        if layout.right_column != 1:
            runs, length, stride = length, runs, layout.right_column
        start = layout.advance(block.next_right.start, [column], [layout.right_column])
        tile = f.divmod(f.sub(row, block.next_right.first_row), plan.tile_rows)[0]
        yield Prefetch(start, runs, length * width, layout.context.size(stride * width), tile, plan.own_row_tiles)
    if block.next_left:
        panels, run_bytes = plan.column_block // plan.panel, plan.tile_rows * plan.packed_tiles * width
        above = f.divmod(f.sub(row, block.next_left.first_row), plan.tile_rows)[0]
        tile = f.add(f.mul(above, panels), f.divmod(column, plan.panel)[0])
        stride_bytes = layout.context.size(layout.left_depth[-1] * width)
        yield Prefetch(block.next_left.start, plan.covered, run_bytes, stride_bytes, tile, panels * plan.packed_tiles)
