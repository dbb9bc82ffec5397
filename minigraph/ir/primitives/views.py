"""Primitives that move elements without computing. Most are index arithmetic, and cost nothing once fused."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from minigraph.ir.core import Primitive, Type, expect
from minigraph.ir.scalars import Array
from minigraph.ir.sharding import Factors
from minigraph_kernels import sizes
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Shape, Size


def static(shape: Sequence[Size]) -> tuple[int, ...]:
    """For `evaluate`, which sees no symbols."""
    return cast(tuple[int, ...], tuple(shape))


def part(x: Array, slices: Iterable[slice[Any, Any, Any]]) -> Array:
    """A view that stays an array even at rank 0."""
    index: tuple[Any, ...] = (*slices, ...)
    return np.asarray(x[index])


class Movement(NamedTuple):
    """Where a view starts in its operand, and which axis of the operand each of its axes walks, by what step."""

    start: Shape
    walks: Sequence[tuple[int, Size]]

    def apply(self, offset: Size, strides: Shape) -> tuple[Size, Shape]:
        """The offset and strides of the view, given those of its operand."""
        offset += sizes.total(start * stride for start, stride in zip(self.start, strides))
        return offset, tuple(strides[axis] * step for axis, step in self.walks)


@dataclass(frozen=True)
class View(Primitive):
    """A primitive whose every element is the operand's element at an affine function of its index."""

    def infer(self, x: Type) -> Type:
        raise NotImplementedError

    def movement(self, x: Type) -> Movement:
        raise NotImplementedError

    def evaluate(self, x: Array) -> Array:
        operand = Type(Element.of(x.dtype), x.shape)
        shape = static(self.infer(operand).shape)
        if 0 in shape:
            return np.empty(shape, x.dtype)
        start, walks = self.movement(operand)
        corner = part(x, (slice(first, None) for first in start))
        strides = static([x.strides[axis] * step for axis, step in walks])
        # `as_strided` rebuilds the dtype from a type code, which bfloat16 lacks.
        raw = corner if x.dtype == object else corner.view(f"V{x.itemsize}")
        view = np.lib.stride_tricks.as_strided(raw, shape, strides, writeable=False)
        return view if x.dtype == object else view.view(x.dtype)


@dataclass(frozen=True)
class Transpose(View):
    """Axis `i` of the result is axis `perm[i]` of the operand."""

    name = "transpose"
    perm: tuple[int, ...]

    def infer(self, x: Type) -> Type:
        expect(sorted(self.perm) == list(range(x.rank)), f"{list(self.perm)} is not a permutation of its axes")
        return x.with_shape([x.shape[axis] for axis in self.perm])

    def factors(self, x: Type) -> Factors:
        return Factors([range(x.rank)], self.perm)

    def movement(self, x: Type) -> Movement:
        return Movement((0,) * x.rank, [(axis, 1) for axis in self.perm])


@dataclass(frozen=True)
class Broadcast(View):
    """Repeats the axes of size 1. The rank stays."""

    name = "broadcast"
    shape: Shape

    def infer(self, x: Type) -> Type:
        fits = x.rank == len(self.shape) and all(old in (1, new) for old, new in zip(x.shape, self.shape))
        expect(fits, "only axes of size 1 can grow")
        return x.with_shape(self.shape)

    def factors(self, x: Type) -> Factors:
        return Factors([[None if size == 1 else axis for axis, size in enumerate(x.shape)]], range(x.rank))

    def movement(self, x: Type) -> Movement:
        return Movement((0,) * x.rank, [(axis, int(size != 1)) for axis, size in enumerate(x.shape)])


def expect_inside(bounds: Shape, start: Shape, shape: Shape, step: Shape) -> None:
    """Checks what is static. Symbolic extents are the business of a `require` that comes earlier."""
    expect(len(bounds) == len(start) == len(shape) == len(step), "it needs one entry for each axis")
    if 0 in shape:
        return
    for bound, first, count, stride in zip(bounds, start, shape, step):
        last = first + (count - 1) * stride
        if isinstance(count, int) and all(isinstance(size, int) for size in shape):
            margins = (count, first, last, bound - 1 - first, bound - 1 - last)
            expect(not any(isinstance(margin, int) and margin < 0 for margin in margins), "it is out of bounds")


def covers(bounds: Shape, start: Shape, shape: Shape, step: Shape) -> list[bool]:
    """For each axis, whether a slice takes all of it, in order."""
    return [each == (0, bound, 1) for bound, each in zip(bounds, zip(start, shape, step))]


@dataclass(frozen=True)
class Slice(View):
    """Takes `shape[i]` elements of axis `i`, from `start[i]`, in steps of `step[i]`, which may be 0 or negative."""

    name = "slice"
    start: Shape
    shape: Shape
    step: Shape

    def infer(self, x: Type) -> Type:
        expect_inside(x.shape, self.start, self.shape, self.step)
        return x.with_shape(self.shape)

    def factors(self, x: Type) -> Factors:
        return Factors.parallel(covers(x.shape, self.start, self.shape, self.step))

    def movement(self, x: Type) -> Movement:
        return Movement(self.start, list(enumerate(self.step)))


@dataclass(frozen=True)
class Window(View):
    """Slides a window along each of `axes`. Those axes count its positions, and its own axes come last."""

    name = "window"
    axes: tuple[int, ...]
    positions: Shape
    size: Shape
    stride: tuple[int, ...]
    dilation: tuple[int, ...]

    def infer(self, x: Type) -> Type:
        lengths = {len(self.axes), len(self.positions), len(self.size), len(self.stride), len(self.dilation)}
        expect(len(lengths) == 1 and set(self.axes) <= set(range(x.rank)), "it needs one entry for each sliding axis")
        shape = list(x.shape)
        for axis, count, size, stride, dilation in zip(
            self.axes, self.positions, self.size, self.stride, self.dilation
        ):
            margin = shape[axis] - 1 - (count - 1) * stride - (size - 1) * dilation
            expect(0 in (count, size) or not isinstance(margin, int) or margin >= 0, "it is out of bounds")
            shape[axis] = count
        return x.with_shape([*shape, *self.size])

    def factors(self, x: Type) -> Factors:
        term = [None if axis in self.axes else axis for axis in range(x.rank)]
        return Factors([term], term + [None] * len(self.axes))

    def movement(self, x: Type) -> Movement:
        stride = dict(zip(self.axes, self.stride))
        positions = [(axis, stride.get(axis, 1)) for axis in range(x.rank)]
        return Movement((0,) * x.rank, [*positions, *zip(self.axes, self.dilation)])


@dataclass(frozen=True)
class Reshape(Primitive):
    """The same elements in row-major order. Symbolic sizes that differ in form must have been required equal."""

    name = "reshape"
    shape: Shape

    def infer(self, x: Type) -> Type:
        difference = x.size - sizes.product(self.shape)
        expect(difference == 0 or not isinstance(difference, int), "the number of elements must stay")
        return x.with_shape(self.shape)

    def factors(self, x: Type) -> Factors:
        """Two axes that have equally many elements before them are cut at the same places."""
        old, new = (
            [None if size in (0, 1) else sizes.product(shape[:axis]) for axis, size in enumerate(shape)]
            for shape in (x.shape, self.shape)
        )
        shared: dict[Size | None, int] = {
            before: axis for axis, before in enumerate(old) if before not in (None, 0) and before in new
        }
        return Factors([[shared.get(before) for before in old]], [shared.get(before) for before in new])

    def evaluate(self, x: Array) -> Array:
        return x.reshape(static(self.shape))


@dataclass(frozen=True)
class Concat(Primitive):
    name = "concat"
    axis: int

    def infer(self, *pieces: Type) -> Type:
        expect(bool(pieces) and 0 <= self.axis < pieces[0].rank, "it needs an operand with that axis")
        before, after = pieces[0].shape[: self.axis], pieces[0].shape[self.axis + 1 :]
        for piece in pieces:
            fits = piece.rank == pieces[0].rank and piece == pieces[0].with_shape(
                [*before, piece.shape[self.axis], *after]
            )
            expect(fits, "the other axes and the element types must agree")
        return pieces[0].with_shape([*before, sizes.total(piece.shape[self.axis] for piece in pieces), *after])

    def factors(self, *pieces: Type) -> Factors:
        return Factors.parallel((axis != self.axis for axis in range(pieces[0].rank)), len(pieces))

    def evaluate(self, *pieces: Array) -> Array:
        return np.concatenate(pieces, self.axis)


@dataclass(frozen=True)
class Pad(Primitive):
    """Surrounds the first operand with copies of the second, a scalar."""

    name = "pad"
    low: Shape
    high: Shape

    def infer(self, x: Type, fill: Type) -> Type:
        expect(fill == x.with_shape(()), "the fill must be a scalar of the same element type")
        expect(len(self.low) == len(self.high) == x.rank, "it needs one entry for each axis")
        expect(not any(isinstance(width, int) and width < 0 for width in self.low + self.high), "a width is negative")
        return x.with_shape([low + size + high for low, size, high in zip(self.low, x.shape, self.high)])

    def factors(self, x: Type, fill: Type) -> Factors:
        term = Factors.parallel(low == high == 0 for low, high in zip(self.low, self.high)).result
        return Factors([term, []], term)

    def evaluate(self, x: Array, fill: Array) -> Array:
        result = np.empty([sum(parts) for parts in zip(static(self.low), x.shape, static(self.high))], x.dtype)
        result[...] = fill
        part(result, (slice(low, low + size) for low, size in zip(self.low, x.shape)))[...] = x
        return result
