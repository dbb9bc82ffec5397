"""Where the entries of a static table come from."""

from __future__ import annotations

import os
from typing import Any

from minigraph.formats.ops.vocabulary_ops import LINE_NUMBER, WHOLE_LINE, initialize_from_file
from minigraph.framework import GraphKeys, add_to_collection, as_dtype, dtypes, init_scope, name_scope
from minigraph.framework.conversion import convert
from minigraph.ops.lookup import table_ops


class TextFileIndex:
    """What can stand for the number of a column."""

    WHOLE_LINE, LINE_NUMBER = WHOLE_LINE, LINE_NUMBER


class TableInitializerBase:
    """Fills a table of these types."""

    def __init__(self, key_dtype: Any, value_dtype: Any) -> None:
        self.key_dtype, self.value_dtype = as_dtype(key_dtype), as_dtype(value_dtype)

    def _fill(self, table: Any) -> Any:
        raise NotImplementedError

    def initialize(self, table: Any) -> Any:
        """The op that fills `table`. `tables_initializer` runs it too."""
        if (table.key_dtype, table.value_dtype) != (self.key_dtype, self.value_dtype):
            raise TypeError(f"This initializer needs a table from {self.key_dtype.name} to {self.value_dtype.name}.")
        op = self._fill(table)
        if op is not None:
            add_to_collection(GraphKeys.TABLE_INITIALIZERS, op)
        return op


class KeyValueTensorInitializer(TableInitializerBase):
    """Fills a table from a vector of keys and one of values."""

    def __init__(
        self, keys: Any, values: Any, key_dtype: Any = None, value_dtype: Any = None, name: str | None = None
    ) -> None:
        with init_scope():
            self._keys, self._values = convert(keys, key_dtype, "keys"), convert(values, value_dtype, "values")
        self._name = name or "key_value_init"
        super().__init__(self._keys.dtype.base_dtype, self._values.dtype.base_dtype)

    def _fill(self, table: Any) -> Any:
        self._keys.shape.with_rank(1).merge_with(self._values.shape)
        with name_scope(self._name, values=[table.resource_handle]):
            return table_ops.import_entries(table.resource_handle, self._keys, self._values)


class TextFileInitializer(TableInitializerBase):
    """Fills a table with an entry for each line. An index is the number of a column, or a `TextFileIndex`."""

    def __init__(
        self,
        filename: Any,
        key_dtype: Any,
        key_index: int,
        value_dtype: Any,
        value_index: int,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str | None = None,
    ) -> None:
        super().__init__(key_dtype, value_dtype)
        if isinstance(filename, str | bytes | None) and not filename:
            raise ValueError("Filename required for a table.")
        for what, index, dtype in (("Key", key_index, self.key_dtype), ("Value", value_index, self.value_dtype)):
            fits_line = dtype is dtypes.string or (what == "Key" and dtype.is_integer)
            if index < WHOLE_LINE:
                raise ValueError(f"Invalid {what.lower()} index {index}.")
            if (index == LINE_NUMBER and dtype is not dtypes.int64) or (index == WHOLE_LINE and not fits_line):
                raise ValueError(f"Signature mismatch. {what}s from index {index} cannot be {dtype.name}.")
        if vocab_size is not None and vocab_size <= 0:
            raise ValueError(f"Invalid vocab_size {vocab_size}.")
        self._filename, self._name = os.fspath(filename) if isinstance(filename, os.PathLike) else filename, name
        self._layout = key_index, value_index, vocab_size, delimiter

    def _fill(self, table: Any) -> Any:
        with name_scope(self._name, "text_file_init", [table.resource_handle]):
            path = convert(self._filename, dtypes.string, "asset_filepath")
            if not path.is_eager and path.op.type == "Const":
                add_to_collection(GraphKeys.ASSET_FILEPATHS, path)
            return initialize_from_file(table.resource_handle, path, *self._layout)


class TextFileIdTableInitializer(TextFileInitializer):
    """From each line of a file to its number."""

    def __init__(
        self,
        filename: Any,
        key_column_index: int = WHOLE_LINE,
        value_column_index: int = LINE_NUMBER,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str = "text_file_id_table_init",
        key_dtype: Any = dtypes.string,
    ) -> None:
        super().__init__(
            filename, key_dtype, key_column_index, dtypes.int64, value_column_index, vocab_size, delimiter, name
        )


class TextFileStringTableInitializer(TextFileInitializer):
    """From the number of each line of a file to that line."""

    def __init__(
        self,
        filename: Any,
        key_column_index: int = LINE_NUMBER,
        value_column_index: int = WHOLE_LINE,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str = "text_file_string_table_init",
    ) -> None:
        super().__init__(
            filename, dtypes.int64, key_column_index, dtypes.string, value_column_index, vocab_size, delimiter, name
        )
