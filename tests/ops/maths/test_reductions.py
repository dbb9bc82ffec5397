"""Reductions, scans, ranges, norms and clipping."""

import numpy as np
import pytest
from scipy import special

import minigraph as tf
from support import assert_close, check_gradients, run, run_fed

X = np.random.default_rng(0).normal(size=(2, 3, 4))
AXES = [None, 0, -1, (0, 2), ()]
REDUCTIONS = {
    **{f"reduce_{name}": getattr(np, name) for name in ("sum", "mean", "prod", "max", "min", "std")},
    "reduce_variance": np.var,
    "reduce_logsumexp": special.logsumexp,
    "reduce_euclidean_norm": lambda x, **where: np.sqrt(np.sum(x * x, **where)),
}


@pytest.mark.parametrize("static", [True, False])
def test_values(static):
    cases = [(name, axis, keep) for name in REDUCTIONS for axis in AXES[:-1] for keep in (False, True)]
    found = run_fed(lambda x: [getattr(tf.math, name)(x, *where) for name, *where in cases], X, static=static)
    for actual, (name, axis, keep) in zip(found, cases):
        assert_close(actual, REDUCTIONS[name](X, axis=axis, keepdims=keep))


@pytest.mark.parametrize("name", REDUCTIONS)
def test_gradients(name):
    reduce = getattr(tf.math, name)
    axes = AXES[:-1] if name == "reduce_std" else AXES
    check_gradients(lambda x: [reduce(x, axis, keepdims=axis == 0) for axis in axes], X, static=False)
    check_gradients(lambda x: reduce(x, [2, 0]), X, order=2)


@pytest.mark.parametrize("name", ["reduce_sum", "reduce_mean", "reduce_prod", "reduce_max"])
def test_gradients_with_unknown_rank_and_axes(name):
    x, axes, fixed = tf.placeholder(tf.float64), tf.placeholder(tf.int64), tf.constant(X)
    reduce = getattr(tf, name)
    general, plain = (tf.gradients(tf.sin(reduce(*pair)), pair[0])[0] for pair in ((x, axes), (fixed, [0, 2])))
    assert_close(*run([general, plain], {x: X, axes: [-1, 0, 2]}))


def test_gradients_at_ties_and_zeros():
    x = tf.constant([[3.0, 3, 1], [0, 2, 5], [0, 0, 1]])
    peak, product = run([tf.gradients(reduce(x, 1), x)[0] for reduce in (tf.reduce_max, tf.reduce_prod)])
    assert_close(peak, [[0.5, 0.5, 0], [0, 0, 1], [0, 0, 1]])
    assert_close(product, [[3, 3, 9], [10, 0, 0], [0, 0, 0]])


def test_a_mean_outlasts_its_type():
    x = tf.ones([100000], tf.float16)
    mean = tf.reduce_mean(x)
    value, gradient, whole = run([mean, tf.gradients(mean, x)[0][0], tf.reduce_mean(np.int8([-100, -101]))])
    assert (value, gradient, whole) == (1, np.float16(1e-5), -100)


def test_empty():
    names = ["sum", "mean", "prod", "max", "min", "logsumexp"]
    found = run_fed(lambda x: [getattr(tf, f"reduce_{name}")(x) for name in names], np.zeros((0, 2)), static=False)
    assert_close(found, [0, np.nan, 1, -np.inf, np.inf, -np.inf])
    assert run([tf.reduce_all(tf.zeros([0], tf.bool)), tf.reduce_mean(tf.zeros([0], tf.int32))]) == [True, 0]
    with pytest.raises(tf.errors.InvalidArgumentError, match="Reduction axis 0 is empty"):
        run(tf.argmax(tf.zeros([0])))


def test_flags_counts_and_positions():
    x = np.array([[1, 3, 3], [0, 0, -2]], np.int32)
    found = run_fed(
        lambda x: [
            *(tf.reduce_all(x > 0, 1), tf.reduce_any(x < 0, reduction_indices=0, keep_dims=True)),
            *(tf.count_nonzero(x, 1), tf.argmax(x, -1), tf.argmin(x), tf.argmax(x, dimension=1, output_type=tf.int32)),
            *(tf.is_non_decreasing(x[0]), tf.is_strictly_increasing(x[0])),
        ],
        x,
    )
    expected = [[True, False], [[False, False, True]], [3, 1], [1, 0], [1, 1, 1], [1, 0], True, False]
    assert [each.tolist() for each in found] == expected
    assert (found[3].dtype, found[5].dtype) == (np.int64, np.int32)


def test_static_shapes():
    x, unranked, axis = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.float32), tf.placeholder(tf.int32, [])
    cases = [
        (tf.reduce_sum(x, -1), [None]),
        (tf.reduce_sum(x, 0, True), [1, 3]),
        (tf.reduce_sum(x, axis, True), [None, None]),
        (tf.reduce_logsumexp(x, 0), [3]),
        (tf.reduce_mean(unranked), []),
        (tf.argmax(x, axis), [None]),
        (tf.range(2, 9, 3), [3]),
        (tf.range(0, 1, 0.25), [4]),
        (tf.range(axis), [None]),
        (tf.linspace(0.0, 1.0, 5), [5]),
        (tf.gradients(tf.reduce_mean(x, 0), x)[0], [None, 3]),
    ]
    assert [tensor.shape.as_list() for tensor, _ in cases] == [shape for _, shape in cases]


@pytest.mark.parametrize(
    "build",
    [
        lambda: tf.reduce_sum([1], 1),
        lambda: tf.reduce_sum([[1]], [[0]]),
        lambda: tf.reduce_sum([1], 0, reduction_indices=0),
        lambda: tf.argmax([[1]], [0]),
        lambda: tf.range(0, 5, 0),
        lambda: tf.range(5, 0),
        lambda: tf.range(0.0, 5.0, -1.0),
        lambda: tf.range(np.inf),
        lambda: tf.linspace(0.0, 1.0, 0),
        lambda: tf.norm([1.0], 0),
        lambda: tf.norm([1.0], "fro"),
        lambda: tf.clip_by_value([1.0], [[0.0], [1.0]], 2.0),
    ],
)
def test_errors_while_building(build):
    with pytest.raises(ValueError):
        build()


def test_scans():
    def scans(x):
        return [scan(x, 1, *flags) for scan in (tf.cumsum, tf.cumprod) for flags in np.ndindex(2, 2)]

    sums = [[2, 5, 9], [9, 7, 4], [0, 2, 5], [7, 4, 0]]
    products = [[2, 6, 24], [24, 12, 4], [1, 2, 6], [12, 4, 1]]
    assert np.array(run_fed(scans, [[2, 3, 4]], static=False))[:, 0].tolist() == sums + products
    assert np.shape(run_fed(scans, np.zeros((2, 0)), static=False)) == (8, 2, 0)
    check_gradients(scans, X[0], order=2)


@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_range(dtype):
    cases = [(0, 7, 2), (5, -4, -3), (3, 3, 1), (-4, -1, 1)]
    fed, fixed_step, fixed = run_fed(
        lambda rows: [
            [tf.range(*tf.unstack(row)) for row in tf.unstack(rows)],
            [tf.range(row[0], row[1], case[2]) for row, case in zip(tf.unstack(rows), cases)],
            [tf.range(*case, dtype=dtype) for case in cases],
        ],
        np.array(cases, dtype),
    )
    for found in (fed, fixed_step, fixed):
        assert [each.tolist() for each in found] == [list(range(*case)) for case in cases]
        assert found[0].dtype == dtype
    for bad in [(0, 5, 0), (5, 0, 1), (0, 5, -1)]:
        with pytest.raises(tf.errors.InvalidArgumentError, match="Requires"):
            run_fed(tf.range, *np.array(bad, dtype))


def test_linspace():
    found = run_fed(lambda n: [tf.linspace(0.1, 0.7, n), tf.linspace(3.0, 1.0, n - 6)], 7)
    assert_close(found[0], np.linspace(0.1, 0.7, 7))
    assert (found[0][-1], found[1].tolist()) == (np.float32(0.7), [3])


def test_norms():
    cases = [(order, -1) for order in (1, 2, 3.5, np.inf)] + [(order, (2, 0)) for order in ("fro", 1, np.inf)]
    *found, whole, unit = run_fed(
        lambda x: [*(tf.norm(x, *case) for case in cases), tf.norm(x, keepdims=True), tf.math.l2_normalize(x, 1)], X
    )
    for actual, case in zip(found, cases):
        assert_close(actual, np.linalg.norm(X, *case))
    assert_close(whole, np.linalg.norm(X.ravel()).reshape(1, 1, 1))
    assert_close(unit, X / np.linalg.norm(X, axis=1, keepdims=True))


def test_clipping():
    x, zeros = tf.constant([[3.0, 4], [0, -0.5]]), tf.zeros([2])
    slices = tf.IndexedSlices(tf.constant([[12.0]]), tf.constant([1]), tf.constant([3, 1]))
    (dense, nothing, sparse), total = tf.clip_by_global_norm([x[0], None, slices], 6.5)
    assert nothing is None
    assert sparse.indices is slices.indices
    cases = [
        (total, 13),
        (dense, [1.5, 2]),
        (sparse.values, [[6]]),
        (tf.clip_by_global_norm([x[0]], 6.0)[0][0], [3, 4]),
        (tf.clip_by_global_norm([x[0]], 1.0, use_norm=2.0)[0][0], [1.5, 2]),
        (tf.clip_by_global_norm([[np.inf, 1.0]], 1.0)[0][0], [np.nan, np.nan]),
        (tf.clip_by_value(x, -0.25, [1, 5]), [[1, 4], [0, -0.25]]),
        (tf.clip_by_value(slices, 0, 2).values, [[2]]),
        (tf.clip_by_norm(x, 1, [1]), [[0.6, 0.8], [0, -0.5]]),
        (tf.clip_by_norm(slices, 3).values, [[3]]),
        (tf.gradients(tf.clip_by_norm(zeros, 1), zeros)[0], [1, 1]),
        (tf.clip_by_average_norm(x[0], 0.5), [0.6, 0.8]),
    ]
    for actual, (_, expected) in zip(run([case[0] for case in cases]), cases):
        assert_close(actual, expected)


def test_cumulative_logsumexp():
    x = np.array([[-np.inf, -np.inf, -2000, 1, 3, 2000, 0]])
    scan = tf.math.cumulative_logsumexp
    plain, shifted = run_fed(lambda x: [scan(x, 1), scan(x, -1, True, True)], x, static=False)
    assert_close(plain, np.maximum(np.logaddexp.accumulate(x, 1), tf.float64.min))
    assert_close(shifted, [[2000] * 5 + [0, tf.float64.min]])
    assert run_fed(scan, np.zeros(0), static=False).shape == (0,)
    check_gradients(lambda x: [scan(x, 1), scan(x, 0, True, True)[:-1]], X[0], order=2)
