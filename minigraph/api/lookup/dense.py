"""`DenseHashTable`."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigraph.api.lookup.tables import LookupInterface, MutableHashTable
from minigraph.framework import Tensor, executing_eagerly, init_scope, name_scope
from minigraph.framework.conversion import convert
from minigraph.ops import basic
from minigraph.ops.lookup import table_ops
from minigraph.ops.lookup.dense_ops import dense_table


class DenseHashTable(MutableHashTable):
    """A table that steps can change, whose keys have the shape of `empty_key`.

    That and `deleted_key` are no keys. `export` gives all the buckets, the empty ones too.
    """

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: Any,
        empty_key: Any,
        deleted_key: Any,
        initial_num_buckets: int | None = None,
        name: str = "MutableDenseHashTable",
        checkpoint: bool = True,
    ) -> None:
        LookupInterface.__init__(self, key_dtype, value_dtype)
        with init_scope():
            self.default_value = convert(default_value, self.value_dtype, "default_value")
            keys = [
                convert(empty_key, self.key_dtype, "empty_key"),
                convert(deleted_key, self.key_dtype, "deleted_key"),
            ]
            self._has_vectors = bool(keys[0].shape.rank)
            sizes = {} if initial_num_buckets is None else {"initial_num_buckets": initial_num_buckets}
            with name_scope(name, "MutableDenseHashTable") as scope:
                self._open(dense_table, scope, None, *keys, value_shape=self.default_value.shape, **sizes)
            if checkpoint:
                self._offer_to_savers(name)

    def _find(self, keys: Tensor) -> Tensor:
        if not self._has_vectors:
            return super()._find(keys)
        # In a function or eagerly, the op cannot see its table's attributes, and would take each number for a key.
        if executing_eagerly():
            table = self.resource_handle.op.attrs["value"]
            return convert(
                table_ops.find.body(table, np.asarray(keys), np.asarray(self.default_value)), self.value_dtype
            )
        values = super()._find(basic.placeholder_with_default(keys, None))
        values.set_shape(keys.shape[:-1].concatenate(self.default_value.shape))
        return values

    insert_or_assign = MutableHashTable.insert
    erase = MutableHashTable.remove
