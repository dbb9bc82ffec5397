"""Takes apart what branches return and loops carry: nests of tensors, indexed slices and tensor arrays."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeAlias

from minigraph.framework.conversion import convert
from minigraph.framework.indexed_slices import IndexedSlices
from minigraph.framework.sparse_tensor import SparseTensor
from minigraph.framework.tensor import Tensor
from minigraph.ops.control.tensor_array import TensorArray

Leaf: TypeAlias = Tensor | IndexedSlices | SparseTensor | TensorArray


def as_leaf(value: Any, preferred_dtype: Any = None) -> Leaf:
    if isinstance(value, IndexedSlices | SparseTensor | TensorArray):
        return value
    return convert(value, preferred_dtype=preferred_dtype)


def parts(leaf: Leaf) -> list[Tensor]:
    if isinstance(leaf, IndexedSlices):
        return [convert(part) for part in (leaf.values, leaf.indices, leaf.dense_shape) if part is not None]
    if isinstance(leaf, SparseTensor):
        return leaf._parts()
    return [leaf.flow if isinstance(leaf, TensorArray) else leaf]


def rebuilt(like: Leaf, tensors: Iterator[Tensor]) -> Leaf:
    """Takes as many tensors as `like` has parts."""
    if isinstance(like, IndexedSlices):
        return IndexedSlices(next(tensors), next(tensors), None if like.dense_shape is None else next(tensors))
    if isinstance(like, SparseTensor):
        return SparseTensor(next(tensors), next(tensors), next(tensors))
    return like.with_flow(next(tensors)) if isinstance(like, TensorArray) else next(tensors)


def kind(leaf: Leaf) -> str:
    """Two leaves can stand for each other if this is the same."""
    if isinstance(leaf, Tensor):
        return leaf.dtype.base_dtype.name
    types = [leaf.dtype] if isinstance(leaf, TensorArray) else [part.dtype for part in parts(leaf)]
    return f"{type(leaf).__name__}({', '.join(dtype.base_dtype.name for dtype in types)})"
