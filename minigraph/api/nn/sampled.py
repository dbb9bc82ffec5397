"""Losses over very many classes that look at only a sample of them."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigraph.framework import Tensor, convert_to_tensor, name_scope
from minigraph.ops import arrays, maths, nn
from minigraph.ops.basic import stop_gradient
from minigraph.ops.nn.candidates import hit_positions, log_uniform_candidate_sampler


def _logits_and_targets(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    sampling: tuple[int, int, int, Any, int | None],
    removes_hits: bool,
    strategy: str,
) -> tuple[Tensor, Tensor]:
    """The true classes come first, then the sampled ones. Each logit is less the log of its expected count."""
    num_sampled, num_classes, num_true, sample, seed = sampling
    labels, inputs = maths.cast(labels, "int64"), convert_to_tensor(inputs)
    if sample is None:
        sample = log_uniform_candidate_sampler(labels, num_true, num_sampled, True, num_classes, seed)
    sampled, true_counts, sampled_counts = map(stop_gradient, sample)
    sampled, flat_labels = maths.cast(sampled, "int64"), arrays.reshape(labels, [-1])
    # One lookup makes one sparse gradient.
    ids, sizes = arrays.concat([flat_labels, sampled], 0), [arrays.size(flat_labels), arrays.size(sampled)]
    (true_rows, sampled_rows), (true_biases, sampled_biases) = (
        arrays.split(maths.cast(nn.embedding_lookup(table, ids, strategy), inputs.dtype), sizes)
        for table in (weights, biases)
    )
    true_rows = arrays.reshape(true_rows, [-1, num_true, arrays.shape(inputs)[1]])
    true_logits = maths.reduce_sum(arrays.expand_dims(inputs, 1) * true_rows, 2)
    true_logits += arrays.reshape(true_biases, [-1, num_true]) - maths.cast(maths.log(true_counts), inputs.dtype)
    logits = maths.matmul(inputs, sampled_rows, transpose_b=True) + sampled_biases
    if removes_hits:
        hits = arrays.one_hot(hit_positions(arrays.reshape(labels, [-1, num_true]), sampled), num_sampled)
        logits += maths.cast(maths.reduce_max(hits, 1) * np.finfo(np.float32).min, inputs.dtype)
    logits -= maths.cast(maths.log(sampled_counts), inputs.dtype)
    targets = [arrays.ones_like(true_logits) / num_true, arrays.zeros_like(logits)]
    return arrays.concat([true_logits, logits], 1), arrays.concat(targets, 1)


def nce_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = False,
    partition_strategy: str = "mod",
    name: str | None = "nce_loss",
) -> Tensor:
    """For each example, the loss of telling its true classes from sampled ones (noise-contrastive estimation).

    `weights` has a row for each class. `sampled_values` is what a candidate sampler returns, by default the
    log-uniform one.
    """
    with name_scope(name, "nce_loss", [inputs, labels]) as scope:
        sampling = (num_sampled, num_classes, num_true, sampled_values, None)
        logits, targets = _logits_and_targets(
            weights, biases, labels, inputs, sampling, remove_accidental_hits, partition_strategy
        )
        return maths.reduce_sum(nn.sigmoid_cross_entropy_with_logits(labels=targets, logits=logits), 1, name=scope)


def sampled_softmax_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    partition_strategy: str = "mod",
    name: str | None = "sampled_softmax_loss",
    seed: int | None = None,
) -> Tensor:
    """For each example, the cross entropy among its true classes and sampled ones. See `nce_loss`."""
    with name_scope(name, "sampled_softmax_loss", [inputs, labels]):
        sampling = (num_sampled, num_classes, num_true, sampled_values, seed)
        logits, targets = _logits_and_targets(
            weights, biases, labels, inputs, sampling, remove_accidental_hits, partition_strategy
        )
        return nn.softmax_cross_entropy_with_logits_v2(stop_gradient(targets), logits)
