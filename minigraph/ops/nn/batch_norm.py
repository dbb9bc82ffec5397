"""Batch normalization of images as one op."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.conversion import constant, convert
from minigraph.framework.dtypes import DType
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Size, Value, prim, sizes
from minigraph.ops import arrays, maths
from minigraph.ops.core import FLOATING, OpDef, TypeAttr, op
from minigraph.ops.core.declaration import Options
from minigraph.ops.nn.arguments import attributes_of, is_channels_first

_LEAST_EPSILON = 1.001e-5
_VECTORS = ("scale", "offset", "mean", "variance", "reserve_space_1", "reserve_space_2")
_RANKS = {"x": 4, "y_backprop": 4, **dict.fromkeys(_VECTORS, 1)}


class _Images:
    """A batch with its channels last, in the type of its statistics."""

    def __init__(self, x: Value, scale: Value, data_format: str) -> None:
        self._axis = 1 if data_format == "NCHW" else 3
        self._given, self._element = x, scale.element
        self.x = self.inward(x)
        self.count: Size = sizes.product(self.x.shape[:3])

    def inward(self, images: Value) -> Value:
        shape = self._given.shape
        images = prim.conform(
            images, shape, "x and y_backprop must have the same shape: {} vs. {}", shape, images.shape
        )
        return prim.convert(prim.move_axis(images, self._axis, 3), self._element)

    def outward(self, images: Value) -> Value:
        return prim.move_axis(prim.convert(images, self._given.element), 3, self._axis)

    def per_channel(self, **vectors: Value) -> list[Value]:
        message = "{} must have the same number of elements as the channels of x, got {} and {}"
        channels = self.x.shape[3]
        return [prim.conform(each, [channels], message, name, each.size, channels) for name, each in vectors.items()]


def _total(images: Value) -> Value:
    return prim.reduce("add", images, [0, 1, 2])


def _normalize(
    images: _Images, scale: Value, offset: Value, mean: Value, variance: Value, epsilon: float, is_training: bool
) -> list[Value]:
    scale, offset = images.per_channel(scale=scale, offset=offset)
    if is_training:
        mean = _total(images.x) / images.count
        deviations = images.x - mean
        variance = _total(deviations * deviations) / images.count
        # The batch is normalized by its own variance, but what is reported estimates that of all the data.
        reported = variance * (prim.as_value(images.count, mean.element) / sizes.maximum(images.count - 1, 1))
    else:
        mean, variance = images.per_channel(mean=mean, variance=variance)
        reported = variance
    y = (images.x - mean) * (scale / prim.sqrt(variance + epsilon)) + offset
    return [images.outward(y), mean, reported, mean, variance]


def _differentiate(
    images: _Images, grad: Value, scale: Value, mean: Value, variance: Value, epsilon: float, is_training: bool
) -> list[Value]:
    scale, mean, variance = images.per_channel(scale=scale, reserve_space_1=mean, reserve_space_2=variance)
    grad, deviations, spread = images.inward(grad), images.x - mean, variance + epsilon
    of_offset, along = _total(grad), _total(grad * deviations)
    if is_training:
        grad = grad - of_offset / images.count - deviations * (along / spread / images.count)
    root, unused = prim.sqrt(spread), prim.zeros([0], scale.element)
    # An empty batch has NaN for its statistics, which must not reach the weights.
    is_empty = prim.eq(prim.as_value(images.count, Element.I64), 0)
    return [images.outward(grad * (scale / root)), prim.select(is_empty, 0, along / root), of_offset, unused, unused]


def _channels(op: Operation, x: Tensor, vectors: Sequence[Tensor]) -> tuple[TensorShape, TensorShape]:
    """The shape of the images and that of a vector with an element for each channel."""
    axis = 1 if is_channels_first(op.attrs["data_format"], 2) else 3
    shape = x.shape.with_rank(4)
    channels = shape[axis : axis + 1]
    for vector in vectors:
        channels = channels.merge_with(vector.shape)
    return shape[:axis].concatenate(channels).concatenate(shape[axis + 1 :]), channels


def _forward_shapes(op: Operation) -> list[TensorShape]:
    images, channels = _channels(op, op.inputs[0], op.inputs[1 : 3 if op.attrs["is_training"] else 5])
    return [images, *[channels] * 4, TensorShape(None)][: len(op.outputs)]


def _backward_shapes(op: Operation) -> list[TensorShape]:
    images, channels = _channels(op, op.inputs[1], op.inputs[2:5])
    return [images, channels, channels, TensorShape([0]), TensorShape([0])]


def _second_gradient(
    op: Operation, of_dx: Tensor, of_dscale: Tensor, of_doffset: Tensor, *_: Any
) -> list[Tensor | None]:
    """In training, the statistics count as functions of `x`, so their inputs get no gradient of their own."""
    dtype, is_training = op.inputs[2].dtype.base_dtype, op.attrs["is_training"]
    axes = [0, 2, 3] if op.attrs["data_format"] == "NCHW" else [0, 1, 2]
    grad, x, of_dx = (maths.cast(images, dtype) for images in (*op.inputs[:2], of_dx))
    scale, mean, variance, of_dscale, of_doffset = (
        arrays.reshape(vector, [1 if axis in axes else -1 for axis in range(4)])
        for vector in (*op.inputs[2:5], of_dscale, of_doffset)
    )

    def average(images: Tensor) -> Tensor:
        return maths.reduce_mean(images, axes, keepdims=True)

    if is_training:
        mean = average(x)
        variance = average(maths.square(x - mean))
    factor = maths.rsqrt(variance + op.attrs["epsilon"])
    normal = (x - mean) * factor

    def jacobian(images: Tensor) -> Tensor:
        """Multiplies by the Jacobian of `normal`, which is symmetric."""
        return factor * (images - average(images) - normal * average(images * normal) if is_training else images)

    moved_grad, moved_of_dx = jacobian(grad), jacobian(of_dx)
    of_grad = scale * moved_of_dx + of_dscale * normal + of_doffset
    of_x = of_dscale * moved_grad
    if is_training:
        turning = moved_of_dx * average(grad * normal) + moved_grad * average(of_dx * normal)
        of_x -= scale * factor * (normal * average(of_dx * moved_grad) + turning)
    of_images = [maths.cast(images, op.inputs[0].dtype.base_dtype) for images in (of_grad, of_x)]
    return [*of_images, maths.reduce_sum(of_dx * moved_grad, axes), *[None] * (len(op.inputs) - 3)]


def _forward(
    x: Value,
    scale: Value,
    offset: Value,
    mean: Value,
    variance: Value,
    *,
    epsilon: float = 1e-4,
    data_format: str = "NHWC",
    is_training: bool = True,
) -> list[Value]:
    return _normalize(_Images(x, scale, data_format), scale, offset, mean, variance, epsilon, is_training)


def _forward_v3(
    x: Value,
    scale: Value,
    offset: Value,
    mean: Value,
    variance: Value,
    *,
    epsilon: float = 1e-4,
    data_format: str = "NHWC",
    is_training: bool = True,
) -> list[Value]:
    results = _normalize(_Images(x, scale, data_format), scale, offset, mean, variance, epsilon, is_training)
    return [*results, prim.zeros([0], scale.element)]


def _backward(
    y_backprop: Value,
    x: Value,
    scale: Value,
    reserve_space_1: Value,
    reserve_space_2: Value,
    *,
    epsilon: float = 1e-4,
    data_format: str = "NHWC",
    is_training: bool = True,
) -> list[Value]:
    images = _Images(x, scale, data_format)
    return _differentiate(images, y_backprop, scale, reserve_space_1, reserve_space_2, epsilon, is_training)


def _backward_v3(
    y_backprop: Value,
    x: Value,
    scale: Value,
    reserve_space_1: Value,
    reserve_space_2: Value,
    reserve_space_3: Value,
    *,
    epsilon: float = 1e-4,
    data_format: str = "NHWC",
    is_training: bool = True,
) -> list[Value]:
    images = _Images(x, scale, data_format)
    return _differentiate(images, y_backprop, scale, reserve_space_1, reserve_space_2, epsilon, is_training)


def _declare(version: str, forward_body: Callable[..., Any], backward_body: Callable[..., Any]) -> OpDef[list[Tensor]]:
    """The first version has one type throughout. The third has one more output, in which a GPU keeps notes."""
    kind = "U" if version else "T"
    types = dict.fromkeys([*_VECTORS, "reserve_space_3"], TypeAttr(kind, (dtypes.float32, dtypes.float64)))
    options: Options = {"dtypes": FLOATING, "types": types, "ranks": _RANKS}
    outputs: list[DType | str] = ["T", *[kind] * 4]
    forward_outputs = [*outputs, kind] if version == "V3" else outputs
    forward = op(f"FusedBatchNorm{version}", out=forward_outputs, **(options | {"shape": _forward_shapes}))(
        forward_body
    )
    backward = op(f"FusedBatchNormGrad{version}", out=outputs, **(options | {"shape": _backward_shapes}))(backward_body)
    backward.gradient(_second_gradient)

    @forward.gradient
    def of_forward(op: Operation, grad: Tensor, *_: Any) -> list[Tensor | None]:
        statistics = op.outputs[3:5] if op.attrs["is_training"] else op.inputs[3:5]
        return [*backward(grad, *op.inputs[:2], *statistics, *op.outputs[5:], **attributes_of(op))[:3], None, None]

    return forward


_declare("", _forward, _backward)
_declare("V2", _forward, _backward)
_fused_batch_norm = _declare("V3", _forward_v3, _backward_v3)


def fused_batch_norm(
    x: Any,
    scale: Any,
    offset: Any,
    mean: Any = None,
    variance: Any = None,
    epsilon: float = 0.001,
    data_format: str = "NHWC",
    is_training: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Normalizes each channel, in training by the batch's own statistics and otherwise by `mean` and `variance`.

    Returns the result, the batch's mean, and its variance over n - 1. No gradient flows through those two, nor into
    `mean` and `variance`. `epsilon` is raised to 1.001e-5 if it is less.
    """
    x, scale, offset = convert(x, name="input"), convert(scale, name="scale"), convert(offset, name="offset")
    if is_training and (mean is not None or variance is not None):
        raise ValueError("Both 'mean' and 'variance' must be None if is_training is True.")
    mean, variance = (constant([], scale.dtype.base_dtype) if given is None else given for given in (mean, variance))
    epsilon = max(epsilon, _LEAST_EPSILON)
    y, mean, variance, *_ = _fused_batch_norm(x, scale, offset, mean, variance, epsilon, data_format, is_training, name)
    return y, mean, variance


@op(
    "BatchNormWithGlobalNormalization", dtypes=FLOATING, ranks={"t": 4, **dict.fromkeys(["m", "v", "beta", "gamma"], 1)}
)
def _with_global_normalization(
    t: Value, m: Value, v: Value, beta: Value, gamma: Value, *, variance_epsilon: float, scale_after_normalization: bool
) -> Value:
    """Only the oldest frozen graphs have this op, such as the Inception network of 2015."""
    scale = 1 / prim.sqrt(v + variance_epsilon)
    return (t - m) * (scale * gamma if scale_after_normalization else scale) + beta
