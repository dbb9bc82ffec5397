"""Initializers that keep the variance of activations from layer to layer."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from minigraph.framework import Tensor, TensorShape, as_dtype, dtypes
from minigraph.ops.random import random_uniform, truncated_normal

_TRUNCATION_GAIN = 1.3
"""About the factor by which cutting a normal distribution at two deviations narrows its variance."""


def variance_scaling_initializer(
    factor: float = 2.0,
    mode: str = "FAN_IN",
    uniform: bool = False,
    seed: int | None = None,
    dtype: Any = dtypes.float32,
) -> Callable[..., Tensor]:
    """Weights whose variance is `factor` over FAN_IN, FAN_OUT or FAN_AVG: the number of inputs, outputs, or both."""
    if not as_dtype(dtype).is_floating:
        raise TypeError("Cannot create initializer for non-floating point type.")
    if mode not in ("FAN_IN", "FAN_OUT", "FAN_AVG"):
        raise TypeError(f"Unknown mode {mode} [FAN_IN, FAN_OUT, FAN_AVG]")

    def initializer(shape: Any, dtype: Any = dtype, partition_info: Any = None) -> Tensor:
        if not as_dtype(dtype).is_floating:
            raise TypeError("Cannot create initializer for non-floating point type.")
        sizes: list[Any] = TensorShape(shape).as_list() or [1]
        fan_in, fan_out = (size * math.prod(sizes[:-2]) for size in (sizes[-2:][0], sizes[-1]))
        fan = {"FAN_IN": fan_in, "FAN_OUT": fan_out, "FAN_AVG": (fan_in + fan_out) / 2}[mode] or 1
        if uniform:
            limit = math.sqrt(3 * factor / fan)
            return random_uniform(shape, -limit, limit, dtype, seed)
        return truncated_normal(shape, 0.0, math.sqrt(_TRUNCATION_GAIN * factor / fan), dtype, seed)

    return initializer


def xavier_initializer(
    uniform: bool = True, seed: int | None = None, dtype: Any = dtypes.float32
) -> Callable[..., Tensor]:
    """The initializer of Glorot and Bengio (2010)."""
    return variance_scaling_initializer(1.0, "FAN_AVG", uniform, seed, dtype)


xavier_initializer_conv2d = xavier_initializer
XAVIER = xavier_initializer()
