"""`contrib.losses`, the forerunner of `tf.losses`. Predictions come before labels, and weights match the first axes."""

from __future__ import annotations

from typing import Any

from minigraph.api import losses as current
from minigraph.api.contrib.framework.scoping import add_arg_scope
from minigraph.api.losses import get_losses, get_regularization_losses, get_total_loss
from minigraph.framework import Tensor, convert_to_tensor, name_scope
from minigraph.ops import arrays, maths

__all__ = [
    "absolute_difference",
    "add_loss",
    "compute_weighted_loss",
    "cosine_distance",
    "get_losses",
    "get_regularization_losses",
    "get_total_loss",
    "hinge_loss",
    "log_loss",
    "mean_pairwise_squared_error",
    "mean_squared_error",
    "sigmoid_cross_entropy",
    "softmax_cross_entropy",
    "sparse_softmax_cross_entropy",
]

_EACH: dict[str, Any] = {"reduction": current.Reduction.NONE, "loss_collection": None}

add_loss = add_arg_scope(current.add_loss)


def compute_weighted_loss(losses: Any, weights: Any = 1.0, scope: str | None = None) -> Tensor:
    """The sum of the weighted losses, over the number whose weight is not zero."""
    losses, weights = convert_to_tensor(losses), convert_to_tensor(weights)
    if losses.shape.rank is None or weights.shape.rank is None:
        raise ValueError("The ranks of the losses and of the weights must be known.")
    if weights.shape.rank > losses.shape.rank:
        weights = arrays.squeeze(weights, [-1])
    if weights.shape.rank:
        weights = weights[(..., *[None] * (losses.shape.rank - weights.shape.rank))]
    return current.compute_weighted_loss(losses, weights, scope)


def absolute_difference(predictions: Any, labels: Any = None, weights: Any = 1.0, scope: str | None = None) -> Tensor:
    """See `losses.absolute_difference`."""
    return compute_weighted_loss(current.absolute_difference(labels, predictions, **_EACH), weights, scope)


def mean_squared_error(predictions: Any, labels: Any = None, weights: Any = 1.0, scope: str | None = None) -> Tensor:
    """See `losses.mean_squared_error`."""
    return compute_weighted_loss(current.mean_squared_error(labels, predictions, **_EACH), weights, scope)


def log_loss(
    predictions: Any, labels: Any = None, weights: Any = 1.0, epsilon: float = 1e-7, scope: str | None = None
) -> Tensor:
    """See `losses.log_loss`."""
    return compute_weighted_loss(current.log_loss(labels, predictions, epsilon=epsilon, **_EACH), weights, scope)


def cosine_distance(
    predictions: Any,
    labels: Any = None,
    axis: int | None = None,
    weights: Any = 1.0,
    scope: str | None = None,
    dim: int | None = None,
) -> Tensor:
    """See `losses.cosine_distance`."""
    return compute_weighted_loss(current.cosine_distance(labels, predictions, axis, dim=dim, **_EACH), weights, scope)


def hinge_loss(logits: Any, labels: Any = None, scope: str | None = None) -> Tensor:
    """The hinge loss of each element, neither reduced nor collected."""
    return current.hinge_loss(labels, logits, scope=scope, **_EACH)


def sigmoid_cross_entropy(
    logits: Any, multi_class_labels: Any, weights: Any = 1.0, label_smoothing: float = 0, scope: str | None = None
) -> Tensor:
    """See `losses.sigmoid_cross_entropy`."""
    each = current.sigmoid_cross_entropy(multi_class_labels, logits, label_smoothing=label_smoothing, **_EACH)
    return compute_weighted_loss(each, weights, scope or "sigmoid_cross_entropy_loss")


def softmax_cross_entropy(
    logits: Any, onehot_labels: Any, weights: Any = 1.0, label_smoothing: float = 0, scope: str | None = None
) -> Tensor:
    """See `losses.softmax_cross_entropy`."""
    each = current.softmax_cross_entropy(onehot_labels, logits, label_smoothing=label_smoothing, **_EACH)
    return compute_weighted_loss(each, weights, scope or "softmax_cross_entropy_loss")


def sparse_softmax_cross_entropy(logits: Any, labels: Any, weights: Any = 1.0, scope: str | None = None) -> Tensor:
    """See `losses.sparse_softmax_cross_entropy`."""
    each = current.sparse_softmax_cross_entropy(labels, logits, **_EACH)
    return compute_weighted_loss(each, weights, scope or "sparse_softmax_cross_entropy_loss")


def mean_pairwise_squared_error(
    predictions: Any, labels: Any = None, weights: Any = 1.0, scope: str | None = None
) -> Tensor:
    """As in `losses`, but each element also counts as a pair with itself. A weight is that of a whole example."""
    with name_scope(scope, "mean_pairwise_squared_error", [predictions, labels, weights]):
        predictions, labels, weights = (maths.cast(each, "float32") for each in (predictions, labels, weights))
        predictions.shape.assert_is_compatible_with(labels.shape)
        errors = predictions - labels
        if errors.shape.rank is None or weights.shape.rank not in (0, 1):
            raise ValueError(
                f"The errors need a known rank, and the weights one axis at most: they are {weights.shape}."
            )
        axes = list(range(1, errors.shape.rank))
        spread = maths.reduce_mean(maths.square(errors), axes) - maths.square(maths.reduce_mean(errors, axes))
        loss: Tensor = maths.reduce_sum(2 * spread * weights, name="value")
        add_loss(loss)
        return loss
