"""Uses of shuffling, fractional pooling, partial runs, `contrib.nn`, and the rarer cells and layers of `contrib`."""

import numpy as np

COMPILED = ("shuffle of a fed size", "fractional max, shuffled")

_EXPRESSIONS = r"""
fractional("avg", x(2, 7, 10, 2), [1, 1.44, 1.73, 1], False, False, True, 3, 4)
fractional("avg", x(2, 11, 9, 1), [1, 2.5, 1.2, 1], True, True, True, 5, 6)
fractional("max", x(2, 8, 13, 2), [1, 2, 1.6, 1], True, False, True, 1, 2)
fractional("max", tied(2, 6, 7, 1), [1, 1.5, 1.5, 1], False, True, True, 7, 0)
fractional("avg", fed(np.arange(60).reshape(2, 3, 10, 1) - 30), [1, 1, 3, 1], False, False, True, 1, 1)
bad tf.nn.fractional_max_pool(x(1, 4, 4, 1), [1, 2, 2, 1], seed=1)
tf.nn.ctc_unique_labels(fed([[3, 4, 4, 3], [0, 2, 0, 1], [5, 5, 5, 5]]))
no gradient tf.linalg.logm(tf.complex(x(2, 3, 3), x(2, 3, 3)))
tf.fingerprint(fed([[1, 2], [3, 4]]))
tf.fingerprint(["a", "", "longer than sixteen bytes"]), tf.fingerprint([["a", "b"]]), tf.fingerprint([["a"]])
tf.strings.unicode_transcode([b"a\xff\xe2\x82b\x01", b"\xc3\xa9"], "UTF-8", "UTF-16-BE")
tf.strings.unicode_transcode([b"a\xff\x01b"], "UTF-8", "UTF-8", "ignore", replace_control_characters=True)
tf.strings.unicode_transcode(b"\xe9\x02", "ISO-8859-1", "UTF-8", "replace", 63, True)
bad tf.strings.unicode_transcode(b"\xff", "UTF-8", "UTF-8", "strict")
tf.contrib.nn.alpha_dropout(x(3, 4), 0.7, seed=2), tf.contrib.nn.alpha_dropout(x(3, 4), 0.5, [3, 1], seed=3)
tf.contrib.nn.scaled_softplus(x(3, 4), p(4)), tf.contrib.nn.scaled_softplus(x(3, 4), 0.3, p(3, 1))
tf.contrib.nn.nth_element(x(3, 5), 1), tf.contrib.nn.nth_element(fed([[4, 1, 7]]), 0, True)
tf.contrib.nn.nth_element(tied(3, 5), 3, True)
tf.contrib.nn.deprecated_flipped_softmax_cross_entropy_with_logits(x(3, 4), tf.one_hot([1, 0, 3], 4))
tf.contrib.nn.deprecated_flipped_sparse_softmax_cross_entropy_with_logits(x(3, 4), [1, 0, 3])
tf.contrib.nn.deprecated_flipped_sigmoid_cross_entropy_with_logits(x(3, 4), p(3, 4))
tf.contrib.nn.sampled_sparse_softmax_loss(x(8, 3), x(8), labels, x(3, 3), 4, 8, sample)
tf.contrib.nn.rank_sampled_softmax_loss(x(8, 3), x(8), labels, x(3, 3), 4, 2, 8, 1, sample, 0.5, True, "div")
tf.contrib.layers.images_to_sequence(x(2, 3, 4, 2)), tf.contrib.layers.images_to_sequence(x(2, 3, 4, 2), "NCHW")
tf.contrib.layers.sequence_to_images(tf.reshape(x(48), [4, 6, 2]), 3)
tf.contrib.layers.sequence_to_images(tf.reshape(x(48), [4, 6, 2]), 2, "channels_first")
tf.contrib.framework.convolutional_delta_orthogonal(2.0, 1)([3, 4, 2, 3])
"""


def expression(text):
    def case(b):
        tf = b.tf
        sample = tf.constant([5, 1, 6, 7], "int64"), tf.fill([3, 1], 0.4), tf.constant([0.1, 0.5, 0.1, 2.0])

        def fractional(kind, images, *args):
            # TensorFlow needs a known batch size, and gets the static length of the borders wrong.
            images = tf.reshape(images, [2, *images.shape.as_list()[1:]])
            pooled, *borders = getattr(tf.nn, f"fractional_{kind}_pool")(images, *args)
            return [pooled, *(tf.placeholder_with_default(each, [None]) for each in borders)]

        def tied(*shape):
            x = b.x(*shape)
            return tf.floor(x) + (x - tf.stop_gradient(x))

        return b.expression(
            text, labels=tf.constant([[1], [0], [3]], "int64"), sample=sample, fractional=fractional, tied=tied
        )

    return case


CASES = {line: expression(line) for line in _EXPRESSIONS.strip().splitlines()}


def case(function):
    CASES[function.__name__.replace("_", " ")] = function
    return function


@case
def shuffle_of_a_fixed_size(b):
    shuffled = [b.tf.random_shuffle(np.arange(n), seed=n) for n in (1, 2, 5, 6, 20)]
    shuffled.append(b.tf.random_shuffle(np.arange(8).reshape(4, 2), seed=1))
    with b.session() as session:
        return {"orders": [str([x.tolist() for x in session.run(shuffled)]) for _ in range(3)]}


@case
def shuffle_of_a_fed_size(b):
    rows = b.tf.placeholder("int64", [None])
    shuffled = b.tf.random_shuffle(rows, seed=3)
    with b.session() as session:
        orders = [session.run(shuffled, {rows: np.arange(n)}) for n in (9, 0, 1, 4, 100000, 7)]
    return {"orders": [int(np.sum(x * np.arange(len(x)))) for x in orders], "last": orders[-1].tolist()}


CASES["fractional max, shuffled"] = expression(
    'fractional("max", x(2, 9, 7, 2), [1, 1.44, 2.2, 1], False, True, True, 3, 4)'
)


def error_of(b, function, *args):
    try:
        function(*args)
    except (b.tf.errors.OpError, TypeError, ValueError) as error:
        return type(error).__name__
    return None


@case
def partial_runs(b):
    tf = b.tf
    x, y, counter = tf.placeholder("float32"), tf.placeholder("float32"), tf.Variable(0)
    drawn = x * tf.random_uniform([], seed=1) + tf.cast(tf.assign_add(counter, 1), "float32")
    first, second = drawn * 2, drawn * y
    with b.session() as session:
        values = []
        for _ in range(2):
            handle = session.partial_run_setup([first, second], [x, y])
            values.append(session.partial_run(handle, {"first": first}, {x: 3})["first"])
            values += session.partial_run(handle, [second], {y: values[-1]})
        errors = [error_of(b, session.partial_run, handle, first)]
        for fetch, feeds in [(first, {}), (second, {x: 1, y: 1}), (second, {}), (drawn, {}), (second, {drawn: 1})]:
            handle = session.partial_run_setup([first, second], [x, y])
            session.partial_run(handle, first, {x: 1})
            errors.append(error_of(b, session.partial_run, handle, fetch, feeds))
        return {"values": [float(value) for value in values], "errors": errors, "count": int(session.run(counter))}


@case
def partial_run_of_a_recurrence_and_its_gradient(b):
    tf, x = b.tf, b.x(2, 3, 2)
    weight = tf.placeholder("float32", [])
    totals = tf.scan(lambda total, row: tf.tanh(total + row), x)
    [gradient] = tf.gradients(tf.reduce_sum(totals) * weight, x)
    with b.session() as session:
        handle = session.partial_run_setup([totals, gradient], [x, weight])
        found = [session.partial_run(handle, totals, b.feeds), session.partial_run(handle, gradient, {weight: 2})]
    return {"values": [each.ravel().tolist() for each in found]}


def run(b, cell, width=2):
    return b.renamed(b.nn.dynamic_rnn(cell, b.x(3, 3, width), dtype="float32"))


def phased(b, **options):
    times = b.tf.constant(np.arange(9.0).reshape(3, 3, 1) / 7)
    cell = b.rnn.PhasedLSTMCell(4, **options)
    return b.renamed(b.nn.dynamic_rnn(cell, (times, b.x(3, 3, 2, unknown=0)), dtype="float32"))


CASES.update(
    {
        "independent gru": lambda b: run(b, b.rnn.IndyGRUCell(3)),
        "independent lstm": lambda b: run(b, b.rnn.IndyLSTMCell(3, 0.5, b.tf.sin)),
        "grouped": lambda b: run(b, b.rnn.GLSTMCell(4, None, 2, 2, 0.5, b.tf.sin), 6),
        "intersection": lambda b: run(b, b.rnn.IntersectionRNNCell(3, 3, forget_bias=0.5)),
        "phased": phased,
        "phased with peepholes": lambda b: phased(b, use_peepholes=True, leak=0.1, trainable_ratio_on=False),
        "divisive": lambda b: b.renamed(b.contrib.layers.gdn(b.x(2, 3, 2, 4), beta_min=0.05)),
        "divisive inverse": lambda b: b.renamed(b.contrib.layers.GDN(True, 0.05, name="up")(b.x(2, 3, 4))),
        "legacy": lambda b: b.renamed(b.contrib.layers.legacy_relu(b.x(2, 3, 4), 2)),
    }
)


@case
def first_weights(b):
    b.tf.set_random_seed(1)
    x = b.x(2, 2)
    for cell in (b.rnn.IndyGRUCell(2), b.rnn.IndyLSTMCell(2), b.rnn.GLSTMCell(2), b.rnn.IntersectionRNNCell(2)):
        cell(x, cell.zero_state(2, "float32"))
    b.contrib.layers.gdn(b.x(1, 2, 2))
    with b.session() as session:
        chosen = [v for v in b.tf.global_variables() if "kernel" not in v.name]
        return {v.name: session.run(v).ravel().tolist() for v in chosen}


@case
def reversible(b):
    def f(x, sides=(0,)):
        return b.tf.tanh(b.layers.dense(x, 2) + sides[0])

    with b.tf.variable_scope("net", use_resource=True):
        return b.renamed(b.contrib.layers.rev_block(b.x(3, 2), b.x(3, 2), f, f, 2, [b.x(3, 2)]))


@case
def framework_helpers(b):
    tf, framework = b.tf, b.contrib.framework
    names = ["a/b:0", "^a/b", "loc:@a/b", "c"]
    result = framework.py_func(
        lambda x, more: {"sum": x + more["y"]}, [1.0], {"more": {"y": 2.0}}, {"sum": tf.float32}, {"sum": []}
    )
    zeros = framework.zero_initializer(tf.Variable([1.0, 2.0]))
    spec = framework.BoundedTensorSpec([2], tf.int32, 0, [3, 4])
    with b.bare_session() as session:
        return {
            "names": [[framework.strip_name_scope(x, "a"), framework.prepend_name_scope(x, "s")] for x in names],
            "called": [float(session.run(result)["sum"]), result["sum"].shape.as_list()],
            "zeros": [session.run(zeros).tolist(), error_of(b, session.run, zeros)],
            "spec": [spec.maximum.tolist(), spec == spec.from_spec(spec), spec == type(spec)([2], tf.int32, 0, 3)],
            "batch": b.rnn.best_effort_input_batch_size([b.x(2, 3, unknown=2), b.x(2, 3)]),
        }


@case
def reversible_backward(b):
    x = b.x(3, 2)
    with b.tf.variable_scope("net", use_resource=True):
        block = b.contrib.layers.RevBlock(lambda x: b.layers.dense(x, 2), [b.tf.sin, b.tf.cos], 2)
        found = block.backward(*block.forward(x, 2 * x))
    return {"values": b.value(found), "weights": [v.name for v in block.trainable_variables]}
