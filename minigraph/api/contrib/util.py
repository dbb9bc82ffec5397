"""`contrib.util`: questions about tensors and graphs while they are built."""

from typing import Any

from minigraph import get_static_value as constant_value
from minigraph.formats.graphs.tensors import make_ndarray, make_tensor_proto

__all__ = ["constant_value", "make_ndarray", "make_tensor_proto", "ops_used_by_graph_def"]


def ops_used_by_graph_def(graph_def: Any) -> list[str]:
    """The sorted types of the graph's nodes, and of those in the functions that it calls."""
    functions = {each.signature.name: each for each in graph_def.library.function}
    used, pending = set(), [node.op for node in graph_def.node]
    while pending:
        if (op_type := pending.pop()) not in used:
            used.add(op_type)
            pending += [node.op for node in functions[op_type].node_def] if op_type in functions else []
    return sorted(used - functions.keys())
