"""The table whose keys may be vectors, and whose checkpoints hold the buckets of an open-addressed hash table."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from minigraph.framework import DType, TensorShape, dtypes
from minigraph.ir.scalars import Array
from minigraph.ops.core import TypeAttr, scalar
from minigraph.ops.core.hosting import require
from minigraph.ops.core.resources import ResourceOpDef
from minigraph.ops.lookup.table_ops import Table
from minigraph.ops.strings.hashing import murmur

_WORD = 2**64


def _hash(key: tuple[Any, ...]) -> int:
    """TensorFlow looks for each key of a restored table where this puts it."""
    words = [murmur(part) if isinstance(part, bytes) else part % _WORD for part in key]
    if len(words) == 1:
        return words[0]
    return functools.reduce(lambda a, b: a ^ ((b + 0x9E3779B97F4A7800 + (a << 10) + (a >> 4)) % _WORD), words, 0)


class DenseTable(Table):
    def __init__(
        self, reserved: Sequence[Array], value_dtype: DType, value_shape: Sequence[int], buckets: int, load: float
    ) -> None:
        empty, deleted = reserved
        require(empty.ndim < 2 and empty.shape == deleted.shape, "The empty and deleted keys must have one shape.")
        require(len(value_shape) < 2, f"Empty value must be a scalar or a vector, got shape {list(value_shape)}")
        require(0 < load < 1, f"max_load_factor must be between 0 and 1, got: {load}")
        require(buckets >= 4 and buckets.bit_count() == 1, "Number of buckets must be at least 4 and a power of 2")
        super().__init__(dtypes.as_dtype(empty.dtype), value_dtype, value_shape, is_mutable=True)
        self.key_shape, self._buckets, self._load = empty.shape, buckets, load
        self._reserved = [tuple(key.ravel().tolist()) for key in reserved]
        require(len(set(self._reserved)) == 2, "Empty and deleted keys cannot be equal")

    def _rows(self, keys: Array) -> list[Any]:
        return [*map(tuple, keys.reshape(-1, math.prod(self.key_shape)).tolist())]

    def keys_in(self, keys: Array) -> tuple[list[Any], tuple[int, ...]]:
        outer = keys.shape[: keys.ndim - len(self.key_shape)]
        require(keys.shape == outer + self.key_shape, f"Expected key shape {list(self.key_shape)}, got {keys.shape}")
        rows = self._rows(keys)
        for kind, key in zip(("empty", "deleted"), self._reserved):
            require(key not in rows, f"Using the {kind}_key as a table key is not allowed")
        return rows, outer

    def insert(self, pairs: list[tuple[Any, Any]]) -> None:
        while len(self.entries) + len(pairs) > self._buckets * self._load:
            self._buckets *= 2
        super().insert(pairs)

    def fill(self, keys: Array, values: Array) -> None:
        self.check_types(keys, values)
        count = len(keys) if keys.ndim else 0
        sizes = count * math.prod(self.key_shape), count * math.prod(self.value_shape)
        require(count.bit_count() == 1 and (keys.size, values.size) == sizes, "These are not this table's buckets.")
        pairs = zip(self._rows(keys), values.reshape(count, *self.value_shape).tolist())
        with self.lock:
            self.entries, self._buckets = {key: value for key, value in pairs if key not in self._reserved}, count

    def exported(self) -> list[Array]:
        empty, blank = self._reserved[0], b"" if self.value_dtype is dtypes.string else 0
        keys = [empty] * self._buckets
        values = np.full((self._buckets, math.prod(self.value_shape)), blank, self.value_dtype.numpy_dtype)
        for key, value in self.entries.items():
            place, probes = _hash(key) % self._buckets, 0
            while keys[place] is not empty:
                probes += 1
                place = (place + probes) % self._buckets
            keys[place], values[place] = key, value
        return [np.array(keys, self.key_dtype.numpy_dtype), values]


def _make(
    empty_key: Array,
    deleted_key: Array,
    *,
    value_dtype: DType,
    value_shape: TensorShape = TensorShape(()),  # noqa: B008 - A shape never changes.
    initial_num_buckets: int = 131072,
    max_load_factor: float = 0.8,
    container: str = "",
    shared_name: str = "",
    use_node_name_sharing: bool = False,
) -> Table:
    return DenseTable(
        [empty_key, deleted_key], value_dtype, value_shape.as_list(), initial_num_buckets, max_load_factor
    )


_KEY = TypeAttr("key_dtype", (dtypes.int32, dtypes.int64, dtypes.string))
dense_table = ResourceOpDef(
    "MutableDenseHashTableV2",
    _make,
    dtypes.resource,
    {"shape": scalar, "types": {"empty_key": _KEY, "deleted_key": _KEY}},
    blocks=False,
)
