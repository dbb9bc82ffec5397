"""Reads a contraction of two strided operands as a matrix product, or where that would be slower, as a reduction."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from minigraph.ir import Shape, Size, Value, sizes
from minigraph.passes.fuse import expressions as e
from minigraph_kernels.descriptions import Affine, Gemm, Matrix

_MOST_PARTS = 16
_MANY_ROWS, _SMALL_RIGHT = 16, 1 << 17
_LEAST_PRODUCTS_PER_PART = 150_000
_SMALL_PRODUCT, _PARTS_FOR_UNKNOWN_DEPTH = 4096, 4


class Factor(NamedTuple):
    buffer: Value
    at: Affine
    letters: str
    shape: Shape

    def stride(self, letter: str) -> Size:
        return self.at.strides[self.letters.index(letter)] if letter in self.letters else 0

    def extent(self, letter: str) -> Size:
        return self.shape[self.letters.index(letter)]

    @property
    def long_letters(self) -> list[str]:
        return [letter for letter, size in zip(self.letters, self.shape) if size != 1]


class _Axis(NamedTuple):
    size: Size
    left: Size
    right: Size
    product: Size


def _axes(left: Factor, right: Factor, result: str) -> dict[str, _Axis]:
    extents = dict(zip(left.letters + right.letters, left.shape + right.shape))
    product = dict(zip(result, sizes.row_major_strides([extents[letter] for letter in result])))
    letters = [*result, *(letter for letter in left.letters if letter not in result)]
    return {
        letter: _Axis(extents[letter], left.stride(letter), right.stride(letter), product.get(letter, 0))
        for letter in letters
        if extents[letter] != 1
    }


def _merged(axes: Sequence[_Axis]) -> list[_Axis]:
    merged: list[_Axis] = []
    for axis in axes:
        if merged and all(outer == inner * axis.size for outer, inner in zip(merged[-1][1:], axis[1:])):
            merged[-1] = axis._replace(size=merged[-1].size * axis.size)
        else:
            merged.append(axis)
    return merged


def _reach(stride: Size) -> int:
    return abs(sizes.estimate(stride))


def as_gemm(left: Factor, right: Factor, result: str) -> tuple[Gemm, list[Value]] | None:
    """The kernel and its two operands. Which factor is on the right is decided by the result's last axis."""
    axes = _axes(left, right, result)
    kept = [axis for letter, axis in axes.items() if letter in result]
    if kept and kept[-1].left != 0 and kept[-1].right == 0:
        return as_gemm(right, left, result)
    summed = [axis for letter, axis in axes.items() if letter not in result]
    depth = _merged(sorted(summed, key=lambda axis: (-_reach(axis.left), -_reach(axis.right))))
    if not kept or not depth or kept[-1].left != 0 or any(axis.size == 0 for axis in axes.values()):
        return None
    *others, column = _merged(kept)
    rows = _merged([axis for axis in others if axis.right == 0]) or [_Axis(1, 0, 0, 0)]
    batch = [axis for axis in others if axis.right != 0]
    row_count = sizes.estimate(sizes.product(axis.size for axis in rows))
    if row_count <= 2 and column.right != 1:
        return None  # Transposing the matrix would cost more than a few dot products with its rows.

    # Rows that one kernel wrote on some thread are best read there by the next, if every thread can keep the right.
    is_right_small = sizes.estimate(column.size * sizes.product(axis.size for axis in depth)) <= _SMALL_RIGHT
    shares_rows = depth[-1].left == 1 and row_count >= _MANY_ROWS and is_right_small

    def shape(group: Sequence[_Axis]) -> Shape:
        return tuple(axis.size for axis in group)

    gemm = Gemm(
        left.buffer.element,
        shape(batch),
        shape(rows),
        shape(depth),
        column.size,
        Matrix(0, Affine(left.at.offset, tuple(axis.left for axis in (*batch, *rows, *depth)))),
        Matrix(1, Affine(right.at.offset, tuple(axis.right for axis in (*batch, *depth, column)))),
        Matrix(2, Affine(0, tuple(axis.product for axis in (*batch, *rows, column)))),
        1 if batch or shares_rows else _parts(row_count, sizes.estimate(column.size), sizes.product(shape(depth))),
    )
    return gemm, [left.buffer, right.buffer]


def _parts(rows: int, columns: int, length: Size) -> int:
    """A deep, small product, such as a weight gradient, is shared out by depth: that is where its operands are long."""
    depth = sizes.estimate(length)
    # Adding up a few small parts costs next to nothing, even if the depth turns out to be short.
    if not isinstance(length, int) and rows * columns <= _SMALL_PRODUCT:
        depth = max(depth, _LEAST_PRODUCTS_PER_PART * _PARTS_FOR_UNKNOWN_DEPTH // max(rows * columns, 1) + 1)
    most = min(depth // (2 * max(rows, columns, 1)), rows * columns * depth // _LEAST_PRODUCTS_PER_PART, _MOST_PARTS)
    return sizes.power_of_two_up_to(most)


def as_reduction(left: Factor, right: Factor, result: str) -> tuple[e.Expression, Shape, list[int]]:
    """The products, their shape, and the axes to add them along."""
    extents = dict(zip(left.letters + right.letters, left.shape + right.shape))
    letters = [*result, *(letter for letter in left.letters if letter not in result and extents[letter] != 1)]
    factors = [e.load(each.buffer, Affine(each.at.offset, tuple(map(each.stride, letters)))) for each in (left, right)]
    return (
        e.apply("mul", *factors),
        tuple(extents[letter] for letter in letters),
        list(range(len(result), len(letters))),
    )
