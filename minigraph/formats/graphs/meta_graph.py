"""Meta graphs: a graph with its collections and the names of its saver's ops."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from minigraph.formats import files, protos
from minigraph.formats.graphs.attributes import read_attribute, write_attribute
from minigraph.formats.graphs.collection_defs import in_scope, write_collection
from minigraph.formats.graphs.message_files import write_message
from minigraph.framework import Graph, GraphKeys, executing_eagerly, get_default_graph
from minigraph.ops.core import OPS
from minigraph.ops.state.options import without_scope

UNBOUND_PREFIX = "$unbound_inputs_"
"""Marks an input from outside the exported scope, which the importer's `input_map` must supply."""
UNBOUND_KEY = "unbound_inputs"


def export_meta_graph(
    filename: files.Path | None = None,
    meta_info_def: Any = None,
    graph_def: Any = None,
    saver_def: Any = None,
    collection_list: Iterable[str] | None = None,
    as_text: bool = False,
    graph: Graph | None = None,
    export_scope: str | None = None,
    clear_devices: bool = False,
    clear_extraneous_savers: bool = False,
    strip_default_attrs: bool = False,
    save_debug_info: bool = False,
) -> Any:
    """Returns the graph, or its part under `export_scope`, as a `MetaGraphDef`. Writes it to any `filename`."""
    if save_debug_info:
        raise NotImplementedError("save_debug_info is not supported.")
    if graph is not None and not isinstance(graph, Graph):
        raise TypeError(f"graph must be of type Graph, not {type(graph).__name__}")
    if graph is None and executing_eagerly():
        raise RuntimeError("Exporting a meta graph needs a `graph` when eager execution is enabled.")
    graph = graph or get_default_graph()
    result = protos.MetaGraphDef()
    result.meta_info_def.SetInParent()
    graph_def = graph.as_graph_def(add_shapes=True) if graph_def is None else graph_def
    for field, given in {"meta_info_def": meta_info_def, "graph_def": graph_def, "saver_def": saver_def}.items():
        if given is not None:
            wanted = type(getattr(result, field))
            if not isinstance(given, wanted):
                raise TypeError(f"{field} must be of type {wanted.__name__}, not {type(given).__name__}")
            getattr(result, field).CopyFrom(given)
    dropped = _extraneous_scopes(result) if clear_extraneous_savers and saver_def is not None else ()
    if export_scope or dropped:
        _narrow(result, export_scope, dropped)
    for node in result.graph_def.node if clear_devices or strip_default_attrs else ():
        if clear_devices:
            node.device = ""
        if strip_default_attrs:
            _strip_defaults(node)
    result.meta_info_def.stripped_default_attrs |= bool(strip_default_attrs)
    for key in graph.get_all_collection_keys() if collection_list is None else collection_list:
        if clear_extraneous_savers and saver_def is not None and key == GraphKeys.SAVERS:
            result.collection_def[key].bytes_list.value.append(saver_def.SerializeToString())
        elif key != UNBOUND_KEY:
            items = [item for item in graph.get_collection(key) if not _is_under(getattr(item, "name", ""), dropped)]
            write_collection(result, graph, key, items, export_scope)
    if filename:
        write_message(filename, result, as_text)
    return result


def _is_under(name: Any, scopes: tuple[str, ...]) -> bool:
    return isinstance(name, str) and name.startswith(scopes)


def _extraneous_scopes(meta_graph: Any) -> tuple[str, ...]:
    """The name scopes of all savers but the meta graph's own."""

    def scope_of(name: str) -> str:
        return name.rpartition("/")[0] + "/"

    kinds = ("Save", "SaveSlices", "SaveV2", "Restore", "RestoreSlice", "RestoreV2")
    found = {scope_of(node.name) for node in meta_graph.graph_def.node if node.op in kinds}
    return tuple(found - {scope_of(meta_graph.saver_def.restore_op_name)})


def _narrow(meta_graph: Any, scope: str | None, dropped: tuple[str, ...]) -> None:
    """Keeps the nodes that are under `scope` and not under one of `dropped`, and takes `scope` off their names."""
    unbound: dict[bytes, None] = {}

    def renamed(source: str) -> str:
        mark, name = ("^", source[1:]) if source.startswith("^") else ("", source)
        if in_scope(name, scope):
            return mark + without_scope(name, scope)
        unbound[f"{mark}{UNBOUND_PREFIX}{name}".encode()] = None
        return f"{mark}{UNBOUND_PREFIX}{name}"

    nodes = meta_graph.graph_def.node
    for position in reversed(range(len(nodes))):
        if not in_scope(nodes[position].name, scope) or _is_under(nodes[position].name, dropped):
            del nodes[position]
    for node in nodes:
        node.name = without_scope(node.name, scope)
        node.input[:] = [renamed(source) for source in node.input]
        if "_class" in node.attr:
            groups = [group.removeprefix("loc:@") for group in read_attribute(node.attr.get("_class"))]
            del node.attr["_class"]
            if kept := [f"loc:@{without_scope(name, scope)}" for name in groups if in_scope(name, scope)]:
                write_attribute(node.attr["_class"], kept)
    if unbound:
        meta_graph.collection_def[UNBOUND_KEY].bytes_list.value.extend(unbound)


def _strip_defaults(node: Any) -> None:
    for name, default in OPS[node.op].signature.defaults.items() if node.op in OPS else ():
        stored = protos.AttrValue()
        write_attribute(stored, default)
        if node.attr.get(name) == stored:
            del node.attr[name]
