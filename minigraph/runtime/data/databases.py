"""The rows of an SQLite query."""

from __future__ import annotations

import contextlib
import os
import pathlib
from typing import TYPE_CHECKING, Any

import numpy as np

from minigraph.framework import DType, dtypes
from minigraph.ir.scalars import Array
from minigraph.ops.core.hosting import boxed, invalid, require
from minigraph.runtime.data.sources import Context, Cursor, Source, dataset_op

if TYPE_CHECKING:
    import sqlite3


def _converted(database: sqlite3.Connection, value: Any, dtype: DType) -> Array:
    """SQLite converts between its types, and NULL is zero or empty."""
    kind, name = (
        (bytes, "BLOB") if dtype is dtypes.string else (float, "REAL") if dtype.is_floating else (int, "INTEGER")
    )
    if not isinstance(value, kind):
        value = kind() if value is None else database.execute(f"SELECT CAST(? AS {name})", [value]).fetchone()[0]
    return boxed(value) if kind is bytes else np.array(value).astype(dtype.numpy_dtype)


@dataset_op("SqlDataset")
def query_rows(driver_name: bytes, data_source_name: bytes, query: bytes, *, output_types: tuple[DType, ...]) -> Source:
    import sqlite3  # Python can be built without it.

    require(driver_name == b"sqlite", f"The database type {driver_name.decode()!r} is not supported, only 'sqlite'.")
    path = pathlib.Path(os.fsdecode(data_source_name)).absolute()

    def rows(context: Context) -> Cursor:
        try:
            # Successive elements may be taken by different threads.
            connection = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, check_same_thread=False)
            with contextlib.closing(connection) as database:
                database.text_factory = bytes
                found = database.execute(query.decode())
                if (count := len(found.description or ())) != len(output_types):
                    yield invalid(f"The query has {count} columns, but output_types has {len(output_types)}.")
                    return
                for row in found:
                    yield [_converted(database, value, dtype) for value, dtype in zip(row, output_types)]
        except (sqlite3.Error, UnicodeDecodeError) as error:
            yield invalid(f"The query {query!r} failed on {path}: {error}")

    return Source(rows)
