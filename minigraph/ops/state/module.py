"""`Module`: an object that owns variables and other modules."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from minigraph.framework import nest, scopes
from minigraph.ops.state.tracking import AutoTrackable
from minigraph.ops.state.variable import Variable


def snake_case(class_name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z][a-z0-9])|(?<=[a-z])(?=[A-Z])", "_", class_name).lower()


class Module(AutoTrackable):
    """A named object whose attributes hold variables, layers and modules, which checkpoints follow."""

    def __init__(self, name: str | None = None) -> None:
        if name is not None and not (name.isidentifier() and name.isascii()):
            raise ValueError(f"{name!r} is not a valid module name. Module names must be valid Python identifiers.")
        self._name = name or snake_case(type(self).__name__)
        with scopes.name_scope(self._name) as scope:
            self._scope_name = scope

    @property
    def name(self) -> str:
        return self._name

    @property
    def name_scope(self) -> scopes.name_scope:
        """The name scope that the module got when it was made."""
        return scopes.name_scope(self._scope_name)

    @classmethod
    def with_name_scope(cls, method: Callable[..., Any]) -> Callable[..., Any]:
        """Decorates a method so that it runs in the module's name scope."""

        @functools.wraps(method)
        def scoped(self: Module, *args: Any, **kwargs: Any) -> Any:
            with self.name_scope:
                return method(self, *args, **kwargs)

        return scoped

    @property
    def variables(self) -> tuple[Any, ...]:
        """Its own, by the names of its attributes, and then those of its submodules."""
        return tuple(each for each in _members(self, {id(self)}) if isinstance(each, Variable))

    @property
    def trainable_variables(self) -> tuple[Any, ...]:
        return tuple(each for each in self.variables if each.trainable)

    @property
    def non_trainable_variables(self) -> tuple[Any, ...]:
        return tuple(each for each in self.variables if not each.trainable)

    @property
    def submodules(self) -> tuple[Any, ...]:
        """The modules and layers that it holds, at any depth."""
        return tuple(each for each in _members(self, {id(self)}) if _is_module(each))


def _is_module(value: Any) -> bool:
    return isinstance(value, Module) or hasattr(type(value), "trainable_weights")


def _members(owner: Any, seen: set[int]) -> Iterator[Any]:
    children = []
    for _, value in sorted(vars(owner).items()):
        for leaf in nest.flatten(value):
            if id(leaf) not in seen:
                seen.add(id(leaf))
                yield leaf
                if _is_module(leaf):
                    children.append(leaf)
    for child in children:
        yield from _members(child, seen)
