"""Preconditioners, optimizers for workers, adaptive clipping, sampled batches and remapped checkpoints."""

import os
import tempfile

import numpy as np

TOLERANCES = {"shampoo": 5e-4, "ggt": 5e-4}
COMPILED = ("agn",)


def loss_of(b, sparse=False, use_resource=True):
    tf = b.tf
    matrix = tf.get_variable("matrix", initializer=np.float32(np.sin(np.arange(12) ** 2).reshape(4, 3)))
    vector = tf.get_variable("vector", initializer=[0.5, -1.0], use_resource=use_resource)
    rows = tf.gather(matrix, b.fed([2, 0, 2])) if sparse else matrix
    return tf.reduce_sum(tf.sin(3 * rows)) + tf.reduce_sum(vector**3)


def state_after(b, update, steps=3, start=()):
    tf = b.tf
    with b.bare_session() as session:
        for op in (tf.local_variables_initializer(), tf.global_variables_initializer(), start, *[update] * steps):
            session.run(op, b.feeds)
        kinds = {"global": tf.global_variables(), "local": tf.local_variables()}
        found = session.run({f"{kind} {each.op.name}": each for kind in kinds for each in kinds[kind]})
    return {name: np.ravel(value).tolist() for name, value in found.items()}


def trained(make, sparse=False):
    def case(b):
        step = b.tf.train.get_or_create_global_step()
        return state_after(b, make(b.contrib.opt, b.tf.train, step).minimize(loss_of(b, sparse), step))

    return case


def shampoo(sparse=False, **options):
    options = {"learning_rate": 0.1, "epsilon": 0.1, **options}
    return trained(lambda opt, _, step: opt.ShampooOptimizer(step, **options), sparse)


def worker(b, getter, make, *task):
    tf, getter = b.tf, getter("/cpu:0")
    step = tf.train.get_or_create_global_step()
    with tf.variable_scope("", custom_getter=getter):
        loss = loss_of(b, use_resource=False)
        tf.get_variable("frozen", initializer=1.0, trainable=False, collections=["variables"])
    optimizer = make(tf.train.MomentumOptimizer(0.05, 0.5), getter)
    pairs = optimizer.compute_gradients(loss)
    with tf.control_dependencies([gradient for gradient, _ in pairs]):
        update = optimizer.apply_gradients(pairs, step)
    facts = state_after(b, update, 5, optimizer.get_init_op(*task))
    if hasattr(optimizer, "swapping_saver"):
        with tempfile.TemporaryDirectory() as folder, b.session() as session:
            path = optimizer.swapping_saver().save(session, f"{folder}/model", write_meta_graph=False)
            facts["saved"] = tf.train.list_variables(path)
    return facts


def elastic(b, **options):
    opt = b.contrib.opt
    return worker(
        b, opt.ElasticAverageCustomGetter, lambda x, get: opt.ElasticAverageOptimizer(x, 2, get, 2, **options), 0
    )


def clipped(b, counts=False, **options):
    step = b.tf.train.get_or_create_global_step()
    clip = b.slim.adaptive_clipping_fn(0.3, 0.6, global_step=step if counts else None, **options)
    return state_after(b, b.slim.optimize_loss(loss_of(b), step, 0.1, "SGD", clip_gradients=clip), 4)


def drawn(b, batch, count=1):
    with b.session() as session, b.slim.queues.QueueRunners(session):
        return [session.run(batch) for _ in range(count)]


def rejected(b, many):
    numbers = b.tf.range(6) if many else b.tf.train.range_input_producer(6, shuffle=False).dequeue()
    batch = b.contrib.training.rejection_sample(
        [numbers, numbers * 2], lambda x: b.tf.to_float(x[0] % 2), 4, enqueue_many=many, runtime_checks=True
    )
    return {"shapes": [x.shape.as_list() for x in batch], "values": np.array(drawn(b, batch, 2)).tolist()}


def stratified(b, targets, **options):
    labels = b.tf.constant([0, 1, 2, 1])
    data, found = b.contrib.training.stratified_sample(
        [b.tf.range(4)], labels, targets, 3, enqueue_many=True, **options
    )
    return {**b.graph_facts(), "values": np.array(drawn(b, [*data, found], 2)).tolist()}


def resampled(b, scope=None):
    weights = b.given([0.0, 1.0, 3.0])
    (rows,), rates = b.contrib.training.weighted_resample([weights], weights, 20.0, scope, mean_decay=0.5, seed=1)
    return state_after(b, b.tf.assign(b.tf.Variable(0.0, name="ratio"), b.tf.reduce_mean(rates / rows)), 2)


def remapped(make, shape, parts=1):
    def case(b):
        tf = b.tf
        stored = [tf.Variable(np.arange(4.0 * n, dtype="float32").reshape(4, n), name=f"old{n}") for n in (1, 4)]
        with tempfile.TemporaryDirectory() as folder, b.session() as session:
            path = tf.train.Saver(stored).save(session, f"{folder}/model", write_meta_graph=False)
            files = [os.path.join(folder, name) for name in ("old", "new")]
            for name, words in zip(files, ("abcd", "cxa")):
                with tf.gfile.Open(name, "w") as file:
                    file.write("\n".join(words) + "\n")
            initializer = make(
                b.contrib.framework,
                path,
                files,
                lambda shape: -tf.to_float(tf.reshape(tf.range(tf.reduce_prod(shape)), shape)),
            )
            new = tf.get_variable("new", shape, initializer=initializer, partitioner=tf.fixed_size_partitioner(parts))
            session.run(tf.global_variables_initializer())
            return {"value": session.run(tf.convert_to_tensor(new)).tolist()}

    return case


def records(b):
    with tempfile.TemporaryDirectory() as folder:
        for name in "ab":
            with b.tf.python_io.TFRecordWriter(
                f"{folder}/{name}", b.tf.python_io.TFRecordCompressionType.GZIP
            ) as writer:
                for number in range(3):
                    writer.write(f"{name}{number}".encode())
        kind = b.tf.python_io.TFRecordCompressionType.GZIP
        source = b.contrib.framework.RecordInput(f"{folder}/*", 3, 4, batches=2, compression_type=kind).get_yield_op()
        with b.session() as session:
            epochs = [session.run(source) for _ in range(2)]
    return {"shape": np.shape(epochs), "epochs": [sorted(x.decode() for row in each for x in row) for each in epochs]}


def nests(b):
    nest, sparse = b.contrib.framework.nest, b.sparse(2, 2)
    structure = [(1, 2), {"b": [3], "a": (4,)}, 5]
    return {
        "by type": str(nest.get_traverse_shallow_structure(lambda x: not isinstance(x, tuple), structure)),
        "by child": str(
            nest.get_traverse_shallow_structure(lambda x: (True, False) if x == (1, 2) else True, structure)
        ),
        "composite": [nest.is_sequence_or_composite(each) for each in (sparse, sparse.values, [], "text")],
    }


CASES = {
    "shampoo": shampoo(),
    "shampoo, iterative": shampoo(use_iterative_root=True),
    "shampoo, decaying": shampoo(gbar_decay=0.5, gbar_weight=0.7, mat_gbar_decay=0.8, mat_gbar_weight=0.4, alpha=0.7),
    "shampoo, at intervals": shampoo(svd_interval=2, precond_update_interval=2, learning_rate=lambda t: 0.1 / (t + 1)),
    "shampoo, diagonal": shampoo(max_matrix_size=2),
    "shampoo, sparse": shampoo(True),
    "shampoo, sparse and diagonal": shampoo(True, max_matrix_size=3),
    "ggt": trained(lambda opt, *_: opt.GGTOptimizer(0.1, 0.5, window=2, svd_eps=0.01)),
    "ggt, within the span": trained(lambda opt, *_: opt.GGTOptimizer(0.1, window=4, eps=0.5, svd_eps=0.01)),
    "fresh": trained(lambda opt, train, _: opt.DropStaleGradientOptimizer(train.MomentumOptimizer(0.1, 0.5), 0), True),
    "stale": trained(lambda opt, train, _: opt.DropStaleGradientOptimizer(train.GradientDescentOptimizer(0.1), -1)),
    "elastic": elastic,
    "elastic, with rates": lambda b: elastic(b, moving_rate=0.3, rho=0.7),
    "model average": lambda b: worker(
        b,
        b.contrib.opt.ModelAverageCustomGetter,
        lambda x, get: b.contrib.opt.ModelAverageOptimizer(x, 1, True, get, 2),
    ),
    "agn": lambda b: worker(
        b, b.contrib.opt.AGNCustomGetter, lambda x, get: b.contrib.opt.AGNOptimizer(x, 1, get, 2), 0
    ),
    "adaptive clipping": clipped,
    "adaptive clipping, bounded": lambda b: clipped(b, True, static_max_norm=1.5, name="bound"),
    "rejection": lambda b: rejected(b, False),
    "rejection of many": lambda b: rejected(b, True),
    "stratified": lambda b: stratified(b, [0.0, 1.0, 0.0]),
    "stratified, known shares": lambda b: stratified(b, [0.5, 0.0, 0.5], init_probs=[0.25, 0.5, 0.25]),
    "bad shares": lambda b: stratified(b, [0.5, 0.5], init_probs=[0.25, 0.5, 0.25]),
    "weighted resample": resampled,
    "weighted resample, named": lambda b: resampled(b, "mine"),
    "remapped matrix": remapped(
        lambda module, path, files, fill: module.load_and_remap_matrix_initializer(
            path, "old4", 3, 3, -1, *files, *files, 2, 1, fill
        ),
        [5, 4],
        2,
    ),
    "remapped embedding": remapped(
        lambda module, path, files, fill: module.load_embedding_initializer(path, "old4", 3, 4, *files, 2, 1, fill),
        [4, 4],
    ),
    "remapped bias": remapped(
        lambda module, path, files, fill: module.load_linear_multiclass_bias_initializer(path, "old1", 3, *files, 1),
        [4, 1],
    ),
    "remapped slot": remapped(
        lambda module, path, files, fill: module.load_variable_slot_initializer(
            path, "old4", None, 2, 3, None, None, *files
        ),
        [2, 3],
    ),
    "bad remapped width": remapped(
        lambda module, path, files, fill: module.load_embedding_initializer(path, "old4", 3, 2, *files), [3, 2]
    ),
    "bad remapped shape": remapped(
        lambda module, path, files, fill: module.load_embedding_initializer(path, "old4", 3, 4, *files), [5, 4]
    ),
    "records": records,
    "nests": nests,
}
LOOKED_UP = ("tf.contrib.opt", "tf.contrib.framework")
