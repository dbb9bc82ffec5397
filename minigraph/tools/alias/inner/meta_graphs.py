"""Reading, exporting and importing the meta graph of a scope."""

from __future__ import annotations

from typing import Any

import minigraph as tf
from minigraph.api.train.meta_graphs import import_with_scope
from minigraph.formats import protos
from minigraph.formats.graphs import collection_defs
from minigraph.formats.graphs.message_files import read_message
from minigraph.framework import Graph
from minigraph.ops.state.options import without_scope


def meta_graph_filename(checkpoint_filename: str, meta_graph_suffix: str = "meta") -> str:
    stem, _, shards = checkpoint_filename.rpartition("-?????-of-")
    return f"{stem if shards.isdecimal() and stem else checkpoint_filename}.{meta_graph_suffix}"


def read_meta_graph_file(filename: str) -> Any:
    if not tf.gfile.Exists(filename):
        raise OSError(f"File {filename} does not exist.")
    return read_message(filename, protos.MetaGraphDef)


def register_proto_function(
    collection_name: str, proto_type: Any = None, to_proto: Any = None, from_proto: Any = None
) -> None:
    """Says how a meta graph stores the items of a collection, as messages of `proto_type`."""
    if not all(each is None or callable(each) for each in (to_proto, from_proto)):
        raise TypeError("to_proto and from_proto must be callable.")
    if collection_name in collection_defs.readers or collection_name in collection_defs.writers:
        raise KeyError(f"The collection {collection_name!r} has its functions already.")
    if to_proto:
        collection_defs.writers[collection_name] = to_proto
    if from_proto:
        collection_defs.readers[collection_name] = proto_type, from_proto


def _variables_under(scope: str | None, graph: Graph) -> dict[str, Any]:
    prefix = f"{scope.rstrip('/')}/" if scope else ""
    variables = graph.get_collection(tf.GraphKeys.GLOBAL_VARIABLES)
    return {without_scope(each.name, scope): each for each in variables if each.name.startswith(prefix)}


def export_scoped_meta_graph(
    filename: str | None = None,
    graph_def: Any = None,
    graph: Graph | None = None,
    export_scope: str | None = None,
    **options: Any,
) -> tuple[Any, dict[str, Any]]:
    """The meta graph of a scope, and the scope's variables by their names within it."""
    graph = graph or tf.get_default_graph()
    exported = tf.train.export_meta_graph(
        filename, graph_def=graph_def, graph=graph, export_scope=export_scope, **options
    )
    return exported, _variables_under(export_scope, graph)


def import_scoped_meta_graph(
    meta_graph_or_file: Any,
    clear_devices: bool = False,
    graph: Graph | None = None,
    import_scope: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Imports a meta graph, and gives its variables by the names that they have in it."""
    with (graph or tf.get_default_graph()).as_default() as target:
        _, scope = import_with_scope(meta_graph_or_file, clear_devices, import_scope, makes_saver=False, **options)
    return _variables_under(scope, target)


def copy_scoped_meta_graph(
    from_scope: str, to_scope: str, from_graph: Graph | None = None, to_graph: Graph | None = None
) -> dict[str, Any]:
    from_graph, to_graph = from_graph or tf.get_default_graph(), to_graph or tf.get_default_graph()
    if from_graph is to_graph and from_scope == to_scope:
        raise ValueError("'from_scope' and 'to_scope' need to be different when performing copy in the same graph.")
    exported, _ = export_scoped_meta_graph(graph=from_graph, export_scope=from_scope)
    return import_scoped_meta_graph(exported, graph=to_graph, import_scope=to_scope)
