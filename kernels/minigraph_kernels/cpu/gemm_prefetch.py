"""Asks for what a matrix product will pack next, a little in each round of its register tile.

Packing waits for memory and leaves the multipliers idle, whereas a tile leaves memory idle.
"""

from __future__ import annotations

from typing import NamedTuple

from minigraph_kernels.cpu.llvm import Function, Index, Reg, constant

_LINE = 64
_READ_INTO_SECOND_LEVEL = [constant("i32", hint) for hint in (0, 2, 1)]
_MOST_LINES_PER_ROUND = 8


class Prefetch(NamedTuple):
    """Runs of bytes that are `stride` bytes apart, spread over about `tiles` tiles, of which this is number `tile`."""

    start: Reg
    runs: int
    run_bytes: int
    stride: Index
    tile: Index
    tiles: int

    def emit(self, f: Function, number: Index, rounds: int) -> None:
        """The share of one of a tile's rounds. Any address will do, and the last lines may be asked for again."""
        run_lines = -(-self.run_bytes // _LINE)
        lines = min(-(-self.runs * run_lines // (self.tiles * rounds)), _MOST_LINES_PER_ROUND)
        across, down = min(lines, run_lines), -(-lines // run_lines)
        groups = -(-run_lines // across)
        last = -(-self.runs // down) * groups - 1
        run, group = f.divmod(f.min(f.add(f.mul(self.tile, rounds), number), last), groups)
        corner = f.add(f.mul(f.mul(run, down), self.stride), f.mul(group, across * _LINE))
        for row in range(down):
            for line in range(across):
                address = f.offset(self.start, "i8", f.add(corner, f.mul(self.stride, row), line * _LINE))
                f.call("void", "llvm.prefetch.p0", address, *_READ_INTO_SECOND_LEVEL)
