import numpy as np
import pytest

import minigraph as tf


@pytest.fixture
def checking():
    tf.debugging.enable_check_numerics()
    yield
    tf.debugging.disable_check_numerics()


def fault(fetches, feeds=None):
    """The op that both engines blame, and what they say."""
    found = set()
    for pipeline in (tf.passes.default_pipeline(), tf.passes.reference_pipeline()):
        with tf.Session(passes=pipeline.insert_after("order", tf.passes.CheckNumerics())) as session:
            session.run(tf.global_variables_initializer())
            with pytest.raises(tf.errors.InvalidArgumentError, match=r"test_check_numerics\.py") as caught:
                session.run(fetches, feeds)
            assert np.isfinite(session.run(tf.global_variables())).all()
        found.add((caught.value.op.name, caught.value.message.removeprefix("Detected Infinity or NaN ")))
    (both,) = found
    return both


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, -1, -2], ("Log", "in output 0 of Log, of shape [3]: 2 of its elements are NaN.")),
        ([1, 0, 2], ("Log", "in output 0 of Log, of shape [3]: 1 of its elements are infinite.")),
        ([1, np.nan, 2], ("x", "in the value fed for x:0, of shape [3]: 1 of its elements are NaN.")),
    ],
)
def test_the_first_op_is_blamed_and_not_those_after_it(values, expected):
    x = tf.placeholder(tf.float32, [None], "x")
    assert fault(tf.reduce_sum(tf.sqrt(tf.log(x) * 2)), {x: values}) == expected


def test_a_gradient_is_blamed_before_the_variable_changes():
    w = tf.Variable(0.0)
    assert fault(tf.train.GradientDescentOptimizer(0.1).minimize(tf.sqrt(w)))[0].startswith("gradients/Sqrt_grad/")


@pytest.mark.parametrize("use_resource", [False, True])
def test_an_update_that_overflows_is_blamed(use_resource):
    w = tf.Variable(np.float16(6e4), name="w", use_resource=use_resource)
    name, message = fault(tf.assign_add(w, np.float16(6e4), name="grow"))
    assert name == "grow" and message.startswith("in w, which Assign")


def test_an_op_in_a_loop_is_blamed_and_an_untaken_branch_is_not():
    x = tf.placeholder(tf.float32, [])
    start = tf.cond(x > 0, lambda: x, lambda: tf.log(-x))
    assert fault(tf.while_loop(lambda y: y > 0, lambda y: tf.square(y), [start]), {x: 2})[0] == "while/Square"


def test_a_constant_nan_is_named_by_the_op_that_uses_it():
    name, message = fault(tf.exp(tf.constant(np.nan, name="bad")))
    assert name == "Exp" and message.endswith("Its input bad:0 already had NaN.")


def test_a_mask_of_infinities_is_no_fault_and_training_is_unchanged(checking):
    w = tf.Variable([1.0, 2.0, 3.0])
    loss = tf.nn.softmax(w + np.float32([0, 0, -np.inf]))[0]
    train = tf.train.GradientDescentOptimizer(1.0).minimize(loss)
    with tf.Session() as session:
        session.run(w.initializer)
        assert session.compile_count == 0
        session.run(train)
        slope = np.e / (1 + np.e) ** 2
        np.testing.assert_allclose(session.run(w), [1 - slope, 2 + slope, 3], 1e-6)


def test_the_switch_covers_sessions_functions_and_eager_ops_until_it_is_off(checking):
    session = tf.Session()
    with pytest.raises(tf.errors.InvalidArgumentError, match="output 0 of Log"):
        session.run(tf.log(-1.0))
    with tf.framework.modes.eager_mode():
        for function in (tf.sqrt, tf.sqrt, tf.function(lambda x: tf.sqrt(x) + 1)):
            assert function(tf.constant(4.0)).numpy() >= 2
            with pytest.raises(tf.errors.InvalidArgumentError, match="output 0 of Sqrt"):
                function(tf.constant(-1.0))
        tf.debugging.disable_check_numerics()
        assert np.isnan(tf.sqrt(-1.0).numpy())
    assert np.isnan(session.run(tf.log(-1.0)))
