"""SciPy's optimizers, Jacobians, edits of graphs, settings, and the state that Keras's backend keeps."""

import numpy as np
import pytest

import minigraph as tf
from minigraph.ops.control import vectorizing
from minigraph.runtime.config import process_settings


def reference_session():
    session = tf.Session(passes=tf.passes.reference_pipeline())
    session.run(tf.global_variables_initializer())
    return session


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
    with reference_session() as session:
        optimizer.minimize(session)
        np.testing.assert_allclose(session.run(v), [2, 1], atol=1e-6)
        with pytest.raises(ValueError, match="Use var_to_bounds"):
            refused.minimize(session)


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


def test_a_gradient_passes_through():
    x = tf.constant([0.4, 1.6])
    y = tf.grad_pass_through(tf.round)(x)
    np.testing.assert_array_equal(reference_session().run([y, *tf.gradients(y * y, x)]), [[0, 2], [0, 4]])


def test_ops_can_be_made_to_depend_on_later_ones():
    count = tf.Variable(0.0)
    total = tf.constant(1.0) + 2.0
    looped = tf.while_loop(lambda x: x < 50, lambda x: x * total, [total])
    total.op._update_input(0, tf.placeholder_with_default(3.0, []))
    total.op._add_control_input(count.assign_add(1.0).op)
    with pytest.raises(ValueError, match="cycle"):
        total.op._add_control_input(looped.op)
    with pytest.raises(ValueError, match="cannot stand for"):
        total.op._update_input(1, tf.constant(1))
    with tf.Session() as session:
        session.run(count.initializer)
        assert session.run([looped, count]) == [125, 1]


def test_settings_reach_sessions_without_a_config(monkeypatch):
    monkeypatch.setattr(process_settings, "allow_soft_placement", False)
    x = tf.identity(1)
    x.op._set_device("/gpu:0")
    with pytest.raises(tf.errors.InvalidArgumentError):
        reference_session().run(x)
    tf.config.set_soft_device_placement(True)
    assert reference_session().run(x) == 1


def test_the_backend_keeps_a_session_and_a_phase():
    K = tf.keras.backend
    total, x = K.variable(1.0), K.placeholder(ndim=1)
    with reference_session():
        step = K.function([x, K.learning_phase()], [K.in_train_phase(x * 2, x)], [(total, total + K.sum(x))])
        assert [step([[3], phase])[0].tolist() for phase in (1, 0)] == [[6], [3]]
        late = K.variable(2.0)
        assert K.batch_get_value([total, late]) == [7, 2]
        K.set_value(total, 0)
        assert K.eval(total) == 0
    with K.learning_phase_scope(1):
        assert K.in_train_phase("train", "test") == "train"
    assert [K.get_uid("a"), K.get_uid("a")] == [1, 2]
    K.clear_session()
    assert (K.get_uid("a"), K.eval(K.variable(3.0))) == (1, 3)
