"""TensorFlow's wrappers of the standard library, which served Python 2 and its own decorators."""

import collections.abc as collections_abc
import functools
import inspect
from collections.abc import Callable
from contextlib import contextmanager
from typing import Any

from minigraph.tools.alias.old_names import getargspec

__all__ = ["collections_abc", "contextmanager", "fn_args", "getargspec", "inspect", "make_decorator"]


def make_decorator(target: Any, decorator_func: Any, decorator_name: str | None = None, **descriptions: Any) -> Any:
    return functools.update_wrapper(decorator_func, target)


def fn_args(fn: Callable[..., Any]) -> tuple[str, ...]:
    """The names of the parameters that are still to be given."""
    parameters = inspect.signature(fn).parameters.values()
    given = fn.keywords if isinstance(fn, functools.partial) else {}
    kinds = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    return tuple(each.name for each in parameters if each.kind not in kinds and each.name not in given)
