import argparse
import dataclasses
import gc
import types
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


def counted(python_function):
    """The function, and the list that gets an item whenever its Python runs."""
    runs = []

    def body(*args):
        runs.append(tf.executing_eagerly())
        return python_function(*args)

    return tf.function(body), runs


def power(x, n):
    return tf.while_loop(lambda i, _: i < n, lambda i, y: (i + 1, y * x), (0, 1.0))[1]


def kinked(x, y):
    return tf.cond(x > 0, lambda: power(x, 2) * y, lambda: tf.reduce_sum(tf.map_fn(tf.square, tf.stack([x, y]))))


def slope_of_kinked(x, y):
    return tf.gradients(kinked(x, y), x)[0]


@tf.custom_gradient
def doubled_slope(x):
    y = x * x
    return y, lambda grad: 2 * tf.gradients(y, x, grad)[0]


def reference_session():
    return tf.Session(passes=tf.passes.reference_pipeline())


@pytest.mark.parametrize("kind", ["ref", "resource"])
def test_in_a_graph_one_trace_serves_all_calls(kind):
    with tf.Graph().as_default(), reference_session() as session:
        v, fed = tf.Variable(2.0, use_resource=kind == "resource"), tf.placeholder(tf.float32, [])

        def python(x, y):
            again = tf.while_loop(lambda i, _: i < 2, lambda i, z: (i + 1, doubled_slope(z)), (0, x))[1]
            return kinked(x, y) * v + slope_of_kinked(x, y) * fed + doubled_slope(y) + again

        function, runs = counted(python)
        a, b = tf.placeholder(tf.float32, []), tf.constant(-0.5)
        calls = [function(a, b), function(b, a), function(a, a), python(a, b), python(b, a), python(a + 0, a + 0)]
        rows = [[y, *tf.gradients(y, [a, b, v, fed], unconnected_gradients="zero")] for y in calls]
        results = rows[:3], rows[3:]
        session.run(v.initializer)
        assert_allclose(*session.run(results, {a: 1.5, fed: 3.0}), rtol=1e-6)
        assert len(runs) == 1


def test_in_a_graph_a_function_makes_its_variables_there():
    with tf.Graph().as_default(), reference_session() as session:
        made, norm = [], tf.layers.BatchNormalization(momentum=0.5, name="norm")
        optimizer = tf.train.AdamOptimizer(0.5)

        @tf.function
        def step(x):
            if not made:
                made.append(tf.Variable(tf.ones([2]) * 2, name="v"))
            norm(x, training=True)
            optimizer.minimize(tf.reduce_sum(made[0]), var_list=made)

        with tf.name_scope("outer"):
            first = step(tf.constant([[1.0], [3.0]]))
        with tf.control_dependencies([first]):
            second = step(tf.constant([[1.0], [5.0]]))
        session.run(tf.global_variables_initializer())
        session.run(second)
        assert made[0].name == "v:0" and not tf.get_collection(tf.GraphKeys.UPDATE_OPS)
        assert_allclose(np.concatenate(session.run([made[0], norm.moving_mean])), [1, 1, 2], rtol=1e-4)
        with pytest.raises(ValueError, match="non-first call"):
            tf.function(lambda: tf.Variable(1.0) + 1)()
        assert step.get_concrete_function(tf.TensorSpec([None, 1])).inputs[0].shape.as_list() == [None, 1]


def test_the_calls_in_a_graph_draw_different_numbers():
    with tf.Graph().as_default(), reference_session() as session:
        draw = tf.function(lambda: tf.random_uniform([], seed=1))
        assert len({*session.run([draw(), draw()])}) == 2


def test_a_function_within_a_function_is_traced_once():
    v = tf.Variable(3.0)
    inner, runs = counted(lambda x: kinked(x, v.assign_add(1.0)))
    outer = tf.function(lambda x: inner(x) + tf.function(lambda: inner(x * 2))())
    assert [float(outer(tf.constant(1.0))), float(inner(tf.constant(1.0)))] == [4 + 4 * 5, 6] and len(runs) == 1


def test_a_closure_over_another_functions_tensor_is_traced_again():
    held = []
    inner = tf.function(lambda: held[-1] + 1)
    first, second = (tf.function(lambda x: held.append(x) or inner()) for _ in range(2))
    assert [int(first(tf.constant(1))), int(second(tf.constant(5)))] == [2, 6]
    with pytest.raises(TypeError, match="used outside"):
        inner()


def test_a_loop_under_three_tapes_is_not_run_in_python():
    v, seen = tf.Variable(2.0), []

    def python(x):
        v.assign_add(1.0)
        factor = tf.py_func(lambda: seen.append(0) or np.float32(len(seen)), [], tf.float32)
        return power(x, 4) * v * tf.reshape(factor, [])

    function, runs = counted(python)
    x = tf.Variable(2.0)
    with tf.GradientTape() as third:
        with tf.GradientTape() as second:
            with tf.GradientTape() as first:
                y = function(x)
            x.assign(100.0), v.assign(100.0)
            slope = first.gradient(y, x)
        curve = second.gradient(slope, x)
    assert [*map(float, (y, slope, curve, third.gradient(curve, x)))] == [48, 96, 144, 144]
    assert (float(v), runs, seen) == (100, [False], [0])


def test_a_persistent_tape_gives_second_derivatives_through_a_function():
    cube, x = tf.function(lambda x: x**3), tf.Variable(2.0)
    with tf.GradientTape(persistent=True) as tape:
        y = cube(x)
        penalty = tape.gradient(y, x) ** 2
    assert [float(tape.gradient(each, x)) for each in (y, penalty)] == [12, 288]


def test_a_py_function_in_a_loop_of_a_function_with_variables():
    v = tf.Variable(1.0)

    def body(i, y):
        v.assign(v * 2)
        return i + 1, tf.reshape(tf.py_function(lambda y: y * v.assign_add(1.0), [y], tf.float32), [])

    function, runs = counted(lambda x: (v + 0, tf.while_loop(lambda i, _: i < 2, body, (0, x))[1], v + 0))
    assert [[*map(float, function(tf.constant(1.0)))] for _ in range(2)] == [[1, 21, 7], [7, 465, 31]]
    assert runs == [False] and float(v) == 31
    scaled, x = tf.function(lambda x: tf.py_function(tf.square, [x], tf.float32) * v), tf.Variable(3.0)
    with tf.GradientTape() as tape:
        y = scaled(x)
    assert [*map(float, tape.gradient(y, [x, v]))] == [6 * 31, 9]


def test_a_function_takes_elements_from_an_iterator():
    iterator, step = iter(tf.data.Dataset.range(2)), tf.function(lambda each: next(each) + 1)
    assert [int(step(iterator)) for _ in range(2)] == [1, 2]
    with pytest.raises(tf.errors.OutOfRangeError):
        step(iterator)


def test_a_gradient_within_a_function_can_be_exported():
    with tf.Graph().as_default() as graph:
        slopes = tf.function(lambda x: tf.gradients(tf.map_fn(tf.square, x), x)[0])(tf.constant([1.0, 2.0]))
    with tf.Graph().as_default(), reference_session() as session:
        [imported] = tf.import_graph_def(graph.as_graph_def(), return_elements=[slopes.name])
        assert_array_equal(session.run(imported), [2, 4])


def test_a_py_function_may_call_a_function_and_may_fail():
    v = tf.Variable(1.0)
    double = tf.function(lambda: v.assign(v * 2))

    @tf.function
    def step(divisor):
        v.assign_add(1.0)
        tf.py_function(lambda divisor: double() * (1 / int(divisor)), [divisor], tf.float32)
        return v.assign_add(1.0)

    assert [float(step(tf.constant(1))) for _ in range(2)] == [5, 13]
    with pytest.raises(tf.errors.UnknownError, match="ZeroDivisionError"):
        step(tf.constant(0))
    before = float(v)
    assert float(double()) == float(v) == 2 * before


@dataclasses.dataclass
class Settings:
    sizes: object
    parent: object = None


@pytest.mark.parametrize("holder", [Settings, types.SimpleNamespace, argparse.Namespace, dict])
def test_a_change_to_an_unhashable_argument_gives_a_new_trace(holder):
    traced, sizes = [], {1}
    settings = holder(sizes=sizes)
    if holder is not dict:
        settings.parent = settings

    @tf.function
    def total(settings):
        traced.append(set(sizes))
        return tf.constant(sum(settings["sizes"] if holder is dict else settings.sizes))

    with tf.eager_mode():
        assert [int(total(settings)), int(total(settings))] == [1, 1]
        sizes.add(2)
        assert int(total(settings)) == 3
    assert traced == [{1}, {1, 2}]
