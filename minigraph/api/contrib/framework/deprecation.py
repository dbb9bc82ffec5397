"""Decorators that warn of functions and arguments that will be removed."""

from __future__ import annotations

import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Any

Decorator = Callable[[Any], Any]


def deprecated(date: str | None, instructions: str, warn_once: bool = True) -> Callable[[Any], Any]:
    """Decorates a function so that calling it warns. Python's filters decide how often, whatever `warn_once` says."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def warning(*args: Any, **kwargs: Any) -> Any:
            when = f"after {date}" if date else "in a future version"
            warnings.warn(f"{function.__name__} will be removed {when}. {instructions}", DeprecationWarning, 2)
            return function(*args, **kwargs)

        return warning

    return decorate


def _warning_about(instructions: str, is_deprecated: Callable[[str, Any], bool]) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def warning(*args: Any, **kwargs: Any) -> Any:
            for name, value in signature.bind(*args, **kwargs).arguments.items():
                if is_deprecated(name, value):
                    warnings.warn(f"{function.__name__}({name}) is deprecated. {instructions}", DeprecationWarning, 2)
            return function(*args, **kwargs)

        return warning

    return decorate


def deprecated_args(date: str | None, instructions: str, *names: Any, warn_once: bool = True) -> Decorator:
    """Warns of a call that gives one of `names`, each of which may be a pair with the value that is still fine."""
    fine: dict[str, Any] = dict(name if isinstance(name, tuple) else (name, object()) for name in names)
    return _warning_about(instructions, lambda name, value: name in fine and value is not fine[name])


def deprecated_arg_values(date: str | None, instructions: str, warn_once: bool = True, **values: Any) -> Decorator:
    """Warns of a call that gives one of `values`."""
    return _warning_about(instructions, lambda name, value: name in values and value == values[name])
