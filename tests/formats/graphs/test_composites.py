"""Nodes that are single ops only in TensorFlow import, keep their names, and give the numbers recorded from it."""

import base64
import gzip
import json

import numpy as np
import pytest

import minigraph as tf
from checkpoint_support import DATA
from minigraph.api._composites import TABLE

CASES = json.loads(gzip.decompress((DATA / "composites.json.gz").read_bytes()))


def graph_of(case):
    return tf.GraphDef.FromString(base64.b64decode(case["graph"]))


@pytest.mark.parametrize("text", CASES, ids=lambda text: text[:60])
def test_results(text):
    results = CASES[text]["results"]
    tensors = tf.import_graph_def(graph_of(CASES[text]), return_elements=results)
    values = tf.Session(passes=tf.passes.reference_pipeline()).run(tensors)
    for tensor, value, (dtype, expected) in zip(tensors, values, results.values()):
        assert (tensor.dtype.name, np.shape(value)[:1]) == (dtype, np.shape(expected)[:1])
        if tensor.dtype.is_floating:
            np.testing.assert_allclose(value, expected, 1e-4, 1e-5, err_msg=tensor.name)
        else:
            assert (value.astype(str) if dtype == "string" else value).tolist() == expected


def test_every_type_has_a_case():
    assert set(TABLE) <= {node.op for case in CASES.values() for node in graph_of(case).node}


def test_a_node_that_cannot_be_built_says_why_and_can_be_fed():
    graph_def = graph_of(next(case for text, case in CASES.items() if "adjust_hue" in text))
    node = next(node for node in graph_def.node if node.op == "AdjustHue")
    node.attr["twist"].i = 1
    (hue,) = tf.import_graph_def(graph_def, return_elements=[f"{node.name}:0"])
    assert tf.Session().run(hue + 1, {hue: 2}) == 3
    with pytest.raises(tf.errors.NotFoundError, match=r"AdjustHue.*twist"):
        tf.Session().run(hue)
