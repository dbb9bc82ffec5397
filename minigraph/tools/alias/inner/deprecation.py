"""The decorators with which TensorFlow marks its functions, and code that was taken from it marks its own."""

from __future__ import annotations

import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Any

from minigraph.api.contrib.framework.helpers import deprecated
from minigraph.ops.core.arguments import either

__all__ = [
    "deprecated",
    "deprecated_arg_values",
    "deprecated_args",
    "deprecated_argument_lookup",
    "deprecated_endpoints",
    "silence",
]

Decorator = Callable[[Any], Any]


def tf_export(*names: str, **options: Any) -> Decorator:
    """Changes nothing: the names matter only while TensorFlow is built."""
    return lambda function: function


deprecated_endpoints = tf_export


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


deprecated_argument_lookup = either


def silence() -> Any:
    return warnings.catch_warnings(action="ignore", category=DeprecationWarning)
