"""Cutting an axis into equal parts and joining them again, with ordinary primitives."""

from __future__ import annotations

from minigraph.ir import prim
from minigraph.ir import primitives as p
from minigraph.ir.builder import emit
from minigraph.ir.core import Value
from minigraph_kernels import sizes
from minigraph_kernels.sizes import Size


def cut(x: Value, axis: int, count: int, destination: int = 0) -> Value:
    """Pads `axis` to `count` equal parts, and adds an axis at `destination` that numbers them."""
    length, zeros = sizes.ceildiv(x.shape[axis], count), (0,) * x.rank
    padded = prim.pad(x, zeros, prim.replaced(zeros, axis, length * count - x.shape[axis]), prim.zeros((), x.element))
    parts = prim.reshape(padded, (*x.shape[:axis], count, length, *x.shape[axis + 1 :]))
    return prim.move_axis(parts, axis, destination)


def join(parts: Value, axis: int, size: Size, source: int = 0) -> Value:
    """Undoes `cut`. `axis` is that of the result, where it has `size` elements."""
    x = prim.move_axis(parts, source, axis)
    padded = emit(p.Reshape((*x.shape[:axis], x.shape[axis] * x.shape[axis + 1], *x.shape[axis + 2 :])), x)
    return prim.slice_axis(padded, axis, 0, size)
