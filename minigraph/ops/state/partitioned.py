"""Variables that are kept in several parts, and the functions that choose how many."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from minigraph.framework import dtypes
from minigraph.framework.conversion import register_tensor_conversion_function
from minigraph.framework.dtypes import DType
from minigraph.framework.scopes import control_dependencies, name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ops import arrays
from minigraph.ops.basic import identity
from minigraph.ops.state.variable import Variable

Partitioner: TypeAlias = Callable[..., list[int]]


class PartitionInfo(NamedTuple):
    """Tells an initializer which part of a larger variable it is filling."""

    full_shape: list[int]
    var_offset: list[int]

    def single_slice_dim(self, shape: Sequence[int]) -> int:
        """The axis along which the part of this shape was cut."""
        return next((axis for axis, size in enumerate(shape) if size != self.full_shape[axis]), 0)

    def single_offset(self, shape: Sequence[int]) -> int:
        """Where along that axis the part starts."""
        return self.var_offset[self.single_slice_dim(shape)]


def _cut_axis(partitions: Sequence[int]) -> int:
    axes = [axis for axis, count in enumerate(partitions) if count > 1]
    if len(axes) > 1:
        raise ValueError(f"Can only slice a variable along one dimension, but the partitions are {partitions}.")
    return axes[0] if axes else 0


def split_shape(shape: list[int], partitions: Sequence[int]) -> Iterator[tuple[list[int], list[int]]]:
    """The offset and the shape of each part. The first parts take what does not divide evenly."""
    axis = _cut_axis(partitions)
    if partitions[axis] > max(shape[axis], 1):
        raise ValueError(f"Cannot split the shape {shape} into more parts than it has slices: {partitions}.")
    size, excess = divmod(shape[axis], partitions[axis])
    for index in range(partitions[axis]):
        offset, sizes = [0] * len(shape), list(shape)
        offset[axis], sizes[axis] = index * size + min(index, excess), size + (index < excess)
        yield offset, sizes


class PartitionedVariable:
    """Variables that are slices of one along an axis. It iterates over them, and converts to their concatenation."""

    def __init__(
        self, name: str, shape: Any, dtype: DType, variable_list: Sequence[Variable], partitions: Sequence[int]
    ) -> None:
        if not variable_list or len(TensorShape(shape)) != len(partitions):
            raise ValueError(f"{name} needs at least one part, and a number of partitions for each axis of {shape}.")
        offsets = {part: part._save_slice_info.var_offset for part in variable_list if part._save_slice_info}
        if len(offsets) != len(variable_list):
            raise ValueError(f"All variables must have a save_slice_info: {[part.name for part in variable_list]}")
        self.name, self.shape, self.dtype = name, TensorShape(shape), dtype
        self.partitions = list(partitions)
        """Internal. The number of parts along each axis."""
        self._parts = sorted(variable_list, key=offsets.__getitem__)

    def __iter__(self) -> Iterator[Variable]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    def get_shape(self) -> TensorShape:
        """The shape of the whole."""
        return self.shape

    def _get_variable_list(self) -> list[Variable]:
        return self._parts

    def _get_partitions(self) -> list[int]:
        return self.partitions

    def as_tensor(self) -> Tensor:
        """The whole value."""
        with self._parts[0].graph.as_default(), control_dependencies(None):
            whole: Any = self._parts[0]
            if len(self._parts) > 1:
                with name_scope(self.name + "/ConcatPartitions/"):
                    whole = arrays.concat(self._parts, _cut_axis(self.partitions))
            with name_scope(None):
                return identity(whole, self.name)

    def _update(self, method: str, value: Any, use_locking: bool, name: str | None, read_value: bool) -> list[Any]:
        axis = _cut_axis(self.partitions)
        if isinstance(value, PartitionedVariable):
            value = list(value)
        if not isinstance(value, list):
            value = arrays.split(value, [part.shape.as_list()[axis] for part in self._parts], axis)
        if len(value) != len(self._parts):
            raise ValueError(f"{self.name} has {len(self._parts)} parts, but was given a list of {len(value)} values.")
        return [
            getattr(part, method)(piece, use_locking, name and f"{name}_{index}", read_value)
            for index, (part, piece) in enumerate(zip(self._parts, value))
        ]

    def assign(self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True) -> Any:
        """Sets each part, from a whole value or a list of one for each part. Gives the list of updates."""
        return self._update("assign", value, use_locking, name, read_value)

    def assign_add(
        self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        """As `assign`, but adds."""
        return self._update("assign_add", value, use_locking, name, read_value)

    def assign_sub(
        self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        """As `assign`, but subtracts."""
        return self._update("assign_sub", value, use_locking, name, read_value)


def _to_tensor(
    variable: PartitionedVariable, dtype: DType | None = None, name: str | None = None, as_ref: bool = False
) -> Tensor:
    if dtype is not None and not dtype.is_compatible_with(variable.dtype):
        raise ValueError(f"Cannot convert {variable.name}, of type '{variable.dtype.name}', to type '{dtype.name}'")
    if as_ref:
        raise NotImplementedError(f"The partitioned variable {variable.name} cannot be used as a reference.")
    return variable.as_tensor()


register_tensor_conversion_function(PartitionedVariable, _to_tensor)


def _along(axis: int, count: Callable[[int, int], int], bytes_per_string_element: int) -> Partitioner:
    """A partitioner that cuts `axis` into `count(its size, the variable's bytes)` parts, but no empty ones."""

    def partitioner(shape: Any, dtype: Any = dtypes.float32) -> list[int]:
        sizes, dtype = TensorShape(shape).as_list(), dtypes.as_dtype(dtype).base_dtype
        if None in sizes or not -len(sizes) <= axis < len(sizes):
            raise ValueError(f"Cannot partition variable along axis {axis} when shape is {shape}")
        total = math.prod(sizes) * (bytes_per_string_element if dtype is dtypes.string else dtype.size)
        partitions = [1] * len(sizes)
        partitions[axis] = max(1, min(sizes[axis], count(sizes[axis], total))) if total else 1
        return partitions

    return partitioner


def fixed_size_partitioner(num_shards: int, axis: int = 0) -> Partitioner:
    """Cuts `axis` into `num_shards` parts, or into as many as it has slices if those are fewer."""
    if num_shards < 1:
        raise ValueError("num_shards must be positive.")
    return _along(axis, lambda size, total: num_shards, 1)


def variable_axis_size_partitioner(
    max_shard_bytes: int, axis: int = 0, bytes_per_string_element: int = 16, max_shards: int | None = None
) -> Partitioner:
    """Cuts `axis` into the fewest parts that stay within `max_shard_bytes`, but at most `max_shards`."""
    if max_shard_bytes < 1 or bytes_per_string_element < 1:
        raise ValueError("Both max_shard_bytes and bytes_per_string_element must be positive.")
    if max_shards and max_shards < 1:
        raise ValueError("max_shards must be positive.")

    def count(size: int, total: int) -> int:
        slices_per_part = max(1, max_shard_bytes // (total // size))
        return min(math.ceil(size / slices_per_part), max_shards or size)

    return _along(axis, count, bytes_per_string_element)


def min_max_variable_partitioner(
    max_partitions: int = 1, axis: int = 0, min_slice_size: int = 256 << 10, bytes_per_string_element: int = 16
) -> Partitioner:
    """Cuts `axis` into parts of about `min_slice_size` bytes, but at most `max_partitions`."""
    return _along(
        axis, lambda size, total: min(max_partitions, math.ceil(total / min_slice_size)), bytes_per_string_element
    )
