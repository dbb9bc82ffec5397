"""Losses and metrics on seeded data."""

import numpy as np

RANDOM = np.random.RandomState(0)
SCORES = RANDOM.rand(6, 4).astype("f")
SCORES[0, :2] = 0, 1
TARGETS = RANDOM.rand(6, 4).astype("f")
FLAGS = (RANDOM.rand(6, 4) > 0.5).astype("f")
GUESSES = (SCORES > 0.4).astype("f")
CLASSES = np.int64([0, 2, 2, 1, 0, 2])
PICKS = np.int64([0, 2, 1, 1, 2, 2])
LABEL_SETS = np.int64([[1, 1, -1], [5, 0, 2], [3, 2, 1], [0, 0, 0], [2, 3, 4], [1, -1, -1]])
TOP = np.int64([[1, 1], [0, 3], [2, 1], [3, 2], [0, 2], [1, 0]])
ROW = np.float32([1, 0, 2.5, 3, 0.5, 1])
COLUMN = ROW[:, None]
OUTCOMES = ["true_positives", "true_negatives", "false_positives", "false_negatives", "precision", "recall"]
REDUCTIONS = ["none", "weighted_sum", "weighted_mean", "weighted_sum_over_batch_size"]
SUMMATIONS = ["trapezoidal", "careful_interpolation", "minoring", "majoring"]

# Each case: the function, its tensor arguments, its weights, and its other arguments.
LOSSES = [
    ("absolute_difference", [TARGETS, SCORES], COLUMN, {}),
    *(("mean_squared_error", [TARGETS, SCORES], COLUMN, {"reduction": each}) for each in REDUCTIONS),
    ("mean_squared_error", [TARGETS, SCORES.astype("d")], np.float32(0), {}),
    ("huber_loss", [TARGETS, SCORES], FLAGS, {"delta": 0.3}),
    ("log_loss", [FLAGS, TARGETS], COLUMN, {}),
    ("hinge_loss", [FLAGS, SCORES * 3 - 1], COLUMN, {}),
    ("cosine_distance", [TARGETS, SCORES], COLUMN, {"axis": 1}),
    ("mean_pairwise_squared_error", [TARGETS, SCORES], COLUMN, {}),
    ("sigmoid_cross_entropy", [FLAGS, SCORES.astype("d")], COLUMN, {"label_smoothing": 0.2}),
    ("softmax_cross_entropy", [np.eye(4)[CLASSES], SCORES], ROW, {"label_smoothing": 0.2}),
    ("sparse_softmax_cross_entropy", [CLASSES, SCORES], ROW, {}),
    ("sparse_softmax_cross_entropy", [CLASSES[:, None], SCORES], COLUMN, {}),
]
METRICS = [
    ("mean", [SCORES], ROW, {}),
    ("accuracy", [CLASSES[:, None], PICKS.astype("i")], COLUMN, {}),
    ("accuracy", [CLASSES, PICKS], np.float32(2), {"name": "right"}),
    ("percentage_below", [SCORES], COLUMN, {"threshold": 0.3}),
    ("mean_absolute_error", [TARGETS, SCORES], COLUMN, {}),
    ("mean_squared_error", [TARGETS, SCORES], FLAGS, {}),
    ("root_mean_squared_error", [TARGETS, SCORES], COLUMN, {}),
    ("mean_relative_error", [TARGETS, SCORES, FLAGS * 2], COLUMN, {}),
    ("mean_cosine_distance", [TARGETS, SCORES], COLUMN, {"dim": 1}),
    ("mean_iou", [CLASSES, PICKS], ROW, {"num_classes": 4}),
    ("mean_per_class_accuracy", [CLASSES, PICKS], ROW, {"num_classes": 4}),
    *((name, [FLAGS, GUESSES], COLUMN, {}) for name in OUTCOMES),
    *((name + "_at_thresholds", [FLAGS, SCORES], COLUMN, {"thresholds": [0.7, 0.0, 1.0, 0.3]}) for name in OUTCOMES),
    *(("auc", [FLAGS, SCORES], COLUMN, {"curve": "PR", "summation_method": each}) for each in SUMMATIONS),
    ("auc", [FLAGS, SCORES], ROW, {}),
    ("auc", [FLAGS, SCORES], COLUMN, {"thresholds": [0.6, 0.2]}),
    *(("sensitivity_at_specificity", [FLAGS, SCORES], COLUMN, {"specificity": each}) for each in (0.4, 1.0)),
    *(("specificity_at_sensitivity", [FLAGS, SCORES], COLUMN, {"sensitivity": each}) for each in (0.6, 0.0)),
    *(
        case
        for kind in ("precision", "recall")
        for case in [
            (kind + "_at_k", [CLASSES, SCORES], ROW, {"k": 2}),
            (kind + "_at_k", [LABEL_SETS, SCORES], ROW, {"k": 2, "class_id": 2}),
            (kind + "_at_k", [LABEL_SETS, SCORES], ROW, {"k": 2, "class_id": 9}),
            (kind + "_at_top_k", [LABEL_SETS, TOP], ROW, {}),
        ]
    ),
    ("average_precision_at_k", [CLASSES, SCORES], ROW, {"k": 3}),
    ("average_precision_at_k", [LABEL_SETS, SCORES], ROW, {"k": 2}),
    ("mean_tensor", [SCORES], COLUMN, {}),
]
SHAPES = {"static": lambda x: x.shape, "sizes": lambda x: [None] * x.ndim, "ranks": lambda x: None}


def _build(tf, library, case, shapes, feeds):
    """The function's results without weights, then with them."""
    name, arrays, weights, options = case
    shape_of = SHAPES["static" if name == "mean_tensor" else shapes]
    tensors = [tf.placeholder(x.dtype, shape_of(x)) for x in [*arrays, np.asarray(weights)]]
    feeds.update(zip(tensors, [*arrays, weights]))
    function = getattr(library, name)
    return tensors, [function(*tensors[:-1], **options), function(*tensors[:-1], weights=tensors[-1], **options)]


def losses(tf, shapes, new_session):
    """For each case, both losses and a fingerprint of the weighted one's gradient."""
    feeds, fetches = {}, []
    for case in LOSSES:
        tensors, results = _build(tf, tf.losses, case, shapes, feeds)
        (gradient,) = tf.gradients(results[1], tensors[1])
        fetches.append([*results, tf.reduce_sum(gradient * TARGETS)])
    with new_session() as session:
        return [[_plain(x) for x in row] for row in session.run(fetches, feeds)]


def metrics(tf, shapes, new_session):
    """For each case, the names of its variables; and for both metrics the first value, second update and last value."""
    feeds, pairs, names = {}, [], []
    for case in METRICS:
        before = len(tf.local_variables())
        pairs.append(_build(tf, tf.metrics, case, shapes, feeds)[1])
        names.append([variable.op.name for variable in tf.get_collection("metric_variables")[before:]])
    values, updates = ([[pair[i] for pair in both] for both in pairs] for i in (0, 1))
    with new_session() as session:
        session.run(tf.local_variables_initializer())
        first, _, second, last = [session.run(each, feeds) for each in (values, updates, updates, values)]
    return [[row[0], *(_plain(x) for both in row[1:] for x in both)] for row in zip(names, first, second, last)]


def _plain(value):
    return [value.dtype.name, np.round(np.asarray(value, float), 6).tolist()]


def case(function, rows):
    labels = [f"{i} {row[0]}" for i, row in enumerate(rows)]
    return lambda b, shapes="static": dict(zip(labels, function(b.tf, shapes, b.bare_session)))


CASES = {"losses": case(losses, LOSSES), "metrics": case(metrics, METRICS)}
COMPILED = tuple(CASES)
TOLERANCES = {"": 2e-6}
LOOKED_UP = ("tf.losses", "tf.metrics")
