"""Runs a kernel description with NumPy, so that a fused program can be checked without generating code."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from minigraph.ir import scalars
from minigraph.ir.core import Type
from minigraph.ir.scalars import Array
from minigraph_kernels import philox
from minigraph_kernels.descriptions import (
    Affine,
    Apply,
    Argsort,
    Gemm,
    Kernel,
    Literal,
    Load,
    Loop,
    Matrix,
    Pack,
    Philox,
    Position,
    Together,
)
from minigraph_kernels.elements import Element


def run_kernel(
    kernel: Kernel, operands: Sequence[Array], types: Sequence[Type], bases: Sequence[tuple[int, int]]
) -> list[Array]:
    """Every size is an integer by now."""
    results = [np.zeros(cast(int, type.size), type.element.numpy) for type in types]
    for result, operand in bases:
        results[result][: operands[operand].size] = operands[operand].ravel()
    _run(kernel, [*(operand.ravel() for operand in operands), *results])
    return [result.reshape(cast(Any, type.shape)) for result, type in zip(results, types)]


def _run(kernel: Kernel, buffers: list[Array]) -> None:
    sized: Any = kernel
    match kernel:
        case Together():
            for copy in range(kernel.count):
                _run(kernel.kernel, [buffers[number] for number in kernel.buffers(copy)])
        case Loop():
            _run_loop(kernel, buffers)
        case Gemm():
            _run_gemm(kernel, buffers)
        case Pack():
            shape = [*sized.depth, sized.columns]
            where = _addresses(kernel.gemm.right.at, np.indices(shape, sparse=True), shape).ravel()
            buffers[1][: where.size] = buffers[0][where]
        case Philox():
            buffers[1][:] = philox.blocks(buffers[0], sized.blocks, kernel.stride).ravel()
        case Argsort():
            buffers[1][:] = np.argsort(buffers[0].reshape(sized.rows, sized.length), kind="stable").ravel()


def _addresses(at: Affine, coordinates: Sequence[Array], shape: Sequence[int]) -> Array:
    walk: Any = at
    return np.broadcast_to(
        np.int64(walk.offset) + sum(c * stride for c, stride in zip(coordinates, walk.strides)), shape
    )


def _run_loop(loop: Loop, buffers: list[Array]) -> None:
    extents = cast(tuple[int, ...], loop.shape)
    shape = [1 if axis in loop.ordered else size for axis, size in enumerate(extents)]
    coordinates = list(np.indices(shape, sparse=True))
    for index in itertools.product(*(range(extents[axis]) for axis in loop.ordered)):
        for axis, coordinate in zip(loop.ordered, index):
            coordinates[axis] = np.array(coordinate)
        _run_indices(loop, buffers, coordinates, shape)


def _run_indices(loop: Loop, buffers: list[Array], coordinates: list[Array], shape: list[int]) -> None:
    values: list[Array] = []

    def locate(at: Affine, shift: int | None) -> Array:
        return _addresses(at, coordinates, shape) + (0 if shift is None else values[shift])

    for each in loop.instructions:
        match each:
            case Literal():
                value = each.array
            case Position(at):
                value = locate(at, None)
            case Load(element, number, at, shift):
                value = np.asarray(buffers[number][locate(at, shift)], element.numpy)
            case Apply("convert", element, [operand]):
                value = scalars.convert(values[operand], element)
            case Apply("bitcast", element, [operand]):
                value = values[operand].view(element.numpy)
            case Apply(function, _, operands):
                value = scalars.apply(function, *(values[operand] for operand in operands))
        values.append(np.broadcast_to(value, shape))
    for store in loop.stores:
        buffer, value = buffers[store.buffer], values[store.value]
        if store.combine and loop.reduced:
            kept = [size for axis, size in enumerate(shape) if axis not in loop.reduced]
            walk = Affine(
                store.at.offset, tuple(s for axis, s in enumerate(store.at.strides) if axis not in loop.reduced)
            )
            buffer[:] = Element.of(buffer.dtype).identity(store.combine)
            buffer[_addresses(walk, np.indices(kept, sparse=True), kept)] = scalars.reduce(
                store.combine, value, loop.reduced
            )
            continue
        where = locate(store.at, store.shift)
        if store.combine:
            value = scalars.apply(store.combine, np.asarray(buffer[where]), value)
        buffer[where] = value if where.ndim else value[()]


def _run_gemm(gemm: Gemm, buffers: list[Array]) -> None:
    def addresses(matrix: Matrix, *groups: Any) -> Array:
        shape = [size for group in groups for size in group]
        return _addresses(matrix.at, np.indices(shape, sparse=True), shape).reshape(
            [math.prod(group) for group in groups]
        )

    left = buffers[gemm.left.buffer][addresses(gemm.left, gemm.batch, gemm.rows, gemm.depth)]
    right = buffers[gemm.right.buffer][addresses(gemm.right, gemm.batch, gemm.depth, [gemm.columns])]
    product, where = buffers[gemm.product.buffer], addresses(gemm.product, gemm.batch, gemm.rows, [gemm.columns])
    product[where] = left @ right + product[where] if gemm.accumulates else left @ right
    if gemm.epilogue:
        _run_loop(gemm.epilogue, buffers)
