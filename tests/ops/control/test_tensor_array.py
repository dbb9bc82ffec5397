"""`TensorArray`."""

import numpy as np
import pytest

import minigraph as tf
from support import run, run_fed


def lists(values):
    return [np.asarray(value).tolist() for value in values]


@pytest.mark.parametrize("static", [True, False])
def test_items_of_one_shape(static):
    def build(x, indices):
        array = tf.TensorArray(tf.int32, 4).scatter(indices, x).write(indices[1] + 1, x[0] * 10)
        parts = tf.TensorArray(tf.int32, 2).split(tf.reshape(x, [-1]), [2, 2])
        rows = tf.TensorArray(tf.int32, 3).unstack(x).identity()
        return (
            array.stack(),
            array.gather([0, 0]),
            array.concat(),
            array.read(3),
            array.size(),
            parts.read(1),
            rows.stack(),
        )

    assert lists(run_fed(build, np.int32([[1, 2], [3, 4]]), np.int32([3, 0]), static=static)) == [
        [[3, 4], [10, 20], [0, 0], [1, 2]],
        [[3, 4], [3, 4]],
        [3, 4, 10, 20, 0, 0, 1, 2],
        [1, 2],
        4,
        [3, 4],
        [[1, 2], [3, 4], [0, 0]],
    ]


def test_ragged_items():
    def build(x, lengths):
        def body(i, array):
            return i + 1, array.write(3 - i, x[:i])

        array = tf.while_loop(lambda i, _: i < 4, body, (0, tf.TensorArray(tf.int32, 4, infer_shape=False)))[1]
        parts = tf.TensorArray(tf.int32, 0, dynamic_size=True, infer_shape=False).split(x, lengths).write(3, [9])
        mixed = tf.TensorArray(tf.int32, 3, infer_shape=False).write(1, x).scatter([2, 0], [[7], [8]])
        return array.concat(), array.read(1), parts.read(2), parts.concat(), parts.gather([3, 0]), mixed.concat()

    assert lists(run_fed(build, np.int32([1, 2, 3]), np.int32([1, 0, 2]))) == [
        [1, 2, 3, 1, 2, 1],
        [1, 2],
        [2, 3],
        [1, 2, 3, 9],
        [[9], [1]],
        [8, 1, 2, 3, 7],
    ]


@pytest.mark.parametrize(("count", "expected"), [(0, []), (5, [0, 20, 40])])
def test_growing_under_a_condition(count, expected):
    def build(n):
        def body(i, array):
            return i + 1, tf.cond(tf.equal(i % 2, 0), lambda: array.write(array.size(), i * 10), lambda: array)

        return tf.while_loop(lambda i, _: i < n, body, (0, tf.TensorArray(tf.int32, 0, dynamic_size=True)))[1].stack()

    assert run_fed(build, np.int32(count)).tolist() == expected


def test_a_loop_reads_what_it_wrote():
    def body(i, array):
        return i + 1, array.write(i, tf.cond(i < 2, lambda: 1, lambda: array.read(i - 1) + array.read(i - 2)))

    _, array = tf.while_loop(lambda i, _: i < 6, body, (0, tf.TensorArray(tf.int32, 6, clear_after_read=False)))
    assert run(array.stack()).tolist() == [1, 1, 2, 3, 5, 8]


def test_arrays_made_in_branches():
    def build(flag):
        def made(*texts):
            return lambda: tf.TensorArray(tf.string, len(texts)).unstack(list(texts))

        return tf.cond(flag, made("a"), made("b", "c")).stack()

    assert run_fed(build, False).tolist() == [b"b", b"c"]


def test_writes_to_a_gradient_array_add_up():
    array = tf.TensorArray(tf.float32, 2).unstack([1.0, 2.0])
    assert run(array.grad("source").write(1, 3.0).write(1, 4.0).stack()).tolist() == [0, 7]


def test_items_of_different_ranks():
    def build(x, y, index):
        array = tf.TensorArray(tf.float32, 2, infer_shape=False).write(0, x).write(index, y)
        reads = [array.read(0) * 2, array.read(index) * 3]
        return reads + tf.gradients(reads, [x, y])

    assert lists(run_fed(build, np.float32(1), np.float32([1, 2]), np.int32(1))) == [2, [3, 6], 2, [3, 3]]
    with pytest.raises(tf.errors.InvalidArgumentError, match="inconsistent shapes"):
        run(tf.TensorArray(tf.int32, 2, infer_shape=False).write(0, 1).write(1, [1]).stack())


def test_a_gradient_checks_the_index_of_a_read_that_does_not_run():
    def build(x, index):
        return tf.gradients(tf.TensorArray(tf.float32, 2).unstack(x).read(index), x, tf.constant(1.0))

    with pytest.raises(tf.errors.InvalidArgumentError, match="Index 5 is beyond"):
        run_fed(build, np.float32([1, 2]), np.int32(5))


def test_static_shapes():
    array = tf.TensorArray(tf.float32, 2, element_shape=[None, 3])
    assert array.stack().shape.as_list() == [None, None, 3]
    assert array.concat().shape.as_list() == [None, 3]
    assert array.write(0, tf.ones([2, 3])).read(1).shape.as_list() == [2, 3]
    with pytest.raises(ValueError, match="Inconsistent shapes"):
        array.write(1, tf.ones([1, 3]))


@pytest.mark.parametrize(
    ("message", "build"),
    [
        ("read from index 2 but array size is: 2", lambda a, i: a.write(0, 1.0).read(i)),
        ("read from index -2", lambda a, i: a.write(0, 1.0).read(-i)),
        ("Could not read from TensorArray index 1", lambda a, i: a.read(1)),
        ("write to index 2 but array is not resizeable", lambda a, i: a.write(i, 1.0).flow),
        ("index 1 because it has already been written", lambda a, i: a.write(1, 1.0).write(i - 1, 1.0).flow),
        ("index 1 because it has already been written", lambda a, i: a.scatter([1, i - 1], [1.0, 2.0]).flow),
        ("dtype", lambda a, i: a.write(0, i).flow),
        ("inferred element shape", lambda a, i: a.write(0, tf.ones([i])).write(1, tf.ones([i + 1])).flow),
        ("Max scatter index", lambda a, i: a.unstack(tf.ones([i + 1])).flow),
        (r"2 is not in \[0, 2\)", lambda a, i: a.unstack([1.0, 2.0]).gather([i])),
        ("sum of lengths", lambda a, i: a.split([1.0, 2.0], [i, i]).flow),
        ("inconsistent shapes", lambda a, i: a.split([1.0, 2.0], [i, 0]).stack()),
        ("scalar shape", lambda a, i: a.unstack([1.0, 2.0]).concat()),
    ],
)
def test_faults(message, build):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        run_fed(lambda i: build(tf.TensorArray(tf.float32, 2), i), np.int32(2))


def test_a_fault_in_a_loop_is_not_hidden_by_the_array_that_it_leaves_empty():
    x, y, n = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.float32, [None]), tf.placeholder(tf.int32, [])
    start = 0, tf.TensorArray(tf.float32, 0, dynamic_size=True)
    _, array = tf.while_loop(lambda i, _: i < n, lambda i, array: (i + 1, array.write(i, x + y)), start)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"Incompatible shapes: \[2\] vs. \[3\]"):
        tf.Session().run(array.stack(), {x: np.ones(2), y: np.ones(3), n: 2})
