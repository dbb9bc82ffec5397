import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import minigraph as tf


@pytest.fixture(autouse=True)
def eager(fresh_graph):
    with tf.eager_mode():
        yield


def test_one_trace_for_each_signature():
    traces = []

    @tf.function
    def scale(x, factor=2):
        traces.append(tf.executing_eagerly())
        return {"y": x * factor, "none": None}

    assert float(scale(tf.constant(1.0))["y"]) == 2 and float(scale(np.float32(4))["y"]) == 8
    assert scale(x=tf.constant(3.0))["none"] is None and traces == [False]
    assert float(scale(tf.constant(1.0), 3)["y"]) == float(scale(tf.constant(1.0), factor=3)["y"]) == 3
    assert_array_equal(scale(tf.constant([1, 2]))["y"], [2, 4])
    assert len(traces) == 3


def test_an_input_signature_allows_one_trace():
    traces = []

    @tf.function(input_signature=[tf.TensorSpec([None], tf.float32)])
    def total(x):
        traces.append(x.shape.as_list())
        return tf.reduce_sum(x)

    assert [float(total(x)) for x in ([1], [1, 2], tf.ones([5]))] == [1, 3, 5] and traces == [[None]]
    assert float(total.get_concrete_function()(x=[2.0])) == 2
    with pytest.raises(ValueError, match="incompatible with input_signature"):
        total([[1.0]])


def test_concrete_functions():
    w = tf.Variable(2.0)
    power = tf.function(lambda x, n, y: w * x**n + y)
    concrete = power.get_concrete_function(tf.TensorSpec([None]), 2, y=tf.constant(0.0))
    assert_array_equal(concrete(tf.constant([1.0, 3.0]), y=1.0), [3, 19])
    assert concrete.variables == (w,) and concrete.outputs[0].shape.as_list() == [None]
    with pytest.raises(TypeError, match="another value of 'n'"):
        concrete([1.0], 3, 0.0)


def test_variables_are_made_on_the_first_call_of_each_object():
    class Counter:
        count = None

        @tf.function
        def add(self, amount):
            if self.count is None:
                self.count = tf.Variable(tf.ones_like(amount) + amount)
            return self.count.assign_add(amount)

    first, second = Counter(), Counter()
    assert [int(each.add(tf.constant(n))) for each, n in ((first, 2), (first, 3), (second, 1))] == [5, 8, 3]
    reference = weakref.ref(first)
    del first
    gc.collect()
    assert reference() is None
    with pytest.raises(ValueError, match="non-first call"):
        tf.function(lambda: tf.Variable(1.0) + 1)()


def effects(v, flag):
    before = v + 0
    v.assign(v * 2)
    middle = v + 0

    def grow():
        v.assign_add(100.0)
        return 0

    def count(i):
        v.assign_add(1.0)
        tf.cond(flag, grow, lambda: 1)
        return i + 1

    tf.while_loop(lambda i: i < 2, count, [0])
    after = v + 0
    tf.function(lambda: v.assign(-v))()
    return before, middle, after


def test_effects_keep_program_order():
    v = tf.Variable(1.0)
    step = tf.function(effects)
    assert [*map(float, step(v, tf.constant(True))), float(v)] == [1, 2, 204, -204]
    assert [*map(float, step(v, tf.constant(False))), float(v)] == [-204, -408, -406, 406]


def test_effects_keep_program_order_in_a_graph():
    with tf.Graph().as_default(), tf.Session() as session:
        v = tf.Variable(1.0, use_resource=True)
        results = tf.function(effects)(v, tf.placeholder_with_default(True, []))
        session.run(v.initializer)
        assert [*session.run(results), session.run(v)] == [1, 2, 204, -204]


def test_unused_assertions_and_callbacks_run():
    seen = []

    @tf.function
    def check(x):
        tf.py_function(lambda x: seen.append(int(x)), [x], [])
        tf.assert_positive(x)

    assert check(tf.constant(1)) is None and seen == [1]
    with pytest.raises(tf.errors.InvalidArgumentError):
        check(tf.constant(-1))


def test_a_py_function_shares_the_functions_variables():
    v = tf.Variable(1.0)

    @tf.function
    def step():
        v.assign(2.0)
        return tf.py_function(lambda: v.assign_add(1.0), [], tf.float32), v

    assert [*map(float, step())] == [3, 3]


def test_get_variable_shares_only_when_it_is_asked_to():
    def weight(reuse):
        with tf.variable_scope("model", reuse=reuse):
            return tf.get_variable("w", initializer=1.0)

    add = tf.function(lambda x: weight(tf.AUTO_REUSE).assign_add(x))
    assert [float(add(x)) for x in (1.0, 2.0)] == [2, 4]
    kept = []
    assert float(tf.function(lambda: kept[0] if kept else kept.append(weight(False)) or kept[0])()) == 1


def test_python_control_flow_on_a_tensor_points_to_the_remedy():
    with pytest.raises(TypeError, match=r"tf\.cond.*tf\.while_loop"):
        tf.function(lambda x: 1 if x > 0 else 2)(tf.constant(1))


def test_functions_can_be_made_to_run_their_python():
    sign = tf.function(lambda x: 1 if x > 0 else -1)
    tf.config.run_functions_eagerly(True)
    try:
        assert [int(sign(tf.constant(x))) for x in (2, -2)] == [1, -1]
    finally:
        tf.config.run_functions_eagerly(False)


def test_a_leaked_tensor_is_refused():
    leaked = []
    tf.function(leaked.append)(tf.constant(1))
    with pytest.raises(TypeError, match="used outside"):
        leaked[0] + 1


def test_functions_have_their_own_random_numbers():
    first, second = (tf.function(lambda: tf.random_uniform([], seed=1)) for _ in range(2))
    a, b, c = float(first()), float(first()), float(second())
    assert a == c != b


@pytest.mark.parametrize("has_loop", [False, True])
def test_under_a_tape_effects_and_random_numbers_happen_once(has_loop):
    w, calls, captured = tf.Variable(tf.ones([50])), tf.Variable(0), tf.constant(3.0)

    @tf.function
    def noisy(x):
        calls.assign_add(1)
        y = tf.nn.dropout(w * x * captured, rate=0.5)
        return tf.map_fn(tf.identity, y) if has_loop else y, calls

    x = tf.constant(2.0)
    with tf.GradientTape() as tape:
        tape.watch([x, captured])
        y, _ = noisy(x)
    w.assign(tf.zeros([50]))
    of_w, of_x, of_captured = tape.gradient(y, [w, x, captured])
    assert_allclose(of_w, y)
    assert_allclose([of_x * 2, of_captured * 3], np.sum(y))
    assert int(calls) == 1


def test_second_derivatives_through_a_function():
    cube, x = tf.function(lambda x: x**3), tf.Variable(2.0)
    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            y = cube(x)
        slope = inner.gradient(y, x)
    assert (float(slope), float(outer.gradient(slope, x))) == (12, 12)


def test_a_tape_within_a_function_and_in_a_graph():
    def slope(v):
        with tf.GradientTape() as tape:
            y = tf.cond(v > 0, lambda: v * v, lambda: v)
        return tape.gradient(y, v)

    assert float(tf.function(slope)(tf.Variable(3.0))) == 6
    with tf.Graph().as_default(), tf.Session() as session:
        slopes = [slope(tf.Variable(3.0, use_resource=kind)) for kind in (False, True)]
        session.run(tf.global_variables_initializer())
        assert session.run(slopes) == [6, 6]
