"""Finds the files that lie beside the calling module."""

import os
import sys

__all__ = ["get_data_files_path", "get_path_to_datafile", "readahead_file_path"]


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
