"""Layers without weights, and ways of chaining layers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from minigraph.api import layers
from minigraph.api.contrib.framework.scoping import add_arg_scope
from minigraph.api.contrib.layers.common import channel_order
from minigraph.api.contrib.layers.utils import collect_named_outputs, n_positive_integers
from minigraph.framework import SparseTensor, convert_to_tensor, name_scope
from minigraph.ops import arrays, maths, nn
from minigraph.ops.arrays.known_sizes import size_along
from minigraph.ops.autodiff import custom_gradient
from minigraph.ops.basic import identity
from minigraph.ops.state import variable_scope


def _pooling(name: str, kind: type[layers.Layer], default_name: str, last: str, first: str) -> Callable[..., Any]:
    def pooled(
        inputs: Any,
        kernel_size: Any,
        stride: Any = 2,
        padding: str = "VALID",
        data_format: str = last,
        outputs_collections: Any = None,
        scope: str | None = None,
    ) -> Any:
        window: list[Any] = [kernel_size, stride, padding, channel_order(data_format, last, first)]
        with name_scope(scope, default_name, [inputs]) as opened:
            return collect_named_outputs(
                outputs_collections, opened, kind(*window, _scope=opened)(convert_to_tensor(inputs))
            )

    pooled.__name__ = pooled.__qualname__ = name
    pooled.__doc__ = kind.__doc__
    return add_arg_scope(pooled)


avg_pool2d = _pooling("avg_pool2d", layers.AveragePooling2D, "AvgPool2D", "NHWC", "NCHW")
avg_pool3d = _pooling("avg_pool3d", layers.AveragePooling3D, "AvgPool3D", "NDHWC", "NCDHW")
max_pool2d = _pooling("max_pool2d", layers.MaxPooling2D, "MaxPool2D", "NHWC", "NCHW")
max_pool3d = _pooling("max_pool3d", layers.MaxPooling3D, "MaxPool3D", "NDHWC", "NCDHW")


@add_arg_scope
def pool(
    inputs: Any,
    kernel_size: Any,
    pooling_type: str,
    padding: str = "VALID",
    data_format: str | None = None,
    dilation_rate: Any = 1,
    stride: Any = 1,
    outputs_collections: Any = None,
    scope: str | None = None,
) -> Any:
    """`nn.pool`, where one number may stand for all the spatial axes."""
    with name_scope(scope, f"{pooling_type.lower()}_pool", [inputs]) as opened:
        inputs = convert_to_tensor(inputs)
        count = len(inputs.shape.with_rank_at_least(3)) - 2
        window, rates, strides = (n_positive_integers(count, each) for each in (kernel_size, dilation_rate, stride))
        outputs = nn.pool(inputs, window, pooling_type, padding, rates, strides, opened, data_format)
        return collect_named_outputs(outputs_collections, opened, outputs)


@add_arg_scope
def dropout(
    inputs: Any,
    keep_prob: Any = 0.5,
    noise_shape: Any = None,
    is_training: Any = True,
    outputs_collections: Any = None,
    scope: Any = None,
    seed: int | None = None,
) -> Any:
    """In training, keeps each element with probability `keep_prob`, and scales it up."""
    with variable_scope(scope, "Dropout", [inputs]) as opened:
        layer = layers.Dropout(1 - keep_prob, noise_shape, seed, opened.name, _scope=opened)
        return collect_named_outputs(
            outputs_collections, opened.name, layer(convert_to_tensor(inputs), training=is_training)
        )


@add_arg_scope
def flatten(inputs: Any, outputs_collections: Any = None, scope: str | None = None) -> Any:
    """Joins all axes but the first."""
    with name_scope(scope, "Flatten", [inputs]) as opened:
        return collect_named_outputs(outputs_collections, opened, layers.flatten(convert_to_tensor(inputs)))


@add_arg_scope
def one_hot_encoding(
    labels: Any,
    num_classes: Any,
    on_value: Any = 1.0,
    off_value: Any = 0.0,
    outputs_collections: Any = None,
    scope: str | None = None,
) -> Any:
    """`one_hot` along a new last axis."""
    with name_scope(scope, "OneHotEncoding", [labels, num_classes]) as opened:
        return collect_named_outputs(
            outputs_collections, opened, arrays.one_hot(labels, num_classes, on_value, off_value)
        )


@add_arg_scope
def dense_to_sparse(tensor: Any, eos_token: Any = 0, outputs_collections: Any = None, scope: Any = None) -> Any:
    """The elements other than `eos_token`, such as the labels that `ctc_loss` takes."""
    with variable_scope(scope, "dense_to_sparse", [tensor]) as opened:
        tensor = convert_to_tensor(tensor)
        indices = arrays.where(maths.not_equal(tensor, eos_token))
        sparse = SparseTensor(indices, arrays.gather_nd(tensor, indices), arrays.shape(tensor, out_type=indices.dtype))
        return collect_named_outputs(outputs_collections, opened.name, sparse)


@add_arg_scope
def softmax(logits: Any, scope: Any = None) -> Any:
    """The softmax along the last axis."""
    with variable_scope(scope, "softmax", [logits]):
        # Published networks are fetched by the name of TensorFlow's last op here.
        return nn.softmax(logits, name="Reshape_1")


@add_arg_scope
def unit_norm(inputs: Any, dim: int, epsilon: float = 1e-7, scope: Any = None) -> Any:
    """Scales the vectors along an axis to a length of 1."""
    with variable_scope(scope, "UnitNorm", [inputs]):
        inputs = convert_to_tensor(inputs)
        if not 0 <= dim < (inputs.shape.rank or 0):
            raise ValueError(f"dim must be an axis, counted from the first, of the shape {inputs.shape}.")
        return maths.div(inputs, maths.sqrt(epsilon + maths.reduce_sum(maths.square(inputs), dim, keepdims=True)))


@add_arg_scope
def maxout(inputs: Any, num_units: int, axis: int = -1, scope: Any = None) -> Any:
    """Leaves `num_units` along an axis, each the largest of a run of elements that are neighbours in memory."""
    with variable_scope(scope, "MaxOut", [inputs]):
        inputs = convert_to_tensor(inputs)
        sizes = [size_along(inputs, each) for each in range(len(inputs.shape))]
        if not isinstance(width := sizes[axis], int) or width % num_units:
            raise ValueError(f"Axis {axis} of the shape {inputs.shape} is not a multiple of num_units, {num_units}.")
        sizes[axis] = num_units
        return maths.reduce_max(arrays.reshape(inputs, [*sizes, width // num_units]), -1)


def scale_gradient(inputs: Any, gradient_multiplier: Any) -> Any:
    """The inputs, through which gradients pass multiplied."""

    @custom_gradient
    def scaled(x: Any) -> Any:
        return identity(x), lambda grad: grad * gradient_multiplier

    return scaled(convert_to_tensor(inputs))


def _chained(default_name: str, inputs: Any, layer: Any, arguments: Iterable[Sequence[Any]], kwargs: Any) -> Any:
    scope = kwargs.pop("scope", None)
    with variable_scope(scope, default_name, [inputs]):
        base = scope or getattr(getattr(layer, "func", layer), "__name__", default_name.lower())
        outputs = convert_to_tensor(inputs)
        for number, args in enumerate(arguments, 1):
            outputs = layer(outputs, *args, scope=f"{base}_{number}", **kwargs)
        return outputs


def repeat(inputs: Any, repetitions: int, layer: Any, *args: Any, **kwargs: Any) -> Any:
    """Applies a layer several times over, in the scopes `SCOPE/SCOPE_1`, `SCOPE/SCOPE_2` and so on."""
    return _chained("Repeat", inputs, layer, [args] * repetitions, kwargs)


def stack(inputs: Any, layer: Any, stack_args: Sequence[Any], **kwargs: Any) -> Any:
    """As `repeat`, with each item of `stack_args` as the argument, or the arguments, of one layer."""
    if not isinstance(stack_args, list | tuple):
        raise ValueError("stack_args need to be a list or tuple")
    return _chained("Stack", inputs, layer, [x if isinstance(x, list | tuple) else [x] for x in stack_args], kwargs)


@add_arg_scope
def images_to_sequence(
    inputs: Any, data_format: str = "NHWC", outputs_collections: Any = None, scope: str | None = None
) -> Any:
    """Each row of each image as a sequence, in the shape `[width, batch * height, channels]`."""
    order = [2, 0, 1, 3] if channel_order(data_format, "NHWC", "NCHW") == "channels_last" else [3, 0, 2, 1]
    with name_scope(scope, "ImagesToSequence", [inputs]) as opened:
        columns = arrays.transpose(inputs, order)
        width, batch, height, channels = (size_along(columns, axis) for axis in range(4))
        sequence = arrays.reshape(columns, [width, batch * height, channels])
        return collect_named_outputs(outputs_collections, opened, sequence)


@add_arg_scope
def sequence_to_images(
    inputs: Any,
    height: int,
    output_data_format: str = "channels_last",
    outputs_collections: Any = None,
    scope: str | None = None,
) -> Any:
    """Undoes `images_to_sequence`."""
    with name_scope(scope, "SequenceToImages", [inputs]) as opened:
        inputs = convert_to_tensor(inputs)
        width, rows, channels = (size_along(inputs, axis) for axis in range(3))
        columns = arrays.reshape(inputs, [width, rows // height, height, channels])
        images = arrays.transpose(columns, [1, 3, 2, 0] if output_data_format == "channels_first" else [1, 2, 0, 3])
        return collect_named_outputs(outputs_collections, opened, images)
