"""How values are split among devices, and what a primitive must say of its axes for that."""

from __future__ import annotations

import functools
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from minigraph_kernels import sizes
from minigraph_kernels.sizes import Shape


class MeshAxis(NamedTuple):
    """A way to deal out the parts of one axis of a tensor: device `d` holds part `parts[d]`.

    TensorFlow's annotations list devices and name no mesh, so this form has to fit any order of devices.
    """

    name: str
    parts: tuple[int, ...]

    @property
    def size(self) -> int:
        return max(self.parts) + 1


Axes: TypeAlias = tuple[MeshAxis, ...]
Sharding: TypeAlias = tuple[MeshAxis | None, ...]
"""For each axis of a value, how it is split. All parts have one size, so the last may end in padding."""
Groups: TypeAlias = tuple[tuple[int, ...], ...]


def regular_mesh(extents: dict[str, int]) -> Axes:
    """The axes of a grid whose devices are numbered in row-major order."""
    count = stride = math.prod(extents.values())
    axes = []
    for name, extent in extents.items():
        stride //= extent
        axes.append(MeshAxis(name, tuple(device // stride % extent for device in range(count))))
    return tuple(axes)


def axes_of(sharding: Iterable[MeshAxis | None]) -> Axes:
    return tuple(axis for axis in sharding if axis)


def with_axis(sharding: Sharding, position: int, axis: MeshAxis | None) -> Sharding:
    return (*sharding[:position], axis, *sharding[position + 1 :])


@functools.lru_cache(maxsize=1024)
def are_independent(axes: Axes) -> bool:
    """Whether every combination of parts is on equally many devices, so that one value can be split along them all."""
    counts = Counter(zip(*(axis.parts for axis in axes)))
    return not axes or (len(counts) == math.prod(axis.size for axis in axes) and len(set(counts.values())) == 1)


def device_groups(over: Axes, within: Axes) -> Groups:
    """Sets of devices that agree along `within` and hold each part along `over` once, in the order of those parts."""
    seen: Counter[tuple[int, ...]] = Counter()
    groups: dict[tuple[int, ...], list[int]] = {}
    for device in sorted(range(len(over[0].parts)), key=lambda device: [axis.parts[device] for axis in over]):
        place = tuple(axis.parts[device] for axis in (*within, *over))
        groups.setdefault((*place[: len(within)], seen[place]), []).append(device)
        seen[place] += 1
    return tuple(tuple(group) for _, group in sorted(groups.items()))


def local_shape(shape: Shape, sharding: Sharding) -> Shape:
    return tuple(sizes.ceildiv(size, axis.size) if axis else size for size, axis in zip(shape, sharding, strict=True))


Term: TypeAlias = Sequence[int | None]


class Factors(NamedTuple):
    """Numbers the axes of a primitive's operands and result, as the letters of an einsum do.

    Axes with one number can be split alike. A number that the result lacks is reduced with `combine`. An axis with
    None must be whole.
    """

    operands: Sequence[Term]
    result: Term
    combine: str | None = None

    @staticmethod
    def parallel(is_parallel: Iterable[bool], operand_count: int = 1) -> Factors:
        """For operands and a result of one rank."""
        term = [axis if flag else None for axis, flag in enumerate(is_parallel)]
        return Factors([term] * operand_count, term)
