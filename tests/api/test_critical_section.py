"""`CriticalSection`."""

import numpy as np
import pytest

import minigraph as tf


def test_a_critical_section_refuses_what_would_let_other_steps_in():
    section, queue = tf.CriticalSection(), tf.FIFOQueue(1, tf.int32)
    with pytest.raises(NotImplementedError, match="Dequeue"):
        section.execute(queue.dequeue)
    with pytest.raises(ValueError, match="in which it runs"):
        section.execute(lambda: section.execute(tf.no_op))


def test_an_eager_section_holds_steps_with_a_loss_scale():
    with tf.eager_mode():
        v = tf.Variable(1.0)
        optimizer = tf.train.experimental.enable_mixed_precision_graph_rewrite(tf.train.GradientDescentOptimizer(0.25))
        for factor in 1, np.inf:
            tf.CriticalSection().execute(lambda: optimizer.minimize(lambda: v * v * factor))  # noqa: B023
        assert [float(each) for each in (v, *tf.contrib.eager.get_optimizer_variables(optimizer))] == [0.5, 2**14, 0]
