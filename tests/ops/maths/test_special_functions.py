"""The gamma, beta, zeta and Bessel functions, against SciPy."""

import numpy as np
from scipy import special

import minigraph as tf
from support import assert_close, check_gradients, run, run_fed

INF, NAN = np.inf, np.nan


def test_gamma_family():
    x = np.array([-30.3, -2.5, -0.01, 1e-4, 0.5, 1.4616, 7, 1e3, 1e12])
    orders = np.array([[0.0], [1], [2], [5]])
    found = run_fed(lambda x, a: [tf.digamma(x), tf.polygamma(a, x), tf.zeta(a + 1.5, abs(x))], x, orders)
    for actual, expected in zip(
        found, [special.digamma(x), special.polygamma(orders, x), special.zeta(orders + 1.5, abs(x))]
    ):
        np.testing.assert_allclose(actual, expected, 1e-10, 1e-12)
    assert_close(run(tf.zeta([1.0, 0.5, 2, 2, 2.5], [1.0, 1, 0, -1.5, -1.5])), [INF, NAN, INF, 9.379247, NAN])


def test_incomplete_gamma():
    a, x = np.array([[0.01], [0.5], [1], [3], [20.5], [500], [-1]]), np.array([0, 1e-3, 0.9, 4, 21, 480, INF, -1, NAN])
    found = run_fed(lambda a, x: [tf.igamma(a, x), tf.igammac(a, x)], a, x, static=False)
    np.testing.assert_allclose(found, [special.gammainc(a, x), special.gammaincc(a, x)], 1e-10)
    check_gradients(lambda a, x: [tf.igamma(a, x), 2 * tf.igammac(a, x)], a[1:5], x[2:5])


def test_incomplete_beta():
    a, x = np.array([0.1, 1, 2, 7.5, 300, -1]), np.array([0, 1e-4, 0.3, 0.5, 0.97, 1, 1.5])
    arguments = a[:, None, None], a[:, None], x
    np.testing.assert_allclose(run_fed(tf.betainc, *arguments), special.betainc(*arguments), 1e-10, 1e-300)
    check_gradients(lambda x: tf.betainc(a[:4, None], np.float64(2.5), x), x[2:5], order=2)


def test_bessel():
    x = np.array([-300, -25, -3, 0, 1e-9, 0.7, 12, 24.99, 25.01, 600])
    names = ["i0", "i1", "i0e", "i1e"]

    def every(x):
        return [getattr(tf.math, f"bessel_{name}")(x) for name in names]

    np.testing.assert_allclose(run_fed(every, x), [getattr(special, name)(x) for name in names], 1e-13)
    check_gradients(every, [-2.0, 0.3, 1.5], order=2)
    zero = tf.constant(0.0)
    assert run(tf.gradients(tf.math.bessel_i1e(zero), zero)) == [0.5]


def test_lgamma_keeps_its_relative_accuracy_near_its_zeros():
    step, gamma = 2.0**-40, np.euler_gamma
    found = run_fed(tf.lgamma, np.float64([1 + step, 2 + step]))
    assert_close(found / step, [-gamma, 1 - gamma])
