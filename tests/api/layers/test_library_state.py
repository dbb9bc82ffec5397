"""What Keras's backend and the samplers keep between calls."""

import gc
import weakref

import numpy as np

import minigraph as tf

K = tf.keras.backend


def test_the_backend_keeps_no_graph_alive():
    with tf.Graph().as_default() as graph:
        K.learning_phase()
    dropped = weakref.ref(graph)
    del graph
    gc.collect()
    assert dropped() is None


def test_a_function_sees_the_learning_phase():
    with tf.eager_mode(), K.learning_phase_scope(1):
        assert tf.function(lambda: K.in_train_phase(tf.ones([]), tf.zeros([])))().numpy() == 1


def test_the_backend_runs_a_finalized_graph():
    one = tf.ones([])
    tf.get_default_graph().finalize()
    with tf.Session():
        assert K.get_value(one) == 1


def test_seeding_numpy_repeats_autoregressive_samples():
    def draw():
        np.random.seed(0)
        distributions = tf.contrib.distributions
        steps = distributions.Autoregressive(lambda x: distributions.Normal(0.5 * x, 1.0), tf.zeros([]), 2)
        return tf.Session().run(steps.sample(3))

    np.testing.assert_array_equal(draw(), draw())


def test_the_backend_keeps_a_session_and_a_phase():
    total, x = K.variable(1.0), K.placeholder(ndim=1)
    with tf.Session(passes=tf.passes.reference_pipeline()):
        total.initializer.run()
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
