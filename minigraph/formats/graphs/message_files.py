"""Files that hold one protocol buffer, in binary or as text."""

from __future__ import annotations

import os
from typing import Any

from google.protobuf import text_format
from google.protobuf.message import DecodeError

from minigraph.formats import files
from minigraph.formats.encoding import MalformedError
from minigraph.framework import Graph

MAX_FILE_SIZE = 2**31 - 1
"""The limit of protocol buffers themselves."""


def as_own(message: Any, kind: Any, complaint: str) -> Any:
    """The message as one of the class `kind`. TensorFlow's and TensorBoard's have classes of their own."""
    if isinstance(message, kind):
        return message
    if getattr(getattr(message, "DESCRIPTOR", None), "name", None) != kind.DESCRIPTOR.name:
        raise TypeError(complaint)
    return kind.FromString(message.SerializeToString())


def write_graph(graph_or_graph_def: Any, logdir: files.Path, name: str, as_text: bool = True) -> str:
    """Writes a graph, or a `GraphDef`, to the file `name` in `logdir`, and returns its path."""
    path = os.path.join(os.fsdecode(logdir), os.fsdecode(name))
    is_graph = isinstance(graph_or_graph_def, Graph)
    write_message(path, graph_or_graph_def.as_graph_def() if is_graph else graph_or_graph_def, as_text)
    return path


def write_message(path: files.Path, message: Any, as_text: bool) -> None:
    """Writes the file atomically, making its directory if need be."""
    path = files.local_path(path)
    with files.accessing(path):
        os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
    if as_text:
        content = text_format.MessageToString(message, descriptor_pool=message.DESCRIPTOR.file.pool).encode()
    else:
        content = message.SerializeToString(deterministic=True)
    files.write_atomically(path, content)


def read_message(path: files.Path, kind: Any) -> Any:
    """Reads a message of the class `kind`, in either form. Raises `OSError`, as TensorFlow does, if it cannot."""
    path = files.local_path(path)
    try:
        with files.open_regular(path) as file:
            if os.fstat(file.fileno()).st_size > MAX_FILE_SIZE:
                raise MalformedError(f"it has more than {MAX_FILE_SIZE} bytes")
            content = file.read()
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError:
            return kind.FromString(content)
        try:
            pool = kind.DESCRIPTOR.file.pool
            return text_format.Parse(text, kind(), allow_unknown_field=True, descriptor_pool=pool)
        except (text_format.Error, ValueError, RecursionError) as error:
            try:
                return kind.FromString(content)
            except DecodeError:
                raise MalformedError(str(error)[:300]) from None
    except (MalformedError, DecodeError) as error:
        raise OSError(f"Cannot parse file {path} as a {kind.__name__}: {error}.") from None
