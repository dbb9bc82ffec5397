"""What the cases recorded from TensorFlow, in recorded/cases/text.txt, cannot show."""

import gc
import itertools
import pathlib
import runpy
import sys
import threading
import weakref

import numpy as np
import pytest

import minigraph as tf

Dataset = tf.data.Dataset


def drain(session, element, feeds=None):
    items = []
    with pytest.raises(tf.errors.OutOfRangeError, match="End of sequence"):
        while True:
            items.append(session.run(element, feeds))
    return items


def listed(dataset):
    with tf.Session() as session:
        return [np.asarray(x).tolist() for x in drain(session, dataset.make_one_shot_iterator().get_next())]


@pytest.mark.parametrize(("count", "buffer"), [(1, 1), (50, 1), (50, 7), (300, 1000), (9000, 2), (9000, 4100)])
def test_rows_come_in_the_order_that_single_elements_do(count, buffer):
    def pipeline(dataset):
        return dataset.shuffle(buffer, seed=count).repeat(2).skip(1).shard(3, 0).take(count).batch(997)

    assert listed(pipeline(Dataset.range(count))) == listed(pipeline(Dataset.range(count).batch(64).unbatch()))


def python_calls_for_a_batch(dataset, size):
    element, events = dataset.batch(size).make_one_shot_iterator().get_next(), []
    with tf.Session() as session:
        session.run(element)
        sys.setprofile(lambda frame, event, argument: events.append(event))
        try:
            session.run(element)
        finally:
            sys.setprofile(None)
    return events.count("call")


def test_shuffled_rows_cost_no_python_each_and_mapped_ones_little():
    rows = Dataset.from_tensor_slices(np.zeros((9000, 3), np.float32)).shuffle(9000)
    assert python_calls_for_a_batch(rows, 1000) == python_calls_for_a_batch(rows, 10)
    assert python_calls_for_a_batch(rows.map(tf.sin), 1000) < 10 * 1000


def test_each_iterator_has_its_own_random_numbers():
    dataset = Dataset.range(3).map(lambda _: tf.random_uniform([], seed=1))
    iterators = [dataset.make_initializable_iterator() for _ in range(2)]
    first, second = (iterator.get_next() for iterator in iterators)
    with tf.Session() as session:
        session.run([iterator.initializer for iterator in iterators])
        head = session.run(first)
        assert drain(session, second) == [head, *drain(session, first)]


def test_a_declared_shape_is_checked():
    def decode(text):
        numbers = tf.decode_raw(text, tf.uint8)
        numbers.set_shape([2])
        return numbers * 2

    with pytest.raises(tf.errors.InvalidArgumentError, match=r"shape \(3,\)"):
        listed(Dataset.from_tensors("abc").map(decode))


def test_an_unseeded_shuffle_differs_between_epochs_unless_told_not_to():
    first, second = listed(Dataset.range(50).shuffle(50).batch(50).repeat(2))
    assert first != second and sorted(first) == sorted(second) == list(range(50))
    first, second = listed(Dataset.range(50).shuffle(50, reshuffle_each_iteration=False).batch(50).repeat(2))
    assert first == second != list(range(50))


def test_one_iterator_takes_several_datasets_and_a_handle_chooses_among_iterators():
    shared = tf.data.Iterator.from_structure(tf.int64, [])
    starts = [shared.make_initializer(Dataset.range(*bounds)) for bounds in ((0, 2), (5, 8))]
    other, handle = Dataset.range(10, 13).make_one_shot_iterator(), tf.placeholder(tf.string, [])
    element = tf.data.Iterator.from_string_handle(handle, tf.int64, []).get_next() * 2
    with tf.Session() as session:
        first, second = session.run([shared.string_handle(), other.string_handle()])
        assert session.run(element, {handle: second}) == 20
        for start, expected in zip(starts, ([0, 2], [10, 12, 14])):
            session.run(start)
            assert drain(session, element, {handle: first}) == expected
        assert drain(session, element, {handle: second}) == [22, 24]


def test_a_dataset_keeps_what_was_fed_and_fetches_do_not_alias_it():
    array, rows = np.zeros((1, 2), np.float32), tf.placeholder(tf.float32, [1, 2])
    iterator = Dataset.from_tensors(rows).repeat().make_initializable_iterator()
    element = iterator.get_next()
    with tf.Session() as session:
        session.run(iterator.initializer, {rows: array})
        array += 1
        session.run(element)[...] = 5
        assert session.run(element).tolist() == [[0, 0]]


def test_a_function_sees_the_variable_that_the_step_updates():
    total = tf.Variable(1, dtype=tf.int64)
    iterator = Dataset.range(4).map(lambda x: x + total).make_initializable_iterator()
    update = total.assign_add(iterator.get_next())
    with tf.Session() as session:
        session.run([total.initializer, iterator.initializer])
        assert drain(session, update) == [2, 5, 12, 27]


def test_prefetching_goes_on_while_the_step_runs():
    made = [threading.Event() for _ in range(3)]

    def numbers():
        for number, event in enumerate(made):
            event.set()
            yield number

    element = Dataset.from_generator(numbers, tf.int32, []).prefetch(1).make_one_shot_iterator().get_next()
    saw_next = tf.py_func(lambda number: made[number + 1].wait(30), [element], tf.bool)
    with tf.Session() as session:
        assert session.run(saw_next)
        assert not made[2].is_set()


def test_a_wait_for_an_element_can_time_out_and_loses_nothing():
    go = threading.Event()
    slow = Dataset.from_generator(lambda: [2 * go.wait(30)], tf.int32).prefetch(1)
    dataset = Dataset.from_tensors(1).concatenate(slow).batch(2)
    element = dataset.make_one_shot_iterator().get_next()
    with tf.Session() as session:
        with pytest.raises(tf.errors.DeadlineExceededError):
            session.run(element, options=tf.RunOptions(timeout_in_ms=20))
        go.set()
        assert session.run(element).tolist() == [1, 2]


def test_closing_a_session_frees_its_pipeline():
    class Numbers(itertools.count):
        pass

    sources = []

    def numbers():
        sources.append(weakref.ref(source := Numbers()))
        return source

    before = set(threading.enumerate())
    element = Dataset.from_generator(numbers, tf.int32).prefetch(2).make_one_shot_iterator().get_next()
    with tf.Session() as session:
        assert session.run(element) == 0
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
    gc.collect()
    assert sources[0]() is None


def test_threads_share_an_iterator():
    element, found = Dataset.range(200).map(tf.square).prefetch(3).make_one_shot_iterator().get_next(), []
    with tf.Session() as session:
        threads = [threading.Thread(target=lambda: found.extend(drain(session, element))) for _ in range(3)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert sorted(found) == [i * i for i in range(200)]


def test_an_error_names_the_line_in_the_mapped_function():
    def parse(text):
        return tf.string_to_number(text, name="culprit")

    with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)convert string: x.*culprit.*test_pipelines.py"):
        listed(Dataset.from_tensors("x").map(parse))


def test_damaged_input_is_an_error(tmp_path):
    with pytest.raises(tf.errors.InvalidArgumentError, match="Could not parse example"):
        listed(
            Dataset.from_tensors(b"\xff\xff").map(
                lambda x: tf.parse_single_example(x, {"a": tf.VarLenFeature(tf.int64)})
            )
        )
    with pytest.raises(tf.errors.NotFoundError, match="absent"):
        listed(tf.data.TextLineDataset(tmp_path / "absent"))


def test_sparse_elements_survive_batching_and_unbatching():
    sparse = tf.SparseTensor([[0, 1], [2, 0], [2, 2]], [1, 2, 3], [3, 3])
    rows = Dataset.from_tensor_slices(sparse).batch(2).unbatch().map(tf.sparse_tensor_to_dense)
    assert listed(rows) == [[0, 1, 0], [0, 0, 0], [2, 0, 3]]


def test_a_loop_takes_an_element_in_each_iteration():
    iterator = Dataset.range(10).make_one_shot_iterator()
    _, total = tf.while_loop(lambda i, _: i < 4, lambda i, x: (i + 1, x + iterator.get_next()), [0, np.int64(0)])
    with tf.Session() as session:
        assert [session.run(total), session.run(total)] == [6, 22]


def test_eager_iteration_tables_and_functions(tmp_path):
    with tf.eager_mode():
        table, scale = tf.contrib.lookup.index_table_from_tensor(["a", "b"]), tf.Variable(10, dtype=tf.int64)
        dataset = Dataset.from_tensor_slices(["b", "c", "a"]).map(lambda word: table.lookup(word) * scale)
        assert [int(x) for x in dataset] == [10, -10, 0]
        scale.assign(2)
        iterator = iter(dataset.prefetch(1))
        assert int(tf.function(lambda: next(iterator) + table.size())()) == 4
        assert int(iterator.get_next()) == -2
        assert int(dataset.reduce(np.int64(0), lambda a, b: a + tf.abs(b))) == 4
        assert table.lookup(tf.constant(["b"])).numpy().tolist() == [1]
        tf.data.experimental.TFRecordWriter(str(tmp_path / "out")).write(Dataset.range(2).map(tf.as_string))
        assert [x.numpy() for x in tf.data.TFRecordDataset(tmp_path / "out")] == [b"0", b"1"]
        assert [[int(x) for x in window] for window in Dataset.range(3).window(2)] == [[0, 1], [2]]


def test_a_saver_stores_a_mutable_table(tmp_path):
    table = tf.contrib.lookup.MutableHashTable(tf.string, tf.int32, -1, name="counts")
    saver, found = tf.train.Saver(), table.lookup(tf.constant(["a", "b"]))
    with tf.Session() as session:
        session.run(table.insert(["b"], [7]))
        path = saver.save(session, str(tmp_path / "model"))
    assert [name for name, _ in tf.train.list_variables(path)] == ["counts-keys", "counts-values"]
    with tf.Session() as session:
        saver.restore(session, path)
        assert session.run(found).tolist() == [-1, 7]


def test_the_last_value_of_a_key_fills_a_mutable_table():
    table, keys = tf.contrib.lookup.MutableHashTable(tf.int64, tf.int64, -1), np.array([1, 1])
    fill = tf.raw_ops.LookupTableImportV2(table_handle=table.resource_handle, keys=keys, values=np.array([2, 3]))
    with tf.control_dependencies([fill]):
        assert tf.Session().run(table.lookup(keys)).tolist() == [3, 3]


def test_an_imported_graph_runs_when_its_iterator_is_fed():
    element = Dataset.range(3).map(tf.square).shuffle(2).batch(2).make_one_shot_iterator().get_next("next")
    tf.multiply(element, 2, "doubled")
    graph_def = tf.get_default_graph().as_graph_def()
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(graph_def, name="")
        assert session.run("doubled:0", {"next:0": [4]}).tolist() == [8]
        with pytest.raises(tf.errors.UnimplementedError, match="feed its outputs"):
            session.run("doubled:0")


def test_the_example_learns():
    example = runpy.run_path(str(pathlib.Path(__file__).parents[3] / "examples" / "input_pipeline.py"))
    assert example["main"](epochs=3) > 0.85


def failing_at(*numbers, error=ValueError):
    def check(x):
        if x in numbers:
            raise error
        return x

    return lambda x: tf.reshape(tf.py_func(check, [x], tf.int64), [])


def outcomes(dataset):
    """The elements, with the name of its class in place of each error."""
    element, found = dataset.make_one_shot_iterator().get_next(), []
    with tf.Session() as session:
        while True:
            try:
                found.append(session.run(element).tolist())
            except tf.errors.OutOfRangeError:
                return found
            except tf.errors.OpError as error:
                found.append(type(error).__name__)


def unfused(dataset):
    options = tf.data.Options()
    options.experimental_optimization.map_and_batch_fusion = False
    return dataset.with_options(options)


def windows(dataset, *arguments):
    return dataset.window(*arguments).flat_map(lambda window: window.batch(9))


BAD, INTERNAL = "InvalidArgumentError", "InternalError"


@pytest.mark.parametrize(
    ("failing", "group", "as_in_tensorflow"),
    [
        ([3, 4], lambda d: d.batch(3), [[0, 1, 2], BAD, [6, 7, 8], [9]]),
        ([9], lambda d: d.batch(3, True), [[0, 1, 2], [3, 4, 5], [6, 7, 8], BAD]),
        ([4], lambda d: unfused(d.batch(3)), [[0, 1, 2], BAD, [5, 6, 7], [8, 9]]),
        ([4], lambda d: d.prefetch(1).batch(3), [[0, 1, 2], BAD, [5, 6, 7], [8, 9]]),
        ([4], lambda d: d.padded_batch(3, []), [[0, 1, 2], BAD, [5, 6, 7], [8, 9]]),
        ([4], lambda d: windows(d, 3), [[0, 1, 2], BAD, [6, 7, 8], [9]]),
        ([5], lambda d: windows(d, 2, 3), [[0, 1], [3, 4], [6, 7], [9]]),
        ([3], lambda d: windows(d, 2, 1, 2), [[0, 2], BAD, [2, 4], BAD, [4, 6], [5, 7], [6, 8], [7, 9], [8], [9]]),
        ([9], lambda d: windows(d, 3, 3, 1, True), [[0, 1, 2], [3, 4, 5], [6, 7, 8]]),
    ],
)
def test_the_groups_after_a_failing_element(failing, group, as_in_tensorflow):
    assert outcomes(group(Dataset.range(10).map(failing_at(*failing)))) == as_in_tensorflow


@pytest.mark.parametrize(
    "stage",
    [
        lambda d, f: d.filter(lambda x: f(x) >= 0),
        lambda d, f: d.flat_map(lambda x: Dataset.from_tensors(f(x))),
        lambda d, f: d.apply(tf.data.experimental.scan(np.int64(0), lambda state, x: (state, f(x)))),
        lambda d, f: d.apply(tf.data.experimental.take_while(lambda x: f(x) >= 0)),
    ],
)
def test_only_a_map_takes_out_of_range_for_the_end(stage):
    assert outcomes(stage(Dataset.range(4), failing_at(2, error=StopIteration))) == [0, 1, INTERNAL, 3]


def test_a_closed_queue_ends_only_the_map_that_reads_it():
    queue = tf.FIFOQueue(2, tf.int64, [[]])
    dataset = Dataset.range(6).map(lambda _: queue.dequeue()).concatenate(Dataset.range(2))
    iterator = dataset.make_initializable_iterator()
    with tf.Session() as session:
        session.run([iterator.initializer, queue.enqueue(7)])
        session.run(queue.close())
        assert drain(session, iterator.get_next()) == [7, 0, 1]
