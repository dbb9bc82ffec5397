"""Rectangular parts of a tensor."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from types import EllipsisType
from typing import Any, NamedTuple, Self

import numpy as np

from minigraph.formats.encoding import MalformedError
from minigraph.framework import errors


@dataclass(frozen=True)
class Region:
    """The elements from `start` on, `shape` many along each axis."""

    start: tuple[int, ...]
    shape: tuple[int, ...]

    @classmethod
    def whole(cls, shape: tuple[int, ...]) -> Self:
        """All of a tensor."""
        return cls((0,) * len(shape), shape)

    @classmethod
    def from_extents(cls, extents: Sequence[tuple[int, int]], full_shape: tuple[int, ...]) -> Self:
        """The region that a file lists, as given by `stored_extents`."""
        shape = tuple(size if length == -1 else length for (_, length), size in zip(extents, full_shape))
        region = cls(tuple(start for start, _ in extents), shape)
        if not region.fits(full_shape):
            raise MalformedError(f"the slice {extents} lies outside the shape {list(full_shape)}")
        return region

    @property
    def stop(self) -> tuple[int, ...]:
        """The first index past the region on each axis."""
        return tuple(start + length for start, length in zip(self.start, self.shape))

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    def fits(self, full_shape: tuple[int, ...]) -> bool:
        """Whether this is a part of a tensor of that shape."""
        return len(self.start) == len(self.shape) == len(full_shape) and all(
            0 <= start <= stop <= size for start, stop, size in zip(self.start, self.stop, full_shape)
        )

    def intersect(self, other: "Region") -> "Region":
        """The elements in both regions."""
        start = tuple(map(max, self.start, other.start))
        return Region(start, tuple(max(min(a, b) - low, 0) for a, b, low in zip(self.stop, other.stop, start)))

    def index_in(self, outer: "Region") -> tuple[slice | EllipsisType, ...]:
        """Selects a view of this region, even at rank 0, from an array that holds `outer`."""
        return (*(slice(a - base, b - base) for a, b, base in zip(self.start, self.stop, outer.start)), ...)


class Slice(NamedTuple):
    """A region of a tensor of `full_shape`."""

    full_shape: tuple[int, ...]
    region: Region


def parse_slice(spec: str) -> Slice | None:
    """Reads the form that ops take, such as `4 2 0,2:-` for the first two of four rows. An empty one gives None."""
    if not spec:
        return None
    if match := re.fullmatch(r"((?:\d+ +)+)((?:-|\d+,\d+)(?::(?:-|\d+,\d+))*)", spec, re.ASCII):
        full_shape, axes = tuple(map(int, match[1].split())), match[2].split(":")
        extents = [
            (0, size) if axis == "-" else tuple(map(int, axis.split(","))) for axis, size in zip(axes, full_shape)
        ]
        region = Region(*zip(*extents))
        if len(axes) == len(full_shape) and region.fits(full_shape):
            return Slice(full_shape, region)
    raise errors.InvalidArgumentError(None, None, f"{spec!r} is not a shape and a slice within it, as '4 2 0,2:-' is.")


def stored_extents(slice_proto: Any) -> list[tuple[int, int]]:
    """The start and length on each axis of a `TensorSliceProto`, with -1 for a whole axis."""
    return [(extent.start, extent.length if extent.HasField("length") else -1) for extent in slice_proto.extent]


def any_overlap(regions: Sequence[Region]) -> bool:
    """Whether two of the regions share an element.

    It paints them on the grid that their edges form, which has no more cells than their bounding box has elements.
    """
    if len(regions) < 2:
        return False
    axes = range(len(regions[0].shape))
    edges = [sorted({edge[axis] for region in regions for edge in (region.start, region.stop)}) for axis in axes]
    cells = [{edge: cell for cell, edge in enumerate(axis_edges)} for axis_edges in edges]
    painted = np.zeros([len(axis_edges) - 1 for axis_edges in edges], bool)
    for region in regions:
        index = tuple(slice(cell[start], cell[stop]) for cell, start, stop in zip(cells, region.start, region.stop))
        if painted[index].any():
            return True
        painted[index] = True
    return False
