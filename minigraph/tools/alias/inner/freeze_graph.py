"""`tensorflow.python.tools.freeze_graph`: one file from a graph and a checkpoint."""

from __future__ import annotations

from typing import Any

import minigraph as tf
from minigraph.formats import protos
from minigraph.formats.graphs.message_files import read_message, write_message
from minigraph.ops.state.storage import REF_VARIABLE_TYPES

__all__ = ["freeze_graph", "freeze_graph_with_def_protos"]


def _listed(names: str | None) -> list[str]:
    return [name for name in (names or "").replace(" ", "").split(",") if name]


def _load_by_name(session: Any, checkpoint: str) -> None:
    """Sets each variable that has its own name as a key in the checkpoint."""
    reader = tf.train.NewCheckpointReader(checkpoint)
    for op in session.graph.get_operations():
        if op.type in (*REF_VARIABLE_TYPES, "VarHandleOp") and reader.has_tensor(op.name):
            value = tf.placeholder(op.get_attr("dtype"))
            if op.type == "VarHandleOp":
                assignment = tf.raw_ops.AssignVariableOp(resource=op.outputs[0], value=value)
            else:
                assignment = tf.assign(op.outputs[0], value).op
            session.run(assignment, {value: reader.get_tensor(op.name)})


def freeze_graph_with_def_protos(
    input_graph_def: Any,
    input_saver_def: Any,
    input_checkpoint: str,
    output_node_names: str,
    restore_op_name: Any,
    filename_tensor_name: Any,
    output_graph: str | None,
    clear_devices: bool,
    initializer_nodes: str | None,
    variable_names_whitelist: str = "",
    variable_names_blacklist: str = "",
    input_meta_graph_def: Any = None,
    input_saved_model_dir: str | None = None,
    saved_model_tags: Any = None,
    checkpoint_version: int = 2,
) -> Any:
    """The `GraphDef` of the outputs with constants for variables, which is also written to `output_graph` if given.

    Lists of names are separated by commas. `restore_op_name`, `filename_tensor_name` and `checkpoint_version` have no
    effect.
    """
    if not input_saved_model_dir and not tf.train.checkpoint_exists(input_checkpoint):
        raise ValueError(f"Input checkpoint '{input_checkpoint}' doesn't exist!")
    if not output_node_names:
        raise ValueError("output_node_names must name at least one node.")
    graph_def = input_meta_graph_def.graph_def if input_meta_graph_def else input_graph_def
    for node in graph_def.node if clear_devices else ():
        node.device = ""
    with tf.Session(graph=tf.Graph(), config=tf.ConfigProto(allow_soft_placement=True)) as session:
        if input_meta_graph_def:
            tf.train.import_meta_graph(input_meta_graph_def, clear_devices=True).restore(session, input_checkpoint)
        elif input_saved_model_dir:
            tf.saved_model.loader.load(session, saved_model_tags or [], input_saved_model_dir)
        else:
            tf.import_graph_def(graph_def, name="")
            if input_saver_def:
                tf.train.Saver(saver_def=input_saver_def).restore(session, input_checkpoint)
            else:
                _load_by_name(session, input_checkpoint)
        session.run(_listed(initializer_nodes))
        chosen = [_listed(names) or None for names in (variable_names_whitelist, variable_names_blacklist)]
        frozen = tf.graph_util.convert_variables_to_constants(session, graph_def, _listed(output_node_names), *chosen)
    if output_graph:
        write_message(output_graph, frozen, as_text=False)
    return frozen


def _saved_graph_def(folder: str, tags: list[str]) -> Any:
    with tf.Session(graph=tf.Graph()) as session:
        return tf.saved_model.loader.load(session, tags, folder).graph_def


def freeze_graph(
    input_graph: str | None,
    input_saver: str | None,
    input_binary: bool,
    input_checkpoint: str,
    output_node_names: str,
    restore_op_name: Any,
    filename_tensor_name: Any,
    output_graph: str | None,
    clear_devices: bool,
    initializer_nodes: str | None,
    variable_names_whitelist: str = "",
    variable_names_blacklist: str = "",
    input_meta_graph: str | None = None,
    input_saved_model_dir: str | None = None,
    saved_model_tags: str = "serve",
    checkpoint_version: int = 2,
) -> Any:
    """`freeze_graph_with_def_protos` of files. Each may be text or binary, whatever `input_binary` says."""
    if not (input_graph or input_meta_graph or input_saved_model_dir):
        raise ValueError("One of input_graph, input_meta_graph and input_saved_model_dir must be given.")
    files = (input_graph, protos.GraphDef), (input_saver, protos.SaverDef), (input_meta_graph, protos.MetaGraphDef)
    graph_def, saver_def, meta_graph = (read_message(path, kind) if path else None for path, kind in files)
    tags = _listed(saved_model_tags)
    return freeze_graph_with_def_protos(
        _saved_graph_def(input_saved_model_dir, tags) if input_saved_model_dir else graph_def,
        saver_def,
        input_checkpoint,
        output_node_names,
        restore_op_name,
        filename_tensor_name,
        output_graph,
        clear_devices,
        initializer_nodes,
        variable_names_whitelist,
        variable_names_blacklist,
        meta_graph,
        input_saved_model_dir,
        tags,
        checkpoint_version,
    )
