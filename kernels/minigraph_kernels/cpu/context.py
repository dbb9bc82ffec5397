"""What the emitters of all kernels share: the calling convention, and sizes as registers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from minigraph_kernels import sizes
from minigraph_kernels.cpu.llvm import Function, Index, Module, Reg, i64
from minigraph_kernels.cpu.target import Target
from minigraph_kernels.sizes import Atom, Size


def size_value(f: Function, size: Size, symbol: Callable[[str], Index]) -> Index:
    def atom_value(atom: Atom) -> Index:
        if isinstance(atom, str):
            return symbol(atom)
        left, right = size_value(f, atom.left, symbol), size_value(f, atom.right, symbol)
        if atom.function == "max":
            return f.max(left, right)
        if isinstance(right, int) and right > 0:
            # A shift that is all sign bits flips a negative number to one that rounds the right way, and back.
            sign = f.binary("ashr", i64(left), 63)
            return f.binary("xor", f.binary("udiv", f.binary("xor", i64(left), sign), right), sign)
        return _floor_divide(f, i64(left), i64(right))

    total: Index = 0
    for atoms, coefficient in sizes.terms(size):
        term: Index = coefficient
        for atom in atoms:
            term = f.mul(atom_value(atom), term)
        total = f.add(total, term)
    return total


def _floor_divide(f: Function, dividend: Reg, divisor: Reg) -> Reg:
    # Dividing by 0 or -1 can trap, and for both the answer is the product.
    is_special = f.compare("ule", f.binary("add", divisor, 1), 1)
    safe = f.select(is_special, 1, divisor)
    quotient, remainder = f.binary("sdiv", dividend, safe), f.binary("srem", dividend, safe)
    rounded_up = f.binary("and", f.compare("ne", remainder, 0), f.compare("slt", f.binary("xor", remainder, safe), 0))
    return f.select(
        is_special, f.binary("mul", dividend, divisor), f.binary("add", quotient, f.convert("sext", rounded_up, "i64"))
    )


@dataclass(frozen=True)
class Context:
    """A place in a kernel's function, with the buffers and symbols that are in scope there."""

    f: Function
    target: Target
    buffers: Sequence[Reg]
    symbols: dict[str, Index]

    def size(self, size: Size) -> Index:
        return size if isinstance(size, int) else size_value(self.f, size, self.symbols.__getitem__)

    def dot(self, coordinates: Sequence[Index], strides: Sequence[Size]) -> Index:
        return self.f.add(*(self.f.mul(index, self.size(stride)) for index, stride in zip(coordinates, strides)))

    def within(self, buffers: Sequence[Reg] | None = None, **symbols: Index) -> Context:
        """Adds symbols. Their names start with an underscore, which no symbol of a program does."""
        return Context(self.f, self.target, buffers or self.buffers, {**self.symbols, **symbols})

    def return_if_empty(self, shape: Sequence[Size]) -> None:
        for size in dict.fromkeys(shape):
            if not isinstance(size, int) or size == 0:
                self.f.ret_if(self.f.compare("sle", i64(self.size(size)), 0))


class Share(NamedTuple):
    """One of `count` nearly equal parts of some range."""

    number: Index
    among: Index

    def of(self, f: Function, units: Index) -> tuple[Index, Index]:
        if self == WHOLE:
            return 0, units
        start, stop = (f.divmod(f.mul(units, edge), self.among)[0] for edge in (self.number, f.add(self.number, 1)))
        return start, stop

    def on_grid(self, f: Function, units: Index) -> tuple[Share, Share]:
        """Shares of two ranges, the first of which has this many units. The second is cut only if those are too few."""
        groups = f.min(self.among, units)
        group = f.divmod(f.sub(f.mul(f.add(self.number, 1), groups), 1), self.among)[0]
        first, last = Share(group, groups).of(f, self.among)
        return Share(group, groups), Share(f.sub(self.number, first), f.sub(last, first))


WHOLE = Share(0, 1)

CYCLE = 1000
"""Work is counted in thousandths of a cycle, so that the estimate for a symbolic shape stays a plain polynomial."""

FORK_WORK = 4000 * CYCLE
"""Below about this much work, handing half of it to another core costs more than it saves."""


class Effort(NamedTuple):
    """About how much work a kernel is, and into how many tasks it can be cut at most."""

    work: Size
    units: Size
    grain: int = 100_000 * CYCLE
    """A thread's share is cut further, for others to steal, only while each task keeps this much work."""

    @property
    def may_fork(self) -> bool:
        return self.units != 1 and not (isinstance(self.work, int) and self.work < FORK_WORK)


def begin_kernel(module: Module, target: Target, buffer_count: int, symbols: Sequence[str]) -> tuple[Context, Share]:
    """Starts `void kernel(ptr args, i64 task, i64 tasks)`. `args` holds the buffers' addresses, then the symbols."""
    f = Function(module, "void", ["ptr", "i64", "i64"])
    args, task, tasks = f.parameters
    buffers = [f.load(args, "ptr", position) for position in range(buffer_count)]
    values: dict[str, Index] = {name: f.load(args, "i64", buffer_count + i) for i, name in enumerate(symbols)}
    return Context(f, target, buffers, values), Share(task, tasks)


def known_divisor(size: Size, limit: int) -> int:
    """The greatest power of two, up to `limit`, that divides `size` whatever its symbols are."""
    bits = limit
    for _, coefficient in sizes.terms(size):
        bits |= coefficient
    return bits & -bits
