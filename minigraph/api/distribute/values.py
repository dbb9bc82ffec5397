"""Values that have a part for each replica, and how the replicas' results become them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

from minigraph.framework import Tensor, convert_to_tensor, nest, register_tensor_conversion_function, replicas
from minigraph.framework.tensor import Composite


def current_index() -> int | None:
    """The number of the copy that is being updated, or else of the replica that is being built."""
    if (index := replicas.updated_copies.top()) is not None:
        return index
    replica = replicas.current_replica()
    return None if replica is None else replica.index


class DistributedValues(Composite):
    """One value for each replica. `Strategy.experimental_local_results` gives them."""

    def __init__(self, values: Sequence[Any]) -> None:
        self.values = tuple(values)

    def _parts(self) -> Sequence[Any]:
        return self.values

    def _with_parts(self, parts: Sequence[Any]) -> Self:
        return type(self)(parts)

    def __repr__(self) -> str:
        return f"{type(self).__name__}:{{{', '.join(f'{i}: {each!r}' for i, each in enumerate(self.values))}}}"


class PerReplica(DistributedValues):
    """The values may differ."""


class Mirrored(DistributedValues):
    """The values are equal, so any of them can stand for all."""

    def _as_graph_element(self) -> Any:
        return self.values[(current_index() or 0) % len(self.values)]

    def numpy(self) -> Any:
        """The value, when ops run eagerly."""
        return self._as_graph_element().numpy()


def _to_tensor(value: DistributedValues, dtype: Any = None, name: str | None = None, as_ref: bool = False) -> Tensor:
    if isinstance(value, Mirrored):
        return convert_to_tensor(value._as_graph_element(), dtype, name)
    if (index := current_index()) is None:
        raise ValueError(
            "A PerReplica value has one tensor for each replica. Pass it to Strategy.run, or take it apart with "
            "Strategy.reduce or Strategy.experimental_local_results."
        )
    return convert_to_tensor(value.values[index], dtype, name)


register_tensor_conversion_function(DistributedValues, _to_tensor)


def _is_same(first: Any, other: Any) -> bool:
    return first is other or (type(first) is type(other) and isinstance(first, str | bytes) and first == other)


def regroup(values: Sequence[Any], kind: type[DistributedValues] = PerReplica) -> Any:
    """One nest for the like nests of the replicas. A leaf that they all share stays as it is."""
    first = values[0]
    if all(_is_same(first, each) for each in values[1:]):
        return first
    if not nest.is_nested(first):
        return kind(values)
    children = [nest._children(each) if nest.is_nested(each) else None for each in values]
    for each, own in zip(values, children):
        is_alike = own is not None and len(own) == len(nest._children(first))
        if not is_alike or (isinstance(first, Mapping) and set(first) != set(each)):
            raise ValueError(f"The replicas gave results of different structures: {first!r} and {each!r}.")
    return nest._rebuild(first, [regroup(column, kind) for column in zip(*(each or () for each in children))])


def select(index: int, structure: Any) -> Any:
    """What one replica sees of a nest. A container without distributed values is passed on itself."""
    if isinstance(structure, DistributedValues):
        return structure.values[index % len(structure.values)]
    if not nest.is_nested(structure):
        return structure
    old = nest._children(structure)
    new = [select(index, child) for child in old]
    return structure if all(a is b for a, b in zip(old, new)) else nest._rebuild(structure, new)
