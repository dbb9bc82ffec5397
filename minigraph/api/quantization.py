"""Rounds floats to the levels that a quantized model would have, for training such a model."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from minigraph.framework import Tensor, dtypes, name_scope
from minigraph.framework.conversion import convert
from minigraph.ops import arrays, autodiff, maths
from minigraph.ops.debugging.requiring import required

__all__ = [
    "fake_quant_with_min_max_args",
    "fake_quant_with_min_max_args_gradient",
    "fake_quant_with_min_max_vars",
    "fake_quant_with_min_max_vars_gradient",
    "fake_quant_with_min_max_vars_per_channel",
    "fake_quant_with_min_max_vars_per_channel_gradient",
    "quantize_and_dequantize",
]


class _Backprops(NamedTuple):
    backprops_wrt_input: Tensor
    backprop_wrt_min: Tensor
    backprop_wrt_max: Tensor


class _Levels:
    def __init__(self, low: Tensor, high: Tensor, num_bits: int, narrow_range: bool) -> None:
        if not 2 <= num_bits <= 16:
            raise ValueError(f"num_bits must be between 2 and 16, inclusive, but is {num_bits}.")
        lowest, highest = float(narrow_range), 2.0**num_bits - 1
        self.is_unset = maths.equal(low, 0.0) & maths.equal(high, 0.0)
        self.step = arrays.where_v2(self.is_unset, 1.0, (high - low) / (highest - lowest))
        # The range moves a little, so that zero is one of the levels.
        zero_level = maths.clip_by_value(maths.floor(lowest - low / self.step + 0.5), lowest, highest)
        self.first, self.last = (lowest - zero_level) * self.step, (highest - zero_level) * self.step

    def nearest(self, x: Tensor) -> Tensor:
        levels = maths.floor((maths.clip_by_value(x, self.first, self.last) - self.first) * (1 / self.step) + 0.5)
        return arrays.where_v2(self.is_unset, 0.0, levels * self.step + self.first)

    def backprops(self, x: Tensor, grad: Tensor) -> _Backprops:
        below, above = (x < self.first) & ~self.is_unset, (x > self.last) & ~self.is_unset
        axes = maths.range(arrays.rank(x) - arrays.rank(self.step))
        of_limits = [maths.reduce_sum(arrays.where_v2(side, grad, 0.0), axes) for side in (below, above)]
        return _Backprops(arrays.where_v2(below | above, 0.0, grad), *of_limits)


def _rounded(operands: list[Any], num_bits: int, narrow_range: bool, name: str | None, default_name: str) -> Tensor:
    def quantize(x: Tensor, low: Tensor, high: Tensor) -> tuple[Any, Any]:
        levels = _Levels(low, high, num_bits, narrow_range)
        return levels.nearest(x), lambda grad: list(levels.backprops(x, grad))

    with name_scope(name, default_name, operands):
        return convert(autodiff.custom_gradient(quantize)(*(convert(x, dtypes.float32) for x in operands)))


def _backprops(operands: list[Any], num_bits: int, narrow_range: bool, name: str | None, kind: str) -> _Backprops:
    with name_scope(name, f"FakeQuantWithMinMax{kind}Gradient", operands):
        grad, x, low, high = (convert(x, dtypes.float32) for x in operands)
        grad.shape.assert_is_compatible_with(x.shape)
        return _Levels(low, high, num_bits, narrow_range).backprops(x, grad)


def _require_range(low: float, high: float) -> None:
    if low >= high:
        raise ValueError(f"min has to be smaller than max, but {low} >= {high}.")


def fake_quant_with_min_max_args(
    inputs: Any, min: float = -6, max: float = 6, num_bits: int = 8, narrow_range: bool = False, name: str | None = None
) -> Tensor:
    """Rounds to `2**num_bits` levels from about `min` to about `max`. The gradient passes within that range."""
    _require_range(min, max)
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


def fake_quant_with_min_max_args_gradient(
    gradients: Any,
    inputs: Any,
    min: float = -6,
    max: float = 6,
    num_bits: int = 8,
    narrow_range: bool = False,
    name: str | None = None,
) -> Tensor:
    """The gradient of `fake_quant_with_min_max_args` for its inputs."""
    _require_range(min, max)
    return _backprops([gradients, inputs, min, max], num_bits, narrow_range, name, "Args")[0]


def fake_quant_with_min_max_vars_gradient(
    gradients: Any,
    inputs: Any,
    min: Any,
    max: Any,
    num_bits: int = 8,
    narrow_range: bool = False,
    name: str | None = None,
) -> _Backprops:
    """The gradients of `fake_quant_with_min_max_vars` for its inputs and its two limits."""
    return _backprops([gradients, inputs, min, max], num_bits, narrow_range, name, "Vars")


def fake_quant_with_min_max_vars_per_channel_gradient(
    gradients: Any,
    inputs: Any,
    min: Any,
    max: Any,
    num_bits: int = 8,
    narrow_range: bool = False,
    name: str | None = None,
) -> _Backprops:
    """The same for `fake_quant_with_min_max_vars_per_channel`."""
    return _backprops([gradients, inputs, min, max], num_bits, narrow_range, name, "VarsPerChannel")


def quantize_and_dequantize(
    input: Any,
    input_min: Any,
    input_max: Any,
    signed_input: bool = True,
    num_bits: int = 8,
    range_given: bool = False,
    round_mode: str = "HALF_TO_EVEN",
    name: str | None = None,
    narrow_range: bool = False,
) -> Tensor:
    """Rounds to the multiples of one step that integers of `num_bits` can count. The gradient passes unchanged.

    The step is the least that covers the input or, with `range_given`, `[input_min, input_max]`.
    """
    if round_mode not in ("HALF_TO_EVEN", "HALF_UP"):
        raise ValueError(f"round_mode must be 'HALF_TO_EVEN' or 'HALF_UP', not {round_mode!r}.")
    if not 0 < num_bits < 63 - signed_input:
        raise ValueError(f"num_bits is out of range: {num_bits}")
    least, most = (
        (narrow_range - 2.0 ** (num_bits - 1), 2.0 ** (num_bits - 1) - 1) if signed_input else (0.0, 2.0**num_bits - 1)
    )

    def quantize(x: Tensor) -> tuple[Any, Any]:
        if range_given:
            low, high = (convert(limit, x.dtype.base_dtype) for limit in (input_min, input_max))
            low = required(low, low <= high, "Invalid range: input_min > input_max", low, high)
        else:
            low, high = maths.reduce_min(x), maths.reduce_max(x)
        scales = [
            arrays.where_v2(end * level > 0, level / end, math.inf) for end, level in ((low, least), (high, most))
        ]
        is_low_tighter, scale = scales[0] < scales[1], maths.minimum(*scales)
        is_bounded = maths.is_finite(scale)
        step = arrays.where_v2(is_low_tighter, low / least, high / most)
        if range_given:
            x = maths.clip_by_value(
                x,
                arrays.where_v2(is_low_tighter, low, least * step),
                arrays.where_v2(is_low_tighter, most * step, high),
            )
        levels = maths.floor(x * scale + 0.5) if round_mode == "HALF_UP" else maths.round(x * scale)
        return arrays.where_v2(is_bounded, levels * step, 0), lambda grad: grad

    with name_scope(name, "QuantizeAndDequantizeV2", [input, input_min, input_max]):
        return convert(autodiff.custom_gradient(quantize)(convert(input, name="input")))
