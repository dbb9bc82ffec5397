"""Dense layers, dropout and flattening."""

from __future__ import annotations

from typing import Any

from minigraph.api.layers import flags
from minigraph.api.layers.base import Layer
from minigraph.api.layers.input_spec import InputSpec
from minigraph.api.layers.kernel_layer import KernelLayer
from minigraph.api.layers.named import ZEROS
from minigraph.api.layers.windows import checked_format
from minigraph.framework import TensorShape
from minigraph.ops import arrays, maths, nn
from minigraph.ops.basic import identity


class Dense(KernelLayer):
    """Computes `activation(inputs @ kernel + bias)` along the last axis."""

    def __init__(
        self,
        units: Any,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        kwargs.update(activity_regularizer=activity_regularizer, trainable=trainable, name=name)
        initializers, regularizers = (kernel_initializer, bias_initializer), (kernel_regularizer, bias_regularizer)
        super().__init__(
            activation, use_bias, initializers, regularizers, (kernel_constraint, bias_constraint), **kwargs
        )
        self.units = int(units)
        self.input_spec = InputSpec(min_ndim=2)

    def build(self, input_shape: Any) -> None:
        if self.dtype is not None and "float" not in self.dtype:
            raise TypeError(f"The dense layer {self.name} needs a floating point type, not {self.dtype}.")
        width = self._known_size(input_shape, -1)
        self.input_spec = InputSpec(min_ndim=2, axes={-1: width})
        self.kernel = self._add_own("kernel", [width, self.units])
        self._finish_building(self.units)

    def call(self, inputs: Any) -> Any:
        if inputs.shape.rank == 2:
            outputs = maths.matmul(maths.cast(inputs, self.dtype), self.kernel)
        else:
            outputs = maths.tensordot(inputs, self.kernel, [[inputs.shape.rank - 1], [0]])
            outputs.set_shape(self.compute_output_shape(inputs.shape))
        return self._activate(nn.bias_add(outputs, self.bias) if self.use_bias else outputs)

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        shape = TensorShape(input_shape).with_rank_at_least(2)
        self._known_size(shape, -1)
        return shape[:-1].concatenate([self.units])


class Dropout(Layer):
    """In training, zeroes each element with probability `rate` and scales the rest. See `nn.dropout`."""

    def __init__(
        self, rate: Any = 0.5, noise_shape: Any = None, seed: int | None = None, name: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(name=name, **kwargs)
        self.rate = rate
        self.noise_shape = noise_shape
        self.seed = seed

    def call(self, inputs: Any, training: Any = False) -> Any:
        def dropped() -> Any:
            return nn.dropout(inputs, noise_shape=self.noise_shape, seed=self.seed, rate=self.rate)

        return flags.choose(flags.resolve(training), dropped, lambda: identity(inputs))

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape


class Flatten(Layer):
    """Joins all axes but the first. Channels that come first are moved last beforehand."""

    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.data_format = checked_format(data_format)
        self.input_spec = InputSpec(min_ndim=1)

    def call(self, inputs: Any) -> Any:
        if self.data_format == "channels_first" and inputs.shape.rank > 1:
            inputs = arrays.transpose(inputs, [0, *range(2, inputs.shape.rank), 1])
        batch, width = self.compute_output_shape(inputs.shape).as_list()
        batch = arrays.shape(inputs)[0] if batch is None else batch
        return arrays.reshape(inputs, [batch, -1 if width is None else width])

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        shape = TensorShape(input_shape)
        return shape[:1].concatenate([shape[1:].num_elements()])


def dropout(
    inputs: Any,
    rate: Any = 0.5,
    noise_shape: Any = None,
    seed: int | None = None,
    training: Any = False,
    name: Any = None,
) -> Any:
    """Applies a new `Dropout`. `training` is a bool, or a tensor that each step decides."""
    return Dropout(rate, noise_shape, seed, name)(inputs, training=training)


def flatten(inputs: Any, name: Any = None, data_format: str = "channels_last") -> Any:
    """Applies a new `Flatten`."""
    return Flatten(data_format, name=name)(inputs)
