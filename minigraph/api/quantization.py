"""Rounds floats to the levels that a quantized model would have, for training such a model."""

from __future__ import annotations

from typing import Any

from minigraph.framework import Tensor, dtypes, name_scope
from minigraph.framework.conversion import convert
from minigraph.ops import arrays, autodiff, maths

__all__ = [
    "fake_quant_with_min_max_args",
    "fake_quant_with_min_max_vars",
    "fake_quant_with_min_max_vars_per_channel",
]


def _rounded(operands: list[Any], num_bits: int, narrow_range: bool, name: str | None, default_name: str) -> Tensor:
    if not 2 <= num_bits <= 16:
        raise ValueError(f"num_bits must be between 2 and 16, inclusive, but is {num_bits}.")
    lowest, highest = float(narrow_range), 2.0**num_bits - 1

    def quantize(x: Tensor, low: Tensor, high: Tensor) -> tuple[Any, Any]:
        is_unset = maths.equal(low, 0.0) & maths.equal(high, 0.0)
        step = arrays.where_v2(is_unset, 1.0, (high - low) / (highest - lowest))
        # The range moves a little, so that zero is one of the levels.
        zero_level = maths.clip_by_value(maths.floor(lowest - low / step + 0.5), lowest, highest)
        first, last = (lowest - zero_level) * step, (highest - zero_level) * step
        levels = maths.floor((maths.clip_by_value(x, first, last) - first) * (1 / step) + 0.5)

        def gradient(grad: Tensor) -> list[Tensor]:
            below, above = (x < first) & ~is_unset, (x > last) & ~is_unset
            axes = maths.range(arrays.rank(x) - arrays.rank(low))
            of_limits = [maths.reduce_sum(arrays.where_v2(side, grad, 0.0), axes) for side in (below, above)]
            return [arrays.where_v2(below | above, 0.0, grad), *of_limits]

        return arrays.where_v2(is_unset, 0.0, levels * step + first), gradient

    with name_scope(name, default_name, operands):
        return convert(autodiff.custom_gradient(quantize)(*(convert(x, dtypes.float32) for x in operands)))


def fake_quant_with_min_max_args(
    inputs: Any, min: float = -6, max: float = 6, num_bits: int = 8, narrow_range: bool = False, name: str | None = None
) -> Tensor:
    """Rounds to `2**num_bits` levels from about `min` to about `max`. The gradient passes within that range."""
    if min >= max:
        raise ValueError(f"min has to be smaller than max, but {min} >= {max}.")
    return _rounded([inputs, min, max], num_bits, narrow_range, name, "FakeQuantWithMinMaxArgs")


def fake_quant_with_min_max_vars(
    inputs: Any, min: Any, max: Any, num_bits: int = 8, narrow_range: bool = False, name: str | None = None
) -> Tensor:
    """Like `fake_quant_with_min_max_args`, with limits that get the gradients of the values beyond them."""
    return _rounded([inputs, min, max], num_bits, narrow_range, name, "FakeQuantWithMinMaxVars")


def fake_quant_with_min_max_vars_per_channel(
    inputs: Any, min: Any, max: Any, num_bits: int = 8, narrow_range: bool = False, name: str | None = None
) -> Tensor:
    """Like `fake_quant_with_min_max_vars`, with limits for each place along the last axis."""
    return _rounded([inputs, min, max], num_bits, narrow_range, name, "FakeQuantWithMinMaxVarsPerChannel")
