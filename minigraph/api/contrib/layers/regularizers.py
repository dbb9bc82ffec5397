"""Penalties on weights."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from minigraph.framework import (
    GraphKeys,
    Tensor,
    add_to_collection,
    constant,
    convert_to_tensor,
    get_collection,
    name_scope,
)
from minigraph.ops import maths, nn

Regularizer = Callable[..., Tensor | None]


def _scaled(size: Callable[[Any], Any], scale: Any, scope: str | None, default_name: str) -> Regularizer:
    if isinstance(scale, numbers.Integral) or (isinstance(scale, numbers.Real) and scale < 0):
        raise ValueError(f"The scale of a regularizer must be a float that is not negative, but is {scale!r}.")

    def penalty(weights: Any, name: str | None = None) -> Tensor | None:
        if isinstance(scale, numbers.Real) and scale == 0:
            return None
        with name_scope(scope, default_name, [weights]) as name:
            return maths.multiply(convert_to_tensor(scale, weights.dtype.base_dtype, "scale"), size(weights), name)

    return penalty


def l1_regularizer(scale: Any, scope: str | None = None) -> Regularizer:
    """`scale` times the sum of the weights' magnitudes."""
    return _scaled(lambda weights: maths.reduce_sum(maths.abs(weights)), scale, scope, "l1_regularizer")


def l2_regularizer(scale: Any, scope: str | None = None) -> Regularizer:
    """`scale` times half the sum of the weights' squares."""
    return _scaled(nn.l2_loss, scale, scope, "l2_regularizer")


def l1_l2_regularizer(scale_l1: Any = 1.0, scale_l2: Any = 1.0, scope: str | None = None) -> Regularizer:
    """The sum of both penalties."""
    scope, both = scope or "l1_l2_regularizer", [l1_regularizer(scale_l1), l2_regularizer(scale_l2)]
    if scale_l1 == 0:
        return l2_regularizer(scale_l2, scope)
    return l1_regularizer(scale_l1, scope) if scale_l2 == 0 else _summed(both, scope)


def _summed(regularizers: Sequence[Regularizer], scope: str | None) -> Regularizer:
    def penalty(weights: Any) -> Tensor | None:
        with name_scope(scope, "sum_regularizer", [weights]) as name:
            terms = [term for each in regularizers if (term := each(weights)) is not None]
            return maths.add_n(terms, name=name) if terms else None

    return penalty


def sum_regularizer(regularizer_list: Iterable[Regularizer | None], scope: str | None = None) -> Regularizer | None:
    """The sum of several penalties, or None if there are none."""
    regularizers = [each for each in regularizer_list if each is not None]
    return _summed(regularizers, scope) if regularizers else None


def apply_regularization(regularizer: Regularizer, weights_list: Sequence[Any] | None = None) -> Tensor:
    """The total penalty of some weights, by default those in `WEIGHTS`. It joins `REGULARIZATION_LOSSES`."""
    weights_list = weights_list or get_collection(GraphKeys.WEIGHTS)
    if not weights_list:
        raise ValueError("No weights to regularize.")
    with name_scope("get_regularization_penalty", values=weights_list) as scope:
        penalties = [constant(0.0) if each is None else each for each in map(regularizer, weights_list)]
        if any(each.shape.rank != 0 for each in penalties):
            raise ValueError("regularizer must return a scalar Tensor.")
        total = maths.add_n(penalties, name=scope)
    add_to_collection(GraphKeys.REGULARIZATION_LOSSES, total)
    return total
