"""In an element, a sparse tensor is one object, so that batching stacks those like any scalars."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from minigraph.framework import DType, Operation, TensorShape, dtypes
from minigraph.ir.scalars import Array
from minigraph.ops.core import host_op, scalar
from minigraph.ops.core.hosting import boxed, require
from minigraph.ops.core.signature import InputType

_TYPES: dict[str, InputType] = {"indices": dtypes.int64, "dense_shape": dtypes.int64, "packed": dtypes.variant}


@dataclass(eq=False)
class _Packed:
    indices: Array
    values: Array
    dense_shape: Array


@host_op("PackSparse", out=dtypes.variant, types=_TYPES, shape=scalar)
def pack(indices: Array, values: Array, dense_shape: Array) -> Array:
    return boxed(_Packed(indices.copy(), values.copy(), dense_shape.copy()))


@host_op("PackSparseRows", out=dtypes.variant, types=_TYPES, shape=lambda op: TensorShape([None]))
def pack_rows(indices: Array, values: Array, dense_shape: Array) -> Array:
    require(len(dense_shape) > 0 and dense_shape[0] >= 0, f"A sparse tensor of shape {dense_shape} has no rows.")
    rows = indices[:, 0]
    require(bool(np.all((rows >= 0) & (rows < dense_shape[0]))), "A row of the sparse tensor is out of bounds.")
    order = np.argsort(rows, kind="stable")
    groups = np.split(order, np.searchsorted(rows[order], np.arange(1, dense_shape[0])))[: dense_shape[0]]
    return np.array([_Packed(indices[at, 1:], values[at], dense_shape[1:].copy()) for at in groups], object)


def _unpacked_shapes(op: Operation) -> list[TensorShape]:
    rank = op.attrs["shape"].rank
    return [TensorShape([None, rank]), TensorShape([None]), TensorShape([rank])]


@host_op("UnpackSparse", out=[dtypes.int64, "dtype", dtypes.int64], types=_TYPES, shape=_unpacked_shapes)
def unpack(packed: Array, *, dtype: DType, shape: TensorShape) -> list[Array]:
    """The axes of `packed` become the leading ones of the sparse tensor."""
    parts: list[_Packed] = list(packed.flat)
    if not packed.ndim:
        return [parts[0].indices, parts[0].values, parts[0].dense_shape]
    require(len({len(part.dense_shape) for part in parts}) == 1, "Cannot batch sparse tensors of different ranks.")
    places = np.repeat(np.argwhere(np.ones(packed.shape)), [len(part.values) for part in parts], 0)
    return [
        np.hstack([places, np.concatenate([part.indices for part in parts])]),
        np.concatenate([part.values for part in parts]),
        np.array([*packed.shape, *np.max([part.dense_shape for part in parts], 0)], np.int64),
    ]
