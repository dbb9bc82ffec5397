"""What gets compiled, how often, and what can be seen of it."""

import json
import subprocess
import sys

import numpy as np
import pytest

import minigraph as tf
from minigraph.runtime.compiler import Compiler


@pytest.fixture
def compilations(monkeypatch, tmp_path):
    """The programs that reach LLVM, with an empty disk cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    programs, compile = [], Compiler._compile
    monkeypatch.setattr(Compiler, "_compile", lambda self, program: programs.append(program) or compile(self, program))
    return programs


def test_a_changing_batch_size_compiles_twice():
    x = tf.placeholder(tf.float32, [None, 3])
    y = tf.reduce_mean(tf.matmul(x, tf.ones([3, 2])), 0)
    with tf.Session() as session:
        for size in (4, 4, 9, 1, 300, 17):
            assert session.run(y, {x: np.ones((size, 3), np.float32)}).tolist() == [3, 3]
        assert session.compile_count == 2


def test_a_size_that_turns_out_to_broadcast_compiles_once_more():
    x, y = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.float32, [None])
    total = tf.reduce_sum(x + y)
    with tf.Session() as session:
        for left, right in ((4, 4), (5, 5), (6, 1), (9, 1), (7, 7)):
            assert session.run(total, {x: np.ones(left, np.float32), y: np.ones(right, np.float32)}) == 2 * left
        assert session.compile_count == 3
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"Incompatible shapes: \[3\] vs. \[2\]"):
            session.run(total, {x: np.ones(3), y: np.ones(2)})


def test_assigning_constants_and_adding_ops_compile_nothing():
    v = tf.Variable([1.0, 2.0])
    square = v * v
    with tf.Session() as session:
        for value in range(5):
            session.run(tf.assign(v, [value, 1.0]))
            assert session.run(square)[0] == value**2
        assert session.compile_count == 1


def test_a_recurrent_model_with_ever_new_sizes_compiles_four_times_at_most():
    x, lengths = tf.placeholder(tf.float32, [None, None, 3]), tf.placeholder(tf.int32, [None])
    outputs, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.GRUCell(4), x, lengths, dtype=tf.float32)
    loss = tf.reduce_mean(tf.square(outputs[:, :, :3] - x))
    train, random = tf.train.AdamOptimizer(0.02).minimize(loss), np.random.default_rng(0)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        losses = []
        for batch, length in random.integers(1, 30, (200, 2)):
            feeds = {x: random.uniform(-0.5, 0.5, (batch, length, 3)), lengths: np.full(batch, length)}
            losses.append(session.run([loss, train], feeds)[0])
        assert session.compile_count <= 4
    assert np.mean(losses[-20:]) < np.mean(losses[:20]) / 10


def total(weights, scale=2.0):
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tf.float32, [])
        return session.run(tf.reduce_sum(tf.constant(weights, tf.float32) * x) * scale, {x: 1})


def test_the_disk_cache_serves_an_equal_step_and_no_other(compilations):
    assert (total([1, 2]), total([1, 2]), len(compilations)) == (6, 6, 1)
    assert (total([1, 3]), total([1, 2], 3.0), len(compilations)) == (8, 9, 3)


def test_large_constants_are_not_part_of_the_cached_code(compilations):
    assert (total(np.ones(5000)), total(np.full(5000, 2)), len(compilations)) == (10000, 20000, 1)


def test_a_damaged_entry_is_compiled_again(compilations, tmp_path):
    total([1, 2])
    for path in tmp_path.glob("minigraph/*/*"):
        path.write_bytes(path.read_bytes()[:-9])
    assert (total([1, 2]), len(compilations)) == (6, 2)


def test_a_warm_start_does_not_even_load_the_code_generator():
    script = """
import sys, minigraph as tf
x = tf.placeholder(tf.float32, [])
print(tf.Session().run(x * 3, {x: 2}), "minigraph_kernels.cpu.entry" in sys.modules)
"""
    outputs = [subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(2)]
    assert outputs == ["6.0 True\n", "6.0 False\n"]


def test_explain_shows_each_pass_the_kernels_and_the_host_calls_and_runs_nothing():
    x, count = tf.placeholder(tf.float32, [8, 8]), tf.Variable(0)
    y = tf.py_func(np.sort, [tf.tanh(tf.matmul(x, x, name="product"))], tf.float32, name="sort")
    with tf.Session() as session:
        session.run(count.initializer)
        explanation = session.explain([y, tf.assign_add(count, 1)], {x: np.ones((8, 8))})
        assert (session.run(count), session.compile_count) == (0, 0)
        assert not session.explain(count.initializer).is_compiled
    assert list(explanation.programs) == tf.passes.default_pipeline().names[:-1]
    assert ("product", "Tanh") in [kernel.ops for kernel in explanation.kernels]
    assert explanation.host_calls == ("sort",)
    assert explanation.arena_bytes >= 256
    assert "// after fuse" in str(explanation)
    tf.ir.parse(explanation.programs["plan-memory"])


def test_a_full_trace_times_each_kernel_under_the_users_names():
    x, metadata = tf.placeholder(tf.float32, [32, 32]), tf.RunMetadata()
    _, y = tf.while_loop(lambda i, _: i < 3, lambda i, a: (i + 1, tf.matmul(a, x, name="product")), (0, x))
    options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
    np.testing.assert_array_equal(tf.Session().run(y, {x: 2 * np.eye(32)}, options, metadata), 16 * np.eye(32))
    timeline = tf.timeline.Timeline(metadata.step_stats)
    (row,) = [row for row in timeline.table().splitlines() if "while/product" in row and "gemm" in row]
    assert all(fact in row for fact in ("3 calls", "GFLOP/s", "GB/s"))
    assert "while/product" in [
        event["name"] for event in json.loads(timeline.generate_chrome_trace_format())["traceEvents"]
    ]


def test_a_backward_pass_frees_each_layer_as_it_goes():
    y = x = tf.placeholder(tf.float32, [1000, 200])
    for _ in range(10):
        y = tf.layers.dense(y, 200, tf.tanh)
    train = tf.train.AdamOptimizer().minimize(tf.reduce_sum(y))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        activation = np.zeros((1000, 200), np.float32)
        assert session.explain(train, {x: activation}).arena_bytes < 14 * activation.nbytes


def test_a_program_loads_only_the_costly_libraries_that_it_uses():
    script = """
import sys, minigraph as tf
x = tf.placeholder(tf.float32, [1, 1])
train = tf.train.AdamOptimizer().minimize(tf.layers.dense(x, 1))
session = tf.Session()
session.run(tf.global_variables_initializer())
session.run(train, {x: [[1]]})
print(sorted({"ml_dtypes", "networkx", "scipy", "absl", "PIL", "mpi4py"} & set(sys.modules)))
print(session.run(tf.cast(x, tf.bfloat16), {x: [[1.001]]}))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n[[1]]\n"
