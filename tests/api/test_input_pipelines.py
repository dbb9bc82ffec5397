"""Batching, producers and readers, which are built on queues."""

import numpy as np
import pytest

import minigraph as tf


@pytest.fixture
def session():
    with tf.Session(config=tf.ConfigProto(operation_timeout_in_ms=30_000)) as session:
        yield session


def drain(session, fetches):
    session.run(tf.local_variables_initializer())
    coord, results = tf.train.Coordinator(), []
    tf.train.start_queue_runners(session, coord)
    with coord.stop_on_exception():
        while True:
            results.append(session.run(fetches))
    coord.join()
    return results


def test_threads_that_wait_on_a_full_queue_repeat_no_count_and_no_random_number(session):
    count = tf.Variable(0, collections=[tf.GraphKeys.LOCAL_VARIABLES]).count_up_to(200)
    batch = tf.train.batch({"n": count, "r": tf.random_uniform([], dtype=tf.float64)}, 8, num_threads=4, capacity=2)
    batches = drain(session, batch)
    assert sorted(np.concatenate([each["n"] for each in batches])) == list(range(200))
    assert len(set(np.concatenate([each["r"] for each in batches]))) == 200


def test_slices_are_shuffled_together_for_each_epoch(session):
    rows = tf.train.slice_input_producer([np.arange(7), -np.arange(7)], num_epochs=2, seed=1)
    x, y = tf.train.shuffle_batch(rows, 4, 10, 3, allow_smaller_final_batch=True)
    xs, ys = (np.concatenate(parts) for parts in zip(*drain(session, [x, y])))
    assert (x.name, x.shape.as_list()) == ("shuffle_batch:0", [None])
    assert sorted(xs) == sorted([*range(7)] * 2) != xs.tolist() == (-ys).tolist()
    assert [summary.op.name for summary in tf.get_collection("summaries")] == [
        "input_producer/input_producer/fraction_of_32_full",
        "shuffle_batch/fraction_over_3_of_7_full",
    ]


def test_joining_padding_and_dropping(session):
    numbers = [tf.train.range_input_producer(4, 1, shuffle=False).dequeue() for _ in range(3)]
    padded = tf.train.maybe_batch([tf.range(numbers[0])], numbers[0] % 2 > 0, 2, dynamic_pad=True)
    joined = tf.train.batch_join([[numbers[1]], [numbers[2] + 4]], 8)
    many = tf.train.maybe_shuffle_batch_join([[[1, 2]]], 3, 5, 1, [False, True], enqueue_many=True)
    ((padded, joined, many),) = drain(session, [padded, joined, many])
    assert (padded.tolist(), sorted(joined), many.tolist()) == ([[0, 0, 0], [0, 1, 2]], list(range(8)), [2, 2, 2])


def test_sparse_examples_give_sparse_batches(session):
    n = tf.cast(tf.train.range_input_producer(3, 1, shuffle=False).dequeue(), tf.int64)
    single = tf.train.batch({"s": tf.SparseTensor(tf.range(n)[:, None], tf.range(n) + 5, [n]), "n": n}, 3)
    rows = tf.SparseTensor([[2, 1], [0, 0]], ["b", "a"], [3, 2])
    ((single, many),) = drain(session, [single["s"], tf.train.batch([rows], 4, enqueue_many=True)])
    assert [part.tolist() for part in single] == [[[1, 0], [2, 0], [2, 1]], [5, 5, 6], [3, 2]]
    assert [part.tolist() for part in many] == [[[0, 0], [2, 1], [3, 0]], [b"a", b"b", b"a"], [4, 2]]


def test_serialized_tensors(session):
    serialized = tf.io.serialize_tensor([[1, 2]])
    assert tf.io.parse_tensor(serialized, tf.int32).eval().tolist() == [[1, 2]]
    for bad in tf.parse_tensor(serialized, tf.int64), tf.parse_tensor(b"\xff", tf.int32):
        with pytest.raises(tf.errors.InvalidArgumentError):
            bad.eval()


def test_a_monitored_session_raises_the_error_of_a_runner(tmp_path):
    batch = tf.train.batch([tf.read_file(str(tmp_path / "missing"))], 2)
    with pytest.raises(tf.errors.NotFoundError, match="missing"), tf.train.MonitoredSession() as monitored:
        monitored.run(batch)


def test_runners_survive_a_meta_graph():
    tf.identity(tf.train.batch([tf.train.range_input_producer(4, 1, shuffle=False).dequeue()], 2), "out")
    exported = tf.train.export_meta_graph()
    with tf.Graph().as_default(), tf.Session() as session:
        tf.train.import_meta_graph(exported)
        assert np.array(drain(session, "out:0")).tolist() == [[0, 1], [2, 3]]


PIPELINE = """
def build(path):
    tf.set_random_seed(4)
    _, line = tf.TextLineReader().read(tf.train.string_input_producer([path], num_epochs=2, seed=1))
    row = tf.train.slice_input_producer([np.arange(6)], num_epochs=2, shuffle=False)
    lines, rows = tf.train.shuffle_batch([line, *row], 4, capacity=30, min_after_dequeue=20, seed=2)
    tf.identity(lines, "lines"), tf.identity(rows, "rows")
    tf.summary.histogram("h", rows)

def batches():
    found = []
    with tf.train.MonitoredSession() as session:
        while True:
            lines, rows, _ = session.run(["lines:0", "rows:0", "h:0"])
            found.append((lines.tolist(), rows.tolist()))
    return repr(found)
"""


@pytest.mark.tensorflow
def test_input_pipelines_travel_both_ways_and_give_the_same_batches(tmp_path, tensorflow):
    (tmp_path / "text").write_text("a\nb\nc\nd\ne\nf\n")
    exec(PIPELINE, shared := {"tf": tf, "np": np})
    shared["build"](str(tmp_path / "text"))
    tf.train.export_meta_graph(tmp_path / "ours.meta")
    script = f"""{PIPELINE}
build(sys.argv[1] + "/text")
tf.train.export_meta_graph(sys.argv[1] + "/theirs.meta")
print(batches())
with tf.Graph().as_default():
    tf.train.import_meta_graph(sys.argv[1] + "/ours.meta")
    print(batches())
"""
    theirs, ours_there = tensorflow(script, tmp_path).splitlines()
    assert shared["batches"]() == theirs == ours_there != "[]"
    with tf.Graph().as_default():
        tf.train.import_meta_graph(tmp_path / "theirs.meta")
        assert shared["batches"]() == theirs


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: tf.TextLineReader(skip_header_lines=1), {"t:2": b"ab", "t:3": b"", "t:4": b"cd"}),
        (lambda: tf.FixedLengthRecordReader(2, 1, 1, 3), {"t:0": b"\r\n", "t:1": b"b\n"}),
        (lambda: tf.FixedLengthRecordReader(4), {"t:0": b"h\r\na", "t:1": b"b\n\nc"}),
        (tf.WholeFileReader, {"t": b"h\r\nab\n\ncd"}),
        (tf.IdentityReader, {"t": b"t"}),
        (lambda: tf.TFRecordReader(options="GZIP"), {"r:0": b"abc", "r:19": b"de"}),
    ],
)
def test_readers(session, tmp_path, monkeypatch, make, expected):
    monkeypatch.chdir(tmp_path)
    tf.write_file("t", b"h\r\nab\n\ncd").run()
    with tf.io.TFRecordWriter("r", "GZIP") as writer:
        writer.write(b"abc")
        writer.write(b"de")
    reader, queue = make(), tf.FIFOQueue(2, tf.string)
    queue.enqueue_many([[next(iter(expected))[0]] * 2]).run()
    keys, values = session.run(reader.read_up_to(queue, 9))
    assert dict(zip(map(bytes.decode, keys), values)) == expected
    assert [session.run(reader.read(queue)).value for _ in expected] == list(expected.values())
    assert reader.num_records_produced().eval() == 2 * len(expected)
    reader.reset().run()
    assert reader.num_work_units_completed().eval() == 0


def test_files_by_pattern_and_reader_state(session, tmp_path):
    session.run([tf.write_file(str(tmp_path / "new" / name), name) for name in ("b.txt", "a.txt", "c.bin")])
    names = tf.train.match_filenames_once(str(tmp_path / "new" / "*.txt"))
    reader = tf.WholeFileReader()
    _, content = reader.read(tf.train.string_input_producer(names, 1, shuffle=False))
    assert drain(session, content) == [b"a.txt", b"b.txt"]
    other = tf.WholeFileReader()
    other.restore_state(reader.serialize_state()).run()
    assert other.num_work_units_completed().eval() == 2


def test_a_feeding_runner_feeds_each_thread_from_its_own_function(session):
    queue, number = tf.FIFOQueue(8, tf.int32, [[]]), tf.placeholder(tf.int32, [])

    def feeding(*numbers):
        remaining = list(numbers)

        def feeds():
            if not remaining:
                raise tf.errors.OutOfRangeError(None, None, "No more.")
            return {number: remaining.pop()}

        return feeds

    enqueues = [queue.enqueue(number)] * 2
    runner = tf.contrib.training.FeedingQueueRunner(queue, enqueues, feed_fns=[feeding(1, 2), feeding(3)])
    for thread in runner.create_threads(session, start=True):
        thread.join()
    assert sorted(session.run(queue.dequeue_up_to(8))) == [1, 2, 3]
    with pytest.raises(ValueError, match="same length"):
        tf.contrib.training.FeedingQueueRunner(queue, enqueues, feed_fns=[None])
