"""Local files and directories. Failures are `minigraph.errors`."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from minigraph.api.io.file_object import GFile
from minigraph.formats.files import Path, accessing, local_path, matches
from minigraph.framework import errors

__all__ = [
    "GFile",
    "copy",
    "exists",
    "glob",
    "isdir",
    "listdir",
    "makedirs",
    "mkdir",
    "remove",
    "rename",
    "rmtree",
    "stat",
    "walk",
]


class FileStatistics(NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


def _apply(function: Callable[..., Any], *paths: Path) -> Any:
    local = [*map(local_path, paths)]
    with accessing(" to ".join(local)):
        return function(*local)


def _check_vacant(path: Path, overwrite: bool) -> None:
    if not overwrite and exists(path):
        raise errors.AlreadyExistsError(None, None, f"file already exists: {local_path(path)}")


def exists(path: Path) -> bool:
    """Whether there is a file or a directory."""
    return os.path.exists(local_path(path))


def isdir(path: Path) -> bool:
    """Whether there is a directory."""
    return os.path.isdir(local_path(path))


def glob(pattern: Path | Iterable[Path]) -> list[str]:
    """The paths that match a pattern, or each of several."""
    return matches([pattern] if isinstance(pattern, str | bytes | os.PathLike) else pattern)


def listdir(path: Path) -> list[str]:
    """The names in a directory."""
    if not isdir(path):
        raise errors.NotFoundError(None, None, f"Could not find directory {local_path(path)}")
    return sorted(_apply(os.listdir, path))


def mkdir(path: Path) -> None:
    """Makes a directory, unless it exists. Its parent must."""
    if not isdir(path or os.curdir):
        _apply(os.mkdir, path)


def makedirs(path: Path) -> None:
    """Makes a directory and its parents, unless they exist."""
    _apply(lambda local: os.makedirs(local or os.curdir, exist_ok=True), path)


def remove(path: Path) -> None:
    """Deletes a file."""
    _apply(os.remove, path)


def rmtree(path: Path) -> None:
    """Deletes a directory with all that is in it."""
    _apply(shutil.rmtree, path)


def copy(src: Path, dst: Path, overwrite: bool = False) -> None:
    """Copies a file."""
    _check_vacant(dst, overwrite)
    _apply(shutil.copyfile, src, dst)


def rename(src: Path, dst: Path, overwrite: bool = False) -> None:
    """Moves a file or a directory."""
    _check_vacant(dst, overwrite)
    _apply(os.replace, src, dst)


def stat(path: Path) -> FileStatistics:
    """The `length`, `mtime_nsec` and `is_directory` of a path."""
    found = _apply(os.stat, path)
    return FileStatistics(found.st_size, found.st_mtime_ns, isdir(path))


def walk(
    top: Path, topdown: bool = True, onerror: Callable[[Exception], Any] | None = None
) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yields each directory under `top`, with the names of its directories and those of its files."""

    def report(error: OSError) -> None:
        if onerror:
            onerror(errors.NotFoundError(None, None, f"Could not list directory {error.filename}; {error.strerror}"))

    return os.walk(local_path(top), topdown, report, followlinks=True)
