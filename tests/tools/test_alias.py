"""`minigraph run`, and the modules that stand for TensorFlow's."""

import gzip
import os
import subprocess
import sys
import textwrap
import unittest

import numpy as np
import pytest
from absl.testing import parameterized

import minigraph as tf
from minigraph.tools.alias import modules, tables


def module(name):
    return modules.find_module(f"tensorflow.{name}")


def evaluate(fetches, feeds=None):
    with tf.Session(passes=tf.passes.reference_pipeline()) as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches, feeds)


@pytest.fixture
def python(tmp_path):
    def run(*arguments, **files):
        for name, text in files.items():
            path = tmp_path / f"{name.replace('_in_', '/')}.py"
            path.parent.mkdir(exist_ok=True)
            path.write_text(textwrap.dedent(text))
        return subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True, timeout=120)

    return run


def test_a_script_runs_as_under_python(python):
    script = """
        import collections, pickle, sys
        import numpy as np
        import tensorflow
        import tensorflow.compat.v1 as tf
        import tensorflow.contrib.slim as slim
        import tensorflow.keras.backend as K
        from tensorflow.math import *
        from tensorflow.contrib.framework.python.ops.arg_scope import add_arg_scope
        from tensorflow.contrib.framework.python.ops import arg_scope
        from tensorflow.core.framework.types_pb2 import DT_INT32
        from tensorflow.python.ops import math_ops
        import minigraph, neighbour

        assert tf is tensorflow is tf.compat.v1 and slim is tf.contrib.slim and K is tf.keras.backend
        assert arg_scope is slim.arg_scope and math_ops.add is add is minigraph.add
        assert np.float is float and np.array([1], copy=False).sum() == 1 and isinstance([], collections.Iterable)
        with tf.Graph().as_default(), tf.Session(passes=minigraph.passes.reference_pipeline()) as session:
            pair = [tf.constant([1.0, 2.0]), tf.constant([3.0, 6.0])]
            assert np.shape([pair] * 3) == (3, 2) and np.array(pair)[1] is pair[1]
            results = session.run([np.sum(pair), np.prod([*pair, 2])])
            assert np.array(results).tolist() == [[4, 8], [6, 24]]
        assert pickle.loads(b"ctensorflow.python.ops.gen_math_ops\\ntanh\\n.") is tf.tanh
        assert pickle.loads(pickle.dumps(tf.nn.rnn_cell)) is tf.nn.rnn_cell
        try:
            import tensorflow.contrib.tpu
        except ImportError as error:
            print(error)
        tf.disable_v2_behavior()
        tf.flags.DEFINE_integer("size", 1, "")

        def main(words):
            print(tf.__version__, tf.VERSION, minigraph.__version__, DT_INT32, tf.flags.FLAGS.size, words)
            return 7

        if __name__ == "__main__":
            tf.app.run()
    """
    files = {"code_in_script": script, "code_in_neighbour": ""}
    done = python("-m", "minigraph", "run", "code/script.py", "--size=3", "-m", "--", "x", **files)
    assert (done.returncode, done.stderr) == (7, "")
    assert done.stdout.splitlines() == [
        "No module named 'tensorflow.contrib.tpu'",
        f"1.15.5 1.15.5 {tf.__version__} 3 3 ['code/script.py', '-m', '--', 'x']",
    ]


def test_children_of_a_module_have_the_alias(python):
    program = """
        import multiprocessing
        import tensorflow as tf

        def total(size):
            return float(tf.Session().run(tf.reduce_sum(tf.tanh(tf.ones([size, 256]) * 30 * tf.ones([256])))))

        def version():
            return tf.__version__

        if __name__ == "__main__":
            print(total(2048))
            for method, call in (("fork", (total, [2048])), ("spawn", (version,))):
                with multiprocessing.get_context(method).Pool(1) as pool:
                    print(pool.apply(*call))
    """
    done = python("-m", "minigraph", "run", "-m", "package.program", package_in_program=program)
    assert done.stdout.split() == ["524288.0", "524288.0", "1.15.5"], done.stderr


def test_a_traceback_starts_in_the_program(python):
    done = python("-m", "minigraph", "run", "bad.py", bad="import tensorflow as tf\ntf.concat([[1], [[2]]], 0)")
    assert done.returncode == 1
    assert done.stderr.splitlines()[1] == '  File "bad.py", line 2, in <module>'


def test_a_missing_script_is_one_line(python):
    done = python("-m", "minigraph", "run", "absent.py")
    assert (done.returncode, done.stderr) == (2, "minigraph run: absent.py: No such file or directory\n")


def test_the_call_for_notebooks_and_the_switches(python):
    script = """
        import sys, types, minigraph
        sys.modules["tensorflow"] = types.ModuleType("tensorflow")
        try:
            minigraph.alias_as_tensorflow()
        except RuntimeError:
            del sys.modules["tensorflow"]
        minigraph.alias_as_tensorflow()
        minigraph.alias_as_tensorflow()
        import tensorflow as tf

        tf.enable_v2_behavior()
        x = tf.layers.flatten(tf.ones([1, 2, 1]))
        print(repr(x.shape[0]), list(tf.TensorShape([None, 2])), (x == [[1.0, 0.0]]).numpy(), x == None)
        tf.disable_v2_behavior()
        x = tf.ones([1])
        print(repr(x.shape[0]), x == x, x != x, x == 1, tf.executing_eagerly())
    """
    done = python("script.py", script=script)
    assert done.stdout.splitlines() == ["1 [None, 2] [[ True False]] False", "Dimension(1) True False False False"]


def test_every_written_entry_resolves():
    for heading, words in tables._rows("private_names.txt"):
        found = modules.find_module(f"tensorflow.{heading}".removesuffix("."))
        names = [word.partition("=")[0] for word in words]
        assert [name for name in names if name != "*" and not hasattr(found, name)] == []


def test_inner_modules_have_their_own_names_only():
    assert module("python.ops.math_ops").reduce_sum is tf.reduce_sum
    assert module("python.ops.init_ops").Zeros is tf.zeros_initializer
    assert module("python.framework.tensor_util").constant_value is tf.get_static_value
    assert module("core.protobuf.config_pb2").ConfigProto is tf.ConfigProto
    assert evaluate(module("python.ops.gen_math_ops").mat_mul([[1, 2]], [[3, 4]], False, True)) == [[11]]
    assert not hasattr(module("python.ops.math_ops"), "Session")
    assert module("python.ops.no_such_ops") is None


def test_inner_paths_of_contrib_do_not_depend_on_what_was_used_first(python):
    script = """
        import tensorflow as tf
        layers = tf.contrib.slim.layers
        from tensorflow.contrib.layers.python.layers import initializers, utils
        from tensorflow.contrib.image.python.ops import dense_image_warp
        from tensorflow.contrib.distributions.python.ops.bijectors.exp import Exp
        from tensorflow.train import *

        assert initializers.xavier_initializer is layers.xavier_initializer and utils.collect_named_outputs
        assert dense_image_warp.dense_image_warp is tf.contrib.image.dense_image_warp
        assert MonitoredSession and {"ConfigProto", "nn", "add"} <= set(dir(tf))
    """
    done = python("-m", "minigraph", "run", "script.py", script=script)
    assert done.returncode == 0, done.stderr


def test_every_inner_module_imports():
    assert [name for name in tables.inner_modules() if modules.find_module(name) is None] == []


def test_assigning_to_the_alias_leaves_minigraph_alone(monkeypatch):
    monkeypatch.setattr(module("nn"), "relu", None)
    assert module("compat.v1").nn.relu is None
    assert callable(tf.nn.relu)


def test_inner_variables_are_resources():
    variables, resources = module("python.ops.variables"), module("python.ops.resource_variable_ops")
    made = [variables.Variable(1.0, name="a"), resources.ResourceVariable(2.0), variables.VariableV1(3.0)]
    assert [isinstance(each, resources.ResourceVariable) for each in made] == [True, True, False]
    assert all(isinstance(each, variables.Variable) for each in made)
    slot = module("python.training.slot_creator").create_zeros_slot(made[0], "sum", tf.int32)
    assert (slot.name, slot.dtype, evaluate([*made, slot])) == ("a/sum:0", tf.int32, [1, 2, 3, 0])
    with tf.eager_mode():
        assert resources.ResourceVariable(2.0).numpy() == variables.Variable(2.0).numpy() == 2


def test_graph_helpers():
    count = tf.Variable(0)
    after = module("python.ops.control_flow_ops").with_dependencies([count.assign_add(2)], tf.constant(5))
    reduced = module("python.ops.math_ops").reduced_shape([2, 3, 5], [-1, 0])
    Defun = module("python.framework.function").Defun
    x = tf.constant(3.0)
    y = Defun(tf.float32, python_grad_func=lambda op, dy: dy * op.inputs[0] * 10)(tf.square)(x)
    with tf.variable_scope("cell"):
        linear = module("contrib.rnn.python.ops.core_rnn_cell")._linear
        z = linear([tf.ones([1, 2]), tf.ones([1, 1])], 1, True, tf.ones_initializer(), tf.ones_initializer())
    assert [each.name for each in tf.global_variables("cell")] == ["cell/kernel:0", "cell/bias:0"]
    found = evaluate([after, count, reduced, y, *tf.gradients(y, x), z])
    assert [np.ravel(each).tolist() for each in found] == [[5], [2], [1, 3, 1], [9], [30], [4]]
    assert module("python.ops.rnn_cell_impl")._concat(tf.constant(2), [3, 4], static=True) == [2, 3, 4]


def test_test_decorators_choose_the_mode():
    test_util, modes = module("python.framework.test_util"), []

    @test_util.run_all_in_graph_and_eager_modes
    class Both(test_util.TensorFlowTestCase):
        def test_mode(self):
            modes.append((tf.executing_eagerly(), self.evaluate(tf.constant(1))))

        @test_util.run_v1_only("a reason")
        def test_only_graphs(self):
            modes.append(tf.executing_eagerly())

    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromTestCase(Both).run(result)
    assert result.wasSuccessful(), result.errors
    assert modes == [(False, 1), (True, 1), False, False]


def test_combinations_make_one_test_each():
    combinations, seen = module("python.framework.combinations"), []

    class Case(tf.test.TestCase, parameterized.TestCase):
        @combinations.generate(combinations.combine(mode=["graph", "eager"], size=[1, 2], kind="a"))
        def test_each(self, size, kind):
            seen.append((tf.executing_eagerly(), size, kind))

    unittest.defaultTestLoader.loadTestsFromTestCase(Case).run(unittest.TestResult())
    assert sorted(seen) == [(False, 1, "a"), (False, 2, "a"), (True, 1, "a"), (True, 2, "a")]


def test_events_writer(tmp_path):
    writer = module("python.pywrap_tensorflow").EventsWriter(os.fsencode(tmp_path / "log"))
    writer.WriteEvent(module("core.util.event_pb2").Event(step=4))
    writer.Close()
    (path,) = tmp_path.glob("log.out.tfevents.*")
    assert [event.step for event in tf.train.summary_iterator(str(path))] == [0, 4]


def write_mnist(folder):
    folder.mkdir()
    for part, count in (("train", 7), ("t10k", 2)):
        labels = np.arange(count, dtype=np.uint8)
        for kind, array in (("images-idx3", np.tile(labels[:, None, None] * 40, (1, 2, 2))), ("labels-idx1", labels)):
            header = np.array([0x800 + array.ndim, *array.shape], ">u4")
            (folder / f"{part}-{kind}-ubyte.gz").write_bytes(gzip.compress(header.tobytes() + array.tobytes()))


def test_mnist_batches_are_tensorflows(tmp_path):
    write_mnist(tmp_path / "source")
    read = module("examples.tutorials.mnist.input_data").read_data_sets
    source_url = f"{(tmp_path / 'source').as_uri()}/"
    data = read(str(tmp_path / "copy"), one_hot=True, validation_size=2, seed=3, source_url=source_url)
    batches = [data.train.next_batch(3) for _ in range(3)]
    assert [labels.argmax(1).tolist() for _, labels in batches] == [[5, 6, 3], [2, 4, 3], [6, 2, 4]]
    np.testing.assert_allclose(batches[0][0], np.tile(batches[0][1].argmax(1)[:, None] * 40 / 255, 4), rtol=1e-6)
    assert (data.train.epochs_completed, data.validation.num_examples, data.test.images.shape) == (1, 2, (2, 4))
    (tmp_path / "copy" / "t10k-labels-idx1-ubyte.gz").write_bytes(b"<html>")
    with pytest.raises(ValueError, match=r"t10k-labels-idx1-ubyte\.gz is damaged"):
        read(str(tmp_path / "copy"), source_url=source_url)
