"""Turning logits into probabilities."""

from __future__ import annotations

from typing import Any, NamedTuple

from minigraph.framework.conversion import convert
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor, is_tensor
from minigraph.ir import Value, prim
from minigraph.ops import arrays, maths
from minigraph.ops.core import FLOATING, OpDef, op
from minigraph.ops.core.arguments import either
from minigraph.ops.core.hosting import invalid


class Exponentials(NamedTuple):
    """The steps of a softmax along the last axis, in float32 at least."""

    shifted: Value
    powers: Value
    total: Value

    @staticmethod
    def of(logits: Value) -> Exponentials:
        if logits.rank == 0:
            prim.fail("logits must have >= 1 dimension, got {}", logits.shape)
        x, last = prim.widen(logits), [logits.rank - 1]
        shifted = x - prim.reduce("max", x, last, keepdims=True)
        powers = prim.exp(shifted)
        return Exponentials(shifted, powers, prim.reduce("add", powers, last, keepdims=True))

    def probabilities(self) -> Value:
        return self.powers * (1 / self.total)

    def log_probabilities(self) -> Value:
        return self.shifted - prim.log(self.total)


def _rows_shape(op: Operation) -> TensorShape:
    return op.inputs[0].shape.with_rank_at_least(1)


@op("Softmax", dtypes=FLOATING, shape=_rows_shape)
def _softmax(logits: Value) -> Value:
    return prim.convert(Exponentials.of(logits).probabilities(), logits.element)


def through_softmax(grad: Tensor, probabilities: Tensor) -> Tensor:
    """The gradient of the logits, given that of their softmax."""
    return (grad - maths.reduce_sum(grad * probabilities, -1, keepdims=True)) * probabilities


@_softmax.gradient
def _softmax_gradient(op: Operation, grad: Tensor) -> Tensor:
    return through_softmax(grad, op.outputs[0])


@op("LogSoftmax", dtypes=FLOATING, shape=_rows_shape)
def _log_softmax(logits: Value) -> Value:
    return prim.convert(Exponentials.of(logits).log_probabilities(), logits.element)


@_log_softmax.gradient
def _log_softmax_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad - maths.reduce_sum(grad, -1, keepdims=True) * maths.exp(op.outputs[0])


def order_with_last(x: Tensor, axis: Any) -> Tensor | None:
    """The permutation that moves `axis` to the end, or None if it is known to be there."""
    rank = x.shape.rank
    if axis is None or (not is_tensor(axis) and axis in (-1, -1 if rank is None else rank - 1)):
        return None
    if rank is not None and not is_tensor(axis):
        if not -rank <= axis < rank:
            message = f"Dimension ({axis}) must be in the range [{-rank}, {rank}), for an input of shape {x.shape}."
            raise invalid(message)
        return convert([*(other for other in range(rank) if other != axis % rank), axis % rank])
    count = arrays.rank(x)
    axis = maths.cast(axis, count.dtype)
    axis += count * maths.cast(axis < 0, count.dtype)
    others = maths.range(count - 1)
    return arrays.concat([others + maths.cast(others >= axis, count.dtype), [axis]], 0)


def _along(compute: OpDef[Tensor], logits: Any, axis: Any, name: str | None) -> Tensor:
    logits = convert(logits)
    order = order_with_last(logits, axis)
    if order is None:
        return compute(logits, name)
    moved = compute(arrays.transpose(logits, order))
    result = arrays.transpose(moved, arrays.invert_permutation(order), name or "transpose")
    result.set_shape(logits.shape)
    return result


def softmax(logits: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Tensor:
    """`exp(logits)`, scaled to sum to 1 along `axis`, by default the last."""
    return _along(_softmax, logits, either("axis", axis, "dim", dim), name)


def log_softmax(logits: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Tensor:
    """The logarithm of `softmax`, accurate even where that is tiny."""
    return _along(_log_softmax, logits, either("axis", axis, "dim", dim), name)
