"""Finds the files that lie beside the calling module."""

import os
import sys
from pathlib import Path

__all__ = [
    "get_data_files_path",
    "get_path_to_datafile",
    "get_root_dir_with_all_resources",
    "load_resource",
    "readahead_file_path",
]


def _callers_folder() -> str:
    return os.path.dirname(sys._getframe(2).f_code.co_filename)


def get_data_files_path() -> str:
    """The folder of the calling module."""
    return _callers_folder()


def get_path_to_datafile(path: str) -> str:
    """`path` within the folder of the calling module."""
    return os.path.join(_callers_folder(), path)


def readahead_file_path(path: str, readahead: str = "128M") -> str:
    """`path`, since the system reads local files ahead by itself."""
    return path


def get_root_dir_with_all_resources() -> str:
    """Bazel's folder of run files that holds the calling module, or else the module's own folder."""
    folder = _callers_folder()
    return next((str(each) for each in Path(folder, "_").parents if each.name.endswith(".runfiles")), folder)


def load_resource(path: str) -> bytes:
    """The contents of a file, whose path is absolute or starts at the package's folder."""
    return (Path(__file__).parents[1] / path).read_bytes()
