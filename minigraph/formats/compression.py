"""Reads a file that is plain, or compressed as a whole with GZIP or ZLIB."""

from __future__ import annotations

import io
import zlib
from typing import Any, BinaryIO

from minigraph.formats.encoding import MalformedError

_CHUNK = 1 << 16
_LARGEST_READ = 1 << 24


def window_bits(compression: str, bits: int = zlib.MAX_WBITS) -> int:
    """The `wbits` by which zlib knows this kind of compression."""
    return bits + 16 if compression == "GZIP" else bits


def open_stream(path: str, compression: str = "", bits: int | None = None) -> BinaryIO:
    """Opens a file for its uncompressed content. `bits` is zlib's `wbits`, if not the usual one."""
    if not compression:
        return open(path, "rb")
    return io.BufferedReader(_Inflater(io.FileIO(path), window_bits(compression) if bits is None else bits), _CHUNK)


def read_up_to(stream: BinaryIO, size: int) -> bytes:
    """Like `read`, but takes no more memory than the stream has content, whatever `size` a file claims."""
    if size <= _LARGEST_READ:
        return stream.read(size)
    parts = []
    while size and (part := stream.read(min(size, _LARGEST_READ))):
        parts.append(part)
        size -= len(part)
    return b"".join(parts)


class _Inflater(io.RawIOBase):
    """Unlike `gzip`, it takes ZLIB too, and a stream that its writer has flushed but not yet ended."""

    def __init__(self, file: io.FileIO, bits: int) -> None:
        self._file, self._bits = file, bits
        self._zlib = zlib.decompressobj(bits)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            pending = self._zlib.unused_data if self._zlib.eof else self._zlib.unconsumed_tail
            if self._zlib.eof:  # Files that were joined with `cat` hold several streams.
                self._zlib = zlib.decompressobj(self._bits)
            compressed = pending or self._file.read(_CHUNK)
            try:
                data = self._zlib.decompress(compressed, len(buffer))
            except zlib.error as error:
                raise MalformedError(f"it is damaged, or not compressed in this way ({error})") from None
            if data or not compressed:
                buffer[: len(data)] = data
                return len(data)

    def close(self) -> None:
        self._file.close()
        super().close()
