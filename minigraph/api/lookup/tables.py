"""Tables from keys to values."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from minigraph.api.train.saveables import SaveableObject, SaveSpec
from minigraph.framework import (
    GraphKeys,
    Tensor,
    add_to_collection,
    as_dtype,
    dtypes,
    executing_eagerly,
    init_scope,
    name_scope,
)
from minigraph.framework.conversion import convert
from minigraph.framework.eager import EagerTensor
from minigraph.framework.sparse_tensor import SparseTensor, with_values
from minigraph.ops import arrays, basic, maths, strings
from minigraph.ops.core.declaration import HostOpDef
from minigraph.ops.core.resources import handle_of
from minigraph.ops.lookup import table_ops


class LookupInterface:
    """What every table has."""

    resource_handle: Any
    name: Any

    def __init__(self, key_dtype: Any, value_dtype: Any) -> None:
        self.key_dtype, self.value_dtype = as_dtype(key_dtype), as_dtype(value_dtype)

    def _open(
        self, definition: HostOpDef[Tensor], scope: str, shared_name: str | None = None, *keys: Tensor, **attrs: Any
    ) -> None:
        """`keys` are the op's inputs, from which it then takes the type of its keys."""
        attrs |= {"value_dtype": self.value_dtype} | ({} if keys else {"key_dtype": self.key_dtype})
        if executing_eagerly():
            table = definition.body(*map(np.asarray, keys), **attrs)
            self.resource_handle, self.name = EagerTensor(handle_of(table), dtypes.resource), None
        else:
            self.resource_handle = definition(*keys, shared_name=shared_name, name=scope, **attrs)
            self.name = self.resource_handle.op.name.rpartition("/")[2]

    def _keys(self, keys: Any) -> Tensor:
        values = keys.values if isinstance(keys, SparseTensor) else keys
        tensor = convert(values, name="keys", preferred_dtype=self.key_dtype)
        if tensor.dtype.base_dtype is not self.key_dtype:
            raise TypeError(f"Signature mismatch. Keys must be dtype {self.key_dtype}, got {tensor.dtype}.")
        return tensor

    def _find(self, keys: Tensor) -> Tensor:
        raise NotImplementedError

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        """The value for each key of a dense or sparse tensor, or the default where the table lacks it."""
        with name_scope(name, f"{self.name}_Lookup", [keys]):
            values = self._find(self._keys(keys))
        return with_values(keys, values) if isinstance(keys, SparseTensor) else values

    def size(self, name: str | None = None) -> Tensor:
        """The number of entries."""
        with name_scope(name, f"{self.name}_Size", [self.resource_handle]):
            return table_ops.size(self.resource_handle)


class _Stored(LookupInterface):
    default_value: Tensor

    def _find(self, keys: Tensor) -> Tensor:
        return table_ops.find(self.resource_handle, keys, self.default_value)

    def export(self, name: str | None = None) -> tuple[Tensor, Tensor]:
        """All the keys, and their values."""
        with name_scope(name, f"{self.name}_Export", [self.resource_handle]):
            keys, values = table_ops.export(self.resource_handle, self.key_dtype, self.value_dtype)
        return keys, values


class InitializableLookupTableBase(_Stored):
    """What the tables have in common that an `initializer` fills once."""

    def __init__(self, default_value: Any, initializer: Any) -> None:
        super().__init__(initializer.key_dtype, initializer.value_dtype)
        with init_scope():
            self.default_value = convert(default_value, self.value_dtype)
        self.default_value.shape.merge_with(())


class HashTable(InitializableLookupTableBase):
    """A table that its `initializer` fills once."""

    def __init__(
        self, initializer: Any, default_value: Any, shared_name: str | None = None, name: str | None = None
    ) -> None:
        super().__init__(default_value, initializer)
        with init_scope():
            with name_scope(name, "hash_table") as scope:
                self._open(table_ops.hash_table, scope, shared_name)
            self.initializer = self.init = initializer.initialize(self)


class StaticHashTable(HashTable):
    """A table that its `initializer` fills once."""

    def __init__(self, initializer: Any, default_value: Any, name: str | None = None) -> None:
        super().__init__(initializer, default_value, name=name)


class _SavedEntries(SaveableObject):
    def __init__(self, table: MutableHashTable, name: str) -> None:
        keys, values = table.export()
        super().__init__(table, [SaveSpec(keys, "", f"{name}-keys"), SaveSpec(values, "", f"{name}-values")], name)

    def restore(self, restored_tensors: Sequence[Tensor], restored_shapes: Sequence[Any] | None) -> Any:
        return table_ops.import_entries(self.op.resource_handle, *restored_tensors)


class MutableHashTable(_Stored):
    """A table that steps can change. Its values have the shape of the default. With `checkpoint`, savers store it."""

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: Any,
        name: str = "MutableHashTable",
        checkpoint: bool = True,
    ) -> None:
        super().__init__(key_dtype, value_dtype)
        with init_scope():
            self.default_value = convert(default_value, self.value_dtype)
            with name_scope(name, "MutableHashTable") as scope:
                if self.default_value.shape.rank == 0:
                    self._open(table_ops.mutable_table, scope)
                else:
                    self._open(table_ops.mutable_table_of_tensors, scope, value_shape=self.default_value.shape)
            if checkpoint:
                self._offer_to_savers(name)

    def _offer_to_savers(self, name: str) -> None:
        if not executing_eagerly():
            add_to_collection(GraphKeys.SAVEABLE_OBJECTS, _SavedEntries(self, name or self.name))

    def insert(self, keys: Any, values: Any, name: str | None = None) -> Any:
        """An op that sets the values of these keys."""
        with name_scope(name, f"{self.name}_lookup_table_insert", [keys, values]):
            return table_ops.insert(self.resource_handle, self._keys(keys), convert(values, self.value_dtype, "values"))

    def remove(self, keys: Any, name: str | None = None) -> Any:
        """An op that removes those of the keys that the table has."""
        with name_scope(name, f"{self.name}_lookup_table_remove", [keys]):
            return table_ops.remove(self.resource_handle, self._keys(keys))

    def _gather_saveables_for_checkpoint(self) -> dict[str, Any]:
        return {"table": functools.partial(_SavedEntries, self)}


class HasherSpec(NamedTuple):
    """Which hash function gives the buckets: "fasthash", "legacy", or "stronghash" with a key."""

    hasher: str
    key: Any


FastHashSpec = HasherSpec("fasthash", None)


def StrongHashSpec(key: Sequence[int]) -> HasherSpec:
    """SipHash under a key of two integers."""
    if len(key) != 2:
        raise ValueError(f"key must have size 2, got {len(key)}.")
    return HasherSpec("stronghash", key)


class IdTableWithHashBuckets(LookupInterface):
    """Gives each key that `table` lacks the id of one of `num_oov_buckets` buckets, which follow the table's ids."""

    def __init__(
        self,
        table: Any,
        num_oov_buckets: int,
        hasher_spec: HasherSpec = FastHashSpec,
        name: str | None = None,
        key_dtype: Any = None,
    ) -> None:
        super().__init__(key_dtype or (dtypes.string if table is None else table.key_dtype), dtypes.int64)
        if table is None and num_oov_buckets <= 0:
            raise ValueError("oov_buckets must be > 0 if no table is supplied.")
        if not (self.key_dtype.is_integer or self.key_dtype is dtypes.string):
            raise TypeError(f"Invalid key_dtype, expected integer or string, got {self.key_dtype}.")
        self._stored_key = dtypes.int64 if self.key_dtype.is_integer else dtypes.string
        if table is not None and (table.key_dtype, table.value_dtype) != (self._stored_key, dtypes.int64):
            raise TypeError(f"The table must go from {self._stored_key.name} to int64.")
        if not isinstance(hasher_spec, HasherSpec):
            raise TypeError(f"hasher_spec must be of type HasherSpec, got {hasher_spec}")
        self._table, self._bucket_count, self._hasher = table, num_oov_buckets, hasher_spec
        self.name = (name or ("hash_bucket" if table is None else table.name) or "").rstrip("/").rpartition("/")[2]
        self.resource_handle = None if table is None else table.resource_handle
        self.initializer = self.init = basic.no_op("init") if table is None else table.initializer

    def _buckets(self, texts: Tensor) -> Tensor:
        kind, key = self._hasher
        if kind == "stronghash":
            return strings.string_to_hash_bucket_strong(texts, self._bucket_count, key, "hash_bucket")
        if kind not in ("fasthash", "legacy"):
            raise ValueError(f"Unknown hasher {kind}")
        hashed = strings.string_to_hash_bucket_fast if kind == "fasthash" else strings.string_to_hash_bucket
        return hashed(texts, self._bucket_count, "hash_bucket")

    def _find(self, keys: Tensor) -> Tensor:
        keys = maths.cast(keys, self._stored_key)
        ids = None if self._table is None else convert(self._table.lookup(keys))
        if ids is not None and not self._bucket_count:
            return ids
        buckets = self._buckets(strings.as_string(keys) if keys.dtype.is_integer else keys)
        if ids is None:
            return buckets
        return arrays.where(maths.not_equal(ids, self._table.default_value), ids, buckets + self._table.size())

    def size(self, name: str | None = None) -> Tensor:
        """The number of ids, those of the buckets included."""
        with name_scope(name, f"{self.name}_Size"):
            return convert(0 if self._table is None else self._table.size(), dtypes.int64) + self._bucket_count


class StaticVocabularyTable(IdTableWithHashBuckets):
    """The ids that `initializer` gives, and for any other key the id of one of `num_oov_buckets` buckets."""

    def __init__(
        self, initializer: Any, num_oov_buckets: int, lookup_key_dtype: Any = None, name: str | None = None
    ) -> None:
        if num_oov_buckets <= 0:
            raise ValueError("oov_buckets must be > 0.")
        table = None if initializer is None else HashTable(initializer, -1)
        super().__init__(table, num_oov_buckets, name=name, key_dtype=lookup_key_dtype)
