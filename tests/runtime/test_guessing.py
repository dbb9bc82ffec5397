"""Steps that need a rank or an axis which only running can tell."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import minigraph as tf


@pytest.fixture(params=[tf.passes.default_pipeline, tf.passes.reference_pipeline])
def session(request, fresh_graph):
    with tf.Session(passes=request.param()) as session:
        yield session


def logged(log, function, *inputs):
    return tf.py_func(lambda *values: log.append(function) or np.float32(function(*values)), inputs, tf.float32)


def test_python_runs_once_a_step_whatever_rank_it_returns(session):
    log, shape = [], tf.placeholder(tf.int32, [None])
    ones = logged(log, np.ones, shape)
    total = tf.reduce_sum(logged(log, np.negative, ones * 2))
    for value in ([2, 3], [4, 1], [], [5], [2, 3]):
        log.clear()
        assert session.run([total, tf.rank(ones)], {shape: value}) == [-2 * np.prod(value), len(value)]
        assert log == [np.ones, np.negative]


def test_a_wrong_guess_repeats_no_write_and_no_draw(session):
    count, shape = tf.Variable(0), tf.placeholder(tf.int32, [None])
    with tf.control_dependencies([count.assign_add(1)]):
        drawn = logged([], np.full, shape, tf.random_uniform([], seed=1))
    fetches, twin = [tf.reduce_max(drawn), count], tf.random_uniform([], seed=1)
    session.run(count.initializer)
    for steps, value in enumerate(([2], [2, 2], [2, 2], [2]), 1):
        assert session.run(fetches, {shape: value}) == [session.run(twin), steps]


def test_results_in_branches_and_loops(session):
    log, x = [], tf.placeholder(tf.float32, [None, 2])

    def row(r):
        return tf.cond(r[0] > 0, lambda: logged(log, np.square, r) + 1, lambda: logged(log, np.negative, r) * 2)

    mapped = tf.map_fn(row, x)
    assert session.run(mapped, {x: [[1, 2], [3, 4], [-1, 5]]}).tolist() == [[2, 5], [10, 17], [2, -10]]
    assert log == [np.square, np.square, np.negative]


def test_a_fault_is_reported_for_the_true_rank(session):
    shape = tf.placeholder(tf.int32, [None])
    product = tf.matmul(logged([], np.ones, shape), tf.ones([2, 1]))
    with pytest.raises(tf.errors.InvalidArgumentError, match="MatMul"):
        session.run(product, {shape: [2]})
    assert session.run(product, {shape: [1, 2]}).tolist() == [[2]]


def test_a_rank_that_changes_within_a_loop_is_refused(session):
    sums = tf.map_fn(lambda n: tf.reduce_sum(logged([], lambda n: np.ones([1] * n), n)), tf.range(3), tf.float32)
    with pytest.raises(tf.errors.UnimplementedError, match="changes from one iteration"):
        session.run(sums)


def test_threads_may_need_different_ranks(session):
    shape = tf.placeholder(tf.int32, [None])
    total = tf.reduce_sum(logged([], np.ones, shape))
    with ThreadPoolExecutor(4) as pool:
        assert [*pool.map(lambda i: session.run(total, {shape: [2] * (i % 3)}), range(60))] == [1, 2, 4] * 20


def test_a_computed_axis(session):
    axis = tf.Variable(0)
    x = tf.constant([[1.0, 2.0], [3.0, 4.0]])
    sums = tf.reduce_sum(x, axis)
    fetches = [sums, tf.gradients(sums[0], x)[0]]
    session.run(axis.initializer)
    assert [each.tolist() for each in session.run(fetches)] == [[4, 6], [[1, 0], [1, 0]]]
    axis.load(1, session)
    assert [each.tolist() for each in session.run(fetches)] == [[3, 7], [[1, 1], [0, 0]]]


def test_a_computed_predicate_costs_no_compilation_for_each_fed_value(session):
    x = tf.placeholder(tf.float32, [2])
    result = tf.cond(x[0] > 0, lambda: x, lambda: 7.0) * 2
    assert [session.run(result, {x: [first, 1]}).tolist() for first in (1, -1)] == [[2, 2], 14]
    count = session.compile_count
    assert [session.run(result, {x: [first, 1]}).tolist() for first in (2, -2, 3)] == [[4, 2], 14, [6, 2]]
    assert session.compile_count == count


def test_one_branch_may_initialize_a_variable(session):
    v, x = tf.Variable(1.0), tf.placeholder(tf.float32, [])
    result = tf.cond(x > 0, lambda: v.assign(x), lambda: 0.0)
    for value in (-1, 5):
        session.run(result, {x: value})
        assert session.run(tf.is_variable_initialized(v)) == (value > 0)
    assert session.run(v) == 5
