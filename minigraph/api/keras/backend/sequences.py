"""Recurrence, and connectionist temporal classification."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import minigraph as tf
from minigraph.api.keras.backend.settings import epsilon
from minigraph.api.nn.recurrent import swap_time_and_batch
from minigraph.ops.arrays.known_sizes import size_along

__all__ = ["ctc_batch_cost", "ctc_decode", "ctc_label_dense_to_sparse", "rnn"]


def _where_kept(is_kept: Any, new: Any, old: Any) -> Any:
    def choose(first: Any, second: Any) -> Any:
        return tf.where_v2(is_kept[(..., *[None] * (first.shape.rank - is_kept.shape.rank))], first, second)

    return tf.nest.pack_sequence_as(new, [*map(choose, tf.nest.flatten(new), tf.nest.flatten(old))])


def rnn(
    step_function: Callable[[Any, Any], tuple[Any, Any]],
    inputs: Any,
    initial_states: Any,
    go_backwards: bool = False,
    mask: Any = None,
    constants: Any = None,
    unroll: bool = False,
    input_length: Any = None,
    time_major: bool = False,
    zero_output_for_mask: bool = False,
) -> tuple[Any, Any, Any]:
    """The last output, all the outputs in the order of their steps, and the last states.

    `step_function(input, states + constants)` gives an output and the next states. A step that is masked out keeps the
    states, and repeats the output before it or gives zeros. `input_length` bounds the steps of a loop.
    """
    nest = tf.nest

    def in_order(x: Any) -> Any:
        x = tf.convert_to_tensor(x) if time_major else swap_time_and_batch(tf.convert_to_tensor(x))
        x.shape.with_rank_at_least(3)
        return tf.reverse(x, [0]) if go_backwards else x

    inputs = nest.map_structure(in_order, inputs)
    if mask is not None:
        mask = tf.cast(mask, tf.bool)
        mask = in_order(mask[..., None] if mask.shape.rank == 2 else mask)
    steps = size_along(nest.flatten(inputs)[0], 0)

    def advance(time: Any, before: Any, states: Any) -> tuple[Any, Any]:
        now = nest.map_structure(lambda x: tf.gather(x, time), inputs)
        output, following = step_function(now, (*states, *(constants or ())))
        if mask is not None:
            if before is None or zero_output_for_mask:
                before = nest.map_structure(tf.zeros_like, output)
            is_kept = tf.gather(mask, time)
            output, following = _where_kept(is_kept, output, before), _where_kept(is_kept, following, states)
        return output, nest.pack_sequence_as(initial_states, nest.flatten(following))

    if unroll:
        if tf.is_tensor(steps) or not steps:
            raise ValueError("Unrolling requires a fixed number of timesteps.")
        last, states, each_step = None, initial_states, []
        for time in range(steps):
            last, states = advance(time, last, states)
            each_step.append(last)
        outputs = nest.map_structure(lambda *parts: tf.stack(parts), *each_step)
    else:
        last, outputs, states = _looped(advance, initial_states, steps, input_length)
    return last, outputs if time_major else nest.map_structure(swap_time_and_batch, outputs), states


def _looped(advance: Callable[..., Any], states: Any, steps: Any, most: Any) -> tuple[Any, Any, Any]:
    # A trial step tells what the outputs look like, and makes any variables outside the loop.
    blank = tf.nest.map_structure(tf.zeros_like, advance(0, None, states)[0])
    arrays = [tf.TensorArray(x.dtype, steps, element_shape=x.shape) for x in tf.nest.flatten(blank)]

    def body(time: Any, written: Any, before: Any, states: Any) -> Any:
        output, following = advance(time, before, states)
        for new, old in zip(tf.nest.flatten([output, following]), tf.nest.flatten([before, states])):
            new.set_shape(old.shape)
        return time + 1, [array.write(time, y) for array, y in zip(written, tf.nest.flatten(output))], output, following

    start = (0, arrays, blank, states)
    _, arrays, last, states = tf.while_loop(lambda time, *_: time < steps, body, start, maximum_iterations=most)
    stacked = [array.stack() for array in arrays]
    for each, first in zip(stacked, tf.nest.flatten(blank)):
        each.set_shape(tf.TensorShape([None if tf.is_tensor(steps) else steps]).concatenate(first.shape))
    return last, tf.nest.pack_sequence_as(blank, stacked), states


def ctc_label_dense_to_sparse(labels: Any, label_lengths: Any) -> Any:
    """The first `label_lengths` labels of each row, as a sparse tensor."""
    shape = tf.shape(labels, out_type=tf.int64)
    places = tf.where(tf.sequence_mask(label_lengths, shape[1]))
    return tf.SparseTensor(places, tf.gather_nd(labels, places), shape)


def _logits(probabilities: Any) -> Any:
    return tf.log(tf.transpose(probabilities, [1, 0, 2]) + epsilon())


def ctc_batch_cost(y_true: Any, y_pred: Any, input_length: Any, label_length: Any) -> Any:
    """A column of losses, for probabilities of the shape `[batch, time, classes]` and columns of lengths."""
    steps, counts = (tf.to_int32(tf.squeeze(each, -1)) for each in (input_length, label_length))
    return tf.nn.ctc_loss(ctc_label_dense_to_sparse(tf.to_int32(y_true), counts), _logits(y_pred), steps)[:, None]


def ctc_decode(y_pred: Any, input_length: Any, greedy: bool = True, beam_width: int = 100, top_paths: int = 1) -> Any:
    """A list of the best paths, each a matrix that is padded with -1, and their log probabilities."""
    logits, steps = _logits(y_pred), tf.to_int32(input_length)
    if greedy:
        paths, scores = tf.nn.ctc_greedy_decoder(logits, steps)
    else:
        paths, scores = tf.nn.ctc_beam_search_decoder(logits, steps, beam_width, top_paths)
    return [tf.sparse.to_dense(path, -1) for path in paths], scores
