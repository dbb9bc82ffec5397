"""Loads a SavedModel into a session."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from google.protobuf.message import DecodeError

from minigraph.api.saved_model import constants
from minigraph.api.train.meta_graphs import import_with_scope
from minigraph.formats import protos
from minigraph.formats.files import Path, local_path
from minigraph.formats.graphs.message_files import read_message
from minigraph.ops.state.options import with_scope

__all__ = ["load", "maybe_saved_model_directory"]

_FILE_NAMES = (constants.SAVED_MODEL_FILENAME_PB, constants.SAVED_MODEL_FILENAME_PBTXT)
_INIT_SIGNATURE = "__saved_model_init_op"


def variables_prefix(export_dir: Path) -> str:
    return os.path.join(local_path(export_dir), constants.VARIABLES_DIRECTORY, constants.VARIABLES_FILENAME)


def _model_file(export_dir: Path) -> str | None:
    return next(filter(os.path.exists, (os.path.join(local_path(export_dir), name) for name in _FILE_NAMES)), None)


def maybe_saved_model_directory(export_dir: Path) -> bool:
    """Whether the folder has the main file of a SavedModel, which is not read."""
    return _model_file(export_dir) is not None


contains_saved_model = maybe_saved_model_directory


def read_saved_model(export_dir: Path) -> Any:
    """The `SavedModel` message of a folder."""
    if (path := _model_file(export_dir)) is None:
        raise OSError(f"SavedModel file does not exist at: {local_path(export_dir)}/{{{'|'.join(_FILE_NAMES)}}}")
    return read_message(path, protos.SavedModel)


def _asset_paths(meta_graph: Any, export_dir: Path, scope: str) -> dict[str, bytes]:
    collection = meta_graph.collection_def.get(constants.ASSETS_KEY)
    try:
        packed = (
            [protos.AssetFileDef.FromString(each.value) for each in collection.any_list.value] if collection else []
        )
    except DecodeError as error:
        raise ValueError(f"Cannot read the list of the SavedModel's assets: {error}") from None
    paths = {}
    for asset in meta_graph.asset_file_def or packed:
        if os.path.isabs(asset.filename) or os.pardir in asset.filename.replace("\\", "/").split("/"):
            raise ValueError(f"The asset {asset.filename!r} is outside the SavedModel's folder.")
        path = os.path.join(local_path(export_dir), constants.ASSETS_DIRECTORY, asset.filename)
        paths[with_scope(asset.tensor_info.name, scope)] = os.fsencode(path)
    return paths


def _main_op_name(meta_graph: Any) -> str | None:
    if _INIT_SIGNATURE in meta_graph.signature_def:
        return str(meta_graph.signature_def[_INIT_SIGNATURE].outputs[_INIT_SIGNATURE].name)
    for key in (constants.MAIN_OP_KEY, constants.LEGACY_INIT_OP_KEY):
        if key in meta_graph.collection_def:
            if len(names := meta_graph.collection_def[key].node_list.value) != 1:
                raise RuntimeError(f"Expected exactly one SavedModel init op. Found: {list(names)}")
            return str(names[0])
    return None


def load(sess: Any, tags: Iterable[str], export_dir: Path, import_scope: str | None = None, **saver_kwargs: Any) -> Any:
    """Imports the meta graph with exactly these tags, restores its variables and runs its main op. Returns it.

    `saver_kwargs` go to `import_meta_graph`.
    """
    wanted, meta_graphs = set(tags), read_saved_model(export_dir).meta_graphs
    meta_graph = next((each for each in meta_graphs if set(each.meta_info_def.tags) == wanted), None)
    if meta_graph is None:
        raise RuntimeError(
            f"MetaGraphDef associated with tags {sorted(wanted)} could not be found in SavedModel. "
            f"available_tags: {[sorted(each.meta_info_def.tags) for each in meta_graphs]}"
        )
    with sess.graph.as_default():
        saver, scope = import_with_scope(meta_graph, import_scope=import_scope, **saver_kwargs)
        if saver is not None:
            saver.restore(sess, variables_prefix(export_dir))
        if (name := _main_op_name(meta_graph)) is not None:
            sess.run(with_scope(name, scope), _asset_paths(meta_graph, export_dir, scope))
    return meta_graph
