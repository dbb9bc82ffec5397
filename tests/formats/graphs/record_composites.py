"""Writes tests/data/composites.json.gz: for each line of composites.txt, TensorFlow's graph and its results.

Run it in an interpreter that has TensorFlow 1.15. An expression with "grad" in front also stores its gradients.
"""

import base64
import gzip
import inspect
import json
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.ops import gen_rnn_ops


def record(text):
    numbers, sources = np.random.RandomState(len(text)), []

    def given(value):
        made = tf.constant(value, tf.float32)
        sources.append(made)
        return made

    def x(*shape):
        return given(numbers.uniform(-1, 1, shape))

    def s(*shape):
        indices = np.argwhere(numbers.uniform(size=shape) > 0.5)
        return tf.SparseTensor(indices, x(len(indices)), shape)

    names = {"tf": tf, "np": np, "inspect": inspect, "raw": tf.raw_ops, "rnn": gen_rnn_ops, "x": x, "s": s}
    names.update(
        p=lambda *shape: given(numbers.uniform(0.1, 0.9, shape)),
        z=lambda *shape: tf.complex(x(*shape), x(*shape)),
        pads=[[0, 0], [1, 1], [1, 0], [0, 0]],
        window={"strides": [1] * 4, "padding": "VALID"},
        segments=[tf.sparse_segment_sum, tf.sparse_segment_mean, tf.sparse_segment_sqrt_n],
        words=tf.SparseTensor([[0, 0], [0, 1], [1, 0]], ["a", "b", "c"], [2, 2]),
    )
    has_gradients = text.startswith("grad ")
    results = tf.nest.flatten(eval(text[5 * has_gradients :], names), expand_composites=True)
    if has_gradients:
        total = sum(tf.reduce_sum(tf.sin(y)) for y in results if y.dtype.is_floating)
        outer = [each for each in sources if tf.get_default_graph().is_fetchable(each)]
        results += [tf.convert_to_tensor(g) for g in tf.gradients(total, outer) if g is not None]
    values = [np.asarray(each) for each in tf.Session().run(results)]
    return {
        "graph": base64.b64encode(tf.get_default_graph().as_graph_def().SerializeToString()).decode(),
        "results": {
            y.name: [y.dtype.name, (value.astype(str) if y.dtype == tf.string else value).tolist()]
            for y, value in zip(results, values)
        },
    }


if __name__ == "__main__":
    cases = {}
    for line in Path(__file__).with_name("composites.txt").read_text().splitlines():
        with tf.Graph().as_default():
            cases[line] = record(line)
    path = Path(__file__).resolve().parents[2] / "data" / "composites.json.gz"
    path.write_bytes(gzip.compress(json.dumps(cases).encode()))
