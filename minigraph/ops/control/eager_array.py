"""The `TensorArray` of eager execution."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigraph.framework import dtypes, errors
from minigraph.framework.conversion import constant, convert
from minigraph.framework.tensor import Tensor
from minigraph.ops import arrays
from minigraph.ops.control.tensor_array import TensorArray
from minigraph.ops.core.hosting import invalid


class EagerTensorArray(TensorArray):
    """A list of eager tensors. Each method that writes changes it, and returns it."""

    @property
    def flow(self) -> Tensor:
        return constant(0.0)

    @property
    def handle(self) -> Any:
        return None

    def identity(self) -> TensorArray:
        return self

    def grad(self, source: str, flow: Tensor | None = None, name: str | None = None) -> TensorArray:
        raise NotImplementedError("TensorArray.grad is not supported in eager execution: use tf.GradientTape.")

    def read(self, index: Any, name: str | None = None) -> Tensor:
        position = int(index)
        if position < 0:
            raise errors.OutOfRangeError(
                None, None, f"Reading from negative indices (index {position}) is not allowed."
            )
        if position >= len(self._items):
            message = f"Tried to read from index {position} but array size is: {len(self._items)}"
            raise errors.OutOfRangeError(None, None, message)
        if (item := self._items[position]) is not None:
            return item
        if not self.element_shape.is_fully_defined():
            raise invalid(f"Could not read from TensorArray index {position} because it has not yet been written to.")
        return arrays.zeros(self.element_shape, self._dtype)

    def write(self, index: Any, value: Any, name: str | None = None) -> TensorArray:
        position, size, value = int(index), len(self._items), self._value(value)
        if position < 0:
            raise errors.OutOfRangeError(None, None, f"Writing to negative indices (index {position}) is not allowed.")
        if position >= size and not self._dynamic_size:
            message = f"Tried to write to index {position} but array is not resizeable and size is: {size}"
            raise errors.OutOfRangeError(None, None, message)
        if value.dtype is not self._dtype:
            message = f"TensorArray dtype is {self._dtype.name} but Op is trying to write dtype {value.dtype.name}"
            raise invalid(message)
        self._note_shape(value.shape)
        self._items += [None] * (position + 1 - size)
        self._items[position] = value
        return self

    def stack(self, name: str | None = None) -> Tensor:
        return self.gather(range(len(self._items)))

    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        if items := [self.read(index) for index in indices]:
            return arrays.stack(items)
        is_known = self.element_shape.is_fully_defined()
        return arrays.zeros([0, *(self.element_shape.as_list() if is_known else ())], self._dtype)

    def concat(self, name: str | None = None) -> Tensor:
        items = [*map(self.read, range(len(self._items)))]
        if items and not items[0].shape.rank:
            raise invalid("Concat saw a scalar shape at index 0 but requires at least vectors.")
        return arrays.concat(items, 0) if items else self.stack()

    def unstack(self, value: Any, name: str | None = None) -> TensorArray:
        value = self._value(value)
        if len(value) > len(self._items) and not self._dynamic_size:
            raise ValueError(
                f"Cannot unstack {len(value)} tensors into a TensorArray of static size {len(self._items)}"
            )
        return self.scatter(range(len(value)), value)

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> TensorArray:
        for index, row in zip(indices, arrays.unstack(self._value(value)), strict=True):
            self.write(index, row)
        return self

    def split(self, value: Any, lengths: Any, name: str | None = None) -> TensorArray:
        value, lengths = self._value(value), np.asarray(convert(lengths))
        if lengths.ndim != 1:
            raise invalid(f"Expected lengths to be a vector, received shape: {list(lengths.shape)}")
        if not value.shape.rank:
            raise invalid("Expected value to be at least a vector, but received shape: []")
        if lengths.sum() != len(value):
            raise invalid(
                "Expected sum of lengths to be equal to values.shape[0], "
                f"but sum of lengths is {lengths.sum()} and value's shape is: {value.shape.as_list()}"
            )
        if len(lengths) != len(self._items) and not self._dynamic_size:
            raise invalid(
                f"TensorArray's size is not equal to the size of lengths ({len(self._items)} vs. {len(lengths)}), "
                "and the TensorArray is not marked as dynamically resizeable"
            )
        for index, part in enumerate(arrays.split(value, convert(lengths))):
            self.write(index, part)
        return self

    def size(self, name: str | None = None) -> Tensor:
        return constant(len(self._items), dtypes.int32)

    def close(self, name: str | None = None) -> Any:
        self._items.clear()
