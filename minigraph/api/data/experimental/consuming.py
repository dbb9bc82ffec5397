"""Ways to take things out of a dataset, besides `get_next`."""

from __future__ import annotations

from typing import Any

from minigraph.api._specs import TensorArraySpec
from minigraph.api.data import structure
from minigraph.api.data.dataset import Dataset
from minigraph.api.data.readers import compression
from minigraph.framework import Tensor, TensorShape, TensorSpec, dtypes
from minigraph.framework.conversion import convert
from minigraph.runtime.data import iterators


def get_single_element(dataset: Dataset) -> Any:
    """The element of a dataset that has exactly one."""
    if not isinstance(dataset, Dataset):
        raise TypeError("`dataset` must be a `tf.data.Dataset` object.")
    spec = dataset.element_spec
    return structure.from_tensors(spec, iterators.single_element(dataset._variant_tensor, **structure.attributes(spec)))


def cardinality(dataset: Dataset) -> Tensor:
    """The number of elements, or `INFINITE_CARDINALITY`, or `UNKNOWN_CARDINALITY`."""
    return iterators.cardinality(dataset._variant_tensor)


def get_structure(dataset_or_iterator: Any) -> Any:
    """Its `element_spec`."""
    return dataset_or_iterator.element_spec


def to_variant(dataset: Dataset) -> Tensor:
    """The scalar tensor that stands for a dataset."""
    return dataset._variant_tensor


def from_variant(variant: Tensor, structure: Any) -> Dataset:
    """Undoes `to_variant`."""
    return Dataset(variant, structure)


class Optional:
    """An element that may be absent."""

    def __init__(self, variant: Tensor, value_structure: Any) -> None:
        self._variant, self.value_structure = variant, value_structure

    @property
    def _type_spec(self) -> OptionalSpec:
        return OptionalSpec(self.value_structure)

    @staticmethod
    def from_value(value: Any) -> Optional:
        """One that is present."""
        element = structure.normalized(value)
        spec = structure.map_leaves(structure.spec_of, element)
        return Optional(iterators.optional_from_value(structure.to_tensors(element)), spec)

    @staticmethod
    def none_from_structure(value_structure: Any) -> Optional:
        """One that is absent."""
        return Optional(iterators.optional_none(), value_structure)

    def has_value(self, name: str | None = None) -> Tensor:
        """Whether it is present."""
        return iterators.optional_has_value(self._variant, name)

    def get_value(self, name: str | None = None) -> Any:
        """The element. Running this fails if it is absent."""
        spec = self.value_structure
        return structure.from_tensors(
            spec, iterators.optional_get_value(self._variant, name=name, **structure.attributes(spec))
        )


class OptionalSpec(structure.Structure):
    """Describes an `Optional`, which may be part of an element."""

    value_type, dtype, shape = Optional, None, TensorShape(())

    def __init__(self, value_structure: Any) -> None:
        self._value_structure = value_structure

    @staticmethod
    def from_value(value: Optional) -> OptionalSpec:
        """The description of `value`."""
        return value._type_spec

    def _serialize(self) -> tuple[Any, ...]:
        return (self._value_structure,)

    def _to_tensor(self, value: Optional) -> Tensor:
        return value._variant

    def _from_tensor(self, tensor: Tensor) -> Optional:
        return Optional(tensor, self._value_structure)


def TensorStructure(dtype: Any, shape: Any) -> TensorSpec:
    """`TensorSpec`, with the arguments in their old order."""
    return TensorSpec(shape, dtype)


def SparseTensorStructure(dtype: Any, shape: Any) -> structure.SparseTensorSpec:
    """`SparseTensorSpec`, with the arguments in their old order."""
    return structure.SparseTensorSpec(shape, dtype)


def TensorArrayStructure(dtype: Any, element_shape: Any, dynamic_size: bool, infer_shape: bool) -> TensorArraySpec:
    """`TensorArraySpec`, with the arguments in their old order."""
    return TensorArraySpec(element_shape, dtype, dynamic_size, infer_shape)


def get_next_as_optional(iterator: Any) -> Optional:
    """Like `get_next`, but at the end it gives no value, and no error."""
    return Optional(iterators.get_next_as_optional(iterator._iterator_resource), iterator.element_spec)


class TFRecordWriter:
    """Writes a dataset of strings to a record file."""

    def __init__(self, filename: Any, compression_type: Any = None) -> None:
        self._filename, self._compression = convert(filename, dtypes.string, "filename"), compression(compression_type)

    def write(self, dataset: Dataset) -> Any:
        """The op that writes the file."""
        spec = dataset.element_spec if isinstance(dataset, Dataset) else None
        if not (isinstance(spec, TensorSpec) and spec.is_compatible_with(TensorSpec((), dtypes.string))):
            raise TypeError("`dataset` must be a `tf.data.Dataset` of scalar `tf.string` tensors.")
        return iterators.to_records(dataset._variant_tensor, self._filename, self._compression)
