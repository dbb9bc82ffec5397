"""Shape rules for the commonest ops. They are quicker than the default rule, and also work where a rank is unknown."""

from __future__ import annotations

import itertools

from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape, unknown_shape


def unchanged(op: Operation) -> TensorShape:
    return op.inputs[0].shape


def scalar(op: Operation) -> TensorShape:
    return TensorShape(())


def unknown(op: Operation) -> TensorShape:
    return unknown_shape()


def broadcast_static(left: TensorShape, right: TensorShape) -> TensorShape:
    if left.sizes is None or right.sizes is None:
        return unknown_shape()
    if left.sizes == right.sizes or not right.sizes:
        return left
    result = []
    for a, b in itertools.zip_longest(reversed(left.sizes), reversed(right.sizes), fillvalue=1):
        if a not in (None, 1) and b not in (None, 1, a):
            raise ValueError(f"Dimensions must be equal, but are {a} and {b}")
        result.append(b if a == 1 or (a is None and b != 1) else a)
    return TensorShape(result[::-1])


def broadcasting(op: Operation) -> TensorShape:
    shape = op.inputs[0].shape
    for tensor in op.inputs[1:]:
        shape = broadcast_static(shape, tensor.shape)
    return shape
