"""The ops that read, write and find whole files."""

from __future__ import annotations

import os

import numpy as np

from minigraph.formats import files
from minigraph.framework import dtypes
from minigraph.framework.shapes import unknown_shape
from minigraph.ir.scalars import Array
from minigraph.ops.core import host_op, scalar
from minigraph.ops.core.hosting import invalid

__all__ = ["matching_files", "read_file", "write_file"]

_STRINGS = dict.fromkeys(["filename", "contents", "pattern"], dtypes.string)


def single_string(strings: Array, what: str) -> bytes:
    if strings.ndim:
        raise invalid(f"The {what} must be a scalar, but has shape {strings.shape}.")
    return bytes(strings.item())


@host_op("ReadFile", out=dtypes.string, types=_STRINGS, ranks={"filename": 0}, shape=scalar)
def read_file(filename: Array) -> bytes:
    """The content of a file."""
    return files.read_bytes(single_string(filename, "filename"))


@host_op("WriteFile", out=None, types=_STRINGS, ranks={"filename": 0, "contents": 0})
def write_file(filename: Array, contents: Array) -> None:
    """Replaces the content of a file, making its directory if need be."""
    path, content = files.local_path(single_string(filename, "filename")), single_string(contents, "contents")
    with files.accessing(path):
        os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
        with open(path, "wb") as file:
            file.write(content)


@host_op("MatchingFiles", out=dtypes.string, types=_STRINGS, shape=lambda op: unknown_shape(1))
def matching_files(pattern: Array) -> Array:
    """A sorted vector of the paths that match a pattern, or any of several."""
    return np.array(sorted(map(os.fsencode, files.matches(pattern.flat))), object)
