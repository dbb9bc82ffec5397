"""The complex functions that TensorFlow 1.15 has wrong or imprecise, and complex variables."""

import numpy as np
import pytest

import minigraph as tf

POINTS = np.array([0.3 - 0.8j, -2 + 3j, -1.5 - 0.1j, 1e-9 + 2e-9j])


def session():
    return tf.Session(passes=tf.passes.reference_pipeline())


@pytest.mark.parametrize(
    ("function", "reference"),
    [
        (tf.expm1, np.expm1),
        (tf.asinh, np.arcsinh),
        (tf.acosh, np.arccosh),
        (tf.atanh, np.arctanh),
        (tf.cumprod, np.cumprod),
        (lambda z: tf.math.xlogy(z, z + 1j), lambda z: z * np.log(z + 1j)),
        (lambda z: tf.div_no_nan(z, z + 1j), lambda z: z / (z + 1j)),
        (lambda z: tf.squared_difference(z, 1j), lambda z: abs(z - 1j) ** 2),
        (lambda z: tf.math.xdivy(z, z + 1j), lambda z: z / (z + 1j)),
        (lambda z: tf.math.multiply_no_nan(z, z + 1j), lambda z: z * (z + 1j)),
    ],
)
def test_values_and_gradients(function, reference):
    z = tf.placeholder(tf.complex128, [None])
    y = function(z)
    with session():
        np.testing.assert_allclose(y.eval({z: POINTS}), reference(POINTS), rtol=1e-12)
        assert tf.test.compute_gradient_error(z, [3], y, [3], POINTS[:3], delta=1e-5) < 1e-7


def test_tanh_does_not_overflow():
    assert session().run(tf.tanh(tf.constant([200 + 1j, -200 + 1j], tf.complex64))) == pytest.approx([1, -1])


@pytest.mark.parametrize("use_resource", [False, True])
def test_updates_of_variables(use_resource):
    v, running = tf.Variable([1j, 2], use_resource=use_resource), session()
    running.run(v.initializer)
    assert running.run(v.assign_add([1, 1j])).tolist() == [1 + 1j, 2 + 1j]
    assert running.run(tf.scatter_sub(v, [0, 0], 1j)).tolist() == [1 - 1j, 2 + 1j]
    assert running.run(tf.scatter_nd_add(v, [[1]], [-2 + 0j])).tolist() == [1 - 1j, 1j]
    assert running.run(tf.scatter_mul(v, [1, 1], [1j, 2])) == pytest.approx([1 - 1j, -2])
    assert running.run(tf.scatter_div(v, [1], [2j])) == pytest.approx([1 - 1j, 1j])
    with pytest.raises(ValueError, match="must be equal"):
        v.assign_sub([1j])


def test_a_gradient_through_an_array_is_refused():
    z = tf.placeholder(tf.complex128, [None])
    with pytest.raises(tf.errors.UnimplementedError, match="TensorArray of complex numbers"):
        session().run(tf.gradients(abs(tf.map_fn(tf.square, z)), z), {z: POINTS})


def test_the_adjoint_of_a_sparse_matrix_is_conjugated():
    product = tf.sparse_tensor_dense_matmul(tf.SparseTensor([[0, 1]], [1j], [1, 2]), [[2 + 0j]], adjoint_a=True)
    assert session().run(product).tolist() == [[0], [-2j]]


def test_shapes_that_do_not_broadcast_may_just_be_unequal():
    x, y = tf.constant(POINTS[:2]), tf.constant(POINTS[:3])
    flags = [op(x=x, y=y, incompatible_shape_error=False) for op in (tf.raw_ops.Equal, tf.raw_ops.NotEqual)]
    assert session().run(flags) == [False, True]
