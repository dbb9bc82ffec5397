"""`io.gfile` under its older names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from minigraph.api.io import gfile
from minigraph.api.io.gfile import GFile
from minigraph.formats.files import Path

__all__ = [
    "Copy",
    "DeleteRecursively",
    "Exists",
    "FastGFile",
    "GFile",
    "Glob",
    "IsDirectory",
    "ListDirectory",
    "MakeDirs",
    "MkDir",
    "Open",
    "Remove",
    "Rename",
    "Stat",
    "Walk",
]

FastGFile = Open = GFile


def _of_filename(function: Any) -> Any:
    def renamed(filename: Path) -> Any:
        return function(filename)

    renamed.__doc__ = function.__doc__
    return renamed


def _of_dirname(function: Any) -> Any:
    def renamed(dirname: Path) -> Any:
        return function(dirname)

    renamed.__doc__ = function.__doc__
    return renamed


Exists, Glob, Remove, Stat = map(_of_filename, [gfile.exists, gfile.glob, gfile.remove, gfile.stat])
IsDirectory, ListDirectory, DeleteRecursively = map(_of_dirname, [gfile.isdir, gfile.listdir, gfile.rmtree])
MkDir, MakeDirs = map(_of_dirname, [gfile.mkdir, gfile.makedirs])


def Copy(oldpath: Path, newpath: Path, overwrite: bool = False) -> None:
    """Copies a file."""
    gfile.copy(oldpath, newpath, overwrite)


def Rename(oldname: Path, newname: Path, overwrite: bool = False) -> None:
    """Moves a file or a directory."""
    gfile.rename(oldname, newname, overwrite)


def Walk(top: Path, in_order: bool = True) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yields each directory under `top`, with the names of its directories and those of its files."""
    return gfile.walk(top, in_order)
