import json
import shutil
import subprocess

import networkx
import pytest

import minigraph as tf


def test_networkx_has_an_edge_for_each_input_control_input_and_branch_result():
    x = tf.placeholder(tf.float32, [None, 2], "x")
    with tf.control_dependencies([tf.no_op("first")]), tf.device("/cpu:0"):
        y = tf.multiply(x, x, "y")
    z = tf.cond(tf.constant(True), lambda: tf.exp(y), lambda: y)
    graph = tf.get_default_graph().to_networkx()
    assert graph.nodes["y"] == {"type": "Mul", "device": "/device:CPU:0"}
    edge = {"tensor": "x:0", "dtype": "float32", "shape": "(?, 2)", "control": False}
    assert (dict(graph["x"]["y"]), dict(graph["first"]["y"])) == ({0: edge, 1: edge}, {0: {"control": True}})
    assert networkx.is_directed_acyclic_graph(graph) and "cond/Exp" in networkx.ancestors(graph, z.op.name)


def scoped_graph():
    with tf.name_scope("outer"), tf.name_scope("inner"):
        x = tf.constant([1.0], name="x")
    with tf.control_dependencies([tf.no_op("first")]):
        tf.get_default_graph().add_op('A"] \\N &lt;\n\\', [x], [], {}, "odd")
    return tf.get_default_graph().to_dot()


def test_dot_nests_scopes_and_keeps_names_as_text():
    checks = r"""
        CHECK:      "odd" [label="odd\nA\"] \\N &amp;lt; \\"]
        CHECK-NEXT: subgraph "cluster outer" {
        CHECK:      subgraph "cluster outer/inner" {
        CHECK:      "outer/inner/x" [label="x\nConst"]
        CHECK:      "outer/inner/x" -> "odd" [label="float32 (1,)"]
        CHECK-NEXT: "first" -> "odd" [style=dashed]
    """
    tf.testing.filecheck(scoped_graph(), checks)


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_draws_those_names_as_they_are():
    drawing = json.loads(subprocess.check_output(["dot", "-Tjson"], input=scoped_graph(), text=True))
    texts = [step["text"] for each in drawing["objects"] for step in each["_ldraw_"] if "text" in step]
    assert sorted(texts) == ['A"] \\N &lt; \\', "Const", "NoOp", "first", "inner", "odd", "outer", "x"]
