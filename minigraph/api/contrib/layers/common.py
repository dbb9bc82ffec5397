"""What the layers with variables share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minigraph.api.contrib.framework.model_variables import model_variable
from minigraph.api.contrib.layers.utils import collect_named_outputs, get_variable_collections
from minigraph.ops.state import VariableScope, variable_scope

_OWN_NAMES = {
    "kernel": "weights",
    "bias": "biases",
    "depthwise_kernel": "depthwise_weights",
    "pointwise_kernel": "pointwise_weights",
}
_NOT_FORWARDED = ("reuse", "validate_shape", "constraint")


def layer_scope(scope: Any, default_name: str, inputs: Any, reuse: Any, renames: bool = True) -> variable_scope:
    """A scope in which the layers of `tf.layers` make model variables, with the names that they have here."""

    def get(getter: Callable[..., Any], name: str, **options: Any) -> Any:
        folder, slash, own = name.rpartition("/")
        options = {key: value for key, value in options.items() if key not in _NOT_FORWARDED}
        return model_variable(
            folder + slash + (_OWN_NAMES.get(own, own) if renames else own), custom_getter=getter, **options
        )

    return variable_scope(scope, default_name, [inputs], reuse=reuse, custom_getter=get)


def parameter(
    name: str, shape: Any, like: Any, initializer: Any, collections: Any, trainable: bool, **options: Any
) -> Any:
    """A model variable of the type of the tensor `like`."""
    options = {"dtype": like.dtype.base_dtype, "collections": get_variable_collections(collections, name), **options}
    return model_variable(name, shape, initializer=initializer, trainable=trainable, **options)


def finished(outputs: Any, activation_fn: Any, collections: Any, scope: VariableScope) -> Any:
    return collect_named_outputs(collections, scope.name, outputs if activation_fn is None else activation_fn(outputs))


def channel_order(data_format: str | None, *allowed: str | None) -> str:
    """As `tf.layers` spells it."""
    if data_format not in allowed:
        raise ValueError(f"data_format must be one of {', '.join(filter(None, allowed))}, but is {data_format!r}.")
    return "channels_first" if data_format and data_format.startswith("NC") else "channels_last"
