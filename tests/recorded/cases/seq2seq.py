"""Uses of `contrib.seq2seq`, `contrib.legacy_seq2seq` and `contrib.crf`."""

import numpy as np

LENGTHS, CLASSES, BEAMS = [3, 1, 2], 5, 3
TAGS = [[1, 0, 3, 2], [2, 2, 1, 0], [0, 3, 1, 1]]
WEIGHTS = [[1, 0.5, 2, 0], [0, 0, 0, 0], [1, 1, 0, 0]]


def results(b, outputs):
    """Our static shapes may say more than TensorFlow's, so they are recorded apart from the other facts."""
    tf, outputs = b.tf, b.tf.nest.flatten(outputs)
    facts = b.observe([tf.placeholder_with_default(tf.reshape(y, [-1]), [None], "result") for y in outputs])
    return {**facts, "known sizes": [None if y.shape.ndims is None else y.shape.as_list() for y in outputs]}


def decoded(b, decoder, **options):
    parts = b.tf.nest.flatten(b.contrib.seq2seq.dynamic_decode(decoder, **options))
    return results(b, [each.stack() if isinstance(each, b.tf.TensorArray) else each for each in parts])


def basic(b, helper, cell=None, width=CLASSES, **options):
    cell = cell or b.cells.LSTMCell(4)
    state = cell.zero_state(b.fed(3), "float32")
    return decoded(b, b.contrib.seq2seq.BasicDecoder(cell, helper, state, width and b.layers.Dense(width)), **options)


def teacher(b, kind="TrainingHelper", *args, **kwargs):
    return getattr(b.contrib.seq2seq, kind)(b.x(3, 4, 2, unknown=2), b.fed(LENGTHS), *args, **kwargs)


def embedding(b):
    return b.tf.get_variable("embedding", [CLASSES, 2])


def greedy(b, kind="GreedyEmbeddingHelper", **kwargs):
    return getattr(b.contrib.seq2seq, kind)(embedding(b), b.fed([0, 2, 4]), 1, **kwargs)


def mechanism(b, kind, copies=1, lengths=(4, 2, 3), **kwargs):
    memory, lengths = b.contrib.seq2seq.tile_batch((b.x(3, 4, 3, unknown=2), b.fed(lengths)), copies)
    return getattr(b.contrib.seq2seq, kind)(4, memory, lengths, **kwargs)


def attending(b, mechanisms, **kwargs):
    return basic(b, teacher(b), b.contrib.seq2seq.AttentionWrapper(b.cells.GRUCell(4), mechanisms, **kwargs))


def searched(b, attends=False, end=1, steps=6, **kwargs):
    seq2seq, cell = b.contrib.seq2seq, b.cells.LSTMCell(4)
    state = seq2seq.tile_batch(b.cells.LSTMStateTuple(b.x(3, 4) * 3, b.x(3, 4)), BEAMS)
    if attends:
        cell = seq2seq.AttentionWrapper(cell, mechanism(b, "LuongAttention", BEAMS), 3, alignment_history=True)
        state = cell.zero_state(3 * BEAMS, "float32").clone(cell_state=state)
    layer = b.layers.Dense(CLASSES, lambda x: 4 * x)
    decoder = seq2seq.BeamSearchDecoder(cell, embedding(b), [0, 2, 4], end, state, BEAMS, layer, **kwargs)
    return decoded(b, decoder, maximum_iterations=steps)


def tree(b, lengths, parents=3):
    random = np.random.RandomState(0)
    tokens, parents = (b.fed(random.randint(0, top, (5, 3, 3))) for top in (9, parents))
    return results(b, b.contrib.seq2seq.gather_tree(tokens, parents, b.fed(lengths), 7))


def loss(b, *flags, **kwargs):
    given = b.x(3, 4, CLASSES, unknown=0), b.fed(TAGS), b.fed(WEIGHTS, "float32")
    return results(b, b.contrib.seq2seq.sequence_loss(*given, *flags, **kwargs))


def custom(b):
    tf, start = b.tf, b.x(3, CLASSES)
    return b.contrib.seq2seq.CustomHelper(
        lambda: (b.fed([False, True, False], "bool"), start),
        lambda time, outputs, state: outputs[:, :2],
        lambda time, outputs, state, sample_ids: (tf.fill([3], time > 1), outputs, state),
        [2],
        tf.float32,
    )


def steps(b, count, *shape):
    return [b.x(3, *shape) for _ in range(count)]


def symbols(b, count=3):
    return [b.fed(row) for row in np.transpose(TAGS)[:count]]


def legacy(b, name, *args, **kwargs):
    return results(b, getattr(b.contrib.legacy_seq2seq, name)(*args, **kwargs))


def translated(b, name, *sizes, **kwargs):
    return legacy(b, name, symbols(b, 2), symbols(b), b.cells.BasicLSTMCell(2), *sizes, **kwargs)


def projection(b):
    return b.tf.get_variable("w", [2, CLASSES]), b.tf.get_variable("b", [CLASSES])


def bucketed(b, **kwargs):
    def model(x, y):
        return b.contrib.legacy_seq2seq.embedding_attention_seq2seq(x, y, b.cells.GRUCell(2), 4, CLASSES, 2)

    weights = [b.fed([1, 0.5, 0], "float32")] * 2
    return legacy(b, "model_with_buckets", *[symbols(b, 2)] * 3, weights, [(1, 1), (2, 2)], model, **kwargs)


def tagged(b, lengths, time=4):
    crf, scores, lengths = b.contrib.crf, b.x(3, time, 4, unknown=2), b.fed(lengths)
    tags = b.fed(np.array(TAGS)[:, :time], unknown=2)
    likelihood, transitions = crf.crf_log_likelihood(scores, tags, lengths)
    return results(
        b,
        [
            likelihood,
            crf.crf_decode(scores, transitions, lengths),
            crf.crf_unary_score(tags, lengths, scores),
            crf.crf_log_norm(scores, lengths, transitions),
        ],
    )


def crf_cells(b):
    crf, transitions = b.contrib.crf, b.x(4, 4, unknown=0)
    cells = crf.CrfForwardRnnCell(transitions), crf.CrfDecodeForwardRnnCell(transitions)
    back = crf.CrfDecodeBackwardRnnCell(4)(b.fed(TAGS, unknown=0), b.fed([[1], [0], [3]], unknown=0))
    return results(b, [back, *(cell(b.x(3, 4), b.x(3, 4)) for cell in cells)])


def viterbi(b):
    random = np.random.RandomState(0)
    tags, score = b.contrib.crf.viterbi_decode(random.randn(6, 4), random.randn(4, 4))
    return {"tags": [int(tag) for tag in tags], "score": float(score)}


CASES = {
    "loss": loss,
    "loss by example": lambda b: loss(b, True, False),
    "loss by time": lambda b: loss(b, False, True),
    "loss unreduced": lambda b: loss(b, False, False, softmax_loss_function=lambda labels, logits: logits[:, 0]),
    "loss summed": lambda b: loss(b, False, False, True, True),
    "loss summed over time": lambda b: loss(b, False, False, True),
    "loss summed over batch": lambda b: loss(b, False, False, False, True),
    "loss averaged and summed": lambda b: loss(b, False, True, True),
    "bad loss": lambda b: loss(b, True, False, True),
    "bad loss rank": lambda b: b.contrib.seq2seq.sequence_loss(b.x(3, 4), b.fed(TAGS), b.x(3, 4)),
    "teacher": lambda b: basic(b, teacher(b), width=None),
    "teacher imputed": lambda b: basic(b, teacher(b), impute_finished=True, output_time_major=True, scope="own"),
    "teacher cut short": lambda b: basic(b, teacher(b), maximum_iterations=2),
    "teacher time major": lambda b: basic(b, b.contrib.seq2seq.TrainingHelper(b.x(4, 3, 2), LENGTHS, True)),
    "greedy": lambda b: basic(b, greedy(b), maximum_iterations=4),
    "sampled cold": lambda b: basic(
        b, greedy(b, "SampleEmbeddingHelper", softmax_temperature=1e-6), maximum_iterations=3
    ),
    "scheduled never": lambda b: basic(b, teacher(b, "ScheduledEmbeddingTrainingHelper", embedding(b), 0.0)),
    "scheduled one class": lambda b: basic(
        b, teacher(b, "ScheduledEmbeddingTrainingHelper", embedding(b), 1.0), width=1
    ),
    "scheduled outputs": lambda b: basic(b, teacher(b, "ScheduledOutputTrainingHelper", 1.0), width=2),
    "scheduled auxiliary": lambda b: basic(
        b,
        teacher(
            b,
            "ScheduledOutputTrainingHelper",
            1.0,
            next_inputs_fn=lambda x: x[:, 1:3],
            auxiliary_inputs=b.x(3, 4, 3),
        ),
    ),
    "custom helper": lambda b: basic(b, custom(b)),
    "inference helper": lambda b: basic(
        b,
        b.contrib.seq2seq.InferenceHelper(b.tf.tanh, [CLASSES], "float32", b.x(3, CLASSES), lambda x: x[:, 0] > 0, abs),
        maximum_iterations=3,
    ),
    "bad helper": lambda b: b.contrib.seq2seq.BasicDecoder(b.cells.GRUCell(2), None, None),
    "bad start": lambda b: b.contrib.seq2seq.GreedyEmbeddingHelper(embedding(b), 0, 1),
    "luong": lambda b: attending(b, mechanism(b, "LuongAttention")),
    "luong scaled": lambda b: attending(
        b, mechanism(b, "LuongAttention", scale=True, score_mask_value=-1.0), attention_layer_size=2, name="own"
    ),
    "bahdanau": lambda b: attending(b, mechanism(b, "BahdanauAttention"), output_attention=False),
    "bahdanau normalized": lambda b: attending(
        b, mechanism(b, "BahdanauAttention", normalize=True), alignment_history=True, attention_layer=b.layers.Dense(2)
    ),
    "hard attention": lambda b: attending(
        b,
        mechanism(
            b, "LuongAttention", probability_fn=b.contrib.seq2seq.hardmax, custom_key_value_fn=lambda k, v: (-k, k)
        ),
        cell_input_fn=lambda x, attention: x + attention[:, :2],
        initial_cell_state=b.x(3, 4),
    ),
    "two mechanisms": lambda b: attending(
        b,
        [mechanism(b, "BahdanauAttention"), mechanism(b, "BahdanauAttention")],
        attention_layer_size=[2, 3],
        alignment_history=True,
    ),
    "monotonic bahdanau": lambda b: attending(b, mechanism(b, "BahdanauMonotonicAttention", normalize=True)),
    "monotonic luong": lambda b: attending(b, mechanism(b, "LuongMonotonicAttention", scale=True, mode="recursive")),
    **{
        f"monotonic {mode}": lambda b, mode=mode: results(
            b,
            b.contrib.seq2seq.monotonic_attention(b.tf.sigmoid(b.x(3, 4, unknown=0)), abs(b.x(3, 4, unknown=0)), mode),
        )
        for mode in ("recursive", "parallel", "hard")
    },
    "safe_cumprod": lambda b: results(b, b.contrib.seq2seq.safe_cumprod(b.x(3, 4) + 0.5, axis=1, reverse=True)),
    "bad empty memory": lambda b: attending(b, mechanism(b, "LuongAttention", lengths=[1, 0, 2])),
    "bad untiled batch": lambda b: results(
        b,
        b.contrib.seq2seq.AttentionWrapper(b.cells.GRUCell(4), mechanism(b, "LuongAttention", 2)).zero_state(
            3, "float32"
        ),
    ),
    "bad query width": lambda b: mechanism(b, "LuongAttention")(b.x(3, 2), None),
    "bad layer count": lambda b: attending(b, [mechanism(b, "LuongAttention")], attention_layer_size=[2, 3]),
    "beams": searched,
    **{f"beams to {end}": lambda b, end=end: searched(b, end=end, length_penalty_weight=0.7) for end in (0, 2, 3)},
    **{f"beams attending to {end}": lambda b, end=end: searched(b, True, end) for end in (0, 3)},
    **{
        f"beams covering to {end}": lambda b, end=end: searched(
            b, True, end, coverage_penalty_weight=0.3, reorder_tensor_arrays=False
        )
        for end in (0, 4)
    },
    "bad coverage": lambda b: searched(b, coverage_penalty_weight=0.3),
    "tree": lambda b: tree(b, [5, 3, 9]),
    "tree empty": lambda b: tree(b, [0, 1, 2]),
    "bad tree": lambda b: tree(b, [5, 5, 5], 5),
    "legacy decoder": lambda b: legacy(
        b, "rnn_decoder", steps(b, 3, 2), b.x(3, 2), b.cells.GRUCell(2), lambda output, index: output * index
    ),
    "legacy embedding decoder": lambda b: legacy(
        b, "embedding_rnn_decoder", symbols(b), b.x(3, 2), b.cells.GRUCell(2), CLASSES, 3, projection(b), True
    ),
    "legacy embedding attention decoder": lambda b: legacy(
        b, "embedding_attention_decoder", symbols(b, 2), b.x(3, 2), b.x(3, 4, 2), b.cells.GRUCell(2), CLASSES, 3, 2
    ),
    "legacy loss by example": lambda b: legacy(b, "sequence_loss_by_example", steps(b, 3, 4), symbols(b), steps(b, 3)),
    "crf scores": lambda b: b.renamed(
        [
            b.contrib.crf.crf_binary_score(b.fed(TAGS), b.fed(LENGTHS), b.x(CLASSES, CLASSES, unknown=0)),
            b.contrib.crf.crf_sequence_score(
                b.x(3, 4, CLASSES), b.fed(TAGS), b.fed(LENGTHS), b.x(CLASSES, CLASSES, unknown=0)
            ),
        ]
    ),
    "legacy basic": lambda b: legacy(b, "basic_rnn_seq2seq", steps(b, 2, 2), steps(b, 2, 3), b.cells.GRUCell(2)),
    "legacy tied": lambda b: legacy(b, "tied_rnn_seq2seq", steps(b, 2, 2), steps(b, 2, 2), b.cells.GRUCell(2)),
    "legacy attention": lambda b: legacy(
        b,
        "attention_decoder",
        *(steps(b, 2, 2), b.x(3, 2), b.x(3, 4, 3), b.cells.GRUCell(2), 4, 2),
        initial_state_attention=True,
    ),
    "legacy embedding": lambda b: translated(b, "embedding_rnn_seq2seq", 4, CLASSES, 3, feed_previous=True),
    "legacy embedding switched": lambda b: translated(
        b, "embedding_rnn_seq2seq", 4, CLASSES, 3, projection(b), b.flag(True)
    ),
    "legacy embedding tied": lambda b: translated(b, "embedding_tied_rnn_seq2seq", CLASSES, 3, 4, None, True),
    "legacy embedding attention": lambda b: translated(
        b, "embedding_attention_seq2seq", 4, CLASSES, 3, 2, projection(b), b.flag(False)
    ),
    "legacy one to many": lambda b: legacy(
        b,
        "one2many_rnn_seq2seq",
        *(symbols(b, 2), {"a": symbols(b, 2), "b": symbols(b, 1)}, b.cells.GRUCell(2)),
        *({"a": b.cells.GRUCell(2), "b": b.cells.GRUCell(2)}, 4, {"a": 4, "b": 5}, 3),
    ),
    "legacy buckets": bucketed,
    "legacy buckets by example": lambda b: bucketed(b, per_example_loss=True),
    "legacy loss": lambda b: legacy(b, "sequence_loss", steps(b, 3, 4), symbols(b), steps(b, 3), False, False),
    "bad legacy loss": lambda b: legacy(b, "sequence_loss_by_example", steps(b, 2, 4), symbols(b), steps(b, 3)),
    "crf": lambda b: tagged(b, [4, 1, 3]),
    "crf short": lambda b: tagged(b, [2, 0, 1]),
    "crf one step": lambda b: tagged(b, [1, 1, 0], 1),
    "crf several tags": lambda b: results(
        b,
        b.contrib.crf.crf_multitag_sequence_score(
            b.x(3, 4, 4), b.fed(np.arange(4) <= np.array(TAGS)[..., None], "bool"), b.fed(LENGTHS), b.x(4, 4, unknown=0)
        ),
    ),
    "crf cells": crf_cells,
    "viterbi": viterbi,
}
LOOKED_UP = ("tf.contrib.seq2seq", "tf.contrib.legacy_seq2seq")
