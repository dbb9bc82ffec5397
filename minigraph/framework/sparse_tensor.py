"""Tensors that list only some of their elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from minigraph.framework import dtypes, hooks
from minigraph.framework.conversion import convert
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Composite, Tensor, TensorLike

if TYPE_CHECKING:
    from minigraph.framework.graph import Graph
    from minigraph.framework.operation import Operation


class SparseTensorValue(NamedTuple):
    """The arrays that fetching a `SparseTensor` gives, and that feed one."""

    indices: Any
    values: Any
    dense_shape: Any


class SparseTensor(TensorLike, Composite):
    """A tensor of shape `dense_shape` that is zero but for `values[i]` at each position `indices[i]`."""

    # Makes `array * sparse` fail at once, not once per element.
    __array_priority__ = 100

    def __init__(self, indices: Any, values: Any, dense_shape: Any) -> None:
        with name_scope(None, "SparseTensor", [indices, values, dense_shape]):
            self.indices = convert(indices, dtypes.int64, "indices")
            self.values = convert(values, name="values")
            self.dense_shape = convert(dense_shape, dtypes.int64, "dense_shape")
        self.is_eager = self.values.is_eager
        positions = self.indices.shape.with_rank(2)
        positions[:1].merge_with(self.values.shape.with_rank(1))
        positions[1:].merge_with(self.dense_shape.shape.with_rank(1))

    @classmethod
    def from_value(cls, sparse_tensor_value: Any) -> SparseTensor:
        """Makes one from a `SparseTensorValue`, or from another `SparseTensor`."""
        value = sparse_tensor_value
        if not isinstance(value, SparseTensor | SparseTensorValue):
            raise TypeError(f"Neither a SparseTensor nor SparseTensorValue: {value!r}.")
        return cls(value.indices, value.values, value.dense_shape)

    @property
    def shape(self) -> TensorShape:
        """What is known of the dense shape before the graph runs."""
        shape: TensorShape = hooks.operators["sparse_shape"](self)  # type: ignore[assignment]
        return shape

    def get_shape(self) -> TensorShape:
        """Returns `shape`."""
        return self.shape

    @property
    def dtype(self) -> dtypes.DType:
        return self.values.dtype

    @property
    def op(self) -> Operation:
        return self.values.op

    @property
    def graph(self) -> Graph:
        return self.indices.graph

    def consumers(self) -> list[Operation]:
        """Returns the ops that take any of the three tensors, each once."""
        return list(dict.fromkeys(op for part in self._parts() for op in part.consumers()))

    def eval(self, feed_dict: Any = None, session: hooks.Session | None = None) -> Any:
        """Computes a `SparseTensorValue` in `session`, or else in the default session."""
        return hooks.session_for(self.values, session).run(self, feed_dict)

    def _parts(self) -> list[Tensor]:
        return [self.indices, self.values, self.dense_shape]

    def _with_parts(self, parts: Sequence[Any]) -> Any:
        # The parts may stand for tensors, as shapes and arrays do, so they are not converted.
        made = object.__new__(SparseTensor)
        made.indices, made.values, made.dense_shape = parts
        made.is_eager = getattr(made.values, "is_eager", False)
        return made

    def __mul__(self, dense: Any) -> Any:
        return hooks.operators["sparse_mul"](self, dense)

    def __truediv__(self, dense: Any) -> Any:
        return hooks.operators["sparse_truediv"](self, dense)

    def __div__(self, dense: Any) -> Any:
        return hooks.operators["sparse_div"](self, dense)

    def __str__(self) -> str:
        return f"SparseTensor(indices={self.indices}, values={self.values}, dense_shape={self.dense_shape})"


def as_sparse(value: Any) -> SparseTensor:
    if isinstance(value, SparseTensorValue):
        return SparseTensor.from_value(value)
    if not isinstance(value, SparseTensor):
        raise TypeError(f"Input must be a SparseTensor, not {value!r}.")
    return value


def with_values(sparse: SparseTensor, values: Any) -> SparseTensor:
    return SparseTensor(sparse.indices, values, sparse.dense_shape)


def convert_to_tensor_or_sparse_tensor(value: Any, dtype: Any = None, name: str | None = None) -> Any:
    """Returns what is sparse as a `SparseTensor`, and anything else as a tensor."""
    if not isinstance(value, SparseTensor | SparseTensorValue):
        return convert(value, dtype, name)
    sparse = as_sparse(value)
    if dtype is not None and not dtypes.as_dtype(dtype).is_compatible_with(sparse.dtype):
        raise RuntimeError(f"Sparse dtype: requested = {dtypes.as_dtype(dtype).name}, actual = {sparse.dtype.name}")
    return sparse
