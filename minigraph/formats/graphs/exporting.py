"""A graph as a `GraphDef` that TensorFlow can run."""

from __future__ import annotations

from typing import Any

from minigraph.formats import protos
from minigraph.formats.graphs.attributes import write_attribute
from minigraph.framework import Graph, Operation
from minigraph.passes.graph import GraphOp, Output, StepGraph
from minigraph.passes.insert_ema import InsertEma
from minigraph.passes.name import Name

PRODUCER = 134
"""The version of graphs that TensorFlow 1.15 writes."""


def _input_name(source: Output) -> str:
    return str(source) if source.position else source.op


def _write_node(node: Any, op: GraphOp, gradient_type: str | None) -> None:
    node.name, node.op, node.device = op.name, op.type, op.device
    node.input.extend([*map(_input_name, op.inputs), *(f"^{name}" for name in sorted(set(op.control)))])
    for name, value in op.attrs.items():
        if not name.startswith("_") and value is not None:
            write_attribute(node.attr[name], value)
    if op.colocated_with:
        write_attribute(node.attr["_class"], [f"loc:@{name}" for name in op.colocated_with])
    if gradient_type:
        write_attribute(node.attr["_gradient_op_type"], gradient_type)


def _overridden_gradient(op: Operation) -> str | None:
    return None if op.gradient_type == op.type else op.gradient_type


def node_def(op: Operation) -> Any:
    """One op as it stands, without the expansions of `graph_def`."""
    node = protos.NodeDef()
    _write_node(node, GraphOp.of(op), _overridden_gradient(op))
    return node


def graph_def(graph: Graph, from_version: int | None = None, add_shapes: bool = False) -> Any:
    """The ops made after `from_version`, with those that only minigraph has expanded into TensorFlow's."""
    operations = graph.get_operations()
    ops = {op.name: GraphOp.of(op) for op in operations}
    gradient_types = {op.name: _overridden_gradient(op) for op in operations}
    result = protos.GraphDef(versions={"producer": PRODUCER})
    for op in Name()(InsertEma()(StepGraph(ops, ops))).ops.values():
        if op.serial > (from_version or 0):
            node = result.node.add()
            _write_node(node, op, gradient_types.get(op.name))
            if add_shapes and op.outputs:
                write_attribute(node.attr["_output_shapes"], [shape for _, shape in op.outputs])
    return result
