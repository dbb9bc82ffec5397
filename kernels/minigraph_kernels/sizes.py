"""Sizes: integers, or small integer polynomials over symbols that have a value only when a step runs.

Every symbol stands for a number that is not negative. A polynomial is kept in one canonical form, and one without
symbols is a plain `int`, so `==` means "equal whatever the symbols are".
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")

LIMIT = 1 << 48
"""No tensor has this many elements. Sizes that come from data stop here, so that their sums cannot overflow."""


@dataclass(frozen=True, slots=True)
class Call:
    """What a polynomial cannot say: `floordiv` (0 for a divisor of 0) or `max` of two sizes."""

    function: str
    left: Size
    right: Size

    def __str__(self) -> str:
        return f"{self.function}({self.left}, {self.right})"


Atom: TypeAlias = str | Call
Monomial: TypeAlias = tuple[Atom, ...]


@dataclass(frozen=True, slots=True)
class Polynomial:
    terms: tuple[tuple[Monomial, int], ...]

    def __add__(self, other: Size) -> Size:
        if not isinstance(other, int | Polynomial):
            return NotImplemented
        return _collect([*self.terms, *terms(other)])

    def __mul__(self, other: Size) -> Size:
        if not isinstance(other, int | Polynomial):
            return NotImplemented
        return _collect((tuple(sorted(a + b, key=str)), p * q) for a, p in self.terms for b, q in terms(other))

    def __radd__(self, other: int) -> Size:
        return self + other

    def __rmul__(self, other: int) -> Size:
        return self * other

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Size) -> Size:
        return self + -other if isinstance(other, int | Polynomial) else NotImplemented

    def __rsub__(self, other: int) -> Size:
        return -self + other

    def __floordiv__(self, other: Size) -> Size:
        return floordiv(self, other)

    def __rfloordiv__(self, other: int) -> Size:
        return floordiv(other, self)

    def __mod__(self, other: Size) -> Size:
        return self - floordiv(self, other) * other

    def __rmod__(self, other: int) -> Size:
        return other - floordiv(other, self) * self

    def __bool__(self) -> bool:
        raise TypeError(f"The size {self} is not known until the step runs, so it has no truth value.")

    def __str__(self) -> str:
        text = ""
        for monomial, coefficient in self.terms:
            scale = [str(abs(coefficient))] if abs(coefficient) != 1 or not monomial else []
            text += (" - " if coefficient < 0 else " + ") + "*".join([*scale, *map(str, monomial)])
        return text[3:] if text[1] == "+" else "-" + text[3:]

    __repr__ = __str__


Size: TypeAlias = int | Polynomial
Shape: TypeAlias = tuple[Size, ...]


def terms(size: Size) -> tuple[tuple[Monomial, int], ...]:
    if isinstance(size, Polynomial):
        return size.terms
    return (((), size),) if size else ()


def _collect(parts: Iterable[tuple[Monomial, int]]) -> Size:
    totals: dict[Monomial, int] = {}
    for monomial, coefficient in parts:
        totals[monomial] = totals.get(monomial, 0) + coefficient
    kept = [term for term in totals.items() if term[1]]
    if not any(monomial for monomial, _ in kept):
        return totals.get((), 0)
    return Polynomial(tuple(sorted(kept, key=lambda term: (-len(term[0]), [str(atom) for atom in term[0]]))))


def symbol(atom: Atom) -> Polynomial:
    return Polynomial((((atom,), 1),))


def symbol_name(size: Size) -> str | None:
    """The symbol that `size` is, if it is just one."""
    if isinstance(size, int) or len(size.terms) > 1:
        return None
    atoms, coefficient = size.terms[0]
    return atoms[0] if len(atoms) == coefficient == 1 and isinstance(atoms[0], str) else None


def product(sizes: Iterable[Size]) -> Size:
    result: Size = 1
    for size in sizes:
        result = result * size
    return result


def total(sizes: Iterable[Size]) -> Size:
    result: Size = 0
    for size in sizes:
        result = result + size
    return result


def row_major_strides(shape: Sequence[Size]) -> Shape:
    strides: list[Size] = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * shape[axis]
    return tuple(strides)


def is_nonnegative(size: Size) -> bool:
    """True only where it holds for every value of the symbols."""
    if isinstance(size, int):
        return size >= 0
    if all(coefficient > 0 and all(map(_is_nonnegative_atom, atoms)) for atoms, coefficient in size.terms):
        return True
    # A maximum is one of its two sides, and at least each of them.
    for atoms, coefficient in size.terms:
        match atoms:
            case [Call("max", left, right) as atom]:
                rest = size - symbol(atom) * coefficient
                sides = (is_nonnegative(rest + side * coefficient) for side in (left, right))
                return any(sides) if coefficient > 0 else all(sides)
    return False


def _is_nonnegative_atom(atom: Atom) -> bool:
    if isinstance(atom, str):
        return True
    sides = map(is_nonnegative, (atom.left, atom.right))
    return any(sides) if atom.function == "max" else all(sides)


def exact_quotient(dividend: Size, divisor: Size) -> Size | None:
    """The polynomial that gives `dividend` when multiplied by `divisor`, if long division finds one."""
    if divisor == 0:
        return None
    (lead_atoms, lead), *_ = terms(divisor)
    quotient: Size = 0
    while dividend != 0:
        atoms, coefficient = terms(dividend)[0]
        left_over = list(atoms)
        for atom in lead_atoms:
            if atom not in left_over:
                return None
            left_over.remove(atom)
        if coefficient % lead:
            return None
        step = _collect([(tuple(left_over), coefficient // lead)])
        quotient, dividend = quotient + step, dividend - step * divisor
    return quotient


def floordiv(dividend: Size, divisor: Size) -> Size:
    if divisor == 0:
        return 0
    if isinstance(dividend, int) and isinstance(divisor, int):
        return dividend // divisor
    if (quotient := exact_quotient(dividend, divisor)) is not None:
        return quotient
    if isinstance(divisor, Polynomial):
        return symbol(Call("floordiv", dividend, divisor))
    if divisor < 0:
        return floordiv(-dividend, -divisor)
    # Whole multiples of the divisor leave the call, so that sizes which differ by a constant share one atom.
    whole = _collect((atoms, c // divisor) for atoms, c in terms(dividend) if not atoms or c % divisor == 0)
    rest = dividend - whole * divisor
    if isinstance(rest, int):
        return whole
    common = math.gcd(divisor, *(coefficient for _, coefficient in rest.terms))
    rest = _collect((atoms, coefficient // common) for atoms, coefficient in rest.terms)
    return whole + symbol(Call("floordiv", rest, divisor // common))


def ceildiv(dividend: Size, divisor: Size) -> Size:
    """For a positive divisor."""
    return floordiv(dividend + divisor - 1, divisor)


def maximum(left: Size, right: Size) -> Size:
    if is_nonnegative(left - right):
        return left
    if is_nonnegative(right - left):
        return right
    return symbol(Call("max", *sorted((left, right), key=str, reverse=True)))


def minimum(left: Size, right: Size) -> Size:
    return left + right - maximum(left, right)


FUNCTIONS: dict[str, Callable[[Size, Size], Size]] = {"floordiv": floordiv, "max": maximum, "min": minimum}


def symbols_in(sizes: Iterable[Size]) -> list[str]:
    """The names of the symbols, each once, in order of appearance."""
    names: dict[str, None] = {}
    for size in sizes:
        if isinstance(size, Polynomial):
            for atoms, _ in size.terms:
                for atom in atoms:
                    names.update(
                        dict.fromkeys([atom] if isinstance(atom, str) else symbols_in((atom.left, atom.right)))
                    )
    return list(names)


def substitute(size: Size, values: Mapping[str, Size]) -> Size:
    if isinstance(size, int):
        return size

    def value(atom: Atom) -> Size:
        if isinstance(atom, str):
            return values[atom] if atom in values else symbol(atom)
        return FUNCTIONS[atom.function](substitute(atom.left, values), substitute(atom.right, values))

    return total(product(map(value, atoms)) * coefficient for atoms, coefficient in size.terms)


def evaluate(size: Size, values: Mapping[str, int]) -> int:
    return size if isinstance(size, int) else _evaluate(size, values.__getitem__)


def _evaluate(size: Size, value_of: Callable[[str], int]) -> int:
    result: Any = 0
    for atoms, term in terms(size):
        for atom in atoms:
            if isinstance(atom, str):
                term *= value_of(atom)
            else:
                term *= FUNCTIONS[atom.function](_evaluate(atom.left, value_of), _evaluate(atom.right, value_of))  # type: ignore[assignment]
        result += term
    return int(result)


# Choices that affect only speed take a symbol to be about this large. They never look at its actual value, so one
# program always gives the same code.
_TYPICAL = 128


def estimate(size: Size) -> int:
    return size if isinstance(size, int) else _evaluate(size, lambda _: _TYPICAL)


def power_of_two_up_to(limit: int) -> int:
    """The greatest that is no more than `limit`, or else 1."""
    return 1 << max(limit, 1).bit_length() - 1


def map_sizes(data: T, function: Callable[[Polynomial], Size]) -> T:
    """Replaces each symbolic size in nested tuples and dataclasses."""
    result: Any = data
    if isinstance(data, Polynomial):
        result = function(data)
    elif type(result) is tuple:
        result = tuple(map_sizes(item, function) for item in result)
    elif dataclasses.is_dataclass(data) and not isinstance(data, type):
        result = type(data)(*(map_sizes(getattr(data, field.name), function) for field in dataclasses.fields(data)))
    return result  # type: ignore[no-any-return]


def symbols_of(data: object) -> list[str]:
    """The symbols in nested tuples and dataclasses, each once, in order of appearance."""
    found: list[Size] = []
    pending = [data]
    while pending:
        item = pending.pop()
        if isinstance(item, Polynomial):
            found.append(item)
        elif type(item) is tuple:
            pending.extend(reversed(item))
        elif hasattr(item, "__dataclass_fields__"):
            pending.extend(getattr(item, name) for name in reversed(item.__match_args__))  # type: ignore[attr-defined]
    return symbols_in(found)
