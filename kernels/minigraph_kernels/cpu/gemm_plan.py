"""Fits a matrix product to a CPU: its register tile, its cache blocks, what to pack, and how threads share it."""

from __future__ import annotations

from dataclasses import dataclass

from minigraph_kernels import sizes
from minigraph_kernels.cpu.context import CYCLE
from minigraph_kernels.cpu.target import Target
from minigraph_kernels.descriptions import Gemm
from minigraph_kernels.sizes import Size

_PACKED_BYTES = 256 * 1024
"""A block of the right operand stays in the second-level cache, and on the stack."""
_DEPTH_BLOCK = 256
_LONGEST_UNBLOCKED_DEPTH = 640
_MOST_ROWS = 8
"""Each row of a tile needs an address register."""
_FMA_LATENCY = 4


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
    packs_left: bool
    splits_rows: bool
    """Whether threads share out the rows, or the columns."""
    work: Size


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


def _block_depth(gemm: Gemm) -> tuple[int, int, int]:
    """The axis to cut, the length of its blocks, and how much depth one block covers."""
    inner = 1
    for axis in reversed(range(len(gemm.depth))):
        size = gemm.depth[axis]
        if isinstance(size, int) and size * inner <= _LONGEST_UNBLOCKED_DEPTH:
            if axis == 0:
                return 0, size, size * inner
            inner *= size
            continue
        length = max(_DEPTH_BLOCK // inner, 1)
        if isinstance(size, int):
            length = -(-size // max(round(size / length), 1))
            length += -length % 4 if inner == 1 else 0
        return axis, length, length * inner
    raise ValueError("A matrix product needs a depth axis.")


def plan_gemm(gemm: Gemm, target: Target) -> GemmPlan:
    width = gemm.element.bytes
    lanes = target.vector_bytes // width
    rows, columns = (max(sizes.estimate(size), 1) for size in (sizes.product(gemm.rows), gemm.columns))
    # Without a fused multiply-add, each product passes through a register of its own.
    registers = target.vector_registers - (not (target.has_fma and gemm.element.is_float))
    tile_rows, vectors, step_cycles = _choose_tile(rows, -(-columns // lanes), registers)
    panel = vectors * lanes
    axis, depth_block, covered = _block_depth(gemm)
    panels = -(-columns // panel)
    block_panels = max(min(_PACKED_BYTES // (covered * panel * width), 512 // panel, panels), 1)
    block_panels = -(-panels // -(-panels // block_panels))

    *_, right_step, column_stride = gemm.right.at.strides
    row_bytes = abs(sizes.estimate(right_step)) * width
    row_tiles = -(-rows // tile_rows)
    # Rows that are far apart share few cache sets, so a block of them does not stay cached while it is reused.
    stays_cached = row_bytes <= 256 or row_bytes * covered <= 32 * 1024
    packs_right = column_stride != 1 or not isinstance(gemm.columns, int) or (row_tiles > 2 and not stays_cached)

    row_stride, left_step = gemm.left.at.strides[len(gemm.batch) + len(gemm.rows) - 1], gemm.left.at.strides[-1]
    is_transposed = gemm.rows == (rows,) and row_stride == 1 and left_step != 1
    packs_left = is_transposed and block_panels >= 4 and sizes.estimate(left_step) * width % 1024 == 0

    work = gemm.product_size * (sizes.product(gemm.depth) + 4) * max(int(CYCLE * step_cycles / (rows * columns)), 1)
    splits_rows = panels == 1 or 2 * rows > columns + (columns if packs_right else 0)
    return GemmPlan(
        lanes, tile_rows, panel, axis, depth_block, block_panels * panel, packs_right, packs_left, splits_rows, work
    )
