"""The sorted table of byte strings that is a V2 checkpoint's index, or a whole V1 checkpoint.

A file holds data blocks, an empty metaindex block, an index block that locates the data blocks, and a footer that
locates the last two. Each block is followed by a compression byte and a checksum.
"""

import bisect
import os
import struct
from collections.abc import Iterator, Mapping
from typing import BinaryIO, NamedTuple

from minigraph.formats import snappy
from minigraph.formats.encoding import MalformedError, crc32c, decode_varint, encode_varint, stored_crc
from minigraph.formats.files import open_regular

_MAGIC = bytes.fromhex("57fb808b247547db")
_FOOTER_SIZE = 48
_TRAILER_SIZE = 5
_BLOCK_SIZE = 256 * 1024
_RESTART_INTERVAL = 16
_UNCOMPRESSED, _SNAPPY = b"\0", b"\1"


class _Handle(NamedTuple):
    offset: int
    size: int

    @property
    def end(self) -> int:
        return self.offset + self.size + _TRAILER_SIZE

    def encode(self) -> bytes:
        return encode_varint(self.offset) + encode_varint(self.size)


def _decode_handle(data: bytes, position: int = 0) -> tuple[_Handle, int]:
    offset, position = decode_varint(data, position)
    size, position = decode_varint(data, position)
    return _Handle(offset, size), position


class Table:
    """Reads a table one block at a time, and keeps no file open. Damage raises `MalformedError`."""

    def __init__(self, path: str) -> None:
        self.path = path
        with open_regular(path) as file:
            self.size = file.seek(0, os.SEEK_END)
            file.seek(max(self.size - _FOOTER_SIZE, 0))
            footer = file.read(_FOOTER_SIZE)
        if len(footer) < _FOOTER_SIZE or not footer.endswith(_MAGIC):
            raise MalformedError("it is cut short or is not a table file (bad magic number)")
        _, after_metaindex = _decode_handle(footer)
        index = self._read_block(_decode_handle(footer, after_metaindex)[0])
        self._separators = list(index)
        self._handles = [_decode_handle(value)[0] for value in index.values()]
        if any(first.end > second.offset for first, second in zip(self._handles, self._handles[1:])):
            raise MalformedError("its blocks overlap")
        self._latest: tuple[int, dict[bytes, bytes]] = (-1, {})

    def items(self) -> Iterator[tuple[bytes, bytes]]:
        """Yields every key and its value, in order."""
        for handle in self._handles:
            yield from self._read_block(handle).items()

    def get(self, key: bytes) -> bytes | None:
        """Returns the value of `key`, if there is one."""
        wanted = bisect.bisect_left(self._separators, key)
        if wanted == len(self._handles):
            return None
        number, block = self._latest
        if number != wanted:
            block = self._read_block(self._handles[wanted])
            self._latest = wanted, block
        return block.get(key)

    def _read_block(self, handle: _Handle) -> dict[bytes, bytes]:
        if handle.end > self.size - _FOOTER_SIZE:
            raise MalformedError("a block lies beyond the end of the file")
        with open_regular(self.path) as file:
            file.seek(handle.offset)
            block, compression, checksum = file.read(handle.size), file.read(1), file.read(4)
        if checksum != stored_crc(compression, crc32c(block)):
            raise MalformedError("the checksum of a block does not match")
        if compression not in (_UNCOMPRESSED, _SNAPPY):
            raise MalformedError(f"a block has the unknown compression {compression.hex()}")
        return _decode_block(snappy.decompress(block) if compression == _SNAPPY else block)


def _decode_block(block: bytes) -> dict[bytes, bytes]:
    end = len(block) - 4 - 4 * int.from_bytes(block[-4:], "little")
    if end < 0:
        raise MalformedError("a block is too short for its restart points")
    # Restart points bound how far shared prefixes expand. Without them, memory could grow with the block's square.
    key_budget = 4 * _RESTART_INTERVAL * len(block)
    entries: dict[bytes, bytes] = {}
    position, previous = 0, b""
    while position < end:
        shared, position = decode_varint(block, position)
        fresh, position = decode_varint(block, position)
        value_size, position = decode_varint(block, position)
        value_start = position + fresh
        key_budget -= shared
        if shared > len(previous) or value_start + value_size > end or key_budget < 0:
            raise MalformedError("an entry does not fit its block")
        key = previous[:shared] + block[position:value_start]
        if entries and key <= previous:
            raise MalformedError("its keys are out of order")
        position, previous = value_start + value_size, key
        entries[key] = block[value_start:position]
    return entries


class _BlockBuilder:
    def __init__(self, restart_interval: int) -> None:
        self.content = bytearray()
        self._restart_interval = restart_interval
        self._restarts = [0]
        self._count = 0
        self._previous = b""

    def add(self, key: bytes, value: bytes) -> None:
        if self._count and self._count % self._restart_interval == 0:
            self._restarts.append(len(self.content))
            self._previous = b""
        shared = len(os.path.commonprefix([self._previous, key]))  # noqa: RUF071 (keys are not paths)
        self.content += b"".join([*map(encode_varint, (shared, len(key) - shared, len(value))), key[shared:], value])
        self._count += 1
        self._previous = key

    def write(self, file: BinaryIO) -> bytes:
        """Returns the encoded handle of the block."""
        block = bytes(self.content) + struct.pack(f"<{len(self._restarts) + 1}I", *self._restarts, len(self._restarts))
        handle = _Handle(file.tell(), len(block))
        file.write(block + _UNCOMPRESSED + stored_crc(_UNCOMPRESSED, crc32c(block)))
        return handle.encode()


def write_table(file: BinaryIO, entries: Mapping[bytes, bytes]) -> None:
    """Writes an uncompressed table to an empty file."""
    index, block = _BlockBuilder(1), _BlockBuilder(_RESTART_INTERVAL)
    for count, key in enumerate(sorted(entries), 1):
        block.add(key, entries[key])
        if len(block.content) >= _BLOCK_SIZE or count == len(entries):
            index.add(key, block.write(file))
            block = _BlockBuilder(_RESTART_INTERVAL)
    handles = _BlockBuilder(1).write(file) + index.write(file)
    file.write(handles.ljust(_FOOTER_SIZE - len(_MAGIC), b"\0") + _MAGIC)
