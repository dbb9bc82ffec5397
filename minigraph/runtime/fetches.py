"""Takes nested fetches apart, and puts their values together in the same form."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from minigraph.framework import nest
from minigraph.framework.graph import Graph
from minigraph.framework.indexed_slices import IndexedSlices, IndexedSlicesValue
from minigraph.framework.operation import Operation
from minigraph.framework.sparse_tensor import SparseTensor, SparseTensorValue
from minigraph.framework.tensor import Tensor

_LEAVES = frozenset({Tensor, Operation, str})
"""These and the plain containers are told by their exact type, which is many times faster than the general tests."""


class Expansion(NamedTuple):
    """How a session fetches and feeds the objects of a user's class."""

    kind: type
    fetch: Callable[[Any], tuple[Sequence[Any], Callable[[list[Any]], Any]]]
    feed: Callable[[Any, Any], Iterable[tuple[Any, Any]]] | None


_expansions: list[Expansion] = []


def register_session_run_conversion_functions(
    tensor_type: type, fetch_function: Any, feed_function: Any = None, feed_function_for_partial_run: Any = None
) -> None:
    """`fetch_function(x)` gives tensors, and a function of their values. `feed_function(x, value)` gives feeds."""
    if any(issubclass(each.kind, tensor_type) for each in _expansions):
        raise ValueError(f"{tensor_type} has already been registered so ignore it.")
    _expansions.insert(0, Expansion(tensor_type, fetch_function, feed_function))


def expansion_of(value: Any) -> Expansion | None:
    return next((each for each in _expansions if isinstance(value, each.kind)), None) if _expansions else None


def is_single(fetch: Any) -> bool:
    if (kind := type(fetch)) in (list, tuple, dict):
        return False
    if kind in _LEAVES:
        return True
    return not (nest.is_nested(fetch) or isinstance(fetch, IndexedSlices | SparseTensor) or expansion_of(fetch))


def _members(fetches: Any) -> list[Any]:
    # Unlike `nest`, a session takes keys that cannot be sorted.
    return list(fetches.values()) if isinstance(fetches, Mapping) else list(nest._children(fetches))


def flatten_fetches(fetches: Any) -> list[Any]:
    if (kind := type(fetches)) in (list, tuple, dict):
        flat: list[Any] = []
        for member in fetches.values() if kind is dict else fetches:
            flat += (member,) if type(member) in _LEAVES else flatten_fetches(member)
        return flat
    if expansion := expansion_of(fetches):
        return flatten_fetches(list(expansion.fetch(fetches)[0]))
    if isinstance(fetches, IndexedSlices | SparseTensor):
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
    if expansion := expansion_of(fetches):
        tensors, contract = expansion.fetch(fetches)
        return contract(rebuild(list(tensors), values))
    if isinstance(fetches, IndexedSlices):
        parts = [next(values) for _ in fetches._parts()]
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
