"""Files that hold one protocol buffer, in binary or as text."""

from __future__ import annotations

import os
from typing import Any

from google.protobuf import text_format
from google.protobuf.message import DecodeError

from minigraph.formats import files
from minigraph.formats.encoding import MalformedError


def write_message(path: files.Path, message: Any, as_text: bool) -> None:
    """Writes the file atomically, making its directory if need be."""
    path = os.fsdecode(path)
    with files.accessing(path):
        os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
    if as_text:
        content = text_format.MessageToString(message, descriptor_pool=message.DESCRIPTOR.file.pool).encode()
    else:
        content = message.SerializeToString(deterministic=True)
    files.write_atomically(path, content)


def read_message(path: files.Path, kind: Any) -> Any:
    """Reads a message of the class `kind`, in either form. Raises `OSError`, as TensorFlow does, if it cannot."""
    path = os.fsdecode(path)
    try:
        with files.open_regular(path) as file:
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
