"""`ScipyOptimizerInterface`."""

import numpy as np
import pytest

import minigraph as tf


@pytest.mark.parametrize("use_resource", [False, True])
def test_scipy_fits_a_line_within_bounds(use_resource):
    w, b, unused = (tf.Variable(start, use_resource=use_resource) for start in ([[0.0], [0.0]], 0.0, [7.0]))
    x, points = tf.placeholder(tf.float32, [None, 2]), np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
    loss = tf.reduce_sum(tf.square(x @ w + b - (x @ [[2.0], [-3.0]] + 5)))
    optimizer = tf.contrib.opt.ScipyOptimizerInterface(loss, var_to_bounds={w: (-1, [[9], [9]])})
    losses, steps = [], []
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        optimizer.minimize(None, {x: points}, [loss], steps.append, losses.append)
        found = np.concatenate([np.ravel(each) for each in session.run([w, b, unused])])
    np.testing.assert_allclose(found, [2, -1, 5, 7], atol=1e-3)
    np.testing.assert_allclose([losses[0], losses[-1]], [126, 8], atol=1e-3)
    np.testing.assert_allclose(steps[-1], found, atol=1e-6)


def test_scipy_keeps_constraints():
    v = tf.Variable([7.0, 7.0], dtype=tf.float64)
    make = tf.contrib.opt.ScipyOptimizerInterface
    optimizer = make(tf.reduce_sum(v**2), equalities=[v[0] + v[1] - 3], inequalities=[v[0] - 2], method="SLSQP")
    refused = make(tf.reduce_sum(v), bounds=[(0, 1)] * 2)
    with tf.Session(passes=tf.passes.reference_pipeline()) as session:
        session.run(v.initializer)
        optimizer.minimize(session)
        np.testing.assert_allclose(session.run(v), [2, 1], atol=1e-6)
        with pytest.raises(ValueError, match="Use var_to_bounds"):
            refused.minimize(session)
