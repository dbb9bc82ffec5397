import numpy as np
import pytest

import minigraph as tf
from support import assert_close, run, run_fed


def test_losses_are_collected():
    assert run(tf.losses.get_regularization_loss()) == 0
    first = tf.losses.mean_squared_error([1.0, 2.0], [1.0, 4.0])
    with tf.name_scope("tower"):
        second = tf.losses.absolute_difference([1.0], [4.0], weights=2.0)
    tf.losses.hinge_loss([1.0], [0.0], loss_collection=None)
    tf.add_to_collection(tf.GraphKeys.REGULARIZATION_LOSSES, tf.constant(0.5))
    assert (first.name, second.name) == ("mean_squared_error/value:0", "tower/absolute_difference/value:0")
    assert tf.losses.get_losses() == [first, second]
    totals = [tf.losses.get_total_loss(), tf.losses.get_total_loss(False), tf.losses.get_total_loss(scope="tower")]
    assert run(totals) == [8.5, 8, 6]


def test_an_empty_batch_has_no_loss():
    assert run_fed(tf.losses.mean_squared_error, np.zeros((0, 2)), np.zeros((0, 2)), static=False) == 0


@pytest.mark.parametrize("function", [tf.losses.mean_squared_error, tf.metrics.mean_squared_error])
@pytest.mark.parametrize("shape", [(2, 2), (2, 3, 2), (1, 1, 1, 1)])
def test_weights_that_do_not_fit_are_refused(function, shape):
    x = np.ones((2, 3), "f")
    with pytest.raises(ValueError, match="weights can not be broadcast to values"):
        function(x, x, np.ones(shape))
    weights = tf.placeholder(tf.float32)
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=r"weights can not be broadcast|Incompatible shapes|reshape"
    ):
        run(function(x, x, weights), {weights: np.ones(shape)})


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: tf.losses.log_loss(None, [1.0]), "labels must not be None"),
        (lambda: tf.losses.log_loss([1.0, 0.0], [[1.0, 0.0]]), "incompatible"),
        (lambda: tf.losses.log_loss([1.0], [1.0], reduction="x"), "Invalid Reduction Key x"),
        (lambda: tf.losses.cosine_distance([1.0], [1.0]), "axis"),
        (lambda: tf.metrics.auc([1], [0.5], curve="x"), "ROC or PR"),
        (lambda: tf.metrics.auc([1], [0.5], summation_method="x"), "summation_method"),
        (lambda: tf.metrics.sensitivity_at_specificity([1], [0.5], 2), "range"),
        (lambda: tf.metrics.average_precision_at_k([1], [[0.5]], 0), "Invalid k"),
    ],
)
def test_bad_arguments(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_a_refused_batch_changes_no_metric():
    scores = tf.placeholder(tf.float32, [2])
    value, update = tf.metrics.auc([0, 1], scores, metrics_collections=["values"], updates_collections=["updates"])
    assert (tf.get_collection("values"), tf.get_collection("updates")) == ([value], [update])
    assert (value.name, update.name, tf.global_variables()) == ("auc/value:0", "auc/update_op:0", [])
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        session.run(update, {scores: [0.2, 0.9]})
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"predictions must be in \[0, 1\]"):
            session.run(update, {scores: [1.5, 0.1]})
        assert_close(session.run(value), 1.0)


def test_metrics_of_resource_variables():
    with tf.variable_scope("scope", use_resource=True):
        updates = [tf.metrics.precision([1, 0], [1, 1])[1], tf.metrics.mean_per_class_accuracy([1, 0], [1, 1], 2)[1]]
    precision, accuracies = run(updates)
    assert (precision, list(accuracies)) == (0.5, [0, 1])
