"""Training graphs that TensorFlow and minigraph both build, to hand to each other as files.

Each model takes the `tf` module and the fed inputs, and returns a loss. This file also runs on Python 3.7: under
TensorFlow, `python graph_models.py FOLDER` records each model's meta graph and numbers.
"""

import gzip
import json
import sys
from pathlib import Path

import numpy as np

FEED = {
    "x:0": np.sin(np.arange(4 * 3 * 4, dtype=np.float32)).reshape(4, 3, 4),
    "ids:0": np.array([[1, 2, 1], [0, 4, 4], [3, 3, 3], [2, 0, 1]], np.int32),
    "training:0": True,
}


def weights(tf, name, *shape):
    return tf.Variable(np.cos(np.arange(np.prod(shape), dtype=np.float32)).reshape(shape) / 2, name=name)


def dense(tf, x, ids, training):
    hidden = tf.nn.relu(tf.matmul(tf.reshape(x, [-1, 12]), weights(tf, "w", 12, 5)) + weights(tf, "b", 5))
    hidden = tf.nn.dropout(hidden, rate=tf.placeholder_with_default(0.0, []))
    return tf.losses.sparse_softmax_cross_entropy(ids[:, 0], hidden)


def normalized(tf, x, ids, training):
    hidden = tf.nn.conv2d(x[..., None], weights(tf, "filter", 2, 2, 1, 3), [1, 1, 1, 1], "SAME")
    hidden = tf.nn.max_pool(tf.layers.batch_normalization(hidden, training=training), [1, 2, 2, 1], [1] * 4, "VALID")
    hidden = tf.matmul(tf.reshape(tf.tanh(hidden), [-1, 18]), weights(tf, "w", 18, 5))
    hidden = tf.layers.batch_normalization(hidden, training=training)
    return tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits_v2(tf.one_hot(ids[:, 0], 5), hidden))


def embedded(tf, x, ids, training):
    table = tf.get_variable("table", [5, 4], initializer=tf.random_uniform_initializer(seed=1))
    return tf.reduce_mean(tf.square(tf.nn.embedding_lookup(table, ids) - x))


def branching(tf, x, ids, training):
    w, table = weights(tf, "w", 4), weights(tf, "table", 5, 4)
    calls = tf.Variable(0.0, trainable=False, name="calls")

    def counted():
        with tf.control_dependencies([tf.assign_add(calls, 1.0)]):
            return tf.cond(tf.reduce_sum(x) > 0, lambda: tf.sin(x * w), lambda: x * w * w) + tf.gather(table, ids)

    first = tf.cond(training, counted, lambda: tf.cond(training, lambda: x + w, lambda: x * w))
    return tf.reduce_mean(tf.square(tf.cond(tf.logical_not(training), lambda: first, lambda: tf.exp(first * w))))


def looping(tf, x, ids, training):
    w, table = weights(tf, "w", 4, 4), weights(tf, "table", 5, 4)

    def body(i, state):
        state = tf.tanh(tf.matmul(state, w)) + tf.gather(table, ids[:, i])
        state = tf.cond(i > 0, lambda: state * tf.sin(state), lambda: state)
        return i + 1, tf.while_loop(lambda j, y: j < i, lambda j, y: (j + 1, tf.sin(y) * w[0]), [0, state])[1]

    return tf.reduce_mean(tf.square(tf.while_loop(lambda i, _: i < 3, body, [0, x[:, 0]])[1]))


def scanning(tf, x, ids, training):
    w = weights(tf, "w", 4, 4)
    steps = tf.transpose(x, [1, 0, 2]) * weights(tf, "scale", 4)
    states = tf.scan(lambda state, step: tf.tanh(tf.matmul(state, w) + step), steps)
    return tf.reduce_mean(tf.map_fn(lambda state: tf.reduce_sum(state * state), states))


def recurrent(tf, x, ids, training):
    start = tf.constant_initializer(np.cos(np.arange(6 * 8)).reshape(6, 8) / 2)
    cell = tf.nn.rnn_cell.LSTMCell(2, initializer=start)
    outputs, state = tf.nn.dynamic_rnn(cell, x, sequence_length=ids[:, 0], dtype=tf.float32)
    return tf.reduce_mean(tf.square(outputs - 1)) + tf.reduce_mean(state.c)


def mixed(tf, x, ids, training):
    w = weights(tf, "w", 4)

    def longer(i, y):
        return i + 1, tf.concat([y, tf.cond(training, lambda: tf.sin(y) * w, lambda: y)], 0)

    def growing():
        shapes = [tf.TensorShape([]), tf.TensorShape([None, 4])]
        return tf.while_loop(lambda i, _: i < 2, longer, [0, x[0]], shapes)[1]

    mapped = tf.map_fn(lambda rows: tf.map_fn(lambda row: tf.sin(row * w), rows), x)
    chosen = tf.switch_case(ids[0, 0], [lambda: x * w, lambda: tf.sin(x * w), lambda: tf.exp(x + w)])
    called = tf.function(lambda y: tf.tanh(y) * y, autograph=False)(mapped + chosen)
    return tf.reduce_mean(called) + tf.reduce_mean(tf.cond(training, growing, lambda: x[0]))


MODELS = {
    model.__name__: model for model in (dense, normalized, embedded, branching, looping, scanning, recurrent, mixed)
}


def build(tf, name):
    """Makes `loss` and `train`, which runs Adam on clipped gradients, then averages. Returns a saver."""
    x, ids = tf.placeholder(tf.float32, [None, 3, 4], "x"), tf.placeholder(tf.int32, [None, 3], "ids")
    loss = tf.identity(MODELS[name](tf, x, ids, tf.placeholder(tf.bool, [], "training")), "loss")
    variables = tf.trainable_variables()
    if variables[0].op.type == "VariableV2":
        tf.Variable(variables[0].initialized_value() * 2, trainable=False, name="doubled")
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        gradients, _ = tf.clip_by_global_norm(tf.gradients(loss, variables), 5.0)
        step = tf.train.AdamOptimizer(0.05).apply_gradients(zip(gradients, variables), tf.train.create_global_step())
    with tf.control_dependencies([step]):
        tf.group(tf.train.ExponentialMovingAverage(0.9).apply(variables), name="train")
    tf.group(tf.global_variables_initializer(), name="initialize")
    return tf.train.Saver()


def train(tf, session):
    """Takes two steps. Returns the losses, one of them outside training, and the sum of each variable."""
    found = {}
    for step in range(2):
        found[f"loss {step}"] = float(session.run("loss:0", FEED))
        session.run("train", FEED)
    found["evaluated"] = float(session.run("loss:0", dict(FEED, **{"training:0": False})))
    variables = tf.global_variables()
    found.update({v.name: float(np.abs(value).sum()) for v, value in zip(variables, session.run(variables))})
    return found


def record(folder):
    import tensorflow.compat.v1 as tf

    tf.disable_eager_execution()
    numbers = {}
    for name in MODELS:
        with tf.Graph().as_default(), tf.Session() as session:
            with gzip.GzipFile(str(folder / f"{name}.meta.gz"), "wb", mtime=0) as file:
                file.write(build(tf, name).export_meta_graph().SerializeToString())
            session.run("initialize")
            numbers[name] = train(tf, session)
    (folder / "numbers.json").write_text(json.dumps(numbers, indent=1) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
