"""Fits a matrix product to a CPU: its register tile, its cache blocks, what to pack, and how threads share it."""

from __future__ import annotations

from dataclasses import dataclass

from minigraph_kernels import sizes
from minigraph_kernels.cpu.context import CYCLE
from minigraph_kernels.cpu.target import Target
from minigraph_kernels.descriptions import Affine, Gemm
from minigraph_kernels.sizes import Size

_PACKED_BYTES = 256 * 1024
"""A block of the right operand stays in the second-level cache, and on the stack."""
_DEPTH_BLOCK = 256
_MOST_ROWS = 8
"""Each row of a tile needs an address register."""
_FMA_LATENCY = 4
_RESIDENT_BYTES = 16 * 1024
"""This much of the right operand stays in the first-level cache while the left one streams past."""
_STREAMS = 8
"""About how many rows of a matrix the prefetcher follows at once."""
_PACKED_TILES, _FEW_PANELS = 4, 4
_CACHED_BYTES = 1 << 20
"""An operand that is no larger is probably in a cache, and needs no prefetching."""


@dataclass(frozen=True)
class GemmPlan:
    lanes: int
    tile_rows: int
    panel: int
    """The columns of a tile."""
    blocked_axis: int
    """The depth axis that is cut into blocks. Those before it are taken one index at a time, those after it whole."""
    depth_block: int
    column_block: int
    packs_right: bool
    packed_tiles: int
    """How many tiles of the left operand are packed at a time, if any are."""
    splits_rows: bool
    """Whether threads share out the rows, or the columns."""
    work: Size
    prefetches_left: bool
    prefetches_right: bool
    own_row_tiles: int
    """About how many tiles of rows one thread has."""


def _tile_cycles(rows: int, vectors: int) -> float:
    """For one step of depth, with two multiply-adds and two loads a cycle, and a little for the loop itself."""
    return max(rows * vectors / 2, (rows + vectors) / 2, _FMA_LATENCY) + 0.1 * (rows + vectors) + 0.2


def _choose_tile(rows: int, vectors: int, registers: int) -> tuple[int, int, float]:
    def total(height: int, width: int) -> float:
        whole, rest = divmod(vectors, width)
        return -(-rows // height) * (whole * _tile_cycles(height, width) + (rest and _tile_cycles(height, rest)))

    candidates = [
        (height, width)
        for height in range(min(rows, _MOST_ROWS), 0, -1)
        for width in range(1, min(vectors, 8) + 1)
        # With one row, the right operand is multiplied straight from memory.
        if height * width + (width if height > 1 else 0) + 1 <= registers
    ]
    height, width = min(candidates, key=lambda tile: total(*tile))
    return height, width, total(height, width)


def _block_depth(gemm: Gemm, wanted: int) -> tuple[int, int, int]:
    """The axis to cut, the length of its blocks, and how much depth one block covers."""
    inner, longest = 1, wanted * 5 // 2 if wanted == _DEPTH_BLOCK else wanted * 3 // 2
    for axis in reversed(range(len(gemm.depth))):
        size = gemm.depth[axis]
        if isinstance(size, int) and size * inner <= longest:
            if axis == 0:
                return 0, size, size * inner
            inner *= size
            continue
        length = max(wanted // inner, 1)
        if isinstance(size, int):
            length = -(-size // max(round(size / length), 1))
            length += -length % 4 if inner == 1 else 0
        return axis, length, length * inner
    raise ValueError("A matrix product needs a depth axis.")


def plan_gemm(gemm: Gemm, target: Target) -> GemmPlan:
    width = gemm.element.bytes
    lanes = target.vector_bytes // width
    rows, depth, columns = (
        max(sizes.estimate(sizes.product(group)), 1) for group in (gemm.rows, gemm.depth, [gemm.columns])
    )
    # Without a fused multiply-add, each product passes through a register of its own.
    registers = target.vector_registers - (not (target.has_fma and gemm.element.is_float))
    tile_rows, vectors, step_cycles = _choose_tile(rows, -(-columns // lanes), registers)
    panel = vectors * lanes
    panels, row_tiles = -(-columns // panel), -(-rows // tile_rows)
    *_, right_step, column_stride = gemm.right.at.strides
    row_stride, left_step = gemm.left.at.strides[len(gemm.batch) + len(gemm.rows) - 1], gemm.left.at.strides[-1]
    right_bytes, left_bytes = (abs(sizes.estimate(step)) * width for step in (right_step, left_step))
    must_pack = not gemm.is_packed and (column_stride != 1 or not isinstance(gemm.columns, int))

    # Each step of depth reads another cache line of a transposed left operand, and every panel reads them all again.
    # With few panels, short blocks keep those lines cached. With many, it pays to pack them.
    is_scattered, is_narrow = row_stride == 1 and left_bytes >= 128, columns * width <= 384
    is_streamed = row_tiles <= 2 and not must_pack and not gemm.is_packed and depth * columns * width > _PACKED_BYTES
    wanted = _STREAMS if is_streamed and panels > 2 else _DEPTH_BLOCK
    if is_scattered and is_narrow:
        wanted = min(max(_RESIDENT_BYTES // (columns * width), 48), _DEPTH_BLOCK)
    axis, depth_block, covered = _block_depth(gemm, wanted)
    most_panels = panels if is_streamed else min(_PACKED_BYTES // (covered * panel * width), 512 // panel, panels)
    block_panels = -(-panels // -(-panels // max(most_panels, 1)))

    # Rows that are far apart share few cache sets, so a block of them does not stay cached while it is reused.
    stays_cached = right_bytes <= panel * width or right_bytes * covered <= 2 * _RESIDENT_BYTES
    packs_right = must_pack or (row_tiles > 2 and not stays_cached and not gemm.is_packed)
    last_rows = gemm.rows[-1]
    has_whole_tiles = isinstance(last_rows, int) and (len(gemm.rows) == 1 or last_rows % tile_rows == 0)
    packs_left = is_scattered and not is_narrow and block_panels > _FEW_PANELS and has_whole_tiles
    packs_left &= left_bytes * covered > 4 * _RESIDENT_BYTES

    work = gemm.product_size * (sizes.product(gemm.depth) + 4) * max(int(CYCLE * step_cycles / (rows * columns)), 1)
    splits_rows = panels == 1 or 2 * rows > columns + (columns if packs_right else 0)
    # In a loop, each thread keeps its own rows from one kernel to the next, if it can keep all the weights too.
    splits_rows |= gemm.is_packed and row_tiles >= 4 and 2 * depth * columns * width <= _CACHED_BYTES
    packed_tiles = min(_PACKED_TILES, row_tiles) if packs_left else 0
    right_depth = gemm.right.at.strides[len(gemm.batch) : -1]
    is_one_walk = Affine(0, right_depth).reshaped(gemm.depth, [sizes.product(gemm.depth)]) is not None
    is_adjacent = 1 in (right_step, column_stride)
    return GemmPlan(
        lanes,
        tile_rows,
        panel,
        axis,
        depth_block,
        block_panels * panel,
        packs_right,
        packed_tiles,
        splits_rows,
        work,
        prefetches_left=packs_left and len(gemm.depth) == 1 and rows * depth * width > _CACHED_BYTES,
        prefetches_right=packs_right and is_one_walk and is_adjacent and depth * columns * width > _CACHED_BYTES,
        own_row_tiles=-(-row_tiles // (1 + splits_rows)),
    )
