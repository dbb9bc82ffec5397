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


def test_weighted_moving_average(session):
    value, weight = tf.placeholder(tf.float32, [2]), tf.placeholder(tf.float32, [])
    average = train.weighted_moving_average(value, 0.5, weight, collections=[tf.GraphKeys.LOCAL_VARIABLES], name="x")
    assert names(tf.local_variables()) == ["x/value_x_weight", "x/weight"]
    session.run(tf.local_variables_initializer())
    assert_close(session.run(average, {value: [1.0, 2.0], weight: 2.0}), [1.0, 2.0])
    assert_close(session.run(average, {value: [5.0, 2.0], weight: 3.0}), [4.0, 2.0])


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


@kinds
def test_averages_inside_branches_and_loops(session, use_resource):
    flag, w = tf.placeholder(tf.bool, []), tf.Variable(0.0, use_resource=use_resource)
    value, in_branch, in_loop = tf.constant(8.0), Ema(0.5), Ema(0.5)

    def body(i):
        with tf.control_dependencies([w.assign_add(4.0)]), tf.control_dependencies([in_loop.apply([w])]):
            return i + 1

    updates = [tf.cond(flag, lambda: in_branch.apply([value]), tf.no_op), tf.while_loop(lambda i: i < 2, body, [0])]
    averages = [in_branch.average(value), in_loop.average(w)]
    assert [step(session, updates, averages, {flag: each}) for each in (True, False)] == [[4, 5], [0, 5]]


@kinds
def test_add_moving_averages_sees_writes_inside_a_branch(session, use_resource):
    w, other = (tf.Variable(4.0, use_resource=use_resource) for _ in range(2))
    train_op = tf.cond(other > 0, lambda: train.GradientDescentOptimizer(1.0).minimize(w * 2), tf.no_op)
    new_op, ema = train.add_moving_averages(train_op, 0.5)
    assert ema.average(other) is None
    assert step(session, new_op, ema.average(w)) == 3
