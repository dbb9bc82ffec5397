"""Kernels as data, free of any target.

A kernel works on flat buffers, numbered from 0: first its operands, then its results. All it knows of shapes is in the
strides with which it walks them.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from minigraph_kernels import sizes
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Shape, Size


@dataclass(frozen=True, slots=True)
class Affine:
    """A function of the index: `offset` plus each coordinate times its stride."""

    offset: Size
    strides: Shape

    @staticmethod
    def row_major(shape: Sequence[Size]) -> Affine:
        return Affine(0, sizes.row_major_strides(shape)).tidied(shape)

    def tidied(self, shape: Sequence[Size]) -> Affine:
        """With a stride of 0 on each axis of size 1, so that equal functions compare equal."""
        if 1 not in shape:
            return self
        return Affine(self.offset, tuple(0 if size == 1 else stride for size, stride in zip(shape, self.strides)))

    def reshaped(self, old: Sequence[Size], new: Sequence[Size]) -> Affine | None:
        """The same walk over an index space of another shape, if that is still affine."""
        runs: list[tuple[Size, Size]] = []
        for size, stride in zip(old, self.strides):
            if size != 1 and runs and runs[-1][1] == size * stride:
                runs[-1] = runs[-1][0] * size, stride
            elif size != 1:
                runs.append((size, stride))
        strides: list[Size] = []
        for size in reversed(new):
            if size == 1:
                strides.append(0)
                continue
            if not runs:
                return None
            length, stride = runs.pop()
            # A single run is a flat walk, whose length need not be known to divide.
            rest = sizes.exact_quotient(length, size) if runs else length
            if rest is None:
                return None
            strides.append(stride)
            if rest != 1 or not runs:
                runs.append((rest, stride * size))
        return Affine(self.offset, tuple(reversed(strides))) if len(runs) <= 1 else None


@dataclass(frozen=True, slots=True)
class Literal:
    """A number, held as its bits so that a NaN equals itself and the two zeros differ."""

    element: Element
    bits: bytes

    @staticmethod
    def of(array: npt.NDArray[Any]) -> Literal:
        return Literal(Element.of(array.dtype), array.tobytes())

    @property
    def array(self) -> npt.NDArray[Any]:
        return np.frombuffer(self.bits, self.element.numpy).reshape(())


@dataclass(frozen=True, slots=True)
class Position:
    """An int64 computed from the index."""

    at: Affine

    @property
    def element(self) -> Element:
        return Element.I64


@dataclass(frozen=True, slots=True)
class Load:
    """Reads a buffer at `at`, plus the int64 value of the instruction `shift` if there is one."""

    element: Element
    buffer: int
    at: Affine
    shift: int | None = None


@dataclass(frozen=True, slots=True)
class Apply:
    """A scalar function, `convert` or `bitcast` of earlier instructions. `element` is the result's."""

    function: str
    element: Element
    operands: tuple[int, ...]


Instruction: TypeAlias = Literal | Position | Load | Apply


@dataclass(frozen=True, slots=True)
class Store:
    """Writes the instruction `value`, addressed as a load is.

    In a loop with reduced axes, a store with `combine` writes the combination over those axes. In any other loop it
    combines with what the buffer holds.
    """

    buffer: int
    at: Affine
    value: int
    combine: str | None = None
    shift: int | None = None


@dataclass(frozen=True, slots=True)
class Loop:
    """Runs the instructions, then the stores, at each index of `shape`.

    Indices may run in any order and at once, except that those along the `ordered` axes run one by one, in row-major
    order. With several `parts`, each combining store writes that many partial results, one whole result apart, which
    are left to be combined. So how a sum is grouped depends on the description alone, and never on the threads.
    """

    shape: Shape
    instructions: tuple[Instruction, ...]
    stores: tuple[Store, ...]
    reduced: tuple[int, ...] = ()
    ordered: tuple[int, ...] = ()
    parts: int = 1

    @property
    def kept_size(self) -> Size:
        return sizes.product(size for axis, size in enumerate(self.shape) if axis not in self.reduced)

    def walks(self) -> Iterator[Affine]:
        yield from (each.at for each in self.instructions if isinstance(each, Load | Position))
        yield from (store.at for store in self.stores)

    def remapped(self, shape: Sequence[Size], change: Callable[[Affine], Affine]) -> Loop:
        """The same work over another index space. The caller renumbers the reduced and ordered axes."""
        instructions = tuple(
            dataclasses.replace(each, at=change(each.at)) if isinstance(each, Load | Position) else each
            for each in self.instructions
        )
        stores = tuple(dataclasses.replace(store, at=change(store.at)) for store in self.stores)
        return dataclasses.replace(self, shape=tuple(shape), instructions=instructions, stores=stores)

    def reads(self, buffer: int) -> set[tuple[Affine, int | None]]:
        return {(each.at, each.shift) for each in self.instructions if isinstance(each, Load) and each.buffer == buffer}

    def may_overwrite(self, operand: int, result: int) -> bool:
        reads = self.reads(operand)
        writes = [store for store in self.stores if store.buffer == result]
        if len(writes) != 1 or writes[0].combine or writes[0].shift is not None:
            return not reads
        return reads <= {(writes[0].at, None)}


@dataclass(frozen=True, slots=True)
class Matrix:
    buffer: int
    at: Affine


@dataclass(frozen=True, slots=True)
class Gemm:
    """`product[batch, rows, column]` sums `left[batch, rows, depth] * right[batch, depth, column]` over the depth.

    Each of batch, rows and depth may be several axes, which is how a convolution reads its windows in place. The
    product's columns are adjacent. `parts` splits the depth as it does a loop's reduced axes. The `epilogue`, a loop
    over all batches, all rows and the columns, runs on each block of the product as soon as that is complete.

    With `accumulates`, the product is added to what its buffer holds. With `is_packed`, the buffer of `right` is what a
    `Pack` made of that operand.
    """

    element: Element
    batch: Shape
    rows: Shape
    depth: Shape
    columns: Size
    left: Matrix
    right: Matrix
    product: Matrix
    parts: int = 1
    epilogue: Loop | None = None
    accumulates: bool = False
    is_packed: bool = False

    @property
    def product_size(self) -> Size:
        return sizes.product((*self.batch, *self.rows, self.columns))

    def may_overwrite(self, operand: int, result: int) -> bool:
        if operand in (self.left.buffer, self.right.buffer):
            return False
        if result == self.product.buffer:
            return self.accumulates and not (self.epilogue and self.epilogue.reads(operand))
        return self.epilogue is not None and self.epilogue.may_overwrite(operand, result)


_WIDEST_PANEL = 128


@dataclass(frozen=True, slots=True)
class Pack:
    """Copies a product's right operand from buffer 0 to buffer 1, in whatever order suits the target.

    That is work which the product would otherwise do itself, every time that a loop repeats it.
    """

    element: Element
    rows: int
    """About how many the product has."""
    depth: Shape
    columns: Size
    offset: Size
    strides: Shape

    @staticmethod
    def of(gemm: Gemm) -> Pack:
        """For a product without batches."""
        rows, at = sizes.estimate(sizes.product(gemm.rows)), gemm.right.at
        return Pack(gemm.element, rows, gemm.depth, gemm.columns, at.offset, at.strides)

    @property
    def gemm(self) -> Gemm:
        """A product that reads the operand as the real one does."""
        unused = Matrix(0, Affine(0, (0,) * (len(self.depth) + 1)))
        right = Matrix(0, Affine(self.offset, self.strides))
        return Gemm(self.element, (), (self.rows,), self.depth, self.columns, unused, right, unused)

    @property
    def size(self) -> Size:
        return sizes.product(self.depth) * (self.columns + _WIDEST_PANEL)


@dataclass(frozen=True, slots=True)
class Philox:
    """Fills buffer 1 with `blocks` blocks of four random words, from the key and counter in buffer 0."""

    blocks: Size
    stride: int


@dataclass(frozen=True, slots=True)
class Argsort:
    """Fills buffer 1 with the stable ascending order of each row of buffer 0. Buffer 2 is scratch, as large.

    Only the first `count` positions of each row are sure to be filled.
    """

    element: Element
    rows: Size
    length: Size
    count: Size


@dataclass(frozen=True, slots=True)
class Together:
    """Runs a kernel on `count` sets of buffers at once. The operands of all the sets come before all their results."""

    count: int
    operands: int
    results: int
    kernel: Kernel

    def buffers(self, copy: int) -> list[int]:
        """Those of one set, in the kernel's order."""
        operands, results = copy * self.operands, self.count * self.operands + copy * self.results
        return [*range(operands, operands + self.operands), *range(results, results + self.results)]

    def may_overwrite(self, operand: int, result: int) -> bool:
        own = self.buffers(operand // self.operands)
        return result in own and may_overwrite(self.kernel, own.index(operand), own.index(result))


Kernel: TypeAlias = Together | Loop | Gemm | Pack | Philox | Argsort


def arithmetic(kernel: Kernel) -> Size:
    """How many floating-point operations it does, counting each function as one."""
    if isinstance(kernel, Together):
        return kernel.count * arithmetic(kernel.kernel)
    if isinstance(kernel, Gemm):
        return 2 * kernel.product_size * sizes.product(kernel.depth)
    if not isinstance(kernel, Loop):
        return 0
    applied = sum(isinstance(each, Apply) and each.element.is_float for each in kernel.instructions)
    combined = sum(bool(store.combine) and kernel.instructions[store.value].element.is_float for store in kernel.stores)
    return sizes.product(kernel.shape) * (applied + combined)


def may_overwrite(kernel: Kernel, operand: int, result: int) -> bool:
    """Whether two buffers of one element size may be the same memory: each element is read before it is written."""
    return isinstance(kernel, Together | Loop | Gemm) and kernel.may_overwrite(operand, result)
