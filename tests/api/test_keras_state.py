"""The session, learning phase and counters that Keras's backend keeps."""

import minigraph as tf


def test_the_backend_keeps_a_session_and_a_phase():
    K = tf.keras.backend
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
