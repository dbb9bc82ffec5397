"""Weighting and reducing losses, and the collections that gather them."""

from __future__ import annotations

from typing import Any

from minigraph.framework import (
    GraphKeys,
    Tensor,
    add_to_collection,
    constant,
    control_dependencies,
    convert_to_tensor,
    dtypes,
    get_collection,
    name_scope,
)
from minigraph.ops import arrays, maths
from minigraph.ops.debugging.alignment import assert_broadcastable


class Reduction:
    """What the sum of the weighted losses is divided by."""

    NONE = "none"
    """They are not summed."""
    SUM = "weighted_sum"
    """Nothing."""
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"
    """The number of losses."""
    MEAN = "weighted_mean"
    """The sum of the weights."""
    SUM_BY_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"
    """The number of losses whose weight is not zero."""
    SUM_OVER_NONZERO_WEIGHTS = SUM_BY_NONZERO_WEIGHTS

    @classmethod
    def all(cls) -> tuple[str, ...]:
        return (
            cls.NONE,
            cls.SUM,
            cls.MEAN,
            cls.SUM_OVER_BATCH_SIZE,
            cls.SUM_OVER_NONZERO_WEIGHTS,
            cls.SUM_BY_NONZERO_WEIGHTS,
        )

    @classmethod
    def validate(cls, key: str) -> None:
        if key not in cls.all():
            raise ValueError(f"Invalid Reduction Key {key}.")


def presence(weights: Tensor, losses: Tensor) -> Tensor:
    """For each loss, 1 if it counts and 0 if its weight is zero."""
    return maths.multiply(maths.cast(maths.not_equal(weights, 0.0), dtypes.float32), arrays.ones_like(losses))


def compute_weighted_loss(
    losses: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """Weights and reduces losses in float32. Weights are a scalar, or have the losses' rank and broadcast to them."""
    Reduction.validate(reduction)
    is_uniform = isinstance(weights, int | float) and weights != 0
    with name_scope(scope, "weighted_loss", [losses, weights]):
        losses, weights = convert_to_tensor(losses), maths.cast(weights, dtypes.float32)
        with control_dependencies([assert_broadcastable(weights, losses)]):
            values = maths.cast(losses, dtypes.float32)
            loss = maths.multiply(values, weights)
            if reduction != Reduction.NONE:
                loss = maths.reduce_sum(loss)
            if reduction not in (Reduction.NONE, Reduction.SUM):
                if reduction == Reduction.MEAN:
                    divisor = maths.reduce_sum(arrays.ones_like(values) * weights)
                elif reduction == Reduction.SUM_OVER_BATCH_SIZE or is_uniform:
                    divisor = maths.cast(arrays.size(values, out_type=dtypes.int64), dtypes.float32)
                else:
                    divisor = maths.reduce_sum(presence(weights, values), name="num_present")
                loss = maths.div_no_nan(loss, divisor, name="value")
            result: Tensor = maths.cast(loss, losses.dtype)
        add_loss(result, loss_collection)
        return result


def add_loss(loss: Any, loss_collection: str | None = GraphKeys.LOSSES) -> None:
    """Adds a loss to a collection, unless that is None, or the loss is eager and so belongs to one step."""
    if loss_collection and not getattr(loss, "is_eager", False):
        add_to_collection(loss_collection, loss)


def get_losses(scope: str | None = None, loss_collection: str = GraphKeys.LOSSES) -> list[Any]:
    """The losses whose names start with `scope`."""
    return get_collection(loss_collection, scope)


def get_regularization_losses(scope: str | None = None) -> list[Any]:
    """The regularization losses whose names start with `scope`."""
    return get_collection(GraphKeys.REGULARIZATION_LOSSES, scope)


def get_regularization_loss(scope: str | None = None, name: str = "total_regularization_loss") -> Tensor:
    """The sum of the regularization losses, which is zero if there are none."""
    losses = get_regularization_losses(scope)
    return maths.add_n(losses, name=name) if losses else constant(0.0)


def get_total_loss(
    add_regularization_losses: bool = True, name: str = "total_loss", scope: str | None = None
) -> Tensor:
    """The sum of the collected losses. Raises `ValueError` if there are none."""
    regularization = get_regularization_losses(scope) if add_regularization_losses else []
    return maths.add_n(get_losses(scope) + regularization, name=name)
