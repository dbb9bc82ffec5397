"""The global step and the interface of schedules. Their numbers are in recorded/cases/training.py."""

import numpy as np
import pytest

import minigraph as tf
from support import assert_close, run

train = tf.train


def test_the_global_step_is_made_once():
    assert train.get_global_step() is None
    with tf.name_scope("ignored"):
        step = train.get_or_create_global_step()
    assert (step.name, step.dtype.base_dtype, step.trainable) == ("global_step:0", tf.int64, False)
    assert train.get_or_create_global_step() is train.get_global_step() is step
    assert train.get_or_create_global_step(tf.Graph()).graph is not step.graph
    with pytest.raises(ValueError, match="already exists"):
        train.create_global_step()
    with tf.Session() as session:
        session.run(step.initializer)
        session.run(step.assign_add(3))
        assert train.global_step(session, step) == 3


def test_the_global_step_is_found_by_name():
    step = tf.Variable(0, name="global_step")
    assert train.get_global_step().op is step.op


@pytest.mark.parametrize("value", [1.0, [1]])
def test_the_global_step_is_an_integer_scalar(value):
    tf.Variable(value, name="global_step")
    with pytest.raises(TypeError, match="global_step"):
        train.get_global_step()


def test_two_global_steps_are_none():
    for _ in range(2):
        tf.add_to_collection(tf.GraphKeys.GLOBAL_STEP, tf.Variable(0))
    with pytest.warns(UserWarning, match="several"):
        assert train.get_global_step() is None


def test_schedules_have_tensorflows_names_and_the_rates_type():
    rate = tf.constant(0.5, tf.float64)
    rates = [
        train.exponential_decay(rate, 2, 1, 0.5),
        train.inverse_time_decay(rate, 2, 1, 0.5),
        train.polynomial_decay(rate, 1, 2, 0.0, name="lr"),
        train.cosine_decay_restarts(rate, 1, 2),
    ]
    assert [each.op.name for each in rates] == ["ExponentialDecay", "InverseTimeDecay", "lr", "SGDRDecay"]
    assert_close(run(rates), [0.125, 0.25, 0.25, 0.25], 1e-7)
    assert all(each.dtype is tf.float64 for each in rates)


def test_the_noise_has_the_stated_variance():
    tf.set_random_seed(0)
    noisy = train.noisy_linear_cosine_decay(1.0, tf.fill([4000], 3), 6, 0.16, 1.0, num_periods=0.0, beta=0.0)
    assert_close([np.mean(run(noisy)), np.std(run(noisy))], [0.5, 0.2], 0.01)


def test_piecewise_constant_takes_any_values():
    assert_close(run(train.piecewise_constant(2, [1, 2], [[1, 2], [3, 4], [5, 6]])), [3, 4])


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda: train.cosine_decay(0.1, None, 10)),
        (TypeError, lambda: train.exponential_decay(1, 3, 10, 0.5)),
        (ValueError, lambda: train.piecewise_constant(1, [1], [1.0])),
        (ValueError, lambda: train.piecewise_constant(1, [1.0], [1.0, 2.0])),
        (ValueError, lambda: train.piecewise_constant(1, [1], [1.0, 2])),
    ],
)
def test_bad_arguments(error, call):
    with pytest.raises(error):
        call()
