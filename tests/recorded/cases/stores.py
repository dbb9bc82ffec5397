"""Cases for accumulators, dense tables, characters, handles and loss scales."""

import contextlib
import os
import sqlite3
import tempfile

import numpy as np


def plain(value):
    if isinstance(value, (list, tuple)):
        return [plain(each) for each in value]
    if isinstance(value, (np.ndarray, np.generic)):
        return plain(value.tolist())
    return value.decode("latin-1") if isinstance(value, bytes) else value


def in_turn(b, *fetches):
    with b.session() as session:
        return {"values": [plain(session.run(each)) for each in fetches]}


def dense(reduction):
    def case(b):
        q = b.tf.ConditionalAccumulator("float32", [None], reduction_type=reduction)
        steps = [q.set_global_step(2), *(q.apply_grad([1.0, step], step) for step in (1, 2, 5)), q.num_accumulated()]
        return in_turn(b, *steps, q.take_grad(1), q.apply_grad([1.0], 2), q.apply_grad([3.0], 3), q.take_grad(1))

    return case


def sparse(shape, *gradients, reduction="MEAN"):
    def case(b):
        q = b.tf.SparseConditionalAccumulator("float32", shape, reduction_type=reduction)
        steps = [q.apply_grad(rows, np.float32(np.outer(rows, [i + 1, 1]))) for i, rows in enumerate(gradients)]
        return in_turn(b, *steps, q.num_accumulated(), q.take_grad(1))

    return case


def table(keys, values, default, empty, deleted):
    def case(b):
        tf = b.tf
        given = tf.constant(keys, "string" if isinstance(empty, str) else "int64")
        made = tf.lookup.experimental.DenseHashTable(given.dtype, "float32", default, empty, deleted, 4)
        steps = made.insert(given, values), made.size(), made.export(), made.remove(given[:1]), made.lookup(given)
        return dict(
            in_turn(b, *steps), saved=[x.name for each in tf.get_collection("saveable_objects") for x in each.specs]
        )

    return case


def value(text):
    def case(b):
        results = b.tf.nest.flatten(eval(text, {"tf": b.tf, "mixed": "a\u00e9\u4e2d\U0001f600\n"}))
        return dict(in_turn(b, results), types=[y.dtype.name for y in results])

    return case


def handles(b):
    tf = b.tf
    x = tf.placeholder_with_default([1.0, 2.0], [2])
    with b.session() as session:
        kept = session.run(tf.get_session_handle(x * 2))
        holder, read = tf.get_session_tensor(kept.handle, tf.float32)
        values = [kept.eval(), session.run(read + 1, {holder: kept.handle}), session.run(x * 3, {x: kept})]
        holder, delete = tf.delete_session_tensor(kept.handle)
        return {"values": plain([*values, session.run(delete, {holder: kept.get_raw_handle()})])}


def sections(b):
    tf = b.tf
    v, section = tf.Variable(0.0, use_resource=True), tf.CriticalSection()

    def double():
        with tf.control_dependencies([v.assign(v * 2 + 1)]):
            return v.read_value()

    results = [section.execute(double) for _ in range(4)]
    return in_turn(b, tf.sort(results), results[3], v, section.execute(lambda: v.assign_add(1).op), v)


def scaled(make):
    def case(b):
        tf = b.tf
        w, factor, step = tf.Variable([1.0, 2.0]), tf.placeholder(tf.float32, []), tf.train.get_or_create_global_step()
        scale = make(tf)
        optimizer = tf.train.experimental.MixedPrecisionLossScaleOptimizer(tf.train.MomentumOptimizer(0.1, 0.5), scale)
        train, now, seen = optimizer.minimize(tf.reduce_sum(w * w) * factor, step), scale(), []
        with b.session() as session:
            for each in (1, 1, 1, np.inf if "initial_loss_scale" in scale.get_config() else 2, 1):
                session.run(train, {factor: each})
                seen.append(plain(session.run([w, now, step])))
        return {"seen": seen, "variables": sorted(v.name for v in tf.global_variables()), "config": scale.get_config()}

    return case


def synchronized(b):
    """One thread plays two workers and the chief's runner."""
    tf = b.tf
    w, table, step = (
        tf.Variable(2.0, name="w"),
        tf.Variable([[1.0], [2.0]], name="table"),
        tf.train.create_global_step(),
    )
    row, averages = tf.placeholder(tf.int32, [1]), tf.train.ExponentialMovingAverage(0.5)
    optimizer = tf.train.SyncReplicasOptimizer(tf.train.MomentumOptimizer(0.1, 0.5), 2, 1, averages, [w])
    train, seen = optimizer.minimize(tf.reduce_sum(tf.square(w * tf.gather(table, row))), step), []
    start = optimizer.get_init_tokens_op(2)
    with b.session() as session:
        session.run(optimizer.chief_init_op)
        session.run(start)
        for rows in (0, 1), (1, 1, 0):  # In the second round, the first gradient is stale.
            tokens = [session.run(train, {row: [each]}) for each in rows]
            session.run(optimizer.get_chief_queue_runner().enqueue_ops)
            seen.append(plain([tokens, session.run([w, table, step, averages.average(w)])]))
            session.run(start)
    return {"seen": seen, "variables": [v.name for v in tf.global_variables() + tf.local_variables()]}


def query(b):
    tf = b.tf
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "rows.db")
        with contextlib.closing(sqlite3.connect(path)) as database, database:
            database.execute("CREATE TABLE t (a, b, c, d)")
            database.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", [("x", 300, 1.5, 2), (7, "12a", None, 0)])
        rows = tf.data.experimental.SqlDataset(
            "sqlite", path, "SELECT * FROM t", (tf.string, tf.int8, tf.float64, tf.bool)
        )
        row = rows.make_one_shot_iterator().get_next()
        return in_turn(b, row, row)


def specs(b):
    tf = b.tf
    slices = tf.IndexedSlices(tf.zeros([2, 3]), tf.constant([0, 1]))
    array, wide = tf.TensorArraySpec([2]), tf.TensorArraySpec([3])
    maybe = tf.data.Dataset.range(1).map(lambda x: tf.data.experimental.Optional.from_value(x + 4))
    answers = [
        tf.IndexedSlicesSpec([None, 3], indices_dtype=tf.int32).is_compatible_with(slices),
        tf.IndexedSlicesSpec([None, 3]).is_compatible_with(slices),
        array.is_compatible_with(tf.TensorArray(tf.float32, 1, infer_shape=False)),
        array.is_compatible_with(wide),
        tf.TensorSpec([2]).most_specific_compatible_type(tf.TensorSpec([3])) == tf.TensorSpec([None]),
        isinstance(tf.data.experimental.TensorStructure(tf.int32, [1]), tf.TypeSpec),
        maybe.element_spec == tf.OptionalSpec(tf.TensorSpec([], tf.int64)),
    ]
    return dict(in_turn(b, maybe.map(lambda x: x.get_value()).make_one_shot_iterator().get_next()), answers=answers)


VALUES = r"""
tf.strings.unicode_decode_with_offsets(mixed, "UTF-8", replace_control_characters=True)
[tf.strings.unicode_decode_with_offsets(b"a\xff\xe4\xb8b\xe4", "UTF-8", errors) for errors in ("replace", "ignore")]
tf.strings.unicode_decode(mixed.encode("UTF-16-BE"), "UTF-16-BE"), tf.strings.unicode_decode("", "UTF-8")
tf.strings.unicode_split_with_offsets(mixed, "UTF-8"), tf.strings.unicode_split(b"a\xffb", "UTF-8", replacement_char=63)
tf.strings.unicode_encode([[72, 0x4E2D], [0x110000, 65]], "UTF-8"), tf.strings.unicode_encode([72], "UTF-32-BE")
tf.strings.bytes_split(mixed)
tf.strings.ngrams(["a", "b", "c"], [1, 2], "|"), tf.strings.ngrams(["a", "b"], 3, pad_values=("<", ">"))
tf.strings.ngrams(["a"], 5, pad_values="_", padding_width=1, preserve_short_sequences=True), tf.strings.ngrams(["a"], 2)
"""
CASES = {
    **{text: value(text) for text in VALUES.strip().splitlines()},
    "bad strict decoding": value('tf.strings.unicode_decode(b"\\xff", "UTF-8", "strict")'),
    "dense mean": dense("MEAN"),
    "dense sum": dense("SUM"),
    "sparse mean": sparse([5, 2], [0, 2], [2, 4], [1, 2]),
    "sparse sum": sparse(None, [0, 2], [2, 4], reduction="SUM"),
    "sparse out of order": sparse((), [3, 1, 1], [1, 3], [4, 1]),
    "bad sparse row": sparse([3, 2], [3]),
    "bad sparse width": sparse([3, 3], [1]),
    "bad take": lambda b: in_turn(b, b.tf.ConditionalAccumulator("float32").take_grad(0)),
    "table of numbers": table([11, 3, -5, 19], [1.0, 2.0, 3.0, 4.0], -1.0, 0, -1),
    "table of words": table(["a", "bc", "def"], [[1.0, 2.0]] * 3, [0.0, 9.0], "", "$"),
    "table of vectors": table([[1, 2], [2, 1], [0, 7]], [1.0, 2.0, 3.0], -1.0, [0, 0], [-1, -1]),
    "bad reserved key": table([0], [1.0], -1.0, 0, -1),
    "handles": handles,
    "sections": sections,
    "fixed scale": scaled(lambda tf: tf.train.experimental.FixedLossScale(8)),
    "dynamic scale": scaled(lambda tf: tf.train.experimental.DynamicLossScale(4, 2)),
    "synchronized": synchronized,
    "query": query,
    "specs": specs,
}
COMPILED = ("sections", "handles", "dynamic")
