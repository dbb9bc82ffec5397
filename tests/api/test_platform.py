"""The small libraries around the graph: files, flags, logging, settings, the profiler and `tf.test`."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import minigraph as tf
from minigraph.runtime.config import process_settings


def test_files_and_directories(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tf.gfile.MakeDirs("a/b")
    tf.gfile.MkDir("a")
    tf.gfile.MkDir("")
    with tf.gfile.Open("t", "w") as file:
        file.write("é\r\n")
        file.write(b"z")
        assert file.size() == 5
    assert list(tf.io.gfile.GFile("t")) == ["é\n", "z"]
    with tf.gfile.FastGFile("t", "rb") as file:
        file.seek(-3, 2)
        assert (file.read(2), file.tell()) == (b"\r\n", 4)
    with tf.gfile.GFile("a/p", "wb") as file:
        pickle.dump([1], file)
    assert pickle.load(tf.gfile.GFile("a/p", "rb")) == [1]
    tf.gfile.Copy("t", "a/b/u")
    tf.gfile.Rename("t", "a/p", overwrite=True)
    assert list(tf.gfile.Walk("a")) == [("a", ["b"], ["p"]), ("a/b", [], ["u"])]
    assert (tf.gfile.Glob(["*", "a/*"]), tf.gfile.Stat("a/p").length) == (["./a", "a/b", "a/p"], 5)
    failures = {
        tf.errors.AlreadyExistsError: lambda: tf.io.gfile.copy("a/p", "a/b/u"),
        tf.errors.NotFoundError: lambda: tf.io.gfile.GFile("missing").read(),
        tf.errors.PermissionDeniedError: lambda: tf.io.gfile.GFile("a/p").write(""),
        tf.errors.FailedPreconditionError: lambda: tf.io.gfile.remove("a"),
        tf.errors.UnimplementedError: lambda: tf.io.gfile.makedirs("scheme://folder"),
    }
    with pytest.raises(tf.errors.UnimplementedError):
        tf.summary.FileWriter("scheme://folder")
    for kind, call in failures.items():
        with pytest.raises(kind):
            call()
    tf.gfile.DeleteRecursively("a")
    assert tf.gfile.ListDirectory(".") == []


def test_a_script_with_flags_and_logging(tmp_path):
    (tmp_path / "script.py").write_text("""
import minigraph as tf
tf.app.flags.DEFINE_integer(flag_name="steps", default_value=1, docstring="How many.")
tf.flags.DEFINE_string("log_dir", "here", "Where.")
tf.flags.DEFINE_list("sizes", [], "Which.")
FLAGS = tf.app.flags.FLAGS
tf.logging.info("hidden")
tf.logging.set_verbosity(tf.logging.INFO)
tf.logging.info("early %d", FLAGS.steps)

def main(argv):
    FLAGS.steps += 1
    for round in range(5):
        tf.logging.log_every_n(tf.logging.INFO, "round %d", 3, round)
    print(FLAGS.steps, FLAGS["log_dir"].value, FLAGS.sizes, argv[1:])
    return 3

tf.app.run()
""")
    command = [sys.executable, tmp_path / "script.py", "--steps=5", "--sizes=1,2", "--unknown", "rest"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (3, "6 here ['1', '2'] ['--unknown', 'rest']\n"), done.stderr
    early, *rounds = done.stderr.splitlines()
    assert early == "INFO:tensorflow:early 5"
    assert [line.split()[-3:] for line in rounds] == [["script.py:14]", "round", n] for n in "03"]


def test_compat(tmp_path):
    assert (tf.compat.as_bytes("é"), tf.compat.as_str(b"\xc3\xa9"), tf.compat.as_str_any(1)) == (b"\xc3\xa9", "é", "1")
    assert (tf.compat.path_to_str(tmp_path), tf.compat.v1) == (str(tmp_path), tf)
    with pytest.raises(TypeError):
        tf.compat.as_text(1)


def test_settings_reach_sessions_without_a_config(monkeypatch):
    monkeypatch.setattr(process_settings, "allow_soft_placement", False)
    x = tf.identity(1)
    x.op._set_device("/gpu:0")
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.Session().run(x)
    tf.config.set_soft_device_placement(True)
    assert tf.Session().run(x) == 1


def test_the_profiler_prints_its_tree_and_refuses_times(capsys):
    tf.layers.dense(tf.zeros([1, 1000]), 2)
    assert tf.profiler.profile().total_parameters == 2002
    assert "    dense/kernel (2,000/2,000 params)\n" in capsys.readouterr().out
    with pytest.raises(NotImplementedError, match="micros"):
        tf.profiler.profile(options=tf.profiler.ProfileOptionBuilder().build())


def test_resources_lie_beside_their_module():
    assert tf.resource_loader.load_resource("py.typed") == b""
    assert tf.resource_loader.get_root_dir_with_all_resources() == tf.resource_loader.get_data_files_path()


def test_a_status_context_lets_errors_through():
    with pytest.raises(tf.errors.NotFoundError), tf.errors.raise_exception_on_not_ok_status():
        tf.gfile.Remove("missing")


def test_the_types_of_a_graphs_ops_are_listed():
    tf.constant(1) + 1
    assert tf.contrib.util.ops_used_by_graph_def(tf.get_default_graph().as_graph_def()) == ["AddV2", "Const"]


def test_benchmarks_run_and_report(capsys):
    class Counting(tf.test.Benchmark):
        def benchmark_counter(self):
            v = tf.Variable(0)
            with tf.Session():
                self.evaluate(v.initializer)
                self.run_op_benchmark(tf.get_default_session(), v.assign_add(1), min_iters=3)
                return self.evaluate(v)

    assert Counting().benchmark_counter() == 5
    assert capsys.readouterr().out.startswith("Counting.benchmark_counter: iters: 3, wall_time: ")


class TestTheTestCase(tf.test.TestCase):
    def test_sessions(self):
        v = tf.Variable([1.0, np.nan])
        self.evaluate(v.initializer)
        with self.test_session() as session:
            self.assertAllClose({"v": [session.run(v), 2]}, {"v": [v, 2 + 1e-7]})
            self.assertAllEqual(v, [1, np.nan])
        with self.session(), self.assertRaisesOpError("uninitialized"):
            v.eval()

    def test_setting_up_again_gives_another_session(self):
        for value in 1, 2:
            self.assertEqual(self.evaluate(tf.constant(value)), value)
            self.setUp()

    def test_composites_are_evaluated_eagerly(self):
        with tf.eager_mode():
            given = [tf.SparseTensor([[1]], [2.0], [3]), tf.IndexedSlices(tf.constant([4.0]), tf.constant([5]))]
            sparse, slices = self.evaluate(given)
        self.assertAllClose([sparse.indices, sparse.values, slices.values, slices.indices], [[[1]], [2], [4], [5]])
        self.assertIsNone(slices.dense_shape)

    def test_gradients_at_a_complex_scalar_and_at_a_transposed_array(self):
        z, x = tf.constant(1 + 1j), tf.ones([2, 3], tf.float64)
        with self.session():
            self.assertLess(tf.test.compute_gradient_error(z, [], z * z, []), 1e-9)
            self.assertLess(tf.test.compute_gradient_error(x, [2, 3], x * x, [2, 3], np.ones([3, 2]).T), 1e-9)

    def test_assertions_can_fail(self):
        thread = self.checkedThread(lambda: 1 / 0)
        thread.start()
        self.assertAllCloseAccordingToType(np.float16([1]), [1.001])
        self.assertProtoEquals("step: 1", tf.Event(step=1))
        for check in [
            thread.join,
            lambda: self.assertAllClose([1.0], 1.0),
            lambda: self.assertAllClose([[1], [2, 3]], [[1], [2, 4]]),
            lambda: self.assertAllCloseAccordingToType(np.float32([1]), [1.001]),
            lambda: self.assertAllEqual([1, 1], 1),
            lambda: self.assertNotAllClose(1.0, 1.0),
            lambda: self.assertArrayNear([1], [2], 0.5),
            lambda: self.assertAllGreater([1, 2], 1),
            lambda: self.assertAllInRange([np.nan], 0, 1),
            lambda: self.assertAllInSet([1, 2], [1]),
            lambda: self.assertShapeEqual(np.zeros(2), tf.zeros([3])),
            lambda: self.assertProtoEquals("step: 2", tf.Event(step=1)),
            lambda: tf.test.assert_equal_graph_def(tf.get_default_graph().as_graph_def(), tf.GraphDef()),
        ]:
            self.assertRaises(AssertionError, check)

    def test_gradient_errors(self):
        x = tf.constant([1.0, 2.0], tf.float64)
        with self.session():
            derived, measured = tf.test.compute_gradient(x, [2], tf.reduce_sum(x * x), [], np.array([3.0, 4.0]))
            self.assertAllClose([derived, measured], [[[6], [8]]] * 2)
            self.assertNear(tf.test.compute_gradient_error([x], [[2]], 2 * tf.stop_gradient(x), [2]), 2, 1e-9)


def test_stubs_are_undone():
    class Shape:
        sides = 3
        area = staticmethod(lambda: 1)

    with tf.test.StubOutForTesting() as stubs:
        stubs.Set(Shape, "area", lambda: 2)
        stubs.SmartSet(Shape(), "sides", 4)
        assert (Shape().area(), Shape.sides) == (2, 4)
    assert (Shape().area(), Shape.sides) == (1, 3)
