"""Losses, metrics and small helpers of `contrib`, and the members of `losses` and `metrics` that scoring.py lacks."""

# ruff: noqa: E501


def streamed(b):
    """A metric's update and value after two batches, and the name of its last variable."""

    def results(pair):
        with b.bare_session() as session:
            session.run(b.tf.local_variables_initializer())
            values = [session.run(each, b.feeds) for each in (pair[1], pair[1], pair[0])]
        return [b.tf.constant(each) for each in [*values[1:], b.tf.local_variables()[-1].op.name]]

    return results


def regularized(b):
    def total():
        b.tf.losses.add_loss(b.tf.nn.l2_loss(b.x(3)), "regularization_losses")
        b.tf.losses.add_loss(b.x())
        b.contrib.losses.add_loss(b.x())
        return b.tf.losses.get_regularization_loss(), b.tf.losses.get_total_loss(), b.tf.losses.get_total_loss(False)

    return total


def minimized(b):
    def solution(**options):
        w = b.tf.Variable([2.0, -1.0], dtype="float64")
        loss = b.tf.reduce_sum((w - [0.5, 3.0]) ** 2) + w[0] * w[1]
        with b.session() as session:
            b.contrib.opt.ScipyOptimizerInterface(loss, [w], var_to_bounds={w: (-0.5, 5)}, **options).minimize(session)
            return b.tf.constant(session.run(w))

    return solution


NAMES = {
    "old": lambda b: b.contrib.metrics,
    "losses": lambda b: b.contrib.losses,
    "training": lambda b: b.contrib.training,
    "slim": lambda b: b.slim,
    "streamed": streamed,
    "regularized": regularized,
    "minimized": minimized,
    "flags": lambda b: lambda: b.x(12) > 0,
    "classes": lambda b: lambda: b.fed([0, 2, 2, 1], "int64"),
    "pairs": lambda b: lambda: [(b.x(3), b.tf.Variable([0.0] * 3, name=name)) for name in "ab"],
}

EXPRESSIONS = """
    [streamed(f(flags(), flags(), p(12))) for f in (old.streaming_accuracy, old.streaming_precision, old.streaming_recall)]
    [streamed(f(flags(), flags(), p(12))) for f in (old.streaming_true_positives, old.streaming_true_negatives)]
    [streamed(f(flags(), flags(), p(12))) for f in (old.streaming_false_positives, old.streaming_false_negatives)]
    [streamed(f(x(4), x(4), p(4))) for f in (old.streaming_mean_absolute_error, old.streaming_mean_squared_error, old.streaming_root_mean_squared_error)]
    streamed(old.streaming_mean(x(4), p(4))), streamed(old.streaming_mean_tensor(x(2, 2, unknown=0))), streamed(old.streaming_auc(p(12), flags(), p(12), 9))
    streamed(old.streaming_mean_iou(classes(), fed([0, 1, 2, 2]), 3))
    [streamed(f(x(4, 3), classes(), 2, None, p(4))) for f in (old.streaming_sparse_precision_at_k, old.streaming_sparse_recall_at_k)]
    [streamed(f(classes(), x(4, 3), 2)) for f in (tf.metrics.sparse_precision_at_k, tf.metrics.sparse_average_precision_at_k)]
    tf.losses.compute_weighted_loss(x(3, 2), [[1.0], [0], [2]]), losses.compute_weighted_loss(x(3, 2), tf.constant([1.0, 0, 2]))
    [f(x(3, 2), x(3, 2), 0.5) for f in (losses.absolute_difference, losses.mean_squared_error)]
    regularized()
    minimized()
    [g for f in (training.clip_gradient_norms, slim.learning.clip_gradient_norms) for g, _ in f(pairs(), 0.5)]
    [g for g, _ in training.multiply_gradients(pairs(), {"a": 3.0})], [g for g, _ in slim.learning.multiply_gradients(pairs(), {"b_1": 2.0})]
    slim.embedding_lookup_unique(x(4, 2), fed([[3, 0], [3, 3]])), tf.contrib.framework.remove_squeezable_dimensions(x(3, 1), x(3))
    slim.safe_embedding_lookup_sparse([x(3, 2)], tf.SparseTensor([[0, 0], [0, 1], [2, 0]], tf.constant([2, 1, -1], tf.int64), [3, 2]))
"""
