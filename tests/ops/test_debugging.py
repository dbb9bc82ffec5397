import logging
import sys
import time

import numpy as np
import pytest

import minigraph as tf
from minigraph.runtime.host import Host
from support import assert_close, run, run_fed

Invalid = tf.errors.InvalidArgumentError


def hidden(value, has_shape=True):
    """A tensor whose value only a run reveals."""
    return tf.placeholder_with_default(value, np.shape(value) if has_shape else None, name="p")


def failure(fetch, feeds=None, error=Invalid):
    with pytest.raises(error) as caught:
        tf.Session().run(fetch, feeds)
    return caught.value


@pytest.mark.parametrize("is_fed", [False, True])
@pytest.mark.parametrize(
    ("data", "summarize", "shown"),
    [
        ([1, "a{}", [1.5, 2, 3, 4], [True, False]], None, "[1] [a{}] [1.5 2 3...] [1 0]"),
        ([['a\n"', "b"], 1e-7, 123456789.0, np.zeros(0)], None, r"[a\n\" b] [1e-07] [123456792] []"),
        ([np.arange(12).reshape(2, 3, 2)], 5, "[[[0 1][2 3][4...]]...]"),
        ([np.arange(6).reshape(2, 3), np.arange(8).reshape(2, 2, 2)], 4, "[[0 1 2][3...]...] [[[0 1][2 3]]...]"),
        ([np.arange(4).reshape(2, 2), np.uint64(2**63)], -1, "[[0 1][2 3]] [9223372036854775808]"),
        ([np.arange(6).reshape(2, 3), 3], 0, "[...] [...]"),
    ],
)
def test_assert_shows_data_as_tensorflow_does(data, summarize, shown, is_fed):
    condition = tf.placeholder(tf.bool, [])
    tensors = [tf.constant(item) for item in data]
    check = tf.Assert(condition, tensors, summarize)
    error = failure(check, {condition: False, **dict(zip(tensors, data if is_fed else []))})
    assert (error.message, error.op) == (f"assertion failed: {shown}", check)


def test_a_passing_assertion_runs_no_python_and_a_failing_one_changes_nothing(monkeypatch):
    x, total = tf.placeholder(tf.float32, [None]), tf.Variable(0.0)
    with tf.control_dependencies([tf.assert_positive(x)]):
        update = total.assign_add(tf.reduce_sum(x))
    calls, serve = [], Host.__call__
    monkeypatch.setattr(Host, "__call__", lambda *arguments: calls.append(1) or serve(*arguments))
    with tf.Session() as session:
        session.run(total.initializer)
        assert (session.run(update, {x: [1, 2]}), calls) == (3, [])
        with pytest.raises(Invalid, match=r"x > 0 did not hold.*\[1 -2\]"):
            session.run(update, {x: [1, -2]})
        assert (session.run(total), calls) == (3, [1])


def test_the_condition_must_be_a_scalar():
    assert failure(tf.Assert([True], [1])).message == "In[0] should be a scalar: [1]"


@pytest.mark.parametrize(
    ("function", "good", "bad"),
    [
        (tf.assert_equal, ([2, 2], 2), ([1, 2], 2)),
        (tf.assert_equal, ("a", "a"), ("a", "b")),
        (tf.assert_none_equal, ([1, 3], 2), ([1, 2], 2)),
        (tf.assert_less, ([0, 1], 2), ([1, 2], 2)),
        (tf.assert_less_equal, ([1, 2], 2), ([1, 3], 2)),
        (tf.assert_greater, ([3, 4], 2), ([3, 2], 2)),
        (tf.assert_greater_equal, (np.zeros(0, "f"), 2.0), ([np.nan], 2.0)),
        (tf.assert_positive, ([1],), ([0],)),
        (tf.assert_negative, ([-1],), ([0],)),
        (tf.assert_non_negative, ([0],), ([-1],)),
        (tf.assert_non_positive, ([0],), ([1],)),
    ],
)
def test_comparisons_fail_at_once_or_when_run(function, good, bad):
    tf.Session().run([function(*good), function(*map(hidden, good))])
    with pytest.raises(Invalid, match="note\nCondition x"):
        function(*bad, message="note")
    assert "[note] [Condition x" in failure(function(*map(hidden, bad), message="note")).message


def test_a_computed_operand_fails_only_when_run():
    check = tf.assert_less(tf.constant([1, 2]) + 0, 2, data=["mine"])
    assert failure(check).message == "assertion failed: [mine]"


def test_near():
    tf.Session().run([tf.assert_near(1.0, 1.000001), tf.assert_near(1.0, 1.5, atol=0.6)])
    assert "not equal to tolerance" in failure(tf.assert_near(np.float64(1), np.float64(1.000001))).message


@pytest.mark.parametrize(
    ("function", "good", "bad"),
    [(tf.assert_rank, 1, 0), (tf.assert_rank_at_least, 0, 2), (tf.assert_rank_in, (2, 1), (0, 2))],
)
def test_ranks(function, good, bad):
    assert function([1], good).type == "NoOp"
    tf.Session().run(function(hidden([1], False), good))
    with pytest.raises(ValueError, match=r"note.*must have rank.*Received rank 1"):
        function([1], bad, message="note")
    assert failure(function(hidden([1], False), bad)).message.endswith("[Received shape: ] [1]")


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: tf.assert_rank(1, [1]), ValueError, "Rank must be a scalar"),
        (lambda: tf.assert_rank(1, 0.5), TypeError, "must be of type"),
        (lambda: tf.assert_integer(1.0), TypeError, "integer type"),
        (lambda: tf.assert_type(tf.constant(1), tf.float32), TypeError, "must be of type.*float32"),
        (lambda: tf.assert_scalar([1]), ValueError, "Expected scalar shape"),
        (lambda: tf.assert_same_float_dtype([tf.constant(1)]), ValueError, "floating point"),
        (lambda: tf.assert_same_float_dtype([tf.constant(1.0), None], tf.float64), ValueError, "same type"),
        (lambda: tf.assert_proper_iterable("ab"), TypeError, "proper"),
        (lambda: tf.debugging.assert_shapes([([1], "N*")]), ValueError, "only allowed as the first"),
        (lambda: tf.print(1, output_stream="x"), ValueError, "output stream"),
        (lambda: tf.print(1, colour=2), ValueError, "Unrecognized"),
    ],
)
def test_static_errors(build, error, message):
    with pytest.raises(error, match=message):
        build()


@pytest.mark.parametrize("has_shape", [True, False])
def test_shapes(has_shape):
    matrix, vector, scalar = (hidden(x, has_shape) for x in ([[1, 2]], [1, 2, 3], 1))
    fitting = [(matrix, "NM"), (matrix, (..., "M")), (vector, [3]), (scalar, "N"), (matrix, (None, ".")), (scalar, ())]
    tf.Session().run(tf.debugging.assert_shapes(fitting))
    for misfit, message in [((vector, "M"), "Specified by tensor p:0 dimension 1"), ((vector, "MN"), "must have rank")]:
        with pytest.raises(ValueError if has_shape else Invalid, match=message):
            tf.Session().run(tf.debugging.assert_shapes([*fitting, misfit]))


@pytest.mark.parametrize(
    ("values", "what"), [([1, np.nan], "NaN"), ([-np.inf], "Inf"), ([np.inf, np.nan], "Inf and NaN")]
)
def test_check_numerics(values, what):
    x = tf.placeholder(tf.float16)
    for checked in (tf.check_numerics(x, "m{}"), tf.verify_tensor_all_finite(x, "m{}")):
        assert_close(run(checked, {x: [1, 2]}), [1, 2])
        assert failure(checked, {x: values}).message == f"m{{}} : Tensor had {what} values"


def test_the_first_bad_tensor_is_blamed():
    x = hidden(-1.0)
    product = tf.check_numerics(x, "m") * tf.log(x)
    assert failure(tf.add_check_numerics_ops()).message == "Log:0 : Tensor had NaN values"
    assert "detected in gradient" in failure(tf.gradients(product, x)).message


def test_print_passes_its_input_on_and_stops_after_first_n(capsys):
    x = tf.placeholder(tf.float32)
    y = tf.Print(x * x, [np.arange(6).reshape(2, 3), "s", x], "msg", first_n=2)
    fetches = [y, tf.gradients(y, x)[0], tf.Print("text", [], "always")]
    with tf.Session() as session:
        assert [session.run(fetches, {x: i}) for i in (1.5, 2, 3)][2] == [9, 6, b"text"]
    assert capsys.readouterr().err == "msg[[0 1 2]...][s][1.5]\nalways\nmsg[[0 1 2]...][s][2]\nalways\nalways\n"


@pytest.mark.parametrize(
    ("build", "options", "shown"),
    [
        (
            lambda: ["a <{}>", None, tf.constant(["s"]), tf.range(10)],
            {"sep": "|"},
            'a <{}>|None|["s"]|[0 1 2 ... 7 8 9]',
        ),
        (
            lambda: [{"b": tf.constant(True), "a": ["x", (1, tf.constant(1 / 3))]}],
            {},
            "{'a': ['x', (1, 0.333333343)], 'b': 1}",
        ),
        (lambda: [tf.constant('é\n"')], {}, 'é\n"'),
        (
            lambda: [tf.range(8), tf.constant(1 / 3, tf.float64)],
            {"summarize": -1},
            "[0 1 2 3 4 5 6 7] 0.33333333333333331",
        ),
        (lambda: [tf.reshape(tf.range(9), [3, 3])], {"summarize": 1}, "[[0 ... 2]\n ...\n [6 ... 8]]"),
        (lambda: [tf.reshape(tf.range(4), [2, 2, 1])], {}, "[[[0]\n  [1]]\n\n [[2]\n  [3]]]"),
        (list, {}, ""),
    ],
)
def test_print_formats(capsys, build, options, shown):
    tf.Session().run(tf.print(*build(), output_stream=sys.stdout, end="$", **options))
    assert capsys.readouterr().out == shown + "$"


def test_print_to_a_file_and_to_the_log(tmp_path, caplog):
    streams = [f"file://{tmp_path}/out", f"file://{tmp_path}/out", logging.warning]
    tf.Session().run([tf.print(tf.constant(1), output_stream=stream) for stream in streams])
    assert ((tmp_path / "out").read_text(), caplog.messages) == ("1\n1\n", ["1"])


def test_py_func_arguments_and_results():
    seen = []
    strings, doubled = tf.py_func(
        lambda *x: seen.extend(x) or (["é", "b"], x[0] * np.float32(2)), [1.5, "a", [1]], [tf.string, tf.float32]
    )
    assert (strings.shape.rank, tf.gradients(doubled, doubled.op.inputs[0])) == (None, [None])
    doubled.set_shape([])
    effect = tf.numpy_function(lambda: None, [], [])
    found = run([strings, doubled + 1, effect])
    assert (list(found[0]), found[1], effect.type) == (["é".encode(), b"b"], 4, "PyFunc")
    assert [type(x) for x in seen[:3]] == [np.float32, bytes, np.ndarray]


@pytest.mark.parametrize(
    ("raised", "error"),
    [
        (ValueError, Invalid),
        (TypeError, Invalid),
        (StopIteration, tf.errors.OutOfRangeError),
        (MemoryError, tf.errors.ResourceExhaustedError),
        (NotImplementedError, tf.errors.UnimplementedError),
        (ZeroDivisionError, tf.errors.UnknownError),
    ],
)
def test_py_func_exceptions(raised, error):
    def broken():
        raise raised("why")

    result = tf.py_func(broken, [], tf.float32)
    result.set_shape([])
    found = failure(result + 1, error=error)
    assert found.message.startswith(f"{raised.__name__}: why\nTraceback") and "in broken" in found.message
    assert (type(found.__cause__), found.op) == (raised, result.op)


@pytest.mark.parametrize(
    ("returned", "error", "message"),
    [
        (1.0, Invalid, "is double, but expects float"),
        ([1.0, 2.0], Invalid, "returns 2 values"),
        ({}, tf.errors.InternalError, "Unsupported object type dict"),
        (np.zeros(1, [("a", "f")]), tf.errors.InternalError, "Unsupported numpy data type"),
    ],
)
def test_py_func_bad_results(returned, error, message):
    assert message in failure(tf.py_func(lambda: returned, [], tf.float32), error=error).message


def test_py_func_may_run_the_session_and_keep_its_result():
    v, kept = tf.Variable([1.0]), np.float32([7])
    bump = v.assign_add([1.0])
    with tf.Session() as session:
        session.run(v.initializer)
        assert session.run(tf.py_func(lambda old: old + 10 * session.run(bump), [v], tf.float32)) == [21]
        result = tf.py_func(lambda: kept, [], tf.float32)
        result.set_shape([1])
        session.run(v.assign(result))
        session.run(bump)
        assert (session.run(v), kept) == ([8], [7])


def test_confusion_matrix():
    found = run_fed(
        lambda x, y, w: [
            tf.confusion_matrix(x, y),
            tf.confusion_matrix(x, y, 3, tf.float64, weights=w),
            tf.confusion_matrix(x[:0], y[:0]),
        ],
        [[1], [0], [1]],
        [0, 0, 0],
        [1, 2, 0.5],
        static=False,
    )
    assert [x.tolist() for x in found] == [[[1, 0], [2, 0]], [[2, 0, 0], [1.5, 0, 0], [0, 0, 0]], []]
    assert "`labels` out of bound" in failure(tf.confusion_matrix([1, 2], [0, 1], 2)).message
    assert "`predictions` contains negative" in failure(tf.confusion_matrix([1], hidden([-1]))).message


def test_timestamp():
    with tf.Session(passes=tf.passes.reference_pipeline()) as session:
        assert time.time() <= session.run(tf.timestamp()) <= time.time()
