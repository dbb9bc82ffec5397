"""The ops of lookup tables."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from minigraph.framework import DType, GraphKeys, Operation, TensorShape, dtypes, errors, get_collection
from minigraph.framework.shapes import unknown_shape
from minigraph.ir.scalars import Array
from minigraph.ops import basic
from minigraph.ops.core import TypeAttr, host_op, scalar
from minigraph.ops.core.hosting import invalid, require
from minigraph.ops.core.resources import Resource, resolve, resource_op
from minigraph.ops.core.signature import InputType
from minigraph.ops.strings.common import array_of

__all__ = ["initialize_all_tables", "tables_initializer"]


def _types(key: str = "Tin", value: str = "Tout") -> dict[str, InputType]:
    values = dict.fromkeys(["values", "default_value"], TypeAttr(value))
    return {"table_handle": dtypes.resource, "keys": TypeAttr(key), **values}


class Table(Resource):
    key_shape: tuple[int, ...] = ()

    def __init__(self, key_dtype: DType, value_dtype: DType, value_shape: Sequence[int], is_mutable: bool) -> None:
        self.key_dtype, self.value_dtype, self.value_shape = key_dtype, value_dtype, tuple(value_shape)
        self.is_mutable = self.is_initialized = is_mutable
        self.entries: dict[Any, Any] = {}
        self.lock = threading.Lock()

    def check_types(self, keys: Array, values: Array | None = None) -> None:
        for array, dtype in ((keys, self.key_dtype), (values, self.value_dtype)):
            if array is not None and array.dtype != dtype.numpy_dtype:
                raise invalid(f"The table holds {self.key_dtype.name} to {self.value_dtype.name}, not {array.dtype}.")

    def keys_in(self, keys: Array) -> tuple[list[Any], tuple[int, ...]]:
        """The keys as Python values, and the shape in which they stand."""
        return keys.ravel().tolist(), keys.shape

    def insert(self, pairs: list[tuple[Any, Any]]) -> None:
        self.entries.update(pairs)

    def exported(self) -> list[Array]:
        keys = array_of(self.entries, dtype=self.key_dtype.numpy_dtype)
        return [keys, self.stacked(list(self.entries.values()), [len(keys)])]

    def pairs(self, keys: Array, values: Array) -> list[tuple[Any, Any]]:
        self.check_types(keys, values)
        listed, outer = self.keys_in(keys)
        wanted = outer + self.value_shape
        require(values.shape == wanted, f"Expected shape {list(wanted)} for value, got {list(values.shape)}")
        return list(zip(listed, values.reshape(len(listed), *self.value_shape).tolist()))

    def fill(self, keys: Array, values: Array) -> None:
        pairs = self.pairs(keys, values)
        entries = dict(pairs)
        for key, value in () if self.is_mutable else pairs:
            if entries[key] is not value and entries[key] != value:
                message = f"HashTable has different value for same key. Key {key} has {value} and {entries[key]}."
                raise errors.FailedPreconditionError(None, None, message)
        with self.lock:
            if self.is_initialized and not self.is_mutable and entries != self.entries:
                raise errors.FailedPreconditionError(None, None, "Table was already initialized with different data.")
            self.entries, self.is_initialized = entries, True

    def stacked(self, values: list[Any], shape: Sequence[int]) -> Array:
        return np.array(values, self.value_dtype.numpy_dtype).reshape((*shape, *self.value_shape))


@resource_op("HashTableV2")
def hash_table(
    *,
    key_dtype: DType,
    value_dtype: DType,
    container: str = "",
    shared_name: str = "",
    use_node_name_sharing: bool = False,
) -> Table:
    return Table(key_dtype, value_dtype, (), is_mutable=False)


@resource_op("MutableHashTableV2")
def mutable_table(
    *,
    key_dtype: DType,
    value_dtype: DType,
    container: str = "",
    shared_name: str = "",
    use_node_name_sharing: bool = False,
) -> Table:
    return Table(key_dtype, value_dtype, (), is_mutable=True)


@resource_op("MutableHashTableOfTensorsV2")
def mutable_table_of_tensors(
    *,
    key_dtype: DType,
    value_dtype: DType,
    value_shape: TensorShape,
    container: str = "",
    shared_name: str = "",
    use_node_name_sharing: bool = False,
) -> Table:
    return Table(key_dtype, value_dtype, value_shape.as_list(), is_mutable=True)


@host_op("LookupTableImportV2", out=None, types=_types())
def import_entries(table_handle: Array, keys: Array, values: Array) -> None:
    resolve(table_handle, Table).fill(keys, values)


@host_op("InitializeTableV2", out=None, types=_types("Tkey", "Tval"))
def _initialize(table_handle: Array, keys: Array, values: Array) -> None:
    resolve(table_handle, Table).fill(keys, values)


def _found_shape(op: Operation) -> TensorShape:
    table, keys, default = op.inputs
    has_vectors = table.op.type == "MutableDenseHashTableV2" and table.op.inputs[0].shape.rank
    return (keys.shape[:-1] if has_vectors else keys.shape).concatenate(default.shape)


@host_op("LookupTableFindV2", out="Tout", types=_types(), shape=_found_shape)
def find(table_handle: Array, keys: Array, default_value: Array) -> Array:
    table = resolve(table_handle, Table)
    table.check_types(keys, default_value)
    require(default_value.shape == table.value_shape, f"The default must have the shape {list(table.value_shape)}.")
    if not table.is_initialized:
        raise errors.FailedPreconditionError(None, None, "Table not initialized. Run tf.tables_initializer() first.")
    listed, outer = table.keys_in(keys)
    with table.lock:
        found = [*map(table.entries.get, listed, itertools.repeat(default_value.tolist()))]
    return table.stacked(found, outer)


def _mutable(table_handle: Array) -> Table:
    if not (table := resolve(table_handle, Table)).is_mutable:
        raise errors.UnimplementedError(None, None, "A static table cannot change.")
    return table


@host_op("LookupTableInsertV2", out=None, types=_types())
def insert(table_handle: Array, keys: Array, values: Array) -> None:
    table = _mutable(table_handle)
    with table.lock:
        table.insert(table.pairs(keys, values))


@host_op("LookupTableRemoveV2", out=None, types=_types())
def remove(table_handle: Array, keys: Array) -> None:
    table = _mutable(table_handle)
    with table.lock:
        for key in table.keys_in(keys)[0]:
            table.entries.pop(key, None)


@host_op("LookupTableSizeV2", out=dtypes.int64, types=_types(), shape=scalar)
def size(table_handle: Array) -> Array:
    return np.array(len(resolve(table_handle, Table).entries), np.int64)


def _exported_shapes(op: Operation) -> list[TensorShape]:
    source = op.inputs[0].op
    if source.type == "MutableDenseHashTableV2":
        return [unknown_shape(2)] * 2
    is_known = "HashTable" in source.type
    return [unknown_shape(1), unknown_shape(1).concatenate(source.attrs.get("value_shape", ()) if is_known else None)]


@host_op("LookupTableExportV2", out=["Tkeys", "Tvalues"], types=_types(), shape=_exported_shapes)
def export(table_handle: Array, *, Tkeys: DType, Tvalues: DType) -> list[Array]:
    table = resolve(table_handle, Table)
    with table.lock:
        return table.exported()


def tables_initializer(name: str = "init_all_tables") -> Operation:
    """An op that initializes all the tables of the default graph."""
    return basic.group(*get_collection(GraphKeys.TABLE_INITIALIZERS), name=name)


initialize_all_tables = tables_initializer
