"""What is known of a tensor's shape while the graph is built."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, overload

from minigraph.framework import hooks
from minigraph.framework.dimension import Dimension, as_size

__all__ = ["Dimension", "Sizes", "TensorShape", "as_shape", "dimension_at_index", "dimension_value", "unknown_shape"]

Sizes = tuple[int | None, ...]


def _as_sizes(dims: Any) -> Sizes | None:
    if type(dims) is tuple or type(dims) is list:
        for size in dims:
            if size is not None and (type(size) is not int or size < 0):
                return tuple(map(as_size, dims))
        return tuple(dims)
    if dims is None:
        return None
    if isinstance(dims, TensorShape):
        return dims.sizes
    if isinstance(dims, str | bytes):
        raise TypeError(f"A string is not a shape: {dims!r}.")
    if hasattr(dims, "unknown_rank"):  # A TensorShapeProto, told by its fields so that protobuf need not load.
        return None if dims.unknown_rank else tuple(None if dim.size == -1 else as_size(dim.size) for dim in dims.dim)
    try:
        items = iter(dims)
    except TypeError:
        return (as_size(dims),)
    return tuple(map(as_size, items))


def _disagreement(mine: Sizes, theirs: Sizes) -> str:
    if len(mine) != len(theirs):
        return f"Shapes must be equal rank, but are {len(mine)} and {len(theirs)}."
    axis = next(axis for axis, (a, b) in enumerate(zip(mine, theirs)) if a is not None and b not in (None, a))
    return f"Dimension {axis} in both shapes must be equal, but are {mine[axis]} and {theirs[axis]}."


def too_few_axes(least: int, rank: int) -> str:
    return f"Shape must be at least rank {least} but is rank {rank}"


def bracketed(shape: TensorShape) -> str:
    """A shape as the errors of ops spell it: `[2,?]`."""
    return "?" if shape.sizes is None else str(list(shape.sizes)).replace("None", "?").replace(" ", "")


class TensorShape:
    """An immutable shape whose rank, or any of whose sizes, may be unknown."""

    __slots__ = ("_sizes",)

    def __init__(self, dims: Any) -> None:
        self._sizes = _as_sizes(dims)

    @property
    def sizes(self) -> Sizes | None:
        """Internal. The sizes as plain integers or `None`; `None` if the rank is unknown."""
        return self._sizes

    @property
    def rank(self) -> int | None:
        """The number of axes, or `None` if it is unknown."""
        return None if self._sizes is None else len(self._sizes)

    @property
    def ndims(self) -> int | None:
        """The same as `rank`."""
        return self.rank

    @property
    def dims(self) -> list[Dimension] | None:
        """The sizes as `Dimension`s, or `None` if the rank is unknown."""
        return None if self._sizes is None else list(self)

    _dims = dims  # Programs read it by this name too.

    def _ranked(self, action: str) -> Sizes:
        if self._sizes is None:
            raise ValueError(f"Cannot {action} a shape with unknown rank.")
        return self._sizes

    def as_list(self) -> list[Any]:
        """Returns the sizes as integers, with `None` for the unknown ones."""
        if self._sizes is None:
            raise ValueError("as_list() is not defined on an unknown TensorShape.")
        return list(self._sizes)

    def as_proto(self) -> Any:
        """Returns this shape as a `TensorShapeProto`."""
        return hooks.get_serialization().shape_proto(self)

    def is_fully_defined(self) -> bool:
        """Whether the rank and every size are known."""
        return self._sizes is not None and None not in self._sizes

    def assert_is_fully_defined(self) -> None:
        """Raises `ValueError` unless the rank and every size are known."""
        if not self.is_fully_defined():
            raise ValueError(f"Shape {self} is not fully defined")

    def num_elements(self) -> int | None:
        """Returns the product of the sizes, or `None` if one is unknown."""
        return math.prod(self.as_list()) if self.is_fully_defined() else None

    def is_compatible_with(self, other: Any) -> bool:
        """Whether one tensor could have both shapes."""
        mine, theirs = self._sizes, _as_sizes(other)
        if mine is None or theirs is None or mine == theirs:
            return True
        return len(mine) == len(theirs) and all(a is None or b is None or a == b for a, b in zip(mine, theirs))

    def assert_is_compatible_with(self, other: Any) -> None:
        """Raises `ValueError` if no tensor could have both shapes."""
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {as_shape(other)} are incompatible")

    def merge_with(self, other: Any) -> TensorShape:
        """Returns all that two compatible shapes know."""
        shape = as_shape(other)
        if self._sizes is None:
            return shape
        if shape._sizes is None or shape._sizes == self._sizes:
            return self
        if not self.is_compatible_with(shape):
            raise ValueError(
                f"Shapes {self} and {shape} are not compatible. {_disagreement(self._sizes, shape._sizes)}"
            )
        return TensorShape([b if a is None else a for a, b in zip(self._sizes, shape._sizes)])

    def most_specific_compatible_shape(self, other: Any) -> TensorShape:
        """Returns only what the two shapes agree on."""
        mine, theirs = self._sizes, _as_sizes(other)
        if mine is None or theirs is None or len(mine) != len(theirs):
            return TensorShape(None)
        return TensorShape([a if a == b else None for a, b in zip(mine, theirs)])

    def concatenate(self, other: Any) -> TensorShape:
        """Returns these axes followed by those of `other`."""
        theirs = _as_sizes(other)
        return TensorShape(None if self._sizes is None or theirs is None else self._sizes + theirs)

    def assert_same_rank(self, other: Any) -> None:
        """Raises `ValueError` if the two ranks are known to differ."""
        shape = as_shape(other)
        if self.rank is not None and shape.rank not in (None, self.rank):
            raise ValueError(f"Shapes {self} and {shape} must have the same rank")

    def assert_has_rank(self, rank: int) -> None:
        """Raises `ValueError` if the rank is known and is not `rank`."""
        if self.rank not in (None, rank):
            raise ValueError(f"Shape {self} must have rank {rank}. Shape must be rank {rank} but is rank {self.rank}.")

    def with_rank(self, rank: int | None) -> TensorShape:
        """Returns this shape with the given rank, or raises `ValueError` if it has another."""
        if rank is None:
            return self
        self.assert_has_rank(rank)
        return unknown_shape(rank) if self._sizes is None else self

    def with_rank_at_least(self, rank: int) -> TensorShape:
        """Returns this shape, or raises `ValueError` if it has fewer axes."""
        if self._sizes is not None and len(self._sizes) < rank:
            raise ValueError(f"Shape {self} must have rank at least {rank}. {too_few_axes(rank, len(self._sizes))}.")
        return self

    def with_rank_at_most(self, rank: int) -> TensorShape:
        """Returns this shape, or raises `ValueError` if it has more axes."""
        if self._sizes is not None and len(self._sizes) > rank:
            raise ValueError(f"Shape {self} must have rank at most {rank}")
        return self

    @overload
    def __getitem__(self, key: slice) -> TensorShape: ...
    @overload
    def __getitem__(self, key: int) -> Dimension: ...
    def __getitem__(self, key: int | slice) -> Dimension | TensorShape:
        if not isinstance(key, slice):
            return Dimension(None if self._sizes is None else self._sizes[key])
        if self._sizes is not None:
            return TensorShape(self._sizes[key])
        if key.step is not None:
            raise ValueError("Cannot slice a shape with unknown rank by a step.")
        start = key.start or 0
        return unknown_shape(None if key.stop is None or start < 0 or key.stop < 0 else key.stop - start)

    def __len__(self) -> int:
        return len(self._ranked("take the length of"))

    def __iter__(self) -> Iterator[Dimension]:
        return map(Dimension, self._ranked("iterate over"))

    def __bool__(self) -> bool:
        return self._sizes is not None

    def __add__(self, other: Any) -> TensorShape:
        return self.concatenate(other)

    def __radd__(self, other: Any) -> TensorShape:
        return as_shape(other).concatenate(self)

    def __eq__(self, other: object) -> bool:
        try:
            return self._sizes == _as_sizes(other)
        except TypeError:
            return NotImplemented

    def __ne__(self, other: object) -> bool:
        try:
            theirs = _as_sizes(other)
        except TypeError:
            return NotImplemented
        if self._sizes is None or theirs is None:
            raise ValueError("The inequality of unknown TensorShapes is undefined.")
        return self._sizes != theirs

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorShape, (self._sizes,)

    def __str__(self) -> str:
        return "<unknown>" if self._sizes is None else str(self._sizes).replace("None", "?")

    def __repr__(self) -> str:
        return f"TensorShape({self.dims})"


def as_shape(shape: Any) -> TensorShape:
    """Returns `shape` as a `TensorShape`."""
    return shape if isinstance(shape, TensorShape) else TensorShape(shape)


def unknown_shape(rank: int | None = None) -> TensorShape:
    """Returns a shape of which at most the rank is known."""
    return TensorShape(None if rank is None else (None,) * rank)


def dimension_value(dimension: Dimension | int | None) -> int | None:
    """Returns a `Dimension` or a plain size as a plain size."""
    return dimension.value if isinstance(dimension, Dimension) else dimension


def dimension_at_index(shape: TensorShape, index: int) -> Dimension:
    """Returns one `Dimension` of a shape; it is unknown if the rank is."""
    return shape[index]
