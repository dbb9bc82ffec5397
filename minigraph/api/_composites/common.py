"""What the tables share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import minigraph as tf

Table: TypeAlias = dict[str, Callable[..., Any]]


def pulled_back(function: Callable[..., Any], grad: Any, *inputs: Any) -> list[Any]:
    """The gradients of the inputs of `function`, given that of its result."""
    sources = [tf.identity(x) for x in inputs]
    found = tf.gradients(function(*sources), sources, grad, unconnected_gradients="zero")
    return [*map(tf.convert_to_tensor, found)]


def known(tensor: Any) -> Any:
    """The value of an input that the API takes as a Python value."""
    if (value := tf.get_static_value(tensor)) is None:
        raise ValueError(f"{tensor.name} must be a constant.")
    return value.tolist()
