"""`minigraph explain`."""

import numpy as np
import pytest

import minigraph as tf
from minigraph.tools.cli import main


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """One model, stored in each way."""
    monkeypatch.chdir(tmp_path)
    x, anything = tf.placeholder(tf.float32, [None, 3], "x"), tf.placeholder(tf.float32, name="anything")
    w, b = tf.Variable(tf.ones([3, 2]), name="w"), tf.Variable([1.0, 2.0], use_resource=True)
    y = tf.tanh(tf.matmul(x, w, name="product") + b, "y")
    tf.exp(anything, "z")
    tf.train.GradientDescentOptimizer(0.1).minimize(y, name="train")
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        tf.train.export_meta_graph("model.meta")
        tf.saved_model.simple_save(session, "export", {"x": x}, {"y": y})
    for name in ("graph.pb", "graph.pbtxt"):
        tf.train.write_graph(session.graph, ".", name, as_text=name.endswith("txt"))
    np.save("x.npy", np.ones((7, 3)))
    (tmp_path / "empty.pb").touch()
    return tmp_path


def test_each_kind_of_file_is_explained(folder, capsys):
    for file in ("graph.pb", "graph.pbtxt", "model.meta", "export", "export/saved_model.pb"):
        assert main(["explain", file, "--fetch", "y"]) == 0
        assert "rows [8] depth [3] columns 2 from product, add, y" in capsys.readouterr().out


def test_feeds_choose_the_sizes_and_a_timed_page_is_saved(folder, capsys):
    for options, rows in [("--feed=x=5,3", 5), ("--feed=x:0=x.npy", 7), ("--size=9", 9)]:
        assert main(["explain", "graph.pb", "--fetch=y:0", options]) == 0
        assert f"rows [{rows}]" in capsys.readouterr().out
    assert main(["explain", "model.meta", "--fetch=train", "--fetch=y", "--timed", "-o", "page.html"]) == 0
    assert (folder / "page.html").read_text().startswith("<!doctype html>")


def test_bad_input_is_refused_in_one_line(folder, capsys):
    cases = {
        "missing.pb --fetch y": "missing.pb",
        "x.npy --fetch y": "x.npy",
        "empty.pb --fetch y": "holds no graph",
        ". --fetch y": "SavedModel file does not exist",
        "graph.pb --fetch prodcut": "Did you mean product",
        "graph.pb --fetch z": "--feed anything=SHAPE",
        "graph.pb --fetch y --feed x=5,4": "Cannot feed value of shape (5, 4)",
        "graph.pb --fetch y --feed x=five": "expected sizes",
        "graph.pb --fetch y --feed train": "no output to feed",
        "graph.pb --fetch y -o nowhere/page.html": "nowhere/page.html",
    }
    for command, complaint in cases.items():
        assert main(["explain", *command.split()]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert complaint in line
