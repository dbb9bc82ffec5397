"""Dropout."""

from __future__ import annotations

import numbers
from typing import Any

from minigraph.framework.conversion import convert
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape, dimension_value
from minigraph.framework.tensor import Tensor
from minigraph.ops import arrays, maths, random
from minigraph.ops.core.arguments import either


def _mask_shape(x: Tensor, noise_shape: Any) -> Any:
    if noise_shape is None:
        return arrays.shape(x)
    if isinstance(noise_shape, TensorShape):
        noise_shape = noise_shape.as_list()
    if not isinstance(noise_shape, list | tuple):
        return noise_shape
    extents = [dimension_value(size) for size in noise_shape]
    return [arrays.shape(x)[axis - len(extents)] if size is None else size for axis, size in enumerate(extents)]


def dropout(
    x: Any,
    keep_prob: Any = None,
    noise_shape: Any = None,
    seed: int | None = None,
    name: str | None = None,
    rate: Any = None,
) -> Tensor:
    """Zeroes each element with probability `rate`, or `1 - keep_prob`, and scales the rest to keep the expectation.

    One choice is made for each element of `noise_shape`, and broadcast. A size of None there is that of `x`.
    """
    try:
        complement = None if keep_prob is None else 1.0 - keep_prob
    except TypeError:
        raise ValueError(f"keep_prob must be a floating point number or Tensor (got {keep_prob!r})") from None
    rate = either("rate", rate, "keep_prob", complement)
    if rate is None:
        raise ValueError("You must provide a rate to dropout.")
    with name_scope(name, "dropout", [x]):
        x = convert(x, name="x")
        dtype = x.dtype.base_dtype
        if not dtype.is_floating:
            raise ValueError(f"x has to be a floating point tensor since it's going to be scaled, not {dtype.name}.")
        if isinstance(rate, numbers.Real):
            if not 0 <= float(rate) < 1:
                raise ValueError(f"rate must be a scalar tensor or a float in the range [0, 1), got {rate:g}")
            if rate == 0:
                return convert(x)
        rate = convert(rate, dtype, "rate")
        rate.shape.assert_has_rank(0)
        is_kept = random.random_uniform(_mask_shape(x, noise_shape), seed=seed, dtype=dtype) >= rate
        result: Tensor = x * (1 / (1 - rate)) * maths.cast(is_kept, dtype)
        result.set_shape(x.shape)
        return result
