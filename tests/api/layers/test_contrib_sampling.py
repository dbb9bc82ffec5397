"""What `contrib` draws at random, and what it refuses to wait for."""

import numpy as np
import pytest

import minigraph as tf


@pytest.fixture(autouse=True)
def session():
    with tf.Graph().as_default(), tf.Session(passes=tf.passes.reference_pipeline()) as opened:
        tf.set_random_seed(1)
        yield opened


def test_rows_are_repeated_at_their_rates(session):
    kinds = np.arange(3000) % 3
    (rows,) = tf.contrib.training.resample_at_rate([kinds], np.float32([0, 0.5, 3])[kinds])
    np.testing.assert_allclose(np.bincount(session.run(rows)), [0, 500, 3000], rtol=0.15)


def test_classes_get_their_target_shares(session):
    labels = tf.constant([0, 0, 0, 1])
    _, batch = tf.contrib.training.stratified_sample([labels], labels, [0.5, 0.5], 120, [0.75, 0.25], True)
    with tf.contrib.slim.queues.QueueRunners(session):
        assert session.run(batch).mean() == pytest.approx(0.5, abs=0.12)


def test_an_orthogonal_kernel_scales_the_norm_by_its_gain(session):
    image = np.random.RandomState(0).randn(1, 4, 4, 2).astype("float32")
    kernel = tf.contrib.framework.convolutional_orthogonal_2d(gain=3.0)([3, 3, 2, 5])
    wrapped = np.pad(image, [(0, 0), (1, 1), (1, 1), (0, 0)], "wrap")
    found = session.run(tf.norm(tf.nn.conv2d(wrapped, kernel, 1, "VALID")))
    assert found == pytest.approx(3 * np.linalg.norm(image), rel=1e-4)


def test_a_hook_starts_the_worker_from_the_centre():
    getter = tf.contrib.opt.AGNCustomGetter("/cpu:0")
    own = tf.get_variable("weight", [3], custom_getter=getter)
    optimizer = tf.contrib.opt.AGNOptimizer(tf.train.GradientDescentOptimizer(0.1), 1, getter)
    with tf.train.MonitoredSession(hooks=[optimizer.make_session_run_hook(True, 0)]) as monitored:
        np.testing.assert_array_equal(*monitored.run([own, *tf.global_variables()]))


def test_no_optimizer_waits_for_other_processes():
    opt, inner = tf.contrib.opt, tf.train.GradientDescentOptimizer(0.1)
    with pytest.raises(NotImplementedError, match="2 workers"):
        opt.ModelAverageOptimizer(inner, 2, True, opt.ModelAverageCustomGetter(""))
    with pytest.raises(NotImplementedError, match="2 workers"):
        opt.ElasticAverageOptimizer(inner, 2, opt.ElasticAverageCustomGetter(""), synchronous=True)
