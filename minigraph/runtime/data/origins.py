"""The datasets that a pipeline starts from."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np

from minigraph.formats import compression, files
from minigraph.formats.encoding import MalformedError
from minigraph.formats.records import records_with_offsets
from minigraph.framework import dtypes
from minigraph.framework.errors import OpError
from minigraph.ir.scalars import Array
from minigraph.ops.core import TypeList
from minigraph.ops.core.hosting import boxed, invalid, require
from minigraph.ops.debugging.callbacks import _translated
from minigraph.ops.strings.common import to_text
from minigraph.ops.strings.separated import parse_columns
from minigraph.runtime.data import rows
from minigraph.runtime.data.sources import Context, Cursor, Element, Source, dataset_op

_COMPONENTS = TypeList("Toutput_types")


def kept(arrays: Sequence[Array]) -> list[Array]:
    """An operand may be a fed array or a variable, and either may change after its op has run. A constant cannot."""
    return [array.copy() if array.flags.writeable or array.base is not None else array for array in arrays]


@dataset_op("TensorDataset", components=_COMPONENTS)
def tensors(components: list[Array]) -> Source:
    element = kept(components)
    return Source(lambda _: iter([element]), 1)


@dataset_op("TensorSliceDataset", components=_COMPONENTS)
def tensor_slices(components: list[Array]) -> Source:
    require(all(array.ndim for array in components), "All components must be at least 1-dimensional")
    require(len({len(array) for array in components}) == 1, "All components must have the same size in dimension 0")
    return rows.of_arrays(kept(components))


@dataset_op("RangeDataset")
def integers(start: int, stop: int, step: int) -> Source:
    require(step != 0, "step must be a non-zero integer.")
    count = min(max(-((start - stop) // step), 0), np.iinfo(np.int64).max)
    return rows.in_order(lambda numbers: [numbers * step + start], count)


@dataset_op("PythonGeneratorDataset")
def generated(captured: list[Array], *, generator: Any = None, convert: Any = None) -> Source:
    """`convert` makes an element of what `generator` yields."""
    require(callable(generator), "This dataset comes from a Python generator, and a graph file holds no Python.")
    arguments = [array if array.ndim else array[()] for array in kept(captured)]

    def elements(context: Context) -> Cursor:
        values = None
        while True:
            try:
                values = iter(generator(*arguments)) if values is None else values
                item: Element | OpError = convert(next(values))
            except StopIteration:
                return
            except Exception as error:
                item = _translated(error)
                item.__cause__ = error
            yield item
            if values is None:
                return

    return Source(elements)


def _from_files(filenames: Array, kind: bytes, read: Callable[[BinaryIO], Iterator[bytes]]) -> Source:
    require(filenames.ndim <= 1, "`filenames` must be a scalar or a vector.")
    require(kind in (b"", b"ZLIB", b"GZIP"), f"Unsupported compression_type: {kind!r}.")
    paths = [*map(files.local_path, filenames.flat)]

    def elements(context: Context) -> Cursor:
        for path in paths:
            try:
                with files.reading(path), compression.open_stream(path, kind.decode()) as stream:
                    for record in read(stream):
                        yield (boxed(record),)
            except OpError as error:
                yield error

    return Source(elements)


def _check_buffer_size(size: int) -> None:
    require(size >= 0, "`buffer_size` must be >= 0")


@dataset_op("TextLineDataset", filenames=dtypes.string)
def text_lines(filenames: Array, compression_type: bytes, buffer_size: int) -> Source:
    _check_buffer_size(buffer_size)

    def lines(stream: BinaryIO) -> Iterator[bytes]:
        return (line.translate(None, b"\r\n") for line in stream if line.strip(b"\r"))

    return _from_files(filenames, compression_type, lines)


@dataset_op("TFRecordDataset", filenames=dtypes.string)
def records(filenames: Array, compression_type: bytes, buffer_size: int) -> Source:
    _check_buffer_size(buffer_size)
    return _from_files(filenames, compression_type, lambda stream: (each for _, each in records_with_offsets(stream)))


@dataset_op("FixedLengthRecordDatasetV2", filenames=dtypes.string)
def fixed_length_records(
    filenames: Array, header_bytes: int, record_bytes: int, footer_bytes: int, buffer_size: int, compression_type: bytes
) -> Source:
    _check_buffer_size(buffer_size)
    require(header_bytes >= 0 and footer_bytes >= 0, "`header_bytes` and `footer_bytes` must be >= 0")
    require(record_bytes > 0, "`record_bytes` must be > 0")

    def read(stream: BinaryIO) -> Iterator[bytes]:
        if not compression_type:
            body = os.fstat(stream.fileno()).st_size - header_bytes - footer_bytes
            if body % record_bytes:
                raise invalid(
                    f"Excluding the header ({header_bytes} bytes) and footer ({footer_bytes} bytes), input file "
                    f'"{stream.name}" has body length {body} bytes, which is not an exact multiple of the record '
                    f"length ({record_bytes} bytes)."
                )
        compression.read_up_to(stream, header_bytes)
        ahead = compression.read_up_to(stream, footer_bytes)
        while more := compression.read_up_to(stream, record_bytes):
            if len(more) < record_bytes:
                raise MalformedError("its last record is incomplete")
            ahead += more
            yield ahead[:record_bytes]
            ahead = ahead[record_bytes:]

    return _from_files(filenames, compression_type, read)


def separated_records(stream: BinaryIO, delimiter: bytes, has_quotes: bool) -> Iterator[bytes]:
    """The lines, which end at LF, CR or both. Those that end within a quoted field are joined to the next.

    A stray quote neither opens nor closes a field, so it spoils only its own record.
    """
    ends = re.escape(delimiter) + rb"\r\n"
    opened = rb'"(?:[^"]|""|"(?=[^%s]))*+' % ends
    ends_within_quotes = re.compile(rb'(?:(?:%s"|(?!")[^%s]*+)%s)*+%s' % (opened, ends, re.escape(delimiter), opened))
    held: list[bytes] = []
    for line in (line for chunk in stream for line in chunk.splitlines(keepends=True)):
        text = b'"' + line if held else line
        if has_quotes and b'"' in text and ends_within_quotes.fullmatch(text):
            held.append(line)
        else:
            yield b"".join([*held, line.rstrip(b"\r\n")])
            held.clear()
    if held:
        yield b"".join(held)


@dataset_op("CSVDataset", filenames=dtypes.string, select_cols=dtypes.int64, record_defaults=TypeList("output_types"))
def separated(
    filenames: Array,
    compression_type: bytes,
    buffer_size: int,
    header: bool,
    field_delim: bytes,
    use_quote_delim: bool,
    na_value: bytes,
    select_cols: Array,
    record_defaults: list[Array],
) -> Source:
    defaults, chosen = kept(record_defaults), select_cols.ravel().tolist()
    require(len(chosen) in (0, len(defaults)), "select_cols should match output size")
    require(chosen == sorted(set(chosen)) and min(chosen, default=0) >= 0, "select_cols must increase from 0 or more")
    layout = defaults, to_text(field_delim), use_quote_delim, to_text(na_value), chosen

    def read(stream: BinaryIO) -> Iterator[bytes]:
        found = separated_records(stream, field_delim, use_quote_delim)
        require(not header or next(found, None) is not None, "Can't read header of file")
        return found

    def parsed(item: Element | OpError) -> Element | OpError:
        if isinstance(item, OpError):
            return item
        try:
            # An empty line is one empty field.
            return [column[0, ...] for column in parse_columns([item[0].item() or b"\n"], *layout)]
        except OpError as error:
            return error

    lines = _from_files(filenames, compression_type, read)
    return Source(lambda context: map(parsed, lines.open(context)))
