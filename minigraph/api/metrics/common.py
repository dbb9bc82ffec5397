"""What the metrics share: their variables, their collections, and the shapes they accept."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

from minigraph.framework import DType, GraphKeys, Tensor, add_to_collections, convert_to_tensor, dtypes
from minigraph.ops import arrays, maths, state
from minigraph.ops.debugging.alignment import broadcast_weights, expand_if, match_ranks, rank_gap, squeeze_if

Collections: TypeAlias = str | Iterable[str] | None
Metric: TypeAlias = tuple[Tensor, Tensor]


def accumulator(name: str, shape: Any = (), dtype: DType = dtypes.float32) -> Any:
    """A local variable that starts at zero."""
    return state.Variable(
        lambda: arrays.zeros(shape, dtype),
        trainable=False,
        collections=[GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES],
        name=name,
        synchronization=state.VariableSynchronization.ON_READ,
        aggregation=state.VariableAggregation.SUM,
    )


def published(
    value: Tensor, update: Tensor, metrics_collections: Collections, updates_collections: Collections
) -> Metric:
    add_to_collections(metrics_collections or (), value)
    add_to_collections(updates_collections or (), update)
    return value, update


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


def aligned(labels: Any, predictions: Any, weights: Any) -> tuple[Tensor, Tensor, Tensor | None]:
    """The three at one rank, where they differ only by a last axis of size 1."""
    labels, predictions = match_ranks(labels, predictions)
    predictions.shape.assert_is_compatible_with(labels.shape)
    return labels, predictions, fitted_weights(weights, predictions)


def weighted(values: Tensor, weights: Any) -> Tensor:
    return values if weights is None else maths.multiply(values, broadcast_weights(weights, values))
