"""The descriptions of values that are not tensors, and cannot be parts of a dataset's elements."""

from __future__ import annotations

from typing import Any

from minigraph.framework import IndexedSlices, TensorShape, as_dtype, dtypes
from minigraph.framework.specs import TypeSpec
from minigraph.ops.control import TensorArray
from minigraph.ops.core import constant_shape


class IndexedSlicesSpec(TypeSpec):
    """The types of `IndexedSlices`, and what is known of their dense shape and of their number."""

    value_type = IndexedSlices

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        indices_dtype: Any = dtypes.int64,
        dense_shape_dtype: Any = None,
        indices_shape: Any = None,
    ) -> None:
        types = as_dtype(dtype), as_dtype(indices_dtype), dense_shape_dtype and as_dtype(dense_shape_dtype)
        self._arguments = TensorShape(shape), *types, TensorShape(indices_shape).with_rank(1)

    def _serialize(self) -> tuple[Any, ...]:
        return self._arguments

    @classmethod
    def _of_value(cls, value: Any) -> TypeSpec:
        shape = TensorShape([None]).concatenate(value.values.shape[1:])
        if value.dense_shape is not None:
            shape = shape.merge_with(constant_shape(value.dense_shape))
        dense_type = None if value.dense_shape is None else value.dense_shape.dtype
        return cls(shape, value.dtype, value.indices.dtype, dense_type, value.indices.shape)


class TensorArraySpec(TypeSpec):
    """The type of a `TensorArray`'s elements, what is known of their shape, and whether it grows."""

    value_type = TensorArray

    def __init__(
        self,
        element_shape: Any = None,
        dtype: Any = dtypes.float32,
        dynamic_size: bool = False,
        infer_shape: bool = True,
    ) -> None:
        self._arguments = TensorShape(element_shape), as_dtype(dtype), dynamic_size, infer_shape

    def _serialize(self) -> tuple[Any, ...]:
        return self._arguments

    @staticmethod
    def from_value(value: Any) -> TensorArraySpec:
        """The description of an array."""
        if not isinstance(value, TensorArray):
            raise TypeError(f"Expected value to be a TensorArray, but saw: {type(value)}")
        return TensorArraySpec(value.element_shape, value.dtype, bool(value.dynamic_size), value._infer_shape)

    _of_value = from_value

    def is_compatible_with(self, other: Any) -> bool:
        """`infer_shape` does not count."""
        other = self.from_value(other) if isinstance(other, TensorArray) else other
        return isinstance(other, TensorArraySpec) and TypeSpec.is_compatible_with(
            self, TensorArraySpec(*other._arguments[:3], self._arguments[3])
        )
