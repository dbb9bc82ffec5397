"""Where a matrix product finds its elements, and the pieces that its loops hand inward."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from minigraph_kernels import sizes
from minigraph_kernels.cpu import scalars
from minigraph_kernels.cpu.context import Context, known_divisor
from minigraph_kernels.cpu.gemm_plan import plan_gemm
from minigraph_kernels.cpu.llvm import Index, Reg
from minigraph_kernels.descriptions import Gemm
from minigraph_kernels.sizes import Shape, Size


class Span(NamedTuple):
    start: Index
    stop: Index


class Ahead(NamedTuple):
    """Where the next piece to pack starts, and the first row whose tiles can ask for it."""

    start: Reg
    first_row: Index


class Block(NamedTuple):
    """One block of depth: the operands at its start, and its extent along the blocked axis."""

    left: Reg
    right: Reg
    length: Index
    accumulate: Reg | None
    is_last: Reg | None
    """None where it is the only block."""
    next_right: Ahead | None = None
    next_left: Ahead | None = None


class Layout:
    """A product and its plan at a place in a function: its strides by group of axes, and the buffers it packs into."""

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
        self.packed_right = self.f.stack(self.scalar, plan.covered * plan.column_block) if plan.packs_right else None
        packed_rows = plan.tile_rows * plan.packed_tiles
        self.packed_left = self.f.stack(self.scalar, plan.covered * packed_rows) if packed_rows else None

    def coordinates(self, flat: Index, shape: Shape) -> list[Index]:
        coordinates: list[Index] = []
        for size in reversed(shape[1:]):
            flat, coordinate = self.f.divmod(flat, self.context.size(size))
            coordinates.append(coordinate)
        return [flat, *reversed(coordinates)] if shape else []

    def advance(self, pointer: Reg, coordinates: Sequence[Index], strides: Sequence[Size]) -> Reg:
        return self.f.offset(pointer, self.scalar, self.context.dot(coordinates, strides))

    def tile_start(self, first: Index) -> Index:
        """Where a packed tile's rows begin. The last tile starts early, so that it reads nothing past the end."""
        return self.f.min(first, self.context.size(self.row_count - self.plan.tile_rows))
