"""What libraries of layers and metrics reach for under TensorFlow's private names."""

import sys
import types

import numpy as np
import pytest

import minigraph as tf
from minigraph.formats import protos
from minigraph.formats.graphs import collection_defs
from minigraph.tools.alias import modules


def module(name):
    return modules.find_module(f"tensorflow.python.{name}")


@pytest.fixture
def session():
    with tf.Session(passes=tf.passes.reference_pipeline()) as opened:
        yield opened


def test_a_shape_has_its_dimensions_under_the_private_name():
    assert [each.value for each in tf.TensorShape([None, 3])._dims] == [None, 3]
    assert tf.TensorShape(None)._dims is None


@pytest.mark.parametrize("setter", ["_set_device", "_set_device_from_string"])
def test_a_stand_in_for_an_op_learns_the_current_device(setter):
    op = types.SimpleNamespace(device=None)
    setattr(op, setter, lambda device: setattr(op, "device", device))
    tf.get_default_graph()._apply_device_functions(op)
    assert op.device is None
    with tf.device("/job:a/cpu:0"), tf.device("/cpu:1"):
        tf.get_default_graph()._apply_device_functions(op)
    name = "/job:a/device:CPU:1"
    assert op.device == (tf.DeviceSpec.from_string(name) if setter == "_set_device" else name)


def test_a_described_callable_gives_its_fetches_and_runs_its_targets(session):
    x, total = tf.placeholder(tf.int32, []), tf.Variable(1)
    session.run(total.initializer)
    options = protos.CallableOptions(feed=[x.name], fetch=[(x * 2).name], target=[total.assign_add(x).op.name])
    call = session._make_callable_from_options(options)
    assert (call(3), session.run(total)) == ([6], 4)
    with pytest.raises(tf.errors.InvalidArgumentError, match="Expected 1 feed"):
        call()


def test_a_connected_tensor_is_computed_once_for_each_call(session):
    first, second = tf.data.Dataset.from_tensor_slices(([1, 2, 3], [10, 20, 30])).make_one_shot_iterator().get_next()
    x = tf.placeholder(tf.int32, [])
    options = protos.CallableOptions(fetch=[(x + second).name])
    options.tensor_connection.add(from_tensor=first.name, to_tensor=x.name)
    call = session._make_callable_from_options(options)
    assert (call(), call()) == ([11], [22])
    assert tf.keras.backend.function([x], [x + second])([first]) == [33]


def test_a_registered_collection_survives_a_meta_graph(monkeypatch):
    monkeypatch.setattr(collection_defs, "readers", dict(collection_defs.readers))
    monkeypatch.setattr(collection_defs, "writers", {})
    register = module("framework.ops").register_proto_function
    register(
        "pairs",
        protos.TensorConnection,
        lambda pair, export_scope: protos.TensorConnection(from_tensor=pair[0], to_tensor=pair[1]),
        lambda proto, import_scope: (import_scope, proto.from_tensor, proto.to_tensor),
    )
    tf.add_to_collection("pairs", ("a", "b"))
    exported = tf.train.export_meta_graph()
    with tf.Graph().as_default():
        tf.train.import_meta_graph(exported, import_scope="copy")
        assert tf.get_collection("pairs") == [("copy", "a", "b")]
    with pytest.raises(KeyError, match="already"):
        register("pairs")


def test_reachability_follows_data_and_control_edges():
    x, apart = tf.placeholder(tf.float32), tf.constant(1.0)
    with tf.control_dependencies([x + apart]):
        later = tf.constant(2.0)
    reached = module("keras.utils.tf_utils").get_reachable_from_inputs([x])
    assert (later in reached, apart in reached) == (True, False)


def test_only_a_variable_stands_for_another_element():
    unwrap, v = module("framework.ops")._as_graph_element, tf.Variable(1.0)
    assert (unwrap(v).name, unwrap(v + 1)) == (v.name, None)


def test_a_module_keeps_the_names_that_it_lists(monkeypatch):
    library = types.ModuleType("library", "@@listed\n@@absent")
    vars(library).update(listed=1, allowed=2, stray=3, _private=4)
    monkeypatch.setitem(sys.modules, "library", library)
    assert module("util.all_util").make_all("library") == ["listed"]
    module("util.all_util").remove_undocumented("library", ["allowed"])
    assert [name for name in vars(library) if not name.startswith("__")] == ["listed", "allowed", "_private"]


def test_an_inner_module_offers_another_that_it_imports():
    assert module("ops.rnn").rnn_cell_impl is module("ops.rnn_cell_impl")


def test_a_table_takes_its_words_under_the_inner_name(session):
    table = module("ops.lookup_ops").index_table_from_tensor(vocabulary_list=["a", "b"], default_value=-2)
    session.run(tf.tables_initializer())
    assert session.run(table.lookup(tf.constant(["b", "c"]))).tolist() == [1, -2]


def test_the_inner_measures_take_a_hint(session):
    inner, x = module("ops.array_ops"), tf.zeros([2, 3])
    measures = [inner.shape_internal, inner.size_internal, inner.rank_internal]
    np.testing.assert_equal(session.run([measure(x, optimize=False) for measure in measures]), [[2, 3], 6, 2])


def test_a_metric_variable_may_grow(session):
    seen = module("ops.metrics_impl").metric_variable([0], tf.int32, validate_shape=False)
    session.run(seen.initializer)
    session.run(tf.assign(seen, [4, 5, 6], validate_shape=False))
    assert (seen.shape.rank, session.run(seen[:2]).tolist()) == (None, [4, 5])


def test_a_metric_of_ones_own_counts_outcomes(session):
    helpers = module("ops.metrics_impl")
    scores, labels, weights = helpers._remove_squeezable_dimensions([[0.2], [0.6], [0.9]], [1, 0, 1], [1.0, 2.0, 4.0])
    counts, updates = helpers._confusion_matrix_at_thresholds(labels, scores, [0.1, 0.7], weights, ("fp", "tp"))
    published = helpers._aggregate_variable(counts["tp"], ["results"])
    session.run(tf.local_variables_initializer())
    np.testing.assert_equal(session.run(updates), {"tp": [5, 4], "fp": [2, 0]})
    assert (session.run(published).tolist(), tf.get_collection("results")) == ([5, 4], [published])
    with pytest.raises(ValueError, match="Invalid key"):
        helpers._confusion_matrix_at_thresholds(labels, scores, [0.5], includes=["tq"])
