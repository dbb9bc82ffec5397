"""Activation functions."""

from __future__ import annotations

from typing import Any

from minigraph.api.keras._catalog import Catalog, serialize
from minigraph.api.keras.backend import elu, hard_sigmoid, relu, sigmoid, softplus, softsign, tanh
from minigraph.api.layers.named import linear
from minigraph.framework.conversion import convert
from minigraph.ops import maths, nn
from minigraph.ops.nn import selu

__all__ = [
    "deserialize",
    "elu",
    "exponential",
    "get",
    "hard_sigmoid",
    "linear",
    "relu",
    "selu",
    "serialize",
    "sigmoid",
    "softmax",
    "softplus",
    "softsign",
    "tanh",
]


def exponential(x: Any) -> Any:
    return maths.exp(x)


def softmax(x: Any, axis: int = -1) -> Any:
    if (x := convert(x)).shape.rank in (0, 1):
        raise ValueError(f"Cannot apply softmax to a tensor that is 1D. Received input: {x}")
    return nn.softmax(x, -1 if x.shape.rank == 2 else axis)


_catalog = Catalog("activation function", __name__, linear)
deserialize, get = _catalog.deserialize, _catalog.get
