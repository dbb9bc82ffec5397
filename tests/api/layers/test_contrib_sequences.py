"""What the recorded cases cannot show: randomness, eager execution, and whole programs."""

import itertools

import numpy as np
import pytest

import minigraph as tf

seq2seq, summary = tf.contrib.seq2seq, tf.contrib.summary


def evaluate(fetches):
    with tf.Session(passes=tf.passes.reference_pipeline()) as session:
        return session.run(fetches)


def test_a_crf_agrees_with_trying_every_path():
    random = np.random.default_rng(0)
    scores, transitions = random.normal(size=(1, 4, 3)), random.normal(size=(3, 3))
    totals = {
        path: scores[0, range(3), path].sum() + transitions[path[:-1], path[1:]].sum()
        for path in itertools.product(range(3), repeat=3)
    }
    crf = tf.contrib.crf
    norm, (tags, best) = evaluate(
        [crf.crf_log_norm(scores, [3], transitions), crf.crf_decode(scores, transitions, [3])]
    )
    np.testing.assert_allclose([*norm, *best], [np.logaddexp.reduce([*totals.values()]), max(totals.values())])
    assert tags.tolist() == [[*max(totals, key=totals.get), 0]]


def test_scheduled_sampling_draws_as_often_as_asked_and_by_the_logits():
    count, embedding = 4000, np.array([[10.0], [20.0]], np.float32)
    helper = seq2seq.ScheduledEmbeddingTrainingHelper(
        tf.ones([count, 2, 1]), [2] * count, embedding, 0.4, seed=1, scheduling_seed=2
    )
    logits = tf.log([[0.25, 0.75]] * count)
    samples = helper.sample(0, logits, None)
    samples, inputs = evaluate([samples, helper.next_inputs(0, logits, None, samples)[1]])
    np.testing.assert_allclose(np.bincount(samples + 1) / count, [0.6, 0.1, 0.3], atol=0.03)
    np.testing.assert_array_equal(inputs[:, 0], np.array([1, 10, 20])[samples + 1])


def test_a_decoder_may_take_no_steps():
    helper, cell = seq2seq.GreedyEmbeddingHelper(tf.eye(3), [0, 1], 2), tf.nn.rnn_cell.GRUCell(3)
    outputs, _, lengths = seq2seq.dynamic_decode(
        seq2seq.BasicDecoder(cell, helper, tf.ones([2, 3])), maximum_iterations=0
    )
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        outputs, lengths = session.run([outputs, lengths])
    assert (outputs.rnn_output.shape, lengths.tolist()) == ((2, 0, 3), [0, 0])


def test_weight_decay_follows_the_gradient():
    weight = tf.Variable(2.0)
    step = tf.contrib.opt.MomentumWOptimizer(0.5, 0.1, 0.0).minimize(tf.square(weight))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        session.run(step)
        assert session.run(weight) == pytest.approx(2 * 0.5 - 0.1 * 4)


def test_a_graph_with_summaries_can_be_saved(tmp_path):
    with summary.create_file_writer(str(tmp_path)).as_default(), summary.always_record_summaries():
        summary.scalar("loss", 1.0)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        tf.train.Saver().save(session, str(tmp_path / "model"))
    assert (tmp_path / "model.meta").exists()


def test_eager_summaries_are_written_at_once(tmp_path):
    with tf.eager_mode():
        step, writer = tf.Variable(0, dtype=tf.int64), summary.create_file_writer(str(tmp_path))
        with writer.as_default(), summary.record_summaries_every_n_global_steps(2, step):
            for _ in range(4):
                summary.scalar("loss", step * 3, step=step)
                step.assign_add(1)
        writer.close()
    _, *events = tf.train.summary_iterator(str(next(tmp_path.iterdir())))
    found = [(event.step, value.tag, value.simple_value) for event in events for value in event.summary.value]
    assert found == [(0, "loss", 0), (2, "loss", 6)]


def test_the_old_strategies_take_their_old_arguments():
    distribute = tf.contrib.distribute
    strategy = distribute.MirroredStrategy(["/cpu:0", "/cpu:1"], cross_tower_ops=distribute.AllReduceCrossDeviceOps())
    with strategy.scope():
        assert distribute.get_cross_replica_context() is strategy
    assert distribute.get_cross_replica_context() is None
    others = distribute.MirroredStrategy(num_gpus=3), distribute.ParameterServerStrategy()
    assert [each.num_replicas_in_sync for each in (strategy, *others)] == [2, 3, 1]
    with pytest.raises(ValueError, match="only one"):
        distribute.MirroredStrategy(["/cpu:0"], num_gpus=1)
