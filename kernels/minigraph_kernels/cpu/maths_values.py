"""Lets the maths functions be written as formulas."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from minigraph_kernels.cpu.llvm import Function, Reg, like
from minigraph_kernels.cpu.target import Target

T = TypeVar("T")


@dataclass(frozen=True)
class Value:
    """Floats, integers or bools in a register. Each operator emits one instruction; comparisons with NaN are false."""

    f: Function
    target: Target
    reg: Reg

    def wrap(self, reg: Reg) -> Value:
        return Value(self.f, self.target, reg)

    def _operand(self, other: Value | float) -> Reg:
        return other.reg if isinstance(other, Value) else like(self.reg, other)

    def constant(self, number: float) -> Value:
        return self.wrap(like(self.reg, number))

    def _binary(self, opcode: str, other: Value | float) -> Value:
        prefix = "f" if self.reg.is_float else ""
        return self.wrap(self.f.binary(prefix + opcode, self.reg, self._operand(other)))

    def __add__(self, other: Value | float) -> Value:
        return self._binary("add", other)

    def __sub__(self, other: Value | float) -> Value:
        return self._binary("sub", other)

    def __rsub__(self, other: float) -> Value:
        return self.constant(other) - self

    def __mul__(self, other: Value | float) -> Value:
        return self._binary("mul", other)

    def __truediv__(self, other: Value | float) -> Value:
        return self._binary("div", other)

    def __rtruediv__(self, other: float) -> Value:
        return self.constant(other) / self

    def __and__(self, other: Value | int) -> Value:
        return self._binary("and", other)

    def __or__(self, other: Value | int) -> Value:
        return self._binary("or", other)

    def __xor__(self, other: Value | int) -> Value:
        return self._binary("xor", other)

    def __lshift__(self, distance: int) -> Value:
        return self._binary("shl", distance)

    def __rshift__(self, distance: int) -> Value:
        """Shifts zeros in."""
        return self._binary("lshr", distance)

    def __neg__(self) -> Value:
        return self.wrap(self.f.emit(self.reg.scalar, self.reg.lanes, f"fneg {self.reg}"))

    def __abs__(self) -> Value:
        return self.intrinsic("fabs")

    def compare(self, predicate: str, other: Value | float) -> Value:
        return self.wrap(self.f.compare(predicate, self.reg, self._operand(other)))

    def __lt__(self, other: Value | float) -> Value:
        return self.compare("olt" if self.reg.is_float else "slt", other)

    def __gt__(self, other: Value | float) -> Value:
        return self.compare("ogt" if self.reg.is_float else "sgt", other)

    def equals(self, other: Value | float) -> Value:
        return self.compare("oeq" if self.reg.is_float else "eq", other)

    def is_nan(self) -> Value:
        return self.compare("uno", self)

    def choose(self, chosen: Value | float, otherwise: Value | float) -> Value:
        arms = (arm.reg if isinstance(arm, Value) else arm for arm in (chosen, otherwise))
        return self.wrap(self.f.select(self.reg, *arms))

    def intrinsic(self, name: str, *rest: Value | float) -> Value:
        return self.wrap(self.f.intrinsic(name, self.reg, *map(self._operand, rest)))

    def convert(self, opcode: str, scalar: str) -> Value:
        return self.wrap(self.f.convert(opcode, self.reg, scalar))

    def by_width(self, for_32_bits: T, for_64_bits: T) -> T:
        return for_32_bits if self.reg.scalar in ("float", "i32") else for_64_bits

    def bits(self) -> Value:
        return self.convert("bitcast", self.by_width("i32", "i64"))

    def as_float(self) -> Value:
        return self.convert("bitcast", self.by_width("float", "double"))

    def at_least(self, bound: Value | float) -> Value:
        """NaN stays NaN, and a bound of NaN is ignored. This is one instruction on x86."""
        return (self < bound).choose(bound, self)

    def at_most(self, bound: Value | float) -> Value:
        return (self > bound).choose(bound, self)

    def mul_add(self, factor: Value | float, term: Value | float) -> Value:
        # `llvm.fmuladd` would leave the choice to LLVM, which could make it differently for each lane count.
        return self.intrinsic("fma", factor, term) if self.target.has_fma else self * factor + term

    def polynomial(self, coefficients: Sequence[float]) -> Value:
        """The highest power comes first."""
        result = self.constant(coefficients[0])
        for coefficient in coefficients[1:]:
            result = result.mul_add(self, coefficient)
        return result

    def odd_polynomial(self, square: Value, coefficients: Sequence[float]) -> Value:
        """`x + x^3 * p(x^2)`, where `square` is `x^2`."""
        return (self * square).mul_add(square.polynomial(coefficients), self)

    def reduce_or(self) -> Value:
        """The scalar that has each bit that any lane has."""
        if self.reg.lanes == 1:
            return self
        return self.wrap(self.f.call(self.reg.scalar, f"llvm.vector.reduce.or.{self.reg.suffix}", self.reg))


def call_libm(name: str, *operands: Value) -> Value:
    """Calls the C library once for each lane, in a loop, so that the code does not grow with the lanes."""
    first = operands[0]
    f, scalar, lanes = first.f, first.reg.scalar, first.reg.lanes
    symbol = name + first.by_width("f", "")
    if lanes == 1:
        return first.wrap(f.call_external(scalar, symbol, *(operand.reg for operand in operands)))
    slots = [f.stack(scalar, lanes) for _ in operands]
    for operand, slot in zip(operands, slots):
        f.store(operand.reg, slot)
    with f.loop(0, lanes) as lane:
        result = f.call_external(scalar, symbol, *(f.load(slot, scalar, lane.index) for slot in slots))
        f.store(result, slots[0], lane.index)
    return first.wrap(f.load(slots[0], scalar, lanes=lanes))


def patch(usual: Value, is_unusual: Value, unusual: Callable[[], Value]) -> Value:
    """Replaces some lanes, by code that runs only if there are any. No lane's result depends on its neighbours."""
    f = usual.f
    any_is_unusual, usual_block = is_unusual.reduce_or(), f.block
    with f.when(any_is_unusual.reg):
        patched = is_unusual.choose(unusual(), usual)
        patched_block = f.block
    return usual.wrap(f.phi((usual.reg, usual_block), (patched.reg, patched_block)))


def patch_with_libm(usual: Value, is_unusual: Value, name: str, *operands: Value) -> Value:
    return patch(usual, is_unusual, lambda: call_libm(name, *operands))
