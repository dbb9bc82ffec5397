"""What an index means: from Python's syntax to the inputs of `StridedSlice`, and from those to a region."""

from __future__ import annotations

import numbers
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.dimension import Dimension
from minigraph.framework.scopes import name_scope
from minigraph.framework.tensor import Operand, Tensor
from minigraph.ir import Shape, Size, Value, prim, sizes
from minigraph.ops import maths
from minigraph.ops.arrays.common import is_negative
from minigraph.ops.core import INDEX

MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


class StridedIndex(NamedTuple):
    """The inputs of a strided op, and its attributes by name, and the name for it."""

    begin: Tensor
    end: Tensor
    strides: Tensor
    masks: dict[str, int]
    scope: str


def _scalar_index(index: Any) -> int | Tensor:
    if isinstance(index, numbers.Integral | Dimension):
        return int(index)
    if isinstance(index, np.ndarray) and index.ndim == 0 and index.dtype.kind in "iu":
        return int(index)
    if isinstance(index, Operand):
        tensor = convert(index)
        if tensor.dtype.base_dtype in INDEX and not tensor.shape.rank:
            return tensor
    raise TypeError(
        "Only integers, slices (`:`), ellipsis (`...`), tf.newaxis (`None`) and scalar tf.int32/tf.int64 tensors "
        f"are valid indices, got {index!r}"
    )


def _needs_int64(index: int | Tensor) -> bool:
    return index.dtype.base_dtype is dtypes.int64 if isinstance(index, Tensor) else not -(2**31) <= index < 2**31


def _bound(index: Any, default: int) -> int | Tensor:
    bound = default if index is None else _scalar_index(index)
    return bound if isinstance(bound, Tensor) else max(-sys.maxsize // 2, min(bound, sys.maxsize // 2))


def parse_index(key: Any) -> StridedIndex:
    """Turns what stands in `x[...]` into the arguments of a strided op."""
    masks = dict.fromkeys(MASKS, 0)
    rows: list[tuple[int | Tensor, ...]] = []
    for position, item in enumerate(key if isinstance(key, list | tuple) else [key]):
        if isinstance(item, slice):
            rows.append((_bound(item.start, 0), _bound(item.stop, 0), _bound(item.step, 1)))
            masks["begin_mask"] |= (item.start is None) << position
            masks["end_mask"] |= (item.stop is None) << position
        elif item is None or item is Ellipsis:
            rows.append((0, 0, 1))
            masks["new_axis_mask" if item is None else "ellipsis_mask"] |= 1 << position
        else:
            index = _bound(item, 0)
            rows.append((index, index + 1, 1))
            masks["shrink_axis_mask"] |= 1 << position
    dtype = dtypes.int64 if any(_needs_int64(entry) for row in rows for entry in row) else dtypes.int32

    def column(position: int) -> Tensor:
        entries = [row[position] for row in rows]
        return convert([maths.cast(x, dtype) if isinstance(x, Tensor) else x for x in entries], dtype, "stack")

    with name_scope("strided_slice") as scope:
        return StridedIndex(column(0), column(1), column(2), masks, scope)


@dataclass(frozen=True)
class Region:
    """Part of a tensor. `start`, `count` and `step` have an entry for each of its axes, and lie inside it.

    Where a count is 0, the start means nothing. `shape` is `count` without the dropped axes and with the new ones.
    """

    start: Shape
    count: Shape
    step: tuple[int, ...]
    shape: Shape


def _wrapped(index: Size, size: Size) -> Size:
    return index + is_negative(index) * size


def _range(size: Size, begin: Size | None, end: Size | None, step: int) -> tuple[Size, Size, int]:
    # Each bound is clamped on one side only, which gives `x[1:]` and `x[:-1]` the very same size.
    if step > 0:
        start = 0 if begin is None else sizes.maximum(_wrapped(begin, size), 0)
        span = (size if end is None else sizes.minimum(_wrapped(end, size), size)) - start
    else:
        start = size - 1 if begin is None else sizes.minimum(_wrapped(begin, size), size - 1)
        span = start - (-1 if end is None else sizes.maximum(_wrapped(end, size), -1))
    return start, prim.abbreviated(sizes.ceildiv(sizes.maximum(span, 0), abs(step))), step


def _single(size: Size, index: Size, axis: int) -> tuple[Size, Size, int]:
    for margin in (index + size, size - 1 - index):
        prim.require_nonnegative(margin, "slice index {} of dimension {} out of bounds.", index, axis)
    return _wrapped(index, size), 1, 1


def resolve_index(
    shape: Sequence[Size],
    begin: Value,
    end: Value,
    strides: Value,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Region:
    """While lowering, the region of a tensor of this shape that a strided op's inputs and masks select."""
    steps = [max(-sizes.LIMIT, min(step, sizes.LIMIT)) for step in prim.static_ints(strides, "the strides")]
    begins, ends = prim.sizes_of(begin, "the start of the slice"), prim.sizes_of(end, "the end of the slice")
    if not (begin.rank == end.rank == strides.rank == 1 and len(begins) == len(ends) == len(steps)):
        message = "Expected begin, end, and strides to be 1D equal size tensors, but got shapes {}, {}, and {} instead."
        prim.fail(message, begin.shape, end.shape, strides.shape)
    if ellipsis_mask.bit_count() > 1:
        prim.fail("Multiple ellipses in slice spec not allowed")
    bits = [1 << position for position in range(len(steps))]
    unnamed = len(shape) - sum(not bit & (ellipsis_mask | new_axis_mask) for bit in bits)
    if unnamed < 0:
        prim.fail("Index out of range using input dim {}; input has only {} dims", len(shape), len(shape))
    walks: list[tuple[Size, Size, int]] = []
    result: list[Size] = []

    def keep_whole(count: int) -> None:
        kept = shape[len(walks) :][:count]
        result.extend(kept)
        walks.extend((0, size, 1) for size in kept)

    for bit, first, last, step in zip(bits, begins, ends, steps):
        axis = len(walks)
        if bit & ellipsis_mask:
            keep_whole(unnamed)
        elif bit & new_axis_mask:
            result.append(1)
        elif step == 0:
            prim.fail("strides[{}] must be non-zero", axis)
        elif bit & shrink_axis_mask:
            if step < 0:
                prim.fail("only stride 1 allowed on non-range indexing.")
            walks.append(_single(shape[axis], first, axis))
        else:
            walks.append(
                _range(shape[axis], None if bit & begin_mask else first, None if bit & end_mask else last, step)
            )
            result.append(walks[-1][1])
    keep_whole(len(shape))
    start, count, stride = zip(*walks) if walks else ((), (), ())
    return Region(start, count, stride, tuple(result))
