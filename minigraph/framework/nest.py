"""Nested structures of sequences, mappings and attrs classes. Mappings go by sorted key."""

from __future__ import annotations

import functools
import reprlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, MappingView, Sequence
from typing import Any

from minigraph.framework.tensor import Composite

__all__ = ["assert_same_structure", "flatten", "is_nested", "map_structure", "pack_sequence_as"]


@functools.lru_cache(maxsize=256)
def _is_nested_type(kind: type) -> bool:
    if issubclass(kind, str | bytes):
        return False
    return issubclass(kind, Sequence | Mapping | MappingView) or hasattr(kind, "__attrs_attrs__")


def is_nested(seq: Any) -> bool:
    """Whether `seq` is a structure, not a leaf. Strings, sets and arrays are leaves."""
    kind: type = seq.__class__  # Unlike `type`, this sees through a stand-in for a container.
    return _is_nested_type(kind)


is_sequence = is_nested


def _opens(value: Any, expand_composites: bool) -> bool:
    return is_nested(value) or (expand_composites and isinstance(value, Composite))


def _is_namedtuple(value: Any) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields")


def _sorted_keys(mapping: Mapping[Any, Any]) -> list[Any]:
    try:
        return sorted(mapping)
    except TypeError:
        raise TypeError("nest only supports dicts with sortable keys.") from None


def _children(structure: Any) -> Sequence[Any]:
    if isinstance(structure, list | tuple):
        return structure
    if isinstance(structure, Mapping):
        return [structure[key] for key in _sorted_keys(structure)]
    if isinstance(structure, Composite):
        return structure._parts()
    if hasattr(structure, "__attrs_attrs__"):
        return [getattr(structure, attribute.name) for attribute in structure.__attrs_attrs__]
    return list(structure)


def _rebuild(like: Any, children: list[Any]) -> Any:
    kind: Any = like.__class__
    if isinstance(like, Mapping):
        by_key = dict(zip(_sorted_keys(like), children))
        items = {key: by_key[key] for key in like}
        return kind(like.default_factory, items) if isinstance(like, defaultdict) else kind(items)
    if isinstance(like, Composite):
        return like._with_parts(children)
    if _is_namedtuple(like) or hasattr(like, "__attrs_attrs__"):
        return kind(*children)
    return children if isinstance(like, range | MappingView) else kind(children)


def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    """Returns the leaves in order. `expand_composites` opens `IndexedSlices` and sparse tensors too."""
    if not _opens(structure, expand_composites):
        return [structure]
    return [leaf for child in _children(structure) for leaf in flatten(child, expand_composites)]


def pack_sequence_as(structure: Any, flat_sequence: Sequence[Any], expand_composites: bool = False) -> Any:
    """Returns a structure like `structure` whose leaves are `flat_sequence`."""
    if not is_nested(flat_sequence):
        raise TypeError("flat_sequence must be a sequence")
    needed = len(flatten(structure, expand_composites))
    if needed != len(flat_sequence):
        raise ValueError(
            f"Could not pack sequence. Structure had {needed} elements, but flat_sequence had {len(flat_sequence)} "
            f"elements. Structure: {reprlib.repr(structure)}"
        )
    return _pack(structure, iter(flat_sequence), expand_composites)


def _pack(structure: Any, leaves: Iterator[Any], expand_composites: bool) -> Any:
    if not _opens(structure, expand_composites):
        return next(leaves)
    return _rebuild(structure, [_pack(child, leaves, expand_composites) for child in _children(structure)])


def assert_same_structure(nest1: Any, nest2: Any, check_types: bool = True, expand_composites: bool = False) -> None:
    """Raises `ValueError` if the two nest differently, and with `check_types`, `TypeError` if their types differ."""

    def complaint(reason: str) -> str:
        return f"The two structures don't have the same nested structure: {reason}.\nFirst: {nest1}\nSecond: {nest2}"

    pending = [(nest1, nest2)]
    while pending:
        first, second = pending.pop()
        opens = _opens(first, expand_composites)
        if opens != _opens(second, expand_composites):
            raise ValueError(complaint(f"only one of {first!r} and {second!r} is a sequence"))
        if not opens:
            continue
        if check_types and not _same_type(first, second):
            raise TypeError(complaint(f"{type(first).__name__} is not {type(second).__name__}"))
        if check_types and isinstance(first, Mapping) and first.keys() != second.keys():
            raise ValueError(complaint(f"the keys {list(first)} are not {list(second)}"))
        ours, theirs = _children(first), _children(second)
        if len(ours) != len(theirs):
            raise ValueError(complaint(f"a sequence of {len(ours)} elements stands for one of {len(theirs)}"))
        pending.extend(zip(reversed(ours), reversed(theirs)))


def _same_type(first: Any, second: Any) -> bool:
    if _is_namedtuple(first) and _is_namedtuple(second):
        return type(first).__name__ == type(second).__name__ and first._fields == second._fields
    return type(first) is type(second) or any(
        isinstance(first, family) and isinstance(second, family) for family in (list, Mapping)
    )


def map_structure(
    func: Callable[..., Any], *structure: Any, check_types: bool = True, expand_composites: bool = False
) -> Any:
    """Calls `func` on the leaves at each position of like structures, and nests the results like the first."""
    if not callable(func):
        raise TypeError(f"func must be callable, got: {func}")
    if not structure:
        raise ValueError("Must provide at least one structure")
    for other in structure[1:]:
        assert_same_structure(structure[0], other, check_types, expand_composites)
    results = [func(*leaves) for leaves in zip(*(flatten(each, expand_composites) for each in structure))]
    return _pack(structure[0], iter(results), expand_composites)
