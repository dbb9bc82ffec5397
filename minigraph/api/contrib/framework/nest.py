"""`contrib.framework.nest`: `tf.nest`, with the functions for paths and for the upper levels of a structure."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from minigraph.framework.nest import (
    _rebuild,
    assert_same_structure,
    flatten,
    is_nested,
    is_sequence,
    map_structure,
    pack_sequence_as,
)

__all__ = [
    "assert_same_structure",
    "assert_shallow_structure",
    "flatten",
    "flatten_dict_items",
    "flatten_up_to",
    "flatten_with_joined_string_paths",
    "flatten_with_tuple_paths",
    "flatten_with_tuple_paths_up_to",
    "get_traverse_shallow_structure",
    "is_nested",
    "is_sequence",
    "is_sequence_or_composite",
    "map_structure",
    "map_structure_up_to",
    "map_structure_with_paths",
    "map_structure_with_tuple_paths",
    "map_structure_with_tuple_paths_up_to",
    "pack_sequence_as",
    "yield_flat_paths",
]

Path = tuple[Any, ...]


def _items(structure: Any) -> dict[Any, Any]:
    if isinstance(structure, Mapping):
        return {key: structure[key] for key in sorted(structure)}
    if hasattr(structure, "__attrs_attrs__"):
        return {each.name: getattr(structure, each.name) for each in structure.__attrs_attrs__}
    return dict(zip(getattr(structure, "_fields", range(len(structure))), structure))


def _walk(shallow: Any, deep: Any, check_types: bool, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if not is_nested(shallow):
        yield path, deep
        return
    is_alike = type(shallow).__name__ == type(deep).__name__ or isinstance(deep, type(shallow))
    is_alike = is_alike or (isinstance(shallow, Mapping) and isinstance(deep, Mapping))
    if not is_nested(deep) or (check_types and not is_alike):
        raise TypeError(f"At {path}, the shallow structure has a {type(shallow).__name__}, but the input has {deep!r}.")
    ours, theirs = _items(shallow), _items(deep)
    if len(ours) != len(theirs) or (
        isinstance(shallow, Mapping) and isinstance(deep, Mapping) and [*ours] != [*theirs]
    ):
        raise ValueError(f"At {path}, the shallow structure has the keys {[*ours]}, but the input has {[*theirs]}.")
    for (key, child), other in zip(ours.items(), theirs.values()):
        yield from _walk(child, other, check_types, (*path, key))


def flatten_with_tuple_paths_up_to(
    shallow_tree: Any, input_tree: Any, check_types: bool = True
) -> list[tuple[Path, Any]]:
    """The parts of `input_tree` that stand where `shallow_tree` has leaves, each with the keys that lead to it."""
    return list(_walk(shallow_tree, input_tree, check_types))


def flatten_up_to(shallow_tree: Any, input_tree: Any, check_types: bool = True) -> list[Any]:
    """The parts of `input_tree` that stand where `shallow_tree` has leaves."""
    return [part for _, part in _walk(shallow_tree, input_tree, check_types)]


def assert_shallow_structure(shallow_tree: Any, input_tree: Any, check_types: bool = True) -> None:
    """Raises `TypeError` or `ValueError` unless the first structure is the upper levels of the second."""
    flatten_up_to(shallow_tree, input_tree, check_types)


def flatten_with_tuple_paths(structure: Any) -> list[tuple[Path, Any]]:
    """The leaves, each with the keys that lead to it."""
    return flatten_with_tuple_paths_up_to(structure, structure)


def flatten_with_joined_string_paths(structure: Any, separator: str = "/") -> list[tuple[str, Any]]:
    """The leaves, each with its keys joined."""
    return [(separator.join(map(str, path)), leaf) for path, leaf in flatten_with_tuple_paths(structure)]


def yield_flat_paths(nest: Any) -> Iterator[Path]:
    """The keys that lead to each leaf."""
    return (path for path, _ in flatten_with_tuple_paths(nest))


def map_structure_with_tuple_paths_up_to(
    shallow_tree: Any, func: Callable[..., Any], *inputs: Any, check_types: bool = True, **kwargs: Any
) -> Any:
    """Calls `func(path, *parts)` where `shallow_tree` has leaves, and nests the results like it."""
    if not inputs:
        raise ValueError("Cannot map over no sequences")
    rows = zip(yield_flat_paths(shallow_tree), *(flatten_up_to(shallow_tree, each, check_types) for each in inputs))
    return pack_sequence_as(shallow_tree, [func(*row, **kwargs) for row in rows])


def map_structure_up_to(shallow_tree: Any, func: Callable[..., Any], *inputs: Any, **kwargs: Any) -> Any:
    """`map_structure`, no deeper than `shallow_tree`."""
    return map_structure_with_tuple_paths_up_to(shallow_tree, lambda _, *parts: func(*parts), *inputs, **kwargs)


def map_structure_with_tuple_paths(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    """`map_structure`, where `func` first gets the keys that lead to the leaves."""
    return map_structure_with_tuple_paths_up_to(structure[0], func, *structure, **kwargs)


def map_structure_with_paths(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    """As `map_structure_with_tuple_paths`, with the keys joined by slashes."""

    def joined(path: Path, *leaves: Any, **options: Any) -> Any:
        return func("/".join(map(str, path)), *leaves, **options)

    return map_structure_with_tuple_paths(joined, *structure, **kwargs)


def flatten_dict_items(dictionary: Mapping[Any, Any]) -> dict[Any, Any]:
    """Pairs the leaves of nested keys with those of their values."""
    pairs = [pair for key, value in dictionary.items() for pair in zip(flatten(key), flatten_up_to(key, value, False))]
    if len(dict(pairs)) < len(pairs):
        raise ValueError("Could not flatten dictionary: a key is not unique.")
    return dict(pairs)


def is_sequence_or_composite(value: Any) -> bool:
    """Whether `flatten` opens the value when it expands composites, such as sparse tensors."""
    parts = flatten(value, expand_composites=True)
    return is_nested(value) or len(parts) != 1 or parts[0] is not value


def get_traverse_shallow_structure(
    traverse_fn: Callable[[Any], Any], structure: Any, expand_composites: bool = False
) -> Any:
    """The upper levels of a structure, with False where the function stops the descent and True at the other leaves.

    The function gives a bool for a part, or one for each of that part's children.
    """
    verdict = traverse_fn(structure)
    if expand_composites and not is_nested(structure) and is_sequence_or_composite(structure):
        raise NotImplementedError(f"A {type(structure).__name__} cannot hold bools, so it cannot be expanded here.")
    if isinstance(verdict, bool) and not (verdict and is_nested(structure)):
        return verdict
    if not is_nested(structure) or not (verdict is True or is_nested(verdict)):
        raise TypeError(f"traverse_fn must give a bool, or for a structure one for each child, but gave {verdict!r}.")
    children = list(_items(structure).values())
    if verdict is not True:
        assert_shallow_structure(verdict, structure)
    choices = [True] * len(children) if verdict is True else list(_items(verdict).values())
    if not all(isinstance(choice, bool) for choice in choices):
        raise TypeError(f"traverse_fn must give a structure of bools that is one level deep, but gave {verdict!r}.")
    found = [
        go and get_traverse_shallow_structure(traverse_fn, x, expand_composites) for go, x in zip(choices, children)
    ]
    return _rebuild(structure, found)
