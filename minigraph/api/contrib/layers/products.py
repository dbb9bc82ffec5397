"""Fully connected and convolutional layers: a product, then a bias or a normalizer, then an activation."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from minigraph.api import layers
from minigraph.api.contrib.framework.scoping import add_arg_scope
from minigraph.api.contrib.layers.common import channel_order, finished, layer_scope, parameter
from minigraph.api.contrib.layers.initializers import XAVIER
from minigraph.api.contrib.layers.utils import (
    channel_dimension,
    collect_variable,
    get_variable_collections,
    last_dimension,
    two_element_tuple,
)
from minigraph.api.layers.named import ZEROS
from minigraph.api.layers.windows import arranged
from minigraph.framework import convert_to_tensor
from minigraph.ops import arrays, nn
from minigraph.ops.state import VariableScope, variable_scope

_CONVOLUTIONS = {3: layers.Conv1D, 4: layers.Conv2D, 5: layers.Conv3D}


class _Arguments(SimpleNamespace):
    """The arguments of a call, most of which all these layers treat alike."""

    def has_bias(self) -> bool:
        return self.normalizer_fn is None and self.biases_initializer is not None

    def window(self, *formats: str | None) -> tuple[Any, ...]:
        return self.num_outputs, self.kernel_size, self.stride, self.padding, channel_order(self.data_format, *formats)

    def finish(self, outputs: Any, scope: VariableScope) -> Any:
        if self.normalizer_fn is not None:
            outputs = self.normalizer_fn(outputs, **(self.normalizer_params or {}))
        return finished(outputs, self.activation_fn, self.outputs_collections, scope)

    def apply(self, default_name: str, kind: Callable[..., layers.Layer], *args: Any, **options: Any) -> Any:
        """Has a layer of `tf.layers` compute the product."""
        options = options or {
            "kernel_initializer": self.weights_initializer,
            "kernel_regularizer": self.weights_regularizer,
        }
        options.update(
            use_bias=self.has_bias(), bias_initializer=self.biases_initializer, bias_regularizer=self.biases_regularizer
        )
        with layer_scope(self.scope, default_name, self.inputs, self.reuse) as scope:
            layer = kind(*args, **options, trainable=self.trainable, name=scope.name, _scope=scope, _reuse=self.reuse)
            outputs = layer(convert_to_tensor(self.inputs))
            for weight in layer.weights:
                role = "biases" if weight is vars(layer)["bias"] else "weights"
                collect_variable(self.variables_collections, role, weight)
            return self.finish(outputs, scope)

    def weights(self, name: str, shape: list[int], like: Any) -> Any:
        collections = get_variable_collections(self.variables_collections, "weights")
        return parameter(
            name,
            shape,
            like,
            self.weights_initializer,
            collections,
            self.trainable,
            regularizer=self.weights_regularizer,
        )

    def add_bias(self, outputs: Any, count: int, data_format: str = "NHWC") -> Any:
        if not self.has_bias():
            return outputs
        settings = (self.biases_initializer, self.variables_collections, self.trainable)
        return nn.bias_add(
            outputs, parameter("biases", [count], outputs, *settings, regularizer=self.biases_regularizer), data_format
        )


@add_arg_scope
def fully_connected(
    inputs: Any,
    num_outputs: int,
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """`activation_fn(inputs @ weights + biases)` along the last axis. A `normalizer_fn` replaces the biases."""
    if not hasattr(num_outputs, "__index__"):
        raise ValueError(f"num_outputs must be an integer, but is {num_outputs!r}.")
    return _Arguments(**locals()).apply("fully_connected", layers.Dense, num_outputs)


@add_arg_scope
def convolution(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = None,
    rate: Any = 1,
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    conv_dims: int | None = None,
) -> Any:
    """As `fully_connected`, of a convolution with as many spatial axes as the inputs have."""
    given, rank = _Arguments(**locals()), convert_to_tensor(inputs).shape.rank
    if rank is None or rank not in _CONVOLUTIONS or conv_dims not in (None, rank - 2):
        raise ValueError(
            f"Convolution expects input with rank {conv_dims + 2 if conv_dims else '3, 4 or 5'}, got {rank}"
        )
    window = given.window(None, "NWC", "NCW", "NHWC", "NCHW", "NDHWC", "NCDHW")
    return given.apply("Conv", _CONVOLUTIONS[rank], *window, rate)


def _with_spatial_axes(count: int) -> Callable[..., Any]:
    def convolve(*args: Any, **kwargs: Any) -> Any:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return convolution(**bound.arguments, conv_dims=count)

    signature = inspect.signature(convolution)
    signature = signature.replace(parameters=list(signature.parameters.values())[:-1])
    # `repeat` and `stack` name scopes after the function.
    convolve.__name__ = convolve.__qualname__ = f"convolution{count}d"
    convolve.__doc__ = f"A `convolution` with {count} spatial axes."
    vars(convolve)["__signature__"] = signature
    return add_arg_scope(convolve)


convolution1d, convolution2d, convolution3d = map(_with_spatial_axes, (1, 2, 3))


@add_arg_scope
def convolution2d_transpose(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str = "NHWC",
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """As `convolution2d`, transposed: strides enlarge."""
    given = _Arguments(**locals())
    return given.apply("Conv2d_transpose", layers.Conv2DTranspose, *given.window("NHWC", "NCHW"))


@add_arg_scope
def convolution3d_transpose(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str = "NDHWC",
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """As `convolution3d`, transposed."""
    given = _Arguments(**locals())
    return given.apply("Conv3d_transpose", layers.Conv3DTranspose, *given.window("NDHWC", "NCDHW"))


@add_arg_scope
def separable_convolution2d(
    inputs: Any,
    num_outputs: int | None,
    kernel_size: Any,
    depth_multiplier: int = 1,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str = "NHWC",
    rate: Any = 1,
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = XAVIER,
    pointwise_initializer: Any = None,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """Convolves each channel apart, then mixes the results into `num_outputs` channels, unless that is None."""
    given = _Arguments(**locals())
    window, rate = given.window("NHWC", "NCHW"), two_element_tuple(rate)
    if num_outputs is not None:
        options = {
            "depthwise_initializer": weights_initializer,
            "pointwise_initializer": weights_initializer if pointwise_initializer is None else pointwise_initializer,
            "depthwise_regularizer": weights_regularizer,
            "pointwise_regularizer": weights_regularizer,
        }
        return given.apply("SeparableConv2d", layers.SeparableConv2D, *window, rate, depth_multiplier, **options)
    with layer_scope(scope, "SeparableConv2d", inputs, reuse) as opened:
        inputs = convert_to_tensor(inputs)
        channels = channel_dimension(inputs.shape, window[-1], 4)
        weights = given.weights(
            "depthwise_weights", [*two_element_tuple(kernel_size), channels, int(depth_multiplier)], inputs
        )
        strides = arranged(window[-1], 1, two_element_tuple(stride), 1)
        outputs = nn.depthwise_conv2d(inputs, weights, strides, padding, rate, data_format=data_format)
        return given.finish(given.add_bias(outputs, channels * int(depth_multiplier), data_format), opened)


@add_arg_scope
def convolution2d_in_plane(
    inputs: Any,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """Convolves every channel with the same kernel."""
    given = _Arguments(**locals())
    with variable_scope(scope, "ConvInPlane", [inputs], reuse=reuse) as opened:
        channels = last_dimension(inputs.shape, 4)
        weights = arrays.tile(
            given.weights("weights", [*two_element_tuple(kernel_size), 1, 1], inputs), [1, 1, channels, 1]
        )
        outputs = nn.depthwise_conv2d(inputs, weights, [1, *two_element_tuple(stride), 1], padding)
        return given.finish(given.add_bias(outputs, channels), opened)


@add_arg_scope
def bias_add(
    inputs: Any,
    activation_fn: Any = None,
    initializer: Any = ZEROS,
    regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
    scope: Any = None,
) -> Any:
    """Adds a learned number to each channel."""
    with variable_scope(scope, "BiasAdd", [inputs], reuse=reuse) as opened:
        inputs = convert_to_tensor(inputs)
        channels = channel_dimension(inputs.shape, channel_order(data_format, "NHWC", "NCHW"))
        biases = parameter(
            "biases", [channels], inputs, initializer, variables_collections, trainable, regularizer=regularizer
        )
        return finished(nn.bias_add(inputs, biases, data_format), activation_fn, outputs_collections, opened)


linear = functools.partial(fully_connected, activation_fn=None)
elu = functools.partial(fully_connected, activation_fn=nn.elu)
relu = functools.partial(fully_connected, activation_fn=nn.relu)
relu6 = functools.partial(fully_connected, activation_fn=nn.relu6)
