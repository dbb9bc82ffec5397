"""The ops of readers, which take file names from a queue and give the records in those files."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from minigraph.formats import compression, files, protos
from minigraph.formats.files import read_bytes
from minigraph.formats.records import records_with_offsets
from minigraph.framework import dtypes, errors
from minigraph.framework.shapes import unknown_shape
from minigraph.ir.scalars import Array
from minigraph.ops.core import host_op, scalar
from minigraph.ops.core.hosting import invalid
from minigraph.ops.core.resources import Resource, resolve, resource_op, wait_for
from minigraph.ops.core.signature import InputType
from minigraph.ops.queues.ops import as_count
from minigraph.ops.queues.resource import Queue

Record: TypeAlias = tuple[bytes, bytes]
_TYPES: dict[str, InputType] = {
    "reader_handle": dtypes.resource,
    "queue_handle": dtypes.resource,
    "num_records": dtypes.int64,
    "state": dtypes.string,
}


class Reader(Resource):
    """`records_of` yields the keys and values in one unit of work. With `is_whole`, there is exactly one."""

    def __init__(self, records_of: Callable[[bytes], Iterator[Record]], is_whole: bool = False) -> None:
        self._records_of, self._is_whole = records_of, is_whole
        self._lock = threading.Lock()
        self._records: Iterator[Record] | None = None
        self.produced = self.completed = 0

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        if not self._lock.acquire(blocking=False):
            wait_for(lambda seconds: self._lock.acquire(timeout=-1 if seconds is None else seconds), "the reader")
        try:
            yield
        finally:
            self._lock.release()

    def read(self, queue: Queue, most: int) -> list[Record]:
        """At least one record, and all from the same unit."""
        found: list[Record] = []
        with self._turn():
            while most > 0 and not found:
                records, self._records = self._records or self._records_of(_next_work(queue)), None
                found = list(itertools.islice(records, most))
                self.produced += len(found)
                if self._is_whole or len(found) < most:
                    self.completed += 1
                else:
                    self._records = records
        return found

    def reset(self, produced: int = 0, completed: int = 0) -> None:
        with self._turn():
            self._records, self.produced, self.completed = None, produced, completed

    def check_has_state(self) -> None:
        if not self._is_whole:
            raise errors.UnimplementedError(None, None, "This reader cannot serialize or restore its state.")


def _next_work(queue: Queue) -> bytes:
    queue.check_types([dtypes.string])
    (work,) = queue.dequeue()
    if work.size != 1:
        raise invalid(f"Expected to dequeue one file name, but got {work.size}.")
    return bytes(work.flat[0])


def _streaming(split: Callable[[BinaryIO], Iterator[tuple[int, bytes]]], compressed: str = "") -> Reader:
    """A reader whose keys are the file's name and the number that `split` gives with each record."""
    if compressed not in ("", "GZIP", "ZLIB"):
        raise invalid(f"The compression must be GZIP, ZLIB or empty: {compressed!r}")

    def records_of(work: bytes) -> Iterator[Record]:
        path = files.local_path(work)
        with files.reading(path), compression.open_stream(path, compressed) as stream:
            for number, record in split(stream):
                yield b"%s:%d" % (work, number), record

    return Reader(records_of)


def _check_not_negative(**sizes: int) -> None:
    for name, size in sizes.items():
        if size < 0:
            raise invalid(f"{name} must be >= 0 not {size}")


@resource_op("IdentityReaderV2")
def identity_reader(*, container: str = "", shared_name: str = "") -> Reader:
    return Reader(lambda work: iter([(work, work)]), is_whole=True)


@resource_op("WholeFileReaderV2")
def whole_file_reader(*, container: str = "", shared_name: str = "") -> Reader:
    return Reader(lambda work: iter([(work, read_bytes(work))]), is_whole=True)


@resource_op("TextLineReaderV2")
def text_line_reader(*, skip_header_lines: int = 0, container: str = "", shared_name: str = "") -> Reader:
    _check_not_negative(skip_header_lines=skip_header_lines)

    def split(stream: BinaryIO) -> Iterator[tuple[int, bytes]]:
        lines = enumerate((line.translate(None, b"\r\n") for line in stream), 1)
        return itertools.islice(lines, skip_header_lines, None)

    return _streaming(split)


@resource_op("TFRecordReaderV2")
def tf_record_reader(*, container: str = "", shared_name: str = "", compression_type: str = "") -> Reader:
    return _streaming(records_with_offsets, compression_type)


@resource_op("FixedLengthRecordReaderV2")
def fixed_length_record_reader(
    *,
    record_bytes: int,
    header_bytes: int = 0,
    footer_bytes: int = 0,
    hop_bytes: int = 0,
    container: str = "",
    shared_name: str = "",
    encoding: str = "",
) -> Reader:
    _check_not_negative(header_bytes=header_bytes, footer_bytes=footer_bytes, hop_bytes=hop_bytes)
    if record_bytes < 1:
        raise invalid(f"record_bytes must be > 0 not {record_bytes}")
    hop, needed = hop_bytes or record_bytes, record_bytes + footer_bytes

    def split(stream: BinaryIO) -> Iterator[tuple[int, bytes]]:
        # A record counts only if a footer's worth follows it, and a compressed stream does not know its length.
        compression.read_up_to(stream, header_bytes)
        window = compression.read_up_to(stream, needed)
        for number in itertools.count():
            if len(window) < needed:
                return
            yield number, window[:record_bytes]
            window = (window + compression.read_up_to(stream, hop))[hop:]

    return _streaming(split, encoding)


@host_op("ReaderReadV2", out=[dtypes.string, dtypes.string], types=_TYPES, shape=scalar)
def read(reader_handle: Array, queue_handle: Array) -> Record:
    return resolve(reader_handle, Reader).read(resolve(queue_handle, Queue), 1)[0]


@host_op("ReaderReadUpToV2", out=[dtypes.string, dtypes.string], types=_TYPES, shape=lambda op: unknown_shape(1))
def read_up_to(reader_handle: Array, queue_handle: Array, num_records: Array) -> list[Array]:
    records = resolve(reader_handle, Reader).read(resolve(queue_handle, Queue), as_count(num_records))
    return [np.array([record[part] for record in records], object) for part in (0, 1)]


@host_op("ReaderNumRecordsProducedV2", out=dtypes.int64, types=_TYPES, shape=scalar)
def num_records_produced(reader_handle: Array) -> np.int64:
    return np.int64(resolve(reader_handle, Reader).produced)


@host_op("ReaderNumWorkUnitsCompletedV2", out=dtypes.int64, types=_TYPES, shape=scalar)
def num_work_units_completed(reader_handle: Array) -> np.int64:
    return np.int64(resolve(reader_handle, Reader).completed)


@host_op("ReaderResetV2", out=None, types=_TYPES)
def reset(reader_handle: Array) -> None:
    resolve(reader_handle, Reader).reset()


@host_op("ReaderSerializeStateV2", out=dtypes.string, types=_TYPES, shape=scalar)
def serialize_state(reader_handle: Array) -> Any:
    reader = resolve(reader_handle, Reader)
    reader.check_has_state()
    done = reader.completed
    state = protos.ReaderBaseState(work_started=done, work_finished=done, num_records_produced=reader.produced)
    return state.SerializeToString()


@host_op("ReaderRestoreStateV2", out=None, types=_TYPES, ranks={"state": 0})
def restore_state(reader_handle: Array, state: Array) -> None:
    from google.protobuf.message import DecodeError

    reader = resolve(reader_handle, Reader)
    reader.check_has_state()
    try:
        parsed = protos.ReaderBaseState.FromString(state[()])
    except (DecodeError, TypeError):
        raise invalid(f"Could not parse state for a reader: {state!r}") from None
    reader.reset(parsed.num_records_produced, parsed.work_finished)
