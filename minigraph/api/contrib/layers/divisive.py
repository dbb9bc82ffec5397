"""Generalized divisive normalization (Ballé et al., 2016), as learned image codecs use it."""

from __future__ import annotations

import math
from typing import Any

from minigraph.api.contrib.layers.utils import channel_dimension
from minigraph.api.layers.base import Layer
from minigraph.ops import arrays, basic, maths
from minigraph.ops.autodiff import custom_gradient


def _at_least(x: Any, bound: float) -> Any:
    """`maximum`, but a value below the bound still gets a gradient that would raise it."""

    @custom_gradient
    def bounded(x: Any) -> Any:
        return maths.maximum(x, bound), lambda grad: grad * maths.cast((x >= bound) | (grad < 0), grad.dtype)

    return bounded(basic.identity(x))


class GDN(Layer):
    """Divides each channel by `sqrt(beta + squares of all channels @ gamma)`, or with `inverse` multiplies it."""

    def __init__(
        self,
        inverse: bool = False,
        beta_min: float = 1e-6,
        gamma_init: float = 0.1,
        reparam_offset: float = 2**-18,
        data_format: str = "channels_last",
        activity_regularizer: Any = None,
        trainable: bool = True,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(trainable, name, activity_regularizer=activity_regularizer, **kwargs)
        if data_format not in ("channels_first", "channels_last"):
            raise ValueError(f"Unsupported `data_format` for GDN layer: {data_format}.")
        self.inverse, self.data_format = inverse, data_format
        self._beta_min, self._gamma_init, self._offset = beta_min, gamma_init, reparam_offset

    def _nonnegative(self, name: str, shape: list[int], first_value: Any, least: float) -> Any:
        """It is stored as a square root, which is kept away from zero so that its gradient does not vanish."""
        pedestal = self._offset**2
        root = self.add_weight(
            f"reparam_{name}", shape, initializer=lambda shape, dtype: maths.sqrt(first_value(dtype) + pedestal)
        )
        return maths.square(_at_least(root, math.sqrt(least + pedestal))) - pedestal

    def build(self, input_shape: Any) -> None:
        count = channel_dimension(input_shape, self.data_format, 3)
        self.beta = self._nonnegative("beta", [count], lambda dtype: arrays.ones([count], dtype), self._beta_min)
        self.gamma = self._nonnegative(
            "gamma", [count, count], lambda dtype: self._gamma_init * arrays.eye(count, dtype=dtype), 0
        )
        self.built = True

    def call(self, inputs: Any) -> Any:
        rank, is_first = len(inputs.shape), self.data_format == "channels_first"
        x = arrays.transpose(inputs, [0, *range(2, rank), 1]) if is_first else inputs
        norms = maths.sqrt(maths.tensordot(maths.square(x), self.gamma, 1) + self.beta)
        if is_first:
            norms = arrays.transpose(norms, [0, rank - 1, *range(1, rank - 1)])
        return inputs * norms if self.inverse else inputs / norms

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape


def gdn(
    inputs: Any,
    inverse: bool = False,
    beta_min: float = 1e-6,
    gamma_init: float = 0.1,
    reparam_offset: float = 2**-18,
    data_format: str = "channels_last",
    activity_regularizer: Any = None,
    trainable: bool = True,
    name: Any = None,
    reuse: Any = None,
) -> Any:
    """Applies a `GDN` layer."""
    options = inverse, beta_min, gamma_init, reparam_offset, data_format, activity_regularizer, trainable
    return GDN(*options, name, _scope=name, _reuse=reuse)(inputs)
