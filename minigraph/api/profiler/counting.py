"""How many floating-point operations an op stands for, by TensorFlow's conventions."""

from __future__ import annotations

import math
from collections.abc import Callable

from minigraph.framework import Operation, Tensor


class UnknownShapeError(Exception):
    pass


def _sizes(tensor: Tensor) -> list[int]:
    if not tensor.shape.is_fully_defined():
        raise UnknownShapeError
    return [size or 0 for size in tensor.shape.sizes or ()]


def _count(tensor: Tensor) -> int:
    return math.prod(_sizes(tensor))


def _for_each_result(op: Operation, each: int) -> int:
    return each * _count(op.outputs[0])


def _convolution_gradient(op: Operation, image: Tensor, kernel: Tensor) -> int:
    return 2 * _count(image) * _count(kernel) // (_sizes(image)[-1] * math.prod(op.attrs["strides"]))


def _reduction(op: Operation) -> int:
    return _count(op.inputs[0]) - _count(op.outputs[0]) * (op.type != "Mean")


_PER_RESULT = {
    **dict.fromkeys(["Add", "AssignAdd", "AssignSub", "BiasAdd", "Log", "Maximum", "Minimum", "Mul", "Neg", "Pow"], 1),
    **dict.fromkeys(["Equal", "Greater", "GreaterEqual", "Less", "LessEqual", "NotEqual"], 1),
    **dict.fromkeys(["RealDiv", "Reciprocal", "Square", "Sub"], 1),
    "Rsqrt": 2,
    "SquaredDifference": 2,
    "RsqrtGrad": 4,
    "Softmax": 5,
}
_RULES: dict[str, Callable[[Operation], int]] = {
    **dict.fromkeys(_PER_RESULT, lambda op: _for_each_result(op, _PER_RESULT[op.type])),
    **dict.fromkeys(["ArgMax", "ArgMin", "BiasAddGrad", "Mean", "Sum"], _reduction),
    **dict.fromkeys(["AvgPool", "MaxPool"], lambda op: _for_each_result(op, math.prod(op.attrs["ksize"]))),
    **dict.fromkeys(["Conv2D", "Conv3D"], lambda op: _for_each_result(op, 2 * math.prod(_sizes(op.inputs[1])[:-1]))),
    "AddN": lambda op: _for_each_result(op, len(op.inputs) - 1),
    "AvgPoolGrad": lambda op: 2 * math.prod(op.attrs["ksize"]) * _count(op.inputs[1]),
    "BatchMatMul": lambda op: _for_each_result(op, 2 * _sizes(op.inputs[0])[-2 if op.attrs["adj_x"] else -1]),
    "Conv2DBackpropFilter": lambda op: _convolution_gradient(op, op.inputs[0], op.outputs[0]),
    "Conv2DBackpropInput": lambda op: _convolution_gradient(op, op.outputs[0], op.inputs[1]),
    "DepthwiseConv2dNative": lambda op: _for_each_result(op, 2 * math.prod(_sizes(op.inputs[1])[:2])),
    "L2Loss": lambda op: 3 * _count(op.inputs[0]) - 1,
    "MatMul": lambda op: _for_each_result(op, 2 * _sizes(op.inputs[0])[0 if op.attrs["transpose_a"] else 1]),
    "MaxPoolGrad": lambda op: (math.prod(op.attrs["ksize"]) + 1) * _count(op.inputs[1]),
}


def float_ops(op: Operation) -> int:
    """Types without a rule count as nothing, as in TensorFlow 1.15. `AddV2` and `BatchMatMulV2` are among them."""
    return _RULES[op.type](op) if op.type in _RULES else 0
