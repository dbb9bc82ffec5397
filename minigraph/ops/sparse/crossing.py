"""All combinations of the features in each row of several columns."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from minigraph.framework import DType, SparseTensor, TensorShape, convert_to_tensor_or_sparse_tensor, dtypes
from minigraph.ir.scalars import Array
from minigraph.ops import maths
from minigraph.ops.core import TypeList, host_op
from minigraph.ops.core.hosting import invalid
from minigraph.ops.sparse.basics import all_entries
from minigraph.ops.strings.hashing import fingerprint

_MASK, _MIXER, _GOLDEN = 2**64 - 1, 0xC6A4A7935BD1E995, 0x9E3779B97F4A7800
DEFAULT_KEY = 0xDECAFCAFFE
OLD_HASH = 0
"""In place of a key, this asks for the hash that `contrib` uses by default."""


def _mixed(x: int) -> int:
    x = x * _MIXER & _MASK
    return x ^ x >> 47


def _hashed(features: Sequence[Any], key: int) -> int:
    state = key or DEFAULT_KEY
    for feature in features:
        number = fingerprint(feature) if isinstance(feature, bytes) else feature & _MASK
        if key == OLD_HASH:
            signed = state - (state >> 63 << 64)
            state ^= (number + _GOLDEN + (signed << 10) + (signed >> 4)) & _MASK
        else:
            state = _mixed(_mixed(state ^ _MIXER ^ _mixed(number) * _MIXER))
    return state


@host_op(
    "CrossColumns",
    types={"indices": dtypes.int64, "shapes": dtypes.int64, "values": TypeList("value_types")},
    out=[dtypes.int64, "out_type", dtypes.int64],
    shape=lambda op: [TensorShape(shape) for shape in ([None, 2], [None], [2])],
)
def _cross(
    indices: list[Array], shapes: list[Array], values: list[Array], *, num_buckets: int, hash_key: int, out_type: DType
) -> list[Array]:
    if any(len(shape) != 2 or shape[0] != shapes[0][0] for shape in shapes):
        raise invalid(f"Expected matrices with equally many rows, got shapes {shapes}")
    rows: list[list[list[Any]]] = [[[] for _ in values] for _ in range(shapes[0][0])]
    for column, (places, features) in enumerate(zip(indices, values)):
        for row, feature in zip(places[:, 0].tolist(), features.tolist()):
            if not 0 <= row < len(rows):
                raise invalid(f"The row {row} is not in [0, {len(rows)}).")
            rows[row][column].append(feature)
    found = [(i, j, each) for i, row in enumerate(rows) for j, each in enumerate(itertools.product(*row))]
    crossed: list[Any]
    if out_type is dtypes.string:
        crossed = [b"_X_".join(x if isinstance(x, bytes) else b"%d" % x for x in each) for _, _, each in found]
    else:
        crossed = [_hashed(each, hash_key) % (num_buckets or 2**63 - 1) for _, _, each in found]
    places = np.array([(i, j) for i, j, _ in found], np.int64).reshape(-1, 2)
    return [places, np.array(crossed, out_type.numpy_dtype), np.array([len(rows), places[:, 1].max(initial=-1) + 1])]


def crossed(inputs: Any, *settings: Any) -> SparseTensor:
    if not isinstance(inputs, list):
        raise TypeError("Inputs must be a list")
    # Sparse columns come before dense ones, as in TensorFlow.
    ordered = sorted(map(convert_to_tensor_or_sparse_tensor, inputs), key=lambda x: not isinstance(x, SparseTensor))
    columns = [x if isinstance(x, SparseTensor) else all_entries(x) for x in ordered]
    values = [x.values if x.dtype is dtypes.string else maths.to_int64(x.values) for x in columns]
    return SparseTensor(*_cross([x.indices for x in columns], [x.dense_shape for x in columns], values, *settings))


def cross(inputs: Any, name: str | None = None) -> SparseTensor:
    """For each row, each choice of one feature from every input, joined by "_X_"."""
    return crossed(inputs, 0, 0, dtypes.string, name)


def cross_hashed(
    inputs: Any, num_buckets: int = 0, hash_key: int | None = None, name: str | None = None
) -> SparseTensor:
    """As `cross`, but each choice is hashed to an int64, below `num_buckets` unless that is 0."""
    return crossed(inputs, num_buckets, hash_key or DEFAULT_KEY, dtypes.int64, name)
