"""Which collectives a step gets, and that it gives the values of the same step on one device."""

import numpy as np
import pytest
from minigraph.sharding import mesh_split, replicate, split
from minigraph.train.moving_averages import assign_moving_average

import minigraph as tf
from support import assert_close

EVALUATED = tf.passes.default_pipeline().without("emit", "fuse", "pack-operands", "plan-memory")


def weights(*shape):
    return tf.Variable(np.random.default_rng(shape).normal(size=shape) / 3)


def traffic(fetches, feeds=None, devices=2, passes=EVALUATED):
    """The kind and the bytes of each collective."""
    results = []
    for each in (tf.passes.reference_pipeline(), passes):
        with tf.Session(config=tf.ConfigProto(device_count={"CPU": devices}), passes=each) as session:
            session.run(tf.global_variables_initializer())
            results.append([session.run(fetches, feeds), session.run(tf.global_variables())])
            explanation = session.explain(fetches, feeds)
    for expected, found in zip(*map(tf.nest.flatten, results), strict=True):
        if expected is not None:
            assert_close(found, expected)
    return [(each.kind, each.bytes) for each in explanation.collectives]


def test_a_column_then_row_parallel_block_has_one_all_reduce_each_way():
    x, up, bias, down = (
        weights(4, 6),
        split(weights(6, 16), 1, 2),
        split(weights(16), 0, 2),
        split(weights(16, 6), 0, 2),
    )
    y = tf.nn.relu(x @ up + bias) @ down + x
    assert traffic(y) == [("all_reduce", 4 * 6 * 8)]
    train = tf.train.AdamOptimizer().minimize(tf.reduce_sum(y * y))
    assert traffic(train, passes=tf.passes.default_pipeline()) == [("all_reduce", 4 * 6 * 8)] * 2


@pytest.mark.parametrize("devices", [2, 3])
def test_data_parallelism_reduces_each_gradient_once(devices):
    x, first, shared, bias = split(weights(8, 5).value() * 2, 0, devices), weights(5, 7), weights(7, 7), weights(7)
    y = tf.tanh(tf.tanh(x @ first) @ shared + bias) @ shared
    train = tf.train.AdamOptimizer().minimize(tf.reduce_mean(y * y), var_list=[first, shared, bias])
    assert sorted(traffic(train, devices=devices)) == [("all_reduce", 8 * size) for size in (7, 35, 49)]


def test_a_recurrent_weight_is_reduced_after_its_loop():
    x, w = split(weights(8, 4).value() * 2, 0, 2), weights(4, 4)
    y = tf.while_loop(lambda i, h: i < 5, lambda i, h: (i + 1, tf.tanh(h @ w)), (0, x))[1]
    (gradient,) = tf.gradients(tf.reduce_sum(y * y), w)
    assert traffic(gradient) == [("all_reduce", 16 * 8)]
    with tf.Session(config=tf.ConfigProto(device_count={"CPU": 2})) as session:
        session.run(tf.global_variables_initializer())
        assert "all_reduce" in session.explain(gradient).programs["partition"].rpartition("yield")[2]


@pytest.mark.parametrize("zero_debias", [False, True])
def test_a_sharded_average_moves_without_a_collective(zero_debias):
    w = mesh_split(weights(5, 6), np.arange(4).reshape(2, 2), [1, 0])
    train = tf.train.AdamOptimizer().apply_gradients([(w * 3, w)])
    with tf.control_dependencies([train]):
        update = tf.train.ExponentialMovingAverage(0.9).apply([w])
    kept = mesh_split(weights(5, 6), np.arange(4).reshape(2, 2), [1, 0])
    moved = assign_moving_average(kept, w, 0.9, zero_debias)
    assert traffic(tf.group(update, moved), devices=4) == []


def test_sharded_weights_under_data_parallelism_are_gathered_once_and_their_gradients_scattered():
    x, first, second = split(weights(64, 4).value() * 2, 0, 2), split(weights(4, 6), 0, 2), split(weights(6, 2), 0, 2)
    loss = tf.reduce_sum(tf.square(tf.tanh(x @ first) @ second))
    train = tf.train.MomentumOptimizer(0.1, 0.9).minimize(loss, var_list=[first, second])
    assert sorted(kind for kind, _ in traffic(train)) == ["all_gather"] * 2 + ["reduce_scatter"] * 2


def test_a_split_table_never_travels():
    table, rows = split(weights(101, 4), 0, 3), tf.placeholder(tf.int32, [5])
    train = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(tf.square(tf.gather(table, rows))))
    with tf.control_dependencies([train]):
        replaced = tf.scatter_update(table, rows[:3] // 2, tf.ones([3, 4], tf.float64)).op
    assert traffic(replaced, {rows: [100, 0, 34, 34, 67]}, devices=3) == [("all_reduce", 5 * 4 * 8)]


@pytest.mark.parametrize("draw", [tf.random_uniform, tf.random_normal, tf.truncated_normal])
@pytest.mark.parametrize("axis", [0, 1])
def test_random_ops_give_the_unsharded_values(draw, axis):
    kept = split(tf.Variable(tf.zeros([12, 8])), axis, 3)
    assert traffic(kept.assign(draw([12, 8], seed=4)).op, devices=3) == []


def test_a_batch_that_changes_stays_split_through_a_reshape():
    x, w = split(tf.placeholder(tf.float64, [None, 3, 4]), 0, 2), weights(4, 2)
    total = tf.reduce_sum(tf.tanh(tf.reshape(x, [-1, 4]) @ w))
    with tf.Session(config=tf.ConfigProto(device_count={"CPU": 2}), passes=EVALUATED) as session:
        session.run(w.initializer)
        for size in (2, 4, 7, 0, 1, 6):
            value = np.random.default_rng(size).normal(size=(size, 3, 4))
            assert_close(session.run(total, {x: value}), np.tanh(value @ session.run(w)).sum())
        assert [each.kind for each in session.explain(total, {x: value}).collectives] == ["all_reduce"]


def test_a_request_to_replicate_is_honoured_and_an_unspecified_axis_is_free():
    mesh = np.arange(4).reshape(2, 2)
    w = mesh_split(weights(4, 4), mesh, [0, 1])
    assert [kind for kind, _ in traffic(tf.reduce_sum(replicate(w * 2)), devices=4)] == ["all_gather"] * 2
    free = mesh_split(w * 2, mesh, [0, -1], use_sharding_op=True, unspecified_dims=[1])
    assert traffic(tf.reduce_sum(free), devices=4) == [("all_reduce", 8)]


def test_explain_shows_shardings_and_bytes():
    y = tf.matmul(weights(4, 6), split(tf.Variable(np.ones((6, 2)), name="w"), 0, 2), name="y")
    with tf.Session(config=tf.ConfigProto(device_count={"CPU": 2})) as session:
        session.run(tf.global_variables_initializer())
        summary = session.explain(y).summary()
    assert "w: f64[6@m0, 2]" in summary
    assert "all_reduce f64[4, 2] over m0: 64 bytes from y" in summary


def test_a_convolutional_and_recurrent_network_keeps_an_uneven_batch_split():
    tf.set_random_seed(1)
    images = tf.layers.conv2d(split(weights(7, 6, 6, 2).value() * 2, 0, 3), 4, 3)
    pooled = tf.layers.max_pooling2d(tf.nn.dropout(images, rate=0.3), 2, 2)
    outputs, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.GRUCell(5), tf.reshape(pooled, [7, 4, 4]), dtype=tf.float64)
    loss = tf.losses.sparse_softmax_cross_entropy(tf.range(7) % 5, outputs[:, -1])
    gradients = tf.gradients(loss, tf.trainable_variables()[1:])
    assert [kind for kind, _ in traffic(gradients, devices=3)] == ["all_reduce"] * len(gradients)


def test_every_type_can_be_split():
    fetches, numbers = [], np.random.default_rng(0).integers(3, size=(7, 4))
    for dtype in (tf.bool, tf.uint8, tf.int64, tf.float16, tf.bfloat16, tf.complex64):
        x = split(tf.Variable(numbers.astype(dtype.as_numpy_dtype)), 0, 3)
        fetches += [split(x, 1, 3, use_sharding_op=True), tf.gather(x, [6, 0])]
        if dtype is tf.bool:
            fetches += [tf.reduce_all(x, 0), tf.reduce_any(x, 0), tf.where(x)]
        elif not dtype.is_complex:
            fetches += [tf.reduce_sum(x, 0), tf.reduce_prod(x, 0), tf.argmax(x, 0)]
    fetches += [tf.reduce_max(split(tf.Variable([1, np.nan, 2, 5]), 0, 3)), split(tf.Variable([*"abc"]), 0, 3)]
    assert "all_to_all" in dict(traffic(fetches, devices=3))
