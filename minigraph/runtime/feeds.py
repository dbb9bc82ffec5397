"""Turns what users feed into arrays."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from minigraph.framework import dtypes, nest
from minigraph.framework.arrays import to_array
from minigraph.framework.graph import Graph
from minigraph.framework.indexed_slices import IndexedSlices
from minigraph.framework.sparse_tensor import SparseTensor
from minigraph.framework.tensor import Tensor, is_tensor
from minigraph.ir.scalars import Array
from minigraph.runtime.fetches import expansion_of


def _parts(key: Any) -> list[Any] | None:
    """The members of a key that stands for several tensors."""
    if isinstance(key, IndexedSlices | SparseTensor):
        return key._parts()
    return list(key) if nest.is_nested(key) else None


def is_simple_key(key: Any) -> bool:
    return _parts(key) is None and expansion_of(key) is None


def flatten_feeds(items: Iterable[tuple[Any, Any]]) -> Iterator[tuple[Any, Any]]:
    """Spreads a key such as a tuple of tensors over the parts of its value."""
    for key, value in items:
        if (expansion := expansion_of(key)) and expansion.feed:
            yield from flatten_feeds(expansion.feed(key, value))
            continue
        parts = _parts(key)
        if parts is None:
            yield key, value
            continue
        values = list(value)[: len(parts)] if isinstance(key, IndexedSlices) else list(value)
        if len(values) != len(parts):
            raise ValueError(
                f"Could not flatten dictionary. Key had {len(parts)} elements, but value had {len(values)}."
            )
        yield from flatten_feeds(zip(parts, values))


def _as_array(value: Any, dtype: np.dtype[Any]) -> Array:
    try:
        return np.asarray(value, dtype, order="C")
    except ValueError:
        # Programs mix numbers with arrays of one element, such as a value network's result, as NumPy once let them.
        items = np.array(value, object)
        if not all(np.isscalar(item) or getattr(item, "size", None) == 1 for item in items.flat):
            raise
        return np.array([np.ravel(item)[0] for item in items.flat], dtype).reshape(items.shape)


class Feed:
    """One fed tensor."""

    def __init__(self, graph: Graph, key: Any) -> None:
        try:
            tensor = graph.as_graph_element(key, allow_operation=False)
        except (KeyError, TypeError, ValueError) as error:
            raise TypeError(f"Cannot interpret feed_dict key as Tensor: {error.args[0]}") from None
        assert isinstance(tensor, Tensor)
        self.tensor = tensor
        if not graph.is_feedable(tensor) or not tensor.dtype.is_numpy_compatible:
            raise ValueError(f"Tensor {tensor} may not be fed.\n  in {tensor.op.describe()}")
        self.dtype = tensor.dtype.base_dtype.numpy_dtype
        self._accepted_shape: tuple[int, ...] | None = None

    def convert(self, value: Any) -> Array:
        """A contiguous, aligned array of the tensor's type, which is `value` itself if that is one already."""
        if type(value) is np.ndarray and value.dtype == self.dtype != object and value.flags.carray:
            array = value
        else:
            array = self._cast(value)
        if array.shape != self._accepted_shape:
            if not self.tensor.shape.is_compatible_with(array.shape):
                raise ValueError(
                    f"Cannot feed value of shape {array.shape} for Tensor '{self.tensor.name}', which has shape "
                    f"'{self.tensor.shape}'\n  in {self.tensor.op.describe()}"
                )
            self._accepted_shape = array.shape
        return array

    def _cast(self, value: Any) -> Array:
        try:
            if is_tensor(value):
                raise TypeError("The value of a feed cannot be a tf.Tensor object. Feed numbers, lists or arrays.")
            if self.dtype == object:
                return to_array(value, dtypes.string)
            array = _as_array(value, self.dtype)
        except OverflowError as error:
            cause = f"The value is not compatible with Tensor type {self.dtype}. Try a larger type: {error}"
            raise TypeError(self._complaint(cause)) from None
        except NotImplementedError:
            raise ValueError(self._complaint("The value of a feed cannot hold tf.Tensor objects.")) from None
        except (TypeError, ValueError) as error:
            raise (TypeError if isinstance(error, TypeError) else ValueError)(self._complaint(str(error))) from None
        return array if array.flags.aligned else array.copy()

    def _complaint(self, cause: str) -> str:
        return f"Cannot feed '{self.tensor.name}' ({self.tensor.dtype.name}). {cause}\n  in {self.tensor.op.describe()}"
