"""Comma-separated values."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from minigraph.framework import Operation, Tensor, TensorShape, as_dtype, dtypes
from minigraph.ir.scalars import Array
from minigraph.ops.core import TypeList, host_op
from minigraph.ops.core.hosting import invalid, require
from minigraph.ops.strings.coding import NUMBER_TYPES, parse_number
from minigraph.ops.strings.common import array_of, to_bytes


def split_fields(record: bytes, delimiter: bytes, has_quotes: bool) -> list[bytes]:
    if not re.search(rb'["\r\n]', record):
        return record.split(delimiter)
    escaped = re.escape(delimiter)
    quoted, plain = (rb'"((?:[^"]|"")*+)"', b'"') if has_quotes else (b"((?!))", b"")
    field = re.compile(rb"[\r\n]*+(?:%s|([^%s%s\r\n]*))(%s|\Z)" % (quoted, escaped, plain, escaped))
    fields, position = [], 0
    while match := field.match(record, position):
        fields.append(match[2] if match[1] is None else match[1].replace(b'""', b'"'))
        if not match[3]:
            return fields
        position = match.end()
    raise invalid(f"Field {len(fields)} has a quote that is not closed or escaped, or a line end outside quotes.")


def parse_columns(
    records: Sequence[bytes],
    defaults: Sequence[Array],
    delimiter: str,
    has_quotes: bool,
    missing: str,
    chosen: Sequence[int],
) -> list[Array]:
    """A vector for each column."""
    require(len(to_bytes(delimiter)) == 1, "field_delim should be only 1 char")
    rows = [split_fields(record, to_bytes(delimiter), has_quotes) if record else [] for record in records]
    rows = [[row[i] for i in chosen if i < len(row)] for row in rows] if chosen else rows
    for number, row in enumerate(rows):
        require(len(row) == len(defaults), f"Expect {len(defaults)} fields but have {len(row)} in record {number}")

    def column(position: int, default: Array) -> Array:
        require(default.ndim <= 1 and default.size <= 1, f"Field {position} has more than one default.")
        dtype, absent = as_dtype(default.dtype), (b"", to_bytes(missing))

        def value(number: int, data: bytes) -> Any:
            if data in absent:
                require(default.size == 1, f"Field {position} is required but missing in record {number}!")
                return default.item()
            if (found := data if dtype is dtypes.string else parse_number(data, dtype)) is None:
                raise invalid(f"Field {position} in record {number} is not a valid {dtype.name}: {data!r}")
            return found

        with np.errstate(over="ignore"):
            return array_of((value(number, row[position]) for number, row in enumerate(rows)), dtype=default.dtype)

    return [column(position, default) for position, default in enumerate(defaults)]


def check_defaults(defaults: Sequence[Tensor], select_cols: Sequence[int] | None) -> None:
    for default in defaults:
        if default.dtype.base_dtype not in (*NUMBER_TYPES, dtypes.string):
            raise TypeError(f"A column must be float32, float64, int32, int64 or string, not {default.dtype.name}.")
        if (default.shape.rank or 0) > 1 or (default.shape.num_elements() or 0) > 1:
            raise ValueError("Shape of a default must be a length-0 or length-1 vector, or a scalar.")
    if select_cols is not None:
        if list(select_cols) != sorted(set(select_cols)) or any(column < 0 for column in select_cols):
            raise ValueError("select_cols must be strictly increasing, and not negative.")
        if len(select_cols) != len(defaults):
            raise ValueError("Length of select_cols and record_defaults do not match.")


def _column_shapes(op: Operation) -> TensorShape:
    check_defaults(op.inputs[1:], op.attrs.get("select_cols") or None)
    return op.inputs[0].shape


@host_op(
    "DecodeCSV",
    out=lambda attrs: attrs["OUT_TYPE"],
    types={"records": dtypes.string, "record_defaults": TypeList("OUT_TYPE")},
    shape=_column_shapes,
)
def _decode_csv(
    records: Array,
    record_defaults: list[Array],
    *,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: tuple[int, ...] = (),
) -> list[Array]:
    columns = parse_columns([*records.flat], record_defaults, field_delim, use_quote_delim, na_value, select_cols)
    return [column.reshape(records.shape) for column in columns]


def decode_csv(
    records: Any,
    record_defaults: Sequence[Any],
    field_delim: str = ",",
    use_quote_delim: bool = True,
    name: str | None = None,
    na_value: str = "",
    select_cols: Sequence[int] | None = None,
) -> list[Tensor]:
    """A tensor for each column. A default gives the column's type, and an empty one makes the column required."""
    return _decode_csv(records, record_defaults, field_delim, use_quote_delim, na_value, select_cols, name)
