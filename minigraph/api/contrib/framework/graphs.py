"""Questions about a graph, and the scopes in its names."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from minigraph.framework import Graph, Tensor, get_default_graph
from minigraph.framework.defaults import graph_of
from minigraph.ops.state.options import with_scope, without_scope


def prepend_name_scope(name: str, import_scope: str | None) -> str:
    """The name of an op, tensor, control input or colocation group once it is imported under a scope."""
    mark, rest = _marked(name)
    return mark + with_scope(rest, import_scope)


def strip_name_scope(name: str, export_scope: str | None) -> str:
    """Undoes `prepend_name_scope`."""
    mark, rest = _marked(name)
    return mark + without_scope(rest, export_scope)


def _marked(name: str) -> tuple[str, str]:
    mark = next(mark for mark in ("^", "loc:@", "") if name.startswith(mark))
    return mark, name.removeprefix(mark)


def get_name_scope() -> str:
    """The prefix of new ops' names, without its last slash."""
    return get_default_graph().get_name_scope()


def get_graph_from_inputs(op_input_list: Iterable[Any], graph: Graph | None = None) -> Graph:
    """The one graph that these tensors and ops are in."""
    items = [each for each in op_input_list if hasattr(each, "graph")]
    graph = graph or graph_of(items)
    if any(each.graph is not graph for each in items):
        raise ValueError("The inputs must all be from the same graph.")
    return graph


def get_placeholders(graph: Graph) -> list[Tensor]:
    """The tensors of a graph that must be fed."""
    if not isinstance(graph, Graph):
        raise TypeError(f"Input graph needs to be a Graph: {graph}")
    return [op.outputs[0] for op in graph.get_operations() if op.type == "Placeholder"]
