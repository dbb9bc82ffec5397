"""Threads, forks and signals."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import minigraph as tf


@pytest.mark.parametrize("side", [2, 300])
def test_threads_that_share_a_session_lose_no_update_and_see_whole_ones(side):
    v, x = tf.Variable(tf.zeros([side, side])), tf.placeholder(tf.float32, [side, side])
    update = tf.assign_add(v, tf.matmul(x, tf.ones([side, side]))).op
    spread, identity = tf.reduce_max(tf.matmul(x, v)) - tf.reduce_min(v), np.eye(side, dtype=np.float32)
    with tf.Session() as session, ThreadPoolExecutor(4) as pool:
        session.run(v.initializer)
        results = pool.map(lambda i: session.run(spread if i % 2 else update, {x: identity}), range(200))
        assert set(results) == {None, 0}
        assert (session.run(v) == 100).all()


def test_several_sessions_run_at_once():
    v = tf.Variable(tf.ones([200, 200]))
    double = tf.assign(v, tf.matmul(v, 2 * tf.eye(200)))

    def run(times):
        with tf.Session(graph=v.graph) as session:
            session.run(v.initializer)
            return np.unique([session.run(double) for _ in range(times)][-1]).tolist()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, [20, 30, 40])) == [[2**20], [2**30], [2**40]]


def test_a_py_func_may_run_the_session_and_wait_for_another_thread():
    v, barrier = tf.Variable(1.0), threading.Barrier(2, timeout=20)
    bump, session = tf.assign_add(v, 1.0), tf.Session()

    def meet():
        barrier.wait()
        return session.run(bump)

    y = tf.reshape(tf.py_func(meet, [], tf.float32), []) + 0 * v
    session.run(v.initializer)
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(session.run, [y, y])) == [2, 3]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_runs_old_steps_and_new_ones():
    x = tf.placeholder(tf.float32, [300, 300])
    y, feeds = tf.reduce_sum(tf.matmul(x, x)[0]), {x: np.ones((300, 300), np.float32)}
    session, context = tf.Session(), multiprocessing.get_context("fork")
    assert session.run(y, feeds) == 90000
    queue = context.SimpleQueue()
    child = context.Process(target=lambda: queue.put([session.run(y, feeds), session.run(y + 1, feeds)]))
    child.start()
    child.join(60)
    assert child.exitcode == 0
    assert queue.get() == [90000, 90001]


def test_ctrl_c_stops_an_endless_loop(request):
    # A process that a shell starts in the background ignores the signal, and then Python installs no handler.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    limit = tf.placeholder(tf.float32, [])
    (x,) = tf.while_loop(lambda x: x > limit, lambda x: [x / 2], [1.0], return_same_structure=True)
    with tf.Session() as session:
        assert session.run(x, {limit: 0.3}) == 0.25
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
            session.run(x, {limit: -1})
        assert session.run(x, {limit: 0.2}) == 0.125
