"""The metrics that only `contrib.metrics` has, over three batches."""

import numpy as np

COMPILED = ("M.streaming_concat(grid", "M.streaming_dynamic_auc(flags, scores, 'PR'")
SLOW = (COMPILED[1], "M.auc_with_confidence_intervals(scores", "M.streaming_dynamic_auc(flags | True")
LOOKED_UP = ("tf.contrib.metrics",)

METRICS = """
M.streaming_true_positives_at_thresholds(scores * 2, flags, [0.1, 0.5, 1.5], weights)
M.streaming_true_negatives_at_thresholds(scores, flags, [0.25, 0.5])
M.streaming_false_positives_at_thresholds(scores, flags, [0.25, 0.5], 2.0)
M.streaming_false_negatives_at_thresholds(scores, flags, [0.25, 0.5])
M.streaming_false_positive_rate(scores > 0.4, flags, weights)
M.streaming_false_negative_rate(scores > 0.4, flags, name="misses")
M.streaming_false_positive_rate_at_thresholds(scores, flags, [0.25, 0.6], weights)
M.streaming_false_negative_rate_at_thresholds(scores, flags, [0.25, 0.6])
M.streaming_precision_at_thresholds(scores, flags, [0.25, 0.6], weights)
M.streaming_recall_at_thresholds(scores, flags, [0.25, 0.6])
M.streaming_sensitivity_at_specificity(scores, flags, 0.6, weights, 9)
M.streaming_specificity_at_sensitivity(scores, flags, 0.6, weights, 9)
M.streaming_curve_points(flags, scores, weights, 4)
M.streaming_curve_points(flags, scores, None, 4, curve="PR")
bad M.streaming_curve_points(flags, scores, curve="other")
M.f1_score(flags, scores, weights, 7)
M.recall_at_precision(flags, scores, 0.6, weights, 9)
M.recall_at_precision(flags, scores, 0.55, None, 9, strict_mode=True)
M.recall_at_precision(flags & False, scores, 0.9, None, 9, strict_mode=True)
bad M.recall_at_precision(flags, scores, 1.5)
M.precision_at_recall(flags, scores, 0.6, weights, 9)
M.precision_recall_at_equal_thresholds(flags, scores, weights, 4)
bad M.precision_recall_at_equal_thresholds(flags, scores + 1)
M.auc_using_histogram(flags, scores, [0.1, 0.9], 5)
M.streaming_dynamic_auc(flags, scores)
M.streaming_dynamic_auc(flags, scores, weights=weights)
M.streaming_dynamic_auc(flags, scores, 'PR', weights=weights + 1)
M.streaming_dynamic_auc(flags | True, scores, 'PR')
bad M.streaming_dynamic_auc(classes, scores)
M.auc_with_confidence_intervals(tf.concat([[0, 1], classes[2:] % 2], 0), scores)
M.auc_with_confidence_intervals(tf.concat([[0, 1], classes[2:] % 2], 0), scores, weights + 1, 0.8, False)
M.auc_with_confidence_intervals(scores > 0.5, scores)
M.streaming_concat(grid[:2])
M.streaming_concat(tf.transpose(grid[:, :2]), -1, 9)
M.streaming_concat(tf.as_string(classes[:2]))
bad M.streaming_concat(grid, 1)
M.count(grid)
M.count(scores, weights)
M.streaming_covariance(scores, grid[:, 0])
M.streaming_covariance(scores[:1], grid[:1, 0])
M.streaming_pearson_correlation(scores, grid[:, 0], weights)
M.cohen_kappa(classes, tf.argmax(grid, 1), 4)
M.cohen_kappa(classes, tf.argmax(grid, 1), 4, weights)
M.streaming_mean_cosine_distance(grid, grid[::-1], 1, weights[:, None])
M.streaming_mean_relative_error(scores, grid[:, 0], weights)
M.streaming_percentage_less(scores, 0.4, weights)
M.streaming_recall_at_k(grid, classes, 2, weights)
M.streaming_sparse_average_precision_at_k(grid, classes, 2, weights)
M.streaming_sparse_average_precision_at_top_k(best, tf.stack([classes, classes - 2], 1), weights)
M.streaming_sparse_precision_at_top_k(best, classes, 1, weights)
M.sparse_recall_at_top_k(classes, best, None, weights)
"""


def streamed(text):
    def case(b):
        tf, random = b.tf, np.random.RandomState(1)
        draws = {
            "scores": ("float32", lambda: random.randint(0, 11, 7) / 10),
            "flags": ("bool", lambda: random.rand(7) < 0.5),
            "weights": ("float32", lambda: random.randint(0, 5, 7) / 2),
            "classes": ("int64", lambda: random.randint(0, 4, 7)),
            "grid": ("float32", lambda: random.randn(7, 4)),
        }
        inputs = {name: b.fed(draw(), dtype) for name, (dtype, draw) in draws.items()}
        names = dict(inputs, tf=tf, M=b.contrib.metrics, best=tf.nn.top_k(inputs["grid"], 2)[1])
        value, update = eval(text[4:] if text.startswith("bad") else text, names)
        update = tf.group(update) if "confidence" in text else update  # TensorFlow's gives a meaningless True.

        def listed(found):
            arrays = [np.asarray(each) for each in tf.nest.flatten(found) if each is not None]
            return [str(each.tolist()) if each.dtype == object else each.ravel().tolist() for each in arrays]

        with b.bare_session() as session:
            session.run(tf.local_variables_initializer())
            feeds = [{inputs[name]: draw() for name, (_, draw) in draws.items()} for _ in range(3)]
            steps = [[listed(session.run(update, each)), listed(session.run(value, each))] for each in feeds]
        return {
            "steps": steps,
            "types": [each.dtype.base_dtype.name for each in tf.nest.flatten(value)],
            "known sizes": [None if x.shape.ndims is None else x.shape.as_list() for x in tf.nest.flatten(value)],
            "variables": sorted(f"{each.op.name} {each.dtype.base_dtype.name}" for each in tf.local_variables()),
        }

    return case


CASES = {line: streamed(line) for line in METRICS.strip().splitlines()}
