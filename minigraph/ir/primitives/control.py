"""Primitives that steer a step: branches, loops, checks, sizes that depend on data, and calls back into Python."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from minigraph.ir.core import Block, Primitive, Type, expect
from minigraph_kernels import sizes
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Shape, Size

_FLAG = Type(Element.BOOL)


@dataclass(frozen=True)
class Check(Primitive):
    """Ends the step unless the first operand is true. The others, int64 scalars, fill the message's `{}`.

    `error` names a class of `minigraph.errors`.
    """

    name = "check"
    has_effect = True
    error: str
    message: str

    def infer(self, ok: Type, *details: Type) -> Sequence[Type]:
        expect(
            ok == _FLAG and all(detail == Type(Element.I64) for detail in details), "it takes a bool and i64 scalars"
        )
        return ()


@dataclass(frozen=True)
class Require(Primitive):
    """Ends the step if `margin` is negative. Later nodes may rely on it to stay in bounds."""

    name = "require"
    has_effect = True
    margin: Size
    error: str
    message: str
    details: Shape

    def infer(self) -> Sequence[Type]:
        return ()


@dataclass(frozen=True)
class DefineSize(Primitive):
    """Gives a symbol the value of an int64 scalar, clamped between 0 and `sizes.LIMIT`."""

    name = "define_size"
    symbol: str

    @property
    def defines(self) -> tuple[str, ...]:
        return (self.symbol,)

    def infer(self, x: Type) -> Sequence[Type]:
        expect(x == Type(Element.I64), "it takes an i64 scalar")
        return ()


@dataclass(frozen=True)
class _Joining(Primitive):
    """A primitive whose results may have sizes that only running it reveals. `symbols` are those sizes."""

    types: tuple[Type, ...]
    symbols: tuple[str, ...]

    @property
    def defines(self) -> tuple[str, ...]:
        return self.symbols

    @cached_property
    def sources(self) -> dict[str, tuple[int, int]]:
        """For each symbol, a result and an axis of which it is the size."""
        found = {
            sizes.symbol_name(size): (position, axis)
            for position, type in enumerate(self.types)
            for axis, size in enumerate(type.shape)
        }
        expect(all(name in found for name in self.symbols), "each symbol must be the size of an axis of a result")
        return {name: found[name] for name in self.symbols}

    def bindings(self, shapes: Sequence[Sequence[Size]]) -> dict[str, Size]:
        """The value of each symbol when the results have these shapes."""
        return {name: shapes[position][axis] for name, (position, axis) in self.sources.items()}

    def expect_results(self, actual: Sequence[Type], what: str) -> None:
        expect([type.rank for type in actual] == [type.rank for type in self.types], f"{what} must match the results")
        values = self.bindings([type.shape for type in actual])
        bound = [type.with_shape([sizes.substitute(size, values) for size in type.shape]) for type in self.types]
        expect(bound == list(actual), f"{what} must match the results")


@dataclass(frozen=True)
class If(_Joining):
    """Runs its first region if the operand is true, and otherwise its second."""

    name = "if"

    def infer(self, condition: Type) -> Sequence[Type]:
        expect(condition == _FLAG, "the condition must be a bool scalar")
        return self.types

    def check_regions(self, regions: Sequence[Block], *operands: Type) -> None:
        expect(len(regions) == 2 and not any(region.parameters for region in regions), "it takes two plain regions")
        for region in regions:
            self.expect_results([value.type for value in region.results], "each branch")


@dataclass(frozen=True)
class While(_Joining):
    """Repeats its region while a flag is true.

    The operands are the first flag and the first carried values. The region takes the carried values, and gives the
    next flag and the next values. Its symbols follow the carried values' shapes, and keep their last values after it.
    """

    name = "while"

    def infer(self, condition: Type, *initial: Type) -> Sequence[Type]:
        expect(condition == _FLAG, "the condition must be a bool scalar")
        self.expect_results(initial, "the initial values")
        return self.types

    def check_regions(self, regions: Sequence[Block], *operands: Type) -> None:
        expect(len(regions) == 1, "it takes one region")
        (body,) = regions
        expect(tuple(value.type for value in body.parameters) == self.types, "its parameters must match the results")
        expect(bool(body.results) and body.results[0].type == _FLAG, "the body must give the next condition first")
        self.expect_results([value.type for value in body.results[1:]], "the next values")


@dataclass(frozen=True)
class HostCall(_Joining):
    """Calls the Python function that the session knows as `target`, with an array for each operand."""

    name = "host_call"
    has_effect = True
    target: str

    def infer(self, *operands: Type) -> Sequence[Type]:
        self.expect_results(self.types, "its types")
        return self.types
