"""Scripts that the tests launch as jobs: `mpiexec -n N python jobs.py FOLDER NAME...`. They also run alone."""

import contextlib
import json
import os
import signal
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np

import minigraph as tf
from minigraph.framework import job

STEPS, BATCH = 6, 10


def batch(step):
    random = np.random.default_rng(step)
    return random.integers(11, size=BATCH), random.normal(size=(BATCH, 4))


def errors_of(tokens, targets, mesh=None):
    """No size divides evenly by both 2 and 3."""

    def variable(name, shape, mapping):
        made = tf.get_variable(name, shape, tf.float64, tf.random_normal_initializer(seed=len(name)))
        return made if mesh is None else tf.sharding.mesh_split(made, mesh, mapping)

    hidden = tf.gather(variable("table", [11, 5], [0, -1]), tokens)
    hidden = tf.tanh(hidden @ variable("up", [5, 7], [-1, 0]) + variable("bias", [7], [0]))
    return tf.reduce_sum(tf.square(hidden @ variable("downward", [7, 4], [0, -1]) - targets), 1)


def train_on_mesh(folder, dies_at=None):
    """Trains on from the folder's checkpoint, and gives the loss of each step that it ran."""
    rank, size = job.place()
    tokens, targets = tf.placeholder(tf.int64, [BATCH]), tf.placeholder(tf.float64, [BATCH, 4])
    tf.sharding.split(targets, 0, size)
    loss = tf.reduce_mean(errors_of(tokens, targets, np.arange(size)[::-1]))
    step = tf.train.create_global_step()
    train, saver, losses = tf.train.AdamOptimizer(0.05).minimize(loss, step), tf.train.Saver(max_to_keep=2), {}
    with tf.Session() as session:
        if latest := tf.train.latest_checkpoint(folder):
            saver.restore(session, latest)
        else:
            session.run(tf.global_variables_initializer())
        for number in range(session.run(step), STEPS):
            if number == dies_at and rank == size - 1:
                os.kill(os.getpid(), signal.SIGKILL)
            losses[number] = session.run([loss, train], dict(zip((tokens, targets), batch(number))))[0]
            saver.save(session, f"{folder}/model", number + 1)
        stored = sum(array.nbytes for array in session._storage.arrays.values())
        return {"losses": [*losses.values()], "stored": stored, "up": session.run(tf.trainable_variables()[1]).tolist()}


def train_replicas(folder):
    """The batch does not divide evenly by 3, and each rank would start `offset` elsewhere."""
    strategy = tf.distribute.experimental.MultiWorkerMirroredStrategy()
    rank, size = job.place()
    tokens, targets = tf.placeholder(tf.int64, [None]), tf.placeholder(tf.float64, [None, 4])
    with strategy.scope():
        offset, optimizer = tf.Variable(np.full(4, 0.5 + rank), name="offset"), tf.train.MomentumOptimizer(0.01, 0.5)
        seen = tf.Variable(0, trainable=False, aggregation=tf.VariableAggregation.SUM)

        def replica():
            errors = errors_of(tokens, targets + offset)
            train = optimizer.minimize(tf.reduce_sum(errors) / BATCH)
            return errors, tf.group(train, seen.assign_add(tf.size(tokens))), tf.metrics.mean(errors)

        errors, train, (mean, update) = strategy.run(replica)
    fetches = [strategy.reduce("MEAN", errors, axis=0), strategy.gather(errors, 0), train, update]
    saver, results = tf.train.Saver(), []
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        for number in range(3):
            feeds = {x: np.array_split(whole, size)[rank] for x, whole in zip((tokens, targets), batch(number))}
            loss, every, *_ = session.run(fetches, feeds)
            results += [loss, *every]
            saver.save(session, f"{folder}/replicas")
        calls = session.explain(train, feeds).exchanges
        return {
            "values": [*results, *map(float, session.run([seen, mean])), *session.run(offset)],
            "sums": [call.bytes for call in calls if call.kind == "sum"],
        }


def draw_without_seed(folder):
    size = job.place()[1]
    split = tf.sharding.split(tf.Variable(tf.random_normal([12])), 0, size)
    whole = tf.Variable(tf.random_normal([3]))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return np.concatenate(session.run([split, whole])).tolist()


def start_differently(folder):
    rank, size = job.place()
    w, scale = tf.sharding.split(tf.Variable(np.ones(4)), 0, size), tf.Variable(np.float64(rank), name="scale")
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        try:
            return session.run(tf.reduce_sum(w * scale))
        except tf.errors.InvalidArgumentError as error:
            return error.message


def save_by_the_clock(folder):
    """Only the first rank's clock says that a checkpoint is due."""
    rank, size = job.place()
    w, step = tf.sharding.split(tf.Variable(np.ones(4)), 0, size), tf.train.create_global_step()
    train = tf.group(w.assign(w * 2), step.assign_add(1))
    options = {"save_checkpoint_secs": 1e6 if rank else 1e-9, "save_summaries_steps": 0, "log_step_count_steps": 0}
    with tf.train.MonitoredTrainingSession(checkpoint_dir=f"{folder}/timed", **options) as session:
        session.run(train)
        session.run(train)
        return tf.train.load_variable(f"{folder}/timed", "Variable").tolist()


def read_datasets(folder):
    strategy = tf.distribute.experimental.MultiWorkerMirroredStrategy()
    split = strategy.make_dataset_iterator(tf.data.Dataset.range(4).batch(3))
    dealt = strategy.make_input_fn_iterator(
        lambda context: tf.data.Dataset.range(4).shard(context.num_input_pipelines, context.input_pipeline_id)
    )
    fetches = [split.get_next(), dealt.get_next()]
    with tf.Session(passes=tf.passes.reference_pipeline()) as session:
        session.run([split.initializer, dealt.initializer])
        return [[each.tolist() for each in session.run(fetches)] for _ in range(2)]


def fetch_on_chief(folder):
    """The other ranks go on to another step first, and then end."""
    rank, size = job.place()
    w = tf.sharding.split(tf.Variable(np.arange(6.0), name="w"), 0, size)
    total, messages = tf.reduce_sum(w * w), []
    with tf.Session() as session:
        session.run(w.initializer)
        session.run(total)
        for fetch in [w, total, total] if rank == 0 else [total, total]:
            try:
                messages.append(float(session.run(fetch)))
            except tf.errors.FailedPreconditionError as error:
                messages.append(error.message)
    return messages


def fail_to_write(folder):
    from minigraph.formats.checkpoint import parts

    rank, size = job.place()
    w = tf.sharding.split(tf.Variable(np.arange(6.0), name="w"), 0, size)
    with tf.Session() as session, contextlib.ExitStack() as patches:
        session.run(w.initializer)
        saver = tf.train.Saver(sharded=True)
        saver.save(session, f"{folder}/full/first")
        if rank == 1:
            patches.enter_context(mock.patch.object(parts, "write_bundle", side_effect=OSError("the disk is full")))
        try:
            saver.save(session, f"{folder}/full/second")
        except (OSError, tf.errors.OpError) as error:
            return str(error)
    return None


def random_graphs(folder):
    from random_annotations import check_annotated_graph

    for seed in range(*map(int, os.environ.get("MINIGRAPH_SEEDS", "0:1").split(":"))):
        check_annotated_graph(seed, job.place()[1], tf.passes.default_pipeline(), runs=2, local_devices=1)
    return True


def die_midway(folder):
    train_on_mesh(folder, dies_at=3)


def raise_on_one_rank(folder):
    rank, size = job.place()
    x = tf.placeholder(tf.float32, [6])
    total = tf.reduce_sum(tf.sharding.split(x, 0, size))
    if rank == 1:
        raise ValueError("bad data on this rank")
    tf.Session().run(total, {x: np.ones(6)})


def oversleep(folder):
    job.join().timeout_secs = 0.2
    x = tf.placeholder(tf.float32, [6])
    total = tf.reduce_sum(tf.sharding.split(x, 0, job.place()[1]))
    time.sleep(1000 * job.place()[0])
    tf.Session().run(total, {x: np.ones(6)})


if __name__ == "__main__":
    folder, *names = sys.argv[1:]
    found = {}
    for name in names:
        with tf.Graph().as_default():
            found[name] = globals()[name](folder)
    Path(folder, f"rank{job.place()[0]}.json").write_text(json.dumps(found))
