import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import minigraph as tf


@pytest.fixture
def session():
    with tf.Session(config=tf.ConfigProto(operation_timeout_in_ms=30_000)) as session:
        yield session


@pytest.fixture
def later(session):
    """Runs a step in another thread, and gives its future."""
    with ThreadPoolExecutor() as pool:
        yield lambda fetches: pool.submit(session.run, fetches)
        session.close()


def await_size(queue, wanted):
    size = queue.size()
    while size.eval() != wanted:
        time.sleep(0.002)


def test_order_names_and_closing(session):
    queue = tf.FIFOQueue(5, [tf.int32, tf.string], [(2,), ()], names=["x", "s"])
    fed = np.int32([[1, 2], [3, 4], [5, 6]])
    x = tf.placeholder(tf.int32)
    session.run(queue.enqueue_many({"x": x, "s": ["a", "b\0", "c"]}), {x: fed})
    fed[:] = 0
    assert session.run(queue.dequeue()["x"] * 2).tolist() == [2, 4]
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"component 0. Expected \[2\], got \[1\]"):
        session.run(queue.enqueue({"x": x, "s": ""}), {x: [1]})
    queue.close().run()
    with pytest.raises(tf.errors.OutOfRangeError, match=r"insufficient elements \(requested 3, current size 2\)"):
        session.run(queue.dequeue_many(3))
    assert queue.dequeue_many(0)["x"].eval().shape == (0, 2)
    assert queue.dequeue_up_to(3)["s"].eval().tolist() == [b"b\0", b"c"]
    assert session.run([queue.size(), queue.is_closed()]) == [0, True]
    for op in queue.enqueue({"x": [1, 2], "s": ""}), queue.close():
        with pytest.raises(tf.errors.CancelledError, match="closed"):
            op.run()


def test_the_other_orders_are_those_of_tensorflow(session):
    shuffled, ranked = tf.RandomShuffleQueue(10, 0, tf.int32, [()], seed=3), tf.PriorityQueue(5, [tf.string], [()])
    padded = tf.PaddingFIFOQueue(5, [tf.int32, tf.string], [[None], [None]])
    session.run([shuffled.enqueue_many([list(range(10))]), ranked.enqueue_many(([3, 1, 1], ["a", "b", "c"]))])
    session.run([padded.enqueue(([1], ["a", "b"])), padded.enqueue(([2, 3], ["c"]))])
    assert shuffled.dequeue_many(10).eval().tolist() == [7, 1, 4, 5, 6, 8, 0, 9, 2, 3]
    assert ranked.dequeue_many(3)[1].eval().tolist() == [b"b", b"c", b"a"]
    assert [x.tolist() for x in session.run(padded.dequeue_many(2))] == [[[1, 0], [2, 3]], [[b"a", b"b"], [b"c", b""]]]


def test_elements_of_any_shape_in_loops_and_chosen_queues(session):
    queues = [tf.FIFOQueue(9, tf.int32) for _ in range(2)]
    index = tf.placeholder(tf.int32, [])
    chosen = tf.QueueBase.from_list(index, queues)

    def body(i):
        with tf.control_dependencies([chosen.enqueue(tf.range(i))]):
            return i + 1

    session.run(tf.while_loop(lambda i: i < 4, body, [2]), {index: 1})
    total = tf.reduce_sum(queues[1].dequeue())
    assert [total.eval(), total.eval(), queues[0].size().eval()] == [1, 3, 0]


def test_shared_names_hold_within_a_session(session):
    first, second, odd = (tf.FIFOQueue(capacity, tf.int32, shared_name="q") for capacity in (3, 3, 4))
    first.enqueue(1).run()
    assert (second.size().eval(), tf.Session().run(second.size())) == (1, 0)
    with pytest.raises(tf.errors.InvalidArgumentError, match="capacity 3"):
        odd.size().eval()


def test_batches_may_exceed_the_capacity_and_waiting_enqueues_precede_a_close(session, later):
    queue = tf.FIFOQueue(2, tf.int32, [()])
    filling = later(queue.enqueue_many([list(range(7))]))
    await_size(queue, 2)
    queue.close().run()
    assert queue.dequeue_many(7).eval().tolist() == list(range(7))
    assert filling.result() is None


def test_cancelling_and_closing_the_session_wake_waiters(session, later):
    full, empty = tf.FIFOQueue(1, tf.int32, [()]), tf.FIFOQueue(1, tf.int32, [()])
    empty.enqueue(1).run()
    filling, taking = later(full.enqueue_many([[1, 2]])), later(empty.dequeue_many(2))
    await_size(full, 1)
    await_size(empty, 0)
    full.close(cancel_pending_enqueues=True).run()
    assert isinstance(filling.exception(), tf.errors.CancelledError)
    session.close()
    assert isinstance(taking.exception(), tf.errors.CancelledError)


def test_a_waiting_step_lets_go_of_its_variables(session, later):
    queue, v = tf.FIFOQueue(2, tf.int32, [()]), tf.Variable(0)
    session.run([v.initializer, queue.enqueue(1)])
    adding = later(v.assign_add(tf.reduce_sum(queue.dequeue_many(2))))
    await_size(queue, 0)
    session.run(queue.enqueue(v.assign(10)))
    assert adding.result() == 21


def test_a_timeout_loses_no_element(session):
    queue = tf.RandomShuffleQueue(5, 1, tf.int32, [()])
    queue.enqueue_many([[1, 2]]).run()
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(queue.dequeue_many(2), options=tf.RunOptions(timeout_in_ms=10))
    queue.close().run()
    assert sorted(queue.dequeue_many(2).eval()) == [1, 2]
