"""Adds up gradients, which are tensors or indexed slices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from minigraph.framework import dtypes
from minigraph.framework.conversion import constant, convert_to_tensor
from minigraph.framework.indexed_slices import IndexedSlices
from minigraph.framework.tensor import Tensor
from minigraph.ops import arrays, maths

Gradient: TypeAlias = Tensor | IndexedSlices


def zeros_like(x: Tensor) -> Tensor:
    """Asks for nothing but the shape of `x`, so that a loop need not keep its values."""
    if x.dtype is dtypes.variant:
        return constant(0.0)  # The gradient of a list is a flow.
    zeros: Tensor = arrays.zeros(x.shape if x.shape.is_fully_defined() else arrays.shape(x), x.dtype.base_dtype)
    zeros.set_shape(x.shape)
    return zeros


def as_slices(gradient: Gradient) -> IndexedSlices:
    """A dense gradient becomes the slices that list every row."""
    if isinstance(gradient, IndexedSlices):
        return gradient
    shape = arrays.shape(gradient)
    return IndexedSlices(gradient, maths.range(shape[0]), shape)


def add_gradients(terms: Sequence[Gradient]) -> Gradient:
    """The sum is sparse only if every term is. Optimizers and `global_norm` treat the two kinds differently."""
    if len(terms) == 1:
        return terms[0]
    sparse = [term for term in terms if isinstance(term, IndexedSlices)]
    if len(sparse) < len(terms):
        total: Tensor = maths.add_n([convert_to_tensor(term) for term in terms])
        return total
    indices = [term.indices for term in sparse]
    if len({each.dtype.base_dtype for each in indices}) > 1:
        indices = [maths.cast(each, dtypes.int64) for each in indices]
    dense_shape = next((term.dense_shape for term in sparse if term.dense_shape is not None), None)
    return IndexedSlices(arrays.concat([term.values for term in sparse], 0), arrays.concat(indices, 0), dense_shape)
