"""What the metrics share: their variables, their collections, and the shapes they accept."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from minigraph.framework import (
    DType,
    GraphKeys,
    Operation,
    Tensor,
    add_to_collections,
    convert_to_tensor,
    dtypes,
    replicas,
)
from minigraph.framework.modes import executing_eagerly
from minigraph.ops import arrays, maths, state
from minigraph.ops.debugging.alignment import (
    broadcast_weights,
    fitted_weights,
    match_ranks,
)
from minigraph.ops.state.initial_values import copy_op

Collections: TypeAlias = str | Iterable[str] | None
Metric: TypeAlias = tuple[Tensor, Tensor]


def accumulator(name: str, shape: Any = (), dtype: DType = dtypes.float32, validate_shape: bool = True) -> Any:
    """A local variable that starts at zero."""
    if executing_eagerly():
        raise RuntimeError("tf.metrics is not supported when eager execution is enabled: each call would start anew.")
    return state.Variable(
        lambda: arrays.zeros(shape, dtype),
        trainable=False,
        collections=[GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES],
        validate_shape=validate_shape,
        name=name,
        synchronization=state.VariableSynchronization.ON_READ,
        aggregation=state.VariableAggregation.SUM,
    )


def published(
    value: Tensor, update: Tensor, metrics_collections: Collections, updates_collections: Collections
) -> Metric:
    def publish(strategy: Any, values: Any) -> Tensor:
        whole = value if strategy is None else _for_all_replicas(strategy.experimental_local_results(values)[0], {})
        add_to_collections(metrics_collections or (), whole)
        return whole

    replica = replicas.current_replica()
    value = publish(None, value) if replica is None else replica.merge_call(publish, (value,))
    add_to_collections(updates_collections or (), update)
    return value, update


def _for_all_replicas(tensor: Tensor, done: dict[Operation, Sequence[Tensor]]) -> Tensor:
    """The same computation on the totals of the accumulators, where it read one replica's."""
    op = tensor.op
    if op not in done:
        owner = op.inputs[0].variable if op.type == "ReadVariableOp" else None
        if getattr(owner, "is_local_to_replica", False):
            done[op] = [convert_to_tensor(owner)]
        else:
            done[op] = copy_op(op, [_for_all_replicas(x, done) for x in op.inputs])
    return done[op][tensor.value_index]


def aligned(labels: Any, predictions: Any, weights: Any) -> tuple[Tensor, Tensor, Tensor | None]:
    """The three at one rank, where they differ only by a last axis of size 1."""
    labels, predictions = match_ranks(labels, predictions)
    predictions.shape.assert_is_compatible_with(labels.shape)
    return labels, predictions, fitted_weights(weights, predictions)


def weighted(values: Tensor, weights: Any) -> Tensor:
    return values if weights is None else maths.multiply(values, broadcast_weights(weights, values))
