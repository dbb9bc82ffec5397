"""Whole files in one call."""

from __future__ import annotations

import os
from typing import Any

from minigraph.api.io.file_object import GFile as FileIO
from minigraph.formats import files
from minigraph.framework import errors

__all__ = ["FileIO", "atomic_write_string_to_file", "read_file_to_string", "write_string_to_file"]


def read_file_to_string(filename: files.Path, binary_mode: bool = False) -> Any:
    with FileIO(filename, "rb" if binary_mode else "r") as file:
        return file.read()


def write_string_to_file(filename: files.Path, file_content: str | bytes) -> None:
    with FileIO(filename, "w") as file:
        file.write(file_content)


def atomic_write_string_to_file(filename: files.Path, contents: str | bytes, overwrite: bool = True) -> None:
    if not overwrite and os.path.exists(filename):
        raise errors.AlreadyExistsError(None, None, f"{os.fsdecode(filename)} already exists.")
    files.write_atomically(filename, contents.encode() if isinstance(contents, str) else contents)
