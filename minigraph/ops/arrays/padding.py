"""Surrounding a tensor with a constant or with its mirror image."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor, is_tensor
from minigraph.ir import Size, Value, prim
from minigraph.ops import arrays
from minigraph.ops.arrays.common import entries_by_axis
from minigraph.ops.core import NUMERIC, index_type, op

_TYPES = {"paddings": index_type("Tpaddings")}


def _padded_shape(op: Operation) -> TensorShape:
    op.inputs[1].shape.assert_is_compatible_with([None, 2])
    axes = entries_by_axis(op, 1)
    if axes is None:
        return TensorShape(None)
    sign, shape = -1 if op.type == "MirrorPadGrad" else 1, []
    for size, pair in axes:
        known = [width for width in pair or () if width is not None]
        if any(width < 0 for width in known):
            raise ValueError(f"Paddings must be non-negative, but one pair is {pair}")
        shape.append(None if size is None or len(known) < 2 else size + sign * sum(known))
    return TensorShape(shape)


def widths(paddings: Value, rows: int, what: str = "paddings") -> tuple[list[Size], list[Size]]:
    """The two columns of a matrix of sizes."""
    paddings = prim.conform(paddings, [rows, 2], "{} must have shape [{},2], but has {}", what, rows, paddings.shape)
    for width in prim.sizes_of(paddings, what):
        prim.require_nonnegative(width, "{} must be non-negative, but one is {}", what.capitalize(), width)
    flat = prim.counts_of(paddings, what)
    return flat[::2], flat[1::2]


def _surrounded(x: Value, paddings: Value, fill: Value) -> Value:
    padded = prim.pad(x, *widths(paddings, x.rank), fill)
    prim.require_countable(padded.shape, paddings)
    return padded


@op("Pad", ranks={"paddings": 2}, types=_TYPES, shape=_padded_shape)
def _pad(input: Value, paddings: Value) -> Value:
    return _surrounded(input, paddings, prim.zeros((), input.element))


@op("PadV2", ranks={"paddings": 2, "constant_values": 0}, types=_TYPES, shape=_padded_shape)
def _pad_v2(input: Value, paddings: Value, constant_values: Value) -> Value:
    return _surrounded(input, paddings, constant_values)


@_pad.gradient
@_pad_v2.gradient
def _pad_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    x, paddings = op.inputs[:2]
    inner = arrays.slice(grad, paddings[:, 0], arrays.shape(x, out_type=paddings.dtype.base_dtype))
    return [inner, *(None for _ in op.inputs[1:])]


def _skipped_edge(mode: str, size: Size, before: Size, after: Size) -> int:
    """How many elements at each end the mirror leaves out. Requires that enough are left."""
    if mode not in ("REFLECT", "SYMMETRIC"):
        prim.fail("The mode must be REFLECT or SYMMETRIC, not {}", mode)
    edge = int(mode == "REFLECT")
    message = f"paddings must be {'less' if edge else 'no greater'} than the dimension size: {{}}, {{}} against {{}}"
    for width in (before, after):
        prim.require_nonnegative(size - edge - width, message, before, after, size)
    return edge


@op("MirrorPad", ranks={"paddings": 2}, types=_TYPES, shape=_padded_shape)
def _mirror_pad(input: Value, paddings: Value, *, mode: str) -> Value:
    for axis, (size, before, after) in enumerate(zip(input.shape, *widths(paddings, input.rank))):
        if (before, after) != (0, 0):
            edge = _skipped_edge(mode, size, before, after)
            head = prim.slice_axis(input, axis, edge + before - 1, before, -1)
            tail = prim.slice_axis(input, axis, size - 1 - edge, after, -1)
            input = prim.concat([head, input, tail], axis)
    return input


@op("MirrorPadGrad", dtypes=NUMERIC, ranks={"paddings": 2}, types=_TYPES, shape=_padded_shape)
def _mirror_pad_grad(input: Value, paddings: Value, *, mode: str) -> Value:
    none, zero = (0,) * input.rank, prim.zeros((), input.element)
    for axis, (padded, before, after) in enumerate(zip(input.shape, *widths(paddings, input.rank))):
        if (before, after) != (0, 0):
            size = padded - before - after
            edge = _skipped_edge(mode, size, before, after)
            total = prim.slice_axis(input, axis, before, size)
            for last, width, low in ((before - 1, before, edge), (padded - 1, after, size - edge - after)):
                margins = prim.replaced(none, axis, low), prim.replaced(none, axis, size - low - width)
                total = total + prim.pad(prim.slice_axis(input, axis, last, width, -1), *margins, zero)
            input = total
    return input


@_mirror_pad.gradient
def _mirror_pad_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    return _mirror_pad_grad(grad, op.inputs[1], op.attrs["mode"]), None


@_mirror_pad_grad.gradient
def _mirror_pad_grad_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    return _mirror_pad(grad, op.inputs[1], op.attrs["mode"]), None


def pad(
    tensor: Any, paddings: Any, mode: str = "CONSTANT", name: str | None = None, constant_values: Any = 0
) -> Tensor:
    """Adds `paddings[i]`, a pair of widths, to axis `i`. REFLECT mirrors without the edge, and SYMMETRIC with it."""
    mode = mode.upper()
    if mode in ("REFLECT", "SYMMETRIC"):
        return _mirror_pad(tensor, paddings, mode, name)
    if mode != "CONSTANT":
        raise ValueError(f"Unknown padding mode: {mode}")
    if not is_tensor(constant_values) and np.isscalar(constant_values) and constant_values == 0:
        return _pad(tensor, paddings, name)
    return _pad_v2(tensor, paddings, constant_values, name)
