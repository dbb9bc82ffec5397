"""Primitives that read or write chosen elements.

An index outside its axis is moved to the nearest end, so that no program touches foreign memory. An op that must
reject such an index puts a `check` first.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minigraph.ir.core import Primitive, Type, expect
from minigraph.ir.primitives.arithmetic import CONTRACTIBLE, expect_combiner
from minigraph.ir.primitives.views import Window, covers, expect_inside, part, static
from minigraph.ir.scalars import Array, combiner
from minigraph.ir.sharding import Factors
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Shape


def _selected(x: Type, indices: Sequence[Type]) -> Type:
    expect(0 < len(indices) <= x.rank, "it needs an index for at least one axis, and at most for all")
    expect(all(index == Type(Element.I64, indices[0].shape) for index in indices), "indices are i64, of one shape")
    return x.with_shape(indices[0].shape + x.shape[len(indices) :])


def _clamped(x: Array, indices: Sequence[Array]) -> tuple[Array, ...]:
    return tuple(np.clip(index, 0, size - 1).reshape(-1) for index, size in zip(indices, x.shape))


@dataclass(frozen=True)
class Gather(Primitive):
    """`x[i, j, ...]`, with an index operand for each of the leading axes."""

    name = "gather"

    def infer(self, x: Type, *indices: Type) -> Type:
        return _selected(x, indices)

    def factors(self, x: Type, *indices: Type) -> Factors:
        """Along an indexed axis, each device finds the rows that it holds, and zeros for the others."""
        rows, rest = [*range(x.rank, x.rank + indices[0].rank)], range(len(indices), x.rank)
        is_summable = x.element in CONTRACTIBLE
        indexed = [axis if is_summable else None for axis in range(len(indices))]
        return Factors([[*indexed, *rest], *[rows] * len(indices)], [*rows, *rest], "add")

    def evaluate(self, x: Array, *indices: Array) -> Array:
        return x[_clamped(x, indices)].reshape(indices[0].shape + x.shape[len(indices) :])


@dataclass(frozen=True)
class Scatter(Primitive):
    """A copy of `x` in which `x[i, j, ...]` is combined with the updates, or with `replace` set to them, in order."""

    name = "scatter"
    function: str

    def infer(self, x: Type, updates: Type, *indices: Type) -> Type:
        expect(updates == _selected(x, indices), "the updates must have the type that a gather would give")
        if self.function != "replace":
            expect_combiner(self.function, x.element)
        return x

    def factors(self, x: Type, updates: Type, *indices: Type) -> Factors:
        in_any_order = self.function != "replace" and not x.element.is_narrow_float
        rows = [x.rank + axis if in_any_order else None for axis in range(indices[0].rank)]
        terms = [range(x.rank), [*rows, *range(len(indices), x.rank)], *[rows] * len(indices)]
        return Factors(terms, range(x.rank), self.function)

    def evaluate(self, x: Array, updates: Array, *indices: Array) -> Array:
        result = x.copy()
        rows = updates.reshape(indices[0].size, *x.shape[len(indices) :])
        if self.function == "replace":
            result[_clamped(x, indices)] = rows
        else:
            combiner(self.function).at(result, _clamped(x, indices), rows)
        return result


@dataclass(frozen=True)
class UpdateSlice(Primitive):
    """A copy of the first operand with the second in place of a slice. No step is zero."""

    name = "update_slice"
    start: Shape
    step: Shape

    def infer(self, x: Type, update: Type) -> Type:
        expect(x.element == update.element, "the element types must agree")
        expect_inside(x.shape, self.start, update.shape, self.step)
        return x

    def factors(self, x: Type, update: Type) -> Factors:
        return Factors.parallel(covers(x.shape, self.start, update.shape, self.step), 2)

    def evaluate(self, x: Array, update: Array) -> Array:
        result = x.copy()
        if update.size:
            tail = part(result, (slice(start, None, step) for start, step in zip(self.start, self.step)))
            part(tail, map(slice, update.shape))[...] = update
        return result


@dataclass(frozen=True)
class OverlapAdd(Primitive):
    """The transpose of `window`: adds each element to the place, in zeros of `shape`, that the window took it from."""

    name = "overlap_add"
    shape: Shape
    axes: tuple[int, ...]
    stride: tuple[int, ...]
    dilation: tuple[int, ...]

    def window(self, windows: Type) -> Window:
        positions = tuple(windows.shape[axis] for axis in self.axes)
        return Window(self.axes, positions, windows.shape[len(self.shape) :], self.stride, self.dilation)

    def infer(self, windows: Type) -> Type:
        expect_combiner("add", windows.element)
        expect(windows.rank == len(self.shape) + len(self.axes), "the operand needs an extra axis for each sliding one")
        result = windows.with_shape(self.shape)
        expect(self.window(windows).infer(result) == windows, "the operand must be windows of the result")
        return result

    def factors(self, windows: Type) -> Factors:
        (whole,), sliding, _ = self.window(windows).factors(windows.with_shape(self.shape))
        return Factors([sliding], whole)

    def evaluate(self, windows: Array) -> Array:
        result = np.zeros(static(self.shape), windows.dtype)
        for tap in np.ndindex(windows.shape[result.ndim :]):
            where = [slice(None)] * result.ndim
            for axis, offset, stride, dilation in zip(self.axes, tap, self.stride, self.dilation):
                where[axis] = slice(offset * dilation, offset * dilation + windows.shape[axis] * stride, stride)
            result[tuple(where)] += windows[(..., *tap)]
        return result
