"""Entering and leaving variable scopes, and the names that they take."""

from __future__ import annotations

import copy
import functools
import itertools
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

from minigraph.framework.defaults import get_default_graph, graph_of
from minigraph.framework.scopes import name_scope
from minigraph.ops.state.scope_defaults import VariableScope
from minigraph.ops.state.store import AUTO_REUSE, graph_singleton


class _Nesting(threading.local):
    """Where one thread is among a graph's variable scopes."""

    def __init__(self) -> None:
        self.current = VariableScope(False)
        self.used: set[str] = set()
        """The names that a `default_name` must avoid."""

    def unused_name(self, prefix: str) -> str:
        names = itertools.chain([prefix], (f"{prefix}_{count}" for count in itertools.count(1)))
        return next(name for name in names if self.current._qualify(name) not in self.used)


def thread_nesting() -> _Nesting:
    return graph_singleton("__varscope", _Nesting)


def get_variable_scope() -> VariableScope:
    """The innermost variable scope."""
    return thread_nesting().current


def _chain(outer: Callable[..., Any] | None, inner: Callable[..., Any]) -> Callable[..., Any]:
    if outer is None:
        return inner
    return lambda getter, *args, **kwargs: inner(functools.partial(outer, getter), *args, **kwargs)


class variable_scope:
    """Opens a variable scope inside the current one, or returns to one that was opened before.

    Without `name_or_scope`, the name is `default_name`, made unique. `reuse` is True to find variables, `AUTO_REUSE`
    to find or make them, and otherwise inherited, as are the defaults. A name scope opens too, unless
    `auxiliary_name_scope` is false.
    """

    def __init__(
        self,
        name_or_scope: str | VariableScope | None,
        default_name: str | None = None,
        values: Iterable[Any] | None = None,
        initializer: Any = None,
        regularizer: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        custom_getter: Any = None,
        reuse: Any = None,
        dtype: Any = None,
        use_resource: bool | None = None,
        constraint: Any = None,
        auxiliary_name_scope: bool = True,
    ) -> None:
        if name_or_scope is None and default_name is None:
            raise TypeError("If default_name is None then name_or_scope is required")
        if reuse not in (True, False, None, AUTO_REUSE):
            raise ValueError("The reuse parameter must be True or False or None, or AUTO_REUSE.")
        if not isinstance(auxiliary_name_scope, bool):
            raise TypeError(f"The auxiliary_name_scope must be `True` or `False`, while get {auxiliary_name_scope}")
        self._name_or_scope, self._default_name = name_or_scope, default_name
        self._graph = graph_of(values) if values is not None and len(values := list(values)) else None
        self._opens_name_scope = auxiliary_name_scope
        self._custom_getter = custom_getter
        self._settings = {
            "_reuse": reuse or None,
            "_initializer": initializer,
            "_regularizer": regularizer,
            "_caching_device": caching_device,
            "_partitioner": partitioner,
            "_dtype": dtype,
            "_use_resource": use_resource,
            "_constraint": constraint,
        }
        # Entering this object again returns to the same scope.
        self._unique_name = self._first_name_scope = ""
        self._entered: list[ExitStack] = []

    def __enter__(self) -> VariableScope:
        with ExitStack() as stack:
            if self._graph is not None:
                stack.enter_context(self._graph.as_default())
            scope = self._open(stack)
            self._entered.append(stack.pop_all())
        return scope

    def __exit__(self, *exception: object) -> None:
        self._entered.pop().close()

    def _open_name_scope(self, stack: ExitStack, name: str) -> str:
        if name and self._opens_name_scope:
            return stack.enter_context(name_scope(name))
        current = get_default_graph().get_name_scope()
        return current + "/" if current and not self._opens_name_scope else ""

    def _open(self, stack: ExitStack) -> VariableScope:
        nesting, target = thread_nesting(), self._name_or_scope
        outer = nesting.current
        if isinstance(target, VariableScope):
            self._open_name_scope(stack, target.name.rpartition("/")[2])
            scope = copy.copy(target)
            # A jump to another scope leaves no trace on the default names of the place that it came from.
            stack.callback(setattr, nesting, "used", {*nesting.used, scope.name})
        else:
            scope = copy.copy(outer)
            if target is None:
                if self._settings["_reuse"]:
                    raise ValueError("reuse=True cannot be used without a name_or_scope")
                assert self._default_name is not None
                opened = self._open_name_scope(stack, self._default_name)
                target = self._unique_name = self._unique_name or nesting.unused_name(self._default_name)
            elif isinstance(target, str):
                opened = self._open_name_scope(stack, target)
            else:
                raise TypeError(f"name_or_scope must be a string or VariableScope, not {target!r}.")
            self._first_name_scope = self._first_name_scope or opened
            scope._name, scope._name_scope = outer._qualify(target), self._first_name_scope
            stack.callback(_forget_inside, nesting, scope.name)
        vars(scope).update({key: value for key, value in self._settings.items() if value is not None})
        if self._custom_getter is not None:
            scope.set_custom_getter(_chain(scope.custom_getter, self._custom_getter))
        nesting.used.add(scope.name)
        nesting.current = scope
        stack.callback(setattr, nesting, "current", outer)
        return scope


def _forget_inside(nesting: _Nesting, name: str) -> None:
    """Entering the scope again then gives the same default names, so that their variables can be reused."""
    prefix = name + "/"
    nesting.used = {each for each in nesting.used if not each.startswith(prefix)}


def variable_op_scope(
    values: Iterable[Any] | None,
    name_or_scope: str | VariableScope | None,
    default_name: str | None = None,
    initializer: Any = None,
    regularizer: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    reuse: Any = None,
    dtype: Any = None,
    use_resource: bool | None = None,
    constraint: Any = None,
) -> variable_scope:
    """The old spelling of `variable_scope`, with `values` first."""
    settings = (initializer, regularizer, caching_device, partitioner, custom_getter, reuse, dtype, use_resource)
    return variable_scope(name_or_scope, default_name, values, *settings, constraint)
