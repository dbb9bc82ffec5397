"""Fits a matrix product to a CPU: its register tile, its cache blocks, what to pack, and how threads share it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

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
_MOST_VECTORS = 8
"""`descriptions.Pack` leaves room for a panel of this many."""
_FMA_LATENCY = 4
_RESIDENT_BYTES = 16 * 1024
"""This much of the right operand stays in the first-level cache while the left one streams past."""
_STREAMS = 8
"""About how many rows of a matrix the prefetcher follows at once."""
_PACKED_TILES, _FEW_PANELS = 4, 4
_WIDEST_BLOCK = 512
_SHORTEST_BLOCK = 48
_FAR_BYTES = 128
"""Addresses that are this far apart do not share the pair of cache lines that a processor fetches together."""
_NARROW_BYTES = 384
_STORE_STEPS = 4
"""Storing a tile takes about as long as this many steps of depth."""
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
    covered: int
    """How many steps of depth a whole block has, those along the later axes included."""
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


class _Problem(NamedTuple):
    """A product's sizes, as far as they can be estimated, and how it walks its operands."""

    rows: int
    depth: int
    columns: int
    element_bytes: int
    left_step: int
    right_step: int
    """The bytes from one step of depth to the next."""
    is_scattered: bool
    """Whether the left operand is transposed, so that each step of depth reads another cache line."""
    is_packed: bool
    must_pack: bool
    """Whether a tile cannot load its vectors straight from the right operand."""

    @staticmethod
    def of(gemm: Gemm) -> _Problem:
        groups, width = (gemm.rows, gemm.depth, [gemm.columns]), gemm.element.bytes
        rows, depth, columns = (max(sizes.estimate(sizes.product(group)), 1) for group in groups)
        left, right = gemm.left.at.strides, gemm.right.at.strides
        left_step, right_step = (abs(sizes.estimate(stride)) * width for stride in (left[-1], right[-2]))
        is_scattered = left[len(gemm.batch) + len(gemm.rows) - 1] == 1 and left_step >= _FAR_BYTES
        must_pack = not gemm.is_packed and (right[-1] != 1 or not isinstance(gemm.columns, int))
        return _Problem(rows, depth, columns, width, left_step, right_step, is_scattered, gemm.is_packed, must_pack)

    @property
    def left_bytes(self) -> int:
        return self.rows * self.depth * self.element_bytes

    @property
    def right_bytes(self) -> int:
        return self.depth * self.columns * self.element_bytes

    @property
    def is_narrow(self) -> bool:
        return self.columns * self.element_bytes <= _NARROW_BYTES


class _Tiling(NamedTuple):
    lanes: int
    tile_rows: int
    panel: int
    row_tiles: int
    panels: int
    step_cycles: float
    """For one step of depth in all the tiles."""


class _Blocking(NamedTuple):
    axis: int
    length: int
    covered: int
    """How much depth one block covers."""
    panels: int


def plan_gemm(gemm: Gemm, target: Target) -> GemmPlan:
    problem = _Problem.of(gemm)
    tiling = _choose_tiling(problem, target, gemm.element.is_float)
    blocking = _choose_blocking(gemm, problem, tiling)
    packs_left, packs_right = _packs_left(gemm, problem, tiling, blocking), _packs_right(problem, tiling, blocking)
    splits_rows = _splits_rows(problem, tiling, packs_right)
    multiply_add = max(int(CYCLE * tiling.step_cycles / (problem.rows * problem.columns)), 1)
    return GemmPlan(
        lanes=tiling.lanes,
        tile_rows=tiling.tile_rows,
        panel=tiling.panel,
        blocked_axis=blocking.axis,
        depth_block=blocking.length,
        covered=blocking.covered,
        column_block=blocking.panels * tiling.panel,
        packs_right=packs_right,
        packed_tiles=min(_PACKED_TILES, tiling.row_tiles) if packs_left else 0,
        splits_rows=splits_rows,
        work=gemm.product_size * (sizes.product(gemm.depth) + _STORE_STEPS) * multiply_add,
        prefetches_left=packs_left and len(gemm.depth) == 1 and problem.left_bytes > _CACHED_BYTES,
        prefetches_right=packs_right and _right_is_in_runs(gemm) and problem.right_bytes > _CACHED_BYTES,
        own_row_tiles=-(-tiling.row_tiles // 2) if splits_rows else tiling.row_tiles,
    )


def _tile_cycles(rows: int, vectors: int) -> float:
    """For one step of depth, with two multiply-adds and two loads a cycle, and a little for the loop itself."""
    return max(rows * vectors / 2, (rows + vectors) / 2, _FMA_LATENCY) + 0.1 * (rows + vectors) + 0.2


def _choose_tiling(problem: _Problem, target: Target, is_float: bool) -> _Tiling:
    """The tile that fits in the registers and covers the product in the fewest cycles."""
    lanes = target.vector_bytes // problem.element_bytes
    rows, vectors = problem.rows, -(-problem.columns // lanes)
    # Without a fused multiply-add, each product passes through a register of its own.
    registers = target.vector_registers - (not (target.has_fma and is_float))

    def total(height: int, width: int) -> float:
        whole, rest = divmod(vectors, width)
        return -(-rows // height) * (whole * _tile_cycles(height, width) + (rest and _tile_cycles(height, rest)))

    candidates = [
        (height, width)
        for height in range(min(rows, _MOST_ROWS), 0, -1)
        for width in range(1, min(vectors, _MOST_VECTORS) + 1)
        # With one row, the right operand is multiplied straight from memory.
        if height * width + (width if height > 1 else 0) + 1 <= registers
    ]
    height, width = min(candidates, key=lambda tile: total(*tile))
    return _Tiling(lanes, height, width * lanes, -(-rows // height), -(-vectors // width), total(height, width))


def _choose_blocking(gemm: Gemm, problem: _Problem, tiling: _Tiling) -> _Blocking:
    # With so few rows, a large right operand is hardly reused. It is read in place, a few whole rows at a time.
    is_in_place = not (problem.must_pack or problem.is_packed)
    is_streamed = tiling.row_tiles <= 2 and is_in_place and problem.right_bytes > _PACKED_BYTES
    wanted = _STREAMS if is_streamed and tiling.panels > 2 else _DEPTH_BLOCK
    if problem.is_scattered and problem.is_narrow:
        # Every panel reads the left operand's cache lines again. With few panels, short blocks keep them cached.
        resident = _RESIDENT_BYTES // (problem.columns * problem.element_bytes)
        wanted = min(max(resident, _SHORTEST_BLOCK), _DEPTH_BLOCK)
    axis, length, covered = _block_depth(gemm, wanted)
    fitting = min(_PACKED_BYTES // (covered * tiling.panel * problem.element_bytes), _WIDEST_BLOCK // tiling.panel)
    column_blocks = 1 if is_streamed else -(-tiling.panels // max(fitting, 1))
    return _Blocking(axis, length, covered, -(-tiling.panels // column_blocks))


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


def _packs_left(gemm: Gemm, problem: _Problem, tiling: _Tiling, blocking: _Blocking) -> bool:
    """It pays for a scattered operand that many panels read, and whose block does not stay cached between them."""
    last_rows = gemm.rows[-1]
    has_adjacent_rows = isinstance(last_rows, int) and (len(gemm.rows) == 1 or last_rows % tiling.tile_rows == 0)
    is_reread = not problem.is_narrow and blocking.panels > _FEW_PANELS
    stays_cached = problem.left_step * blocking.covered <= 4 * _RESIDENT_BYTES
    return problem.is_scattered and has_adjacent_rows and is_reread and not stays_cached


def _packs_right(problem: _Problem, tiling: _Tiling, blocking: _Blocking) -> bool:
    """Rows that are far apart share few cache sets, so a block of them does not stay cached while it is reused."""
    is_dense = problem.right_step <= tiling.panel * problem.element_bytes
    stays_cached = is_dense or problem.right_step * blocking.covered <= 2 * _RESIDENT_BYTES
    return problem.must_pack or (tiling.row_tiles > 2 and not stays_cached and not problem.is_packed)


def _splits_rows(problem: _Problem, tiling: _Tiling, packs_right: bool) -> bool:
    """Threads that share out the rows each read all of the right operand, and each pack it too."""
    # In a loop, each thread keeps its own rows from one kernel to the next, if it can keep all the weights too.
    keeps_rows = problem.is_packed and tiling.row_tiles >= 4 and 2 * problem.right_bytes <= _CACHED_BYTES
    return tiling.panels == 1 or keeps_rows or 2 * problem.rows > problem.columns * (2 if packs_right else 1)


def _right_is_in_runs(gemm: Gemm) -> bool:
    """Whether a block of the right operand is evenly spaced runs of adjacent elements, as a prefetch needs."""
    *depth_strides, column_stride = gemm.right.at.strides[len(gemm.batch) :]
    is_one_walk = Affine(0, tuple(depth_strides)).reshaped(gemm.depth, [sizes.product(gemm.depth)]) is not None
    return is_one_walk and 1 in (depth_strides[-1], column_stride)
