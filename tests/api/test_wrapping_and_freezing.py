"""`wrap_function` and `freeze_graph`."""

import pytest

import minigraph as tf
from minigraph.tools.alias.modules import find_module


def accumulate(x, is_adding):
    total = tf.get_variable("total", initializer=5.0)
    update = total.assign_add(x) if is_adding else total.assign_sub(x)
    total.assign(100.0)
    with tf.control_dependencies([update]):
        return total.read_value()


def test_each_wrapped_function_has_its_own_variables_and_runs_only_what_it_needs():
    with tf.eager_mode():
        add, subtract = (tf.wrap_function(accumulate, [tf.TensorSpec([]), flag]) for flag in (True, False))
        assert [float(function(tf.constant(1.0))) for function in (add, add, subtract)] == [6, 7, 4]
        assert [(v.name, float(v)) for v in add.graph.get_collection("variables")] == [("total:0", 7)]


def test_a_wrapped_function_trains_its_variables():
    def step():
        loss = tf.square(tf.get_variable("w", initializer=4.0))
        with tf.control_dependencies([tf.train.GradientDescentOptimizer(0.25).minimize(loss)]):
            return tf.identity(loss)

    with tf.eager_mode():
        wrapped = tf.wrap_function(step, [])
        assert [float(wrapped()) for _ in range(3)] == [16, 4, 1]


def test_an_imported_graph_is_pruned_to_a_function():
    tf.add(tf.multiply(tf.placeholder(tf.float32, [None], "x"), 2, "doubled"), 1, "y")
    graph_def = tf.get_default_graph().as_graph_def()
    with tf.eager_mode():
        imported = tf.wrap_function(lambda: tf.import_graph_def(graph_def, name=""), [])
        assert imported.prune("x:0", "y:0")(tf.constant([1.0, 2.0])).numpy().tolist() == [3, 5]
        assert imported.prune(["doubled:0"], {"y": "y:0"})(tf.constant([1.0]))["y"].numpy().tolist() == [2]


@pytest.mark.parametrize("source", ["graph", "meta graph", "saved model"])
def test_freeze_graph(source, tmp_path):
    x, scale, shift = tf.placeholder(tf.float32, [], "x"), tf.Variable(2.0), tf.Variable(3.0, use_resource=True)
    y = tf.add(x * scale, shift, "y")
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        scale.load(4)
        checkpoint = tf.train.Saver().save(session, str(tmp_path / "model"))
        tf.saved_model.simple_save(session, str(tmp_path / "saved"), {"x": x}, {"y": y})
    graph = tf.train.write_graph(session.graph, str(tmp_path), "graph.pbtxt") if source == "graph" else ""
    options = {
        "meta graph": {"input_meta_graph": f"{checkpoint}.meta"},
        "saved model": {"input_saved_model_dir": str(tmp_path / "saved")},
    }
    freeze = find_module("tensorflow.python.tools.freeze_graph").freeze_graph
    freeze(
        graph, "", not graph, checkpoint, "y", "", "", str(tmp_path / "frozen.pb"), True, "", **options.get(source, {})
    )
    with tf.Session(graph=tf.Graph(), passes=tf.passes.reference_pipeline()) as session:
        tf.import_graph_def(tf.GraphDef.FromString((tmp_path / "frozen.pb").read_bytes()), name="")
        assert session.run("y:0", {"x:0": 10}) == 43
