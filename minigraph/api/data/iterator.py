"""Iterators: the place that a graph, or eager code, has reached in a dataset."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING, Any, Self

from minigraph.api.data import structure
from minigraph.framework import Operation, Tensor, add_to_collection, dtypes, executing_eagerly, name_scope
from minigraph.framework.ancestry import ancestors
from minigraph.framework.conversion import convert
from minigraph.framework.eager import EagerTensor
from minigraph.ops.core import OPS
from minigraph.ops.core.resources import handle_of
from minigraph.runtime.data import iterators
from minigraph.runtime.data.sources import source_in
from minigraph.runtime.eager import state

if TYPE_CHECKING:
    from minigraph.api.data.dataset import Dataset


class Iterator(structure.HasElements):
    """Gives a graph the elements of a dataset, one for each run of `get_next()`."""

    def __init__(
        self, iterator_resource: Tensor, initializer: Any, output_types: Any, output_shapes: Any, output_classes: Any
    ) -> None:
        self._iterator_resource, self._initializer = iterator_resource, initializer
        self.element_spec = structure.from_legacy(output_types, output_shapes, output_classes)
        self._string_handle = iterators.to_string_handle(iterator_resource)
        add_to_collection("iterators", iterator_resource)

    @staticmethod
    def from_structure(
        output_types: Any, output_shapes: Any = None, shared_name: str | None = None, output_classes: Any = None
    ) -> Iterator:
        """An iterator that `make_initializer` can start on any dataset with such elements."""
        spec = structure.from_legacy(output_types, output_shapes, output_classes)
        handle = iterators.iterator(shared_name=shared_name, **structure.attributes(spec))
        return Iterator(handle, None, output_types, output_shapes, output_classes)

    @staticmethod
    def from_string_handle(
        string_handle: Any, output_types: Any, output_shapes: Any = None, output_classes: Any = None
    ) -> Iterator:
        """Stands for whichever iterator's `string_handle()` is fed."""
        spec = structure.from_legacy(output_types, output_shapes, output_classes)
        handle = iterators.from_string_handle(convert(string_handle, dtypes.string), **structure.attributes(spec))
        return Iterator(handle, None, output_types, output_shapes, output_classes)

    @property
    def initializer(self) -> Any:
        """The op that starts the iterator, or starts it again."""
        if self._initializer is None:
            raise ValueError("Iterator does not have an initializer.")
        return self._initializer

    def make_initializer(self, dataset: Dataset, name: str | None = None) -> Operation:
        """An op that starts this iterator on `dataset`."""
        ours, theirs = self.element_spec, dataset.element_spec
        with name_scope(name, "make_initializer") as scope:
            if not structure.is_same_structure(ours, theirs):
                raise ValueError(f"The two structures don't have the same nested structure: {ours} and {theirs}.")
            if not all(a.is_compatible_with(b) for a, b in zip(structure.flatten(ours), structure.flatten(theirs))):
                raise TypeError(f"Expected output types and shapes compatible with {ours}, but got {theirs}.")
        return iterators.make_iterator(dataset._variant_tensor, self._iterator_resource, scope)

    def get_next(self, name: str | None = None) -> Any:
        """The tensors of the next element. Running them at the end of the dataset raises `OutOfRangeError`."""
        tensors = iterators.get_next(self._iterator_resource, name=name, **structure.attributes(self.element_spec))
        return structure.from_tensors(self.element_spec, tensors)

    def string_handle(self, name: str | None = None) -> Tensor:
        """A string whose value can be fed to `from_string_handle`."""
        return self._string_handle if name is None else iterators.to_string_handle(self._iterator_resource, name)


class EagerIterator(structure.HasElements):
    """What `iter(dataset)` gives."""

    def __init__(self, dataset: Dataset) -> None:
        self.element_spec = dataset.element_spec
        self._attributes = structure.attributes(self.element_spec)
        self._position = iterators.Position(*self._attributes.values())
        variant: Any = dataset._with_options_applied()
        self._position.start(source_in(variant.array), state.storage)
        self._iterator_resource = EagerTensor(handle_of(self._position), dtypes.resource)
        weakref.finalize(self._iterator_resource, self._position.release)

    def _element(self, arrays: Any) -> Any:
        return structure.from_tensors(self.element_spec, [*map(EagerTensor, arrays, self._position.types)])

    def get_next(self, name: str | None = None) -> Any:
        """The next element. At the end, it raises `OutOfRangeError`."""
        if executing_eagerly():
            return self._element(self._position.next())
        tensors = iterators.get_next(self._iterator_resource, name=name, **self._attributes)
        return structure.from_tensors(self.element_spec, tensors)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if not executing_eagerly():
            return self.get_next()
        if (arrays := self._position.advance()) is None:
            raise StopIteration
        return self._element(arrays)

    next = __next__


def check_needs_no_session(tensor: Tensor) -> None:
    """A one-shot iterator makes its dataset apart from any step, so nothing can be fed or initialized for it."""
    for op in ancestors([tensor.op], with_control=False):
        is_state = op.type in OPS and OPS[op.type].state and "shared_name" in op.attrs
        if op.type == "Placeholder" or is_state or any(y.dtype is dtypes.resource for y in op.outputs):
            raise ValueError(
                "Failed to create a one-shot iterator for a dataset that captures a placeholder or a stateful object, "
                f"such as a variable or a table. Use `make_initializable_iterator()` instead.\n  in {op.describe()}"
            )
