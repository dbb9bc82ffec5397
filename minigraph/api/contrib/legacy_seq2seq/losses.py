"""Losses over lists that have one tensor for each time step."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigraph.framework import name_scope
from minigraph.ops import arrays, maths, nn
from minigraph.ops.state import get_variable_scope, variable_scope


def _cross_entropy(labels: Any, logits: Any) -> Any:
    return nn.sparse_softmax_cross_entropy_with_logits(labels=arrays.reshape(labels, [-1]), logits=logits)


def sequence_loss_by_example(
    logits: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    average_across_timesteps: bool = True,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Any:
    """Each example's weighted cross-entropy, summed over time, or averaged by the weights."""
    if not len(logits) == len(targets) == len(weights):
        raise ValueError(f"There are {len(logits)} logits, {len(targets)} targets and {len(weights)} weights.")
    function = softmax_loss_function or _cross_entropy
    with name_scope(name, "sequence_loss_by_example", [*logits, *targets, *weights]):
        total = maths.add_n([function(labels=y, logits=x) * weight for x, y, weight in zip(logits, targets, weights)])
        return total / (maths.add_n(list(weights)) + 1e-12) if average_across_timesteps else total


def sequence_loss(
    logits: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Any:
    """The sum or the mean of `sequence_loss_by_example`."""
    with name_scope(name, "sequence_loss", [*logits, *targets, *weights]):
        losses = sequence_loss_by_example(logits, targets, weights, average_across_timesteps, softmax_loss_function)
        total = maths.reduce_sum(losses)
        return total / maths.cast(arrays.shape(targets[0])[0], total.dtype) if average_across_batch else total


def model_with_buckets(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    buckets: Sequence[tuple[int, int]],
    seq2seq: Any,
    softmax_loss_function: Any = None,
    per_example_loss: bool = False,
    name: str | None = None,
) -> tuple[list[Any], list[Any]]:
    """Builds `seq2seq` for each pair of lengths, with shared weights. Gives each one's outputs, and each one's loss."""
    if len(encoder_inputs) < buckets[-1][0] or min(len(targets), len(weights)) < buckets[-1][1]:
        found = f"{len(encoder_inputs)} encoder inputs, {len(targets)} targets and {len(weights)} weights"
        raise ValueError(f"The last bucket is {buckets[-1]}, but there are only {found}.")
    loss = sequence_loss_by_example if per_example_loss else sequence_loss
    outputs: list[Any] = []
    losses = []
    with name_scope(name, "model_with_buckets", [*encoder_inputs, *decoder_inputs, *targets, *weights]):
        for read, written in buckets:
            with variable_scope(get_variable_scope(), reuse=True if outputs else None):
                outputs.append(seq2seq(encoder_inputs[:read], decoder_inputs[:written])[0])
                given = outputs[-1], targets[:written], weights[:written]
                losses.append(loss(*given, softmax_loss_function=softmax_loss_function))
    return outputs, losses
