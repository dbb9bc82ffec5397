"""`contrib.nn`: more activations and losses."""

from __future__ import annotations

from typing import Any

import minigraph as tf
from minigraph.ops.nn import conv1d_transpose

__all__ = [
    "alpha_dropout",
    "conv1d_transpose",
    "deprecated_flipped_sigmoid_cross_entropy_with_logits",
    "deprecated_flipped_softmax_cross_entropy_with_logits",
    "deprecated_flipped_sparse_softmax_cross_entropy_with_logits",
    "nth_element",
    "rank_sampled_softmax_loss",
    "sampled_sparse_softmax_loss",
    "scaled_softplus",
]

_SELU_FLOOR = -1.7580993408473766


def alpha_dropout(x: Any, keep_prob: Any, noise_shape: Any = None, seed: int | None = None, name: Any = None) -> Any:
    """Dropout for `selu` units (Klambauer et al., 2017), which keeps a mean of 0 and a variance of 1."""
    with tf.name_scope(name, "alpha_dropout", [x]):
        x = tf.convert_to_tensor(x, name="x")
        if not tf.is_tensor(keep_prob) and not 0 < keep_prob <= 1:
            raise ValueError(f"keep_prob must be a scalar tensor or a float in the range (0, 1], got {keep_prob}")
        keep = tf.convert_to_tensor(keep_prob, x.dtype.base_dtype, "keep_prob")
        if tf.get_static_value(keep) == 1:
            return x
        draws = tf.random_uniform(tf.shape(x) if noise_shape is None else noise_shape, dtype=keep.dtype, seed=seed)
        kept = tf.floor(keep + draws)
        scale = tf.rsqrt(keep + keep * (1 - keep) * _SELU_FLOOR**2)
        return scale * (x * kept + _SELU_FLOOR * (1 - kept) - _SELU_FLOOR * (1 - keep))


def scaled_softplus(x: Any, alpha: Any, clip: Any = None, name: str | None = None) -> Any:
    """`alpha * softplus(x / alpha)`, and at most `clip`."""
    with tf.name_scope(name, "scaled_softplus", [x, alpha]):
        x = tf.convert_to_tensor(x, name="x")
        alpha = tf.convert_to_tensor(alpha, x.dtype.base_dtype, "alpha")
        y = alpha * tf.nn.softplus(x / alpha)
        return y if clip is None else tf.minimum(y, clip)


def nth_element(input: Any, n: Any, reverse: bool = False, name: str | None = None) -> Any:
    """Along the last axis, the value that has `n` smaller ones, or with `reverse` larger. Ties share the gradient."""
    with tf.name_scope(name, "NthElement", [input, n]):
        input = tf.convert_to_tensor(input, name="input")
        ordered = tf.sort(input, direction="DESCENDING" if reverse else "ASCENDING")
        found = tf.stop_gradient(tf.gather(ordered, n, axis=-1))
        if not input.dtype.is_floating:
            return found
        # The mean of the ties would round, whereas their maximum is exact and shares its gradient in the same way.
        return tf.reduce_max(tf.where_v2(tf.equal(input, found[..., None]), input, -float("inf")), -1)


def deprecated_flipped_softmax_cross_entropy_with_logits(
    logits: Any, labels: Any, dim: int = -1, name: Any = None
) -> Any:
    """`nn.softmax_cross_entropy_with_logits`, with the logits first."""
    return tf.nn.softmax_cross_entropy_with_logits(labels=labels, logits=logits, dim=dim, name=name)


def deprecated_flipped_sparse_softmax_cross_entropy_with_logits(logits: Any, labels: Any, name: Any = None) -> Any:
    """`nn.sparse_softmax_cross_entropy_with_logits`, with the logits first."""
    return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits, name=name)


def deprecated_flipped_sigmoid_cross_entropy_with_logits(logits: Any, targets: Any, name: Any = None) -> Any:
    """`nn.sigmoid_cross_entropy_with_logits`, with the logits first."""
    return tf.nn.sigmoid_cross_entropy_with_logits(labels=targets, logits=logits, name=name)


def sampled_sparse_softmax_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    partition_strategy: str = "mod",
    name: str | None = "sampled_sparse_softmax_loss",
) -> Any:
    """`nn.sampled_softmax_loss` with one true class for each example."""
    sampling = num_sampled, num_classes, 1, sampled_values, remove_accidental_hits
    return tf.nn.sampled_softmax_loss(weights, biases, labels, inputs, *sampling, partition_strategy, name)


def rank_sampled_softmax_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_resampled: int,
    num_classes: int,
    num_true: int,
    sampled_values: Any,
    resampling_temperature: Any,
    remove_accidental_hits: bool,
    partition_strategy: str,
    name: str | None = None,
) -> Any:
    """`nn.sampled_softmax_loss` over those `num_resampled` of the sampled classes that the batch finds likeliest."""
    if not num_resampled < num_sampled <= num_classes:
        raise ValueError(
            f"Need num_resampled < num_sampled <= num_classes: {num_resampled}, {num_sampled}, {num_classes}."
        )
    with tf.name_scope(name, "rank_sampled_softmax_loss", [labels, inputs]):
        sampled, true_counts, counts = sampled_values or tf.nn.log_uniform_candidate_sampler(
            labels, num_true, num_sampled, True, num_classes
        )
        rows, offsets = (tf.nn.embedding_lookup(table, sampled, partition_strategy) for table in (weights, biases))
        logits = tf.matmul(inputs, rows, transpose_b=True) + tf.reshape(offsets, [-1])
        _, best = tf.nn.top_k(tf.reduce_logsumexp(logits / resampling_temperature, 0), num_resampled)
        chosen = tf.gather(sampled, best), true_counts, tf.gather(counts, best)
        sampling = num_resampled, num_classes, num_true, chosen, remove_accidental_hits
        return tf.nn.sampled_softmax_loss(weights, biases, labels, inputs, *sampling, partition_strategy)
