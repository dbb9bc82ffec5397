import json
import textwrap

import pytest

from minigraph.tools.cli import main


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(files, *paths):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text).lstrip("\n"))
        return main(["check", *(paths or ["."])]), capsys.readouterr().out.splitlines()

    return run


def test_missing_names_are_listed_with_their_lines(check):
    script = """
        def model(layers):
            layers.append(slim.no_such_layer)
            return tf.estimator.Estimator(), tf.GraphKeys.NO_SUCH_KEY, FLAGS.anything

        import tensorflow.compat.v1 as tf
        from tensorflow.contrib import layers, tpu
        from tensorflow.python.ops import math_ops as m
        slim = tf.contrib.slim
        FLAGS = tf.app.flags.FLAGS
        open("ran", "w"), m.add, m.no_such_op, tf.train.AdamOptimiser, tf.float32.max, layers.conv2d
    """
    assert check({"a/model.py": script}) == (
        1,
        [
            "a/model.py:2: tf.contrib.slim.no_such_layer",
            "a/model.py:3: tf.GraphKeys.NO_SUCH_KEY",
            "a/model.py:3: tf.estimator.Estimator",
            "a/model.py:6: tf.contrib.tpu",
            "a/model.py:10: tf.train.AdamOptimiser (TensorFlow 1.15 lacks it too, but has tf.train.AdamOptimizer)",
            "a/model.py:10: tf.python.ops.math_ops.no_such_op",
            "Files: 1. TensorFlow names: 15. Missing: 6.",
        ],
    )


def test_probes_are_no_failure(check):
    script = """
        import tensorflow as tf
        try:
            join = tf.concat_v2
        except AttributeError:
            join = tf.concat
        if hasattr(tf, "pack"):
            tf.pack([])
    """
    status, lines = check({"probing.py": script, "env/pyvenv.cfg": "", "env/lib.py": "import tensorflow.lite"})
    assert status == 0
    assert lines[:-1] == [
        "probing.py:3: tf.concat_v2 (the program provides for its absence)",
        "probing.py:7: tf.pack (the program provides for its absence)",
    ]


def test_notebooks_keep_their_imports_across_cells(check):
    sources = ["%matplotlib inline\nimport tensorflow as tf", "%%bash\nls *", "if 1:\n  !ls \\\n x\nx = !pwd\ntf.lite"]
    cells = [{"cell_type": "markdown", "source": "tf.no"}, *({"cell_type": "code", "source": [s]} for s in sources)]
    assert check({"n.ipynb": json.dumps({"cells": cells})})[1][:-1] == ["n.ipynb:cell 4:5: tf.lite"]


def test_unreadable_files_do_not_end_the_check(check):
    status, lines = check({"a.py": "print 'old'", "b.ipynb": "[]", "c.py": "import minigraph as tf\ntf.lite"})
    assert status == 1
    assert lines[0].startswith("a.py:1: not checked: Missing parentheses")
    assert lines[1:3] == ["b.ipynb: not checked: it is not a notebook", "c.py:2: tf.lite"]
    assert check({}, "absent") == (2, [])


def test_names_are_missed_in_inner_modules_that_only_import(check):
    script = """
        from tensorflow.python.framework import test_ops
        from tensorflow.python.training import saver_test_utils
        from tensorflow.python.ops.ragged import ragged_tensor
        from tensorflow.python.keras.layers.core import Dense
        from tensorflow.contrib.layers.python.layers import feature_column
        test_ops.int_output, saver_test_utils.CheckpointedOp, ragged_tensor.RaggedTensor
        feature_column.real_valued_column
    """
    assert check({"a.py": script})[1][:-1] == [
        "a.py:4: tf.python.keras.layers.core.Dense",
        "a.py:6: tf.python.framework.test_ops.int_output",
        "a.py:6: tf.python.ops.ragged.ragged_tensor.RaggedTensor",
        "a.py:6: tf.python.training.saver_test_utils.CheckpointedOp",
        "a.py:7: tf.contrib.layers.python.layers.feature_column.real_valued_column",
    ]
