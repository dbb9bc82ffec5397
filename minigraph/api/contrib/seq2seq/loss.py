"""The loss of a batch of padded sequences."""

from __future__ import annotations

from typing import Any

from minigraph.framework import convert_to_tensor, name_scope
from minigraph.ops import arrays, maths, nn
from minigraph.ops.arrays.known_sizes import size_along


def sequence_loss(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    sum_over_timesteps: bool = False,
    sum_over_batch: bool = False,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Any:
    """The weighted cross-entropy of `[batch, time, classes]` logits.

    An average divides by the sum of the weights, and a "sum" by how many of them are not zero. Beside an
    average along one axis, a sum along the other has no effect, as in TensorFlow.
    """
    averages, sums = (average_across_batch, average_across_timesteps), (sum_over_batch, sum_over_timesteps)
    if any(map(all, zip(averages, sums))):
        raise ValueError("An axis cannot be both averaged and summed: set its average_across_ option to False.")
    reduced = averages if any(averages) else sums
    with name_scope(name, "sequence_loss", [logits, targets, weights]):
        logits, targets, weights = map(convert_to_tensor, (logits, targets, weights))
        for what, x, rank in ("logits", logits, 3), ("targets", targets, 2), ("weights", weights, 2):
            if x.shape.rank != rank:
                raise ValueError(
                    f"The {what} must have {rank} axes, batch and time first, but have the shape {x.shape}."
                )
        function = softmax_loss_function or nn.sparse_softmax_cross_entropy_with_logits
        rows = arrays.reshape(logits, [-1, size_along(logits, 2)])
        losses = function(labels=arrays.reshape(targets, [-1]), logits=rows) * arrays.reshape(weights, [-1])
        losses = arrays.reshape(losses, [size_along(logits, 0), size_along(logits, 1)])
        if not (axes := [axis for axis in (0, 1) if reduced[axis]]):
            return losses
        shares = weights if any(averages) else maths.cast(maths.not_equal(weights, 0), losses.dtype)
        return maths.div_no_nan(maths.reduce_sum(losses, axes), maths.reduce_sum(shares, axes))
