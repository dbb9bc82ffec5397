"""The decorators with which TensorFlow marks its functions, and code that was taken from it marks its own."""

from __future__ import annotations

import warnings
from typing import Any

from minigraph.api.contrib.framework.deprecation import Decorator, deprecated, deprecated_arg_values, deprecated_args
from minigraph.ops.core.arguments import either

__all__ = [
    "deprecated",
    "deprecated_arg_values",
    "deprecated_args",
    "deprecated_argument_lookup",
    "deprecated_endpoints",
    "silence",
]


def tf_export(*names: str, **options: Any) -> Decorator:
    """Changes nothing: the names matter only while TensorFlow is built."""
    return lambda function: function


deprecated_endpoints = tf_export


deprecated_argument_lookup = either


def silence() -> Any:
    return warnings.catch_warnings(action="ignore", category=DeprecationWarning)
