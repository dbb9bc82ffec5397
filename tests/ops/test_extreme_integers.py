"""Sizes, bounds and indices near the ends of their type give the right result or an error, compiled as well."""

import numpy as np
import pytest

import minigraph as tf
from support import run_fed

LEAST, MOST = -(2**63), 2**63 - 1
X = np.float32([1, 2, 3, 4])
INVALID, EXHAUSTED = tf.errors.InvalidArgumentError, tf.errors.ResourceExhaustedError


@pytest.mark.parametrize("step", [1, -1, 3, MOST, LEAST])
def test_bounds_of_slices_are_clamped(step):
    x, ends = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.int64, [2])
    part = tf.strided_slice(x, ends[:1], ends[1:], np.int64([step]))
    bounds = [LEAST, -MOST, -(2**62) - 99, 0, 2**62 + 99, MOST]
    with tf.Session() as session:
        for start in bounds:
            for stop in bounds:
                assert session.run(part, {x: X, ends: [start, stop]}).tolist() == X.tolist()[start:stop:step]


def total(x):
    """Needs the memory for `x`, without its being a result."""
    return tf.reduce_sum(tf.cumsum(tf.reshape(x, [-1])))


REFUSED = {
    "index": (lambda x, n: x[n], LEAST, INVALID),
    "slice": (lambda x, n: tf.slice(x, n[:1], n[1:]), [LEAST, 2], INVALID),
    "split": (tf.split, [2**62] * 4 + [4], INVALID),
    "negative size": (lambda x, n: tf.fill(n, x[0]), [LEAST], INVALID),
    "fill": (lambda x, n: total(tf.fill(n, x[0])), [2**32, 2**32], EXHAUSTED),
    "reshape": (lambda x, n: tf.reduce_sum(tf.reshape(x[:0], tf.to_int32(n)), [0, 1]), [2**30, 2**30, 16], EXHAUSTED),
    "pad": (tf.pad, [[MOST, MOST]], EXHAUSTED),
    "pad two axes": (lambda x, n: total(tf.pad(x[None], n)), [[2**32 - 1, 0], [2**32 - 4, 0]], EXHAUSTED),
    "tile": (lambda x, n: total(tf.tile(x, n)), [2**62 + 1], EXHAUSTED),
    "space to batch": (lambda x, n: tf.space_to_batch_nd(x[None], [2], n), [[MOST, MOST]], EXHAUSTED),
    "batch to space": (lambda x, n: tf.batch_to_space_nd(x[:, None], [2], n), [[MOST, MOST]], INVALID),
    "segments": (tf.segment_sum, [0, 0, 0, MOST], EXHAUSTED),
    "range": (lambda x, n: tf.range(n[0], n[1]), [MOST, -MOST], INVALID),
    "array": (
        lambda x, n: tf.TensorArray(tf.float32, 3, infer_shape=False).split(x, n).read(1),
        [MOST, MOST, 6],
        INVALID,
    ),
}


@pytest.mark.parametrize(("function", "numbers", "error"), REFUSED.values(), ids=REFUSED)
def test_numbers_that_would_wrap_around_are_refused(function, numbers, error):
    with pytest.raises(error):
        run_fed(function, X, np.int64(numbers))


@pytest.mark.parametrize(
    "bounds",
    [(2**60, 2**60 + 3, 1), (LEAST, LEAST + 2, 1), (LEAST, MOST, 2**62), (MOST, LEAST, LEAST), (0, 2**50, 2**49)],
)
def test_ranges_of_large_numbers(bounds):
    start, limit, step = np.int64(bounds)
    found = run_fed(
        lambda a, b, c: [tf.range(a, b, c), tf.range(a, b, step), tf.range(start, b, step)], start, limit, step
    )
    assert [each.tolist() for each in found] == [list(range(*bounds))] * 3


def test_rolling_by_large_numbers():
    rolled = run_fed(lambda x, shifts: tf.roll(x, shifts, [0, 0]), X[:3], np.int64([MOST, MOST]))
    assert rolled.tolist() == np.roll(X[:3], 2 * MOST % 3).tolist()


def test_a_dense_shape_that_is_never_laid_out_may_be_huge():
    def reshaped(old, new):
        return tf.sparse.reshape(tf.SparseTensor([[2**30, 1]], [1.0], old), new).indices

    assert run_fed(reshaped, np.int64([2**31, 2**31]), np.int64([1, 2**62])).tolist() == [[0, 2**61 + 1]]


@pytest.mark.parametrize("indices", [[2**32], np.int64([2**32])])
def test_an_index_that_is_no_tensor_keeps_its_high_bits(indices):
    v = tf.Variable(X)
    with tf.Session() as session, pytest.raises(INVALID, match="4294967296 is not in"):
        session.run(v.initializer)
        session.run(tf.scatter_add(v, indices, [1.0]))


def test_a_constant_shape_that_int64_cannot_count():
    with pytest.raises(ValueError, match=r"more than 2\*\*63 - 1 elements"):
        tf.fill([2**32, 2**32], 0.0)


def test_a_window_too_large_for_a_symbolic_size_is_no_lack_of_memory():
    x = tf.placeholder(tf.float32, [1, None, 3, 1])
    pooled = tf.nn.avg_pool(x, 3, 1, "VALID")
    with tf.Session() as session:
        for rows in (3, 4):
            session.run(pooled, {x: np.ones([1, rows, 3, 1])})
        with pytest.raises(INVALID, match="output size would be negative"):
            session.run(pooled, {x: np.ones([1, 1, 3, 1])})
