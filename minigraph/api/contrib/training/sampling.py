"""Batches in which examples are more or less frequent than in their source."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import minigraph as tf
from minigraph.api.train.moving_averages import assign_moving_average
from minigraph.ops.debugging.requiring import required

_TOLERANCE = 1e-6
_FIRST_COUNT = 10
"""Each class starts as if it had been seen this often, so that no estimate of its share is zero."""


def resample_at_rate(
    inputs: Sequence[Any], rates: Any, scope: str | None = None, seed: int | None = None, back_prop: bool = False
) -> list[Any]:
    """Repeats each row of the inputs a random number of times, whose mean is its rate. `back_prop` has no effect."""
    with tf.name_scope(scope, "resample_at_rate", [*inputs, rates]):
        rates = tf.convert_to_tensor(rates)
        counts = tf.to_int32(tf.random_poisson(rates, (), rates.dtype, seed))
        rows = tf.repeat(tf.range(tf.size(counts)), counts)
        return [tf.gather(each, rows) for each in inputs]


def weighted_resample(
    inputs: Sequence[Any],
    weights: Any,
    overall_rate: Any,
    scope: Any = None,
    mean_decay: float = 0.999,
    seed: int | None = None,
) -> tuple[list[Any], Any]:
    """`resample_at_rate`, at `overall_rate` times each weight over their moving mean. Also gives the rows' rates."""
    with tf.variable_scope(scope, "estimate_mean", [*inputs, weights]):
        weights = tf.convert_to_tensor(weights)
        estimate = tf.get_local_variable("estimated_mean", initializer=tf.zeros([], weights.dtype), dtype=weights.dtype)
        mean = assign_moving_average(estimate, tf.reduce_mean(weights), mean_decay, zero_debias=True)
        rates = weights * overall_rate / mean
        rates, *rows = resample_at_rate([rates, *inputs], rates, seed=seed)
        return rows, rates


def rejection_sample(
    tensors: Sequence[Any],
    accept_prob_fn: Callable[[Any], Any],
    batch_size: Any,
    queue_threads: int = 1,
    enqueue_many: bool = False,
    prebatch_capacity: int = 16,
    prebatch_threads: int = 1,
    runtime_checks: bool = False,
    name: Any = None,
) -> Any:
    """Batches of the examples that are accepted, each with the probability that the function gives for its tensors."""
    with tf.variable_scope(name, "rejection_sample", tensors):
        example = [tf.convert_to_tensor(each) for each in tensors]
        if enqueue_many:
            single = tf.train.batch(example, 1, prebatch_threads, prebatch_capacity, enqueue_many=True)
            example = [each[0] for each in tf.nest.flatten(single)]
        chance = accept_prob_fn(example)
        if runtime_checks:
            is_valid = tf.greater_equal(chance, 0) & tf.less_equal(chance, 1)
            chance = required(chance, is_valid, "Not a probability:", chance)
        return tf.train.maybe_batch(example, tf.random_uniform([]) < chance, batch_size, queue_threads)


def _distribution(probabilities: Any, name: str) -> Any:
    probabilities = tf.convert_to_tensor(probabilities, tf.float32)
    if probabilities.shape.rank != 1 or not probabilities.shape.is_fully_defined():
        raise ValueError(f"{name} must be a vector of known length, but has the shape {probabilities.shape}.")
    is_valid = (probabilities >= 0) & (tf.abs(tf.reduce_sum(probabilities) - 1) < _TOLERANCE)
    return required(probabilities, is_valid, f"{name} must not be negative, and must add up to 1:", probabilities)


def _shares_so_far(labels: Any, class_count: int) -> Any:
    counts = tf.Variable([_FIRST_COUNT] * class_count, trainable=False, name="class_count", dtype=tf.int64)
    seen = tf.assign_add(counts, tf.reduce_sum(tf.one_hot(labels, class_count, dtype=tf.int64), 0))
    return tf.to_float(seen / tf.reduce_sum(seen))


def stratified_sample(
    tensors: Sequence[Any],
    labels: Any,
    target_probs: Any,
    batch_size: Any,
    init_probs: Any = None,
    enqueue_many: bool = False,
    queue_capacity: int = 16,
    threads_per_queue: int = 1,
    name: str | None = None,
) -> tuple[list[Any], Any]:
    """Batches of the tensors and labels, where classes have the shares `target_probs`, by dropping examples.

    `init_probs` are their shares in the source. By default those are estimated.
    """
    with tf.name_scope(name, "stratified_sample", [*tensors, labels]):
        labels, *columns = (
            tf.convert_to_tensor(x) if enqueue_many else tf.expand_dims(x, 0) for x in (labels, *tensors)
        )
        labels.shape.assert_has_rank(1)
        for column in columns:
            column.shape.with_rank_at_least(1)[:1].assert_is_compatible_with(labels.shape)
        wanted = _distribution(target_probs, "target_probs")
        (class_count,) = wanted.shape.as_list()
        is_class = (labels >= 0) & (labels < class_count)
        labels = required(labels, is_class, f"Labels must be in [0, {class_count}):", labels)
        found = _shares_so_far(labels, class_count) if init_probs is None else _distribution(init_probs, "init_probs")
        found.shape.assert_is_compatible_with(wanted.shape)
        found = required(found, (found > 0) | tf.equal(wanted, 0), "A wanted class has init_probs of 0:", found)
        ratios = tf.div_no_nan(wanted, found)
        chances = tf.gather(ratios / tf.reduce_max(ratios), labels)
        single = tf.train.batch([*columns, labels, chances], 1, threads_per_queue, queue_capacity, enqueue_many=True)
        *example, chance = (each[0] for each in single)
        *batches, label_batch = tf.nest.flatten(
            tf.train.maybe_batch(example, tf.random_uniform([]) < chance, batch_size, threads_per_queue)
        )
        return batches, label_batch
