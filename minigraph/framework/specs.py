"""Descriptions of tensors."""

from __future__ import annotations

from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor


class TypeSpec:
    """Describes a kind of value. A subclass has a `value_type`, and `_serialize` gives its constructor's arguments."""

    def _serialize(self) -> tuple[Any, ...]:
        raise NotImplementedError

    @classmethod
    def _of_value(cls, value: Any) -> Any:
        return getattr(value, "_type_spec", None)

    def _pairs(self, other: Any) -> list[tuple[Any, Any]] | None:
        """The arguments of both, unless they differ in more than shapes."""
        if type(other) is not type(self):
            return None
        pairs = list(zip(self._serialize(), other._serialize()))
        return pairs if all(isinstance(a, TensorShape) or a == b for a, b in pairs) else None

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether one value could fit both descriptions."""
        is_value = isinstance(spec_or_value, self.value_type)  # type: ignore[attr-defined]
        pairs = self._pairs(self._of_value(spec_or_value) if is_value else spec_or_value)
        return pairs is not None and all(a.is_compatible_with(b) for a, b in pairs if isinstance(a, TensorShape))

    def most_specific_compatible_type(self, other: TypeSpec) -> TypeSpec:
        """What both descriptions have in common."""
        if (pairs := self._pairs(other)) is None:
            raise ValueError(f"No TypeSpec is compatible with both {self} and {other}")
        return type(self)(*(a.most_specific_compatible_shape(b) if isinstance(a, TensorShape) else a for a, b in pairs))

    def _identity(self) -> tuple[Any, ...]:
        return tuple(each.sizes if isinstance(each, TensorShape) else each for each in self._serialize())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self._identity()}"


class TensorSpec(TypeSpec):
    """The type of a tensor and what is known of its shape."""

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        self.shape = TensorShape(shape)
        self.dtype = dtypes.as_dtype(dtype)
        self.name = name

    @classmethod
    def from_spec(cls, spec: TensorSpec, name: str | None = None) -> TensorSpec:
        """A copy, perhaps under another name."""
        return cls(spec.shape, spec.dtype, name or spec.name)

    @classmethod
    def from_tensor(cls, tensor: Tensor, name: str | None = None) -> TensorSpec:
        """The description of `tensor`."""
        if not isinstance(tensor, Tensor):
            raise ValueError(f"`tensor` should be a tf.Tensor, not {tensor!r}.")
        return cls(tensor.shape, tensor.dtype, name or (None if tensor.is_eager else tensor.op.name))

    @property
    def value_type(self) -> type[Tensor]:
        return Tensor

    def is_compatible_with(self, spec_or_tensor: Any) -> bool:
        """Whether one tensor could fit both descriptions."""
        other = spec_or_tensor
        if not isinstance(other, TensorSpec | Tensor):
            return False
        return self.dtype.is_compatible_with(other.dtype) and self.shape.is_compatible_with(other.shape)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorSpec) and self._identity() == other._identity()

    def _identity(self) -> tuple[Any, ...]:
        return self.shape.sizes, self.dtype, self.name

    def _serialize(self) -> tuple[Any, ...]:
        return self.shape, self.dtype, self.name

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self.shape}, dtype={self.dtype!r}, name={self.name!r})"
