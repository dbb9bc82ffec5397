"""Takes nested fetches apart, and puts their values together in the same form."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from minigraph.framework import nest
from minigraph.framework.graph import Graph
from minigraph.framework.indexed_slices import IndexedSlices, IndexedSlicesValue
from minigraph.framework.operation import Operation
from minigraph.framework.sparse_tensor import SparseTensor, SparseTensorValue
from minigraph.framework.tensor import Tensor

_LEAVES = frozenset({Tensor, Operation, str})
"""These and the plain containers are told by their exact type, which is many times faster than the general tests."""


def is_single(fetch: Any) -> bool:
    if (kind := type(fetch)) in (list, tuple, dict):
        return False
    return kind in _LEAVES or not (nest.is_nested(fetch) or isinstance(fetch, IndexedSlices | SparseTensor))


def _slices_parts(slices: IndexedSlices) -> list[Any]:
    return [part for part in (slices.values, slices.indices, slices.dense_shape) if part is not None]


def _members(fetches: Any) -> list[Any]:
    # Unlike `nest`, a session takes keys that cannot be sorted.
    return list(fetches.values()) if isinstance(fetches, Mapping) else list(nest._children(fetches))


def flatten_fetches(fetches: Any) -> list[Any]:
    if (kind := type(fetches)) in (list, tuple, dict):
        flat: list[Any] = []
        for member in fetches.values() if kind is dict else fetches:
            flat += (member,) if type(member) in _LEAVES else flatten_fetches(member)
        return flat
    if isinstance(fetches, IndexedSlices):
        return _slices_parts(fetches)
    if isinstance(fetches, SparseTensor):
        return fetches._parts()
    if not nest.is_nested(fetches):
        return [fetches]
    return [leaf for member in _members(fetches) for leaf in flatten_fetches(member)]


def rebuild(fetches: Any, values: Iterator[Any]) -> Any:
    kind: Any = type(fetches)
    if kind in _LEAVES:
        return next(values)
    if kind is dict:
        return {key: rebuild(member, values) for key, member in fetches.items()}
    if kind in (list, tuple):
        return kind([rebuild(member, values) for member in fetches])
    if isinstance(fetches, IndexedSlices):
        parts = [next(values) for _ in _slices_parts(fetches)]
        return IndexedSlicesValue(*parts, *[None] * (3 - len(parts)))
    if isinstance(fetches, SparseTensor):
        return SparseTensorValue(next(values), next(values), next(values))
    if not nest.is_nested(fetches):
        return next(values)
    members = [rebuild(member, values) for member in _members(fetches)]
    if not isinstance(fetches, Mapping):
        return nest._rebuild(fetches, members)
    items = zip(fetches, members)
    return kind(fetches.default_factory, items) if isinstance(fetches, defaultdict) else kind(items)


def resolve_fetch(graph: Graph, fetch: Any) -> Tensor | Operation:
    try:
        element = graph.as_graph_element(fetch)
    except TypeError:
        raise TypeError(
            f"Fetch argument {fetch!r} has invalid type {type(fetch)!r}, must be a string or Tensor."
        ) from None
    except (KeyError, ValueError) as error:
        raise ValueError(f"Fetch argument {fetch!r} cannot be interpreted as a Tensor. ({error.args[0]})") from None
    op = element if isinstance(element, Operation) else element.op
    if not graph.is_fetchable(op):
        raise ValueError(f"Operation '{op.name}' has been marked as not fetchable.\n  in {op.describe()}")
    if isinstance(element, Tensor) and not element.dtype.is_numpy_compatible:
        raise TypeError(f"A tensor of type {element.dtype.name} has no value to fetch.\n  in {op.describe()}")
    return element
