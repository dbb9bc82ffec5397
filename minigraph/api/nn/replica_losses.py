"""Scales the losses of a replica, so that the sum over all replicas is the loss of the whole batch."""

from __future__ import annotations

from typing import Any

from minigraph.framework import Tensor, convert_to_tensor, replicas
from minigraph.ops import arrays, maths
from minigraph.ops.debugging.alignment import broadcast_weights, fitted_weights


def _replica_count(function: str) -> int:
    place = replicas.places.top()
    if place is not None and place.replica is None:
        raise RuntimeError(f"You are calling `{function}` in cross replica context, but it belongs in a replica.")
    return 1 if place is None else int(place.strategy.num_replicas_in_sync)


def compute_average_loss(per_example_loss: Any, sample_weight: Any = None, global_batch_size: Any = None) -> Tensor:
    """The sum of the losses over `global_batch_size`, which by default takes all replicas' batches to be like this."""
    losses = convert_to_tensor(per_example_loss)
    if sample_weight is not None:
        losses = losses * broadcast_weights(fitted_weights(maths.cast(sample_weight, losses.dtype), losses), losses)
    if global_batch_size is None:
        global_batch_size = arrays.shape(losses)[0] * _replica_count("compute_average_loss")
    return maths.div_no_nan(maths.reduce_sum(losses), maths.cast(global_batch_size, losses.dtype))


def scale_regularization_loss(regularization_loss: Any) -> Tensor:
    """This replica's share of a loss that every replica computes."""
    return maths.reduce_sum(regularization_loss) / _replica_count("scale_regularization_loss")
