"""Activations, cross-entropies, convolutions and choices by the learning phase."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import minigraph as tf
from minigraph.api.keras.backend.maths import repeat_elements
from minigraph.api.keras.backend.settings import checked_format, epsilon, learning_phase
from minigraph.api.keras.backend.values import chosen_seed
from minigraph.api.layers.named import hard_sigmoid
from minigraph.framework.conversion import convert
from minigraph.ops.arrays.known_sizes import size_along

__all__ = [
    "batch_normalization",
    "bias_add",
    "binary_crossentropy",
    "categorical_crossentropy",
    "conv1d",
    "conv2d",
    "conv2d_transpose",
    "conv3d",
    "dropout",
    "elu",
    "hard_sigmoid",
    "in_test_phase",
    "in_top_k",
    "in_train_phase",
    "l2_normalize",
    "local_conv1d",
    "local_conv2d",
    "normalize_batch_in_training",
    "pool2d",
    "pool3d",
    "relu",
    "resize_images",
    "resize_volumes",
    "separable_conv2d",
    "softmax",
    "sparse_categorical_crossentropy",
    "switch",
]


def relu(x: Any, alpha: float = 0.0, max_value: Any = None, threshold: float = 0) -> Any:
    """`x` from `threshold` to `max_value`, and `alpha * (x - threshold)` below."""
    x = convert(x)
    if alpha and max_value is None and not threshold:
        return tf.nn.leaky_relu(x, alpha)
    y = x * tf.cast(x > threshold, x.dtype) if threshold else tf.nn.relu(x)
    if max_value is not None:
        y = tf.clip_by_value(y, 0.0, max_value)
    return y - alpha * tf.nn.relu(threshold - x) if alpha else y


def elu(x: Any, alpha: float = 1.0) -> Any:
    y = tf.nn.elu(x)
    return y if alpha == 1 else tf.where(y > 0, y, alpha * y)


def softmax(x: Any, axis: int = -1) -> Any:
    return tf.nn.softmax(x, axis)


def l2_normalize(x: Any, axis: Any = None) -> Any:
    return tf.nn.l2_normalize(x, axis)


def dropout(x: Any, level: Any, noise_shape: Any = None, seed: int | None = None) -> Any:
    return tf.nn.dropout(x, rate=level, noise_shape=noise_shape, seed=chosen_seed(seed))


def in_top_k(predictions: Any, targets: Any, k: Any) -> Any:
    return tf.nn.in_top_k(predictions, targets, k)


def _logits_behind(output: Any, op_type: str) -> Any:
    """The input of the op that made these probabilities, which gives a loss that does not saturate."""
    while not output.is_eager and output.op.type == "Identity":
        output = output.op.inputs[0]
    return output.op.inputs[0] if not output.is_eager and output.op.type == op_type else None


def _clipped(probabilities: Any) -> Any:
    return tf.clip_by_value(probabilities, epsilon(), 1 - epsilon())


def binary_crossentropy(target: Any, output: Any, from_logits: bool = False) -> Any:
    output = convert(output)
    if (logits := output if from_logits else _logits_behind(output, "Sigmoid")) is not None:
        return tf.nn.sigmoid_cross_entropy_with_logits(labels=target, logits=logits)
    p = _clipped(output)
    return -(target * tf.log(p + epsilon()) + (1 - target) * tf.log(1 - p + epsilon()))


def categorical_crossentropy(target: Any, output: Any, from_logits: bool = False, axis: int = -1) -> Any:
    output = convert(output)
    if (logits := output if from_logits else _logits_behind(output, "Softmax")) is not None:
        return tf.nn.softmax_cross_entropy_with_logits_v2(target, logits, axis)
    return -tf.reduce_sum(target * tf.log(_clipped(output / tf.reduce_sum(output, axis, True))), axis)


def sparse_categorical_crossentropy(target: Any, output: Any, from_logits: bool = False, axis: int = -1) -> Any:
    output = convert(output)
    if (logits := output if from_logits else _logits_behind(output, "Softmax")) is None:
        logits = tf.log(_clipped(output))
    if axis != -1:
        order = list(range(len(logits.shape)))
        logits = tf.transpose(logits, [*(each for each in order if each != order[axis]), order[axis]])
    labels = tf.reshape(tf.cast(target, tf.int64), tf.shape(logits)[:-1])
    return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)


def batch_normalization(
    x: Any, mean: Any, var: Any, beta: Any, gamma: Any, axis: int = -1, epsilon: float = 0.001
) -> Any:
    def placed(each: Any) -> Any:
        is_by_channel = each is not None and axis in (1, -3) and convert(x).shape.rank == 4
        return tf.reshape(each, [-1, 1, 1]) if is_by_channel else each

    return tf.nn.batch_normalization(x, *map(placed, (mean, var, beta, gamma)), epsilon)


def _with_channels_last(function: Callable[[Any], Any], x: Any, data_format: str | None) -> Any:
    if checked_format(data_format) == "channels_last":
        return function(x)
    rank = len(convert(x).shape)
    return tf.transpose(function(tf.transpose(x, [0, *range(2, rank), 1])), [0, rank - 1, *range(1, rank - 1)])


def bias_add(x: Any, bias: Any, data_format: str | None = None) -> Any:
    return _with_channels_last(lambda y: y + bias, x, data_format)


def _convolve(x: Any, kernel: Any, strides: Any, padding: str, data_format: str | None, dilation_rate: Any) -> Any:
    def convolve(y: Any) -> Any:
        if padding == "causal":
            y = tf.pad(y, [(0, 0), (dilation_rate[0] * (int(kernel.shape[0]) - 1), 0), (0, 0)])
        return tf.nn.convolution(y, kernel, "VALID" if padding == "causal" else padding.upper(), strides, dilation_rate)

    return _with_channels_last(convolve, x, data_format)


def conv1d(
    x: Any, kernel: Any, strides: int = 1, padding: str = "valid", data_format: Any = None, dilation_rate: int = 1
) -> Any:
    return _convolve(x, kernel, [strides], padding, data_format, [dilation_rate])


def conv2d(
    x: Any,
    kernel: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: Any = None,
    dilation_rate: Any = (1, 1),
) -> Any:
    return _convolve(x, kernel, strides, padding, data_format, dilation_rate)


def conv3d(
    x: Any,
    kernel: Any,
    strides: Any = (1, 1, 1),
    padding: str = "valid",
    data_format: Any = None,
    dilation_rate: Any = (1, 1, 1),
) -> Any:
    return _convolve(x, kernel, strides, padding, data_format, dilation_rate)


def pool2d(
    x: Any,
    pool_size: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: Any = None,
    pool_mode: str = "max",
) -> Any:
    if pool_mode not in ("max", "avg"):
        raise ValueError(f"Invalid pooling mode: {pool_mode}")
    pool = tf.nn.max_pool_v2 if pool_mode == "max" else tf.nn.avg_pool_v2
    return _with_channels_last(lambda y: pool(y, list(pool_size), list(strides), padding.upper()), x, data_format)


def pool3d(
    x: Any,
    pool_size: Any,
    strides: Any = (1, 1, 1),
    padding: str = "valid",
    data_format: Any = None,
    pool_mode: str = "max",
) -> Any:
    return pool2d(x, pool_size, strides, padding, data_format, pool_mode)


def _value(given: Any) -> Any:
    return given() if callable(given) else given


def switch(condition: Any, then_expression: Any, else_expression: Any) -> Any:
    """Chooses between two tensors, or functions that make them, by a condition that has their first axes."""
    condition = tf.cast(condition, tf.bool)
    if not condition.shape.rank:
        return tf.cond(condition, lambda: _value(then_expression), lambda: _value(else_expression))
    first, second = convert(_value(then_expression)), _value(else_expression)
    if (extra := len(first.shape) - len(condition.shape)) < 0:
        raise ValueError(f"The condition has more axes, {condition.shape}, than the values, {first.shape}.")
    return tf.where_v2(condition[(..., *[None] * extra)], first, second)


def in_train_phase(x: Any, alt: Any, training: Any = None) -> Any:
    training = learning_phase() if training is None else training
    return switch(training, x, alt) if tf.is_tensor(training) else _value(x if training else alt)


def in_test_phase(x: Any, alt: Any, training: Any = None) -> Any:
    return in_train_phase(alt, x, training)


def normalize_batch_in_training(
    x: Any, gamma: Any, beta: Any, reduction_axes: Any, epsilon: float = 0.001
) -> tuple[Any, Any, Any]:
    """The normalized batch, its mean and its variance, which for images with their channels last is over n - 1."""
    x = convert(x)
    if x.shape.rank == 4 and list(reduction_axes) == [0, 1, 2]:
        ones = tf.ones(tf.shape(x)[3:], x.dtype)
        scale, offset = ones if gamma is None else gamma, 0 * ones if beta is None else beta
        return tuple(tf.nn.fused_batch_norm(x, scale, offset, epsilon=epsilon))
    mean, variance = tf.nn.moments(x, reduction_axes)
    shape = [1 if axis in reduction_axes else tf.shape(x)[axis] for axis in range(len(x.shape))]
    placed = (None if each is None else tf.reshape(each, shape) for each in (mean, variance, beta, gamma))
    normalized = tf.nn.batch_normalization(x, *placed, epsilon)
    normalized.set_shape(x.shape)
    return normalized, mean, variance


def separable_conv2d(
    x: Any,
    depthwise_kernel: Any,
    pointwise_kernel: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: Any = None,
    dilation_rate: Any = (1, 1),
) -> Any:
    if len(strides) != 2:
        raise ValueError(f"`strides` must be a tuple of 2 integers, not {strides}.")
    settings = depthwise_kernel, pointwise_kernel, [1, *strides, 1], padding.upper(), dilation_rate
    return _with_channels_last(lambda y: tf.nn.separable_conv2d(y, *settings), x, data_format)


def conv2d_transpose(
    x: Any,
    kernel: Any,
    output_shape: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: Any = None,
    dilation_rate: Any = (1, 1),
) -> Any:
    order = (2, 3, 1) if checked_format(data_format) == "channels_first" else (1, 2, 3)

    def spread(y: Any) -> Any:
        shape = tf.stack(
            [size_along(y, 0) if output_shape[0] is None else output_shape[0], *(output_shape[axis] for axis in order)]
        )
        if tuple(dilation_rate) == (1, 1):
            return tf.nn.conv2d_transpose(y, kernel, shape, [1, *strides, 1], padding.upper())
        if dilation_rate[0] != dilation_rate[1]:
            raise ValueError(f"Both dilation rates must be equal, but they are {dilation_rate}.")
        return tf.nn.atrous_conv2d_transpose(y, kernel, shape, dilation_rate[0], padding.upper())

    return _with_channels_last(spread, convert(x), data_format)


def local_conv2d(
    inputs: Any, kernel: Any, kernel_size: Any, strides: Any, output_shape: Any, data_format: Any = None
) -> Any:
    """A convolution with other weights at each place. The kernel is `[places, inputs of a window, filters]`."""
    is_first = checked_format(data_format) == "channels_first"
    height, width = output_shape

    def convolve(y: Any) -> Any:
        windows = tf.extract_image_patches(y, [1, *kernel_size, 1], [1, *strides, 1], [1] * 4, "VALID")
        windows = tf.reshape(windows[:, :height, :width], [-1, height * width, math.prod(kernel_size), y.shape[3]])
        windows = tf.transpose(windows, [1, 0, 3, 2] if is_first else [1, 0, 2, 3])
        products = tf.matmul(tf.reshape(windows, [height * width, -1, kernel.shape[1]]), kernel)
        return tf.reshape(tf.transpose(products, [1, 0, 2]), [-1, height, width, kernel.shape[2]])

    return _with_channels_last(convolve, convert(inputs), data_format)


def local_conv1d(inputs: Any, kernel: Any, kernel_size: Any, strides: Any, data_format: Any = None) -> Any:
    """`local_conv2d` along one axis."""
    axis = 2 if checked_format(data_format) == "channels_first" else 1
    sizes = (1, kernel_size[0]), (1, strides[0]), (1, int(kernel.shape[0]))
    return tf.squeeze(local_conv2d(tf.expand_dims(inputs, axis), kernel, *sizes, data_format), axis)


def resize_images(
    x: Any, height_factor: int, width_factor: int, data_format: str, interpolation: str = "nearest"
) -> Any:
    if interpolation not in ("nearest", "bilinear"):
        raise ValueError(f'interpolation should be "nearest" or "bilinear", not {interpolation!r}.')
    resize = tf.image.resize_bilinear if interpolation == "bilinear" else tf.image.resize_nearest_neighbor

    def enlarge(y: Any) -> Any:
        return resize(y, [size_along(y, 1) * height_factor, size_along(y, 2) * width_factor], half_pixel_centers=True)

    return _with_channels_last(enlarge, convert(x), data_format)


def resize_volumes(x: Any, depth_factor: int, height_factor: int, width_factor: int, data_format: str) -> Any:
    first = 2 if checked_format(data_format) == "channels_first" else 1
    for axis, factor in enumerate((depth_factor, height_factor, width_factor), first):
        x = repeat_elements(x, factor, axis)
    return x
