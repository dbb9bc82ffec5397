"""The register tile at the heart of every matrix product and convolution."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from minigraph_kernels.cpu.gemm_prefetch import Prefetch
from minigraph_kernels.cpu.llvm import Function, Index, Reg, constant, i64, padded

_UNROLL = 4
_LONGEST_UNROLLED = 9


class DepthAxis(NamedTuple):
    length: Index
    divisor: int
    """A power of two that divides the length."""
    left_stride: Index
    right_stride: Index


def merged_axes(f: Function, axes: Sequence[DepthAxis]) -> list[DepthAxis]:
    """Joins the axes that both operands walk as one, as they do once they are packed."""
    merged = [axes[0]]
    for axis in axes[1:]:
        outer, (length, divisor, *strides) = merged[-1], axis
        if all(isinstance(each, int) for each in axis) and outer[2:] == tuple(f.mul(length, each) for each in strides):
            merged[-1] = axis._replace(length=f.mul(outer.length, length), divisor=outer.divisor * divisor)
        else:
            merged.append(axis)
    return merged


@dataclass(frozen=True)
class Tile:
    """A few rows by a few vectors of the product, summed in registers."""

    f: Function
    scalar: str
    lanes: int
    columns: int
    depth: int
    """How many steps a whole block has."""
    has_fast_masks: bool

    def _widths(self) -> list[int]:
        return [min(self.lanes, self.columns - start) for start in range(0, self.columns, self.lanes)]

    @property
    def _register(self) -> int:
        """A short last vector is as wide as the others, or the left operand would be spread a second time for it."""
        return min(self.lanes, padded(self.columns))

    def _load(self, pointer: Reg, offset: Index, vector: int, is_padded: bool = False) -> Reg:
        f, width, index = self.f, self._widths()[vector], self.f.add(offset, vector * self.lanes)
        count = padded(width) if is_padded else width
        if self.has_fast_masks and count != padded(count):
            return f.load_masked(pointer, self.scalar, index, count, self._register)
        return f.zero_extend(f.load(pointer, self.scalar, index, count), self._register)

    def multiply(
        self, rows: Sequence[Reg], right: Reg, is_padded: bool, depth: Sequence[DepthAxis], ahead: Sequence[Prefetch]
    ) -> list[Reg]:
        """The sums, row by row. `is_padded` says that whole vectors of `right` may be read."""
        f, vectors, last = self.f, range(len(self._widths())), depth[-1]
        is_short = isinstance(last.length, int) and last.length <= _LONGEST_UNROLLED
        last_unroll = last.length if is_short and isinstance(last.length, int) else min(last.divisor, _UNROLL)

        def step(sums: list[Reg], left_offset: Index, right_offset: Index) -> list[Reg]:
            factors = [self._load(right, right_offset, vector, is_padded) for vector in vectors]
            updated = []
            for row, pointer in enumerate(rows):
                spread = f.splat(f.load(pointer, self.scalar, left_offset), self._register)
                for vector, factor in enumerate(factors):
                    total = sums[row * len(factors) + vector]
                    if factor.is_float:
                        updated.append(f.intrinsic("fmuladd", spread, factor, total))
                    else:
                        updated.append(f.binary("add", f.binary("mul", spread, factor), total))
            return updated

        def sweep(level: int, sums: list[Reg], left_offset: Index, right_offset: Index, steps: Index) -> list[Reg]:
            if level == len(depth):
                return step(sums, left_offset, right_offset)
            axis, is_last = depth[level], level == len(depth) - 1
            unroll = last_unroll if is_last else 1
            with f.loop(0, axis.length, unroll, sums) as loop:
                steps = f.add(f.mul(steps, axis.length), loop.index) if ahead else 0
                for each in ahead if is_last else ():
                    each.emit(f, f.divmod(steps, unroll)[0], -(-self.depth // unroll))
                left_base = f.add(left_offset, f.mul(loop.index, axis.left_stride))
                right_base = f.add(right_offset, f.mul(loop.index, axis.right_stride))
                for k in range(unroll):
                    offsets = (
                        f.add(left_base, f.mul(axis.left_stride, k)),
                        f.add(right_base, f.mul(axis.right_stride, k)),
                    )
                    loop.carried = sweep(level + 1, loop.carried, *offsets, steps)
            return loop.carried

        return sweep(0, [constant(self.scalar, 0, self._register)] * (len(rows) * len(vectors)), 0, 0, 0)

    def store(self, sums: list[Reg], rows: Sequence[Reg], accumulate: Reg | None) -> None:
        """A row may be listed twice, so every load comes before the first store."""
        f, widths = self.f, self._widths()
        slots = [(pointer, vector) for pointer in rows for vector in range(len(widths))]
        if accumulate is not None:
            before = f.block
            with f.when(accumulate):
                opcode = "fadd" if sums[0].is_float else "add"
                added = [
                    f.binary(opcode, total, self._load(row, 0, vector)) for total, (row, vector) in zip(sums, slots)
                ]
                inside = f.block
            sums = [f.phi((old, before), (new, inside)) for old, new in zip(sums, added)]
        for total, (pointer, vector) in zip(sums, slots):
            f.store(f.resize(total, widths[vector]), pointer, vector * self.lanes)

    def store_some(
        self, sums: list[Reg], rows: Sequence[Reg], valid: Index, element_bytes: int, accumulate: Reg | None
    ) -> None:
        """Stores a tile of which only the first `valid` columns exist. A short one goes by way of the stack."""
        f = self.f
        is_short = f.compare("slt", i64(valid), self.columns)
        spare = f.stack(self.scalar, len(rows) * self.columns)
        stand_ins = [f.offset(spare, self.scalar, row * self.columns) for row in range(len(rows))]
        byte_count = f.mul(valid, element_bytes)
        if accumulate:
            with f.when(f.binary("and", is_short, accumulate)):
                for stand_in, row in zip(stand_ins, rows):
                    f.copy(stand_in, row, byte_count)
        self.store(sums, [f.select(is_short, stand_in, row) for stand_in, row in zip(stand_ins, rows)], accumulate)
        with f.when(is_short):
            for stand_in, row in zip(stand_ins, rows):
                f.copy(row, stand_in, byte_count)
