"""Reads V2 checkpoints: an index table that locates row-major bytes in one or more data files."""

import collections
import os
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from minigraph.formats import protos
from minigraph.formats.checkpoint import naming
from minigraph.formats.checkpoint.reader import Piece, Reader, StoredTensor, stored_shape
from minigraph.formats.checkpoint.region import Region, stored_extents
from minigraph.formats.checkpoint.strings import decode_strings
from minigraph.formats.encoding import MalformedError, crc32c, mask_crc, raw_bytes
from minigraph.formats.files import accessing, open_regular, reading
from minigraph.formats.table import Table
from minigraph.framework import dtypes

BUNDLE_VERSION = 1
# Small enough to still be in the processor's cache for its checksum.
CHUNK_SIZE = 1 << 19


class BundleReader(Reader):
    """A V2 checkpoint."""

    def __init__(self, prefix: str) -> None:
        super().__init__(prefix)
        # The data files are opened later, when the working directory may be another.
        self._data_prefix = prefix if os.path.isabs(prefix) else os.path.join(os.getcwd(), prefix)
        with reading(naming.index_path(prefix)):
            values = dict(Table(naming.index_path(prefix)).items())
            self.shard_count = _shard_count(values.pop(b"", None))
            self.entries = {key: protos.BundleEntryProto.FromString(value) for key, value in values.items()}
            for key, entry in self.entries.items():
                if not key.startswith(b"\0"):
                    self._tensors[naming.tensor_name(key)] = self._describe(key, entry)

    def _describe(self, key: bytes, entry: Any) -> StoredTensor:
        name, shape = naming.tensor_name(key), stored_shape(entry.shape)
        pieces: dict[bytes, Piece] = {}
        for extents in map(stored_extents, entry.slices):
            piece = Piece(Region.from_extents(extents, shape), naming.slice_key(name, extents))
            stored = self.entries.get(piece.key)
            if stored is None or stored.dtype != entry.dtype or stored_shape(stored.shape) != piece.region.shape:
                raise MalformedError(f"the slice {extents} of {name!r} is missing or differs from its listing")
            if pieces.setdefault(piece.key, piece) is not piece:
                raise MalformedError(f"the slice {extents} of {name!r} is listed twice")
        return StoredTensor(entry.dtype, shape, [*pieces.values()] or [Piece(Region.whole(shape), key)])

    def _data_path(self, entry: Any) -> str:
        if not 0 <= entry.shard_id < self.shard_count:
            raise MalformedError(f"it lies in shard {entry.shard_id} of {self.shard_count}")
        return naming.data_path(self._data_prefix, entry.shard_id, self.shard_count)

    def _check_stored(self, tensor: StoredTensor, pieces: list[Piece]) -> None:
        claimed: collections.Counter[str] = collections.Counter()
        for piece in pieces:
            entry = self.entries[piece.key]
            if tensor.dtype == dtypes.string:
                size_fits = entry.size >= piece.region.size + 4
            else:
                size_fits = entry.size == piece.region.size * tensor.dtype.size
            if not size_fits:
                raise MalformedError(f"{entry.size} bytes do not match the shape {list(piece.region.shape)}")
            path = self._data_path(entry)
            with accessing(path):
                file_size = os.path.getsize(path)
            claimed[path] += entry.size
            if entry.offset < 0 or max(entry.offset + entry.size, claimed[path]) > file_size:
                raise MalformedError(f"it does not lie within {path}, which may be cut short")

    def _read_piece(self, piece: Piece, out: NDArray[Any]) -> None:
        entry = self.entries[piece.key]
        path = self._data_path(entry)
        with open_regular(path) as file:
            file.seek(entry.offset)
            if out.dtype == object:
                strings, crc = decode_strings(file.read(entry.size), out.size)
                out.reshape(-1)[:] = np.array(strings, object)
            else:
                crc = _read_numbers(file, out)
        if mask_crc(crc) != entry.crc32c:
            raise MalformedError(f"the checksum does not match the bytes in {path}")


def _shard_count(serialized_header: bytes | None) -> int:
    if serialized_header is None:
        raise MalformedError("it has no header")
    header = protos.BundleHeaderProto.FromString(serialized_header)
    if header.endianness != protos.BundleHeaderProto.LITTLE:
        raise MalformedError("it is not little-endian")
    if header.version.min_consumer > BUNDLE_VERSION or BUNDLE_VERSION in header.version.bad_consumers:
        raise MalformedError(f"it rules out readers of version {BUNDLE_VERSION} of the format")
    return int(header.num_shards)


def _read_numbers(file: BinaryIO, out: NDArray[Any]) -> int:
    target, crc = raw_bytes(out), 0
    for start in range(0, target.size, CHUNK_SIZE):
        chunk = target[start : start + CHUNK_SIZE]
        if file.readinto(chunk) != chunk.size:  # type: ignore[attr-defined]
            raise MalformedError("its data file is cut short")
        crc = crc32c(chunk, crc)
    if out.dtype == bool:
        # Compiled code relies on a true being exactly 1.
        np.minimum(target, 1, out=target)
    return crc
