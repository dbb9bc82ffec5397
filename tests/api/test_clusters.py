"""Servers within one process, and workers that train together on them."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import minigraph as tf


def test_sessions_on_a_server_share_variables_and_named_queues():
    server = tf.train.Server.create_local_server()
    v = tf.Variable([1.0, 2.0], name="v")
    step = tf.assign_add(v, v * 0.5)
    named, private = tf.FIFOQueue(3, tf.int32, shared_name="q"), tf.FIFOQueue(3, tf.int32)
    with tf.Session(server.target) as first:
        first.run([v.initializer, named.enqueue(7), private.enqueue(8)])
        first.run(step)
    with tf.Graph().as_default(), tf.Session(server.target) as other:
        assert other.run(tf.Variable([0.0, 0.0], name="v")).tolist() == [1.5, 3]
    with tf.Session(server.target) as second:
        assert second.run([named.dequeue(), private.size()]) == [7, 0]
        assert second.run(step).tolist() == [2.25, 4.5]
    with pytest.raises(tf.errors.FailedPreconditionError, match="uninitialized value v"):
        tf.Session(tf.train.Server.create_local_server().target).run(v)


def test_a_compiled_step_follows_a_variable_that_another_session_moves():
    target = tf.train.Server.create_local_server().target
    v = tf.Variable([1.0], validate_shape=False)
    total = tf.reduce_sum(v * 2)
    reader, writer = tf.Session(target), tf.Session(target)
    writer.run(v.initializer)
    assert [reader.run(total) for _ in range(3)] == [2] * 3
    writer.run(tf.assign(v, [1.0, 2.0], validate_shape=False))
    assert reader.run(total) == 6


def test_each_task_has_its_own_variables_and_each_session_its_own_generators():
    workers, _ = tf.test.create_local_cluster(2, 1)
    drawn = []
    for index, worker in enumerate(workers):
        with tf.Graph().as_default(), tf.device(f"/job:worker/task:{index}"), tf.Session(worker.target) as session:
            session.run(tf.Variable(index + 5, name="v").initializer)
            drawn.append(session.run(tf.random_uniform([], seed=1)))
    with tf.device("/job:worker/task:0"):
        v = tf.Variable(0, name="v", use_resource=True)
    element = tf.data.Dataset.from_tensors(1).map(lambda x: x + v).make_initializable_iterator()
    with tf.Session(workers[1].target) as session:
        session.run(element.initializer)
        assert session.run([v, element.get_next()]) == [5, 6]
    assert drawn[0] == drawn[1]


def test_closing_a_session_ends_its_wait_and_leaves_the_queue():
    target = tf.train.Server.create_local_server().target
    queue = tf.FIFOQueue(3, tf.int32, shared_name="q")
    item, put, waiting = queue.dequeue(), queue.enqueue(4), tf.Session(target)
    with pytest.raises(tf.errors.DeadlineExceededError):
        waiting.run(item, options=tf.RunOptions(timeout_in_ms=1))
    threading.Timer(0.1, waiting.close).start()
    with pytest.raises((tf.errors.CancelledError, RuntimeError), match="closed"):
        waiting.run(item)
    with tf.Session(target) as session:
        session.run(put)
        assert session.run(item) == 4


def test_reset_empties_only_the_named_containers():
    target = tf.train.Server.create_local_server().target
    with tf.container("a"):
        lost = tf.Variable(1)
    kept, old = tf.Variable(2), tf.Session(target)
    old.run(tf.global_variables_initializer())
    tf.Session.reset(target, ["a"])
    with pytest.raises(tf.errors.AbortedError):
        old.run(kept)
    assert tf.Session(target).run([kept, tf.is_variable_initialized(lost)]) == [2, False]


def test_a_task_of_another_process_is_refused_when_needed(monkeypatch):
    monkeypatch.setattr("minigraph.runtime.tasks._START_SECS", 0)
    cluster = tf.train.ClusterSpec({"ps": ["localhost:70001"], "worker": ["localhost:0"]})
    server = tf.train.Server(cluster.as_cluster_def(), "worker")
    assert tf.train.ClusterSpec(server.server_def.cluster) == cluster
    with tf.device(tf.train.replica_device_setter(cluster=cluster)):
        one, v = tf.constant(1), tf.Variable(1)
    session = tf.Session(server.target)
    assert session.run(one) == 1
    with pytest.raises(tf.errors.UnimplementedError, match=r"/job:ps.*cannot span processes"):
        session.run(v.initializer)
    with pytest.raises(tf.errors.NotFoundError, match="none of its servers"):
        tf.Session(tf.train.Server.create_local_server(start=False).target)
    with pytest.raises(ValueError, match="job_name"):
        tf.train.Server(cluster)


def test_synchronized_workers_apply_the_mean_of_their_gradients():
    workers, _ = tf.test.create_local_cluster(2, 1)
    finished = threading.Barrier(2, timeout=60)

    def work(index):
        setter = tf.train.replica_device_setter(1, worker_device=f"/job:worker/task:{index}")
        with tf.Graph().as_default(), tf.device(setter):
            step = tf.train.get_or_create_global_step()
            w, table = tf.Variable(8.0, name="w"), tf.Variable([[1.0], [2.0]], name="table")
            loss = tf.square(w - 2 * index) + tf.reduce_sum(tf.gather(table, [index]))
            optimizer = tf.train.SyncReplicasOptimizer(tf.train.GradientDescentOptimizer(0.25), 2)
            train, hook = optimizer.minimize(loss, step), optimizer.make_session_run_hook(index == 0, num_tokens=0)
            with tf.train.MonitoredTrainingSession(
                workers[index].target, index == 0, hooks=[hook], stop_grace_period_secs=0, max_wait_secs=60
            ) as session:
                tokens = []
                for _ in range(3):
                    tokens.append(session.run(train))
                    finished.wait()
                return tokens, session.run([w, table])

    with ThreadPoolExecutor(2) as pool:
        for tokens, (w, table) in pool.map(work, [1, 0]):
            assert tokens == [1, 2, 3]
            assert w == 1 + 7 / 8
            np.testing.assert_array_equal(table, [[0.25], [1.25]])


def test_resolvers(monkeypatch):
    resolvers = tf.distribute.cluster_resolver
    config = {"cluster": {"worker": ["a:1", "b:2"]}, "task": {"type": "worker", "index": 1}, "rpc_layer": "grpc"}
    monkeypatch.setenv("TF_CONFIG", json.dumps(config))
    found = resolvers.TFConfigClusterResolver()
    assert (found.master(), found.task_id) == ("grpc://b:2", 1)
    found.task_id = 0
    assert found.master(rpc_layer="x") == "x://a:1"
    simple = resolvers.SimpleClusterResolver(tf.train.ClusterSpec({"worker": ["c:3"], "ps": {2: "d:4"}}), "m")
    union = resolvers.UnionResolver(simple, found)
    assert union.cluster_spec().as_dict() == {"worker": ["c:3", "a:1", "b:2"], "ps": {2: "d:4"}}
    assert (union.master(), union.master("worker", 2, "grpc")) == ("m", "grpc://b:2")
    with pytest.raises(KeyError, match="Duplicate"):
        resolvers.UnionResolver(simple, simple).cluster_spec()
