"""Descriptions of tensors."""

from __future__ import annotations

from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor


class TensorSpec:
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
        return bool(self.dtype.is_compatible_with(other.dtype) and self.shape.is_compatible_with(other.shape))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorSpec) and self._identity() == other._identity()

    def _identity(self) -> tuple[Any, ...]:
        return self.shape.sizes, self.dtype, self.name

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self.shape}, dtype={self.dtype!r}, name={self.name!r})"
