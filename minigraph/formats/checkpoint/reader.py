"""What both checkpoint formats share: named tensors, each stored in one or more pieces."""

import abc
import builtins
import math
import operator
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minigraph.formats.checkpoint.region import Region, any_overlap
from minigraph.formats.encoding import MalformedError
from minigraph.formats.files import reading
from minigraph.framework import dtypes, errors

_MAX_RANK = 64  # NumPy's limit.
_MAX_ELEMENTS = 2**58  # NumPy refuses even an empty array if its other axes overflow a count of bytes.


@dataclass(frozen=True)
class Piece:
    """A region of a tensor, and the key that it is stored under."""

    region: Region
    key: bytes


@dataclass(frozen=True)
class StoredTensor:
    """What a checkpoint lists about one tensor."""

    type_number: int
    shape: tuple[int, ...]
    pieces: list[Piece]

    @property
    def dtype(self) -> dtypes.DType:
        """Resolved on use, so that a tensor of a type that we lack leaves the others readable."""
        try:
            return dtypes.as_dtype(self.type_number).base_dtype
        except TypeError:
            raise MalformedError(f"its type, DataType {self.type_number}, is not supported") from None


class Reader(abc.ABC):
    """The tensors of one checkpoint. It keeps no file open, and threads may share it."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self._tensors: dict[str, StoredTensor] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def names(self) -> list[str]:
        """The names of all tensors, sorted. A partitioned tensor is listed once."""
        return sorted(self._tensors)

    def dtype(self, name: str) -> dtypes.DType:
        """The element type of a tensor."""
        with self._reading(name):
            return self._find(name).dtype

    def shape(self, name: str) -> tuple[int, ...]:
        """The full shape of a tensor."""
        return self._find(name).shape

    def read(
        self,
        name: str,
        slice: Sequence[builtins.slice] | None = None,
        out: NDArray[Any] | None = None,
        allocate: Callable[[tuple[int, ...], np.dtype[Any]], NDArray[Any]] = np.empty,
    ) -> NDArray[Any]:
        """Returns a tensor, or the part that `slice` selects with one Python slice per axis, however it was split.

        The result is a new array from `allocate`, or `out`, whose content is undefined after an error. Strings are
        `bytes` objects.
        """
        tensor = self._find(name)
        wanted = Region.whole(tensor.shape) if slice is None else _selected_region(name, slice, tensor.shape)
        with self._reading(name):
            if not tensor.dtype.is_numpy_compatible:
                raise MalformedError(f"values of type {tensor.dtype.name} have no form as an array")
            dtype = tensor.dtype.numpy_dtype
            if out is not None and (out.shape != wanted.shape or out.dtype != dtype or not out.flags.writeable):
                raise ValueError(
                    f"Reading {name!r} needs a writable {dtype} array of shape {list(wanted.shape)}, "
                    f"but `out` is {out.dtype} of shape {list(out.shape)}."
                )
            parts = [(piece, part) for piece in tensor.pieces if (part := piece.region.intersect(wanted)).size]
            # In this order, nothing is allocated until the files are known to be large enough to fill it.
            self._check_stored(tensor, [piece for piece, _ in parts])
            if sum(part.size for _, part in parts) != wanted.size or any_overlap([part for _, part in parts]):
                raise MalformedError("its stored slices overlap or leave a gap")
            result = allocate(wanted.shape, dtype) if out is None else out
            for piece, part in parts:
                target = result[part.index_in(wanted)]
                if part == piece.region and target.flags.c_contiguous:
                    self._read_piece(piece, target)
                else:
                    # A checksum covers a whole piece, so all of it is read.
                    whole_piece = np.empty(piece.region.shape, dtype)
                    self._read_piece(piece, whole_piece)
                    target[...] = whole_piece[part.index_in(piece.region)]
        return result

    def _reading(self, name: str) -> AbstractContextManager[None]:
        return reading(f"{name!r} from the checkpoint {self.prefix}")

    def _find(self, name: str) -> StoredTensor:
        if name not in self._tensors:
            raise errors.NotFoundError(None, None, f"Key {name} not found in checkpoint {self.prefix}")
        return self._tensors[name]

    @abc.abstractmethod
    def _check_stored(self, tensor: StoredTensor, pieces: list[Piece]) -> None:
        """Raises `MalformedError` unless the files can hold these pieces."""

    @abc.abstractmethod
    def _read_piece(self, piece: Piece, out: NDArray[Any]) -> None:
        """Fills a C-contiguous array of the piece's shape."""


def _selected_region(name: str, index: Sequence[slice], shape: tuple[int, ...]) -> Region:
    start = tuple(operator.index(axis.start or 0) for axis in index)
    stop = [size if axis.stop is None else operator.index(axis.stop) for axis, size in zip(index, shape)]
    region = Region(start, tuple(high - low for low, high in zip(start, stop)))
    if not region.fits(shape) or any(axis.step not in (None, 1) for axis in index):
        message = f"{list(index)} is not one contiguous range within each axis of {name!r}, of shape {list(shape)}."
        raise errors.InvalidArgumentError(None, None, message)
    return region


def stored_shape(shape_proto: Any) -> tuple[int, ...]:
    """The sizes in a `TensorShapeProto`, which must be those of a possible array."""
    shape = tuple(dim.size for dim in shape_proto.dim)
    if len(shape) > _MAX_RANK or min(shape, default=0) < 0 or math.prod(filter(None, shape)) > _MAX_ELEMENTS:
        raise MalformedError(f"no tensor has the shape {list(shape[: _MAX_RANK + 1])}")
    return shape
