import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import minigraph.framework as tf
from minigraph.framework import hooks
from minigraph.framework.defaults import default_session, graph_of


def node(*inputs, name=None, infer_shapes=None, **attrs):
    return tf.get_default_graph().add_op("Node", inputs, [tf.float32], attrs, name, infer_shapes).outputs[0]


def in_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def test_an_op_records_its_inputs_attributes_and_shapes(graph):
    x = tf.constant([1.0, 2.0])
    y = node(x, x, infer_shapes=lambda op: [op.inputs[0].shape + op.attrs["more"]], more=(3,), padding="SAME")
    assert (y.name, y.shape.sizes, y.op.id, y.op.inputs) == ("Node:0", (2, 3), 2, (x, x))
    assert (y.op.get_attr("padding"), y.op.get_attr("more")) == (b"SAME", [3])
    assert x.consumers() == [y.op, y.op]
    assert graph.get_operations() == [x.op, y.op]


def test_a_failed_shape_rule_is_explained_and_leaves_no_trace(graph):
    x = tf.constant([1.0, 2.0])
    with pytest.raises(ValueError, match=r"(?s)must have rank 2.*shapes: \[2\].*'bad' \(Node\).*test_graph.py:\d+"):
        node(x, name="bad", infer_shapes=lambda op: [x.shape.with_rank(2)])
    assert (graph.version, x.consumers()) == (1, [])
    assert node(name="bad").name == "bad:0"


def test_inputs_must_be_tensors_of_the_same_graph():
    x = node()
    with pytest.raises(TypeError, match="not a tensor"):
        node(1.0)
    with tf.Graph().as_default():
        with pytest.raises(ValueError, match="same graph"):
            node(x)
        with pytest.raises(ValueError, match="same graph"):
            graph_of([x, 1.0, node()])


def test_a_name_scope_enters_the_graph_of_its_values(graph):
    x = node()
    with tf.Graph().as_default() as other:
        with tf.name_scope(None, "outer", [1.0, x]) as scope:
            y = node(x, name=scope)
        assert tf.get_default_graph() is other
    assert (y.name, y.graph, graph.get_name_scope()) == ("outer:0", graph, "")


def test_control_inputs_that_data_edges_imply_are_left_out():
    a, b = node(name="a"), node(name="b")
    with tf.control_dependencies([a]):
        c = node(b)
        after_c, after_a = node(c), node(a)
        with tf.control_dependencies([a, tf.IndexedSlices(b, a)]):
            inner, free = node(c), node()
    controls = [x.op.control_inputs for x in (c, after_c, after_a, inner, free)]
    assert controls == [[a.op], [], [], [b.op], [a.op, b.op]]


def test_an_object_can_stand_for_a_graph_element(graph):
    x = node(name="x")
    wrapper = SimpleNamespace(_as_graph_element=lambda: x)
    with tf.control_dependencies([wrapper]), tf.colocate_with(wrapper):
        op = node().op
    assert (op.control_inputs, op.colocated_with, graph.as_graph_element(wrapper)) == ([x.op], ("x",), x)


def test_scopes_end_when_their_block_raises():
    x = node(name="x")
    with pytest.raises(KeyError), tf.name_scope("a"), tf.colocate_with(x), tf.device("/cpu:0"):
        with tf.control_dependencies([x]):
            raise KeyError
    op = node().op
    assert (op.name, op.device, op.colocated_with, op.control_inputs) == ("Node", "", (), [])


def test_gradient_overrides_nest(graph):
    with graph.gradient_override_map({"Node": "A", "Const": "B"}), graph.gradient_override_map({"Node": "C"}):
        assert (node().op.gradient_type, tf.constant(0).op.gradient_type) == ("C", "B")
    assert node().op.gradient_type == "Node"


def test_a_container_fills_only_an_empty_attribute():
    with tf.container("box"):
        ops = [node(container="").op, node(container="own").op, node().op]
    assert [op.attrs.get("container") for op in ops] == ["box", "own", None]


def test_threads_share_device_scopes_but_not_names_or_the_default_graph(graph):
    def add():
        return graph.add_op("Node", [], [], {})

    with tf.name_scope("a"), tf.device("/cpu:1"):
        op = in_thread(add)
        assert in_thread(tf.get_default_graph) is not graph
    assert (op.name, op.device) == ("Node", "/device:CPU:1")
    graph.switch_to_thread_local()
    with tf.device("/cpu:1"):
        assert (in_thread(add).device, add().device) == ("", "/device:CPU:1")


def test_threads_get_distinct_names_and_ids(graph):
    barrier = threading.Barrier(4)

    def build(_):
        barrier.wait()
        return [graph.add_op("Node", [], [], {}) for _ in range(500)]

    with ThreadPoolExecutor(4) as pool:
        ops = [op for batch in pool.map(build, range(4)) for op in batch]
    assert sorted(op.id for op in ops) == list(range(1, 2001))
    assert len({op.name for op in ops}) == 2000


def test_reset_replaces_the_global_graph():
    def reset():
        before = tf.get_default_graph()
        tf.reset_default_graph()
        return before is not tf.get_default_graph()

    assert in_thread(reset)


def test_collections(graph):
    first, second = node(name="g/x"), node(name="g2/x")
    tf.add_to_collections(["a", "a", ("b",)], first)
    tf.add_to_collections("a", second)
    tf.get_collection_ref("a").append(3)
    tf.get_collection("a").clear()
    assert [tf.get_collection("a", scope) for scope in (None, "g", "g/")] == [
        [first, second, 3],
        [first, second],
        [first],
    ]
    assert graph.get_all_collection_keys() == ["a"]
    graph.clear_collection("a")
    assert graph.collections == [("b",)]


def test_feeding_and_fetching_can_be_prevented(graph):
    x, y = node(), node()
    graph.prevent_feeding(x)
    graph.prevent_fetching(y.op)
    assert [graph.is_feedable(x), graph.is_feedable(y)] == [False, True]
    assert [graph.is_fetchable(x), graph.is_fetchable(y)] == [True, False]


def test_default_sessions_may_leave_out_of_order(graph):
    first, second = (SimpleNamespace(graph=graph, run=lambda *args, n=n: (n, *args)) for n in (1, 2))
    x = node()
    interactive = default_session(first)
    interactive.__enter__()
    assert x.eval({x: 0}) == (1, x, {x: 0})
    with default_session(second):
        interactive.__exit__(None, None, None)
        assert x.eval() == (2, x, None)
    assert tf.get_default_session() is None
    with pytest.raises(ValueError, match="graph is different"):
        x.eval(session=SimpleNamespace(graph=tf.Graph()))


def test_an_error_names_the_op_and_the_users_line_even_after_pickling():
    culprit = tf.constant(1, name="culprit")
    error = tf.errors.NotFoundError(None, culprit.op, "It is gone.")
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), copy.message, copy.error_code, str(copy)) == (type(error), "It is gone.", 5, str(error))
    for part in ("It is gone.", "'culprit' (Const)", __file__, 'culprit = tf.constant(1, name="culprit")'):
        assert part in str(error)


def test_serialization_says_when_it_is_missing(monkeypatch):
    monkeypatch.setattr(hooks, "serialization", None)
    with pytest.raises(NotImplementedError, match="protocol buffers"):
        _ = node().op.node_def
