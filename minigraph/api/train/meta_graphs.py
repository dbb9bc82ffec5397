"""Imports a meta graph: its graph, its collections and its saver."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from minigraph.api.train.queue_runner import QueueRunner
from minigraph.api.train.saver import Saver
from minigraph.formats import protos
from minigraph.formats.files import local_path
from minigraph.formats.graphs import collection_defs
from minigraph.formats.graphs.importing import import_graph_def
from minigraph.formats.graphs.message_files import as_own, read_message
from minigraph.formats.graphs.meta_graph import UNBOUND_KEY
from minigraph.framework import GraphKeys, executing_eagerly, get_collection, get_default_graph

collection_defs.readers[GraphKeys.SAVERS] = "SaverDef", Saver.from_proto
collection_defs.readers[GraphKeys.QUEUE_RUNNERS] = "QueueRunnerDef", QueueRunner.from_proto


def import_meta_graph(
    meta_graph_or_file: Any, clear_devices: bool = False, import_scope: str | None = None, **kwargs: Any
) -> Saver | None:
    """Adds a `MetaGraphDef`, or the one in a file, to the default graph, with its collections.

    `input_map` among `kwargs` is as for `import_graph_def`. Returns the saver that the meta graph describes, or else a
    new one if it has variables. If this fails, the graph is as it was.
    """
    return import_with_scope(meta_graph_or_file, clear_devices, import_scope, **kwargs)[0]


def import_with_scope(
    meta_graph_or_file: Any,
    clear_devices: bool = False,
    import_scope: str | None = None,
    input_map: Mapping[str, Any] | None = None,
    unbound_inputs_col_name: str | None = UNBOUND_KEY,
    makes_saver: bool = True,
) -> tuple[Saver | None, str]:
    """Also returns the name scope that the ops are under."""
    if executing_eagerly():
        raise RuntimeError("Importing a meta graph is not supported when eager execution is enabled.")
    if isinstance(meta_graph_or_file, str | bytes | os.PathLike):
        if not os.path.isfile(path := local_path(meta_graph_or_file)):
            raise OSError(f"File {path} does not exist.")
        meta_graph = read_message(path, protos.MetaGraphDef)
    else:
        meta_graph = as_own(meta_graph_or_file, protos.MetaGraphDef, "Expected a MetaGraphDef or the path of one.")
    collections = dict(meta_graph.collection_def)
    if unbound := collections.pop(unbound_inputs_col_name, None):
        names = [name.decode(errors="replace") for name in unbound.bytes_list.value]
        if missing := [name for name in names if name not in (input_map or {})]:
            raise ValueError(
                f"Graph contains unbound inputs: {', '.join(missing)}. Must provide these through input_map."
            )
    graph, graph_def = get_default_graph(), meta_graph.graph_def
    if clear_devices:
        graph_def = protos.GraphDef()
        graph_def.CopyFrom(meta_graph.graph_def)
        for node in [*graph_def.node, *(each for function in graph_def.library.function for each in function.node_def)]:
            node.device = ""
    with graph.all_or_nothing():
        with graph.name_scope(import_scope or graph.get_name_scope() + "/" * bool(graph.get_name_scope())) as prefix:
            import_graph_def(graph_def, input_map, None, prefix, None, meta_graph.meta_info_def.stripped_op_list)
        scope = prefix.removesuffix("/")
        for key, items in collection_defs.read_collections(collections, graph, scope).items():
            for item in items:
                graph.add_to_collection(key, item)
        if not makes_saver:
            return None, scope
        if meta_graph.HasField("saver_def"):
            return Saver(
                saver_def=protos.SaverDef.FromString(meta_graph.saver_def.SerializeToString()), name=scope
            ), scope
        variables = [each for each in get_collection(GraphKeys.GLOBAL_VARIABLES) if each.name.startswith(prefix)]
        return Saver() if variables else None, scope
