import warnings

import pytest

import minigraph as tf
from support import assert_close

train = tf.train
Ema = train.ExponentialMovingAverage
kinds = pytest.mark.parametrize("use_resource", [False, True])


@pytest.fixture
def session():
    with tf.Session() as session:
        yield session


def step(session, update, fetches, feed_dict=None):
    session.run(tf.global_variables_initializer())
    session.run(update, feed_dict)
    return session.run(fetches)


def names(variables):
    return [variable.op.name for variable in variables]


def test_where_an_average_starts(session):
    variable, tensor = tf.Variable(10.0), tf.constant(10.0)
    cases = [(Ema(0.9), variable), (Ema(0.9), tensor), (Ema(0.9, zero_debias=True), tensor), (Ema(0.9, 0), tensor)]
    updates = [ema.apply([source]) for ema, source in cases]
    assert_close(step(session, updates, [ema.average(source) for ema, source in cases]), [10.0, 1.0, 10.0, 9.0])
    assert tf.moving_average_variables() == [variable]


@kinds
def test_assign_moving_average_debiases_by_default(session, use_resource):
    with tf.variable_scope("", use_resource=use_resource):
        v, plain = tf.Variable(5.0, name="v"), tf.Variable(5.0, name="plain")
        updates = [train.assign_moving_average(v, 10.0, 0.9), train.assign_moving_average(plain, 10.0, 0.9, False)]
        train.assign_moving_average(v, 10.0, 0.9)
    assert names(tf.global_variables()[2:]) == ["v/biased", "v/local_step", "v/biased_1", "v/local_step_1"]
    assert updates[0].op.name == "AssignMovingAvg"
    assert_close(step(session, [], updates), [10.0, 5.5])


@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16])
def test_an_average_that_cannot_move_warns_at_the_users_line(session, dtype):
    average = tf.Variable(1.0, dtype=dtype, name="slow")
    with pytest.warns(RuntimeWarning, match=f"'slow' cannot move.*{dtype.name}") as caught:
        update = train.assign_moving_average(average, 2.0, 0.9999, zero_debias=False)
    assert caught[0].filename == __file__
    assert step(session, update, average) == 1
    with pytest.warns(RuntimeWarning, match="cannot move"):
        Ema(0.9999).apply([average])
    with warnings.catch_warnings(action="error"):
        Ema(0.9).apply([average])
        Ema(0.9999).apply([tf.Variable(1.0)])


def test_weighted_moving_average(session):
    value, weight = tf.placeholder(tf.float32, [2]), tf.placeholder(tf.float32, [])
    average = train.weighted_moving_average(value, 0.5, weight, collections=[tf.GraphKeys.LOCAL_VARIABLES], name="x")
    assert names(tf.local_variables()) == ["x/value_x_weight", "x/weight"]
    session.run(tf.local_variables_initializer())
    assert_close(session.run(average, {value: [1.0, 2.0], weight: 2.0}), [1.0, 2.0])
    assert_close(session.run(average, {value: [5.0, 2.0], weight: 3.0}), [4.0, 2.0])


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


def test_variables_to_restore():
    w, mean, other = tf.Variable(1.0, name="w"), tf.Variable(1.0, False, name="m"), tf.Variable(1, False, name="o")
    ema = Ema(0.9, name="E")
    ema.apply([w, mean])
    assert ema.average(other) is None
    assert ema.variables_to_restore() == {"w/E": w, "m/E": mean, "o": other}
    assert ema.variables_to_restore([w]) == {"w/E": w, "m": mean, "m/E": ema.average(mean), "o": other}


@kinds
def test_an_average_lives_with_its_variable(use_resource):
    with tf.device("/job:ps"):
        w = tf.Variable(1.0, name="w", use_resource=use_resource)
    doubled, ema = w * 2, Ema(0.9)
    with tf.device("/job:worker"):
        ema.apply([w, doubled])
    average = ema.average(w)
    assert (average.device, average.op.colocation_groups(), average.op.type) == ("/job:ps", [b"loc:@w"], w.op.type)
    assert ema.average(doubled).device == "/job:worker"


@kinds
def test_updates_wait_for_control_inputs_that_another_input_implies(session, use_resource):
    w, ema = tf.Variable(0.0, use_resource=use_resource), Ema(0.5)
    with tf.control_dependencies([w.assign(8.0)]):
        update = ema.apply([w, tf.constant(1.0)])
    assert step(session, update, ema.average(w)) == 4.0


def test_a_fed_tensor_and_decay_of_another_type(session):
    value, decay = tf.placeholder(tf.float64, [None]), tf.placeholder(tf.float32, [])
    ema = Ema(decay)
    update = ema.apply([value])
    session.run(tf.global_variables_initializer(), {value: [7.0, 7.0]})
    session.run(update, {value: [4.0, 8.0], decay: 0.75})
    assert_close(session.run(ema.average(value)), [1.0, 2.0])


def test_a_decay_of_zero_may_be_an_integer(session):
    value, ema = tf.constant(3.0), Ema(0)
    assert step(session, ema.apply([value]), ema.average(value)) == 3.0


def test_bad_sources_make_no_variable(session):
    w = tf.Variable(1.0)
    for bad in (tf.constant(1), 1.0):
        with pytest.raises(TypeError):
            Ema(0.9).apply([w, bad])
    assert tf.global_variables() == [w]
    assert session.run(Ema(0.9).apply([])) is None


@kinds
def test_add_moving_averages_follows_what_the_step_writes(session, use_resource):
    with tf.variable_scope("model", use_resource=use_resource):
        w, table, frozen, chained = (tf.get_variable(name, initializer=[4.0]) for name in ("w", "t", "f", "c"))
        count = tf.Variable(0)
    loss = w * frozen + tf.gather(table, [0])
    train_op = train.MomentumOptimizer(1.0, 0.9).minimize(loss, count, [w, table])
    train_op = tf.group(train_op, tf.assign_add(tf.assign(chained, [0.0]), [2.0]))
    with tf.variable_scope("elsewhere", reuse=True, custom_getter=lambda *_, **__: pytest.fail("It was used.")):
        new_op, ema = train.add_moving_averages(train_op, 0.5)
        _, second = train.add_moving_averages(train_op, 0.9, [w], count)
    assert ema.average(frozen) is ema.average(count) is None
    assert ema.average_name(w) == "model/w/ExponentialMovingAverage"
    assert second.average_name(w) == "model/w/ExponentialMovingAverage_1"
    assert_close(step(session, new_op, [ema.average(x) for x in (w, table, chained)]), [[2.0], [3.5], [3.0]])


def test_add_moving_averages_refuses_a_step_that_trains_nothing():
    with pytest.raises(ValueError, match="nothing to average"):
        train.add_moving_averages(tf.Variable(1.0) * 2, 0.9)
