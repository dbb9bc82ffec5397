"""Lookup tables, and those between the words of a vocabulary and their ids."""

from __future__ import annotations

from typing import Any

from minigraph.api.lookup.dense import DenseHashTable as MutableDenseHashTable
from minigraph.api.lookup.initializers import (
    KeyValueTensorInitializer,
    TableInitializerBase,
    TextFileIdTableInitializer,
    TextFileIndex,
    TextFileInitializer,
    TextFileStringTableInitializer,
)
from minigraph.api.lookup.tables import (
    FastHashSpec,
    HasherSpec,
    HashTable,
    IdTableWithHashBuckets,
    InitializableLookupTableBase,
    LookupInterface,
    MutableHashTable,
    StrongHashSpec,
)
from minigraph.formats.ops.vocabulary_ops import LINE_NUMBER, WHOLE_LINE
from minigraph.framework import DType, Tensor, as_dtype, dtypes, init_scope, name_scope
from minigraph.framework.conversion import convert
from minigraph.ops import arrays, maths

__all__ = [
    "FastHashSpec",
    "HashTable",
    "HasherSpec",
    "IdTableWithHashBuckets",
    "InitializableLookupTableBase",
    "KeyValueTensorInitializer",
    "LookupInterface",
    "MutableDenseHashTable",
    "MutableHashTable",
    "StrongHashSpec",
    "TableInitializerBase",
    "TextFileIdTableInitializer",
    "TextFileIndex",
    "TextFileInitializer",
    "TextFileStringTableInitializer",
    "index_table_from_file",
    "index_table_from_tensor",
    "index_to_string",
    "index_to_string_table_from_file",
    "index_to_string_table_from_tensor",
    "string_to_index",
    "string_to_index_table_from_file",
    "string_to_index_table_from_tensor",
]


def _stored_type(key_dtype: Any, num_oov_buckets: int) -> DType:
    if num_oov_buckets < 0:
        raise ValueError(f"num_oov_buckets must be greater or equal than 0, got {num_oov_buckets}.")
    if not (as_dtype(key_dtype).is_integer or key_dtype == dtypes.string):
        raise TypeError("Only integer and string keys are supported.")
    return dtypes.int64 if as_dtype(key_dtype).is_integer else dtypes.string


def _id_table(initializer: Any, default_value: Any, buckets: int, hasher_spec: HasherSpec, key_dtype: Any) -> Any:
    table = HashTable(initializer, default_value)
    return IdTableWithHashBuckets(table, buckets, hasher_spec, key_dtype=key_dtype) if buckets else table


def _positions(vocabulary: Tensor) -> Tensor:
    return convert(maths.cast(maths.range(arrays.size(vocabulary)), dtypes.int64))


def index_table_from_file(
    vocabulary_file: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: Any = -1,
    hasher_spec: HasherSpec = FastHashSpec,
    key_dtype: Any = dtypes.string,
    name: str | None = None,
    key_column_index: int = WHOLE_LINE,
    value_column_index: int = LINE_NUMBER,
    delimiter: str = "\t",
) -> Any:
    """A table from each line to its number. Other keys get a hash bucket after those, or else `default_value`."""
    columns, stored = (key_column_index, value_column_index), _stored_type(key_dtype, num_oov_buckets)
    with name_scope(name, "string_to_index"):
        initializer = TextFileIdTableInitializer(vocabulary_file, *columns, vocab_size, delimiter, "table_init", stored)
        return _id_table(initializer, default_value, num_oov_buckets, hasher_spec, key_dtype)


def index_table_from_tensor(
    mapping: Any,
    num_oov_buckets: int = 0,
    default_value: Any = -1,
    hasher_spec: HasherSpec = FastHashSpec,
    dtype: Any = dtypes.string,
    name: str | None = None,
) -> Any:
    """A table from each element to its position. Other keys get a hash bucket after those, or else `default_value`."""
    if mapping is None:
        raise ValueError("mapping must be specified.")
    stored = _stored_type(dtype, num_oov_buckets)
    with name_scope(name, "string_to_index"), init_scope():
        keys = convert(mapping)
        if keys.dtype.is_integer != stored.is_integer or not (keys.dtype.is_integer or keys.dtype == stored):
            raise ValueError(f"Expected {as_dtype(dtype).name}, got {keys.dtype.name}.")
        initializer = KeyValueTensorInitializer(maths.cast(keys, stored), _positions(keys), name="table_init")
        return _id_table(initializer, default_value, num_oov_buckets, hasher_spec, dtype)


def index_to_string_table_from_file(
    vocabulary_file: Any,
    vocab_size: int | None = None,
    default_value: Any = "UNK",
    name: str | None = None,
    key_column_index: int = LINE_NUMBER,
    value_column_index: int = WHOLE_LINE,
    delimiter: str = "\t",
) -> HashTable:
    """A table from the number of each line to that line."""
    layout = key_column_index, value_column_index, vocab_size, delimiter
    with name_scope(name, "index_to_string"):
        return HashTable(TextFileStringTableInitializer(vocabulary_file, *layout, "table_init"), default_value)


def index_to_string_table_from_tensor(mapping: Any, default_value: Any = "UNK", name: str | None = None) -> HashTable:
    """A table from each position to the string there."""
    if mapping is None:
        raise ValueError("mapping must be specified.")
    with name_scope(name, "index_to_string"), init_scope():
        words = convert(mapping, dtypes.string)
        return HashTable(KeyValueTensorInitializer(_positions(words), words, name="table_init"), default_value)


def string_to_index_table_from_file(
    vocabulary_file: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: Any = -1,
    hasher_spec: HasherSpec = FastHashSpec,
    name: str | None = None,
) -> Any:
    """The older name of `index_table_from_file`."""
    return index_table_from_file(vocabulary_file, num_oov_buckets, vocab_size, default_value, hasher_spec, name=name)


def string_to_index_table_from_tensor(
    mapping: Any,
    num_oov_buckets: int = 0,
    default_value: Any = -1,
    hasher_spec: HasherSpec = FastHashSpec,
    name: str | None = None,
) -> Any:
    """The older name of `index_table_from_tensor`."""
    return index_table_from_tensor(mapping, num_oov_buckets, default_value, hasher_spec, name=name)


def string_to_index(tensor: Any, mapping: Any, default_value: Any = -1, name: str | None = None) -> Any:
    """The position of each string in `mapping`, through a new table."""
    return index_table_from_tensor(mapping, default_value=default_value, name=name).lookup(tensor)


def index_to_string(tensor: Any, mapping: Any, default_value: Any = "UNK", name: str | None = None) -> Any:
    """The string of `mapping` at each position, through a new table."""
    return index_to_string_table_from_tensor(mapping, default_value, name).lookup(tensor)
