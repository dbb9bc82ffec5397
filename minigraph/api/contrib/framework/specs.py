"""A description of tensors that includes their range."""

from __future__ import annotations

from typing import Any

import numpy as np

import minigraph as tf
from minigraph.framework.specs import TensorSpec


class BoundedTensorSpec(TensorSpec):
    """A `TensorSpec` with inclusive bounds, which broadcast to its shape."""

    def __init__(self, shape: Any, dtype: Any, minimum: Any, maximum: Any, name: str | None = None) -> None:
        super().__init__(shape, dtype, name)
        if minimum is None or maximum is None:
            raise ValueError(f"minimum and maximum must be given, but are {minimum} and {maximum}.")
        self.minimum, self.maximum = (np.array(x, self.dtype.as_numpy_dtype) for x in (minimum, maximum))
        for bound in (self.minimum, self.maximum):
            tf.broadcast_static_shape(self.shape, tf.TensorShape(bound.shape))
            bound.setflags(write=False)

    @classmethod
    def from_spec(cls, spec: Any, name: str | None = None) -> BoundedTensorSpec:
        """A copy. The bounds that `spec` lacks are those of its type."""
        low, high = getattr(spec, "minimum", spec.dtype.min), getattr(spec, "maximum", spec.dtype.max)
        return cls(spec.shape, spec.dtype, low, high, name or spec.name)

    def _identity(self) -> tuple[Any, ...]:
        return (*super()._identity(), repr(self.minimum.tolist()), repr(self.maximum.tolist()))
