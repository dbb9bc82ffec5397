"""Sorts the arguments of a function into tensors, which a trace takes, and the rest, which decide the trace."""

from __future__ import annotations

import dataclasses
import weakref
from argparse import Namespace
from collections.abc import Mapping, Sequence, Set
from types import SimpleNamespace
from typing import Any

import numpy as np

from minigraph.framework import Tensor, TensorSpec, nest
from minigraph.framework.conversion import convert


def _is_input(value: Any) -> bool:
    return isinstance(value, Tensor | TensorSpec | np.ndarray | np.generic)


def signature_of(value: Any, inputs: list[Any]) -> Any:
    """Equal for arguments that can share a trace. Adds their tensors and specs to `inputs`."""
    if _is_input(value):
        value = value if isinstance(value, Tensor | TensorSpec) else convert(value)
        inputs.append(value)
        return value.dtype, value.shape.sizes
    if nest._opens(value, True):
        keys = tuple(sorted(value)) if isinstance(value, Mapping) else None
        return type(value), keys, *[signature_of(child, inputs) for child in nest._children(value)]
    return _signature_of_leaf(value, ())


def _contents(value: Any, owners: tuple[int, ...]) -> Any:
    """The signature of a part of a set or a record. A trace captures the tensors there, and does not take them."""
    if id(value) in owners or isinstance(value, Tensor):
        return _Identity(value)
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if not nest._opens(value, False):
        return _signature_of_leaf(value, owners)
    keys = tuple(value) if isinstance(value, Mapping) else None
    parts = value.values() if isinstance(value, Mapping) else nest._children(value)
    return type(value), keys, *[_contents(part, (*owners, id(value))) for part in parts]


def _signature_of_leaf(value: Any, owners: tuple[int, ...]) -> Any:
    if isinstance(value, float):
        return float, repr(value)
    if isinstance(value, Set):
        return type(value), frozenset(_contents(member, owners) for member in value)
    try:
        hash(value)
    except TypeError:
        # A record has no hash because its fields, which may change, are its value.
        if dataclasses.is_dataclass(value):
            fields = [getattr(value, field.name, None) for field in dataclasses.fields(value)]
            return _Identity(value), _contents(fields, (*owners, id(value)))
        if isinstance(value, SimpleNamespace | Namespace):
            return _Identity(value), _contents(vars(value), (*owners, id(value)))
        return _Identity(value)
    kind: Any = type(value)
    if kind.__hash__ is object.__hash__ and hasattr(value, "__weakref__"):
        return weakref.ref(value)
    return type(value), value


def signature_of_call(args: Sequence[Any], kwargs: Mapping[str, Any], inputs: list[Any]) -> Any:
    return (*[signature_of(each, inputs) for each in args], signature_of(kwargs, inputs) if kwargs else None)


class _Identity:
    """Holds its object, so that no other can take its id."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __hash__(self) -> int:
        return id(self._value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other._value is self._value


def with_inputs(arguments: Any, inputs: Sequence[Any]) -> Any:
    """The same arguments with other values for their tensors and specs."""
    remaining = iter(inputs)

    def replaced(value: Any) -> Any:
        if _is_input(value):
            return next(remaining)
        if not nest._opens(value, True):
            return value
        old = nest._children(value)
        new = [*map(replaced, old)]
        return value if all(a is b for a, b in zip(old, new)) else nest._rebuild(value, new)

    return replaced(arguments)


def conform(specs: Any, arguments: Any) -> list[Tensor]:
    """The arguments as one tensor for each of `specs`, which are nested as they are."""
    if isinstance(specs, TensorSpec):
        try:
            tensor = convert(arguments, preferred_dtype=specs.dtype)
        except (TypeError, ValueError) as error:
            raise ValueError(f"When input_signature is provided, all inputs must convert to tensors: {error}") from None
        if not specs.is_compatible_with(tensor):
            raise ValueError(f"Python inputs incompatible with input_signature: {tensor!r} is not a {specs}.")
        return [tensor]
    wanted = nest._children(specs)
    is_alike = nest._opens(arguments, True) and isinstance(specs, Mapping) == isinstance(arguments, Mapping)
    if (
        not is_alike
        or len(nest._children(arguments)) != len(wanted)
        or (isinstance(specs, Mapping) and set(specs) != set(arguments))
    ):
        raise ValueError(f"Structure of Python function inputs does not match input_signature: {arguments!r}, {specs}")
    return [x for spec, given in zip(wanted, nest._children(arguments)) for x in conform(spec, given)]
