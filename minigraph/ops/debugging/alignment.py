"""Fitting labels, predictions and weights to each other, as losses and metrics must.

Where the graph does not know a rank, the same decision is shape arithmetic, which lowering folds.
"""

from __future__ import annotations

from typing import Any

from minigraph.framework import Operation, Tensor, control_dependencies, convert_to_tensor, dtypes, name_scope
from minigraph.ops import arrays, maths
from minigraph.ops.basic import no_op
from minigraph.ops.debugging.assertion import Assert

_MISFIT = "weights can not be broadcast to values."


def rank_gap(x: Tensor, y: Tensor) -> int | Tensor:
    """How many more axes `x` has than `y`."""
    if x.shape.rank is not None and y.shape.rank is not None:
        return x.shape.rank - y.shape.rank
    gap: Tensor = arrays.rank(x) - arrays.rank(y)
    return gap


def _one_if_equal(gap: Tensor, value: int) -> Tensor:
    flag: Tensor = maths.cast(maths.equal(gap, value), dtypes.int32)
    return flag


def squeeze_if(x: Tensor, gap: int | Tensor, value: int) -> Tensor:
    """Drops the last axis of `x` if `gap` is `value`, unless that axis is known to have a size other than 1."""
    if x.shape.sizes is not None and (not x.shape.sizes or x.shape.sizes[-1] not in (None, 1)):
        return x
    if isinstance(gap, int):
        return arrays.squeeze(x, [-1]) if gap == value else x
    return arrays.reshape(x, arrays.shape(x)[: arrays.rank(x) - _one_if_equal(gap, value)])


def expand_if(x: Tensor, gap: int | Tensor, value: int) -> Tensor:
    """Appends an axis of size 1 to `x` if `gap` is `value`."""
    if isinstance(gap, int):
        return arrays.expand_dims(x, -1) if gap == value else x
    return arrays.reshape(x, arrays.concat([arrays.shape(x), arrays.fill([_one_if_equal(gap, value)], 1)], 0))


def match_ranks(labels: Any, predictions: Any, expected_gap: int = 0) -> tuple[Tensor, Tensor]:
    """Drops a last axis of size 1 from whichever has one axis too many. Predictions should have `expected_gap` more."""
    with name_scope("remove_squeezable_dimensions", values=[labels, predictions]):
        labels, predictions = convert_to_tensor(labels), convert_to_tensor(predictions)
        gap = rank_gap(predictions, labels)
        return squeeze_if(labels, gap, expected_gap - 1), squeeze_if(predictions, gap, expected_gap + 1)


def fitted_weights(weights: Any, values: Tensor) -> Tensor | None:
    """Adds or drops a last axis of size 1 if that gives the weights the rank of the values."""
    if weights is None:
        return None
    tensor = convert_to_tensor(weights)
    if tensor.shape.rank == 0:
        return tensor
    gap = rank_gap(tensor, values)
    if tensor.shape.rank is None:
        gap = gap * maths.minimum(arrays.rank(tensor), 1)  # A scalar stays one.
    return expand_if(squeeze_if(tensor, gap, 1), gap, -1)


def assert_broadcastable(weights: Tensor, values: Tensor) -> Operation:
    """Asserts that weights are a scalar, or have the rank of the values and in each axis their size or 1."""
    with name_scope("assert_broadcastable", values=[weights, values]):
        have, want = weights.shape, values.shape
        if have.sizes and want.sizes is not None:
            shapes = f"values.shape={want}. weights.shape={have}."
            if have.rank != want.rank:
                raise ValueError(f"{_MISFIT} values.rank={want.rank}. weights.rank={have.rank}. {shapes}")
            for axis, (size, wanted) in enumerate(zip(have.sizes, want.sizes)):
                if size not in (None, 1) and wanted not in (None, size):
                    raise ValueError(f"{_MISFIT} Mismatch at dim {axis}. {shapes}")
        if have.rank == 0 or (have.is_fully_defined() and want.is_fully_defined()):
            return no_op("static_check_success")
        weights_shape, values_shape = arrays.shape(weights), arrays.shape(values)
        common = maths.minimum(arrays.rank(weights), arrays.rank(values))
        sizes = weights_shape[:common]
        fits = maths.reduce_all(maths.equal(sizes, 1) | maths.equal(sizes, values_shape[:common]))
        is_scalar = maths.equal(arrays.rank(weights), 0)
        data = [_MISFIT, "weights.shape=", weights.name, weights_shape, "values.shape=", values.name, values_shape]
        is_valid = is_scalar | (maths.equal(rank_gap(weights, values), 0) & fits)
        return Assert(is_valid, [*data, "is_scalar=", is_scalar], summarize=-1)


def broadcast_weights(weights: Any, values: Tensor) -> Tensor:
    """One weight for each of the values, of their type."""
    with name_scope("broadcast_weights", values=[weights, values]):
        weights = maths.cast(weights, values.dtype)
        with control_dependencies([assert_broadcastable(weights, values)]):
            return maths.multiply(weights, arrays.ones_like(values))
