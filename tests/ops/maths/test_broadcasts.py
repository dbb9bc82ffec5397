"""The gradients of broadcasts, however much is known of the shapes and whenever."""

import numpy as np
import pytest

import minigraph as tf
from support import assert_close, run

PAIRS = [((2, 3), (3,)), ((2, 1), (1, 3)), ((), (2,)), ((1, 3), (4, 2, 1)), ((0, 3), (1, 3)), ((1, 1), (1,))]


def summed_to(x, shape):
    x = x.sum(tuple(range(x.ndim - len(shape))))
    return x.sum(tuple(axis for axis, size in enumerate(shape) if size == 1), keepdims=True)


@pytest.mark.parametrize("known", ["sizes", "rank", "nothing", "data"])
def test_gradients(known):
    random = np.random.default_rng(0)
    feeds, fetches, expected = {}, [], []

    def source(value):
        shape = {"sizes": value.shape, "nothing": None}.get(known, [None] * value.ndim)
        fed = tf.placeholder(tf.float64, shape)
        feeds[fed] = value
        if known != "data" or not value.ndim:
            return fed
        extents = tf.placeholder(tf.int32, [value.ndim])
        feeds[extents] = value.shape
        return tf.reshape(fed, extents)

    for shapes in PAIRS:
        a, b = (np.asarray(random.normal(size=shape)) for shape in shapes)
        x, y = source(a), source(b)
        fetches += tf.gradients(x * y, [x, y])
        expected += [summed_to(b + 0 * a, a.shape), summed_to(a + 0 * b, b.shape)]
    for actual, wanted in zip(run(fetches, feeds), expected):
        assert_close(actual, wanted)


def test_static_shapes_spare_the_general_ops():
    x, bias = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.float32, [1, 3])
    (gradient,) = tf.gradients(2 * x * tf.ones([3]) + tf.ones([3]) * bias[0], bias)
    assert gradient.shape == [1, 3]
    assert "BroadcastGradientArgs" not in {op.type for op in tf.get_default_graph().get_operations()}


def test_axes_can_be_fetched():
    fed = tf.placeholder(tf.int32, [3])
    found = run([tf.raw_ops.BroadcastGradientArgs(s0=s0, s1=[3, 1]) for s0 in ([2, 1, 5], fed)], {fed: [2, 1, 5]})
    assert [[axes.tolist() for axes in pair] for pair in found] == [[[1], [0, 2]]] * 2


def test_gradients_do_not_specialise_on_the_batch_size(monkeypatch):
    programs, lower = [], tf.passes.Lower.__call__

    def record(*arguments):
        programs.append(lower(*arguments))
        return programs[-1]

    monkeypatch.setattr(tf.passes.Lower, "__call__", record)
    x, w = tf.placeholder(tf.float32, [None, 3]), tf.constant([1.0, 2, 3])
    scaled = x * tf.reduce_mean(x * w, 1, keepdims=True) - tf.reduce_mean(x, 0) + tf.reduce_prod(x, 0)
    loss = tf.reduce_mean(tf.reduce_logsumexp(scaled, 1) + tf.reduce_max(x, 1)) + tf.reduce_sum(tf.cumsum(x))
    gradients = tf.gradients(loss, [x, w])
    with tf.Session() as session:
        for batch in (4, 5, 9, 1, 2):
            session.run(gradients, {x: np.ones((batch, 3))})
    _, general = programs
    assert not general.guards
    assert "define_size" not in {node.primitive.name for node in general.body.walk()}
