"""The structure of elements: tuples and dictionaries of tensors, sparse tensors and datasets.

Unlike in `nest`, a list is a leaf here, which converts to one tensor.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from minigraph.framework import Tensor, TensorShape, TensorSpec, dtypes, nest
from minigraph.framework.conversion import convert
from minigraph.framework.sparse_tensor import SparseTensor, SparseTensorValue
from minigraph.framework.specs import TypeSpec
from minigraph.runtime.data import sparse


def is_nested(value: Any) -> bool:
    return nest.is_nested(value) and not isinstance(value, list | range | SparseTensorValue)


def flatten(structure: Any) -> list[Any]:
    return [x for child in nest._children(structure) for x in flatten(child)] if is_nested(structure) else [structure]


def pack(like: Any, leaves: Iterator[Any]) -> Any:
    if not is_nested(like):
        return next(leaves)
    return nest._rebuild(like, [pack(child, leaves) for child in nest._children(like)])


def map_leaves(function: Callable[[Any], Any], structure: Any) -> Any:
    return pack(structure, map(function, flatten(structure)))


def flatten_up_to(like: Any, structure: Any) -> list[Any]:
    """The parts of `structure` that stand where `like` has leaves."""
    if not is_nested(like):
        return [structure]
    if not is_nested(structure) or isinstance(like, Mapping) != isinstance(structure, Mapping):
        raise TypeError(f"Expected a structure like {like!r}, but got a {type(structure).__name__}.")
    ours, theirs = nest._children(like), nest._children(structure)
    if len(ours) != len(theirs) or (isinstance(like, Mapping) and like.keys() != structure.keys()):
        raise ValueError(f"The two structures don't have the same length or keys: {like!r} and {structure!r}.")
    return [leaf for a, b in zip(ours, theirs) for leaf in flatten_up_to(a, b)]


def is_same_structure(first: Any, second: Any) -> bool:
    return bool(map_leaves(lambda _: 0, first) == map_leaves(lambda _: 0, second))


class Structure(TypeSpec):
    """Describes a part of an element that is not a dense tensor, and that travels as one object."""

    value_type: type
    dtype: Any
    shape: Any

    def _to_tensor(self, value: Any) -> Tensor:
        raise NotImplementedError

    def _from_tensor(self, tensor: Tensor) -> Any:
        raise NotImplementedError

    def _carrier(self) -> TensorSpec:
        return TensorSpec((), dtypes.variant)

    def _with_shape(self, shape: TensorShape) -> Structure:
        raise TypeError(f"A {self.value_type.__name__} in an element cannot be batched or sliced.")

    def is_compatible_with(self, other: Any) -> bool:
        return super().is_compatible_with(other)


class SparseTensorSpec(Structure):
    """The type of a sparse tensor and what is known of its dense shape."""

    value_type = SparseTensor

    def __init__(self, shape: Any = None, dtype: Any = dtypes.float32) -> None:
        self.shape, self.dtype = TensorShape(shape), dtypes.as_dtype(dtype)

    def _serialize(self) -> tuple[Any, ...]:
        return self.shape, self.dtype

    def _to_tensor(self, value: Any) -> Tensor:
        return sparse.pack(value.indices, value.values, value.dense_shape)

    def _from_tensor(self, tensor: Tensor) -> Any:
        indices, values, dense_shape = sparse.unpack(tensor, self.dtype, self.shape)
        return SparseTensor(indices, values, self.shape.as_list() if self.shape.is_fully_defined() else dense_shape)

    def _carrier(self) -> TensorSpec:
        return TensorSpec(None, dtypes.variant)  # It has an axis for each time that it was batched.

    def _with_shape(self, shape: TensorShape) -> Structure:
        return SparseTensorSpec(shape, self.dtype)

    def is_compatible_with(self, other: Any) -> bool:
        is_sparse = isinstance(other, SparseTensorSpec | SparseTensor)
        return is_sparse and self.dtype == other.dtype and self.shape.is_compatible_with(other.shape)


def spec_of(leaf: Any) -> Any:
    if isinstance(leaf, Tensor):
        return TensorSpec(leaf.shape, leaf.dtype.base_dtype)
    return SparseTensorSpec(leaf.shape, leaf.dtype) if isinstance(leaf, SparseTensor) else leaf._type_spec


def with_shape(spec: Any, shape: TensorShape) -> Any:
    return TensorSpec(shape, spec.dtype) if isinstance(spec, TensorSpec) else spec._with_shape(shape)


def normalized(element: Any) -> Any:
    """The element with tensors in place of Python and NumPy values."""

    def leaf(position: int, value: Any) -> Any:
        if isinstance(value, SparseTensor | SparseTensorValue):
            return value if isinstance(value, SparseTensor) else SparseTensor.from_value(value)
        return value if hasattr(value, "_type_spec") else convert(value, name=f"component_{position}")

    return pack(element, (leaf(*each) for each in enumerate(flatten(element))))


def to_tensors(element: Any) -> list[Tensor]:
    return [leaf if isinstance(leaf, Tensor) else spec_of(leaf)._to_tensor(leaf) for leaf in flatten(element)]


def from_tensors(structure: Any, tensors: Sequence[Tensor]) -> Any:
    pairs = zip(flatten(structure), tensors, strict=True)
    return pack(structure, (x if isinstance(spec, TensorSpec) else spec._from_tensor(x) for spec, x in pairs))


def carriers(structure: Any) -> list[TensorSpec]:
    return [spec if isinstance(spec, TensorSpec) else spec._carrier() for spec in flatten(structure)]


def attributes(structure: Any) -> dict[str, Any]:
    """Those of an op that gives such an element."""
    specs = carriers(structure)
    return {"output_types": [spec.dtype for spec in specs], "output_shapes": [spec.shape for spec in specs]}


def from_legacy(types: Any, shapes: Any = None, classes: Any = None) -> Any:
    """The structure that `output_types`, `output_shapes` and `output_classes` describe."""

    def leaf(dtype: Any, shape: Any, kind: Any) -> Any:
        if isinstance(kind, Structure):
            return kind
        return SparseTensorSpec(shape, dtype) if kind is SparseTensor else TensorSpec(shape, dtype)

    flat = flatten(types)
    others = [[None] * len(flat) if each is None else flatten_up_to(types, each) for each in (shapes, classes)]
    return pack(types, map(leaf, flat, *others))


def most_general(first: Any, second: Any, what: str) -> Any:
    """The structure that covers both, which may differ only in their shapes."""
    pairs = list(zip(flatten(first), flatten(second)))
    if not is_same_structure(first, second) or any(type(a) is not type(b) or a.dtype != b.dtype for a, b in pairs):
        raise TypeError(f"{what} have different types or classes: {first} and {second}.")
    return pack(
        first, (a if a == b else with_shape(a, a.shape.most_specific_compatible_shape(b.shape)) for a, b in pairs)
    )


class HasElements:
    """The three older ways to ask a dataset or an iterator about its elements."""

    element_spec: Any

    @property
    def output_types(self) -> Any:
        """The type of each part of an element."""
        return map_leaves(lambda spec: spec if spec.dtype is None else spec.dtype, self.element_spec)

    @property
    def output_shapes(self) -> Any:
        """The static shape of each part of an element."""
        return map_leaves(lambda spec: spec if spec.dtype is None else spec.shape, self.element_spec)

    @property
    def output_classes(self) -> Any:
        """`Tensor` or `SparseTensor`, for each part of an element."""
        return map_leaves(lambda spec: spec if spec.dtype is None else spec.value_type, self.element_spec)
