"""Finds out what a path holds, and describes it without building a graph, so that any op may be in it."""

import collections
import contextlib
import os
import re
from collections.abc import Iterator
from typing import Any, TypeAlias

from numpy.typing import NDArray

from minigraph.formats import checkpoint, protos
from minigraph.formats.checkpoint import naming
from minigraph.formats.graphs.message_files import read_message
from minigraph.formats.graphs.tensors import read_tensor
from minigraph.framework import dtypes, errors
from minigraph.tools.cli import CommandError

_SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")


class Constants:
    """The constants of a graph, with the methods of a checkpoint's reader."""

    def __init__(self, prefix: str, graph: Any) -> None:
        self.prefix = prefix
        self._tensors = {node.name: node.attr["value"].tensor for node in graph.node if node.op == "Const"}

    def names(self) -> list[str]:
        return sorted(self._tensors)

    def dtype(self, name: str) -> dtypes.DType:
        with _understanding(self.prefix):
            return dtypes.as_dtype(self._tensors[name].dtype)

    def shape(self, name: str) -> tuple[int, ...]:
        return tuple(dim.size for dim in self._tensors[name].tensor_shape.dim)

    def read(self, name: str) -> NDArray[Any]:
        with _understanding(self.prefix):
            return read_tensor(self._tensors[name])


Tensors: TypeAlias = checkpoint.Reader | Constants


@contextlib.contextmanager
def _understanding(path: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, TypeError) as error:
        message = str(error) if path in str(error) else f"Unable to read {path}: {error}"
        raise errors.DataLossError(None, None, message) from None


def open_path(path: str, every_node: bool = False) -> tuple[list[str], Tensors]:
    """Lines that describe what is at `path`, and its tensors: the variables, or for a graph alone, the constants."""
    if os.path.isdir(path):
        inside = [os.path.join(path, name) for name in _SAVED_MODEL_FILES]
        path = next(filter(os.path.isfile, inside), path)
    if os.path.basename(path) in _SAVED_MODEL_FILES:
        return _open_saved_model(path, every_node)
    if path.endswith((".meta", ".pb", ".pbtxt")) and not os.path.exists(naming.index_path(path)):
        with _understanding(path):
            if path.endswith(".meta"):
                meta = read_message(path, protos.MetaGraphDef)
                graph, lines = meta.graph_def, [f"Meta graph {path}", *_describe_meta_graph(meta, every_node)]
            else:
                graph = read_message(path, protos.GraphDef)
                lines = [f"Graph {path}", *_describe_graph(graph, every_node)]
        if not graph.node:
            raise CommandError(f"{path} holds no graph.")
        return [*lines, "Constants:"], Constants(path, graph)
    reader = checkpoint.open_checkpoint(_prefix_for(path))
    return [f"Checkpoint {reader.prefix}"], reader


def _prefix_for(path: str) -> str:
    if os.path.exists(naming.index_path(path)):
        return path
    directory, name = (path, "checkpoint") if os.path.isdir(path) else os.path.split(path)
    if name != "checkpoint":
        return re.sub(r"\.(index|data-\d+-of-\d+)$", "", path)
    with _understanding(path):
        latest = checkpoint.latest_checkpoint(directory)
    if latest is None:
        raise CommandError(f"{path} names no checkpoint and is no SavedModel.{checkpoint.prefix_hint(directory)}")
    return latest


def _open_saved_model(path: str, every_node: bool) -> tuple[list[str], Tensors]:
    with _understanding(path):
        model = read_message(path, protos.SavedModel)
        lines = [line for meta in model.meta_graphs for line in _describe_meta_graph(meta, every_node)]
    if not model.meta_graphs:
        raise CommandError(f"{path} holds no graph.")
    lines.insert(0, f"SavedModel {path}")
    prefix = os.path.join(os.path.dirname(path), "variables", "variables")
    if os.path.exists(naming.index_path(prefix)):
        return [*lines, "Variables:"], checkpoint.open_checkpoint(prefix)
    return [*lines, "Constants:"], Constants(path, model.meta_graphs[0].graph_def)


def _describe_meta_graph(meta: Any, every_node: bool) -> Iterator[str]:
    if meta.meta_info_def.tags:
        yield f"Tags: {', '.join(meta.meta_info_def.tags)}"
    for key, signature in sorted(meta.signature_def.items()):
        yield f"Signature {key} ({signature.method_name}):"
        for role, members in [("input", signature.inputs), ("output", signature.outputs)]:
            for name, info in sorted(members.items()):
                yield f"  {role} {name}: {info.name or 'composite'}  {_type_text(info.dtype, info.tensor_shape)}"
    if meta.collection_def:
        yield f"Collections: {', '.join(sorted(meta.collection_def))}"
    yield from _describe_graph(meta.graph_def, every_node)


def _describe_graph(graph: Any, every_node: bool) -> Iterator[str]:
    counts = collections.Counter(node.op for node in graph.node)
    yield f"Nodes: {len(graph.node)}. Functions: {len(graph.library.function)}."
    yield "Op types: " + ", ".join(f"{op} {count}" for op, count in sorted(counts.items()))
    yield "Placeholders:"
    for node in graph.node:
        if node.op == "Placeholder":
            shape = node.attr["shape"].shape if "shape" in node.attr else protos.TensorShapeProto(unknown_rank=True)
            yield f"  {node.name}  {_type_text(node.attr['dtype'].type, shape)}"
    used = {name.lstrip("^").partition(":")[0] for node in graph.node for name in node.input}
    ends = [node.name for node in graph.node if node.name not in used]
    shown = ends if every_node else ends[:20]
    yield "Nodes that no other uses: " + ", ".join(shown) + (f" and {len(ends) - 20} more" if shown != ends else "")
    if every_node:
        yield "Nodes:"
        yield from (f"  {node.name} = {node.op}({', '.join(node.input)})" for node in graph.node)


def _type_text(type_number: int, shape: Any) -> str:
    try:
        name = dtypes.as_dtype(type_number).name
    except TypeError:
        name = f"DataType {type_number}"
    sizes = ", ".join("?" if dim.size < 0 else str(dim.size) for dim in shape.dim)
    return f"{name}  {'any shape' if shape.unknown_rank else f'[{sizes}]'}"
