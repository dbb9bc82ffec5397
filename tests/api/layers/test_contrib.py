"""What has no recording: imports, checkpoints, the training loop, and the samplers with draws of their own."""

import minigraph.contrib.slim as slim
import numpy as np
import pytest

import minigraph as tf
from support import assert_close, check_gradients, run


def test_namespaces_import_as_programs_write_them():
    from minigraph.contrib import rnn
    from minigraph.contrib.framework.python.ops import add_arg_scope, arg_scope, variables
    from minigraph.contrib.layers.python.layers import batch_norm, layers, utils
    from minigraph.contrib.layers.python.layers.initializers import xavier_initializer
    from minigraph.contrib.rnn.python.ops import core_rnn_cell

    assert rnn is tf.contrib.rnn and rnn.GRUCell is tf.nn.rnn_cell.GRUCell is core_rnn_cell.GRUCell
    assert (add_arg_scope, arg_scope, variables.variable) == (slim.add_arg_scope, slim.arg_scope, slim.variable)
    assert (batch_norm, layers.conv2d, xavier_initializer) == (slim.batch_norm, slim.conv2d, slim.xavier_initializer)
    assert utils.collect_named_outputs is slim.utils.collect_named_outputs
    assert not hasattr(tf.contrib, "nothing") and not hasattr(layers, "nothing")


def test_variables_load_from_values_and_checkpoints(tmp_path):
    whole = slim.model_variable("whole", [2])
    parts = slim.model_variable("parts", [4], partitioner=tf.fixed_size_partitioner(2))
    session = tf.Session()
    slim.assign_from_values_fn({"whole": [1, 2], "parts/part_0": [3, 4], "parts/part_1:0": [[5, 6]]})(session)
    path = tf.train.Saver().save(session, str(tmp_path / "model"))
    extra = slim.variable("extra", [])
    with pytest.raises(ValueError, match=r"missing variable \[extra\]"):
        slim.assign_from_checkpoint(path, [extra])
    with pytest.warns(UserWarning, match="extra is missing"):
        assignment = slim.assign_from_checkpoint(path, slim.get_variables(), ignore_missing_vars=True)
        restore = slim.assign_from_checkpoint_fn(path, slim.get_variables(), ignore_missing_vars=True)
    for load in (restore, lambda session: session.run(*assignment)):
        load(session := tf.Session())
        assert_close(np.concatenate(session.run([whole, *parts])), [1, 2, 3, 4, 5, 6])


def test_the_training_loop_stops_saves_and_resumes(tmp_path):
    for steps in (2, 5):
        with tf.Graph().as_default():
            weight = slim.variable("w", [], initializer=tf.ones_initializer())
            train_op = slim.learning.create_train_op(weight**2, tf.train.GradientDescentOptimizer(0.25))
            loss = slim.learning.train(train_op, str(tmp_path), number_of_steps=steps)
        assert loss == 0.25 ** (steps - 1)
        assert tf.train.load_variable(str(tmp_path), "global_step") == steps


def test_activations_are_summarized():
    tf.add_to_collection(tf.GraphKeys.ACTIVATIONS, tf.nn.relu6([-1.0, 0.0, 3.0, 7.0], name="a"))
    slim.summarize_activations()
    values = tf.Summary.FromString(run(tf.summary.merge_all())).value
    assert {each.tag: each.simple_value for each in values} == {"a/zeros": 0.5, "a/sixes": 0.25, "a/activation": 0}


def test_fixed_unigrams_are_drawn_in_proportion():
    options = {"distortion": 0.5, "num_reserved_ids": 1, "unigrams": [1, 4, 25], "seed": 1}
    drawn, expected, _ = run(tf.nn.fixed_unigram_candidate_sampler([[2]], 1, 4000, False, 4, **options))
    assert_close(np.bincount(drawn) / 4000, [0, 1 / 8, 2 / 8, 5 / 8], 0.02)
    assert_close(expected, [[1000]])
    with pytest.raises(tf.errors.InvalidArgumentError, match="only 3 are possible"):
        run(tf.nn.fixed_unigram_candidate_sampler([[2]], 1, 4, True, 4, **options))


def test_learned_unigrams_follow_the_classes_seen():
    _, expected, _ = tf.nn.learned_unigram_candidate_sampler([[2], [2], [0]], 1, 7, False, 4)
    with tf.Session() as session:
        assert_close([session.run(expected)[:, 0] for _ in range(2)], [[1.75] * 3, [3, 3, 2]], 1e-6)


def test_ctc_gradients_are_the_slopes_of_the_loss():
    logits = np.random.default_rng(0).normal(size=(5, 2, 4))
    check_gradients(lambda x: tf.nn.ctc_loss_v2([[1, 1, 2], [3, 0, 0]], x, [3, 1], [5, 3]), logits)


def test_ctc_without_labels_or_without_room_for_a_blank():
    losses = tf.nn.ctc_loss_v2([[0, 0], [1, 1]], np.zeros([2, 2, 4], "f"), [0, 2], [2, 2])
    assert_close(run(losses), [2 * np.log(4), np.inf])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda logits: tf.nn.ctc_loss_v2([[5], [1]], logits, [1, 1], [2, 2]), "below num_classes"),
        (lambda logits: tf.nn.ctc_greedy_decoder(logits, [3, 2])[1], "exceeds the number of time steps"),
    ],
)
def test_ctc_refuses_labels_and_lengths_out_of_range(build, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        tf.Session().run(build(tf.zeros([2, 2, 3])))


def test_the_eager_variable_is_a_class():
    assert isinstance(tf.Variable(1.0, use_resource=True), tf.contrib.eager.Variable)
    assert tf.contrib.eager.Variable(1.0, name="v").op.type == "VarHandleOp"
