"""Writes a SavedModel."""

from __future__ import annotations

import filecmp
import itertools
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from minigraph.api.saved_model import constants, signature_constants, tag_constants
from minigraph.api.saved_model.loader import variables_prefix
from minigraph.api.saved_model.signature_def_utils import predict_signature_def
from minigraph.api.train.saver import Saver
from minigraph.formats import files, protos
from minigraph.formats.graphs.message_files import write_message
from minigraph.framework import GraphKeys, Operation, Tensor, dtypes, get_default_graph

__all__ = ["SavedModelBuilder"]

_ASSET_TYPE = "type.googleapis.com/tensorflow.AssetFileDef"


class SavedModelBuilder:
    """Collects meta graphs that share one set of variables. The folder must be new or empty."""

    def __init__(self, export_dir: files.Path) -> None:
        self._directory = files.local_path(export_dir)
        self._model = protos.SavedModel(saved_model_schema_version=constants.SAVED_MODEL_SCHEMA_VERSION)
        with files.accessing(self._directory):
            os.makedirs(self._directory, exist_ok=True)
        if os.listdir(self._directory):
            raise AssertionError(
                "Export directory already exists, and isn't empty. Please choose a different export directory, "
                f"or delete all the contents of the specified directory: {self._directory}"
            )

    def add_meta_graph_and_variables(
        self,
        sess: Any,
        tags: Iterable[str],
        signature_def_map: Mapping[str, Any] | None = None,
        assets_collection: Sequence[Tensor] | None = None,
        legacy_init_op: Operation | None = None,
        clear_devices: bool = False,
        main_op: Operation | None = None,
        strip_default_attrs: bool = False,
        saver: Saver | None = None,
    ) -> None:
        """Adds the default graph, and saves the variables of `sess`. This comes first, and only once."""
        if self._model.meta_graphs:
            raise AssertionError("Graph state including variables and assets has already been saved.")
        saver = self._prepare(signature_def_map, assets_collection, main_op or legacy_init_op, saver)
        prefix = variables_prefix(self._directory)
        os.makedirs(os.path.dirname(prefix), exist_ok=True)
        saver.save(sess, prefix, write_meta_graph=False, write_state=False)
        self._add(saver, tags, signature_def_map, clear_devices, strip_default_attrs)

    def add_meta_graph(
        self,
        tags: Iterable[str],
        signature_def_map: Mapping[str, Any] | None = None,
        assets_collection: Sequence[Tensor] | None = None,
        legacy_init_op: Operation | None = None,
        clear_devices: bool = False,
        main_op: Operation | None = None,
        strip_default_attrs: bool = False,
        saver: Saver | None = None,
    ) -> None:
        """Adds the default graph as one more that uses the saved variables."""
        if not self._model.meta_graphs:
            raise AssertionError("The variables have not been saved yet. Call add_meta_graph_and_variables() first.")
        saver = self._prepare(signature_def_map, assets_collection, main_op or legacy_init_op, saver)
        self._add(saver, tags, signature_def_map, clear_devices, strip_default_attrs)

    def save(self, as_text: bool = False) -> bytes:
        """Writes the main file, which makes the folder a SavedModel, and returns its path."""
        name = constants.SAVED_MODEL_FILENAME_PBTXT if as_text else constants.SAVED_MODEL_FILENAME_PB
        write_message(path := os.path.join(self._directory, name), self._model, as_text)
        return os.fsencode(path)

    def _prepare(
        self, signatures: Mapping[str, Any] | None, assets: Sequence[Tensor] | None, main_op: Any, saver: Saver | None
    ) -> Saver:
        graph = get_default_graph()
        for key, signature in (signatures or {}).items():
            for info in (*signature.inputs.values(), *signature.outputs.values()):
                if info.WhichOneof("encoding") is None or not info.dtype:
                    raise AssertionError(f"Each TensorInfo of the signature {key!r} needs a name and a dtype.")
        if main_op is not None:
            if not isinstance(main_op, Operation):
                raise TypeError(f"main_op needs to be an Operation: {main_op!r}")
            if graph.get_collection(constants.MAIN_OP_KEY) or graph.get_collection(constants.LEGACY_INIT_OP_KEY):
                raise ValueError("Graph already contains one or more main ops under the collection.")
            graph.add_to_collection(constants.MAIN_OP_KEY, main_op)
        for tensor in assets or ():
            asset = protos.AssetFileDef(tensor_info={"name": tensor.name}, filename=self._copy_asset(tensor))
            graph.add_to_collection(
                constants.ASSETS_KEY, protos.Any(type_url=_ASSET_TYPE, value=asset.SerializeToString())
            )
        return saver or Saver(sharded=True, allow_empty=True)

    def _copy_asset(self, tensor: Tensor) -> str:
        """Returns the name of the copy. Different files of one name get a number each."""
        if not isinstance(tensor, Tensor) or tensor.op.type != "Const" or tensor.dtype is not dtypes.string:
            raise TypeError(f"The path of an asset must be a constant string, not {tensor!r}.")
        source = files.local_path(tensor.op.attrs["value"].item())
        folder, base = os.path.join(self._directory, constants.ASSETS_DIRECTORY), os.path.basename(source)
        os.makedirs(folder, exist_ok=True)
        paths = (os.path.join(folder, f"{base}_{number}" if number else base) for number in itertools.count())
        with files.accessing(source):
            path = next(x for x in paths if not os.path.exists(x) or filecmp.cmp(source, x, shallow=False))
            shutil.copyfile(source, path)
        return os.path.basename(path)

    def _add(
        self, saver: Saver, tags: Iterable[str], signatures: Mapping[str, Any] | None, clear_devices: bool, strip: bool
    ) -> None:
        meta_graph = saver.export_meta_graph(clear_devices=clear_devices, strip_default_attrs=strip)
        meta_graph.meta_info_def.tags.extend(tags)
        for key, signature in (signatures or {}).items():
            meta_graph.signature_def[key].CopyFrom(signature)
        self._model.meta_graphs.append(meta_graph)


def simple_save(
    session: Any,
    export_dir: files.Path,
    inputs: Mapping[str, Any],
    outputs: Mapping[str, Any],
    legacy_init_op: Operation | None = None,
) -> None:
    """Writes a SavedModel with the tag "serve" and the one signature "serving_default"."""
    signatures = {signature_constants.DEFAULT_SERVING_SIGNATURE_DEF_KEY: predict_signature_def(inputs, outputs)}
    builder = SavedModelBuilder(export_dir)
    with session.graph.as_default():
        assets = session.graph.get_collection(GraphKeys.ASSET_FILEPATHS)
        builder.add_meta_graph_and_variables(session, [tag_constants.SERVING], signatures, assets, legacy_init_op, True)
    builder.save()
