"""Datasets whose elements are shared out among the replicas."""

from __future__ import annotations

import enum
from typing import Any, Self

from minigraph.api.data import structure
from minigraph.api.distribute.values import regroup
from minigraph.framework import Tensor, control_dependencies, convert_to_tensor, errors, executing_eagerly, nest
from minigraph.framework.modes import executing_eagerly_outside_functions
from minigraph.ops import arrays, control
from minigraph.runtime.data import iterators


class InputReplicationMode(enum.Enum):
    """How many times a function that makes a dataset is called: once for each worker."""

    PER_WORKER = "PER_WORKER"


def split_batch(batch: Any, count: int, own: range) -> list[Any]:
    """Consecutive parts of the same size, but for the last ones, which may be short or empty."""

    def part(value: Any, index: int) -> Any:
        tensor = convert_to_tensor(value)
        if tensor.shape.rank == 0:
            raise ValueError(
                "The elements of a distributed dataset must be batches, but one is a scalar: call batch()."
            )
        known = tensor.shape[0].value
        size = ((arrays.shape(tensor)[0] if known is None else known) + count - 1) // count
        return tensor[index * size : (index + 1) * size]

    return [batch] if count == 1 else [nest.map_structure(lambda x, i=i: part(x, i), batch) for i in own]


class DistributedIterator:
    """Gives a `PerReplica` for each tensor of an element."""

    def __init__(self, dataset: DistributedDataset, is_one_shot: bool = False) -> None:
        self._distributed, self._is_one_shot = dataset, is_one_shot
        self._iterator = self._open()

    def _open(self) -> Any:
        source = self._distributed.source
        if executing_eagerly_outside_functions():
            return iter(source)
        return source.make_one_shot_iterator() if self._is_one_shot else source.make_initializable_iterator()

    def initialize(self) -> list[Any]:
        """The ops that start the dataset from its beginning. Eagerly, that happens at once."""
        if not executing_eagerly_outside_functions():
            return [self._iterator.initializer]
        self._iterator = self._open()
        return []

    @property
    def initializer(self) -> list[Any]:
        return self.initialize()

    def get_next(self, name: str | None = None) -> Any:
        """The next element. At the end, it raises `OutOfRangeError`."""
        own, parts = self._distributed.own_replicas, [self._iterator.get_next()]
        if self._distributed.splits_batches:
            return regroup(split_batch(parts[0], self._distributed.replica_count, own))
        while len(parts) < len(own):
            with control_dependencies(nest.flatten(parts[-1], expand_composites=True)):
                parts.append(self._next_or_empty(parts[0]))
        return regroup(parts)

    def _next_or_empty(self, first: Any) -> Any:
        """A graph keeps a size of batch that is fixed, and so, like scalars, such batches come in whole rounds only."""
        leaves, is_eager = nest.flatten(first), executing_eagerly()
        if not all(isinstance(x, Tensor) and x.shape.rank and (is_eager or x.shape[0].value is None) for x in leaves):
            return self._iterator.get_next()
        optional = iterators.get_next_as_optional(self._iterator._iterator_resource)
        attributes = structure.attributes(self._iterator.element_spec)
        found = control.cond(
            iterators.optional_has_value(optional),
            lambda: iterators.optional_get_value(optional, **attributes),
            lambda: [x[:0] for x in structure.to_tensors(first)],
            strict=True,
        )
        return structure.from_tensors(self._iterator.element_spec, found)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        try:
            return self.get_next()
        except errors.OutOfRangeError:
            raise StopIteration from None


class DistributedDataset:
    """Either each batch of `source` is split among the replicas, or each of them takes a batch in turn."""

    def __init__(self, source: Any, replica_count: int, own_replicas: range, splits_batches: bool) -> None:
        self.own_replicas = own_replicas
        self.source, self.replica_count, self.splits_batches = source, replica_count, splits_batches

    def __iter__(self) -> DistributedIterator:
        if not executing_eagerly():
            raise RuntimeError("Only eager code can iterate over a dataset: use make_initializable_iterator().")
        return DistributedIterator(self)

    def make_initializable_iterator(self, shared_name: str | None = None) -> DistributedIterator:
        """An iterator that starts when its `initializer` runs."""
        if shared_name:
            raise NotImplementedError("A distributed iterator cannot be shared between sessions.")
        return DistributedIterator(self)

    def make_one_shot_iterator(self) -> DistributedIterator:
        """An iterator that needs no initializing."""
        return DistributedIterator(self, is_one_shot=True)
