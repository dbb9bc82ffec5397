"""A graph as a `GraphDef` that TensorFlow can run."""

from __future__ import annotations

from typing import Any

from minigraph.formats import protos
from minigraph.formats.graphs.flattening import Flattener, plain_node
from minigraph.formats.graphs.nodes import Node
from minigraph.formats.graphs.own_ops import EXPANSIONS
from minigraph.framework import Graph, Operation, TensorShape
from minigraph.ops.core import OPS
from minigraph.passes.graph import GraphOp, StepGraph
from minigraph.passes.insert_ema import InsertEma
from minigraph.passes.name import Name

GRAPH_DEF_VERSION = 134
"""The version of graphs that TensorFlow 1.15 writes."""
GRAPH_DEF_VERSION_MIN_CONSUMER = GRAPH_DEF_VERSION_MIN_PRODUCER = 0


def _note_gradient(node: Node, op: Operation) -> None:
    # A function cannot be stored. Under a name that nobody registered, it makes differentiating fail, not go wrong.
    gradient_type = f"CustomGradient-{op.id}" if op.custom_gradient else op.gradient_type
    if gradient_type != op.type:
        node.attrs["_gradient_op_type"] = gradient_type


def _stated_shapes(op: GraphOp) -> list[TensorShape]:
    """TensorFlow rejects a whole file for one shape that differs from its own, as that of a handle or scratch may."""
    return [
        shape
        if dtype.is_numpy_compatible and not (op.type.startswith("FusedBatchNorm") and i > 2)
        else TensorShape(None)
        for i, (dtype, shape) in enumerate(op.outputs)
    ]


def node_def(op: Operation) -> Any:
    """One op as it stands, without the expansions of `graph_def`."""
    node, proto = plain_node(GraphOp.of(op)), protos.NodeDef()
    _note_gradient(node, op)
    node.write(proto)
    return proto


def op_def(op: Operation) -> Any:
    """The `OpDef` of an op's type, with the names of its inputs and attributes."""
    proto = protos.OpDef(name=op.type)
    if (definition := OPS.get(op.type)) is not None:
        for each in definition.signature.inputs:
            proto.input_arg.add(name=each.name)
    for name in op.attrs:
        if not name.startswith("_"):
            proto.attr.add(name=name)
    return proto


def graph_def(graph: Graph, from_version: int | None = None, add_shapes: bool = False) -> Any:
    """The ops made after `from_version`, with those that only minigraph has expanded into TensorFlow's."""
    operations = {op.name: op for op in graph.get_operations()}
    pictured = {name: GraphOp.of(op) for name, op in operations.items()}
    ops = Name()(InsertEma()(StepGraph(pictured, pictured))).ops
    regions = [region for op in operations.values() for region in op.regions]
    mirrors = {region.name: region.mirror.forward.name for region in regions if region.mirror}
    result = protos.GraphDef(versions={"producer": GRAPH_DEF_VERSION})
    for node, anchor in Flattener(ops, mirrors, EXPANSIONS).flattened():
        if anchor.serial > (from_version or 0):
            if node.name in operations:
                _note_gradient(node, operations[node.name])
            if add_shapes and node.name == anchor.name and anchor.outputs and not anchor.regions:
                shapes = _stated_shapes(anchor)[: 1 if node.type == "Placeholder" else None]
                node.attrs.setdefault("_output_shapes", [*shapes, *[TensorShape(())] * (node.type == "Merge")])
            node.write(result.node.add())
    return result
