"""Readers: they turn a queue of file names into a stream of records, each with a key that says where it was."""

from __future__ import annotations

from typing import Any, NamedTuple

from minigraph.formats.ops import reader_ops
from minigraph.formats.records import TFRecordOptions
from minigraph.framework import Operation, Tensor

__all__ = [
    "FixedLengthRecordReader",
    "IdentityReader",
    "ReaderBase",
    "TFRecordReader",
    "TextLineReader",
    "WholeFileReader",
]


class ReaderReadV2(NamedTuple):
    key: Tensor
    value: Tensor


class ReaderReadUpToV2(NamedTuple):
    keys: Tensor
    values: Tensor


class ReaderBase:
    """A unit of work is one string from the queue. Threads may share a reader, and then take turns."""

    def __init__(self, reader_ref: Tensor, supports_serialize: bool = False) -> None:
        self.reader_ref, self.supports_serialize = reader_ref, supports_serialize

    def read(self, queue: Any, name: str | None = None) -> ReaderReadV2:
        """The next key and value. At the end of a file it takes the next name from `queue`."""
        return ReaderReadV2(*reader_ops.read(self.reader_ref, getattr(queue, "queue_ref", queue), name))

    def read_up_to(self, queue: Any, num_records: Any, name: str | None = None) -> ReaderReadUpToV2:
        """Vectors of the next keys and values, which are shorter than `num_records` at the end of a file."""
        handle = getattr(queue, "queue_ref", queue)
        return ReaderReadUpToV2(*reader_ops.read_up_to(self.reader_ref, handle, num_records, name))

    def num_records_produced(self, name: str | None = None) -> Tensor:
        """How many records it has given."""
        return reader_ops.num_records_produced(self.reader_ref, name)

    def num_work_units_completed(self, name: str | None = None) -> Tensor:
        """How many files it has read to their end."""
        return reader_ops.num_work_units_completed(self.reader_ref, name)

    def serialize_state(self, name: str | None = None) -> Tensor:
        """A string for `restore_state`, if the reader `supports_serialize`."""
        return reader_ops.serialize_state(self.reader_ref, name)

    def restore_state(self, state: Any, name: str | None = None) -> Operation:
        """An op that returns the reader to a serialized state."""
        return reader_ops.restore_state(self.reader_ref, state, name)

    def reset(self, name: str | None = None) -> Operation:
        """An op that drops the current file, and clears the counts."""
        return reader_ops.reset(self.reader_ref, name)


class IdentityReader(ReaderBase):
    """Gives each string of the queue as both key and value."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(reader_ops.identity_reader(name=name), supports_serialize=True)


class WholeFileReader(ReaderBase):
    """Gives each file's name and content."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(reader_ops.whole_file_reader(name=name), supports_serialize=True)


class TextLineReader(ReaderBase):
    """Gives the lines of each file, without their ends."""

    def __init__(self, skip_header_lines: int | None = None, name: str | None = None) -> None:
        super().__init__(reader_ops.text_line_reader(skip_header_lines, name=name))


class FixedLengthRecordReader(ReaderBase):
    """Gives records of one size, which start `hop_bytes` apart. `encoding` may be "GZIP" or "ZLIB"."""

    def __init__(
        self,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        hop_bytes: int | None = None,
        name: str | None = None,
        encoding: str | None = None,
    ) -> None:
        sizes = record_bytes, header_bytes, footer_bytes, hop_bytes
        super().__init__(reader_ops.fixed_length_record_reader(*sizes, encoding=encoding, name=name))


class TFRecordReader(ReaderBase):
    """Gives the records of record files."""

    def __init__(self, name: str | None = None, options: Any = None) -> None:
        compressed = TFRecordOptions.get_compression_type_string(options)
        super().__init__(reader_ops.tf_record_reader(compression_type=compressed, name=name))
