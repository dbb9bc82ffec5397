"""Uses of candidate samplers, sampled losses, CTC, morphology and sparse embeddings."""

import numpy as np

LABELS = [[1, 5], [0, 5], [3, 2]]
SPARSE = ([[0, 0], [0, 1], [0, 2], [1, 0], [2, 0]], [1, 1, 2, 0, 2], [3, 3])


def twice(b, outputs):
    with b.session() as session:
        values = [np.ravel(x).astype(float).tolist() for _ in range(2) for x in session.run(outputs, b.feeds)]
    return {**b.graph_facts(b.renamed(outputs)), "values": values}


def sampled(b, name, count, unique, *args):
    return twice(b, getattr(b.nn, f"{name}_candidate_sampler")(b.fed(LABELS, "int64"), 2, count, unique, *args, seed=7))


def loss(b, function, parts=1, **options):
    tables = [
        [b.tf.get_variable(f"{x}{i}", [8 // parts, *row]) for i in range(parts)] for x, row in (("w", [3]), ("b", []))
    ]
    return b.renamed(function(*tables, b.fed(LABELS, "int64"), b.x(3, 3), 4, 8, 2, **options))


def given_sample(b):
    return b.tf.constant([5, 1, 5, 7], "int64"), b.tf.fill([3, 2], 0.4), b.tf.constant([0.1, 0.5, 0.1, 2.0])


def sparse(b, values=SPARSE[1], dtype="int32"):
    return b.tf.SparseTensor(b.fed(SPARSE[0], "int64"), b.fed(values, dtype), b.tf.constant(SPARSE[2], "int64"))


def ctc(b, lengths=(6, 2, 4), values=SPARSE[1], **options):
    return b.renamed(b.nn.ctc_loss(sparse(b, values), b.x(6, 3, 4), b.fed(lengths), **options))


def decoded(b, function, *args):
    paths, scores = function(b.x(7, 3, 4) * 3, b.fed([7, 2, 5]), *args)
    return {"values": b.value([[[x.indices, x.values, x.dense_shape] for x in paths], scores])}


def ranked(b, function, **options):
    labels = b.tf.SparseTensor([[0, 0], [0, 1], [0, 2], [2, 0]], b.fed([1, 3, 0, 2], "int64"), [3, 3])
    _, update = function(labels, b.x(3, 4), 2, **options)
    with b.session() as session:
        session.run(b.tf.local_variables_initializer())
        return {"value": float(session.run(update, b.feeds))}


def bags(b, function, values=SPARSE[1], **options):
    table = b.tf.get_variable("table", [3, 2])
    weights = [None, sparse(b, [0.5, 2.0, -1.0, 1.0, 3.0], "float32")]
    combiners = ["sum", "mean", "sqrtn"]
    return b.renamed(
        [function(table, sparse(b, values, "int64"), w, combiner=c, **options) for w in weights for c in combiners]
    )


def morphology(b, function, *window):
    return b.renamed(function(b.x(2, 6, 7, 2), b.x(2, 3, 2, unknown=0), *window))


CASES = {
    "uniform": lambda b: sampled(b, "uniform", 7, False, 9),
    "uniform unique": lambda b: sampled(b, "uniform", 7, True, 9),
    "log uniform": lambda b: sampled(b, "log_uniform", 5, False, 1000),
    "log uniform unique": lambda b: sampled(b, "log_uniform", 7, True, 10),
    "all": lambda b: sampled(b, "all", 6, True),
    "hits": lambda b: twice(b, b.nn.compute_accidental_hits(b.fed(LABELS, "int64"), b.fed([5, 1, 5, 7], "int64"), 2)),
    "nce": lambda b: loss(b, b.nn.nce_loss, sampled_values=given_sample(b)),
    "nce without hits": lambda b: loss(b, b.nn.nce_loss, sampled_values=given_sample(b), remove_accidental_hits=True),
    "sampled softmax": lambda b: loss(b, b.nn.sampled_softmax_loss, seed=3),
    "sampled softmax in parts": lambda b: loss(
        b, b.nn.sampled_softmax_loss, 2, sampled_values=given_sample(b), partition_strategy="div"
    ),
    "ctc": ctc,
    "ctc collapsed": lambda b: ctc(b, preprocess_collapse_repeated=True),
    "ctc unmerged": lambda b: ctc(b, ctc_merge_repeated=False),
    "ctc ignoring": lambda b: ctc(b, (2, 0, 4), ignore_longer_outputs_than_inputs=True),
    "ctc dense": lambda b: b.renamed(
        b.nn.ctc_loss_v2(b.fed([[1, 1, 2], [3, 0, 0]], unknown=0), b.x(2, 5, 4, unknown=0), [3, 1], [5, 5], False)
    ),
    "ctc other blank": lambda b: b.renamed(
        b.nn.ctc_loss_v2(sparse(b, [0, 0, 3, 2, 0]), b.x(6, 3, 4), None, [6, 2, 4], blank_index=1)
    ),
    "greedy": lambda b: decoded(b, b.nn.ctc_greedy_decoder),
    "greedy unmerged": lambda b: decoded(b, b.nn.ctc_greedy_decoder, False),
    "beam": lambda b: decoded(b, b.nn.ctc_beam_search_decoder, 100, 3),
    "beam narrow": lambda b: decoded(b, b.nn.ctc_beam_search_decoder_v2, 3, 2),
    "sparse precision": lambda b: ranked(b, b.tf.metrics.precision_at_k),
    "sparse recall": lambda b: ranked(b, b.tf.metrics.recall_at_k),
    "sparse average precision": lambda b: ranked(b, b.tf.metrics.average_precision_at_k),
    "collapse": lambda b: {
        "values": b.value(b.nn.collapse_repeated(b.fed([[0, 0, 2, 2, 0], [3, 1, 1, 4, 5]]), [5, 3]))
    },
    "bags": lambda b: bags(b, b.nn.embedding_lookup_sparse, max_norm=0.3),
    "safe bags": lambda b: {
        "values": b.observe(bags(b, b.nn.safe_embedding_lookup_sparse, [1, -1, 2, -1, 2]))["values"]
    },
    "safe bags default": lambda b: {
        "values": b.observe(bags(b, b.nn.safe_embedding_lookup_sparse, [1, 1, 2, -1, 2], default_id=1))["values"]
    },
    "average loss": lambda b: b.renamed(
        [
            b.nn.compute_average_loss(b.x(3), b.x(3, 1)),
            b.nn.compute_average_loss(b.x(3, 2), 2.0, 8),
            b.nn.scale_regularization_loss(b.x(2)),
        ]
    ),
    "dilation": lambda b: morphology(b, b.nn.dilation2d, [1, 2, 1, 1], [1, 1, 2, 1], "SAME"),
    "erosion": lambda b: morphology(b, b.nn.erosion2d, [1, 1, 3, 1], [1, 2, 1, 1], "VALID"),
    "bad ctc time": lambda b: ctc(b, (2, 2, 4)),
    "bad ctc length": lambda b: ctc(b, (7, 2, 4)),
    "bad ctc label": lambda b: ctc(b, values=[1, 3, 2, 0, 2]),
    "bad ctc labels": lambda b: b.nn.ctc_loss([[1]], b.x(2, 1, 3), [2]),
    "bad unique count": lambda b: sampled(b, "uniform", 7, True, 6),
    "bad combiner": lambda b: b.nn.embedding_lookup_sparse(b.x(3, 2), sparse(b), None, combiner="max"),
}
COMPILED = ("log uniform unique", "ctc")
