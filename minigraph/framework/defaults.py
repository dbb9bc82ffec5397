"""The graph and the session that are used when none is named."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

from minigraph.framework import hooks
from minigraph.framework.dtypes import DType
from minigraph.framework.eager import eager_graph
from minigraph.framework.graph import Graph, default_graphs, unwrap_graph_element
from minigraph.framework.operation import Operation
from minigraph.framework.stacks import StackEntry
from minigraph.framework.tensor import Tensor, TensorLike

SessionT = TypeVar("SessionT", bound=hooks.Session)

_global_graph = Graph()
_base_graph = _global_graph
"""The default outside any `with` block: the global graph, or that of eager execution."""


class ModeEntry(StackEntry[Graph]):
    """What `eager_mode` and `graph_mode` put among the default graphs. The global graph may be reset beneath it."""


def get_default_graph() -> Graph:
    """Returns the graph of this thread's innermost `Graph.as_default()`, or else the global graph."""
    entries = default_graphs.entries
    return entries[-1].item if entries else _base_graph


def global_graph() -> Graph:
    return _global_graph


def symbolic_graph() -> Graph:
    """The default graph, leaving eager execution aside."""
    return next((graph for graph in reversed(default_graphs.items()) if graph is not eager_graph), _global_graph)


def is_eager_by_default() -> bool:
    return _base_graph is eager_graph


def set_eager_by_default(is_eager: bool) -> None:
    global _base_graph
    _base_graph = eager_graph if is_eager else _global_graph


def reset_default_graph() -> None:
    """Replaces the global graph by an empty one."""
    global _global_graph
    if not all(isinstance(entry, ModeEntry) for entry in default_graphs.entries):
        raise AssertionError("Do not use tf.reset_default_graph() inside `with graph.as_default()` or an open session.")
    old, _global_graph = _global_graph, Graph()
    for entry in default_graphs.entries:
        if entry.item is old:
            entry.item = _global_graph
    set_eager_by_default(is_eager_by_default())
    eager_graph._collections.clear()


def get_default_session() -> Any:
    """Returns this thread's innermost default session, or `None`."""
    return hooks.default_sessions.top()


def default_session(session: SessionT) -> AbstractContextManager[SessionT]:
    """Returns a context in which `session` is this thread's default. It may be left out of nesting order."""
    return cast(AbstractContextManager[SessionT], hooks.default_sessions.push(session))


def graph_of(values: Iterable[Any]) -> Graph:
    """Returns the one graph of the tensors, variables and ops among `values`, or else the default graph.

    Eager values belong to none.
    """
    if (default := get_default_graph()).captures_graphs:
        return default
    first: Any = None
    for value in (values,) if isinstance(values, TensorLike) else values:
        if isinstance(value, TensorLike) and value.is_eager:
            continue
        if not isinstance(value, Tensor):
            value = unwrap_graph_element(value)
            if not isinstance(value, TensorLike | Operation) or not hasattr(value, "graph"):
                continue
        if first is None:
            first = value
        elif value.graph is not first.graph:
            raise ValueError(f"{value} must be from the same graph as {first}.")
    return default if first is None else cast(Graph, first.graph)


def add_to_default_graph(
    op_type: str,
    inputs: Sequence[Tensor],
    dtypes: Sequence[DType],
    attrs: dict[str, Any],
    name: str | None = None,
    infer_shapes: hooks.InferShapes | None = None,
) -> Operation:
    """Dispatches an op by adding it to the default graph."""
    return get_default_graph().add_op(op_type, inputs, dtypes, attrs, name, infer_shapes)


hooks.dispatch = add_to_default_graph
