"""Emits the Philox generator."""

from __future__ import annotations

from minigraph_kernels import philox, sizes
from minigraph_kernels.cpu.context import CYCLE, WHOLE, Context, Effort, Share
from minigraph_kernels.cpu.llvm import Function, Reg, i64
from minigraph_kernels.descriptions import Philox

_WORD = 0xFFFFFFFF


def emit_philox(context: Context, kernel: Philox, task: Share) -> Effort:
    f = context.f
    # Each word sits in a 64-bit lane, where targets have a widening multiply. Two registers hide its latency.
    lanes = context.target.vector_bytes // 4
    effort = Effort(kernel.blocks * 12 * CYCLE, sizes.ceildiv(kernel.blocks, lanes))
    state, output = context.buffers
    key, low, high = (f.load(state, "i64", position) for position in range(3))
    blocks = context.size(kernel.blocks)
    spare = f.stack("i32", 4 * lanes)
    with f.loop(*(task if effort.may_fork else WHOLE).of(f, context.size(effort.units))) as loop:
        first = f.mul(loop.index, lanes)
        numbers = f.binary("add", f.splat(i64(first), lanes), f.lane_numbers("i64", lanes))
        counters = f.binary("add", f.binary("mul", numbers, kernel.stride), f.splat(low, lanes))
        words = [f.convert("trunc", word, "i32") for word in _encrypt(f, key, counters, f.splat(high, lanes))]
        pairs = [f.shuffle(words[i], range(2 * lanes), words[i + 1]) for i in (0, 2)]
        interleaved = f.shuffle(pairs[0], [i % 4 * lanes + i // 4 for i in range(4 * lanes)], pairs[1])
        destination = f.offset(output, "i32", f.mul(first, 4))
        remaining = i64(f.sub(blocks, first))
        is_short = f.compare("slt", remaining, lanes)
        f.store(interleaved, f.select(is_short, spare, destination))
        with f.when(is_short):
            f.copy(destination, spare, f.mul(remaining, 16))
    return effort


def _encrypt(f: Function, key: Reg, low: Reg, high: Reg) -> list[Reg]:
    """The upper halves of the lanes hold anything."""
    words = [low, f.binary("lshr", low, 32), high, f.binary("lshr", high, 32)]
    keys = [key, f.binary("lshr", key, 32)]
    for _ in range(philox.ROUNDS):
        first, second = (
            f.binary("mul", f.binary("and", word, _WORD), factor)
            for word, factor in zip(words[::2], philox.MULTIPLIERS)
        )
        mixed = [
            f.binary("xor", f.binary("xor", f.binary("lshr", product, 32), word), f.splat(part, low.lanes))
            for product, word, part in zip((second, first), words[1::2], keys)
        ]
        words = [mixed[0], second, mixed[1], first]
        keys = [f.binary("add", part, step) for part, step in zip(keys, philox.KEY_STEPS)]
    return words
