"""Gradients through branches, loops and arrays, against finite differences."""

import numpy as np
import pytest

import minigraph as tf
from support import assert_close, check_gradients, run, run_fed

X = np.random.default_rng(0).uniform(0.3, 1, (4, 3))
W = np.random.default_rng(1).uniform(-1, 1, (3, 3))
SCALAR = tf.TensorShape([])


def repeat(count, body, state, invariant=None):
    shapes = invariant and (SCALAR, tf.TensorShape(invariant))
    return tf.while_loop(lambda i, _: i < count, lambda i, s: (i + 1, body(i, s)), (0, state), shapes)[1]


def array(size, **options):
    return tf.TensorArray(tf.float64, size, **options)


def branches(x, w):
    def choose(flag):
        return tf.cond(
            flag, lambda: tf.tanh(tf.matmul(x, w)), lambda: tf.cond(x[0, 1] > 0, lambda: x[:2] ** 2, lambda: x)
        )

    return choose(x[0, 0] > 0), choose(x[0, 0] < 0)


def recurrence(x, w):
    return repeat(tf.shape(x)[0], lambda i, h: tf.tanh(tf.tensordot(h, w, 1) + tf.gather(x, i)), x[0])


def swapping_and_overwriting(x, w):
    return repeat(3, lambda i, s: (s[1] * s[3], tf.sin(s[0]), tf.exp(x), s[3]), (x, x * x, x, x + w[0, 0]))


def data_dependent_count(x, w):
    def until(bound):
        return tf.while_loop(lambda y: tf.reduce_sum(y) < bound, lambda y: y * 1.3 + tf.sin(y * w[0, 0]) / 9, [x])

    return until(20), until(0)


def branch_in_loop(x, w):
    return repeat(3, lambda i, h: tf.cond(tf.equal(i % 2, 0), lambda: tf.tanh(tf.matmul(h, w)), lambda: h * x), x)


def loop_in_branch(x, w):
    def choose(flag):
        return tf.cond(flag, lambda: repeat(2, lambda i, h: tf.sin(tf.matmul(h, w)), x), lambda: x * x)

    return choose(x[0, 0] > 0), choose(x[0, 0] < 0)


def triangular_loops(x, w):
    return repeat(3, lambda i, h: repeat(i, lambda j, g: tf.sin(tf.matmul(g, w)), h * x), x)


def growing(x, w):
    return repeat(2, lambda i, h: tf.concat([tf.sin(h), tf.matmul(h[-1:], w)], 0), x, [None, None])


def broadcast_in_first_iteration(x, w):
    return repeat(2, lambda i, h: tf.sin(h * x), w[:1], [None, None])


def sparse_in_branches_and_loops(x, w):
    def body(i, total):
        return tf.sin(total) + tf.cond(i > 0, lambda: tf.reduce_sum(tf.gather(x, tf.range(i)) ** 2), lambda: w[0, 0])

    return repeat(3, body, w[1, 1]), repeat(2, lambda i, s: s * tf.gather(w, [1, 1]), x[:2])


def over_rows(x, w):
    mapped = tf.map_fn(lambda row: tf.sin(tf.tensordot(row, w, 1)), x)
    return tf.scan(lambda a, row: tf.sin(a * row), mapped, reverse=True), tf.foldr(lambda a, row: a * row, x)


def nested_maps(x, w):
    return tf.map_fn(lambda row: tf.scan(lambda a, entry: tf.sin(a) * entry + row[0], row, w[0, 0]), x)


def array_methods(x, w):
    items = array(6).scatter([4, 0, 1, 2], x).write(3, w[0])
    return items.gather([4, 4, 3]), items.read(1) * items.read(1), items.concat(), items.stack()


def ragged_arrays(x, w):
    items = repeat(3, lambda i, a: a.write(i, tf.sin(x[: i + 1])), array(0, dynamic_size=True, infer_shape=False))
    parts = array(3, infer_shape=False).split(x * w[0], [1, 0, 3])
    return items.concat(), items.read(1), parts.read(2) ** 2, parts.gather([0, 0])


def array_that_feeds_itself(x, w):
    return repeat(3, lambda i, a: a.write(i + 1, tf.sin(a.read(i) * a.read(0))), array(4).write(0, x[0] * w[0])).read(2)


def gradient_inside(x, w):
    scaled = tf.sin(w)

    def descend(i, y):
        of_y, of_w = tf.gradients(tf.reduce_sum(tf.tanh(tf.matmul(y, scaled))), [y, w])
        return y - of_y * of_w[0]

    return repeat(2, descend, x), tf.cond(x[0, 0] > 0, lambda: tf.gradients(scaled * w, w)[0], lambda: w)


CASES = [
    *(branches, recurrence, swapping_and_overwriting, data_dependent_count, branch_in_loop, loop_in_branch),
    *(triangular_loops, growing, broadcast_in_first_iteration, sparse_in_branches_and_loops, over_rows, nested_maps),
    *(array_methods, ragged_arrays, array_that_feeds_itself, gradient_inside),
]


@pytest.mark.parametrize("function", CASES)
def test_second_order(function):
    check_gradients(function, X, W, order=2, static=False)


@pytest.mark.parametrize("function", [recurrence, branch_in_loop, triangular_loops])
def test_third_order(function):
    check_gradients(function, X, W, order=3)


@pytest.mark.parametrize("function", CASES)
def test_compiled_gradients_agree_with_the_evaluator(function):
    def gradients(x, w):
        found = tf.gradients(tf.nest.flatten(function(x, w)), [x, w], unconnected_gradients="zero")
        return [tf.convert_to_tensor(each) for each in found]

    assert [each.shape for each in run_fed(gradients, X, W)] == [X.shape, W.shape]


@pytest.mark.parametrize("use_resource", [False, True])
def test_variables_and_embeddings(use_resource):
    table, scale = (tf.Variable(value, use_resource=use_resource) for value in ([[1.0], [2.0], [3.0]], 2.0))
    ids = tf.placeholder(tf.int64, [None])
    y = repeat(tf.size(ids), lambda i, total: total * scale + tf.gather(table, ids[i]), tf.zeros(1))
    of_table, of_scale = tf.gradients(y, [table, scale])
    rows, slope = run([of_table, of_scale], {ids: [2, 0, 2]})
    assert sorted(zip(rows.indices.tolist(), rows.values.ravel().tolist())) == [(0, 0), (0, 2), (2, 1), (2, 4)]
    assert (rows.dense_shape.tolist(), slope) == ([3, 1], 13)
    assert run(of_table, {ids: []}).values.tolist() == [[0]]


def test_the_rows_that_an_optimizer_steps_are_tensorflows():
    flag = tf.placeholder(tf.bool, [])

    def stepped(build):
        table, optimizer = tf.Variable(tf.ones([3])), tf.train.RMSPropOptimizer(0.1)
        with tf.control_dependencies([optimizer.minimize(build(lambda: tf.gather(table, 2) * 3))]):
            return tf.not_equal(optimizer.get_slot(table, "rms"), 1)

    rows = [
        stepped(lambda look_up: tf.cond(flag, look_up, lambda: 0.0)),
        stepped(lambda look_up: tf.cond(flag, look_up, look_up)),
        stepped(lambda look_up: repeat(2, lambda i, total: total + look_up(), 0.0)),
    ]
    assert_close(run(rows, {flag: True}), [[0, 0, 1], [1, 1, 1], [1, 0, 1]])
    assert_close(run(rows[0], {flag: False}), [1, 1, 1])


def test_a_static_shape_inside_a_region_stays_there():
    def build(x, flag):
        chosen = tf.cond(flag, lambda: x[:1] + 1, lambda: x * 2)
        shrunk = repeat(1, lambda i, y: tf.reshape(y[:1], [1]) + 1, x, [None])
        return [tf.gradients(y, x)[0] for y in (chosen, shrunk)]

    assert_close(run_fed(build, np.float32([1, 2]), False), [[2, 2], [1, 0]])


def test_a_gradient_sees_the_values_and_draws_of_each_iteration():
    x, v = tf.constant(1.0), tf.Variable(1.0, use_resource=True)
    y = repeat(3, lambda i, y: y * v.assign_add(1.0) * tf.random_uniform([], 1, 2, seed=1), x)
    (gradient,) = tf.gradients(y, x)
    with tf.control_dependencies([gradient]):
        value, slope, count = run([y, gradient, v.read_value()])
    assert_close(slope, value)
    assert count == 4


def test_what_has_no_gradient():
    x, other = tf.constant(1.0), tf.constant(2.0)
    a, _ = repeat(2, lambda i, s: (s[0] * 2, s[1] * other), (x, other))
    assert tf.gradients(a, other) == [None]
    assert tf.gradients(tf.cond(x > other, lambda: x, lambda: -x), other) == [None]
    assert tf.gradients(tf.map_fn(tf.square, x[None], back_prop=False), x) == [None]


def test_a_custom_gradient_in_a_loop_uses_its_closure():
    @tf.custom_gradient
    def square(x):
        tripled = 3 * x
        return x * x, lambda dy: dy * tripled

    x = tf.constant(2.0)
    assert run(tf.gradients(repeat(2, lambda i, y: square(y), x), x)) == [72]


def squarings(condition, body, start, **options):
    """The final counter, and the slope at 1 of squaring in each iteration, which tells how many there were."""
    x = tf.placeholder_with_default(1.0, [])
    counter, *_, y = tf.while_loop(
        lambda *state: condition(*state[:-1]),
        lambda *state: [*body(*state[:-1]), state[-1] ** 2],
        [*start, x],
        **options,
    )
    return [counter, tf.gradients(y, x)[0]]


@pytest.mark.parametrize(("start", "limit", "trips"), [(0, 5, 5), (0, 0, 0), (7, 100, 1)])
def test_a_limit_that_changes_in_the_first_iteration(start, limit, trips):
    def loop(start, limit):
        return squarings(tf.less, lambda i, _: [i + 1, 5], [start, limit])

    assert run(loop(start, limit)) == [start + trips, 2**trips]
    assert run_fed(loop, np.int32(start), np.int32(limit)) == [start + trips, 2**trips]


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_a_limit_at_an_end_of_its_type(dtype):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    start, limit = tf.placeholder(dtype, []), tf.placeholder(dtype, [])
    _, slope = squarings(lambda i: i <= limit, lambda i: [i + 1], [start], maximum_iterations=9)
    cases = [(0, 3, 4), (0, most, 9), (-2, most - 1, 9), (5, least, 0), (most - 2, most, 9)]
    with tf.Session() as session:
        for first, last, trips in cases:
            assert session.run(slope, {start: first, limit: last}) == 2**trips
