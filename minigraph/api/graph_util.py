"""Functions on `GraphDef`s, above all for freezing a trained graph."""

from __future__ import annotations

from typing import Any

from minigraph.formats.graphs.freezing import convert_variables_to_constants, extract_sub_graph, remove_training_nodes
from minigraph.formats.graphs.importing import import_graph_def
from minigraph.framework import Graph, Operation, TensorShape, dtypes
from minigraph.ops.state.storage import REF_VARIABLE_TYPES

__all__ = [
    "convert_variables_to_constants",
    "extract_sub_graph",
    "import_graph_def",
    "must_run_on_cpu",
    "remove_training_nodes",
    "tensor_shape_from_node_def_name",
]

_CPU_TYPES = {
    "Const": ("dtype", (dtypes.string, dtypes.int32)),
    "Cast": ("SrcT", (dtypes.int32,)),
    **dict.fromkeys(["DynamicStitch", "ParallelDynamicStitch"], ("T", (dtypes.int32,))),
}
_UPDATES = ("Assign", "AssignAdd", "AssignSub", "CountUpTo", "ScatterAdd", "ScatterSub", "ScatterUpdate")


def must_run_on_cpu(node: Any, pin_variables_on_cpu: bool = False) -> bool:
    """Whether a device function must leave this op, or `NodeDef`, on the CPU."""
    node = node.node_def if isinstance(node, Operation) else node
    if pin_variables_on_cpu and node.op in (*REF_VARIABLE_TYPES, *_UPDATES):
        return True
    attribute, types = _CPU_TYPES.get(node.op, ("", ()))
    return attribute in node.attr and node.attr[attribute].type in [each.as_datatype_enum for each in types]


def tensor_shape_from_node_def_name(graph: Graph, input_name: str) -> TensorShape:
    """The static shape of the tensor that an input of a `NodeDef` names, with or without its position."""
    return graph.get_tensor_by_name(input_name if ":" in input_name else f"{input_name}:0").shape
