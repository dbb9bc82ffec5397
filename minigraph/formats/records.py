"""Record files: byte strings, each framed by its length and two checksums."""

from __future__ import annotations

import weakref
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO, ClassVar, Self

from minigraph.formats import compression, files
from minigraph.formats.encoding import MalformedError, stored_crc
from minigraph.framework import errors

_HEADER_SIZE = 12
_CRC_SIZE = 4
LARGEST_RECORD = 2**31 - 1
"""No protocol buffer is larger."""


class TFRecordCompressionType:
    """The kinds of compression of a record file."""

    NONE = 0
    ZLIB = 1
    GZIP = 2


class TFRecordOptions:
    """How a record file is compressed. The sizes of the buffers have no effect; the other arguments are zlib's."""

    compression_type_map: ClassVar[dict[int, str]] = {0: "", 1: "ZLIB", 2: "GZIP"}

    def __init__(
        self,
        compression_type: int | str | None = None,
        flush_mode: int | None = None,
        input_buffer_size: int | None = None,
        output_buffer_size: int | None = None,
        window_bits: int | None = None,
        compression_level: int | None = None,
        compression_method: int | None = None,
        mem_level: int | None = None,
        compression_strategy: int | None = None,
    ) -> None:
        self.get_compression_type_string(compression_type)
        self.compression_type, self.flush_mode = compression_type, flush_mode
        self.input_buffer_size, self.output_buffer_size = input_buffer_size, output_buffer_size
        self.window_bits, self.mem_level = window_bits, mem_level
        self.compression_level, self.compression_method = compression_level, compression_method
        self.compression_strategy = compression_strategy

    @classmethod
    def get_compression_type_string(cls, options: Any) -> str:
        """Gives "GZIP", "ZLIB" or "" for options, a `TFRecordCompressionType`, such a string or None."""
        kind: Any = options.compression_type if isinstance(options, TFRecordOptions) else options
        name: str = cls.compression_type_map.get(kind, kind) if kind else ""
        if name not in cls.compression_type_map.values():
            raise ValueError(f'Not a valid compression_type: "{kind}"')
        return name


def _as_options(options: Any) -> TFRecordOptions:
    return options if isinstance(options, TFRecordOptions) else TFRecordOptions(options)


def _compressor(options: TFRecordOptions) -> Any:
    kind = options.get_compression_type_string(options)
    if not kind:
        return None
    given: dict[str, Any] = {
        "level": options.compression_level,
        "method": options.compression_method,
        "wbits": options.window_bits,
        "memLevel": options.mem_level,
        "strategy": options.compression_strategy,
    }
    settings: dict[str, Any] = {"wbits": compression.window_bits(kind)}
    try:
        return zlib.compressobj(**settings | {name: value for name, value in given.items() if value is not None})
    except (ValueError, zlib.error) as error:
        raise errors.InvalidArgumentError(None, None, f"zlib rejects these TFRecordOptions: {error}") from None


def _finish(file: BinaryIO, compressor: Any) -> None:
    with file:
        if compressor:
            file.write(compressor.flush())


class TFRecordWriter:
    """Writes a record file. One that is never closed is completed when it is dropped, or when Python exits."""

    def __init__(self, path: files.Path, options: Any = None) -> None:
        options = _as_options(options)
        self._path, self._flush_mode = files.local_path(path), options.flush_mode
        self._compressor = _compressor(options)
        with files.accessing(self._path):
            self._file = open(self._path, "wb")  # noqa: SIM115
        self._finish = weakref.finalize(self, _finish, self._file, self._compressor)

    def _check_open(self) -> None:
        if self._file.closed:
            raise errors.FailedPreconditionError(None, None, f"Writer of {self._path} was previously closed.")

    def write(self, record: bytes) -> None:
        """Appends a record."""
        if not isinstance(record, bytes | bytearray | memoryview):
            raise TypeError(f"A record must be bytes, not {type(record).__name__}. Is SerializeToString() missing?")
        self._check_open()
        payload = bytes(record)
        if len(payload) > LARGEST_RECORD:
            raise errors.InvalidArgumentError(None, None, f"A record holds at most {LARGEST_RECORD} bytes.")
        length = len(payload).to_bytes(8, "little")
        data = b"".join([length, stored_crc(length), payload, stored_crc(payload)])
        if self._compressor:
            data = self._compressor.compress(data) + self._compressor.flush(self._flush_mode or zlib.Z_NO_FLUSH)
        with files.accessing(self._path):
            self._file.write(data)

    def flush(self) -> None:
        """Lets readers see all records so far."""
        self._check_open()
        with files.accessing(self._path):
            if self._compressor:
                self._file.write(self._compressor.flush(zlib.Z_SYNC_FLUSH))
            self._file.flush()

    def close(self) -> None:
        """Completes the file."""
        with files.accessing(self._path):
            self._finish()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def records_with_offsets(stream: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Raises `MalformedError` at the first record that is damaged or incomplete."""
    offset = 0
    while header := stream.read(_HEADER_SIZE):
        if len(header) < _HEADER_SIZE:
            raise MalformedError(f"truncated record at {offset}")
        size = int.from_bytes(header[:8], "little")
        if stored_crc(header[:8]) != header[8:]:
            hint = " (the file seems to be compressed)" if not offset and header[:1] in b"\x1f\x78" else ""
            raise MalformedError(f"corrupted record at {offset}{hint}")
        if size > LARGEST_RECORD:
            raise MalformedError(f"the record at {offset} claims {size} bytes, but the limit is {LARGEST_RECORD}")
        payload, crc = compression.read_up_to(stream, size), stream.read(_CRC_SIZE)
        if len(crc) < _CRC_SIZE:
            raise MalformedError(f"truncated record at {offset}")
        if stored_crc(payload) != crc:
            raise MalformedError(f"corrupted record at {offset}")
        yield offset, payload
        offset += _HEADER_SIZE + size + _CRC_SIZE


def tf_record_iterator(path: files.Path, options: Any = None) -> Iterator[bytes]:
    """Yields the records of a file, and raises `DataLossError` at the first that is damaged or incomplete."""
    path, options = files.local_path(path), _as_options(options)
    kind = options.get_compression_type_string(options)
    with files.reading(path), compression.open_stream(path, kind, options.window_bits) as stream:
        for _, record in records_with_offsets(stream):
            yield record
