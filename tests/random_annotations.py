"""Annotates a random graph at random, and compares it with the same graph on one device."""

import random

import numpy as np

import minigraph as tf
from random_graphs import RandomGraph

MESHES = {2: [[2]], 3: [[3]], 4: [[2, 2], [4]], 6: [[2, 3], [3, 2]], 8: [[2, 2, 2], [4, 2]]}


class Reparse(tf.passes.ProgramPass):
    name = "reparse"

    def __call__(self, program):
        assert str(tf.ir.parse(str(program))).count("@") == str(program).count("@")
        return program


def annotate(seed, device_count):
    """Marks tensors of every kind, gradients and those in loops included, over two meshes in any order."""
    choices = random.Random(seed)
    orders = [range(device_count), choices.sample(range(device_count), device_count)]
    meshes = [np.reshape(order, choices.choice(MESHES[device_count])) for order in orders]
    density = choices.choice([0.03, 0.1, 0.3])
    for op in tf.get_default_graph().get_operations():
        is_source = op.type in ("Placeholder", "VarHandleOp")
        for tensor in op.outputs:
            rank = (op.attrs["shape"] if op.type == "VarHandleOp" else tensor.shape).rank
            if rank and choices.random() < (0.6 if is_source else density):
                mesh = meshes[choices.random() < 0.2]
                mapping = choices.sample([*range(mesh.ndim), *[-1] * max(rank - 1, 1)], rank)
                variables = [each for each in tf.global_variables() if each.op is op]
                tf.sharding.mesh_split(variables[0] if variables else tensor, mesh, mapping)


def check_annotated_graph(seed, device_count, passes, runs=3, local_devices=None):
    with tf.Graph().as_default():
        graph = RandomGraph(tf, seed, "float64", steps=10)
        with tf.Session(passes=tf.passes.reference_pipeline()) as session:
            expected = graph.results(session, runs)
        annotate(seed, device_count)
        config = tf.ConfigProto(device_count={"CPU": local_devices or device_count})
        with tf.Session(passes=passes, config=config) as session:
            for found, wanted in zip(graph.results(session, runs), expected, strict=True):
                assert found.shape == wanted.shape
                np.testing.assert_allclose(found, wanted, 0, 1e-10 * (1 + np.abs(wanted).max(initial=0)))
