"""Cross-entropies and other losses."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from minigraph.framework.conversion import convert
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Value, prim
from minigraph.ops import arrays, maths
from minigraph.ops.arrays.reshaping import as_matrix
from minigraph.ops.basic import stop_gradient
from minigraph.ops.core import FLOATING, broadcasting, constant_value, index_type, op, scalar
from minigraph.ops.core.arguments import either
from minigraph.ops.nn.activations import softplus
from minigraph.ops.nn.probabilities import Exponentials, log_softmax, order_with_last, softmax, through_softmax


@op("L2Loss", dtypes=FLOATING, shape=scalar)
def l2_loss(t: Value) -> Value:
    """Half the sum of the squares."""
    x = prim.widen(t)
    return prim.convert(prim.reduce("add", x * x, range(x.rank)) * 0.5, t.element)


@l2_loss.gradient
def _l2_loss_gradient(op: Operation, grad: Tensor) -> Tensor:
    return op.inputs[0] * grad


def _dense_shapes(op: Operation) -> list[TensorShape]:
    features, labels = (x.shape for x in op.inputs)
    shape = (
        broadcasting(op).with_rank(2)
        if features.rank is not None and labels.rank is not None
        else TensorShape([None, None])
    )
    return [shape[:1], shape]


@op("SoftmaxCrossEntropyWithLogits", dtypes=FLOATING, out=["T", "T"], shape=_dense_shapes)
def _dense_entropy(features: Value, labels: Value) -> list[Value]:
    if max(features.rank, labels.rank) != 2:
        prim.fail(
            "logits and labels must be 2-dimensional, or broadcast to be so: {} and {}", features.shape, labels.shape
        )
    logits, wanted = prim.broadcast(features, prim.widen(labels))
    steps = Exponentials.of(logits)
    loss = prim.reduce("add", wanted * (prim.log(steps.total) - steps.shifted), [1])
    return [prim.convert(result, features.element) for result in (loss, steps.probabilities() - wanted)]


def _sparse_shapes(op: Operation) -> list[TensorShape]:
    features, labels = op.inputs[0].shape.with_rank(2), op.inputs[1].shape
    batch = features[:1].merge_with(labels)
    return [batch, batch.concatenate(features[1:])]


@op(
    "SparseSoftmaxCrossEntropyWithLogits",
    dtypes=FLOATING,
    types={"labels": index_type("Tlabels")},
    out=["T", "T"],
    ranks={"features": 2, "labels": 1},
    shape=_sparse_shapes,
)
def _sparse_entropy(features: Value, labels: Value) -> list[Value]:
    batch, classes = features.shape
    message = "logits and labels must have the same first dimension, got logits shape {} and labels shape {}"
    labels = prim.conform(labels, [batch], message, features.shape, labels.shape)
    prim.require_nonnegative(classes - 1, "Must have at least one class, but got logits shape {}", features.shape)
    # One reduction finds both whether a label is wrong and which: any wrong one is huge as an unsigned number.
    highest = prim.reduce("max", prim.bitcast(prim.convert(labels, Element.I64), Element.U64), [0])
    message = "Received a label value of {} which is outside the valid range of [0, {})."
    prim.check(highest < classes, message, prim.bitcast(highest, Element.I64), classes)
    steps = Exponentials.of(features)
    is_label = prim.eq(prim.iota(features.shape, 1, labels.element), prim.expand_dims(labels, 1))
    loss = prim.log(prim.flatten(steps.total)) - prim.reduce("add", prim.select(is_label, steps.shifted, 0), [1])
    backprop = steps.probabilities() - prim.convert(is_label, loss.element)
    return [prim.convert(result, features.element) for result in (loss, backprop)]


def _is_zero(grad: Tensor) -> bool:
    """Whether this stands in for the gradient of an output that nothing used."""
    if grad.op.type not in ("Const", "Fill"):
        return grad.op.type == "ZerosLike"
    value = constant_value(grad if grad.op.type == "Const" else grad.op.inputs[1])
    return value is not None and not value.any()


def _logits_gradient(op: Operation, logits: Tensor, of_loss: Tensor, of_backprop: Tensor) -> Tensor:
    grad = arrays.expand_dims(of_loss, -1) * op.outputs[1]
    return grad if _is_zero(of_backprop) else grad + through_softmax(of_backprop, softmax(logits))


@_dense_entropy.gradient
def _dense_entropy_gradient(op: Operation, of_loss: Tensor, of_backprop: Tensor) -> Sequence[Tensor | None]:
    features, labels = op.inputs
    logits = arrays.broadcast_to(features, arrays.shape(op.outputs[1]))
    of_labels = -arrays.expand_dims(of_loss, -1) * log_softmax(logits)
    if not _is_zero(of_backprop):
        of_labels -= of_backprop
    return maths.unbroadcast(features, labels, _logits_gradient(op, logits, of_loss, of_backprop), of_labels)


@_sparse_entropy.gradient
def _sparse_entropy_gradient(op: Operation, of_loss: Tensor, of_backprop: Tensor) -> tuple[Tensor, None]:
    return _logits_gradient(op, op.inputs[0], of_loss, of_backprop), None


def _require_named(function: str, sentinel: Any, labels: Any, logits: Any) -> None:
    if sentinel is not None:
        raise ValueError(f"Only call `{function}` with named arguments (labels=..., logits=..., ...)")
    if labels is None or logits is None:
        raise ValueError("Both labels and logits must be provided.")


def _as_rows(x: Tensor) -> Tensor:
    return x if x.shape.rank == 2 else as_matrix(x)


def _softmax_cross_entropy(labels: Any, logits: Any, axis: Any, scope: str) -> Tensor:
    logits = convert(logits, name="logits")
    if logits.shape.rank == 0:
        raise ValueError("Logits cannot be scalars: they need an axis of classes.")
    labels = maths.cast(convert(labels, name="labels"), logits.dtype.base_dtype)
    if (order := order_with_last(logits, axis)) is not None:
        logits, labels = arrays.transpose(logits, order), arrays.transpose(labels, order)
    loss, _ = _dense_entropy(_as_rows(logits), _as_rows(labels), scope)
    result = arrays.reshape(loss, arrays.shape(logits)[:-1], f"{scope}Reshape_2/")
    if logits.shape.rank is not None:
        result.set_shape(logits.shape[:-1])
    return result


def softmax_cross_entropy_with_logits_v2(
    labels: Any, logits: Any, axis: Any = None, name: str | None = None, dim: Any = None
) -> Tensor:
    """The cross-entropy between the distributions `labels` and `softmax(logits)` along `axis`, by default the last."""
    with name_scope(name, "softmax_cross_entropy_with_logits", [logits, labels]) as scope:
        return _softmax_cross_entropy(labels, logits, either("axis", axis, "dim", dim), scope)


def softmax_cross_entropy_with_logits(
    _sentinel: Any = None,
    labels: Any = None,
    logits: Any = None,
    dim: Any = -1,
    name: str | None = None,
    axis: Any = None,
) -> Tensor:
    """As `softmax_cross_entropy_with_logits_v2`, but no gradient flows into the labels."""
    _require_named("softmax_cross_entropy_with_logits", _sentinel, labels, logits)
    with name_scope(name, "softmax_cross_entropy_with_logits_sg", [logits, labels]) as scope:
        labels = stop_gradient(labels, "labels_stop_gradient")
        return _softmax_cross_entropy(labels, logits, dim if axis is None else axis, scope)


def sparse_softmax_cross_entropy_with_logits(
    _sentinel: Any = None, labels: Any = None, logits: Any = None, name: str | None = None
) -> Tensor:
    """Minus the log-probability that `softmax(logits)` gives the class that each label numbers."""
    _require_named("sparse_softmax_cross_entropy_with_logits", _sentinel, labels, logits)
    with name_scope(name, "SparseSoftmaxCrossEntropyWithLogits", [labels, logits]) as scope:
        labels, logits = convert(labels), convert(logits)
        if logits.shape.rank == 0:
            raise ValueError(f"Logits cannot be scalars - received shape {logits.shape}.")
        if logits.shape.rank is not None and not labels.shape.is_compatible_with(logits.shape[:-1]):
            kind = "Shape" if labels.shape.rank == logits.shape.rank - 1 else "Rank"
            raise ValueError(
                f"{kind} mismatch: The shape of labels (received {labels.shape}) should equal "
                f"the shape of logits except for the last dimension (received {logits.shape})."
            )
        if logits.shape.rank == 2:
            return _sparse_entropy(logits, labels)[0]
        shape = arrays.shape(logits)[:-1]
        if not (labels.shape.is_fully_defined() and logits.shape[:-1].is_fully_defined()):
            # Stacking demands equal shapes. Flattening alone would accept any that holds as many labels.
            labels = arrays.stack([labels, arrays.zeros(shape, labels.dtype)], name="labels_and_logits_must_match")[0]
        loss, _ = _sparse_entropy(_as_rows(logits), arrays.reshape(labels, [-1]))
        result = arrays.reshape(loss, shape, f"{scope}Reshape_2/")
        result.set_shape(labels.shape)
        return result


def _same_shaped(first_name: str, first: Any, second_name: str, second: Any) -> tuple[Tensor, Tensor]:
    x, y = convert(first, name=first_name), convert(second, name=second_name)
    if not x.shape.is_compatible_with(y.shape):
        raise ValueError(f"{first_name} and {second_name} must have the same shape ({x.shape} vs {y.shape})")
    return x, y


def sigmoid_cross_entropy_with_logits(
    _sentinel: Any = None, labels: Any = None, logits: Any = None, name: str | None = None
) -> Tensor:
    """For each element, the cross-entropy between the probabilities `labels` and `sigmoid(logits)`."""
    _require_named("sigmoid_cross_entropy_with_logits", _sentinel, labels, logits)
    with name_scope(name, "logistic_loss", [logits, labels]) as scope:
        x, z = _same_shaped("logits", logits, "labels", labels)
        # Both pieces take the same side at 0, so their kinks cancel in the gradient; those of `relu` and `abs` do not.
        is_positive = x >= 0
        linear = arrays.where(is_positive, x, arrays.zeros_like(x)) - x * z
        return maths.add(linear, maths.log1p(maths.exp(arrays.where(is_positive, -x, x))), scope)


def weighted_cross_entropy_with_logits(
    labels: Any = None, logits: Any = None, pos_weight: Any = None, name: str | None = None, targets: Any = None
) -> Tensor:
    """As `sigmoid_cross_entropy_with_logits`, with the term of the positive label multiplied by `pos_weight`."""
    labels = either("labels", labels, "targets", targets)
    with name_scope(name, "logistic_loss", [logits, labels]) as scope:
        x, z = _same_shaped("logits", logits, "labels", labels)
        return maths.add((1 - z) * softplus(x), z * pos_weight * softplus(-x), scope)


def log_poisson_loss(targets: Any, log_input: Any, compute_full_loss: bool = False, name: str | None = None) -> Tensor:
    """Minus the log-likelihood of the counts `targets` under Poisson rates of `exp(log_input)`.

    The term `log(targets!)` is left out, unless `compute_full_loss` asks for Stirling's approximation of it.
    """
    with name_scope(name, "log_poisson_loss", [log_input, targets]):
        log_rate, counts = _same_shaped("log_input", log_input, "targets", targets)
        loss = maths.exp(log_rate) - log_rate * counts
        if not compute_full_loss:
            return loss
        stirling = counts * maths.log(counts) - counts + 0.5 * maths.log(math.tau * counts)
        return loss + arrays.where((counts >= 0) & (counts <= 1), arrays.zeros_like(counts), stirling)
