"""The traps of batch normalization: updates that never run, too many of them, and the two variances."""

import warnings

import numpy as np
import pytest

import minigraph as tf
from support import assert_close

BATCH = np.arange(1.0, 5.0, dtype="f")[:, None]
pytestmark = pytest.mark.filterwarnings("error")


def normalized(name=None, shape=(None, 1), training=True, **options):
    x = tf.placeholder(tf.float32, shape, f"{name}_input")
    return x, tf.layers.batch_normalization(x, momentum=0.9, training=training, name=name, **options)


def started(**options):
    session = tf.Session(**{"passes": tf.passes.reference_pipeline(), **options})
    session.run(tf.global_variables_initializer())
    return session


def averages(session):
    return np.ravel(session.run(tf.global_variables()[-2:]))


def test_forgotten_updates_are_reported_once_and_never_run():
    x, y = normalized("bn")
    session = started()
    with pytest.warns(RuntimeWarning, match="'bn' runs in training mode without its update ops") as caught:
        for fetches in (y, y, [y, y * 2]):
            session.run(fetches, {x: BATCH})
    assert [warning.filename for warning in caught] == [__file__]
    assert_close(averages(session), [0, 1])


def test_a_fed_flag_decides_whether_updates_are_missed():
    flag = tf.placeholder_with_default(False, [])
    x, y = normalized(training=flag)
    train, session = tf.train.GradientDescentOptimizer(0.1).minimize(y), started()
    session.run(y, {x: BATCH})
    session.run(train, {x: BATCH, flag: False})
    with pytest.warns(RuntimeWarning, match="UPDATE_OPS"):
        started().run(train, {x: BATCH, flag: True})


@pytest.mark.parametrize("is_fetched", [False, True])
def test_a_program_that_runs_its_updates_may_also_look_without_them(is_fetched):
    x, y = normalized()
    updates = tf.get_collection(tf.GraphKeys.UPDATE_OPS)
    with tf.control_dependencies([] if is_fetched else updates):
        train = tf.train.GradientDescentOptimizer(0.1).minimize(y)
    session = started()
    with warnings.catch_warnings(record=True, action="always") as caught:
        for fetches in ([train, updates], y) if is_fetched else (y, train):
            session.run(fetches, {x: BATCH})
    assert not caught
    assert_close(averages(session), [0.25, 1.025])


def test_the_updates_of_another_network_need_its_inputs():
    (x, y), _ = normalized("g"), normalized("g2")
    assert [len(tf.get_collection(tf.GraphKeys.UPDATE_OPS, scope)) for scope in (None, "g", "g/")] == [4, 4, 2]
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        step = tf.identity(y, "step")
    route = r"(?s)must feed .*'g2_input'.*step -> g2/AssignMovingAvg -> .* -> g2_input"
    with pytest.raises(tf.errors.InvalidArgumentError, match=route):
        started().run(step, {x: BATCH})


@pytest.mark.parametrize("pipeline", [tf.passes.default_pipeline, tf.passes.reference_pipeline])
@pytest.mark.parametrize(("rank", "fused", "variance"), [(2, True, 1.025), (4, False, 1.025), (4, None, 1.066667)])
def test_each_form_keeps_its_own_variance(rank, fused, variance, pipeline):
    x, _ = normalized(shape=[None] + [1] * (rank - 1), fused=fused)
    session = started(passes=pipeline())
    session.run(tf.get_collection(tf.GraphKeys.UPDATE_OPS), {x: BATCH.reshape([4] + [1] * (rank - 1))})
    assert_close(averages(session), [0.25, variance])


@pytest.mark.parametrize(("count", "expected"), [(1, [0.1, 0.9]), (0, [np.nan, np.nan])])
def test_the_smallest_fused_batches(count, expected):
    x, _ = normalized(shape=[None, 1, 1, 1])
    session = started(passes=tf.passes.default_pipeline())
    session.run(tf.get_collection(tf.GraphKeys.UPDATE_OPS), {x: np.ones([count, 1, 1, 1])})
    assert_close(averages(session), expected)
