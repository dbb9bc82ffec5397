"""TensorFlow's wrappers of the standard library, which served Python 2 and its own decorators."""

import collections.abc as collections_abc
import functools
import inspect
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import contextmanager
from types import ModuleType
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


def make_all(module_name: str, doc_string_modules: Iterable[ModuleType] | None = None) -> list[str]:
    """The members of a module that its docstring, or those of the given modules, lists as `@@name`."""
    module = sys.modules[module_name]
    text = "\n".join(each.__doc__ or "" for each in doc_string_modules or [module])
    return [name for name in re.findall(r"^@@(\w+)$", text, re.MULTILINE) if hasattr(module, name)]


def remove_undocumented(
    module_name: str,
    allowed_exception_list: Iterable[str] | None = None,
    doc_string_modules: Iterable[ModuleType] | None = None,
) -> None:
    """Deletes the members without a leading underscore that are neither allowed nor found by `make_all`."""
    members = vars(sys.modules[module_name])
    for name in members.keys() - {*make_all(module_name, doc_string_modules), *(allowed_exception_list or ())}:
        if not name.startswith("_"):
            del members[name]
