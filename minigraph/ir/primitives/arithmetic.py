"""Primitives that compute."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minigraph.ir import scalars
from minigraph.ir.core import Primitive, Type, expect
from minigraph.ir.scalars import Array
from minigraph.ir.sharding import Factors
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Size


@dataclass(frozen=True)
class Map(Primitive):
    """Applies a scalar function to operands of one shape."""

    name = "map"
    function: str

    def infer(self, *operands: Type) -> Type:
        expect(self.function in scalars.FUNCTIONS, f"there is no scalar function {self.function}")
        entry = scalars.FUNCTIONS[self.function]
        expect(len(operands) == entry.arity, f"{self.function} takes {entry.arity} operands")
        last = operands[-1]
        expected = [Type(Element.BOOL, last.shape), last, last] if self.function == "select" else [last] * entry.arity
        expect(list(operands) == expected, f"the operands of {self.function} must agree")
        expect(last.element in entry.elements, f"{self.function} is not defined for this element type")
        return Type(Element.BOOL, last.shape) if entry.is_predicate else last

    def factors(self, *operands: Type) -> Factors:
        return Factors.parallel([True] * operands[0].rank, len(operands))

    def evaluate(self, *operands: Array) -> Array:
        return scalars.apply(self.function, *operands)


@dataclass(frozen=True)
class Convert(Primitive):
    name = "convert"
    element: Element

    def infer(self, x: Type) -> Type:
        expect({x.element, self.element} <= scalars.ORDERED, "only numbers and bools convert")
        return Type(self.element, x.shape)

    def factors(self, x: Type) -> Factors:
        return Factors.parallel([True] * x.rank)

    def evaluate(self, x: Array) -> Array:
        return scalars.convert(x, self.element)


@dataclass(frozen=True)
class Bitcast(Primitive):
    """The same bits as another type of number of the same width."""

    name = "bitcast"
    element: Element

    def infer(self, x: Type) -> Type:
        expect({x.element, self.element} <= scalars.NUMBERS | {Element.C64}, "only numbers can be reinterpreted")
        expect(x.element.bytes == self.element.bytes, "the widths must agree")
        return Type(self.element, x.shape)

    def factors(self, x: Type) -> Factors:
        return Factors.parallel([True] * x.rank)

    def evaluate(self, x: Array) -> Array:
        return x.view(self.element.numpy)


def expect_combiner(function: str, element: Element) -> None:
    expect(function in scalars.COMBINERS, f"{function} cannot combine")
    expect(element in scalars.FUNCTIONS[function].elements, f"{function} is not defined for this element type")


@dataclass(frozen=True)
class Reduce(Primitive):
    """Combines the elements along `axes`, in any order, and drops those axes."""

    name = "reduce"
    function: str
    axes: tuple[int, ...]

    def infer(self, x: Type) -> Type:
        expect_combiner(self.function, x.element)
        expect(not x.element.is_narrow_float, "narrow floats accumulate as f32")
        expect(self.axes == tuple(axis for axis in range(x.rank) if axis in self.axes), "the axes must be in order")
        return x.with_shape([size for axis, size in enumerate(x.shape) if axis not in self.axes])

    def factors(self, x: Type) -> Factors:
        return Factors([range(x.rank)], [axis for axis in range(x.rank) if axis not in self.axes], self.function)

    def evaluate(self, x: Array) -> Array:
        return scalars.reduce(self.function, x, self.axes)


@dataclass(frozen=True)
class Scan(Primitive):
    """Element `i` along `axis` combines the operand's elements up to and including `i`, in order."""

    name = "scan"
    function: str
    axis: int

    def infer(self, x: Type) -> Type:
        expect_combiner(self.function, x.element)
        expect(not x.element.is_narrow_float, "narrow floats accumulate as f32")
        expect(0 <= self.axis < x.rank, "there is no such axis")
        return x

    def factors(self, x: Type) -> Factors:
        return Factors.parallel(axis != self.axis for axis in range(x.rank))

    def evaluate(self, x: Array) -> Array:
        return scalars.combiner(self.function).accumulate(x, self.axis, x.dtype)


@dataclass(frozen=True)
class Sort(Primitive):
    """The int64 positions that would put each row in ascending order. Ties keep their order, and NaNs come last."""

    name = "sort"

    def infer(self, x: Type) -> Type:
        expect(
            x.rank > 0 and x.element in scalars.NUMBERS and not x.element.is_narrow_float, "it needs rows of numbers"
        )
        return Type(Element.I64, x.shape)

    def factors(self, x: Type) -> Factors:
        return Factors.parallel(axis != x.rank - 1 for axis in range(x.rank))

    def evaluate(self, x: Array) -> Array:
        return np.argsort(x, axis=-1, kind="stable").astype(np.int64, copy=False)


CONTRACTIBLE = frozenset({Element.F32, Element.F64, Element.I32, Element.I64})


@dataclass(frozen=True)
class Contract(Primitive):
    """A product of two operands in einsum notation. Each letter is in at least two of the three terms, once in each."""

    name = "contract"
    equation: str

    @cached_property
    def terms(self) -> tuple[str, str, str]:
        match = re.fullmatch(r"([a-zA-Z]*),([a-zA-Z]*)->([a-zA-Z]*)", self.equation)
        expect(match is not None, "the equation must look like 'mk,kn->mn'")
        assert match
        return match[1], match[2], match[3]

    def infer(self, x: Type, y: Type) -> Type:
        left, right, result = self.terms
        expect(x.element == y.element and x.element in CONTRACTIBLE, "it needs f32, f64, i32 or i64 on both sides")
        expect((len(left), len(right)) == (x.rank, y.rank), "the equation must name each axis")
        letters = left + right + result
        is_plain = all(len(set(term)) == len(term) for term in self.terms) and all(
            letters.count(c) > 1 for c in letters
        )
        expect(is_plain, "each letter must be in two terms or more, once in each")
        extents: dict[str, Size] = {}
        for letter, size in zip(left + right, x.shape + y.shape):
            expect(extents.setdefault(letter, size) == size, f"the sizes of {letter} differ")
        return x.with_shape([extents[letter] for letter in result])

    def factors(self, x: Type, y: Type) -> Factors:
        *operands, result = ([*map(ord, term)] for term in self.terms)
        return Factors(operands, result, "add")

    def evaluate(self, x: Array, y: Array) -> Array:
        return np.asarray(np.einsum(self.equation, x, y, optimize=True), x.dtype)
