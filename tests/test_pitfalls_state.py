"""Traps of averages, scopes and the order of reads and writes. The values are TensorFlow's."""

import warnings

import pytest

import minigraph as tf
from support import assert_close, run

train = tf.train
Ema = train.ExponentialMovingAverage
kinds = pytest.mark.parametrize("use_resource", [False, True])


def after(updates, fetches):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        session.run(updates)
        return session.run(fetches)


def test_where_an_average_starts():
    variable, tensor = tf.Variable(10.0), tf.constant(10.0)
    cases = [(Ema(0.9), variable), (Ema(0.9), tensor), (Ema(0.9, zero_debias=True), tensor), (Ema(0.9, 0), tensor)]
    updates = [ema.apply([source]) for ema, source in cases]
    assert_close(after(updates, [ema.average(source) for ema, source in cases]), [10.0, 1.0, 10.0, 9.0])
    assert tf.moving_average_variables() == [variable]


@kinds
def test_assign_moving_average_debiases_by_default(use_resource):
    with tf.variable_scope("", use_resource=use_resource):
        v, plain = tf.Variable(5.0, name="v"), tf.Variable(5.0, name="plain")
        updates = [train.assign_moving_average(v, 10.0, 0.9), train.assign_moving_average(plain, 10.0, 0.9, False)]
        train.assign_moving_average(v, 10.0, 0.9)
    assert [each.op.name for each in tf.global_variables()[2:]] == [
        "v/biased",
        "v/local_step",
        "v/biased_1",
        "v/local_step_1",
    ]
    assert updates[0].op.name == "AssignMovingAvg"
    assert_close(after([], updates), [10.0, 5.5])


@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16])
def test_an_average_that_cannot_move_warns_at_the_users_line(dtype):
    average = tf.Variable(1.0, dtype=dtype, name="slow")
    with pytest.warns(RuntimeWarning, match=f"'slow' cannot move.*{dtype.name}") as caught:
        update = train.assign_moving_average(average, 2.0, 0.9999, zero_debias=False)
    assert caught[0].filename == __file__
    assert after(update, average) == 1
    with pytest.warns(RuntimeWarning, match="cannot move"):
        Ema(0.9999).apply([average])
    with warnings.catch_warnings(action="error"):
        Ema(0.9).apply([average])
        Ema(0.9999).apply([tf.Variable(1.0)])


def test_a_float32_average_moves_at_a_high_decay():
    average = tf.Variable(1.0)
    update = train.assign_moving_average(average, 2.0, 0.9999, zero_debias=False)
    with tf.Session() as session:
        session.run(average.initializer)
        assert_close([session.run(update) for _ in range(100)][-1], 1.00995)


def test_a_variable_scope_is_repeated_in_the_name():
    with tf.variable_scope("s"):
        w, ema = tf.get_variable("w", []), Ema(0.9)
        ema.apply([w])
    assert ema.average_name(w) == ema.average(w).op.name == "s/s/w/ExponentialMovingAverage"
    assert Ema(0.9).variables_to_restore()["s/w/ExponentialMovingAverage"] is w


def test_reuse_forbids_new_averages_and_says_so():
    w = tf.Variable(1.0, name="w")
    with tf.variable_scope("s", reuse=True), pytest.raises(ValueError, match=r"for 'w'.*reuse=True.*outside"):
        Ema(0.9).apply([w])


def test_waiting_for_an_op_inside_a_branch_fails_while_building():
    v, flag = tf.Variable(0), tf.placeholder(tf.bool, [])

    def branch():
        tf.add_to_collection(tf.GraphKeys.UPDATE_OPS, tf.assign_add(v, 1, name="update"))
        return 1

    tf.cond(flag, branch, lambda: 2)
    message = r"(?s)Cannot use 'cond/update'.*branch of a cond.*test_pitfalls_state\.py"
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)), pytest.raises(ValueError, match=message):
        tf.no_op()


@pytest.mark.parametrize(("use_resource", "expected"), [(False, [1, 1]), (True, [0, 1])])
def test_reads_around_a_write(use_resource, expected):
    v = tf.Variable(0, use_resource=use_resource)
    before = tf.identity(v)
    with tf.control_dependencies([before]):
        write = v.assign_add(1)
    with tf.control_dependencies([write]):
        later = v.read_value()
    assert run([before, later]) == expected
    assert tf.passes.unordered_accesses([before, later]) == []


@kinds
def test_unordered_accesses_have_one_order_and_can_be_listed(use_resource):
    v = tf.Variable(1, name="v", use_resource=use_resource)
    with tf.name_scope("first"):
        first = v.assign(5, read_value=False)
    with tf.name_scope("second"):
        second = v.assign_add(2, read_value=False)
    with tf.name_scope("use"):
        doubled = v * 2
    assert run([second, doubled, first])[1] == 2
    assert after([second, first], v) == 7
    pairs = tf.passes.unordered_accesses({"writes": [second, first], "read": doubled})
    assert [(name, a.op.split("/")[0], a.writes, b.op.split("/")[0]) for name, a, b in pairs] == [
        ("v", "use", False, "first"),
        ("v", "use", False, "second"),
        ("v", "first", True, "second"),
    ]
    assert str(pairs[2]) == f"v: {first.name} writes, then {second.name} writes"
    assert tf.passes.unordered_accesses([first, doubled], feeds=[doubled]) == []


@kinds
def test_unordered_accesses_inside_branches_and_averages(use_resource):
    v, flag = tf.Variable(1.0, name="v", use_resource=use_resource), tf.placeholder(tf.bool, [])
    choice = tf.cond(flag, lambda: v.assign(2.0), lambda: v * 2)
    ema = Ema(0.5)
    with tf.control_dependencies([choice]):
        ordered = [ema.apply([v]), tf.cond(flag, lambda: v * 3, lambda: 0.0)]
    assert tf.passes.unordered_accesses(ordered) == []
    ((name, read, write),) = tf.passes.unordered_accesses([choice, ema.apply([v])])
    assert (name, read.op.startswith("ExponentialMovingAverage"), write.op.startswith("cond/Assign")) == (
        "v",
        True,
        True,
    )


def test_entering_a_scope_twice():
    with tf.variable_scope("a"):
        pass
    with tf.variable_scope("a"):
        made = [tf.get_variable("w", []), tf.constant(0, name="y"), tf.Variable(0, name="z")]
    with tf.name_scope("n"):
        made.append(tf.get_variable("u", []))
    with tf.name_scope("a/"):
        made.append(tf.constant(0, name="y"))
    assert [each.op.name for each in made] == ["a/w", "a_1/y", "a_1/z", "u", "a/y"]
