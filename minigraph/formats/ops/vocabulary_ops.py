"""The op that fills a lookup table from the lines of a text file."""

from __future__ import annotations

import itertools
from typing import Any

from minigraph.formats import files
from minigraph.framework import DType, dtypes
from minigraph.ir.scalars import Array
from minigraph.ops.core import host_op
from minigraph.ops.core.hosting import invalid, require
from minigraph.ops.core.resources import resolve
from minigraph.ops.lookup.table_ops import Table
from minigraph.ops.strings.coding import parse_number
from minigraph.ops.strings.common import array_of, to_bytes

WHOLE_LINE, LINE_NUMBER = -2, -1


def _column(lines: list[bytes], index: int, dtype: DType, delimiter: bytes, path: str) -> Array:
    def field(number: int, line: bytes) -> Any:
        if index == LINE_NUMBER:
            return number
        fields = [line] if index == WHOLE_LINE else line.split(delimiter)
        require(index < len(fields), f"Invalid number of columns in {path} line {number}: got {len(fields)}.")
        data = fields[max(index, 0)]
        if (found := data if dtype is dtypes.string else parse_number(data, dtype)) is None:
            raise invalid(f"Field {data!r} in line {number} of {path} is not a valid {dtype.name}.")
        return found

    return array_of(itertools.starmap(field, enumerate(lines)), dtype=dtype.numpy_dtype)


@host_op("InitializeTableFromTextFileV2", out=None, types={"table_handle": dtypes.resource, "filename": dtypes.string})
def initialize_from_file(
    table_handle: Array,
    filename: Array,
    *,
    key_index: int,
    value_index: int,
    vocab_size: int = -1,
    delimiter: str = "\t",
) -> None:
    require(filename.ndim == 0 and bool(filename.item()), "filename must be a single string, and not empty.")
    table, path = resolve(table_handle, Table), files.local_path(filename.item())
    if table.is_initialized:
        return
    with files.accessing(path), open(path, "rb") as file:
        lines = [
            line.translate(None, b"\r\n") for line in itertools.islice(file, None if vocab_size < 0 else vocab_size)
        ]
    require(len(lines) >= vocab_size, f"Invalid vocab_size in {path}: expected {vocab_size} but got {len(lines)}")
    if not all(lines):
        raise invalid(f"Invalid content in {path}: line {lines.index(b'')} is empty.")
    columns = ((key_index, table.key_dtype), (value_index, table.value_dtype))
    table.fill(*(_column(lines, index, dtype, to_bytes(delimiter), path) for index, dtype in columns))
