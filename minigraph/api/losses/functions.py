"""The losses. Each is weighted, reduced and collected by `compute_weighted_loss`."""

from __future__ import annotations

from typing import Any

from minigraph.api.losses.weighting import Reduction, add_loss, compute_weighted_loss, presence
from minigraph.framework import GraphKeys, Tensor, control_dependencies, convert_to_tensor, dtypes, name_scope
from minigraph.ops import arrays, maths, nn
from minigraph.ops.basic import stop_gradient
from minigraph.ops.core.arguments import either
from minigraph.ops.debugging.alignment import assert_broadcastable, match_ranks, rank_gap, squeeze_if


def _require(**arguments: Any) -> None:
    for name, value in arguments.items():
        if value is None:
            raise ValueError(f"{name} must not be None.")


def _alike(dtype: Any, **arguments: Any) -> tuple[Tensor, Tensor]:
    """The labels and the predictions, which must have one shape, in `dtype` or else in that of the predictions."""
    _require(**arguments)
    labels, predictions = arguments.values()
    predictions = convert_to_tensor(predictions) if dtype is None else maths.cast(predictions, dtype)
    labels = maths.cast(labels, predictions.dtype)
    predictions.shape.assert_is_compatible_with(labels.shape)
    return labels, predictions


def absolute_difference(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The loss `|predictions - labels|`."""
    with name_scope(scope, "absolute_difference", [predictions, labels, weights]) as scope:
        labels, predictions = _alike(dtypes.float32, labels=labels, predictions=predictions)
        losses = maths.abs(predictions - labels)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The loss `(predictions - labels) ** 2`."""
    with name_scope(scope, "mean_squared_error", [predictions, labels, weights]) as scope:
        labels, predictions = _alike(dtypes.float32, labels=labels, predictions=predictions)
        losses = maths.squared_difference(predictions, labels)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def huber_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    delta: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """Half the squared error up to an error of `delta`, and the tangent of that beyond."""
    with name_scope(scope, "huber_loss", [predictions, labels, weights]) as scope:
        labels, predictions = _alike(dtypes.float32, labels=labels, predictions=predictions)
        distance = maths.abs(predictions - labels)
        near = maths.minimum(distance, delta)
        losses = 0.5 * near * near + (distance - near) * delta
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def log_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    epsilon: float = 1e-7,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The binary cross entropy of probabilities. `epsilon` is added inside each logarithm."""
    with name_scope(scope, "log_loss", [predictions, labels, weights]) as scope:
        labels, predictions = _alike(dtypes.float32, labels=labels, predictions=predictions)
        losses = -labels * maths.log(predictions + epsilon) - (1 - labels) * maths.log(1 - predictions + epsilon)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def hinge_loss(
    labels: Any,
    logits: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The hinge loss, for labels that are 0 or 1."""
    with name_scope(scope, "hinge_loss", [logits, labels, weights]) as scope:
        labels, logits = _alike(dtypes.float32, labels=labels, logits=logits)
        losses = nn.relu(1 - (2 * labels - 1) * logits)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def cosine_distance(
    labels: Any,
    predictions: Any,
    axis: int | None = None,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
    dim: int | None = None,
) -> Tensor:
    """One minus the dot product along `axis`. The vectors must already have length 1."""
    axis = either("axis", axis, "dim", dim)
    if axis is None:
        raise ValueError("You must specify 'axis'.")
    with name_scope(scope, "cosine_distance_loss", [predictions, labels, weights]) as scope:
        labels, predictions = _alike(dtypes.float32, labels=labels, predictions=predictions)
        losses = 1 - maths.reduce_sum(predictions * labels, axis, keepdims=True)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def mean_pairwise_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
) -> Tensor:
    """Over the pairs of elements of each example, the mean squared error of their difference; summed over the batch."""
    with name_scope(scope, "mean_pairwise_squared_error", [predictions, labels, weights]):
        labels, predictions = _alike(dtypes.float32, labels=labels, predictions=predictions)
        weights = maths.cast(weights, dtypes.float32)
        with control_dependencies([assert_broadcastable(weights, labels)]):
            errors = predictions - labels
            axes = maths.range(1, arrays.rank(errors))
            count, total, squares = (
                maths.reduce_sum(x, axes, keepdims=True) for x in (presence(weights, errors), errors, errors * errors)
            )
            others = maths.maximum(count - 1, 0.0)
            spread = maths.div_no_nan(squares, others) - maths.div_no_nan(total * total, count * others)
            loss = maths.reduce_sum(2 * spread * weights, name="value")
        add_loss(loss, loss_collection)
        return loss


def sigmoid_cross_entropy(
    multi_class_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The binary cross entropy of each logit. `label_smoothing` moves the labels that far toward 1/2."""
    with name_scope(scope, "sigmoid_cross_entropy_loss", [logits, multi_class_labels, weights]) as scope:
        labels, logits = _alike(None, multi_class_labels=multi_class_labels, logits=logits)
        if label_smoothing > 0:
            labels = labels * (1 - label_smoothing) + 0.5 * label_smoothing
        losses = nn.sigmoid_cross_entropy_with_logits(labels=labels, logits=logits, name="xentropy")
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def softmax_cross_entropy(
    onehot_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The cross entropy along the last axis. `label_smoothing` moves the labels that far toward the uniform ones."""
    with name_scope(scope, "softmax_cross_entropy_loss", [logits, onehot_labels, weights]) as scope:
        labels, logits = _alike(None, onehot_labels=onehot_labels, logits=logits)
        if label_smoothing > 0:
            labels = labels * (1 - label_smoothing) + label_smoothing / maths.cast(
                arrays.shape(labels)[-1], logits.dtype
            )
        labels = stop_gradient(labels, name="labels_stop_gradient")
        losses = nn.softmax_cross_entropy_with_logits_v2(labels=labels, logits=logits, name="xentropy")
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def sparse_softmax_cross_entropy(
    labels: Any,
    logits: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The cross entropy for labels that are class numbers. Labels and weights may have an extra last axis of size 1."""
    _require(labels=labels, logits=logits)
    with name_scope(scope, "sparse_softmax_cross_entropy_loss", [logits, labels, weights]) as scope:
        labels, logits = match_ranks(labels, logits, expected_gap=1)
        weights = convert_to_tensor(weights)
        weights = squeeze_if(weights, rank_gap(weights, labels), 1)
        losses = nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits, name="xentropy")
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)
