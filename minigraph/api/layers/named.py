"""The activations, initializers, regularizers and constraints that a layer can be given by name."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from minigraph.framework import Tensor
from minigraph.framework.conversion import convert
from minigraph.ops import maths, nn
from minigraph.ops.random import initializers


def linear(x: Any) -> Any:
    """The activation that changes nothing."""
    return x


def hard_sigmoid(x: Any) -> Any:
    return maths.clip_by_value(convert(x) * 0.2 + 0.5, 0.0, 1.0)


# TensorFlow composes these two of other ops, and programs look a layer's output up by the name of the last.
def _selu(x: Tensor) -> Tensor:
    return nn.selu(x, name="mul_1")


def _softmax(x: Tensor) -> Tensor:
    return nn.softmax(x, name=None if x.shape.rank == 2 else "truediv")


_ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "elu": nn.elu,
    "exponential": maths.exp,
    "hard_sigmoid": hard_sigmoid,
    "linear": linear,
    "relu": nn.relu,
    "selu": _selu,
    "sigmoid": maths.sigmoid,
    "softmax": _softmax,
    "softplus": nn.softplus,
    "softsign": nn.softsign,
    "tanh": maths.tanh,
}
ZEROS = initializers.Zeros()
ONES = initializers.Ones()


def activation(given: Any) -> Callable[[Any], Any]:
    if isinstance(given, str):
        if given not in _ACTIVATIONS:
            raise ValueError(f"Unknown activation function: {given!r}. The names are {', '.join(_ACTIVATIONS)}.")
        return _ACTIVATIONS[given]
    if given is not None and not callable(given):
        raise TypeError(f"Could not interpret activation function identifier: {given!r}. Give a name or a callable.")
    return linear if given is None else given


def _found_in(module: str, given: Any) -> Any:
    if given is None or callable(given):
        return given
    # Keras's backend is built on the layers, so it loads only once a name or a configuration needs it.
    return importlib.import_module(f"minigraph.api.keras.{module}").get(given)


def initializer(given: Any) -> Any:
    return _found_in("initializers", given)


def regularizer(given: Any) -> Any:
    return _found_in("regularizers", given)


def constraint(given: Any) -> Any:
    return _found_in("constraints", given)
