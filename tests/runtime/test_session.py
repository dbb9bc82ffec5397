"""Fetches, feeds and errors."""

import collections
import pickle
import sys

import ml_dtypes
import numpy as np
import pytest

import minigraph as tf


def test_fetches_come_back_nested_as_they_were_given():
    x = tf.placeholder(tf.int32, [], "x")
    pair = collections.namedtuple("pair", "a b")
    fetches = {"list": [x + 1, tf.no_op()], "pair": pair(tf.multiply(x, 2, name="y"), ("y:0", "y"))}
    with tf.Session() as session:
        for value in (3, np.array(3, np.int32), np.int64(3)):
            results = session.run(fetches, {"x:0": value})
            assert results == {"list": [4, None], "pair": pair(6, (6, None))}
            assert type(results["pair"].a) is np.int32


def test_a_feed_may_be_any_tensor_in_any_array_form():
    inner = tf.exp(tf.placeholder(tf.float32, [2, 3]))
    y, plain = inner * 2, np.arange(6, dtype=np.float32).reshape(2, 3)
    unaligned = np.frombuffer(b"\0" + plain.tobytes(), np.float32, offset=1).reshape(2, 3)
    forms = [plain, plain.tolist(), np.asfortranarray(plain), plain.astype(">f4"), plain.astype(int), unaligned]
    forms += [pickle.loads(pickle.dumps(plain)), plain[::-1].copy()[::-1], np.ma.array(plain), memoryview(plain)]
    with tf.Session() as session:
        for form in forms:
            np.testing.assert_array_equal(session.run(y, {inner: form}), 2 * plain)
        assert session.compile_count == 1


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int16, np.uint64, np.float16, ml_dtypes.bfloat16, np.complex64])
def test_results_keep_their_type(dtype):
    x = tf.placeholder(tf.as_dtype(np.dtype(dtype)), [2])
    with tf.Session() as session:
        for _ in range(2):
            both, first = session.run([tf.reverse(x, [0]), x[0]], {x: np.array([1, 0], dtype)})
            assert (both.dtype, first.dtype, both.tolist(), first) == (dtype, dtype, [0, 1], 1)


def test_strings_pass_through_compiled_code():
    words, pick = tf.placeholder(tf.string, [None]), tf.placeholder(tf.int32, [None])
    chosen = tf.gather(tf.concat([words, ["end"]], 0), pick)
    found, is_end = tf.Session().run([chosen, tf.equal(chosen, "end")], {words: ["é", "end"], pick: [2, 0, 1]})
    assert (found.tolist(), is_end.tolist()) == ([b"end", "é".encode(), b"end"], [True, False, True])


def test_a_result_shares_no_memory_with_a_variable_a_feed_or_a_later_result():
    v, x = tf.Variable([1.0, 2.0]), tf.placeholder(tf.float32, [2])
    update, fed = tf.assign_add(v, x), np.ones(2, np.float32)
    with tf.Session() as session:
        session.run(v.initializer)
        results = [each for _ in range(3) for each in session.run([update, x], {x: fed})]
        assert [each[0] for each in results] == [2, 1, 3, 1, 4, 1]
        for each in results:
            each[:] = 0
        assert (session.run(v).tolist(), fed.tolist()) == ([4, 5], [1, 1])


def test_eval_run_callables_and_the_interactive_session():
    x, v = tf.placeholder(tf.float32, []), tf.Variable(1.0)
    session = tf.InteractiveSession()
    v.initializer.run()
    assert (x + v).eval({x: 2}) == 3
    assert session.make_callable([x * 2], [x])(4) == [8]
    session.close()
    assert tf.get_default_session() is None
    with pytest.raises(RuntimeError, match="closed Session"):
        session.run(v)


def test_a_closed_session_refuses_a_step_that_it_has_run():
    x = tf.placeholder(tf.float32, [1])
    y, feeds = x + 1, {x: np.ones(1, np.float32)}
    with tf.Session() as session:
        assert [session.run(y, feeds) for _ in range(2)] == [2, 2]
    with pytest.raises(RuntimeError, match="closed Session"):
        session.run(y, feeds)


@pytest.mark.parametrize(
    ("build", "bad", "message"),
    [
        (lambda i: tf.gather([1, 2, 3], i, name="culprit"), [0, 7], r"indices\[1\] = 7 is not in \[0, 3\)"),
        (lambda i: tf.floordiv(6, i, name="culprit"), [1, 0], "Integer division by zero"),
        (lambda i: tf.floormod(6, i, name="culprit"), [0, 1], "Integer division by zero"),
        (lambda i: tf.reshape(tf.ones([2], tf.int32), i, name="culprit"), [3, 1], "2 values, but the requested"),
    ],
)
def test_a_failed_step_names_the_op_and_line_and_changes_nothing(build, bad, message):
    i, count = tf.placeholder(tf.int32, [2]), tf.Variable(0)
    fetches = [tf.assign_add(count, 1), build(i)]
    with tf.Session() as session:
        session.run(count.initializer)
        for expected in (1, 2, 3):
            with pytest.raises(tf.errors.InvalidArgumentError, match=message) as failure:
                session.run(fetches, {i: np.array(bad, np.int32)})
            assert failure.value.op.name == "culprit"
            assert f"{__file__}:{build.__code__.co_firstlineno}" in str(failure.value)
            assert session.run(fetches, {i: np.array([1, 2], np.int32)})[0] == expected


def test_missing_and_misshapen_feeds_and_uninitialized_variables():
    x, line = tf.placeholder(tf.float32, [None, 2], "x"), sys._getframe().f_lineno
    v = tf.Variable(2.0, name="v")
    y = x * v
    with tf.Session() as session:
        with pytest.raises(tf.errors.FailedPreconditionError, match="uninitialized value v"):
            session.run(y, {x: [[1, 2]]})
        session.run(v.initializer)
        with pytest.raises(tf.errors.InvalidArgumentError, match=rf"(?s)must feed a value .*'x'.*:{line}"):
            session.run(y)
        assert session.run(y, {x: [[1, 2]]}).tolist() == [[2, 4]]
        with pytest.raises(ValueError, match=rf"(?s)Cannot feed value of shape \(1, 3\).*:{line}"):
            session.run(y, {x: np.ones((1, 3), np.float32)})


@pytest.mark.parametrize("is_fed", [False, True])
def test_a_tensor_too_large_to_allocate(is_fed):
    size = tf.placeholder(tf.int64, [])
    side = size if is_fed else 2**23
    huge = tf.fill([side, side], tf.cast(size, tf.float32))
    with tf.Session() as session:
        for fetch in (huge, tf.reduce_sum(tf.cumsum(huge))):
            with pytest.raises(tf.errors.ResourceExhaustedError):
                session.run(fetch, {size: 2**23})
        assert session.run(size + 1, {size: 2}) == 3


def test_denormals_are_flushed_in_a_step_only():
    x = tf.placeholder(tf.float32, [])
    assert tf.Session().run(x * x, {x: 1e-20}) == 0
    assert np.float32(1e-20) * np.float32(1e-20) > 0


def test_a_feed_may_mix_numbers_with_arrays_of_one_element():
    x, session = tf.placeholder(tf.float32, [None]), tf.Session()
    assert session.run(x, {x: [np.array([1.0]), 2, np.array([[3]])]}).tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="setting an array element with a sequence"):
        session.run(x, {x: [np.array([1.0, 2.0]), 3]})


def test_odd_arguments_mean_the_same_once_a_step_is_cached():
    x, session = tf.constant(1), tf.Session()
    assert [session.run(x, empty) for empty in (None, [], (), {}, [])] == [1] * 5
    assert session.run([]) == []
    with pytest.raises(TypeError, match="Fetch argument None has invalid type"):
        session.run(None)


def test_a_traced_step_gives_handles_too():
    options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
    assert tf.Session().run(tf.get_session_handle(tf.constant(1.0) * 2), None, options, tf.RunMetadata()).eval() == 2


def test_a_partial_run_never_repeats_an_assignment():
    counter = tf.Variable(0)
    with tf.control_dependencies([counter.assign_add(1)]):
        first, second = tf.constant(1), tf.constant(2)
    with tf.Session(passes=tf.passes.reference_pipeline()) as session:
        session.run(counter.initializer)
        handle = session.partial_run_setup([first, second])
        session.partial_run(handle, first)
        with pytest.raises(tf.errors.UnimplementedError, match="twice"):
            session.partial_run(handle, second)
        assert session.run(counter) == 1
