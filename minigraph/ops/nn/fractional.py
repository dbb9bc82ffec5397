"""Pooling that shrinks images by a ratio that need not be whole (Graham, 2014)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from minigraph.framework import Operation, Tensor, TensorShape, dtypes
from minigraph.ir import Element, Size, Value, prim, sizes
from minigraph.ops import arrays
from minigraph.ops.core import OpDef, lowering, op
from minigraph.ops.core.signature import InputType
from minigraph.ops.random import generator
from minigraph.ops.random.choices import shuffled_order

_TYPES = (dtypes.float32, dtypes.float64, dtypes.int32, dtypes.int64)
_BORDERS: dict[str, InputType] = {"row_pooling_sequence": dtypes.int64, "col_pooling_sequence": dtypes.int64}


class FractionalPool(NamedTuple):
    output: Tensor
    row_pooling_sequence: Tensor
    col_pooling_sequence: Tensor


def _pooled_shapes(op: Operation) -> list[TensorShape]:
    ratios = op.attrs["pooling_ratio"]
    if len(ratios) != 4 or ratios[0] != 1 or ratios[3] != 1 or min(ratios) < 1:
        raise ValueError(f"pooling_ratio must be [1, rows, columns, 1], with no ratio below 1, but is {ratios}.")
    given = op.inputs[0].shape.with_rank(4).as_list()
    shape = [size and int(np.float32(size) / np.float32(ratio)) for size, ratio in zip(given, ratios)]
    return [TensorShape(shape), *(TensorShape([None]) for _ in range(2))]


def _spaced_borders(state: Value, length: Size, count: Size) -> Value:
    """Evenly spaced, then shifted by one random fraction that leaves every cell one of two sizes."""
    whole, cells = (prim.as_value(size, Element.F64) for size in (length, count))
    step = whole / cells
    least = prim.floor(step)
    limit = prim.min((least + 2) / step - 1, (whole + 1 - least) / step - (cells - 1))
    places = prim.iota([count + 1])
    shifted = prim.convert(places, Element.F64) + generator.uniform(state, [], Element.F64) * limit
    inner = prim.convert(prim.ceil(step * shifted), Element.I64) - 1
    return prim.select(places > 0, prim.select(places < count, inner, length), 0)


def _shuffled_borders(state: Value, length: Size, count: Size) -> Value:
    """Cells of two sizes in a random order."""
    whole, cells = (prim.as_value(size, Element.I64) for size in (length, count))
    is_wider = shuffled_order(state, count) < prim.rem(whole, cells)
    widths = prim.floordiv(whole, cells) + prim.convert(is_wider, Element.I64)
    return prim.concat([prim.zeros([1], Element.I64), prim.scan("add", widths, 0)], 0)


def _draw_borders(value: Value, ratios: Sequence[float], pseudo_random: bool, deterministic: bool) -> list[Value]:
    slot, borders = lowering().state(), []
    state = slot.read()
    for length, ratio in zip(value.shape[1:3], ratios[1:3]):
        count = prim.size_of(prim.convert(prim.as_value(length, Element.F32) / ratio, Element.I64))
        prim.require_nonnegative(count - 1, "The pooling ratio leaves nothing of an axis of size {}", length)
        borders.append((_spaced_borders if pseudo_random else _shuffled_borders)(state, length, count))
        state = generator.skip(state, 1 if pseudo_random else sizes.ceildiv(count, 4))
    if not deterministic:
        slot.write(state)
    return borders


def _cells(shape: Sequence[Size], borders: Sequence[Value], overlapping: bool) -> tuple[list[Value], Value]:
    """The row and column of each pixel of each cell, as `[rows, columns, pixels]`, and whether it is in the cell.

    A small cell is filled up by repeating its last row and column.
    """
    places, flags = [], []
    for axis, (length, edges) in enumerate(zip(shape[1:3], borders)):
        if edges.rank != 1:
            prim.fail("A pooling sequence must be a vector, but has shape {}", edges.shape)
        count = edges.shape[0] - 1
        prim.require_nonnegative(count, "A pooling sequence must not be empty.")
        least = prim.floordiv(prim.as_value(length, Element.I64), prim.as_value(sizes.maximum(count, 1), Element.I64))
        starts, ends = (prim.expand_dims(prim.slice_axis(edges, 0, first, count), 1) for first in (0, 1))
        wanted = starts + prim.iota([1, prim.size_of(least) + 1 + int(overlapping)], 1)
        last = prim.min(ends - int(not overlapping), length - 1)
        others = (1, 3) if axis == 0 else (0, 2)
        places.append(prim.expand_dims(prim.min(wanted, last), *others))
        flags.append(prim.expand_dims(wanted <= last, *others))
    *pixels, is_inside = (
        prim.reshape(x, [*x.shape[:2], x.shape[2] * x.shape[3]]) for x in prim.broadcast(*places, flags[0] & flags[1])
    )
    return pixels, prim.expand_dims(is_inside, 3, 4)


def _pixels_first(images: Value) -> Value:
    return prim.move_axis(images, 0, 2)


def _largest(pixels: Value, is_inside: Value) -> Value:
    return prim.reduce("max", pixels, [2])


def _mean(pixels: Value, is_inside: Value) -> Value:
    counts = prim.reduce("add", prim.convert(is_inside, pixels.element), [2])
    return prim.reduce("add", prim.select(is_inside, pixels, 0), [2]) / counts


def _pooling(op_type: str, combine: Callable[[Value, Value], Value]) -> OpDef[list[Tensor]]:
    out: list[Any] = ["T", dtypes.int64, dtypes.int64]

    @op(op_type, dtypes=_TYPES, out=out, ranks={"value": 4}, shape=_pooled_shapes, state=generator.generator_state)
    def pool(
        value: Value,
        *,
        pooling_ratio: tuple[float, ...],
        pseudo_random: bool = False,
        overlapping: bool = False,
        deterministic: bool = False,
        seed: int = 0,
        seed2: int = 0,
    ) -> list[Value]:
        if (seed or seed2) and not deterministic:
            prim.fail("Both seed and seed2 should be 0 if deterministic is false.")
        borders = _draw_borders(value, pooling_ratio, pseudo_random, deterministic)
        pixels, is_inside = _cells(value.shape, borders, overlapping)
        return [prim.move_axis(combine(prim.gather(_pixels_first(value), pixels), is_inside), 2, 0), *borders]

    return pool


_max_pool, _avg_pool = _pooling("FractionalMaxPool", _largest), _pooling("FractionalAvgPool", _mean)


def _spread(shape: Sequence[Size], pixels: Sequence[Value], shares: Value, grad: Value) -> Value:
    zeros = _pixels_first(prim.zeros(shape, grad.element))
    return prim.move_axis(prim.scatter("add", zeros, pixels, shares * prim.expand_dims(_pixels_first(grad), 2)), 2, 0)


@op("FractionalMaxPoolGrad", dtypes=_TYPES, types=_BORDERS, shape=lambda op: op.inputs[0].shape)
def _max_pool_grad(
    orig_input: Value,
    orig_output: Value,
    out_backprop: Value,
    row_pooling_sequence: Value,
    col_pooling_sequence: Value,
    *,
    overlapping: bool = False,
) -> Value:
    pixels, _ = _cells(orig_input.shape, [row_pooling_sequence, col_pooling_sequence], overlapping)
    values = prim.gather(_pixels_first(orig_input), pixels)
    is_winner = prim.eq(prim.iota(values.shape, 2), prim.expand_dims(prim.arg_reduce("max", values, 2), 2))
    return _spread(orig_input.shape, pixels, prim.convert(is_winner, values.element), out_backprop)


@op(
    "FractionalAvgPoolGrad",
    dtypes=_TYPES,
    types={"orig_input_tensor_shape": dtypes.int64, **_BORDERS},
    shape=lambda op: TensorShape([None] * 4),
)
def _avg_pool_grad(
    orig_input_tensor_shape: Value,
    out_backprop: Value,
    row_pooling_sequence: Value,
    col_pooling_sequence: Value,
    *,
    overlapping: bool = False,
) -> Value:
    shape = prim.shape_of(orig_input_tensor_shape, "orig_input_tensor_shape")
    pixels, is_inside = _cells(shape, [row_pooling_sequence, col_pooling_sequence], overlapping)
    weights = prim.convert(is_inside, out_backprop.element)
    return _spread(shape, pixels, weights / prim.reduce("add", weights, [2], keepdims=True), out_backprop)


@_max_pool.gradient
def _max_pool_gradient(op: Operation, grad: Tensor, *_: Any) -> Tensor:
    return _max_pool_grad(op.inputs[0], op.outputs[0], grad, *op.outputs[1:], op.attrs["overlapping"])


@_avg_pool.gradient
def _avg_pool_gradient(op: Operation, grad: Tensor, *_: Any) -> Tensor:
    return _avg_pool_grad(arrays.shape(op.inputs[0], out_type="int64"), grad, *op.outputs[1:], op.attrs["overlapping"])


def fractional_max_pool(
    value: Any,
    pooling_ratio: Sequence[float],
    pseudo_random: bool = False,
    overlapping: bool = False,
    deterministic: bool = False,
    seed: int = 0,
    seed2: int = 0,
    name: str | None = None,
) -> FractionalPool:
    """The largest pixel of each cell of a random grid, and the grid. A `deterministic` one is the same in each run."""
    return FractionalPool(
        *_max_pool(value, pooling_ratio, pseudo_random, overlapping, deterministic, seed, seed2, name)
    )


def fractional_avg_pool(
    value: Any,
    pooling_ratio: Sequence[float],
    pseudo_random: bool = False,
    overlapping: bool = False,
    deterministic: bool = False,
    seed: int = 0,
    seed2: int = 0,
    name: str | None = None,
) -> FractionalPool:
    """As `fractional_max_pool`, with the mean of each cell."""
    return FractionalPool(
        *_avg_pool(value, pooling_ratio, pseudo_random, overlapping, deterministic, seed, seed2, name)
    )
