"""Emits a sort: by insertion where few positions are wanted, and otherwise a byte at a time."""

from __future__ import annotations

from minigraph_kernels.cpu import scalars
from minigraph_kernels.cpu.context import CYCLE, WHOLE, Context, Effort, Share
from minigraph_kernels.cpu.llvm import Function, Index, Reg, constant, i64
from minigraph_kernels.descriptions import Argsort
from minigraph_kernels.elements import Element

_ALWAYS_INSERTED, _MOST_INSERTED = 32, 128
_DIGITS = 256


def emit_argsort(context: Context, kernel: Argsort, task: Share) -> Effort:
    f, scalar = context.f, scalars.memory_type(kernel.element)
    context.return_if_empty([kernel.count])
    effort = Effort(kernel.rows * (3 * kernel.length + 40 * kernel.count) * CYCLE, kernel.rows)
    length, count = context.size(kernel.length), context.size(kernel.count)
    # Of random keys, about count * log(length / count) are inserted, each past half of the others.
    few = f.select(f.compare("sge", i64(length), f.mul(count, count)), i64(_MOST_INSERTED), _ALWAYS_INSERTED)
    with f.loop(*(task if effort.may_fork else WHOLE).of(f, context.size(kernel.rows))) as row:
        start = f.mul(row.index, length)
        keys = _Keys(f, kernel.element, f.offset(context.buffers[0], scalar, start), length)
        result, scratch = (f.offset(buffer, "i64", start) for buffer in context.buffers[1:])
        with f.when(f.compare("sle", i64(count), few)):
            _insert(keys, count, result)
        with f.when(f.compare("sgt", i64(count), few)):
            _sort_by_digits(keys, result, scratch)
    return effort


class _Keys:
    """One row, read as unsigned integers in the same order."""

    def __init__(self, f: Function, element: Element, pointer: Reg, length: Index) -> None:
        self.f, self.element, self.pointer, self.length = f, element, pointer, length
        self.bits = 8 * element.bytes

    def __getitem__(self, position: Index) -> Reg:
        f, sign = self.f, 1 << self.bits - 1
        key = f.load(self.pointer, scalars.memory_type(self.element), position)
        if not key.is_float:
            return f.binary("xor", key, sign if self.element.is_signed else 0)
        # Adding zero makes the two zeros one. Every NaN is the greatest key.
        raw = f.convert("bitcast", f.binary("fadd", key, 0.0), f"i{self.bits}")
        ordered = f.binary("xor", raw, f.binary("or", f.binary("ashr", raw, self.bits - 1), sign))
        return f.select(f.compare("uno", key, key), -1, ordered)

    def digit(self, key: Reg, number: Index) -> Reg:
        wide = key if self.bits == 64 else self.f.convert("zext", key, "i64")
        return self.f.binary("and", self.f.binary("lshr", wide, self.f.mul(number, 8)), _DIGITS - 1)


def _insert(keys: _Keys, count: Index, result: Reg) -> None:
    """Keeps the least keys so far in order, after a zero that stops the search. Most keys fail the first comparison."""
    f, scalar = keys.f, f"i{keys.bits}"
    least = f.stack(scalar, _MOST_INSERTED + 1)
    for place in (0, count):
        f.store(constant(scalar, 0), least, place)
    with f.loop(0, keys.length) as loop:
        key, is_filling = keys[loop.index], f.compare("slt", i64(loop.index), count)
        with f.when(f.binary("or", is_filling, f.compare("ult", key, f.load(least, scalar, count)))):
            last = i64(f.min(loop.index, f.add(count, -1)))
            with f.repeat(lambda place: f.compare("ult", key, f.load(least, scalar, place)), [last]) as places:
                before = i64(f.add(places[0], -1))
                f.store(f.load(least, scalar, places[0]), least, f.add(places[0], 1))
                f.store(f.load(result, "i64", before), result, places[0])
                places[0] = before
            f.store(key, least, f.add(places[0], 1))
            f.store(loop.index, result, places[0])


def _sort_by_digits(keys: _Keys, result: Reg, scratch: Reg) -> None:
    """From the lowest byte to the highest, skipping each byte that all the keys share."""
    f, length, width = keys.f, keys.length, keys.bits // 8
    tallies = f.stack("i64", width * _DIGITS)
    f.clear(tallies, 8 * width * _DIGITS)

    def bump(table: Reg, digit: Index) -> Reg:
        old = f.load(table, "i64", digit)
        f.store(f.add(old, 1), table, digit)
        return old

    with f.loop(0, length) as loop:
        key = keys[loop.index]
        f.store(loop.index, result, loop.index)
        for number in range(width):
            bump(tallies, f.add(keys.digit(key, number), number * _DIGITS))
    with f.loop(0, width, 1, [result, scratch]) as byte:
        (source, destination), table = byte.carried, f.offset(tallies, "i64", f.mul(byte.index, _DIGITS))
        differ = f.compare("ne", f.load(table, "i64", keys.digit(keys[0], byte.index)), length)
        with f.when(differ):
            with f.loop(0, _DIGITS, 1, [i64(0)]) as digit:
                tally = f.load(table, "i64", digit.index)
                f.store(digit.carried[0], table, digit.index)
                digit.carried = [i64(f.add(digit.carried[0], tally))]
            with f.loop(0, length) as loop:
                position = f.load(source, "i64", loop.index)
                f.store(position, destination, bump(table, keys.digit(keys[position], byte.index)))
        byte.carried = [f.select(differ, destination, source), f.select(differ, source, destination)]
    with f.when(f.compare("ne", byte.carried[0], result)):
        f.copy(result, scratch, f.mul(length, 8))
