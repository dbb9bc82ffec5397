"""The cuDNN layers, which TensorFlow cannot run without a GPU, against the cells that read their checkpoints."""

import numpy as np
import pytest
from minigraph.contrib import cudnn_rnn

import minigraph as tf

CELLS = {
    "CudnnLSTM": cudnn_rnn.CudnnCompatibleLSTMCell,
    "CudnnGRU": cudnn_rnn.CudnnCompatibleGRUCell,
    "CudnnRNNTanh": tf.nn.rnn_cell.BasicRNNCell,
    "CudnnRNNRelu": lambda units: tf.nn.rnn_cell.BasicRNNCell(units, tf.nn.relu),
}
INPUTS = np.random.RandomState(0).randn(4, 3, 2).astype("float32")
LENGTHS = [4, 1, 2]


def session():
    return tf.Session(passes=tf.passes.reference_pipeline())


def made(kind, layers=2, **options):
    biases = tf.random_uniform_initializer(-1, 1)
    return getattr(cudnn_rnn, kind)(layers, 3, bias_initializer=biases, name="net", **options)


def with_gradient(inputs, outputs, states):
    return [outputs, *states, *tf.gradients(tf.reduce_sum(tf.sin(outputs)), inputs)]


def by_layer(kind, direction):
    inputs, layer = tf.constant(INPUTS), made(kind, direction=direction)
    return with_gradient(inputs, *layer(inputs, sequence_lengths=LENGTHS)), layer


def by_cells(kind, direction):
    inputs, options = tf.constant(INPUTS), {"sequence_length": LENGTHS, "dtype": tf.float32, "time_major": True}
    forward, backward = ([CELLS[kind](3) for _ in range(2)] for _ in range(2))
    with tf.variable_scope("net"):
        if direction == "unidirectional":
            outputs, states = tf.nn.dynamic_rnn(tf.nn.rnn_cell.MultiRNNCell(forward), inputs, **options)
        else:
            outputs, *sides = tf.contrib.rnn.stack_bidirectional_dynamic_rnn(forward, backward, inputs, **options)
            states = [state for pair in zip(*sides) for state in pair]
    parts = [[each.h for each in states], [each.c for each in states]] if kind == "CudnnLSTM" else [states]
    return with_gradient(inputs, outputs, [tf.stack(part) for part in parts])


def assert_all_close(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "direction"),
    [
        *((kind, "bidirectional") for kind in list(CELLS)[:3]),
        ("CudnnLSTM", "unidirectional"),
        ("CudnnRNNRelu", "unidirectional"),
    ],
)
def test_cells_and_layers_read_each_others_checkpoints(kind, direction, tmp_path):
    with tf.Graph().as_default(), session() as first:
        results, _ = by_layer(kind, direction)
        first.run(tf.global_variables_initializer())
        expected, path = first.run(results), tf.train.Saver().save(first, str(tmp_path / "layer"))
    with tf.Graph().as_default(), session() as second:
        results, saver = by_cells(kind, direction), tf.train.Saver()
        saver.restore(second, path)
        assert_all_close(second.run(results), expected)
        path = saver.save(second, str(tmp_path / "cells"))
    with tf.Graph().as_default(), session() as third:
        results, layer = by_layer(kind, direction)
        tf.train.Saver([layer.saveable]).restore(third, path)
        assert_all_close(third.run(results), expected)


def test_the_variables_of_the_cells_decide_what_is_restored(tmp_path):
    stored = {"opaque_kernel": np.zeros(21), "rnn/multi_rnn_cell/cell_0/basic_rnn_cell/kernel": np.ones([5, 3])}
    stored["rnn/multi_rnn_cell/cell_0/basic_rnn_cell/bias"] = np.full(3, 2)
    with tf.Graph().as_default(), session() as first:
        for name, value in stored.items():
            tf.Variable(value, name=f"net/{name}", dtype=tf.float32)
        first.run(tf.global_variables_initializer())
        path = tf.train.Saver().save(first, str(tmp_path / "model"))
    with tf.Graph().as_default(), session() as second:
        layer = made("CudnnRNNTanh", 1)
        layer.build([None, None, 2])
        tf.train.Saver().restore(second, path)
        assert second.run(layer.kernel).tolist() == [1] * 21


def test_a_sequence_continues_from_a_state_with_the_batch_first():
    with tf.Graph().as_default(), tf.Session() as compiled:
        layer, inputs = made("CudnnLSTM", 1), tf.placeholder(tf.float32, [None, None, 2])
        whole, _ = layer(inputs)
        turned = tf.transpose(inputs, [1, 0, 2])
        _, state = layer(turned[:, :2], time_major=False)
        rest, _ = layer(turned[:, 2:], state, time_major=False)
        compiled.run(tf.global_variables_initializer())
        whole, rest = compiled.run([whole, rest], {inputs: INPUTS})
    assert_all_close([rest], [whole[2:].transpose(1, 0, 2)])


def test_dropout_acts_only_between_layers_and_in_training():
    with tf.Graph().as_default(), session() as running:
        layer = made("CudnnGRU", dropout=0.5, seed=1)
        states = [layer(INPUTS, training=flag)[1][0] for flag in (True, False, False)]
        running.run(tf.global_variables_initializer())
        dropped, plain, again = running.run(states)
    assert_all_close([dropped[0], plain], [plain[0], again])
    assert not np.allclose(dropped[1], plain[1])


def test_a_shared_layer_is_saved_once():
    with tf.Graph().as_default():
        for reuse in (False, True):
            with tf.variable_scope("model", reuse=reuse):
                made("CudnnGRU", 1)(INPUTS)
        assert len(tf.get_collection(tf.GraphKeys.SAVEABLE_OBJECTS)) == len(tf.global_variables()) == 1


def test_what_cannot_be_computed_is_refused():
    with tf.Graph().as_default():
        with pytest.raises(NotImplementedError, match="input_mode"):
            made("CudnnGRU", input_mode="skip_input")(INPUTS)
        with pytest.raises(ValueError, match="must hold 2 tensors"):
            made("CudnnLSTM")(INPUTS, (tf.zeros([2, 3, 3]),))
