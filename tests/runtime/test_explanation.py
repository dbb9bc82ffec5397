"""What an explanation says of times, refused fusions and recompilations, and the notice of a long compilation."""

import io
import threading

import numpy as np
import pytest

import minigraph as tf
from minigraph.runtime import compilations
from minigraph.runtime.compiler import Compiler


def test_timing_changes_no_variable_and_draws_no_random_number():
    w = tf.Variable(tf.ones([16, 16]))
    noise = tf.random_normal([16, 16], seed=1)
    step = [tf.assign(w, tf.tanh(w @ w) + noise), noise]
    first, second = tf.Session(), tf.Session()
    for session in (first, second):
        session.run(w.initializer)
    explanation = first.explain(step, timed=True)
    assert explanation.kernels and all(kernel.seconds > 0 for kernel in explanation.kernels)
    assert [kernel.seconds for kernel in first.explain(step).kernels] == [None] * len(explanation.kernels)
    assert first.compile_count == 0
    np.testing.assert_array_equal(first.run(step), second.run(step))


def test_timing_makes_each_host_call_once():
    calls = []
    y = tf.py_func(lambda: calls.append(1) or np.ones(3), [], tf.float64)
    assert tf.Session().explain(tf.exp(y), timed=True).kernels[0].seconds > 0
    assert calls == [1]


def test_refused_fusions_name_the_ops_of_both_kernels():
    x = tf.placeholder(tf.float32, [8, 8])
    fetch, feeds = tf.matmul(tf.exp(x), x), {x: np.ones((8, 8))}
    (refusal,) = tf.Session().explain(fetch, feeds).refused_fusions
    assert (refusal.writer, refusal.reader, str(refusal.through)) == (("Exp",), ("MatMul",), "f32[8, 8]")
    assert "needs all of an operand" in refusal.reason
    assert tf.Session(passes=tf.passes.default_pipeline().without("fuse")).explain(fetch, feeds).refused_fusions == ()


def test_each_compilation_has_its_reason():
    x, axis = tf.placeholder(tf.float32, name="x"), tf.placeholder(tf.int32, [], "axis")
    y, session = tf.reduce_sum(x, axis), tf.Session()
    for shape, chosen in [((2, 3), 0), ((4, 3), 0), ((9, 3), 0), ((9, 3), 1), ((5, 2, 2), 1)]:
        session.run(y, feeds := {x: np.ones(shape), axis: chosen})
    assert [each.reason for each in session.explain(y, feeds).compilations] == [
        "The first run with these fetches and feeds.",
        "x:0 changed from f32[2, 3] to f32[4, 3], so it is compiled for any f32[n0, 3].",
        "x:0 changed from f32[4, 3] to f32[9, 3]; axis:0 decides a rank or an axis, and is now 1.",
        "x:0 changed from f32[9, 3] to f32[5, 2, 2].",
    ]


def test_a_size_that_starts_to_broadcast_is_given_as_the_reason():
    x, y = tf.placeholder(tf.float32, [None], "x"), tf.placeholder(tf.float32, [None], "y")
    total, session = x + y, tf.Session()
    for left, right in [(1, 2), (3, 3), (1, 5), (4, 4), (6, 1), (7, 1), (1, 8)]:
        session.run(total, feeds := {x: np.ones(left), y: np.ones(right)})
    reasons = [each.reason for each in session.explain(total, feeds).compilations]
    assert len(reasons) == session.compile_count
    assert any("took for granted" in reason for reason in reasons)


@pytest.mark.parametrize(("is_terminal", "is_slow"), [(True, True), (True, False), (False, True)])
def test_only_a_long_compilation_is_announced_and_only_on_a_terminal(is_terminal, is_slow, monkeypatch, tmp_path):
    flushed, compile = threading.Event(), Compiler._compile
    stream = type("Stream", (io.StringIO,), {"isatty": lambda _: is_terminal, "flush": lambda _: flushed.set()})()

    def compile_slowly(self, program):
        assert not (is_terminal and is_slow) or flushed.wait(30)
        return compile(self, program)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr(compilations, "_PATIENCE_SECONDS", 0 if is_slow else 600)
    monkeypatch.setattr(Compiler, "_compile", compile_slowly)
    tf.Session().run(tf.exp(1.0))
    lines = [line.partition(" in ")[0] for line in stream.getvalue().splitlines()]
    assert lines == ["minigraph: compiling 2 ops for Exp:0 ...", "minigraph: compiled"] * (is_terminal and is_slow)
