"""Primitives that make values from their parameters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from minigraph.ir.core import Primitive, Type, expect
from minigraph.ir.scalars import Array
from minigraph.ir.sharding import Factors
from minigraph_kernels import philox
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Size


@dataclass(frozen=True, eq=False)
class Constant(Primitive):
    name = "constant"
    array: Array

    def infer(self) -> Type:
        return Type(Element.of(self.array.dtype), self.array.shape)

    def evaluate(self) -> Array:
        return self.array

    def _identity(self) -> tuple[Any, ...]:
        # Bits, not numbers: 0.0 and -0.0 differ, and a NaN equals itself.
        content = tuple(self.array.flat) if self.array.dtype == object else self.array.tobytes()
        return self.array.dtype, self.array.shape, content

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constant) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())


@dataclass(frozen=True)
class Iota(Primitive):
    """The int64 numbers from 0 up to `count`."""

    name = "iota"
    count: Size

    def infer(self) -> Type:
        return Type(Element.I64, (self.count,))

    def factors(self) -> Factors:
        return Factors([], [0])

    def evaluate(self) -> Array:
        return np.arange(cast(int, self.count), dtype=np.int64)


@dataclass(frozen=True)
class Dim(Primitive):
    """A size, as an int64 scalar."""

    name = "dim"
    size: Size

    def infer(self) -> Type:
        return Type(Element.I64)

    def evaluate(self) -> Array:
        return np.array(self.size, np.int64)


@dataclass(frozen=True)
class RandomBits(Primitive):
    """Philox-4x32-10. The operand holds the key and the low and high half of a counter.

    Row `i` of the result encrypts the counter with `i * stride` added to its low half.
    """

    name = "random_bits"
    blocks: Size
    stride: int

    def infer(self, state: Type) -> Type:
        expect(state == Type(Element.U64, (3,)), "the state must be u64[3]")
        return Type(Element.U32, (self.blocks, 4))

    def factors(self, state: Type) -> Factors:
        return Factors([[None]], [0, None])

    def evaluate(self, state: Array) -> Array:
        return philox.blocks(state, cast(int, self.blocks), self.stride)
