"""Segment reductions and bincount."""

import numpy as np
import pytest

import minigraph as tf
from support import assert_close, check_gradients, run, run_fed

DATA = np.random.default_rng(0).normal(size=(5, 2))
SORTED, UNSORTED = np.array([0, 0, 2, 2, 3]), np.array([3, 0, -1, 3, 0])
LARGEST = np.finfo(float).max


def by_segment(reduce, ids, count, empty):
    return [reduce(DATA[ids == i], axis=0) if i in ids else [empty] * 2 for i in range(count)]


@pytest.mark.parametrize(("name", "empty"), [("sum", 0), ("mean", 0), ("prod", 1), ("max", 0), ("min", 0)])
def test_sorted(name, empty):
    function = getattr(tf, f"segment_{name}")
    assert_close(run_fed(function, DATA, SORTED, static=False), by_segment(getattr(np, name), SORTED, 4, empty))
    check_gradients(lambda x: function(x, SORTED), DATA, order=2)


@pytest.mark.parametrize(
    ("name", "empty"), [("sum", 0), ("mean", 0), ("sqrt_n", 0), ("prod", 1), ("max", -LARGEST), ("min", LARGEST)]
)
def test_unsorted(name, empty):
    function = getattr(tf, f"unsorted_segment_{name}")
    reference = getattr(np, name, lambda rows, axis: rows.sum(axis) / np.sqrt(len(rows)))
    assert_close(run_fed(function, DATA, UNSORTED, 5, static=False), by_segment(reference, UNSORTED, 5, empty))
    check_gradients(lambda x: [function(x, [1, 0, -1, 1, 0], 2), function(x, [[0, 1]] * 5, 2)], DATA, order=2)


def test_empty():
    rows, ids = np.zeros((0, 2)), np.zeros(0, int)
    found = run_fed(
        lambda rows, ids, none: [
            tf.segment_mean(rows, ids),
            tf.unsorted_segment_sum(rows, ids, 2),
            tf.unsorted_segment_sum([1.0], [-1], none),
        ],
        rows,
        ids,
        0,
        static=False,
    )
    assert [each.tolist() for each in found] == [[], [[0, 0]] * 2, []]


def test_gradients_at_ties_and_zeros():
    x, ids = tf.constant([0.0, 2, 0, 0, 5]), [0, 0, 1, 1, -1]
    found = run([tf.gradients(f(x, ids, 2), x)[0] for f in (tf.unsorted_segment_prod, tf.unsorted_segment_max)])
    assert_close(found, [[2, 0, 0, 0, 0], [0, 1, 0.5, 0.5, 0]])


@pytest.mark.parametrize(
    ("function", "ids", "message"),
    [
        (tf.segment_sum, [1, 0], "not increasing"),
        (tf.segment_sum, [-1, 0], "must be >= 0"),
        (tf.segment_sum, [0], "same size as dimension 0"),
        (lambda x, ids: tf.unsorted_segment_sum(x, ids, 3), [1, 3], r"segment_ids\[1\] = 3 is out of range \[0, 3\)"),
        (lambda x, ids: tf.unsorted_segment_sum(x, ids, 3), [1], "does not start with"),
        (lambda x, ids: tf.bincount(tf.to_int32(ids)), [1, -1], "must be non-negative"),
    ],
)
def test_bad_ids(function, ids, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        run_fed(function, [1.0, 2.0], ids, static=False)


def test_sparse():
    picked = ([1.0, 2, 4], [2, 0, 1], [0, 0, 2])
    found = run(
        [tf.sparse_segment_sum(*picked), tf.sparse_segment_mean(*picked), tf.sparse_segment_sqrt_n(*picked, None, 3)]
    )
    assert_close(found, [[5, 0, 2], [2.5, 0, 2], [5 / np.sqrt(2), 0, 2]])


def test_bincount():
    found = run_fed(
        lambda x: [
            tf.bincount(x),
            tf.bincount(x, minlength=6, dtype=tf.float32),
            tf.bincount(x, maxlength=2),
            tf.bincount(x, [0.5, 2, 1]),
            tf.bincount(x[:0]),
        ],
        np.int32([1, 3, 1]),
    )
    assert [each.tolist() for each in found] == [[0, 2, 0, 1], [0, 2, 0, 1, 0, 0], [0, 2], [0, 1.5, 0, 2], []]


def test_static_shapes():
    data, ids = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.int32, [None])
    made = [tf.segment_sum(data, ids), tf.unsorted_segment_mean(data, ids, 4), tf.bincount(tf.placeholder(tf.int32))]
    assert [tensor.shape.as_list() for tensor in made] == [[None, 3], [4, 3], [None]]
