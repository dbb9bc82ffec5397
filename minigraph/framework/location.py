"""Where in the user's program an op was made."""

from __future__ import annotations

import contextlib
import linecache
import os
import sys
import warnings
from typing import NamedTuple

# contextlib is here because its frames stand between a `with` block and the generator behind it.
_NOT_THE_USERS = (os.path.dirname(os.path.dirname(__file__)) + os.sep, contextlib.contextmanager.__code__.co_filename)


class Location(NamedTuple):
    """A line of source code."""

    file: str
    line: int
    function: str

    @property
    def source(self) -> str:
        """The line's text, or nothing if the file cannot be read."""
        return linecache.getline(self.file, self.line).strip()

    def __str__(self) -> str:
        place, source = f"{self.file}:{self.line}", self.source
        return f"{place}: {source}" if source else place


def user_location() -> Location:
    """Returns the line that the innermost frame outside this package is running."""
    frame = sys._getframe(1)
    while frame.f_code.co_filename.startswith(_NOT_THE_USERS) and frame.f_back is not None:
        frame = frame.f_back
    return Location(frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name)


def warn_at_user_line(message: str) -> None:
    """Gives a `RuntimeWarning` that points at the user's line, however deep within this package the cause is."""
    where = user_location()
    warnings.warn_explicit(message, RuntimeWarning, where.file, where.line)
