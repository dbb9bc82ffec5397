"""Reads V1 checkpoints: tables whose empty key lists the tensors, and whose other keys hold `TensorProto`s."""

import os
from typing import Any

from numpy.typing import NDArray

from minigraph.formats import protos, snappy
from minigraph.formats.checkpoint import naming
from minigraph.formats.checkpoint.reader import Piece, Reader, StoredTensor, stored_shape
from minigraph.formats.checkpoint.region import Region, stored_extents
from minigraph.formats.encoding import MalformedError
from minigraph.formats.files import reading
from minigraph.formats.table import Table
from minigraph.formats.tensor_values import typed_values


class V1Reader(Reader):
    """A V1 checkpoint, in one file or in several shards."""

    def __init__(self, prefix: str, paths: list[str]) -> None:
        super().__init__(prefix)
        self._tables: dict[bytes, Table] = {}
        self._total_size = 0
        for path in paths:
            with reading(path):
                self._add(Table(os.path.realpath(path)))

    def _add(self, table: Table) -> None:
        self._total_size += table.size
        listing = protos.SavedTensorSlices.FromString(table.get(b"") or b"")
        if not listing.HasField("meta"):
            raise MalformedError("it has no list of tensors")
        for listed in listing.meta.tensor:
            dtype, shape = listed.type, stored_shape(listed.shape)
            tensor = self._tensors.setdefault(listed.name, StoredTensor(dtype, shape, []))
            if (tensor.type_number, tensor.shape) != (dtype, shape):
                raise MalformedError(f"the slices of {listed.name!r} disagree on its type or shape")
            for extents in map(stored_extents, listed.slice):
                piece = Piece(Region.from_extents(extents, shape), naming.slice_key(listed.name, extents))
                if piece.key in self._tables:
                    raise MalformedError(f"the slice {extents} of {listed.name!r} is listed twice")
                tensor.pieces.append(piece)
                self._tables[piece.key] = table

    def _check_stored(self, tensor: StoredTensor, pieces: list[Piece]) -> None:
        # Before compression, every element takes at least a byte.
        if sum(piece.region.size for piece in pieces) > self._total_size * snappy.MAX_EXPANSION:
            raise MalformedError(f"the file is too small for the shape {list(tensor.shape)}")

    def _read_piece(self, piece: Piece, out: NDArray[Any]) -> None:
        saved = protos.SavedTensorSlices.FromString(self._tables[piece.key].get(piece.key) or b"")
        values = typed_values(saved.data.data, out.dtype)
        if values.size != out.size:
            raise MalformedError(f"a slice of {out.size} elements holds {values.size}")
        out.reshape(-1)[:] = values
