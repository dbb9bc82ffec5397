"""A graph's collections as `CollectionDef`s, and back."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from minigraph.formats import protos
from minigraph.framework import Graph, GraphKeys
from minigraph.framework.graph import unwrap_graph_element
from minigraph.ops.state import Variable
from minigraph.ops.state.options import with_scope, without_scope

VARIABLE_KEYS = (
    GraphKeys.GLOBAL_VARIABLES,
    GraphKeys.LOCAL_VARIABLES,
    GraphKeys.TRAINABLE_VARIABLES,
    GraphKeys.MODEL_VARIABLES,
    GraphKeys.METRIC_VARIABLES,
    GraphKeys.MOVING_AVERAGE_VARIABLES,
    GraphKeys.GLOBAL_STEP,
)
# These describe Switch and Merge frames, which an import turns into regions.
_CONTEXT_KEYS = (GraphKeys.COND_CONTEXT, GraphKeys.WHILE_CONTEXT)

readers: dict[str, tuple[Any, Callable[..., Any]]] = {}
"""For a collection of messages: their class, or its name in `protos`, and `from_proto(message, import_scope)`."""
writers: dict[str, Callable[..., Any]] = {}
"""For a collection whose items have no `to_proto` of their own: `to_proto(item, export_scope)`."""


def in_scope(name: str, scope: str | None) -> bool:
    """Whether exporting `scope` includes what has this name."""
    return not scope or name.startswith(scope.rstrip("/") + "/")


def _entry(key: str, item: Any, graph: Graph, scope: str | None) -> tuple[str, Any]:
    """The kind of list that stores `item`, and its value there: None if it is outside the scope."""
    if isinstance(item, Variable) and not in_scope(item.name, scope):
        return "bytes_list" if key in VARIABLE_KEYS else "node_list", None
    if key in writers or (key in VARIABLE_KEYS if isinstance(item, Variable) else hasattr(item, "to_proto")):
        proto = writers[key](item, export_scope=scope) if key in writers else item.to_proto(scope)
        return "bytes_list", None if proto is None else proto.SerializeToString()
    if isinstance(item, str | bytes):
        return "bytes_list", item.encode() if isinstance(item, str) else item
    if isinstance(item, int | np.integer):
        return "int64_list", int(item)
    if isinstance(item, float | np.floating):
        return "float_list", float(item)
    if hasattr(item, "type_url"):
        return "any_list", protos.Any(type_url=item.type_url, value=item.value)
    name = graph.as_graph_element(item.storage if isinstance(item, Variable) else unwrap_graph_element(item)).name
    return "node_list", without_scope(name, scope) if in_scope(name, scope) else None


def write_collection(meta_graph: Any, graph: Graph, key: str, items: Sequence[Any], scope: str | None) -> None:
    """Adds a collection to a `MetaGraphDef`, or warns that its items cannot be stored."""
    collection = protos.CollectionDef()
    try:
        entries = [_entry(key, item, graph, scope) for item in items]
        if len({kind for kind, _ in entries}) > 1:
            raise TypeError("Its items are of different kinds.")
        for kind, value in entries:
            if value is not None:
                getattr(collection, kind).value.append(value)
    except (TypeError, ValueError) as error:
        logging.getLogger("minigraph").warning("The collection %r is left out of the meta graph: %s", key, error)
        return
    if collection.WhichOneof("kind"):
        meta_graph.collection_def[key].CopyFrom(collection)


def read_collections(collections: Any, graph: Graph, scope: str) -> dict[str, list[Any]]:
    """The items of each `CollectionDef`, among the ops of `graph`, which must be the default."""
    variables: dict[str, Variable] = {}

    def variable(proto: Any, import_scope: str | None) -> Variable:
        if proto.variable_name not in variables:
            variables[proto.variable_name] = _read_variable(proto, graph, import_scope)
        return variables[proto.variable_name]

    def read(key: str, kind: str, value: Any) -> Any:
        if kind == "node_list":
            return graph.as_graph_element(with_scope(value, scope))
        reader = ("VariableDef", variable) if key in VARIABLE_KEYS else readers.get(key)
        if kind == "bytes_list" and reader:
            message, from_proto = reader
            message = getattr(protos, message) if isinstance(message, str) else message
            return from_proto(message.FromString(value), import_scope=scope or None)
        return value

    found = {}
    for key in sorted(collections):
        if (kind := collections[key].WhichOneof("kind")) and key not in _CONTEXT_KEYS:
            try:
                found[key] = [read(key, kind, value) for value in getattr(collections[key], kind).value]
            except (KeyError, TypeError, ValueError, DecodeError) as error:
                raise ValueError(f"Cannot import the collection {key!r}: {error}") from None
    return found


def _read_variable(proto: Any, graph: Graph, scope: str | None) -> Variable:
    storage = graph.get_tensor_by_name(with_scope(proto.variable_name, scope))
    graph.get_tensor_by_name(with_scope(proto.snapshot_name, scope))
    graph.get_operation_by_name(with_scope(proto.initializer_name, scope))
    if not (storage.op.type == "VarHandleOp" if proto.is_resource else storage.dtype.is_ref):
        raise ValueError(f"{storage.name} is not a variable of the kind that the file states.")
    return Variable.from_proto(proto, scope)
