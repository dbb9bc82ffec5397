"""Graphs that TensorFlow wrote run here with its numbers, and those that minigraph writes run in both."""

import gzip
import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import graph_models
import minigraph as tf
from checkpoint_support import DATA, cases, expected_array
from minigraph.formats.graphs.message_files import read_message

LOOPS = ["looping", "scanning", "recurrent", "mixed"]
STATELESS = [[0.28516626, 0.06740665, 0.51027143], *[[0.65103209, 1.44413388, 0.77400994]] * 2]
"""What TensorFlow 2.22 draws from the seed [7, -2]."""


def evaluating_session():
    return tf.Session(passes=tf.passes.reference_pipeline())


def array(tensor):
    return expected_array(tensor, np.dtype(tensor["dtype"]))


def recorded(folder, name):
    content = gzip.decompress((DATA / folder / f"{name}.meta.gz").read_bytes())
    return tf.MetaGraphDef.FromString(content), json.loads((DATA / folder / "numbers.json").read_text())[name]


def trained(meta_graph, make_session=evaluating_session):
    with tf.Graph().as_default(), make_session() as session:
        tf.train.import_meta_graph(meta_graph)
        session.run("initialize")
        return graph_models.train(tf, session)


def close_to(numbers):
    return pytest.approx(numbers, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize(("folder", "case"), cases("runs"))
def test_recorded_runs(folder, case):
    path, session = folder / case["path"], tf.Session()
    if case["kind"] == "meta_graph":
        tf.train.import_meta_graph(f"{path}.meta").restore(session, path)
    elif case["kind"] == "saved_model":
        signatures = tf.saved_model.loader.load(session, case["tags"], path).signature_def
        for key, signature in case["signatures"].items():
            for side, names in signature.items():
                assert {name: info.name for name, info in getattr(signatures[key], side).items()} == names
    else:
        tf.import_graph_def(read_message(path, tf.GraphDef), name="")
    for run in case["runs"]:
        feeds = {name: array(tensor) for name, tensor in run["feeds"].items()}
        found, _ = session.run([list(run["fetches"]), run["targets"]], feeds)
        for value, expected in zip(found, run["fetches"].values()):
            np.testing.assert_allclose(value, array(expected), 1e-4, 1e-5)
    values = session.run({variable.op.name: variable for variable in tf.global_variables()})
    for name, expected in case.get("variables_after", {}).items():
        np.testing.assert_allclose(values[name], array(expected), 1e-4, 1e-5, err_msg=name)


@pytest.mark.parametrize("name", graph_models.MODELS)
@pytest.mark.parametrize("folder", ["training_tf1", "training_tf2"])
def test_stored_gradients_train_on(folder, name):
    meta_graph, numbers = recorded(folder, name)
    assert trained(
        meta_graph, tf.Session if (folder, name) == ("training_tf1", "recurrent") else evaluating_session
    ) == close_to(numbers)


def gradients_of_loss(build):
    with tf.Graph().as_default() as graph, evaluating_session() as session:
        build()
        gradients = tf.gradients(graph.get_tensor_by_name("loss:0"), tf.trainable_variables())
        session.run("initialize")
        return np.concatenate(session.run([tf.reshape(each, [-1]) for each in gradients], graph_models.FEED))


@pytest.mark.parametrize("name", ["branching", *LOOPS])
def test_imported_control_flow_can_be_differentiated(name):
    expected = gradients_of_loss(lambda: graph_models.build(tf, name))
    for folder in ("training_tf1", "training_tf2"):
        found = gradients_of_loss(partial(tf.train.import_meta_graph, recorded(folder, name)[0]))
        np.testing.assert_allclose(found, expected, 1e-4, 1e-7)


@pytest.mark.parametrize("name", ["normalized", "branching", *LOOPS])
def test_our_meta_graphs_come_back(name):
    meta_graph = graph_models.build(tf, name).export_meta_graph()
    assert not {"If", "While", "InitializedValue"} & {node.op for node in meta_graph.graph_def.node}
    assert not [node.op for node in meta_graph.graph_def.node if node.op.startswith("_")]
    assert trained(meta_graph) == close_to(recorded("training_tf1", name)[1])


@pytest.mark.parametrize(("folder", "name"), [("training_tf1", "scanning"), ("training_tf2", "looping")])
def test_an_imported_graph_exports_again(folder, name):
    meta_graph, numbers = recorded(folder, name)
    assert trained(tf.train.import_meta_graph(meta_graph).export_meta_graph()) == close_to(numbers)


def test_initializers_of_tensorflow_2():
    key, counter = tf.raw_ops.StatelessRandomGetKeyCounter(seed=[7, -2])
    kinds = ["StatelessRandomUniformV2", "StatelessRandomNormalV2", "StatelessTruncatedNormalV2"]
    drawn = [getattr(tf.raw_ops, kind)(shape=[3], key=key, counter=counter, alg=3) for kind in kinds]
    np.testing.assert_allclose(tf.Session().run(drawn), STATELESS, 1e-5)


@pytest.mark.tensorflow
@pytest.mark.parametrize("use_resource", [False, True])
def test_tensorflow_trains_on_from_our_files(tensorflow, tmp_path, use_resource):
    expected = {}
    for name in graph_models.MODELS:
        with tf.Graph().as_default(), evaluating_session() as session:
            with tf.variable_scope("", use_resource=use_resource):
                saver = graph_models.build(tf, name)
            session.run("initialize")
            graph_models.train(tf, session)
            saver.save(session, tmp_path / name)
            expected[name] = graph_models.train(tf, session)
    script = """
        import json
        sys.path.insert(0, sys.argv[2])
        import graph_models
        for name in graph_models.MODELS:
            with tf.Graph().as_default(), tf.Session() as session:
                prefix = sys.argv[1] + "/" + name
                saver = tf.train.import_meta_graph(prefix + ".meta")
                session.run("initialize")
                saver.restore(session, prefix)
                print(json.dumps(graph_models.train(tf, session)))
    """
    lines = tensorflow(script, tmp_path, Path(graph_models.__file__).parent).splitlines()
    for line, numbers in zip(lines, expected.values(), strict=True):
        assert json.loads(line) == close_to(numbers)


@pytest.mark.tensorflow
def test_tensorflow_reads_our_frozen_graphs_and_saved_models(tensorflow, tmp_path):
    graph_models.build(tf, "recurrent")
    graph, session = tf.get_default_graph(), evaluating_session()
    session.run("initialize")
    frozen = tf.graph_util.convert_variables_to_constants(session, graph.as_graph_def(), ["loss"])
    tf.train.write_graph(frozen, tmp_path, "frozen.pb", as_text=False)
    tf.io.write_graph(frozen, tmp_path, "frozen.pbtxt")
    inputs, outputs = ({name: graph.get_tensor_by_name(f"{name}:0")} for name in ("x", "loss"))
    tf.saved_model.simple_save(session, tmp_path / "binary", inputs, outputs)
    builder = tf.saved_model.Builder(tmp_path / "text")
    builder.add_meta_graph_and_variables(session, ["serve"], strip_default_attrs=True, main_op=tf.no_op())
    builder.save(as_text=True)
    script = """
        import os
        from google.protobuf import text_format
        sys.path.insert(0, sys.argv[2])
        from graph_models import FEED
        os.chdir(sys.argv[1])
        for load in [
            lambda _: tf.import_graph_def(tf.GraphDef.FromString(open("frozen.pb", "rb").read()), name=""),
            lambda _: tf.import_graph_def(text_format.Parse(open("frozen.pbtxt").read(), tf.GraphDef()), name=""),
            lambda session: tf.saved_model.loader.load(session, ["serve"], "binary"),
            lambda session: tf.saved_model.loader.load(session, ["serve"], "text"),
        ]:
            with tf.Graph().as_default(), tf.Session() as session:
                load(session)
                print(session.run("loss:0", {name: FEED[name] for name in ("x:0", "ids:0")}))
    """
    losses = tensorflow(script, tmp_path, Path(graph_models.__file__).parent).split()
    assert [*map(float, losses)] == close_to([session.run("loss:0", graph_models.FEED)] * 4)
