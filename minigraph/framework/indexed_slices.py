"""A few rows of a larger tensor, as the gradient of a gather is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from minigraph.framework.tensor import Composite, Tensor, TensorLike

if TYPE_CHECKING:
    from minigraph.framework.dtypes import DType
    from minigraph.framework.graph import Graph
    from minigraph.framework.operation import Operation


class IndexedSlicesValue(NamedTuple):
    """The arrays that fetching an `IndexedSlices` gives."""

    values: Any
    indices: Any
    dense_shape: Any


class IndexedSlices(TensorLike, Composite):
    """A tensor of shape `dense_shape` that is zero but for `values[i]` added to each row `indices[i]`."""

    def __init__(self, values: Tensor, indices: Tensor, dense_shape: Tensor | None = None) -> None:
        self.values = values
        self.indices = indices
        self.dense_shape = dense_shape
        self.is_eager = getattr(values, "is_eager", False)

    @property
    def name(self) -> str:
        return self.values.name

    @property
    def device(self) -> str:
        return self.values.device

    @property
    def op(self) -> Operation:
        return self.values.op

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def graph(self) -> Graph:
        return self.values.graph

    def consumers(self) -> list[Operation]:
        """Returns the ops that take any of the three tensors, each once."""
        return list(dict.fromkeys(op for part in self._parts() for op in part.consumers()))

    def _parts(self) -> list[Tensor]:
        return [self.values, self.indices, *([] if self.dense_shape is None else [self.dense_shape])]

    def _with_parts(self, parts: Sequence[Any]) -> IndexedSlices:
        return type(self)(*parts)

    def __neg__(self) -> IndexedSlices:
        return IndexedSlices(-self.values, self.indices, self.dense_shape)

    def __str__(self) -> str:
        dense_shape = "" if self.dense_shape is None else f", dense_shape={self.dense_shape}"
        return f"IndexedSlices(indices={self.indices}, values={self.values}{dense_shape})"
