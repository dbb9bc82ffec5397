"""Dilating any op on windows, by moving the positions that a dilated window skips into the batch."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.tensor import Tensor
from minigraph.ops import arrays
from minigraph.ops.core import constant_value


def with_space_to_batch(
    input: Any,
    dilation_rate: Any,
    padding: str,
    op: Callable[[Tensor, int, str], Tensor],
    filter_shape: Any = None,
    spatial_dims: Any = None,
    data_format: str | None = None,
) -> Tensor:
    """The result of `op(input, num_spatial_dims, padding)` as if its window skipped `dilation_rate - 1` elements.

    SAME padding needs the window's size, `filter_shape`. `spatial_dims` are the axes that it slides on.
    """
    input, rates = convert(input, name="input"), convert(dilation_rate, dtypes.int32, "dilation_rate")
    if rates.shape.rank != 1 or not rates.shape.is_fully_defined():
        raise ValueError(f"rate must be a vector of known length, but has shape {rates.shape}")
    (count,) = rates.shape.as_list()
    first = 2 if data_format is not None and data_format.startswith("NC") else 1
    axes = list(range(first, first + count)) if spatial_dims is None else [int(axis) for axis in spatial_dims]
    if len(axes) != count or axes != sorted(set(axes)) or axes[0] < 1:
        raise ValueError(f"spatial_dims must be {count} increasing positive integers, not {axes}")
    if (known := constant_value(rates)) is not None:
        if known.min() < 1:
            raise ValueError("dilation_rate must be positive")
        if known.max() == 1:
            return op(input, count, padding)
    if padding not in ("SAME", "VALID"):
        raise ValueError(f"Invalid padding method {padding!r}")
    if padding == "SAME" and filter_shape is None:
        raise ValueError("filter_shape must be specified for SAME padding")

    taps = convert(filter_shape, dtypes.int32, "filter_shape")[:count] if padding == "SAME" else 1
    margin, shape = (taps - 1) * rates, arrays.shape(input)
    blocks: list[Any] = [1] * axes[-1]
    paddings: list[Any] = [[0, 0]] * axes[-1]
    crops = list(paddings)
    for position, axis in enumerate(axes):
        rate, width = rates[position], margin[position]
        surplus = -(shape[axis] + width) % rate
        blocks[axis - 1], crops[axis - 1] = rate, [0, surplus]
        paddings[axis - 1] = [width // 2, width - width // 2 + surplus]
    result = op(arrays.space_to_batch_nd(input, blocks, paddings), count, "VALID")
    return arrays.batch_to_space_nd(result, blocks, crops)
