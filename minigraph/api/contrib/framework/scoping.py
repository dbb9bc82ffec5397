"""`arg_scope`, which gives functions default arguments for the length of a `with` block."""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
Defaults = dict[str, dict[str, Any]]


class _Current(threading.local):
    def __init__(self) -> None:
        self.defaults: Defaults = {}


_current = _Current()
_scoped: dict[str, Callable[..., Any]] = {}


def current_arg_scope() -> Defaults:
    """The default arguments in force, by function."""
    return _current.defaults


def arg_scope_func_key(op: Any) -> str:
    """What a function goes by in an `arg_scope`."""
    return str(getattr(op, "_key_op", op))


def add_arg_scope(func: Callable[P, R]) -> Callable[P, R]:
    """Decorates a function so that `arg_scope` can give it defaults."""
    key = arg_scope_func_key(func)
    _scoped[key] = func

    @functools.wraps(func)
    def with_defaults(*args: P.args, **kwargs: P.kwargs) -> R:
        return func(*args, **{**_current.defaults.get(key, {}), **kwargs})

    vars(with_defaults)["_key_op"] = key
    return with_defaults


def has_arg_scope(func: Any) -> bool:
    """Whether `add_arg_scope` has decorated a function."""
    return arg_scope_func_key(func) in _scoped


def arg_scoped_arguments(func: Any) -> tuple[str, ...]:
    """The names of a decorated function's parameters that have defaults."""
    parameters = inspect.signature(_scoped[arg_scope_func_key(func)]).parameters
    return tuple(name for name, parameter in parameters.items() if parameter.default is not parameter.empty)


@contextmanager
def arg_scope(list_ops_or_scope: Any, **kwargs: Any) -> Iterator[Defaults]:
    """Adds `kwargs` to the defaults of the listed functions, or returns to the defaults that an earlier block gave."""
    outer = _current.defaults
    if isinstance(list_ops_or_scope, dict):
        if kwargs:
            raise ValueError("When attempting to re-use a scope by supplying a dictionary, kwargs must be empty.")
        inner = dict(list_ops_or_scope)
    elif isinstance(list_ops_or_scope, list | tuple):
        inner = dict(outer)
        for function in list_ops_or_scope:
            if not has_arg_scope(function):
                raise ValueError(f"{function!r} is not decorated with @add_arg_scope.")
            key = arg_scope_func_key(function)
            inner[key] = {**inner.get(key, {}), **kwargs}
    else:
        raise TypeError("list_ops_or_scope must be a list or tuple of functions, or an earlier scope.")
    _current.defaults = inner
    try:
        yield inner
    finally:
        _current.defaults = outer
