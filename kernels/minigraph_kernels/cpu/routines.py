"""The two kernels that are not loop nests: random bits and sorting."""

from __future__ import annotations

from minigraph_kernels import philox, sizes
from minigraph_kernels.cpu import scalars
from minigraph_kernels.cpu.context import CYCLE, WHOLE, Context, Effort, Share
from minigraph_kernels.cpu.llvm import Function, Index, Reg, constant, i64
from minigraph_kernels.descriptions import Argsort, Philox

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


def emit_argsort(context: Context, kernel: Argsort, task: Share) -> Effort:
    """A bottom-up merge sort of positions, which swaps the result and the scratch after each level."""
    f = context.f
    effort = Effort(kernel.rows * kernel.length * 80 * CYCLE, kernel.rows)
    length = context.size(kernel.length)
    levels = f.sub(64, f.call("i64", "llvm.ctlz.i64", f.max(f.add(length, -1), 0), constant("i1", 0)))
    ends_swapped = f.convert("trunc", i64(levels), "i1")
    with f.loop(*(task if effort.may_fork else WHOLE).of(f, context.size(kernel.rows))) as row:
        start = f.mul(row.index, length)
        keys = f.offset(context.buffers[0], scalars.memory_type(kernel.element), start)
        result, scratch = (f.offset(buffer, "i64", start) for buffer in context.buffers[1:])
        buffers = [f.select(ends_swapped, scratch, result), f.select(ends_swapped, result, scratch)]
        with f.loop(0, length) as position:
            f.store(position.index, buffers[0], position.index)
        with f.loop(0, levels, 1, buffers) as level:
            source, destination = level.carried
            width = f.binary("shl", i64(1), level.index)
            with f.loop(0, length, f.mul(width, 2)) as run:
                middle = f.min(f.add(run.index, width), length)
                _merge(
                    context, kernel, keys, source, destination, run.index, middle, f.min(f.add(middle, width), length)
                )
            level.carried = [destination, source]
    return effort


def _merge(
    context: Context,
    kernel: Argsort,
    keys: Reg,
    source: Reg,
    destination: Reg,
    start: Index,
    middle: Index,
    stop: Index,
) -> None:
    f, element = context.f, kernel.element
    with f.loop(start, stop, 1, [i64(start), i64(middle)]) as loop:
        left, right = loop.carried
        positions = [f.load(source, "i64", f.min(cursor, f.add(stop, -1))) for cursor in (left, right)]
        left_key, right_key = (f.load(keys, scalars.memory_type(element), position) for position in positions)
        if element.is_float:
            # A NaN is greater than any number, and equal to another NaN.
            right_is_less = f.binary(
                "and", f.compare("ult", right_key, left_key), f.compare("ord", right_key, right_key)
            )
        else:
            right_is_less = f.compare("slt" if element.is_signed else "ult", right_key, left_key)
        right_wins = f.binary("and", f.compare("slt", right, stop), right_is_less)
        takes_right = f.binary("or", f.compare("sge", left, middle), right_wins)
        f.store(f.select(takes_right, positions[1], positions[0]), destination, loop.index)
        step = f.convert("zext", takes_right, "i64")
        loop.carried = [f.binary("add", left, f.binary("xor", step, 1)), f.binary("add", right, step)]
