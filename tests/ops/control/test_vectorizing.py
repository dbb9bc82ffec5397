"""`vectorized_map` and Jacobians."""

import numpy as np

import minigraph as tf
from minigraph.ops.control import vectorizing


def test_jacobians_and_mapped_layers():
    x, w = tf.placeholder(tf.float32, [None, 2]), np.float32([[1, 2, 3], [4, 5, 6]])
    whole, nothing = vectorizing.jacobian(x @ w, [x, tf.constant(1.0)])
    by_row = vectorizing.batch_jacobian(x @ w, x)
    mapped = tf.vectorized_map(lambda row: tf.layers.dense(row[None], 1, kernel_initializer="ones")[0, 0], x)
    assert (nothing, by_row.shape.as_list(), len(tf.global_variables())) == (None, [None, 3, 2], 2)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        found = session.run([whole, by_row, mapped], {x: [[1, 2], [3, 4]]})
    np.testing.assert_array_equal(found[0], np.einsum("ab,ij->ajbi", np.eye(2), w))
    np.testing.assert_array_equal(found[1], [w.T, w.T])
    np.testing.assert_array_equal(found[2], [3, 7])
    with tf.eager_mode():
        assert tf.vectorized_map(tf.argmax, w).numpy().tolist() == [2, 2]
