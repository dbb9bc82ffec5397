"""Local response normalization, from Krizhevsky, Sutskever and Hinton (2012)."""

from __future__ import annotations

from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Value, prim
from minigraph.ops.core import FLOATING, op
from minigraph.ops.nn.arguments import attributes_of
from minigraph.ops.nn.windows import Slide, Windows


def _image_shape(op: Operation) -> TensorShape:
    return op.inputs[0].shape.with_rank(4)


def _nearby_sum(x: Value, radius: int) -> Value:
    prim.require_nonnegative(radius, "depth_radius must not be negative, but is {}", radius)
    depth = x.shape[3]
    radius = min(radius, depth) if isinstance(depth, int) else radius
    return prim.reduce("add", Windows([Slide(3, depth, 2 * radius + 1, 1, 1, radius, radius)], [depth]).of(x), [4])


def _inverse_power(x: Value, beta: float) -> Value:
    # The usual exponents need only square roots, which are far cheaper than a power.
    if beta == 0.5:
        return 1 / prim.sqrt(x)
    if beta == 0.75:
        root = prim.sqrt(x)
        return 1 / (root * prim.sqrt(root))
    return prim.pow(x, -beta)


@op("LRN", dtypes=FLOATING, ranks={"input": 4}, shape=_image_shape)
def local_response_normalization(
    input: Value, *, depth_radius: int = 5, bias: float = 1.0, alpha: float = 1.0, beta: float = 0.5
) -> Value:
    """Divides by `(bias + alpha * s) ** beta`, where `s` sums the squares of the channels within `depth_radius`."""
    x = prim.widen(input)
    return prim.convert(x * _inverse_power(bias + alpha * _nearby_sum(x * x, depth_radius), beta), input.element)


@op("LRNGrad", dtypes=FLOATING, ranks={"input_grads": 4, "input_image": 4, "output_image": 4}, shape=_image_shape)
def _lrn_grad(
    input_grads: Value,
    input_image: Value,
    output_image: Value,
    *,
    depth_radius: int = 5,
    bias: float = 1.0,
    alpha: float = 1.0,
    beta: float = 0.5,
) -> Value:
    message = "input_grads, input_image, and out_image should have the same shape"
    grad, x, y = (
        prim.widen(prim.conform(each, input_image.shape, message)) for each in (input_grads, input_image, output_image)
    )
    norm = bias + alpha * _nearby_sum(x * x, depth_radius)
    through_norm = 2 * alpha * beta * x * _nearby_sum(grad * y / norm, depth_radius)
    return prim.convert(grad * _inverse_power(norm, beta) - through_norm, input_image.element)


@local_response_normalization.gradient
def _lrn_gradient(op: Operation, grad: Tensor) -> Tensor:
    return _lrn_grad(grad, op.inputs[0], op.outputs[0], **attributes_of(op))
