"""Runs cases on minigraph or on TensorFlow, and reduces what they do to JSON. It must run on Python 3.7."""

import json
import re
import runpy
import zlib
from pathlib import Path

import numpy as np

TABLES = sorted(Path(__file__).with_name("cases").glob("*.py"))


def noise(label, shape):
    return np.random.RandomState(zlib.crc32(label.encode())).uniform(-1, 1, shape)


def digest(array):
    """An array's shape, and two sums that depend on every element and on its place."""
    array = np.asarray(array, np.float64)
    return [str(array.shape), *(float(f"{np.sum(array * noise(label, array.shape)):.6g}") for label in "ab")]


def in_full(array):
    array = np.asarray(array)
    return [str(array.shape), *(float(f"{x:.7g}") if isinstance(x, float) else x for x in array.ravel().tolist())]


def names(items):
    return " ".join(item.name for item in items)


class Bench:
    """What a case builds with. Its placeholders come with their feeds."""

    def __init__(self, tf, **session_options):
        self.tf, self.layers, self.nn, self.cells = tf, tf.layers, tf.nn, tf.nn.rnn_cell
        self.contrib, self.slim, self.rnn = tf.contrib, tf.contrib.slim, tf.contrib.rnn
        self.feeds = {}
        self._session_options = session_options

    def fed(self, value, dtype="int32", unknown=1):
        shape = np.shape(value)
        placeholder = self.tf.placeholder(dtype, [None if i < unknown else size for i, size in enumerate(shape)])
        self.feeds[placeholder] = value
        return placeholder

    def x(self, *shape, unknown=1, dtype="float32"):
        return self.fed(noise(f"input {len(self.feeds)}", shape), dtype, unknown)

    def flag(self, value):
        return self.fed(value, "bool")

    def renamed(self, outputs):
        """For results whose ops need not have TensorFlow's names."""
        return [self.tf.identity(each, "result") for each in self.tf.nest.flatten(outputs)]

    def bare_session(self):
        return self.tf.Session(**self._session_options)

    def session(self):
        session = self.bare_session()
        session.run(self.tf.global_variables_initializer())
        return session

    def value(self, fetches):
        with self.session() as session:
            return [digest(each) for each in self.tf.nest.flatten(session.run(fetches, self.feeds))]

    def graph_facts(self, outputs=()):
        tf = self.tf
        facts = {
            "outputs": " ".join(f"{y.name}{y.shape.as_list()}{y.dtype.name}" for y in tf.nest.flatten(outputs)),
            "variables": " ".join(f"{v.op.name}{v.shape.as_list()}{v.dtype.name}" for v in tf.global_variables()),
            "frozen": names(v for v in tf.global_variables() if v not in tf.trainable_variables()),
            "updates": names(tf.get_collection("update_ops")),
            "losses": names(tf.get_collection("regularization_losses")),
        }
        return {key: fact for key, fact in facts.items() if fact}

    def observe(self, outputs):
        """Names, shapes, values and gradients from fixed weights, and the variables after two rounds of updates."""
        tf, facts = self.tf, self.graph_facts(outputs)
        outputs = [*tf.nest.flatten(outputs), *tf.get_collection("regularization_losses")]
        total = sum(tf.reduce_sum(tf.sin(tf.cast(y, tf.float32) + 0.5)) for y in outputs)
        sources = [x for x in self.feeds if x.dtype.is_floating] + tf.trainable_variables()
        gradients = [tf.convert_to_tensor(g) for g in tf.gradients(total, sources) if g is not None]
        with self.session() as session:
            for variable in tf.global_variables():
                is_spread = variable.op.name.endswith(("variance", "stddev"))
                variable.load(noise(variable.op.name, variable.shape.as_list()) / 2 + is_spread, session)
            facts["values"] = [digest(each) for each in session.run(outputs + gradients, self.feeds)]
            if "updates" in facts:
                for _ in range(2):
                    session.run(tf.get_collection("update_ops"), self.feeds)
                facts["updated"] = [digest(each) for each in session.run(tf.global_variables())]
        return facts

    def sparse(self, *shape, dtype="float32", order=1):
        """A fed sparse tensor with about half of its elements, listed backwards if `order` is -1."""
        dense = noise(f"sparse {len(self.feeds)}", shape)
        indices = np.argwhere(dense > 0)[::order]
        values = self.fed((dense[tuple(indices.T)] * 8 - 3).astype(dtype), dtype)
        return self.tf.SparseTensor(self.fed(indices, "int64"), values, shape)

    def given(self, value):
        return self.fed(value, "float32")

    def expression(self, text, **names):
        """Types, values and gradients. In the text, `x(2, 3)` is an input and `p(2, 3)` one in (0, 1).

        `given(...)` and `fed(...)` are inputs with those values, as floats and as integers.
        """
        tf = self.tf

        def positive(*shape, dtype="float32"):
            return self.fed(noise(f"input {len(self.feeds)}", shape) * 0.45 + 0.5, dtype)

        names = dict(names, tf=tf, np=np, inf=np.inf, nan=np.nan)
        names.update(x=self.x, p=positive, fed=self.fed, given=self.given, sparse=self.sparse)
        results = tf.nest.flatten(eval(re.sub("^(bad |in full |no gradient )*", "", text), names), True)
        parts = [part for y in results for part in ([tf.real(y), tf.imag(y)] if y.dtype.is_complex else [y])]
        terms = [tf.reduce_sum(tf.sin(tf.cast(y, tf.float32) + 0.5)) for y in parts if y.dtype.is_floating]
        sources = [x for x in self.feeds if x.dtype.is_floating and "no gradient" not in text]
        gradients = tf.gradients(sum(terms), sources, unconnected_gradients="zero") if terms and sources else []
        with self.session() as session:
            values = session.run(parts + [tf.convert_to_tensor(g) for g in gradients], self.feeds)
        assert all(y.shape.is_compatible_with(np.shape(value)) for y, value in zip(parts, values))
        summary = in_full if "in full " in text else digest
        return {
            "types": " ".join(y.dtype.name for y in results),
            "known sizes": [None if y.shape.ndims is None else y.shape.as_list() for y in results],
            "values": [repr(np.array(x).tolist()) if np.array(x).dtype.kind in "OS" else summary(x) for x in values],
        }


def expressions(table, **names):
    """A case for each line. One that starts with "bad" must fail, and one with "no gradient" is not differentiated.

    One with "in full" records every element, since a digest hides all but the largest, or all but a NaN.
    """

    def case(text):
        return lambda bench: bench.expression(text, **{name: make(bench) for name, make in names.items()})

    return {line.strip(): case(line.strip()) for line in table.strip().splitlines()}


def read_table(path):
    """The names in a file of cases. It has `CASES`, or `EXPRESSIONS` with `NAMES`, functions of the bench, to use."""
    table = runpy.run_path(str(path))
    return dict(table, CASES=table.get("CASES") or expressions(table["EXPRESSIONS"], **table.get("NAMES", {})))


def outcome(name, case, tf, **session_options):
    """A case returns tensors to observe, or else a dictionary of facts. One named "bad ..." gives its error."""
    with tf.Graph().as_default():
        bench = Bench(tf, **session_options)
        try:
            result = case(bench)
            return json.loads(json.dumps(result if isinstance(result, dict) else bench.observe(result)))
        except (ValueError, TypeError, NotImplementedError, AttributeError, tf.errors.OpError) as error:
            if not name.startswith("bad"):
                raise
            return {"error": type(error).__name__}
