"""Recurrent cells, CTC and beams."""

from __future__ import annotations

from typing import Any

import minigraph as tf
from minigraph.api._composites.common import Table
from minigraph.api.contrib.seq2seq.beams import gather_tree


def _ctc_loss(logits: Any, indices: Any, values: Any, lengths: Any, **attrs: Any) -> Any:
    """The second output is the gradient of each example's loss, which stored gradients scale."""
    logits, width = tf.identity(logits), tf.maximum(tf.reduce_max(indices[:, 1]), 0) + 1
    labels = tf.SparseTensor(indices, values, [tf.size(lengths, out_type=tf.int64), width])
    loss = tf.nn.ctc_loss(labels, logits, lengths, **attrs)
    return loss, tf.stop_gradient(tf.gradients(loss, logits)[0])


def _beam_search(logits: Any, lengths: Any, **attrs: Any) -> Any:
    paths, scores = tf.nn.ctc_beam_search_decoder(logits, lengths, **attrs)
    return [x.indices for x in paths], [x.values for x in paths], [x.dense_shape for x in paths], scores


def _lstm_step(
    x: Any,
    memory: Any,
    output: Any,
    *weights: Any,
    forget_bias: float = 1.0,
    cell_clip: float = 3.0,
    use_peephole: bool = False,
) -> list[Any]:
    kernel, input_peep, forget_peep, output_peep, bias = weights
    admit, news, keep, show = tf.split(tf.matmul(tf.concat([x, output], 1), kernel) + bias, 4, 1)
    if use_peephole:
        admit, keep = admit + memory * input_peep, keep + memory * forget_peep
    admit, news, keep = tf.sigmoid(admit), tf.tanh(news), tf.sigmoid(keep + forget_bias)
    memory = admit * news + keep * memory
    if cell_clip > 0:
        # TensorFlow's gradient of this op passes through the clipping.
        memory = tf.stop_gradient(tf.clip_by_value(memory, -cell_clip, cell_clip)) + (memory - tf.stop_gradient(memory))
    show, squashed = tf.sigmoid(show + memory * output_peep if use_peephole else show), tf.tanh(memory)
    return [admit, memory, keep, show, news, squashed, show * squashed]


def _lstm(length: Any, x: Any, memory: Any, output: Any, *weights: Any, **attrs: Any) -> list[Any]:
    """Each result is zero from the step `length` on."""
    memory, output = (tf.ensure_shape(each, [None, None]) for each in (memory, output))

    def step(last: list[Any], now: Any) -> list[Any]:
        results = _lstm_step(now, last[1], last[6], *weights, **attrs)
        return [tf.ensure_shape(new, old.shape) for new, old in zip(results, last)]

    is_used = tf.range(tf.shape(x, out_type=tf.int64)[0])[:, None, None] < length
    return [tf.where_v2(is_used, each, 0) for each in tf.scan(step, x, [*[memory] * 6, output])]


def _gru_step(x: Any, state: Any, gate_kernel: Any, kernel: Any, gate_bias: Any, bias: Any) -> list[Any]:
    reset, keep = tf.split(tf.sigmoid(tf.matmul(tf.concat([x, state], 1), gate_kernel) + gate_bias), 2, 1)
    news = tf.tanh(tf.matmul(tf.concat([x, state * reset], 1), kernel) + bias)
    return [reset, keep, news, keep * state + (1 - keep) * news]


TABLE: Table = {
    "BlockLSTM": _lstm,
    "CTCBeamSearchDecoder": _beam_search,
    "CTCGreedyDecoder": lambda x, lengths, merge_repeated=False: tf.nn.ctc_greedy_decoder(x, lengths, merge_repeated),
    "CTCLoss": _ctc_loss,
    "GRUBlockCell": _gru_step,
    "GatherTree": gather_tree,
    "LSTMBlockCell": _lstm_step,
}
